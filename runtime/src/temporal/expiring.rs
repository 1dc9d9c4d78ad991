//! A table of lifetimes by key that forgets the ended ones in sweeps, at a constant amortised cost.

use super::look_up::Finder;
use super::timed::{Memory, Release};
use crate::Sink;
use crate::keyed::{Slot, Table};
use crate::processor::seldom;
use crate::time::{Tick, Time};
use std::hash::Hash;

/// The least work between two sweeps, so that a small table does not keep dropping and remaking its keys.
const MIN_WORK: usize = 8192;

/// How many lifetimes, keys or places are too few to be worth freeing in a hurry.
pub(super) const FEW: usize = 1024;

/// What one key remembers.
pub(super) trait Lifetimes<Tk> {
    /// Forgets what ended before `now`, and adds the last tick of each thing that is left. With none, the key goes.
    fn prune(&mut self, now: Tk, last_ticks: &mut Vec<Tk>);
}

#[derive(Clone)]
pub(super) struct Expiring<Tk, K, V> {
    pub table: Table<K, V>,
    finder: Finder,
    /// How much more may be added before the next sweep.
    credit: isize,
    /// Once the clock is past this, a sweep pays: half of what the last one left has ended. It is the first tick if the
    /// credit has run out.
    sweep_after: Tk,
    /// The end of the lifetimes that end, as far as they have been noted, or the first tick.
    end: Tk,
    /// With more credit than this, so much never ends that a sweep would not pay.
    idle_credit: isize,
}

impl<Tk: Tick, K, V> Default for Expiring<Tk, K, V> {
    fn default() -> Self {
        Self {
            table: Table::default(),
            finder: Finder::default(),
            credit: MIN_WORK as isize,
            sweep_after: Tk::MAX,
            end: Tk::ZERO,
            idle_credit: isize::MAX,
        }
    }
}

impl<Tk: Tick, K, V> Expiring<Tk, K, V> {
    /// Counts `work` things that were added or may have been freed, among them a lifetime through `last`.
    #[inline(always)]
    pub fn note(&mut self, work: usize, last: Tk) {
        self.end = self.end.max(last.wrapping_plus(Tk::ONE));
        self.credit -= work as isize;
        if self.credit < 0 {
            seldom();
            self.sweep_after = Tk::ZERO;
        }
    }

    #[inline(always)]
    pub fn needs_sweep(&self, now: Tk) -> bool {
        now > self.sweep_after
    }

    /// The last tick before a sweep is worth its while with no more events.
    #[inline]
    pub fn idle_until(&self) -> Tk {
        let is_worthwhile = self.end != Tk::ZERO && self.credit <= self.idle_credit;
        if is_worthwhile { self.end.minus(Tk::ONE) } else { Tk::MAX }
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.table.occupied().map(|slot| &self.table[slot].value)
    }
}

impl<Tk: Tick, K: Hash + Eq, V: Lifetimes<Tk>> Expiring<Tk, K, V> {
    #[inline(always)]
    pub fn find(&mut self, key: &K) -> Option<Slot> {
        self.finder.find(&mut self.table, key)
    }

    #[inline(always)]
    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        let slot = self.find(key)?;
        Some(&mut self.table[slot].value)
    }

    #[inline(always)]
    pub fn find_or_add(&mut self, key: K) -> Slot
    where
        V: Default,
    {
        self.find(&key).unwrap_or_else(|| {
            seldom();
            self.add(key, V::default())
        })
    }

    #[inline(never)]
    pub fn add(&mut self, key: K, value: V) -> Slot {
        self.note(1, Tk::MAX);
        self.table.insert(self.table.hash(|hasher| key.hash(hasher)), key, value)
    }

    #[inline(always)]
    pub fn sweep_if_due(&mut self, now: Tk) {
        if self.needs_sweep(now) {
            self.sweep(now);
        }
    }

    /// Returns whether the keys have moved to other slots.
    #[cold]
    pub fn sweep(&mut self, now: Tk) -> bool {
        let (mut last_ticks, keys_before) = (Vec::new(), self.table.len());
        for slot in 0..self.table.slots() {
            if self.table.is_occupied(slot) {
                let known = last_ticks.len();
                self.table[slot].value.prune(now, &mut last_ticks);
                if last_ticks.len() == known {
                    self.table.remove(slot);
                }
            }
        }
        // A steady stream fills the table as far again, so it keeps that room.
        let needed = if self.credit < 0 && keys_before <= 2 * MIN_WORK { keys_before + FEW } else { self.table.len() };
        let compacts = self.table.slots() > 4 * needed;
        if compacts {
            self.table.compact(|_, _| true);
        }
        let left = last_ticks.len();
        let open = last_ticks.iter().filter(|&&last| last == Tk::MAX).count();
        self.end = last_ticks.iter().map(|last| last.wrapping_plus(Tk::ONE)).max().unwrap_or(Tk::ZERO);
        self.sweep_after = if left > MIN_WORK { *last_ticks.select_nth_unstable(left / 2).1 } else { Tk::MAX };
        self.credit = left.max(MIN_WORK) as isize;
        self.idle_credit = self.credit + (left - open) as isize - (open / 4) as isize;
        compacts
    }
}

/// For an operator whose lifetimes bring no output when they end.
impl<T: Time, K: Hash + Eq, V: Lifetimes<T::Tick>> Memory<T> for Expiring<T::Tick, K, V> {
    fn fresh(&self) -> Self {
        Self::default()
    }

    #[inline]
    fn tidy(&mut self, now: T::Tick) {
        if now > self.idle_until() {
            self.sweep(now);
        }
    }

    #[inline]
    fn quiet_until(&self) -> T::Tick {
        self.idle_until()
    }
}

impl<T: Time, K: Hash + Eq, V: Lifetimes<T::Tick>, Output> Release<T, Output> for Expiring<T::Tick, K, V> {
    #[inline(always)]
    fn catch_up(&mut self, now: T::Tick, _: &mut impl Sink<Output>) {
        self.sweep_if_due(now);
    }

    fn flush(self, _: &mut impl Sink<Output>) {}
}
