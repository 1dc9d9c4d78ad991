//! Subtracts lifetimes.

use super::sides::Keys;
use super::subtraction::Subtraction;
use super::timed::Timed;
use super::{Interval, Side};
use crate::time::Time;
use crate::{Edge, Error, Keyed, Operator, Sink};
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
    LeftAntiJoin { timed: Timed::new(Subtraction::new()), keys: Keys::new(left_key, right_key) }
}

/// The operator that [`left_anti_join`] returns.
#[derive(Clone, Debug)]
pub struct LeftAntiJoin<T: Time, L, R, K, FL = fn(&L) -> K, FR = fn(&R) -> K> {
    pub(super) timed: Timed<T, Subtraction<T, K, L>>,
    keys: Keys<L, R, FL, FR>,
}

impl<T: Time, L, R, K, FL, FR> LeftAntiJoin<T, L, R, K, FL, FR> {
    builder!(with_max_jump);
    builder!(with_max_delay: state.lefts);

    /// How many left events it holds. This walks every key.
    pub fn held(&self) -> usize {
        self.timed.state.lefts.len()
    }
}

impl<T: Time, L: Clone, R, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> LeftAntiJoin<T, L, R, K, FL, FR> {
    #[inline(always)]
    fn take(
        &mut self,
        event: &Interval<T, Side<L, R>>,
        edge: Option<Edge>,
        sink: &mut impl Sink<Interval<T, L>>,
    ) -> Result<(), Error> {
        self.timed.state.take(|| self.keys.of(&event.payload), event, edge, sink);
        Ok(())
    }
}

two_sided!(LeftAntiJoin<R> {
    type Output = Interval<T, L>;

    fn max_output_age(&self) -> u128 {
        u128::MAX
    }
});
