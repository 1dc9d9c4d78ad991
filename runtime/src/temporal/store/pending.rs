//! Events that are held until it is certain where their lifetime, or a stretch of it, ends.
//!
//! Queue entries are never updated or removed in place. Each is checked against its subject when it reaches the front.

use super::groups::Groups;
use super::lists::{Id, Links, Slab};
use super::timers::Timers;
use crate::temporal::Interval;
use crate::temporal::interval::instant_after;
use crate::time::{Clock, Span, Tick, Time};
use crate::{Error, Sink};
use std::hash::Hash;

/// How many slots are too few to be worth freeing.
const SLACK: usize = 1024;

#[derive(Clone, Debug)]
struct Held<Tk, P> {
    start: Tk,
    last: Tk,
    /// The order of arrival, which also tells an entry whether its id has been reused.
    serial: u64,
    group: Id,
    payload: P,
}

/// The place in a queue of an event or a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry<Tk> {
    tick: Tk,
    serial: u64,
    id: Id,
}

#[inline(always)]
fn event_of<'a, Tk, P>(events: &'a Slab<Held<Tk, P>>, entry: &Entry<Tk>) -> Option<&'a Held<Tk, P>> {
    events.get(entry.id).filter(|held| held.serial == entry.serial)
}

#[derive(Clone, Debug)]
pub struct Pending<T: Time, K, P> {
    pub clock: Clock<T>,
    max_delay: T::Tick,
    /// Time brings nothing until the clock is past this.
    quiet_until: T::Tick,
    arrivals: u64,
    events: Slab<Held<T::Tick, P>>,
    groups: Groups<K, T::Tick>,
    members: Links,
    /// The events that end, by their last tick.
    ends: Timers<Entry<T::Tick>>,
    /// The groups without members, by the last tick that they hide.
    vacant: Timers<(T::Tick, Id)>,
    /// The groups with members, by where their next stretch begins or an earlier tick.
    /// Kept only once something has asked for it.
    starts: Option<Timers<Entry<T::Tick>>>,
}

impl<T: Time, K, P> Pending<T, K, P> {
    pub fn new() -> Self {
        Self {
            clock: Clock::new(T::UNIT),
            max_delay: Tick::MAX,
            quiet_until: Tick::MAX,
            arrivals: 0,
            events: Slab::new(),
            groups: Groups::new(),
            members: Links::default(),
            ends: Timers::new(),
            vacant: Timers::new(),
            starts: None,
        }
    }

    #[track_caller]
    pub fn set_max_delay(&mut self, span: impl Span<T>) {
        self.max_delay = span.ticks(T::UNIT);
        self.quiet_until = self.quiet_until.min(self.delay_due());
    }

    pub fn len(&self) -> usize {
        self.events.len()
    }

    #[inline]
    pub fn floor(&mut self) -> Option<T> {
        match self.oldest_stretch() {
            Some(oldest) if oldest.tick < self.clock.tick() => T::from_tick(oldest.tick),
            _ => self.clock.now(),
        }
    }

    pub fn next_deadline(&self) -> Option<T> {
        instant_after(self.quiet_until)
    }

    /// The group whose next stretch begins first.
    #[inline]
    fn oldest_stretch(&mut self) -> Option<Entry<T::Tick>> {
        let (groups, events) = (&self.groups.by_id, &self.events);
        let current = |id| {
            let group = groups.get(id)?;
            let tick = events[group.members.first()?].start.max(group.free_from);
            Some(Entry { tick, serial: group.serial, id })
        };
        let starts = self.starts.get_or_insert_with(|| (0..groups.peak() as Id).filter_map(current).collect());
        loop {
            let entry = starts.peek()?;
            let actual = current(entry.id).filter(|actual| actual.serial == entry.serial);
            if actual == Some(entry) {
                return actual;
            }
            starts.pop_if(|_| true);
            actual.inspect(|&actual| starts.push(actual));
        }
    }

    /// The tick after which the oldest stretch has waited too long.
    #[inline(always)]
    fn delay_due(&mut self) -> T::Tick {
        let oldest = if self.max_delay == Tick::MAX { None } else { self.oldest_stretch() };
        oldest.map_or(Tick::MAX, |oldest| oldest.tick.plus(self.max_delay))
    }

    /// Forgets a group without members, as soon as it hides nothing.
    #[inline(always)]
    fn vacate(&mut self, id: Id) {
        let group = &self.groups.by_id[id];
        if group.members.first().is_some() || group.is_hidden_forever {
            return;
        }
        if group.free_from <= self.clock.tick() {
            self.groups.remove(id);
        } else {
            let last = group.free_from.minus(Tick::ONE);
            self.vacant.push((last, id));
            self.quiet_until = self.quiet_until.min(last);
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
            self.vacate(group);
        }
    }

