//! Which changes to a declaration keep its snapshots, and what the error says of the others.
#![allow(deprecated, reason = "some leave a predicate unused")]

use crate::stream::{Event, events};
use crate::{feed, restarted, saved};
use matchregex::SnapshotError;
use matchregex::prelude::*;
use std::fmt::Debug;

macro_rules! matcher {
    ($($clauses:tt)*) => {{
        matchregex! { struct M { input: Event { id: u32, at: i64, key: u8, kind: char, v: i32, tag: String }; $($clauses)* } }
        M::new()
    }};
}

/// After a restart from `old` at any point, `new` gives what it would have given by itself.
#[track_caller]
fn assert_takes_over<Old, New>(mut old: Old, new: New)
where
    Old: Operator<Input<'static> = Event> + Snapshot,
    New: Operator<Input<'static> = Event, Output: PartialEq + Debug> + Snapshot + Clone,
{
    let (events, mut through, mut outputs) = (events(9, 150), new.clone(), 0);
    for (index, event) in events.iter().enumerate().take(100) {
        let following = &events[index..][..30];
        let expected = feed(&mut through.clone(), following);
        assert_eq!(feed(&mut restarted(&old, new.clone()), following), expected, "at {index}");
        old.push(event, drop).unwrap();
        outputs += feed(&mut through, std::slice::from_ref(event)).len();
    }
    assert!(outputs > 3);
}

