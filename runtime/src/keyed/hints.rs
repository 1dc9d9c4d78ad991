//! A direct-mapped cache in front of a small table's index, which finds a slot with one multiplication.
//!
//! A hint is believed only once its entry shows the key. So its hash needs no secret: keys made to collide here take the
//! way through the index, and soon turn the hints off.

use super::hash::GOLDEN;
use super::index::Slot;
use super::text::digest;
use std::hash::Hasher;

const NONE: u16 = u16::MAX;
/// A larger table has no hints.
const MAX_SLOTS: usize = 1 << 15;
/// The binary logarithms of the most hints in all, and for each slot.
const MAX_BITS: u32 = 16;
const MAX_SPARSENESS: u32 = 5;
/// So many collisions between two reviews call for more room; and so many, where there is none, for a rest.
const FEW: u32 = 16;
const MANY: u32 = 256;
/// For how many reviews hints that did not help stay off.
const REST: u32 = 256;

/// Where a key's hint is.
pub type Place = usize;

/// Hints start dense, which is enough for consecutive integers and spares the cache, and thin out while they collide.
#[derive(Clone, Default)]
pub struct Hints {
    /// Empty while they are off.
    slots: Vec<u16>,
    /// For each slot, where its hint may be.
    places: Vec<u16>,
    shift: u32,
    sparseness: u32,
    collisions: u32,
    rest: u32,
}

impl Hints {
    #[inline(always)]
    pub fn are_on(&self) -> bool {
        !self.slots.is_empty()
    }

    #[inline(always)]
    pub fn place(&self, write: impl FnOnce(&mut HintHasher)) -> Place {
        let mut hasher = HintHasher { sum: 0, multiplier: GOLDEN };
        write(&mut hasher);
        (hasher.sum >> self.shift) as Place
    }

    /// An occupied slot, or else one past any that a table with hints has.
    #[inline(always)]
    pub fn get(&self, place: Place) -> Slot {
        self.slots.get(place).map_or(Slot::MAX, |&slot| slot.into())
    }

    #[inline]
    pub fn set(&mut self, place: Place, slot: Slot) {
        if let (Some(hint), Some(known)) = (self.slots.get_mut(place), self.places.get_mut(slot)) {
            self.collisions += u32::from(*hint != NONE && usize::from(*hint) != slot);
            (*hint, *known) = (slot as u16, place as u16);
        }
    }

    #[inline]
    pub(super) fn forget(&mut self, slot: Slot) {
        if let Some(&place) = self.places.get(slot) {
            let hint = &mut self.slots[usize::from(place)];
            *hint = std::hint::select_unpredictable(usize::from(*hint) == slot, NONE, *hint);
        }
    }

    /// Turns them off before a table has a slot that `NONE` would name.
    #[inline]
    pub(super) fn grow_to(&mut self, slots: usize) {
        if slots == MAX_SLOTS + 1 {
            *self = Self::default();
        }
    }

    /// Adapts to the table's size, and to the collisions since the last review.
    pub fn review(&mut self, slots: usize) {
        let (room, collisions) = (slots.next_power_of_two(), std::mem::take(&mut self.collisions));
        let bits = |sparseness: u32| (room.ilog2() + 1 + sparseness).min(MAX_BITS);
        if self.rest != 0 || slots > MAX_SLOTS {
            self.rest = self.rest.saturating_sub(1);
            return;
        } else if collisions > FEW && self.sparseness < MAX_SPARSENESS && bits(self.sparseness) < MAX_BITS {
            self.sparseness += 1;
        } else if collisions > MANY {
            *self = Self { rest: REST, sparseness: self.sparseness, ..Self::default() };
            return;
        } else if room == self.places.len() {
            return;
        }
        let bits = bits(self.sparseness);
        (self.slots, self.places, self.shift) = (vec![NONE; 1 << bits], vec![0; room], u64::BITS - bits);
    }
}

/// Sums the parts of a key, each times its own odd number. The top bits of the sum depend on all of the key.
pub struct HintHasher {
    sum: u64,
    multiplier: u64,
}

impl Hasher for HintHasher {
    #[inline(always)]
    fn write_u64(&mut self, value: u64) {
        self.sum = self.sum.wrapping_add(value.wrapping_mul(self.multiplier));
        self.multiplier = self.multiplier.rotate_left(19) | 1;
    }

    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        digest(bytes).into_iter().for_each(|word| self.write_u64(word));
    }

    #[inline(always)]
    fn write_u8(&mut self, value: u8) {
        self.write_u64(value.into());
    }

    #[inline(always)]
    fn write_u16(&mut self, value: u16) {
        self.write_u64(value.into());
    }

    #[inline(always)]
    fn write_u32(&mut self, value: u32) {
        self.write_u64(value.into());
    }

    #[inline(always)]
    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }

    fn finish(&self) -> u64 {
        self.sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Looks each key up once, and returns how many hints were wrong.
    fn misses(hints: &mut Hints, keys: &[u64]) -> usize {
        hints.review(keys.len());
        let mut misses = 0;
        for (slot, &key) in keys.iter().enumerate() {
            let place = hints.place(|hasher| hasher.write_u64(key));
            misses += usize::from(hints.get(place) != slot);
            hints.set(place, slot);
        }
        misses
    }

    #[test]
    fn consecutive_keys_never_collide_and_a_removed_one_is_forgotten() {
        let (keys, mut hints): (Vec<u64>, _) = ((0..400).collect(), Hints::default());
        assert_eq!([misses(&mut hints, &keys), misses(&mut hints, &keys)], [400, 0]);
        hints.forget(7);
        assert_eq!(misses(&mut hints, &keys), 1);
    }

    #[test]
    fn keys_that_all_collide_turn_them_off() {
        // A Fibonacci number times the golden ratio is nearly whole.
        let (keys, mut hints): (Vec<u64>, _) = ((0..400).map(|key| key * 832_040).collect(), Hints::default());
        (0..10).for_each(|_| _ = misses(&mut hints, &keys));
        assert!(!hints.are_on());
    }
}
