//! Events that are held until it is certain where their lifetime, or a stretch of it, ends.
//!
//! A held event is *showing*, or hidden by its key's cover. Stretches begin in the order of the clock, so the showing
//! events form a list by age whose head is the earliest start that an output may still have.

use super::groups::Groups;
use super::lists::{Id, Links, List, Slab};
use super::timers::Timers;
use crate::temporal::Interval;
use crate::temporal::interval::instant_after;
use crate::time::{Clock, Span, Tick, Time};
use crate::{Error, Sink};
use std::hash::Hash;

/// How many slots, or timers of events that have left, are too few to be worth freeing.
const SLACK: usize = 1024;

#[derive(Clone, Debug)]
struct Held<Tk, P> {
    start: Tk,
    /// Where the stretch that has not been emitted begins.
    from: Tk,
    last: Tk,
    /// The order of arrival, which also tells a timer whether its id has been reused.
    serial: u64,
    group: Id,
    payload: P,
}

/// Fires once the clock is past `due`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Timer<Tk> {
    due: Tk,
    /// The serial of the event that ends, or [`UNCOVER`] for a group, which comes first among equals.
    serial: u64,
    id: Id,
}

const UNCOVER: u64 = 0;

#[derive(Clone, Debug)]
pub struct Pending<T: Time, K, P> {
    pub clock: Clock<T>,
    max_delay: T::Tick,
    /// Time brings nothing until the clock is past this.
    quiet_until: T::Tick,
    last_serial: u64,
    events: Slab<Held<T::Tick, P>>,
    groups: Groups<K, T::Tick>,
    by_key: Links,
    by_age: Links,
    showing: List,
    ends: Timers<Timer<T::Tick>>,
    uncovers: Timers<Timer<T::Tick>>,
}

impl<T: Time, K, P> Pending<T, K, P> {
    pub fn new() -> Self {
        Self {
            clock: Clock::new(T::UNIT),
            max_delay: Tick::MAX,
            quiet_until: Tick::MAX,
            last_serial: UNCOVER,
            events: Slab::new(),
            groups: Groups::new(),
            by_key: Links::default(),
            by_age: Links::default(),
            showing: List::EMPTY,
            ends: Timers::new(),
            uncovers: Timers::new(),
        }
    }

    #[track_caller]
    pub fn set_max_delay(&mut self, span: impl Span<T>) {
        self.max_delay = span.ticks(T::UNIT);
        self.quiet_until = Tick::ZERO;
    }

    pub fn len(&self) -> usize {
        self.events.len()
    }

    #[inline]
    pub fn floor(&self) -> Option<T> {
        self.showing.first().map_or_else(|| self.clock.now(), |oldest| T::from_tick(self.events[oldest].from))
    }

    pub fn next_deadline(&self) -> Option<T> {
        instant_after(self.next_due())
    }

    #[inline(always)]
    fn next_due(&self) -> T::Tick {
        let delayed = self.showing.first().map_or(Tick::MAX, |oldest| self.events[oldest].from.plus(self.max_delay));
        self.next_timer().map_or(delayed, |timer| timer.due.min(delayed))
    }

    #[inline(always)]
    fn next_timer(&self) -> Option<Timer<T::Tick>> {
        match (self.ends.peek(), self.uncovers.peek()) {
            (Some(end), Some(uncover)) => Some(end.min(uncover)),
            (end, uncover) => end.or(uncover),
        }
    }

    fn forget_all(&mut self) {
        *self = Self { clock: self.clock, max_delay: self.max_delay, ..Self::new() };
    }
}

/// What events do. Each acts at the clock's time, so [`arrive`](Pending::arrive) comes first.
impl<T: Time, K: Hash + Eq, P: Clone> Pending<T, K, P> {
    #[inline(always)]
    pub fn arrive(&mut self, tick: T::Tick, sink: &mut impl Sink<Interval<T, P>>) -> Result<(), Error> {
        self.clock.check(tick)?;
        self.advance(tick, sink);
        Ok(())
    }

    #[inline(always)]
    pub fn hold(&mut self, key: K, event: Interval<T, P>) {
        let group = self.groups.find_or_add(key);
        self.hold_in(group, event);
    }

    /// Ends the key's events that started before now.
    #[inline(always)]
    pub fn clip(&mut self, key: &K, sink: &mut impl Sink<Interval<T, P>>) {
        if let Some(group) = self.groups.find(key) {
            self.clip_in(group, sink);
            self.groups.remove_if_idle(group);
        }
    }

    /// [`clip`](Self::clip), then [`hold`](Self::hold).
    #[inline(always)]
    pub fn replace(&mut self, key: K, event: Interval<T, P>, sink: &mut impl Sink<Interval<T, P>>) {
        let (group, now) = (self.groups.find_or_add(key), event.first);
        // In a signal one open event takes the place of another, and then no timer or list of the key changes.
        if let Some(id) = self.groups.by_id[group].members.only()
            && let held = &mut self.events[id]
            && held.from < now
            && held.last.min(event.last) == Tick::MAX
        {
            held.start = now;
            let first = std::mem::replace(&mut held.from, now);
            let payload = std::mem::replace(&mut held.payload, event.payload);
            self.by_age.remove(&mut self.showing, id);
            self.by_age.append(&mut self.showing, id);
            return sink.emit(Interval { first, last: now.minus(Tick::ONE), payload });
        }
        self.clip_in(group, sink);
        self.hold_in(group, event);
    }

