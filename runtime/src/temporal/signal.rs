//! Points into a signal: each is left open, then clipped by the next.

use super::Interval;
use super::samples::Samples;
use super::timed::Timed;
use crate::time::Time;
use crate::{Edge, Error, Keyed, Operator, Sink};
use std::fmt;
use std::hash::{Hash, Hasher};

/// Makes each event last until the next of its key that starts later. The last stays open, and leaves at `finish`.
///
/// It holds one event for each key, or all that share the key's latest start. An event costs one look-up.
pub fn to_signal<T: Time, P: Clone, K, F: Fn(&P) -> K>(key: F) -> ToSignal<T, P, K, F> {
    ToSignal { key, timed: Timed::new(Samples::new()) }
}

/// The operator that [`to_signal`] returns.
#[derive(Clone)]
pub struct ToSignal<T: Time, P, K, F = fn(&P) -> K> {
    key: F,
    pub(super) timed: Timed<T, Samples<T, K, P>>,
}

impl<T: Time, P: Clone, K: Hash + Eq, F: Fn(&P) -> K> ToSignal<T, P, K, F> {
    builder!(with_max_jump);
    builder!(with_max_delay: state);

    /// How many events it holds. This walks every key.
    pub fn held(&self) -> usize {
        self.timed.state.len()
    }

    #[inline(always)]
    fn take(
        &mut self,
        event: &Interval<T, P>,
        edge: Option<Edge>,
        sink: &mut impl Sink<Interval<T, P>>,
    ) -> Result<(), Error> {
        if !matches!(edge, Some(Edge::Cut(_))) {
            self.timed.state.replace((self.key)(&event.payload), event.first, event.payload.clone(), sink);
        }
        Ok(())
    }
}

impl<T: Time, P: Clone, K: Hash + Eq, F: Fn(&P) -> K> Operator for ToSignal<T, P, K, F> {
    takes_intervals!(P);
    takes_edges!();
    leaves_time_to_state!();
    type Output = Interval<T, P>;
    const GIVES_EDGES: bool = true;

    fn max_output_age(&self) -> u128 {
        u128::MAX
    }
}

impl<T: Time, P: Clone, K: Hash + Eq, F: Fn(&P) -> K> Keyed for ToSignal<T, P, K, F> {
    fn hash_key(&self, event: &Interval<T, P>, hasher: &mut impl Hasher) {
        (self.key)(&event.payload).hash(hasher);
    }
}

impl<T: Time, P, K, F> fmt::Debug for ToSignal<T, P, K, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToSignal").field("timed", &self.timed).finish_non_exhaustive()
    }
}
