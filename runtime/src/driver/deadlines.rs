//! What the passing of time does: by instant, and at one instant by the partitions' oldest starts.
//!
//! That order depends on the runs alone, so the queue may hold needless entries, and can be rebuilt at will.

use super::{Clocked, Core, Parts};
use crate::Sink;
use crate::kernel::{Settings, TickOf};
use crate::keyed::Slot;
use crate::processor::prefetch;
use crate::store::Store;
use crate::time::Tick;

impl<K: Clocked> Core<K> {
    #[inline]
    pub fn meet_deadlines(&mut self, settings: &Settings<K>, now: TickOf<K>, sink: &mut dyn Sink<K::Output>) {
        while self.deadlines.first() < now {
            self.meet_next(settings, sink);
        }
    }

    /// Meets all deadlines of the earliest instant, and returns it.
    #[inline(never)]
    pub fn meet_next(&mut self, settings: &Settings<K>, sink: &mut dyn Sink<K::Output>) -> TickOf<K> {
        let Some((instant, slot)) = self.deadlines.pop() else { return Tick::MAX };
        if K::PROFILE.is_keyed {
            self.prefetch_due();
        }
        if self.deadlines.first() == instant {
            self.meet_together(settings, instant, slot as Slot, sink);
        } else {
            self.expire(settings, slot as Slot, instant, sink);
        }
        instant
    }

    #[inline(always)]
    fn prefetch_due(&self) {
        let table = &self.state.table;
        self.deadlines.upcoming(8).into_iter().for_each(|&slot| prefetch(table.address(slot as Slot)));
        if let Some(&slot) = self.deadlines.upcoming(3)
            && let Some(entry) = table.get(slot as Slot)
        {
            self.state.store.prefetch(slot as Slot, &entry.value.head);
        }
    }

    #[inline(never)]
    fn meet_together(
        &mut self,
        settings: &Settings<K>,
        instant: TickOf<K>,
        first: Slot,
        sink: &mut dyn Sink<K::Output>,
    ) {
        let mut due = std::mem::take(&mut self.upkeep.due);
        let mut slot = Some(first);
        while let Some(next) = slot {
            let tick = self.own_tick(next, instant);
            due.extend(self.oldest_start(settings, next, tick).map(|start| (start, next)));
            slot = self.deadlines.pop_before(instant.plus(Tick::ONE)).map(|(_, slot)| slot as Slot);
        }
        due.sort_unstable();
        due.dedup();
        due.drain(..).for_each(|(_, slot)| self.expire_slowly(settings, slot, instant, sink));
        self.upkeep.due = due;
    }

    /// The position of the partition's oldest start that is live at `tick`.
    pub fn oldest_start(&self, settings: &Settings<K>, slot: Slot, tick: TickOf<K>) -> Option<u64> {
        let head = &self.state.table.get(slot)?.value.head;
        let is_live = |rest: &K::Rest| K::run_end(&settings.spans, rest) >= tick;
        self.state.store.oldest(slot, head, |rest| is_live(rest).then(|| K::start(rest).unwrap_or(0)))
    }

    #[inline(always)]
    fn expire(&mut self, settings: &Settings<K>, slot: Slot, instant: TickOf<K>, sink: &mut dyn Sink<K::Output>) {
        if K::HAS_OWN_CLOCKS {
            return self.expire_by_own_clock(settings, slot, instant, sink);
        }
        self.expire_at(settings, slot, instant, sink);
        self.recount(settings, slot, instant);
    }

    #[inline(never)]
    fn expire_slowly(
        &mut self,
        settings: &Settings<K>,
        slot: Slot,
        instant: TickOf<K>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        self.expire(settings, slot, instant, sink);
    }

    #[inline(always)]
    pub fn expire_at(&mut self, settings: &Settings<K>, slot: Slot, tick: TickOf<K>, sink: &mut dyn Sink<K::Output>) {
        let Parts { mut cx, store, partition } = self.parts(settings, slot, tick, sink);
        store.expire(&mut cx, &mut partition.memory, &mut partition.head);
    }

    /// The first deadline that some run still has, or one a little earlier if many in a row are needless.
    #[inline]
    pub fn first_needed_deadline(&self, settings: &Settings<K>) -> TickOf<K> {
        if self.deadlines.is_empty() {
            return Tick::MAX;
        }
        self.deadlines.first_where(|due, &slot| {
            let (slot, tick) = (slot as Slot, self.own_tick(slot as Slot, due));
            self.state.store.first_deadline(&settings.spans, slot, &self.state.table[slot].value.head, tick) == tick
        })
    }

    /// Fills the queue afresh from the runs.
    pub fn rebuild_deadlines(&mut self, settings: &Settings<K>) {
        if !K::PROFILE.has_deadlines {
            return;
        }
        let (mut all, now) = (Vec::new(), self.state.clock.working_now());
        for slot in self.state.table.occupied() {
            let partition = &self.state.table[slot].value;
            match K::own_clock(&mut { partition.clock }) {
                Some(own) => all.push((own.shared_tick(own.due), slot as u32)),
                None => self.state.store.visit(slot, &partition.head, |_, open, rest| {
                    // A run that has lapsed may still be stored, with a deadline in the past.
                    K::deadlines(&settings.spans, open, rest, |due| {
                        all.extend((due >= now).then_some((due, slot as u32)))
                    });
                }),
            }
        }
        all.sort_unstable();
        all.dedup();
        self.deadlines.clear();
        all.into_iter().filter(|(due, _)| *due != Tick::MAX).for_each(|(due, slot)| self.deadlines.push(due, slot));
        self.upkeep.needed_deadlines = self.deadlines.len();
    }
}
