//! What a join remembers: the events that live, and the pairs whose end an earlier stage may yet cut short.

use super::expiring::{Expiring, Lifetimes};
use super::pending::Pending;
use super::timed::{Converting, Memory, Release};
use super::{Interval, Side};
use crate::time::{Tick, Time};
use crate::{Edge, Sink};
use std::hash::Hash;

/// The serial of an event whose end is certain. An edge's never is this.
const CERTAIN: u64 = 0;

#[derive(Clone)]
pub(super) struct Pairing<T: Time, K, L, R> {
    pub live: Expiring<T::Tick, K, Sides<T::Tick, L, R>>,
    pub uncertain: Uncertain<T, K, L, R>,
}

/// Made when the first edge comes. A snapshot holds each pair under the names of its fields.
type Uncertain<T, K, L, R> = Option<Box<Pending<T, K, Pair<L, R>>>>;

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Pair<L, R> {
    /// Of the left event and the right.
    serials: [u64; 2],
    payloads: (L, R),
}

#[derive(Clone)]
pub(super) struct Live<Tk, P> {
    pub last: Tk,
    pub serial: u64,
    pub payload: P,
}

/// The events of one key, in order of arrival.
#[derive(Clone)]
pub(super) struct Sides<Tk, L, R> {
    pub left: Vec<Live<Tk, L>>,
    pub right: Vec<Live<Tk, R>>,
}

impl<Tk, L, R> Default for Sides<Tk, L, R> {
    fn default() -> Self {
        Self { left: Vec::new(), right: Vec::new() }
    }
}

impl<Tk: Tick, L, R> Lifetimes<Tk> for Sides<Tk, L, R> {
    fn prune(&mut self, now: Tk, last_ticks: &mut Vec<Tk>) {
        fn prune_side<Tk: Tick, P>(side: &mut Vec<Live<Tk, P>>, now: Tk, last_ticks: &mut Vec<Tk>) {
            side.retain(|event| event.last >= now);
            // Gives back the room of a burst, and leaves that of a key's ordinary traffic.
            side.shrink_to((4 * side.len()).max(16));
            last_ticks.extend(side.iter().map(|event| event.last));
        }
        prune_side(&mut self.left, now, last_ticks);
        prune_side(&mut self.right, now, last_ticks);
    }
}

/// Shows `meet` each of `others` that lives at `now`, and forgets the rest.
#[inline(always)]
fn meet_all<Tk: Tick, P>(others: &mut Vec<Live<Tk, P>>, now: Tk, mut meet: impl FnMut(&Live<Tk, P>)) {
    // Which have ended is hard to predict, so they are moved to the back without a branch.
    let mut kept = 0;
    for place in 0..others.len() {
        let lives = others[place].last >= now;
        others.swap(kept, place);
        kept += usize::from(lives);
    }
    others.truncate(kept);
    others.iter().for_each(&mut meet);
}

/// Stores an event. Returns by how many places its side has grown.
#[inline(always)]
fn store<Tk: Tick, P>(side: &mut Vec<Live<Tk, P>>, event: Live<Tk, P>) -> usize {
    let room = side.capacity();
    side.push(event);
    side.capacity() - room
}

fn cut<Tk: Tick, P>(side: &mut [Live<Tk, P>], serial: u64, last: Tk) {
    if let Ok(place) = side.binary_search_by_key(&serial, |event| event.serial) {
        side[place].last = last;
    }
}

fn without_serials<T: Time, L, R>(pair: Interval<T, Pair<L, R>>) -> Interval<T, (L, R)> {
    pair.map(|pair| pair.payloads)
}

impl<T: Time, K, L, R> Pairing<T, K, L, R> {
    pub fn new() -> Self {
        Self { live: Expiring::default(), uncertain: None }
    }

    pub fn len(&self) -> usize {
        self.live.values().map(|sides| sides.left.len() + sides.right.len()).sum()
    }
}

