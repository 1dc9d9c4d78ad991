//! Lists the members of sets of small numbers, which are kept as bits.

/// The places of the bits that are set.
#[inline(always)]
pub fn ones<const WORDS: usize>(mut words: [u64; WORDS]) -> impl Iterator<Item = usize> {
    let mut index = if words.iter().fold(0, |any, word| any | word) == 0 { WORDS } else { 0 };
    std::iter::from_fn(move || {
        while *words.get(index)? == 0 {
            index += 1;
        }
        let bit = words[index].trailing_zeros() as usize;
        words[index] &= words[index] - 1;
        Some(64 * index + bit)
    })
}

/// For each byte, the places of its set bits as bytes, lowest first.
const PLACES: [u64; 256] = {
    let (mut places, mut bits) = ([0; 256], 1_usize);
    while bits < 256 {
        places[bits] = places[bits & (bits - 1)] << 8 | bits.trailing_zeros() as u64;
        bits += 1;
    }
    places
};

/// Room for the indexes of 256 bytes.
pub struct Picked([u8; 256 + 8]);

impl Default for Picked {
    fn default() -> Self {
        Self([0; 256 + 8])
    }
}

impl Picked {
    /// The indexes of the bytes that have a bit set. It takes eight at a time, and no branch on them.
    #[inline(never)]
    pub fn with_bit(&mut self, bytes: &[u8; 256], bit: u32) -> &[u8] {
        const ONES: u64 = u64::MAX / 255;
        let mut len = 0;
        for (first, &word) in (0..).step_by(8).zip(bytes.as_chunks::<8>().0) {
            let flags = u64::from_le_bytes(word) >> bit & ONES;
            let places = PLACES[(flags.wrapping_mul(0x0102_0408_1020_4080) >> 56) as usize];
            self.0[len % 256..][..8].copy_from_slice(&(places + first * ONES).to_le_bytes());
            len += (flags.wrapping_mul(ONES) >> 56) as usize;
        }
        &self.0[..len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn picks_the_bytes_that_have_the_bit() {
        for bytes in [[0; 256], [u8::MAX; 256], std::array::from_fn(|index| (index * index / 7) as u8)] {
            for bit in 0..8 {
                let expected: Vec<_> = (0..=u8::MAX).filter(|&at| bytes[usize::from(at)] >> bit & 1 != 0).collect();
                assert_eq!(Picked::default().with_bit(&bytes, bit), expected);
            }
        }
    }
}
