//! The aggregators that keep more than a constant.

use super::{Aggregate, heap};
use foldhash::fast::RandomState;
use hashbrown::HashSet;
use std::borrow::Borrow;
use std::hash::Hash;

/// Every value, in order.
#[derive(Clone)]
pub struct Collect<Owned>(pub Vec<Owned>);

impl<Owned> Default for Collect<Owned> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Owned> Collect<Owned> {
    /// Its bytes on the heap, given those of each value.
    pub fn heap_bytes(&self, owned: impl Fn(&Owned) -> usize) -> usize {
        heap::of_all(self.0.capacity(), &self.0, owned)
    }
}

impl<T: ToOwned<Owned = Owned> + ?Sized, Owned: Clone> Aggregate<T> for Collect<Owned> {
    type Output = Vec<Owned>;

    #[inline]
    fn add(&mut self, value: &T) {
        self.0.push(value.to_owned());
    }

    fn value(&self) -> Vec<Owned> {
        self.0.clone()
    }

    #[inline]
    fn reset(&mut self) {
        self.0.clear();
        self.0.shrink_to(KEPT_CAPACITY);
    }
}

/// How much of a finished run's buffer the next run inherits.
const KEPT_CAPACITY: usize = 64;

/// The set of values.
#[derive(Clone)]
pub struct Distinct<Owned>(pub(super) HashSet<Owned, RandomState>);

impl<Owned> Default for Distinct<Owned> {
    fn default() -> Self {
        Self(HashSet::default())
    }
}

impl<Owned> Distinct<Owned> {
    /// Its bytes on the heap, given those of each value.
    pub fn heap_bytes(&self, owned: impl Fn(&Owned) -> usize) -> usize {
        heap::of_all(self.0.capacity(), &self.0, owned)
    }
}

impl<Owned: Hash + Eq> Distinct<Owned> {
    /// How many values there are, counting `current` too.
    #[inline]
    pub fn count_with<T: Hash + Eq + ?Sized>(&self, current: Option<&T>) -> usize
    where
        Owned: Borrow<T>,
    {
        self.0.len() + usize::from(current.is_some_and(|value| !self.0.contains(value)))
    }
}

impl<T, Owned> Aggregate<T> for Distinct<Owned>
where
    T: ToOwned<Owned = Owned> + Hash + Eq + ?Sized,
    Owned: Borrow<T> + Clone + Hash + Eq,
{
    type Output = usize;

    #[inline]
    fn add(&mut self, value: &T) {
        self.0.get_or_insert_with(value, T::to_owned);
    }

    fn value(&self) -> usize {
        self.0.len()
    }

    fn reset(&mut self) {
        self.0.clear();
        self.0.shrink_to(KEPT_CAPACITY);
    }
}

/// A float as a member of a set: both zeros are one value, and so are all NaNs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FloatBits(pub(super) u64);

impl FloatBits {
    /// The member that stands for `value`.
    #[inline]
    pub fn of(value: impl Into<f64>) -> Self {
        let value = value.into();
        Self(if value.is_nan() { f64::NAN } else { value + 0.0 }.to_bits())
    }
}
