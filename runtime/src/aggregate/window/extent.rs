//! How far back a window reaches: by time or by count.

use super::Ring;
use crate::time::Tick;
use std::hint::select_unpredictable;

/// What a window covers at the current event.
pub trait Extent: Copy {
    /// What an entry must remember, to tell later whether it is still covered.
    type Stamp: Copy + Default;

    /// More entries than this seldom leave with one event.
    const USUALLY_LEAVING: u64;

    /// The current event's stamp.
    fn stamp(self) -> Self::Stamp;

    /// Whether a window with so many entries is sure to lose one as it gains one.
    fn is_full(self, len: usize) -> bool;

    /// The position of the oldest entry that is covered, given that it is at least `head`. The window ends before `tail`.
    /// `stamp` gives the stamps up to `current`, the position that has the current event's.
    fn head(self, head: u64, current: u64, tail: u64, stamp: impl Fn(u64) -> Self::Stamp) -> u64;
}

/// The latest so many events.
#[derive(Clone, Copy)]
pub struct Latest(u64);

impl Latest {
    /// A window holds the current event, whatever its count says.
    #[inline(always)]
    pub fn new<N: TryInto<u64> + PartialOrd + Default>(count: N) -> Self {
        Self(if count > N::default() { count.try_into().unwrap_or(u64::MAX) } else { 1 })
    }

    /// The last instant at which the window holds something.
    #[inline]
    pub fn end<K: Tick, V>(ring: &Ring<(), V>) -> Option<K> {
        (!ring.is_empty()).then_some(K::MAX)
    }
}

impl Extent for Latest {
    type Stamp = ();
    const USUALLY_LEAVING: u64 = 1;

    #[inline(always)]
    fn stamp(self) {}

    #[inline(always)]
    fn is_full(self, len: usize) -> bool {
        len as u64 == self.0
    }

    #[inline(always)]
    fn head(self, head: u64, _: u64, tail: u64, _: impl Fn(u64)) -> u64 {
        head.max(tail.saturating_sub(self.0))
    }
}

/// The events of a span that ends now.
#[derive(Clone, Copy)]
pub struct Since<K> {
    now: K,
    first: K,
}

impl<K: Tick> Since<K> {
    /// `now` is never less than it was for the window's earlier events.
    #[inline(always)]
    pub fn new(span: K, now: K) -> Self {
        Self { now, first: now.minus(span) }
    }

    /// The last instant at which the window holds something.
    #[inline]
    pub fn end<V>(ring: &Ring<K, V>, span: K) -> Option<K> {
        (!ring.is_empty()).then(|| ring.entry(ring.tail() - 1).0.plus(span))
    }
}

impl<K: Tick> Extent for Since<K> {
    type Stamp = K;
    const USUALLY_LEAVING: u64 = 4;

    #[inline(always)]
    fn stamp(self) -> K {
        self.now
    }

    #[inline(always)]
    fn is_full(self, _: usize) -> bool {
        false
    }

    #[inline(always)]
    fn head(self, mut head: u64, current: u64, _: u64, stamp: impl Fn(u64) -> K) -> u64 {
        // How many entries leave cannot be predicted, but they are seldom many. So the first few are bisected with no branch.
        for step in [2, 1] {
            head = select_unpredictable(
                stamp(if step == 1 { head } else { current.min(head + step - 1) }) < self.first,
                head + step,
                head,
            );
        }
        while stamp(head) < self.first {
            head += 1;
        }
        head
    }
}