impl<T: Time, K: Hash + Eq, L: Clone, R: Clone> Pairing<T, K, L, R> {
    #[inline(always)]
    pub fn take(
        &mut self,
        key: impl Fn() -> K,
        event: &Interval<T, Side<L, R>>,
        edge: Option<Edge>,
        sink: &mut impl Sink<Interval<T, (L, R)>>,
    ) {
        let serial = match edge {
            None => CERTAIN,
            Some(Edge::Start(serial)) => serial,
            Some(Edge::Cut(serial)) => return self.cut(&key(), event, serial, sink),
        };
        let slot = self.live.find_or_add(key());
        let (sides, uncertain) = (&mut self.live.table[slot].value, &mut self.uncertain);
        let (first, last) = (event.first, event.last);
        let mut emit = |other_last: T::Tick, serials: [u64; 2], payloads: (L, R)| {
            let pair = Interval { first, last: last.min(other_last), payload: payloads };
            if serials[0] | serials[1] == CERTAIN {
                sink.emit(pair);
            } else {
                Self::hold(uncertain, key(), pair.map(|payloads| Pair { serials, payloads }));
            }
        };
        let growth = match &event.payload {
            Side::Left(left) => {
                meet_all(&mut sides.right, first, |right| {
                    emit(right.last, [serial, right.serial], (left.clone(), right.payload.clone()));
                });
                store(&mut sides.left, Live { last, serial, payload: left.clone() })
            }
            Side::Right(right) => {
                meet_all(&mut sides.left, first, |left| {
                    emit(left.last, [left.serial, serial], (left.payload.clone(), right.clone()));
                });
                store(&mut sides.right, Live { last, serial, payload: right.clone() })
            }
        };
        if growth > 0 {
            self.live.note(growth, last);
        }
    }

    #[inline(never)]
    fn hold(uncertain: &mut Uncertain<T, K, L, R>, key: K, pair: Interval<T, Pair<L, R>>) {
        // Holding emits only edges, which a vector does not take.
        uncertain.get_or_insert_with(|| Box::new(Pending::new())).hold(key, pair, None, &mut Vec::new());
    }

    fn cut(
        &mut self,
        key: &K,
        event: &Interval<T, Side<L, R>>,
        serial: u64,
        sink: &mut impl Sink<Interval<T, (L, R)>>,
    ) {
        let is_right = matches!(event.payload, Side::Right(_));
        match self.live.get_mut(key) {
            Some(sides) if is_right => cut(&mut sides.right, serial, event.last),
            Some(sides) => cut(&mut sides.left, serial, event.last),
            None => {}
        }
        self.live.note(2, event.last);
        if let Some(uncertain) = &mut self.uncertain {
            let is_cut = |pair: &Pair<L, R>| pair.serials[usize::from(is_right)] == serial;
            uncertain.cut_all(key, is_cut, event.after_last(), &mut Converting(sink, without_serials));
        }
    }
}

impl<T: Time, K: Hash + Eq, L: Clone, R: Clone> Memory<T> for Pairing<T, K, L, R> {
    fn fresh(&self) -> Self {
        Self::new()
    }

    #[inline]
    fn tidy(&mut self, now: T::Tick) {
        Memory::<T>::tidy(&mut self.live, now);
        self.uncertain.iter_mut().for_each(|uncertain| uncertain.tidy(now));
    }

    #[inline]
    fn quiet_until(&self) -> T::Tick {
        self.live.idle_until().min(self.uncertain.as_ref().map_or(Tick::MAX, |uncertain| uncertain.quiet_until()))
    }

    #[inline]
    fn earliest_held(&mut self) -> Option<T::Tick> {
        self.uncertain.as_mut()?.earliest_held()
    }
}

impl<T: Time, K: Hash + Eq, L: Clone, R: Clone> Release<T, Interval<T, (L, R)>> for Pairing<T, K, L, R> {
    #[inline(always)]
    fn catch_up(&mut self, now: T::Tick, sink: &mut impl Sink<Interval<T, (L, R)>>) {
        self.live.sweep_if_due(now);
        if let Some(uncertain) = &mut self.uncertain {
            uncertain.catch_up(now, &mut Converting(sink, without_serials));
        }
    }

    fn flush(self, sink: &mut impl Sink<Interval<T, (L, R)>>) {
        self.uncertain.into_iter().for_each(|uncertain| uncertain.flush(&mut Converting(sink, without_serials)));
    }
}
