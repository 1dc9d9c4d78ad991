//! Picks the events of a block that matter and finds their partitions, without a branch and with cache misses overlapped.

use super::{Clocked, Core};
use crate::kernel::{Batch, Item, Settings, TickOf};
use crate::keyed::{KeyHash, Slot};
use crate::processor::prefetch;
use std::hint::select_unpredictable;

pub(super) const BLOCK: usize = 256;
/// The slot of a pick whose partition has not been found.
const NOWHERE: u32 = u32::MAX;

/// The events of a block that may affect a partition. The arrays wrap, so looking ahead needs no check.
pub(super) struct Picks {
    pub len: usize,
    pub indexes: [u8; BLOCK],
    hashes: [KeyHash; BLOCK],
    pub slots: [u32; BLOCK],
}

impl Default for Picks {
    #[inline]
    fn default() -> Self {
        Self { len: 0, indexes: [0; BLOCK], hashes: [0; BLOCK], slots: [0; BLOCK] }
    }
}

impl<K: Clocked> Core<K> {
    /// Fills `picks`. Returns the last time, if all are in order and in no doubt.
    #[inline(never)]
    pub fn pick(&self, settings: &Settings<K>, block: impl Batch<K>, picks: &mut Picks) -> Option<TickOf<K>> {
        let (mut len, mut last, mut is_sorted) = (0, self.state.clock.latest(), true);
        for index in 0..block.len() {
            picks.indexes[len % BLOCK] = index as u8;
            block.item(index).with_event(
                &settings.params,
                None,
                #[inline(always)]
                |event| {
                    len += usize::from(Self::is_relevant(settings, &event));
                    is_sorted &= K::tick(&event) >= std::mem::replace(&mut last, K::tick(&event));
                },
            );
        }
        picks.len = len.min(BLOCK);
        (K::PROFILE.unit.is_none() || is_sorted && self.state.clock.admits_run(last, last)).then_some(last)
    }

    /// Finds the partitions of the picks, makes those that are needed, and drops the picks that have none.
    #[inline(never)]
    pub fn locate(&mut self, settings: &Settings<K>, block: impl Batch<K>, picks: &mut Picks) {
        self.evict_owed(settings, self.state.clock.working_now());
        self.guess(&settings.params, block, picks);
        if !self.confirm(&settings.params, block, picks) {
            self.search(settings, block, picks);
        }
    }

    /// Gives each pick its hinted or likely slot.
    #[inline(never)]
    fn guess(&self, params: &K::Params, block: impl Batch<K>, picks: &mut Picks) {
        let (table, indexes, is_large) = (&self.state.table, &picks.indexes[..picks.len.min(BLOCK)], self.is_large());
        let stand_in = table.stand_in();
        let keep = |kept: &mut u32, slot: Slot| {
            *kept = select_unpredictable(slot < table.slots(), slot, stand_in) as u32;
            prefetch(table.address(*kept as Slot));
        };
        if self.has_hints() {
            for (kept, &index) in picks.slots.iter_mut().zip(indexes) {
                block.item(usize::from(index)).with_event(
                    params,
                    None,
                    #[inline(always)]
                    |event| keep(kept, self.hinted(&event)),
                );
            }
            return;
        }
        for (hash, &index) in picks.hashes.iter_mut().zip(indexes) {
            block.item(usize::from(index)).with_event(
                params,
                None,
                #[inline(always)]
                |event| *hash = self.hash(&event),
            );
            if is_large {
                table.prefetch(*hash);
            }
        }
        for (kept, &hash) in picks.slots.iter_mut().zip(&picks.hashes[..indexes.len()]) {
            keep(kept, table.likely(hash));
        }
    }

    /// Takes back the guesses that are wrong. Returns whether all are right.
    #[inline(never)]
    fn confirm(&self, params: &K::Params, block: impl Batch<K>, picks: &mut Picks) -> bool {
        let mut are_right = true;
        for (slot, &index) in picks.slots.iter_mut().zip(&picks.indexes[..picks.len.min(BLOCK)]) {
            let is_right = block.item(usize::from(index)).with_event(
                params,
                None,
                #[inline(always)]
                |event| self.is_at(*slot as Slot, &event),
            ) == Some(true);
            *slot = select_unpredictable(is_right, *slot, NOWHERE);
            are_right &= is_right;
        }
        are_right
    }

    #[inline(never)]
    fn search(&mut self, settings: &Settings<K>, block: impl Batch<K>, picks: &mut Picks) {
        let (params, now, is_hashed) = (&settings.params, self.state.clock.working_now(), !self.has_hints());
        let (mut misses, mut missed, mut is_dropped, keys) = ([0; BLOCK], 0, false, self.state.table.len());
        for (pick, &slot) in picks.slots[..picks.len.min(BLOCK)].iter().enumerate() {
            misses[missed % BLOCK] = pick as u8;
            missed += usize::from(slot == NOWHERE);
        }
        for pick in misses[..missed].iter().map(|&pick| usize::from(pick)) {
            let slot = block.item(usize::from(picks.indexes[pick])).with_event(
                params,
                None,
                #[inline(always)]
                |event| {
                    let hash = if is_hashed { picks.hashes[pick] } else { self.hash(&event) };
                    let (table, opens) = (&self.state.table, K::opens(params, &event));
                    select_unpredictable(opens, true, table.may_have(hash, table.likely(hash))).then_some(())?;
                    let slot =
                        self.find(hash, &event).or_else(|| opens.then(|| self.open(settings, event, hash, now))?)?;
                    self.hint(&event, slot);
                    Some(slot)
                },
            );
            picks.slots[pick] = slot.flatten().map_or(NOWHERE, |slot| slot as u32);
            is_dropped |= picks.slots[pick] == NOWHERE;
        }
        self.upkeep.hand.owed = self.state.table.len().saturating_sub(self.upkeep.hand.room.max(keys));
        if is_dropped {
            let mut kept = 0;
            for pick in 0..picks.len.min(BLOCK) {
                let slot = picks.slots[pick];
                (picks.indexes[kept % BLOCK], picks.slots[kept % BLOCK]) = (picks.indexes[pick], slot);
                kept += usize::from(slot != NOWHERE);
            }
            picks.len = kept;
        }
    }
}
