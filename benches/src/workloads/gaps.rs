//! Reference workloads that pass over events.

use crate::bench::{Bench, Tally, matcher};
use crate::streams::{Tick, ticks};
use hashbrown::HashMap;
use matchregex::prelude::*;
use std::collections::VecDeque;

pub fn run(bench: &mut Bench) {
    bench.compare("rise_within", ticks, rise_within, matcher!(RiseWithin));
    bench.compare("absent", ticks, absent, matcher!(Absent));
    bench.compare("any_three", ticks, any_three, matcher!(AnyThree));
}

matchregex! {
    struct RiseWithin {
        input: Tick { key: u32, ts: u64, price: i32 };
        partition_by: key;
        time: ts in ms;
        pattern: . -> risen;
        predicates: { risen = price >= First(price) + 20 };
        within: 4 s;
        after_match: no_skip;
        output: u64 = First(ts);
    }
}

fn rise_within(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, Vec<(u64, i32)>> = HashMap::new();
    for e in events {
        let waiting = keys.entry(e.key).or_default();
        waiting.retain(|&(ts, price)| {
            let (fresh, risen) = (e.ts - ts <= 4000, e.price >= price + 20);
            if fresh && risen {
                tally.add(ts);
            }
            fresh && !risen
        });
        waiting.push((e.ts, e.price));
    }
}

matchregex! {
    pub struct Absent {
        input: Tick { key: u32, seq: u64, ts: u64, kind: u8 };
        partition_by: key;
        time: ts in ms;
        pattern: ask -> not answer for 4 s;
        predicates: { ask = kind == 0, answer = kind == 1 };
        after_match: no_skip;
        output: u64 = ask.seq;
    }
}

#[derive(Default)]
pub struct Questions {
    answered: HashMap<u32, u64>,
    timers: VecDeque<(u64, u32, u64)>,
}

impl Questions {
    #[inline(always)]
    pub fn push(&mut self, e: &Tick, tally: &mut Tally) {
        while let Some((_, key, seq)) = self.timers.pop_front_if(|timer| timer.0 < e.ts) {
            if self.answered.get(&key).is_none_or(|&at| at < seq) {
                tally.add(seq);
            }
        }
        match e.kind {
            0 => self.timers.push_back((e.ts + 4000, e.key, e.seq)),
            1 => _ = self.answered.insert(e.key, e.seq),
            _ => {}
        }
    }
}

fn absent(events: &[Tick], tally: &mut Tally) {
    let mut questions = Questions::default();
    for e in events {
        questions.push(e, tally);
    }
}

matchregex! {
    struct AnyThree {
        input: Tick { key: u32, seq: u64, ts: u64, kind: u8 };
        partition_by: key;
        time: ts in ms;
        pattern: a ~> b ~> c;
        predicates: { a = kind == 0, b = kind == 1, c = kind == 2 };
        within: 8 s;
        after_match: no_skip;
        output: u64 = a.ts + b.seq;
    }
}

#[derive(Default)]
struct Prefixes {
    singles: Vec<u64>,
    pairs: Vec<(u64, u64)>,
}

fn any_three(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, Prefixes> = HashMap::new();
    for e in events.iter().filter(|e| e.kind <= 2) {
        let Prefixes { singles, pairs } = keys.entry(e.key).or_default();
        singles.retain(|ts| e.ts - ts <= 8000);
        pairs.retain(|(ts, _)| e.ts - ts <= 8000);
        match e.kind {
            0 => singles.push(e.ts),
            1 => pairs.extend(singles.iter().map(|&ts| (ts, e.seq))),
            _ => pairs.iter().for_each(|(ts, seq)| tally.add(ts + seq)),
        }
    }
}
