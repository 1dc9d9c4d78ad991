//! The temporal operators. Their twins know that starts never tie and that each side has one duration.

use crate::bench::{Bench, Subject, Tally};
use crate::streams::{Tick, ticks_as};
use hashbrown::HashMap;
use matchregex::prelude::*;
use matchregex::temporal::{self, Interval, Side};
use std::collections::VecDeque;

/// A key and a price.
type Item = (u32, i32);
type Sided = Interval<u64, Side<Item, Item>>;

pub fn run(bench: &mut Bench) {
    fn subject<F>(new: F) -> Subject<F> {
        Subject(new, "-".into())
    }
    let key = |item: &Item| item.0;
    let of_item = |event: Interval<u64, Item>| digest(event.start(), end(&event), event.payload.1);
    let of_pair =
        |pair: Interval<u64, (Item, Item)>| digest(pair.start(), end(&pair), pair.payload.0.1 ^ pair.payload.1.1);
    let of_key = |event: Interval<u64, u32>| digest(event.start(), end(&event), 0);

    bench.compare("temporal_signal", points, signal, subject(|| temporal::to_signal(key).map(of_item)));
    bench.compare("temporal_distinct", keys, distinct, subject(|| temporal::distinct().map(of_key)));
    bench.compare("temporal_join", sides, join, subject(|| temporal::join(key, key).map(of_pair)));
    bench.compare("temporal_anti_join", sides, anti_join, subject(|| temporal::left_anti_join(key, key).map(of_item)));
}

fn digest(start: u64, end: u64, price: i32) -> u64 {
    start.wrapping_mul(end) ^ price as u64
}

fn end<P>(event: &Interval<u64, P>) -> u64 {
    event.end().unwrap_or(u64::MAX)
}

fn lasting<P>(tick: Tick, duration: u64, payload: P) -> Interval<u64, P> {
    Interval::new(tick.ts, tick.ts + duration, payload).unwrap()
}

fn points() -> Vec<Interval<u64, Item>> {
    ticks_as(|tick| Interval::point(tick.ts, (tick.key, tick.price)))
}

fn keys() -> Vec<Interval<u64, u32>> {
    ticks_as(|tick| lasting(tick, 200 * u64::from(tick.kind + 1), tick.key))
}

fn sides() -> Vec<Sided> {
    ticks_as(|tick| match (tick.kind, (tick.key, tick.price)) {
        (0..4, item) => lasting(tick, 2000, item).left(),
        (_, item) => lasting(tick, 500, item).right(),
    })
}

fn signal(events: &[Interval<u64, Item>], tally: &mut Tally) {
    let mut latest: HashMap<u32, (u64, i32)> = HashMap::new();
    for e in events {
        if let Some((start, price)) = latest.insert(e.payload.0, (e.start(), e.payload.1)) {
            tally.add(digest(start, e.start(), price));
        }
    }
    latest.into_values().for_each(|(start, price)| tally.add(digest(start, u64::MAX, price)));
}

fn distinct(events: &[Interval<u64, u32>], tally: &mut Tally) {
    let mut covered: HashMap<u32, u64> = HashMap::new();
    for e in events {
        let until = covered.entry(e.payload).or_default();
        if end(e) > *until {
            tally.add(digest(e.start().max(*until), end(e), 0));
            *until = end(e);
        }
    }
}

fn join(events: &[Sided], tally: &mut Tally) {
    let mut keys: HashMap<u32, [VecDeque<(u64, i32)>; 2]> = HashMap::new();
    for e in events {
        let (side, (key, price)) = match e.payload {
            Side::Left(item) => (0, item),
            Side::Right(item) => (1, item),
        };
        let live = keys.entry(key).or_default();
        let others = &mut live[1 - side];
        while others.pop_front_if(|other| other.0 <= e.start()).is_some() {}
        others.iter().for_each(|other| tally.add(digest(e.start(), other.0.min(end(e)), price ^ other.1)));
        live[side].push_back((end(e), price));
    }
}

#[derive(Default)]
struct Subtraction {
    /// The start and price of each live left event.
    lefts: VecDeque<(u64, i32)>,
    covered_until: u64,
}

fn anti_join(events: &[Sided], tally: &mut Tally) {
    fn stretch((start, price): (u64, i32), covered_until: u64, end: u64, tally: &mut Tally) {
        if start.max(covered_until) < end {
            tally.add(digest(start.max(covered_until), end, price));
        }
    }
    fn expire((end, key): (u64, u32), keys: &mut HashMap<u32, Subtraction>, tally: &mut Tally) {
        let Subtraction { lefts, covered_until } = keys.get_mut(&key).unwrap();
        stretch(lefts.pop_front().unwrap(), *covered_until, end, tally);
    }
    let mut keys: HashMap<u32, Subtraction> = HashMap::new();
    let mut ends: VecDeque<(u64, u32)> = VecDeque::new();
    for e in events {
        while let Some(timer) = ends.pop_front_if(|timer| timer.0 <= e.start()) {
            expire(timer, &mut keys, tally);
        }
        match e.payload {
            Side::Left((key, price)) => {
                keys.entry(key).or_default().lefts.push_back((e.start(), price));
                ends.push_back((end(e), key));
            }
            Side::Right((key, _)) => {
                let Subtraction { lefts, covered_until } = keys.entry(key).or_default();
                if *covered_until < e.start() {
                    lefts.iter().for_each(|&left| stretch(left, *covered_until, e.start(), tally));
                }
                *covered_until = end(e);
            }
        }
    }
    ends.into_iter().for_each(|timer| expire(timer, &mut keys, tally));
}
