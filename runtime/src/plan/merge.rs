//! Finds runs with the same future: the same edges open, the same deadlines, and the same values for predicates.
//!
//! Merging changes no result, so the plans do it only when their runs have doubled.

use crate::engine::{Pattern, RunView};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

/// Collects exactly what is hashed into it, so that equal bytes mean equal values.
#[derive(Default)]
pub struct Identity(Vec<u8>);

impl Hasher for Identity {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        RandomState::default().hash_one(&self.0)
    }
}

impl Identity {
    /// Adds all that decides what the run will do.
    #[inline]
    pub fn add_future<P: Pattern>(&mut self, run: &RunView<'_, P>) {
        (run.step, run.open).hash(self);
        if P::RULES.has_within {
            P::started_at(run.rows, run.lane).hash(self);
        }
        if P::RULES.has_max_gap || run.awaits_silence() {
            P::stepped_at(run.rows, run.lane).hash(self);
        }
        P::identify(run.rows, run.lane, P::STEPS[usize::from(run.step)].visible, self);
    }
}

/// The identities seen so far, each with the greatest rank that it came with.
#[derive(Default)]
pub struct Seen {
    bytes: Identity,
    ranks: HashTable<(Range<usize>, usize)>,
    hasher: RandomState,
}

impl Seen {
    /// Starts afresh, for about this many runs.
    pub fn clear(&mut self, expected: usize) {
        if self.ranks.capacity() > 8 * expected + 256 {
            *self = Self::default();
        }
        self.bytes.0.clear();
        self.ranks.clear();
    }

    /// Whether the identity that `write` gives is new, or outranks all that had it before.
    pub fn insert(&mut self, rank: usize, write: impl FnOnce(&mut Identity)) -> bool {
        let from = self.bytes.0.len();
        write(&mut self.bytes);
        let bytes = &self.bytes.0;
        let hash_of = |range: &Range<usize>| self.hasher.hash_one(&bytes[range.clone()]);
        let new = from..bytes.len();
        let Some((_, best)) = self.ranks.find_mut(hash_of(&new), |(old, _)| bytes[old.clone()] == bytes[from..]) else {
            self.ranks.insert_unique(hash_of(&new), (new, rank), |(range, _)| hash_of(range));
            return true;
        };
        let outranks = rank > *best;
        *best = rank.max(*best);
        self.bytes.0.truncate(from);
        outranks
    }
}
