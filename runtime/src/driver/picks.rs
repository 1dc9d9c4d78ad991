//! Picks the events of a block that matter and finds their partitions, without a branch and with cache misses overlapped.
//!
//! Each pass is short. A processor holds only so many instructions that wait for a load, so one long pass is slower.

use super::preload::load;
use super::{Clocked, Core};
use crate::kernel::{BLOCK, Batch, Class, Events, Item, Settings, TickOf};
use crate::keyed::{KeyHash, Slot};
use crate::processor::prefetch;
use std::hint::select_unpredictable;

/// The slot of a pick that has no partition.
const NOWHERE: u32 = u32::MAX;

/// An event that may affect a partition.
#[derive(Clone, Copy, Default)]
#[repr(align(8))]
pub(super) struct Pick {
    pub slot: u32,
    pub class: Class,
    /// Its place in the block.
    pub index: u8,
}

/// Those of a block. The arrays wrap, so looking ahead needs no check.
pub(super) struct Picks<K: Events> {
    pub len: usize,
    pub all: [Pick; BLOCK],
    digests: [K::Digests; BLOCK],
    hashes: [KeyHash; BLOCK],
    /// The picks whose slots were guessed wrong.
    misses: [u8; BLOCK],
    pub missed: usize,
}

impl<K: Events> Default for Picks<K> {
    #[inline]
    fn default() -> Self {
        let (all, digests) = ([Pick::default(); BLOCK], [Default::default(); BLOCK]);
        Self { len: 0, all, digests, hashes: [0; BLOCK], misses: [0; BLOCK], missed: 0 }
    }
}

