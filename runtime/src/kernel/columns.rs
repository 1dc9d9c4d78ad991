//! Events that lie in a column for each attribute.

use super::batch::prefetch_items;
use super::{Batch, Events, Item};
use crate::{ColumnFault, Error};
use std::borrow::Borrow;
use std::ops::Range;

/// Some rows of one column, or of several. Several are a list of pairs: `(first, (second, ()))`.
pub trait Sliced: Copy {
    fn part(&self, range: Range<usize>) -> Self;

    /// True only if each of these columns has one value in so many rows, and that can be told without reading each. One
    /// column does not look at the bits.
    #[inline(always)]
    fn is_constant(&self, _rows: usize, columns: u64) -> bool {
        columns == 0
    }

    /// The same, but these columns may give any values. That spares reads which the optimiser cannot see are needless.
    /// One column does not look at the bits.
    #[inline(always)]
    fn without(&self, _columns: u64) -> Self {
        *self
    }

    /// As [`Batch::prefetch_rows`]. One column does not look at the bits.
    fn prefetch<const ROWS: usize>(&self, from: usize, columns: u64);
}

/// The values of an attribute that expressions see as a `T`.
pub trait Column<T: ?Sized>: Sliced {
    /// A reference, or a value that was put together for the occasion.
    type Cell;

    /// The row is always there. A check of that which could panic has the column read even where it is not needed.
    fn cell(&self, row: usize) -> Self::Cell;

    fn value(cell: &Self::Cell) -> &T;
}

/// A matcher that can read an event from one row of the columns `C`.
pub trait ReadsColumns<C>: Events {
    /// A bit for each column that is part of the key; or none, if those are not all of it.
    const KEY_COLUMNS: u64;
    /// A bit for each that only the key and the output read.
    const UNTESTED_COLUMNS: u64;

    /// As [`Events::with_event`].
    fn with_row<R>(
        params: &Self::Params,
        columns: &C,
        row: usize,
        time_only: Option<&mut Option<Self::Time>>,
        visit: impl FnOnce(Self::Event<'_>) -> R,
    ) -> Option<R>;
}

impl Sliced for () {
    #[inline(always)]
    fn part(&self, _: Range<usize>) {}

    #[inline(always)]
    fn prefetch<const ROWS: usize>(&self, _: usize, _: u64) {}
}

impl<First: Sliced, Rest: Sliced> Sliced for (First, Rest) {
    #[inline(always)]
    fn part(&self, range: Range<usize>) -> Self {
        (self.0.part(range.clone()), self.1.part(range))
    }

    #[inline(always)]
    fn without(&self, columns: u64) -> Self {
        (if columns & 1 == 0 { self.0 } else { self.0.without(1) }, self.1.without(columns >> 1))
    }

    #[inline(always)]
    fn is_constant(&self, rows: usize, columns: u64) -> bool {
        (columns & 1 == 0 || self.0.is_constant(rows, 1)) && self.1.is_constant(rows, columns >> 1)
    }

    #[inline(always)]
    fn prefetch<const ROWS: usize>(&self, from: usize, columns: u64) {
        if columns & 1 != 0 {
            self.0.prefetch::<ROWS>(from, 1);
        }
        self.1.prefetch::<ROWS>(from, columns >> 1);
    }
}

impl<U> Sliced for &[U] {
    #[inline(always)]
    fn part(&self, range: Range<usize>) -> Self {
        &self[range]
    }

    #[inline(always)]
    fn prefetch<const ROWS: usize>(&self, from: usize, _: u64) {
        prefetch_items::<U, ROWS>(self, from);
    }
}

impl<'c, T: ?Sized, U: Borrow<T>> Column<T> for &'c [U] {
    type Cell = &'c U;

    #[inline(always)]
    fn cell(&self, row: usize) -> &'c U {
        &self[row]
    }

    #[inline(always)]
    fn value<'v>(cell: &'v &'c U) -> &'v T {
        U::borrow(cell)
    }
}

/// Columns of one length.
#[derive(Clone, Copy)]
pub struct Columns<C> {
    columns: C,
    rows: usize,
}

impl<C> Columns<C> {
    /// `lengths` has the name and length of each column.
    ///
    /// # Errors
    /// If the lengths differ.
    pub fn new(columns: C, lengths: &[(&'static str, usize)]) -> Result<Self, Error> {
        Ok(Self { columns, rows: common_length(lengths)? })
    }
}

fn common_length(lengths: &[(&'static str, usize)]) -> Result<usize, Error> {
    let (first, expected) = lengths[0];
    match lengths.iter().find(|(_, rows)| *rows != expected) {
        Some(&(name, rows)) => Err(ColumnFault::Length { rows, first, expected }.in_column(name)),
        None => Ok(expected),
    }
}

/// One row of some columns.
pub struct RowOf<'b, C>(&'b Columns<C>, usize);

impl<C> Clone for RowOf<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for RowOf<'_, C> {}

impl<K: ReadsColumns<C>, C: Sliced> Item<K> for RowOf<'_, C> {
    #[inline(always)]
    fn with_event<R>(
        self,
        params: &K::Params,
        time_only: Option<&mut Option<K::Time>>,
        visit: impl FnOnce(K::Event<'_>) -> R,
    ) -> Option<R> {
        // Once the optimiser sees that all have one length, a row needs one bounds check.
        let Self(Columns { columns, rows }, row) = self;
        K::with_row(params, &columns.part(0..*rows), row, time_only, visit)
    }
}

impl<K: ReadsColumns<C>, C: Sliced> Batch<K> for Columns<C> {
    type Item<'b>
        = RowOf<'b, C>
    where
        C: 'b;

    const IS_COLUMNS: bool = true;

    #[inline(always)]
    fn len(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    fn item(&self, index: usize) -> RowOf<'_, C> {
        RowOf(self, index)
    }

    #[inline(always)]
    fn part(&self, range: Range<usize>) -> Self {
        Self { rows: range.end - range.start, columns: self.columns.part(range) }
    }

    #[inline(always)]
    fn for_tests(&self) -> Self {
        Self { columns: self.columns.without(K::UNTESTED_COLUMNS), ..*self }
    }

    #[inline(always)]
    fn has_one_key(&self) -> bool {
        K::KEY_COLUMNS != 0 && self.columns.is_constant(self.rows, K::KEY_COLUMNS)
    }

    #[inline(always)]
    fn prefetch_rows<const ROWS: usize>(&self, from: usize, attributes: u64) {
        self.columns.prefetch::<ROWS>(from, attributes);
    }
}
