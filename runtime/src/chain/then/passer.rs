//! Stands between two timed stages where the first is [prompt](Operator::IS_PROMPT), and so seldom needs sorting.

use crate::chain::relay::Relay;
use crate::chain::sorter::Waiting;
use crate::plan::seldom;
use crate::time::{Tick, Time};
use crate::{Operator, Sink};

/// The sink for one event. It passes the one output straight on, unless that is not yet due or others wait.
pub(super) struct Passer<'a, B: Operator, S> {
    pub relay: Relay<'a, B, S>,
    waiting: &'a mut Waiting<B, B::Input<'static>>,
    now: u128,
    /// Where the output waits, if it does.
    held_at: Option<<B::Time as Time>::Tick>,
}

impl<'a, B: Operator, S> Passer<'a, B, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(relay: Relay<'a, B, S>, waiting: &'a mut Waiting<B, B::Input<'static>>) -> Self {
        Self { relay, waiting, now: 0, held_at: None }
    }
}

impl<B: Operator, S: Sink<B::Output>> Sink<B::Input<'static>> for Passer<'_, B, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin_event(&mut self, tick: u128) {
        self.now = tick;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit(&mut self, output: B::Input<'static>) {
        let tick = self.relay.operator.time_of(&output).map(Time::to_tick);
        if self.waiting.is_empty() && tick.unwrap_or(Tick::ZERO).into() <= self.now {
            return self.relay.emit(output);
        }
        seldom();
        let tick = *self.held_at.insert(tick.unwrap_or_else(|| self.waiting.last_tick()));
        self.waiting.hold(tick, || output);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit_punctuation(&mut self) {
        match self.held_at {
            Some(tick) => self.waiting.hold_punctuation(tick),
            None => self.relay.emit_punctuation(),
        }
    }
}
