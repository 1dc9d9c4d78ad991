//! Items in order of time, and at equal times in order of arrival.
//!
//! Deadlines of one span arrive in order, so each span gets a plain queue. Only what fits none goes into a tree.

use crate::time::Tick;
use std::collections::{BTreeMap, VecDeque};

const QUEUES: usize = 4;
const LOOKED_AT: usize = 8;
const SIFTED: usize = 256;

/// An item goes into the first queue that it keeps sorted. So of two with one time, the later is never in an earlier queue.
#[derive(Clone)]
pub struct Deadlines<T, V> {
    /// The earliest time of all, or the last tick.
    first: T,
    queues: [VecDeque<(T, V)>; QUEUES],
    tree: BTreeMap<(T, u64), V>,
    arrivals: u64,
    /// How many items are not in the first queue.
    others: usize,
}

impl<T: Tick, V> Default for Deadlines<T, V> {
    fn default() -> Self {
        Self { first: T::MAX, queues: Default::default(), tree: BTreeMap::new(), arrivals: 0, others: 0 }
    }
}

impl<T: Tick, V> Deadlines<T, V> {
    #[inline]
    pub fn len(&self) -> usize {
        self.queues[0].len() + self.others
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The earliest time, or the last tick if it is empty.
    #[inline(always)]
    pub fn first(&self) -> T {
        self.first
    }

    #[inline(always)]
    pub fn push(&mut self, due: T, item: V) {
        self.push_if(true, due, item);
    }

    /// Pushes the item and takes it back unless it is wanted, which needs no branch.
    #[inline(always)]
    pub fn push_if(&mut self, is_wanted: bool, due: T, item: V) {
        self.first = self.first.min(std::hint::select_unpredictable(is_wanted, due, T::MAX));
        let len = self.queues[0].len();
        let queue = &mut self.queues[0];
        if self.others == 0 && queue.back().is_none_or(|last| last.0 <= due) {
            queue.push_back((due, item));
            queue.truncate(len + usize::from(is_wanted));
        } else if is_wanted {
            self.push_anywhere(due, item);
        }
    }

    #[inline(never)]
    fn push_anywhere(&mut self, due: T, item: V) {
        let fits = |queue: &VecDeque<(T, V)>| queue.back().is_none_or(|last| last.0 <= due);
        let place = self.queues.iter().position(fits);
        self.others += usize::from(place != Some(0));
        match place {
            Some(place) => self.queues[place].push_back((due, item)),
            None => {
                self.arrivals += 1;
                self.tree.insert((due, self.arrivals), item);
            }
        }
    }

    /// The earliest item.
    #[inline]
    pub fn peek(&self) -> Option<(T, &V)> {
        let queued = self.queues.iter().find_map(|queue| queue.front().filter(|item| item.0 == self.first));
        Some((self.first, queued.map(|item| &item.1).or_else(|| self.tree.values().next())?))
    }

    /// Takes the earliest item.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<(T, V)> {
        if self.others != 0 {
            return self.pop_anywhere();
        }
        let item = self.queues[0].pop_front();
        self.first = self.queues[0].front().map_or(T::MAX, |next| next.0);
        item
    }

    #[inline(never)]
    fn pop_anywhere(&mut self) -> Option<(T, V)> {
        let place = self.queues.iter().position(|queue| queue.front().is_some_and(|item| item.0 == self.first));
        self.others -= usize::from(place != Some(0));
        let item = match place {
            Some(place) => self.queues[place].pop_front(),
            None => self.tree.pop_first().map(|((due, _), item)| (due, item)),
        };
        let fronts = self.queues.iter().filter_map(|queue| Some(queue.front()?.0));
        self.first = fronts.chain(self.tree.first_key_value().map(|(key, _)| key.0)).min().unwrap_or(T::MAX);
        item
    }

    /// Takes the earliest item, if its time is before `now`.
    #[inline(always)]
    pub fn pop_before(&mut self, now: T) -> Option<(T, V)> {
        if self.first < now { self.pop() } else { None }
    }

