//! Windows that count or list their events.

use super::{Extent, Ring};

/// What has left a window is cleared out once there is this much of it, and more than of what is still in.
const LEAST_WASTE: usize = 32;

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
        let left = self.ring.slide(extent, fits, value.is_some());
        self.count -= self.ring.count(extent, left, |&has_value| has_value);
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
