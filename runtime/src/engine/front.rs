//! The matcher's clock, in front of a core that knows only working ticks.

use super::{Carries, Engine, Pattern, TickOf};
use crate::error::FirstError;
use crate::time::{JumpLimit, Tick, Time};
use crate::{Error, Sink};

#[derive(Clone, Copy)]
pub struct WorkingClock<T: Time>(T::Tick);

impl<T: Time> Default for WorkingClock<T> {
    fn default() -> Self {
        Self(Tick::ZERO)
    }
}

impl<T: Time> WorkingClock<T> {
    pub fn tick(&self) -> T::Tick {
        self.0
    }

    pub fn advance(&mut self, tick: T::Tick) {
        self.0 = self.0.max(tick);
    }
}

impl<P: Pattern> Engine<P> {
    /// See [`Operator::push_to`](crate::Operator::push_to).
    #[inline]
    pub fn push(&mut self, input: &P::Input<'_>, sink: &mut impl Sink<P::Output>) -> Result<(), Error> {
        let tick = self.tick_of(input).map(|tick| self.front.admit(tick)).transpose()?;
        self.push_working(input, tick, sink)
    }

    /// See [`Operator::push_before`](crate::Operator::push_before).
    #[inline]
    pub fn push_before<'a>(
        &mut self,
        input: &P::Input<'a>,
        following: &[&P::Input<'a>],
        sink: &mut impl Sink<P::Output>,
    ) -> Result<(), Error> {
        let following: Vec<_> = following.iter().filter_map(|next| self.tick_of(next)).collect();
        let tick = self.tick_of(input).map(|tick| self.front.admit_before(tick, following)).transpose()?;
        self.push_working(input, tick, sink)
    }

    /// See [`Operator::push_at`](crate::Operator::push_at).
    #[inline]
    pub fn push_at(
        &mut self,
        input: &P::Input<'_>,
        tick: TickOf<P>,
        sink: &mut impl Sink<P::Output>,
    ) -> Result<(), Error> {
        let tick = P::RULES.is_timed().then(|| self.front.follow(tick));
        self.push_working(input, tick, sink)
    }

    /// See [`Operator::advance_clock_to`](crate::Operator::advance_clock_to).
    pub fn advance(&mut self, time: P::Time, sink: &mut impl Sink<P::Output>) -> Result<(), Error> {
        self.front.advance(time.to_tick());
        let mut errors = self.catch_up(self.front.state.working_now(), sink);
        errors.note(self.advance_core(self.front.state.working_now(), sink));
        errors.after(FirstError::default(), 0)
    }

    /// See [`Operator::next_deadline`](crate::Operator::next_deadline).
    pub fn next_deadline(&self) -> Option<P::Time> {
        self.front.state.time_at(self.next_working_deadline()?)
    }

    /// See [`Operator::now`](crate::Operator::now).
    pub fn now(&self) -> Option<P::Time> {
        self.front.now()
    }

    /// See [`Operator::jump_limit`](crate::Operator::jump_limit).
    pub fn jump_limit(&self) -> JumpLimit<P::Time> {
        self.front.limit()
    }

    /// See [`Operator::max_output_age`](crate::Operator::max_output_age).
    pub fn max_output_age(&self) -> u128 {
        match P::RULES.carries {
            Carries::Now => 0,
            _ if P::RULES.has_within && !P::RULES.is_greedy => self.core.workshop.spans.within.into(),
            _ => u128::MAX,
        }
    }

    #[inline]
    fn tick_of(&self, input: &P::Input<'_>) -> Option<TickOf<P>> {
        if P::RULES.is_timed() { self.time_of(input).map(Time::to_tick) } else { None }
    }

    #[inline]
    fn catch_up(&mut self, tick: TickOf<P>, sink: &mut impl Sink<P::Output>) -> FirstError {
        let mut errors = FirstError::default();
        while P::RULES.needs_timers()
            && tick > self.core.wake_at
            && let Some(due) = self.next_working_deadline().filter(|&due| due <= tick && due > self.core.clock.tick())
        {
            sink.set_instant(self.front.state.to_event(due.minus(Tick::ONE)).into());
            errors.note(self.advance_core(due, sink));
        }
        self.core.move_clock(&self.params, tick);
        sink.set_instant(self.front.tick().into());
        self.core.prepared.release(&mut super::report::Direct(sink));
        errors
    }

    #[inline]
    fn push_working(
        &mut self,
        input: &P::Input<'_>,
        tick: Option<TickOf<P>>,
        sink: &mut impl Sink<P::Output>,
    ) -> Result<(), Error> {
        let errors = tick.map(|tick| self.catch_up(tick, sink)).unwrap_or_default();
        let mut own = FirstError::default();
        own.note(self.push_now(input, sink));
        errors.after(own, 1)
    }
}
