//! One stream for every operator. The committed snapshots rest on it, so neither it nor these types may ever change.

use matchregex::prelude::*;
use matchregex::{Number, SnapshotError};
use serde::{Deserialize, Serialize};
use std::fmt::Debug;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub id: u32,
    pub at: i64,
    pub key: u8,
    pub kind: char,
    pub v: i32,
    pub x: f64,
    pub tag: String,
    pub maybe: Option<i32>,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Shape {
    Dot,
    Line { length: i32 },
}

pub enum Signal {
    Start { key: u8, id: u32, name: String },
    Other { key: u8, id: u32, v: i32 },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Cents(pub i64);

impl Number for Cents {
    const ZERO: Self = Self(0);

    fn checked_add(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    fn checked_sub(self, other: Self) -> Option<Self> {
        self.0.checked_sub(other.0).map(Self)
    }

    fn divided_by(self, count: usize) -> Self {
        Self(self.0 / count as i64)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Digits(String);

impl Aggregate<i32> for Digits {
    type Output = String;

    fn add(&mut self, value: &i32) {
        self.0 += &value.to_string();
    }

    fn value(&self) -> String {
        self.0.clone()
    }
}

pub fn events(seed: u64, count: u32) -> Vec<Event> {
    let (mut state, mut at) = (seed, -40);
    let mut below = |limit: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % limit
    };
    let event = |id| {
        at += below(3) as i64;
        let (key, kind, v) = (below(5) as u8, b"aaabbbcc"[below(8) as usize].into(), below(10) as i32);
        let (x, tag) = (below(1_000) as f64 / 7.0, ["ash", "elm", "fir", "oak"][below(4) as usize].to_owned());
        let shape = if v < 3 { Shape::Dot } else { Shape::Line { length: v } };
        Event { id, at, key, kind, v, x, tag, maybe: Some(v).filter(|_| below(3) != 0), shape }
    };
    (0..count).map(event).collect()
}

/// Any operator, as one that takes these events and gives text.
pub trait Subject {
    fn push(&mut self, event: &Event, log: &mut Vec<String>);
    fn finish(&mut self, log: &mut Vec<String>);
    /// The clock, if it is one of these events'.
    fn now(&self) -> Option<i64>;
    fn save(&self, offset: usize) -> Vec<u8>;
    fn load(&mut self, bytes: &[u8]) -> Result<usize, SnapshotError>;

    fn run(&mut self, events: &[Event]) -> Vec<String> {
        let mut log = Vec::new();
        events.iter().for_each(|event| self.push(event, &mut log));
        log
    }

    fn run_to_end(&mut self, events: &[Event]) -> Vec<String> {
        let mut log = self.run(events);
        self.finish(&mut log);
        log
    }
}

type Convert<Input> = Box<dyn Fn(&Event) -> Input>;

struct Fed<O: Operator> {
    operator: O,
    convert: Convert<O::Input<'static>>,
}

pub fn subject<O>(operator: O, convert: impl Fn(&Event) -> O::Input<'static> + 'static) -> Box<dyn Subject>
where
    O: Operator<Output: Debug> + Snapshot + 'static,
{
    Box::new(Fed { operator, convert: Box::new(convert) })
}

/// Takes a time to or from the stream's own type, if the operator has that.
fn cast<From: 'static, To: Copy + 'static>(time: From) -> Option<To> {
    (&time as &dyn std::any::Any).downcast_ref().copied()
}

impl<O: Operator<Output: Debug> + Snapshot> Subject for Fed<O> {
    fn push(&mut self, event: &Event, log: &mut Vec<String>) {
        let mut note = |output| log.push(format!("{output:?}"));
        let advanced = cast(event.at.saturating_sub(4)).filter(|_| event.id % 50 == 49);
        let advanced = advanced.map_or(Ok(()), |time| self.operator.advance_to(time, &mut note));
        if advanced.and(self.operator.push(&(self.convert)(event), &mut note)).is_err() {
            log.push(format!("error at {}", event.id));
        }
    }

    fn finish(&mut self, log: &mut Vec<String>) {
        if self.operator.finish(|output| log.push(format!("{output:?}"))).is_err() {
            log.push("error at the end".to_owned());
        }
    }

    fn now(&self) -> Option<i64> {
        cast(self.operator.now()?)
    }

    fn save(&self, offset: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.operator.save_with(&mut bytes, &offset).unwrap();
        bytes
    }

    fn load(&mut self, bytes: &[u8]) -> Result<usize, SnapshotError> {
        self.operator.load_with(bytes)
    }
}
