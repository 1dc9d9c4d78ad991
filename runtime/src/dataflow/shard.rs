//! The receiving half: one worker's copy of the operator, fed as the frontier moves.

use super::inbox::Inbox;
use super::route::Parcel;
use super::stamps::convert;
use super::{Failure, Position, WithErrors};
use crate::{Error, Operator};
use std::cell::{Cell, RefCell};
use std::mem::discriminant;
use std::rc::Rc;
use timely::ExchangeData;
use timely::dataflow::StreamVec;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Capability;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;

/// Events for one call of `push_all`: enough to pay for the call, and few enough to stay in the cache.
const BATCH: usize = 1024;

/// What the stages of a chain on one worker know of each other.
pub(super) struct Link<T> {
    /// The latest time of this stage's stream on any worker, as far as is known here. Its clock ends there.
    latest: Cell<Option<T>>,
    pub followers: RefCell<Vec<Rc<Link<T>>>>,
}

impl<T> Default for Link<T> {
    fn default() -> Self {
        Self { latest: Cell::new(None), followers: RefCell::default() }
    }
}

impl<T: Position> Link<T> {
    fn reach(&self, time: Option<T>) {
        self.latest.set(self.latest.get().max(time));
    }
}

/// Gives the operator's outputs and its errors.
pub(super) fn run<'scope, T: Position, E: ExchangeData, O: Operator<Input<'static> = E> + 'static>(
    parcels: StreamVec<'scope, T, Parcel<T, E>>,
    operator: Rc<RefCell<O>>,
    link: Rc<Link<T>>,
) -> WithErrors<'scope, T, O::Output, E> {
    let mut builder = OperatorBuilder::new("Matchregex".to_owned(), parcels.scope());
    let mut input = builder.new_input(parcels, Exchange::new(|&(receiver, ..): &Parcel<T, E>| receiver as u64));
    let (mut output_port, outputs) = builder.new_output();
    let (mut error_port, errors) = builder.new_output();

    builder.build(move |mut capabilities: Vec<Capability<T>>| {
        let (mut inbox, mut batch) = (Inbox::new(), Vec::new());
        move |frontiers| {
            input.for_each(|_, parcels| {
                for (_, sender, latest, events) in parcels.drain(..) {
                    link.reach(Some(latest));
                    inbox.receive(sender, events);
                }
            });
            let frontier = frontiers[0].frontier().first().copied();
            let [for_outputs, for_errors] = &mut capabilities[..] else { return };
            if frontier == Some(*for_errors.time()) {
                return;
            }

            let mut shard = Shard { operator: &mut *operator.borrow_mut(), outputs: Vec::new(), failures: Vec::new() };
            let mut due = inbox.take_before(frontier).peekable();
            while due.peek().is_some() {
                batch.extend(due.by_ref().take(BATCH));
                shard.feed(&mut batch);
            }
            match frontier {
                Some(frontier) => shard.advance_to(frontier),
                None => shard.close(&link),
            }
            output_port.activate().give(for_outputs, &mut shard.outputs);
            error_port.activate().give(for_errors, &mut shard.failures);

            let Some(frontier) = frontier else { return capabilities.clear() };
            for_errors.downgrade(&frontier);
            // Only for a follower: a probe on a frontier that trails the input's would wait for ever.
            let floor = if link.followers.borrow().is_empty() { None } else { shard.operator.output_floor() };
            let floor = floor.map_or(frontier, |floor| convert(floor).unwrap_or(T::minimum()));
            for_outputs.downgrade(&floor.clamp(*for_outputs.time(), frontier));
        }
    });
    (outputs, errors)
}

/// The operator, and what it gives for one move of the frontier.
struct Shard<'a, O: Operator> {
    operator: &'a mut O,
    outputs: Vec<O::Output>,
    failures: Vec<Failure<O::Input<'static>>>,
}

impl<O: Operator> Shard<'_, O> {
    /// Pushes every event, whatever the errors, and empties `batch`.
    fn feed(&mut self, batch: &mut Vec<O::Input<'static>>) {
        let mut rest = batch.drain(..);
        // An error from the middle of a batch, which may be about the event before the stop or the one after.
        let mut unattributed: Option<Error> = None;
        while let Err(error) = self.operator.push_all_to(rest.as_slice(), &mut self.outputs) {
            if error.consumed() == 0 {
                let first_refusal = unattributed.take_if(|earlier| discriminant(earlier) == discriminant(&error));
                self.report(unattributed.take());
                let error = first_refusal.unwrap_or(error).with_consumed(0);
                self.failures.push(Failure { error, event: rest.next() });
            } else {
                rest.nth(error.consumed() - 1);
                self.report(unattributed.replace(error.with_consumed(1)));
            }
        }
        self.report(unattributed);
    }

    fn advance_to(&mut self, time: impl Position) {
        if let Some(time) = convert(time) {
            let result = self.operator.advance_clock_to(time, &mut self.outputs);
            self.report(result.err());
        }
    }

    /// Ends where a single operator would: at the last event of any key, which this worker may never have had.
    fn close<T: Position>(&mut self, link: &Link<T>) {
        if let Some(latest) = link.latest.get() {
            self.advance_to(latest);
        }
        let result = self.operator.finish_to(&mut self.outputs);
        self.report(result.err());
        let clock = self.operator.output_floor().and_then(convert);
        link.followers.borrow().iter().for_each(|follower| follower.reach(clock));
    }

    fn report(&mut self, error: Option<Error>) {
        self.failures.extend(error.map(|error| Failure { error, event: None }));
    }
}
