//! Events and punctuation that wait for their time.

use crate::keyed::Deadlines;
use crate::time::{Tick, Time};
use crate::{Error, Progress};

pub(super) const DEFAULT_LIMIT: usize = 1_000_000;

#[derive(Clone)]
pub(super) enum Item<E> {
    Event(E),
    Punctuation,
}

/// An item that is out of order goes into its place, if that moves fewer bytes than this.
const NEAR_BYTES: usize = 4096;

/// Gives back what it holds in time order, and equal times in arrival order. Its owner enforces the limit.
#[derive(Clone)]
pub(super) struct Buffer<K, E> {
    /// The places before `taken` are spent.
    sorted: Vec<(K, Item<E>)>,
    taken: usize,
    /// The items that came too far out of order. Each is before the last of `sorted`, and after those of its own tick.
    far: Deadlines<K, Item<E>>,
}

impl<K: Tick, E> Default for Buffer<K, E> {
    fn default() -> Self {
        Self { sorted: Vec::new(), taken: 0, far: Deadlines::default() }
    }
}

impl<K: Tick, E> Buffer<K, E> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.sorted.len() - self.taken + self.far.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.sorted.len() == self.taken
    }

    #[inline(always)]
    pub fn first(&self) -> Option<K> {
        Some(self.sorted.get(self.taken)?.0.min(self.far.first()))
    }

    #[inline(always)]
    pub fn hold(&mut self, tick: K, item: Item<E>) {
        let (held, near) = (&self.sorted[self.taken..], NEAR_BYTES.div_ceil(size_of::<(K, Item<E>)>()));
        if held.last().is_none_or(|last| last.0 <= tick) {
            self.sorted.push((tick, item));
        } else if held.iter().nth_back(near).is_some_and(|other| other.0 > tick) {
            self.far.push(tick, item);
        } else {
            let later = held.iter().rev().take_while(|other| other.0 > tick).count();
            self.sorted.insert(self.sorted.len() - later, (tick, item));
        }
    }

    /// Puts something that has no time of its own behind all that is held.
    pub fn hold_last(&mut self, item: Item<E>) {
        self.hold(self.sorted[self.taken..].last().map_or(K::ZERO, |last| last.0), item);
    }

    /// The first item, if its tick is at most `tick`.
    #[inline(always)]
    pub fn peek_until(&self, tick: K) -> Option<(K, &Item<E>)> {
        match self.sorted.get(self.taken)? {
            (first, _) if self.far.first() < *first => self.far.peek().filter(|first| first.0 <= tick),
            (first, item) => (*first <= tick).then_some((*first, item)),
        }
    }

    /// Takes the first item, if its tick is at most `tick`.
    #[inline(always)]
    pub fn pop_until(&mut self, tick: K) -> Option<(K, Item<E>)> {
        let (first, item) = self.sorted.get_mut(self.taken)?;
        if self.far.first() < *first {
            return self.far.pop_before(tick.plus(K::ONE));
        }
        let popped = (*first <= tick).then(|| (*first, std::mem::replace(item, Item::Punctuation)))?;
        self.taken += 1;
        if self.taken > self.sorted.len() / 2 + 2 {
            self.free_spent();
        }
        Some(popped)
    }

    /// Every item, in the order in which they would be taken.
    #[cfg(feature = "serde")]
    pub fn in_order(&self) -> Vec<(K, &Item<E>)> {
        let sorted = self.sorted[self.taken..].iter().map(|(tick, item)| (*tick, item));
        let mut all: Vec<_> = sorted.chain(self.far.in_order()).collect();
        all.sort_by_key(|(tick, _)| *tick);
        all
    }

    #[inline(never)]
    fn free_spent(&mut self) {
        self.sorted.drain(..std::mem::take(&mut self.taken));
        self.sorted.shrink_to(8 * self.sorted.len().max(128));
        self.far.shrink(0);
    }
}

#[inline(always)]
pub(super) fn check_room(held: usize, limit: usize) -> Result<(), Error> {
    if held < limit { Ok(()) } else { Err(Error::BufferFull { limit, progress: Progress::default() }) }
}

/// The time at which a clock that trails by `lag` ticks reaches `tick`.
pub(super) fn delayed<T: Time>(tick: T::Tick, lag: u128) -> Option<T> {
    let tick = tick.into().checked_add(lag).filter(|&tick| tick <= T::Tick::MAX.into())?;
    T::from_tick(Tick::narrow(tick))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_come_by_time_and_then_by_arrival_however_far_out_of_order() {
        let (mut buffer, mut sorted, mut rng) = (Buffer::default(), Vec::new(), fastrand::Rng::with_seed(1));
        let mut most_far = 0;
        for arrival in 0..40_000_u64 {
            // It fills and empties by turns.
            if rng.u32(..10) < if arrival / 2_000 % 2 == 0 { 7 } else { 2 } {
                let tick = arrival / 64 + rng.u64(..12);
                buffer.hold(tick, Item::Event(arrival));
                sorted.insert(sorted.partition_point(|item: &(u64, u64)| item.0 <= tick), (tick, arrival));
            } else {
                let until = (arrival / 64).saturating_add_signed(rng.i64(-4..30));
                let expected = sorted.first().is_some_and(|item| item.0 <= until).then(|| sorted.remove(0));
                let plain = |(tick, item)| if let Item::Event(arrival) = item { Some((tick, arrival)) } else { None };
                assert_eq!(buffer.peek_until(until).and_then(|(tick, item)| plain((tick, item.clone()))), expected);
                assert_eq!(buffer.pop_until(until).and_then(plain), expected);
            }
            assert_eq!((buffer.len(), buffer.first()), (sorted.len(), sorted.first().map(|item| item.0)));
            most_far = buffer.far.len().max(most_far);
        }
        assert!(most_far > 100);
    }
}
