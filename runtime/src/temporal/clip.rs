//! Ends events when others start.

use super::pending::Pending;
use super::sides::Keys;
use super::timed::Timed;
use super::{Interval, Side};
use crate::time::Time;
use crate::{Edge, Error, Keyed, Operator, Sink};
use std::hash::{Hash, Hasher};

/// Ends each left event at the first right event of its key that starts strictly later. It never extends one.
///
/// A left event is held until it is clipped, the clock reaches its own end, or the input ends. An event costs one
/// look-up.
pub fn clip_duration<T, L, R, K, FL, FR>(left_key: FL, right_key: FR) -> ClipDuration<T, L, R, K, FL, FR>
where
    T: Time,
    FL: Fn(&L) -> K,
    FR: Fn(&R) -> K,
{
    ClipDuration { keys: Keys::new(left_key, right_key), timed: Timed::new(Pending::new()) }
}

/// The operator that [`clip_duration`] returns.
#[derive(Clone, Debug)]
pub struct ClipDuration<T: Time, L, R, K, FL = fn(&L) -> K, FR = fn(&R) -> K> {
    keys: Keys<L, R, FL, FR>,
    pub(super) timed: Timed<T, Pending<T, K, L>>,
}

impl<T: Time, L: Clone, R, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> ClipDuration<T, L, R, K, FL, FR> {
    builder!(with_max_jump);
    builder!(with_max_delay: state);

    /// How many events it holds. This walks every key.
    pub fn held(&self) -> usize {
        self.timed.state.len()
    }

    #[inline(always)]
    fn take(
        &mut self,
        event: &Interval<T, Side<L, R>>,
        edge: Option<Edge>,
        sink: &mut impl Sink<Interval<T, L>>,
    ) -> Result<(), Error> {
        let (key, pending) = (self.keys.of(&event.payload), &mut self.timed.state);
        match (&event.payload, edge) {
            (Side::Left(left), _) => pending.take_left(key, event.with(left), edge, sink),
            (Side::Right(_), Some(Edge::Cut(_))) => {}
            (Side::Right(_), _) => pending.clip(&key, event.first, sink),
        }
        Ok(())
    }
}

two_sided!(ClipDuration<R> {
    type Output = Interval<T, L>;
    const GIVES_EDGES: bool = true;

    fn max_output_age(&self) -> u128 {
        u128::MAX
    }
});
