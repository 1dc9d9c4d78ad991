//! The way of one event. The usual case is inlined into the caller and makes no call; all else is out of line.

use super::index::Slot;
use super::report::{Direct, Indirect};
use super::{Arrival, Core, Engine, Pattern, Report, TickOf, trace};
use crate::plan::{Plan, prefetch_beyond};
use crate::time::Tick;
use crate::{Error, Sink};

impl<P: Pattern> Engine<P> {
    /// See [`Operator::push_to`](crate::Operator::push_to).
    #[inline(always)]
    pub fn push(&mut self, input: &P::Input<'_>, sink: &mut impl Sink<P::Output>) -> Result<(), Error> {
        // Events often come from a buffer, and the processor's own prefetching stops at the end of each page.
        prefetch_beyond(input);
        let out = &mut Direct(sink);
        let Self { params, core } = self;
        let result = P::with_event(
            params,
            input,
            None,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |event| {
                if core.step_quickly(params, event, None, out) {
                    return Ok(());
                }
                seldom();
                // Reading the event again is cheaper than keeping its attributes alive across a call.
                let result = if const { P::RULES.can_look_ahead } {
                    core.feed_input_slowly(params, input, true)
                } else {
                    core.feed_slowly(params, event, true)
                };
                core.prepared.release(out);
                result
            },
        );
        result.transpose()?;
        core.workshop.outcome(1)
    }
}

/// Marks a branch as unlikely. `#[cold]` on what the branch calls would also optimise that for size.
#[cold]
#[inline(always)]
fn seldom() {}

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

    /// Consumes the event, unless it needs [`feed_slowly`](Core::feed_slowly). A batch has already seen that its time
    /// is in order and that it may matter, and gives a `guess` at its slot.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn step_quickly(
        &mut self,
        params: &P::Params,
        event: P::Event<'_>,
        guess: Option<Slot>,
        out: &mut impl Report<P::Output>,
    ) -> bool {
        let tick = P::tick(&event);
        if P::RULES.is_timed() {
            if guess.is_none() && tick < self.clock.tick() || tick > self.wake_at {
                return false;
            }
            self.clock.set(tick);
        }
        let guards = P::guards(params, &event);
        if guess.is_none() && guards & P::RELEVANT == 0 {
            return true;
        }
        let slot = match guess {
            Some(slot)
                if P::RULES.is_partitioned
                    && self.table.entries.get(slot).is_some_and(|entry| P::has_key(&event, &entry.key)) =>
            {
                slot
            }
            _ => match self.find(&event).1 {
                Some(slot) => slot,
                None => return guards & P::OPENING == 0,
            },
        };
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

    #[inline(never)]
    pub(super) fn feed_input_slowly(
        &mut self,
        params: &P::Params,
        input: &P::Input<'_>,
        checks_time: bool,
    ) -> Result<(), Error> {
        P::with_event(params, input, None, |event| self.feed_slowly(params, event, checks_time)).unwrap_or(Ok(()))
    }

    /// [`move_clock`](Core::move_clock), into `prepared`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn prepare_clock(&mut self, params: &P::Params, tick: TickOf<P>) {
        self.clock.advance(tick);
        if tick > self.wake_at {
            let mut prepared = std::mem::take(&mut self.prepared);
            self.move_clock(params, tick, &mut Indirect(&mut |output, is_match| prepared.put(output, is_match)));
            self.prepared = prepared;
        }
    }

    /// Moves the clock, opens the partition and steps it, with the outputs into `prepared`. An error is a refusal.
    #[inline]
    fn feed_slowly(&mut self, params: &P::Params, event: P::Event<'_>, checks_time: bool) -> Result<(), Error> {
        if P::RULES.is_timed() {
            let tick = P::tick(&event);
            if checks_time {
                self.clock.check(tick)?;
            }
            self.prepare_clock(params, tick);
        }
        let guards = P::guards(params, &event);
        if guards & P::RELEVANT == 0 {
            return Ok(());
        }
        let (hash, mut found) = self.find(&event);
        if self.position >= self.upkeep.next_review && (found.is_some() || guards & P::OPENING != 0) {
            self.review();
            found = self.table.find(hash, |key| P::has_key(&event, key));
        }
        self.quick_until = if self.limits.need_care { 0 } else { self.upkeep.next_review };
        let slot = match found {
            Some(slot) => slot,
            None if guards & P::OPENING == 0 => return Ok(()),
            None => self.open_partition(hash, &event),
        };
        let now = Arrival::new(event, self.position, guards);
        self.position += 1;
        let runs = &self.table.entries[slot].value.runs;
        if self.limits.need_care || trace::is_on() || P::Plan::may_exceed(runs, guards, self.limits.max_runs) {
            self.step_with_care(params, slot, &now)?;
        } else {
            let stepped = self.step_in_place(params, slot, &now);
            self.note_step(slot, now.tick, stepped.has_started, P::RULES.needs_timers());
        }
        self.tentative.release(&mut self.prepared);
        Ok(())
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
