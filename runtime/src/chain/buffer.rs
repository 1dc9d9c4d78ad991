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

/// Gives back what it holds in time order, and equal times in arrival order. Its owner enforces the limit.
#[derive(Clone)]
pub(super) struct Buffer<K, E> {
    pub(super) items: Deadlines<K, Item<E>>,
    /// The latest tick of all that is held.
    last: K,
}

impl<K: Tick, E> Default for Buffer<K, E> {
    fn default() -> Self {
        Self { items: Deadlines::default(), last: K::ZERO }
    }
}

impl<K: Tick, E> Buffer<K, E> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    #[inline(always)]
    pub fn first(&self) -> Option<K> {
        (!self.is_empty()).then(|| self.items.first())
    }

    #[inline(always)]
    pub fn hold(&mut self, tick: K, item: Item<E>) {
        self.last = if self.is_empty() { tick } else { self.last.max(tick) };
        self.items.push(tick, item);
    }

    /// Puts something that has no time of its own behind all that is held.
    pub fn hold_last(&mut self, item: Item<E>) {
        self.hold(if self.is_empty() { K::ZERO } else { self.last }, item);
    }

    /// The first item, if its tick is at most `tick`.
    #[inline(always)]
    pub fn peek_until(&self, tick: K) -> Option<(K, &Item<E>)> {
        if self.items.first() > tick { None } else { self.items.peek() }
    }

    /// Takes the first item, if its tick is at most `tick`.
    #[inline(always)]
    pub fn pop_until(&mut self, tick: K) -> Option<(K, Item<E>)> {
        if self.items.first() > tick {
            return None;
        }
        if self.len() % 256 == 255 {
            self.items.shrink(0);
        }
        self.items.pop()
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
