//! From a key's hash to its slot: buckets of four cells, with linear probing from a full bucket to the next.
//!
//! It is not hashbrown's because a batch must prefetch buckets, and because removal here leaves no tombstones, which
//! would call for a rehash in the middle of a stream.

use super::hash::KeyHash;
use crate::processor::prefetch;
use std::hint::select_unpredictable;

/// An entry's place in its table. It stays the same until the table is compacted.
pub type Slot = usize;

/// A cell has a slot in its low bits, and part of the hash above them. Cells fill a bucket from the front.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Bucket([u32; 4]);

const EMPTY: u32 = u32::MAX;

/// Up to this many slots, there are eight cells for each, and beyond it two: the cache then counts for more than the rare second probe.
const SPARSE_UP_TO: usize = 1 << 13;

impl Bucket {
    #[inline(always)]
    fn is_full(&self) -> bool {
        self.0[3] != EMPTY
    }

    /// Adds a cell where there is room.
    #[inline(always)]
    fn add(&mut self, cell: u32) {
        self.0 = [cell, self.0[0], self.0[1], self.0[2]];
    }

    /// Takes a cell out, if it is there.
    #[inline(always)]
    fn remove(&mut self, cell: u32) -> bool {
        let (old, mut is_passed) = (self.0, false);
        for place in 0..4 {
            is_passed |= old[place] == cell;
            self.0[place] = select_unpredictable(is_passed, old.get(place + 1).copied().unwrap_or(EMPTY), old[place]);
        }
        is_passed
    }
}

#[derive(Clone)]
pub struct Index {
    buckets: Vec<Bucket>,
    /// A hash's low bits pick its bucket, and these high ones go into its cell.
    tag_bits: u32,
}

impl Index {
    /// An empty index for at least so many slots.
    pub fn new(slots: usize) -> Self {
        let slots = slots.max(4).next_power_of_two();
        assert!(slots <= 1 << 30, "a table holds at most 2^30 keys");
        let buckets = if slots <= SPARSE_UP_TO { 2 * slots } else { slots / 2 };
        // With a bit to spare, an empty cell names no slot.
        Self { buckets: vec![Bucket([EMPTY; 4]); buckets], tag_bits: !(2 * slots as u32 - 1) }
    }

    pub fn capacity(&self) -> usize {
        (!self.tag_bits as usize).div_ceil(2)
    }

    #[inline(always)]
    fn home(&self, hash: KeyHash) -> usize {
        hash as usize & self.buckets.len().wrapping_sub(1)
    }

    #[inline(always)]
    fn next(&self, bucket: usize) -> usize {
        (bucket + 1) & (self.buckets.len() - 1)
    }

    #[inline(always)]
    fn tag(&self, hash: KeyHash) -> u32 {
        hash & self.tag_bits
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: KeyHash) {
        prefetch(self.buckets.as_ptr().wrapping_add(self.home(hash)));
    }

    /// The slot that nearly always has the key, if any has; or else a number past the last slot. It takes no branch.
    #[inline(always)]
    pub fn likely(&self, hash: KeyHash) -> Slot {
        let (cells, tag) = (&self.buckets[self.home(hash)].0, self.tag(hash));
        (cells[0] ^ tag).min(cells[1] ^ tag).min((cells[2] ^ tag).min(cells[3] ^ tag)) as Slot
    }

    /// Whether a key with this hash may lie beyond its own bucket.
    #[inline(always)]
    pub fn overflows(&self, hash: KeyHash) -> bool {
        self.buckets[self.home(hash)].is_full()
    }

    #[inline]
    pub fn find(&self, hash: KeyHash, mut has_key: impl FnMut(Slot) -> bool) -> Option<Slot> {
        let mut at = self.home(hash);
        loop {
            let bucket = &self.buckets[at];
            let mut slots = bucket.0.iter().map(|cell| (cell ^ self.tag(hash)) as Slot);
            let found = slots.find(|&slot| slot < self.capacity() && has_key(slot));
            if found.is_some() || !bucket.is_full() {
                return found;
            }
            at = self.next(at);
        }
    }

    #[inline]
    pub fn insert(&mut self, hash: KeyHash, slot: Slot) {
        let (mut at, cell) = (self.home(hash), self.tag(hash) | slot as u32);
        while self.buckets[at].is_full() {
            at = self.next(at);
        }
        self.buckets[at].add(cell);
    }

    /// Removes a slot that is in the index. `hashes` has the hash of each.
    #[inline]
    pub fn remove(&mut self, slot: Slot, hashes: &[KeyHash]) {
        let (mut at, cell) = (self.home(hashes[slot]), self.tag(hashes[slot]) | slot as u32);
        loop {
            let was_full = self.buckets[at].is_full();
            if self.buckets[at].remove(cell) {
                if was_full {
                    self.close_gap(at, hashes);
                }
                return;
            }
            at = self.next(at);
        }
    }

    /// A search stops at a bucket with room, so a cell that had to pass this one moves into it.
    #[inline(never)]
    fn close_gap(&mut self, mut gap: usize, hashes: &[KeyHash]) {
        let (mask, mut at) = (self.buckets.len() - 1, gap);
        loop {
            at = self.next(at);
            let bucket = self.buckets[at];
            let distance = |from: usize| at.wrapping_sub(from) & mask;
            let home = |cell: u32| self.home(hashes[cell as usize & (self.capacity() - 1)]);
            if let Some(cell) =
                bucket.0.into_iter().find(|&cell| cell != EMPTY && distance(home(cell)) >= distance(gap))
            {
                self.buckets[gap].add(cell);
                self.buckets[at].remove(cell);
                gap = at;
            }
            if !bucket.is_full() {
                return;
            }
        }
    }
}
