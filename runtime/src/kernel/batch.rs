//! Where the driver reads events from: a slice of inputs, or columns.

use super::Events;
use crate::processor::prefetch;
use std::ops::Range;

/// A batch is taken so many events at a time, so a byte can number them.
pub const BLOCK: usize = 256;
/// Of a larger input, little may be read.
const LARGEST_PREFETCHED: usize = 128;

/// One event, where it lies.
pub trait Item<K: Events>: Copy {
    /// As [`Events::with_event`].
    fn with_event<R>(
        self,
        params: &K::Params,
        time_only: Option<&mut Option<K::Time>>,
        visit: impl FnOnce(K::Event<'_>) -> R,
    ) -> Option<R>;
}

/// Events in order, any of which can be read at any time.
#[expect(clippy::len_without_is_empty)]
pub trait Batch<K: Events>: Copy {
    type Item<'b>: Item<K>
    where
        Self: 'b;

    /// Whether each attribute lies apart, as history does that is sorted by key.
    const IS_COLUMNS: bool;

    fn len(&self) -> usize;

    fn item(&self, index: usize) -> Self::Item<'_>;

    fn part(&self, range: Range<usize>) -> Self;

    /// The same events, but what only the key and the output read may have any values.
    #[inline(always)]
    fn for_tests(&self) -> Self {
        *self
    }

    /// True only if all its events have one key, and that can be told without reading each.
    #[inline(always)]
    fn has_one_key(&self) -> bool {
        false
    }

    /// Starts to load the event a block after this one, which may lie past the end. Columns stream well by themselves.
    #[inline(always)]
    fn prefetch_ahead(&self, _index: usize) {}

    /// Starts to load some attributes, a bit for each, of `ROWS` rows. Those may lie past its end.
    fn prefetch_rows<const ROWS: usize>(&self, from: usize, attributes: u64);
}

impl<K: Events> Item<K> for &K::Input<'_> {
    #[inline(always)]
    fn with_event<R>(
        self,
        params: &K::Params,
        time_only: Option<&mut Option<K::Time>>,
        visit: impl FnOnce(K::Event<'_>) -> R,
    ) -> Option<R> {
        K::with_event(params, self, time_only, visit)
    }
}

/// A slice of inputs.
pub struct Inputs<'s, 'a, K: Events>(pub &'s [K::Input<'a>]);

impl<K: Events> Clone for Inputs<'_, '_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K: Events> Copy for Inputs<'_, '_, K> {}

impl<'s, 'a, K: Events> Batch<K> for Inputs<'s, 'a, K> {
    type Item<'b>
        = &'s K::Input<'a>
    where
        Self: 'b;

    const IS_COLUMNS: bool = false;

    #[inline(always)]
    fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn item(&self, index: usize) -> Self::Item<'_> {
        &self.0[index]
    }

    #[inline(always)]
    fn part(&self, range: Range<usize>) -> Self {
        Self(&self.0[range])
    }

    #[inline(always)]
    fn prefetch_ahead(&self, index: usize) {
        if size_of::<K::Input<'_>>() <= LARGEST_PREFETCHED {
            prefetch_items::<_, 1>(self.0, index + BLOCK);
        }
    }

    #[inline(always)]
    fn prefetch_rows<const ROWS: usize>(&self, from: usize, _: u64) {
        // One row came with its neighbours.
        if ROWS > 1 && size_of::<K::Input<'_>>() <= LARGEST_PREFETCHED {
            prefetch_items::<_, ROWS>(self.0, from);
        }
    }
}

/// Starts to load `ROWS` items, which may lie past the slice's end.
#[inline(always)]
pub(crate) fn prefetch_items<T, const ROWS: usize>(items: &[T], from: usize) {
    let first = items.as_ptr().wrapping_add(from).cast::<u8>();
    for line in 0..(ROWS * size_of::<T>()).div_ceil(64) {
        prefetch(first.wrapping_add(64 * line));
    }
}
