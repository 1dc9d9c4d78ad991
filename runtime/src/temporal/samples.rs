//! What a signal remembers: the latest sample of each key.

use super::Interval;
use super::look_up::Finder;
use super::timed::{Memory, Release};
use crate::keyed::{Deadlines, Slot, Table};
use crate::processor::seldom;
use crate::time::{Span, Tick, Time};
use crate::{Edge, Sink};
use std::hash::Hash;

#[derive(Clone)]
pub(super) struct Samples<T: Time, K, P> {
    /// A key never leaves, so the slots are in order of first arrival.
    pub keys: Table<K, Latest<T::Tick, P>>,
    finder: Finder,
    /// The serial of the latest edge.
    pub edges: u64,
    pub max_delay: T::Tick,
    /// The tick after which some key may have waited longer than `max_delay`.
    pub delay_due: T::Tick,
    /// Each key, by where its next output begins or an earlier tick. A cache, kept once something has asked for it.
    starts: Option<Deadlines<T::Tick, Slot>>,
}

#[derive(Clone)]
pub(super) struct Latest<Tk, P> {
    /// Where the next output begins.
    pub from: Tk,
    pub serial: u64,
    pub payload: P,
    pub rare: Option<Box<Rare<P>>>,
}

#[derive(Clone)]
pub(super) struct Rare<P> {
    /// The later samples of the same instant, with their serials.
    pub ties: Vec<(u64, P)>,
    /// Whether the samples are older than `from`, up to which they have been emitted.
    pub is_split: bool,
}

impl<Tk: Tick, P> Latest<Tk, P> {
    fn rare(&mut self) -> &mut Rare<P> {
        self.rare.get_or_insert_with(|| Box::new(Rare { ties: Vec::new(), is_split: false }))
    }

    /// Each sample's serial and lifetime, as far as `last`.
    fn into_lifetimes<T: Time<Tick = Tk>>(self, last: Tk) -> impl Iterator<Item = (u64, Interval<T, P>)> {
        let ties = self.rare.into_iter().flat_map(|rare| rare.ties);
        let samples = std::iter::once((self.serial, self.payload)).chain(ties).filter(move |_| self.from <= last);
        samples.map(move |(serial, payload)| (serial, Interval { first: self.from, last, payload }))
    }
}

impl<T: Time, K, P> Samples<T, K, P> {
    pub fn new() -> Self {
        let (keys, finder) = Default::default();
        Self { keys, finder, edges: 0, max_delay: Tick::MAX, delay_due: Tick::MAX, starts: None }
    }

    #[track_caller]
    pub fn set_max_delay(&mut self, span: impl Span<T>) {
        self.max_delay = span.ticks(T::UNIT);
        self.delay_due = self.oldest().map_or(Tick::MAX, |(from, _)| from.plus(self.max_delay));
    }

    pub fn len(&self) -> usize {
        let ties = |slot: Slot| self.keys[slot].value.rare.as_ref().map_or(0, |rare| rare.ties.len());
        self.keys.len() + self.keys.occupied().map(ties).sum::<usize>()
    }

    /// Where the first of the next outputs begins, and its key.
    #[inline]
    fn oldest(&mut self) -> Option<(T::Tick, Slot)> {
        let starts = self.starts.get_or_insert_with(|| {
            let mut starts = Deadlines::default();
            self.keys.occupied().for_each(|slot| starts.push(Tick::ZERO, slot));
            starts
        });
        loop {
            let (queued_at, &slot) = starts.peek()?;
            let from = self.keys[slot].value.from;
            if from == queued_at {
                return Some((from, slot));
            }
            starts.pop();
            starts.push(from, slot);
        }
    }
}