    /// Drops items before `now` that are not wanted, with no branch on that. It may leave some.
    #[inline(always)]
    pub fn retain_before(&mut self, now: T, is_wanted: impl Fn(T, V) -> bool)
    where
        V: Copy,
    {
        let queue = &mut self.queues[0];
        if self.others != 0 {
            return;
        }
        let items = queue.as_mut_slices().0;
        let due = items.iter().take(SIFTED).take_while(|item| item.0 < now).count();
        // Were the items moved at once, each look would have to wait for the one before.
        let mut are_wanted = [false; SIFTED];
        for (wanted, &(time, item)) in are_wanted.iter_mut().zip(&items[..due]) {
            *wanted = is_wanted(time, item);
        }
        let mut dropped = due;
        for place in (0..due).rev() {
            items[dropped - 1] = items[place];
            dropped -= usize::from(are_wanted[place]);
        }
        queue.drain(..dropped);
        self.first = queue.front().map_or(T::MAX, |next| next.0);
    }

    /// The earliest time of an item that `counts`. It looks at only a few, so it may give that of one that does not.
    pub fn first_where(&self, counts: impl Fn(T, &V) -> bool) -> T {
        let first = |items: &mut dyn Iterator<Item = (T, &V)>| {
            items
                .enumerate()
                .find(|&(index, (due, item))| index == LOOKED_AT || counts(due, item))
                .map(|(_, (due, _))| due)
        };
        let queues = self.queues.iter().map(|queue| first(&mut queue.iter().map(|(due, item)| (*due, item))));
        queues.chain([first(&mut self.tree.iter().map(|(key, item)| (key.0, item)))]).flatten().min().unwrap_or(T::MAX)
    }

    /// An item that has about so many before it, for a prefetch.
    #[inline(always)]
    pub fn upcoming(&self, distance: usize) -> Option<&V> {
        self.queues[0].get(distance).map(|item| &item.1)
    }

    /// Every item, in the order in which they would be taken.
    #[cfg(feature = "serde")]
    pub fn in_order(&self) -> Vec<(T, &V)> {
        let queued = self.queues.iter().flatten().map(|(due, item)| (*due, item));
        let mut all: Vec<_> = queued.chain(self.tree.iter().map(|((due, _), item)| (*due, item))).collect();
        all.sort_by_key(|(due, _)| *due);
        all
    }

    /// Makes room for so many items in all.
    pub fn reserve(&mut self, items: usize) {
        self.queues[0].reserve(items.saturating_sub(self.queues[0].len()));
    }

    /// Gives back the room that a burst took, down to `reserved` items.
    pub fn shrink(&mut self, reserved: usize) {
        for queue in self.queues.iter_mut().filter(|queue| queue.capacity() > 8 * queue.len().max(reserved).max(128)) {
            queue.shrink_to(reserved.max(2 * queue.len()));
        }
    }

    /// Drops every item, and keeps the room.
    pub fn clear(&mut self) {
        self.queues.iter_mut().for_each(VecDeque::clear);
        self.tree.clear();
        (self.first, self.others) = (T::MAX, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unwanted_items_before_a_time_are_dropped() {
        let mut deadlines = Deadlines::<u64, u64>::default();
        (0..10).for_each(|due| deadlines.push(due, due));
        deadlines.retain_before(7, |_, item| item % 3 == 2);
        assert_eq!(deadlines.first(), 2);
        assert!(std::iter::from_fn(|| deadlines.pop()).map(|(_, item)| item).eq([2, 5, 7, 8, 9]));
    }

    #[test]
    fn items_come_by_time_and_then_by_arrival() {
        let (mut deadlines, mut sorted, mut random) = (Deadlines::<u64, u32>::default(), Vec::new(), 1_u32);
        for arrival in 0..20_000 {
            random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let due = u64::from(arrival / 16 + (random >> 16) % 12);
            if random >> 31 == 0 {
                deadlines.push(due, arrival);
                sorted.insert(sorted.partition_point(|item: &(u64, u32)| item.0 <= due), (due, arrival));
            } else {
                assert_eq!(deadlines.pop(), (!sorted.is_empty()).then(|| sorted.remove(0)));
            }
            assert_eq!(
                (deadlines.len(), deadlines.first()),
                (sorted.len(), sorted.first().map_or(u64::MAX, |item| item.0))
            );
        }
    }
}
