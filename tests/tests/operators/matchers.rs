//! The wrappers round real matchers.

use crate::fixtures::{run, trace};
use crate::patterns::{Adjacent, Event, Greedy, Silence, Windowed, events, regrouped};
use matchregex::prelude::*;

trait Timed: for<'a> Operator<Input<'a> = Event, Output = Event, Time = u64> + Clone {}

impl<O: for<'a> Operator<Input<'a> = Event, Output = Event, Time = u64> + Clone> Timed for O {}

#[test]
fn any_bounded_shuffle_through_reorder_gives_the_results_of_the_sorted_stream() {
    fn check(matcher: impl Timed) {
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (sorted, span) = (events(seed, 400), random.u64(..1 << (seed % 9)));
            let mut shuffled = sorted.clone();
            shuffled.sort_by_cached_key(|event| event.0 + random.u64(..=span));
            let expected = run(matcher.clone(), &sorted);
            assert!(!expected.is_empty());
            assert_eq!(run(matcher.clone().reorder(span), &shuffled), expected, "seed {seed}");
        }
    }
    check(Windowed::new());
    check(Silence::new());
    check(Greedy::new());
    check(Silence::new().then(Greedy::new()));
}

/// What `second` gives for the outputs of `first` in time order, with its clock ending where the first's does.
fn stage_by_stage(first: impl Timed, mut second: impl Timed, events: &[Event]) -> Vec<Event> {
    let mut between = run(first.map(regrouped), events);
    between.sort_by_key(|event| event.0);
    let mut outputs = Vec::new();
    second.push_all_to(&between, &mut outputs).unwrap();
    second.advance_clock_to(events.last().unwrap().0, &mut outputs).unwrap();
    second.finish_to(&mut outputs).unwrap();
    outputs
}

#[test]
fn a_chain_gives_what_its_stages_give_in_turn() {
    fn check(first: impl Timed, second: impl Timed) {
        for seed in 0..20 {
            let events = events(seed, 600);
            let chain = first.clone().map(regrouped).then(second.clone());
            let expected = stage_by_stage(first.clone(), second.clone(), &events);
            assert!(!expected.is_empty());
            assert_eq!(run(chain.clone(), &events), expected, "seed {seed}");
            assert_eq!(trace(chain.clone(), &events, 97), trace(chain, &events, 1), "seed {seed}");
        }
    }
    check(Silence::new(), Windowed::new());
    check(Silence::new(), Silence::new());
    check(Windowed::new(), Greedy::new());
    check(Greedy::new(), Silence::new());
}

#[test]
fn an_untimed_stage_joins_a_timed_one_either_way_round() {
    let events = events(1, 3_000);
    assert_eq!(run(Adjacent::new().then(Greedy::new()), &events), run(Greedy::new(), &run(Adjacent::new(), &events)));
    assert_eq!(run(Greedy::new().then(Adjacent::new()), &events), run(Adjacent::new(), &run(Greedy::new(), &events)));
}

#[test]
fn outputs_wait_no_longer_than_the_first_stages_oldest_run() {
    let mut chain = Windowed::new().then(Silence::new());
    for event in events(2, 5_000) {
        chain.push(&event, drop).unwrap();
        assert!(chain.buffered() <= 2 * 41, "{} wait at {}", chain.buffered(), event.0);
    }
}

#[test]
fn deadlines_alone_bring_every_silence_out_of_a_chain() {
    let mut chain = Silence::new().reorder(7).then(Silence::new());
    chain.push(&(100, 1, 0), drop).unwrap();
    let mut outputs = Vec::new();
    while let Some(deadline) = chain.next_deadline() {
        assert!(deadline < 1_000);
        chain.advance_to(deadline, |output| outputs.push((deadline, output))).unwrap();
    }
    assert_eq!(outputs, [(138, (100, 1, 0))]);
}
