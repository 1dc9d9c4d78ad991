use crate::fixtures::{POISON, Seen, Trace, Untimed, delay, echo, outputs, refusal, run, trace};
use matchregex::Error;
use matchregex::prelude::*;

/// Events in time order, whose ids are how long `Delay` holds them.
fn events(seed: u64) -> Vec<(u64, u32)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let longest = 1 << (seed % 9);
    (0..300).map(|index| (index / 2, random.u32(..longest))).collect()
}

#[test]
fn delayed_outputs_arrive_in_time_order_each_with_its_punctuation() {
    for seed in 0..100 {
        let events = events(seed);
        let mut expected = run(delay(), &events);
        expected.sort_by_key(|event| event.0);
        // The first stage's punctuation follows the second's own.
        let expected = expected.into_iter().flat_map(|e| [Seen::Output(e), Seen::Punctuation, Seen::Punctuation]);
        assert_eq!(trace(delay().then(echo()), &events, 1).0, expected.collect::<Vec<_>>(), "seed {seed}");
    }
}

#[test]
fn batches_give_the_same_outputs_and_errors_as_single_events() {
    fn check<O: Operator<Input<'static> = (u64, u32), Output = (u64, u32)> + Clone>(chain: O) {
        for seed in 0..40 {
            let mut events = events(seed);
            events[100].0 = 3;
            let single = trace(chain.clone(), &events, 1);
            assert!(single.0.iter().any(|seen| matches!(seen, Seen::Error(_))));
            assert_eq!(trace(chain.clone(), &events, 2 + seed as usize), single, "seed {seed}");
        }
    }
    let poison = |(time, id): (u64, u32)| (time, if time % 17 == 0 { POISON } else { id });
    check(delay().map(poison).then(echo()));
    check(delay().map(poison).then(Untimed));
    check(Untimed.then(delay()).map(poison).then(Untimed));
    check(echo().then(delay().reorder(3).map(poison).then(echo())));
    check(delay().reorder(5).filter(|event| event.1 != 1).then(delay()).map(poison).then(echo()));
}

#[test]
fn a_batch_stops_at_the_event_whose_output_was_refused() {
    let events = [(1, 0), (2, 7), (3, 0)];
    let poison = |(time, id)| (time, if id == 7 { POISON } else { id });
    assert_eq!(Untimed.map(poison).then(Untimed).push_all(&events, drop), Err(refusal(2)));
    assert_eq!(echo::<u64>().map(poison).then(echo()).push_all(&events, drop), Err(refusal(2)));
    assert_eq!(Untimed.then(Untimed).map(poison).then(echo()).push_all(&events, drop), Err(refusal(2)));
    assert_eq!(Untimed.then(Untimed).push_all(&[(1, 0), (2, POISON)], drop), Err(refusal(1)));
}

#[test]
fn a_refused_event_stays_unconsumed_though_a_later_stage_fails_too() {
    let mut chain = echo::<u64>().then(delay().map(|(time, _)| (time, POISON)).then(Untimed));
    chain.push(&(1, 5), drop).unwrap();
    let Err(Error::TooManyPartitions { progress, .. }) = chain.push(&(10, POISON), drop) else { panic!() };
    assert_eq!((progress.consumed, progress.further_errors), (0, 1));
}

#[test]
fn nothing_waits_unless_an_earlier_output_can_come() {
    let mut chain = delay().then(echo());
    assert_eq!(outputs(|sink| chain.push_to(&(1, 0), sink)), [(1, 0)]);
    assert_eq!(outputs(|sink| chain.push_to(&(2, 10), sink)), []);
    assert_eq!(outputs(|sink| chain.push_to(&(3, 0), sink)), []);
    assert_eq!((chain.buffered(), chain.stages().1.0.now()), (2, Some(2)));
    assert_eq!(outputs(|sink| chain.advance_clock_to(12, sink)), [(2, 10), (3, 0)]);
    assert_eq!((chain.buffered(), chain.stages().1.0.now()), (0, Some(12)));
}

