//! The sink of a chain's first stage.

use super::buffer::{Buffer, Item};
use crate::error::FirstError;
use crate::time::{Tick, Time};
use crate::{Edge, Operator, Sink};

pub(super) type TickOf<O> = <<O as Operator>::Time as Time>::Tick;

/// How outputs get from one stage to the next.
pub(super) trait Route {
    /// Whether both stages have a time.
    const SHARES_TIME: bool;
    /// Whether the second stage needs its events in order of their own times.
    const SORTS: bool;
    /// Whether the first stage can give them in that order, as edges, so that none waits.
    const HAS_EDGES: bool;
    /// Whether the second stage has no time, and so leaves the instants as they are.
    const FORWARDS_INSTANTS: bool;
}

/// Gives one call's outputs to the second stage, which must get the rest whatever it makes of one.
pub(super) struct Relay<'a, R, B: Operator, S> {
    pub second: &'a mut B,
    pub sink: &'a mut S,
    pub waiting: &'a mut Buffer<TickOf<B>, B::Input<'static>>,
    pub floor: &'a mut Option<B::Time>,
    pub errors: FirstError,
    pub instant: Option<u128>,
    /// Whether no later output has a time before its instant.
    pub is_prompt: bool,
    /// Where the last output waits, if it does. Its punctuation waits with it.
    pub held_at: Option<TickOf<B>>,
    pub route: std::marker::PhantomData<R>,
}

impl<R: Route, B: Operator, S: Sink<B::Output>> Relay<'_, R, B, S> {
    /// Passes on all that waits, up to and including `tick`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn release_until(&mut self, tick: TickOf<B>) {
        while let Some((tick, item)) = self.waiting.pop_until(tick) {
            self.errors.note(match item {
                Item::Event(event) => self.second.push_at(&event, tick, self.sink),
                Item::Punctuation => self.second.punctuate_to(self.sink),
            });
        }
    }

    /// Whether it makes a difference if the second stage's clock is moved to `time`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn needs_clock(&mut self, time: B::Time) -> bool {
        self.second.next_deadline().is_some_and(|deadline| deadline <= time)
            || self.second.now().is_none() && self.second.output_floor().is_some()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn advance_to(&mut self, time: B::Time) {
        self.errors.note(self.second.advance_clock_to(time, self.sink));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn sort(&mut self, output: B::Input<'static>) {
        let Some(tick) = self.second.time_of(&output).map(Time::to_tick) else {
            return self.errors.note(self.second.push_to(&output, self.sink));
        };
        if R::HAS_EDGES || self.is_prompt && self.waiting.is_empty() && Some(tick.into()) <= self.instant {
            self.errors.note(self.second.push_at(&output, tick, self.sink));
        } else {
            self.held_at = Some(tick);
            self.waiting.hold(tick, Item::Event(output));
        }
    }

    /// The instant of an output whose stage did not tell one: its own time, unless that would be late.
    fn instant_of(&self, output: &B::Input<'_>) -> TickOf<B> {
        self.second.time_of(output).max(self.second.now()).map_or(Tick::ZERO, Time::to_tick)
    }
}

impl<R: Route, B: Operator, S: Sink<B::Output>> Sink<B::Input<'static>> for Relay<'_, R, B, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit(&mut self, output: B::Input<'static>) {
        if R::SORTS {
            return self.sort(output);
        }
        let result = if !R::FORWARDS_INSTANTS && (R::SHARES_TIME || self.instant.is_some() && B::TAKES_ANY_ORDER) {
            let tick = self.instant.map_or_else(|| self.instant_of(&output), Tick::narrow);
            self.second.push_at(&output, tick, self.sink)
        } else {
            self.second.push_to(&output, self.sink)
        };
        self.errors.note(result);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit_punctuation(&mut self) {
        if !R::SORTS || self.waiting.is_empty() {
            self.errors.note(self.second.punctuate_to(self.sink));
        } else if let Some(tick) = self.held_at.take() {
            self.waiting.hold(tick, Item::Punctuation);
        } else {
            self.waiting.hold_last(Item::Punctuation);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn set_instant(&mut self, tick: u128) {
        self.instant = Some(tick);
        if R::FORWARDS_INSTANTS {
            self.sink.set_instant(tick);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn takes_edges(&self) -> bool {
        R::HAS_EDGES
    }

    #[inline]
    fn emit_edge(&mut self, edge: Edge, lifetime: B::Input<'static>) {
        self.errors.note(self.second.push_edge(edge, &lifetime, self.sink));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn may_stop(&self) -> bool {
        true
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn wants_stop(&self) -> bool {
        self.errors.is_some() || self.sink.wants_stop()
    }
}
