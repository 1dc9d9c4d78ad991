//! Drops each run that has the same future as an earlier one. The kernel says what makes futures the same.

use crate::kernel::{Kernel, RunOf, trace};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

/// Keeps all that is written to it, so that runs are compared exactly.
#[derive(Clone, Default)]
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes are compared, not hashed")
    }
}

#[derive(Clone, Default)]
pub struct Merger {
    bytes: Bytes,
    /// Where the bytes of each distinct future lie.
    futures: HashTable<Range<usize>>,
    fences: Vec<u64>,
    seed: RandomState,
}

impl Merger {
    pub fn merge<K: Kernel>(&mut self, runs: &mut Vec<RunOf<K>>) {
        if runs.len() < 2 {
            return;
        }
        self.bytes.0.clear();
        self.futures.clear();
        self.fences.clear();
        self.fences.extend(runs.iter().filter_map(K::fence));
        self.fences.sort_unstable();
        runs.retain(|run| {
            let from = self.bytes.0.len();
            K::identify(run, &mut self.bytes);
            let is_new = self.is_new(from, K::start(&run.rest));
            if !is_new {
                trace::end::<K>(run.step, "merged");
            }
            is_new
        });
    }

    /// Whether the bytes from `from` on are those of no earlier run between the same two fences.
    fn is_new(&mut self, from: usize, start: Option<u64>) -> bool {
        self.bytes.write_usize(self.fences.partition_point(|&fence| Some(fence) <= start));
        let bytes = &self.bytes.0;
        let hash = |range: &Range<usize>| self.seed.hash_one(&bytes[range.clone()]);
        let own = from..bytes.len();
        match self.futures.entry(hash(&own), |known| bytes[known.clone()] == bytes[from..], hash) {
            Entry::Vacant(entry) => _ = entry.insert(own),
            Entry::Occupied(_) => self.bytes.0.truncate(from),
        }
        self.bytes.0.len() > from
    }

    pub fn shrink(&mut self) {
        if self.futures.capacity() > 256 {
            *self = Self::default();
        }
    }
}
