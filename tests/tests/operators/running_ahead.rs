//! `push_all` lets a chain's first stage run ahead of its second, which must show in nothing but the speed.

use crate::fixtures::trace;
use crate::patterns::{Adjacent, Event, Greedy, Silence, Windowed, events};
use matchregex::Error;
use matchregex::prelude::*;

matchregex! {
    /// Its outputs come with their events, and mostly have their time.
    struct Prompt {
        input: (time: u64, key: u32, kind: u8);
        params: { every: u64, shift: i64 };
        partition_by: key;
        time: time in ms;
        pattern: . high;
        predicates: { high = kind >= 1 };
        after_match: no_skip;
        output: Event = (time.saturating_add_signed(if time % every == 0 { shift } else { 0 }), key % 5, kind % 3);
    }

    /// It has several outputs for one event.
    struct Bursts {
        input: (time: u64, key: u32, kind: u8);
        partition_by: key;
        time: time in ms;
        pattern: low -> high;
        predicates: { low = kind < 3, high = kind == 3 };
        after_match: no_skip;
        output: Event = (time - u64::from(time % 301 == 0 && low.kind == 1) * 2, key % 5, low.kind);
    }

    struct Hoarder {
        input: (time: u64, key: u32, kind: u8);
        pattern: . -> rare;
        predicates: { rare = time % 5000 < 12 };
        after_match: no_skip;
        output: Event = (First(time), key, kind);
    }

    struct Totals {
        input: (time: u64, key: u32, kind: u8);
        partition_by: key;
        let weight: u8 = kind * 29;
        pattern: .{5};
        output: Event = (time, key, Sum(weight));
    }
}

/// Each output, and each error with the index of its event.
fn outcomes<O>(mut chain: O, events: &[Event], batch: usize) -> Vec<Result<Event, (usize, Error)>>
where
    O: for<'a> Operator<Input<'a> = Event, Output = Event>,
{
    let (mut seen, mut done) = (Vec::new(), 0);
    while done < events.len() {
        let slice = &events[done..events.len().min(done + batch)];
        match chain.push_all(slice, |output| seen.push(Ok(output))) {
            Ok(()) => done += slice.len(),
            Err(error) => {
                done += error.consumed();
                seen.push(Err((done, error.with_consumed(0))));
                // That skips a refused event, or else the next, whatever the batch.
                done += 1;
            }
        }
    }
    chain.finish(|output| seen.push(Ok(output))).unwrap_or_else(|error| seen.push(Err((done, error))));
    seen
}

/// Returns how many errors there were.
#[track_caller]
fn assert_batches_agree<O: for<'a> Operator<Input<'a> = Event, Output = Event> + Clone>(chain: O) -> usize {
    let mut errors = 0;
    for seed in 0..3 {
        let mut events = events(seed, 9_000);
        // Some times tie.
        events.iter_mut().for_each(|event| event.0 = 10 + event.0 * 2 / 3);
        let single = outcomes(chain.clone(), &events, 1);
        assert!(single.iter().any(Result::is_ok));
        for batch in [100, events.len()] {
            assert!(outcomes(chain.clone(), &events, batch) == single, "seed {seed}, batches of {batch}");
        }
        errors += single.iter().filter(|outcome| outcome.is_err()).count();
    }
    errors
}

#[test]
fn stages_that_refuse_nothing() {
    let prompt = Prompt::new(1, 0);
    assert_eq!(assert_batches_agree(prompt.clone().then(Adjacent::new())), 0);
    assert_eq!(assert_batches_agree(prompt.clone().then(Windowed::new())), 0);
    assert_eq!(assert_batches_agree(prompt.clone().filter(|event| event.1 != 2).then(Silence::new())), 0);
    assert_eq!(assert_batches_agree(prompt.then(Greedy::new())), 0);
    assert_eq!(assert_batches_agree(Greedy::new().then(Adjacent::new())), 0);
}

#[test]
fn outputs_that_are_early_or_late() {
    assert_eq!(assert_batches_agree(Prompt::new(701, 9).then(Silence::new())), 0);
    assert!(assert_batches_agree(Prompt::new(701, -1).then(Silence::new())) > 0);
    assert!(assert_batches_agree(Prompt::new(97, -3).then(Windowed::new())) > 0);
    assert!(assert_batches_agree(Bursts::new().then(Silence::new())) > 0);
}

#[test]
fn a_prompt_stage_gives_what_sorting_its_outputs_would() {
    /// Hides that its operator is prompt.
    struct Opaque(Prompt);

    impl Operator for Opaque {
        type Input<'a> = Event;
        type Output = Event;
        type Time = u64;

        fn push_to(&mut self, event: &Event, sink: &mut impl Sink<Event>) -> Result<(), Error> {
            self.0.push_to(event, sink)
        }

        fn output_floor(&mut self) -> Option<u64> {
            self.0.output_floor()
        }
    }

    for (every, shift) in [(1, 0), (50, 9), (7, 2), (50, -1), (50, -4)] {
        let (first, events) = (Prompt::new(every, shift), events(5, 2_000));
        let sorted = trace(Opaque(first.clone()).then(Silence::new()), &events, 1);
        assert_eq!(trace(first.then(Silence::new()), &events, 1), sorted, "{shift} in every {every}");
    }
}

#[test]
fn a_second_stage_that_reaches_a_limit() {
    let first = Prompt::new(1, 0);
    assert!(assert_batches_agree(first.clone().then(Hoarder::new().with_max_runs(3_000))) > 0);
    assert!(assert_batches_agree(first.clone().then(Hoarder::new().with_max_runs(50))) > 0);
    assert!(assert_batches_agree(first.clone().then(Windowed::new().with_max_partitions(2))) > 0);
    assert!(assert_batches_agree(first.then(Totals::new())) > 0);
}

#[test]
fn a_second_stage_whose_clock_is_ahead() {
    let mut second = Windowed::new();
    second.advance_to(500, drop).unwrap();
    assert!(assert_batches_agree(Prompt::new(1, 0).then(second)) > 0);
}

#[test]
fn a_late_event_in_the_first_stage() {
    let (mut events, chain) = (events(4, 3_000), Prompt::new(1, 0).then(Silence::new()));
    events[1_700].0 = 5;
    let single = outcomes(chain.clone(), &events, 1);
    assert!(single.iter().any(|outcome| matches!(outcome, Err((1_700, Error::Late { .. })))));
    assert!(outcomes(chain, &events, 3_000) == single);
}
