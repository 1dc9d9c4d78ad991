//! The union of `join` and `left_anti_join`.

use super::pairing::Pairing;
use super::sides::Keys;
use super::subtraction::Subtraction;
use super::timed::{Converting, Memory, Release, Timed};
use super::{Interval, Side};
use crate::time::Time;
use crate::{Edge, Error, Keyed, Operator, Sink};
use std::hash::{Hash, Hasher};

/// Emits what [`join`](super::join) does, with `Some` right payload, and what [`left_anti_join`](super::left_anti_join) does, with `None`.
///
/// It costs what the two cost together.
pub fn left_outer_join<T, L, R, K, FL, FR>(left_key: FL, right_key: FR) -> LeftOuterJoin<T, L, R, K, FL, FR>
where
    T: Time,
    FL: Fn(&L) -> K,
    FR: Fn(&R) -> K,
{
    let timed = Timed::new(Halves { paired: Pairing::new(), alone: Subtraction::new() });
    LeftOuterJoin { keys: Keys::new(left_key, right_key), timed }
}

/// The operator that [`left_outer_join`] returns.
#[derive(Clone, Debug)]
pub struct LeftOuterJoin<T: Time, L, R, K, FL = fn(&L) -> K, FR = fn(&R) -> K> {
    keys: Keys<L, R, FL, FR>,
    pub(super) timed: Timed<T, Halves<T, K, L, R>>,
}

#[derive(Clone)]
pub(super) struct Halves<T: Time, K, L, R> {
    pub paired: Pairing<T, K, L, R>,
    pub alone: Subtraction<T, K, L>,
}

type Row<T, L, R> = Interval<T, (L, Option<R>)>;

fn paired<T: Time, L, R>(pair: Interval<T, (L, R)>) -> Row<T, L, R> {
    pair.map(|(left, right)| (left, Some(right)))
}

fn alone<T: Time, L, R>(stretch: Interval<T, L>) -> Row<T, L, R> {
    stretch.map(|left| (left, None))
}

impl<T: Time, L, R, K, FL, FR> LeftOuterJoin<T, L, R, K, FL, FR> {
    builder!(with_max_jump);
    builder!(with_max_delay: state.alone.lefts);

    /// How many events its two halves hold.
    pub fn held(&self) -> usize {
        self.timed.state.paired.len() + self.timed.state.alone.lefts.len()
    }
}

impl<T: Time, L: Clone, R: Clone, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> LeftOuterJoin<T, L, R, K, FL, FR> {
    #[inline]
    fn take(
        &mut self,
        event: &Interval<T, Side<L, R>>,
        edge: Option<Edge>,
        sink: &mut impl Sink<Row<T, L, R>>,
    ) -> Result<(), Error> {
        let key = || self.keys.of(&event.payload);
        self.timed.state.alone.take(key, event, edge, &mut Converting(sink, alone));
        self.timed.state.paired.take(key, event, edge, &mut Converting(sink, paired));
        Ok(())
    }
}

two_sided!(LeftOuterJoin<R: Clone> {
    type Output = Row<T, L, R>;

    fn max_output_age(&self) -> u128 {
        u128::MAX
    }
});

impl<T: Time, K: Hash + Eq, L: Clone, R: Clone> Memory<T> for Halves<T, K, L, R> {
    fn fresh(&self) -> Self {
        Self { paired: self.paired.fresh(), alone: self.alone.fresh() }
    }

    fn tidy(&mut self, now: T::Tick) {
        self.alone.tidy(now);
        self.paired.tidy(now);
    }

    fn quiet_until(&self) -> T::Tick {
        self.alone.quiet_until().min(self.paired.quiet_until())
    }

    fn earliest_held(&mut self) -> Option<T::Tick> {
        self.alone.earliest_held().into_iter().chain(self.paired.earliest_held()).min()
    }
}

impl<T: Time, K: Hash + Eq, L: Clone, R: Clone> Release<T, Row<T, L, R>> for Halves<T, K, L, R> {
    #[inline]
    fn catch_up(&mut self, now: T::Tick, sink: &mut impl Sink<Row<T, L, R>>) {
        self.alone.catch_up(now, &mut Converting(sink, alone));
        self.paired.catch_up(now, &mut Converting(sink, paired));
    }

    fn flush(self, sink: &mut impl Sink<Row<T, L, R>>) {
        self.alone.flush(&mut Converting(sink, alone));
        self.paired.flush(&mut Converting(sink, paired));
    }
}
