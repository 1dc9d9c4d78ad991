//! The one trait that matchers and stream operators share.

use crate::chain::{Filter, Map, Reorder, SharedTime, Then};
use crate::rules::Boxed;
use crate::sink::Callback;
use crate::time::{JumpLimit, LOOK_AHEAD, Span, Tick, Time, Timestamp, Unit};
use crate::{Edge, Error, Sink};
use std::hash::Hasher;

/// Turns a stream of events into a stream of outputs.
///
/// Callers use the methods that take a closure. An operator of your own needs the three types and
/// [`push_to`](Operator::push_to); the other methods have defaults that suit one without time, which holds nothing back.
pub trait Operator {
    /// The event type, which may borrow.
    type Input<'a>;
    /// What the operator emits.
    type Output;
    /// The type of its event time, or [`NoTime`](crate::time::NoTime).
    type Time: Time;
    /// What one step of [`Time`](Operator::Time) stands for, where that is known.
    const UNIT: Option<Unit> = <Self::Time as Time>::UNIT;

    /// Whether an earlier stage may pass on its outputs at once, through [`push_at`](Operator::push_at). If not, a chain
    /// first sorts them by [`time_of`](Operator::time_of).
    const TAKES_ANY_ORDER: bool = false;
    /// Whether each key has a clock of its own. See [`shares_clock`](Operator::shares_clock).
    const CLOCK_PER_KEY: bool = false;
    /// Whether, to a sink that takes edges, it gives every lifetime as it starts.
    #[doc(hidden)]
    const GIVES_EDGES: bool = false;
    #[doc(hidden)]
    const TAKES_EDGES: bool = false;

    /// Takes one event.
    ///
    /// # Errors
    /// If the event is late or past a limit, or an aggregate overflows.
    #[inline(always)]
    fn push(&mut self, event: &Self::Input<'_>, emit: impl FnMut(Self::Output)) -> Result<(), Error> {
        self.push_to(event, &mut Callback(emit))
    }

