//! Finds a key in a table, by its hint if that is right.

use crate::keyed::{Slot, Table};
use crate::processor::seldom;
use std::hash::Hash;

/// How many look-ups lie between two reviews of the hints.
const REVIEW_EVERY: u32 = 4096;

/// Keeps the hints of one table.
#[derive(Clone, Default)]
pub(super) struct Finder {
    look_ups: u32,
}

impl Finder {
    #[inline(always)]
    pub fn find<K: Hash + Eq, V>(&mut self, table: &mut Table<K, V>, key: &K) -> Option<Slot> {
        self.look_ups = self.look_ups.wrapping_add(1);
        let hinted = table.hints.get(table.hints.place(|hasher| key.hash(hasher)));
        if table.get(hinted).is_some_and(|entry| entry.key == *key) {
            return Some(hinted);
        }
        seldom();
        if self.look_ups >= REVIEW_EVERY {
            self.look_ups = 0;
            let slots = table.slots();
            table.hints.review(slots);
        }
        let slot = table.find(table.hash(|hasher| key.hash(hasher)), |known| known == key)?;
        table.hints.set(table.hints.place(|hasher| key.hash(hasher)), slot);
        Some(slot)
    }
}
