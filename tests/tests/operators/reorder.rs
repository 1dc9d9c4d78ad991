use crate::fixtures::{POISON, Seen, Trace, delay, echo, outputs, refusal, run};
use matchregex::Error;
use matchregex::prelude::*;
use std::time::Duration;

#[test]
fn any_disorder_gives_the_stable_sort_of_what_is_not_late() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        // From a few neighbours to hundreds, with many ties and sometimes more disorder than the span admits.
        let span = random.u64(..1 << (seed % 8));
        let (disorder, density) = (span + seed % 3, random.u64(1..6));
        let events: Vec<_> = (0..600).map(|id| (u64::from(id) / density + random.u64(..=disorder), id)).collect();

        let (mut latest, mut expected) = (0, events.clone());
        expected.retain(|&(time, _)| {
            latest = latest.max(time);
            time + span >= latest
        });
        expected.sort_by_key(|event| event.0);

        let results: Vec<_> = events.iter().matches(echo().reorder(span)).collect();
        assert_eq!(results.iter().flatten().copied().collect::<Vec<_>>(), expected, "seed {seed}");
        let late = results.iter().filter(|result| matches!(result, Err(Error::Late { .. }))).count();
        assert_eq!(late, events.len() - expected.len(), "seed {seed}");
    }
}

#[test]
fn holds_an_event_for_exactly_the_span() {
    let mut sorted = echo::<u64>().reorder(10);
    assert_eq!(outputs(|sink| sorted.push_to(&(100, 1), sink)), []);
    assert_eq!(sorted.next_deadline(), Some(110));
    assert_eq!(outputs(|sink| sorted.advance_clock_to(109, sink)), []);
    assert_eq!(outputs(|sink| sorted.advance_clock_to(110, sink)), [(100, 1)]);
    assert_eq!(outputs(|sink| sorted.push_to(&(100, 2), sink)), [(100, 2)]);

    let error = sorted.push(&(97, 3), drop).unwrap_err();
    assert!(matches!(error, Error::Late { behind, .. } if behind.ticks() == 3));
    assert_eq!((error.consumed(), sorted.buffered()), (0, 0));
}

#[test]
fn the_inner_clock_and_deadlines_trail_by_the_span() {
    let mut sorted = delay().reorder(10);
    sorted.push(&(100, 5), drop).unwrap();
    assert_eq!(outputs(|sink| sorted.advance_clock_to(114, sink)), []);
    assert_eq!(sorted.next_deadline(), Some(115));
    assert_eq!(outputs(|sink| sorted.advance_clock_to(115, sink)), [(100, 5)]);
}

#[test]
fn finish_brings_the_inner_clock_level_and_it_stays() {
    let mut sorted = echo::<u64>().reorder(10);
    sorted.push(&(100, 1), drop).unwrap();
    sorted.advance_to(105, drop).unwrap();
    assert_eq!(outputs(|sink| sorted.finish_to(sink)), [(100, 1)]);
    assert_eq!(sorted.inner().0.now(), Some(105));
    assert!(matches!(sorted.push(&(104, 2), drop), Err(Error::Late { .. })));
}

#[test]
fn a_full_buffer_refuses_only_what_makes_no_room() {
    let mut sorted = echo::<u64>().reorder(10).with_max_buffered(2);
    let error = sorted.push_all(&[(100, 1), (101, 2), (102, 3)], drop).unwrap_err();
    assert!(matches!(error, Error::BufferFull { limit: 2, .. }));
    assert_eq!(error.consumed(), 2);
    assert!(matches!(sorted.punctuate(drop), Err(Error::BufferFull { .. })));
    assert_eq!(outputs(|sink| sorted.push_to(&(110, 4), sink)), [(100, 1)]);
}

