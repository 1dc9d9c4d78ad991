//! What the clock and the end of input bring.

use super::index::Slot;
use super::limits::NO_LIMIT;
use super::report::{Direct, Indirect};
use super::table::{Entry, Table};
use super::timers::Timers;
use super::upkeep::Upkeep;
use super::{Core, Deadline, Engine, Pattern, Report, TickOf, trace};
use crate::plan::Plan;
use crate::time::Tick;
use crate::{Error, Sink};
use std::ops::ControlFlow;

impl<P: Pattern> Engine<P> {
    /// See [`Operator::advance_clock_to`](crate::Operator::advance_clock_to).
    #[inline]
    pub(super) fn advance_core(&mut self, tick: TickOf<P>, sink: &mut impl Sink<P::Output>) -> Result<(), Error> {
        let core = &mut self.core;
        core.move_clock(&self.params, tick);
        if const { P::RULES.needs_timers() } {
            core.prepared.release(&mut Direct(sink));
        }
        if const { P::RULES.expires_lazily() } && core.upkeep.next_look < core.clock.tick() {
            core.look_for_lapsed(&self.params);
        }
        core.workshop.outcome(0)
    }

    /// See [`Operator::next_deadline`](crate::Operator::next_deadline).
    pub(super) fn next_working_deadline(&self) -> Option<TickOf<P>> {
        let core = &self.core;
        let timed = core.timers.first_deadline(|slot| core.table.entries[slot].value.deadline(&core.workshop.spans));
        let last_instant =
            timed.min(core.lazy_deadline().max(core.upkeep.next_look)).min(core.upkeep.review_at.unwrap_or(Tick::MAX));
        (last_instant != Tick::MAX).then(|| last_instant.plus(Tick::ONE).max(core.clock.tick()))
    }

    /// See [`Operator::finish_to`](crate::Operator::finish_to).
    pub fn finish(&mut self, sink: &mut impl Sink<P::Output>) -> Result<(), Error> {
        self.front.now().inspect(|now| sink.set_instant(crate::time::Time::to_tick(*now).into()));
        self.end_input(&mut Indirect(&mut |output, is_match| Direct(sink).put(output, is_match)))
    }

    fn end_input(&mut self, out: &mut Indirect<'_, P::Output>) -> Result<(), Error> {
        let core = &mut self.core;
        let mut entries = std::mem::replace(&mut core.table, Table::new()).entries;
        if const { P::RULES.reports_endings() || trace::IS_BUILT } {
            let mut order = Vec::new();
            for (slot, entry) in entries.iter().enumerate() {
                let oldest = P::Plan::visit(&entry.value.runs, |run| ControlFlow::Break(P::start(run.rows, run.lane)));
                order.extend(oldest.break_value().map(|start| (start, slot)));
            }
            for (_, slot) in sorted(order) {
                let Entry { key, value } = &mut entries[slot];
                let _partition = trace::enter::<P>(key);
                core.workshop.with(&self.params, key, value, |runs, scratch, cx, _| {
                    trace::ending::<P>(runs, "finish");
                    P::Plan::finish(runs, scratch, cx, out);
                });
            }
        }
        core.timers = Timers::default();
        core.upkeep = Upkeep::default();
        (core.wake_at, core.quick_until) = (Tick::ZERO, 0);
        (core.limits.partitions, core.limits.were_approached) = (0, false);
        core.workshop.scratch = Default::default();
        core.workshop.outcome(0)
    }
}

/// Not generic, so that it is compiled once.
fn sorted(mut starts: Vec<(u64, usize)>) -> Vec<(u64, usize)> {
    starts.sort_unstable();
    starts
}

impl<P: Pattern> Core<P> {
    /// What that brings goes into `prepared`.
    #[inline(always)]
    pub(super) fn move_clock(&mut self, params: &P::Params, tick: TickOf<P>) {
        self.clock.advance(tick);
        if tick > self.wake_at {
            self.wake(params);
        }
    }

    /// Replaces the timers by one for each run that is still waiting.
    #[cold]
    pub(super) fn renew_timers(&mut self) {
        let mut timers = Vec::new();
        for (slot, entry) in self.table.entries.iter().enumerate() {
            let _ = P::Plan::visit(&entry.value.runs, |run| {
                timers.push((run.deadline(&self.workshop.spans).tick, slot));
                ControlFlow::<()>::Continue(())
            });
        }
        self.timers.renew(timers);
    }

    #[inline(never)]
    fn wake(&mut self, params: &P::Params) {
        let now = self.clock.tick();
        while const { P::RULES.has_spans() }
            && let Some((slot, tick)) = self.timers.pop_due(now, P::RULES.has_timer_per_event())
        {
            let Entry { key, value: partition } = &mut self.table.entries[slot];
            let out = &mut self.prepared;
            let is_counted = self.limits.max_partitions != NO_LIMIT && !partition.is_blank();
            if const { P::RULES.has_timer_per_event() } {
                self.workshop.meet(params, key, partition, Deadline { tick, is_window: !P::RULES.has_silence }, out);
            } else {
                self.timers.set(slot, self.workshop.settle(params, key, partition, tick, out));
            }
            if is_counted && partition.is_blank() {
                self.limits.partitions -= 1;
            }
            if const { P::RULES.has_timer_per_event() } {
                let (entries, spans) = (&self.table.entries, &self.workshop.spans);
                let is_needed = |slot: Slot, tick| P::Plan::may_be_due(&entries[slot].value.runs, spans, tick);
                self.position += self.timers.sift(is_needed) as u64;
            }
            self.count_work();
        }
        self.wake_at = self.timers.first();
        if const { P::RULES.has_timer_per_event() } {
            // No event can add an earlier timer, so none has to look.
            self.wake_at = self.wake_at.min(now.plus(self.workshop.spans.shortest));
        }
        if const { P::RULES.expires_lazily() } {
            if self.upkeep.review_at.take_if(|review_at| *review_at < now).is_some() {
                self.review();
            }
            self.watch_large_table();
        }
    }
}
