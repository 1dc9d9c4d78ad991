//! Two operators, the outputs of one being the events of the other.

use super::SharedTime;
use super::buffer::{Buffer, DEFAULT_LIMIT, check_room, delayed};
use super::relay::{Relay, Route, TickOf};
use crate::error::FirstError;
use crate::operator::push_each;
use crate::sink::Callback;
use crate::time::{JumpLimit, Tick, Time, Unit, earlier_by};
use crate::{Edge, Error, Operator, Sink};
use std::fmt;
use std::hash::Hasher;
use std::marker::PhantomData;

/// A chain of two operators. See [`Operator::then`].
///
/// It is not [`Keyed`](crate::Keyed), because its stages may have different keys.
#[derive(Clone)]
pub struct Then<A: Operator, B: Operator> {
    pub(super) first: A,
    pub(super) second: B,
    /// Always empty unless the second stage needs its events in order.
    pub(super) waiting: Buffer<TickOf<B>, A::Output>,
    /// How far the waiting outputs have been released.
    pub(super) floor: Option<B::Time>,
    /// The latest time given to `advance_to`.
    pub(super) advanced_to: Option<B::Time>,
    max_buffered: usize,
}

impl<A: Operator, B: Operator> Then<A, B> {
    pub(crate) fn new(first: A, second: B) -> Self {
        const {
            assert!(
                !matches!((A::UNIT, B::UNIT), (Some(first), Some(second)) if first.nanos() != second.nanos()),
                "the stages of this chain count time in different units; give them the same, converting with `let`"
            );
        }
        Self { first, second, waiting: Buffer::default(), floor: None, advanced_to: None, max_buffered: DEFAULT_LIMIT }
    }

