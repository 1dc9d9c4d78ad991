//! Where the search for an idle partition goes on, and how many idle ones the table keeps.

use crate::keyed::{KeyHash, Slot};

/// A table may grow to this many keys, however few are live. An idle key that comes back is then still there.
pub(super) const MIN_ROOM: usize = 2048;
/// So many of a lap's evicted keys are watched, to learn whether such keys come back.
const WATCHED: usize = 16;
/// For how many laps one that did is remembered.
const LAPS_REMEMBERED: u8 = 8;

/// It goes round the table, and counts the live partitions on its way.
#[derive(Clone)]
pub(super) struct Hand {
    slot: Slot,
    live: usize,
    /// Up to this many keys, a new one gets a new slot.
    pub room: usize,
    /// How many keys were opened beyond the room, with no search for an idle one yet.
    pub owed: usize,
    evicted: usize,
    watched: [KeyHash; WATCHED],
    laps_since_return: u8,
}

impl Default for Hand {
    fn default() -> Self {
        Self {
            slot: 0,
            live: 0,
            room: MIN_ROOM,
            owed: 0,
            evicted: 0,
            watched: [0; WATCHED],
            laps_since_return: LAPS_REMEMBERED,
        }
    }
}

impl Hand {
    /// The next of so many slots.
    #[inline]
    pub fn next(&mut self, slots: usize) -> Slot {
        if self.slot >= slots {
            self.end_lap();
        }
        self.slot += 1;
        self.slot - 1
    }

    /// Idle keys that come back are worth their memory, and those that do not only crowd the cache.
    #[cold]
    fn end_lap(&mut self) {
        let come_back = self.laps_since_return < LAPS_REMEMBERED;
        let spare = if come_back { (3 * self.live).min(self.live.max(1 << 17)) } else { self.live / 2 };
        self.laps_since_return += u8::from(come_back);
        (self.room, self.slot, self.live, self.evicted) = (MIN_ROOM.max(self.live + spare), 0, 0, 0);
    }

    #[inline]
    pub fn note_live(&mut self) {
        self.live += 1;
    }

    #[inline]
    pub fn note_evicted(&mut self, hash: KeyHash) {
        self.watched.get_mut(self.evicted).into_iter().for_each(|watched| *watched = hash);
        self.evicted += 1;
    }

    #[inline]
    pub fn note_opened(&mut self, hash: KeyHash) {
        if self.watched.contains(&hash) {
            self.laps_since_return = 0;
        }
    }
}
