//! One look-up of an event's key for all rules that have that key, which tells those that may have a partition for it.
//!
//! The others need not see an event that can only continue a run. Keys are not stored: each hash has a row with a bit
//! for each rule. A bit too many costs one needless call, so the hash needs no secret, and counters are the same in every run.

use crate::driver::{Clocked, Driver};
use foldhash::fast::{FixedState, FoldHasher};
use std::hash::{BuildHasher, Hash, Hasher};

/// There are so many rows for each key of the rule that has the most.
const ROWS_FOR_A_KEY: usize = 4;
const MIN_KEYS: usize = 256;
/// So many calls of rules pay for the look at one partition.
const CALLS_FOR_A_SLOT: usize = 2;

/// A rule's matcher, as far as its keys go.
pub trait Partitions {
    fn slots(&self) -> usize;
    fn hash_live_keys(&self, visit: &mut dyn FnMut(u64));
}

impl<K: Clocked> Partitions for Driver<K> {
    fn slots(&self) -> usize {
        self.slots()
    }

    fn hash_live_keys(&self, visit: &mut dyn FnMut(u64)) {
        self.live_keys().for_each(|key| visit(SharedKey::hash(|hasher| key.hash(hasher))));
    }
}

/// A cache over the tables of up to 64 rules. Bits are only ever set, so from time to time it is made afresh.
#[derive(Clone)]
pub struct SharedKey {
    words: Vec<u64>,
    /// The bits of a row, a power of two.
    width: u32,
    /// The bits that give the place of a row's first bit.
    places: usize,
    /// How many more calls of rules there may be before it is made afresh.
    credit: usize,
}

impl SharedKey {
    /// One that is made at its first use.
    pub const STALE: Self = Self { words: Vec::new(), width: 1, places: 0, credit: 0 };

    #[inline(always)]
    pub fn hash(write: impl FnOnce(&mut FoldHasher<'static>)) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        write(&mut hasher);
        hasher.finish()
    }

    /// The word that has the hash's row, and the row's place in it.
    #[inline(always)]
    fn row(&self, hash: u64) -> (usize, usize) {
        let place = hash as usize & self.places;
        (place / 64, place % 64)
    }

    /// Notes that a rule has had an event with this key.
    #[inline]
    pub fn note(&mut self, rule: usize, hash: u64) {
        let (word, shift) = self.row(hash);
        self.words.get_mut(word).into_iter().for_each(|word| *word |= 1 << (shift + rule));
        self.credit = self.credit.saturating_sub(1);
    }

    /// A bit for each of the rules that may have a partition for the key.
    #[inline(always)]
    pub fn holders<'r, const RULES: usize>(
        &mut self,
        hash: u64,
        rules: impl FnOnce() -> [&'r dyn Partitions; RULES],
    ) -> u64 {
        if self.credit == 0 {
            self.rebuild(&rules());
        }
        let (word, shift) = self.row(hash);
        self.words[word] >> shift & u64::MAX >> (64 - self.width)
    }

    #[cold]
    fn rebuild(&mut self, rules: &[&dyn Partitions]) {
        let sizes = || rules.iter().map(|rule| rule.slots());
        let rows = (ROWS_FOR_A_KEY * sizes().fold(MIN_KEYS, usize::max)).next_power_of_two();
        let width = rules.len().next_power_of_two();
        *self = Self { words: vec![0; rows * width / 64], width: width as u32, places: (rows - 1) * width, credit: 0 };
        for (number, rule) in rules.iter().enumerate() {
            rule.hash_live_keys(&mut |hash| self.note(number, hash));
        }
        self.credit = CALLS_FOR_A_SLOT * sizes().sum::<usize>().max(MIN_KEYS);
    }
}
