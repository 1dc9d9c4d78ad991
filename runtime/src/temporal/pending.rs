//! Events that are held until it is certain where their lifetime, or a stretch of it, ends.
//!
//! The two queues are caches. Their entries are never updated or removed in place: each is checked against its key when
//! it reaches the front.

use super::Interval;
use super::expiring::{Expiring, FEW};
use super::held::{Held, HeldEvents};
use super::timed::{Memory, Release};
use crate::keyed::{Deadlines, Slot};
use crate::processor::seldom;
use crate::time::{Span, Tick, Time};
use crate::{Edge, Sink};
use std::hash::Hash;

#[derive(Clone)]
pub(super) struct Pending<T: Time, K, P> {
    pub keys: Expiring<T::Tick, K, HeldEvents<T::Tick, P>>,
    /// The serial of the latest event.
    pub arrivals: u64,
    max_delay: T::Tick,
    /// The tick after which some stretch may have waited longer than `max_delay`.
    delay_due: T::Tick,
    /// The slot and serial of each event that ends, by its last tick.
    ends: Deadlines<T::Tick, (u32, u64)>,
    /// The keys with events, by where their next stretch begins or an earlier tick. Kept once something has asked for it.
    pub starts: Option<Deadlines<T::Tick, Slot>>,
}

impl<T: Time, K, P> Pending<T, K, P> {
    pub fn new() -> Self {
        Self {
            keys: Expiring::default(),
            arrivals: 0,
            max_delay: Tick::MAX,
            delay_due: Tick::MAX,
            ends: Deadlines::default(),
            starts: None,
        }
    }

    #[track_caller]
    pub fn set_max_delay(&mut self, span: impl Span<T>) {
        self.max_delay = span.ticks(T::UNIT);
        self.delay_due = self.oldest_stretch().map_or(Tick::MAX, |(start, _)| start.plus(self.max_delay));
    }

    pub fn len(&self) -> usize {
        self.keys.values().map(HeldEvents::len).sum()
    }

    /// Makes sure that `starts` has the key, no later than its next stretch.
    #[inline(always)]
    fn queue_start(&mut self, slot: Slot) {
        if let Some(starts) = &mut self.starts
            && let events = &mut self.keys.table[slot].value
            && let Some(start) = events.next_stretch().filter(|&start| start < events.queued_at)
        {
            events.queued_at = start;
            starts.push(start, slot);
            self.delay_due = self.delay_due.min(start.plus(self.max_delay));
        }
    }

    /// Where the first of the next stretches begins, and its key.
    #[inline]
    fn oldest_stretch(&mut self) -> Option<(T::Tick, Slot)> {
        if self.starts.is_none() {
            self.rebuild_starts();
        }
        loop {
            let starts = self.starts.as_mut()?;
            let (queued_at, &slot) = starts.peek()?;
            let events = &mut self.keys.table[slot].value;
            let counts = events.queued_at == queued_at;
            if counts && events.next_stretch() == Some(queued_at) {
                return Some((queued_at, slot));
            }
            starts.pop();
            if counts {
                events.queued_at = Tick::MAX;
                self.queue_start(slot);
            }
        }
    }

    /// The keys that have events, in the order in which their first came.
    fn slots_by_age(&self) -> Vec<Slot> {
        let first = |slot: Slot| Some((self.keys.table[slot].value.iter().next()?.serial, slot));
        let mut slots: Vec<_> = self.keys.table.occupied().filter_map(first).collect();
        slots.sort_unstable();
        slots.into_iter().map(|(_, slot)| slot).collect()
    }

    #[cold]
    pub fn rebuild_starts(&mut self) {
        self.starts = Some(Deadlines::default());
        (0..self.keys.table.slots()).for_each(|slot| self.keys.table[slot].value.queued_at = Tick::MAX);
        self.slots_by_age().into_iter().for_each(|slot| self.queue_start(slot));
    }

