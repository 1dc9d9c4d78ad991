//! Picks how the two sides of a comparison are hashed or ordered, by types that only rustc knows.
//!
//! Method resolution takes the first impl that applies, from the one with most `&`s. Sides that cannot be trusted to
//! agree get no hash and no order, so their runs are simply woken.

use crate::aggregate::FloatBits;
use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

pub struct Sides<L: ?Sized, R: ?Sized>(PhantomData<L>, PhantomData<R>);

impl<L: ?Sized, R: ?Sized> Sides<L, R> {
    pub const UNKNOWN: Self = Self(PhantomData, PhantomData);

    /// Gives the types. It stands in code that never runs.
    pub fn infer(&self, _: &L, _: &R) {}
}

/// A value for code that never runs.
pub fn absent<T>() -> T {
    unreachable!("only its type is used")
}

/// The types that compare with each other as `str` does.
pub trait Text {
    fn text(&self) -> &str;
}

macro_rules! texts {
    ($($type:ty),*) => {$(
        impl Text for $type {
            #[inline(always)]
            fn text(&self) -> &str {
                self
            }
        }
    )*};
}

texts!(str, String, Cow<'_, str>);

impl<T: Text + ?Sized> Text for &T {
    #[inline(always)]
    fn text(&self) -> &str {
        T::text(self)
    }
}

pub trait Float: Copy + Into<f64> {}

impl Float for f32 {}
impl Float for f64 {}

pub struct AsText;
pub struct AsFloat;
pub struct AsItself;
pub struct Opaque;

pub trait Way: Sized {
    fn has_order(self) -> bool {
        true
    }
}

impl Way for AsText {}
impl Way for AsFloat {}
impl Way for AsItself {}

impl Way for Opaque {
    fn has_order(self) -> bool {
        false
    }
}

impl AsText {
    #[inline(always)]
    pub fn hash(self, value: &(impl Text + ?Sized), key: &mut impl Hasher) {
        key.write(value.text().as_bytes());
    }

    #[inline(always)]
    pub fn compare(self, one: &(impl Text + ?Sized), other: &(impl Text + ?Sized)) -> Option<Ordering> {
        Some(one.text().cmp(other.text()))
    }
}

impl AsFloat {
    #[inline(always)]
    pub fn hash(self, value: &impl Float, key: &mut impl Hasher) {
        FloatBits::of(*value).hash(key);
    }

    #[inline(always)]
    pub fn compare(self, one: &impl Float, other: &impl Float) -> Option<Ordering> {
        f64::partial_cmp(&(*one).into(), &(*other).into())
    }
}

impl AsItself {
    #[inline(always)]
    pub fn hash(self, value: &(impl Hash + ?Sized), key: &mut impl Hasher) {
        value.hash(key);
    }

    #[inline(always)]
    pub fn compare<T: Ord + ?Sized>(self, one: &T, other: &T) -> Option<Ordering> {
        // This is what `<` goes by.
        one.partial_cmp(other)
    }
}

impl Opaque {
    #[inline(always)]
    pub fn hash<T: ?Sized>(self, _: &T, _: &mut impl Hasher) {}

    #[inline(always)]
    pub fn compare<L: ?Sized, R: ?Sized>(self, _: &L, _: &R) -> Option<Ordering> {
        None
    }
}

macro_rules! choice {
    ($name:ident: $way:ident, [$($generics:tt)*] $sides:ty, $($method:ident)*) => {
        pub trait $name {$(
            #[inline(always)]
            fn $method(&self) -> $way {
                $way
            }
        )*}

        impl<$($generics)*> $name for $sides {}
    };
}

choice!(OfText: AsText, [L: Text + ?Sized, R: Text + ?Sized] &&&Sides<L, R>, hashed ordered);
choice!(OfFloats: AsFloat, [T: Float] &&Sides<T, T>, hashed ordered);
choice!(OfHashed: AsItself, [T: Hash + Eq + ?Sized] &Sides<T, T>, hashed);
choice!(OfOrdered: AsItself, [T: Ord + ?Sized] &Sides<T, T>, ordered);
choice!(OfOthers: Opaque, [L: ?Sized, R: ?Sized] Sides<L, R>, hashed ordered);
