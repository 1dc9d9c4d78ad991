//! The hash of a key in the index.

use super::text::digest;
use foldhash::fast::{FoldHasher, RandomState};
use std::hash::{BuildHasher, Hasher};

/// A key's hash in one table. Its top bit is set, so that zero can stand for none.
pub type KeyHash = u32;

/// 2^64 over the golden ratio, which spreads consecutive integers evenly.
pub(super) const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// Keys come from outside, so each table has a random seed.
#[derive(Clone, Default)]
pub struct Seed(RandomState);

impl Seed {
    #[inline(always)]
    pub fn hash(&self, write: impl FnOnce(&mut KeyHasher)) -> KeyHash {
        self.bits(write) | 1 << 31
    }

    /// The same where zero is a hash too.
    #[inline(always)]
    pub fn bits(&self, write: impl FnOnce(&mut KeyHasher)) -> u32 {
        let mut hasher = KeyHasher(self.0.build_hasher());
        write(&mut hasher);
        // Under some seeds foldhash alone puts consecutive integers into few buckets.
        (hasher.finish().wrapping_mul(GOLDEN) >> 32) as u32
    }
}

/// foldhash, with a path of its own for up to 16 bytes.
pub struct KeyHasher(FoldHasher<'static>);

macro_rules! forward {
    ($($method:ident $integer:ty),*) => {$(
        #[inline(always)]
        fn $method(&mut self, value: $integer) {
            self.0.$method(value);
        }
    )*};
}

impl Hasher for KeyHasher {
    forward!(write_u8 u8, write_u16 u16, write_u32 u32, write_u64 u64, write_u128 u128, write_usize usize);

    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        if bytes.len() > 16 {
            return self.0.write(bytes);
        }
        let [low, high] = digest(bytes);
        self.0.write_u128(u128::from(high) << 64 | u128::from(low));
        self.0.write_u8(bytes.len() as u8);
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0.finish()
    }
}