    /// [`clip`](Self::clip), then [`hold`](Self::hold).
    #[inline(always)]
    pub fn replace(&mut self, key: K, event: Interval<T, P>, sink: &mut impl Sink<Interval<T, P>>) {
        let (group, now) = (self.groups.find_or_add(key), event.first);
        // In a signal one open event takes the place of another, and then no queue or list changes.
        let state = &self.groups.by_id[group];
        if let Some(id) = state.members.only()
            && let held = &mut self.events[id]
            && held.start.max(state.free_from) < now
            && held.last.min(event.last) == Tick::MAX
        {
            let first = std::mem::replace(&mut held.start, now).max(state.free_from);
            let payload = std::mem::replace(&mut held.payload, event.payload);
            return sink.emit(Interval { first, last: now.minus(Tick::ONE), payload });
        }
        self.clip_in(group, sink);
        self.hold_in(group, event);
    }

    /// Hides the key's events from now through `last`.
    #[inline(always)]
    pub fn cover(&mut self, key: K, last: T::Tick, sink: &mut impl Sink<Interval<T, P>>) {
        let id = self.groups.find_or_add(key);
        self.emit_stretches(id, sink);
        let group = &mut self.groups.by_id[id];
        if group.free_from > last {
            return;
        }
        (group.free_from, group.is_hidden_forever) =
            (last.plus(Tick::ONE), group.is_hidden_forever || last == Tick::MAX);
        while group.is_hidden_forever
            && let Some(member) = group.members.first()
        {
            self.members.remove(&mut group.members, member);
            self.events.remove(member);
        }
        self.vacate(id);
    }

    /// Emits what the group's members have had up to now. Covers that overlap or touch leave nothing between them.
    #[inline(always)]
    fn emit_stretches(&self, id: Id, sink: &mut impl Sink<Interval<T, P>>) {
        let (group, now) = (&self.groups.by_id[id], self.clock.tick());
        let mut next = group.members.first().filter(|_| group.free_from < now);
        while let Some(member) = next {
            let Held { start, payload, .. } = &self.events[member];
            if *start < now {
                let first = group.free_from.max(*start);
                sink.emit(Interval { first, last: now.minus(Tick::ONE), payload: payload.clone() });
            }
            next = self.members.after(member);
        }
    }

    #[inline(always)]
    fn hold_in(&mut self, group: Id, Interval { first, last, payload }: Interval<T, P>) {
        let state = &mut self.groups.by_id[group];
        if state.free_from > last || state.is_hidden_forever {
            return;
        }
        self.arrivals += 1;
        let serial = self.arrivals;
        let id = self.events.insert(Held { start: first, last, serial, group, payload });
        self.members.append(&mut state.members, id);
        if state.members.only().is_some() {
            state.serial = serial;
            if let Some(starts) = &mut self.starts {
                let groups = &self.groups.by_id;
                starts.push(Entry { tick: first, serial, id: group });
                starts
                    .clear_spent(groups.len(), |entry| groups.get(entry.id).is_some_and(|g| g.serial == entry.serial));
            }
        }
        if last != Tick::MAX {
            self.ends.push(Entry { tick: last, serial, id });
            self.ends.clear_spent(self.events.len(), |entry| event_of(&self.events, entry).is_some());
        }
        self.quiet_until = self.quiet_until.min(last).min(first.plus(self.max_delay));
    }

    #[inline(always)]
    fn clip_in(&mut self, group: Id, sink: &mut impl Sink<Interval<T, P>>) {
        let now = self.clock.tick();
        while let Some(id) = self.groups.by_id[group].members.first().filter(|&id| self.events[id].start < now) {
            self.release(id, now.minus(Tick::ONE), sink);
        }
    }

    /// Forgets an event, and emits what is left of it through `last`.
    #[inline(always)]
    fn release(&mut self, id: Id, last: T::Tick, sink: &mut impl Sink<Interval<T, P>>) {
        let held = self.events.remove(id);
        let group = &mut self.groups.by_id[held.group];
        let first = held.start.max(group.free_from);
        self.members.remove(&mut group.members, id);
        if first <= last {
            sink.emit(Interval { first, last, payload: held.payload });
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
        while let Some(Entry { id, .. }) = self.oldest_stretch() {
            while let Some(member) = self.groups.by_id[id].members.first() {
                self.release(member, self.events[member].last, sink);
            }
        }
        self.forget_all();
    }

    #[inline]
    fn catch_up(&mut self, sink: &mut impl Sink<Interval<T, P>>) {
        let now = self.clock.tick();
        while let Some(end) = self.ends.pop_if(|end| end.tick < now) {
            if let Some(&Held { group, .. }) = event_of(&self.events, &end) {
                self.release(end.id, end.tick, sink);
                self.vacate(group);
            }
        }
        while let Some((_, id)) = self.vacant.pop_if(|(last, _)| last < now) {
            if self.groups.by_id.get(id).is_some_and(|group| group.free_from <= now) {
                self.vacate(id);
            }
        }
        while self.delay_due() < now
            && let Some(Entry { id, .. }) = self.oldest_stretch()
        {
            self.emit_stretches(id, sink);
            self.groups.by_id[id].free_from = now;
        }
        let next_end = self.ends.peek().map_or(Tick::MAX, |end| end.tick);
        let next_vacancy = self.vacant.peek().map_or(Tick::MAX, |(last, _)| last);
        self.quiet_until = self.delay_due().min(next_end).min(next_vacancy);
        if self.groups.by_id.len() == 0 && self.events.peak().max(self.groups.by_id.peak()) > SLACK {
            self.forget_all();
        }
    }
}
