//! Sets of lanes as bit masks.
//!
//! Conditions are plain Rust over arrays, which the compiler vectorises for any target.

use super::simd::top_bits;
use std::hint::select_unpredictable;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

/// A set of a block's lanes.
pub trait Mask:
    Copy
    + Eq
    + Default
    + Into<u32>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + Not<Output = Self>
    + BitAndAssign
    + BitOrAssign
{
    /// How many lanes a block has.
    const LANES: usize;
    /// No lane.
    const NONE: Self;

    /// The lanes in the low bits.
    fn from_bits(bits: u32) -> Self;

    /// The same set, with lane `by` renumbered as 0.
    #[must_use]
    fn rotated(self, by: usize) -> Self;

    /// The lanes for which `condition` holds. It is evaluated for all, dead ones included.
    fn each(condition: impl FnMut(usize) -> bool) -> Self;

    /// [`filter`](Mask::filter) for integer arithmetic, given a twin of the condition that wraps instead of panicking.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[must_use]
    fn each_of(self, mut condition: impl FnMut(usize) -> bool, wrapping: impl FnMut(usize) -> bool) -> Self {
        // This panics where the user's own code would. Unless overflow is checked, it compiles to nothing.
        for lane in 0..Self::LANES {
            let _ = self.has(lane) && condition(lane);
        }
        self & Self::each(wrapping)
    }

    /// This set, or none. Written with `&`, it would often be compiled to a branch.
    #[inline(always)]
    #[must_use]
    fn only_if(self, condition: bool) -> Self {
        select_unpredictable(condition, self, Self::NONE)
    }

    /// The one lane, or none.
    #[inline(always)]
    fn lane_if(lane: usize, condition: bool) -> Self {
        Self::from_bits(u32::from(condition) << (lane % Self::LANES))
    }

    /// Whether the lane is in the set.
    #[inline(always)]
    fn has(self, lane: usize) -> bool {
        self & Self::lane_if(lane, true) != Self::NONE
    }

    /// The lanes of this set for which `condition` holds. It is evaluated for no others.
    #[inline(always)]
    #[must_use]
    fn filter(self, mut condition: impl FnMut(usize) -> bool) -> Self {
        lanes_of(self).fold(Self::NONE, |found, lane| found | Self::lane_if(lane, condition(lane)))
    }
}

macro_rules! masks {
    ($($mask:ty)*) => {$(
        impl Mask for $mask {
            const LANES: usize = <$mask>::BITS as usize;
            const NONE: Self = 0;

            #[inline(always)]
            fn from_bits(bits: u32) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn rotated(self, by: usize) -> Self {
                self.rotate_right(by as u32)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn each(mut condition: impl FnMut(usize) -> bool) -> Self {
                let mut bits = 0;
                for first in (0..Self::LANES).step_by(16) {
                    let mut bytes = [0_u8; 16];
                    for lane in 0..Self::LANES.min(16) {
                        bytes[lane] = 0_u8.wrapping_sub(condition(first + lane).into());
                    }
                    bits |= u32::from(top_bits(bytes)) << first;
                }
                bits as Self
            }
        }
    )*};
}

masks!(u8 u16 u32);

impl Mask for bool {
    const LANES: usize = 1;
    const NONE: Self = false;

    #[inline(always)]
    fn from_bits(bits: u32) -> Self {
        bits & 1 != 0
    }

    #[inline(always)]
    fn rotated(self, _: usize) -> Self {
        self
    }

    #[inline(always)]
    fn each(mut condition: impl FnMut(usize) -> bool) -> Self {
        condition(0)
    }
}

/// The lanes of a set, lowest first.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn lanes_of<M: Mask>(mask: M) -> impl Iterator<Item = usize> {
    let mut bits: u32 = mask.into();
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % M::LANES);
        bits &= bits.wrapping_sub(1);
        lane
    })
}
