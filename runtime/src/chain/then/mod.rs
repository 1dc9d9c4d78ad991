//! Two operators, the outputs of one being the events of the other.

mod ahead;
mod gather;
mod passer;

use super::SharedTime;
use super::buffer::Buffer;
use super::relay::{Relay, Trouble};
use super::sorter::{Newest, Sorter, Waiting};
use crate::operator::{SHORT_BATCH, push_each};
use crate::time::Unit;
use crate::{Error, Operator, Sink};
use gather::Gathered;
use passer::Passer;
use std::fmt;

/// A chain of two operators. See [`Operator::then`].
///
/// It is not [`Keyed`](crate::Keyed), because its stages may have different keys.
#[derive(Clone)]
pub struct Then<A: Operator, B: Operator> {
    first: A,
    second: B,
    /// Always empty unless both stages are timed.
    waiting: Waiting<B, A::Output>,
    gathered: Gathered<A::Output>,
    /// The time that the second stage's clock was last moved to, unless the first is prompt.
    floor: Option<B::Time>,
    /// The latest time given to `advance_to`.
    advanced_to: Option<B::Time>,
}

impl<A: Operator, B: Operator> Then<A, B> {
    pub(crate) fn new(first: A, second: B) -> Self {
        const {
            assert!(
                !matches!((A::UNIT, B::UNIT), (Some(first), Some(second)) if first.nanos() != second.nanos()),
                "the stages of this chain count time in different units; give them the same, converting with `let`"
            );
        }
        Self { first, second, waiting: Buffer::new(), gathered: Gathered::default(), floor: None, advanced_to: None }
    }

    /// Lets at most `limit` outputs and punctuations wait between the stages, instead of 1,000,000.
    ///
    /// Past the limit the oldest go on early. If the first stage then emits an earlier one, that is [`Error::Late`].
    #[must_use]
    pub fn with_max_buffered(mut self, limit: usize) -> Self {
        self.waiting.limit = limit;
        self
    }

    /// How many outputs and punctuations wait between the stages.
    pub fn buffered(&self) -> usize {
        self.waiting.len()
    }

    /// The two stages.
    pub fn stages(&self) -> (&A, &B) {
        (&self.first, &self.second)
    }

    /// The two stages, as for `clear_partition`.
    pub fn stages_mut(&mut self) -> (&mut A, &mut B) {
        (&mut self.first, &mut self.second)
    }
}

impl<A, B> Then<A, B>
where
    A: Operator<Time: SharedTime<B::Time>>,
    B: Operator<Input<'static> = A::Output>,
{
    const SORTS: bool = A::Time::BOTH_TIMED;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn to_second(time: A::Time) -> Option<B::Time> {
        A::Time::split(A::Time::from_first(time)).1
    }

    /// Ends a call of the first stage: passes on what its floor now allows, and moves the second's clock there.
    ///
    /// A stage that gives no floor holds nothing back, so the second's clock moves to the time of the call, from `clock`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow(
        &mut self,
        newest: Newest<A::Output>,
        clock: impl FnOnce(&A) -> Option<A::Time>,
        sink: &mut impl Sink<B::Output>,
    ) -> Trouble {
        let floor = self.first.output_floor();
        let trouble = newest.release(floor.and_then(Self::to_second), &mut self.waiting, &mut self.second, sink);
        let mut relay = Relay::after(trouble, &mut self.second, sink);
        if const { A::IS_PROMPT } {
            // Its floor moves with nearly every event, so it would not pay to remember it.
            floor.and_then(Self::to_second).inspect(|&time| relay.advance_to(time));
        } else if let floor @ Some(time) = floor.or_else(|| clock(&self.first)).and_then(Self::to_second)
            && floor > self.floor
        {
            self.floor = floor;
            relay.advance_to(time);
        }
        relay.trouble
    }

    /// Gives the second stage each event's outputs before the next event.
    #[inline]
    fn run_in_step(&mut self, events: &[A::Input<'_>], sink: &mut impl Sink<B::Output>) -> Result<usize, Error> {
        if Self::SORTS {
            // What the second stage gets, and refuses, depends on the floor after each event.
            return push_each(self, events, sink);
        }
        let mut relay = Relay::new(&mut self.second, sink);
        let mut consumed = 0;
        let upstream = Trouble::of(self.first.push_all_to(events, &mut relay).map(|count| consumed = count));
        relay.trouble.after(upstream, consumed).map(|()| consumed)
    }
}

