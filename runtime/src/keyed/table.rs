//! Values by key, in one vector. Their order there never depends on the hash seed.

use super::hash::{KeyHash, KeyHasher, Seed};
use super::hints::Hints;
use super::index::{Index, Slot};
use std::ops;

const VACANT: KeyHash = 0;

/// A key and its value.
#[derive(Clone)]
pub struct Entry<K, V> {
    pub key: K,
    pub value: V,
}

/// A hash table whose entries have numbers, which a deadline can hold in place of a key.
///
/// The caller hashes and compares, so a key can be looked up by borrowed parts.
#[derive(Clone)]
pub struct Table<K, V> {
    entries: Vec<Entry<K, V>>,
    hashes: Vec<KeyHash>,
    vacant: Vec<u32>,
    index: Index,
    seed: Seed,
    /// Off, unless the table's owner reviews them.
    pub hints: Hints,
    /// The room that compaction leaves.
    reserved: usize,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        let (index, seed, hints) = (Index::new(0), Seed::default(), Hints::default());
        Self { entries: Vec::new(), hashes: Vec::new(), vacant: Vec::new(), index, seed, hints, reserved: 0 }
    }
}

impl<K, V> Table<K, V> {
    /// How many keys it has.
    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len() - self.vacant.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One more than the highest slot, vacant ones included.
    #[inline(always)]
    pub fn slots(&self) -> usize {
        self.entries.len()
    }

    pub fn reserved(&self) -> usize {
        self.reserved
    }

    /// Makes and keeps room for so many keys in all.
    pub fn reserve(&mut self, keys: usize) {
        self.reserved = keys;
        self.entries.reserve_exact(keys.saturating_sub(self.entries.len()));
        self.hashes.reserve_exact(keys.saturating_sub(self.hashes.len()));
        if keys > self.index.capacity() {
            self.index = index_of(&self.hashes, keys);
        }
    }

    #[inline(always)]
    pub fn hash(&self, write: impl FnOnce(&mut KeyHasher)) -> KeyHash {
        self.seed.hash(write)
    }

    /// Starts to load what a look-up reads first.
    #[inline(always)]
    pub fn prefetch(&self, hash: KeyHash) {
        self.index.prefetch(hash);
    }

    /// The slot that nearly always has the key, if any has. It may be past the last.
    #[inline(always)]
    pub fn likely(&self, hash: KeyHash) -> Slot {
        self.index.likely(hash)
    }

    /// Whether a key with this hash may be in the table, given its [`likely`](Table::likely) slot.
    #[inline(always)]
    pub fn may_have(&self, hash: KeyHash, likely: Slot) -> bool {
        (likely < self.entries.len()) | self.index.overflows(hash)
    }

    #[inline(always)]
    pub fn find(&self, hash: KeyHash, is_key: impl Fn(&K) -> bool) -> Option<Slot> {
        self.find_entry(
            hash,
            #[inline(always)]
            |entry| is_key(&entry.key),
        )
    }

    #[inline(always)]
    pub fn find_entry(&self, hash: KeyHash, is_key: impl Fn(&Entry<K, V>) -> bool) -> Option<Slot> {
        let slot = self.likely(hash);
        match self.entries.get(slot) {
            Some(entry) if is_key(entry) => Some(slot),
            _ if self.may_have(hash, slot) => self.search(hash, is_key),
            _ => None,
        }
    }

    #[inline(never)]
    fn search(&self, hash: KeyHash, is_key: impl Fn(&Entry<K, V>) -> bool) -> Option<Slot> {
        self.index.find(hash, |slot| is_key(&self.entries[slot]))
    }

    /// The entry in a slot. A vacant slot still shows what was last there.
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Option<&Entry<K, V>> {
        self.entries.get(slot)
    }

    /// Where a slot's entry is or would be, for a prefetch.
    #[inline(always)]
    pub fn address(&self, slot: Slot) -> *const Entry<K, V> {
        self.entries.as_ptr().wrapping_add(slot)
    }

    #[inline]
    pub fn is_occupied(&self, slot: Slot) -> bool {
        self.hash_at(slot).is_some()
    }

    /// The hash of an occupied slot's key.
    #[inline]
    pub fn hash_at(&self, slot: Slot) -> Option<KeyHash> {
        self.hashes.get(slot).copied().filter(|&hash| hash != VACANT)
    }

    /// An occupied slot, if one is quickly found; or else one past the last. Comparing an absent key with it spares a branch.
    #[inline]
    pub fn stand_in(&self) -> Slot {
        (0..self.slots()).step_by(self.slots() / 64 + 1).find(|&slot| self.is_occupied(slot)).unwrap_or(self.slots())
    }

