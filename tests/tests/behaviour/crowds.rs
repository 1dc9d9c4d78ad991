//! Tables too large for the cache, which batches filter and prefetch, and which are swept while a batch runs;
//! and partitions with many runs.

use crate::outputs;
use matchregex::prelude::*;
use std::collections::HashMap;

matchregex! {
    struct Job {
        input: (key: u32, seq: u64, kind: u8);
        partition_by: key;
        pattern: open work* close;
        predicates: { open = kind == 0, work = kind == 1, close = kind == 2 };
        output: (u64, u64) = (First(seq), seq);
    }
}

#[test]
fn no_match_is_lost_among_fifty_thousand_live_keys() {
    let mut random = fastrand::Rng::with_seed(1);
    // The keys drift, so that old ones fall idle, and some return within the same few events.
    let mut key = 0;
    let event = |seq: u64| {
        key = if random.u8(..4) == 0 { key } else { seq as u32 / 8 + random.u32(..300_000) };
        (key, seq, random.u8(..4))
    };
    let events: Vec<_> = (0..600_000).map(event).collect();

    let (mut opened, mut expected, mut most_open) = (HashMap::new(), Vec::new(), 0);
    for &(key, seq, kind) in &events {
        match kind {
            0 => _ = opened.insert(key, seq),
            1 => {}
            _ => expected.extend(opened.remove(&key).filter(|_| kind == 2).map(|first| (first, seq))),
        }
        most_open = most_open.max(opened.len());
    }
    assert!(most_open > 50_000 && expected.len() > 10_000);
    assert!(outputs(Job::new(), &events) == expected);
}

#[test]
fn waiting_runs_wake_for_a_predicate_that_calls_a_function() {
    macro_rules! check {
        ($plan:ident, $($clauses:tt)*) => {{
            matchregex! {
                struct Waits {
                    input: symbol: char;
                    pattern: letter -> digit -> space;
                    predicates: { letter = symbol.is_alphabetic(), digit = symbol.is_numeric(), space = symbol.is_whitespace() };
                    after_match: skip_to_next;
                    output: bool = IsMatch();
                    $($clauses)*
                }
            }
            assert_eq!(Waits::explain().plan, matchregex::Plan::$plan);
            let text = ["a".repeat(500), "-- 1-".into(), "b".repeat(300), "-1".into(), "c".repeat(200), "- -".into()].concat();
            let results = outputs(Waits::new(), &text.chars().collect::<Vec<_>>());
            assert_eq!(results.into_iter().filter(|is_match| *is_match).count(), 800);
        }};
    }
    check!(Lanes, halt: symbol == '!';);
    check!(List,);
    check!(List, forward_partial: true;);
}