#[test]
fn a_full_buffer_refuses_the_input_and_costs_no_output() {
    let mut chain = delay().then(echo()).with_max_buffered(2);
    let error = chain.push_all(&[(1, 100), (2, 0), (3, 0)], drop).unwrap_err();
    assert!(matches!(error, Error::BufferFull { limit: 2, .. }) && error.consumed() == 2, "{error:?}");
    assert_eq!(outputs(|sink| chain.finish_to(sink)), [(1, 100), (2, 0)]);
}

#[test]
fn the_callers_punctuation_waits_behind_all_that_is_held() {
    let (mut chain, mut trace) = (delay().then(echo()), Trace(Vec::new()));
    chain.push_all_to(&[(1, 100), (2, 0)], &mut trace).unwrap();
    chain.punctuate_to(&mut trace).unwrap();
    assert_eq!(trace.0, []);
    chain.finish_to(&mut trace).unwrap();
    assert_eq!(trace.0.iter().skip_while(|seen| **seen != Seen::Output((2, 0))).count(), 4);
}

/// The outputs that time alone brings, each with the deadline that brought it.
fn follow_deadlines<O: Operator<Time = u64>>(mut chain: O, events: &[O::Input<'_>]) -> Vec<(u64, O::Output)> {
    chain.push_all(events, drop).unwrap();
    let mut seen = Vec::new();
    for _ in 0..20 {
        let Some(deadline) = chain.next_deadline() else { return seen };
        chain.advance_to(deadline, |output| seen.push((deadline, output))).unwrap();
    }
    panic!("the deadlines never end");
}

#[test]
fn deadlines_reach_through_every_stage() {
    assert_eq!(follow_deadlines(echo().then(delay()), &[(10, 5)]), [(15, (10, 5))]);
    assert_eq!(follow_deadlines(Untimed.then(delay()), &[(10, 5)]), [(15, (10, 5))]);
    assert_eq!(follow_deadlines(delay().then(Untimed), &[(10, 5)]), [(15, (10, 5))]);
    assert_eq!(follow_deadlines(echo().reorder(100).then(delay()), &[(0, 5)]), [(105, (0, 5))]);
    assert_eq!(follow_deadlines(echo().reorder(100).then(echo().reorder(7)).then(delay()), &[(9, 5)]), [(121, (9, 5))]);
    // The second event pins the floor at 11, long after the second stage's deadline for the first.
    let pinned = follow_deadlines(delay().then(delay()), &[(10, 5), (11, 1_000)]);
    assert_eq!(pinned, [(1_011, (10, 5)), (1_011, (11, 1_000))]);
}

#[test]
fn an_untimed_stage_passes_the_floor_on() {
    let events = events(6);
    assert_eq!(run(delay().then(Untimed).then(echo()), &events), run(delay().then(echo()), &events));
}

#[test]
fn a_stage_with_only_push_still_lets_time_through() {
    struct Bare;

    impl Operator for Bare {
        type Input<'a> = (u64, u32);
        type Output = (u64, u32);
        type Time = u64;

        fn push_to(&mut self, event: &(u64, u32), sink: &mut impl Sink<(u64, u32)>) -> Result<(), Error> {
            Untimed.push_to(event, sink)
        }
    }

    let mut chain = Bare.then(delay());
    chain.push(&(1, 5), drop).unwrap();
    assert_eq!(outputs(|sink| chain.advance_clock_to(6, sink)), [(1, 5)]);
    assert_eq!(outputs(|sink| chain.push_to(&(9, 0), sink)), [(9, 0)]);
}

#[test]
fn map_and_filter_leave_punctuation_alone() {
    let odd_ids = Untimed.map(|(_, id)| id).filter(|id| id % 2 == 1);
    assert_eq!(trace(odd_ids, &[(0, 2), (0, 3)], 2).0, [Seen::Punctuation, Seen::Output(3), Seen::Punctuation]);
}
