//! What `rows: each` keeps: a partition's events, each once, and for a run only which of them it took, and as what.

use super::Label;
use std::hint::select_unpredictable;

const LEAST_CAPACITY: usize = 4;
/// A log keeps room for this many records, however few it has.
const KEPT_ROOM: usize = 64;
/// The label of an event that a run does not take.
const NOT_TAKEN: Label = Label::MAX;
/// The machine's own labels are the highest, and this many. Adding it makes all labels small.
const OWN_LABELS: Label = 3;

/// A partition's events from its oldest run's first on. Each has a number, its *row*, which never changes.
#[derive(Clone)]
pub struct Log<R> {
    /// A ring of none, or a power of two. A record has no default, so free places hold some other.
    records: Box<[R]>,
    head: u64,
    tail: u64,
}

impl<R> Default for Log<R> {
    #[inline]
    fn default() -> Self {
        Self { records: Box::default(), head: 0, tail: 0 }
    }
}

impl<R> Log<R> {
    /// The row of the oldest record.
    #[inline(always)]
    pub fn head(&self) -> u64 {
        self.head
    }

    /// The row that the next record will have.
    #[inline(always)]
    pub fn tail(&self) -> u64 {
        self.tail
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        (self.tail - self.head) as usize
    }

    #[inline(always)]
    fn index(&self, row: u64) -> usize {
        row as usize & self.records.len().wrapping_sub(1)
    }

    #[inline(always)]
    pub fn get(&self, row: u64) -> &R {
        &self.records[self.index(row)]
    }

    /// The first row that does not lie before some point, or the tail.
    #[cfg(feature = "serde")]
    pub(crate) fn partition_point(&self, is_before: impl Fn(&R) -> bool) -> u64 {
        let (mut low, mut high) = (self.head, self.tail);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if is_before(self.get(middle)) { (middle + 1, high) } else { (low, middle) };
        }
        low
    }
}

impl<R: Clone> Log<R> {
    #[inline(always)]
    pub fn push(&mut self, record: R) {
        if self.len() >= self.records.len() {
            self.resize(record.clone());
        }
        self.records[self.index(self.tail)] = record;
        self.tail += 1;
    }

    /// Gives up the records before `row`, which lies between the head and the tail.
    #[inline(always)]
    pub fn release(&mut self, row: u64) {
        self.head = row;
        if self.records.len() > KEPT_ROOM {
            self.shrink();
        }
    }

    #[cold]
    fn shrink(&mut self) {
        if self.len() < self.records.len() / 8 {
            self.resize(self.records[0].clone());
        }
    }

    /// Makes room for at least half as many records again, and puts `filler` in every free place.
    #[cold]
    #[inline(never)]
    fn resize(&mut self, filler: R) {
        let capacity = (self.len() * 3 / 2 + 1).next_power_of_two().max(LEAST_CAPACITY);
        let mut records = vec![filler; capacity].into_boxed_slice();
        for row in self.head..self.tail {
            std::mem::swap(&mut records[row as usize % capacity], &mut self.records[self.index(row)]);
        }
        self.records = records;
    }
}

/// The rows of a [`Log`] that a run took, with their labels.
pub trait Taken {
    /// Adds a row, unless the label says that it is not taken. A run that `is_fresh` begins with it.
    fn take(&mut self, is_fresh: bool, row: u64, label: Label);

    fn count(&self) -> usize;

    fn row(&self, index: usize) -> u64;

    fn label(&self, index: usize) -> Label;

    /// The first row; anything, if there is none.
    fn first_row(&self) -> u64;
}

/// Rows that follow each other, with `BITS` bits for a label. Taking one needs no branch, and seldom an allocation.
#[derive(Clone, Default)]
pub struct Stretch<const BITS: usize> {
    first: u64,
    len: usize,
    /// The last labels, the latest in the lowest bits.
    latest: u64,
    /// The full words, and perhaps more from an earlier run.
    #[expect(clippy::box_collection, reason = "few runs have any, and all pay for the field")]
    words: Option<Box<Vec<u64>>>,
}

