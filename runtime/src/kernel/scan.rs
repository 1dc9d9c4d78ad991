//! What generated code implements, and is handed, to scan neighbouring rows of one key.
//!
//! Where runs do not fork, each goes its way whatever the others do. Masks then tell which starts can come to anything,
//! and at which row each run next has something to do.

use super::masks::{MAX_ROWS, Mask, leading_to};
use super::{Arrival, Batch, Context, Item, Kernel, RunOf, Scope, Settings, TickOf};
use crate::processor::{Bytes, Vectors};
use crate::time::Tick;

/// What a scan needs to know of a matcher.
pub struct ScanProfile {
    /// The first is that of the starts that are worth following.
    pub masks: usize,
    /// How many rows back its expressions read.
    pub history: usize,
    /// A bit for each listed attribute that is read in most rows, and for each that only a match reads.
    pub dense: u64,
    pub sparse: u64,
    /// Whether a match discards other starts.
    pub discards: bool,
    /// Whether an output reads more of a run than its first event gives.
    pub updates: bool,
    /// Whether a run can take any number of rows.
    pub repeats: bool,
}

/// What becomes of a run by the end of a scan.
pub enum Fate<T> {
    Dies,
    /// It is still open. Of runs that share a bit of `merges`, only the oldest is needed.
    Waits {
        merges: u32,
    },
    /// It takes this row as its last.
    Completes(usize),
    /// It waits from a row on for a silence, which lasts until an instant if it `is_kept`.
    FallsSilent {
        from: usize,
        until: T,
        is_kept: bool,
    },
}

/// A kernel that says whether it can be scanned. If it cannot, it has no other members.
pub trait Scanned: Kernel {
    const SCAN: Option<ScanProfile>;

    /// Fills the masks.
    fn mark(_scan: &Scan<'_, Self, impl Batch<Self>>, _masks: &mut [Mask]) {
        unreachable!("the kernel cannot be scanned")
    }

    /// Takes a run, or a default one that is to start, from a row to its end. `work` grows with the rows that it looks
    /// at one by one.
    fn follow(
        _scan: &Scan<'_, Self, impl Batch<Self>>,
        _masks: &[Mask],
        _run: &mut RunOf<Self>,
        _row: usize,
        _extent: Extent,
        _work: &mut usize,
    ) -> Fate<TickOf<Self>> {
        unreachable!("the kernel cannot be scanned")
    }

    /// Outputs a match, which ends at the event if there is one.
    fn emit(
        _cx: &mut Context<'_, Self>,
        _memory: &mut Self::Memory,
        _event: Option<&Self::Event<'_>>,
        _run: &RunOf<Self>,
    ) {
        unreachable!("the kernel cannot be scanned")
    }

    /// How many events the partition has had, if that is counted.
    fn event_count(_memory: &mut Self::Memory) -> Option<&mut u64> {
        unreachable!("the kernel cannot be scanned")
    }
}

/// How much of a run is worked out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// What its first event gives it.
    Start,
    /// What decides its fate.
    Fate,
    Whole,
}

/// Rows of one key, in order of time.
pub struct Scan<'s, K: Kernel, B> {
    pub settings: &'s Settings<K>,
    pub(crate) key: &'s K::Key,
    /// They begin with the [history](ScanProfile::history) of the first row, and have at least 64 more.
    pub(crate) events: B,
    pub rows: usize,
    /// The position of the first row.
    pub(crate) first: u64,
    /// Working ticks less event ticks, wrapping.
    pub(crate) offset: TickOf<K>,
    pub(crate) vectors: Vectors,
}

