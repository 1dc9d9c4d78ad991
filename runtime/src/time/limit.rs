//! How far one event may move a clock.

use super::{Elapsed, Span, Tick, Time, Unit};
use crate::{Error, Progress};
use std::time::Duration;

const DEFAULT_LIMIT: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const DEFAULT_LIMIT_IN_SPANS: u128 = 100;

/// The settings of a clock, which all the [`ClockState`](super::ClockState)s of one operator share.
#[derive(Clone, Copy, Debug)]
pub struct JumpLimit<T: Time> {
    pub(super) ahead: T::Tick,
    /// A time further behind a first one than this is no mere disorder: one of the two is corrupt.
    pub(super) behind: T::Tick,
    pub(super) is_default: bool,
    unit: Option<Unit>,
}

impl<T: Time> JumpLimit<T> {
    /// The default: 30 days, or 100 times the operator's longest span if that is more.
    ///
    /// Where the unit is unknown, it takes the reading that refuses least: nanoseconds ahead, and seconds behind.
    pub fn new(unit: Option<Unit>, longest_span: T::Tick) -> Self {
        let days_in = |fallback| Span::<T>::ticks(DEFAULT_LIMIT, unit.or(Some(fallback)));
        Self { ahead: days_in(Unit::Nanos), behind: days_in(Unit::Seconds), is_default: true, unit }
            .allowing_for(longest_span)
    }

    /// For positions that are not times.
    #[cfg(feature = "timely")]
    pub(crate) fn none() -> Self {
        Self { ahead: Tick::MAX, behind: Tick::MAX, is_default: false, unit: None }
    }

    /// The same, for an operator that also has this span. A limit that the user gave stays.
    #[must_use]
    pub fn allowing_for(self, span: T::Tick) -> Self {
        // A span that never ends tells nothing of the stream's pace.
        if !self.is_default || span == Tick::MAX {
            return self;
        }
        let limit = Tick::narrow(span.into().saturating_mul(DEFAULT_LIMIT_IN_SPANS));
        Self { ahead: self.ahead.max(limit), behind: self.behind.max(limit), ..self }
    }

    /// The same, for an operator whose spans have changed. A limit that the user gave stays.
    pub(crate) fn with_longest_span(self, span: T::Tick) -> Self {
        if self.is_default { Self::new(self.unit, span) } else { self }
    }

    /// Replaces the limit, as `with_max_jump` does.
    ///
    /// # Panics
    /// If `span` is a `Duration` and the time is an integer with no unit.
    #[track_caller]
    pub fn set(&mut self, span: impl Span<T>) {
        let limit = span.ticks(self.unit);
        *self = Self { ahead: limit, behind: limit, is_default: false, unit: self.unit };
    }

    /// The same, for events that are up to `span` out of order, and so may lead as well as trail by that much more.
    pub(crate) fn with_disorder(self, span: T::Tick) -> Self {
        Self { ahead: self.ahead.plus(span), ..self.with_lateness(span) }
    }

    /// The same, for events that may trail by `span`.
    pub(crate) fn with_lateness(self, span: T::Tick) -> Self {
        Self { behind: self.behind.plus(span), ..self }
    }

    /// The limit for two operators that get the same times: the stricter of those that the user gave, if any.
    pub(crate) fn and(self, other: Self) -> Self {
        match (self.is_default, other.is_default) {
            (true, true) => Self { ahead: self.ahead.max(other.ahead), behind: self.behind.max(other.behind), ..self },
            (false, false) if other.ahead < self.ahead => other,
            (true, false) => other,
            (false, _) => self,
        }
    }

    /// The limit for a set of operators with these two. One that the user gave the set stays.
    pub(crate) fn covering(self, other: Self) -> Self {
        match self.unit {
            _ if !self.is_default => Self { unit: self.unit.or(other.unit), ..self },
            None if other.unit.is_some() => Self { is_default: true, ..other },
            _ => Self { ahead: self.ahead.max(other.ahead), behind: self.behind.max(other.behind), ..self },
        }
    }

    /// The unit of the operator's time, which a boxed one knows only at run time.
    pub(crate) fn unit(&self) -> Option<Unit> {
        self.unit
    }

    /// The limit, in ticks.
    pub fn ticks(&self) -> T::Tick {
        self.ahead
    }

    /// The same limit, for a chain whose time type has another name.
    pub(crate) fn cast<U: Time>(self) -> JumpLimit<U> {
        let Self { ahead, behind, is_default, unit } = self;
        JumpLimit { ahead: Tick::narrow(ahead.into()), behind: Tick::narrow(behind.into()), is_default, unit }
    }

    /// Whether the events that follow a refused one could overturn this refusal.
    pub(crate) fn may_overturn(&self, error: &Error) -> bool {
        error.consumed() == 0
            && match error {
                Error::TooFarAhead { .. } => true,
                Error::Late { behind, .. } => behind.ticks() > self.behind.into(),
                _ => false,
            }
    }

    /// The error for an event at `tick` that a clock at `latest` refuses.
    #[cold]
    pub(crate) fn refusal(&self, latest: T::Tick, tick: T::Tick) -> Error {
        let progress = Progress::default();
        if tick < latest {
            Error::Late { behind: Elapsed::new(latest.minus(tick), self.unit), progress }
        } else {
            Error::TooFarAhead { ahead: Elapsed::new(tick.minus(latest), self.unit), progress }
        }
    }
}
