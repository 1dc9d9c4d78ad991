//! The keys that have something pending, each under an id that timers and events can refer to.

use super::lists::{Id, List, Slab};
use crate::time::Tick;
use foldhash::quality::RandomState;
use hashbrown::HashTable;
use std::hash::{BuildHasher, Hash};

#[derive(Clone, Debug)]
pub struct Group<Tk> {
    hash: u64,
    /// The key's held events, in order of arrival.
    pub members: List,
    /// That of the event which last found the group without members.
    pub serial: u64,
    /// All of the members before this tick has been emitted, or is hidden by a right event.
    pub free_from: Tk,
    pub is_hidden_forever: bool,
}

#[derive(Clone, Debug)]
pub struct Groups<K, Tk> {
    ids: HashTable<(K, Id)>,
    hasher: RandomState,
    pub by_id: Slab<Group<Tk>>,
}

impl<K, Tk> Groups<K, Tk> {
    pub fn new() -> Self {
        Self { ids: HashTable::new(), hasher: RandomState::default(), by_id: Slab::new() }
    }

    pub fn remove(&mut self, id: Id) {
        let hash = self.by_id.remove(id).hash;
        self.ids.find_entry(hash, |entry| entry.1 == id).ok().expect("every group has its key").remove();
    }
}

impl<K: Hash + Eq, Tk: Tick> Groups<K, Tk> {
    #[inline(always)]
    pub fn find(&self, key: &K) -> Option<Id> {
        self.ids.find(self.hasher.hash_one(key), |entry| entry.0 == *key).map(|entry| entry.1)
    }

    #[inline(always)]
    pub fn find_or_add(&mut self, key: K) -> Id {
        self.find(&key).unwrap_or_else(|| self.add(key))
    }

    #[inline(never)]
    fn add(&mut self, key: K) -> Id {
        let hash = self.hasher.hash_one(&key);
        let id = self.by_id.insert(Group {
            hash,
            members: List::EMPTY,
            serial: 0,
            free_from: Tk::ZERO,
            is_hidden_forever: false,
        });
        self.ids.insert_unique(hash, (key, id), |entry| self.hasher.hash_one(&entry.0));
        id
    }
}
