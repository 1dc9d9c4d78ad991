//! Which keys have a partition. A new key takes the slot of an idle one where it can, so nothing needs a sweep.

use super::{Clocked, Core, Partition};
use crate::kernel::{Settings, TickOf, trace};
use crate::keyed::{Deadlines, KeyHash, Slot};
use crate::store::Store;
use crate::time::Tick;
use crate::{Error, Progress, Sink};

/// A table with more slots than this is worth prefetching.
const CACHED_SLOTS: usize = 1 << 13;
/// How many slots a new key looks at for an idle one.
const PROBES: usize = 16;

struct Nowhere;

impl<T> Sink<T> for Nowhere {
    fn emit(&mut self, _: T) {}
}

impl<K: Clocked> Core<K> {
    /// The last instant of the shared clock at which the partition remembers anything.
    #[inline]
    pub(super) fn end(&self, settings: &Settings<K>, slot: Slot) -> Option<TickOf<K>> {
        let Partition { head, memory, windows, clock, .. } = &self.state.table[slot].value;
        let end = self.state.store.end(&settings.spans, slot, head).max(K::memory_end(settings, memory, windows));
        match K::own_clock(&mut { *clock }) {
            Some(own) if own.state.now().is_some() => Some(own.shared_tick(end.unwrap_or(Tick::ZERO))),
            _ => end,
        }
    }

    #[inline]
    pub(super) fn is_idle(&self, settings: &Settings<K>, slot: Slot, now: TickOf<K>) -> bool {
        self.end(settings, slot) < Some(now)
    }

    /// Whether the table outgrows the nearer caches.
    #[inline(always)]
    pub(super) fn is_large(&self) -> bool {
        K::PROFILE.is_keyed && self.state.table.slots() > CACHED_SLOTS
    }

    #[inline(never)]
    pub(super) fn evict_and_open(
        &mut self,
        settings: &Settings<K>,
        event: K::Event<'_>,
        hash: KeyHash,
        now: TickOf<K>,
    ) -> Option<Slot> {
        if self.state.table.len() >= self.upkeep.hand.room.min(settings.max_partitions) {
            self.evict(settings, now);
        }
        self.open(settings, event, hash, now)
    }

    /// Makes up for the partitions that were opened without an eviction.
    #[inline]
    pub(super) fn evict_owed(&mut self, settings: &Settings<K>, now: TickOf<K>) {
        for _ in 0..std::mem::take(&mut self.upkeep.hand.owed) {
            self.evict(settings, now);
        }
    }

    /// Gives the event's key a partition, unless the limit refuses it.
    #[inline(never)]
    pub(super) fn open(
        &mut self,
        settings: &Settings<K>,
        event: K::Event<'_>,
        hash: KeyHash,
        now: TickOf<K>,
    ) -> Option<Slot> {
        let is_full = self.state.table.len() >= settings.max_partitions && self.is_at_limit(settings, now);
        let table = &mut self.state.table;
        let slot = match table.reuse(hash) {
            Some(slot) => {
                K::replace_key(&event, &mut table[slot].key);
                slot
            }
            None => {
                let slot = table.insert(hash, K::key(&event), Partition::default());
                self.state.store.open(settings, slot, &mut table[slot].value.head);
                slot
            }
        };
        table[slot].value.digests = K::digests(&table[slot].key);
        self.upkeep.hand.note_opened(hash);
        if is_full && self.is_refused(settings, slot, event, now) { None } else { Some(slot) }
    }

    /// Frees the slot of an idle partition, if one is near the hand.
    #[inline(never)]
    fn evict(&mut self, settings: &Settings<K>, now: TickOf<K>) {
        for _ in 0..PROBES.min(self.state.table.slots()) {
            let slot = self.upkeep.hand.next(self.state.table.slots());
            match self.state.table.hash_at(slot) {
                Some(hash) if self.is_idle(settings, slot, now) => {
                    self.upkeep.hand.note_evicted(hash);
                    return self.remove(settings, slot);
                }
                Some(_) => self.upkeep.hand.note_live(),
                None => {}
            }
        }
    }

    /// Drops an idle partition.
    #[inline]
    pub(super) fn remove(&mut self, settings: &Settings<K>, slot: Slot) {
        if trace::is_on::<K>() {
            self.trace_lapsed(settings, slot);
        }
        self.reset(settings, slot);
        self.state.table.remove(slot);
    }

