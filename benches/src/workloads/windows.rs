//! Patterns that live on time: bursts, funnels, sessions, and input out of order.

use super::gaps::{Absent, Questions};
use crate::bench::{Bench, Subject, Tally, matcher};
use crate::streams::{Tick, noise, ticks};
use hashbrown::HashMap;
use matchregex::prelude::*;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

pub fn run(bench: &mut Bench) {
    bench.compare("counted_not", ticks, burst, matcher!(Burst));
    bench.compare("funnel", ticks, funnel, matcher!(Funnel));
    bench.compare("greedy_sessions", ticks, sessions, matcher!(Sessions));
    let Subject(new, plan) = matcher!(Absent);
    bench.compare("reorder", shuffled, reordered, Subject(|| new().reorder(DISORDER), plan));
}

matchregex! {
    struct Burst {
        input: Tick { key: u32, ts: u64, kind: u8 };
        partition_by: key;
        time: ts in ms;
        pattern: -> not ok -> fail{5};
        predicates: { fail = kind < 3, ok = kind == 7 };
        within: 5 s;
        after_match: skip_past_last;
        output: u64 = First(ts);
    }
}

fn burst(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, (usize, [u64; 4])> = HashMap::new();
    for e in events.iter().filter(|e| e.kind < 3 || e.kind == 7) {
        let (failures, latest) = keys.entry(e.key).or_default();
        let fourth_last = std::mem::replace(&mut latest[*failures % 4], e.ts);
        if e.kind == 7 {
            *failures = 0;
        } else if *failures >= 4 && e.ts - fourth_last <= 5000 {
            tally.add(fourth_last);
            *failures = 0;
        } else {
            *failures += 1;
        }
    }
}

matchregex! {
    pub struct Funnel {
        input: Tick { key: u32, ts: u64, kind: u8 };
        partition_by: key;
        time: ts in ms;
        pattern: view -> cart -> checkout -> pay;
        predicates: { view = kind <= 1, cart = kind == 2, checkout = kind == 3, pay = kind == 4 };
        within: 10 s;
        after_match: skip_past_last;
        output: u64 = First(ts);
    }
}

/// An older view is always at least as far as a newer one, so each later step is just a count of the oldest views.
#[derive(Default)]
struct Shopper {
    views: VecDeque<u64>,
    in_cart: usize,
    checked_out: usize,
}

fn funnel(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, Shopper> = HashMap::new();
    for e in events.iter().filter(|e| e.kind <= 4) {
        let Shopper { views, in_cart, checked_out } = keys.entry(e.key).or_default();
        while views.pop_front_if(|ts| e.ts - *ts > 10_000).is_some() {
            (*in_cart, *checked_out) = (in_cart.saturating_sub(1), checked_out.saturating_sub(1));
        }
        match e.kind {
            0 | 1 => views.push_back(e.ts),
            2 => *in_cart = views.len(),
            3 => *checked_out = *in_cart,
            _ if *checked_out > 0 => {
                tally.add(views[0]);
                views.clear();
                (*in_cart, *checked_out) = (0, 0);
            }
            _ => {}
        }
    }
}

matchregex! {
    struct Sessions {
        input: Tick { key: u32, ts: u64 };
        partition_by: key;
        time: ts in ms;
        pattern: .+;
        matching: greedy;
        max_gap: 1 s;
        output: u64 = First(ts) + Count() as u64;
    }
}

fn sessions(events: &[Tick], tally: &mut Tally) {
    let mut open: HashMap<u32, (u64, u64, u64)> = HashMap::new();
    let mut timers: VecDeque<(u64, u32)> = VecDeque::new();
    for e in events {
        while let Some((ts, key)) = timers.pop_front_if(|(ts, _)| e.ts - *ts > 1000) {
            if let Some((first, last, count)) = open.get_mut(&key)
                && *last == ts
            {
                tally.add(*first + std::mem::take(count));
            }
        }
        let (first, last, count) = open.entry(e.key).or_default();
        (*first, *last, *count) = (if *count == 0 { e.ts } else { *first }, e.ts, *count + 1);
        timers.push_back((e.ts, e.key));
    }
    open.values().filter(|session| session.2 > 0).for_each(|(first, _, count)| tally.add(first + count));
}

/// In milliseconds.
const DISORDER: u64 = 50;

/// The standard stream with one event in four delayed.
fn shuffled() -> Vec<Tick> {
    let mut events = ticks();
    events.sort_by_key(|tick| {
        tick.ts + Some(noise(tick) % (4 * DISORDER)).filter(|delay| *delay < DISORDER).unwrap_or(0)
    });
    events
}

fn reordered(events: &[Tick], tally: &mut Tally) {
    let mut questions = Questions::default();
    let mut held: BinaryHeap<Reverse<(u64, usize)>> = BinaryHeap::new();
    for (index, e) in events.iter().enumerate() {
        held.push(Reverse((e.ts, index)));
        while let Some(&Reverse((_, oldest))) = held.peek().filter(|oldest| oldest.0.0 + DISORDER <= e.ts) {
            held.pop();
            questions.push(&events[oldest], tally);
        }
    }
    while let Some(Reverse((_, oldest))) = held.pop() {
        questions.push(&events[oldest], tally);
    }
}
