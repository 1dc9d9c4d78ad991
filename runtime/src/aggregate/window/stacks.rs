//! Windows over summaries that can be joined but not taken apart, by the method of two stacks, here within
//! one ring. Nothing is ever subtracted, so a value that has left leaves no trace.

use super::{Extent, Ring};
use crate::aggregate::{Aggregate, Count, First, Last, Max, Min, PlainMax, PlainMin, Sum, Summand};

/// A summary of some events, which can take in that of the events after them. `Default` covers none.
pub trait Merge: Default + Clone {
    /// Makes this the summary of both.
    fn merge(&mut self, later: &Self);
}

/// A window's summary `S`.
#[derive(Clone)]
pub struct Stacks<K, S> {
    /// An entry before `middle` summarises all from it up to there. A later one holds only its own event.
    pub ring: Ring<K, S>,
    pub(super) middle: u64,
    /// The summary of the entries from `middle` on.
    pub(super) newer: S,
}

impl<K, S: Default> Default for Stacks<K, S> {
    #[inline]
    fn default() -> Self {
        Self { ring: Ring::default(), middle: 0, newer: S::default() }
    }
}

impl<K: Copy + Default, S: Merge> Stacks<K, S> {
    /// Moves the window to the current event, and gives its summary.
    #[inline(always)]
    pub fn slide<T: ?Sized>(&mut self, extent: impl Extent<Stamp = K>, fits: bool, value: Option<&T>) -> S
    where
        S: Aggregate<T>,
    {
        let own = crate::aggregate::including(&S::default(), value.filter(|_| fits));
        self.newer.merge(&own);
        let left = self.ring.slide(extent, fits, own);
        self.ring.release(left);
        if !fits && self.ring.is_empty() {
            return S::default();
        }
        if self.ring.head() >= self.middle {
            self.summarise_all();
        }
        let mut whole = self.ring.entry(self.ring.head()).1.clone();
        whole.merge(&self.newer);
        whole
    }

    #[inline(never)]
    fn summarise_all(&mut self) {
        let mut later = S::default();
        for position in (self.ring.head()..self.ring.tail()).rev() {
            let entry = &mut self.ring.entry_mut(position).1;
            entry.merge(&later);
            later.clone_from(entry);
        }
        (self.middle, self.newer) = (self.ring.tail(), S::default());
    }
}

/// The state of an `Average`.
#[derive(Clone, Copy)]
pub struct Mean<T: Summand>(pub(super) Sum<T>, pub(super) Count);

impl<T: Summand> Default for Mean<T> {
    #[inline(always)]
    fn default() -> Self {
        Self(Sum::default(), Count(0))
    }
}

/// The value, or a stand-in that no run gets to read; and whether it is the stand-in.
#[inline(always)]
fn fitted<T: Summand>(value: Option<T>) -> (T, bool) {
    (value.or_else(|| Sum::default().total()).expect("zero fits"), value.is_none())
}

impl<T: Summand> Sum<T> {
    /// The total, and whether it overflowed.
    #[inline(always)]
    pub fn fitted(&self) -> (T, bool) {
        fitted(self.total())
    }
}

impl<T: Summand> Mean<T> {
    /// The mean of at least one value, and whether it overflowed.
    #[inline(always)]
    pub fn fitted(&self) -> (T, bool) {
        fitted(self.value())
    }

    /// The mean, if there is a value, and whether it overflowed.
    #[inline(always)]
    pub fn fitted_if_any(&self) -> (Option<T>, bool) {
        let mean = self.value();
        (mean, mean.is_none() && self.1.0 > 0)
    }
}

impl<T: Summand> Aggregate<T> for Mean<T> {
    type Output = Option<T>;

    #[inline(always)]
    fn add(&mut self, value: &T) {
        self.0.add(value);
        self.1.add(&());
    }

    #[inline(always)]
    fn value(&self) -> Option<T> {
        self.0.mean(self.1.0)
    }
}

impl<T: Summand> Merge for Mean<T> {
    #[inline(always)]
    fn merge(&mut self, later: &Self) {
        self.0.merge(&later.0);
        self.1.0 += later.1.0;
    }
}

impl<T: Summand> Merge for Sum<T> {
    #[inline(always)]
    fn merge(&mut self, later: &Self) {
        *self = self.plus(later);
    }
}

/// For a summary that is one of its values, to merge is to add the later one.
macro_rules! merge_by_adding {
    ($($name:ident)*: |$later:ident| $value:expr) => {$(
        impl<T: Clone> Merge for $name<T>
        where
            Self: Aggregate<T>,
        {
            #[inline(always)]
            fn merge(&mut self, $later: &Self) {
                $value.into_iter().for_each(|value| self.add(value));
            }
        }
    )*};
}

merge_by_adding!(First Last Min Max: |later| later.0.as_ref());
merge_by_adding!(PlainMin PlainMax: |later| [&later.0]);
