//! A partition as a ring of lanes, one for each start, and a mask of lanes for each state.
//!
//! An event moves whole masks. A lane's other values are written once, and read only when it is reported or needed
//! again; only then is its window checked. All partitions have the same number of lanes, so that loops over them are
//! predictable. That number doubles while partitions often outgrow it.

use super::packed::Packing;
use crate::inspect::Plan;
use crate::kernel::{Arrival, Context, Kernel, Open, RunOf, StepId, TickOf};
use crate::keyed::Slot;
use crate::processor::prefetch;
use std::hint::select_unpredictable;

pub const MAX_WIDTH: usize = 16;

/// With more misfits than this between two reviews, wider rings are faster.
const TOLERATED_MISFITS: usize = 16;
/// Up to this many lanes in all, widening takes too little time and memory to think twice.
const FEW_LANES: usize = 1 << 15;

/// A kernel that can also step lanes, which are in one of `S` states.
pub trait Laned<const S: usize>: Kernel {
    /// The rows of four lanes, column by column.
    type Chunk: Copy + Default;

    const STATES: [(StepId, Open); S];

    fn row(chunk: &Self::Chunk, lane: usize) -> Self::Row;

    /// Returns the row's [load](Masks::load), unless a sum is too large for a lane.
    fn set_row(chunk: &mut Self::Chunk, lane: usize, row: &Self::Row) -> Option<u32>;

    /// As `Packing::step`.
    fn step_lanes(
        cx: &mut Context<'_, Self>,
        memory: &mut Self::Memory,
        head: &mut Masks<S>,
        block: Block<'_, Self::Chunk, Self::Rest>,
        now: &Arrival<'_, Self>,
    ) -> bool;

    /// Only the `lanes` can be due.
    fn expire_lanes(
        cx: &mut Context<'_, Self>,
        lanes: u32,
        memory: &mut Self::Memory,
        head: &mut Masks<S>,
        block: Block<'_, Self::Chunk, Self::Rest>,
    );
}

#[derive(Clone)]
pub struct Masks<const S: usize> {
    pub masks: [u16; S],
    /// The lane that follows the youngest.
    pub next: u8,
    is_listed: bool,
    /// At least the lanes whose runs were elsewhere when their deadlines were armed.
    moved: u16,
    /// A bound on the magnitude of every sum, which lanes keep narrow. See [`LaneSum`](super::LaneSum).
    pub load: u32,
}

impl<const S: usize> Default for Masks<S> {
    #[inline]
    fn default() -> Self {
        Self { masks: [0; S], next: 0, is_listed: false, moved: 0, load: 0 }
    }
}

impl<const S: usize> Masks<S> {
    #[inline(always)]
    pub fn live(&self) -> u32 {
        self.masks.iter().fold(0, |live, &mask| live | u32::from(mask))
    }
}

/// One partition's lanes.
pub struct Block<'b, Chunk, Rest> {
    pub chunks: &'b mut [Chunk],
    pub width: u32,
    /// Those of all partitions, after one that takes the writes of a start that does not happen.
    rests: &'b mut [Rest],
    first: usize,
}

impl<Chunk, Rest> Block<'_, Chunk, Rest> {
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

/// The order of a partition's lanes: the oldest is at `next`, or is the first live one after it.
#[derive(Clone, Copy)]
pub struct Ring {
    pub next: u32,
    pub width: u32,
}

/// The set bits, lowest first.
#[inline(always)]
pub fn bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

impl Ring {
    #[inline(always)]
    pub fn oldest_first(self, lanes: u32) -> impl Iterator<Item = usize> {
        let by_age = (lanes | lanes << self.width) >> self.next & ((1 << self.width) - 1);
        bits(by_age).map(move |age| (age + self.next as usize) & (self.width as usize - 1))
    }

    /// The oldest of these lanes; any, if there is none.
    #[inline(always)]
    pub fn first(self, lanes: u32) -> usize {
        self.oldest(lanes).trailing_zeros() as usize & (self.width as usize - 1)
    }

