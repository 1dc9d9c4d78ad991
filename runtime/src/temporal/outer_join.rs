//! The union of `join` and `left_anti_join`.

use super::{Interval, Join, LeftAntiJoin, Side, join, left_anti_join};
use crate::time::Time;
use crate::{Error, Keyed, Operator, Sink};
use std::hash::{Hash, Hasher};

/// Emits what [`join`] does, with `Some` right payload, and what [`left_anti_join`] does, with `None`.
///
/// It costs what the two cost together.
pub fn left_outer_join<T, L, R, K, FL, FR>(left_key: FL, right_key: FR) -> LeftOuterJoin<T, L, R, K, FL, FR>
where
    T: Time,
    FL: Fn(&L) -> K + Clone,
    FR: Fn(&R) -> K + Clone,
{
    LeftOuterJoin { paired: join(left_key.clone(), right_key.clone()), alone: left_anti_join(left_key, right_key) }
}

/// The operator that [`left_outer_join`] returns.
#[derive(Clone, Debug)]
pub struct LeftOuterJoin<T: Time, L, R, K, FL = fn(&L) -> K, FR = fn(&R) -> K> {
    paired: Join<T, L, R, K, FL, FR>,
    alone: LeftAntiJoin<T, L, R, K, FL, FR>,
}

impl<T: Time, L, R, K, FL, FR> LeftOuterJoin<T, L, R, K, FL, FR> {
    builder!(with_max_jump: alone.pending.clock);
    builder!(with_max_delay: alone.pending);

    /// How many events its two halves hold.
    pub fn held(&self) -> usize {
        self.paired.held() + self.alone.held()
    }
}

impl<T: Time, L: Clone, R: Clone, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> Operator
    for LeftOuterJoin<T, L, R, K, FL, FR>
{
    takes_intervals!(Side<L, R>);
    type Output = Interval<T, (L, Option<R>)>;

    #[inline]
    fn push_to(&mut self, event: &Self::Input<'_>, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.alone.push(event, |stretch| sink.emit(unpaired(stretch)))?;
        self.paired.push(event, |pair| sink.emit(pair.map(|(left, right)| (left, Some(right)))))
    }

    fn advance_clock_to(&mut self, time: T, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.alone.advance_to(time, |stretch| sink.emit(unpaired(stretch)))?;
        self.paired.advance_to(time, drop)
    }

    fn finish_to(&mut self, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.alone.finish(|stretch| sink.emit(unpaired(stretch)))?;
        self.paired.finish(drop)
    }

    fn next_deadline(&self) -> Option<T> {
        self.alone.next_deadline().into_iter().chain(self.paired.next_deadline()).min()
    }

    /// A join holds no output back, so the other half decides.
    fn output_floor(&mut self) -> Option<T> {
        self.alone.output_floor()
    }
}

fn unpaired<T: Time, L, R>(stretch: Interval<T, L>) -> Interval<T, (L, Option<R>)> {
    stretch.map(|left| (left, None))
}

impl<T: Time, L: Clone, R: Clone, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> Keyed
    for LeftOuterJoin<T, L, R, K, FL, FR>
{
    fn hash_key(&self, event: &Self::Input<'_>, hasher: &mut impl Hasher) {
        self.paired.hash_key(event, hasher);
    }
}
