//! What the passing of time does: by instant, and at one instant by the partitions' oldest starts.
//!
//! That order depends on the runs alone, so the queue may hold needless entries, and can be rebuilt at will.

use super::{Clocked, Core, Parts, State};
use crate::Sink;
use crate::kernel::{Due, Settings, TickOf};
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
        self.meet_next_inline(settings, sink)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn meet_next_inline(&mut self, settings: &Settings<K>, sink: &mut dyn Sink<K::Output>) -> TickOf<K> {
        let Some((instant, due)) = self.deadlines.pop() else { return Tick::MAX };
        if self.is_large()
            && let Some(&next) = self.deadlines.upcoming(4)
        {
            prefetch(self.state.table.address(next.slot()));
            self.state.store.prefetch_lanes(next.slot(), next.lanes);
        }
        if self.deadlines.first() == instant {
            self.meet_together(settings, instant, due.slot(), sink);
        } else {
            self.expire(settings, due, instant, sink);
        }
        instant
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
            slot = self.deadlines.pop_before(instant.plus(Tick::ONE)).map(|(_, due)| due.slot());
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
    fn expire(&mut self, settings: &Settings<K>, due: Due, instant: TickOf<K>, sink: &mut dyn Sink<K::Output>) {
        let slot = due.slot();
        if K::HAS_OWN_CLOCKS {
            return self.expire_by_own_clock(settings, slot, instant, sink);
        }
        self.expire_at(settings, due, instant, sink);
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
        self.expire(settings, Due::anywhere_in(slot), instant, sink);
    }

    #[inline(always)]
    pub fn expire_at(&mut self, settings: &Settings<K>, due: Due, tick: TickOf<K>, sink: &mut dyn Sink<K::Output>) {
        let Parts { mut cx, store, partition } = self.parts(settings, due.slot(), tick, sink);
        store.expire(&mut cx, due.lanes, &mut partition.memory, &mut partition.head);
    }

    /// Drops most deadlines before `now` that no run has any more. That takes no branch, as meeting them would.
    #[inline(never)]
    pub fn drop_needless_deadlines(&mut self, settings: &Settings<K>, now: TickOf<K>) {
        let State { table, store, .. } = &self.state;
        self.deadlines.retain_before(
            now,
            #[inline(always)]
            |instant, due| store.may_be_due(&settings.spans, due, &table[due.slot()].value.head, instant),
        );
    }

    /// The first deadline that some run still has, or one a little earlier if many in a row are needless.
    #[inline]
    pub fn first_needed_deadline(&self, settings: &Settings<K>) -> TickOf<K> {
        if self.deadlines.is_empty() {
            return Tick::MAX;
        }
        self.deadlines.first_where(|instant, due| {
            let (slot, tick) = (due.slot(), self.own_tick(due.slot(), instant));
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
                Some(own) => all.push((own.shared_tick(own.due), Due::anywhere_in(slot))),
                None => self.state.store.visit(slot, &partition.head, |_, open, rest| {
                    // A run that has lapsed may still be stored, with a deadline in the past.
                    K::deadlines(&settings.spans, open, rest, |due| {
                        all.extend((due >= now).then_some((due, Due::anywhere_in(slot))))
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
