//! Puts events that are a little out of order back in order.

mod by_key;
mod queue;
#[cfg(feature = "serde")]
mod snapshot;
mod ties;

pub use ties::{ByArrival, ByKey, TieOrder};

use super::buffer::{DEFAULT_LIMIT, Item, check_room, delayed};
use super::relay::TickOf;
use crate::error::FirstError;
use crate::time::{JumpLimit, Span, Tick, Time, Unit, earlier_by};
use crate::{Error, Keyed, Operator, Sink};
use by_key::KeyQueues;
use queue::{Call, Queue, Settings};
use std::fmt;
use std::hash::Hasher;

/// An operator behind a buffer that sorts its events. See [`Operator::reorder`].
#[derive(Clone)]
pub struct Reorder<O: Operator, Ties = ByArrival> {
    inner: O,
    state: State<O::Time, O::Input<'static>>,
    settings: Settings<O::Time, Ties>,
    buffered: usize,
    refused: Vec<(O::Input<'static>, Error)>,
}

#[derive(Clone)]
struct State<T: Time, E> {
    /// Where each key has a clock, this has no events, and only `advance_to` moves its clock.
    shared: Queue<T, E>,
    keys: KeyQueues<T, E>,
}

impl<O: Operator> Reorder<O> {
    #[track_caller]
    pub(crate) fn new(inner: O, span: impl Span<O::Time>) -> Self {
        let span = span.ticks(O::UNIT.or(inner.jump_limit().unit()));
        let limit = inner.jump_limit().with_disorder(span);
        Self {
            inner,
            state: State { shared: Queue::default(), keys: KeyQueues::default() },
            settings: Settings { span, limit, max_buffered: DEFAULT_LIMIT, ties: ByArrival },
            buffered: 0,
            refused: Vec::new(),
        }
    }

    /// Passes events of equal time on in the order of `key`, such as a serial number, and not of arrival. For that it
    /// holds each one step of the time type longer, until no more of its time can come.
    pub fn ties_by<K: Ord, F: Fn(&O::Input<'static>) -> K>(self, key: F) -> Reorder<O, ByKey<F>> {
        let Self { inner, state, settings: Settings { span, limit, max_buffered, .. }, buffered, refused } = self;
        Reorder { inner, state, settings: Settings { span, limit, max_buffered, ties: ByKey(key) }, buffered, refused }
    }
}

impl<O: Operator, Ties> Reorder<O, Ties> {
    /// Holds at most `limit` events and punctuations, instead of 1,000,000. One more is [`Error::BufferFull`].
    #[must_use]
    pub fn with_max_buffered(mut self, limit: usize) -> Self {
        self.settings.max_buffered = limit;
        self
    }

    /// Doubts an event that is more than `span` ahead of the latest time seen. By default, the limit is the inner
    /// operator's plus the span of the disorder.
    ///
    /// # Panics
    /// If `span` is a `Duration` and the time is an integer with no unit.
    #[must_use]
    #[track_caller]
    pub fn with_max_jump(mut self, span: impl Span<O::Time>) -> Self {
        self.settings.limit.set(span);
        self.settings.limit = self.settings.limit.with_lateness(self.settings.span);
        self.state.shared.clock.forget_limit();
        self
    }

    /// How many events and punctuations are held.
    pub fn buffered(&self) -> usize {
        self.buffered
    }

