//! What happens between events: deadlines are met, idle partitions freed, and the input ended.

use super::limits::NO_LIMIT;
use super::report::{Direct, Indirect};
use super::table::{Entry, Table};
use super::timers::Timers;
use super::{Carries, Core, Deadline, Engine, Pattern, Report, TickOf, trace};
use crate::plan::Plan;
use crate::time::{Tick, Time};
use crate::{Error, Sink};
use std::ops::ControlFlow;

/// After this many events or timers, a sample tells whether a sweep would pay.
const REVIEW_EVERY: u64 = 4096;

/// With no more entries than this, looking at all of them counts as constant time.
const TINY: usize = 64;

/// When to look for idle partitions. Nothing announces one, since that would cost every event.
#[derive(Clone, Copy, Default)]
pub struct Upkeep<T> {
    /// Where expiry is lazy: the time of the last event, unless all that it left has been cleared.
    pub last_event: Option<T>,
    /// Where expiry is lazy and the table large: when to take the next sample.
    review_at: Option<T>,
    /// Where expiry is lazy: up to when `advance_to` need not look for it, and the position at its last look.
    next_look: T,
    looked_at: u64,
    /// How many looks have followed events.
    looks: u64,
    /// A sample that misled is not believed again before this position.
    distrust_until: u64,
    /// The position at which to take the next sample.
    pub next_review: u64,
}

impl<P: Pattern> Engine<P> {
    /// See [`Operator::advance_clock_to`](crate::Operator::advance_clock_to).
    #[inline]
    pub fn advance(&mut self, time: P::Time, sink: &mut impl Sink<P::Output>) -> Result<(), Error> {
        let core = &mut self.core;
        core.move_clock(
            &self.params,
            time.to_tick(),
            &mut Indirect(&mut |output, is_match| Direct(sink).put(output, is_match)),
        );
        if const { P::RULES.expires_lazily() } && core.upkeep.next_look < core.clock.tick() {
            core.look_for_lapsed(&self.params);
        }
        if P::RULES.carries != Carries::Now && core.table.is_small() {
            core.floor.forgive_debt();
        }
        core.workshop.outcome(0)
    }

    /// See [`Operator::next_deadline`](crate::Operator::next_deadline).
    pub fn next_deadline(&self) -> Option<P::Time> {
        let core = &self.core;
        let timed = core.timers.first_deadline(|slot| core.table.entries[slot].value.deadline(&core.workshop.spans));
        let last_instant =
            timed.min(core.lazy_deadline().max(core.upkeep.next_look)).min(core.upkeep.review_at.unwrap_or(Tick::MAX));
        (last_instant != Tick::MAX)
            .then(|| last_instant.plus(Tick::ONE).max(core.clock.tick()))
            .and_then(P::Time::from_tick)
    }