    pub fn rebuild_ends(&mut self) {
        let table = &self.keys.table;
        let of_key = |slot: Slot| table[slot].value.iter().map(move |held| (held.last, held.serial, slot as u32));
        let mut ends: Vec<_> = table.occupied().flat_map(of_key).filter(|end| end.0 != Tick::MAX).collect();
        ends.sort_unstable();
        self.ends = Deadlines::default();
        ends.into_iter().for_each(|(last, serial, slot)| self.ends.push(last, (slot, serial)));
    }
}

/// What events do. Each acts at its own start, to which the state has caught up.
///
/// A sink that takes edges gets each event as it is held, and from then on only hears if it is cut short.
impl<T: Time, K: Hash + Eq, P: Clone> Pending<T, K, P> {
    /// Holds an event. If an earlier stage may yet cut it short, `serial` is that stage's.
    #[inline(always)]
    pub fn hold(&mut self, key: K, event: Interval<T, P>, serial: Option<u64>, sink: &mut impl Sink<Interval<T, P>>) {
        let slot = self.keys.find_or_add(key);
        self.hold_in(slot, event, serial, sink);
    }

    /// Holds a left event, or takes the news that one has been cut short.
    #[inline(always)]
    pub fn take_left(
        &mut self,
        key: K,
        event: Interval<T, &P>,
        edge: Option<Edge>,
        sink: &mut impl Sink<Interval<T, P>>,
    ) {
        match edge {
            None => self.hold(key, event.map(P::clone), None, sink),
            Some(Edge::Start(serial)) => self.hold(key, event.map(P::clone), Some(serial), sink),
            Some(Edge::Cut(serial)) => {
                if let Some(slot) = self.keys.find(&key) {
                    self.cut_in(slot, serial, event.after_last(), sink);
                }
            }
        }
    }

    /// Ends the key's events that started before `now`.
    #[inline(always)]
    pub fn clip(&mut self, key: &K, now: T::Tick, sink: &mut impl Sink<Interval<T, P>>) {
        if let Some(slot) = self.keys.find(key) {
            self.clip_in(slot, now, sink);
        }
    }

    /// Ends the key's events that `is_cut` picks, before `now`.
    pub fn cut_all(
        &mut self,
        key: &K,
        is_cut: impl Fn(&P) -> bool,
        now: T::Tick,
        sink: &mut impl Sink<Interval<T, P>>,
    ) {
        let Some(slot) = self.keys.find(key) else { return };
        let picked = self.keys.table[slot].value.iter().filter(|held| held.payload.as_ref().is_some_and(&is_cut));
        let serials: Vec<_> = picked.map(|held| held.serial).collect();
        serials.into_iter().for_each(|serial| self.cut_in(slot, serial, now, sink));
    }

    /// Hides the key's events from `first`, which is now, through `last`.
    #[inline(always)]
    pub fn cover(&mut self, key: K, first: T::Tick, last: T::Tick, sink: &mut impl Sink<Interval<T, P>>) {
        let slot = self.keys.find_or_add(key);
        let events = &mut self.keys.table[slot].value;
        events.emit_stretches(first, sink);
        events.cover_through(last);
        self.keys.note(0, last);
    }

    /// Shortens the key's cover, so that it lasts through `last`.
    pub fn uncover(&mut self, key: &K, last: T::Tick) {
        if let Some(slot) = self.keys.find(key) {
            self.keys.table[slot].value.uncover_after(last);
            self.keys.note(1, last);
            self.queue_start(slot);
        }
    }

    #[inline(always)]
    fn hold_in(
        &mut self,
        slot: Slot,
        event: Interval<T, P>,
        serial: Option<u64>,
        sink: &mut impl Sink<Interval<T, P>>,
    ) {
        self.arrivals = serial.unwrap_or(self.arrivals + 1);
        let serial = self.arrivals;
        if sink.takes_edges() {
            sink.emit_edge(Edge::Start(serial), event.clone());
        }
        let Interval { first, last, payload } = event;
        self.keys.table[slot].value.push(Held { start: first, last, serial, payload: Some(payload) });
        if last != Tick::MAX {
            self.ends.push(last, (slot as u32, serial));
        }
        self.keys.note(1, last);
        self.queue_start(slot);
    }

