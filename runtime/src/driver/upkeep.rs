//! Gives memory back after a burst, and keeps caches small. None of it changes an output.

use super::hand::{Hand, MIN_ROOM};
use super::{Clocked, Core, State, longest_span};
use crate::kernel::{Settings, TickOf, trace};
use crate::keyed::{Deadlines, Slot};
use crate::store::Store;
use crate::time::Tick;

/// How many events lie between two reviews.
pub(super) const REVIEW_EVERY: u64 = 4096;
/// How many partitions tell whether nearly all are idle.
const SAMPLE: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Upkeep<T: Tick> {
    pub hand: Hand,
    /// While the limit on partitions is near: when each falls idle.
    pub ends: Option<Box<Deadlines<T, u32>>>,
    /// A buffer for the partitions that are due at one instant.
    pub due: Vec<(u64, Slot)>,
    /// How many deadlines the runs had when the queue was last rebuilt.
    pub needed_deadlines: usize,
    /// The position from which a scan is worth another try.
    pub scan_from: u64,
    /// The position of the last event before the clock was last moved without one; and the instant after which all
    /// that time can free is idle, unless that has been freed.
    quiet: (u64, T),
}

impl<K: Clocked> Core<K> {
    #[cold]
    #[inline(never)]
    pub(super) fn review(&mut self, settings: &Settings<K>) {
        let (slots, reserved) = (self.state.table.slots(), self.state.table.reserved());
        self.state.store.review();
        if K::PROFILE.is_keyed {
            self.state.table.hints.review(slots);
        }
        if self.upkeep.ends.as_ref().is_some_and(|ends| ends.len() > 4 * slots + 64) {
            self.upkeep.ends = None;
        }
        if slots > 2 * MIN_ROOM.max(reserved) && self.is_nearly_idle(settings) {
            self.compact(settings);
        } else if self.deadlines.len() > 4 * (slots.max(reserved) + self.upkeep.needed_deadlines) + MIN_ROOM {
            self.rebuild_deadlines(settings);
        }
        self.deadlines.shrink(reserved);
        self.upkeep.due.shrink_to(MIN_ROOM);
    }

    fn is_nearly_idle(&self, settings: &Settings<K>) -> bool {
        let (slots, now) = (self.state.table.slots(), self.state.clock.working_now());
        let sample = (0..slots).step_by(slots.div_ceil(SAMPLE).max(1));
        sample.filter(|&slot| !self.is_idle(settings, slot, now)).nth(SAMPLE / 32).is_none()
    }

    /// Drops every idle partition, and the room for it.
    fn compact(&mut self, settings: &Settings<K>) {
        let (now, mut stays) = (self.state.clock.working_now(), vec![false; self.state.table.slots()]);
        for slot in self.state.table.occupied() {
            stays[slot] = !self.is_idle(settings, slot, now);
            if !stays[slot] && trace::is_on::<K>() {
                self.trace_lapsed(settings, slot);
            }
        }
        let State { table, store, .. } = &mut self.state;
        (0..stays.len()).filter(|&slot| stays[slot]).enumerate().for_each(|(to, from)| store.relocate(from, to));
        table.compact(|slot, _| stays[slot]);
        self.forget_slots(settings);
    }

    /// Rebuilds all that refers to slots, after the table has been compacted.
    pub(super) fn forget_slots(&mut self, settings: &Settings<K>) {
        let State { table, store, .. } = &mut self.state;
        store.resize(table.slots(), table.reserved());
        self.upkeep = Upkeep { quiet: self.upkeep.quiet, ..Upkeep::default() };
        self.rebuild_deadlines(settings);
        self.deadlines.shrink(self.state.table.reserved());
        if self.census.is_some() {
            self.take_census(settings);
        }
    }

    /// Stores every partition's runs afresh, as the settings now ask.
    pub(super) fn restore(&mut self, settings: &Settings<K>) {
        let State { table, store, .. } = &mut self.state;
        for slot in 0..table.slots() {
            let head = &mut table[slot].value.head;
            let runs = store.export(slot, head);
            store.open(settings, slot, head);
            store.import(settings, slot, head, runs);
        }
    }

    /// The instant after which all that time can free is idle, or the last tick if that has been freed.
    #[inline]
    pub(super) fn quiet_after(&self, settings: &Settings<K>) -> TickOf<K> {
        let (now, (position, noted)) = (self.state.clock.working_now().max(self.state.newest), self.upkeep.quiet);
        let fresh = longest_span(settings).map_or(Tick::MAX, |span| now.plus(span));
        std::hint::select_unpredictable(position == self.state.position, noted, fresh)
    }

    /// Frees what has fallen idle, if the clock is being moved to `now` long after the last event.
    #[inline]
    pub(super) fn note_quiet(&mut self, settings: &Settings<K>, after: TickOf<K>, now: TickOf<K>) {
        self.upkeep.quiet = (self.state.position, after);
        if after < now {
            self.upkeep.quiet.1 = Tick::MAX;
            self.free_idle(settings);
        }
    }

    #[cold]
    fn free_idle(&mut self, settings: &Settings<K>) {
        // A sample of a small table is all of it, and a table within its reserve must not pause.
        let (slots, reserved) = (self.state.table.slots(), self.state.table.reserved());
        if slots > reserved && (slots <= SAMPLE || self.is_nearly_idle(settings)) {
            self.compact(settings);
        }
    }
}
