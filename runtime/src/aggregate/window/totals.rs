//! A window's sum of integers, which is exactly the difference of two running totals.

use super::{Extent, Latest, Ring};
use std::hint::select_unpredictable;

/// An integer of up to 64 bits.
pub trait Whole: Copy + Default {
    /// A running total, which may wrap.
    type Total: Copy + Default;

    /// `total + self`.
    fn add_to(self, total: Self::Total) -> Self::Total;

    /// The sum of the `count` values between two totals, if it fits.
    fn between(before: Self::Total, after: Self::Total, count: usize) -> Option<Self>;
}

macro_rules! narrow {
    ($($integer:ty)*) => {$(
        impl Whole for $integer {
            type Total = i64;

            #[inline(always)]
            fn add_to(self, total: i64) -> i64 {
                total.wrapping_add(self.into())
            }

            #[inline(always)]
            fn between(before: i64, after: i64, count: usize) -> Option<Self> {
                // Any more values could wrap all the way round.
                after.wrapping_sub(before).try_into().ok().filter(|_| count < 1 << 31)
            }
        }
    )*};
}

narrow!(u8 u16 u32 i8 i16 i32);

/// A total is kept in halves, so that an entry needs no padding.
#[inline(always)]
pub(super) fn joined([low, high]: [u64; 2]) -> i128 {
    i128::from(high) << 64 | i128::from(low)
}

macro_rules! wide {
    ($($integer:ty)*) => {$(
        impl Whole for $integer {
            type Total = [u64; 2];

            #[inline(always)]
            fn add_to(self, total: [u64; 2]) -> [u64; 2] {
                let total = joined(total).wrapping_add(self as i128);
                [total as u64, (total >> 64) as u64]
            }

            #[inline(always)]
            fn between(before: [u64; 2], after: [u64; 2], _: usize) -> Option<Self> {
                joined(after).wrapping_sub(joined(before)).try_into().ok()
            }
        }
    )*};
}

wide!(u64 usize i64 isize);

/// A window's `Sum` by time.
#[derive(Clone, Default)]
pub struct Totals<K, Total> {
    /// The total before each event.
    pub ring: Ring<K, Total>,
    pub(super) total: Total,
}

impl<K: Copy + Default, Total: Copy + Default> Totals<K, Total> {
    /// Moves the window to the current event. Gives its sum, and whether that overflowed.
    #[inline(always)]
    pub fn slide<T: Whole<Total = Total>>(
        &mut self,
        extent: impl Extent<Stamp = K>,
        fits: bool,
        value: Option<&T>,
    ) -> (T, bool) {
        let before = self.total;
        let total = value.filter(|_| fits).map_or(before, |value| value.add_to(before));
        self.total = total;
        self.ring.slide(extent, fits, before);
        if !fits && self.ring.is_empty() {
            return (T::default(), false);
        }
        let sum = T::between(self.ring.entry(self.ring.head()).1, total, self.ring.len());
        (sum.unwrap_or_default(), sum.is_none())
    }
}

/// The same by count. A value takes the place of the one that leaves, so an event touches one entry.
#[derive(Clone, Default)]
pub struct LatestTotals<T: Whole> {
    /// In order from `oldest` on, and then from the first.
    pub(super) values: Vec<T>,
    pub(super) oldest: usize,
    /// The totals of the values that have left, and of those that have come.
    left: T::Total,
    come: T::Total,
}

impl<T: Whole> LatestTotals<T> {
    /// As [`Totals::slide`].
    #[inline(always)]
    pub fn slide(&mut self, Latest(count): Latest, fits: bool, value: Option<&T>) -> (T, bool) {
        let value = value.copied().unwrap_or_default();
        let len = self.values.len();
        if len as u64 == count
            && let Some(place) = self.values.get_mut(self.oldest)
        {
            let (old, next) = (*place, self.oldest + usize::from(fits));
            let new = select_unpredictable(fits, value, old);
            (*place, self.left, self.come) = (new, old.add_to(self.left), new.add_to(self.come));
            self.oldest = select_unpredictable(next == len, 0, next);
            return self.sum(len);
        }
        self.refill(count, fits.then_some(value))
    }

    #[inline(always)]
    fn sum(&self, len: usize) -> (T, bool) {
        let sum = T::between(self.left, self.come, len);
        (sum.unwrap_or_default(), sum.is_none())
    }

    /// Slides a window that is not full, or whose count has changed.
    #[inline(never)]
    fn refill(&mut self, count: u64, value: Option<T>) -> (T, bool) {
        self.values.rotate_left(std::mem::take(&mut self.oldest));
        value.into_iter().for_each(|value| self.push(value));
        if let Some(excess) = (self.values.len() as u64).checked_sub(count) {
            self.left = self.values.drain(..excess as usize).fold(self.left, |left, old| old.add_to(left));
            self.values.shrink_to_fit();
        }
        self.sum(self.values.len())
    }

    /// Adds a value to a window that begins at the first.
    pub(super) fn push(&mut self, value: T) {
        self.values.push(value);
        self.come = value.add_to(self.come);
    }

    /// Whether it has had no event.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }
}
