//! Seeded random input: noise, mixed with ramps that keep many runs alive at once, and every other call.

use crate::subject::MAX_JUMP;
use fastrand::Rng;
use matchregex_tests::reference::{Event, Spec};
use std::fmt;

/// No honest event is this late.
const END_OF_TIME: i64 = MAX_JUMP << 10;

#[derive(Clone, Debug)]
pub enum Call {
    Push(Event),
    AdvanceTo(i64),
    Punctuate,
    /// Clears the partition of this event.
    Clear(Event),
    Finish,
}

impl Call {
    pub fn event(&self) -> Option<&Event> {
        if let Self::Push(event) = self { Some(event) } else { None }
    }
}

pub fn is_outlier(event: &Event) -> bool {
    event.ts > END_OF_TIME
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Push(Event { id, ts, key, pid, kind, v, x, tag, maybe, .. }) => {
                write!(
                    f,
                    "push id={id} ts={ts} key={key} kind={kind} v={v} x={x} tag={tag:?} maybe={maybe:?} pid={pid:?}"
                )
            }
            Self::Clear(event) => write!(f, "clear key={} tag={:?} pid={:?}", event.key, event.tag, event.pid),
            other => write!(f, "{other:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub events: i64,
    /// How many keys are in use at a time.
    pub keys: i64,
    /// How many events in a row have one key, on average.
    pub stretch: u32,
    /// The chance, at each event, that the oldest key gives way to a new one.
    pub turnover: f64,
    /// How many events share a millisecond or so.
    pub crowding: u32,
    /// The chance, at each event, that a ramp begins.
    pub ramps: f64,
    /// The most events in one leg of a ramp.
    pub leg: i64,
    /// The chance, at each event, of something other than an event in order.
    pub interruptions: f64,
}

pub fn script(shape: Shape, spec: &Spec, rng: &mut Rng) -> Vec<Call> {
    let now = [0, -300, 1_700_000_000_000, (1 << 32) - 200][rng.usize(..4)];
    let mut writer = Writer { shape, spec, rng, now, oldest_key: 0, last_key: 0, count: 0, calls: Vec::new() };
    while writer.count < shape.events {
        if writer.rng.f64() < shape.ramps {
            writer.ramp();
        }
        if writer.rng.f64() < shape.interruptions {
            writer.interrupt();
        }
        if writer.rng.u32(..shape.crowding) == 0 {
            writer.now += [0, 1, 1, 2, 5][writer.rng.usize(..5)];
        }
        writer.oldest_key += i64::from(writer.rng.f64() < shape.turnover);
        let event = writer.noise();
        writer.calls.push(Call::Push(event));
    }
    writer.calls.push(Call::Finish);
    writer.calls
}

struct Writer<'a> {
    shape: Shape,
    spec: &'a Spec,
    rng: &'a mut Rng,
    now: i64,
    oldest_key: i64,
    last_key: i64,
    count: i64,
    calls: Vec<Call>,
}

impl Writer<'_> {
    fn key(&mut self) -> i64 {
        if self.shape.stretch == 1 || self.rng.u32(..self.shape.stretch) == 0 {
            self.last_key = self.oldest_key + self.rng.i64(0..self.shape.keys);
        }
        self.last_key
    }

    fn noise(&mut self) -> Event {
        let kind = [0, 0, 0, 1, 1, 1, 2, 2, 2, 3][self.rng.usize(..10)];
        let (key, v) = (self.key(), self.rng.i64(0..10));
        let mut event = self.event(key, kind, v);
        event.tag = ["on", "on", "off", "off", "", "überlang and more"][self.rng.usize(..6)].to_owned();
        event.pid = event.pid.filter(|_| self.rng.f64() > 0.15 / f64::from(self.shape.stretch));
        event.maybe = event.maybe.filter(|_| self.rng.f64() > 0.25);
        if self.rng.f64() < 0.06 {
            event.x = [f64::NAN, f64::NAN, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0][self.rng.usize(..6)];
            event.single = event.x as f32;
        }
        event
    }

    /// Up to three legs on one key, by turns up and down or else scattered. A leg is of one kind, so that the first
    /// opens runs and the next may answer them.
    fn ramp(&mut self) {
        let (key, leg) = (self.key(), self.shape.leg);
        let mut kind = [0, 0, 0, 1][self.rng.usize(..4)];
        let (mut v, mut slope) = if self.rng.bool() { (0, 1) } else { (leg, -1) };
        for _ in 0..self.rng.u8(1..=3) {
            let is_scattered = self.rng.u8(..4) == 0;
            for _ in 0..self.rng.i64(leg / 4..leg) {
                self.now += i64::from(self.rng.i64(0..leg) < 18);
                let shown = if is_scattered { self.rng.i64(0..leg) } else { v };
                let event = self.event(key, kind, shown);
                self.calls.push(Call::Push(event));
                v += slope;
            }
            (slope, kind) = (-slope, (kind + self.rng.u8(..2)) % 3);
        }
    }

    fn interrupt(&mut self) {
        let call = match self.rng.u8(..22) {
            0..8 => {
                self.now += self.rng.i64(0..13);
                Call::AdvanceTo(self.now)
            }
            8 => Call::AdvanceTo(self.now - 7),
            9..12 => Call::Punctuate,
            12..14 => Call::Clear(self.noise()),
            14 => Call::Finish,
            15..18 => Call::Push(self.noise_off_by(-8..0)),
            18..20 => Call::Push(self.noise_off_by(2 * END_OF_TIME..64 * END_OF_TIME)),
            // A silence would repeat all through a leap.
            _ if self.spec.has_repeating_silence() => return,
            // Leaps that would wrap a time kept in fewer bits.
            _ => return self.now += 1 << [8, 16, 31, 32, 33][self.rng.usize(..5)],
        };
        self.calls.push(call);
    }

    fn noise_off_by(&mut self, error: std::ops::Range<i64>) -> Event {
        let event = self.noise();
        Event { ts: event.ts + self.rng.i64(error), ..event }
    }

    fn event(&mut self, key: i64, kind: u8, v: i64) -> Event {
        self.count += 1;
        let lead = if self.spec.options.clock_per_key { [0, 3, 200][key as usize % 3] } else { 0 };
        Event::new(self.count, self.now + lead, key, kind, v)
    }
}
