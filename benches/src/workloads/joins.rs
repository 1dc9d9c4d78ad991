//! Steps that are joined on ids, all in one partition.

use crate::bench::{Bench, Tally, matcher};
use crate::streams::{noise, random, ticks};
use hashbrown::HashMap;
use matchregex::prelude::*;

pub fn run(bench: &mut Bench) {
    bench.compare("join_70_open", || steps(70), shipped, matcher!(Shipped));
    bench.compare("join_100k_open", || steps(100_000), shipped, matcher!(Shipped));
    bench.compare("join_not_within", timed_steps, shipped_in_time, matcher!(ShippedInTime));
    bench.compare("join_text", named_steps, shipped_by_name, matcher!(ShippedByName));
}

pub struct Step {
    kind: u8,
    /// The id of the step before it, and its own.
    parent: u64,
    id: u64,
}

/// Each event takes one of so many orders a step further, or replaces it if it has been shipped.
fn steps(open: usize) -> Vec<Step> {
    let mut orders = vec![(0, 0); open];
    let step = |(id, tick)| {
        let order = &mut orders[noise(&tick) as usize % open];
        let (kind, parent) = *order;
        *order = ((kind + 1) % 3, id);
        Step { kind, parent, id }
    };
    (1..).zip(ticks()).map(step).collect()
}

matchregex! {
    struct Shipped {
        input: Step { kind: u8, parent: u64, id: u64 };
        pattern: order -> pay -> ship;
        predicates: { order = kind == 0, pay = kind == 1 && parent == order.id, ship = kind == 2 && parent == pay.id };
        after_match: skip_to_next;
        output: u64 = order.id;
    }
}

fn shipped(events: &[Step], tally: &mut Tally) {
    let (mut unpaid, mut unshipped) = (HashMap::new(), HashMap::new());
    for e in events {
        match e.kind {
            0 => _ = unpaid.insert(e.id, e.id),
            1 => unshipped.extend(unpaid.remove(&e.parent).map(|order| (e.id, order))),
            _ => unshipped.remove(&e.parent).into_iter().for_each(|order| tally.add(order)),
        }
    }
}

/// In milliseconds.
const SPAN: u64 = 10_000;

pub struct TimedStep {
    kind: u8,
    parent: u64,
    id: u64,
    ts: u64,
}

/// 3,000 orders with scattered ids, one step a millisecond. One payment in eight is a cancellation instead.
fn timed_steps() -> Vec<TimedStep> {
    let step = |Step { kind, parent, id }| {
        let kind = if kind == 1 && id % 8 == 0 { 3 } else { kind };
        TimedStep { kind, parent: random(parent), id: random(id), ts: id }
    };
    steps(3_000).into_iter().map(step).collect()
}

matchregex! {
    struct ShippedInTime {
        input: TimedStep { kind: u8, parent: u64, id: u64, ts: u64 };
        time: ts in ms;
        pattern: order -> not cancel -> pay -> ship;
        predicates: {
            order = kind == 0,
            cancel = kind == 3 && parent == order.id,
            pay = kind == 1 && parent == order.id,
            ship = kind == 2 && parent == pay.id,
        };
        within: 10 s;
        after_match: skip_to_next;
        output: u64 = order.id;
    }
}

fn shipped_in_time(events: &[TimedStep], tally: &mut Tally) {
    let (mut unpaid, mut unshipped) = (HashMap::<u64, u64>::new(), HashMap::<u64, (u64, u64)>::new());
    for (index, e) in events.iter().enumerate() {
        if index % 65_536 == 0 {
            unpaid.retain(|_, ordered| e.ts - *ordered <= SPAN);
            unshipped.retain(|_, (_, ordered)| e.ts - *ordered <= SPAN);
        }
        match e.kind {
            0 => _ = unpaid.insert(e.id, e.ts),
            1 => unshipped.extend(unpaid.remove(&e.parent).map(|ordered| (e.id, (e.parent, ordered)))),
            2 => match unshipped.remove(&e.parent) {
                Some((order, ordered)) if e.ts - ordered <= SPAN => tally.add(order),
                _ => {}
            },
            _ => _ = unpaid.remove(&e.parent),
        }
    }
}

pub struct NamedStep {
    kind: u8,
    parent: String,
    id: String,
    seq: u64,
}

/// 3,000 orders, whose ids are 16 hexadecimal digits.
fn named_steps() -> Vec<NamedStep> {
    let name = |id| format!("{:016x}", random(id));
    let step = |Step { kind, parent, id }| NamedStep { kind, parent: name(parent), id: name(id), seq: id };
    steps(3_000).into_iter().map(step).collect()
}

matchregex! {
    struct ShippedByName {
        input: NamedStep { kind: u8, parent: String, id: String, seq: u64 };
        pattern: order -> pay -> ship;
        predicates: { order = kind == 0, pay = kind == 1 && parent == order.id, ship = kind == 2 && parent == pay.id };
        after_match: skip_to_next;
        output: u64 = order.seq;
    }
}

fn shipped_by_name(events: &[NamedStep], tally: &mut Tally) {
    let (mut unpaid, mut unshipped) = (HashMap::new(), HashMap::new());
    for e in events {
        match e.kind {
            0 => _ = unpaid.insert(e.id.clone(), e.seq),
            1 => unshipped.extend(unpaid.remove(&e.parent).map(|order| (e.id.clone(), order))),
            _ => unshipped.remove(&e.parent).into_iter().for_each(|order| tally.add(order)),
        }
    }
}
