//! Removes the overlaps of equal payloads.

use super::Interval;
use super::expiring::{Expiring, Lifetimes};
use super::timed::Timed;
use crate::operator::{push_each, push_first};
use crate::processor::prefetch_beyond;
use crate::time::{Tick, Time};
use crate::{Edge, Error, Keyed, Operator, Sink};
use std::hash::{Hash, Hasher};

/// How many events of a batch are looked up before their outputs leave.
const BLOCK: usize = 32;

/// Leaves one event for each payload at each instant.
///
/// An event leaves at once, less the part of its lifetime that equal payloads already cover. It costs one look-up.
pub fn distinct<T: Time, P: Clone + Hash + Eq>() -> Distinct<T, P> {
    Distinct { timed: Timed::new(Expiring::default()) }
}

/// The operator that [`distinct`] returns.
#[derive(Clone, Debug)]
pub struct Distinct<T: Time, P> {
    pub(super) timed: Timed<T, Payloads<T::Tick, P>>,
}

pub(super) type Payloads<Tk, P> = Expiring<Tk, P, Covered<Tk>>;

/// The last tick that has been emitted for a payload.
#[derive(Clone, Debug)]
pub(super) struct Covered<Tk>(pub Tk);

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
    /// Takes events as long as their times are ordinary and their payloads known, and returns how many. Whether one is
    /// covered is hard to predict, so the outputs are first picked without a branch.
    #[inline(always)]
    fn take_known(&mut self, block: &[Interval<T, P>], sink: &mut impl Sink<Interval<T, P>>) -> usize {
        let (mut picks, mut picked, mut taken) = ([(0, T::Tick::ZERO); BLOCK], 0, 0);
        for event in block {
            prefetch_beyond(event);
            let Some(Covered(last)) = self.timed.state.get_mut(&event.payload) else { break };
            if self.timed.clock.state.try_admit(event.first).is_none() {
                break;
            }
            picks[picked % BLOCK] = (taken, last.wrapping_plus(Tick::ONE).max(event.first));
            picked += usize::from(*last < event.last);
            *last = event.last.max(*last);
            taken += 1;
        }
        for &(index, first) in &picks[..picked] {
            let event: &Interval<T, P> = &block[index];
            sink.set_instant(event.first.into());
            sink.emit(Interval { first, ..event.with(event.payload.clone()) });
        }
        taken
    }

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

    fn push_all_to(&mut self, events: &[Interval<T, P>], sink: &mut impl Sink<Self::Output>) -> Result<usize, Error> {
        let mut consumed = 0;
        while consumed < events.len() && !sink.may_stop() {
            // A block is begun only after a known payload, so a stream of new ones pays nothing for it.
            let (known, rest) = (self.held(), &events[consumed + 1..]);
            push_first(self, &events[consumed], rest, sink).map_err(|error| error.after(consumed))?;
            consumed +=
                1 + if self.held() == known { self.take_known(&rest[..rest.len().min(BLOCK)], sink) } else { 0 };
        }
        push_each(self, &events[consumed..], sink).map(|count| consumed + count)
    }
}

impl<T: Time, P: Clone + Hash + Eq> Keyed for Distinct<T, P> {
    fn hash_key(&self, event: &Interval<T, P>, hasher: &mut impl Hasher) {
        event.payload.hash(hasher);
    }
}