    /// Of these lanes, the oldest alone.
    #[inline(always)]
    pub fn oldest(self, lanes: u32) -> u32 {
        let older = lanes & (u32::MAX << self.next);
        let part = select_unpredictable(older != 0, older, lanes);
        part & part.wrapping_neg()
    }

    /// The lane after the youngest of these, or the first if there are none.
    #[inline(always)]
    pub fn after_youngest(self, lanes: u32) -> u32 {
        let younger = lanes & !(u32::MAX << self.next);
        (select_unpredictable(younger != 0, younger, lanes) << 1 | 1).ilog2() & (self.width - 1)
    }
}

#[derive(Clone)]
pub struct Lanes<Chunk, Rest, const S: usize> {
    width: usize,
    chunks: Vec<Chunk>,
    rests: Vec<Rest>,
    /// How often, since the last review, a wider ring would have held a partition that this one did not.
    misfits: usize,
    reserved: usize,
}

impl<Chunk, Rest: Default, const S: usize> Default for Lanes<Chunk, Rest, S> {
    fn default() -> Self {
        let width = if size_of::<Chunk>() == 0 { 1 } else { 4 };
        Self { width, chunks: Vec::new(), rests: Vec::new(), misfits: 0, reserved: 0 }
    }
}

impl<Chunk: Copy + Default, Rest: Default + Clone, const S: usize> Lanes<Chunk, Rest, S> {
    /// How many chunks a partition has. Those of no size are not kept.
    #[inline(always)]
    fn chunks_each(&self) -> usize {
        if size_of::<Chunk>() == 0 { 0 } else { self.width / 4 }
    }

    #[inline(always)]
    fn block(&mut self, slot: Slot) -> Block<'_, Chunk, Rest> {
        let (first, each) = (slot * self.width, self.chunks_each());
        let chunks = if size_of::<Chunk>() == 0 { &mut [] } else { &mut self.chunks[first / 4..first / 4 + each] };
        Block { chunks, width: self.width as u32, rests: &mut self.rests, first: first + 1 }
    }

    #[inline(always)]
    fn rest(&self, slot: Slot, lane: usize) -> &Rest {
        &self.rests[1 + slot * self.width + lane]
    }

    #[inline(always)]
    fn ring(&self, head: &Masks<S>) -> Ring {
        Ring { next: head.next.into(), width: self.width as u32 }
    }

    fn set_slots(&mut self, slots: usize) {
        self.chunks.resize(slots * self.chunks_each(), Chunk::default());
        self.rests.resize_with(1 + slots * self.width, Rest::default);
    }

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

    /// The new lanes come after the old, which keeps the order of every ring.
    fn widen(&mut self, slots: usize) {
        let wide = Self { width: 2 * self.width, reserved: self.reserved, ..Self::default() };
        let mut narrow = std::mem::replace(self, wide);
        self.set_room(slots.max(self.reserved));
        self.set_slots(slots);
        for slot in 0..slots {
            let (mut old, mut new) = (narrow.block(slot), self.block(slot));
            new.chunks[..old.chunks.len()].copy_from_slice(old.chunks);
            (0..old.width as usize).for_each(|lane| std::mem::swap(old.rest(lane), new.rest(lane)));
        }
    }
}

impl<K: Laned<S>, const S: usize> Packing<K> for Lanes<K::Chunk, K::Rest, S> {
    type Head = Masks<S>;

    const PLAN: Plan = Plan::Lanes;

    #[inline(always)]
    fn is_listed(head: &Masks<S>) -> bool {
        head.is_listed
    }

    #[inline]
    fn clear(head: &mut Masks<S>, is_listed: bool) {
        *head = Masks { is_listed, ..Masks::default() };
    }

