//! A running count of the runs, which only a matcher in a set keeps.
//!
//! A run lapses without any work being done, so a partition is counted again when the last of its runs is due to.

use super::{Clocked, Core};
use crate::kernel::{Settings, TickOf};
use crate::keyed::{Deadlines, Slot};
use crate::store::Store;
use crate::time::Tick;

#[derive(Clone, Default)]
pub(super) struct Census<T: Tick> {
    pub total: usize,
    /// For each slot, its runs and whether it is in `ends`.
    slots: Vec<(usize, bool)>,
    pub ends: Deadlines<T, u32>,
}

impl<T: Tick> Census<T> {
    pub fn set(&mut self, slot: Slot, runs: usize) {
        if self.slots.len() <= slot {
            self.slots.resize(slot + 1, (0, false));
        }
        self.total = self.total - std::mem::replace(&mut self.slots[slot].0, runs) + runs;
    }
}

impl<K: Clocked> Core<K> {
    /// Counts every partition afresh.
    pub(super) fn take_census(&mut self, settings: &Settings<K>) {
        self.census = Some(Box::default());
        let now = self.state.clock.working_now();
        (0..self.state.table.slots()).for_each(|slot| self.count_runs(settings, slot, now));
    }

    #[inline(never)]
    pub(super) fn count_runs(&mut self, settings: &Settings<K>, slot: Slot, now: TickOf<K>) {
        let Some(mut census) = self.census.take() else { return };
        let (store, head) = (&self.state.store, &self.state.table[slot].value.head);
        census.set(slot, store.len(slot, head));
        if let (1.., false) = census.slots[slot] {
            let end = if K::HAS_OWN_CLOCKS { self.end(settings, slot) } else { store.end(&settings.spans, slot, head) };
            match end.filter(|&end| end >= now) {
                None => census.set(slot, 0),
                Some(end) if end == Tick::MAX => {}
                Some(end) => {
                    census.ends.push(end, slot as u32);
                    census.slots[slot].1 = true;
                }
            }
        }
        self.census = Some(census);
    }

    /// Counts again the partitions whose runs were to lapse before `now`.
    #[inline]
    pub(super) fn count_lapsed(&mut self, settings: &Settings<K>, now: TickOf<K>) {
        while let Some(census) = &mut self.census
            && let Some((_, slot)) = census.ends.pop_before(now)
        {
            census.slots[slot as Slot].1 = false;
            self.count_runs(settings, slot as Slot, now);
        }
    }
}
