//! Holds what the runs of all crowded partitions own to the limit in bytes.
//!
//! The store only estimates what they gain. Once that is a good part of the limit they are all weighed, which so costs
//! little beside the copying that led to it.

use super::{Clocked, Core, Driver, Parts};
use crate::kernel::{Settings, TickOf};
use crate::keyed::Slot;
use crate::store::{FEW_RUNS, Shed, Store};
use crate::{Error, Progress, Sink};

/// The greatest share that leaves the weights, which are in rising order, a sum of at most `room`.
fn fair_share(weights: &[(usize, Slot)], mut room: usize) -> usize {
    for (index, &(weight, _)) in weights.iter().enumerate() {
        if weight > room / (weights.len() - index) {
            return room / (weights.len() - index);
        }
        room -= weight;
    }
    usize::MAX
}

impl<K: Clocked> Driver<K> {
    pub fn set_max_bytes(&mut self, limit: usize) {
        self.settings.max_bytes = limit;
    }
}

impl<K: Clocked> Core<K> {
    /// To be called after a step at `tick`.
    #[inline(always)]
    pub(super) fn limit_bytes(&mut self, settings: &Settings<K>, tick: TickOf<K>, sink: &mut dyn Sink<K::Output>) {
        if K::OWNS_HEAP && self.state.store.has_gained(settings.max_bytes / 8) {
            self.weigh(settings, tick, sink);
        }
    }

    /// Past the limit, the heaviest partitions lose their oldest starts until a quarter of it is free.
    #[cold]
    #[inline(never)]
    fn weigh(&mut self, settings: &Settings<K>, tick: TickOf<K>, sink: &mut dyn Sink<K::Output>) {
        let (state, limit) = (&self.state, settings.max_bytes);
        let now = if K::HAS_OWN_CLOCKS { state.clock.working_now() } else { tick };
        let is_crowded = |&slot: &Slot| state.store.len(slot, &state.table[slot].value.head) > FEW_RUNS;
        let crowded: Vec<_> = state.table.occupied().filter(is_crowded).collect();
        let mut shed = |slot, kept| -> Shed {
            let Parts { mut cx, store, partition } = self.parts(settings, slot, self.own_tick(slot, now), sink);
            let shed = store.shed(&mut cx, &mut partition.memory, &mut partition.head, kept);
            if shed.ended != 0 {
                self.recount(settings, slot, now);
            }
            shed
        };
        let mut weights: Vec<_> = crowded.into_iter().map(|slot| (shed(slot, usize::MAX).bytes, slot)).collect();
        if weights.iter().map(|(bytes, _)| bytes).sum::<usize>() <= limit {
            return;
        }
        weights.sort_unstable();
        let share = fair_share(&weights, limit / 4 * 3);
        let ended = weights.iter().filter(|(bytes, _)| *bytes > share).map(|&(_, slot)| shed(slot, share).ended).sum();
        self.errors.record(Error::TooManyBytes { limit, ended, progress: Progress::default() });
    }
}
