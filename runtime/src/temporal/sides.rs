//! Two streams as one.

use std::fmt;
use std::marker::PhantomData;

/// The payload of an event from one of two streams, merged in order of start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Side<L, R> {
    /// From the left stream.
    Left(L),
    /// From the right stream.
    Right(R),
}

/// The functions that give the key of each side's payloads.
#[derive(Clone)]
pub(super) struct Keys<L, R, FL, FR> {
    left: FL,
    right: FR,
    payloads: PhantomData<fn(L, R)>,
}

impl<L, R, K, FL: Fn(&L) -> K, FR: Fn(&R) -> K> Keys<L, R, FL, FR> {
    pub fn new(left: FL, right: FR) -> Self {
        Self { left, right, payloads: PhantomData }
    }

    #[inline(always)]
    pub fn of(&self, payload: &Side<L, R>) -> K {
        match payload {
            Side::Left(left) => (self.left)(left),
            Side::Right(right) => (self.right)(right),
        }
    }
}

impl<L, R, FL, FR> fmt::Debug for Keys<L, R, FL, FR> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
