//! Small operators whose behaviour is plain, and ways to drive any operator.

use matchregex::prelude::*;
use matchregex::time::{Clock, NoTime, Time, Timestamp, Unit};
use matchregex::{Error, Keyed, Progress};
use std::hash::Hasher;

/// The id of an event that `Echo` and `Untimed` refuse.
pub const POISON: u32 = u32::MAX;

pub fn refusal(consumed: usize) -> Error {
    Error::TooManyPartitions { limit: 1, progress: Progress::default() }.with_consumed(consumed)
}

/// Emits each `(time, id)` that is not late, as a match.
#[derive(Clone, Debug)]
pub struct Echo<T: Timestamp = u64>(pub Clock<T>);

pub fn echo<T: Timestamp>() -> Echo<T> {
    Echo(Clock::new(T::UNIT))
}

impl<T: Timestamp> Operator for Echo<T> {
    type Input<'a> = (T, u32);
    type Output = (T, u32);
    type Time = T;

    fn push_to(&mut self, &(time, id): &(T, u32), sink: &mut impl Sink<(T, u32)>) -> Result<(), Error> {
        self.0.check(time.to_tick())?;
        self.0.advance(time.to_tick());
        Untimed::echo((time, id), sink)
    }

    fn advance_clock_to(&mut self, time: T, _: &mut impl Sink<(T, u32)>) -> Result<(), Error> {
        self.0.advance(time.to_tick());
        Ok(())
    }

    fn time_of(&self, event: &(T, u32)) -> Option<T> {
        Some(event.0)
    }

    fn output_floor(&mut self) -> Option<T> {
        self.0.now()
    }
}

/// One partition.
impl<T: Timestamp> Keyed for Echo<T> {
    fn hash_key(&self, _: &(T, u32), _: &mut impl Hasher) {}
}

/// `Echo` without a clock.
#[derive(Clone, Debug)]
pub struct Untimed;

impl Untimed {
    fn echo<T>(event: (T, u32), sink: &mut impl Sink<(T, u32)>) -> Result<(), Error> {
        if event.1 == POISON {
            return Err(refusal(0));
        }
        sink.emit(event);
        sink.emit_punctuation();
        Ok(())
    }
}

impl Operator for Untimed {
    type Input<'a> = (u64, u32);
    type Output = (u64, u32);
    type Time = NoTime;

    fn push_to(&mut self, event: &(u64, u32), sink: &mut impl Sink<(u64, u32)>) -> Result<(), Error> {
        Self::echo(*event, sink)
    }
}

/// Emits each `(time, id)` as a match once the clock reaches `time + id`, or at the end.
#[derive(Clone, Debug)]
pub struct Delay {
    clock: Clock<u64>,
    pending: Vec<(u64, u32)>,
}

pub fn delay() -> Delay {
    Delay { clock: Clock::new(None), pending: Vec::new() }
}

impl Delay {
    fn due(&(time, id): &(u64, u32)) -> u64 {
        time + u64::from(id)
    }

    fn release(&mut self, until: u64, sink: &mut impl Sink<(u64, u32)>) -> Result<(), Error> {
        self.pending.sort_by_key(Self::due);
        self.pending.extract_if(.., |event| Self::due(event) <= until).try_for_each(|event| Untimed::echo(event, sink))
    }
}

impl Operator for Delay {
    type Input<'a> = (u64, u32);
    type Output = (u64, u32);
    type Time = u64;
    const UNIT: Option<Unit> = Some(Unit::Millis);

    fn push_to(&mut self, event: &(u64, u32), sink: &mut impl Sink<(u64, u32)>) -> Result<(), Error> {
        self.clock.check(event.0)?;
        self.pending.push(*event);
        self.advance_clock_to(event.0, sink)
    }

    fn advance_clock_to(&mut self, time: u64, sink: &mut impl Sink<(u64, u32)>) -> Result<(), Error> {
        self.clock.advance(time.to_tick());
        self.release(time, sink)
    }

    fn finish_to(&mut self, sink: &mut impl Sink<(u64, u32)>) -> Result<(), Error> {
        self.release(u64::MAX, sink)
    }

    fn next_deadline(&self) -> Option<u64> {
        self.pending.iter().map(Self::due).min()
    }

    fn time_of(&self, event: &(u64, u32)) -> Option<u64> {
        Some(event.0)
    }

    fn output_floor(&mut self) -> Option<u64> {
        self.pending.iter().map(|event| event.0).min().or(self.clock.now())
    }
}

/// All that an operator gave, in order.
#[derive(Debug, PartialEq)]
pub enum Seen<T> {
    Output(T),
    Punctuation,
    /// With its count of consumed events taken from the start of the stream.
    Error(Error),
}

#[derive(Debug, PartialEq)]
pub struct Trace<T>(pub Vec<Seen<T>>);

impl<T> Sink<T> for Trace<T> {
    fn emit(&mut self, output: T) {
        self.0.push(Seen::Output(output));
    }

    fn emit_punctuation(&mut self) {
        self.0.push(Seen::Punctuation);
    }
}

/// Runs `operator` over all the events and to its end: through `push` if `batch` is 1, else through `push_all`.
pub fn trace<O: Operator>(mut operator: O, events: &[O::Input<'_>], batch: usize) -> Trace<O::Output> {
    let (mut trace, mut done) = (Trace(Vec::new()), 0);
    while done < events.len() {
        let result = match batch {
            1 => operator.push_to(&events[done], &mut trace).map(|()| 1),
            _ => operator.push_all_to(&events[done..events.len().min(done + batch)], &mut trace),
        };
        match result {
            Ok(consumed) => done += consumed,
            Err(error) => {
                trace.0.push(Seen::Error(error.clone().with_consumed(done + error.consumed())));
                // A refused event stops the next call at once, and is then passed over.
                done += error.consumed().max(1);
            }
        }
        // Only a batch meets a refused event twice.
        trace.0.dedup_by(|a, b| matches!((a, b), (Seen::Error(a), Seen::Error(b)) if a == b));
    }
    let result = operator.finish_to(&mut trace);
    trace.0.extend(result.err().map(Seen::Error));
    trace
}

/// The outputs of one call that must succeed.
#[track_caller]
pub fn outputs<T>(call: impl FnOnce(&mut Vec<T>) -> Result<(), Error>) -> Vec<T> {
    let mut outputs = Vec::new();
    call(&mut outputs).unwrap();
    outputs
}

/// The outputs of a whole stream that must give no error.
#[track_caller]
pub fn run<O: Operator>(operator: O, events: &[O::Input<'_>]) -> Vec<O::Output> {
    events.iter().matches(operator).collect::<Result<_, _>>().unwrap()
}
