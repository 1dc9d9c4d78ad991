use crate::explain::{OnAutomaton, OnLanes, OnList};
use matchregex::LiveRun;
use matchregex::prelude::*;

/// The matcher after one level a second, all under the key 1.
pub fn fed<O: for<'e> Operator<Input<'e> = (u8, u64, u32)>>(mut matcher: O, levels: &[u32]) -> O {
    (0..).zip(levels).for_each(|(at, &level)| matcher.push(&(1, at, level), drop).unwrap());
    matcher
}

fn shown(runs: Vec<LiveRun>) -> Vec<String> {
    runs.iter().map(LiveRun::to_string).collect()
}

#[test]
fn automaton() {
    let matcher = fed(OnAutomaton::new(), &[1, 3, 7]);
    assert_eq!(shown(matcher.live_runs(&1)), ["after high, awaits high, 1s old, Sum(level) = 10"]);
    assert_eq!(matcher.live_runs(&2), []);
}

#[test]
fn lanes() {
    let mut matcher = fed(OnLanes::new(), &[1, 8, 3]);
    let expected = [
        "after more, awaits more | less, 2s old, First(level) = 1, Max(level) = 8",
        "after low, awaits more, 0ns old, First(level) = 3, Max(level) = 3",
    ];
    assert_eq!(shown(matcher.live_runs(&1)), expected);
    matcher.advance_to(11, drop).unwrap();
    assert_eq!(matcher.live_runs(&1).iter().map(|run| run.step).collect::<Vec<_>>(), ["low"]);
}

#[test]
fn list() {
    let expected = [
        "after high, awaits high | end, 1s old, Collect(level) = [1, 6], high.level = 6",
        "after low, awaits high, 1s old, Collect(level) = [1], high.level = None",
    ];
    assert_eq!(shown(fed(OnList::new(), &[1, 6]).live_runs(&1)), expected);
}

#[test]
fn a_fragments_aggregates_are_named_by_what_it_was_given() {
    fragment! {
        grows(x) { pattern: up+; predicates: { up = x > First(x) && Count(up) < 9 }; }
    }
    matchregex! {
        struct Both {
            input: (key: u8, at: u64, level: u32);
            pattern: . grows!(at) grows!(level) .;
            start: once;
            output: () = ();
        }
    }
    let expected = "after grows#1.up, awaits grows#1.up | grows#2.up, \
                    First(at) = 0, Count(grows#1.up) = 1, First(level) = 5, Count(grows#2.up) = 0";
    assert_eq!(shown(fed(Both::new(), &[5, 4]).live_runs(&())), [expected]);
}
