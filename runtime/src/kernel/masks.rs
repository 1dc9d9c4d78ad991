//! Sets of the rows of a stretch, a bit for each.

/// The most rows of one scan. With the bit that marks their end they fill 32 words.
pub const MAX_ROWS: usize = 64 * 31;
/// How many rows from any one on a single load is sure to give.
const WINDOW: usize = 56;

/// It lies in bytes, so that a load can begin near any row.
#[derive(Clone)]
pub struct Mask {
    bytes: [u8; 256 + 8],
    /// A bit for each word that has a row.
    filled: u32,
}

impl Mask {
    pub(crate) const EMPTY: Self = Self { bytes: [0; 256 + 8], filled: 0 };

    #[inline(always)]
    pub fn set_word(&mut self, word: usize, rows: u64) {
        self.bytes.as_chunks_mut().0[word % 32] = rows.to_le_bytes();
        self.filled = self.filled & !(1 << (word % 32)) | u32::from(rows != 0) << (word % 32);
    }

    #[inline(always)]
    pub fn word(&self, word: usize) -> u64 {
        u64::from_le_bytes(self.bytes.as_chunks().0[word % 32])
    }

    #[inline(always)]
    fn window(&self, row: usize) -> u64 {
        u64::from_le_bytes(*self.bytes[row / 8 % 256..].first_chunk().expect("eight bytes are spare")) >> (row % 8)
    }

    /// The first of its rows from this one on. There must be one.
    #[inline(always)]
    pub fn next(&self, row: usize) -> usize {
        match self.window(row) {
            0 => self.next_far(row),
            near => row + near.trailing_zeros() as usize,
        }
    }

    #[inline(always)]
    fn next_far(&self, row: usize) -> usize {
        crate::processor::seldom();
        // The window reached the end of the row's own word.
        let word = row / 64 + 1 + (u64::from(self.filled) >> (row / 64 + 1)).trailing_zeros() as usize;
        64 * word + self.word(word).trailing_zeros() as usize
    }

    /// Visits its rows from `from` up to but not including `to`.
    #[inline(always)]
    pub fn for_each(&self, mut from: usize, to: usize, mut visit: impl FnMut(usize)) {
        loop {
            let mut rows = self.window(from) & ((1 << (to - from).min(WINDOW)) - 1);
            while rows != 0 {
                visit(from + rows.trailing_zeros() as usize);
                rows &= rows - 1;
            }
            from += WINDOW;
            if from >= to {
                return;
            }
        }
    }
}

/// The `ends`, and each row from which a later one of them is reached through rows that are all in `through`.
#[inline(always)]
pub fn leading_to(mut ends: u64, mut through: u64) -> u64 {
    for distance in [1, 2, 4, 8, 16, 32] {
        ends |= through & ends >> distance;
        through &= through >> distance;
    }
    ends
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_finds_its_rows_at_any_distance() {
        let (mut random, mut mask) = (fastrand::Rng::with_seed(1), Mask::EMPTY);
        for rarity in [2, 30, 70, 900] {
            let rows: Vec<_> = (0..=MAX_ROWS).filter(|&row| row == MAX_ROWS || random.u32(..rarity) == 0).collect();
            for word in 0..32 {
                mask.set_word(word, rows.iter().filter(|&row| row / 64 == word).map(|row| 1 << (row % 64)).sum());
            }
            for from in 0..=MAX_ROWS {
                let (to, mut visited) = (random.usize(from..=MAX_ROWS), Vec::new());
                mask.for_each(from, to, |row| visited.push(row));
                assert!(rows.iter().filter(|row| (from..to).contains(row)).eq(&visited));
                assert_eq!(Some(&mask.next(from)), rows.iter().find(|&&row| row >= from));
            }
        }
    }

    #[test]
    fn rows_lead_to_an_end_only_through_those_that_allow_it() {
        assert_eq!(leading_to(0b100_0000, 0b1011_1011), 0b111_1000);
        assert_eq!(leading_to(1 << 63, u64::MAX), u64::MAX);
    }
}
