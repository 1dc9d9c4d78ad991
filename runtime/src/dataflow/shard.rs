//! The receiving half: one worker's copy of the operator, fed as the frontier moves.

use super::ending::end_of;
use super::inbox::Inbox;
use super::parcel::Parcel;
use super::route::limit_of;
use super::stamps::{convert, tick};
use super::{Failure, Position, Stage};
use crate::time::{Tick, Time};
use crate::{Error, Keyed, Operator, Sink};
use std::cell::Cell;
use std::mem::discriminant;
use std::rc::Rc;
use timely::ExchangeData;
use timely::dataflow::StreamVec;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Capability;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;

/// Events for one call of `push_all`: enough to pay for the call, and few enough to stay in the cache.
const BATCH: usize = 1024;

/// `Clone::clone`, which only a stage that has a later one needs.
type Copier<Out> = fn(&Out) -> Out;

/// What the later stages on one worker need of a stage.
pub(super) struct Link<T, Out> {
    /// Set once there is a later stage.
    pub copy: Cell<Option<Copier<Out>>>,
    /// Whether one of them goes by the outputs' own times.
    pub needs_floor: Cell<bool>,
    /// The time at which the stage's clock ended, which is also theirs.
    pub end: Rc<Cell<Option<T>>>,
}

/// How a stage gets its events.
pub(super) struct Source<T> {
    /// Whether their positions are instants, to be taken in place of their own times.
    pub gives_instants: bool,
    /// Whether they are an earlier stage's outputs.
    pub is_relayed: bool,
    /// The earlier stage's [`Link::end`], if there is one and it has a time.
    pub end: Option<Rc<Cell<Option<T>>>>,
}

pub(super) struct Streams<'scope, T: Position, E, Out> {
    pub outputs: StreamVec<'scope, T, Out>,
    /// The outputs again, for later stages, each with its instant if the operator told one.
    pub relayed: StreamVec<'scope, T, (Option<T>, Out)>,
    pub errors: StreamVec<'scope, T, Failure<E>>,
}

pub(super) fn run<'scope, T: Position, E: ExchangeData, O: Keyed<Input<'static> = E> + 'static>(
    parcels: StreamVec<'scope, T, Parcel<T, E>>,
    Stage { operator, settled }: Stage<T, O>,
    source: Source<T>,
    link: Rc<Link<T, O::Output>>,
) -> Streams<'scope, T, E, O::Output> {
    let mut senders = vec![None; parcels.scope().peers()];
    let mut builder = OperatorBuilder::new("Matchregex".to_owned(), parcels.scope());
    let mut input = builder.new_input(parcels, Exchange::new(|parcel: &Parcel<T, E>| parcel.receiver as u64));
    let (mut output_port, outputs) = builder.new_output();
    let (mut relay_port, relayed) = builder.new_output();
    let (mut error_port, errors) = builder.new_output();

    builder.build(move |mut capabilities: Vec<Capability<T>>| {
        let (mut inbox, mut batch) = (Inbox::new(), Vec::new());
        move |frontiers| {
            input.for_each(|_, parcels| {
                for Parcel { sender, sent, events, .. } in parcels.drain(..) {
                    senders[sender] = Some(sent);
                    inbox.receive(sender, events);
                }
            });
            let frontier = frontiers[0].frontier().first().copied();
            let [for_outputs, for_relay, for_errors] = &mut capabilities[..] else { return };
            if frontier == Some(*for_errors.time()) {
                return;
            }

            let operator = &mut *operator.borrow_mut();
            let limit = limit_of::<T, O>(operator);
            let end = match &source.end {
                None if frontier.is_none() => Some(end_of(&senders, *for_errors.time(), &limit)),
                _ => None,
            };
            let out = Collector { outputs: Vec::new(), relayed: Vec::new(), instant: None, copy: link.copy.get() };
            let mut shard = Shard { operator, out, failures: Vec::new() };
            for (position, event) in inbox.take_before(frontier) {
                if let Some(end) = end.filter(|&end| position.to_tick().minus(end.to_tick()) > limit.ticks()) {
                    let error = limit.refusal(end.to_tick(), position.to_tick());
                    shard.failures.push(Failure { error, event: Some(event) });
                } else if source.gives_instants {
                    shard.feed_at(position, event);
                } else {
                    batch.push(event);
                    if batch.len() == BATCH {
                        shard.feed(&mut batch);
                    }
                }
            }
            shard.feed(&mut batch);
            match frontier {
                Some(frontier) => shard.advance_to(frontier),
                None => {
                    // A single operator would end at the last event of any key, which this worker may never have had.
                    let end = source.end.as_ref().map_or(end.filter(|_| !O::CLOCK_PER_KEY), |end| end.get());
                    shard.close(end);
                    link.end.set(end);
                }
            }
            // After a restart the user sends what lies ahead again, but an earlier stage does not.
            settled.set(frontier.filter(|_| !source.is_relayed || inbox.is_empty()));
            output_port.activate().give(for_outputs, &mut shard.out.outputs);
            relay_port.activate().give(for_relay, &mut shard.out.relayed);
            error_port.activate().give(for_errors, &mut shard.failures);

            let Some(frontier) = frontier else { return capabilities.clear() };
            for_outputs.downgrade(&frontier);
            for_errors.downgrade(&frontier);
            let clock = if link.needs_floor.get() { None } else { shard.operator.now() };
            let floor = clock.or_else(|| link.copy.get().and_then(|_| shard.operator.output_floor()));
            let floor = floor.map_or(frontier, |floor| convert(floor).unwrap_or(T::minimum()));
            for_relay.downgrade(&floor.clamp(*for_relay.time(), frontier));
        }
    });
    Streams { outputs, relayed, errors }
}

