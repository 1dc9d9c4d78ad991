//! Counts, sums, averages and differences. Integers accumulate wide, and never wrap.

use super::Aggregate;
use crate::time::duration_from_nanos;
use std::hash::Hasher;
use std::hint::select_unpredictable;
use std::time::Duration;

/// A `Sum` or `Delta`, as the user spelled it, that does not fit its type.
#[derive(Clone, Copy, Debug)]
pub struct Overflow(pub &'static str);

impl Overflow {
    /// This error, unless the value fits.
    #[inline(always)]
    pub fn unless(self, fits: bool) -> Result<(), Self> {
        if fits { Ok(()) } else { Err(self) }
    }
}

/// How many events were taken.
#[derive(Clone, Copy, Default)]
pub struct Count(pub usize);

impl Aggregate<()> for Count {
    type Output = usize;
    const SPECULATIVE: bool = true;

    #[inline(always)]
    fn add(&mut self, (): &()) {
        // No run takes 2^64 events, but one may take 2^32.
        self.0 = if usize::BITS < 64 { self.0.saturating_add(1) } else { self.0.wrapping_add(1) };
    }

    fn value(&self) -> usize {
        self.0
    }
}

/// What `Sum` and `Average` can add up.
pub trait Summand: Copy {
    /// A running total with room to spare.
    type Total: Copy + Default;

    /// `total + self`.
    fn add_to(self, total: Self::Total) -> Self::Total;

    /// As [`Aggregate::choose`].
    #[inline(always)]
    fn choose(condition: bool, chosen: Self::Total, other: Self::Total) -> Self::Total {
        select_unpredictable(condition, chosen, other)
    }

    /// As [`Aggregate::add_if`].
    #[inline(always)]
    fn add_to_if(self, condition: bool, total: Self::Total) -> Self::Total {
        Self::choose(condition, self.add_to(total), total)
    }

    /// The total of two totals.
    fn join(one: Self::Total, other: Self::Total) -> Self::Total;

    /// The total, if it fits.
    fn narrow(total: Self::Total) -> Option<Self>;

    /// The mean of `count` values, which is at least 1, unless the total has overflowed.
    fn mean(total: Self::Total, count: usize) -> Option<Self>;
}

/// A primitive's running total, by which runs can be compared.
pub trait ExactTotal: Copy {
    /// Writes bytes that are equal only for equal totals.
    fn identify(self, bytes: &mut impl Hasher);
}

impl ExactTotal for i128 {
    fn identify(self, bytes: &mut impl Hasher) {
        bytes.write_i128(self);
    }
}

impl ExactTotal for WideTotal {
    fn identify(self, bytes: &mut impl Hasher) {
        bytes.write_u128(self.low);
        bytes.write_i64(self.high);
    }
}

/// The running total of `Sum` and `Average`.
#[derive(Clone, Copy)]
pub struct Sum<T: Summand>(pub(crate) T::Total);

impl<T: Summand> Default for Sum<T> {
    #[inline(always)]
    fn default() -> Self {
        Self(T::Total::default())
    }
}

impl<T: Summand> Sum<T> {
    /// The total, if it fits.
    #[inline(always)]
    pub fn total(&self) -> Option<T> {
        T::narrow(self.0)
    }

    /// The total of both.
    #[inline(always)]
    pub fn plus(&self, other: &Self) -> Self {
        Self(T::join(self.0, other.0))
    }

    /// The mean, unless nothing was added or the total has overflowed.
    #[inline(always)]
    pub fn mean(&self, count: usize) -> Option<T> {
        if count > 0 { T::mean(self.0, count) } else { None }
    }

    /// Writes bytes that are equal only for equal totals.
    pub fn identify(&self, bytes: &mut impl Hasher)
    where
        T::Total: ExactTotal,
    {
        self.0.identify(bytes);
    }
}

impl<T: Summand> Aggregate<T> for Sum<T> {
    type Output = Option<T>;
    const SPECULATIVE: bool = true;

    #[inline(always)]
    fn choose(condition: bool, chosen: Self, other: Self) -> Self {
        Self(T::choose(condition, chosen.0, other.0))
    }

    #[inline(always)]
    fn add_if(&mut self, condition: bool, value: &T) {
        self.0 = value.add_to_if(condition, self.0);
    }

    #[inline(always)]
    fn add(&mut self, value: &T) {
        self.0 = value.add_to(self.0);
    }

    fn value(&self) -> Option<T> {
        self.total()
    }
}

/// What `Delta` can subtract.
pub trait Difference: Copy {
    /// A number's own type; seconds for a time.
    type Output;

    /// `self - first`, if it fits.
    fn since(self, first: Self) -> Option<Self::Output>;
}

macro_rules! narrow_integers {
    ($($integer:ty)*) => {$(
        impl Summand for $integer {
            type Total = i128;

            #[inline(always)]
            fn add_to(self, total: i128) -> i128 {
                total.wrapping_add(self as i128)
            }

            #[inline(always)]
            fn choose(condition: bool, chosen: i128, other: i128) -> i128 {
                // rustc turns a choice between two `i128` into a branch.
                let half = |shift: u32| select_unpredictable(condition, (chosen >> shift) as u64, (other >> shift) as u64);
                i128::from(half(64)) << 64 | i128::from(half(0))
            }

            #[inline(always)]
            fn add_to_if(self, condition: bool, total: i128) -> i128 {
                select_unpredictable(condition, self, 0).add_to(total)
            }

            #[inline(always)]
            fn join(one: i128, other: i128) -> i128 {
                one.wrapping_add(other)
            }

            #[inline(always)]
            fn narrow(total: i128) -> Option<Self> {
                total.try_into().ok()
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn mean(total: i128, count: usize) -> Option<Self> {
                // A 64-bit division is several times faster.
                match (i64::try_from(total), i64::try_from(count)) {
                    (Ok(total), Ok(count)) => Some((total / count) as Self),
                    _ => Some((total / count as i128) as Self),
                }
            }
        }
    )*};
}

narrow_integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

/// A 192-bit two's complement total.
#[derive(Clone, Copy, Default)]
pub struct WideTotal {
    pub(super) low: u128,
    pub(super) high: i64,
}

impl WideTotal {
    fn plus(self, bits: u128, is_negative: bool) -> Self {
        let (low, carry) = self.low.overflowing_add(bits);
        Self { low, high: self.high + i64::from(carry) - i64::from(is_negative) }
    }

    /// The quotient's low 128 bits, rounded toward zero.
    fn divided(self, count: usize) -> u128 {
        if self.high < 0 {
            return Self { low: !self.low, high: !self.high }.plus(1, false).divided(count).wrapping_neg();
        }
        let count = count as u128;
        let upper = (self.high as u128 % count) << 64 | self.low >> 64;
        let lower = (upper % count) << 64 | u128::from(self.low as u64);
        ((upper / count) << 64) | (lower / count)
    }
}

macro_rules! wide {
    ($type:ty, |$value:ident| $bits:expr, $is_negative:expr, |$low:ident| $from_bits:expr) => {
        impl Summand for $type {
            type Total = WideTotal;

            #[inline]
            fn add_to(self, total: WideTotal) -> WideTotal {
                let $value = self;
                total.plus($bits, $is_negative)
            }

            #[inline]
            fn join(one: WideTotal, other: WideTotal) -> WideTotal {
                WideTotal { high: one.high + other.high, ..one }.plus(other.low, false)
            }

            #[inline]
            fn narrow(total: WideTotal) -> Option<Self> {
                let $low = total.low;
                $from_bits.filter(|narrow: &Self| narrow.add_to(WideTotal::default()).high == total.high)
            }

            fn mean(total: WideTotal, count: usize) -> Option<Self> {
                let $low = total.divided(count);
                $from_bits
            }
        }
    };
}

wide!(u128, |value| value, false, |bits| Some(bits));
wide!(i128, |value| value.cast_unsigned(), value < 0, |bits| Some(bits.cast_signed()));
wide!(Duration, |value| value.as_nanos(), false, |bits| duration_from_nanos(bits));

macro_rules! integer_differences {
    ($($integer:ty)*) => {$(
        impl Difference for $integer {
            type Output = Self;

            #[inline(always)]
            fn since(self, first: Self) -> Option<Self> {
                self.checked_sub(first)
            }
        }
    )*};
}

integer_differences!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl Summand for $float {
            type Total = Self;

            #[inline(always)]
            fn add_to(self, total: Self) -> Self {
                total + self
            }

            #[inline(always)]
            fn join(one: Self, other: Self) -> Self {
                one + other
            }

            #[inline(always)]
            fn narrow(total: Self) -> Option<Self> {
                Some(total)
            }

            #[inline(always)]
            fn mean(total: Self, count: usize) -> Option<Self> {
                Some(total / count as Self)
            }
        }

        impl ExactTotal for $float {
            fn identify(self, bytes: &mut impl Hasher) {
                bytes.write(&self.to_ne_bytes());
            }
        }

        impl Difference for $float {
            type Output = Self;

            #[inline(always)]
            fn since(self, first: Self) -> Option<Self> {
                Some(self - first)
            }
        }
    )*};
}

floats!(f32 f64);
