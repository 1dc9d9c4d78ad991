//! Events and punctuation that wait for their time.

use super::queue::Queue;
use crate::Sink;
use crate::time::{Tick, Time};

const DEFAULT_LIMIT: usize = 1_000_000;

#[derive(Clone)]
enum Entry<E> {
    Event(E),
    /// An event and the punctuation after it, which are sorted as one.
    Match(E),
    Punctuation,
}

/// Releases what it holds in time order, and equal times in arrival order. Its owner enforces the limit.
#[derive(Clone)]
pub(super) struct Buffer<K, E> {
    queue: Queue<K, Entry<E>>,
    matches: usize,
    pub limit: usize,
}

impl<K: Tick, E> Buffer<K, E> {
    pub fn new() -> Self {
        Self { queue: Queue::new(), matches: 0, limit: DEFAULT_LIMIT }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn len(&self) -> usize {
        self.queue.len() + self.matches
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// When a clock that runs `lag` ticks ahead of the releases brings work: the first release, or the deadline of the
    /// operator behind the buffer.
    pub fn deadline<T: Time<Tick = K>>(&self, behind: Option<T>, lag: u128) -> Option<T> {
        let due = self.queue.first_key().into_iter().chain(behind.map(T::to_tick)).min()?;
        let tick = due.into().checked_add(lag).filter(|&tick| tick <= K::MAX.into())?;
        T::from_tick(K::narrow(tick))
    }

    /// The place behind all that is held, for what has no time of its own.
    pub fn last_tick(&self) -> K {
        self.queue.last_key().unwrap_or(K::ZERO)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn hold(&mut self, tick: K, event: impl FnOnce() -> E) {
        self.queue.insert(tick, || Entry::Event(event()));
    }

    #[inline]
    pub fn hold_match(&mut self, tick: K, event: E) {
        self.matches += 1;
        self.queue.insert(tick, || Entry::Match(event));
    }

    pub fn hold_punctuation(&mut self, tick: K) {
        self.queue.insert(tick, || Entry::Punctuation);
    }

    /// Releases everything up to and including `tick`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn release_until(&mut self, tick: K, sink: &mut impl Sink<E>) {
        while let Some(entry) = self.queue.pop_until(tick) {
            self.deliver(entry, sink);
        }
    }

    /// Releases the oldest, whatever their time, until the rest are within the limit.
    pub fn release_excess(&mut self, sink: &mut impl Sink<E>) {
        while self.len() > self.limit
            && let Some(entry) = self.queue.pop_until(K::MAX)
        {
            self.deliver(entry, sink);
        }
    }

    /// Releases everything, and frees the memory.
    pub fn release_all(&mut self, sink: &mut impl Sink<E>) {
        self.release_until(K::MAX, sink);
        self.queue = Queue::new();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deliver(&mut self, entry: Entry<E>, sink: &mut impl Sink<E>) {
        let is_punctuated = !matches!(entry, Entry::Event(_));
        self.matches -= usize::from(matches!(entry, Entry::Match(_)));
        if let Entry::Event(event) | Entry::Match(event) = entry {
            sink.emit(event);
        }
        if is_punctuated {
            sink.emit_punctuation();
        }
    }
}
