//! The way of one event. The usual case is inlined into the caller and makes no call; all else is out of line.

use super::index::Slot;
use super::report::Direct;
use super::{Arrival, Core, Engine, Pattern, Report, TickOf, trace};
use crate::plan::{Plan, prefetch_beyond, seldom};
use crate::time::Tick;
use crate::{Error, Sink};

impl<P: Pattern> Engine<P> {
    /// See [`Operator::push_to`](crate::Operator::push_to).
    #[inline(always)]
    pub(super) fn push_now(&mut self, input: &P::Input<'_>, sink: &mut impl Sink<P::Output>) -> Result<(), Error> {
        // Events often come from a buffer, and the processor's own prefetching stops at the end of each page.
        prefetch_beyond(input);
        let out = &mut Direct(sink);
        let Self { params, core, .. } = self;
        let refusal = P::with_event(
            params,
            input,
            None,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |event| {
                if core.step_quickly(params, event, None, out) == Attempt::Done {
                    return None;
                }
                seldom();
                // Reading the event again is cheaper than keeping its attributes alive across a call.
                let refusal = if const { P::RULES.can_look_ahead } {
                    core.feed_input_slowly(params, input)
                } else {
                    core.feed_slowly(params, event).err().map(Box::new)
                };
                core.prepared.release(out);
                refusal
            },
        );
        if let Some(Some(refusal)) = refusal {
            return Err(*refusal);
        }
        core.workshop.outcome(1)
    }
}

/// How far the inlined path took an event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Attempt {
    Done,
    /// The guess at its slot was wrong.
    Misled,
    /// It needs [`feed_slowly`](Core::feed_slowly).
    Deferred,
}

impl<P: Pattern> Core<P> {
    /// Consumes a usual event. A batch gives a `guess` at its slot; where it skips events, it has already seen that
    /// this one may matter and that its time is in order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn step_quickly(
        &mut self,
        params: &P::Params,
        event: P::Event<'_>,
        guess: Option<Slot>,
        out: &mut impl Report<P::Output>,
    ) -> Attempt {
        let tick = self.clock.tick();
        if guess.is_none() && !P::has_guard(params, &event, P::RELEVANT) {
            return Attempt::Done;
        }
        let guards = P::guards(params, &event);
        let opens = guards & P::OPENING != 0;
        let mut slot = guess.filter(|_| P::RULES.is_partitioned).unwrap_or_else(|| self.hint(&event) as Slot);
        let entry = match self.table.entries.get_mut(slot) {
            Some(entry) if P::has_key(&event, &entry.key) => entry,
            _ => {
                seldom();
                if guess.is_some() {
                    return Attempt::Misled;
                }
                let Some(found) = self.locate(event, slot, opens) else {
                    return if opens { Attempt::Deferred } else { Attempt::Done };
                };
                slot = found;
                &mut self.table.entries[slot]
            }
        };
        let position = self.position;
        if position >= self.quick_until
            || !P::Plan::is_roomy(&entry.value.runs, guards, self.limits.max_runs)
            || trace::is_on()
        {
            seldom();
            return Attempt::Deferred;
        }
        self.position = position + 1;
        let now = Arrival::new(event, tick, position, guards);
        let stepped = self.workshop.step::<true>(params, &entry.key, &mut entry.value, &now, out);
        self.note_step(slot, tick, stepped.has_started, P::RULES.needs_timers());
        Attempt::Done
    }

    /// Returns a refusal, boxed to fit a register: a `Result` would be copied about on the usual path too.
    #[inline(never)]
    pub(super) fn feed_input_slowly(&mut self, params: &P::Params, input: &P::Input<'_>) -> Option<Box<Error>> {
        P::with_event(params, input, None, |event| self.feed_slowly(params, event))?.err().map(Box::new)
    }

    /// Moves the clock, opens the partition and steps it, with the outputs into `prepared`. An error is a refusal.
    #[inline]
    fn feed_slowly(&mut self, params: &P::Params, event: P::Event<'_>) -> Result<(), Error> {
        let guards = P::guards(params, &event);
        if guards & P::RELEVANT == 0 {
            return Ok(());
        }
        let Some(slot) = self.locate_slowly(&event, guards & P::OPENING != 0) else { return Ok(()) };
        let now = Arrival::new(event, self.clock.tick(), self.position, guards);
        self.position += 1;
        if self.needs_care(slot, guards) {
            self.step_with_care(params, slot, &now)?;
        } else {
            let stepped = self.step_in_place(params, slot, &now);
            self.note_step(slot, now.tick, stepped.has_started, P::RULES.needs_timers());
        }
        self.prepared.append(&mut self.tentative);
        Ok(())
    }

    /// Makes sure that time will come back to a partition that has just seen an event.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn note_step(&mut self, slot: Slot, now: TickOf<P>, has_started: bool, uses_timers: bool) {
        let tick = now.plus(self.workshop.spans.shortest);
        if const { P::RULES.has_timer_per_event() } {
            let waits = || P::Plan::may_wait_for_time(&self.table.entries[slot].value.runs);
            self.timers.add_if(if P::RULES.span_runs_from_start { has_started } else { waits() }, slot, tick);
        } else if uses_timers && !self.table.entries[slot].value.waits_for_nothing() {
            self.timers.set_in_order(slot, tick);
            self.wake_at = self.wake_at.min(tick);
        }
        if P::RULES.expires_lazily() {
            self.upkeep.last_event = Some(now);
        }
    }
}
