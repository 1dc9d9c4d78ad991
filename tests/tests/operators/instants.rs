//! A matcher gets each output at once, at the instant at which it arose.

use crate::fixtures::{outputs, run};
use matchregex::prelude::*;
use matchregex::temporal::{Interval, distinct};

/// `(time, key, level)`
type Event = (u64, u32, u32);

matchregex! {
    struct Pass { input: (at: u64, key: u32, level: u32); time: at in s; pattern: .; output: Event = (at, key, level); }

    struct Jump {
        input: (at: u64, key: u32, level: u32);
        partition_by: key;
        time: at in s;
        pattern: jump -> not any for 10 s;
        predicates: { jump = level > Prev(level), any = true };
        after_match: no_skip;
        output: Event = (First(at), key, level);
    }

    struct Pair {
        input: (at: u64, key: u32, level: u32);
        partition_by: key;
        time: at in s;
        pattern: . .;
        within: 1 h;
        output: Event = Collect(event)[0];
    }

    struct Session {
        input: (at: u64, key: u32, level: u32);
        partition_by: key;
        time: at in s;
        pattern: .+;
        max_gap: 5 s;
        matching: greedy;
        output: Event = (First(at), key, Count() as u32);
    }
}

#[test]
fn a_silence_comes_through_when_the_first_stage_reports_it_however_many_keys_there_are() {
    for keys in [1_100, 100_000] {
        let mut chain = Jump::new().then(Pass::new());
        (0..keys).for_each(|key| chain.push(&(0, key, 0), drop).unwrap());
        chain.push(&(1, 7, 1), drop).unwrap();
        assert_eq!(chain.next_deadline(), Some(12));
        assert_eq!(outputs(|sink| chain.advance_clock_to(12, sink)), [(1, 7, 1)]);
    }
}

#[test]
fn an_open_run_of_another_key_delays_nothing() {
    let mut chain = Pair::new().then(Pass::new());
    assert_eq!(outputs(|sink| chain.push_all_to(&[(0, 1, 0), (1, 2, 0), (2, 2, 0)], sink).map(drop)), [(1, 2, 0)]);
}

#[test]
fn an_output_with_its_time_rounded_down_is_not_late() {
    let events: Vec<Event> = (0..600).map(|at| (at, 0, 0)).collect();
    let by_minute = || Pass::new().map(|(at, key, level)| (at / 60 * 60, key, level));
    assert_eq!(run(by_minute().then(Pass::new()), &events).len(), 600);
    let minutes = by_minute().map(|(at, key, _)| Interval::new(at, at + 60, key).unwrap());
    assert_eq!(run(minutes.then(distinct()), &events).len(), 10);
}

#[test]
fn a_busy_key_holds_up_no_other_session_and_is_not_lost() {
    let (mut chain, mut sessions) = (Session::new().then(Pass::new()).with_max_buffered(1), Vec::new());
    for at in 0..100 {
        chain.push_all_to(&[(at, 0, 0), (at, at as u32 + 1, 0)], &mut sessions).unwrap();
        assert_eq!(sessions.len() as u64, at.saturating_sub(5));
    }
    chain.finish_to(&mut sessions).unwrap();
    assert!(sessions.len() == 101 && sessions.contains(&(0, 0, 100)));
}

#[test]
fn reorder_gives_a_later_stage_the_outputs_by_their_own_times() {
    let events = [(0, 1, 0), (1, 2, 0), (2, 2, 0), (3, 1, 0)];
    assert_eq!(run(Pair::new().then(Pass::new()), &events), [(1, 2, 0), (0, 1, 0)]);
    assert_eq!(run(Pair::new().then(Pass::new().reorder(3_600)), &events), [(0, 1, 0), (1, 2, 0)]);
}

#[test]
fn an_operator_on_lifetimes_gets_a_matchers_outputs_in_order_of_start() {
    let events = [(0, 1, 0), (1, 2, 0), (2, 2, 0), (3, 1, 0)];
    let (lifetime, expected) = (|(at, key, _): Event| Interval::point(at, key), [(0, 1, 0), (1, 2, 0)]);
    assert_eq!(run(Pair::new().map(lifetime).then(distinct()), &events), expected.map(lifetime));
    assert_eq!(run(Session::new().map(lifetime).then(distinct()), &events), expected.map(lifetime));
}
