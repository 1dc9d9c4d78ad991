//! Spreads a keyed operator over the threads and processes of a [timely dataflow](timely).
//!
//! Each event has a *position*: its time, or for an operator without time, a number that the caller reads from it.
//! A worker's copy of the operator gets the events of its keys by position, once the frontier has passed them. Equal
//! positions go by the index of the worker that sent them, and then in the order sent.

mod failure;
mod inbox;
mod key_hash;
mod route;
mod shard;
mod stamps;

pub use failure::Failure;
pub use stamps::Stamps;

use crate::Keyed;
use crate::time::{NoTime, Time};
use shard::Link;
use std::cell::RefCell;
use std::rc::Rc;
use timely::ExchangeData;
use timely::dataflow::StreamVec;
use timely::dataflow::operators::Concat;
use timely::order::TotalOrder;

/// A dataflow timestamp that can order events: an integer or a `Duration`.
pub trait Position: Time + timely::progress::Timestamp + TotalOrder {}

impl<T: Time + timely::progress::Timestamp + TotalOrder> Position for T {}

/// Gives timely streams the methods [`matches`](DataflowMatches::matches) and
/// [`matches_by`](DataflowMatches::matches_by). Every worker calls them with a copy of the same operator.
pub trait DataflowMatches<'scope, T: Position, E> {
    /// Runs an operator that has a time, with the frontier as its clock.
    ///
    /// Send each event at a timestamp that is not after its time; one sent later comes back as a [`Failure`]. When the
    /// input closes, every copy advances to the latest time of any event, and finishes.
    fn matches<O>(self, operator: O) -> Matched<'scope, T, E, O::Output>
    where
        O: Keyed<Input<'static> = E> + 'static,
        T: Stamps<O::Time>;

    /// Runs an operator that has no time, over the events in the order of `position`, such as a sequence number.
    ///
    /// Send each event at a timestamp that is not after its position; one sent later comes back as a [`Failure`].
    fn matches_by<O>(self, operator: O, position: impl Fn(&E) -> T + 'static) -> Matched<'scope, T, E, O::Output>
    where
        O: Keyed<Input<'static> = E, Time = NoTime> + 'static;
}

impl<'scope, T: Position, E: ExchangeData> DataflowMatches<'scope, T, E> for StreamVec<'scope, T, E> {
    fn matches<O>(self, operator: O) -> Matched<'scope, T, E, O::Output>
    where
        O: Keyed<Input<'static> = E> + 'static,
        T: Stamps<O::Time>,
    {
        spread(self, operator, |operator, event| operator.time_of(event).map(|time| stamps::tick::<T>(time)))
    }

    fn matches_by<O>(self, operator: O, position: impl Fn(&E) -> T + 'static) -> Matched<'scope, T, E, O::Output>
    where
        O: Keyed<Input<'static> = E, Time = NoTime> + 'static,
    {
        spread(self, operator, move |_, event| Some(position(event).to_tick()))
    }
}

type WithErrors<'scope, T, Record, E> = (StreamVec<'scope, T, Record>, StreamVec<'scope, T, Failure<E>>);

fn spread<'scope, T: Position, E: ExchangeData, O: Keyed<Input<'static> = E> + 'static>(
    events: StreamVec<'scope, T, E>,
    operator: O,
    position: impl Fn(&O, &E) -> Option<T::Tick> + 'static,
) -> Matched<'scope, T, E, O::Output> {
    let (operator, link) = (Rc::new(RefCell::new(operator)), Rc::new(Link::default()));
    let (parcels, late) = route::route(events, Rc::clone(&operator), position);
    let (outputs, errors) = shard::run(parcels, operator, Rc::clone(&link));
    Matched { outputs, errors: errors.concat(late), link }
}

/// The two streams that an operator gives, for events `E` and outputs `Out`.
#[must_use = "read both `outputs` and `errors`"]
pub struct Matched<'scope, T: Position, E, Out> {
    /// The outputs, each on the worker that has its key, at a timestamp that is not after the event or the instant
    /// that brought it.
    pub outputs: StreamVec<'scope, T, Out>,
    /// Every error. Its frontier always keeps up with that of the input, so a probe here can pace the source.
    pub errors: StreamVec<'scope, T, Failure<E>>,
    link: Rc<Link<T>>,
}

impl<'scope, T: Position, E, Out: ExchangeData + Clone> Matched<'scope, T, E, Out> {
    /// Exchanges the outputs by the key of `next`, and runs it over them in the order of their own times.
    ///
    /// From here on the frontier of `outputs` is the [earliest time](crate::Operator::output_floor) that an output may
    /// still carry, so it can trail that of the input. Punctuation is not passed on.
    pub fn then<O>(&self, next: O) -> Matched<'scope, T, Out, O::Output>
    where
        O: Keyed<Input<'static> = Out> + 'static,
        T: Stamps<O::Time>,
    {
        self.joined(self.outputs.clone().matches(next))
    }

    /// As [`then`](Matched::then), for a `next` that has no time.
    pub fn then_by<O>(&self, next: O, position: impl Fn(&Out) -> T + 'static) -> Matched<'scope, T, Out, O::Output>
    where
        O: Keyed<Input<'static> = Out, Time = NoTime> + 'static,
    {
        self.joined(self.outputs.clone().matches_by(next, position))
    }

    fn joined<Next>(&self, next: Matched<'scope, T, Out, Next>) -> Matched<'scope, T, Out, Next> {
        self.link.followers.borrow_mut().push(Rc::clone(&next.link));
        next
    }
}
