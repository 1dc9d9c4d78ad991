//! A direct-mapped cache in front of the index, which finds a slot with one multiplication.
//!
//! A hint is only believed once its entry shows the key. So its hash needs no secret: keys made to collide here just
//! take the way through the index.

use super::index::{Slot, refill};
use crate::plan::seldom;
use foldhash::fast::FixedState;
use std::hash::{BuildHasher, Hash, Hasher};
use std::mem::{replace, take};

/// The hint where no key of the table belongs.
pub const ABSENT: Slot = u16::MAX as Slot;
/// The most entries for which hints are kept.
pub const HINTED: usize = 1 << 15;
const MAX_SPARSENESS: u32 = 5;
/// Misses that are rarer than this are not worth more room.
const TOLERATED_MISSES: f64 = 1.0 / 256.0;
/// 2^64 over the golden ratio, which spreads consecutive integers evenly.
const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Clone)]
pub struct Hints {
    /// Empty for a large table.
    slots: Vec<u16>,
    multiplier: u64,
    shift: u32,
    /// The binary logarithm of how many hints there may be for each entry.
    sparseness: u32,
    /// How many hints were wrong since the position `counted_from`.
    misses: u64,
    counted_from: u64,
}

impl Default for Hints {
    fn default() -> Self {
        Self { slots: Vec::new(), multiplier: GOLDEN, shift: 0, sparseness: 1, misses: 0, counted_from: 0 }
    }
}

impl Hints {
    #[inline(always)]
    pub fn are_kept(&self) -> bool {
        !self.slots.is_empty()
    }

    #[inline(always)]
    fn place(&self, write: impl FnOnce(&mut HintHasher)) -> usize {
        let mut hasher = HintHasher { state: 0, multiplier: self.multiplier };
        write(&mut hasher);
        (hasher.state >> self.shift) as usize
    }

    /// The slot that the key which `write` hashes may have. It may be past the last.
    #[inline(always)]
    pub fn get(&self, write: impl FnOnce(&mut HintHasher)) -> u32 {
        let Some(&slot) = self.slots.get(self.place(write)) else {
            seldom();
            return u32::MAX;
        };
        slot.into()
    }

    #[inline]
    pub fn set(&mut self, key: &impl Hash, slot: Slot) {
        if self.are_kept() {
            let place = self.place(|hasher| key.hash(hasher));
            self.slots[place] = slot as u16;
        }
    }

    /// Counts a hint that misled. Returns whether the hints must now be [`reset`](Hints::reset) and set afresh.
    ///
    /// Hints start dense, which is enough for consecutive integers and spares the cache, and thin out while they miss.
    /// Any multiplier suits some sets of keys badly, so where misses are still far above chance, another is tried.
    #[inline]
    pub fn count_miss(&mut self, position: u64, entries: usize) -> bool {
        self.misses += 1;
        self.misses > 2 * entries as u64 + 64 && self.adapt(position, entries)
    }

    #[cold]
    fn adapt(&mut self, position: u64, entries: usize) -> bool {
        let rate = take(&mut self.misses) as f64 / (position - replace(&mut self.counted_from, position)) as f64;
        if self.sparseness < MAX_SPARSENESS && rate > TOLERATED_MISSES {
            self.sparseness += 2;
        } else if rate > 2.0 * entries as f64 / self.slots.len() as f64 {
            self.multiplier = FixedState::default().hash_one(self.multiplier) | 1;
        } else {
            return false;
        }
        true
    }

    /// Forgets every hint, and makes room for this many entries, which is a power of two.
    pub fn reset(&mut self, capacity: usize) {
        let bits = (capacity.ilog2() + self.sparseness).min(capacity.ilog2() / 2 + 11);
        self.shift = u64::BITS - bits;
        refill(&mut self.slots, if capacity > HINTED { 0 } else { 1 << bits }, ABSENT as u16);
    }
}

/// Sums the parts of a key, each times its own odd number. The top bits of the sum depend on all of the key.
pub struct HintHasher {
    state: u64,
    multiplier: u64,
}

macro_rules! write_narrow {
    ($($method:ident $integer:ty),*) => {$(
        #[inline(always)]
        fn $method(&mut self, value: $integer) {
            self.write_u64(value as u64);
        }
    )*};
}

impl Hasher for HintHasher {
    write_narrow!(write_u8 u8, write_u16 u16, write_u32 u32, write_usize usize);

    #[inline(always)]
    fn write_u64(&mut self, value: u64) {
        self.state = self.state.wrapping_add(value.wrapping_mul(self.multiplier));
        self.multiplier = self.multiplier.rotate_left(19) | 1;
    }

    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        match (bytes.first_chunk().zip(bytes.last_chunk()), bytes.first_chunk().zip(bytes.last_chunk())) {
            (Some((first, last)), _) if bytes.len() <= 16 => {
                self.write_u64(u64::from_le_bytes(*first));
                self.write_u64(u64::from_le_bytes(*last).rotate_left(32));
            }
            (None, Some((first, last))) => {
                self.write_u32(u32::from_le_bytes(*first));
                self.write_u32(u32::from_le_bytes(*last));
            }
            _ => {
                let mut hasher = FixedState::default().build_hasher();
                hasher.write(bytes);
                self.write_u64(hasher.finish());
            }
        }
    }

    fn finish(&self) -> u64 {
        self.state
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of `rounds` look-ups of each key miss.
    fn misses(hints: &mut Hints, keys: &[u64], rounds: usize) -> usize {
        let mut misses = 0;
        for (position, (slot, &key)) in
            (hints.counted_from..).zip(keys.iter().enumerate().cycle().take(rounds * keys.len()))
        {
            if hints.get(|hasher| key.hash(hasher)) as Slot != slot {
                hints.set(&key, slot);
                if hints.count_miss(position, keys.len()) {
                    hints.reset(keys.len().next_power_of_two());
                }
                misses += 1;
            }
        }
        misses
    }

    #[test]
    fn keys_that_all_collide_get_another_multiplier() {
        // A Fibonacci number times the golden ratio is nearly whole.
        let (keys, mut hints): (Vec<u64>, _) = ((0..400).map(|key| key * 832_040).collect(), Hints::default());
        hints.reset(512);
        assert!(misses(&mut hints, &keys, 2) > 700);
        misses(&mut hints, &keys, 100);
        assert!(misses(&mut hints, &keys, 1) < 40);
    }
}
