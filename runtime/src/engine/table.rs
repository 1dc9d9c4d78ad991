//! The map from keys to partitions.
//!
//! Entries lie in one vector, in an order that the hash seed does not affect, and an index holds their slots. An
//! entry that falls idle stays until a sweep, because its key often returns at once; a swept entry lends its buffers
//! to the next new key.

use super::hints::{HINTED, Hints};
use super::index::{Index, Slot};
use crate::plan::prefetch_all;
// Under some seeds, the fast variant crowds consecutive integers into a few cells.
use foldhash::quality::{FoldHasher, RandomState};
use std::hash::{BuildHasher, Hash, Hasher};

/// A table with no more entries than this keeps its idle ones.
const SMALL: usize = 1024;
/// Where swept keys keep returning, a table counts as small up to this size in bytes.
const RECURRING_BYTES: usize = 4 << 20;
/// Entries that take more bytes than this do not stay in the nearer caches.
const WARM_BYTES: usize = 1 << 20;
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
    pub index: Index,
    pub hints: Hints,
    hasher: RandomState,
    /// Entries that no key owns, last first. They are idle.
    vacant: Vec<u32>,
    small: usize,
    /// How many entries there may be before idle ones are looked for.
    sweep_at: usize,
    /// The hashes of some keys that the last sweep dropped.
    swept: Vec<u64>,
    cursor: usize,
    /// How many sweeps there have been.
    pub sweeps: u64,
}

impl<K: Hash, V: Default> Table<K, V> {
    pub fn new() -> Self {
        Self {
            entries: Vec::new(),
            index: Index::default(),
            hints: Hints::default(),
            hasher: RandomState::default(),
            vacant: Vec::new(),
            small: SMALL,
            sweep_at: SMALL,
            swept: Vec::new(),
            cursor: 0,
            sweeps: 0,
        }
    }

    #[inline(always)]
    pub fn hash(&self, write: impl FnOnce(&mut FoldHasher<'static>)) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        write(&mut hasher);
        hasher.finish()
    }

    fn hash_at(&self, slot: Slot) -> u64 {
        self.hasher.hash_one(&self.entries[slot].key)
    }

    /// Whether there is an entry at this slot, with the wanted key.
    #[inline(always)]
    pub fn holds(&self, slot: Slot, is_key: impl Fn(&K) -> bool) -> bool {
        self.entries.get(slot).is_some_and(|entry| is_key(&entry.key))
    }

    #[inline]
    pub fn find(&self, hash: u64, is_key: impl Fn(&K) -> bool) -> Option<Slot> {
        self.index.find(hash, |slot| self.holds(slot, &is_key))
    }

    /// [`find`](Table::find), in less code.
    pub fn find_rarely(&self, hash: u64, is_key: impl Fn(&K) -> bool) -> Option<Slot> {
        self.index.find_rarely(hash, &|slot| self.holds(slot, &is_key))
    }

    #[inline(always)]
    pub fn is_cold(&self) -> bool {
        self.entries.len() > WARM_BYTES / size_of::<Entry<K, V>>().max(1) || self.index.capacity() > HINTED
    }

    /// Starts to load an entry, if there is one at this slot.
    #[inline(always)]
    pub fn prefetch(&self, slot: Slot) {
        if let Some(entry) = self.entries.get(slot) {
            prefetch_all(entry);
        }
    }

    pub fn is_small(&self) -> bool {
        self.entries.len() <= self.small
    }

    /// Whether the next insertion needs no thought of a sweep.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        !self.vacant.is_empty() || self.entries.len() < self.sweep_at
    }

    /// Whether to sweep before the next insertion. If swept keys are returning, the table grows instead.
    #[inline]
    pub fn wants_sweep(&mut self) -> bool {
        if self.has_room() {
            return false;
        }
        if 2 * self.entries.len() * size_of::<Entry<K, V>>() <= RECURRING_BYTES {
            for &hash in &self.swept {
                if self.find_rarely(hash, |key| self.hasher.hash_one(key) == hash).is_some() {
                    self.small = 2 * self.entries.len();
                    self.sweep_at = self.small;
                    return false;
                }
            }
        }
        true
    }

