//! How often a matcher reports: rarely, for every start, or for every event.

use super::adjacent::Job;
use crate::bench::{Bench, Tally, matcher};
use crate::streams::{Tick, ticks};
use hashbrown::HashMap;
use matchregex::prelude::*;

pub fn run(bench: &mut Bench) {
    bench.compare("rare_matches", ticks, confirmed, matcher!(Confirmed));
    bench.compare("constant_matches", ticks, steps, matcher!(Steps));
    bench.compare("skip_to_next", ticks, climbs, matcher!(Climbs));
    bench.compare("forward_unmatched", ticks, flagged, matcher!(Flagged));
}

matchregex! {
    struct Confirmed {
        input: Tick { key: u32, seq: u64, price: i32, kind: u8 };
        partition_by: key;
        pattern: alarm -> confirm;
        predicates: { alarm = price % 512 == 0 && kind == 0, confirm = kind == 4 };
        after_match: skip_past_last;
        output: u64 = First(seq);
    }
}

fn confirmed(events: &[Tick], tally: &mut Tally) {
    let mut alarms: HashMap<u32, u64> = HashMap::new();
    for e in events {
        if e.price % 512 == 0 && e.kind == 0 {
            alarms.entry(e.key).or_insert(e.seq);
        } else if !alarms.is_empty()
            && e.kind == 4
            && let Some(seq) = alarms.remove(&e.key)
        {
            tally.add(seq);
        }
    }
}

matchregex! {
    struct Steps {
        input: Tick { key: u32, price: i32 };
        partition_by: key;
        pattern: . .;
        after_match: no_skip;
        output: u64 = price.abs_diff(First(price)).into();
    }
}

fn steps(events: &[Tick], tally: &mut Tally) {
    let mut last_prices: HashMap<u32, i32> = HashMap::new();
    for e in events {
        if let Some(last) = last_prices.insert(e.key, e.price) {
            tally.add(e.price.abs_diff(last).into());
        }
    }
}

matchregex! {
    struct Climbs {
        input: Tick { key: u32, seq: u64, price: i32 };
        partition_by: key;
        pattern: . up+ down;
        predicates: { up = price > Last(price), down = price < Last(price) };
        after_match: skip_to_next;
        output: u64 = First(seq) + Count() as u64;
    }
}

fn climbs(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, (i32, Vec<u64>)> = HashMap::new();
    for e in events {
        let (last, climb) = keys.entry(e.key).or_default();
        if e.price <= *last {
            if e.price < *last {
                climb.iter().zip((3..climb.len() as u64 + 2).rev()).for_each(|(seq, count)| tally.add(seq + count));
            }
            climb.clear();
        }
        *last = e.price;
        climb.push(e.seq);
    }
}

matchregex! {
    struct Flagged {
        input: Tick { key: u32, seq: u64, kind: u8 };
        partition_by: key;
        pattern: open work+ close;
        predicates: { open = kind == 0, work = matches!(kind, 1..=3), close = kind == 4 };
        forward_unmatched: true;
        output: u64 = 2 * First(seq) + u64::from(IsMatch());
    }
}

fn flagged(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, Job> = HashMap::new();
    for e in events {
        tally.add(keys.entry(e.key).or_default().push(e.seq, e.kind).map_or(2 * e.seq, |start| 2 * start + 1));
    }
}
