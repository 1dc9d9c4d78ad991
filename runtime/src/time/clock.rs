//! A clock with its settings, for an operator that has only one.

use super::{ClockState, JumpLimit, Span, Tick, Time, Unit};
use crate::Error;

/// An operator's clock. It refuses late events and outliers, and follows the stream when that has really moved on.
#[derive(Clone, Copy, Debug)]
pub struct Clock<T: Time> {
    pub(crate) state: ClockState<T>,
    pub(crate) limit: JumpLimit<T>,
}

impl<T: Time> Clock<T> {
    /// A clock that has seen no time yet.
    pub fn new(unit: Option<Unit>) -> Self {
        Self::with_limit(JumpLimit::new(unit, Tick::ZERO))
    }

    /// A clock that has seen no time yet, with this limit.
    pub fn with_limit(limit: JumpLimit<T>) -> Self {
        Self { state: ClockState::default(), limit }
    }

    /// Doubts events that are more than `span` ahead of the clock.
    #[track_caller]
    pub fn set_max_jump(&mut self, span: impl Span<T>) {
        self.limit.set(span);
        self.state.forget_limit();
    }

    /// The limit on a jump.
    pub fn limit(&self) -> JumpLimit<T> {
        self.limit
    }

    /// The clock's time, if it has one.
    #[inline]
    pub fn now(&self) -> Option<T> {
        self.state.now()
    }

    /// The clock's time as a tick, or the first tick.
    #[inline(always)]
    pub fn tick(&self) -> T::Tick {
        self.state.latest()
    }

    /// Moves the clock to an event. That is backward if a corrupt time had set the clock, so measure spans in the tick
    /// that this returns, which never decreases.
    ///
    /// # Errors
    /// [`Error::Late`] or [`Error::TooFarAhead`].
    #[inline(always)]
    pub fn admit(&mut self, tick: T::Tick) -> Result<T::Tick, Error> {
        self.state.try_admit(tick).map_or_else(|| self.state.admit(tick, &self.limit, None), Ok)
    }

    /// [`admit`](Clock::admit), for [`push_before`](crate::Operator::push_before).
    ///
    /// # Errors
    /// As for `admit`.
    #[inline(always)]
    pub fn admit_before(
        &mut self,
        tick: T::Tick,
        following: impl IntoIterator<Item = T::Tick>,
    ) -> Result<T::Tick, Error> {
        let working = self.state.try_admit(tick);
        working.map_or_else(|| self.state.admit(tick, &self.limit, Some(&mut following.into_iter())), Ok)
    }

    /// [`admit`](Clock::admit), for [`push_at`](crate::Operator::push_at). It refuses nothing.
    #[inline(always)]
    pub fn follow(&mut self, tick: T::Tick) -> T::Tick {
        self.state.try_admit(tick).unwrap_or_else(|| self.state.follow(tick, &self.limit))
    }

    /// Moves the clock, however far. An earlier time does nothing.
    #[inline(always)]
    pub fn advance(&mut self, tick: T::Tick) {
        if self.state.try_admit(tick).is_none() {
            self.state.advance(tick, &self.limit);
        }
    }

    /// Checks a time against the clock alone, and changes nothing. Since it cannot learn that the stream has moved on,
    /// it holds a time only to a limit that was [set](Clock::set_max_jump).
    ///
    /// # Errors
    /// As for `admit`.
    #[inline]
    pub fn check(&self, tick: T::Tick) -> Result<(), Error> {
        let is_limited = !self.limit.is_default && self.now().is_some();
        let is_refused = tick < self.tick() || is_limited && tick.minus(self.tick()) > self.limit.ahead;
        if is_refused { Err(self.limit.refusal(self.tick(), tick)) } else { Ok(()) }
    }
}
