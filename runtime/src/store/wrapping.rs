//! Arithmetic that cannot panic, for evaluating a predicate on dead lanes along with the live ones.

/// The operators of an integer, wrapping.
pub trait Wraps: Sized {
    /// `self + other`
    fn add(self, other: Self) -> Self;
    /// `self - other`
    fn sub(self, other: Self) -> Self;
    /// `self * other`
    fn mul(self, other: Self) -> Self;
    /// `-self`
    fn neg(self) -> Self;
    /// `self.abs()`
    fn abs(self) -> Self;
}

macro_rules! wraps {
    ($($number:ty)*: $add:ident $sub:ident $mul:ident $neg:ident $abs:ident) => {$(
        impl Wraps for $number {
            #[inline(always)]
            fn add(self, other: Self) -> Self {
                <$number>::$add(self, other)
            }

            #[inline(always)]
            fn sub(self, other: Self) -> Self {
                <$number>::$sub(self, other)
            }

            #[inline(always)]
            fn mul(self, other: Self) -> Self {
                <$number>::$mul(self, other)
            }

            #[inline(always)]
            fn neg(self) -> Self {
                <$number>::$neg(self)
            }

            #[inline(always)]
            fn abs(self) -> Self {
                <$number>::$abs(self)
            }
        }
    )*};
}

wraps!(i8 i16 i32 i64 i128 isize: wrapping_add wrapping_sub wrapping_mul wrapping_neg wrapping_abs);
wraps!(u8 u16 u32 u64 u128 usize: wrapping_add wrapping_sub wrapping_mul wrapping_neg from);
