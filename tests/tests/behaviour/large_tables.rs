//! Tables too large for the cache, which batches filter and prefetch, and which are swept while a batch runs.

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