    /// The occupied slots, in order.
    pub fn occupied(&self) -> impl Iterator<Item = Slot> {
        (0..self.slots()).filter(|&slot| self.is_occupied(slot))
    }

    /// Adds a key that is not in the table.
    #[inline]
    pub fn insert(&mut self, hash: KeyHash, key: K, value: V) -> Slot {
        if let Some(slot) = self.reuse(hash) {
            self.entries[slot] = Entry { key, value };
            return slot;
        }
        let slot = self.entries.len();
        if slot == self.index.capacity() {
            self.index = index_of(&self.hashes, 2 * slot);
        }
        self.hints.grow_to(slot + 1);
        self.entries.push(Entry { key, value });
        self.hashes.push(hash);
        self.index.insert(hash, slot);
        slot
    }

    /// Adds a key, unless it is there.
    #[cfg(feature = "serde")]
    pub fn insert_new(&mut self, key: K, value: V) -> Option<Slot>
    where
        K: std::hash::Hash + Eq,
    {
        let hash = self.hash(|hasher| key.hash(hasher));
        self.find(hash, |known| *known == key).is_none().then(|| self.insert(hash, key, value))
    }

    /// Occupies a vacant slot, if there is one. The caller overwrites its key and value, and may keep their buffers.
    #[inline]
    pub fn reuse(&mut self, hash: KeyHash) -> Option<Slot> {
        let slot = self.vacant.pop()? as Slot;
        self.hashes[slot] = hash;
        self.index.insert(hash, slot);
        Some(slot)
    }

    /// Makes an occupied slot vacant. Its key and value stay there until it is reused or the table is compacted.
    #[inline]
    pub fn remove(&mut self, slot: Slot) {
        self.index.remove(slot, &self.hashes);
        self.hints.forget(slot);
        self.hashes[slot] = VACANT;
        self.vacant.push(slot as u32);
    }

    /// Keeps the keys that `keep` accepts, in their order and in the lowest slots, and frees the room of all else.
    pub fn compact(&mut self, mut keep: impl FnMut(Slot, &mut Entry<K, V>) -> bool) {
        let (mut slot, mut kept) = (0, 0);
        self.entries.retain_mut(|entry| {
            let stays = self.hashes[slot] != VACANT && keep(slot, entry);
            self.hashes[kept] = self.hashes[slot];
            (slot, kept) = (slot + 1, kept + usize::from(stays));
            stays
        });
        let room = self.reserved.max(kept);
        self.hashes.truncate(kept);
        self.hashes.shrink_to(room);
        self.entries.shrink_to(room);
        (self.vacant, self.index, self.hints) = (Vec::new(), index_of(&self.hashes, room), Hints::default());
    }
}

fn index_of(hashes: &[KeyHash], slots: usize) -> Index {
    let mut index = Index::new(slots);
    for (slot, &hash) in hashes.iter().enumerate().filter(|(_, hash)| **hash != VACANT) {
        index.insert(hash, slot);
    }
    index
}

impl<K, V> ops::Index<Slot> for Table<K, V> {
    type Output = Entry<K, V>;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &Entry<K, V> {
        &self.entries[slot]
    }
}

impl<K, V> ops::IndexMut<Slot> for Table<K, V> {
    #[inline(always)]
    fn index_mut(&mut self, slot: Slot) -> &mut Entry<K, V> {
        &mut self.entries[slot]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn it_agrees_with_a_set_even_where_hashes_collide() {
        for spread in [1, 7, 64, u32::MAX] {
            let hash = |key: u32| (key % spread).wrapping_mul(0x9E37_79B9) | 1 << 31;
            let (mut table, mut set, mut random) = (Table::<u32, ()>::default(), BTreeSet::new(), 1_u32);
            for round in 0..20_000 {
                random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                let key = (random >> 16) % 300;
                match table.find(hash(key), |known| *known == key) {
                    Some(slot) => {
                        assert!(set.remove(&key));
                        table.remove(slot);
                    }
                    None => {
                        assert!(set.insert(key));
                        table.insert(hash(key), key, ());
                    }
                }
                if round % 3_000 == 0 {
                    table.compact(|_, entry| entry.key % 3 != 0);
                    set.retain(|key| key % 3 != 0);
                }
                assert_eq!(table.len(), set.len());
            }
            assert_eq!(table.occupied().map(|slot| table[slot].key).collect::<BTreeSet<_>>(), set);
        }
    }
}
