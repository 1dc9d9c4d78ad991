//! Borrowed text, a time that is no integer, and several streams as one enum.

use super::adjacent::Job;
use crate::bench::{Bench, Tally, matcher};
use crate::streams::{Tick, ticks_as};
use hashbrown::HashMap;
use matchregex::prelude::*;
use std::time::Duration;

pub fn run(bench: &mut Bench) {
    bench.compare("text_attributes", lines, visit, matcher!(Visit));
    bench.compare("duration_time", samples, falls, matcher!(Falls));
    bench.compare("enum_input", building, cooled, matcher!(Cooled));
}

struct Line<'a> {
    user: &'a str,
    action: &'a str,
    seq: u64,
}

/// Lines that borrow from one log, as a parser's do.
fn lines() -> Vec<Line<'static>> {
    const ACTIONS: [&str; 8] = ["login", "view", "view", "search", "logout", "ping", "upload", "reset"];
    let log = ticks_as(|tick| format!("user{} {}\n", tick.key, ACTIONS[usize::from(tick.kind)])).concat().leak();
    let fields = log.lines().filter_map(|line| line.split_once(' '));
    fields.zip(0..).map(|((user, action), seq)| Line { user, action, seq }).collect()
}

matchregex! {
    struct Visit {
        input: Line<'_> { user: &str, action: &str, seq: u64 };
        partition_by: user;
        pattern: login browse+ logout;
        predicates: {
            login = action == "login",
            browse = action == "view" || action == "search",
            logout = action == "logout",
        };
        output: u64 = First(seq);
    }
}

fn visit(events: &[Line], tally: &mut Tally) {
    let mut keys: HashMap<String, Job> = HashMap::new();
    for e in events {
        let kind = match e.action {
            "login" => 0,
            "view" | "search" => 1,
            "logout" => 4,
            _ => 5,
        };
        if let Some(start) = keys.entry_ref(e.user).or_default().push(e.seq, kind) {
            tally.add(start);
        }
    }
}

enum Building {
    Temp { room: u32, at: u64, temp: f64 },
    Regulator { room: u32, at: u64, set: f64, on: bool },
    Door,
}

fn building() -> Vec<Building> {
    ticks_as(|Tick { key: room, ts: at, price, kind, .. }| match (kind, f64::from(price) / 500.0) {
        (0 | 1, temp) => Building::Regulator { room, at, set: temp - 0.02, on: kind == 0 },
        (2, _) => Building::Door,
        (_, temp) => Building::Temp { room, at, temp },
    })
}

matchregex! {
    struct Cooled {
        input: Building {
            Temp { room: u32, at: u64, temp: f64 },
            Regulator { room: u32, at: u64, set: f64, on: bool },
        };
        partition_by: room;
        time: at in ms;
        pattern: switched_on -> not switched_off -> cool;
        predicates: {
            switched_on = Regulator[on],
            switched_off = Regulator[!on],
            cool = Temp[temp <= switched_on.set],
        };
        within: 5 s;
        start: when_idle;
        after_match: skip_past_last;
        output: u64 = Delta(at);
    }
}

fn cooled(events: &[Building], tally: &mut Tally) {
    let mut rooms: HashMap<u32, Option<(u64, f64)>> = HashMap::new();
    for e in events {
        match *e {
            Building::Regulator { room, at, set, on } => {
                let cooling = rooms.entry(room).or_default();
                *cooling = on.then(|| cooling.filter(|(since, _)| at - since <= 5000).unwrap_or((at, set)));
            }
            Building::Temp { room, at, temp } => {
                if let Some(cooling) = rooms.get_mut(&room)
                    && let Some((since, _)) = cooling.take_if(|(since, set)| at - *since <= 5000 && temp <= *set)
                {
                    tally.add(at - since);
                }
            }
            Building::Door => {}
        }
    }
}

struct Sample {
    at: Duration,
    probe: u32,
    level: f32,
}

fn samples() -> Vec<Sample> {
    ticks_as(|tick| Sample { at: Duration::from_millis(tick.ts), probe: tick.key, level: tick.price as f32 })
}

matchregex! {
    struct Falls {
        input: Sample { at: Duration, probe: u32, level: f32 };
        partition_by: probe;
        time: at;
        pattern: . -> fallen;
        predicates: { fallen = level < First(level) - 15.0 };
        within: 2 s;
        after_match: skip_past_last;
        output: u64 = First(level) as u64;
    }
}

fn falls(events: &[Sample], tally: &mut Tally) {
    let mut probes: HashMap<u32, Vec<(Duration, f32)>> = HashMap::new();
    for e in events {
        let earlier = probes.entry(e.probe).or_default();
        let since = e.at.saturating_sub(Duration::from_secs(2));
        earlier.retain(|(at, _)| *at >= since);
        if let Some(&(_, level)) = earlier.iter().find(|(_, level)| e.level < level - 15.0) {
            tally.add(level as u64);
            earlier.clear();
        } else {
            earlier.push((e.at, e.level));
        }
    }
}
