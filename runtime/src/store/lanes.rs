//! A partition as a ring of lanes, one for each start, with a byte of state for each.
//!
//! An event moves all lanes at once, by look-ups in a vector register. A lane's other values are written once, and read only
//! when it is reported or needed again; only then is its window checked. All partitions have the same number of lanes, so
//! that loops over them are predictable. That number doubles while partitions often outgrow it.

use super::packed::Packing;
use super::ring::{LaneStates, MAX_WIDTH, Ring};
use super::vector::Chunk;
use crate::inspect::Plan;
use crate::kernel::{ANY_LANE, Arrival, Context, Due, Kernel, Open, RunOf, StepId, TickOf};
use crate::keyed::Slot;
use crate::processor::{Vectors, prefetch};
use std::hint::select_unpredictable;

/// With more misfits than this between two reviews, wider rings are faster.
const TOLERATED_MISFITS: usize = 16;
/// Up to this many lanes in all, widening takes too little time and memory to think twice.
const FEW_LANES: usize = 1 << 15;

/// A kernel that can also step lanes.
pub trait Laned: Kernel {
    type Chunk: Chunk;

    /// Those from 1 on.
    const STATES: &'static [(StepId, Open)];

    fn row(chunk: &Self::Chunk, lane: usize) -> Self::Row;

    /// Returns the row's [load](LaneStates::load), unless a sum is too large for a lane.
    fn set_row(chunk: &mut Self::Chunk, lane: usize, row: &Self::Row) -> Option<u32>;

    /// As `Packing::step`.
    fn step_lanes(
        cx: &mut Context<'_, Self>,
        memory: &mut Self::Memory,
        head: &mut LaneStates,
        block: Block<'_, Self::Chunk, Self::Rest>,
        vectors: Vectors,
        now: &Arrival<'_, Self>,
    ) -> bool;

    /// Whether a lane's silence ends at this instant.
    fn is_due(spans: &Self::Spans, state: u8, rest: &Self::Rest, instant: TickOf<Self>) -> bool;

    /// Only the `lanes` can be due.
    fn expire_lanes(
        cx: &mut Context<'_, Self>,
        lanes: u32,
        memory: &mut Self::Memory,
        head: &mut LaneStates,
        block: Block<'_, Self::Chunk, Self::Rest>,
    );
}

/// One partition's lanes.
pub struct Block<'b, C, Rest> {
    pub chunks: &'b mut [C],
    pub width: u32,
    /// Those of all partitions, after one that takes the writes of a start that does not happen.
    rests: &'b mut [Rest],
    first: usize,
}

impl<C, Rest> Block<'_, C, Rest> {
    #[inline(always)]
    pub fn rest(&mut self, lane: usize) -> &mut Rest {
        &mut self.rests[self.first + lane]
    }

    /// A lane's, or else one that nothing reads.
    #[inline(always)]
    pub fn rest_if(&mut self, is_wanted: bool, lane: usize) -> &mut Rest {
        &mut self.rests[select_unpredictable(is_wanted, self.first + lane, 0)]
    }

    /// The mask of the lanes for which a condition holds.
    #[inline(always)]
    pub fn rests_where(&self, holds: impl Fn(&Rest) -> bool) -> u32 {
        self.rests[self.first..][..self.width as usize]
            .iter()
            .rev()
            .fold(0, |lanes, rest| lanes << 1 | u32::from(holds(rest)))
    }
}

#[derive(Clone)]
pub struct Lanes<C, Rest> {
    width: usize,
    chunks: Vec<C>,
    rests: Vec<Rest>,
    /// How often, since the last review, a wider ring would have held a partition that this one did not.
    misfits: usize,
    reserved: usize,
}

impl<C, Rest: Default> Default for Lanes<C, Rest> {
    fn default() -> Self {
        Self { width: 1, chunks: Vec::new(), rests: Vec::new(), misfits: 0, reserved: 0 }
    }
}

impl<C: Chunk, Rest: Default + Clone> Lanes<C, Rest> {
    /// How many chunks a partition has. Those of no size are not kept.
    #[inline(always)]
    fn chunks_each(&self) -> usize {
        if size_of::<C>() == 0 { 0 } else { 1 + usize::from(self.width > C::LANES) }
    }

