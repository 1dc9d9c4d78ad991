//! The map from keys to partitions.
//!
//! Entries lie in one vector, in an order that the hash seed does not affect, and a hash table holds their slots. An
//! entry that falls idle stays until a sweep, because its key often returns at once; a swept entry lends its buffers
//! to the next new key.

use crate::plan::prefetch;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::hash::{BuildHasher, Hash, Hasher};

/// An entry's index.
pub type Slot = usize;

/// A table with no more entries than this keeps its idle ones.
const SMALL: usize = 1024;
/// Where swept keys keep returning, a table counts as small up to this size in bytes.
const RECURRING_BYTES: usize = 4 << 20;
/// The most entries for which hints are kept.
const HINTED: usize = 1 << 14;
const HINTS_PER_ENTRY: usize = 16;
/// How many entries or keys stand for all, in an estimate.
const SAMPLE: usize = 16;

#[derive(Clone)]
pub struct Entry<K, V> {
    pub key: K,
    pub value: V,
}

#[derive(Clone)]
pub struct Table<K, V> {
    pub entries: Vec<Entry<K, V>>,
    index: HashTable<u32>,
    /// A direct-mapped cache of `index`, which answers in a third of the instructions. Empty for a large table.
    hints: Vec<u16>,
    /// For a cold table, a Bloom filter of its keys. It tells without a branch that most absent keys are.
    filter: Vec<u32>,
    hasher: RandomState,
    /// Entries that no key owns. They are idle.
    vacant: Vec<u32>,
    small: usize,
    /// How many entries there may be before idle ones are looked for.
    sweep_at: usize,
    /// The hashes of some keys that the last sweep dropped.
    swept: Vec<u64>,
    cursor: usize,
}

impl<K: Hash, V: Default> Table<K, V> {
    pub fn new() -> Self {
        Self {
            entries: Vec::new(),
            index: HashTable::new(),
            hints: Vec::new(),
            filter: Vec::new(),
            hasher: RandomState::default(),
            vacant: Vec::new(),
            small: SMALL,
            sweep_at: SMALL,
            swept: Vec::new(),
            cursor: 0,
        }
    }

    #[inline(always)]
    pub fn hash(&self, write: impl FnOnce(&mut foldhash::fast::FoldHasher<'static>)) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        write(&mut hasher);
        hasher.finish()
    }

    #[inline(always)]
    fn hint_of(&self, hash: u64) -> usize {
        (hash >> 32) as usize & self.hints.len().wrapping_sub(1)
    }

    #[inline(always)]
    pub fn find(&self, hash: u64, is_key: impl Fn(&K) -> bool) -> Option<Slot> {
        self.index.find(hash, |&slot| is_key(&self.entries[slot as Slot].key)).map(|&slot| slot as Slot)
    }

    /// [`find`](Table::find), through the hints.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn find_often(&mut self, hash: u64, is_key: impl Fn(&K) -> bool) -> Option<Slot> {
        let hint = self.hint_of(hash);
        if let Some(slot) = self.hints.get(hint).map(|&slot| Slot::from(slot))
            && self.entries.get(slot).is_some_and(|entry| is_key(&entry.key))
        {
            return Some(slot);
        }
        let slot = self.find(hash, is_key)?;
        if let Some(hint) = self.hints.get_mut(hint) {
            *hint = slot as u16;
        }
        Some(slot)
    }

    /// Whether the entries are too many to stay in the nearer caches.
    #[inline(always)]
    pub fn is_cold(&self) -> bool {
        self.entries.len() * size_of::<Entry<K, V>>() > 1 << 20
    }

