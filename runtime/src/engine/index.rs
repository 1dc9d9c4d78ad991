//! From a key's hash to its slot, by linear probing. It is not generic, so it is compiled once for all matchers.
//!
//! A cell holds a slot and, in the bits above it, more of the hash. So a look-up reads one cache line here, where a
//! general hash table would read two, and a batch can prefetch that line. Keys leave only when all do.

use crate::plan::{Mask, lanes_of, prefetch};

/// An entry's place in the table.
pub type Slot = usize;

/// Reads as a slot past the last, whatever the hash.
const EMPTY: u32 = u32::MAX;
/// How many cells are probed at once. A key lies in the first window that had room.
const WINDOW: usize = 8;
const SLOTS_PER_FILTER_WORD: usize = 4;
/// The most slots for which the cells themselves stay in the cache.
const UNFILTERED: usize = 1 << 15;

#[derive(Clone, Default)]
pub struct Index {
    /// A power of two of them, and then the rest of the last window.
    cells: Vec<u32>,
    /// The bits of a hash that choose a cell, which are also the bits of a cell that hold a slot.
    mask: u32,
    capacity: usize,
    /// For a large table, a Bloom filter. It stays in a nearer cache than the cells, and rules out most absent keys.
    filter: Vec<u32>,
}

impl Index {
    /// How many slots there is room for.
    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash as u32 & self.mask) as usize
    }

    #[inline(always)]
    fn tag(&self, hash: u64) -> u32 {
        hash as u32 & !self.mask
    }

    #[inline(always)]
    fn window(&self, place: usize) -> &[u32; WINDOW] {
        self.cells.get(place..place + WINDOW).and_then(<[u32]>::first_chunk).unwrap_or(&[EMPTY; WINDOW])
    }

    #[inline(always)]
    fn next_window(&self, place: usize) -> usize {
        (place + WINDOW) & self.mask as usize
    }

    /// The cells of a window that have this tag, and those that are empty.
    #[inline(always)]
    fn search(&self, window: &[u32; WINDOW], tag: u32) -> (u8, u8) {
        (u8::each(|cell| window[cell] & !self.mask == tag), u8::each(|cell| window[cell] == EMPTY))
    }

    /// Whether a key with this hash may be here. If `is_coming`, it counts as here from now on.
    #[inline(always)]
    pub fn expect_if(&mut self, is_coming: bool, hash: u64) -> bool {
        let place = (hash >> 32) as usize & self.filter.len().wrapping_sub(1);
        let Some(word) = self.filter.get_mut(place) else { return true };
        let bits = 1 << (hash % 32) | 1 << (hash / 32 % 32);
        let may_be_here = *word & bits == bits;
        *word |= bits * u32::from(is_coming);
        may_be_here
    }

    /// Starts to load the key's first window.
    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        let [first, .., last] = self.window(self.home(hash));
        prefetch(first);
        prefetch(last);
    }

    /// A slot that the key may have, found without a branch. It may be past the last.
    #[inline]
    pub fn guess(&self, hash: u64) -> u32 {
        let (window, tag) = (self.window(self.home(hash)), self.tag(hash));
        window[self.search(window, tag).0.trailing_zeros() as usize % WINDOW] ^ tag
    }

    /// `is_wanted` may be asked about a slot past the last.
    #[inline]
    pub fn find(&self, hash: u64, is_wanted: impl Fn(Slot) -> bool) -> Option<Slot> {
        let (mut place, tag) = (self.home(hash), self.tag(hash));
        loop {
            let window = self.window(place);
            let (tagged, empty) = self.search(window, tag);
            let found = lanes_of(tagged).map(|cell| (window[cell] ^ tag) as Slot).find(|&slot| is_wanted(slot));
            if found.is_some() || empty != 0 {
                return found;
            }
            place = self.next_window(place);
        }
    }

    /// [`find`](Index::find), off the hot path.
    pub fn find_rarely(&self, hash: u64, is_wanted: &dyn Fn(Slot) -> bool) -> Option<Slot> {
        self.find(hash, is_wanted)
    }

    /// Adds a key that is not here, at a slot within the capacity.
    #[inline]
    pub fn insert(&mut self, hash: u64, slot: Slot) {
        self.expect_if(true, hash);
        let mut place = self.home(hash);
        loop {
            if let Some(cell) = lanes_of(self.search(self.window(place), 0).1).next() {
                return self.cells[place + cell] = self.tag(hash) | slot as u32;
            }
            place = self.next_window(place);
        }
    }

    /// Adds many keys, with their cache misses overlapped.
    pub fn insert_all(&mut self, keys: &[(u64, Slot)]) {
        keys.iter().for_each(|&(hash, _)| self.prefetch(hash));
        keys.iter().for_each(|&(hash, slot)| self.insert(hash, slot));
    }

    /// Forgets every key, and makes room for at least this many slots.
    pub fn reset(&mut self, slots: usize) {
        self.capacity = slots.next_power_of_two();
        self.mask = u32::try_from(2 * self.capacity - 1).expect("a matcher holds at most 2^31 partitions");
        refill(&mut self.cells, self.mask as usize + WINDOW, EMPTY);
        refill(&mut self.filter, if self.capacity > UNFILTERED { self.capacity / SLOTS_PER_FILTER_WORD } else { 0 }, 0);
    }
}

/// Makes a vector `len` copies of `value`, with no room to spare, and without holding the old and the new together.
pub fn refill<T: Copy>(items: &mut Vec<T>, len: usize, value: T) {
    if items.len() == len {
        items.fill(value);
    } else {
        *items = Vec::new();
        *items = vec![value; len];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_share_a_cell_spill_into_later_windows_and_round_the_end() {
        let mut index = Index::default();
        index.reset(32);
        // All begin in the last cell, and each tag belongs to two.
        let hash_of = |slot: Slot| (slot as u64 / 2) << 6 | 63;
        (0..32).for_each(|slot| index.insert(hash_of(slot), slot));
        for slot in 0..32 {
            assert_eq!(index.find(hash_of(slot), |found| found == slot), Some(slot));
        }
        assert_eq!(index.find(hash_of(32), |found| found < 32), None);
    }
}
