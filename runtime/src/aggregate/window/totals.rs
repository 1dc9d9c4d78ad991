//! A window's sum of integers, which is exactly the difference of two running totals.

use super::{Extent, Ring};
use crate::aggregate::{Sum, Summand};

/// A window's `Sum`, for the integers of up to 64 bits.
#[derive(Clone, Default)]
pub struct Totals<K> {
    /// The total before each event, in halves, so that an entry needs no padding.
    pub ring: Ring<K, [u64; 2]>,
    total: i128,
}

impl<K: Copy + Default> Totals<K> {
    /// Moves the window to the current event, and gives its sum.
    #[inline(always)]
    pub fn slide<T: Summand<Total = i128>>(
        &mut self,
        extent: impl Extent<Stamp = K>,
        fits: bool,
        value: Option<&T>,
    ) -> Sum<T> {
        let before = self.total;
        let total = value.filter(|_| fits).map_or(before, |value| value.add_to(before));
        self.total = total;
        self.ring.slide(extent, fits, [before as u64, (before >> 64) as u64]);
        if !fits && self.ring.is_empty() {
            return Sum(0);
        }
        let [low, high] = self.ring.entry(self.ring.head()).1;
        Sum(total.wrapping_sub(i128::from(high) << 64 | i128::from(low)))
    }
}
