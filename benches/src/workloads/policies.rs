//! Greedy shapes, partial matches, forks, alerts that re-arm, and heartbeats.

use crate::bench::{Bench, Tally, matcher};
use crate::streams::{Tick, ticks};
use hashbrown::HashMap;
use matchregex::prelude::*;
use std::collections::VecDeque;

pub fn run(bench: &mut Bench) {
    bench.compare("greedy_v_shape", ticks, v_shapes, matcher!(VShape));
    bench.compare("greedy_compared", ticks, rallies, matcher!(Rally));
    bench.compare("partial_funnel", ticks, drop_offs, matcher!(DropOffs));
    bench.compare("any_pair_compared", ticks, spreads, matcher!(Spreads));
    bench.compare("any_order", ticks, complete_sets, matcher!(CompleteSets));
    bench.compare("alert_once", ticks, alerts, matcher!(Alerts));
    bench.compare("steps_then_silence", ticks, unshipped, matcher!(Unshipped));
    bench.compare("heartbeat", ticks, gone_quiet, matcher!(GoneQuiet));
}

matchregex! {
    struct VShape {
        input: Tick { key: u32, seq: u64, price: i32 };
        partition_by: key;
        pattern: . down+ up+;
        predicates: { down = price < Last(price), up = price > Last(price) };
        matching: greedy;
        output: u64 = First(seq) + Count() as u64;
    }
}

#[derive(Default)]
struct Valley {
    start: u64,
    count: u64,
    is_rising: bool,
    last: i32,
}

fn v_shapes(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, Valley> = HashMap::new();
    for e in events {
        let v = keys.entry(e.key).or_default();
        if v.count >= 2 && e.price > v.last {
            (v.count, v.is_rising) = (v.count + 1, true);
        } else if v.count >= 1 && !v.is_rising && e.price < v.last {
            v.count += 1;
        } else {
            if v.is_rising {
                tally.add(v.start + v.count);
            }
            (v.start, v.count, v.is_rising) = (e.seq, 1, false);
        }
        v.last = e.price;
    }
    keys.values().filter(|v| v.is_rising).for_each(|v| tally.add(v.start + v.count));
}

matchregex! {
    struct Rally {
        input: Tick { key: u32, seq: u64, price: i32, kind: u8 };
        partition_by: key;
        pattern: open above{2,};
        predicates: { open = kind < 2, above = price > open.price };
        matching: greedy;
        output: u64 = First(seq) + Count() as u64;
    }
}

/// A run that has two events `above` is sure to be reported, and to discard the younger ones.
fn rallies(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, Vec<(u64, i32, u64)>> = HashMap::new();
    for e in events {
        let runs = keys.entry(e.key).or_default();
        if let Some(&(seq, _, count)) = runs.first().filter(|&&(_, price, count)| count >= 3 && e.price <= price) {
            tally.add(seq + count);
            runs.clear();
        }
        runs.retain_mut(|(_, price, count)| {
            *count += 1;
            e.price > *price
        });
        if runs.first().is_some_and(|oldest| oldest.2 >= 3) {
            runs.truncate(1);
        } else if e.kind < 2 {
            runs.push((e.seq, e.price, 1));
        }
    }
    keys.values().filter_map(|runs| runs.first()).filter(|run| run.2 >= 3).for_each(|run| tally.add(run.0 + run.2));
}

matchregex! {
    struct DropOffs {
        input: Tick { key: u32, ts: u64, kind: u8 };
        partition_by: key;
        time: ts in ms;
        pattern: view -> cart -> pay;
        predicates: { view = kind == 0, cart = kind == 1, pay = kind == 2 };
        within: 8 s;
        start: when_idle;
        after_match: skip_past_last;
        forward_partial: true;
        output: u64 = First(ts) + Count() as u64;
    }
}

fn drop_offs(events: &[Tick], tally: &mut Tally) {
    let mut visits: HashMap<u32, (u64, u8)> = HashMap::new();
    let mut timers: VecDeque<(u64, u32)> = VecDeque::new();
    for e in events {
        while let Some((ts, key)) = timers.pop_front_if(|(ts, _)| e.ts - *ts > 8000) {
            if let Some((_, steps)) = visits.get_mut(&key).filter(|&&mut (start, steps)| start == ts && steps > 0) {
                tally.add(ts + u64::from(std::mem::take(steps)));
            }
        }
        if e.kind <= 2 {
            let (start, steps) = visits.entry(e.key).or_default();
            match (*steps, e.kind) {
                (0, 0) => {
                    (*start, *steps) = (e.ts, 1);
                    timers.push_back((e.ts, e.key));
                }
                (1, 1) => *steps = 2,
                (2, 2) => {
                    tally.add(*start + 3);
                    *steps = 0;
                }
                _ => {}
            }
        }
    }
    visits.values().filter(|visit| visit.1 > 0).for_each(|&(start, steps)| tally.add(start + u64::from(steps)));
}

