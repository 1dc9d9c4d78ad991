//! Points into a signal: each is left open, then clipped by the next.

use super::{ClipDuration, Interval, clip_duration};
use crate::time::{Tick, Time};
use crate::{Error, Keyed, Operator, Sink};
use std::hash::{Hash, Hasher};

/// Makes each event last until the next of its key that starts later. The last stays open, and leaves at `finish`.
///
/// It holds one event for each key, or all that share the key's latest start. An event costs one look-up.
pub fn to_signal<T: Time, P: Clone, K, F: Fn(&P) -> K + Clone>(key: F) -> ToSignal<T, P, K, F> {
    ToSignal { clip: clip_duration(key.clone(), key) }
}

/// The operator that [`to_signal`] returns.
#[derive(Clone, Debug)]
pub struct ToSignal<T: Time, P, K, F = fn(&P) -> K> {
    clip: ClipDuration<T, P, P, K, F, F>,
}

impl<T: Time, P: Clone, K: Hash + Eq, F: Fn(&P) -> K> ToSignal<T, P, K, F> {
    builder!(with_max_jump: clip.pending.clock);
    builder!(with_max_delay: clip.pending);

    /// How many events it holds.
    pub fn held(&self) -> usize {
        self.clip.held()
    }
}

impl<T: Time, P: Clone, K: Hash + Eq, F: Fn(&P) -> K> Operator for ToSignal<T, P, K, F> {
    takes_intervals!(P);
    type Output = Interval<T, P>;

    #[inline(always)]
    fn push_to(&mut self, event: &Interval<T, P>, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.clip.push_both(Interval { last: Tick::MAX, ..event.clone() }, sink)
    }

    fn advance_clock_to(&mut self, time: T, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.clip.advance_clock_to(time, sink)
    }

    fn finish_to(&mut self, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.clip.finish_to(sink)
    }

    fn next_deadline(&self) -> Option<T> {
        self.clip.next_deadline()
    }

    #[inline]
    fn output_floor(&mut self) -> Option<T> {
        self.clip.output_floor()
    }
}

impl<T: Time, P: Clone, K: Hash + Eq, F: Fn(&P) -> K> Keyed for ToSignal<T, P, K, F> {
    fn hash_key(&self, event: &Interval<T, P>, hasher: &mut impl Hasher) {
        (self.clip.keys.left)(&event.payload).hash(hasher);
    }
}