impl<const BITS: usize> Stretch<BITS> {
    const PER_WORD: usize = 64 / BITS;

    #[cold]
    #[inline(never)]
    fn close_word(&mut self) {
        let words = self.words.get_or_insert_default();
        words.truncate(self.len / Self::PER_WORD - 1);
        words.shrink_to(KEPT_ROOM + 4 * words.len());
        words.push(self.latest);
    }
}

impl<const BITS: usize> Taken for Stretch<BITS> {
    #[inline(always)]
    fn take(&mut self, is_fresh: bool, row: u64, label: Label) {
        let (len, is_taken) = (select_unpredictable(is_fresh, 0, self.len), label != NOT_TAKEN);
        let shifted = self.latest << BITS | u64::from(label.wrapping_add(OWN_LABELS));
        self.first = select_unpredictable(is_fresh, row, self.first);
        self.latest = select_unpredictable(is_taken, shifted, self.latest);
        self.len = len + usize::from(is_taken);
        if len % Self::PER_WORD + usize::from(is_taken) == Self::PER_WORD {
            self.close_word();
        }
    }

    #[inline(always)]
    fn count(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn row(&self, index: usize) -> u64 {
        self.first + index as u64
    }

    #[inline(always)]
    fn label(&self, index: usize) -> Label {
        let (word, later) = match &self.words {
            Some(words) if self.len - index > Self::PER_WORD => {
                (words[index / Self::PER_WORD], !index % Self::PER_WORD)
            }
            _ => (self.latest, self.len - 1 - index),
        };
        ((word >> (later * BITS) & ((1 << BITS) - 1)) as Label).wrapping_sub(OWN_LABELS)
    }

    #[inline(always)]
    fn first_row(&self) -> u64 {
        self.first
    }
}

/// Rows with others between them.
#[derive(Clone, Default)]
pub struct Scattered(Vec<(u64, Label)>);

impl Taken for Scattered {
    #[inline]
    fn take(&mut self, is_fresh: bool, row: u64, label: Label) {
        if is_fresh {
            self.0.clear();
        }
        if label != NOT_TAKEN {
            self.0.push((row, label));
        }
    }

    #[inline]
    fn count(&self) -> usize {
        self.0.len()
    }

    #[inline]
    fn row(&self, index: usize) -> u64 {
        self.0[index].0
    }

    #[inline]
    fn label(&self, index: usize) -> Label {
        self.0[index].1
    }

    #[inline]
    fn first_row(&self) -> u64 {
        self.0.first().map_or(0, |taken| taken.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_keeps_its_rows_as_it_grows_wraps_and_shrinks() {
        let mut log = Log::default();
        for kept in [0, 3, 1, 700, 699, 2, 40, 0] {
            for _ in 0..1_500 {
                log.push(log.tail().to_string());
                log.release(log.head().max(log.tail().saturating_sub(kept)));
                assert!(kept == 0 || [log.head(), log.tail() - 1].iter().all(|&row| *log.get(row) == row.to_string()));
            }
            assert!((log.head()..log.tail()).all(|row| *log.get(row) == row.to_string()));
            assert!(log.records.len() <= KEPT_ROOM + 8 * kept as usize);
        }
    }

    #[test]
    fn a_stretch_forgets_the_run_before() {
        check_labels(Stretch::<4>::default(), 13);
        check_labels(Stretch::<8>::default(), 250);
    }

    fn check_labels(mut stretch: impl Taken, labels: usize) {
        let label = |row: usize| if row.is_multiple_of(7) { 253 } else { (row % labels) as Label };
        for len in [100, 1, 15, 16, 17, 32, 50] {
            for index in 0..len {
                stretch.take(index == 0, (len + index) as u64, label(len + index));
                stretch.take(false, 0, NOT_TAKEN);
            }
            assert_eq!(stretch.count(), len);
            assert!((0..len).all(|at| stretch.row(at) == (len + at) as u64 && stretch.label(at) == label(len + at)));
        }
    }
}
