//! The limits on runs and partitions. A refused event changes nothing, so near a limit it is tried on a copy.

use super::index::Slot;
use super::partition::{Partition, Stepped};
use super::{Arrival, Core, Engine, Pattern, Start, Tests, trace};
use crate::plan::Plan;
use crate::time::Tick;
use crate::{Error, Progress};

pub const NO_LIMIT: usize = usize::MAX;
const DEFAULT_MAX_RUNS: usize = 100_000;
/// With more runs than this, copying a partition is too slow for a refusal.
const MANY_RUNS: usize = 256;

/// How many runs short of the limit a partition is noticed.
const MARGIN: usize = 2048;

#[derive(Clone, Copy)]
pub struct Limits {
    pub max_runs: usize,
    pub max_partitions: usize,
    /// The partitions that are not blank. Counted only under a limit, where timers then keep it exact.
    pub partitions: usize,
    /// Whether even a roomy partition can reach a limit.
    pub need_care: bool,
    /// Whether some partition has come within [`MARGIN`] of the limit on runs.
    pub were_approached: bool,
}

impl Limits {
    pub fn new<P: Pattern>() -> Self {
        Self {
            max_runs: DEFAULT_MAX_RUNS,
            max_partitions: NO_LIMIT,
            partitions: 0,
            need_care: false,
            were_approached: false,
        }
        .checked::<P>()
    }

    fn checked<P: Pattern>(self) -> Self {
        Self { need_care: self.max_runs < P::Plan::ROOMY_RUNS || self.max_partitions != NO_LIMIT, ..self }
    }
}

impl<P: Pattern> Engine<P> {
    /// Limits the runs of each partition.
    pub fn set_max_runs(&mut self, max_runs: usize) {
        let were_approached = !self.core.table.entries.is_empty();
        self.core.limits = Limits { max_runs, were_approached, ..self.core.limits }.checked::<P>();
        self.core.quick_until = 0;
    }

    /// Limits the partitions that have something to remember.
    pub fn set_max_partitions(&mut self, max_partitions: usize) {
        let core = &mut self.core;
        let had_timers = P::RULES.needs_timers();
        if !had_timers {
            core.timers = Default::default();
        }
        core.limits = Limits { max_partitions, partitions: 0, ..core.limits }.checked::<P>();
        for (slot, entry) in core.table.entries.iter_mut().enumerate() {
            if !entry.value.clear_if_idle(&entry.key, &core.workshop.spans, core.clock.tick()) {
                core.limits.partitions += 1;
                if !had_timers && max_partitions != NO_LIMIT {
                    core.timers.set(slot, entry.value.deadline(&core.workshop.spans));
                }
            }
        }
        (core.wake_at, core.quick_until) = (Tick::ZERO, 0);
    }
}

impl<P: Pattern> Core<P> {
    /// Whether an event with these guards must take [`step_with_care`](Core::step_with_care).
    #[inline]
    pub(super) fn needs_care(&mut self, slot: Slot, guards: Tests) -> bool {
        let may_exceed = |max_runs| P::Plan::may_exceed(&self.table.entries[slot].value.runs, guards, max_runs);
        let is_near = may_exceed(self.limits.max_runs.saturating_sub(MARGIN));
        self.limits.were_approached |= is_near;
        self.limits.need_care || trace::is_on() || is_near && may_exceed(self.limits.max_runs)
    }

