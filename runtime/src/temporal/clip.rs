//! Ends events when others start.

use super::sides::Keys;
use super::store::Pending;
use super::{Interval, Side};
use crate::time::Time;
use crate::{Error, Keyed, Operator, Sink};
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
    ClipDuration { keys: Keys::new(left_key, right_key), pending: Pending::new() }
}

/// The operator that [`clip_duration`] returns.
#[derive(Clone, Debug)]
pub struct ClipDuration<T: Time, L, R, K, FL = fn(&L) -> K, FR = fn(&R) -> K> {
    pub(super) keys: Keys<L, R, FL, FR>,
    pub(super) pending: Pending<T, K, L>,
}

impl<T: Time, L: Clone, R, K: Hash + Eq, FL: Fn(&L) -> K, FR> ClipDuration<T, L, R, K, FL, FR> {
    builder!(with_max_jump: pending.clock);
    builder!(with_max_delay: pending);

    /// How many events it holds.
    pub fn held(&self) -> usize {
        self.pending.len()
    }

    /// Takes an event of a stream that clips itself: a left event that is also a right event of the same key.
    ///
    /// # Errors
    /// If the event is late or too far ahead.
    #[inline(always)]
    pub fn push_both(&mut self, event: Interval<T, L>, sink: &mut impl Sink<Interval<T, L>>) -> Result<(), Error> {
        self.pending.arrive(event.first, sink)?;
        self.pending.replace((self.keys.left)(&event.payload), event, sink);
        Ok(())
    }
}

impl<T: Time, L: Clone, R, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> Operator
    for ClipDuration<T, L, R, K, FL, FR>
{
    takes_intervals!(Side<L, R>);
    type Output = Interval<T, L>;
    keeps_time_in!(pending);

    #[inline(always)]
    fn push_to(&mut self, event: &Self::Input<'_>, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.pending.arrive(event.first, sink)?;
        let key = self.keys.of(&event.payload);
        match &event.payload {
            Side::Left(left) => self.pending.hold(key, event.with(left.clone())),
            Side::Right(_) => self.pending.clip(&key, sink),
        }
        Ok(())
    }
}

impl<T: Time, L: Clone, R, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> Keyed for ClipDuration<T, L, R, K, FL, FR> {
    fn hash_key(&self, event: &Self::Input<'_>, hasher: &mut impl Hasher) {
        self.keys.of(&event.payload).hash(hasher);
    }
}