    #[inline]
    fn open(&mut self, slot: Slot) {
        if slot * self.width + 1 >= self.rests.len() {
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
        head: &mut Masks<S>,
        now: &Arrival<'_, K>,
    ) -> bool {
        K::step_lanes(cx, memory, head, self.block(cx.slot), now)
    }

    #[inline(always)]
    fn expire(&mut self, cx: &mut Context<'_, K>, lanes: u16, memory: &mut K::Memory, head: &mut Masks<S>) {
        head.moved &= head.live() as u16;
        K::expire_lanes(cx, (lanes | head.moved).into(), memory, head, self.block(cx.slot));
    }

    #[inline]
    fn visit(&self, slot: Slot, head: &Masks<S>, mut visit: impl FnMut(StepId, Open, &K::Rest, usize)) {
        for lane in self.ring(head).oldest_first(head.live()) {
            let states = head.masks.iter().enumerate();
            let (step, open) =
                K::STATES[states.map(|(state, mask)| state * usize::from(mask >> lane & 1)).sum::<usize>()];
            visit(step, open, self.rest(slot, lane), lane);
        }
    }

    fn row(&self, slot: Slot, _: &Masks<S>, lane: usize) -> K::Row {
        K::row(&self.chunks.get(slot * self.chunks_each() + lane / 4).copied().unwrap_or_default(), lane % 4)
    }

    #[inline]
    fn end(&self, spans: &K::Spans, slot: Slot, head: &Masks<S>) -> Option<TickOf<K>> {
        let youngest = (self.ring(head).after_youngest(head.live()) as usize).wrapping_sub(1) & (self.width - 1);
        (head.live() != 0).then_some(K::run_end(spans, self.rest(slot, youngest)))
    }

    fn pack(&mut self, slot: Slot, head: &mut Masks<S>, runs: &mut Vec<RunOf<K>>, lists: usize) -> bool {
        if runs.len() >= self.width && runs.len() <= MAX_WIDTH && self.width < MAX_WIDTH {
            self.count_misfit(lists);
        }
        if runs.len() > self.width {
            return false;
        }
        let mut packed = Masks { next: (runs.len() % self.width) as u8, moved: u16::MAX, ..Masks::default() };
        let mut block = self.block(slot);
        for (lane, run) in runs.iter().enumerate() {
            let state = K::STATES.iter().position(|&state| state == (run.step, run.open));
            let load = block.chunks.get_mut(lane / 4).map_or(Some(0), |chunk| K::set_row(chunk, lane % 4, &run.row));
            let Some((state, load)) = state.zip(load) else { return false };
            packed.masks[state] |= 1 << lane;
            packed.load = packed.load.max(load);
        }
        runs.drain(..).enumerate().for_each(|(lane, run)| *block.rest(lane) = run.rest);
        *head = packed;
        true
    }

    fn relocate(&mut self, from: Slot, to: Slot) {
        let (width, each) = (self.width, self.chunks_each());
        self.chunks.copy_within(from * each..(from + 1) * each, to * each);
        (1..=width).for_each(|lane| self.rests.swap(from * width + lane, to * width + lane));
    }

    fn resize(&mut self, slots: usize, reserved: usize) {
        if slots == 0 {
            *self = Self::default();
        }
        self.reserved = reserved;
        self.set_slots(slots);
        self.set_room(slots.max(reserved));
    }

    #[inline(always)]
    fn prefetch(&self, slot: Slot, head: &Masks<S>) {
        prefetch(self.rests.as_ptr().wrapping_add(1 + slot * self.width + usize::from(head.next)));
        if size_of::<K::Chunk>() != 0 {
            let first = self.chunks.as_ptr().wrapping_add(slot * self.chunks_each());
            prefetch(first);
            prefetch(first.wrapping_add(self.chunks_each()).cast::<u8>().wrapping_sub(1));
        }
    }

    #[inline(always)]
    fn prefetch_lanes(&self, slot: Slot, lanes: u16) {
        let lane = slot * self.width + lanes.trailing_zeros() as usize;
        prefetch(self.rests.as_ptr().wrapping_add(1 + lane));
        if size_of::<K::Chunk>() != 0 {
            prefetch(self.chunks.as_ptr().wrapping_add(lane / 4));
        }
    }

    fn review(&mut self) {
        self.misfits = 0;
    }
}
