//! Hashing and comparing keys. Most text keys are short and of mixed lengths, so those take no branch on the length.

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
        let mut hasher = KeyHasher(self.0.build_hasher());
        write(&mut hasher);
        // Under some seeds foldhash alone puts consecutive integers into few buckets.
        (hasher.finish().wrapping_mul(GOLDEN) >> 32) as u32 | 1 << 31
    }
}

/// foldhash, with a path of its own for 4 to 16 bytes.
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
        match words(bytes) {
            Some([low, high]) => {
                self.0.write_u128(u128::from(high) << 64 | u128::from(low));
                self.0.write_u8(bytes.len() as u8);
            }
            None => self.0.write(bytes),
        }
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0.finish()
    }
}

/// Four overlapping reads that cover all of 4 to 16 bytes.
#[inline(always)]
pub(super) fn words(bytes: &[u8]) -> Option<[u64; 2]> {
    let last = bytes.len().checked_sub(4).filter(|&last| last <= 12)?;
    let inner = last.min(4);
    let read = |at: usize| bytes[at..].first_chunk().map_or(0, |&word| u64::from(u32::from_le_bytes(word)));
    Some([read(0) << 32 | read(inner), read(last - inner) << 32 | read(last)])
}

/// `one == other`, without the call to `memcmp` that would cost as much as the rest of a look-up.
#[inline(always)]
pub fn same_text(one: &str, other: &str) -> bool {
    match (words(one.as_bytes()), words(other.as_bytes())) {
        (Some(words), Some(others)) => (one.len() == other.len()) & (words[0] == others[0]) & (words[1] == others[1]),
        _ => one == other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_differ_in_any_one_place_are_told_apart() {
        for len in 0..20 {
            let text = "a".repeat(len);
            assert!(same_text(&text, &text.clone()) && !same_text(&text, &"a".repeat(len + 1)));
            for place in 0..len {
                let other = format!("{}b{}", &text[..place], &text[place + 1..]);
                assert!(!same_text(&text, &other), "{other}");
            }
        }
    }
}
