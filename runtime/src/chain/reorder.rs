//! Puts events that are a little out of order back in order.

use super::buffer::Buffer;
use super::relay::{Relay, Trouble};
use crate::time::{Clock, Span, Tick, Time, Unit};
use crate::{Error, Keyed, Operator, Progress, Sink};
use std::fmt;
use std::hash::Hasher;

/// An operator behind a buffer that sorts its events. See [`Operator::reorder`].
#[derive(Clone)]
pub struct Reorder<O: Operator> {
    inner: O,
    span: <O::Time as Time>::Tick,
    /// The latest time seen.
    clock: Clock<O::Time>,
    /// The inner operator's clock, `span` behind ours. Every held event is after it, and an event before it is late.
    released: Clock<O::Time>,
    buffer: Buffer<<O::Time as Time>::Tick, O::Input<'static>>,
}

impl<O: Operator> Reorder<O> {
    #[track_caller]
    pub(crate) fn new(inner: O, span: impl Span<O::Time>) -> Self {
        let clock = Clock::new(O::UNIT);
        Self {
            span: span.ticks(O::UNIT),
            clock: clock.with_max_jump(inner.max_jump()),
            released: clock,
            inner,
            buffer: Buffer::new(),
        }
    }

    /// Holds at most `limit` events and punctuations, instead of 1,000,000. One more is [`Error::BufferFull`].
    #[must_use]
    pub fn with_max_buffered(mut self, limit: usize) -> Self {
        self.buffer.limit = limit;
        self
    }

    /// Refuses an event that is more than `span` ahead of the latest time seen, as [`Error::TooFarAhead`]. Otherwise
    /// one corrupt timestamp makes all later events late.
    ///
    /// By default, the limit is the inner matcher's.
    ///
    /// # Panics
    /// If `span` is a `Duration` and the time is an integer with no unit.
    #[must_use]
    #[track_caller]
    pub fn with_max_jump(mut self, span: impl Span<O::Time>) -> Self {
        self.clock.set_max_jump(span);
        self
    }

    /// How many events and punctuations are held.
    pub fn buffered(&self) -> usize {
        self.buffer.len()
    }

    /// The operator behind the buffer.
    pub fn inner(&self) -> &O {
        &self.inner
    }

    /// The operator behind the buffer, as for `clear_partition`.
    pub fn inner_mut(&mut self) -> &mut O {
        &mut self.inner
    }

    /// Moves the clock, and releases the events that are now `span` old.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn move_clock(&mut self, tick: <O::Time as Time>::Tick, sink: &mut impl Sink<O::Output>) -> Trouble {
        self.clock.advance(tick);
        let due = tick.minus(self.span).max(self.released.tick());
        let Some(time) = O::Time::from_tick(due).or_else(|| first_time(due, tick)) else { return Trouble::default() };
        self.released.advance(time.to_tick());
        let mut relay = Relay::new(&mut self.inner, sink);
        self.buffer.release_until(self.released.tick(), &mut relay);
        relay.advance_to(time);
        relay.trouble
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check_room(&self) -> Result<(), Error> {
        let limit = self.buffer.limit;
        if self.buffer.len() < limit { Ok(()) } else { Err(Error::BufferFull { limit, progress: Progress::default() }) }
    }
}

/// The first time of a type, which lies after the tick `invalid` and not after `valid`. A span can reach back beyond it.
#[cold]
fn first_time<T: Time>(mut invalid: T::Tick, mut valid: T::Tick) -> Option<T> {
    while valid.minus(invalid) > Tick::ONE {
        let middle = invalid.plus(Tick::narrow(valid.minus(invalid).into() / 2));
        *(if T::from_tick(middle).is_some() { &mut valid } else { &mut invalid }) = middle;
    }
    T::from_tick(valid)
}

impl<O, E> Operator for Reorder<O>
where
    O: for<'a> Operator<Input<'a> = E>,
    E: Clone,
{
    type Input<'a> = E;
    type Output = O::Output;
    type Time = O::Time;
    const UNIT: Option<Unit> = O::UNIT;

    #[inline]
    fn push_to(&mut self, event: &E, sink: &mut impl Sink<O::Output>) -> Result<(), Error> {
        let Some(tick) = self.inner.time_of(event).map(Time::to_tick) else {
            return self.inner.push_to(event, sink);
        };
        let mut from_released = Trouble::default();
        if tick >= self.clock.tick() {
            self.clock.check(tick)?;
            from_released = self.move_clock(tick, sink);
        }
        let own = if tick > self.released.tick() {
            Trouble::of(self.check_room().map(|()| self.buffer.hold(tick, || event.clone())))
        } else {
            Trouble::of(self.released.check(tick).and_then(|()| self.inner.push_to(event, sink)))
        };
        from_released.after(own, 1)
    }

    fn advance_clock_to(&mut self, time: O::Time, sink: &mut impl Sink<O::Output>) -> Result<(), Error> {
        self.move_clock(time.to_tick().max(self.clock.tick()), sink).after(Trouble::default(), 0)
    }

    fn punctuate_to(&mut self, sink: &mut impl Sink<O::Output>) -> Result<(), Error> {
        if self.buffer.is_empty() {
            return self.inner.punctuate_to(sink);
        }
        self.check_room().map(|()| self.buffer.hold_punctuation(self.buffer.last_tick()))
    }

    fn finish_to(&mut self, sink: &mut impl Sink<O::Output>) -> Result<(), Error> {
        let mut relay = Relay::new(&mut self.inner, sink);
        self.buffer.release_all(&mut relay);
        if let Some(now) = self.clock.now() {
            self.released.advance(now.to_tick());
            relay.advance_to(now);
        }
        relay.finish();
        relay.trouble.after(Trouble::default(), 0)
    }

    fn next_deadline(&self) -> Option<O::Time> {
        self.buffer.deadline(self.inner.next_deadline(), self.span.into())
    }

    #[inline]
    fn time_of(&self, event: &E) -> Option<O::Time> {
        self.inner.time_of(event)
    }

    #[inline]
    fn output_floor(&mut self) -> Option<O::Time> {
        self.inner.output_floor().or_else(|| self.released.now())
    }

    fn floor_lag(&self) -> u128 {
        self.inner.floor_lag().saturating_add(self.span.into())
    }
}

impl<O, E> Keyed for Reorder<O>
where
    O: Keyed + for<'a> Operator<Input<'a> = E>,
    E: Clone,
{
    #[inline]
    fn hash_key(&self, event: &E, hasher: &mut impl Hasher) {
        self.inner.hash_key(event, hasher);
    }
}

impl<O: Operator + fmt::Debug> fmt::Debug for Reorder<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Reorder");
        fields.field("inner", &self.inner).field("clock", &self.clock.now()).field("buffered", &self.buffered());
        fields.finish_non_exhaustive()
    }
}
