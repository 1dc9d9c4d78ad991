//! The rule that every timed operator shares: time only moves forward.

use super::{Elapsed, Span, Tick, Time, Unit};
use crate::{Error, Progress};

/// An operator's clock. It refuses late events, and those that would move it too far at once.
#[derive(Clone, Copy, Debug)]
pub struct Clock<T: Time> {
    now: T::Tick,
    /// Whether `now` is a time that was seen, and not just the start of the range.
    is_set: bool,
    max_jump: T::Tick,
    unit: Option<Unit>,
}

impl<T: Time> Clock<T> {
    /// A clock that has seen no time yet.
    pub fn new(unit: Option<Unit>) -> Self {
        Self { now: Tick::ZERO, is_set: false, max_jump: Tick::MAX, unit }
    }

    /// Refuses events that are more than `span` ahead of the clock, once it is set.
    #[track_caller]
    pub fn set_max_jump(&mut self, span: impl Span<T>) {
        self.max_jump = span.ticks(self.unit);
    }

    /// The limit on a jump in ticks, if there is one.
    pub(crate) fn max_jump(&self) -> Option<u128> {
        (self.max_jump != Tick::MAX).then(|| self.max_jump.into())
    }

    /// The same clock with that limit.
    pub(crate) fn with_max_jump(self, ticks: Option<u128>) -> Self {
        Self { max_jump: ticks.map_or(Tick::MAX, Tick::narrow), ..self }
    }

    /// The latest time seen.
    pub fn now(&self) -> Option<T> {
        T::from_tick(self.now).filter(|_| self.is_set)
    }

    /// The latest time seen as a tick, or the first tick.
    #[inline(always)]
    pub fn tick(&self) -> T::Tick {
        self.now
    }

    /// Checks an event's time, without moving the clock.
    ///
    /// # Errors
    /// [`Error::Late`] or [`Error::TooFarAhead`].
    #[inline(always)]
    pub fn check(&self, tick: T::Tick) -> Result<(), Error> {
        if self.admits(tick) { Ok(()) } else { Err(self.refusal(tick)) }
    }

    /// Moves the clock. An earlier time does nothing.
    #[inline(always)]
    pub fn advance(&mut self, tick: T::Tick) {
        self.now = self.now.max(tick);
        self.is_set = true;
    }

    /// [`advance`](Clock::advance), to a time that is known not to be earlier.
    #[inline(always)]
    pub(crate) fn set(&mut self, tick: T::Tick) {
        (self.now, self.is_set) = (tick, true);
    }

    /// The last tick that is not too far ahead.
    #[inline(always)]
    pub(crate) fn horizon(&self) -> T::Tick {
        self.now.plus(self.max_jump)
    }

    /// Checks and moves a clock that is set. Returns whether the time was admitted.
    #[inline(always)]
    pub(crate) fn step_to(&mut self, tick: T::Tick) -> bool {
        let is_admitted = tick >= self.now && tick.minus(self.now) <= self.max_jump;
        if is_admitted {
            self.now = tick;
        }
        is_admitted
    }

    #[inline(always)]
    pub(crate) fn admits(&self, tick: T::Tick) -> bool {
        tick >= self.now && (tick.minus(self.now) <= self.max_jump || !self.is_set)
    }

    #[cold]
    pub(crate) fn refusal(&self, tick: T::Tick) -> Error {
        let progress = Progress::default();
        if tick < self.now {
            Error::Late { behind: Elapsed::new(self.now.minus(tick), self.unit), progress }
        } else {
            Error::TooFarAhead { ahead: Elapsed::new(tick.minus(self.now), self.unit), progress }
        }
    }
}
