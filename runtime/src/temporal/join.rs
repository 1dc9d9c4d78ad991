//! Intersects lifetimes.

use super::pairing::Pairing;
use super::sides::Keys;
use super::timed::Timed;
use super::{Interval, Side};
use crate::time::Time;
use crate::{Edge, Error, Keyed, Operator, Sink};
use std::hash::{Hash, Hasher};

/// Pairs each left event with each right event of its key, for the time that both live.
///
/// A pair leaves as soon as its second event arrives. An event costs one look-up and a step for each pair.
pub fn join<T, L, R, K, FL, FR>(left_key: FL, right_key: FR) -> Join<T, L, R, K, FL, FR>
where
    T: Time,
    FL: Fn(&L) -> K,
    FR: Fn(&R) -> K,
{
    Join { keys: Keys::new(left_key, right_key), timed: Timed::new(Pairing::new()) }
}

/// The operator that [`join`] returns.
#[derive(Clone, Debug)]
pub struct Join<T: Time, L, R, K, FL = fn(&L) -> K, FR = fn(&R) -> K> {
    keys: Keys<L, R, FL, FR>,
    pub(super) timed: Timed<T, Pairing<T, K, L, R>>,
}

impl<T: Time, L, R, K, FL, FR> Join<T, L, R, K, FL, FR> {
    builder!(with_max_jump);

    /// How many events it holds, including ended ones that await the next sweep. This walks every key.
    pub fn held(&self) -> usize {
        self.timed.state.len()
    }
}

impl<T: Time, L: Clone, R: Clone, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> Join<T, L, R, K, FL, FR> {
    #[inline(always)]
    fn take(
        &mut self,
        event: &Interval<T, Side<L, R>>,
        edge: Option<Edge>,
        sink: &mut impl Sink<Interval<T, (L, R)>>,
    ) -> Result<(), Error> {
        self.timed.state.take(|| self.keys.of(&event.payload), event, edge, sink);
        Ok(())
    }
}

two_sided!(Join<R: Clone> {
    type Output = Interval<T, (L, R)>;
});
