//! Partitions with clocks of their own. The shared clock is then a floor under them all, which only `advance_to` moves.

use super::event::{TimingOf, time_of};
use super::{Core, Partition};
use crate::Sink;
use crate::kernel::{Due, Scanned, Settings, TickOf};
use crate::keyed::Slot;
use crate::store::{Store, Stored};
use crate::time::{ClockState, Tick, Time};

/// A matcher that says whether its partitions have their own clocks.
pub trait Clocked: Stored + Scanned {
    /// [`OwnClock`], or nothing.
    type OwnClock: Default + Copy;

    const HAS_OWN_CLOCKS: bool = size_of::<Self::OwnClock>() != 0;

    fn own_clock(clock: &mut Self::OwnClock) -> Option<&mut OwnClock<Self::Time>>;
}

#[derive(Clone, Copy)]
pub struct OwnClock<T: Time> {
    pub(super) state: ClockState<T>,
    /// The partition's first deadline, which alone is in the queue.
    pub(super) due: T::Tick,
}

impl<T: Time> Default for OwnClock<T> {
    fn default() -> Self {
        Self { state: ClockState::default(), due: Tick::MAX }
    }
}

impl<T: Time> OwnClock<T> {
    /// The tick that the floor must pass for this clock to pass one of its working ticks.
    pub(super) fn shared_tick(&self, working: T::Tick) -> T::Tick {
        let wait = working.minus(self.state.working_now());
        if working == Tick::MAX { working } else { self.state.latest().plus(wait) }
    }

    /// Its working tick, once the floor is at `floor`.
    pub(super) fn now(&self, floor: T::Tick) -> T::Tick {
        self.state.working_now().plus(floor.minus(self.state.latest()))
    }
}

impl<K: Clocked> Partition<K> {
    fn own(&mut self) -> &mut OwnClock<K::Time> {
        K::own_clock(&mut self.clock).expect("the caller has checked")
    }
}

impl<K: Clocked> Core<K> {
    /// A partition's working tick, when the shared clock is at `shared`.
    #[inline]
    pub(super) fn own_tick(&self, slot: Slot, shared: TickOf<K>) -> TickOf<K> {
        let mut clock = self.state.table.get(slot).map(|entry| entry.value.clock).unwrap_or_default();
        K::own_clock(&mut clock).map_or(shared, |own| own.now(shared))
    }

    #[inline]
    pub(super) fn take_by_own_clock(
        &mut self,
        settings: &Settings<K>,
        event: K::Event<'_>,
        timing: TimingOf<'_, '_, K>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        if !K::has_key_value(&event) {
            return;
        }
        let (hash, tick, floor) = (self.hash(&event), timing.tick(K::tick(&event)), self.state.clock.latest());
        let found = self.find(hash, &event);
        let mut clock = found.map_or_else(ClockState::default, |slot| self.state.table[slot].value.own().state);
        if self.state.clock.now().is_some() && (found.is_none() || floor > clock.latest()) {
            clock.advance(floor, &self.jump_limit);
        }
        // Other keys bear out one that comes back after a long pause.
        let is_borne_out = clock.now().is_some() && (clock.latest()..=self.state.newest).contains(&tick);
        let admitted = match clock.try_admit(tick) {
            Some(now) => Ok(now),
            None if is_borne_out => Ok(clock.follow(tick, &self.jump_limit)),
            None => timing.admit(|next| time_of::<K>(&settings.params, next), &mut clock, &self.jump_limit, tick),
        };
        let now = match admitted {
            Ok(now) => now,
            Err(refusal) => {
                found.into_iter().for_each(|slot| self.state.table[slot].value.own().state = clock);
                return self.errors.refuse(refusal);
            }
        };
        let Some(slot) = found.or_else(|| self.evict_and_open(settings, event, hash, floor)) else { return };
        let own = self.state.table[slot].value.own();
        // A key's first time may be corrupt, so it bears out no other.
        if found.is_some() && !clock.is_disputed() {
            self.state.newest = self.state.newest.max(tick);
        }
        let has_shifted = own.state.to_working(Tick::ZERO) != clock.to_working(Tick::ZERO);
        own.state = clock;
        while let due = self.state.table[slot].value.own().due
            && due < now
        {
            self.expire_at(settings, Due::anywhere_in(slot), due, sink);
            self.state.table[slot].value.own().due = self.first_deadline(settings, slot, due);
            self.queue_own_deadline(slot, now);
        }
        if K::is_relevant(&settings.params, &event) {
            self.step(settings, slot, (None::<&K::Input<'_>>, event), now, sink);
        }
        let due = self.first_deadline(settings, slot, now);
        if std::mem::replace(&mut self.state.table[slot].value.own().due, due) != due || has_shifted {
            self.queue_own_deadline(slot, now);
        }
        self.recount(settings, slot, floor);
    }

    /// Finds the partition's first deadline again, after its runs have changed.
    pub(super) fn renew_own_deadline(&mut self, settings: &Settings<K>, slot: Slot, now: TickOf<K>) {
        let due = self.first_deadline(settings, slot, now);
        if std::mem::replace(&mut self.state.table[slot].value.own().due, due) != due {
            self.queue_own_deadline(slot, now);
        }
    }

    /// Meets a deadline that the floor has passed, unless the entry in the queue is out of date.
    pub(super) fn expire_by_own_clock(
        &mut self,
        settings: &Settings<K>,
        slot: Slot,
        shared: TickOf<K>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        let own = *self.state.table[slot].value.own();
        if own.shared_tick(own.due) == shared {
            self.expire_at(settings, Due::anywhere_in(slot), own.due, sink);
            self.state.table[slot].value.own().due = self.first_deadline(settings, slot, own.due);
            self.queue_own_deadline(slot, own.due);
            self.recount(settings, slot, shared);
        }
    }

    /// The first deadline of the runs that are live at `now`.
    pub(super) fn first_deadline(&self, settings: &Settings<K>, slot: Slot, now: TickOf<K>) -> TickOf<K> {
        if K::PROFILE.has_deadlines {
            self.state.store.first_deadline(&settings.spans, slot, &self.state.table[slot].value.head, now)
        } else {
            Tick::MAX
        }
    }

    fn queue_own_deadline(&mut self, slot: Slot, now: TickOf<K>) {
        let own = self.state.table[slot].value.own();
        if own.due >= now && own.due != Tick::MAX {
            self.deadlines.push(own.shared_tick(own.due), Due::anywhere_in(slot));
        }
    }
}
