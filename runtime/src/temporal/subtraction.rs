//! What an anti-join remembers: the left events, and the right ones whose end an earlier stage may yet cut short.

use super::expiring::{Expiring, Lifetimes};
use super::pending::Pending;
use super::timed::{Memory, Release};
use super::{Interval, Side};
use crate::time::{Tick, Time};
use crate::{Edge, Sink};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

#[derive(Clone)]
pub(super) struct Subtraction<T: Time, K, L> {
    pub lefts: Pending<T, K, L>,
    pub uncertain: Expiring<T::Tick, K, Covers<T::Tick>>,
}

/// One key's right events, both ways round.
#[derive(Clone, Default)]
pub(super) struct Covers<Tk> {
    pub last_by_serial: BTreeMap<u64, Tk>,
    pub by_last: BTreeSet<(Tk, u64)>,
}

impl<Tk: Tick> Lifetimes<Tk> for Covers<Tk> {
    fn prune(&mut self, now: Tk, last_ticks: &mut Vec<Tk>) {
        self.last_by_serial.retain(|_, last| *last >= now);
        self.by_last.retain(|&(last, _)| last >= now);
        last_ticks.extend(self.last_by_serial.values());
    }
}

impl<T: Time, K, L> Subtraction<T, K, L> {
    pub fn new() -> Self {
        Self { lefts: Pending::new(), uncertain: Expiring::default() }
    }
}

impl<T: Time, K: Hash + Eq, L: Clone> Subtraction<T, K, L> {
    #[inline(always)]
    pub fn take<R>(
        &mut self,
        key: impl Fn() -> K,
        event: &Interval<T, Side<L, R>>,
        edge: Option<Edge>,
        sink: &mut impl Sink<Interval<T, L>>,
    ) {
        match (&event.payload, edge) {
            (Side::Left(left), _) => self.lefts.take_left(key(), event.with(left), edge, sink),
            (Side::Right(_), None) => self.lefts.cover(key(), event.first, event.last, sink),
            (Side::Right(_), Some(Edge::Start(serial))) => {
                self.lefts.cover(key(), event.first, event.last, sink);
                self.uncertain.sweep_if_due(event.first);
                let slot = self.uncertain.find_or_add(key());
                let covers = &mut self.uncertain.table[slot].value;
                covers.last_by_serial.insert(serial, event.last);
                covers.by_last.insert((event.last, serial));
                self.uncertain.note(1, event.last);
            }
            (Side::Right(_), Some(Edge::Cut(serial))) => {
                let key = key();
                let Some(covers) = self.uncertain.get_mut(&key) else { return };
                covers.last_by_serial.remove(&serial).inspect(|&last| _ = covers.by_last.remove(&(last, serial)));
                self.lefts.uncover(&key, covers.by_last.last().map_or(event.last, |cover| cover.0.max(event.last)));
                self.uncertain.note(2, event.last);
                self.uncertain.sweep_if_due(event.last);
            }
        }
    }
}

impl<T: Time, K: Hash + Eq, L: Clone> Memory<T> for Subtraction<T, K, L> {
    fn fresh(&self) -> Self {
        Self { lefts: self.lefts.fresh(), uncertain: Expiring::default() }
    }

    #[inline]
    fn tidy(&mut self, now: T::Tick) {
        self.lefts.tidy(now);
        Memory::<T>::tidy(&mut self.uncertain, now);
    }

    #[inline]
    fn quiet_until(&self) -> T::Tick {
        self.lefts.quiet_until().min(self.uncertain.idle_until())
    }

    #[inline]
    fn earliest_held(&mut self) -> Option<T::Tick> {
        self.lefts.earliest_held()
    }
}

impl<T: Time, K: Hash + Eq, L: Clone> Release<T, Interval<T, L>> for Subtraction<T, K, L> {
    #[inline(always)]
    fn catch_up(&mut self, now: T::Tick, sink: &mut impl Sink<Interval<T, L>>) {
        self.lefts.catch_up(now, sink);
    }

    fn flush(self, sink: &mut impl Sink<Interval<T, L>>) {
        self.lefts.flush(sink);
    }
}
