//! Removes the overlaps of equal payloads.

use super::Interval;
use super::expiring::{Expiring, Lifetimes};
use super::timed::Timed;
use crate::time::{Tick, Time};
use crate::{Edge, Error, Keyed, Operator, Sink};
use std::hash::{Hash, Hasher};

/// Leaves one event for each payload at each instant.
///
/// An event leaves at once, less the part of its lifetime that equal payloads already cover. It costs one look-up.
pub fn distinct<T: Time, P: Clone + Hash + Eq>() -> Distinct<T, P> {
    Distinct { timed: Timed::new(Expiring::default()) }
}

/// The operator that [`distinct`] returns.
#[derive(Clone, Debug)]
pub struct Distinct<T: Time, P> {
    timed: Timed<T, Payloads<T::Tick, P>>,
}

type Payloads<Tk, P> = Expiring<Tk, P, Covered<Tk>>;

/// The last tick that has been emitted for a payload.
#[derive(Clone, Debug)]
struct Covered<Tk>(Tk);

impl<Tk: Tick> Lifetimes<Tk> for Covered<Tk> {
    fn prune(&mut self, now: Tk, last_ticks: &mut Vec<Tk>) {
        last_ticks.extend((self.0 >= now).then_some(self.0));
    }
}

impl<T: Time, P> Distinct<T, P> {
    builder!(with_max_jump);

    /// How many payloads it holds, including ended ones that await the next sweep.
    pub fn held(&self) -> usize {
        self.timed.state.table.len()
    }
}

impl<T: Time, P: Clone + Hash + Eq> Distinct<T, P> {
    #[inline(always)]
    fn take(
        &mut self,
        event: &Interval<T, P>,
        _: Option<Edge>,
        sink: &mut impl Sink<Interval<T, P>>,
    ) -> Result<(), Error> {
        let payloads = &mut self.timed.state;
        let first = match payloads.get_mut(&event.payload) {
            Some(Covered(last)) if *last >= event.last => return Ok(()),
            Some(Covered(last)) => std::mem::replace(last, event.last).wrapping_plus(Tick::ONE).max(event.first),
            None => {
                payloads.add(event.payload.clone(), Covered(event.last));
                payloads.note(0, event.last);
                event.first
            }
        };
        sink.emit(Interval { first, ..event.with(event.payload.clone()) });
        Ok(())
    }
}

impl<T: Time, P: Clone + Hash + Eq> Operator for Distinct<T, P> {
    takes_intervals!(P);
    leaves_time_to_state!();
    type Output = Interval<T, P>;
}

impl<T: Time, P: Clone + Hash + Eq> Keyed for Distinct<T, P> {
    fn hash_key(&self, event: &Interval<T, P>, hasher: &mut impl Hasher) {
        event.payload.hash(hasher);
    }
}
