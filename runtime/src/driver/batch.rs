//! A slice of events, a block at a time: pick those that matter and find their partitions, both without a branch and with
//! the cache misses overlapped; then step them as single events are.

use super::event::Timing;
use super::upkeep::REVIEW_EVERY;
use super::{Clocked, Core};
use crate::Sink;
use crate::kernel::{Settings, TickOf};
use crate::keyed::{KeyHash, Slot};
use crate::processor::prefetch;
use crate::store::Store;
use crate::time::Tick;
use std::hint::select_unpredictable;

pub(super) const BLOCK: usize = 256;
/// Fewer events than this are fastest one at a time.
const SHORT: usize = 16;
/// How many events ahead of its use something is loaded.
const LEAD: usize = 8;

/// The events of a block that may affect a partition. The arrays wrap, so looking ahead needs no check.
pub(super) struct Picks {
    len: usize,
    indexes: [u8; BLOCK],
    hashes: [KeyHash; BLOCK],
    slots: [u32; BLOCK],
}

impl Default for Picks {
    #[inline]
    fn default() -> Self {
        Self { len: 0, indexes: [0; BLOCK], hashes: [0; BLOCK], slots: [0; BLOCK] }
    }
}

impl<K: Clocked> Core<K> {
    /// Within a block, no partition is removed or refused.
    #[inline(always)]
    pub fn suits_blocks(&self, settings: &Settings<K>, events: usize) -> bool {
        let is_clear = self.upkeep.ends.is_none()
            && self.census.is_none()
            && self.state.table.len() + events < settings.max_partitions;
        K::PROFILE.can_peek && !K::HAS_OWN_CLOCKS && events >= SHORT && is_clear
    }

