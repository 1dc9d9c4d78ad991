//! Spreads a keyed operator over the threads and processes of a [timely dataflow](timely).
//!
//! Each event has a *position*: its time, or for an operator without time, a number that the caller reads from it.
//! A worker's copy of the operator gets the events of its keys by position, once the frontier has passed them. Equal
//! positions go by the index of the worker that sent them, and then in the order sent.

mod checkpoints;
mod ending;
mod failure;
mod inbox;
mod parcel;
mod route;
mod shard;
mod stage;
mod stamps;

pub use checkpoints::Checkpoints;
pub use failure::Failure;
pub use stage::{IntoStage, Stage};
pub use stamps::Stamps;

use crate::Keyed;
use crate::time::{NoTime, Time};
use shard::{Link, Source, Streams};
use std::cell::Cell;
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
    /// input closes, every copy advances to the latest time of any event that is no outlier, and finishes.
    fn matches<O>(self, operator: impl IntoStage<T, Operator = O>) -> Matched<'scope, T, E, O::Output>
    where
        O: Keyed<Input<'static> = E> + 'static,
        T: Stamps<O::Time>;

    /// Runs an operator that has no time, over the events in the order of `position`, such as a sequence number.
    ///
    /// Send each event at a timestamp that is not after its position; one sent later comes back as a [`Failure`].
    fn matches_by<O>(
        self,
        operator: impl IntoStage<T, Operator = O>,
        position: impl Fn(&E) -> T + 'static,
    ) -> Matched<'scope, T, E, O::Output>
    where
        O: Keyed<Input<'static> = E, Time = NoTime> + 'static;
}

impl<'scope, T: Position, E: ExchangeData> DataflowMatches<'scope, T, E> for StreamVec<'scope, T, E> {
    fn matches<O>(self, operator: impl IntoStage<T, Operator = O>) -> Matched<'scope, T, E, O::Output>
    where
        O: Keyed<Input<'static> = E> + 'static,
        T: Stamps<O::Time>,
    {
        let source = Source { gives_instants: false, is_relayed: false, end: None };
        spread(self, operator, source, |operator, event| (own_tick::<T, O>(operator, &event), event))
    }

    fn matches_by<O>(
        self,
        operator: impl IntoStage<T, Operator = O>,
        position: impl Fn(&E) -> T + 'static,
    ) -> Matched<'scope, T, E, O::Output>
    where
        O: Keyed<Input<'static> = E, Time = NoTime> + 'static,
    {
        let source = Source { gives_instants: false, is_relayed: false, end: None };
        spread(self, operator, source, move |_, event| (Some(position(&event).to_tick()), event))
    }
}

fn own_tick<T: Position, O: Keyed>(operator: &O, event: &O::Input<'_>) -> Option<T::Tick> {
    operator.time_of(event).map(stamps::tick::<T>)
}

fn spread<'scope, T: Position, Record: 'static, E: ExchangeData, O: Keyed<Input<'static> = E> + 'static>(
    records: StreamVec<'scope, T, Record>,
    operator: impl IntoStage<T, Operator = O>,
    source: Source<T>,
    locate: impl Fn(&O, Record) -> (Option<T::Tick>, E) + 'static,
) -> Matched<'scope, T, E, O::Output> {
    let stage = operator.into_stage();
    let link = Rc::new(Link { copy: Cell::new(None), needs_floor: Cell::new(false), end: Rc::default() });
    let (parcels, late) = route::route(records, Rc::clone(&stage.operator), locate);
    let Streams { outputs, relayed, errors } = shard::run(parcels, stage, source, Rc::clone(&link));
    Matched { outputs, errors: errors.concat(late), relayed, link, is_timed: O::Time::IS_TIME }
}

/// The two streams that an operator gives, for events `E` and outputs `Out`.
#[must_use = "read both `outputs` and `errors`"]
pub struct Matched<'scope, T: Position, E, Out> {
    /// The outputs, each on the worker that has its key, at a timestamp that is not after the event or the instant
    /// that brought it.
    pub outputs: StreamVec<'scope, T, Out>,
    /// Every error. Its frontier always keeps up with that of the input, so a probe here can pace the source.
    pub errors: StreamVec<'scope, T, Failure<E>>,
    relayed: StreamVec<'scope, T, (Option<T>, Out)>,
    link: Rc<Link<T, Out>>,
    is_timed: bool,
}

impl<'scope, T: Position, E, Out: ExchangeData + Clone> Matched<'scope, T, E, Out> {
    /// Exchanges the outputs by the key of `next`, and runs it over them as [`then`](crate::Operator::then) does: a
    /// matcher gets each at the instant at which it arose. Punctuation is not passed on.
    pub fn then<O>(&self, next: impl IntoStage<T, Operator = O>) -> Matched<'scope, T, Out, O::Output>
    where
        O: Keyed<Input<'static> = Out> + 'static,
        T: Stamps<O::Time>,
    {
        let source = self.source(O::TAKES_ANY_ORDER);
        spread(self.relayed.clone(), next, source, |next, (instant, output)| {
            let instant = instant.filter(|_| O::TAKES_ANY_ORDER).map(T::to_tick);
            (instant.or_else(|| own_tick::<T, O>(next, &output)), output)
        })
    }

    /// As [`then`](Matched::then), for a `next` that has no time. It gets the outputs in the order of `position`.
    pub fn then_by<O>(
        &self,
        next: impl IntoStage<T, Operator = O>,
        position: impl Fn(&Out) -> T + 'static,
    ) -> Matched<'scope, T, Out, O::Output>
    where
        O: Keyed<Input<'static> = Out, Time = NoTime> + 'static,
    {
        let source = self.source(false);
        spread(self.relayed.clone(), next, source, move |_, (_, output)| (Some(position(&output).to_tick()), output))
    }

    fn source(&self, gives_instants: bool) -> Source<T> {
        self.link.copy.set(Some(Out::clone));
        self.link.needs_floor.set(self.link.needs_floor.get() || !gives_instants);
        Source { gives_instants, is_relayed: true, end: self.is_timed.then(|| Rc::clone(&self.link.end)) }
    }
}
