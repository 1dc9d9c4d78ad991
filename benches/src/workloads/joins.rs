//! Steps that are joined on ids, all in one partition.

use crate::bench::{Bench, Tally, matcher};
use crate::streams::{noise, ticks};
use hashbrown::HashMap;
use matchregex::prelude::*;

pub fn run(bench: &mut Bench) {
    bench.compare("join_70_open", || steps(70), shipped, matcher!(Shipped));
    bench.compare("join_100k_open", || steps(100_000), shipped, matcher!(Shipped));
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
