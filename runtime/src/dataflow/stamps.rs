//! Which dataflow timestamps stand for which event times.

use crate::time::{Tick, Time, Timestamp};
use std::time::{Duration, SystemTime};

/// Holds for a dataflow timestamp that can stand for the event time `E`: the same type, or for a date, the `Duration`
/// since the Unix epoch.
#[diagnostic::on_unimplemented(
    message = "a dataflow with timestamps of `{Self}` cannot run an operator with time `{E}`",
    note = "use the operator's time type as the timestamp, or for a date, the `Duration` since the Unix epoch",
    note = "an operator without time needs `matches_by(operator, |event| event.sequence_number)`"
)]
pub trait Stamps<E: Time>: Time<Tick = E::Tick> {}

impl<T: Timestamp> Stamps<T> for T {}

// The ticks of all these count nanoseconds from the Unix epoch, as those of a `Duration` do from zero.
impl Stamps<SystemTime> for Duration {}
#[cfg(feature = "jiff")]
impl Stamps<jiff::Timestamp> for Duration {}
#[cfg(feature = "chrono")]
impl Stamps<chrono::DateTime<chrono::Utc>> for Duration {}
#[cfg(feature = "chrono")]
impl Stamps<chrono::DateTime<chrono::FixedOffset>> for Duration {}
#[cfg(feature = "chrono")]
impl Stamps<chrono::NaiveDateTime> for Duration {}
#[cfg(feature = "time")]
impl Stamps<time::OffsetDateTime> for Duration {}
#[cfg(feature = "time")]
impl Stamps<time::UtcDateTime> for Duration {}
#[cfg(feature = "time")]
impl Stamps<time::PrimitiveDateTime> for Duration {}

/// The tick of a time, as one of the type that it stamps or is stamped by.
#[inline(always)]
pub(super) fn tick<To: Time>(time: impl Time) -> To::Tick {
    Tick::narrow(time.to_tick().into())
}

/// A timestamp as an event time, or the reverse. `None` if out of range, or if the operator has no time.
pub(super) fn convert<To: Time>(time: impl Time) -> Option<To> {
    To::from_tick(tick::<To>(time))
}
