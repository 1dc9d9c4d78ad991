//! A map that knows its oldest entry.

use foldhash::fast::RandomState;
use hashbrown::HashMap;
use std::collections::BTreeMap;
use std::hash::Hash;

/// Values by key, in order of insertion.
#[derive(Clone, Debug)]
pub(super) struct Timeline<K, V> {
    serials: HashMap<K, u64, RandomState>,
    entries: BTreeMap<u64, (K, V)>,
    next_serial: u64,
}

impl<K: Hash + Eq + Clone, V> Timeline<K, V> {
    pub fn new() -> Self {
        Self { serials: HashMap::default(), entries: BTreeMap::new(), next_serial: 0 }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn oldest(&self) -> Option<&V> {
        self.entries.first_key_value().map(|(_, (_, value))| value)
    }

    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.entries.get_mut(self.serials.get(key)?).map(|(_, value)| value)
    }

    /// Adds a key that is not there.
    pub fn push(&mut self, key: K, value: V) {
        self.serials.insert(key.clone(), self.next_serial);
        self.entries.insert(self.next_serial, (key, value));
        self.next_serial += 1;
    }

    pub fn remove(&mut self, key: &K) -> Option<(K, V)> {
        self.entries.remove(&self.serials.remove(key)?)
    }

    pub fn pop_oldest_if(&mut self, is_due: impl FnOnce(&V) -> bool) -> Option<(K, V)> {
        let (key, value) = self.entries.first_entry().filter(|entry| is_due(&entry.get().1))?.remove();
        self.serials.remove(&key);
        Some((key, value))
    }
}
