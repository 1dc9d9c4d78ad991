//! The one trait that matchers and stream operators share.

use crate::sink::Callback;
use crate::time::{Time, Unit};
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

    /// Takes one event.
    ///
    /// # Errors
    /// If the event is late or past a limit, or an aggregate overflows.
    #[inline(always)]
    fn push(&mut self, event: &Self::Input<'_>, emit: impl FnMut(Self::Output)) -> Result<(), Error> {
        self.push_to(event, &mut Callback(emit))
    }

    /// Takes a slice of events: the same outputs as [`push`](Operator::push) in the same order, faster.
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
        for (index, event) in events.iter().enumerate() {
            self.push_to(event, sink).map_err(|error| error.after(index))?;
            if sink.wants_stop() {
                return Ok(index + 1);
            }
        }
        Ok(events.len())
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
}

/// An operator whose events fall into partitions that never affect each other, so that copies of it can share a stream.
pub trait Keyed: Operator {
    /// Feeds the event's key to `hasher`; nothing, if the operator has only one partition.
    fn hash_key(&self, event: &Self::Input<'_>, hasher: &mut impl Hasher);
}
