//! Reference workloads whose steps follow each other directly.

use crate::bench::{Bench, Tally, matcher};
use crate::streams::{Tick, ticks, ticks_as, ticks_over};
use hashbrown::HashMap;
use matchregex::prelude::*;

pub fn run(bench: &mut Bench) {
    bench.compare("kinds", ticks, kinds, matcher!(Kinds));
    bench.compare("kinds_1m_keys", || ticks_over(10_000_000, 1_000_000), kinds, matcher!(Kinds));
    bench.compare("double_top", ticks, double_top, matcher!(DoubleTop));
    bench.compare("double_top_text", quotes, double_top_text, matcher!(DoubleTopText));
    bench.compare("peak", ticks, peak, matcher!(Peak));
}

matchregex! {
    pub struct Kinds {
        input: Tick { key: u32, seq: u64, kind: u8 };
        partition_by: key;
        pattern: open work+ close;
        predicates: { open = kind == 0, work = matches!(kind, 1..=3), close = kind == 4 };
        output: u64 = First(seq);
    }
}

/// The state machine of `open work+ close`, which other workloads vary.
#[derive(Default)]
pub struct Job {
    state: u8,
    start: u64,
}

impl Job {
    /// The start of the match that this event completes.
    #[inline(always)]
    pub fn push(&mut self, seq: u64, kind: u8) -> Option<u64> {
        match (self.state, kind) {
            (_, 0) => (self.state, self.start) = (1, seq),
            (1 | 2, 1..=3) => self.state = 2,
            (2, 4) => {
                self.state = 0;
                return Some(self.start);
            }
            _ => self.state = 0,
        }
        None
    }
}

pub fn kinds(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, Job> = HashMap::new();
    for e in events {
        if let Some(start) = keys.entry(e.key).or_default().push(e.seq, e.kind) {
            tally.add(start);
        }
    }
}

pub struct Quote {
    symbol: String,
    seq: u64,
    price: f64,
}

fn quotes() -> Vec<Quote> {
    ticks_as(|tick| Quote { symbol: format!("S{:03}", tick.key), seq: tick.seq, price: f64::from(tick.price) / 100.0 })
}

macro_rules! double_top {
    ($name:ident, $event:ident, $key:ident: $key_type:ident, $price_type:ident) => {
        matchregex! {
            pub struct $name {
                input: $event { $key: $key_type, seq: u64, price: $price_type };
                partition_by: $key;
                pattern: . rise+ drop+ rise+ drop* deep;
                predicates: {
                    rise = price > First(price) && price >= Last(price),
                    drop = price >= First(price) && price < Last(price),
                    deep = price < First(price) && price < Last(price),
                };
                output: u64 = First(seq) + Count() as u64 + Max(price) as u64;
            }
        }
    };
}

double_top!(DoubleTop, Tick, key: u32, i32);
double_top!(DoubleTopText, Quote, symbol: String, f64);

#[derive(Clone, Copy)]
struct Attempt<P> {
    state: u8,
    count: u32,
    first: P,
    max: P,
    seq: u64,
}

#[derive(Default)]
struct Attempts<P> {
    last: P,
    open: Vec<Attempt<P>>,
}

impl<P: Copy + PartialOrd> Attempts<P> {
    #[inline(always)]
    fn push(&mut self, seq: u64, price: P) -> Option<Attempt<P>> {
        let last = std::mem::replace(&mut self.last, price);
        let mut done = None;
        self.open.retain_mut(|a| {
            let rise = price > a.first && price >= last;
            let drop = price >= a.first && price < last;
            let deep = price < a.first && price < last;
            a.count += 1;
            a.max = if price > a.max { price } else { a.max };
            a.state = match a.state {
                0 | 1 if rise => 1,
                1 | 2 if drop => 2,
                2 | 3 if rise => 3,
                3 | 4 if drop => 4,
                3 | 4 if deep => {
                    done.get_or_insert(*a);
                    return false;
                }
                _ => return false,
            };
            true
        });
        match done {
            Some(_) => self.open.clear(),
            None => self.open.push(Attempt { state: 0, count: 1, first: price, max: price, seq }),
        }
        done
    }
}

pub fn double_top(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, Attempts<i32>> = HashMap::new();
    for e in events {
        if let Some(a) = keys.entry(e.key).or_default().push(e.seq, e.price) {
            tally.add(a.seq + u64::from(a.count) + a.max as u64);
        }
    }
}

fn double_top_text(events: &[Quote], tally: &mut Tally) {
    let mut keys: HashMap<String, Attempts<f64>> = HashMap::new();
    for e in events {
        if let Some(a) = keys.entry_ref(e.symbol.as_str()).or_default().push(e.seq, e.price) {
            tally.add(a.seq + u64::from(a.count) + a.max as u64);
        }
    }
}

matchregex! {
    struct Peak {
        input: Tick { key: u32, price: i32 };
        partition_by: key;
        pattern: before top after;
        predicates: { before = true, top = price > before.price, after = price < top.price };
        after_match: no_skip;
        output: u64 = top.price as u64;
    }
}

fn peak(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, (u8, i32, i32)> = HashMap::new();
    for e in events {
        let (seen, older, last) = keys.entry(e.key).or_default();
        if *seen == 2 && older < last && *last > e.price {
            tally.add(*last as u64);
        }
        (*seen, *older, *last) = ((*seen + 1).min(2), *last, e.price);
    }
}
