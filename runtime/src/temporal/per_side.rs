//! Each of two streams through an operator of its own.

use super::timed::{Stateless, Timed};
use super::{Interval, Side};
use crate::error::FirstError;
use crate::time::Time;
use crate::{Edge, Error, Operator, Sink};
use std::marker::PhantomData;

/// Runs the left events through `left` and the right ones through `right`, to prepare the inputs of a join or a clip.
pub fn per_side<T: Time, L, R, A, B>(left: A, right: B) -> PerSide<T, L, R, A, B>
where
    A: for<'a> Operator<Input<'a> = Interval<T, L>, Time = T>,
    B: for<'a> Operator<Input<'a> = Interval<T, R>, Time = T>,
{
    let mut timed = Timed::new(Stateless);
    timed.clock.limit = left.jump_limit().and(right.jump_limit());
    PerSide { timed, left, right, payloads: PhantomData }
}

/// The operator that [`per_side`] returns.
#[derive(Clone, Debug)]
pub struct PerSide<T: Time, L, R, A, B> {
    pub(super) timed: Timed<T, Stateless>,
    pub(super) left: A,
    pub(super) right: B,
    payloads: PhantomData<fn(L, R)>,
}

impl<T: Time, L, R, A, B> PerSide<T, L, R, A, B> {
    builder!(with_max_jump);
}

/// Marks one side's outputs. They all arise at the instant of the call, and their punctuation stays behind.
struct Marking<'a, S, F>(&'a mut S, F);

impl<From, To, S: Sink<To>, F: Fn(From) -> To> Sink<From> for Marking<'_, S, F> {
    #[inline(always)]
    fn emit(&mut self, output: From) {
        self.0.emit((self.1)(output));
    }

    #[inline(always)]
    fn takes_edges(&self) -> bool {
        self.0.takes_edges()
    }

    #[inline(always)]
    fn emit_edge(&mut self, edge: Edge, output: From) {
        self.0.emit_edge(edge, (self.1)(output));
    }
}

impl<T: Time, L: Clone, R: Clone, X, Y, A, B> PerSide<T, L, R, A, B>
where
    A: for<'a> Operator<Input<'a> = Interval<T, L>, Output = Interval<T, X>, Time = T>,
    B: for<'a> Operator<Input<'a> = Interval<T, R>, Output = Interval<T, Y>, Time = T>,
{
    #[inline]
    fn take(
        &mut self,
        event: &Interval<T, Side<L, R>>,
        _: Option<Edge>,
        sink: &mut impl Sink<Interval<T, Side<X, Y>>>,
    ) -> Result<(), Error> {
        let (mut own, mut other) = (FirstError::default(), FirstError::default());
        match &event.payload {
            Side::Left(left) => {
                own.note(self.left.push_at(&event.with(left.clone()), event.first, &mut Marking(sink, Interval::left)));
                other.note(self.right.advance_clock_to(event.start(), &mut Marking(sink, Interval::right)));
            }
            Side::Right(right) => {
                let event = event.with(right.clone());
                own.note(self.right.push_at(&event, event.first, &mut Marking(sink, Interval::right)));
                other.note(self.left.advance_clock_to(event.start(), &mut Marking(sink, Interval::left)));
            }
        }
        other.after(own, 1)
    }
}

/// Makes one call of each side.
macro_rules! both {
    ($self:ident.$method:ident($($time:ident,)? => $sink:ident)) => {{
        $sink.set_instant($self.timed.clock.tick().into());
        let mut errors = FirstError::default();
        errors.note($self.left.$method($($time,)? &mut Marking($sink, Interval::left)));
        errors.note($self.right.$method($($time,)? &mut Marking($sink, Interval::right)));
        errors.after(FirstError::default(), 0)
    }};
}

impl<T: Time, L: Clone, R: Clone, X, Y, A, B> Operator for PerSide<T, L, R, A, B>
where
    A: for<'a> Operator<Input<'a> = Interval<T, L>, Output = Interval<T, X>, Time = T>,
    B: for<'a> Operator<Input<'a> = Interval<T, R>, Output = Interval<T, Y>, Time = T>,
{
    takes_intervals!(Side<L, R>);
    type Output = Interval<T, Side<X, Y>>;
    const GIVES_EDGES: bool = A::GIVES_EDGES && B::GIVES_EDGES;

    fn advance_clock_to(&mut self, time: T, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.timed.clock.advance(time.to_tick());
        both!(self.advance_clock_to(time, => sink))
    }

    fn punctuate_to(&mut self, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        let result = both!(self.punctuate_to(=> sink));
        sink.emit_punctuation();
        result
    }

    fn finish_to(&mut self, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        both!(self.finish_to(=> sink))
    }

    fn next_deadline(&self) -> Option<T> {
        self.left.next_deadline().into_iter().chain(self.right.next_deadline()).min()
    }

    fn max_output_age(&self) -> u128 {
        let lag = self.left.clock_lag().max(self.right.clock_lag());
        self.left.max_output_age().max(self.right.max_output_age()).saturating_add(lag)
    }

    #[inline]
    fn output_floor(&mut self) -> Option<T> {
        Some(self.left.output_floor()?.min(self.right.output_floor()?))
    }
}
