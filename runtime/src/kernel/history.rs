//! What a partition keeps besides its runs: its latest values, and its latest matches.

use crate::aggregate::Aggregate;

/// An attribute's last `N` values, each in a `Last` aggregator.
#[derive(Clone)]
pub struct History<A, const N: usize>([A; N]);

impl<A: Default, const N: usize> Default for History<A, N> {
    #[inline(always)]
    fn default() -> Self {
        Self(std::array::from_fn(|_| A::default()))
    }
}

impl<A, const N: usize> History<A, N> {
    /// A short history shifts, and needs no count of the events. A long one is a ring.
    const IS_RING: bool = N > 8;

    /// The value from `distance` events ago, after `seen` events.
    #[inline(always)]
    pub fn back(&self, distance: usize, seen: u64) -> &A {
        &self.0[Self::index(distance, seen)]
    }

    #[inline]
    pub fn back_mut(&mut self, distance: usize, seen: u64) -> &mut A {
        &mut self.0[Self::index(distance, seen)]
    }

    #[inline(always)]
    fn index(distance: usize, seen: u64) -> usize {
        if Self::IS_RING { (seen.wrapping_sub(distance as u64) % N as u64) as usize } else { distance - 1 }
    }

    /// Adds the value of the event that follows `seen` others.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn push<T: ?Sized>(&mut self, value: &T, seen: u64)
    where
        A: Aggregate<T>,
    {
        if Self::IS_RING {
            return self.0[(seen % N as u64) as usize].add(value);
        }
        for index in (1..N).rev() {
            self.0.swap(index, index - 1);
        }
        self.0[0].add(value);
    }
}

/// A partition's last `N` matches, newest first.
#[derive(Clone)]
pub struct Recent<T, const N: usize>(pub Vec<T>);

impl<T, const N: usize> Default for Recent<T, N> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Clone, const N: usize> Recent<T, N> {
    /// Adds a match, and forgets the oldest if there were `N`.
    pub fn push(&mut self, output: &T) {
        self.0.truncate(N - 1);
        self.0.insert(0, output.clone());
    }
}