matchregex! {
    struct Spreads {
        input: Tick { key: u32, seq: u64, ts: u64, price: i32, kind: u8 };
        partition_by: key;
        time: ts in ms;
        pattern: buy ~> sell;
        predicates: { buy = kind < 2, sell = kind >= 6 && price > buy.price + 10 };
        within: 5 s;
        after_match: no_skip;
        output: u64 = buy.ts + sell.seq;
    }
}

fn spreads(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, VecDeque<(u64, i32)>> = HashMap::new();
    for e in events.iter().filter(|e| e.kind < 2 || e.kind >= 6) {
        let buys = keys.entry(e.key).or_default();
        while buys.pop_front_if(|buy| e.ts - buy.0 > 5000).is_some() {}
        if e.kind < 2 {
            buys.push_back((e.ts, e.price));
        } else {
            buys.iter().filter(|buy| e.price > buy.1 + 10).for_each(|buy| tally.add(buy.0 + e.seq));
        }
    }
}

matchregex! {
    struct CompleteSets {
        input: Tick { key: u32, ts: u64, kind: u8 };
        partition_by: key;
        time: ts in ms;
        pattern: -> (badge & door & motion);
        predicates: { badge = kind == 0, door = kind == 1, motion = kind == 2 };
        within: 3 s;
        after_match: skip_past_last;
        output: u64 = ts;
    }
}

fn complete_sets(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, [Option<u64>; 3]> = HashMap::new();
    for e in events.iter().filter(|e| e.kind <= 2) {
        let latest = keys.entry(e.key).or_default();
        latest[usize::from(e.kind)] = Some(e.ts);
        if latest.iter().all(|ts| ts.is_some_and(|ts| e.ts - ts <= 3000)) {
            tally.add(e.ts);
            *latest = [None; 3];
        }
    }
}

matchregex! {
    struct Alerts {
        input: Tick { key: u32, seq: u64, kind: u8 };
        partition_by: key;
        pattern: hot{3};
        predicates: { hot = kind >= 4, cold = kind == 0 };
        after_match: skip_until(cold);
        output: u64 = seq;
    }
}

fn alerts(events: &[Tick], tally: &mut Tally) {
    let mut streaks: HashMap<u32, u8> = HashMap::new();
    for e in events {
        let streak = streaks.entry(e.key).or_default();
        match (*streak, e.kind) {
            (3, 1..) => {}
            (_, 4..) => {
                *streak += 1;
                if *streak == 3 {
                    tally.add(e.seq);
                }
            }
            _ => *streak = 0,
        }
    }
}

matchregex! {
    struct Unshipped {
        input: Tick { key: u32, seq: u64, ts: u64, kind: u8 };
        partition_by: key;
        time: ts in ms;
        pattern: order -> pay -> not ship for 2 s;
        predicates: { order = kind == 0, pay = kind == 1, ship = kind == 2 };
        after_match: skip_past_last;
        output: u64 = order.seq;
    }
}

/// Of the orders that wait for one payment, only the oldest can be reported.
fn unshipped(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, (Option<u64>, u64)> = HashMap::new();
    let mut timers: VecDeque<(u64, u32, u64, u64)> = VecDeque::new();
    for e in events {
        while let Some((_, key, order, payment)) = timers.pop_front_if(|timer| e.ts - timer.0 > 2000) {
            if keys[&key].1 < payment {
                tally.add(order);
            }
        }
        if e.kind <= 2 {
            let (unpaid, shipped) = keys.entry(e.key).or_default();
            match e.kind {
                0 => *unpaid = unpaid.or(Some(e.seq)),
                1 => timers.extend(unpaid.take().map(|order| (e.ts, e.key, order, e.seq))),
                _ => *shipped = e.seq,
            }
        }
    }
}

matchregex! {
    struct GoneQuiet {
        input: Tick { key: u32, ts: u64 };
        partition_by: key;
        time: ts in ms;
        pattern: beat -> not beat for 1500 ms;
        predicates: { beat = true };
        after_match: skip_past_last;
        output: u64 = ts;
    }
}

fn gone_quiet(events: &[Tick], tally: &mut Tally) {
    let mut last_beats: HashMap<u32, u64> = HashMap::new();
    let mut timers: VecDeque<(u64, u32)> = VecDeque::new();
    for e in events {
        while let Some((ts, key)) = timers.pop_front_if(|(ts, _)| e.ts - *ts > 1500) {
            if last_beats[&key] == ts {
                tally.add(ts);
            }
        }
        last_beats.insert(e.key, e.ts);
        timers.push_back((e.ts, e.key));
    }
}