    /// Steps any partition, within the limits, and leaves the outputs in `tentative`.
    #[inline(never)]
    pub(super) fn step_with_care(&mut self, params: &P::Params, slot: Slot, now: &Arrival<'_, P>) -> Result<(), Error> {
        let entry = &mut self.table.entries[slot];
        let _partition = trace::enter::<P>(&entry.key);
        let counts_partitions = self.limits.max_partitions != NO_LIMIT;
        let was_blank = counts_partitions && entry.value.is_blank();
        let may_exceed = P::Plan::may_exceed(&entry.value.runs, now.guards, self.limits.max_runs)
            || was_blank && self.limits.partitions >= self.limits.max_partitions;
        if const { P::RULES.expires_lazily() } && (may_exceed || trace::is_on()) && now.tick > Tick::ZERO {
            self.workshop.settle(params, &entry.key, &mut entry.value, now.tick.minus(Tick::ONE), &mut self.tentative);
        }
        let stepped = if may_exceed {
            self.try_step(params, slot, now, was_blank)?
        } else {
            self.step_in_place(params, slot, now)
        };
        let partition = &self.table.entries[slot].value;
        if counts_partitions {
            self.limits.partitions =
                self.limits.partitions + usize::from(was_blank) - usize::from(partition.is_blank());
        }
        self.note_step(
            slot,
            now.tick,
            stepped.has_started,
            P::RULES.needs_timers() || P::RULES.has_spans() && counts_partitions,
        );
        Ok(())
    }

    /// The one copy of the general step in a matcher's code.
    #[inline(never)]
    pub(super) fn step_in_place(&mut self, params: &P::Params, slot: Slot, now: &Arrival<'_, P>) -> Stepped {
        let entry = &mut self.table.entries[slot];
        self.workshop.step::<false>(params, &entry.key, &mut entry.value, now, &mut self.tentative)
    }

    #[cold]
    fn try_step(
        &mut self,
        params: &P::Params,
        slot: Slot,
        now: &Arrival<'_, P>,
        was_blank: bool,
    ) -> Result<Stepped, Error> {
        let Limits { max_runs, max_partitions, partitions, .. } = self.limits;
        let progress = Progress::default();
        let too_many_runs = Error::TooManyRuns { limit: max_runs, ended: 0, progress };
        let partition = &mut self.table.entries[slot].value;
        let len = P::Plan::len(&partition.runs);
        let error_before = self.workshop.error.clone();
        if len > MANY_RUNS && P::RULES.start == Start::Always && P::Plan::ignores(&partition.runs, now.guards) {
            // The event can only start runs, and an empty partition shows how many.
            P::Plan::merge(&mut partition.runs, &mut self.workshop.scratch);
            let empty = Partition { runs: Default::default(), memory: partition.memory.clone(), gate: partition.gate };
            let original = std::mem::replace(partition, empty);
            let has_matched = self.step_in_place(params, slot, now).has_matched;
            let started = P::Plan::len(&self.table.entries[slot].value.runs);
            let total = P::Plan::len(&original.runs) + started;
            self.undo(slot, original, error_before.clone());
            if started == 0 || total <= max_runs {
                return Ok(self.step_in_place(params, slot, now));
            } else if !has_matched {
                return Err(self.refuse(too_many_runs));
            }
        }
        let original = self.table.entries[slot].value.clone();
        let stepped = self.step_in_place(params, slot, now);
        let partition = &mut self.table.entries[slot].value;
        if P::Plan::len(&partition.runs) > max_runs {
            P::Plan::merge(&mut partition.runs, &mut self.workshop.scratch);
        }
        let refusal = if P::Plan::len(&partition.runs) > max_runs.max(len) {
            too_many_runs
        } else if was_blank && partitions >= max_partitions && !partition.is_blank() {
            Error::TooManyPartitions { limit: max_partitions, progress }
        } else {
            return Ok(stepped);
        };
        self.undo(slot, original, error_before);
        Err(self.refuse(refusal))
    }

    fn undo(&mut self, slot: Slot, original: Partition<P>, error: Option<Error>) {
        self.table.entries[slot].value = original;
        self.workshop.error = error;
        self.tentative = Default::default();
    }

    /// The refusal, with a count of the overflows that time brought just before it.
    fn refuse(&mut self, refusal: Error) -> Error {
        trace::refused(&refusal);
        let mut first = Some(refusal.clone());
        self.workshop.error.take().into_iter().for_each(|overflow| overflow.record(&mut first));
        first.unwrap_or(refusal)
    }
}