impl<A, B> Operator for Then<A, B>
where
    A: Operator<Time: SharedTime<B::Time>>,
    B: Operator<Input<'static> = A::Output>,
{
    type Input<'a> = A::Input<'a>;
    type Output = B::Output;
    type Time = <A::Time as SharedTime<B::Time>>::Time;
    const UNIT: Option<Unit> = if A::UNIT.is_some() { A::UNIT } else { B::UNIT };

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push_to(&mut self, event: &A::Input<'_>, sink: &mut impl Sink<B::Output>) -> Result<(), Error> {
        if !Self::SORTS {
            let mut relay = Relay::new(&mut self.second, sink);
            let upstream = Trouble::of(self.first.push_to(event, &mut relay));
            return relay.trouble.after(upstream, 1);
        }
        if const { A::IS_PROMPT } {
            let mut passer = Passer::new(Relay::new(&mut self.second, sink), &mut self.waiting);
            let upstream = Trouble::of(self.first.push_to(event, &mut passer));
            let trouble = passer.relay.trouble;
            return trouble.and(self.follow(Newest::EMPTY, |_| None, sink)).after(upstream, 1);
        }
        let mut newest = Newest::EMPTY;
        let mut sorter = Sorter::new(&self.second, &mut self.waiting, &mut newest);
        let upstream = Trouble::of(self.first.push_to(event, &mut sorter));
        let is_taken = !upstream.is_some();
        self.follow(newest, |first| first.time_of(event).filter(|_| is_taken), sink).after(upstream, 1)
    }

    #[inline]
    fn push_all_to(&mut self, events: &[A::Input<'_>], sink: &mut impl Sink<B::Output>) -> Result<usize, Error> {
        if const { Self::CAN_RUN_AHEAD }
            && events.len() >= SHORT_BATCH
            && !sink.may_stop()
            && sink.ignores_punctuation()
        {
            return self.run_in_batches(events, sink);
        }
        self.run_in_step(events, sink)
    }

    fn advance_clock_to(&mut self, time: Self::Time, sink: &mut impl Sink<B::Output>) -> Result<(), Error> {
        match A::Time::split(time) {
            (Some(time), second @ Some(_)) => {
                self.advanced_to = self.advanced_to.max(second);
                let mut newest = Newest::EMPTY;
                let mut sorter = Sorter::new(&self.second, &mut self.waiting, &mut newest);
                let upstream = Trouble::of(self.first.advance_clock_to(time, &mut sorter));
                self.follow(newest, |_| Some(time), sink).after(upstream, 0)
            }
            (Some(time), None) => {
                let mut relay = Relay::new(&mut self.second, sink);
                let upstream = Trouble::of(self.first.advance_clock_to(time, &mut relay));
                relay.trouble.after(upstream, 0)
            }
            (None, second) => second.map_or(Ok(()), |time| self.second.advance_clock_to(time, sink)),
        }
    }

    #[inline]
    fn punctuate_to(&mut self, sink: &mut impl Sink<B::Output>) -> Result<(), Error> {
        if !Self::SORTS {
            let mut relay = Relay::new(&mut self.second, sink);
            let upstream = Trouble::of(self.first.punctuate_to(&mut relay));
            return relay.trouble.after(upstream, 0);
        }
        let mut newest = Newest::EMPTY;
        let mut sorter = Sorter::new(&self.second, &mut self.waiting, &mut newest);
        let upstream = Trouble::of(self.first.punctuate_to(&mut sorter));
        sorter.detach_punctuation();
        self.follow(newest, |_| None, sink).after(upstream, 0)
    }

    fn finish_to(&mut self, sink: &mut impl Sink<B::Output>) -> Result<(), Error> {
        let (upstream, mut relay);
        if Self::SORTS {
            let mut newest = Newest::EMPTY;
            let mut sorter = Sorter::new(&self.second, &mut self.waiting, &mut newest);
            upstream = Trouble::of(self.first.finish_to(&mut sorter));
            let trouble = newest.release(None, &mut self.waiting, &mut self.second, sink);
            relay = Relay::after(trouble, &mut self.second, sink);
            self.waiting.release_all(&mut relay);
            self.floor = self.floor.max(self.first.output_floor().and_then(Self::to_second));
            self.floor.inspect(|&time| relay.advance_to(time));
        } else {
            relay = Relay::new(&mut self.second, sink);
            upstream = Trouble::of(self.first.finish_to(&mut relay));
        }
        relay.finish();
        relay.trouble.after(upstream, 0)
    }

    fn next_deadline(&self) -> Option<Self::Time> {
        // Once the clock has been there in vain, the floor is pinned by a run, which ends at the first stage's deadline.
        let second = self.waiting.deadline(self.second.next_deadline(), self.first.floor_lag());
        let second = second.filter(|&time| Some(time) > self.advanced_to).map(A::Time::from_second);
        self.first.next_deadline().map(A::Time::from_first).into_iter().chain(second).min()
    }

    #[inline]
    fn time_of(&self, event: &A::Input<'_>) -> Option<Self::Time> {
        self.first.time_of(event).map(A::Time::from_first)
    }

    #[inline]
    fn output_floor(&mut self) -> Option<Self::Time> {
        match self.second.output_floor() {
            Some(floor) => Some(A::Time::from_second(floor)),
            None => self.first.output_floor().map(A::Time::from_first),
        }
    }

    fn max_jump(&self) -> Option<u128> {
        self.first.max_jump()
    }

    fn floor_lag(&self) -> u128 {
        self.first.floor_lag().saturating_add(self.second.floor_lag())
    }
}

impl<A: Operator + fmt::Debug, B: Operator + fmt::Debug> fmt::Debug for Then<A, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Then");
        fields.field("first", &self.first).field("buffered", &self.buffered()).field("second", &self.second);
        fields.finish_non_exhaustive()
    }
}
