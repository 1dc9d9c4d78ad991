//! Removes the overlaps of equal payloads.

use super::Interval;
use super::store::{Expiring, Lifetimes};
use crate::time::{Tick, Time};
use crate::{Error, Keyed, Operator, Sink};
use std::hash::{Hash, Hasher};

/// Leaves one event for each payload at each instant.
///
/// An event leaves at once, less the part of its lifetime that equal payloads already cover. It costs one look-up.
pub fn distinct<T: Time, P: Clone + Hash + Eq>() -> Distinct<T, P> {
    Distinct { covered: Expiring::new() }
}

/// The operator that [`distinct`] returns.
#[derive(Clone, Debug)]
pub struct Distinct<T: Time, P> {
    covered: Expiring<T, P, Covered<T::Tick>>,
}

/// The last tick that has been emitted for a payload.
#[derive(Clone, Debug)]
struct Covered<Tk>(Tk);

impl<Tk: Tick> Lifetimes<Tk> for Covered<Tk> {
    fn last_ticks(&self) -> impl Iterator<Item = Tk> {
        std::iter::once(self.0)
    }

    fn prune(&mut self, now: Tk) -> bool {
        self.0 >= now
    }
}

impl<T: Time, P> Distinct<T, P> {
    builder!(with_max_jump: covered.clock);

    /// How many payloads it holds, including ended ones that await the next sweep. This walks them all.
    pub fn held(&self) -> usize {
        self.covered.len()
    }
}

impl<T: Time, P: Clone + Hash + Eq> Operator for Distinct<T, P> {
    takes_intervals!(P);
    type Output = Interval<T, P>;
    keeps_time_in!(covered);

    #[inline(always)]
    fn push_to(&mut self, event: &Interval<T, P>, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        let payloads = self.covered.arrive(event)?;
        let first = match payloads.get_mut(&event.payload) {
            Some(Covered(last)) if *last >= event.last => return Ok(()),
            Some(Covered(last)) => std::mem::replace(last, event.last).plus(Tick::ONE).max(event.first),
            None => {
                payloads.insert(event.payload.clone(), Covered(event.last));
                event.first
            }
        };
        sink.emit(Interval { first, ..event.with(event.payload.clone()) });
        Ok(())
    }
}

impl<T: Time, P: Clone + Hash + Eq> Keyed for Distinct<T, P> {
    fn hash_key(&self, event: &Interval<T, P>, hasher: &mut impl Hasher) {
        event.payload.hash(hasher);
    }
}
