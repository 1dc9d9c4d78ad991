//! Points into a signal: `alter_duration`, then `clip_duration` against itself.

use super::{AlterDuration, ClipDuration, Forever, Interval, alter_duration, clip_duration};
use crate::time::Time;
use crate::{Error, Keyed, Operator, Sink};
use std::hash::{Hash, Hasher};

/// Makes each event last until the next of its key that starts later. The last stays open, and leaves at `finish`.
///
/// It holds one event for each key, or all that share the key's latest start. An event costs one look-up.
pub fn to_signal<T: Time, P: Clone, K, F: Fn(&P) -> K + Clone>(key: F) -> ToSignal<T, P, K, F> {
    ToSignal { extend: alter_duration(Forever), clip: clip_duration(key.clone(), key) }
}

/// The operator that [`to_signal`] returns.
#[derive(Clone, Debug)]
pub struct ToSignal<T: Time, P, K, F = fn(&P) -> K> {
    extend: AlterDuration<T, P>,
    clip: ClipDuration<T, P, P, K, F, F>,
}

impl<T: Time, P: Clone, K: Hash + Eq, F: Fn(&P) -> K> ToSignal<T, P, K, F> {
    builder!(with_max_jump: extend.clock);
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
        let mut extended = None;
        self.extend.push(event, |open| extended = Some(open))?;
        extended.map_or(Ok(()), |open| self.clip.push_both(open, sink))
    }

    fn advance_clock_to(&mut self, time: T, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.extend.advance_clock_to(time, sink)?;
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
