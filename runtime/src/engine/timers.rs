//! Wakes partitions when they may have a deadline.
//!
//! A partition has one timer, which may be early but is never late. An event sets it a fixed span ahead, so those
//! timers arrive in order and need only a queue; a timer that is set again when it fires goes into a heap.
//!
//! Where every deadline is one span after an event, each such event adds a timer instead, and the queue is enough.

use super::index::Slot;
use crate::plan::push_if;
use crate::time::Tick;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const SIFTED_AT_ONCE: usize = 64;

/// The serial number orders equal ticks, and tells a timer from the one that replaced it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timer<T> {
    tick: T,
    serial: u32,
    slot: u32,
}

#[derive(Clone, Default)]
pub struct Timers<T: Ord> {
    /// The queue begins at `head`. Unlike a `VecDeque`, a `Vec` can take back a push without a branch.
    queue: Vec<Timer<T>>,
    head: usize,
    /// Up to here, the queue has been sifted.
    sifted: usize,
    heap: BinaryHeap<Reverse<Timer<T>>>,
    /// Each partition's current tick and serial number.
    current: Vec<(T, u32)>,
    serial: u32,
    /// How many timers the last renewal left.
    renewed: usize,
}

impl<T: Tick> Timers<T> {
    /// Makes sure that the partition is woken once the clock is past `tick`, which is no earlier than in any call before.
    #[inline(always)]
    pub fn set_in_order(&mut self, slot: Slot, tick: T) {
        if self.current.get(slot).is_none_or(|current| tick < current.0) {
            let timer = self.replace(slot, tick);
            self.queue.push(timer);
        }
    }

    /// Adds a timer for an event, if it set a deadline, without a branch.
    #[inline(always)]
    pub fn add_if(&mut self, is_needed: bool, slot: Slot, tick: T) {
        push_if(&mut self.queue, is_needed, Timer { tick, serial: 0, slot: slot as u32 });
    }

    /// Whether so many timers may have lost their deadline that looking at all `partitions` for the others pays.
    pub fn is_bloated(&self, partitions: usize) -> bool {
        self.queue.len() - self.head > 2 * (self.renewed + partitions) + 1024
    }

    /// Replaces the timers of events.
    pub fn renew(&mut self, mut timers: Vec<(T, Slot)>) {
        timers.retain(|(tick, _)| *tick != T::MAX);
        timers.sort_unstable();
        self.queue.clear();
        (self.head, self.sifted) = (0, 0);
        self.queue.shrink_to(4 * timers.len() + 8192);
        self.queue.extend(timers.iter().map(|&(tick, slot)| Timer { tick, serial: 0, slot: slot as u32 }));
        self.renewed = timers.len();
    }

    /// Sets the timer of a partition that has none.
    #[inline]
    pub fn set(&mut self, slot: Slot, tick: T) {
        if tick != T::MAX {
            let timer = self.replace(slot, tick);
            self.heap.push(Reverse(timer));
        }
    }

    #[inline]
    fn replace(&mut self, slot: Slot, tick: T) -> Timer<T> {
        if slot >= self.current.len() {
            self.current.resize(slot + 1, (T::MAX, 0));
        }
        if self.heap.len() > 2 * self.current.len() + 64 {
            self.heap.retain(|Reverse(timer)| self.current[timer.slot as Slot] == (timer.tick, timer.serial));
        }
        self.serial = self.serial.wrapping_add(1);
        self.current[slot] = (tick, self.serial);
        Timer { tick, serial: self.serial, slot: slot as u32 }
    }

    /// The first timer's tick, or the last tick.
    #[inline(always)]
    pub fn first(&self) -> T {
        let queued = self.queue.get(self.head).map_or(T::MAX, |timer| timer.tick);
        self.heap.peek().map_or(queued, |Reverse(timer)| timer.tick.min(queued))
    }

    /// Drops the timers at the queue's front that are no longer needed, a batch at a time and without a branch: most
    /// deadlines are gone before their time. Returns how many it dropped.
    #[inline]
    pub fn sift(&mut self, is_needed: impl Fn(Slot, T) -> bool) -> usize {
        let head = self.head;
        while self.sifted <= self.head && self.head < self.queue.len() {
            // The younger a timer, the likelier that it is needed now and not when it is due.
            self.sifted = self.head + (self.queue.len() - self.head).div_ceil(4).min(SIFTED_AT_ONCE);
            let front = &mut self.queue[self.head..self.sifted];
            let mut dropped = front.len();
            for place in (0..front.len()).rev() {
                let timer = front[place];
                front[dropped - 1] = timer;
                dropped -= usize::from(is_needed(timer.slot as Slot, timer.tick));
            }
            self.head += dropped;
        }
        self.head - head
    }

    #[inline(always)]
    fn pop_queue(&mut self) -> Timer<T> {
        let timer = self.queue[self.head];
        self.head += 1;
        if self.head > self.queue.len() / 2 + 64 {
            self.drop_popped();
        }
        timer
    }

    #[cold]
    fn drop_popped(&mut self) {
        self.sifted = self.sifted.saturating_sub(self.head);
        self.queue.drain(..std::mem::take(&mut self.head));
        if self.queue.capacity() > 8 * self.queue.len() + 8192 {
            self.queue.shrink_to(4 * self.queue.len());
        }
    }

    /// Takes the first timer that `now` is past.
    #[inline]
    pub fn pop_due(&mut self, now: T, is_per_event: bool) -> Option<(Slot, T)> {
        if is_per_event {
            self.queue.get(self.head).filter(|timer| timer.tick < now)?;
            let timer = self.pop_queue();
            return Some((timer.slot as Slot, timer.tick));
        }
        while self.first() < now {
            let is_in_heap =
                self.heap.peek().is_some_and(|timer| self.queue.get(self.head).is_none_or(|front| timer.0 < *front));
            let timer = if is_in_heap { self.heap.pop()?.0 } else { self.pop_queue() };
            let current = &mut self.current[timer.slot as Slot];
            if *current == (timer.tick, timer.serial) {
                current.0 = T::MAX;
                return Some((timer.slot as Slot, timer.tick));
            }
        }
        None
    }

    /// A bound on the first deadline, given each partition's own. It is exact unless very many timers are early.
    pub fn first_deadline(&self, deadline_of: impl Fn(Slot) -> T) -> T {
        const PATIENCE: usize = 64;
        let exact = |timer: &Timer<T>| deadline_of(timer.slot as Slot);
        let mut first = match self.heap.peek() {
            Some(Reverse(timer)) if self.heap.len() > PATIENCE => timer.tick,
            _ => self.heap.iter().map(|timer| exact(&timer.0)).min().unwrap_or(T::MAX),
        };
        for (index, timer) in self.queue[self.head..].iter().enumerate() {
            if timer.tick >= first {
                break;
            }
            first = first.min(if index < PATIENCE { exact(timer) } else { timer.tick });
        }
        first
    }

    /// Follows the partitions to their new slots; `kept` lists the old slot of each.
    pub fn follow(&mut self, kept: &[Slot]) {
        let current: Vec<_> = kept.iter().map(|&old| self.current.get(old).copied().unwrap_or((T::MAX, 0))).collect();
        let timers = (0..).zip(&current).map(|(slot, &(tick, serial))| Reverse(Timer { tick, serial, slot }));
        self.heap = timers.filter(|timer| timer.0.tick != T::MAX).collect();
        (self.queue, self.head) = (Vec::new(), 0);
        self.current = current;
    }
}
