//! The sending half: sorts a worker's events into one parcel for each worker.

use super::ending::Sent;
use super::parcel::Parcel;
use super::stamps::tick;
use super::{Failure, Position};
use crate::Keyed;
use crate::snapshot::shard::shard_of;
use crate::time::{Clock, JumpLimit, Tick, Time};
use std::cell::RefCell;
use std::rc::Rc;
use timely::dataflow::StreamVec;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::Capability;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;

type Routed<'scope, T, E> = (StreamVec<'scope, T, Parcel<T, E>>, StreamVec<'scope, T, Failure<E>>);

/// The limit on the jumps of an operator's positions. Those of one without time are not times, and have none.
pub(super) fn limit_of<T: Position, O: Keyed>(operator: &O) -> JumpLimit<T> {
    if O::Time::IS_TIME { operator.jump_limit().cast() } else { JumpLimit::none() }
}

/// Gives the parcels, and the events that came at a timestamp after their position.
///
/// Those are refused even where the frontier has not yet passed them, so that the result does not depend on timing.
pub(super) fn route<'scope, T: Position, Record: 'static, E: 'static, O: Keyed<Input<'static> = E> + 'static>(
    records: StreamVec<'scope, T, Record>,
    operator: Rc<RefCell<O>>,
    locate: impl Fn(&O, Record) -> (Option<T::Tick>, E) + 'static,
) -> Routed<'scope, T, E> {
    let scope = records.scope();
    let (sender, peers) = (scope.index(), scope.peers());
    let mut builder = OperatorBuilder::new("MatchregexRoute".to_owned(), scope);
    let mut input = builder.new_input(records, Pipeline);
    let (mut parcel_port, parcels) = builder.new_output();
    let (mut late_port, late) = builder.new_output();

    builder.build(move |_| {
        let mut clock = Clock::with_limit(limit_of::<T, O>(&operator.borrow()));
        let mut sent = Sent { believed: T::minimum(), last: T::minimum() };
        let mut last_sizes = vec![0; peers];
        move |_| {
            let operator = operator.borrow();
            let mut shares: Vec<Vec<(T, E)>> = Vec::new();
            let mut earliest: Option<Capability<T>> = None;
            // Not `for_each_stamp`, which may shuffle the messages of one timestamp.
            input.for_each(|capability, records| {
                let stamp = *capability.least().expect("matchregex needs a timestamp on every message");
                if earliest.as_ref().is_none_or(|earliest| stamp < *earliest.time()) {
                    earliest = capability.retain_least(parcel_port.output_index());
                }
                if shares.is_empty() {
                    shares.extend(last_sizes.iter().map(|&size| Vec::with_capacity(size)));
                }
                let mut refused = Vec::new();
                for record in records.drain(..) {
                    let (position, event) = locate(&operator, record);
                    let at = position.unwrap_or(tick::<T>(stamp));
                    let Some(position) = T::from_tick(at).filter(|&position| position >= stamp) else {
                        let limit = JumpLimit::<T>::new(O::UNIT.or(T::UNIT), Tick::ZERO);
                        refused.push(Failure { error: limit.refusal(stamp.to_tick(), at), event: Some(event) });
                        continue;
                    };
                    sent.note(position, &mut clock);
                    shares[shard_of(&*operator, &event, peers)].push((position, event));
                }
                late_port.activate().give(&capability, &mut refused);
            });

            let Some(capability) = earliest else { return };
            // Even an empty parcel goes, for what it says of the sender's times.
            let parcel = |(receiver, mut events): (usize, Vec<(T, E)>)| {
                last_sizes[receiver] = events.len();
                events.sort_by_key(|(position, _)| *position);
                Parcel { receiver, sender, sent, events }
            };
            parcel_port.activate().give(&capability, &mut shares.into_iter().enumerate().map(parcel).collect());
        }
    });
    (parcels, late)
}
