//! Seeded random input: noise, mixed with ramps that keep many runs alive at once, and every other call.

use fastrand::Rng;
use matchregex_tests::reference::Event;
use std::fmt;

#[derive(Clone, Debug)]
pub enum Call {
    Push(Event),
    AdvanceTo(i64),
    Punctuate,
    /// Clears the partition of this event.
    Clear(Event),
    Finish,
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Push(Event { id, ts, key, kind, v, x, tag, single, .. }) => {
                write!(f, "push id={id} ts={ts} key={key} kind={kind} v={v} x={x} single={single} tag={tag:?}")
            }
            Self::Clear(event) => write!(f, "clear key={} tag={:?}", event.key, event.tag),
            other => write!(f, "{other:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub events: i64,
    pub keys: i64,
    /// How many events share a millisecond or so.
    pub crowding: u32,
    /// The chance, at each event, that a ramp begins.
    pub ramps: f64,
    /// The chance, at each event, of something other than an event in order.
    pub interruptions: f64,
}

pub fn script(shape: Shape, rng: &mut Rng) -> Vec<Call> {
    let now = [0, -300, 1_700_000_000_000, (1 << 32) - 200][rng.usize(..4)];
    let mut writer = Writer { shape, rng, now, count: 0, calls: Vec::new() };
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
        let event = writer.noise();
        writer.calls.push(Call::Push(event));
    }
    writer.calls.push(Call::Finish);
    writer.calls
}

struct Writer<'a> {
    shape: Shape,
    rng: &'a mut Rng,
    now: i64,
    count: i64,
    calls: Vec<Call>,
}

impl Writer<'_> {
    fn noise(&mut self) -> Event {
        let kind = [0, 0, 0, 1, 1, 1, 2, 2, 2, 3][self.rng.usize(..10)];
        let (key, v) = (self.rng.i64(0..self.shape.keys), self.rng.i64(0..10));
        let mut event = self.event(key, kind, v);
        event.tag = ["on", "on", "off", "off", "", "überlang and more"][self.rng.usize(..6)].to_owned();
        if self.rng.f64() < 0.06 {
            event.x = [f64::NAN, f64::NAN, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0][self.rng.usize(..6)];
            event.single = event.x as f32;
        }
        event
    }

    /// Up to three legs, by turns up and down, of one kind and one key.
    fn ramp(&mut self) {
        let (key, kind) = (self.rng.i64(0..self.shape.keys), [0, 0, 0, 1][self.rng.usize(..4)]);
        let (mut v, mut slope) = if self.rng.bool() { (0, 1) } else { (70, -1) };
        for _ in 0..self.rng.u8(1..=3) {
            for _ in 0..self.rng.u8(10..70) {
                self.now += i64::from(self.rng.u8(..4) == 0);
                let event = self.event(key, kind, v);
                self.calls.push(Call::Push(event));
                v += slope;
            }
            slope = -slope;
        }
    }

    fn interrupt(&mut self) {
        let call = match self.rng.u8(..20) {
            0..8 => {
                self.now += self.rng.i64(0..13);
                Call::AdvanceTo(self.now)
            }
            8 => Call::AdvanceTo(self.now - 7),
            9..12 => Call::Punctuate,
            12..14 => Call::Clear(self.noise()),
            14 => Call::Finish,
            15..18 => Call::Push(Event { ts: self.now - self.rng.i64(1..9), ..self.noise() }),
            // Leaps that would wrap a time kept in fewer bits.
            _ => return self.now += 1 << [8, 16, 31, 32, 33][self.rng.usize(..5)],
        };
        self.calls.push(call);
    }

    fn event(&mut self, key: i64, kind: u8, v: i64) -> Event {
        self.count += 1;
        Event {
            id: self.count,
            ts: self.now,
            key,
            name: format!("{}{key}", if key % 2 == 0 { "" } else { "a name that is too long to be kept inline: " }),
            kind,
            v,
            x: v as f64 / 10.0,
            tag: "on".to_owned(),
            byte: (123 + v).clamp(0, 255) as u8,
            signed: v as i32 - 5,
            word: ((1 << 31) - 5 + v) as u32,
            wide: (1_u64 << 63).wrapping_add_signed(v - 5),
            single: v as f32 / 4.0,
        }
    }
}
