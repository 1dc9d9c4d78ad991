//! Divides keys among the copies of an operator.
//!
//! Every process must choose alike, or a key's events would be split. Neither std's hasher nor foldhash promises the
//! same hash across versions and platforms, hence this one. No snapshot depends on it.

use super::{Reader, Result, Snapshot};
use crate::Keyed;
use std::hash::{Hash, Hasher};

/// A keyed operator whose copies' states can be divided anew among any number of copies.
pub trait Sharded: Snapshot + Keyed {
    /// Reads the state of every saved copy, as [`read_state`](Snapshot::read_state) does, and keeps the shard's keys.
    ///
    /// # Errors
    /// As for `read_state`.
    fn read_shard(&self, parts: &mut [Reader<'_>], shard: Shard) -> Result<Self::Loaded>;
}

/// The keys of one copy.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

impl Shard {
    /// Every key.
    pub const ALL: Self = Self { index: 0, count: 1 };

    /// Whether it has this key, which hashes as [`Keyed::hash_key`] has it.
    pub fn has(self, key: &impl Hash) -> bool {
        self.count == 1 || index_of(|hasher| key.hash(hasher), self.count) == self.index
    }

    /// Whether it has this event's key.
    pub fn has_event<O: Keyed>(self, operator: &O, event: &O::Input<'_>) -> bool {
        shard_of(operator, event, self.count) == self.index
    }
}

/// The index, below `count`, of the copy that has this event's key.
#[inline]
pub(crate) fn shard_of<O: Keyed>(operator: &O, event: &O::Input<'_>, count: usize) -> usize {
    index_of(|hasher| operator.hash_key(event, hasher), count)
}

#[inline]
fn index_of(write_key: impl FnOnce(&mut KeyHasher), count: usize) -> usize {
    let mut hasher = KeyHasher(0);
    write_key(&mut hasher);
    ((u128::from(hasher.finish()) * count as u128) >> u64::BITS) as usize
}

/// Multiplicative hashing (Knuth), whose high bits depend on all the input.
struct KeyHasher(u64);

const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

/// Takes integers by value, since the default takes their bytes in the machine's own order and width.
macro_rules! by_value {
    ($($method:ident: $integer:ty),*) => {$(
        #[inline]
        fn $method(&mut self, value: $integer) {
            self.write_u64(value as u64);
        }
    )*};
}

impl Hasher for KeyHasher {
    #[inline]
    fn write_u64(&mut self, value: u64) {
        self.0 = (self.0.rotate_left(32) ^ value).wrapping_mul(GOLDEN_RATIO);
    }

    by_value!(write_u8: u8, write_u16: u16, write_u32: u32, write_usize: usize, write_isize: isize);

    #[inline]
    fn write_u128(&mut self, value: u128) {
        self.write(&value.to_le_bytes());
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            self.write_u64(chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    /// One more round, or keys with a constant stride could all fall to a few workers.
    #[inline]
    fn finish(&self) -> u64 {
        (self.0 ^ self.0 >> 32).wrapping_mul(GOLDEN_RATIO)
    }
}
