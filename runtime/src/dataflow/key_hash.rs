//! Chooses the worker for a key.
//!
//! Every process must choose alike, or a key's events would be split. Neither std's hasher nor foldhash promises the
//! same hash across versions and platforms, hence this one.

use crate::Keyed;
use std::hash::Hasher;

/// The index, below `peers`, of the worker that has this event's key.
#[inline]
pub(super) fn worker_of<O: Keyed>(operator: &O, event: &O::Input<'_>, peers: usize) -> usize {
    let mut hasher = KeyHasher(0);
    operator.hash_key(event, &mut hasher);
    ((u128::from(hasher.finish()) * peers as u128) >> u64::BITS) as usize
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
