//! Loads the texts of the next block's keys while this one is stepped, so that memory and processor work at once.

use crate::kernel::{Batch, Events, Item};
use crate::processor::prefetch;
use std::ops::Range;

const LINE: usize = 64;

/// Addresses whose loading the steps of a block share, up to two lines each.
pub(super) struct Preload {
    next: usize,
    stride: usize,
}

impl Preload {
    /// Starts to load what so many steps leave over.
    #[inline(always)]
    pub fn new(addresses: Range<usize>, steps: usize) -> Self {
        let stride = (addresses.len() / steps.max(1)).min(2 * LINE);
        (addresses.start + steps * stride..addresses.end).step_by(LINE).for_each(load);
        Self { next: addresses.start, stride }
    }

    #[inline(always)]
    pub fn step(&mut self) {
        load(self.next);
        load(self.next.wrapping_add(LINE));
        self.next = self.next.wrapping_add(self.stride);
    }
}

#[inline(always)]
pub(super) fn load(address: usize) {
    prefetch(std::ptr::without_provenance::<u8>(address));
}

/// Where the texts of the next block's keys probably lie. Texts that were read or made in order lie in that order.
#[inline(always)]
pub(super) fn next_texts<K: Events>(params: &K::Params, block: impl Batch<K>) -> Range<usize> {
    let address = |index| block.item(index).with_event(params, None, |event| K::text_address(&event)).unwrap_or(0);
    let (first, last) = (address(0), address(block.len() - 1));
    let is_dense = (first..last).contains(&address(block.len() / 2)) && last - first <= LINE * block.len();
    last..last.saturating_add(if is_dense { last - first } else { 0 })
}