struct Collector<T, Out> {
    outputs: Vec<Out>,
    relayed: Vec<(Option<T>, Out)>,
    instant: Option<u128>,
    copy: Option<Copier<Out>>,
}

impl<T: Position, Out> Sink<Out> for Collector<T, Out> {
    #[inline]
    fn emit(&mut self, output: Out) {
        if let Some(copy) = self.copy {
            let instant = self.instant.and_then(|instant| T::from_tick(Tick::narrow(instant)));
            self.relayed.push((instant, copy(&output)));
        }
        self.outputs.push(output);
    }

    #[inline]
    fn set_instant(&mut self, tick: u128) {
        self.instant = Some(tick);
    }
}

/// The operator, and what it gives for one move of the frontier.
struct Shard<'a, T, O: Operator> {
    operator: &'a mut O,
    out: Collector<T, O::Output>,
    failures: Vec<Failure<O::Input<'static>>>,
}

impl<T: Position, O: Operator> Shard<'_, T, O> {
    /// Pushes every event, whatever the errors, and empties `batch`.
    fn feed(&mut self, batch: &mut Vec<O::Input<'static>>) {
        let mut rest = batch.drain(..);
        // An error from the middle of a batch, which may be about the event before the stop or the one after.
        let mut unattributed: Option<Error> = None;
        while let Err(error) = self.operator.push_all_to(rest.as_slice(), &mut self.out) {
            if error.consumed() > 0 {
                rest.nth(error.consumed() - 1);
                self.report(unattributed.replace(error.with_consumed(1)));
                continue;
            }
            let first_refusal = unattributed.take_if(|earlier| discriminant(earlier) == discriminant(&error));
            self.report(unattributed.take());
            let Some(event) = rest.next() else { break };
            match (first_refusal.unwrap_or(error), self.operator.time_of(&event)) {
                // This worker sees only its own keys. The stream as a whole has got there.
                (Error::TooFarAhead { .. }, Some(time)) => self.feed_at(time, event),
                (error, _) => self.failures.push(Failure { error: error.with_consumed(0), event: Some(event) }),
            }
        }
        self.report(unattributed);
    }

    fn feed_at(&mut self, time: impl Time, event: O::Input<'static>) {
        if let Err(error) = self.operator.push_at(&event, tick::<O::Time>(time), &mut self.out) {
            self.failures.push(Failure { event: (error.consumed() == 0).then_some(event), error });
        }
    }

    fn advance_to(&mut self, time: T) {
        if let Some(time) = convert(time) {
            let result = self.operator.advance_clock_to(time, &mut self.out);
            self.report(result.err());
        }
    }

    fn close(&mut self, end: Option<T>) {
        end.into_iter().for_each(|end| self.advance_to(end));
        let result = self.operator.finish_to(&mut self.out);
        self.report(result.err());
    }

    fn report(&mut self, error: Option<Error>) {
        self.failures.extend(error.map(|error| Failure { error, event: None }));
    }
}
