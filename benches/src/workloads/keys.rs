//! No keys, few, millions, keys that are used once, and compound keys.

use super::adjacent::Job;
use crate::bench::{Bench, Tally, matcher};
use crate::streams::{EVENTS, Tick, noise, random, ticks, ticks_as, ticks_over};
use hashbrown::{Equivalent, HashMap};
use matchregex::prelude::*;

pub fn run(bench: &mut Bench) {
    bench.compare("no_keys", ticks, no_keys, matcher!(NoKeys));
    bench.compare("streak_4_keys", || balances(EVENTS, 4), streak, matcher!(Streak));
    bench.compare("streak_random_ids", random_ids, streak, matcher!(Streak));
    bench.compare("streak_50k_keys", || balances(EVENTS, 50_000), streak, matcher!(Streak));
    bench.compare("streak_2m_keys", || balances(6_000_000, 2_000_000), streak, matcher!(Streak));
    bench.compare("one_off_keys", calls, latency, matcher!(Latency));
    bench.compare("compound_keys", tasks, compound_keys, matcher!(CompoundKeys));
}

matchregex! {
    struct NoKeys {
        input: Tick { seq: u64, kind: u8 };
        pattern: open work+ close;
        predicates: { open = kind == 0, work = matches!(kind, 1..=3), close = kind == 4 };
        output: u64 = First(seq);
    }
}

fn no_keys(events: &[Tick], tally: &mut Tally) {
    let mut job = Job::default();
    events.iter().filter_map(|e| job.push(e.seq, e.kind)).for_each(|start| tally.add(start));
}

struct Balance {
    account: u64,
    cents: i64,
}

fn balances(count: u64, accounts: u64) -> Vec<Balance> {
    let balance = |tick: &Tick| Balance { account: tick.key.into(), cents: i64::from(tick.price) << 24 };
    ticks_over(count, accounts).iter().map(balance).collect()
}

/// Two thousand accounts, whose numbers follow no order.
fn random_ids() -> Vec<Balance> {
    balances(EVENTS, 2_000).into_iter().map(|balance| Balance { account: random(balance.account), ..balance }).collect()
}

matchregex! {
    struct Streak {
        input: Balance { account: u64, cents: i64 };
        partition_by: account;
        pattern: . up{3};
        predicates: { up = cents > Last(cents) };
        output: u64 = Delta(cents) as u64;
    }
}

fn streak(events: &[Balance], tally: &mut Tally) {
    let mut keys: HashMap<u64, (u8, i64, i64)> = HashMap::new();
    for e in events {
        let (length, first, last) = keys.entry(e.account).or_default();
        (*length, *first) = if *length > 0 && e.cents > *last { (*length + 1, *first) } else { (1, e.cents) };
        *last = e.cents;
        if *length == 4 {
            tally.add((e.cents - *first) as u64);
            *length = 0;
        }
    }
}

struct Call {
    id: u64,
    ts: u64,
    is_request: bool,
}

/// A request a millisecond, each with an id of its own. Nine in ten are answered, after up to 1.2 s.
fn calls() -> Vec<Call> {
    let exchange = |tick: &Tick| {
        let (id, delay) = (random(tick.seq), noise(tick) % 1333);
        let response = (delay < 1200).then_some(Call { id, ts: tick.ts + delay, is_request: false });
        [Some(Call { id, ts: tick.ts, is_request: true }), response]
    };
    let mut calls: Vec<Call> = ticks_over(EVENTS / 2, 1).iter().flat_map(exchange).flatten().collect();
    calls.sort_by_key(|call| call.ts);
    calls
}

matchregex! {
    struct Latency {
        input: Call { id: u64, ts: u64, is_request: bool };
        partition_by: id;
        time: ts in ms;
        pattern: request -> response;
        predicates: { request = is_request, response = !is_request };
        within: 1 s;
        after_match: skip_past_last;
        output: u64 = Delta(ts);
    }
}

fn latency(events: &[Call], tally: &mut Tally) {
    let mut asked_at: HashMap<u64, u64> = HashMap::new();
    let mut next_sweep = 0;
    for e in events {
        if e.ts >= next_sweep {
            asked_at.retain(|_, ts| e.ts - *ts <= 1000);
            next_sweep = e.ts + 2000;
        }
        if e.is_request {
            asked_at.insert(e.id, e.ts);
        } else if let Some(ts) = asked_at.remove(&e.id).filter(|ts| e.ts - ts <= 1000) {
            tally.add(e.ts - ts);
        }
    }
}

struct Task {
    host: String,
    port: u16,
    seq: u64,
    kind: u8,
}

fn tasks() -> Vec<Task> {
    ticks_as(|Tick { key, seq, kind, .. }| Task { host: format!("host-{}", key / 8), port: key as u16 % 8, seq, kind })
}

matchregex! {
    struct CompoundKeys {
        input: Task { host: String, port: u16, seq: u64, kind: u8 };
        partition_by: host, port;
        pattern: open work+ close;
        predicates: { open = kind == 0, work = matches!(kind, 1..=3), close = kind == 4 };
        output: u64 = First(seq);
    }
}

/// Looks a `(String, u16)` up without making one.
#[derive(Hash)]
struct Endpoint<'a>(&'a str, u16);

impl Equivalent<(String, u16)> for Endpoint<'_> {
    fn equivalent(&self, (host, port): &(String, u16)) -> bool {
        self.1 == *port && self.0 == host
    }
}

fn compound_keys(events: &[Task], tally: &mut Tally) {
    let mut keys: HashMap<(String, u16), Job> = HashMap::new();
    for e in events {
        let job = match keys.get_mut(&Endpoint(&e.host, e.port)) {
            Some(job) => job,
            None => keys.entry((e.host.clone(), e.port)).or_default(),
        };
        if let Some(start) = job.push(e.seq, e.kind) {
            tally.add(start);
        }
    }
}
