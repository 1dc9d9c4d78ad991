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

    pub fn len(&self) -> usize {
        self.in_order.len() + self.others.len()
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

    /// Removes what [`peek`](Self::peek) gives.
    #[inline(always)]
    pub fn pop(&mut self) {
        match self.others.peek() {
            Some(Reverse(other)) if self.in_order.front().is_none_or(|first| other < first) => _ = self.others.pop(),
            _ => _ = self.in_order.pop_front(),
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&E) -> bool) {
        self.in_order.retain(&keep);
        self.others.retain(|entry| keep(&entry.0));
    }
}
