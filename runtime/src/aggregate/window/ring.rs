//! The queue under every window.

use super::Extent;
use std::ops::Range;

const LEAST_CAPACITY: usize = 4;
/// A ring shrinks once it is this many times too large.
const SLACK: usize = 8;

/// A queue whose entries keep their positions.
#[derive(Clone)]
pub struct Ring<K, V> {
    /// None, or a power of two.
    entries: Vec<(K, V)>,
    head: u64,
    tail: u64,
}

impl<K, V> Default for Ring<K, V> {
    #[inline]
    fn default() -> Self {
        Self { entries: Vec::new(), head: 0, tail: 0 }
    }
}

impl<K, V> Ring<K, V> {
    /// The position of the oldest entry.
    #[inline(always)]
    pub(super) fn head(&self) -> u64 {
        self.head
    }

    /// The position after the newest entry.
    #[inline(always)]
    pub(super) fn tail(&self) -> u64 {
        self.tail
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        (self.tail - self.head) as usize
    }

    /// Whether it has no entry.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.head == self.tail
    }

    #[inline(always)]
    pub(super) fn capacity(&self) -> usize {
        self.entries.len()
    }

    #[inline(always)]
    pub(super) fn entry(&self, position: u64) -> &(K, V) {
        &self.entries[position as usize & self.entries.len().wrapping_sub(1)]
    }

    #[inline(always)]
    pub(super) fn entry_mut(&mut self, position: u64) -> &mut (K, V) {
        let mask = self.entries.len().wrapping_sub(1);
        &mut self.entries[position as usize & mask]
    }
}

impl<K: Copy + Default, V: Default> Ring<K, V> {
    /// Adds the current event if it `fits`, and drops what the extent no longer covers. Returns the positions that left,
    /// whose values can be read until they are [released](Self::release).
    #[inline(always)]
    pub(super) fn slide(&mut self, extent: impl Extent<Stamp = K>, fits: bool, value: V) -> Range<u64> {
        let (head, current) = (self.head, self.tail);
        if let Some(len) = extent.full_len()
            && current - head == len
            && (len + 1..=len.saturating_mul(SLACK as u64)).contains(&(self.capacity() as u64))
        {
            *self.entry_mut(current) = (extent.stamp(), value);
            (self.head, self.tail) = (head + u64::from(fits), current + u64::from(fits));
            return head..self.head;
        } else if self.is_empty() & !fits && self.capacity() <= LEAST_CAPACITY {
            return head..head;
        }
        if self.len() >= self.capacity() || self.len() < self.capacity() / SLACK {
            self.resize();
        }
        // An event that does not fit is written too, as the end of the search, and is overwritten by the next.
        let (entries, tail) = (&mut self.entries[..], current + u64::from(fits));
        let mask = entries.len().checked_sub(1).expect("there is room");
        entries[current as usize & mask] = (extent.stamp(), value);
        let left = head..extent.head(head, current, tail, |position| entries[position as usize & mask].0);
        (self.head, self.tail) = (left.end, tail);
        left
    }

    /// Frees what the values own that have just left.
    #[inline(always)]
    pub(super) fn release(&mut self, left: Range<u64>) {
        if std::mem::needs_drop::<V>() {
            left.for_each(|position| self.entry_mut(position).1 = V::default());
        }
    }

    /// How many of the values that have just left pass a test. The first few are counted with no branch.
    #[inline(always)]
    pub(super) fn count<E: Extent>(&self, _: E, left: Range<u64>, passes: impl Fn(&V) -> bool) -> usize {
        if self.capacity() == 0 {
            return 0;
        }
        let usual = left.start..left.start + E::USUALLY_LEAVING;
        let one = |position: u64| usize::from(passes(&self.entry(position).1) & (position < left.end));
        usual.clone().map(one).sum::<usize>() + (usual.end..left.end).map(one).sum::<usize>()
    }

    #[cfg(feature = "serde")]
    pub(super) fn push(&mut self, stamp: K, value: V) {
        if self.len() >= self.capacity() {
            self.resize();
        }
        *self.entry_mut(self.tail) = (stamp, value);
        self.tail += 1;
    }

    /// Makes room for at least half as many entries again.
    #[cold]
    #[inline(never)]
    fn resize(&mut self) {
        let capacity = (self.len() * 3 / 2 + 1).next_power_of_two().max(LEAST_CAPACITY);
        let mut resized = Self { entries: std::iter::repeat_with(Default::default).take(capacity).collect(), ..*self };
        (self.head..self.tail)
            .for_each(|position| std::mem::swap(resized.entry_mut(position), self.entry_mut(position)));
        *self = resized;
    }
}
