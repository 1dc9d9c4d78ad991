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

/// The outputs of an operator, each with its instant.
struct Stamped(u64, Vec<(u64, Event)>);

impl Sink<Event> for Stamped {
    fn emit(&mut self, output: Event) {
        self.1.push((self.0, output));
    }

    fn set_instant(&mut self, tick: u128) {
        self.0 = tick as u64;
    }
}

/// What `second` gives for the outputs of `first` at their instants, with its clock ending where the first's does.
fn stage_by_stage(first: impl Timed, mut second: impl Timed, events: &[Event]) -> Vec<Event> {
    let (mut first, mut between, mut outputs) = (first.map(regrouped), Stamped(0, Vec::new()), Vec::new());
    first.push_all_to(events, &mut between).and_then(|_| first.finish_to(&mut between)).unwrap();
    assert!(between.1.is_sorted_by_key(|(instant, _)| instant));
    between.1.iter().for_each(|(instant, event)| second.push_at(event, *instant, &mut outputs).unwrap());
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
fn nothing_waits_for_a_matcher() {
    let mut chain = Windowed::new().then(Silence::new());
    for event in events(2, 5_000) {
        chain.push(&event, drop).unwrap();
        assert_eq!((chain.buffered(), chain.stages().1.now()), (0, Some(event.0)));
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
    assert_eq!(outputs, [(168, (100, 1, 0))]);
}