    /// Takes up to [`BLOCK`] events, and returns how many. It stops after one that leaves an error or makes the sink
    /// ask to stop, and takes none if a time needs a closer look.
    #[inline(always)]
    pub fn take_block(
        &mut self,
        settings: &Settings<K>,
        block: &[K::Input<'_>],
        picks: &mut Picks,
        sink: &mut impl Sink<K::Output>,
    ) -> usize {
        let Some(last_tick) = self.pick(settings, block, picks) else { return 0 };
        if K::PROFILE.is_keyed {
            self.locate(settings, block, picks);
        } else if self.state.table.is_empty() {
            return 0;
        }
        let taken = match self.step_picks(settings, block, picks, sink) {
            Ok(taken) => taken,
            Err(instant) => return self.stop_after(settings, block, instant, sink),
        };
        let last_tick = if taken == block.len() { last_tick } else { Self::last_tick(settings, &block[..taken]) };
        if !self.errors.is_some()
            && !sink.wants_stop()
            && let Some(instant) = self.meet_until_stopped(settings, self.working(last_tick), sink)
        {
            return self.stop_after(settings, block, instant, sink);
        }
        self.pass(settings, taken, last_tick);
        taken
    }

    /// Returns how many of the block's events were taken, or the instant of a deadline that interrupted it.
    #[inline(never)]
    fn step_picks(
        &mut self,
        settings: &Settings<K>,
        block: &[K::Input<'_>],
        picks: &Picks,
        sink: &mut impl Sink<K::Output>,
    ) -> Result<usize, TickOf<K>> {
        let (first, is_large) = (self.state.position + 1, self.is_large());
        for pick in 0..picks.len.min(BLOCK) {
            if is_large
                && let ahead = picks.slots[(pick + LEAD) % BLOCK] as Slot
                && let Some(entry) = self.state.table.get(ahead)
            {
                self.state.store.prefetch(ahead, &entry.value.head);
            }
            let (index, slot) =
                (usize::from(picks.indexes[pick]), if K::PROFILE.is_keyed { picks.slots[pick] as Slot } else { 0 });
            let input = &block[index];
            prefetch(std::ptr::from_ref(input).wrapping_add(BLOCK));
            let interrupted = K::with_event(
                &settings.params,
                input,
                None,
                #[inline(always)]
                |event| {
                    let tick = self.working(K::tick(&event));
                    let interrupted = self.meet_until_stopped(settings, tick, sink);
                    if interrupted.is_none() {
                        self.step(settings, slot, (Some(input), event), first + index as u64, tick, sink);
                    }
                    interrupted
                },
            );
            if let Some(instant) = interrupted.flatten() {
                return Err(instant);
            } else if self.errors.is_some() || sink.wants_stop() {
                return Ok(index + 1);
            }
        }
        Ok(block.len())
    }

    /// Finds the partitions of the picks, makes those that are needed, and drops the picks that have none.
    #[inline(always)]
    fn locate(&mut self, settings: &Settings<K>, block: &[K::Input<'_>], picks: &mut Picks) {
        self.evict_excess(settings, self.state.clock.working_now());
        let mut misses = [0; BLOCK];
        let missed = match self.has_hints() {
            true => self.locate_hinted(&settings.params, block, picks, &mut misses),
            false => self.locate_likely(&settings.params, block, picks, &mut misses),
        };
        if missed != 0 {
            self.locate_missed(settings, block, picks, &misses[..missed]);
        }
    }

    /// Gives each pick its hinted slot, and lists those for which that is wrong. Returns how many they are.
    #[inline(never)]
    fn locate_hinted(&self, params: &K::Params, block: &[K::Input<'_>], picks: &mut Picks, misses: &mut [u8; BLOCK]) -> usize {
        let (slots, stand_in, mut missed) = (self.state.table.slots(), self.state.table.stand_in(), 0);
        for pick in 0..picks.len.min(BLOCK) {
            K::with_event(params, &block[usize::from(picks.indexes[pick])], None, #[inline(always)] |event| {
                let hinted = self.hinted(&event);
                let slot = select_unpredictable(hinted < slots, hinted, stand_in);
                (picks.slots[pick], misses[missed % BLOCK]) = (slot as u32, pick as u8);
                missed += usize::from(!self.is_at(slot, &event));
            });
        }
        missed.min(BLOCK)
    }

    /// The same for their likely slots in the index.
    #[inline(never)]
    fn locate_likely(
        &self,
        params: &K::Params,
        block: &[K::Input<'_>],
        picks: &mut Picks,
        misses: &mut [u8; BLOCK],
    ) -> usize {
        let (table, len, is_large) = (&self.state.table, picks.len.min(BLOCK), self.is_large());
        for pick in 0..len {
            let input = &block[usize::from(picks.indexes[pick])];
            let hash = K::with_event(
                params,
                input,
                None,
                #[inline(always)]
                |event| self.hash(&event),
            )
            .unwrap_or(0);
            picks.hashes[pick] = hash;
            if is_large {
                table.prefetch(hash);
            }
        }
        let stand_in = table.stand_in();
        for (slot, &hash) in picks.slots.iter_mut().zip(&picks.hashes[..len]) {
            let likely = table.likely(hash);
            *slot = select_unpredictable(likely < table.slots(), likely, stand_in) as u32;
            prefetch(table.address(*slot as Slot));
        }
        let mut missed = 0;
        for pick in 0..len {
            let (input, slot) = (&block[usize::from(picks.indexes[pick])], picks.slots[pick] as Slot);
            let is_right = K::with_event(params, input, None, #[inline(always)] |event| self.is_at(slot, &event));
            misses[missed % BLOCK] = pick as u8;
            missed += usize::from(is_right != Some(true));
        }
        missed.min(BLOCK)
    }

    #[inline(never)]
    fn locate_missed(&mut self, settings: &Settings<K>, block: &[K::Input<'_>], picks: &mut Picks, misses: &[u8]) {
        const NOWHERE: u32 = u32::MAX;
        let (params, now, is_hashed) = (&settings.params, self.state.clock.working_now(), !self.has_hints());
        for pick in misses.iter().map(|&pick| usize::from(pick)) {
            let input = &block[usize::from(picks.indexes[pick])];
            let slot = K::with_event(
                params,
                input,
                None,
                #[inline(always)]
                |event| {
                    let hash = if is_hashed { picks.hashes[pick] } else { self.hash(&event) };
                    let (table, opens) = (&self.state.table, K::opens(params, &event));
                    let is_needed = select_unpredictable(opens, true, table.may_have(hash, table.likely(hash)));
                    is_needed.then(|| {
                        let slot = self.find(hash, &event).or_else(|| opens.then(|| self.open(settings, event, hash, now))?)?;
                        self.hint(&event, slot);
                        Some(slot)
                    })?
                },
            );
            picks.slots[pick] = slot.flatten().map_or(NOWHERE, |slot| slot as u32);
        }
        let mut kept = 0;
        for pick in 0..picks.len.min(BLOCK) {
            let slot = picks.slots[pick];
            (picks.indexes[kept % BLOCK], picks.slots[kept % BLOCK]) = (picks.indexes[pick], slot);
            kept += usize::from(slot != NOWHERE);
        }
        picks.len = kept;
    }

    /// Fills `picks`. Returns the last time, if all are in order and in no doubt.
    #[inline(never)]
    fn pick(&self, settings: &Settings<K>, block: &[K::Input<'_>], picks: &mut Picks) -> Option<TickOf<K>> {
        let (mut len, mut last, mut is_sorted) = (0, self.state.clock.latest(), true);
        for (index, input) in block.iter().enumerate() {
            picks.indexes[len % BLOCK] = index as u8;
            K::with_event(
                &settings.params,
                input,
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

    #[inline(always)]
    fn working(&self, tick: TickOf<K>) -> TickOf<K> {
        if K::PROFILE.unit.is_some() { self.state.clock.to_working(tick) } else { tick }
    }

    /// Meets the deadlines before `now`. Returns the instant of one that left an error or made the sink ask to stop.
    #[inline(always)]
    fn meet_until_stopped(
        &mut self,
        settings: &Settings<K>,
        now: TickOf<K>,
        sink: &mut impl Sink<K::Output>,
    ) -> Option<TickOf<K>> {
        while K::PROFILE.has_deadlines && self.deadlines.first() < now {
            let instant = self.meet_next(settings, sink);
            if self.errors.is_some() || sink.wants_stop() {
                return Some(instant);
            }
        }
        None
    }

    /// Ends a block with the event that moved the clock past an instant, as taking them one by one would.
    #[cold]
    fn stop_after(
        &mut self,
        settings: &Settings<K>,
        block: &[K::Input<'_>],
        instant: TickOf<K>,
        sink: &mut dyn Sink<K::Output>,
    ) -> usize {
        let is_later = |input: &K::Input<'_>| {
            K::with_event(&settings.params, input, None, |event| self.working(K::tick(&event)) > instant) == Some(true)
        };
        let index = block.iter().position(is_later).expect("an event of the block has passed the instant");
        self.pass(settings, index, Self::last_tick(settings, &block[..index]));
        self.take_slowly(settings, &block[index], Timing::Alone, sink);
        index + 1
    }

    #[cold]
    fn last_tick(settings: &Settings<K>, events: &[K::Input<'_>]) -> TickOf<K> {
        let mut ticks =
            events.iter().filter_map(|input| K::with_event(&settings.params, input, None, |event| K::tick(&event)));
        ticks.next_back().unwrap_or(Tick::ZERO)
    }

    /// Counts the events that a block has taken, and moves the clock to the last.
    #[inline]
    fn pass(&mut self, settings: &Settings<K>, events: usize, last_tick: TickOf<K>) {
        self.state.clock.try_admit(last_tick);
        self.state.position += events as u64;
        if self.state.position % REVIEW_EVERY < events as u64 {
            self.review(settings);
        }
    }

    /// [`take`](Core::take), compiled once for all callers that are in no hurry.
    #[inline(never)]
    pub fn take_slowly(
        &mut self,
        settings: &Settings<K>,
        input: &K::Input<'_>,
        timing: Timing<'_, '_, K>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        self.take(settings, input, timing, sink);
    }
}
