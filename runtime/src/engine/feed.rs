//! The way of one event. The usual case is inlined into the caller and makes no call; all else is out of line.

use super::index::Slot;
use super::report::{Direct, Indirect};
use super::{Arrival, Core, Engine, Pattern, Report, TickOf, trace};
use crate::plan::Plan;
use crate::time::Tick;
use crate::{Error, Sink};

impl<P: Pattern> Engine<P> {
    /// See [`Operator::push_to`](crate::Operator::push_to).
    #[inline(always)]
    pub fn push(&mut self, input: &P::Input<'_>, sink: &mut impl Sink<P::Output>) -> Result<(), Error> {
        self.feed::<true>(input, &mut Direct(sink))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn feed<const CHECKS_TIME: bool>(
        &mut self,
        input: &P::Input<'_>,
        out: &mut impl Report<P::Output>,
    ) -> Result<(), Error> {
        let Self { params, core } = self;
        if const { P::RULES.can_look_ahead } {
            // Reading the event again is cheaper than keeping its attributes alive across a call.
            while P::with_event(
                params,
                input,
                None,
                #[cfg_attr(not(debug_assertions), inline(always))]
                |event| core.step_quickly::<CHECKS_TIME>(params, event, out),
            ) == Some(false)
            {
                if !core.prepare_input(
                    params,
                    input,
                    CHECKS_TIME,
                    &mut Indirect(&mut |output, is_match| out.put(output, is_match)),
                )? {
                    break;
                }
            }
        } else {
            let feed = |event: P::Event<'_>| {
                while !core.step_quickly::<CHECKS_TIME>(params, event, out)
                    && core.prepare(
                        params,
                        event,
                        CHECKS_TIME,
                        &mut Indirect(&mut |output, is_match| out.put(output, is_match)),
                    )?
                {}
                Ok(())
            };
            P::with_event(params, input, None, feed).transpose()?;
        }
        core.workshop.outcome(1)
    }
}

impl<P: Pattern> Core<P> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn find(&mut self, event: &P::Event<'_>) -> (u64, Option<Slot>) {
        let hash = self.table.hash(|hasher| P::hash_key(event, hasher));
        if P::RULES.is_partitioned {
            (hash, self.table.find_often(hash, |key| P::has_key(event, key)))
        } else {
            (hash, (!self.table.entries.is_empty()).then_some(0))
        }
    }

    /// Consumes the event, unless something must be [prepared](Core::prepare) first.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step_quickly<const CHECKS_TIME: bool>(
        &mut self,
        params: &P::Params,
        event: P::Event<'_>,
        out: &mut impl Report<P::Output>,
    ) -> bool {
        let tick = P::tick(&event);
        if P::RULES.is_timed() {
            if CHECKS_TIME && tick < self.clock.tick() || tick > self.wake_at {
                return false;
            }
            self.clock.set(tick);
        }
        let guards = P::guards(params, &event);
        if guards & P::RELEVANT == 0 {
            return true;
        }
        let Some(slot) = self.find(&event).1 else { return guards & P::OPENING == 0 };
        let entry = &mut self.table.entries[slot];
        let position = self.position;
        if position >= self.quick_until
            || !P::Plan::is_roomy(&entry.value.runs, guards, self.limits.max_runs)
            || trace::is_on()
        {
            return false;
        }
        self.position = position + 1;
        let now = Arrival::new(event, position, guards);
        let stepped = self.workshop.step::<true>(params, &entry.key, &mut entry.value, &now, out);
        self.note_step(slot, tick, stepped.has_started, P::RULES.needs_timers());
        true
    }

    #[cold]
    #[inline(never)]
    fn prepare_input(
        &mut self,
        params: &P::Params,
        input: &P::Input<'_>,
        checks_time: bool,
        out: &mut Indirect<'_, P::Output>,
    ) -> Result<bool, Error> {
        P::with_event(params, input, None, |event| self.prepare(params, event, checks_time, out)).unwrap_or(Ok(false))
    }

    /// Moves the clock, opens the partition, and steps one that needs care. Returns whether the event is still to be
    /// stepped, which [`step_quickly`](Core::step_quickly) then can. An error is a refusal.
    #[inline]
    fn prepare(
        &mut self,
        params: &P::Params,
        event: P::Event<'_>,
        checks_time: bool,
        out: &mut Indirect<'_, P::Output>,
    ) -> Result<bool, Error> {
        if P::RULES.is_timed() {
            let tick = P::tick(&event);
            if checks_time {
                self.clock.check(tick)?;
            }
            if tick > self.wake_at {
                self.move_clock(params, tick, out);
                return Ok(true);
            }
        }
        if self.position >= self.upkeep.next_review {
            self.review();
        }
        self.quick_until = if self.limits.need_care { 0 } else { self.upkeep.next_review };
        let slot = match self.find(&event) {
            (_, Some(slot)) => slot,
            (hash, None) => self.open_partition(hash, &event),
        };
        let is_roomy =
            P::Plan::is_roomy(&self.table.entries[slot].value.runs, P::guards(params, &event), self.limits.max_runs);
        if is_roomy && !self.limits.need_care && !trace::is_on() {
            return Ok(true);
        }
        self.step_with_care(params, slot, event)?;
        self.tentative.release(out);
        Ok(false)
    }

    #[inline]
    fn open_partition(&mut self, hash: u64, event: &P::Event<'_>) -> Slot {
        if self.table.wants_sweep() {
            self.sweep(false);
        }
        self.watch_large_table();
        self.table.insert(hash, |old| P::key(event, old))
    }

    /// Makes sure that time will come back to a partition that has just seen an event.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn note_step(&mut self, slot: Slot, now: TickOf<P>, has_started: bool, uses_timers: bool) {
        let tick = now.plus(self.workshop.spans.shortest);
        if const { P::RULES.has_timer_per_event() } {
            let has_runs = || !P::Plan::is_empty(&self.table.entries[slot].value.runs);
            self.timers.add_if(if P::RULES.span_runs_from_start { has_started } else { has_runs() }, slot, tick);
            self.wake_at = self.wake_at.min(tick);
        } else if uses_timers && !self.table.entries[slot].value.waits_for_nothing() {
            self.timers.set_in_order(slot, tick);
            self.wake_at = self.wake_at.min(tick);
        }
        if P::RULES.expires_lazily() {
            self.upkeep.last_event = Some(now);
        }
    }
}