    #[cold]
    pub(super) fn trace_lapsed(&self, settings: &Settings<K>, slot: Slot) {
        let entry = &self.state.table[slot];
        let _partition = trace::enter::<K>(&entry.key);
        self.state.store.visit(slot, &entry.value.head, |step, _, rest| {
            trace::end::<K>(step, K::end_cause(&settings.spans, rest));
        });
    }

    #[inline]
    pub(super) fn reset(&mut self, settings: &Settings<K>, slot: Slot) {
        let Partition { head, memory, windows, clock, .. } = &mut self.state.table[slot].value;
        (*memory, *windows, *clock) = Default::default();
        self.state.store.open(settings, slot, head);
        self.census.iter_mut().for_each(|census| census.set(slot, 0));
    }

    /// Whether as many partitions as the limit allows are live. From here on, until the table has room again, it holds
    /// no idle one but those whose entry in `ends` has passed.
    #[cold]
    fn is_at_limit(&mut self, settings: &Settings<K>, now: TickOf<K>) -> bool {
        if self.upkeep.ends.as_ref().is_none_or(|ends| ends.len() > 4 * self.state.table.len() + 64) {
            self.upkeep.ends = Some(Box::default());
            (0..self.state.table.slots()).for_each(|slot| self.count(settings, slot, now));
        }
        while let Some((_, slot)) = self.upkeep.ends.as_mut().and_then(|ends| ends.pop_before(now)) {
            if self.state.table.is_occupied(slot as Slot) && self.is_idle(settings, slot as Slot, now) {
                self.remove(settings, slot as Slot);
            }
        }
        self.state.table.len() >= settings.max_partitions
    }

    /// Keeps the count of live partitions exact after a change to one, while the limit is near; and the census.
    #[inline(always)]
    pub(super) fn recount(&mut self, settings: &Settings<K>, slot: Slot, now: TickOf<K>) {
        if self.upkeep.ends.is_some() | self.census.is_some() {
            self.count_runs(settings, slot, now);
            if self.upkeep.ends.is_some() {
                self.count(settings, slot, now);
            }
        }
    }

    #[cold]
    fn count(&mut self, settings: &Settings<K>, slot: Slot, now: TickOf<K>) {
        if !self.state.table.is_occupied(slot) {
            return;
        }
        match (self.end(settings, slot).filter(|&end| end >= now), self.upkeep.ends.as_deref_mut()) {
            (None, _) => self.remove(settings, slot),
            (Some(end), Some(ends)) if end != Tick::MAX => Deadlines::push(ends, end, slot as u32),
            _ => {}
        }
    }

    /// Tries the event on its new partition, which is one too many if the event leaves anything in it.
    #[cold]
    fn is_refused(&mut self, settings: &Settings<K>, slot: Slot, event: K::Event<'_>, now: TickOf<K>) -> bool {
        let is_refused = K::HAS_OWN_CLOCKS || {
            let errors = std::mem::take(&mut self.errors);
            self.rehearse(settings, slot, event, now);
            self.errors = errors;
            !self.is_idle(settings, slot, now)
        };
        self.reset(settings, slot);
        if is_refused {
            self.state.table.remove(slot);
            self.errors
                .refuse(Error::TooManyPartitions { limit: settings.max_partitions, progress: Progress::default() });
        }
        is_refused
    }

    /// Steps an empty partition as a list, which spares the packed step one more copy.
    fn rehearse(&mut self, settings: &Settings<K>, slot: Slot, event: K::Event<'_>, tick: TickOf<K>) {
        let (mut runs, mut sink) = (crate::kernel::Runs::default(), Nowhere);
        let super::Parts { mut cx, store, partition } = self.parts(settings, slot, tick, &mut sink);
        let memory = &mut partition.memory;
        K::with_windows(settings, &mut partition.windows, event, tick, |event| {
            let now = crate::kernel::Arrival::new(event, 1, tick);
            K::step(&mut cx, memory, &mut runs, &mut Vec::new(), &now);
            K::remember(memory, &now);
        });
        store.import(settings, slot, &mut partition.head, runs.list);
    }
}