#[test]
fn spelling_and_order_and_an_output_that_needs_less_are_no_difference() {
    let old = matcher! {
        partition_by: key;
        time: at in ms;
        pattern: a b{1,} -> not c for 10 ms;
        predicates: { a = kind == 'a', b = kind == 'b', c = kind == 'c' };
        after_match: no_skip;
        rows: each;
        output: (&'static str, u32, String, i32) = (Label(), First(id), tag, Sum(b.v));
    };
    let new = matcher! {
        // A comment.
        output: (u32, &'static str, i32) = (a.id, Label(), Sum(b.v));
        rows: each;
        predicates: { c = kind > 'b', b = kind == 'b', a = kind == 'a' };
        pattern: "((a) (b+)) -> not c for 0.01 s";
        after_match: no_skip;
        start: always;
        time: at in ms;
        partition_by: key;
    };
    assert_takes_over(old, new);
}

/// The compiler reads `First(v)` from the partition's history in one, and keeps it in each run in the other.
#[test]
fn a_value_moves_between_the_runs_and_the_history() {
    let in_history = matcher! {
        partition_by: key; pattern: . . over; predicates: { over = v > First(v) }; output: i32 = First(v);
    };
    let in_runs = matcher! {
        partition_by: key; pattern: . . over; predicates: { over = Delta(v) > 0 }; output: i32 = Delta(v);
    };
    assert_takes_over(in_history.clone(), in_runs.clone());
    assert_takes_over(in_runs, in_history);
}

/// With the thresholds apart, runs cannot fork, and keep nothing by which to tell them apart.
#[test]
fn a_threshold_that_lets_runs_fork_is_no_difference() {
    let mut apart = matcher! {
        pattern: . (low | high) .; predicates: { low = v < 5, high = v >= 5 }; after_match: no_skip;
        output: (u32, usize) = (First(id), Count(low));
    };
    let overlapping = matcher! {
        pattern: . (low | high) .; predicates: { low = v < 8, high = v >= 2 }; after_match: no_skip;
        output: (u32, usize) = (First(id), Count(low));
    };
    let events: Vec<_> = events(0, 4).into_iter().zip([0, 6, 6, 6]).map(|(event, v)| Event { v, ..event }).collect();
    feed(&mut apart, &events[..2]);
    let mut overlapping = restarted(&apart, overlapping);
    assert_eq!(feed(&mut overlapping, &events[2..3]), [(0, 0)]);
    assert_eq!(feed(&mut restarted(&overlapping, apart), &events[3..]).first(), Some(&(1, 1)));
    assert_eq!(feed(&mut overlapping, &events[3..]), [(1, 1)]);
}

#[test]
fn the_error_names_what_differs() {
    macro_rules! variant {
        ($key:ident, $unit:ident, $policy:ident, [$($pattern:tt)*], $ty:ty = $output:expr) => {
            matcher! {
                let small: $ty = v as $ty;
                partition_by: $key; time: at in $unit; after_match: $policy; pattern: $($pattern)*;
                predicates: { a = kind == 'a', b = kind == 'b' };
                output: $ty = $output;
            }
        };
    }
    fn difference(bytes: &[u8], mut matcher: impl Snapshot) -> String {
        match matcher.load(bytes) {
            Err(SnapshotError::Differs(what)) => what,
            other => panic!("{other:?}"),
        }
    }
    let bytes = &saved(&variant!(key, ms, no_skip, [a+ -> b], u8 = Max(a.small)));
    assert_eq!(
        difference(bytes, variant!(key, ms, no_skip, [a+ ~> b], u8 = Max(a.small))),
        "`pattern` was `a{1,} -> b`, and is `a{1,} ~> b`"
    );
    assert_eq!(
        difference(bytes, variant!(tag, ms, no_skip, [a+ -> b], u8 = Max(a.small))),
        "`partition_by` was `key: u8`, and is `tag: String`"
    );
    assert_eq!(
        difference(bytes, variant!(key, s, no_skip, [a+ -> b], u8 = Max(a.small))),
        "`time` was `in ms`, and is `in s`"
    );
    assert_eq!(
        difference(bytes, variant!(key, ms, skip_past_last, [a+ -> b], u8 = Max(a.small))),
        "`after_match` was `no_skip`, and is left out"
    );
    assert_eq!(
        difference(bytes, variant!(key, ms, no_skip, [a+ -> b], u8 = Min(a.small))),
        "this matcher needs `Min(a.small)`, which the saved one did not keep"
    );
    assert_eq!(
        difference(bytes, variant!(key, ms, no_skip, [a+ -> b], i8 = Max(a.small))),
        "`Max(a.small)` was of type `u8`, and is of type `i8`"
    );
}

#[test]
fn a_chain_changes_no_stage_unless_all_load() {
    matchregex! {
        struct Twos { input: id: u32; pattern: . .; output: u32 = First(id); }
        struct Threes { input: id: u32; pattern: . . .; output: u32 = First(id); }
    }
    let (mut old, mut new) = (Twos::new().then(Twos::new()), Twos::new().then(Threes::new()));
    feed(&mut old, &[1]);
    feed(&mut new, &[10, 11]);
    assert_eq!(
        new.load(&saved(&old)[..]).unwrap_err().to_string(),
        "the snapshot is of another declaration: in the second stage, `pattern` was `. .`, and is `. . .`"
    );
    assert_eq!(feed(&mut new, &[12, 13, 14]), []);
    assert_eq!(feed(&mut new, &[15]), [10]);
}

/// Where no predicate reads its run, forks share their events, and are not saved one by one.
#[test]
fn forks_can_come_to_be_shared_but_not_the_reverse() {
    let apart = matcher! {
        pattern: a ~> b ~> c -> d; time: at in ms; within: 25 ms; after_match: no_skip;
        predicates: { a = kind == 'a', b = kind == 'b' && id > a.id, c = kind == 'c', d = kind == 'a' };
        output: [u32; 4] = [a.id, b.id, c.id, id];
    };
    let shared = matcher! {
        pattern: a ~> b ~> c -> d; time: at in ms; within: 25 ms; after_match: no_skip;
        predicates: { a = kind == 'a', b = kind == 'b', c = kind == 'c', d = kind.to_string() == "a" };
        output: [u32; 4] = [a.id, b.id, c.id, id];
    };
    assert_takes_over(apart.clone(), shared.clone());
    let error = apart.clone().load(&saved(&shared)[..]).unwrap_err();
    assert!(matches!(&error, SnapshotError::Differs(text) if text.contains("`~>`")), "{error}");
}

#[test]
fn forks_that_were_saved_apart_are_ended_by_a_not() {
    let apart = matcher! {
        pattern: a -> not x ~> b -> c -> not x ~> d; time: at in ms; within: 40 ms; after_match: no_skip;
        predicates: { a = kind == 'a', b = kind == 'b' && id > a.id, c = kind == 'c', d = kind == 'a', x = id % 7 == 0 };
        output: [u32; 4] = [a.id, b.id, c.id, id];
    };
    let shared = matcher! {
        pattern: a -> not x ~> b -> c -> not x ~> d; time: at in ms; within: 40 ms; after_match: no_skip;
        predicates: { a = kind == 'a', b = kind == 'b', c = kind == 'c', d = kind == 'a', x = id % 7 == 0 };
        output: [u32; 4] = [a.id, b.id, c.id, id];
    };
    assert_takes_over(apart, shared);
}

#[test]
fn a_shared_fork_must_have_the_attributes_of_its_steps_variant() {
    enum Reading {
        Warm { level: u8 },
        Idle {},
    }
    macro_rules! chain {
        ($middle:tt) => {{
            matchregex! {
                struct M {
                    input: Reading { Warm { level: u8 }, Idle {} };
                    pattern: a ~> b ~> c;
                    predicates: { a = Warm, b = $middle, c = Warm };
                    after_match: no_skip;
                    output: Option<u8> = Option::from(Last(b.level));
                }
            }
            M::new()
        }};
    }
    let mut old = chain!(true);
    old.push_all(&[Reading::Warm { level: 1 }, Reading::Idle {}], drop).unwrap();
    let mut outputs = Vec::new();
    restarted(&old, chain!(true)).push(&Reading::Warm { level: 2 }, |output| outputs.push(output)).unwrap();
    assert_eq!(outputs, [None]);
    let error = chain!(Warm).load(&saved(&old)[..]).unwrap_err();
    assert!(error.to_string().contains("lacks an attribute"), "{error}");
}
