//! Two streams as one.

use super::Interval;
use crate::time::{Clock, Time};
use crate::{Error, Operator, Sink};
use std::fmt;
use std::marker::PhantomData;

/// The payload of an event from one of two streams, merged in order of start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Side<L, R> {
    /// From the left stream.
    Left(L),
    /// From the right stream.
    Right(R),
}

/// The functions that give the key of each side's payloads.
#[derive(Clone)]
pub(super) struct Keys<L, R, FL, FR> {
    pub left: FL,
    right: FR,
    payloads: PhantomData<fn(L, R)>,
}

impl<L, R, K, FL: Fn(&L) -> K, FR: Fn(&R) -> K> Keys<L, R, FL, FR> {
    pub fn new(left: FL, right: FR) -> Self {
        Self { left, right, payloads: PhantomData }
    }

    #[inline(always)]
    pub fn of(&self, payload: &Side<L, R>) -> K {
        match payload {
            Side::Left(left) => (self.left)(left),
            Side::Right(right) => (self.right)(right),
        }
    }
}

impl<L, R, FL, FR> fmt::Debug for Keys<L, R, FL, FR> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// Runs the left events through `left` and the right ones through `right`, to prepare the inputs of a join or a clip.
pub fn per_side<T: Time, L, R, A, B>(left: A, right: B) -> PerSide<T, L, R, A, B>
where
    A: for<'a> Operator<Input<'a> = Interval<T, L>, Time = T>,
    B: for<'a> Operator<Input<'a> = Interval<T, R>, Time = T>,
{
    PerSide { clock: Clock::new(T::UNIT), left, right, payloads: PhantomData }
}

/// The operator that [`per_side`] returns.
#[derive(Clone, Debug)]
pub struct PerSide<T: Time, L, R, A, B> {
    clock: Clock<T>,
    left: A,
    right: B,
    payloads: PhantomData<fn(L, R)>,
}

impl<T: Time, L, R, A, B> PerSide<T, L, R, A, B> {
    builder!(with_max_jump: clock);
}

impl<T: Time, L: Clone, R: Clone, X, Y, A, B> Operator for PerSide<T, L, R, A, B>
where
    A: for<'a> Operator<Input<'a> = Interval<T, L>, Output = Interval<T, X>, Time = T>,
    B: for<'a> Operator<Input<'a> = Interval<T, R>, Output = Interval<T, Y>, Time = T>,
{
    takes_intervals!(Side<L, R>);
    type Output = Interval<T, Side<X, Y>>;

    #[inline]
    fn push_to(&mut self, event: &Self::Input<'_>, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.clock.check(event.first)?;
        // The other side's clock moves only once this side has accepted the event's time.
        let other_side = match &event.payload {
            Side::Left(left) => {
                self.left.push(&event.with(left.clone()), |output| sink.emit(output.left()))?;
                self.right.advance_to(event.start(), |output| sink.emit(output.right()))
            }
            Side::Right(right) => {
                self.right.push(&event.with(right.clone()), |output| sink.emit(output.right()))?;
                self.left.advance_to(event.start(), |output| sink.emit(output.left()))
            }
        };
        self.clock.advance(event.first);
        other_side.map_err(|error| error.with_consumed(1))
    }

    fn advance_clock_to(&mut self, time: T, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.clock.advance(time.to_tick());
        let left = self.left.advance_to(time, |output| sink.emit(output.left()));
        both(left, self.right.advance_to(time, |output| sink.emit(output.right())))
    }

    fn punctuate_to(&mut self, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        let left = self.left.punctuate(|output| sink.emit(output.left()));
        let right = self.right.punctuate(|output| sink.emit(output.right()));
        sink.emit_punctuation();
        both(left, right)
    }

    fn finish_to(&mut self, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        let left = self.left.finish(|output| sink.emit(output.left()));
        both(left, self.right.finish(|output| sink.emit(output.right())))
    }

    fn next_deadline(&self) -> Option<T> {
        self.left.next_deadline().into_iter().chain(self.right.next_deadline()).min()
    }

    #[inline]
    fn output_floor(&mut self) -> Option<T> {
        Some(self.left.output_floor()?.min(self.right.output_floor()?))
    }
}

fn both(left: Result<(), Error>, right: Result<(), Error>) -> Result<(), Error> {
    let mut first = left.err();
    if let Err(error) = right {
        error.record(&mut first);
    }
    first.map_or(Ok(()), Err)
}