impl<K: Scanned, B: Batch<K>> Scan<'_, K, B> {
    pub(crate) const HISTORY: usize = if let Some(profile) = K::SCAN { profile.history } else { 0 };

    /// A copy to pass to a call, or to keep in registers.
    #[inline(always)]
    pub(crate) fn copied(&self) -> Self {
        Self { ..*self }
    }

    /// The same, for what decides a run's fate.
    #[inline(always)]
    pub(crate) fn for_tests(&self) -> Self {
        Self { events: self.events.for_tests(), ..*self }
    }

    /// The same without the events past its rows, so that the optimiser has one bound for both.
    #[inline(always)]
    pub(crate) fn trimmed(&self) -> Self {
        assert!((1..=MAX_ROWS).contains(&self.rows));
        Self { events: self.events.part(0..self.rows + Self::HISTORY), ..*self }
    }

    #[inline(always)]
    fn with_arrival<R>(&self, events: &B, index: usize, row: usize, visit: impl FnOnce(&Arrival<'_, K>) -> R) -> R {
        let visited = events.item(index).with_event(
            &self.settings.params,
            None,
            #[inline(always)]
            |event| visit(&Arrival::in_batch(event, self.first + row as u64, self.offset)),
        );
        visited.expect("a matcher that is scanned ignores no event")
    }

    /// Gives the memory the history of a row, which lies in `events` from the index `row` on.
    #[inline(always)]
    pub(crate) fn recall(&self, events: &B, row: usize, memory: &mut K::Memory) {
        for index in 0..Self::HISTORY {
            self.with_arrival(
                events,
                row + index,
                0,
                #[inline(always)]
                |now| K::remember(memory, now),
            );
        }
    }

    #[inline(always)]
    pub fn with_now<R>(&self, row: usize, visit: impl FnOnce(&Arrival<'_, K>) -> R) -> R {
        self.with_arrival(&self.events, row + Self::HISTORY, row, visit)
    }

    #[inline(always)]
    fn with_row_of<R>(&self, events: &B, row: usize, visit: impl FnOnce(&Scope<'_, K>, &Arrival<'_, K>) -> R) -> R {
        // The optimiser turns reads of this memory into reads of the earlier rows.
        let mut memory = K::Memory::default();
        self.recall(events, row, &mut memory);
        let scope = Scope { params: &self.settings.params, key: self.key, memory: &memory };
        self.with_arrival(
            events,
            row + Self::HISTORY,
            row,
            #[inline(always)]
            |now| visit(&scope, now),
        )
    }

    /// Visits a row as a predicate sees it.
    #[inline(always)]
    pub fn with_row<R>(&self, row: usize, visit: impl FnOnce(&Scope<'_, K>, &Arrival<'_, K>) -> R) -> R {
        self.with_row_of(&self.events, row, visit)
    }

    /// The row; or the last, if there are not so many. Reading that cannot panic, so a loop of such reads can be folded.
    #[inline(always)]
    pub fn clamped(&self, row: usize) -> usize {
        row.min(self.rows - 1)
    }

    /// The working tick of a row; or of the last, if there are not so many.
    #[inline(always)]
    pub fn tick(&self, row: usize) -> TickOf<K> {
        self.with_now(
            self.clamped(row),
            #[inline(always)]
            |now| now.tick,
        )
    }

    /// How many words its masks have. The last has a bit past the rows.
    #[inline(always)]
    pub fn words(&self) -> usize {
        self.rows / 64 + 1
    }

    /// The bits of a word that lie past the rows.
    #[inline(always)]
    pub fn beyond(&self, word: usize) -> u64 {
        u64::MAX.unbounded_shl((self.rows - 64 * word) as u32)
    }

    /// `N` bytes for each row of a word. Every word reads 64 rows, so that this is one loop of vector instructions.
    #[inline(always)]
    #[expect(clippy::needless_range_loop)]
    pub fn bytes<const N: usize>(
        &self,
        word: usize,
        of_row: impl Fn(&Scope<'_, K>, &Arrival<'_, K>) -> [u8; N],
    ) -> Word<N> {
        let from = (64 * word).min(self.events.len() - Self::HISTORY - 64);
        let (events, mut bytes) = (self.events.part(from..from + 64 + Self::HISTORY), [[0; 64]; N]);
        for row in 0..64 {
            let found = self.with_row_of(&events, row, &of_row);
            for index in 0..N {
                bytes[index][row] = found[index];
            }
        }
        Word { bytes, overlap: (64 * word - from) as u32, vectors: self.vectors }
    }
}

/// Some bytes for each row of a word.
pub struct Word<const N: usize> {
    bytes: [[u8; 64]; N],
    /// How many of the rows belong to the word before.
    overlap: u32,
    vectors: Vectors,
}

impl<const N: usize> Word<N> {
    #[inline(always)]
    fn rows(&self, index: usize, flags: impl Fn(Bytes) -> Bytes) -> u64 {
        let mut rows = 0;
        for (place, &bytes) in self.bytes[index].as_chunks().0.iter().enumerate() {
            rows |= u64::from(flags(Bytes::new(bytes)).signs()) << (16 * place);
        }
        rows.unbounded_shr(self.overlap)
    }

    /// The rows in which that byte has its top bit.
    #[inline(always)]
    pub fn rows_with(&self, index: usize) -> u64 {
        self.rows(index, |bytes| bytes)
    }

    /// The rows in which that byte, which is below 16, picks a top bit from the table.
    #[inline(always)]
    pub fn rows_among(&self, index: usize, table: &[u8; 16]) -> u64 {
        self.rows(
            index,
            #[inline(always)]
            |bytes| self.vectors.look_up(table, bytes),
        )
    }
}

/// Where runs in one state have a future: they may match, or outlast the scan. It is told the words from last to first.
pub struct Prospects {
    /// Whether a run that the next word finds in the state has one.
    carry: u64,
    /// The first row, of the words so far, at which a run can leave the state with one.
    exit: usize,
}

impl Prospects {
    pub const AT_THE_END: Self = Self { carry: 1, exit: usize::MAX };

    /// The rows of a word by which a run can come to the state and have a future. At `exits` it may leave with one,
    /// and at `stays` it may stay. It lasts no longer than `within`.
    #[inline(always)]
    pub fn arrivals<K: Scanned>(
        &mut self,
        scan: &Scan<'_, K, impl Batch<K>>,
        word: usize,
        (exits, stays): (u64, u64),
        within: Option<TickOf<K>>,
    ) -> u64 {
        let exits = exits | scan.beyond(word);
        let hopeful = leading_to(exits | stays & self.carry << 63, stays);
        let arrivals = hopeful >> 1 | self.carry << 63;
        self.carry = hopeful & 1;
        if let Some(within) = within {
            self.exit = if exits == 0 { self.exit } else { 64 * word + exits.trailing_zeros() as usize };
            let wait = scan.tick(self.exit).wrapping_minus(scan.tick((64 * word).saturating_sub(1)));
            self.carry &= u64::from(wait <= within);
        }
        arrivals
    }
}
