//! A priority queue for entries that mostly arrive in order, as the ends of equally long lifetimes do.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

#[derive(Clone, Debug)]
pub struct Timers<E> {
    in_order: VecDeque<E>,
    others: BinaryHeap<Reverse<E>>,
}

impl<E: Ord + Copy> Timers<E> {
    pub fn new() -> Self {
        Self { in_order: VecDeque::new(), others: BinaryHeap::new() }
    }

    #[inline(always)]
    pub fn push(&mut self, entry: E) {
        match self.in_order.back() {
            Some(latest) if entry < *latest => self.others.push(Reverse(entry)),
            _ => self.in_order.push_back(entry),
        }
    }

    #[inline(always)]
    pub fn peek(&self) -> Option<E> {
        match (self.in_order.front(), self.others.peek()) {
            (Some(&first), Some(&Reverse(other))) => Some(first.min(other)),
            (first, other) => first.copied().or(other.map(|other| other.0)),
        }
    }

    /// Removes the least entry, if it is due.
    #[inline(always)]
    pub fn pop_if(&mut self, is_due: impl FnOnce(E) -> bool) -> Option<E> {
        let least = self.peek().filter(|&least| is_due(least))?;
        if self.others.peek() == Some(&Reverse(least)) {
            self.others.pop();
        } else {
            self.in_order.pop_front();
        }
        Some(least)
    }

    /// Drops the entries that are no longer needed, once they must far outnumber the `at_most` that are.
    #[inline(always)]
    pub fn clear_spent(&mut self, at_most: usize, is_needed: impl Fn(&E) -> bool) {
        if self.in_order.len() + self.others.len() > 2 * at_most + 1024 {
            self.in_order.retain(&is_needed);
            self.others.retain(|entry| is_needed(&entry.0));
        }
    }
}

impl<E: Ord> FromIterator<E> for Timers<E> {
    #[cold]
    fn from_iter<I: IntoIterator<Item = E>>(entries: I) -> Self {
        Self { in_order: VecDeque::new(), others: entries.into_iter().map(Reverse).collect() }
    }
}
