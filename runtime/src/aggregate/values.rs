//! Aggregators that keep one of the values they saw.
//!
//! The `Plain` ones are for primitives that are never read while empty. They have no tag, so a column is a vector.

use super::{Aggregate, is_small};
use std::borrow::Borrow;

macro_rules! keeper {
    ($(#[$doc:meta])* $name:ident $(: $bound:path)?, |$kept:ident, $value:ident| $replaces:expr) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name<Owned>(pub Option<Owned>);

        impl<Owned> Default for $name<Owned> {
            #[inline(always)]
            fn default() -> Self {
                Self(None)
            }
        }

        impl<Owned> $name<Owned> {
            /// The value, where the pattern guarantees one.
            #[inline(always)]
            pub fn get(&self) -> &Owned {
                self.0.as_ref().expect("the pattern guarantees that a value was taken")
            }
        }

        impl<T, Owned> Aggregate<T> for $name<Owned>
        where
            T: ToOwned<Owned = Owned> $(+ $bound)? + ?Sized,
            Owned: Borrow<T> + Clone,
        {
            type Output = Option<Owned>;
            const SPECULATIVE: bool = is_small::<Owned>();

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn add(&mut self, $value: &T) {
                let Some(kept) = &mut self.0 else { return self.0 = Some($value.to_owned()) };
                let $kept: &T = (*kept).borrow();
                if $replaces {
                    $value.clone_into(kept);
                }
            }

            fn value(&self) -> Option<Owned> {
                self.0.clone()
            }
        }
    };
}

#[inline(always)]
fn is_nan<T: PartialOrd + ?Sized>(value: &T) -> bool {
    value.partial_cmp(value).is_none()
}

keeper!(/** The first value. */ First, |_kept, value| false);
keeper!(/** The latest value. */ Last, |_kept, value| true);
keeper!(/** The least value that is not NaN. */ Min: PartialOrd, |kept, value| value < kept || is_nan(kept));
keeper!(/** The greatest value that is not NaN. */ Max: PartialOrd, |kept, value| value > kept || is_nan(kept));

/// The value `N` events after the first, and how many came before it.
#[derive(Clone)]
pub struct FromFirst<Owned, const N: usize>(pub Option<Owned>, pub(super) usize);

/// The value `N` events before the latest, a ring of those after it, and the place of the oldest in the ring.
#[derive(Clone)]
pub struct FromLast<Owned, const N: usize>(pub Option<Owned>, pub(super) [Option<Owned>; N], pub(super) usize);

impl<Owned, const N: usize> Default for FromFirst<Owned, N> {
    fn default() -> Self {
        Self(None, 0)
    }
}

impl<Owned, const N: usize> Default for FromLast<Owned, N> {
    fn default() -> Self {
        Self(None, [const { None }; N], 0)
    }
}

impl<T: ToOwned<Owned = Owned> + ?Sized, Owned: Clone, const N: usize> Aggregate<T> for FromFirst<Owned, N> {
    type Output = Option<Owned>;

    #[inline]
    fn add(&mut self, value: &T) {
        if self.1 < N {
            self.1 += 1;
        } else if self.0.is_none() {
            self.0 = Some(value.to_owned());
        }
    }

    fn value(&self) -> Option<Owned> {
        self.0.clone()
    }
}

impl<T: ToOwned<Owned = Owned> + ?Sized, Owned: Clone, const N: usize> Aggregate<T> for FromLast<Owned, N> {
    type Output = Option<Owned>;

    #[inline]
    fn add(&mut self, value: &T) {
        self.0 = Some(value.to_owned());
        if let Some(oldest) = self.1.get_mut(self.2) {
            std::mem::swap(&mut self.0, oldest);
            self.2 = if self.2 + 1 == N { 0 } else { self.2 + 1 };
        }
    }

    fn value(&self) -> Option<Owned> {
        self.0.clone()
    }
}

/// The latest value of a primitive.
#[derive(Clone, Copy, Default)]
pub struct PlainLast<T>(pub T);

impl<T: Copy + Default> Aggregate<T> for PlainLast<T> {
    type Output = T;
    const SPECULATIVE: bool = true;

    #[inline(always)]
    fn add(&mut self, value: &T) {
        self.0 = *value;
    }

    fn value(&self) -> T {
        self.0
    }
}

/// The least value of a number.
#[derive(Clone, Copy)]
pub struct PlainMin<T>(pub T);

/// The greatest value of a number.
#[derive(Clone, Copy)]
pub struct PlainMax<T>(pub T);

macro_rules! plain_extreme {
    ($name:ident, $pick:ident, $identity:ident: $($number:ident)*) => {$(
        impl Default for $name<$number> {
            #[inline(always)]
            fn default() -> Self {
                Self($number::$identity)
            }
        }

        impl Aggregate<$number> for $name<$number> {
            type Output = $number;
            const SPECULATIVE: bool = true;

            #[inline(always)]
            fn add(&mut self, value: &$number) {
                self.0 = self.0.$pick(*value);
            }

            fn value(&self) -> $number {
                self.0
            }
        }
    )*};
}

plain_extreme!(PlainMin, min, MAX: u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
plain_extreme!(PlainMax, max, MIN: u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
plain_extreme!(PlainMin, min, NAN: f32 f64);
plain_extreme!(PlainMax, max, NAN: f32 f64);

/// A 128-bit fingerprint of the positions of the events taken, which tells whether two runs took the same ones.
#[derive(Clone, Copy, Default)]
pub struct Trail(pub [u64; 2]);

impl Aggregate<u64> for Trail {
    type Output = [u64; 2];

    #[inline]
    fn add(&mut self, position: &u64) {
        // Each round is a bijection, so trails that differ stay different when both take the same event.
        const ODD: u128 = 0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645;
        let round = |state: u128| (state ^ (state >> 64)).wrapping_mul(ODD);
        let state = (u128::from(self.0[0]) << 64 | u128::from(self.0[1])).wrapping_add(u128::from(*position) + 1);
        let state = round(round(round(state)));
        self.0 = [(state >> 64) as u64, state as u64];
    }

    fn value(&self) -> [u64; 2] {
        self.0
    }
}
