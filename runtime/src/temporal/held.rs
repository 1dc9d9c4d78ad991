//! The events that one key holds back, and how much of them is hidden.

use super::Interval;
use super::expiring::Lifetimes;
use crate::Sink;
use crate::processor::seldom;
use crate::time::{Tick, Time};
use std::collections::VecDeque;

#[derive(Clone)]
pub(super) struct Held<Tk, P> {
    pub start: Tk,
    pub last: Tk,
    /// The order of arrival.
    pub serial: u64,
    /// `None` once the event has gone, until its place is freed.
    pub payload: Option<P>,
}

#[derive(Clone)]
pub(super) struct HeldEvents<Tk, P> {
    /// In order of arrival. The first has not gone, and at most half have.
    events: VecDeque<Held<Tk, P>>,
    gone: u32,
    /// All of the events before this tick has been emitted, or is hidden by a right event.
    pub free_from: Tk,
    pub is_hidden_forever: bool,
    /// The tick of this key's entry in the queue of starts, or the last tick.
    pub queued_at: Tk,
}

impl<Tk: Tick, P> Default for HeldEvents<Tk, P> {
    fn default() -> Self {
        Self { events: VecDeque::new(), gone: 0, free_from: Tk::ZERO, is_hidden_forever: false, queued_at: Tk::MAX }
    }
}

impl<Tk: Tick, P> HeldEvents<Tk, P> {
    pub fn len(&self) -> usize {
        self.events.len() - self.gone as usize
    }

    pub fn iter(&self) -> impl Iterator<Item = &Held<Tk, P>> {
        self.events.iter().filter(|held| held.payload.is_some())
    }

    #[inline(always)]
    pub fn push(&mut self, held: Held<Tk, P>) {
        // Most keys never hold a second.
        if self.events.capacity() == 0 {
            seldom();
            self.events.reserve_exact(1);
        }
        self.events.push_back(held);
    }

    /// The serial of the first event, if it started before `now`.
    #[inline(always)]
    pub fn first_before(&self, now: Tk) -> Option<u64> {
        self.events.front().filter(|held| held.start < now).map(|held| held.serial)
    }

    /// Where the next output may begin.
    #[inline(always)]
    pub fn next_stretch(&self) -> Option<Tk> {
        Some(self.events.front()?.start.max(self.free_from))
    }

    #[inline(always)]
    pub fn cover_through(&mut self, last: Tk) {
        self.free_from = self.free_from.max(last.plus(Tk::ONE));
        self.is_hidden_forever |= last == Tk::MAX;
    }

    pub fn uncover_after(&mut self, last: Tk) {
        (self.free_from, self.is_hidden_forever) = (last.plus(Tk::ONE), last == Tk::MAX);
    }

    /// Forgets an event, and gives what is left of it through `last`.
    #[inline(always)]
    pub fn take<T: Time<Tick = Tk>>(&mut self, serial: u64, last: Tk) -> Option<Interval<T, P>> {
        let (start, payload) = if self.gone == 0 && self.events.front()?.serial == serial {
            self.events.pop_front().and_then(|held| Some((held.start, held.payload?)))?
        } else {
            seldom();
            self.take_any(serial)?
        };
        self.rest(start, last, payload)
    }

    #[inline(never)]
    fn take_any(&mut self, serial: u64) -> Option<(Tk, P)> {
        // The first is found whatever the order, which an earlier stage with a damaged snapshot may have upset.
        let is_first = self.events.front()?.serial == serial;
        let place = if is_first { 0 } else { self.events.binary_search_by_key(&serial, |held| held.serial).ok()? };
        let taken = (self.events[place].start, self.events[place].payload.take()?);
        self.gone += 1;
        while self.events.front().is_some_and(|held| held.payload.is_none()) {
            self.events.pop_front();
            self.gone -= 1;
        }
        if 2 * self.gone as usize > self.events.len() {
            self.events.retain(|held| held.payload.is_some());
            self.gone = 0;
        }
        Some(taken)
    }

    #[inline(always)]
    fn rest<T: Time<Tick = Tk>>(&self, start: Tk, last: Tk, payload: P) -> Option<Interval<T, P>> {
        let first = start.max(self.free_from);
        ((first <= last) & !self.is_hidden_forever).then_some(Interval { first, last, payload })
    }

    /// Emits what the events have had before `now`. Covers that overlap or touch leave nothing between them.
    #[inline(always)]
    pub fn emit_stretches<T: Time<Tick = Tk>>(&self, now: Tk, sink: &mut impl Sink<Interval<T, P>>)
    where
        P: Clone,
    {
        if self.free_from < now {
            for Held { start, payload, .. } in &self.events {
                if let Some(payload) = payload.as_ref().filter(|_| *start < now) {
                    let first = self.free_from.max(*start);
                    sink.emit(Interval { first, last: now.minus(Tk::ONE), payload: payload.clone() });
                }
            }
        }
    }

    pub fn flush<T: Time<Tick = Tk>>(mut self, sink: &mut impl Sink<Interval<T, P>>) {
        for Held { start, last, payload, .. } in std::mem::take(&mut self.events) {
            payload.and_then(|payload| self.rest(start, last, payload)).into_iter().for_each(|rest| sink.emit(rest));
        }
    }
}

impl<Tk: Tick, P> Lifetimes<Tk> for HeldEvents<Tk, P> {
    fn prune(&mut self, now: Tk, last_ticks: &mut Vec<Tk>) {
        if self.events.capacity() > 4 * self.events.len() + 16 {
            self.events.shrink_to(2 * self.events.len());
        }
        last_ticks.extend(self.iter().map(|held| held.last));
        if self.is_hidden_forever || self.free_from > now {
            last_ticks.push(if self.is_hidden_forever { Tk::MAX } else { self.free_from.minus(Tk::ONE) });
        }
    }
}