    /// The held events that were refused in the end, each with its error: by the operator on their release, or because
    /// nothing bore out their time. They are those of the last call that failed for a held event.
    pub fn refused(&self) -> &[(O::Input<'static>, Error)] {
        &self.refused
    }

    /// Takes the [`refused`](Reorder::refused) events.
    pub fn take_refused(&mut self) -> Vec<(O::Input<'static>, Error)> {
        std::mem::take(&mut self.refused)
    }

    /// The operator behind the buffer.
    pub fn inner(&self) -> &O {
        &self.inner
    }

    /// The operator behind the buffer, as for `clear_partition`.
    pub fn inner_mut(&mut self) -> &mut O {
        &mut self.inner
    }
}

impl<O, E, Ties> Reorder<O, Ties>
where
    O: for<'a> Operator<Input<'a> = E>,
    E: Clone,
    Ties: TieOrder<E>,
{
    /// Runs the body of one call, which consumes `consumed` events unless it fails itself.
    #[inline(always)]
    fn call<S>(
        &mut self,
        sink: &mut S,
        consumed: usize,
        body: impl FnOnce(&mut Call<'_, O, E, Ties, S>, &mut State<O::Time, E>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self { inner, state, settings, buffered, refused } = self;
        let mut call = Call { inner, sink, settings, buffered, refused, errors: FirstError::default() };
        let mut own = FirstError::default();
        own.note(body(&mut call, state));
        call.errors.after(own, consumed)
    }

    /// Has `take` give an event to its queue. One that the operator ignores goes straight there.
    #[inline(always)]
    fn with_queue<S: Sink<O::Output>>(
        &mut self,
        event: &E,
        sink: &mut S,
        take: impl FnOnce(&mut Call<'_, O, E, Ties, S>, &mut Queue<O::Time, E>, TickOf<O>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(tick) = self.inner.time_of(event).map(Time::to_tick) else {
            return self.inner.push_to(event, sink);
        };
        self.call(sink, 1, |call, State { shared, keys }| {
            if O::CLOCK_PER_KEY {
                keys.with_queue(call, (event, tick), shared.clock.now(), |call, queue| take(call, queue, tick))
            } else {
                take(call, shared, tick)
            }
        })
    }
}

impl<O, E, Ties> Operator for Reorder<O, Ties>
where
    O: for<'a> Operator<Input<'a> = E>,
    E: Clone,
    Ties: TieOrder<E>,
{
    type Input<'a> = E;
    type Output = O::Output;
    type Time = O::Time;
    const UNIT: Option<Unit> = O::UNIT;
    const TAKES_ANY_ORDER: bool = true;
    const CLOCK_PER_KEY: bool = O::CLOCK_PER_KEY;
    const GIVES_EDGES: bool = O::GIVES_EDGES;

    #[inline]
    fn push_to(&mut self, event: &E, sink: &mut impl Sink<O::Output>) -> Result<(), Error> {
        self.with_queue(event, sink, |call, queue, tick| call.take(queue, event, tick, None))
    }

    #[inline]
    fn push_before<'a>(
        &mut self,
        event: &Self::Input<'a>,
        following: &[&Self::Input<'a>],
        sink: &mut impl Sink<O::Output>,
    ) -> Result<(), Error> {
        self.with_queue(event, sink, |call, queue, tick| call.take(queue, event, tick, Some(following)))
    }

    /// The event goes by its own time. The instant only bears that out.
    #[inline]
    fn push_at(&mut self, event: &E, instant: TickOf<O>, sink: &mut impl Sink<O::Output>) -> Result<(), Error> {
        self.with_queue(event, sink, |call, queue, tick| {
            if queue.clock.is_far_ahead_of(instant.max(tick), &call.settings.limit) {
                queue.clock.follow(instant, &call.settings.limit);
                call.start_over(queue);
            }
            call.move_clock(queue, instant.min(tick));
            call.take(queue, event, tick, None)
        })
    }

    #[inline]
    fn advance_clock_to(&mut self, time: O::Time, sink: &mut impl Sink<O::Output>) -> Result<(), Error> {
        self.call(sink, 0, |call, State { shared, keys }| {
            call.move_clock(shared, time.to_tick());
            if !O::CLOCK_PER_KEY {
                call.catch_up(shared);
                return Ok(());
            }
            let due = earlier_by(time, call.settings.span.into());
            if !(Ties::SORTS && due.to_tick() == Tick::ZERO) {
                keys.release_until(call, due.to_tick().minus(Tick::narrow(Ties::SORTS.into())));
            }
            call.errors.note(call.inner.advance_clock_to(due, call.sink));
            Ok(())
        })
    }

    fn punctuate_to(&mut self, sink: &mut impl Sink<O::Output>) -> Result<(), Error> {
        self.call(sink, 0, |call, State { shared, keys }| {
            if O::CLOCK_PER_KEY {
                // The keys have no common time at which it could wait.
                keys.release_all(call);
            }
            call.settle_doubts(shared, true);
            if shared.held.is_empty() {
                return call.inner.punctuate_to(call.sink);
            }
            check_room(*call.buffered, call.settings.max_buffered)?;
            *call.buffered += 1;
            shared.held.hold_last(Item::Punctuation);
            Ok(())
        })
    }

    fn finish_to(&mut self, sink: &mut impl Sink<O::Output>) -> Result<(), Error> {
        self.call(sink, 0, |call, State { shared, keys }| {
            if O::CLOCK_PER_KEY {
                keys.release_all(call);
            }
            call.settle_doubts(shared, true);
            call.release_until(shared, Tick::MAX);
            shared.held = Default::default();
            if let Some(now) = shared.clock.now() {
                call.release_before(shared, now.to_tick());
                call.errors.note(call.inner.advance_clock_to(now, call.sink));
            }
            call.errors.note(call.inner.finish_to(call.sink));
            Ok(())
        })
    }

    fn next_deadline(&self) -> Option<O::Time> {
        let State { shared, keys } = &self.state;
        let doubted = shared.doubted.iter().filter_map(|event| Some(self.inner.time_of(event)?.to_tick()));
        let held = doubted.filter(|&tick| tick > shared.clock.latest()).chain(shared.held.first()).chain(keys.first());
        let release = held.min().map(|tick| tick.plus(Tick::narrow(Ties::SORTS.into())));
        let due = release.into_iter().chain(self.inner.next_deadline().map(Time::to_tick)).min()?;
        delayed(due, self.settings.span.into())
    }

    #[inline]
    fn time_of(&self, event: &E) -> Option<O::Time> {
        self.inner.time_of(event)
    }

    #[inline]
    fn now(&self) -> Option<O::Time> {
        self.inner.now().or_else(|| Some(earlier_by(self.state.shared.clock.now()?, self.settings.span.into())))
    }

    fn clock_lag(&self) -> u128 {
        self.inner.clock_lag().saturating_add(self.settings.span.into())
    }

    fn max_output_age(&self) -> u128 {
        self.inner.max_output_age()
    }

    #[inline]
    fn output_floor(&mut self) -> Option<O::Time> {
        self.inner.output_floor().or_else(|| Some(earlier_by(self.now()?, self.max_output_age())))
    }

    fn count_runs(&mut self) {
        self.inner.count_runs();
    }

    fn run_count(&self) -> usize {
        self.inner.run_count()
    }

    fn jump_limit(&self) -> JumpLimit<O::Time> {
        self.settings.limit
    }

    #[inline]
    fn shares_clock(&self, event: &E, other: &E) -> bool {
        self.inner.shares_clock(event, other)
    }

    #[inline]
    fn hash_clock(&self, event: &E, hasher: &mut impl Hasher) {
        self.inner.hash_clock(event, hasher);
    }
}

impl<O, E, Ties> Keyed for Reorder<O, Ties>
where
    O: Keyed + for<'a> Operator<Input<'a> = E>,
    E: Clone,
    Ties: TieOrder<E>,
{
    #[inline]
    fn hash_key(&self, event: &E, hasher: &mut impl Hasher) {
        self.inner.hash_key(event, hasher);
    }
}

impl<O: Operator + fmt::Debug, Ties> fmt::Debug for Reorder<O, Ties> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Reorder");
        fields.field("inner", &self.inner).field("clock", &self.state.shared.clock.now());
        fields.field("buffered", &self.buffered).finish_non_exhaustive()
    }
}
