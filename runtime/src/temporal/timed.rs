//! An operator's state behind its clock.
//!
//! Lifetimes are kept in event ticks, since outputs carry them. So when the clock goes back because a corrupt time had
//! set it, the state starts afresh, and the old one is set aside until it is clear which of the two times was right.

use super::Interval;
use super::interval::instant_after;
use crate::processor::seldom;
use crate::time::{Clock, Tick, Time, Timing};
use crate::{Error, Sink};

/// What an operator remembers.
pub(super) trait Memory<T: Time> {
    /// One that remembers nothing, with the same settings.
    #[must_use]
    fn fresh(&self) -> Self;

    /// Frees what has ended, while no event comes.
    fn tidy(&mut self, now: T::Tick);

    /// The last tick at which time brings no work.
    fn quiet_until(&self) -> T::Tick;

    /// The earliest start of an output that it holds back.
    fn earliest_held(&mut self) -> Option<T::Tick> {
        None
    }
}

/// The outputs that time brings from what an operator remembers.
pub(super) trait Release<T: Time, Output>: Memory<T> {
    /// Does what must be done before an event at `now`.
    fn catch_up(&mut self, now: T::Tick, sink: &mut impl Sink<Output>);

    /// Emits all that it holds back.
    fn flush(self, sink: &mut impl Sink<Output>);
}

#[derive(Clone)]
pub(super) struct Timed<T: Time, S> {
    pub clock: Clock<T>,
    pub state: S,
    /// The state at the clock's other time, while two are in dispute.
    pub aside: Option<Box<(T::Tick, S)>>,
}

impl<T: Time, S> Timed<T, S> {
    pub fn new(state: S) -> Self {
        Self { clock: Clock::new(T::UNIT), state, aside: None }
    }
}

impl<T: Time, S: Memory<T>> Timed<T, S> {
    /// Moves the clock and the state to an event.
    #[inline(always)]
    pub fn arrive<'e, P: 'e, Output>(
        &mut self,
        tick: T::Tick,
        timing: impl FnOnce() -> Timing<'e, Interval<T, P>, T>,
        sink: &mut impl Sink<Output>,
    ) -> Result<(), Error>
    where
        S: Release<T, Output>,
    {
        if self.clock.state.try_admit(tick).is_none() {
            seldom();
            // The sink stays out of the call, so that it can stay in registers.
            let abandoned = self.admit(tick, timing()).map_err(|error| *error)?;
            sink.set_instant(tick.into());
            if !sink.takes_edges() {
                for output in abandoned {
                    sink.emit(output);
                }
            }
        }
        self.state.catch_up(tick, sink);
        sink.set_instant(tick.into());
        Ok(())
    }

    /// Gives what was held back by a state that turned out to belong to a corrupt time.
    #[cold]
    fn admit<P, Output>(
        &mut self,
        tick: T::Tick,
        timing: Timing<'_, Interval<T, P>, T>,
    ) -> Result<Vec<Output>, Box<Error>>
    where
        S: Release<T, Output>,
    {
        let (before, Clock { state: clock, limit }) = (self.clock.tick(), &mut self.clock);
        if matches!(timing, Timing::At(_)) && tick < before && !clock.is_far_ahead_of(tick, limit) {
            return Err(limit.refusal(before, tick).into());
        }
        timing.admit(|next| Some(next.start()), clock, limit, tick)?;
        let is_disputed = clock.is_disputed();
        let abandoned = if tick < before {
            let fresh = self.state.fresh();
            let old = std::mem::replace(&mut self.state, fresh);
            if is_disputed { self.aside.replace(Box::new((before, old))).map(|aside| aside.1) } else { Some(old) }
        } else {
            self.aside.take_if(|_| !is_disputed).map(|aside| match *aside {
                (other, state) if tick >= other => std::mem::replace(&mut self.state, state),
                (_, state) => state,
            })
        };
        let mut outputs = Vec::new();
        abandoned.into_iter().for_each(|state| state.flush(&mut outputs));
        Ok(outputs)
    }

    #[inline]
    pub fn advance<Output>(&mut self, tick: T::Tick, sink: &mut impl Sink<Output>)
    where
        S: Release<T, Output>,
    {
        if tick >= self.clock.tick() && self.arrive::<(), _>(tick, || Timing::At(tick), sink).is_ok() {
            self.state.tidy(tick);
        }
    }

    pub fn finish<Output>(&mut self, sink: &mut impl Sink<Output>)
    where
        S: Release<T, Output>,
    {
        sink.set_instant(self.clock.tick().into());
        let fresh = self.state.fresh();
        std::mem::replace(&mut self.state, fresh).flush(sink);
        self.aside.take().into_iter().for_each(|aside| aside.1.flush(sink));
    }

    #[inline]
    pub fn next_deadline(&self) -> Option<T> {
        instant_after(self.state.quiet_until())
    }

    #[inline]
    pub fn floor(&mut self) -> Option<T> {
        match self.state.earliest_held() {
            Some(start) if start < self.clock.tick() => T::from_tick(start),
            _ => self.clock.now(),
        }
    }
}

impl<T: Time, S> std::fmt::Debug for Timed<T, S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Timed").field("clock", &self.clock.now()).finish_non_exhaustive()
    }
}

/// For an operator that remembers nothing.
#[derive(Clone)]
pub(super) struct Stateless;

impl<T: Time> Memory<T> for Stateless {
    fn fresh(&self) -> Self {
        Self
    }

    #[inline(always)]
    fn tidy(&mut self, _: T::Tick) {}

    #[inline(always)]
    fn quiet_until(&self) -> T::Tick {
        Tick::MAX
    }
}

impl<T: Time, Output> Release<T, Output> for Stateless {
    #[inline(always)]
    fn catch_up(&mut self, _: T::Tick, _: &mut impl Sink<Output>) {}

    fn flush(self, _: &mut impl Sink<Output>) {}
}

/// A sink that converts each output on its way to another. It keeps punctuation and edges to itself.
pub(super) struct Converting<'a, S, F>(pub &'a mut S, pub F);

impl<From, To, S: Sink<To>, F: Fn(From) -> To> Sink<From> for Converting<'_, S, F> {
    #[inline(always)]
    fn emit(&mut self, output: From) {
        self.0.emit((self.1)(output));
    }

    #[inline(always)]
    fn set_instant(&mut self, tick: u128) {
        self.0.set_instant(tick);
    }
}
