//! Windows that count or list their events.

use super::{Extent, Ring};
use foldhash::fast::RandomState;
use hashbrown::HashMap;
use std::borrow::Borrow;
use std::hash::Hash;

/// What has left a window is cleared out once there is this much of it, and more than of what is still in.
const LEAST_WASTE: usize = 32;

/// Values that have left are cleared out at least once in so many events, so that half a position tells the whole.
const LONGEST: u64 = 1 << 30;

/// The latest position up to `now` that has this low half.
#[inline(always)]
pub(super) fn widened(low: u32, now: u64) -> u64 {
    now - u64::from((now as u32).wrapping_sub(low))
}

/// Slides a ring of marks, and counts those that left.
#[inline(always)]
fn slide_marks<E: Extent>(ring: &mut Ring<E::Stamp, bool>, extent: E, fits: bool, mark: bool) -> usize {
    let left = ring.slide(extent, fits, mark);
    if ring.capacity() == 0 {
        return 0;
    }
    // The first few are counted with no branch.
    let usual = left.start..left.start + E::USUALLY_LEAVING;
    let marked = |position: u64| usize::from(ring.entry(position).1 & (position < left.end));
    usual.clone().map(marked).sum::<usize>() + (usual.end..left.end).map(marked).sum::<usize>()
}

/// A window's `Count`.
#[derive(Clone, Default)]
pub struct Counted<K> {
    /// An entry for each event.
    pub ring: Ring<K, ()>,
}

impl<K: Copy + Default> Counted<K> {
    /// Moves the window to the current event, and counts its events.
    #[inline(always)]
    pub fn slide(&mut self, extent: impl Extent<Stamp = K>, fits: bool) -> usize {
        self.ring.slide(extent, fits, ());
        self.ring.len()
    }
}

/// A window's `Collect`.
#[derive(Clone)]
pub struct Values<K, Owned> {
    /// Whether each event had a value.
    pub ring: Ring<K, bool>,
    /// The window's are the last `count`.
    pub(super) values: Vec<Owned>,
    pub(super) count: usize,
}

impl<K, Owned> Default for Values<K, Owned> {
    fn default() -> Self {
        Self { ring: Ring::default(), values: Vec::new(), count: 0 }
    }
}

impl<K: Copy + Default, Owned> Values<K, Owned> {
    /// Moves the window to the current event, and gives its values.
    #[inline]
    pub fn slide<T>(&mut self, extent: impl Extent<Stamp = K>, fits: bool, value: Option<&T>) -> &[Owned]
    where
        T: ToOwned<Owned = Owned> + ?Sized,
    {
        let value = value.filter(|_| fits);
        self.count -= slide_marks(&mut self.ring, extent, fits, value.is_some());
        let waste = self.values.len() - self.count;
        if waste > self.count + LEAST_WASTE {
            self.values.drain(..waste);
            self.values.shrink_to(4 * (self.count + LEAST_WASTE));
        }
        self.values.extend(value.map(T::to_owned));
        self.count += usize::from(value.is_some());
        &self.values[self.values.len() - self.count..]
    }

    #[cfg(test)]
    pub(super) fn capacity(&self) -> usize {
        self.values.capacity()
    }
}

/// A window's `CountDistinct`. A value is looked up when it comes, and not when it goes.
#[derive(Clone)]
pub struct DistinctValues<K, Owned> {
    /// Whether each event is the latest with its value.
    pub ring: Ring<K, bool>,
    /// The low half of the position of each value's latest event, which may have left.
    pub(super) latest: HashMap<Owned, u32, RandomState>,
    pub(super) count: usize,
}

impl<K, Owned> Default for DistinctValues<K, Owned> {
    fn default() -> Self {
        Self { ring: Ring::default(), latest: HashMap::default(), count: 0 }
    }
}

impl<K: Copy + Default, Owned: Hash + Eq> DistinctValues<K, Owned> {
    /// Moves the window to the current event, and counts its values.
    #[inline(always)]
    pub fn slide<T>(&mut self, extent: impl Extent<Stamp = K>, fits: bool, value: Option<&T>) -> usize
    where
        T: ToOwned<Owned = Owned> + Hash + Eq + ?Sized,
        Owned: Borrow<T>,
    {
        let (position, value) = (self.ring.tail(), value.filter(|_| fits));
        // The look-up comes first, so that its cache misses overlap the ring's.
        let latest = value.and_then(|value| self.latest.get_mut(value));
        let earlier = latest.map(|latest| widened(std::mem::replace(latest, position as u32), position));
        self.count -= slide_marks(&mut self.ring, extent, fits, value.is_some());
        if let Some(earlier) = earlier {
            let has_left = earlier < self.ring.head();
            self.ring.entry_mut(earlier).1 &= has_left;
            self.count += usize::from(has_left);
        } else if let Some(value) = value {
            self.latest.insert(value.to_owned(), position as u32);
            self.count += 1;
        }
        if self.latest.len() > 3 * self.count + LEAST_WASTE || position % LONGEST == LONGEST - 1 && fits {
            self.forget_old_values();
        }
        self.count
    }

    #[inline(never)]
    fn forget_old_values(&mut self) {
        let (head, tail) = (self.ring.head(), self.ring.tail());
        assert!(tail - head < 2 * LONGEST, "a window has too many events to count its distinct values");
        self.latest.retain(|_, latest| widened(*latest, tail) >= head);
        self.latest.shrink_to(6 * (self.count + LEAST_WASTE));
    }

    #[cfg(test)]
    pub(super) fn capacity(&self) -> usize {
        self.latest.capacity()
    }
}