    /// Whether the key may be in a cold table. If `is_coming`, it counts as there from now on.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn expect_if(&mut self, is_coming: bool, hash: u64) -> bool {
        let (word, bits) =
            ((hash >> 32) as usize & self.filter.len().wrapping_sub(1), 1 << (hash % 32) | 1 << (hash / 32 % 32));
        let Some(word) = self.filter.get_mut(word) else { return true };
        let may_be_there = *word & bits == bits;
        *word |= bits * u32::from(is_coming);
        may_be_there
    }

    /// Sizes the filter for the entries that may come before the next sweep. Only a sweep fills it; until then it is empty, and rules nothing out.
    fn clear_filter(&mut self) {
        let words = if self.is_cold() { (self.entries.len().max(self.sweep_at) / 4).next_power_of_two() } else { 0 };
        self.filter.clear();
        self.filter.resize(words, 0);
        self.filter.shrink_to_fit();
    }

    /// Starts to load the entry that probably belongs to `hash`.
    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        if let Some(entry) = self.index.iter_hash(hash).next().and_then(|&slot| self.entries.get(slot as Slot)) {
            prefetch(entry);
        }
    }

    pub fn is_small(&self) -> bool {
        self.entries.len() <= self.small
    }

    /// Whether to sweep before the next insertion. If swept keys are returning, the table grows instead.
    #[inline]
    pub fn wants_sweep(&mut self) -> bool {
        if !self.vacant.is_empty() || self.entries.len() < self.sweep_at {
            return false;
        }
        let is_back = |&&hash: &&u64| self.find(hash, |key| self.hasher.hash_one(key) == hash).is_some();
        let has_room = 2 * self.entries.len() * size_of::<Entry<K, V>>() <= RECURRING_BYTES;
        if has_room && self.swept.iter().any(|hash| is_back(&hash)) {
            self.small = 2 * self.entries.len();
            self.sweep_at = self.small;
            return false;
        }
        true
    }

    /// Adds an idle entry. `key` either fills in a vacant entry's key or returns a new one.
    #[inline]
    pub fn insert(&mut self, hash: u64, key: impl FnOnce(Option<&mut K>) -> Option<K>) -> Slot {
        let slot = if let Some(slot) = self.vacant.pop() {
            key(Some(&mut self.entries[slot as Slot].key));
            slot
        } else {
            self.append(key(None).expect("there is no old key to fill in"))
        };
        self.link(hash, slot);
        slot as Slot
    }

    #[inline]
    fn link(&mut self, hash: u64, slot: u32) {
        self.index.insert_unique(hash, slot, |&slot| self.hasher.hash_one(&self.entries[slot as Slot].key));
        let hint = self.hint_of(hash);
        if let Some(hint) = self.hints.get_mut(hint) {
            *hint = slot as u16;
        }
        self.expect_if(true, hash);
    }

    fn append(&mut self, key: K) -> u32 {
        let len = self.entries.len();
        if len == self.entries.capacity() {
            // Doubling would cost up to twice the bytes for each key. Blocks this large are remapped, not copied.
            self.entries.reserve_exact(if self.is_cold() { len / 16 + 1 } else { len.max(1) });
        }
        self.entries.push(Entry { key, value: V::default() });
        if self.hints.len() != self.hint_count() {
            self.hints = vec![u16::MAX; self.hint_count()];
        }
        u32::try_from(len).expect("a matcher holds at most 2^32 partitions")
    }

    fn hint_count(&self) -> usize {
        if self.entries.len() > HINTED { 0 } else { self.entries.len().next_power_of_two() * HINTS_PER_ENTRY }
    }

    /// Whether nearly all entries are idle, by a sample that moves on with each call.
    pub fn seems_idle(&mut self, mut is_idle: impl FnMut(&K, &mut V) -> bool) -> bool {
        let len = self.entries.len();
        self.cursor += 1;
        let sample = (0..SAMPLE.min(len)).map(|index| (self.cursor + index * len.div_ceil(SAMPLE)) % len);
        let is_live = |&slot: &Slot| {
            let Entry { key, value } = &mut self.entries[slot];
            !is_idle(key, value)
        };
        sample.filter(is_live).count() <= 1
    }

    /// Frees the idle entries. If `may_shrink` and few are left, it closes the gaps and returns the old slot of each.
    pub fn sweep(&mut self, may_shrink: bool, mut is_idle: impl FnMut(&K, &mut V) -> bool) -> Option<Vec<Slot>> {
        self.vacant.clear();
        for (slot, entry) in self.entries.iter_mut().enumerate().rev() {
            if is_idle(&entry.key, &mut entry.value) {
                self.vacant.push(slot as u32);
            }
        }
        let live = self.entries.len() - self.vacant.len();
        let sample = self.vacant.iter().step_by(self.vacant.len().div_ceil(SAMPLE).max(1));
        self.swept.clear();
        self.swept.extend(sample.map(|&slot| self.hasher.hash_one(&self.entries[slot as Slot].key)));
        let moved = (may_shrink && live < self.entries.len() / 4).then(|| self.shrink(live));
        self.sweep_at = self.small.max(2 * live);
        self.index.clear();
        self.hints.fill(u16::MAX);
        self.clear_filter();
        // Growing would look up every key again, in no order.
        self.index.reserve(self.sweep_at.max(self.entries.len()) * usize::from(!may_shrink), |_| {
            unreachable!("the index is empty")
        });
        let vacant = std::mem::take(&mut self.vacant);
        for slot in occupied(&vacant, self.entries.len()) {
            self.link(self.hasher.hash_one(&self.entries[slot].key), slot as u32);
        }
        self.vacant = vacant;
        moved
    }

    fn shrink(&mut self, live: usize) -> Vec<Slot> {
        let kept: Vec<Slot> = occupied(&self.vacant, self.entries.len()).collect();
        for (new, &old) in kept.iter().enumerate() {
            self.entries.swap(new, old);
        }
        self.entries.truncate(live);
        self.entries.shrink_to_fit();
        self.index = HashTable::with_capacity(live);
        self.hints = vec![u16::MAX; self.hint_count()];
        self.vacant = Vec::new();
        self.small = SMALL;
        kept
    }
}

/// The slots below `len` that are not in `vacant`, which descends.
fn occupied(vacant: &[u32], len: usize) -> impl Iterator<Item = Slot> {
    let mut vacant = vacant.iter().rev().peekable();
    (0..len).filter(move |&slot| vacant.next_if(|&&vacant| vacant as Slot == slot).is_none())
}

/// Compares text keys. Most are short, and for those a call to `memcmp` would cost as much as the rest of the look-up.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn same_text(one: &str, other: &str) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(one: &[u8], other: &[u8]) -> bool {
        (one.first_chunk::<N>() == other.first_chunk()) & (one.last_chunk::<N>() == other.last_chunk())
    }
    let (one, other) = (one.as_bytes(), other.as_bytes());
    one.len() == other.len()
        && match one.len() {
            2..4 => same_ends::<2>(one, other),
            4..8 => same_ends::<4>(one, other),
            8..=16 => same_ends::<8>(one, other),
            _ => one == other,
        }
}