    /// Hides the key's events from now through `last`.
    #[inline(always)]
    pub fn cover(&mut self, key: K, last: T::Tick, sink: &mut impl Sink<Interval<T, P>>) {
        let id = self.groups.find_or_add(key);
        let group = &mut self.groups.by_id[id];
        let mut member = match group.cover {
            Some(cover) if cover >= last => return,
            Some(_) => None,
            None => group.members.first(),
        };
        group.cover = Some(last);
        while let Some(held) = member {
            self.emit_stretch(held, sink);
            member = self.by_key.after(held);
        }
        // The tick after the cover is known to be free only once it has passed, so covers that touch count as one.
        if last != Tick::MAX {
            let due = last.plus(Tick::ONE);
            self.uncovers.push(Timer { due, serial: UNCOVER, id });
            self.quiet_until = self.quiet_until.min(due);
        }
    }

    #[inline(always)]
    fn hold_in(&mut self, group: Id, Interval { first, last, payload }: Interval<T, P>) {
        let state = &mut self.groups.by_id[group];
        if state.cover.is_some_and(|cover| cover >= last) {
            return;
        }
        self.last_serial += 1;
        let serial = self.last_serial;
        let id = self.events.insert(Held { start: first, from: first, last, serial, group, payload });
        self.by_key.append(&mut state.members, id);
        if state.cover.is_none() {
            self.by_age.append(&mut self.showing, id);
        }
        self.quiet_until = self.quiet_until.min(last).min(first.plus(self.max_delay));
        if last != Tick::MAX {
            self.ends.push(Timer { due: last, serial, id });
            if self.ends.len() > 2 * self.events.len() + SLACK {
                self.ends.retain(|timer| self.events.get(timer.id).is_some_and(|held| held.serial == timer.serial));
            }
        }
    }

    #[inline(always)]
    fn clip_in(&mut self, group: Id, sink: &mut impl Sink<Interval<T, P>>) {
        let now = self.clock.tick();
        while let Some(id) = self.groups.by_id[group].members.first().filter(|&id| self.events[id].start < now) {
            self.release(id, now.minus(Tick::ONE), sink);
        }
    }

    /// Emits what a showing event has had up to now, and takes it off the list by age.
    #[inline(always)]
    fn emit_stretch(&mut self, id: Id, sink: &mut impl Sink<Interval<T, P>>) {
        let (now, held) = (self.clock.tick(), &mut self.events[id]);
        let first = std::mem::replace(&mut held.from, now);
        self.by_age.remove(&mut self.showing, id);
        if first < now {
            sink.emit(Interval { first, last: now.minus(Tick::ONE), payload: held.payload.clone() });
        }
    }

    /// Forgets an event, and emits its stretch through `last` if it is showing.
    #[inline(always)]
    fn release(&mut self, id: Id, last: T::Tick, sink: &mut impl Sink<Interval<T, P>>) {
        let Held { from: first, group, payload, .. } = self.events.remove(id);
        let group = &mut self.groups.by_id[group];
        self.by_key.remove(&mut group.members, id);
        if group.cover.is_none() {
            self.by_age.remove(&mut self.showing, id);
            if first <= last {
                sink.emit(Interval { first, last, payload });
            }
        }
    }
}

/// What time does.
impl<T: Time, K: Hash + Eq, P: Clone> Pending<T, K, P> {
    #[inline(always)]
    pub fn advance(&mut self, tick: T::Tick, sink: &mut impl Sink<Interval<T, P>>) {
        self.clock.advance(tick);
        if tick > self.quiet_until {
            self.catch_up(sink);
        }
    }

    pub fn finish(&mut self, sink: &mut impl Sink<Interval<T, P>>) {
        while let Some(timer) = self.next_timer() {
            self.fire(timer, sink);
        }
        while let Some(open) = self.showing.first() {
            self.release(open, Tick::MAX, sink);
        }
        self.forget_all();
    }

    fn catch_up(&mut self, sink: &mut impl Sink<Interval<T, P>>) {
        let now = self.clock.tick();
        while let Some(timer) = self.next_timer().filter(|timer| timer.due < now) {
            self.fire(timer, sink);
        }
        while let Some(id) = self.showing.first().filter(|&id| self.events[id].from.plus(self.max_delay) < now) {
            self.emit_stretch(id, sink);
            self.by_age.append(&mut self.showing, id);
        }
        self.quiet_until = self.next_due();
        if self.groups.by_id.len() == 0 && self.events.peak().max(self.groups.by_id.peak()) > SLACK {
            self.forget_all();
        }
    }

    #[inline(always)]
    fn fire(&mut self, Timer { due, serial, id }: Timer<T::Tick>, sink: &mut impl Sink<Interval<T, P>>) {
        if serial == UNCOVER {
            self.uncovers.pop();
            return self.uncover(id, due);
        }
        self.ends.pop();
        if let Some(&Held { group, .. }) = self.events.get(id).filter(|held| held.serial == serial) {
            self.release(id, due, sink);
            self.groups.remove_if_idle(group);
        }
    }

    /// Shows a group's events again from `tick` on, unless its cover has grown since the timer was set.
    #[inline(always)]
    fn uncover(&mut self, id: Id, tick: T::Tick) {
        let group = &mut self.groups.by_id[id];
        if group.cover.take_if(|cover| *cover < tick).is_some() {
            let mut member = group.members.first();
            while let Some(held) = member {
                self.events[held].from = tick;
                self.by_age.append(&mut self.showing, held);
                member = self.by_key.after(held);
            }
            self.groups.remove_if_idle(id);
        }
    }
}
