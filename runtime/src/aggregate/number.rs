//! Number types beyond the primitives.

use super::numbers::{Difference, Summand};

/// A number type of your own, for `Sum`, `Average` and `Delta`.
///
/// Where a method gives `None`, reading the aggregator is [`Error::Overflow`](crate::Error::Overflow). The primitives and
/// `Duration` need no such implementation, and the feature `rust_decimal` gives one to `Decimal`.
///
/// ```
/// use matchregex::{Number, prelude::*};
///
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// struct Cents(i64);
///
/// impl Number for Cents {
///     const ZERO: Self = Self(0);
///
///     fn checked_add(self, other: Self) -> Option<Self> {
///         self.0.checked_add(other.0).map(Self)
///     }
///
///     fn checked_sub(self, other: Self) -> Option<Self> {
///         self.0.checked_sub(other.0).map(Self)
///     }
///
///     fn divided_by(self, count: usize) -> Self {
///         Self(self.0 / count as i64)
///     }
/// }
///
/// matchregex! {
///     struct Pairs { input: paid: Cents; pattern: . .; output: [Cents; 3] = [Sum(paid), Average(paid), Delta(paid)]; }
/// }
///
/// let found = [Cents(100), Cents(250)].iter().matches(Pairs::new()).next();
/// assert_eq!(found, Some(Ok([Cents(350), Cents(175), Cents(150)])));
/// ```
pub trait Number: Copy {
    /// The sum of no values.
    const ZERO: Self;

    /// `self + other`, if it fits.
    fn checked_add(self, other: Self) -> Option<Self>;

    /// `self - other`, if it fits.
    fn checked_sub(self, other: Self) -> Option<Self>;

    /// The mean of `count` values whose sum is `self`. `count` is at least 1.
    #[must_use]
    fn divided_by(self, count: usize) -> Self;
}

/// A running total, or `None` once it has overflowed.
#[derive(Clone, Copy)]
pub struct CheckedTotal<T>(pub(super) Option<T>);

impl<T: Number> Default for CheckedTotal<T> {
    fn default() -> Self {
        Self(Some(T::ZERO))
    }
}

impl<T: Number> Summand for T {
    type Total = CheckedTotal<T>;

    #[inline]
    fn add_to(self, total: Self::Total) -> Self::Total {
        CheckedTotal(total.0.and_then(|total| total.checked_add(self)))
    }

    #[inline]
    fn join(one: Self::Total, other: Self::Total) -> Self::Total {
        other.0.map_or(other, |other| other.add_to(one))
    }

    #[inline]
    fn narrow(total: Self::Total) -> Option<Self> {
        total.0
    }

    #[inline]
    fn mean(total: Self::Total, count: usize) -> Option<Self> {
        Some(total.0?.divided_by(count))
    }
}

impl<T: Number> Difference for T {
    type Output = Self;

    #[inline]
    fn since(self, first: Self) -> Option<Self> {
        self.checked_sub(first)
    }
}

#[cfg(feature = "rust_decimal")]
impl Number for rust_decimal::Decimal {
    const ZERO: Self = Self::ZERO;

    #[inline]
    fn checked_add(self, other: Self) -> Option<Self> {
        self.checked_add(other)
    }

    #[inline]
    fn checked_sub(self, other: Self) -> Option<Self> {
        self.checked_sub(other)
    }

    #[inline]
    fn divided_by(self, count: usize) -> Self {
        self / Self::from(count)
    }
}
