//! Throughput on one and two timely workers beside plain `push_all`, for a cheap and a costly predicate.
//!
//! `cargo bench -p matchregex-examples --bench scaling`

use matchregex::Keyed;
use matchregex::prelude::*;
use matchregex::time::NoTime;
use matchregex_examples::market::{self, DoubleTop, Tick};
use std::time::Instant;

const ROUNDS: usize = 7;

matchregex! {
    struct Costly {
        input: Tick { key: u32, seq: u64, price: i32 };
        partition_by: key;
        pattern: odd odd odd;
        predicates: { odd = score(price) % 2 == 1 };
        output: u64 = First(seq);
    }
}

/// Stands for a model or a parser: a chain of dependent multiplications, of some hundred nanoseconds.
fn score(price: i32) -> u64 {
    (0..200).fold(price as u64, |score, _| market::splitmix64(score))
}

fn main() {
    let ticks = market::ticks().leak();
    println!("million events a second   push_all   1 worker   2 workers   2 over 1   2 over push_all");
    compare("cheap (double top)", DoubleTop::new, ticks);
    compare("costly", Costly::new, ticks);
}

fn compare<O>(name: &str, new: fn() -> O, ticks: &'static [Tick])
where
    O: Keyed<Input<'static> = Tick, Time = NoTime> + 'static,
{
    let on_workers = |workers| {
        let count = move |worker: &mut _| market::count_matches(worker, new(), ticks);
        timely::execute(timely::Config::process(workers), count).unwrap().join().into_iter().map(Result::unwrap).sum()
    };
    let plain = || {
        let mut count = 0;
        new().push_all(ticks, |_| count += 1).unwrap();
        count
    };
    // The ways take turns, each counts its best round, and all must agree.
    let ways: [&dyn Fn() -> usize; 3] = [&plain, &|| on_workers(1), &|| on_workers(2)];
    let (mut best, expected) = ([0.0_f64; 3], plain());
    for way in (0..3).cycle().take(3 * ROUNDS) {
        let start = Instant::now();
        assert_eq!(ways[way](), expected);
        best[way] = best[way].max(ticks.len() as f64 / start.elapsed().as_secs_f64() / 1e6);
    }
    let [plain, one, two] = best;
    println!("{name:23} {plain:10.2} {one:10.2} {two:11.2} {:9.2}x {:16.2}x", two / one, two / plain);
}