    /// Takes a slice of events: the same outputs as [`push`](Operator::push) in the same order, often faster.
    ///
    /// # Errors
    /// Stops at the first error, whose [`consumed`](Error::consumed) tells where to go on.
    #[inline]
    fn push_all(&mut self, events: &[Self::Input<'_>], emit: impl FnMut(Self::Output)) -> Result<(), Error> {
        self.push_all_to(events, &mut Callback(emit)).map(drop)
    }

    /// Moves the clock without an event. An earlier time does nothing.
    ///
    /// # Errors
    /// If an output that time brings overflows, or a later operator refuses it.
    fn advance_to(&mut self, time: Self::Time, emit: impl FnMut(Self::Output)) -> Result<(), Error> {
        self.advance_clock_to(time, &mut Callback(emit))
    }

    /// Takes a window punctuation.
    ///
    /// # Errors
    /// If an output that it releases overflows, or a later operator refuses it.
    fn punctuate(&mut self, emit: impl FnMut(Self::Output)) -> Result<(), Error> {
        self.punctuate_to(&mut Callback(emit))
    }

    /// Ends the input: releases what was held back, then forgets every partition. The clock stays.
    ///
    /// # Errors
    /// If an output that it releases overflows, or a later operator refuses it.
    fn finish(&mut self, emit: impl FnMut(Self::Output)) -> Result<(), Error> {
        self.finish_to(&mut Callback(emit))
    }

    /// The first instant at which [`advance_to`](Operator::advance_to) has work: an output, or memory to free.
    fn next_deadline(&self) -> Option<Self::Time> {
        None
    }

    /// [`push`](Operator::push), into a sink.
    ///
    /// # Errors
    /// As for `push`. The error counts the event as consumed or not.
    fn push_to(&mut self, event: &Self::Input<'_>, sink: &mut impl Sink<Self::Output>) -> Result<(), Error>;

    /// [`push_to`](Operator::push_to), by a caller who can look ahead: `following` may bear out a time that is in doubt.
    ///
    /// A caller first passes none, and after a refusal for its time tries again with up to
    /// [`LOOK_AHEAD`](crate::time::LOOK_AHEAD).
    ///
    /// # Errors
    /// As for `push`.
    #[inline(always)]
    fn push_before<'a>(
        &mut self,
        event: &Self::Input<'a>,
        _following: &[&Self::Input<'a>],
        sink: &mut impl Sink<Self::Output>,
    ) -> Result<(), Error> {
        self.push_to(event, sink)
    }

    /// [`push_to`](Operator::push_to), at an instant that an earlier stage vouches for instead of the event's own time.
    ///
    /// # Errors
    /// As for `push`, but that the instant is never late or too far ahead.
    #[inline(always)]
    fn push_at(
        &mut self,
        event: &Self::Input<'_>,
        _tick: <Self::Time as Time>::Tick,
        sink: &mut impl Sink<Self::Output>,
    ) -> Result<(), Error> {
        self.push_to(event, sink)
    }

    #[doc(hidden)]
    fn push_edge(&mut self, _: Edge, event: &Self::Input<'_>, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.push_to(event, sink)
    }

    /// [`push_all`](Operator::push_all), into a sink. Returns how many events were consumed: all of them, unless the
    /// sink [asked to stop](Sink::wants_stop).
    ///
    /// # Errors
    /// As for `push_all`.
    fn push_all_to(&mut self, events: &[Self::Input<'_>], sink: &mut impl Sink<Self::Output>) -> Result<usize, Error> {
        push_each(self, events, sink)
    }

    /// [`advance_to`](Operator::advance_to), into a sink.
    ///
    /// # Errors
    /// As for `advance_to`.
    fn advance_clock_to(&mut self, _time: Self::Time, _sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        Ok(())
    }

    /// [`punctuate`](Operator::punctuate), into a sink, which gets the punctuation in turn.
    ///
    /// # Errors
    /// As for `punctuate`.
    fn punctuate_to(&mut self, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        sink.emit_punctuation();
        Ok(())
    }

    /// [`finish`](Operator::finish), into a sink.
    ///
    /// # Errors
    /// As for `finish`.
    fn finish_to(&mut self, _sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        Ok(())
    }

    /// The time of an event, or `None` if the operator has no time or ignores this event.
    fn time_of(&self, _event: &Self::Input<'_>) -> Option<Self::Time> {
        None
    }

    /// The clock, once it is set: later outputs arise at or after this. Where each key has a clock, it is the one that
    /// only [`advance_to`](Operator::advance_to) moves.
    fn now(&self) -> Option<Self::Time> {
        None
    }

    /// How many ticks [`now`](Operator::now) trails the times that the operator is given, as it does behind `reorder`.
    fn clock_lag(&self) -> u128 {
        0
    }

    /// How many ticks older than its instant a time in an output can be, or `u128::MAX` if there is no bound.
    fn max_output_age(&self) -> u128 {
        0
    }

    /// The earliest time that a future output may carry, or `None` if the operator does not say. A later stage that
    /// needs its events in order gets them up to here.
    fn output_floor(&mut self) -> Option<Self::Time> {
        Some(crate::time::earlier_by(self.now()?, self.max_output_age()))
    }

    /// How far one event may move the clock. [`reorder`](Operator::reorder) takes this over.
    fn jump_limit(&self) -> JumpLimit<Self::Time> {
        JumpLimit::new(Self::UNIT, Tick::ZERO)
    }

    /// Has it keep a running count of its runs from now on, as a [set](mod@crate::rules) asks of its rules.
    fn count_runs(&mut self) {}

    /// How many runs it holds. After [`count_runs`](Operator::count_runs) this costs O(1), and a run that has expired may
    /// count until its partition has another event or no other run.
    fn run_count(&self) -> usize {
        0
    }

    /// Whether two events that have a time move the same clock.
    fn shares_clock(&self, _event: &Self::Input<'_>, _other: &Self::Input<'_>) -> bool {
        true
    }

    /// Feeds `hasher` something that is equal for events that [share a clock](Operator::shares_clock).
    fn hash_clock(&self, _event: &Self::Input<'_>, _hasher: &mut impl Hasher) {}

    /// Admits events that are up to `span` older than the latest time seen: holds each for that long, then passes them
    /// on in time order, and equal times in arrival order. An event older still is [`Error::Late`].
    ///
    /// Each event is cloned once. It costs O(1) if the input is nearly sorted, and at worst O(log n) for n held events.
    ///
    /// # Panics
    /// If `span` is a `Duration` and the time is an integer with no unit.
    #[track_caller]
    fn reorder(self, span: impl Span<Self::Time>) -> Reorder<Self>
    where
        Self: Sized,
        Self::Time: Timestamp,
        Self::Input<'static>: Clone,
    {
        Reorder::new(self, span)
    }

    /// Feeds this operator's outputs and punctuation to `next`.
    ///
    /// A matcher gets each output at once, at the instant at which it arose, and shares this operator's clock. An
    /// operator on lifetimes gets them in order of start. If both have a time, it must be of the same type and unit, or
    /// the program does not build.
    fn then<Next>(self, next: Next) -> Then<Self, Next>
    where
        Self: Sized,
        Next: Operator<Input<'static> = Self::Output>,
        Self::Time: SharedTime<Next::Time>,
    {
        Then::new(self, next)
    }

    /// Transforms each output. The function keeps no state, so partitions stay independent.
    fn map<T, F: Fn(Self::Output) -> T>(self, function: F) -> Map<Self, F>
    where
        Self: Sized,
    {
        Map::new(self, function)
    }

    /// Keeps the outputs that `predicate` accepts, and all punctuation.
    fn filter<F: Fn(&Self::Output) -> bool>(self, predicate: F) -> Filter<Self, F>
    where
        Self: Sized,
    {
        Filter::new(self, predicate)
    }

    /// Hides the operator's type, so that operators over one type of event can share a `Vec` or a field. Each call then
    /// costs an indirect call, and each output another.
    ///
    /// The type no longer tells the unit of an integer time, nor that each key has a clock, nor that an operator on
    /// lifetimes needs its events sorted. Where that matters, call `reorder` or `then` first.
    fn boxed<Event>(self) -> Boxed<Event, Self::Output, Self::Time>
    where
        Self: for<'a> Operator<Input<'a> = Event> + Sized + Send + 'static,
    {
        Boxed::new(self)
    }
}

/// An operator whose events fall into partitions that never affect each other, so that copies of it can share a stream.
pub trait Keyed: Operator {
    /// Feeds the event's key to `hasher`; nothing, if the operator has only one partition.
    fn hash_key(&self, event: &Self::Input<'_>, hasher: &mut impl Hasher);
}

/// A batch, one event at a time.
#[inline(always)]
pub(crate) fn push_each<O: Operator + ?Sized>(
    operator: &mut O,
    events: &[O::Input<'_>],
    sink: &mut impl Sink<O::Output>,
) -> Result<usize, Error> {
    for (index, event) in events.iter().enumerate() {
        push_first(operator, event, &events[index + 1..], sink).map_err(|error| error.after(index))?;
        if sink.wants_stop() {
            return Ok(index + 1);
        }
    }
    Ok(events.len())
}

/// One event of a batch.
#[inline(always)]
pub(crate) fn push_first<'a, O: Operator + ?Sized>(
    operator: &mut O,
    event: &O::Input<'a>,
    following: &[O::Input<'a>],
    sink: &mut impl Sink<O::Output>,
) -> Result<(), Error> {
    match operator.push_before(event, &[], sink) {
        Ok(()) => Ok(()),
        Err(refusal) => push_again(operator, refusal, event, following, sink),
    }
}

/// Gives a refused event a second try, if those that follow may bear out its time.
#[cold]
pub(crate) fn push_again<'a, 'b, O: Operator<Input<'a>: 'b> + ?Sized>(
    operator: &mut O,
    refusal: Error,
    event: &O::Input<'a>,
    following: impl IntoIterator<Item = &'b O::Input<'a>>,
    sink: &mut impl Sink<O::Output>,
) -> Result<(), Error> {
    if !operator.jump_limit().may_overturn(&refusal) {
        return Err(refusal);
    }
    let has_say = |next: &&O::Input<'a>| operator.time_of(next).is_some() && operator.shares_clock(event, next);
    let following: Vec<_> = following.into_iter().take(LOOK_AHEAD).filter(has_say).collect();
    if following.is_empty() { operator.push_to(event, sink) } else { operator.push_before(event, &following, sink) }
}