    /// Refuses events, as [`Error::BufferFull`], while `limit` outputs and punctuations wait between the stages. The
    /// default is 1,000,000. Nothing ever waits for a matcher.
    #[must_use]
    pub fn with_max_buffered(mut self, limit: usize) -> Self {
        self.max_buffered = limit;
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

impl<A: Operator<Time: SharedTime<B::Time>>, B: Operator> Route for Then<A, B> {
    const SHARES_TIME: bool = A::Time::FIRST_IS_TIMED && A::Time::SECOND_IS_TIMED;
    const SORTS: bool = Self::SHARES_TIME && !B::TAKES_ANY_ORDER;
    const HAS_EDGES: bool = Self::SORTS && A::GIVES_EDGES && B::TAKES_EDGES;
    const FORWARDS_INSTANTS: bool = !A::Time::SECOND_IS_TIMED;
}

impl<A, B> Then<A, B>
where
    A: Operator<Time: SharedTime<B::Time>>,
    B: Operator<Input<'static> = A::Output>,
{
    /// Only the caller's events are refused. One from an earlier stage is an output, which a full buffer must not cost.
    #[inline(always)]
    fn check_room(&self) -> Result<(), Error> {
        if Self::SORTS && !self.waiting.is_empty() { check_room(self.waiting.len(), self.max_buffered) } else { Ok(()) }
    }

    /// The first stage, and the sink for one call of it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn open<'a, S>(&'a mut self, sink: &'a mut S) -> (&'a mut A, Relay<'a, Self, B, S>) {
        let relay = Relay {
            second: &mut self.second,
            sink,
            waiting: &mut self.waiting,
            floor: &mut self.floor,
            errors: FirstError::default(),
            instant: None,
            is_prompt: Self::SORTS && !A::CLOCK_PER_KEY && self.first.max_output_age() == 0,
            held_at: None,
            route: PhantomData,
        };
        (&mut self.first, relay)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn to_second(time: Option<A::Time>) -> Option<B::Time> {
        A::Time::split(A::Time::from_first(time?)).1
    }

    /// Ends a call of the first stage: the second gets what is now due, and its clock follows. `call_time` stands in for
    /// the clock of a stage that shows none.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow<S: Sink<B::Output>>(
        first: &mut A,
        relay: &mut Relay<'_, Self, B, S>,
        call_time: impl FnOnce(&A) -> Option<A::Time>,
    ) {
        if !Self::SHARES_TIME {
            return;
        }
        let shown = if Self::SORTS && !Self::HAS_EDGES {
            first.output_floor()
        } else {
            first.now().or_else(|| first.output_floor())
        };
        if A::CLOCK_PER_KEY && shown.is_none() {
            return;
        }
        if Self::SORTS {
            *relay.floor = Self::to_second(shown);
            relay.release_until(relay.floor.map_or(Tick::MAX, Time::to_tick));
        }
        // A stage that needs order is moved only when that has an effect, so an output that is older than its stage
        // said, as one with a time rounded down is, is still in time.
        if let Some(time) = Self::to_second(shown.or_else(|| call_time(first)))
            && (!Self::SORTS || relay.needs_clock(time))
        {
            relay.advance_to(time);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take_event<S: Sink<B::Output>>(
        &mut self,
        event: &A::Input<'_>,
        sink: &mut S,
        push: impl FnOnce(&mut A, &mut Relay<'_, Self, B, S>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (first, mut relay) = self.open(sink);
        let mut upstream = FirstError::default();
        upstream.note(push(first, &mut relay));
        let is_taken = !upstream.is_some();
        Self::follow(first, &mut relay, |first| first.time_of(event).filter(|_| is_taken));
        relay.errors.after(upstream, 1)
    }

    /// How many ticks the second stage's clock trails the chain's. An output of unbounded age is left out: it waits for
    /// a lifetime to end, which is a deadline of the first stage.
    fn lag_between(&self) -> u128 {
        let age = Some(self.first.max_output_age()).filter(|&age| Self::SORTS && age != u128::MAX);
        self.first.clock_lag().saturating_add(age.unwrap_or(0))
    }

    /// A call without an event. A second stage without time answers it at the first one's clock.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn signal<S: Sink<B::Output>>(
        &mut self,
        sink: &mut S,
        call: impl FnOnce(&mut A, &mut Relay<'_, Self, B, S>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (first, mut relay) = self.open(sink);
        if Self::FORWARDS_INSTANTS
            && let Some(now) = first.now()
        {
            relay.set_instant(now.to_tick().into());
        }
        let mut upstream = FirstError::default();
        upstream.note(call(first, &mut relay));
        relay.errors.after(upstream, 0)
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
    const TAKES_ANY_ORDER: bool = if A::Time::FIRST_IS_TIMED { A::TAKES_ANY_ORDER } else { B::TAKES_ANY_ORDER };
    const CLOCK_PER_KEY: bool = A::CLOCK_PER_KEY || !A::Time::FIRST_IS_TIMED && B::CLOCK_PER_KEY;
    const GIVES_EDGES: bool = B::GIVES_EDGES;
    const TAKES_EDGES: bool = A::TAKES_EDGES;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push_to(&mut self, event: &A::Input<'_>, sink: &mut impl Sink<B::Output>) -> Result<(), Error> {
        self.check_room()?;
        self.take_event(
            event,
            sink,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |first, relay| first.push_to(event, relay),
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push_before<'a>(
        &mut self,
        event: &A::Input<'a>,
        following: &[&A::Input<'a>],
        sink: &mut impl Sink<B::Output>,
    ) -> Result<(), Error> {
        self.check_room()?;
        self.take_event(
            event,
            sink,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |first, relay| first.push_before(event, following, relay),
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push_at(
        &mut self,
        event: &A::Input<'_>,
        tick: TickOf<Self>,
        sink: &mut impl Sink<B::Output>,
    ) -> Result<(), Error> {
        self.take_event(
            event,
            sink,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |first, relay| {
                if A::Time::FIRST_IS_TIMED {
                    return first.push_at(event, Tick::narrow(tick.into()), relay);
                }
                relay.instant = Some(tick.into());
                first.push_to(event, relay)
            },
        )
    }

    #[inline]
    fn push_edge(&mut self, edge: Edge, event: &A::Input<'_>, sink: &mut impl Sink<B::Output>) -> Result<(), Error> {
        self.signal(sink, |first, relay| {
            let result = first.push_edge(edge, event, relay);
            Self::follow(first, relay, |_| None);
            result
        })
    }

    #[inline]
    fn push_all_to(&mut self, events: &[A::Input<'_>], sink: &mut impl Sink<B::Output>) -> Result<usize, Error> {
        if Self::SORTS {
            // What the second stage gets depends on the first one's floor after each event.
            return push_each(self, events, sink);
        }
        // Each output moves the second stage's clock to its instant, so that need not follow event by event.
        let (first, mut relay) = self.open(sink);
        let result = first.push_all_to(events, &mut relay);
        let consumed = result.as_ref().map_or_else(Error::consumed, |&count| count);
        Self::follow(first, &mut relay, |first| events[..consumed].iter().rev().find_map(|event| first.time_of(event)));
        let mut upstream = FirstError::default();
        upstream.note(result.map(drop));
        relay.errors.after(upstream, consumed).map(|()| consumed)
    }

    #[inline]
    fn advance_clock_to(&mut self, time: Self::Time, sink: &mut impl Sink<B::Output>) -> Result<(), Error> {
        let (for_first, for_second) = A::Time::split(time);
        let Some(time) = for_first else {
            return for_second.map_or(Ok(()), |time| self.second.advance_clock_to(time, sink));
        };
        if Self::SORTS {
            self.advanced_to = self.advanced_to.max(for_second);
        }
        self.signal(sink, |first, relay| {
            let result = first.advance_clock_to(time, relay);
            Self::follow(first, relay, |_| Some(time));
            result
        })
    }

    #[inline]
    fn punctuate_to(&mut self, sink: &mut impl Sink<B::Output>) -> Result<(), Error> {
        self.signal(sink, |first, relay| {
            let result = first.punctuate_to(relay);
            if Self::SORTS {
                Self::follow(first, relay, |_| None);
            }
            result
        })
    }

    fn finish_to(&mut self, sink: &mut impl Sink<B::Output>) -> Result<(), Error> {
        self.signal(sink, |first, relay| {
            let result = first.finish_to(relay);
            relay.release_until(Tick::MAX);
            *relay.waiting = Buffer::default();
            if let Some(now) = first.now().or_else(|| first.output_floor()) {
                relay.set_instant(now.to_tick().into());
                Self::to_second(Some(now)).inspect(|&now| relay.advance_to(now));
            }
            relay.errors.note(relay.second.finish_to(relay.sink));
            result
        })
    }

    fn next_deadline(&self) -> Option<Self::Time> {
        let due = self.second.next_deadline().map(Time::to_tick).into_iter().chain(self.waiting.first()).min();
        // Once the clock has been there in vain, only the first stage can free what waits.
        let second = due.and_then(|due| delayed(due, self.lag_between())).filter(|&time| Some(time) > self.advanced_to);
        self.first.next_deadline().map(A::Time::from_first).into_iter().chain(second.map(A::Time::from_second)).min()
    }

    #[inline]
    fn time_of(&self, event: &A::Input<'_>) -> Option<Self::Time> {
        self.first.time_of(event).map(A::Time::from_first)
    }

    #[inline]
    fn now(&self) -> Option<Self::Time> {
        let second = self.second.now().map(A::Time::from_second);
        let first = || self.first.now().map(A::Time::from_first);
        match (Self::FORWARDS_INSTANTS, Self::SORTS) {
            (true, _) => first(),
            (false, true) => second.max(self.floor.map(A::Time::from_second)),
            (false, false) if A::CLOCK_PER_KEY => second.min(first()),
            (false, false) => second,
        }
    }

    fn clock_lag(&self) -> u128 {
        self.lag_between().saturating_add(self.second.clock_lag())
    }

    fn max_output_age(&self) -> u128 {
        let inherited = if Self::SORTS && !Self::HAS_EDGES { 0 } else { self.first.max_output_age() };
        self.second.max_output_age().saturating_add(inherited)
    }

    #[inline]
    fn output_floor(&mut self) -> Option<Self::Time> {
        if Self::SORTS {
            if self.max_output_age() == 0 && self.second.now().is_some() {
                return self.now();
            }
            // The second stage's clock may trail the floor, but only while moving it there brings nothing.
            if let Some(floor) = self.floor.filter(|&floor| self.second.now().is_none_or(|now| now < floor)) {
                let moved = self.second.advance_clock_to(floor, &mut Callback(drop));
                debug_assert!(moved.is_ok());
            }
            return self.second.output_floor().or(self.floor).map(A::Time::from_second);
        }
        let own = self.second.output_floor();
        let Some(own) = own.map(A::Time::from_second) else {
            return self.first.output_floor().map(A::Time::from_first);
        };
        // An output may hold a time from one of the first stage, which was already old when it came.
        Some(match self.first.output_floor() {
            Some(first) if self.second.max_output_age() == 0 => own.min(A::Time::from_first(first)),
            _ => earlier_by(own, self.first.max_output_age()),
        })
    }

    fn count_runs(&mut self) {
        self.first.count_runs();
        self.second.count_runs();
    }

    fn run_count(&self) -> usize {
        self.first.run_count() + self.second.run_count()
    }

    fn jump_limit(&self) -> JumpLimit<Self::Time> {
        if A::Time::FIRST_IS_TIMED { self.first.jump_limit().cast() } else { self.second.jump_limit().cast() }
    }

    #[inline]
    fn shares_clock(&self, event: &A::Input<'_>, other: &A::Input<'_>) -> bool {
        self.first.shares_clock(event, other)
    }

    #[inline]
    fn hash_clock(&self, event: &A::Input<'_>, hasher: &mut impl Hasher) {
        self.first.hash_clock(event, hasher);
    }
}

impl<A: Operator + fmt::Debug, B: Operator + fmt::Debug> fmt::Debug for Then<A, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Then");
        fields.field("first", &self.first).field("buffered", &self.buffered()).field("second", &self.second);
        fields.finish_non_exhaustive()
    }
}
