//! Costs apart from matching: the bare look-up, short slices, chaining, and memory.

use super::adjacent::{DoubleTop, Kinds, double_top, kinds};
use super::windows::Funnel;
use crate::allocator::bytes_in_use;
use crate::bench::{Bench, Tally, Way, push, push_all};
use crate::report;
use crate::streams::{Tick, random, ticks};
use hashbrown::HashMap;
use matchregex::Stats;
use matchregex::prelude::*;

pub fn run(bench: &mut Bench) {
    slices(bench, "slices_kinds", kinds, Kinds::new);
    slices(bench, "slices_double_top", double_top, DoubleTop::new);
    chain(bench, "then_untimed", Falls::new, DoubleTop::new);
    chain(bench, "then_timed", Rises::new, Funnel::new);
    memory(bench, "memory_kinds", Kinds::new, Kinds::stats);
    memory(bench, "memory_double_top", DoubleTop::new, DoubleTop::stats);
}

/// The least that a matcher with 400 keys can do for each event.
pub fn hash_lookup(bench: &mut Bench) {
    fn count_by_key(events: &[Tick], tally: &mut Tally) {
        let mut counts: HashMap<u32, u64> = HashMap::new();
        for e in events {
            *counts.entry(e.key).or_default() += 1;
        }
        counts.into_values().for_each(|count| tally.add(count));
    }
    let name = "hash_lookup";
    if bench.begin(name, report::HEADING) {
        let ([time], _) = bench.time(name, &bench.truncated(ticks()), [&count_by_key]);
        println!("{name:43} {time:9.2}");
    }
}

const SLICES: &str = "\
push_all by the length of its slices          by hand                1               16        1,000,000";

fn slices<O>(bench: &mut Bench, name: &'static str, by_hand: fn(&[Tick], &mut Tally), new: impl Fn() -> O)
where
    O: Operator<Input<'static> = Tick, Output = u64>,
{
    if bench.begin(name, SLICES) {
        let new = &new;
        let [one, sixteen, million] = [1, 16, 1_000_000].map(|length| {
            move |events: &[Tick], tally: &mut Tally| push_all(new(), events, length, |output| tally.add(output))
        });
        let ([by_hand, times @ ..], _) =
            bench.time(name, &bench.truncated(ticks()), [&by_hand, &one, &sixteen, &million]);
        println!(
            "{name:43} {by_hand:9.2}{}",
            times.map(|time| format!(" {time:9.2} {:5.2}x", by_hand / time)).concat()
        );
    }
}

matchregex! {
    struct Falls {
        input: Tick { seq: u64, ts: u64, key: u32, price: i32, kind: u8 };
        partition_by: key;
        pattern: . fall;
        predicates: { fall = price < Last(price) };
        after_match: no_skip;
        output: Tick = Tick { seq, ts, key, price, kind };
    }

    struct Rises {
        input: Tick { seq: u64, ts: u64, key: u32, price: i32, kind: u8 };
        partition_by: key;
        time: ts in ms;
        pattern: . rise;
        predicates: { rise = price > Last(price) };
        within: 2 s;
        after_match: no_skip;
        output: Tick = Tick { seq, ts, key, price, kind };
    }
}

const CHAINS: &str = "\
then, and its cost over its stages' sum         first    second       sum             then";

/// Times each stage alone, the second on the stored outputs of the first, and then the chain.
fn chain<A, B>(bench: &mut Bench, name: &'static str, first: impl Fn() -> A, second: impl Fn() -> B)
where
    A: Operator<Input<'static> = Tick, Output = Tick, Time: matchregex::chain::SharedTime<B::Time>>,
    B: Operator<Input<'static> = Tick, Output = u64>,
{
    if !bench.begin(name, CHAINS) {
        return;
    }
    let (events, mut between) = (bench.truncated(ticks()), Vec::new());
    push(first(), &events, |output| between.push(output));
    let digest = |tick: Tick| tick.seq + tick.ts + u64::from(tick.key) + tick.price as u64 + u64::from(tick.kind);
    let firsts: [Way<Tick>; 2] =
        [&|events, tally| push(first(), events, |output| tally.add(digest(output))), &|events, tally| {
            push_all(first(), events, usize::MAX, |output| tally.add(digest(output)))
        }];
    let rest: [Way<Tick>; 4] = [
        &|_, tally| push(second(), &between, |output| tally.add(output)),
        &|_, tally| push_all(second(), &between, usize::MAX, |output| tally.add(output)),
        &|events, tally| push(first().then(second()), events, |output| tally.add(output)),
        &|events, tally| push_all(first().then(second()), events, usize::MAX, |output| tally.add(output)),
    ];
    let (firsts, rest) = (bench.time(name, &events, firsts).0, bench.time(name, &events, rest).0);
    for (way, method) in ["push", "push_all"].into_iter().enumerate() {
        let (first, second, then) = (firsts[way], rest[way], rest[2 + way]);
        let (sum, percent) = (first + second, 100.0 * (then / (first + second) - 1.0));
        println!("{name:22} {method:20} {first:9.2} {second:9.2} {sum:9.2} {then:9.2} {percent:+5.0}%");
    }
}

const MEMORY: &str = "\
bytes for each live key, table included     runs a key   at 1M keys   most from 100k to 1M keys";

/// Opens one key after another, each with three events that leave a run open in either matcher.
fn memory<O>(bench: &mut Bench, name: &'static str, new: impl Fn() -> O, stats: impl Fn(&O) -> Stats)
where
    O: Operator<Input<'static> = Tick>,
{
    if !bench.begin(name, MEMORY) {
        return;
    }
    let before = bytes_in_use();
    let mut matcher = new();
    let (mut bytes_for_each, mut most) = (0.0, 0.0);
    for key in 1..=1_000_000 {
        for kind in 0..3 {
            let seq = 3 * u64::from(key) + u64::from(kind);
            matcher.push(&Tick { seq, ts: seq, key, price: (random(seq) % 100) as i32, kind }, drop).unwrap();
        }
        // A table is emptiest just after it has grown, which any single count of keys could miss.
        bytes_for_each = (bytes_in_use() - before) as f64 / f64::from(key);
        most = if key > 100_000 { bytes_for_each.max(most) } else { most };
    }
    let Stats { partitions, runs, .. } = stats(&matcher);
    assert_eq!(partitions, 1_000_000, "{name}: every key is live");
    println!("{name:43} {:10.1} {bytes_for_each:12.1} {most:27.1}", runs as f64 / partitions as f64);
}
