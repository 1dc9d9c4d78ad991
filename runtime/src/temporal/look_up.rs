//! Finds a key in a table, by its hint if that is right.

use crate::keyed::{Slot, Table};
use crate::processor::seldom;
use std::hash::Hash;

/// How many look-ups lie between two reviews of the hints.
const REVIEW_EVERY: u64 = 4096;

/// Keeps the hints of one table. Its counts are those since the last review.
#[derive(Clone, Default)]
pub(super) struct Finder {
    look_ups: u64,
    absent: u64,
}

impl Finder {
    #[inline(always)]
    pub fn find<K: Hash + Eq, V>(&mut self, table: &mut Table<K, V>, key: &K) -> Option<Slot> {
        self.look_ups += 1;
        let place = table.hints.are_on().then(|| table.hints.place(|hasher| key.hash(hasher)));
        if let Some(hinted) = place.map(|place| table.hints.get(place)) {
            if table.get(hinted).is_some_and(|entry| entry.key == *key) {
                return Some(hinted);
            }
            seldom();
        }
        let slot = table.find(table.hash(|hasher| key.hash(hasher)), move |known| known == key);
        self.absent += u64::from(slot.is_none());
        if let Some((place, slot)) = place.zip(slot) {
            table.hints.set(place, slot);
        }
        if self.look_ups >= REVIEW_EVERY {
            self.review(table);
        }
        slot
    }

    /// Where keys come and go, hints only delay the look-up.
    #[cold]
    fn review<K, V>(&mut self, table: &mut Table<K, V>) {
        let (Self { look_ups, absent }, slots) = (std::mem::take(self), table.slots());
        if absent > look_ups / 8 { table.hints = Default::default() } else { table.hints.review(slots) }
    }
}
