//! An operator behind a pointer.

use super::member::{Member, Signal, tick_of, time_at};
use crate::time::{JumpLimit, NoTime, Tick, Time};
use crate::{Error, Operator, Sink};
#[cfg(feature = "serde")]
use std::any::Any;
use std::fmt;

/// Any operator from `Event` to `Output` whose time is `T`. See [`Operator::boxed`].
pub struct Boxed<Event, Output, T: Time = NoTime> {
    pub(super) operator: Box<dyn Erased<Event, Output, T> + Send>,
    #[cfg(feature = "serde")]
    pub(super) saver: Option<super::snapshot::Saver>,
}

/// One of the calls that can emit.
pub(super) enum Call<'c, Event> {
    Push(&'c Event),
    PushBefore(&'c Event, &'c [&'c Event]),
    PushAt(&'c Event, u128),
    PushAll(&'c [Event]),
    Signal(Signal),
}

/// [`Operator`], without its generic methods. The operator's own time is `T` or none.
pub(super) trait Erased<Event, Output, T: Time>: Member<T> {
    /// Returns how many events a batch consumed.
    fn call(&mut self, call: Call<'_, Event>, sink: &mut dyn Sink<Output>) -> Result<usize, Error>;
    fn tick_of(&self, event: &Event) -> Option<u128>;
    fn clock(&self) -> Option<u128>;
    fn floor(&mut self) -> Option<u128>;
    fn lag_and_age(&self) -> (u128, u128);
    fn keep_count(&mut self);
    #[cfg(feature = "serde")]
    fn as_any(&self) -> &dyn Any;
    #[cfg(feature = "serde")]
    fn as_any_mut(&mut self) -> &mut dyn Any;
}

/// A sink of unknown type, as one of a known size.
struct Lent<'s, T>(&'s mut dyn Sink<T>);

impl<T> Sink<T> for Lent<'_, T> {
    fn emit(&mut self, output: T) {
        self.0.emit(output);
    }

    fn emit_punctuation(&mut self) {
        self.0.emit_punctuation();
    }

    fn set_instant(&mut self, tick: u128) {
        self.0.set_instant(tick);
    }

    fn may_stop(&self) -> bool {
        self.0.may_stop()
    }

    fn wants_stop(&self) -> bool {
        self.0.wants_stop()
    }
}

impl<Event, T: Time, O: for<'a> Operator<Input<'a> = Event> + 'static> Erased<Event, O::Output, T> for O {
    fn call(&mut self, call: Call<'_, Event>, sink: &mut dyn Sink<O::Output>) -> Result<usize, Error> {
        let sink = &mut Lent(sink);
        let result = match call {
            Call::PushAll(events) => return self.push_all_to(events, sink),
            Call::Push(event) => self.push_to(event, sink),
            Call::PushBefore(event, following) => self.push_before(event, following, sink),
            Call::PushAt(event, tick) => self.push_at(event, Tick::narrow(tick), sink),
            Call::Signal(signal) => signal.send(self, sink),
        };
        result.map(|()| 0)
    }

    fn tick_of(&self, event: &Event) -> Option<u128> {
        self.time_of(event).map(tick_of)
    }

    fn clock(&self) -> Option<u128> {
        self.now().map(tick_of)
    }

    fn floor(&mut self) -> Option<u128> {
        self.output_floor().map(tick_of)
    }

    #[cfg(feature = "serde")]
    fn as_any(&self) -> &dyn Any {
        self
    }

    #[cfg(feature = "serde")]
    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn keep_count(&mut self) {
        self.count_runs();
    }

    fn lag_and_age(&self) -> (u128, u128) {
        (self.clock_lag(), self.max_output_age())
    }
}

impl<Event, Output, T: Time> Boxed<Event, Output, T> {
    pub(crate) fn new(operator: impl for<'a> Operator<Input<'a> = Event, Output = Output> + Send + 'static) -> Self {
        Self {
            operator: Box::new(operator),
            #[cfg(feature = "serde")]
            saver: None,
        }
    }

    /// What a set asks, which tells an operator with no time from one with `T`.
    pub(super) fn member(&self) -> &dyn Member<T> {
        &*self.operator
    }

    fn call(&mut self, call: Call<'_, Event>, sink: &mut dyn Sink<Output>) -> Result<(), Error> {
        self.operator.call(call, sink).map(drop)
    }
}

impl<Event, Output, T: Time> Operator for Boxed<Event, Output, T> {
    type Input<'a> = Event;
    type Output = Output;
    type Time = T;
    const TAKES_ANY_ORDER: bool = true;

    fn push_to(&mut self, event: &Event, sink: &mut impl Sink<Output>) -> Result<(), Error> {
        self.call(Call::Push(event), sink)
    }

    fn push_before<'a>(
        &mut self,
        event: &Self::Input<'a>,
        following: &[&Self::Input<'a>],
        sink: &mut impl Sink<Output>,
    ) -> Result<(), Error> {
        self.call(Call::PushBefore(event, following), sink)
    }

    fn push_at(&mut self, event: &Event, tick: T::Tick, sink: &mut impl Sink<Output>) -> Result<(), Error> {
        self.call(Call::PushAt(event, tick.into()), sink)
    }

    fn push_all_to(&mut self, events: &[Event], sink: &mut impl Sink<Output>) -> Result<usize, Error> {
        self.operator.call(Call::PushAll(events), sink)
    }

    fn advance_clock_to(&mut self, time: T, sink: &mut impl Sink<Output>) -> Result<(), Error> {
        self.call(Call::Signal(Signal::AdvanceTo(tick_of(time))), sink)
    }

    fn punctuate_to(&mut self, sink: &mut impl Sink<Output>) -> Result<(), Error> {
        self.call(Call::Signal(Signal::Punctuate), sink)
    }

    fn finish_to(&mut self, sink: &mut impl Sink<Output>) -> Result<(), Error> {
        self.call(Call::Signal(Signal::Finish), sink)
    }

    fn next_deadline(&self) -> Option<T> {
        Some(self.operator.deadline()).filter(|&tick| tick != super::schedule::NEVER).and_then(time_at)
    }

    fn time_of(&self, event: &Event) -> Option<T> {
        time_at(self.operator.tick_of(event)?)
    }

    fn now(&self) -> Option<T> {
        time_at(self.operator.clock()?)
    }

    fn clock_lag(&self) -> u128 {
        self.operator.lag_and_age().0
    }

    fn max_output_age(&self) -> u128 {
        self.operator.lag_and_age().1
    }

    fn output_floor(&mut self) -> Option<T> {
        time_at(self.operator.floor()?)
    }

    fn jump_limit(&self) -> JumpLimit<T> {
        self.operator.limit().unwrap_or_else(|| JumpLimit::new(T::UNIT, Tick::ZERO))
    }

    fn count_runs(&mut self) {
        self.operator.keep_count();
    }

    fn run_count(&self) -> usize {
        self.operator.runs()
    }
}

impl<Event, Output, T: Time> fmt::Debug for Boxed<Event, Output, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Boxed").field("clock", &self.now()).field("runs", &self.run_count()).finish_non_exhaustive()
    }
}
