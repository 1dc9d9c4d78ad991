//! Sets of small numbers, as arrays of words.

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
