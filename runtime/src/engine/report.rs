//! How a plan hands over what it found.

use super::gate::GateStore;
use super::spans::Spans;
use super::{Arrival, Pattern, Scope, TickOf, trace};
use crate::aggregate::Overflow;
use crate::plan::push_if;
use crate::{Error, Sink};

/// Takes a matcher's outputs.
pub trait Report<T> {
    /// Takes an output.
    fn put(&mut self, output: T, is_match: bool);

    /// Whether to make outputs before knowing that they are wanted.
    #[inline(always)]
    fn speculates(&self) -> bool {
        false
    }

    /// Takes a match, or throws it away.
    #[inline(always)]
    fn put_if(&mut self, is_wanted: bool, output: T) {
        if is_wanted {
            self.put(output, true);
        }
    }

    /// Whether a batch should end after the current event.
    fn wants_stop(&self) -> bool {
        false
    }
}

/// Passes each output straight on.
pub struct Direct<'s, S>(pub &'s mut S);

impl<T, S: Sink<T>> Report<T> for Direct<'_, S> {
    #[inline(always)]
    fn put(&mut self, output: T, is_match: bool) {
        self.0.emit(output);
        if is_match {
            self.0.emit_punctuation();
        }
    }

    #[inline(always)]
    fn wants_stop(&self) -> bool {
        self.0.wants_stop()
    }
}

/// Passes each output on through a pointer, so that code off the hot path is compiled once for all sinks.
pub struct Indirect<'s, T>(pub &'s mut dyn FnMut(T, bool));

impl<T> Report<T> for Indirect<'_, T> {
    #[inline(always)]
    fn put(&mut self, output: T, is_match: bool) {
        (self.0)(output, is_match);
    }
}

/// Holds outputs until the caller is ready for them. It is empty between calls.
pub struct Held<T> {
    outputs: Vec<(T, bool)>,
    are_erratic: bool,
}

impl<T> Held<T> {
    /// Notes that what is held came from this many events.
    #[inline]
    pub(crate) fn adapt_to(&mut self, events: usize) {
        self.are_erratic = 16 * self.outputs.len().min(events.abs_diff(self.outputs.len())) > events;
    }

    #[inline]
    pub(crate) fn append(&mut self, later: &mut Self) {
        if self.outputs.is_empty() {
            std::mem::swap(&mut self.outputs, &mut later.outputs)
        } else {
            later.release(self)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn release(&mut self, out: &mut impl Report<T>) {
        if !self.outputs.is_empty() {
            for (output, is_match) in self.outputs.drain(..) {
                out.put(output, is_match);
            }
            if self.outputs.capacity() > 1 << 16 {
                self.outputs = Vec::new();
            }
        }
    }
}

impl<T> Default for Held<T> {
    fn default() -> Self {
        Self { outputs: Vec::new(), are_erratic: false }
    }
}

impl<T> Report<T> for Held<T> {
    #[inline(always)]
    fn put(&mut self, output: T, is_match: bool) {
        self.outputs.push((output, is_match));
    }

    #[inline(always)]
    fn speculates(&self) -> bool {
        self.are_erratic
    }

    #[inline(always)]
    fn put_if(&mut self, is_wanted: bool, output: T) {
        push_if(&mut self.outputs, is_wanted, (output, true));
    }
}

/// All of a partition and its matcher that a plan needs, besides the runs.
pub struct Context<'c, P: Pattern> {
    /// What expressions see.
    pub scope: Scope<'c, P>,
    pub(crate) gate: &'c mut P::Gate,
    pub(crate) spans: &'c Spans<TickOf<P>>,
    /// The first overflow of the current call.
    pub error: &'c mut Option<Error>,
    /// Whether a run has matched.
    pub(crate) has_matched: bool,
}

impl<P: Pattern> Context<'_, P> {
    /// Whether outputs may be computed for runs that did not match, to save the branch.
    pub(crate) const CAN_SPECULATE: bool = P::RULES.output_is_harmless
        && !std::mem::needs_drop::<P::Output>()
        && !P::RULES.forward_unmatched
        && !P::RULES.reads_recent
        && P::RULES.rearming_test().is_none();

    /// Notes that a run read an aggregate that does not fit.
    #[inline(always)]
    pub(crate) fn overflowed(&mut self, overflow: Overflow) {
        overflow.record(self.error);
    }

    /// Reports a match that `now` completed, or that time did at `tick`. One whose output overflows still counts.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn report(
        &mut self,
        now: Option<&Arrival<'_, P>>,
        tick: TickOf<P>,
        (rows, lane): (&P::Rows, usize),
        out: &mut impl Report<P::Output>,
    ) {
        self.has_matched = true;
        trace::matched::<P>(rows, lane);
        if P::RULES.rearming_test().is_some() {
            self.gate.edit(|gate| gate.muted_at = Some(tick));
        }
        match P::output(&self.scope, now, rows, lane, true) {
            Ok(output) => {
                P::remember_match(self.scope.memory, &output);
                out.put(output, true);
            }
            Err(overflow) => self.overflowed(overflow),
        }
    }

    /// Reports a run that `now` may have completed, without a branch where that is possible.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn report_if(
        &mut self,
        is_match: bool,
        now: &Arrival<'_, P>,
        (rows, lane): (&P::Rows, usize),
        out: &mut impl Report<P::Output>,
    ) {
        if Self::CAN_SPECULATE && out.speculates() {
            if let Ok(output) = P::output(&self.scope, Some(now), rows, lane, true) {
                out.put_if(is_match, output);
            }
        } else if is_match {
            self.report(Some(now), now.tick, (rows, lane), out);
        }
    }

    /// Outputs the run in lane 0 with `IsMatch()` false.
    #[inline(always)]
    pub(crate) fn forward(&mut self, now: Option<&Arrival<'_, P>>, rows: &P::Rows, out: &mut impl Report<P::Output>) {
        match P::output(&self.scope, now, rows, 0, false) {
            Ok(output) => out.put(output, false),
            Err(overflow) => self.overflowed(overflow),
        }
    }
}