    /// Adds an idle entry. `key` either fills in a vacant entry's key or returns a new one.
    #[inline]
    pub fn insert(&mut self, hash: u64, key: impl FnOnce(Option<&mut K>) -> Option<K>) -> Slot {
        let slot = self.vacant.pop().map_or(self.entries.len(), |slot| slot as Slot);
        if let Some(key) = key(self.entries.get_mut(slot).map(|entry| &mut entry.key)) {
            if slot == self.entries.capacity() {
                // Doubling would cost up to twice the bytes for each key. Blocks this large are remapped, not copied.
                self.entries.reserve_exact(if self.is_cold() { slot / 32 + 1 } else { slot.max(1) });
            }
            if slot == self.index.capacity() {
                self.reindex(slot + 1);
            }
            self.entries.push(Entry { key, value: V::default() });
        }
        self.index.insert(hash, slot);
        self.hints.set(&self.entries[slot].key, slot);
        slot
    }

    /// Whether nearly all entries are idle, by a sample that moves on with each call.
    pub fn seems_idle(&mut self, mut is_idle: impl FnMut(&K, &mut V) -> bool) -> bool {
        let (len, mut live) = (self.entries.len(), 0);
        self.cursor += 1;
        for index in 0..SAMPLE.min(len) {
            let Entry { key, value } = &mut self.entries[(self.cursor + index * len.div_ceil(SAMPLE)) % len];
            live += usize::from(!is_idle(key, value));
        }
        live <= 1
    }

    /// Frees the idle entries. If `may_shrink` and few are left, it closes the gaps and returns the old slot of each.
    pub fn sweep(&mut self, may_shrink: bool, mut is_idle: impl FnMut(&K, &mut V) -> bool) -> Option<Vec<Slot>> {
        self.sweeps += 1;
        self.vacant.clear();
        for slot in (0..self.entries.len()).rev() {
            let Entry { key, value } = &mut self.entries[slot];
            if is_idle(key, value) {
                self.vacant.push(slot as u32);
            }
        }
        self.swept.clear();
        for &slot in self.vacant.iter().step_by(self.vacant.len().div_ceil(SAMPLE).max(1)) {
            self.swept.push(self.hash_at(slot as Slot));
        }
        let live = self.entries.len() - self.vacant.len();
        let moved = if may_shrink && live < self.entries.len() / 4 { Some(self.shrink(live)) } else { None };
        // Idle entries save sweeps, but in a large table they also crowd the live ones out of the cache.
        let least = if self.vacant.len() < live / 8 { 2 * live } else { live + live / 2 };
        let room = (WARM_BYTES / 2 / size_of::<Entry<K, V>>().max(1)).clamp(least, 8 * live);
        // The next sweep comes no later than the index is full, since this is the cheaper way to grow it.
        self.reindex(self.small.max(live.midpoint(room)).max(self.entries.len()));
        self.sweep_at = self.small.max(room).min(self.index.capacity());
        moved
    }

    /// Notes that a look-up at this position went past its hint, and what it found.
    #[inline]
    pub fn note_miss(&mut self, found: Option<Slot>, position: u64) {
        if self.hints.are_kept() {
            found.inspect(|&slot| self.hints.set(&self.entries[slot].key, slot));
            if self.hints.count_miss(position, self.entries.len()) {
                self.renew_hints();
            }
        }
    }

    #[inline(never)]
    fn renew_hints(&mut self) {
        self.hints.reset(self.index.capacity());
        if self.hints.are_kept() {
            for slot in occupied(&self.vacant, self.entries.len()) {
                self.hints.set(&self.entries[slot].key, slot);
            }
        }
    }

    /// Builds the index afresh, with room for this many entries.
    #[inline(never)]
    fn reindex(&mut self, capacity: usize) {
        self.index.reset(capacity);
        self.renew_hints();
        let (mut keys, mut count) = ([(0, 0); 64], 0);
        for slot in occupied(&self.vacant, self.entries.len()) {
            keys[count] = (self.hash_at(slot), slot);
            count = (count + 1) % keys.len();
            if count == 0 {
                self.index.insert_all(&keys);
            }
        }
        self.index.insert_all(&keys[..count]);
    }

    fn shrink(&mut self, live: usize) -> Vec<Slot> {
        let kept: Vec<Slot> = occupied(&self.vacant, self.entries.len()).collect();
        for (new, &old) in kept.iter().enumerate() {
            self.entries.swap(new, old);
        }
        self.entries.truncate(live);
        self.entries.shrink_to_fit();
        (self.vacant, self.small) = (Vec::new(), SMALL);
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