    #[inline(always)]
    fn clip_in(&mut self, slot: Slot, now: T::Tick, sink: &mut impl Sink<Interval<T, P>>) {
        while let Some(serial) = self.keys.table[slot].value.first_before(now) {
            self.cut_in(slot, serial, now, sink);
        }
    }

    #[inline(always)]
    fn cut_in(&mut self, slot: Slot, serial: u64, now: T::Tick, sink: &mut impl Sink<Interval<T, P>>) {
        let last = now.minus(Tick::ONE);
        self.keys.note(2, last);
        match self.keys.table[slot].value.take(serial, last).filter(|_| now != Tick::ZERO) {
            Some(rest) if sink.takes_edges() => sink.emit_edge(Edge::Cut(serial), rest),
            Some(rest) => sink.emit(rest),
            None => {}
        }
    }

    /// Emits, as far as `now`, the keys whose stretches have waited too long.
    #[inline]
    fn emit_overdue(&mut self, now: T::Tick, sink: &mut impl Sink<Interval<T, P>>) {
        self.delay_due = Tick::MAX;
        sink.set_instant(now.into());
        let mut overdue = Vec::new();
        while !sink.takes_edges()
            && let Some((start, slot)) = self.oldest_stretch()
        {
            self.delay_due = start.plus(self.max_delay);
            if self.delay_due >= now {
                break;
            }
            let (events, mut stretches) = (&mut self.keys.table[slot].value, Vec::new());
            events.emit_stretches(now, &mut stretches);
            events.cover_through(now.minus(Tick::ONE));
            overdue.push(((start, events.iter().next().map(|held| held.serial)), stretches));
            self.delay_due = Tick::MAX;
        }
        // The order of the queue's ties is no part of the state, so it must not reach the outputs.
        overdue.sort_by_key(|(order, _)| *order);
        overdue.into_iter().flat_map(|(_, stretches)| stretches).for_each(|stretch| sink.emit(stretch));
    }

    #[cold]
    fn sweep(&mut self, now: T::Tick) {
        let has_moved = self.keys.sweep(now);
        let held = self.len();
        if has_moved || self.ends.len() > 2 * held + FEW {
            self.rebuild_ends();
        }
        self.ends.shrink(0);
        if self.starts.as_ref().is_some_and(|starts| has_moved || starts.len() > 2 * held + FEW) {
            self.rebuild_starts();
        }
    }
}

impl<T: Time, K: Hash + Eq, P: Clone> Memory<T> for Pending<T, K, P> {
    fn fresh(&self) -> Self {
        let starts = self.starts.as_ref().map(|_| Deadlines::default());
        Self { max_delay: self.max_delay, arrivals: self.arrivals, starts, ..Self::new() }
    }

    #[inline]
    fn tidy(&mut self, now: T::Tick) {
        if now > self.keys.idle_until() {
            self.sweep(now);
        }
    }

    #[inline]
    fn quiet_until(&self) -> T::Tick {
        self.ends.first().min(self.delay_due).min(self.keys.idle_until())
    }

    #[inline]
    fn earliest_held(&mut self) -> Option<T::Tick> {
        self.oldest_stretch().map(|(start, _)| start)
    }
}

impl<T: Time, K: Hash + Eq, P: Clone> Release<T, Interval<T, P>> for Pending<T, K, P> {
    #[inline(always)]
    fn catch_up(&mut self, now: T::Tick, sink: &mut impl Sink<Interval<T, P>>) {
        while let Some((last, (slot, serial))) = self.ends.pop_before(now) {
            if let Some(rest) = self.keys.table[slot as Slot].value.take(serial, last)
                && !sink.takes_edges()
            {
                sink.set_instant(last.into() + 1);
                sink.emit(rest);
            }
        }
        if now > self.delay_due {
            seldom();
            self.emit_overdue(now, sink);
        }
        if self.keys.needs_sweep(now) {
            self.sweep(now);
        }
    }

    fn flush(mut self, sink: &mut impl Sink<Interval<T, P>>) {
        if !sink.takes_edges() {
            for slot in self.slots_by_age() {
                std::mem::take(&mut self.keys.table[slot].value).flush(sink);
            }
        }
    }
}
