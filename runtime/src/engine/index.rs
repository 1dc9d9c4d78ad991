//! From a key's hash to its slot. Only the look-up is generic, so the rest is compiled once for all matchers.

use hashbrown::HashTable;

/// An entry's place in the table.
pub type Slot = usize;

/// The most entries for which hints are kept.
const HINTED: usize = 1 << 13;
const HINTS_PER_ENTRY: usize = 32;
const KEYS_PER_FILTER_WORD: usize = 4;

#[derive(Clone, Default)]
pub struct Index {
    slots: HashTable<u32>,
    /// A direct-mapped cache of `slots`, which answers in a third of the instructions. Empty for a large table.
    hints: Vec<u16>,
    /// For a large table, a Bloom filter, which tells without a branch that most absent keys are. It is made at a
    /// sweep; until then it is empty, and rules nothing out.
    filter: Vec<u32>,
}

/// The place of a hash in a table of `len` places, which is a power of two; past the end if it is zero.
#[inline(always)]
fn place(hash: u64, len: usize) -> usize {
    (hash >> 32) as usize & len.wrapping_sub(1)
}

/// Under some seeds, foldhash gives consecutive integers the same few tags, and each false tag would load an entry.
#[inline(always)]
fn spread(hash: u64) -> u64 {
    let product = u128::from(hash) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

impl Index {
    /// The slot that last had a hash like this; any number, if none did.
    #[inline(always)]
    pub fn hint(&self, hash: u64) -> Option<Slot> {
        self.hints.get(place(hash, self.hints.len())).map(|&slot| slot.into())
    }

    #[inline(always)]
    pub fn set_hint(&mut self, hash: u64, slot: Slot) {
        let place = place(hash, self.hints.len());
        if let Some(hint) = self.hints.get_mut(place) {
            *hint = slot as u16;
        }
    }

    #[inline(always)]
    pub fn find(&self, hash: u64, is_wanted: impl Fn(Slot) -> bool) -> Option<Slot> {
        self.slots.find(spread(hash), |&slot| is_wanted(slot as Slot)).map(|&slot| slot as Slot)
    }

    /// [`find`](Index::find), off the hot path.
    pub fn find_rarely(&self, hash: u64, is_wanted: &dyn Fn(Slot) -> bool) -> Option<Slot> {
        self.find(hash, is_wanted)
    }

    /// The first slot that may have this hash.
    #[inline]
    pub fn guess(&self, hash: u64) -> Option<Slot> {
        self.find(hash, |_| true)
    }

    /// Whether a key with this hash may be there. If `is_coming`, it counts as there from now on.
    #[inline(always)]
    pub fn expect_if(&mut self, is_coming: bool, hash: u64) -> bool {
        let (place, bits) = (place(hash, self.filter.len()), 1 << (hash % 32) | 1 << (hash / 32 % 32));
        let Some(word) = self.filter.get_mut(place) else { return true };
        let may_be_there = *word & bits == bits;
        *word |= bits * u32::from(is_coming);
        may_be_there
    }

    pub fn insert(&mut self, hash: u64, slot: Slot, hash_of: &dyn Fn(Slot) -> u64) {
        let narrow = u32::try_from(slot).expect("a matcher holds at most 2^32 partitions");
        self.slots.insert_unique(spread(hash), narrow, |&slot| spread(hash_of(slot as Slot)));
        self.set_hint(hash, slot);
        self.expect_if(true, hash);
    }

    /// Adds keys for which there is room. Each loop is short, so that many cache misses overlap.
    pub fn insert_all(&mut self, keys: &[(u64, Slot)]) {
        for &(hash, slot) in keys {
            self.expect_if(true, hash);
            self.set_hint(hash, slot);
        }
        for &(hash, slot) in keys {
            self.slots.insert_unique(spread(hash), slot as u32, |_| unreachable!("`reset` made room for every key"));
        }
    }

    /// Sizes the hints for this many entries.
    pub fn fit_hints(&mut self, entries: usize) {
        let len = if entries > HINTED { 0 } else { entries.next_power_of_two() * HINTS_PER_ENTRY };
        if self.hints.len() != len {
            self.hints = vec![u16::MAX; len];
        }
    }

    /// Forgets every key, and makes room for at least `capacity`. Returns how many there is room for.
    pub fn reset(&mut self, entries: usize, capacity: usize, is_filtered: bool) -> usize {
        self.slots.clear();
        if self.slots.capacity() < capacity || self.slots.capacity() > 4 * capacity {
            self.slots = HashTable::new();
            self.slots = HashTable::with_capacity(capacity);
        }
        self.hints.fill(u16::MAX);
        self.fit_hints(entries);
        self.filter.clear();
        self.filter.resize(if is_filtered { (capacity / KEYS_PER_FILTER_WORD).next_power_of_two() } else { 0 }, 0);
        self.filter.shrink_to_fit();
        self.slots.capacity()
    }
}