impl<T: Time, K: Hash + Eq, P: Clone> Samples<T, K, P> {
    /// Ends the key's samples that started before `now`, and holds a new one.
    #[inline(always)]
    pub fn replace(&mut self, key: K, now: T::Tick, payload: P, sink: &mut impl Sink<Interval<T, P>>) {
        let slot = self.finder.find(&mut self.keys, &key);
        if !sink.takes_edges()
            && let Some(latest) = slot.map(|slot| &mut self.keys[slot].value)
            && latest.from < now
            && latest.rare.is_none()
        {
            let (first, payload) =
                (std::mem::replace(&mut latest.from, now), std::mem::replace(&mut latest.payload, payload));
            return sink.emit(Interval { first, last: now.minus(Tick::ONE), payload });
        }
        if !sink.takes_edges() {
            seldom();
        }
        let start = sink.takes_edges().then(|| Interval { first: now, last: Tick::MAX, payload: payload.clone() });
        if let Some(ended) = self.store(key, slot, now, payload) {
            for (serial, lifetime) in ended.into_lifetimes(now.minus(Tick::ONE)) {
                if sink.takes_edges() { sink.emit_edge(Edge::Cut(serial), lifetime) } else { sink.emit(lifetime) }
            }
        }
        if let Some(start) = start {
            sink.emit_edge(Edge::Start(self.edges), start);
        }
    }

    /// Gives the samples that this one ends.
    #[inline(never)]
    fn store(&mut self, key: K, slot: Option<Slot>, now: T::Tick, payload: P) -> Option<Latest<T::Tick, P>> {
        self.edges += 1;
        let new = Latest { from: now, serial: self.edges, payload, rare: None };
        let Some(slot) = slot else {
            let slot = self.keys.insert(self.keys.hash(|hasher| key.hash(hasher)), key, new);
            self.starts.iter_mut().for_each(|starts| starts.push(now, slot));
            self.delay_due = self.delay_due.min(now.plus(self.max_delay));
            return None;
        };
        let latest = &mut self.keys[slot].value;
        if latest.from < now || latest.rare().is_split {
            return Some(std::mem::replace(latest, new));
        }
        latest.rare().ties.push((new.serial, new.payload));
        None
    }

    /// The pieces, as far as `now`, of the keys that have waited too long.
    #[cold]
    fn split_overdue(&mut self, now: T::Tick) -> Vec<Interval<T, P>> {
        let mut overdue = Vec::new();
        while let Some((from, slot)) = self.oldest() {
            self.delay_due = from.plus(self.max_delay);
            if self.delay_due >= now {
                break;
            }
            let latest = &mut self.keys[slot].value;
            overdue.push((slot, latest.clone()));
            (latest.from, latest.rare().is_split) = (now, true);
        }
        // The order of the queue's ties is no part of the state, so it must not reach the outputs.
        overdue.sort_by_key(|(slot, latest)| (latest.from, *slot));
        let pieces = overdue.into_iter().flat_map(|(_, latest)| latest.into_lifetimes(now.minus(Tick::ONE)));
        pieces.map(|(_, piece)| piece).collect()
    }
}

impl<T: Time, K, P> Memory<T> for Samples<T, K, P> {
    fn fresh(&self) -> Self {
        Self { max_delay: self.max_delay, edges: self.edges, ..Self::new() }
    }

    #[inline(always)]
    fn tidy(&mut self, _: T::Tick) {}

    #[inline]
    fn quiet_until(&self) -> T::Tick {
        self.delay_due
    }

    #[inline]
    fn earliest_held(&mut self) -> Option<T::Tick> {
        self.oldest().map(|(from, _)| from)
    }
}

impl<T: Time, K: Hash + Eq, P: Clone> Release<T, Interval<T, P>> for Samples<T, K, P> {
    #[inline(always)]
    fn catch_up(&mut self, now: T::Tick, sink: &mut impl Sink<Interval<T, P>>) {
        if now <= self.delay_due {
            return;
        }
        seldom();
        self.delay_due = Tick::MAX;
        sink.set_instant(now.into());
        if !sink.takes_edges() {
            for piece in self.split_overdue(now) {
                sink.emit(piece);
            }
        }
    }

    fn flush(self, sink: &mut impl Sink<Interval<T, P>>) {
        let mut slots: Vec<_> = self.keys.occupied().filter(|_| !sink.takes_edges()).collect();
        slots.sort_by_cached_key(|&slot| self.keys[slot].value.from);
        for slot in slots {
            self.keys[slot].value.clone().into_lifetimes(Tick::MAX).for_each(|(_, open)| sink.emit(open));
        }
    }
}