#[test]
fn a_corrupt_timestamp_is_refused_and_harms_nothing() {
    let mut sorted = echo::<u64>().reorder(10).with_max_jump(1_000);
    sorted.push(&(100, 1), drop).unwrap();
    sorted.push(&(1_101, 2), drop).unwrap();
    let error = sorted.push(&(95, 3), drop).unwrap_err();
    assert!(matches!(error, Error::TooFarAhead { .. }) && error.consumed() == 1, "{error:?}");
    assert_eq!(sorted.take_refused(), [((1_101, 2), error.with_consumed(0))]);
    assert_eq!(run(sorted, &[(1_100, 4)]), [(95, 3), (100, 1), (1_100, 4)]);
}

#[test]
fn a_refused_release_is_reported_and_the_others_go_on() {
    let mut sorted = echo::<u64>().reorder(10);
    let mut seen = Vec::new();
    let result = sorted.push_all(&[(21, POISON), (22, 1), (50, 2), (51, 3)], |event| seen.push(event));
    assert_eq!((result, seen), (Err(refusal(3)), vec![(22, 1)]));
    assert_eq!(sorted.refused(), [((21, POISON), refusal(0))]);
    assert_eq!(run(sorted, &[]), [(50, 2)]);
}

#[test]
fn punctuation_waits_behind_the_events_before_it() {
    let (mut sorted, mut trace) = (echo::<u64>().reorder(10), Trace(Vec::new()));
    sorted.push_to(&(100, 1), &mut trace).unwrap();
    sorted.punctuate_to(&mut trace).unwrap();
    assert_eq!(trace.0, []);
    sorted.push_to(&(100, 2), &mut trace).unwrap();
    sorted.finish_to(&mut trace).unwrap();
    let (output, mark) = (|id| Seen::Output((100, id)), || Seen::Punctuation);
    assert_eq!(trace.0, [output(1), mark(), mark(), output(2), mark()]);
}

#[test]
fn a_span_may_reach_past_either_end_of_the_time_type() {
    let at = |seconds| (Duration::from_secs(seconds), 0);
    let mut sorted = echo().reorder(Duration::MAX);
    sorted.push(&at(3), drop).unwrap();
    assert_eq!((sorted.output_floor(), sorted.next_deadline()), (Some(Duration::ZERO), None));
    assert_eq!(run(sorted, &[at(0), at(2)]), [at(0), at(2), at(3)]);

    let mut sorted = echo::<u64>().reorder(10);
    sorted.push(&(u64::MAX - 1, 0), drop).unwrap();
    assert_eq!(sorted.next_deadline(), None);
    assert_eq!(run(echo::<i8>().reorder(5), &[(-125, 0), (-128, 0)]), [(-128, 0), (-125, 0)]);
}

#[test]
fn a_matchers_limit_on_jumps_holds_behind_the_buffer() {
    matchregex! {
        struct Times { input: ts: u64; time: ts in s; pattern: .; output: u64 = ts; }
    }
    let results: Vec<_> =
        [10, 1_000_000, 12, 11].into_iter().matches(Times::new().with_max_jump(60).reorder(5)).collect();
    assert!(matches!(results[..], [Err(Error::TooFarAhead { .. }), Ok(10), Ok(11), Ok(12)]), "{results:?}");
}

#[test]
fn ties_go_by_their_key() {
    for span in [0, 3] {
        let events = [(5, 2), (5, 1), (6, 9), (6, 3), (6, 4)];
        let sorted = echo::<u64>().reorder(span).ties_by(|event| event.1);
        assert_eq!(run(sorted, &events), [(5, 1), (5, 2), (6, 3), (6, 4), (6, 9)]);
    }
    let mut sorted = echo::<u64>().reorder(3).ties_by(|event| event.1);
    sorted.push(&(5, 2), drop).unwrap();
    assert_eq!(sorted.next_deadline(), Some(9));
    assert_eq!(outputs(|sink| sorted.advance_clock_to(8, sink).and_then(|()| sorted.push_to(&(5, 1), sink))), []);
    assert_eq!(outputs(|sink| sorted.advance_clock_to(9, sink)), [(5, 1), (5, 2)]);
}
