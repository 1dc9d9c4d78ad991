//! A slice of events, a block at a time: pick those that matter without a branch, then step them with their cache
//! misses overlapped. The steps are those of single events.

use super::event::Timing;
use super::upkeep::REVIEW_EVERY;
use super::{Clocked, Core};
use crate::Sink;
use crate::kernel::{Settings, TickOf};
use crate::keyed::{KeyHash, Slot};
use crate::processor::prefetch;
use crate::store::Store;
use crate::time::Tick;

pub(super) const BLOCK: usize = 256;
/// Fewer events than this are fastest one at a time.
const SHORT: usize = 16;
/// A table with more slots than this outgrows the nearer caches.
const CACHED_SLOTS: usize = 1 << 12;
/// How many events ahead of its use each of a partition's parts is loaded: its bucket, its entry, and its runs.
const LEAD: usize = 6;

/// The events of a block that may affect a partition. The arrays wrap, so looking ahead needs no check.
pub(super) struct Picks {
    len: usize,
    indexes: [u8; BLOCK],
    hashes: [KeyHash; BLOCK],
}

impl Default for Picks {
    #[inline]
    fn default() -> Self {
        Self { len: 0, indexes: [0; BLOCK], hashes: [1; BLOCK] }
    }
}

impl<K: Clocked> Core<K> {
    #[inline(always)]
    pub fn suits_blocks(events: usize) -> bool {
        K::PROFILE.can_peek && !K::HAS_OWN_CLOCKS && events >= SHORT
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
        let (base, is_large) = (self.state.position, K::PROFILE.is_keyed && self.state.table.slots() > CACHED_SLOTS);
        if K::PROFILE.is_keyed {
            for (hash, &index) in picks.hashes.iter_mut().zip(&picks.indexes[..picks.len]) {
                *hash = K::with_event(&settings.params, &block[usize::from(index)], None, |event| self.hash(&event))
                    .unwrap_or(1);
            }
        }
        let mut slots = [Slot::MAX; LEAD.next_power_of_two()];
        if is_large {
            picks.hashes[..2 * LEAD].iter().for_each(|&hash| self.state.table.prefetch(hash));
        }
        let mut taken = block.len();
        for pick in 0..picks.len {
            if is_large {
                self.prefetch(picks, pick, &mut slots);
            }
            let index = usize::from(picks.indexes[pick % BLOCK]);
            let interrupted = K::with_event(
                &settings.params,
                &block[index],
                None,
                #[inline(always)]
                |event| {
                    let tick = self.working(K::tick(&event));
                    let interrupted = self.meet_until_stopped(settings, tick, sink);
                    if interrupted.is_none() {
                        self.deliver(settings, event, picks.hashes[pick % BLOCK], base + index as u64 + 1, tick, sink);
                    }
                    interrupted
                },
            );
            if let Some(instant) = interrupted.flatten() {
                return self.stop_after(settings, block, instant, sink);
            } else if self.errors.is_some() || sink.wants_stop() {
                taken = index + 1;
                break;
            }
        }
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

    /// Fills `picks`. Returns the last time, if all are in order and in no doubt.
    #[inline(always)]
    fn pick(&self, settings: &Settings<K>, block: &[K::Input<'_>], picks: &mut Picks) -> Option<TickOf<K>> {
        let (mut len, mut last, mut is_sorted) = (0, self.state.clock.latest(), true);
        for (index, input) in block.iter().enumerate() {
            prefetch(std::ptr::from_ref(input).wrapping_add(BLOCK));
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

    #[inline(always)]
    fn prefetch<const N: usize>(&self, picks: &Picks, pick: usize, slots: &mut [Slot; N]) {
        let table = &self.state.table;
        table.prefetch(picks.hashes[(pick + 3 * LEAD) % BLOCK]);
        let (ahead, nearer) = (table.likely(picks.hashes[(pick + 2 * LEAD) % BLOCK]), slots[pick % N]);
        // A key that is not there stands in for the last, which needs no branch.
        let last = table.slots().wrapping_sub(1);
        slots[(pick + LEAD) % N] = ahead.min(last);
        prefetch(table.address(ahead.min(last)));
        if let Some(entry) = table.get(nearer) {
            self.state.store.prefetch(nearer, &entry.value.head);
        }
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