impl<K: Events> Picks<K> {
    #[inline(always)]
    fn read(
        &mut self,
        params: &K::Params,
        block: impl Batch<K>,
        pick: usize,
        visit: impl FnOnce(&mut Self, K::Event<'_>),
    ) {
        block.item(usize::from(self.all[pick].index)).with_event(
            params,
            None,
            #[inline(always)]
            |event| visit(self, event),
        );
    }

    #[inline(always)]
    fn each(
        &mut self,
        params: &K::Params,
        block: impl Batch<K>,
        mut visit: impl FnMut(&mut Self, usize, K::Event<'_>),
    ) {
        for pick in 0..self.len.min(BLOCK) {
            self.read(
                params,
                block,
                pick,
                #[inline(always)]
                |picks, event| visit(picks, pick, event),
            );
        }
    }

    fn drop_unplaced(&mut self) {
        let mut kept = 0;
        for pick in 0..self.len.min(BLOCK) {
            let pick = self.all[pick];
            self.all[kept % BLOCK] = pick;
            kept += usize::from(pick.slot != NOWHERE);
        }
        self.len = kept;
    }
}

impl<K: Clocked> Core<K> {
    /// Visits the events of a block. Returns the last time, if all are in order and in no doubt.
    #[inline(always)]
    pub fn survey(
        &self,
        settings: &Settings<K>,
        block: impl Batch<K>,
        mut visit: impl FnMut(usize, &K::Event<'_>),
    ) -> Option<TickOf<K>> {
        let (mut last, mut is_sorted) = (self.state.clock.latest(), true);
        for index in 0..block.len() {
            block.item(index).with_event(
                &settings.params,
                None,
                #[inline(always)]
                |event| {
                    visit(index, &event);
                    is_sorted &= K::tick(&event) >= std::mem::replace(&mut last, K::tick(&event));
                },
            );
        }
        (K::PROFILE.unit.is_none() || is_sorted && self.state.clock.admits_run(last, last)).then_some(last)
    }

    /// Fills `picks`, as it [surveys](Self::survey) the block.
    #[inline(never)]
    pub fn pick(&self, settings: &Settings<K>, block: impl Batch<K>, picks: &mut Picks<K>) -> Option<TickOf<K>> {
        let mut len = 0;
        let last_tick = self.survey(
            settings,
            block,
            #[inline(always)]
            |index, event| {
                block.prefetch_ahead(index);
                let pick = &mut picks.all[len % BLOCK];
                (pick.index, pick.class) = (index as u8, K::class(&settings.params, event));
                len += usize::from(Self::is_relevant(settings, event));
            },
        );
        picks.len = len.min(BLOCK);
        last_tick
    }

    /// Finds the partitions of the picks, makes those that are needed, and drops the picks that have none.
    #[inline(never)]
    pub fn locate(&mut self, settings: &Settings<K>, block: impl Batch<K>, picks: &mut Picks<K>) {
        self.evict_owed(settings, self.state.clock.working_now());
        self.guess(&settings.params, block, picks);
        let missed = self.confirm(&settings.params, block, picks);
        picks.missed = missed;
        if missed != 0 {
            self.search(settings, block, picks, missed);
        }
    }

    /// Gives each pick its hinted or likely slot.
    #[inline(never)]
    fn guess(&self, params: &K::Params, block: impl Batch<K>, picks: &mut Picks<K>) {
        let (table, stand_in) = (&self.state.table, self.state.table.stand_in());
        let keep = |pick: &mut Pick, slot: Slot| {
            pick.slot = select_unpredictable(slot < table.slots(), slot, stand_in) as u32;
            prefetch(table.address(pick.slot as Slot));
        };
        if size_of::<K::Digests>() != 0 {
            picks.each(
                params,
                block,
                #[inline(always)]
                |_, _, event| load(K::text_address(&event)),
            );
            picks.each(
                params,
                block,
                #[inline(always)]
                |picks, pick, event| picks.digests[pick] = K::own_digests(&event),
            );
        }
        if self.has_hints() {
            return picks.each(
                params,
                block,
                #[inline(always)]
                |picks, pick, event| keep(&mut picks.all[pick], self.hinted(&event, &picks.digests[pick])),
            );
        }
        picks.each(
            params,
            block,
            #[inline(always)]
            |picks, pick, event| {
                picks.hashes[pick] = self.hash(&event);
                table.prefetch(picks.hashes[pick]);
            },
        );
        for (pick, &hash) in picks.all.iter_mut().zip(&picks.hashes[..picks.len.min(BLOCK)]) {
            keep(pick, table.likely(hash));
        }
    }

    /// Lists the picks whose guesses are wrong, and returns how many they are.
    #[inline(never)]
    fn confirm(&self, params: &K::Params, block: impl Batch<K>, picks: &mut Picks<K>) -> usize {
        let mut missed = 0;
        picks.each(
            params,
            block,
            #[inline(always)]
            |picks, pick, event| {
                picks.misses[missed % BLOCK] = pick as u8;
                missed += usize::from(!self.is_at(picks.all[pick].slot as Slot, &event, &picks.digests[pick]));
            },
        );
        missed
    }

    /// The misses whose keys may have a partition by their turn, or get one; and how many they are.
    #[inline(always)]
    fn sift(
        &self,
        params: &K::Params,
        block: impl Batch<K>,
        picks: &mut Picks<K>,
        missed: usize,
    ) -> ([u8; BLOCK], usize) {
        let (table, mut is_opened, mut opened) = (&self.state.table, [false; 4 * BLOCK], [false; BLOCK]);
        for (miss, opened) in opened.iter_mut().enumerate().take(missed) {
            let pick = usize::from(picks.misses[miss]);
            picks.read(
                params,
                block,
                pick,
                #[inline(always)]
                |picks, event| {
                    if self.has_hints() {
                        picks.hashes[pick] = self.hash(&event);
                        table.prefetch(picks.hashes[pick]);
                    }
                    let is_opened = &mut is_opened[picks.hashes[pick] as usize % (4 * BLOCK)];
                    *is_opened |= K::opens(params, &event);
                    (*opened, picks.all[pick].slot) = (*is_opened, NOWHERE);
                },
            );
        }
        let (mut sought, mut len) = ([0; BLOCK], 0);
        for (&pick, is_opened) in picks.misses.iter().zip(opened).take(missed) {
            let hash = picks.hashes[usize::from(pick)];
            sought[len % BLOCK] = pick;
            len += usize::from(is_opened | table.may_have(hash, table.likely(hash)));
        }
        (sought, len)
    }

    #[inline(never)]
    fn search(&mut self, settings: &Settings<K>, block: impl Batch<K>, picks: &mut Picks<K>, missed: usize) {
        let (params, now, keys) = (&settings.params, self.state.clock.working_now(), self.state.table.len());
        let ((sought, len), mut found) = (self.sift(params, block, picks, missed), 0);
        for pick in sought.iter().take(len).map(|&pick| usize::from(pick)) {
            picks.read(
                params,
                block,
                pick,
                #[inline(always)]
                |picks, event| {
                    let (hash, opens) = (picks.hashes[pick], K::opens(params, &event));
                    if let Some(slot) =
                        self.find(hash, &event).or_else(|| opens.then(|| self.open(settings, event, hash, now))?)
                    {
                        self.hint(&event, slot);
                        (picks.all[pick].slot, found) = (slot as u32, found + 1);
                    }
                },
            );
        }
        self.upkeep.hand.owed = self.state.table.len().saturating_sub(self.upkeep.hand.room.max(keys));
        if found != missed {
            picks.drop_unplaced();
        }
    }
}
