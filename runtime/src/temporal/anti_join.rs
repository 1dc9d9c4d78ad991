//! Subtracts lifetimes.

use super::sides::Keys;
use super::store::Pending;
use super::{Interval, Side};
use crate::time::Time;
use crate::{Error, Keyed, Operator, Sink};
use std::hash::{Hash, Hasher};

/// Emits the stretches of each left event during which no right event of its key lives.
///
/// A stretch is held until a right event ends it, the clock reaches the left event's end, or the input ends. Of the
/// right events it stores no payload. An event costs one look-up.
pub fn left_anti_join<T, L, R, K, FL, FR>(left_key: FL, right_key: FR) -> LeftAntiJoin<T, L, R, K, FL, FR>
where
    T: Time,
    FL: Fn(&L) -> K,
    FR: Fn(&R) -> K,
{
    LeftAntiJoin { pending: Pending::new(), keys: Keys::new(left_key, right_key) }
}

/// The operator that [`left_anti_join`] returns.
#[derive(Clone, Debug)]
pub struct LeftAntiJoin<T: Time, L, R, K, FL = fn(&L) -> K, FR = fn(&R) -> K> {
    pub(super) pending: Pending<T, K, L>,
    keys: Keys<L, R, FL, FR>,
}

impl<T: Time, L, R, K, FL, FR> LeftAntiJoin<T, L, R, K, FL, FR> {
    builder!(with_max_jump: pending.clock);
    builder!(with_max_delay: pending);

    /// How many left events it holds.
    pub fn held(&self) -> usize {
        self.pending.len()
    }
}

impl<T: Time, L: Clone, R, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> Operator
    for LeftAntiJoin<T, L, R, K, FL, FR>
{
    takes_intervals!(Side<L, R>);
    type Output = Interval<T, L>;
    keeps_time_in!(pending);

    #[inline(always)]
    fn push_to(&mut self, event: &Self::Input<'_>, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.pending.arrive(event.first, sink)?;
        match &event.payload {
            Side::Left(left) => self.pending.hold(self.keys.of(&event.payload), event.with(left.clone())),
            Side::Right(_) => self.pending.cover(self.keys.of(&event.payload), event.last, sink),
        }
        Ok(())
    }
}

impl<T: Time, L: Clone, R, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> Keyed for LeftAntiJoin<T, L, R, K, FL, FR> {
    fn hash_key(&self, event: &Self::Input<'_>, hasher: &mut impl Hasher) {
        self.keys.of(&event.payload).hash(hasher);
    }
}