    #[inline(always)]
    fn block(&mut self, slot: Slot) -> Block<'_, C, Rest> {
        let (first, each) = (slot * self.width, self.chunks_each());
        let chunks = if size_of::<C>() == 0 { &mut [] } else { &mut self.chunks[slot * each..slot * each + each] };
        Block { chunks, width: self.width as u32, rests: &mut self.rests, first: first + 1 }
    }

    #[inline(always)]
    fn rest(&self, slot: Slot, lane: usize) -> &Rest {
        &self.rests[1 + slot * self.width + lane]
    }

    #[inline(always)]
    fn ring(&self, head: &LaneStates) -> Ring {
        Ring { next: head.next.into(), width: self.width as u32 }
    }

    fn set_slots(&mut self, slots: usize) {
        self.chunks.resize(slots * self.chunks_each(), C::default());
        self.rests.resize_with(1 + slots * self.width, Rest::default);
    }

    #[cold]
    fn set_room(&mut self, slots: usize) {
        let (chunks, rests) = (slots * self.chunks_each(), 1 + slots * self.width);
        self.chunks.shrink_to(chunks);
        self.rests.shrink_to(rests);
        self.chunks.reserve_exact(chunks.saturating_sub(self.chunks.len()));
        self.rests.reserve_exact(rests.saturating_sub(self.rests.len()));
    }

    /// Counts a misfit, and widens if they are frequent. A large table is widened only for many of its partitions, and
    /// never if the user has asked for no pauses.
    #[cold]
    fn count_misfit(&mut self, lists: usize) {
        let slots = (self.rests.len() - 1) / self.width;
        self.misfits += 1;
        if self.misfits > TOLERATED_MISFITS
            && (self.rests.len() <= FEW_LANES || self.reserved == 0 && 64 * lists > slots)
        {
            self.widen(slots);
        }
    }

    /// The new lanes come after the old, which keeps the order of every ring. Fresh memory is slow, so it works in place.
    #[cold]
    fn widen(&mut self, slots: usize) {
        let (width, each) = (self.width, self.chunks_each());
        self.width *= 2;
        self.misfits = 0;
        self.set_room(slots.max(self.reserved));
        self.set_slots(slots);
        for slot in (1..slots).rev() {
            let to = slot * self.chunks_each();
            self.chunks.copy_within(slot * each..(slot + 1) * each, to);
            (1..=width).for_each(|lane| self.rests.swap(slot * width + lane, 2 * slot * width + lane));
        }
    }
}

impl<K: Laned> Packing<K> for Lanes<K::Chunk, K::Rest> {
    type Head = LaneStates;

    const PLAN: Plan = Plan::Lanes;

    #[inline]
    fn clear(head: &mut LaneStates) {
        *head = LaneStates::default();
    }

    #[inline]
    fn open(&mut self, slot: Slot) {
        if slot * self.width + 1 >= self.rests.len() {
            if !K::PROFILE.is_keyed {
                self.width = if size_of::<K::Chunk>() == 0 { MAX_WIDTH } else { K::Chunk::LANES };
            }
            // A power of two of slots, as in the table, and not twice that for the one more rest.
            if slot * self.width + 1 >= self.rests.capacity() {
                self.set_room((slot + 1).next_power_of_two());
            }
            self.set_slots(slot + 1);
        }
    }

    #[inline(always)]
    fn step(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        head: &mut LaneStates,
        now: &Arrival<'_, K>,
    ) -> bool {
        let Some(vectors) = cx.settings.vectors else { return false };
        K::step_lanes(cx, memory, head, self.block(cx.slot), vectors, now)
    }

    #[inline(always)]
    fn expire(&mut self, cx: &mut Context<'_, K>, lanes: u16, memory: &mut K::Memory, head: &mut LaneStates) {
        let mut lanes = u32::from(lanes);
        if head.moved != 0 || lanes == ANY_LANE.into() {
            head.moved &= head.live() as u16;
            lanes = (lanes | u32::from(head.moved)) & head.live();
        }
        K::expire_lanes(cx, lanes & ((1 << self.width) - 1), memory, head, self.block(cx.slot));
    }

    #[inline(always)]
    fn may_be_due(&self, spans: &K::Spans, due: Due, head: &LaneStates, instant: TickOf<K>) -> bool {
        let lane = due.lanes.trailing_zeros() as usize & (self.width - 1);
        let is_due = K::is_due(spans, head.states[lane % MAX_WIDTH], self.rest(due.slot(), lane), instant);
        is_due | ((due.lanes & due.lanes.wrapping_sub(1)) | head.moved != 0)
    }

