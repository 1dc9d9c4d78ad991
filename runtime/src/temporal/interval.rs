//! An event with a lifetime.

use super::Side;
use crate::time::{Tick, Time};
use std::fmt::{self, Debug};

/// A payload that holds from `start` up to, but not including, `end`. The lifetime is never empty.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Interval<T: Time, P> {
    pub(super) first: T::Tick,
    /// Inclusive, so that a point at the end of time fits. An open lifetime has the last tick of all.
    pub(super) last: T::Tick,
    /// What holds during the lifetime.
    pub payload: P,
}

/// The error of a lifetime that does not end after its start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EmptyLifetime<T> {
    /// The start that was given.
    pub start: T,
    /// The end that was given.
    pub end: T,
}

impl<T: Time, P> Interval<T, P> {
    /// An event that lasts for `[start, end)`.
    ///
    /// # Errors
    /// If `end` is not after `start`.
    #[inline]
    pub fn new(start: T, end: T, payload: P) -> Result<Self, EmptyLifetime<T>> {
        let (first, after) = (start.to_tick(), end.to_tick());
        if first < after {
            Ok(Self { first, last: after.minus(Tick::ONE), payload })
        } else {
            Err(EmptyLifetime { start, end })
        }
    }

    /// An event that lasts one step of its time type: one unit of an integer, or a nanosecond.
    #[inline]
    pub fn point(time: T, payload: P) -> Self {
        Self::lasting(time.to_tick(), Tick::ONE, payload)
    }

    /// An event that never ends.
    #[inline]
    pub fn open(start: T, payload: P) -> Self {
        Self { first: start.to_tick(), last: Tick::MAX, payload }
    }

    /// A lifetime whose end the time type cannot express is open.
    #[inline]
    pub(super) fn lasting(first: T::Tick, length: T::Tick, payload: P) -> Self {
        let after = first.plus(length);
        let ends = length != Tick::MAX && after.minus(first) == length && T::from_tick(after).is_some();
        Self { first, last: if ends { after.minus(Tick::ONE) } else { Tick::MAX }, payload }
    }

    /// The first instant of the lifetime.
    #[inline]
    pub fn start(&self) -> T {
        T::from_tick(self.first).expect("a start is a time that was given, or an end that the type can express")
    }

    /// The first instant after the lifetime, or `None` if it is open.
    #[inline]
    pub fn end(&self) -> Option<T> {
        instant_after(self.last)
    }

    /// The same lifetime with another payload.
    #[inline]
    pub fn map<Q>(self, convert: impl FnOnce(P) -> Q) -> Interval<T, Q> {
        Interval { first: self.first, last: self.last, payload: convert(self.payload) }
    }

    /// This event as the left input of an operator that has two.
    #[inline]
    pub fn left<R>(self) -> Interval<T, Side<P, R>> {
        self.map(Side::Left)
    }

    /// This event as the right input of an operator that has two.
    #[inline]
    pub fn right<L>(self) -> Interval<T, Side<L, P>> {
        self.map(Side::Right)
    }

    /// The tick at which an event that was cut short ends.
    #[inline]
    pub(super) fn after_last(&self) -> T::Tick {
        self.last.plus(Tick::ONE)
    }

    #[inline]
    pub(super) fn with<Q>(&self, payload: Q) -> Interval<T, Q> {
        Interval { first: self.first, last: self.last, payload }
    }
}

#[inline]
pub(super) fn instant_after<T: Time>(tick: T::Tick) -> Option<T> {
    if tick == Tick::MAX { None } else { T::from_tick(tick.plus(Tick::ONE)) }
}

impl<T: Time, P: Debug> Debug for Interval<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.end() {
            Some(end) => write!(f, "[{:?}, {end:?}) ", self.start()),
            None => write!(f, "[{:?}, ..) ", self.start()),
        }?;
        self.payload.fmt(f)
    }
}

impl<T: Debug> fmt::Display for EmptyLifetime<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { start, end } = self;
        write!(f, "the lifetime [{start:?}, {end:?}) does not end after its start; one instant is an `Interval::point`")
    }
}

impl<T: Debug> std::error::Error for EmptyLifetime<T> {}

/// An interval is written as its `start`, its `end` if it has one, and its `payload`. Reading checks the lifetime.
#[cfg(feature = "serde")]
mod serial {
    use super::{Interval, Time};
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    #[derive(Serialize, Deserialize)]
    #[serde(rename = "Interval")]
    struct Fields<T, P> {
        start: T,
        end: Option<T>,
        payload: P,
    }

    impl<T: Time + Serialize, P: Serialize> Serialize for Interval<T, P> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            Fields { start: self.start(), end: self.end(), payload: &self.payload }.serialize(serializer)
        }
    }

    impl<'de, T: Time + Deserialize<'de>, P: Deserialize<'de>> Deserialize<'de> for Interval<T, P> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            match Fields::deserialize(deserializer)? {
                Fields { start, end: Some(end), payload } => Self::new(start, end, payload).map_err(de::Error::custom),
                Fields { start, end: None, payload } => Ok(Self::open(start, payload)),
            }
        }
    }
}
