//! Collects a first stage's outputs for the second, and stops it at any that the second might refuse.

use crate::plan::push_if;
use crate::time::Time;
use crate::{Operator, Sink};

/// Outputs on their way to the second stage. It is empty between calls.
#[derive(Clone)]
pub(super) struct Gathered<E> {
    pub outputs: Vec<E>,
    pub are_erratic: bool,
}

impl<E> Default for Gathered<E> {
    fn default() -> Self {
        Self { outputs: Vec::new(), are_erratic: false }
    }
}

/// The first stage's sink. It drops punctuation, which must mean nothing to what follows.
pub(super) struct Gather<'a, B: Operator> {
    second: &'a B,
    gathered: Gathered<B::Input<'static>>,
    /// How many outputs the second stage is sure to take.
    room: usize,
    /// The current event's tick, which a prompt stage tells.
    now: u128,
    /// Whether the last output has another time than its event.
    is_untimely: bool,
}

impl<'a, B: Operator> Gather<'a, B> {
    pub fn new(second: &'a B, gathered: Gathered<B::Input<'static>>, room: usize) -> Self {
        Self { second, gathered, room, now: 0, is_untimely: false }
    }

    /// The outputs, and how many of them the second stage is sure to take as they stand.
    pub fn finish(self) -> (Vec<B::Input<'static>>, usize) {
        let sure = self.gathered.outputs.len().min(self.room) - usize::from(self.is_untimely);
        (self.gathered.outputs, sure)
    }

    /// Looks at the last output, and not at the newest: one that was thrown away must not reach a user's `let`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check_time(&mut self, is_new: bool) {
        if const { B::UNIT.is_some() }
            && let Some(time) = self.gathered.outputs.last().and_then(|last| self.second.time_of(last))
        {
            self.is_untimely |= is_new & (time.to_tick().into() != self.now);
        }
    }
}

impl<B: Operator> Sink<B::Input<'static>> for Gather<'_, B> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit(&mut self, output: B::Input<'static>) {
        self.emit_if(true, output);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit_if(&mut self, is_wanted: bool, output: B::Input<'static>) {
        push_if(&mut self.gathered.outputs, is_wanted, output);
        self.check_time(is_wanted);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn speculates(&self) -> bool {
        self.gathered.are_erratic
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin_event(&mut self, tick: u128) {
        self.now = tick;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn may_stop(&self) -> bool {
        true
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn wants_stop(&self) -> bool {
        self.gathered.outputs.len() >= self.room || B::UNIT.is_some() && self.is_untimely
    }
}