    #[inline]
    fn visit(&self, slot: Slot, head: &LaneStates, mut visit: impl FnMut(StepId, Open, &K::Rest, usize)) {
        for lane in self.ring(head).oldest_first(head.live()) {
            let (step, open) = K::STATES[usize::from(head.states[lane]) - 1];
            visit(step, open, self.rest(slot, lane), lane);
        }
    }

    fn row(&self, slot: Slot, _: &LaneStates, lane: usize) -> K::Row {
        let chunk = self.chunks.get(slot * self.chunks_each() + lane / K::Chunk::LANES);
        K::row(&chunk.copied().unwrap_or_default(), lane % K::Chunk::LANES)
    }

    #[inline]
    fn end(&self, spans: &K::Spans, slot: Slot, head: &LaneStates) -> Option<TickOf<K>> {
        let youngest = (self.ring(head).after_youngest(head.live()) as usize).wrapping_sub(1) & (self.width - 1);
        (head.live() != 0).then_some(K::run_end(spans, self.rest(slot, youngest)))
    }

    fn pack(&mut self, slot: Slot, runs: &mut Vec<RunOf<K>>, lists: usize) -> Option<LaneStates> {
        let most = MAX_WIDTH.min(2 * K::Chunk::LANES);
        if runs.len() >= self.width && runs.len() <= most && self.width < most {
            self.count_misfit(lists);
        }
        if runs.len() > self.width {
            return None;
        }
        let mut packed = LaneStates { next: (runs.len() % self.width) as u8, moved: u16::MAX, ..LaneStates::default() };
        let mut block = self.block(slot);
        for (lane, run) in runs.iter().enumerate() {
            let state = K::STATES.iter().position(|&state| state == (run.step, run.open));
            let chunk = block.chunks.get_mut(lane / K::Chunk::LANES);
            let load = chunk.map_or(Some(0), |chunk| K::set_row(chunk, lane % K::Chunk::LANES, &run.row));
            let (state, load) = state.zip(load)?;
            packed.states[lane] = state as u8 + 1;
            packed.load = packed.load.max(load);
        }
        runs.drain(..).enumerate().for_each(|(lane, run)| *block.rest(lane) = run.rest);
        Some(packed)
    }

    #[cold]
    fn relocate(&mut self, from: Slot, to: Slot) {
        let (width, each) = (self.width, self.chunks_each());
        self.chunks.copy_within(from * each..(from + 1) * each, to * each);
        (1..=width).for_each(|lane| self.rests.swap(from * width + lane, to * width + lane));
    }

    #[cold]
    fn resize(&mut self, slots: usize, reserved: usize) {
        if slots == 0 {
            *self = Self::default();
        }
        self.reserved = reserved;
        self.set_slots(slots);
        self.set_room(slots.max(reserved));
    }

    #[inline(always)]
    fn prefetch(&self, slot: Slot, head: &LaneStates) {
        prefetch(self.rests.as_ptr().wrapping_add(1 + slot * self.width + usize::from(head.next)));
        let first = self.chunks.as_ptr().wrapping_add(slot * self.chunks_each());
        let (start, end) = (first.cast::<u8>(), first.wrapping_add(self.chunks_each()).cast::<u8>());
        // From both ends, these reach every line of one chunk or two.
        for line in (0..size_of::<K::Chunk>()).step_by(64) {
            prefetch(start.wrapping_add(line));
            prefetch(end.wrapping_sub(1 + line));
        }
        if size_of::<K::Chunk>() > 32 {
            prefetch(start.wrapping_add(size_of::<K::Chunk>() - 1));
        }
    }

    #[inline(always)]
    fn prefetch_lanes(&self, slot: Slot, lanes: u16) {
        let lane = slot * self.width + lanes.trailing_zeros() as usize;
        prefetch(self.rests.as_ptr().wrapping_add(1 + lane));
        if size_of::<K::Chunk>() != 0 {
            prefetch(
                self.chunks
                    .as_ptr()
                    .wrapping_add(slot * self.chunks_each() + lanes.trailing_zeros() as usize / K::Chunk::LANES),
            );
        }
    }

    fn review(&mut self) {
        self.misfits = 0;
    }
}
