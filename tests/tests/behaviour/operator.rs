//! The calls that every matcher has: sinks, punctuation, `finish`, `stats` and `clear_partition`.

use crate::{advanced, finished, letters, outputs, pushed, spelling};
use matchregex::Error;
use matchregex::prelude::*;

matchregex! {
    struct Pairs {
        input: (name: &str, n: u32);
        partition_by: name;
        pattern: odd even;
        predicates: { odd = n % 2 == 1, even = n % 2 == 0 };
        output: u32 = Sum(n);
    }
}

/// Writes each output, and `|` for a punctuation.
#[derive(Default)]
struct Tape {
    text: String,
    stops_at: Option<usize>,
}

impl<T: std::fmt::Debug> Sink<T> for Tape {
    fn emit(&mut self, output: T) {
        self.text += &format!("{output:?}");
    }

    fn emit_punctuation(&mut self) {
        self.text.push('|');
    }

    fn may_stop(&self) -> bool {
        self.stops_at.is_some()
    }

    fn wants_stop(&self) -> bool {
        self.stops_at.is_some_and(|length| self.text.len() >= length)
    }
}

fn counts(stats: matchregex::Stats) -> (usize, usize) {
    (stats.partitions, stats.runs)
}

#[test]
fn a_sink_gets_a_punctuation_after_each_match_and_each_one_given() {
    let (mut matcher, mut tape) = (Pairs::new(), Tape::default());
    matcher.push_all_to(&[("a", 1), ("a", 2), ("a", 3), ("a", 4), ("a", 5)], &mut tape).unwrap();
    matcher.punctuate_to(&mut tape).unwrap();
    matcher.push_to(&("a", 6), &mut tape).unwrap();
    assert_eq!(tape.text, "3|7||11|");
}

#[test]
fn a_forwarded_event_is_no_match_and_gets_no_punctuation() {
    let mut tape = Tape::default();
    spelling!(a b; pattern: a b; forward_unmatched: true;).push_all_to(&letters("abx"), &mut tape).unwrap();
    assert_eq!(tape.text, "[0][0, 1]|[2]");
}

#[test]
fn a_sink_can_stop_a_batch() {
    let events: Vec<(&str, u32)> = (1..1_000).map(|n| ("a", n)).collect();
    let (mut matcher, mut tape) = (Pairs::new(), Tape { stops_at: Some(4), ..Tape::default() });
    assert_eq!(matcher.push_all_to(&events, &mut tape), Ok(4));
    assert_eq!(tape.text, "3|7|");
    assert_eq!(outputs(matcher, &events[4..6]), [11]);
}

#[test]
fn punctuation_flushes_only_if_asked_to() {
    fn across<M: for<'a> Operator<Input<'a> = (u64, char), Output = Vec<u64>>>(mut matcher: M) -> [Vec<Vec<u64>>; 2] {
        let mut flushed = Vec::new();
        pushed(&mut matcher, &(0, 'a'));
        matcher.punctuate(|found| flushed.push(found)).unwrap();
        pushed(&mut matcher, &(1, 'a'));
        [flushed, finished(&mut matcher)]
    }
    assert_eq!(across(spelling!(a; pattern: a+; matching: greedy;)), [vec![], vec![vec![0, 1]]]);
    assert_eq!(across(spelling!(a; pattern: a+; matching: greedy; flush_on_punct: true;)), [[[0]], [[1]]]);
}

#[test]
fn finish_forgets_every_partition_and_keeps_the_clock() {
    let mut matcher = spelling!(a b; pattern: a b; start: once; time: position in s;);
    pushed(&mut matcher, &(9, 'a'));
    assert!(finished(&mut matcher).is_empty());
    assert_eq!(counts(matcher.stats()), (0, 0));
    assert!(matches!(matcher.push(&(8, 'a'), drop), Err(Error::Late { .. })));
    assert_eq!(outputs(matcher, &[(9, 'b'), (10, 'a'), (11, 'b')]), [[10, 11]]);
}

#[test]
fn the_iterator_is_lazy_and_finishes() {
    let endless = (1..).map(|n| ("a", n));
    assert_eq!(endless.matches(Pairs::new()).take(2).collect::<Vec<_>>(), [Ok(3), Ok(7)]);
    let held = letters("aa").into_iter().matches(spelling!(a; pattern: a+; matching: greedy;));
    assert_eq!(held.collect::<Vec<_>>(), [Ok(vec![0, 1])]);
}

#[test]
fn stats_count_what_is_live_and_a_partition_can_be_cleared() {
    let mut matcher = Pairs::new();
    matcher.push_all(&[("a", 1), ("b", 1), ("c", 1), ("c", 2), ("d", 2)], drop).unwrap();
    assert_eq!(counts(matcher.stats()), (2, 2));
    assert_eq!(["a", "a", "c", "unseen"].map(|name| matcher.clear_partition(name)), [true, false, false, false]);
    assert_eq!(counts(matcher.stats()), (1, 1));
    assert_eq!(outputs(matcher, &[("a", 2), ("b", 4)]), [5]);
}

#[test]
fn prev_recent_once_and_a_pending_rearm_are_something_to_remember() {
    matchregex! {
        struct Previous { input: n: u8; pattern: a; predicates: { a = n > Prev(n) }; output: u8 = n; }
        struct Recalled { input: n: u8; pattern: a; predicates: { a = Recent().is_empty() }; output: u8 = n; }
    }
    macro_rules! partitions_after {
        ($matcher:expr, $events:expr) => {{
            let mut matcher = $matcher;
            matcher.push_all(&$events, drop).unwrap();
            matcher.stats().partitions
        }};
    }
    assert_eq!(partitions_after!(Previous::new(), [1]), 1);
    assert_eq!(partitions_after!(Recalled::new(), [1]), 1);
    assert_eq!(partitions_after!(spelling!(a; pattern: a; start: once;), letters("a")), 1);
    assert_eq!(partitions_after!(spelling!(a; pattern: a; recent: 4;), letters("a")), 0);
    assert_eq!(partitions_after!(spelling!(a b; pattern: a; after_match: skip_until(b);), letters("a")), 1);
    assert_eq!(partitions_after!(spelling!(a b; pattern: a; after_match: skip_until(b);), letters("ab")), 0);

    let mut muted = spelling!(a; pattern: a; time: position in s; after_match: skip_until(not a for 5 s););
    pushed(&mut muted, &(0, 'a'));
    assert_eq!([5, 6].map(|time| (advanced(&mut muted, time), muted.stats().partitions).1), [1, 0]);
}

#[test]
fn the_hash_seed_never_reaches_the_order_of_outputs() {
    matchregex! {
        struct Sessions {
            input: (key: u32, at: u64);
            partition_by: key;
            time: at in s;
            pattern: .+;
            matching: greedy;
            max_gap: 5 s;
            output: u32 = key;
        }
    }
    // The first keys tie in time, and the others at the end of input.
    let events: Vec<(u32, u64)> = (0..600).map(|key| (key, if key < 300 { 0 } else { 10 })).collect();
    let first = outputs(Sessions::new(), &events);
    assert_eq!(first.len(), 600);
    for _ in 0..4 {
        assert_eq!(outputs(Sessions::new(), &events), first);
    }
}
