//! What is known of each search on one text.

use std::cell::Cell;

/// Two bit sets of searches.
#[derive(Clone, Copy)]
pub struct Marks<'m> {
    pub possible: &'m [Cell<u64>],
    pub certain: &'m [Cell<u64>],
}

impl Marks<'_> {
    #[inline]
    pub fn is_possible(self, id: usize) -> bool {
        self.possible[id / 64].get() >> (id % 64) & 1 != 0
    }

    #[inline]
    pub fn is_certain(self, id: usize) -> bool {
        self.certain[id / 64].get() >> (id % 64) & 1 != 0
    }

    pub fn settle(self, id: usize, occurs: bool) {
        set(self.possible, id, occurs);
        set(self.certain, id, occurs);
    }

    /// Notes a literal that the search needs, or with `is_whole_search` that it consists of.
    #[inline]
    pub fn found(self, id: usize, is_whole_search: bool) {
        set(self.possible, id, true);
        set(self.certain, id, is_whole_search);
    }
}

fn set(words: &[Cell<u64>], id: usize, value: bool) {
    words[id / 64].update(|word| word & !(1 << (id % 64)) | u64::from(value) << (id % 64));
}
