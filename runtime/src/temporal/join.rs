//! Intersects lifetimes.

use super::sides::Keys;
use super::store::{Expiring, Lifetimes};
use super::{Interval, Side};
use crate::time::{Tick, Time};
use crate::{Error, Keyed, Operator, Sink};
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
    Join { keys: Keys::new(left_key, right_key), live: Expiring::new() }
}

/// The operator that [`join`] returns.
#[derive(Clone, Debug)]
pub struct Join<T: Time, L, R, K, FL = fn(&L) -> K, FR = fn(&R) -> K> {
    keys: Keys<L, R, FL, FR>,
    live: Expiring<T, K, Live<T::Tick, L, R>>,
}

/// The payloads of one key, each with its last tick, in order of arrival.
#[derive(Clone, Debug)]
struct Live<Tk, L, R> {
    left: Vec<(Tk, L)>,
    right: Vec<(Tk, R)>,
}

impl<Tk: Tick, L, R> Lifetimes<Tk> for Live<Tk, L, R> {
    fn last_ticks(&self) -> impl Iterator<Item = Tk> {
        self.left.iter().map(|event| event.0).chain(self.right.iter().map(|event| event.0))
    }

    fn prune(&mut self, now: Tk) -> bool {
        fn prune_side<Tk: Tick, P>(side: &mut Vec<(Tk, P)>, now: Tk) {
            side.retain(|event| event.0 >= now);
            // Gives back the room of a burst, and leaves that of a key's ordinary traffic.
            side.shrink_to((4 * side.len()).max(64));
        }
        prune_side(&mut self.left, now);
        prune_side(&mut self.right, now);
        !(self.left.is_empty() && self.right.is_empty())
    }
}

impl<T: Time, L, R, K, FL, FR> Join<T, L, R, K, FL, FR> {
    builder!(with_max_jump: live.clock);

    /// How many events it holds, including ended ones that await the next sweep. This walks every key.
    pub fn held(&self) -> usize {
        self.live.len()
    }
}

/// Emits `event` paired with each of `others` that still lives, and forgets the rest.
#[inline(always)]
fn meet<T: Time, Event, Other, Pair>(
    event: &Interval<T, Event>,
    others: &mut Vec<(T::Tick, Other)>,
    pair: impl Fn(&Other) -> Pair,
    sink: &mut impl Sink<Interval<T, Pair>>,
) {
    others.retain(|(last, other)| {
        let lives = *last >= event.first;
        if lives {
            sink.emit(Interval { first: event.first, last: event.last.min(*last), payload: pair(other) });
        }
        lives
    });
}

impl<T: Time, L: Clone, R: Clone, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> Operator
    for Join<T, L, R, K, FL, FR>
{
    takes_intervals!(Side<L, R>);
    type Output = Interval<T, (L, R)>;
    keeps_time_in!(live);

    #[inline(always)]
    fn push_to(&mut self, event: &Self::Input<'_>, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        let keys = self.live.arrive(event)?;
        let live = keys.entry(self.keys.of(&event.payload)).or_insert_with(|| Live { left: vec![], right: vec![] });
        match &event.payload {
            Side::Left(left) => {
                meet(event, &mut live.right, |right| (left.clone(), right.clone()), sink);
                live.left.push((event.last, left.clone()));
            }
            Side::Right(right) => {
                meet(event, &mut live.left, |left| (left.clone(), right.clone()), sink);
                live.right.push((event.last, right.clone()));
            }
        }
        Ok(())
    }
}

impl<T: Time, L: Clone, R: Clone, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> Keyed for Join<T, L, R, K, FL, FR> {
    fn hash_key(&self, event: &Self::Input<'_>, hasher: &mut impl Hasher) {
        self.keys.of(&event.payload).hash(hasher);
    }
}
