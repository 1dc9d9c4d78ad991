//! Stands between two timed stages. The first emits a match when it is sure of it, which is not the order of the times
//! that the matches carry; the second needs that order.

use super::buffer::Buffer;
use super::relay::{Relay, Trouble};
use crate::time::{Tick, Time};
use crate::{Operator, Sink};

/// The outputs that the first stage may still precede with an earlier one.
pub(super) type Waiting<B, E> = Buffer<<<B as Operator>::Time as Time>::Tick, E>;

/// The sink for one call of the first stage, whose floor can only be read once that call is over.
///
/// The newest output stays out of the buffer: most calls have at most one, and it is usually due at once.
pub(super) struct Sorter<'a, B: Operator> {
    second: &'a B,
    waiting: &'a mut Waiting<B, B::Input<'static>>,
    newest: &'a mut Newest<B::Input<'static>>,
}

/// The last output of a call, and whether a punctuation came last of all.
pub(super) struct Newest<E> {
    output: Option<E>,
    is_punctuated: bool,
}

impl<'a, B: Operator> Sorter<'a, B> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(
        second: &'a B,
        waiting: &'a mut Waiting<B, B::Input<'static>>,
        newest: &'a mut Newest<B::Input<'static>>,
    ) -> Self {
        Self { second, waiting, newest }
    }

    /// Puts the last punctuation behind all that waits. It is the caller's, not that of the output before it.
    pub fn detach_punctuation(&mut self) {
        let is_punctuated = std::mem::take(&mut self.newest.is_punctuated);
        self.newest.take().hold(self.second, self.waiting);
        self.newest.is_punctuated = is_punctuated;
    }
}

impl<B: Operator> Sink<B::Input<'static>> for Sorter<'_, B> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit(&mut self, output: B::Input<'static>) {
        if !self.newest.is_empty() {
            self.newest.take().hold(self.second, self.waiting);
        }
        self.newest.output = Some(output);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit_punctuation(&mut self) {
        if self.newest.is_punctuated {
            self.newest.take().hold(self.second, self.waiting);
        }
        self.newest.is_punctuated = true;
    }
}

impl<E> Newest<E> {
    pub const EMPTY: Self = Self { output: None, is_punctuated: false };

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_empty(&self) -> bool {
        self.output.is_none() && !self.is_punctuated
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn tick<B: Operator<Input<'static> = E>>(&self, second: &B) -> Option<<B::Time as Time>::Tick> {
        second.time_of(self.output.as_ref()?).map(Time::to_tick)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take(&mut self) -> Self {
        std::mem::replace(self, Self::EMPTY)
    }

    /// Moves into the buffer.
    ///
    /// It takes a copy, so that the original can stay in registers.
    fn hold<B: Operator<Input<'static> = E>>(self, second: &B, waiting: &mut Waiting<B, E>) {
        let tick = self.tick(second).unwrap_or_else(|| waiting.last_tick());
        match (self.output, self.is_punctuated) {
            (Some(output), true) => waiting.hold_match(tick, output),
            (Some(output), false) => waiting.hold(tick, || output),
            (None, true) => waiting.hold_punctuation(tick),
            (None, false) => {}
        }
    }

    /// Gives the second stage all that is due at `floor`, and keeps the rest waiting. With no floor, all is due.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn release<B, S>(
        self,
        floor: Option<B::Time>,
        waiting: &mut Waiting<B, E>,
        second: &mut B,
        sink: &mut S,
    ) -> Trouble
    where
        B: Operator<Input<'static> = E>,
        S: Sink<B::Output>,
    {
        let floor = floor.map_or(Tick::MAX, Time::to_tick);
        if !waiting.is_empty() || self.tick(second).is_some_and(|tick| tick > floor) {
            // A copy is passed, so that the call does not pin the original in memory.
            let Self { output, is_punctuated } = self;
            return Self { output, is_punctuated }.release_in_order(floor, waiting, second, sink);
        }
        let mut relay = Relay::new(second, sink);
        if let Some(output) = self.output {
            relay.emit(output);
        }
        if self.is_punctuated {
            relay.emit_punctuation();
        }
        relay.trouble
    }

    #[inline(never)]
    fn release_in_order<B, S>(
        self,
        floor: <B::Time as Time>::Tick,
        waiting: &mut Waiting<B, E>,
        second: &mut B,
        sink: &mut S,
    ) -> Trouble
    where
        B: Operator<Input<'static> = E>,
        S: Sink<B::Output>,
    {
        self.hold(second, waiting);
        let mut relay = Relay::new(second, sink);
        waiting.release_until(floor, &mut relay);
        waiting.release_excess(&mut relay);
        relay.trouble
    }
}
