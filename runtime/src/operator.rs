//! The one trait that matchers and stream operators share.

use crate::chain::{Filter, Map, Reorder, SharedTime, Then};
use crate::sink::Callback;
use crate::time::{Span, Time, Timestamp, Unit};
use crate::{Error, Sink};
use std::hash::Hasher;

/// Turns a stream of events into a stream of outputs.
///
/// Callers use the methods that take a closure. An operator of your own needs the three types and
/// [`push_to`](Operator::push_to); one that holds outputs back also needs the other `_to` methods and
/// [`output_floor`](Operator::output_floor).
pub trait Operator {
    /// The event type, which may borrow.
    type Input<'a>;
    /// What the operator emits.
    type Output;
    /// The type of its event time, or [`NoTime`](crate::time::NoTime).
    type Time: Time;
    /// What one step of [`Time`](Operator::Time) stands for, where that is known.
    const UNIT: Option<Unit> = <Self::Time as Time>::UNIT;

    /// Whether outputs come only with events, at most one with each, and its floor is its clock. Such an operator tells
    /// its sink the time of an event before its output.
    #[doc(hidden)]
    const IS_PROMPT: bool = false;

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

    /// The earliest time that a future output may carry, or `None` while that is unknown. It never decreases.
    ///
    /// A later operator's clock follows this, so that delayed outputs do not arrive late there.
    fn output_floor(&mut self) -> Option<Self::Time> {
        None
    }

    /// How many ticks [`output_floor`](Operator::output_floor) trails the clock by even when nothing is held back, as
    /// it does behind `reorder`. A chain adds this to the deadlines of its later stages.
    fn floor_lag(&self) -> u128 {
        0
    }

    /// The limit set by `with_max_jump`, in ticks. [`reorder`](Operator::reorder) takes it over, since it then moves the clock.
    fn max_jump(&self) -> Option<u128> {
        None
    }

    /// How many more events it is sure to take without an error, with punctuation changing nothing. If it has a time,
    /// they must be in order, from `since` on.
    #[doc(hidden)]
    fn sure_intake(&self, _since: Option<Self::Time>) -> usize {
        0
    }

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
    /// If both have a time, `next` gets the outputs in the order of their own times, each as soon as no earlier one can
    /// come, and its clock follows [`output_floor`](Operator::output_floor). Both must then have the same time type and
    /// unit, or the program does not build.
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
}

/// An operator whose events fall into partitions that never affect each other, so that copies of it can share a stream.
pub trait Keyed: Operator {
    /// Feeds the event's key to `hasher`; nothing, if the operator has only one partition.
    fn hash_key(&self, event: &Self::Input<'_>, hasher: &mut impl Hasher);
}

/// Fewer events than this are fastest one at a time.
pub(crate) const SHORT_BATCH: usize = 24;

/// A batch, one event at a time.
#[inline(always)]
pub(crate) fn push_each<O: Operator + ?Sized>(
    operator: &mut O,
    events: &[O::Input<'_>],
    sink: &mut impl Sink<O::Output>,
) -> Result<usize, Error> {
    for (index, event) in events.iter().enumerate() {
        operator.push_to(event, sink).map_err(|error| error.after(index))?;
        if sink.wants_stop() {
            return Ok(index + 1);
        }
    }
    Ok(events.len())
}
