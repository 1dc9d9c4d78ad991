//! Gives every event a new duration.

use super::Interval;
use super::timed::{Stateless, Timed};
use crate::time::{Span, Tick, Time, Unit};
use crate::{Edge, Error, Operator, Sink};
use std::marker::PhantomData;

/// The span that never ends.
#[derive(Clone, Copy, Debug)]
pub struct Forever;

impl<T: Time> Span<T> for Forever {
    fn ticks(self, _: Option<Unit>) -> T::Tick {
        Tick::MAX
    }
}

/// Sets each event's end to its start plus `duration`, which may be [`Forever`]. It stores nothing.
///
/// # Panics
/// If `duration` is not positive, or is a `Duration` while the time is an integer.
#[track_caller]
pub fn alter_duration<T: Time, P: Clone>(duration: impl Span<T>) -> AlterDuration<T, P> {
    let length = duration.ticks(T::UNIT);
    assert!(length > Tick::ZERO, "`alter_duration` needs a positive duration: an empty lifetime would lose the event");
    AlterDuration { length: Some(length), ..unchanged() }
}

/// Passes every event on as it is, for the side of [`per_side`](super::per_side) that needs no work.
pub fn unchanged<T: Time, P: Clone>() -> AlterDuration<T, P> {
    AlterDuration { timed: Timed::new(Stateless), length: None, payload: PhantomData }
}

/// The operator that [`alter_duration`] and [`unchanged`] return.
#[derive(Clone, Debug)]
pub struct AlterDuration<T: Time, P> {
    pub(super) timed: Timed<T, Stateless>,
    length: Option<T::Tick>,
    payload: PhantomData<fn(P)>,
}

impl<T: Time, P> AlterDuration<T, P> {
    builder!(with_max_jump);
}

impl<T: Time, P: Clone> AlterDuration<T, P> {
    #[inline(always)]
    fn take(&self, event: &Interval<T, P>, _: Option<Edge>, sink: &mut impl Sink<Interval<T, P>>) -> Result<(), Error> {
        let payload = event.payload.clone();
        sink.emit(match self.length {
            Some(length) => Interval::lasting(event.first, length, payload),
            None => event.with(payload),
        });
        Ok(())
    }
}

impl<T: Time, P: Clone> Operator for AlterDuration<T, P> {
    takes_intervals!(P);
    leaves_time_to_state!();
    type Output = Interval<T, P>;
    const GIVES_EDGES: bool = true;
}
