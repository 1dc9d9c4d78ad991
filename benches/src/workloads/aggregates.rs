//! What runs carry, and how many of them there are.

use crate::bench::{Bench, Tally, matcher};
use crate::streams::{Tick, noise, ticks, ticks_as, ticks_over};
use hashbrown::HashMap;
use matchregex::prelude::*;

pub fn run(bench: &mut Bench) {
    bench.compare("float_sum", payments, overspent, matcher!(Overspent));
    bench.compare("moving_average", ticks, spikes, matcher!(Spikes));
    bench.compare("collect", ticks, collected, matcher!(Collected));
    bench.compare("many_runs_waiting", orders, filled, matcher!(Filled));
    bench.compare("many_runs_compared", || ticks_over(30_000, 1), moved, matcher!(Moved));
}

struct Payment {
    card: u32,
    opens: bool,
    amount: f64,
}

/// Some amounts are refunds, so the oldest run is not always the first to pass a limit.
fn payments() -> Vec<Payment> {
    ticks_as(|tick| Payment {
        card: tick.key,
        opens: tick.kind == 0,
        amount: (noise(&tick) % 9000) as f64 / 100.0 - 30.0,
    })
}

matchregex! {
    struct Overspent {
        input: Payment { card: u32, opens: bool, amount: f64 };
        partition_by: card;
        pattern: first under* over;
        predicates: { first = opens, under = Sum(amount) + amount <= 500.0, over = Sum(amount) + amount > 500.0 };
        output: u64 = Sum(amount).to_bits();
    }
}

fn overspent(events: &[Payment], tally: &mut Tally) {
    let mut cards: HashMap<u32, Vec<f64>> = HashMap::new();
    for e in events {
        let sums = cards.entry(e.card).or_default();
        let over = sums.iter_mut().find_map(|sum| {
            *sum += e.amount;
            (*sum > 500.0).then_some(*sum)
        });
        if let Some(sum) = over {
            tally.add(sum.to_bits());
            sums.clear();
        } else if e.opens {
            sums.push(e.amount);
        }
    }
}

matchregex! {
    struct Spikes {
        input: Tick { key: u32, seq: u64, price: i32 };
        partition_by: key;
        pattern: .{5} spike;
        predicates: { spike = price > Average(price) + 12 };
        after_match: no_skip;
        output: u64 = seq;
    }
}

fn spikes(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, (usize, i64, [i32; 5])> = HashMap::new();
    for e in events {
        let (seen, sum, latest) = keys.entry(e.key).or_default();
        if *seen >= 5 && e.price > (*sum / 5) as i32 + 12 {
            tally.add(e.seq);
        }
        *sum += i64::from(e.price) - i64::from(std::mem::replace(&mut latest[*seen % 5], e.price));
        *seen += 1;
    }
}

fn digest(prices: &[i32]) -> u64 {
    prices.iter().fold(0, |digest: u64, &price| digest.rotate_left(7) ^ price as u64)
}

matchregex! {
    struct Collected {
        input: Tick { key: u32, price: i32, kind: u8 };
        partition_by: key;
        pattern: open work+ close;
        predicates: { open = kind == 0, work = matches!(kind, 1..=3), close = kind == 4 };
        output: u64 = digest(&Collect(price));
    }
}

fn collected(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, Vec<i32>> = HashMap::new();
    for e in events {
        let prices = keys.entry(e.key).or_default();
        match (prices.len(), e.kind) {
            (_, 0) => {
                prices.clear();
                prices.push(e.price);
            }
            (1.., 1..=3) => prices.push(e.price),
            (2.., 4) => {
                prices.push(e.price);
                tally.add(digest(prices));
                prices.clear();
            }
            _ => prices.clear(),
        }
    }
}

/// One event in 8,000 is an auction, and half of the rest are orders, so that 4,000 wait for each on average.
fn orders() -> Vec<Tick> {
    ticks_as(|tick| Tick { kind: if noise(&tick).is_multiple_of(8000) { AUCTION } else { tick.kind }, ..tick })
}

const AUCTION: u8 = 8;

matchregex! {
    struct Filled {
        input: Tick { seq: u64, kind: u8 };
        pattern: order -> auction;
        predicates: { order = kind < 4, auction = kind == AUCTION };
        after_match: no_skip;
        output: u64 = Delta(seq);
    }
}

fn filled(events: &[Tick], tally: &mut Tally) {
    let mut waiting = Vec::new();
    for e in events {
        match e.kind {
            0..4 => waiting.push(e.seq),
            AUCTION => waiting.drain(..).for_each(|seq| tally.add(e.seq - seq)),
            _ => {}
        }
    }
}

matchregex! {
    struct Moved {
        input: Tick { ts: u64, price: i32, kind: u8 };
        time: ts in ms;
        pattern: . -> moved;
        predicates: { moved = kind == First(kind) && (price - First(price)).abs() >= 500 };
        within: 4 s;
        after_match: no_skip;
        output: u64 = First(ts);
    }
}

/// Tries each of the thousands of runs on each event, with no index over their prices.
fn moved(events: &[Tick], tally: &mut Tally) {
    let mut waiting: Vec<(u64, i32, u8)> = Vec::new();
    for e in events {
        waiting.retain(|&(ts, price, kind)| {
            let (fresh, moved) = (e.ts - ts <= 4000, (e.price - price).abs() >= 500 && e.kind == kind);
            if fresh && moved {
                tally.add(ts);
            }
            fresh && !moved
        });
        waiting.push((e.ts, e.price, e.kind));
    }
}
