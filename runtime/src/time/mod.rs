//! Event time: the types that can give it, spans of it, and a clock.

mod clock;
mod limit;
#[cfg(feature = "serde")]
mod snapshot;
mod state;
mod timing;
mod types;

pub use clock::Clock;
pub use limit::JumpLimit;
pub use state::{ClockState, LOOK_AHEAD};
pub(crate) use timing::Timing;
pub(crate) use types::duration_from_nanos;

use std::fmt::{self, Debug};
use std::hash::Hash;
use std::time::Duration;

/// A type that gives event time: an integer, `Duration`, `Instant`, `SystemTime`, or a timestamp or date of jiff, chrono or
/// time (each behind the feature of its name).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot give event time",
    note = "use an integer with a unit (`time: ts in ms`), `Duration`, `Instant` or `SystemTime`",
    note = "timestamps and dates of jiff, chrono and time need matchregex's feature of that name"
)]
pub trait Time: Copy + Ord + Debug + 'static {
    /// An unsigned integer with room for every value.
    type Tick: Tick;
    /// What one tick stands for. An integer does not know.
    const UNIT: Option<Unit>;
    /// False for [`NoTime`] alone.
    #[doc(hidden)]
    const IS_TIME: bool = true;

    /// The tick from which a snapshot counts, which must stand for the same time in every process.
    #[doc(hidden)]
    fn epoch() -> Self::Tick {
        Tick::ZERO
    }

    /// Maps times to ticks, keeping their order and their distances.
    fn to_tick(self) -> Self::Tick;

    /// The inverse of [`to_tick`](Time::to_tick); `None` outside the type's range.
    fn from_tick(tick: Self::Tick) -> Option<Self>;
}

/// Every [`Time`] but [`NoTime`].
pub trait Timestamp: Time {}

/// The time of an operator that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoTime {}

impl Time for NoTime {
    type Tick = u64;
    const UNIT: Option<Unit> = None;
    const IS_TIME: bool = false;

    fn to_tick(self) -> u64 {
        match self {}
    }

    fn from_tick(_: u64) -> Option<Self> {
        None
    }
}

/// The time `ticks` before `time`, or the type's first if that is later.
#[inline]
pub(crate) fn earlier_by<T: Time>(time: T, ticks: u128) -> T {
    let tick = time.to_tick().minus(Tick::narrow(ticks));
    T::from_tick(tick).unwrap_or_else(|| first_time(tick, time))
}

/// The first time of a type, which lies after the tick `invalid` and not after `valid`.
#[cold]
fn first_time<T: Time>(mut invalid: T::Tick, mut valid: T) -> T {
    while valid.to_tick().minus(invalid) > Tick::ONE {
        let middle = invalid.plus(Tick::narrow(valid.to_tick().minus(invalid).into() / 2));
        match T::from_tick(middle) {
            Some(time) => valid = time,
            None => invalid = middle,
        }
    }
    valid
}

/// An instant or a span as an unsigned count. Arithmetic saturates: a span that would end past the last tick never ends.
pub trait Tick: Copy + Ord + Hash + Debug + Default + Into<u128> + Send + Sync + 'static {
    /// The first tick, and the empty span.
    const ZERO: Self;
    /// The shortest span that is not empty.
    const ONE: Self;
    /// The last tick.
    const MAX: Self;

    /// `self + span`, saturating.
    #[must_use]
    fn plus(self, span: Self) -> Self;

    /// `self - other`, saturating.
    #[must_use]
    fn minus(self, other: Self) -> Self;

    /// `self + other`, wrapping.
    #[must_use]
    fn wrapping_plus(self, other: Self) -> Self;

    /// `self - other`, wrapping.
    #[must_use]
    fn wrapping_minus(self, other: Self) -> Self;

    /// `count`, saturating.
    fn narrow(count: u128) -> Self;
}

macro_rules! tick {
    ($($tick:ty)*) => {$(
        impl Tick for $tick {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const MAX: Self = <$tick>::MAX;

            #[inline(always)]
            fn plus(self, span: Self) -> Self {
                self.saturating_add(span)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.saturating_sub(other)
            }

            #[inline(always)]
            fn wrapping_plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn wrapping_minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline(always)]
            fn narrow(count: u128) -> Self {
                count.try_into().unwrap_or(Self::MAX)
            }
        }
    )*};
}

tick!(u64 u128);

/// What one step of an integer time stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// `ns`
    Nanos,
    /// `us`
    Micros,
    /// `ms`
    Millis,
    /// `s`
    Seconds,
    /// `min`
    Minutes,
    /// `h`
    Hours,
    /// `d`
    Days,
}

impl Unit {
    /// The unit's length in nanoseconds.
    pub const fn nanos(self) -> u128 {
        match self {
            Self::Nanos => 1,
            Self::Micros => 1_000,
            Self::Millis => 1_000_000,
            Self::Seconds => 1_000_000_000,
            Self::Minutes => 60_000_000_000,
            Self::Hours => 3_600_000_000_000,
            Self::Days => 86_400_000_000_000,
        }
    }
}

/// A length of event time: a `Duration`, or, where the time is an integer, a count of its own units.
pub trait Span<T: Time>: Copy {
    /// The span in whole ticks of `unit`, rounded down. A negative count is empty.
    ///
    /// # Panics
    /// If this is a `Duration` and the time is an integer with no unit.
    fn ticks(self, unit: Option<Unit>) -> T::Tick;
}

impl<T: Time> Span<T> for Duration {
    #[track_caller]
    fn ticks(self, unit: Option<Unit>) -> T::Tick {
        let unit = unit.expect("this operator has no time with a unit, so its span cannot be a `Duration`");
        Tick::narrow(self.as_nanos() / unit.nanos())
    }
}

/// The distance between two event times, as an error reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Elapsed {
    // Halves, so that `Error` does not need the alignment of a `u128`.
    ticks: [u64; 2],
    unit: Option<Unit>,
}

impl Elapsed {
    pub(crate) fn new(ticks: impl Tick, unit: Option<Unit>) -> Self {
        let ticks: u128 = ticks.into();
        Self { ticks: [(ticks >> 64) as u64, ticks as u64], unit }
    }

    /// The distance in the time type's own steps: an integer's unit, or nanoseconds.
    pub fn ticks(self) -> u128 {
        u128::from(self.ticks[0]) << 64 | u128::from(self.ticks[1])
    }

    /// The distance as a `Duration`, if the time has a unit and the distance fits.
    pub fn duration(self) -> Option<Duration> {
        duration_from_nanos(self.ticks().checked_mul(self.unit?.nanos())?)
    }
}

impl fmt::Display for Elapsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.duration() {
            Some(duration) => write!(f, "{duration:?}"),
            None => write!(f, "{} time units", self.ticks()),
        }
    }
}
