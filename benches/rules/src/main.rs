//! Times sets of generated log rules beside the same rules by hand and on rsigma-eval, and checks that all agree.

mod by_hand;
mod log;
mod shared_key;
mod sigma;
mod spec;
mod stream;

use by_hand::{ByHand, Rules};
use log::Log;
use matchregex::{Operator, rules::RuleMatch};
use std::hint::black_box;
use std::time::Instant;

const EVENTS: usize = 100_000;
const ROUNDS: usize = 7;

/// Each is a rule's number and an event's.
type Matches = Vec<(u64, u64)>;

struct Case {
    size: usize,
    by_hand: Rules,
    set: fn(&[Log]) -> Timed,
}

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

struct Timed {
    nanos: f64,
    matches: Matches,
}

/// The time for each event. Making the rules is not counted.
fn time(events: &[Log], mut push: impl FnMut(&Log, &mut dyn FnMut((u64, u64)))) -> Timed {
    let (mut matches, begin) = (Vec::new(), Instant::now());
    black_box(events).iter().for_each(|log| push(log, &mut |found| matches.push(found)));
    let nanos = begin.elapsed().as_secs_f64() * 1e9 / events.len() as f64;
    matches.sort_unstable();
    Timed { nanos, matches }
}

fn run_set<Set>(events: &[Log]) -> Timed
where
    Set: Default + for<'a> Operator<Input<'a> = Log, Output = RuleMatch<(u64, u64)>>,
{
    let mut set = Set::default();
    time(events, |log, emit| set.push(log, |found| emit(found.output)).expect("events in order"))
}

fn main() {
    let quiet = stream::events(EVENTS, &[]);
    println!("ns for each event: the best of {ROUNDS} rounds over {EVENTS} events");
    println!("rules  matches      set    by hand          rsigma-eval       set, no match");
    for case in CASES {
        let rules = spec::rules(case.size);
        let (events, mut hand) = (stream::events(EVENTS, &rules), ByHand::new(&case.by_hand, case.size));
        let mut by_hand = |events: &[Log]| {
            hand.forget();
            time(events, |log, emit| (case.by_hand.push)(&mut hand, log, emit))
        };
        let on_sigma = |setup, events: &[Log]| {
            let mut engine = sigma::engine(&rules, setup);
            time(events, |log, emit| sigma::push(&mut engine, log, emit))
        };
        let trials = sigma::setups().map(|setup| (on_sigma(setup, &events[..EVENTS / 10]).nanos, setup));
        let (_, setup) = trials.min_by(|one, other| one.0.total_cmp(&other.0)).expect("some setup");
        let expected = by_hand(&events).matches;
        let mut best = [f64::MAX; 4];
        for _ in 0..ROUNDS {
            let rounds = [(case.set)(&events), by_hand(&events), on_sigma(setup, &events), (case.set)(&quiet)];
            let names = ["the set", "by hand", "rsigma-eval"];
            names.iter().zip(&rounds).for_each(|(name, round)| assert!(round.matches == expected, "{name} differs"));
            assert!(rounds[3].matches.is_empty(), "an ordinary event has matched");
            best.iter_mut().zip(rounds).for_each(|(best, round)| *best = best.min(round.nanos));
        }
        let ([set, by_hand, sigma, quiet], (size, count)) = (best, (case.size, expected.len()));
        let [over_hand, over_sigma] = [by_hand / set, sigma / set];
        println!(
            "{size:5} {count:8} {set:8.1} {by_hand:10.1} {over_hand:5.1}x {sigma:13.1} {over_sigma:5.1}x {quiet:12.1}"
        );
    }
    shared_key::run();
}
