//! A stable priority queue for items that come nearly sorted.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};

/// How far from the back an item is still inserted in place. Further back, a heap is cheaper than moving its followers.
const REACH: usize = 32;

/// Gives items back by key, and equal keys in arrival order: in O(1) each if they come nearly sorted, else O(log n).
///
/// An item goes to the heap only if `REACH` larger ones are in `sorted`. Those outlast it, so equal items that follow
/// it go to the heap too. Hence `sorted` wins ties, and is never empty before the heap is.
#[derive(Clone)]
pub(crate) struct Queue<K, T> {
    sorted: VecDeque<(K, T)>,
    stragglers: BinaryHeap<Straggler<K, T>>,
    arrivals: u64,
}

impl<K: Copy + Ord, T> Queue<K, T> {
    pub fn new() -> Self {
        Self { sorted: VecDeque::new(), stragglers: BinaryHeap::new(), arrivals: 0 }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.sorted.len() + self.stragglers.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    #[inline]
    pub fn first_key(&self) -> Option<K> {
        let first = self.sorted.front()?.0;
        Some(self.stragglers.peek().map_or(first, |straggler| first.min(straggler.key)))
    }

    #[inline]
    pub fn last_key(&self) -> Option<K> {
        Some(self.sorted.back()?.0)
    }

    /// The item comes from a closure so that it is built in place, not on the stack for the rare call's sake.
    #[inline(always)]
    pub fn insert(&mut self, key: K, item: impl FnOnce() -> T) {
        if self.last_key().is_none_or(|last| last <= key) {
            self.sorted.push_back((key, item()));
        } else {
            self.insert_earlier(key, item());
        }
    }

    fn insert_earlier(&mut self, key: K, item: T) {
        let len = self.sorted.len();
        if len >= REACH && self.sorted[len - REACH].0 > key {
            self.arrivals += 1;
            self.stragglers.push(Straggler { key, arrival: self.arrivals, item });
        } else {
            let larger = self.sorted.iter().rev().take_while(|(other, _)| *other > key).count();
            self.sorted.insert(len - larger, (key, item));
        }
    }

    /// Removes the first item, if its key is at most `limit`.
    #[inline(always)]
    pub fn pop_until(&mut self, limit: K) -> Option<T> {
        let first = self.sorted.front()?.0;
        match self.stragglers.peek() {
            Some(straggler) if straggler.key < first && straggler.key <= limit => self.pop_straggler(),
            _ if first <= limit => Some(self.sorted.pop_front()?.1),
            _ => None,
        }
    }

    #[inline(never)]
    fn pop_straggler(&mut self) -> Option<T> {
        Some(self.stragglers.pop()?.item)
    }
}

/// Ordered backwards, because the heap gives its greatest first.
#[derive(Clone)]
struct Straggler<K, T> {
    key: K,
    arrival: u64,
    item: T,
}

impl<K: Ord, T> Ord for Straggler<K, T> {
    fn cmp(&self, other: &Self) -> Ordering {
        (&other.key, other.arrival).cmp(&(&self.key, self.arrival))
    }
}

impl<K: Ord, T> PartialOrd for Straggler<K, T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<K, T> PartialEq for Straggler<K, T> {
    fn eq(&self, other: &Self) -> bool {
        self.arrival == other.arrival
    }
}

impl<K, T> Eq for Straggler<K, T> {}
