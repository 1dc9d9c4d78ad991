//! How far back a window reaches: by time or by count.

use super::Ring;
use crate::time::Tick;

/// What a window covers at the current event.
pub trait Extent: Copy {
    /// What an entry must remember, to tell later whether it is still covered.
    type Stamp: Copy + Default;

    /// More entries than this seldom leave with one event.
    const USUALLY_LEAVING: u64;

    /// The current event's stamp.
    fn stamp(self) -> Self::Stamp;

    /// How many entries a window has that is sure to lose one as it gains one.
    fn full_len(self) -> Option<u64>;

    /// The position of the oldest entry that is covered, given that it is at least `head`. The window ends before `tail`.
    /// `stamp` gives the stamps up to `current`, the position that has the current event's.
    fn head(self, head: u64, current: u64, tail: u64, stamp: impl Fn(u64) -> Self::Stamp) -> u64;
}

/// The latest so many events.
#[derive(Clone, Copy)]
pub struct Latest(pub(super) u64);

impl Latest {
    /// A window holds the current event, whatever its count says.
    #[inline(always)]
    pub fn new<N: TryInto<u64> + PartialOrd + Default>(count: N) -> Self {
        Self(if count > N::default() { count.try_into().unwrap_or(u64::MAX) } else { 1 })
    }
}

impl Extent for Latest {
    type Stamp = ();
    const USUALLY_LEAVING: u64 = 1;

    #[inline(always)]
    fn stamp(self) {}

    #[inline(always)]
    fn full_len(self) -> Option<u64> {
        Some(self.0)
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
    fn full_len(self) -> Option<u64> {
        None
    }

    #[inline(always)]
    fn head(self, mut head: u64, current: u64, _: u64, stamp: impl Fn(u64) -> K) -> u64 {
        // How many entries leave cannot be predicted, but they are seldom many. So the first few are counted with no branch.
        if current - head >= Self::USUALLY_LEAVING {
            let left: u64 = (0..Self::USUALLY_LEAVING).map(|step| u64::from(stamp(head + step) < self.first)).sum();
            head += left;
            if left < Self::USUALLY_LEAVING {
                return head;
            }
        }
        while stamp(head) < self.first {
            head += 1;
        }
        head
    }
}