    /// See [`Operator::finish_to`](crate::Operator::finish_to).
    pub fn finish(&mut self, sink: &mut impl Sink<P::Output>) -> Result<(), Error> {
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
        core.limits.partitions = 0;
        core.floor.forget();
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
    #[inline(always)]
    pub(super) fn move_clock(&mut self, params: &P::Params, tick: TickOf<P>, out: &mut Indirect<'_, P::Output>) {
        self.clock.advance(tick);
        if tick > self.wake_at {
            self.wake(params, out);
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
    fn wake(&mut self, params: &P::Params, out: &mut Indirect<'_, P::Output>) {
        let (now, position) = (self.clock.tick(), self.position);
        while const { P::RULES.has_spans() }
            && let Some((slot, tick)) = self.timers.pop_due(now, P::RULES.has_timer_per_event())
        {
            let Entry { key, value: partition } = &mut self.table.entries[slot];
            let is_counted = self.limits.max_partitions != NO_LIMIT && !partition.is_blank();
            if const { P::RULES.has_timer_per_event() } {
                self.workshop.meet(params, key, partition, Deadline { tick, is_window: !P::RULES.has_silence }, out);
            } else {
                self.timers.set(slot, self.workshop.settle(params, key, partition, tick, out));
            }
            if is_counted && partition.is_blank() {
                self.limits.partitions -= 1;
            }
            self.count_work();
        }
        if const { P::RULES.has_timer_per_event() } && self.position != position {
            // Most deadlines are gone before their time. Dropping their timers now saves waking up for each.
            while let Some((slot, tick)) = self.timers.peek_queue()
                && !P::Plan::may_be_due(&self.table.entries[slot].value.runs, &self.workshop.spans, tick)
            {
                self.timers.pop_queue();
                self.count_work();
            }
        }
        self.wake_at = self.timers.first().min(self.clock.horizon());
        if const { P::RULES.expires_lazily() } {
            if self.upkeep.review_at.take_if(|review_at| *review_at < now).is_some() {
                self.review();
            }
            self.watch_large_table();
        }
    }

    /// Counts something that, like an event, may have left a partition idle.
    #[inline(always)]
    pub(super) fn count_work(&mut self) {
        self.position += 1;
        if self.position >= self.upkeep.next_review {
            self.review();
        }
    }

    /// Makes time bring a review, so that a large table shrinks even if few events follow.
    #[inline]
    pub(super) fn watch_large_table(&mut self) {
        if const { P::RULES.expires_lazily() } && !self.table.is_small() && self.quiet_after() >= self.clock.tick() {
            let review_at = self.upkeep.review_at.get_or_insert(self.clock.tick().plus(self.workshop.spans.longest));
            self.wake_at = self.wake_at.min(*review_at);
        }
    }

    /// Once the clock is past this, everything that can lapse has.
    fn quiet_after(&self) -> TickOf<P> {
        self.upkeep.last_event.map_or(Tick::MAX, |tick| tick.plus(self.workshop.spans.longest))
    }

    /// The last instant before `advance_to` has something to clear that no timer announces.
    fn lazy_deadline(&self) -> TickOf<P> {
        if !P::RULES.expires_lazily() || self.limits.max_partitions != NO_LIMIT {
            return Tick::MAX;
        }
        if self.table.entries.len() > TINY {
            return self.quiet_after();
        }
        self.table.entries.iter().map(|entry| entry.value.deadline(&self.workshop.spans)).min().unwrap_or(Tick::MAX)
    }

    #[inline(never)]
    fn look_for_lapsed(&mut self, params: &P::Params) {
        let (now, shortest) = (self.clock.tick(), self.workshop.spans.shortest);
        if self.lazy_deadline() < now {
            self.clear_lapsed(params);
        }
        // A chain moves the clock for every event, and must not pay for a look each time.
        self.upkeep.looks += u64::from(std::mem::replace(&mut self.upkeep.looked_at, self.position) != self.position);
        let is_busy = self.upkeep.looks > TINY as u64;
        self.upkeep.next_look = now.plus(shortest).min(if is_busy { Tick::MAX } else { self.lazy_deadline() });
    }

    fn clear_lapsed(&mut self, params: &P::Params) {
        let until = self.clock.tick().minus(Tick::ONE);
        if self.table.entries.len() <= TINY {
            for entry in &mut self.table.entries {
                self.workshop.settle(params, &entry.key, &mut entry.value, until, &mut self.tentative);
            }
            return;
        }
        if self.table.is_small() {
            self.sweep(true);
        } else {
            self.upkeep.distrust_until = 0;
            self.review();
        }
        self.upkeep.last_event = None;
        self.upkeep.review_at = None;
    }

    /// Sweeps if a sample says that it pays. The sample moves on, so in time it clears every lapsed partition.
    #[cold]
    pub(super) fn review(&mut self) {
        self.upkeep.next_review = self.position + REVIEW_EVERY;
        if const { P::RULES.has_timer_per_event() } && self.timers.is_bloated(self.table.entries.len()) {
            self.renew_timers();
        }
        let (spans, now) = (&self.workshop.spans, self.clock.tick());
        if self.is_between_timers() {
            return;
        }
        let seems_idle = self.table.seems_idle(|key, partition| partition.clear_if_idle(key, spans, now));
        if seems_idle && !self.table.is_small() && self.position >= self.upkeep.distrust_until {
            let len = self.table.entries.len();
            self.sweep(true);
            if self.table.entries.len() == len {
                self.upkeep.distrust_until = self.position + len as u64;
            }
        }
    }

    /// Whether a partition may have lapsed that is still counted, because its timer is about to fire.
    fn is_between_timers(&self) -> bool {
        self.limits.max_partitions != NO_LIMIT && self.timers.first() < self.clock.tick()
    }

    pub(super) fn sweep(&mut self, may_shrink: bool) {
        let (spans, now) = (&self.workshop.spans, self.clock.tick());
        if let Some(kept) = self.table.sweep(may_shrink, |key, partition| partition.clear_if_idle(key, spans, now)) {
            if const { P::RULES.has_timer_per_event() } {
                self.renew_timers();
            } else if const { P::RULES.has_spans() }
                && (P::RULES.needs_timers() || self.limits.max_partitions != NO_LIMIT)
            {
                self.timers.follow(&kept);
            }
            self.floor.forget();
        }
    }
}
