//! How many bytes a user's value owns, as far as its type lets that be seen.

use std::borrow::Cow;

/// What a value counts as if it owns something that cannot be seen.
const GUESS: usize = 64;

const fn guess<T: ?Sized>() -> usize {
    if std::mem::needs_drop::<T>() { GUESS } else { 0 }
}

/// A type whose heap data can be measured.
pub trait Measured {
    /// How many bytes that is.
    fn heap_bytes(&self) -> usize;
}

macro_rules! measured {
    ($(<$($param:ident $(: $bound:ident)?)?> $($ty:ty),+ => |$this:ident| $bytes:expr;)*) => {
        $(measured!(@each [$($param $(: $bound)?)?] [$($ty),+] $this $bytes);)*
    };
    (@each $params:tt [$($ty:ty),+] $this:ident $bytes:expr) => { $(measured!(@one $params $ty, $this $bytes);)+ };
    (@one [$($params:tt)*] $ty:ty, $this:ident $bytes:expr) => {
        impl<$($params)*> Measured for $ty {
            #[inline]
            fn heap_bytes(&self) -> usize {
                let $this = self;
                $bytes
            }
        }
    };
}

measured! {
    <> str, String, Box<str>, Cow<'_, str> => |text| text.len();
    <T> [T], Vec<T>, Box<[T]> => |items| items.len() * (size_of::<T>() + guess::<T>());
    <T: Measured> Option<T> => |option| option.as_ref().map_or(0, T::heap_bytes);
}

/// A value to weigh. Method resolution on `&Weighed` prefers [`Seen`].
pub struct Weighed<'v, T: ?Sized>(pub &'v T);

/// See [`Weighed`].
pub trait Seen {
    /// What the value owns.
    fn heap_bytes(&self) -> usize;
}

impl<T: Measured + ?Sized> Seen for Weighed<'_, T> {
    #[inline]
    fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }
}

/// See [`Weighed`].
pub trait Guessed {
    /// A guess at what the value owns.
    fn heap_bytes(&self) -> usize;
}

impl<T: ?Sized> Guessed for &Weighed<'_, T> {
    #[inline]
    fn heap_bytes(&self) -> usize {
        guess::<T>()
    }
}

/// The bytes of a buffer with room for so many values, and of what those in it own.
#[inline]
pub fn of_all<'v, T: 'v>(room: usize, values: impl IntoIterator<Item = &'v T>, owned: impl Fn(&T) -> usize) -> usize {
    room * size_of::<T>() + if std::mem::needs_drop::<T>() { values.into_iter().map(owned).sum() } else { 0 }
}
