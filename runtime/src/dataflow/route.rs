//! The sending half: sorts a worker's events into one parcel for each worker.

use super::key_hash::worker_of;
use super::{Failure, Position, WithErrors};
use crate::Keyed;
use crate::time::Clock;
use std::cell::RefCell;
use std::rc::Rc;
use timely::dataflow::StreamVec;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::Capability;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;

/// The receiving worker, the sending worker, the latest position that the sender has seen on any key, and the events
/// with their positions, sorted. A tuple, so that timely can serialise it without a derive.
pub(super) type Parcel<T, E> = (usize, usize, T, Vec<(T, E)>);

/// Gives the parcels, and the events that came at a timestamp after their position.
///
/// Those are refused even where the frontier has not yet passed them, so that the result does not depend on timing.
pub(super) fn route<'scope, T: Position, E: 'static, O: Keyed<Input<'static> = E> + 'static>(
    events: StreamVec<'scope, T, E>,
    operator: Rc<RefCell<O>>,
    position: impl Fn(&O, &E) -> Option<T::Tick> + 'static,
) -> WithErrors<'scope, T, Parcel<T, E>, E> {
    let scope = events.scope();
    let (sender, peers) = (scope.index(), scope.peers());
    let mut builder = OperatorBuilder::new("MatchregexRoute".to_owned(), scope);
    let mut input = builder.new_input(events, Pipeline);
    let (mut parcel_port, parcels) = builder.new_output();
    let (mut late_port, late) = builder.new_output();

    builder.build(move |_| {
        let mut latest = T::minimum();
        let mut last_sizes = vec![0; peers];
        move |_| {
            let operator = operator.borrow();
            let mut shares: Vec<Vec<(T, E)>> = Vec::new();
            let mut earliest: Option<Capability<T>> = None;
            // Not `for_each_stamp`, which may shuffle the messages of one timestamp.
            input.for_each(|capability, events| {
                let stamp = *capability.least().expect("matchregex needs a timestamp on every message");
                if earliest.as_ref().is_none_or(|earliest| stamp < *earliest.time()) {
                    earliest = capability.retain_least(parcel_port.output_index());
                }
                if shares.is_empty() {
                    shares.extend(last_sizes.iter().map(|&size| Vec::with_capacity(size)));
                }
                let mut clock = Clock::<T>::new(O::UNIT.or(T::UNIT));
                clock.advance(stamp.to_tick());
                let mut refused = Vec::new();
                for event in events.drain(..) {
                    let tick = position(&operator, &event).unwrap_or(clock.tick());
                    match T::from_tick(tick).filter(|_| tick >= clock.tick()) {
                        Some(position) => {
                            latest = latest.max(position);
                            shares[worker_of(&*operator, &event, peers)].push((position, event));
                        }
                        None => refused.push(Failure { error: clock.refusal(tick), event: Some(event) }),
                    }
                }
                late_port.activate().give(&capability, &mut refused);
            });

            let Some(capability) = earliest else { return };
            // Even an empty parcel goes, for its `latest`.
            let parcel = |(receiver, mut share): (usize, Vec<(T, E)>)| {
                last_sizes[receiver] = share.len();
                share.sort_by_key(|(position, _)| *position);
                (receiver, sender, latest, share)
            };
            parcel_port.activate().give(&capability, &mut shares.into_iter().enumerate().map(parcel).collect());
        }
    });
    (parcels, late)
}
