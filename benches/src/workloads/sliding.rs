//! Sliding windows of about fifty events for each key: a sum, a maximum and a distinct count, by time and by count.

use crate::bench::{Bench, Tally, matcher};
use crate::streams::{Tick, ticks};
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use matchregex::prelude::*;
use std::collections::VecDeque;

/// In milliseconds.
const SPAN: u64 = 20_000;
const COUNT: usize = 50;

pub fn run(bench: &mut Bench) {
    bench.compare("sum_by_time", ticks, sum_by_time, matcher!(SumByTime));
    bench.compare("sum_by_count", ticks, sum_by_count, matcher!(SumByCount));
    bench.compare("max_by_time", ticks, max_by_time, matcher!(MaxByTime));
    bench.compare("max_by_count", ticks, max_by_count, matcher!(MaxByCount));
    bench.compare("distinct_by_time", ticks, distinct_by_time, matcher!(DistinctByTime));
    bench.compare("distinct_by_count", ticks, distinct_by_count, matcher!(DistinctByCount));
}

/// A matcher that reports each event for which the condition holds.
macro_rules! alarm {
    ($name:ident, $(time: $time:ident,)? if $($condition:tt)*) => {
        matchregex! {
            struct $name {
                input: Tick { key: u32, seq: u64, ts: u64, price: i32 };
                partition_by: key;
                $(time: $time in ms;)?
                pattern: alarming;
                predicates: { alarming = $($condition)* };
                output: u64 = seq;
            }
        }
    };
}

alarm!(SumByTime, time: ts, if Over(20 s, Sum(price)) > 680_000);
alarm!(SumByCount, if Over(50, Sum(price)) > 540_000);
alarm!(MaxByTime, time: ts, if price + 100 < Over(20 s, Max(price)));
alarm!(MaxByCount, if price + 100 < Over(50, Max(price)));
alarm!(DistinctByTime, time: ts, if Over(20 s, CountDistinct(price)) > 50);
alarm!(DistinctByCount, if Over(50, CountDistinct(price)) > 43);

/// Reports each event for which `is_alarming` holds, given the state of its key.
#[inline(always)]
fn by_key<S: Default>(events: &[Tick], tally: &mut Tally, is_alarming: impl Fn(&mut S, &Tick) -> bool) {
    let mut keys: HashMap<u32, S> = HashMap::new();
    for e in events {
        if is_alarming(keys.entry(e.key).or_default(), e) {
            tally.add(e.seq);
        }
    }
}

fn sum_by_time(events: &[Tick], tally: &mut Tally) {
    by_key(events, tally, |(window, sum): &mut (VecDeque<(u64, i32)>, i32), e| {
        while let Some((_, old)) = window.pop_front_if(|(ts, _)| e.ts - *ts > SPAN) {
            *sum -= old;
        }
        window.push_back((e.ts, e.price));
        *sum += e.price;
        *sum > 680_000
    });
}

fn sum_by_count(events: &[Tick], tally: &mut Tally) {
    by_key(events, tally, |(window, sum): &mut (VecDeque<i32>, i32), e| {
        if window.len() == COUNT {
            *sum -= window.pop_front().unwrap();
        }
        window.push_back(e.price);
        *sum += e.price;
        *sum > 540_000
    });
}

/// The maximum of a window that keeps only the prices which no later one has reached.
#[inline(always)]
fn highest(peaks: &mut VecDeque<(u64, i32)>, now: u64, reach: u64, price: i32) -> i32 {
    while peaks.pop_front_if(|(then, _)| now - *then > reach).is_some() {}
    while peaks.pop_back_if(|(_, peak)| *peak <= price).is_some() {}
    peaks.push_back((now, price));
    peaks[0].1
}

fn max_by_time(events: &[Tick], tally: &mut Tally) {
    by_key(events, tally, |peaks, e| e.price + 100 < highest(peaks, e.ts, SPAN, e.price));
}

fn max_by_count(events: &[Tick], tally: &mut Tally) {
    by_key(events, tally, |(peaks, seen): &mut (_, u64), e| {
        *seen += 1;
        e.price + 100 < highest(peaks, *seen, COUNT as u64 - 1, e.price)
    });
}

#[inline(always)]
fn leave(counts: &mut HashMap<i32, u32>, price: i32) {
    if let Entry::Occupied(mut count) = counts.entry(price) {
        *count.get_mut() -= 1;
        if *count.get() == 0 {
            count.remove();
        }
    }
}

fn distinct_by_time(events: &[Tick], tally: &mut Tally) {
    by_key(events, tally, |(window, counts): &mut (VecDeque<(u64, i32)>, HashMap<i32, u32>), e| {
        while let Some((_, old)) = window.pop_front_if(|(ts, _)| e.ts - *ts > SPAN) {
            leave(counts, old);
        }
        window.push_back((e.ts, e.price));
        *counts.entry(e.price).or_default() += 1;
        counts.len() > 50
    });
}

fn distinct_by_count(events: &[Tick], tally: &mut Tally) {
    by_key(events, tally, |(window, counts): &mut (VecDeque<i32>, HashMap<i32, u32>), e| {
        if window.len() == COUNT {
            leave(counts, window.pop_front().unwrap());
        }
        window.push_back(e.price);
        *counts.entry(e.price).or_default() += 1;
        counts.len() > 43
    });
}
