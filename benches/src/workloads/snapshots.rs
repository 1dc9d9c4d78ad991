//! Saving and loading a million keys, each with one run.

use crate::bench::Bench;
use matchregex::prelude::*;
use std::time::Instant;

const HEADING: &str = "a million keys of `a -> b`                     save ms      load ms   bytes for each key";
const KEYS: u64 = 1_000_000;

pub struct Step {
    key: u64,
    at: u64,
    is_first: bool,
}

matchregex! {
    struct Untimed {
        input: Step { key: u64, at: u64, is_first: bool };
        partition_by: key;
        pattern: a -> b;
        predicates: { a = is_first, b = !is_first };
        after_match: skip_past_last;
        output: u64 = a.at;
    }

    struct Timed {
        input: Step { key: u64, at: u64, is_first: bool };
        partition_by: key;
        time: at in ms;
        pattern: a -> b;
        predicates: { a = is_first, b = !is_first };
        within: 1 h;
        after_match: no_skip;
        output: u64 = a.at;
    }
}

pub fn run(bench: &mut Bench) {
    restart(bench, "snapshot_untimed", Untimed::new);
    restart(bench, "snapshot_timed", Timed::new);
}

fn restart<O>(bench: &mut Bench, name: &'static str, new: impl Fn() -> O)
where
    O: Operator<Input<'static> = Step, Output = u64> + Snapshot,
{
    if !bench.begin(name, HEADING) {
        return;
    }
    // Keys and times that take all eight bytes.
    let key = |index: u64| index.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let step = |index, elapsed: u64, is_first| Step { key: key(index), at: 1_800_000_000_000 + elapsed, is_first };
    let (mut saved, mut loaded, mut bytes, mut best) = (new(), new(), Vec::new(), [f64::MAX; 2]);
    (0..KEYS).for_each(|index| saved.push(&step(index, index, true), drop).unwrap());
    for _ in 0..bench.rounds() {
        (loaded, bytes) = (new(), Vec::new());
        let begin = Instant::now();
        saved.save(&mut bytes).unwrap();
        let between = Instant::now();
        loaded.load(&bytes[..]).unwrap();
        best = [best[0].min((between - begin).as_secs_f64()), best[1].min(between.elapsed().as_secs_f64())];
    }
    let mut found = 0;
    for index in 0..KEYS {
        loaded.push(&step(index, KEYS, false), |at| found += u64::from(at == step(index, index, true).at)).unwrap();
    }
    assert_eq!(found, KEYS, "{name}: every run goes on");
    println!("{name:43} {:10.0} {:12.0} {:20.1}", 1e3 * best[0], 1e3 * best[1], bytes.len() as f64 / KEYS as f64);
}
