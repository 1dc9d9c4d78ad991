//! What is the same for every matcher: the clock, the partitions, limits and reports. A [`Pattern`] supplies the rest.

mod batch;
mod floor;
mod gate;
mod inspect;
mod limits;
mod memory;
mod partition;
mod pattern;
mod report;
mod rules;
mod spans;
mod table;
mod timers;
mod trace;
mod upkeep;

pub use gate::{Gate, NoGate};
pub use inspect::{Debugged, Explanation, Growth, LiveRun, NotDebugged, PlanKind, Shown, Stats};
pub use memory::{History, Recent};
pub use pattern::{Arrival, Pattern, Scope, TickOf};
pub use report::{Context, Report};
pub use rules::*;
pub use spans::{Deadline, Durations, RunView, Spans};
pub use table::same_text;

use crate::plan::Plan;
use crate::time::{Clock, Span, Tick, Time};
use crate::{Error, Sink};
use floor::Floor;
use limits::Limits;
use partition::{Partition, Workshop};
use report::{Direct, Held};
use std::hash::Hasher;
use table::{Slot, Table};
use timers::Timers;
use upkeep::Upkeep;

/// A running matcher.
pub struct Engine<P: Pattern> {
    params: P::Params,
    core: Core<P>,
}

/// All but the params, which each event borrows while this changes.
struct Core<P: Pattern> {
    table: Table<P::Key, Partition<P>>,
    clock: Clock<P::Time>,
    /// Until the clock is past this, time has no work.
    wake_at: TickOf<P>,
    position: u64,
    timers: Timers<TickOf<P>>,
    limits: Limits,
    upkeep: Upkeep<TickOf<P>>,
    floor: Floor<TickOf<P>>,
    workshop: Workshop<P>,
    /// Outputs of a batch that runs ahead of them.
    batched: Held<P::Output>,
    /// Outputs of an event that may yet be refused.
    tentative: Held<P::Output>,
}

impl<P: Pattern> Engine<P> {
    /// A matcher that has seen nothing.
    pub fn new(params: P::Params) -> Self {
        let core = Core {
            table: Table::new(),
            clock: Clock::new(P::RULES.unit),
            wake_at: Tick::MAX,
            position: 0,
            timers: Timers::default(),
            limits: Limits::new::<P>(),
            upkeep: Upkeep::default(),
            floor: Floor::default(),
            workshop: Workshop::new(Spans::new::<P>(&params)),
            batched: Held::default(),
            tentative: Held::default(),
        };
        Self { params, core }
    }

    /// See [`Clock::set_max_jump`].
    pub fn set_max_jump(&mut self, span: impl Span<P::Time>) {
        self.core.clock.set_max_jump(span);
    }

    /// See [`Operator::push_to`](crate::Operator::push_to).
    #[inline(always)]
    pub fn push(&mut self, input: &P::Input<'_>, sink: &mut impl Sink<P::Output>) -> Result<(), Error> {
        self.feed::<true>(input, &mut Direct(sink))
    }

    #[inline(always)]
    fn feed<const CHECKS_TIME: bool>(
        &mut self,
        input: &P::Input<'_>,
        out: &mut impl Report<P::Output>,
    ) -> Result<(), Error> {
        let Self { params, core } = self;
        P::with_event(
            params,
            input,
            None,
            #[inline(always)]
            |event| {
                if P::RULES.is_timed() {
                    let tick = P::tick(&event);
                    if CHECKS_TIME {
                        core.clock.check(tick)?;
                    }
                    core.move_clock(params, tick, out);
                }
                core.arrive(params, event, out)?;
                core.workshop.outcome(1)
            },
        )
        .unwrap_or(Ok(()))
    }

    /// See [`Operator::punctuate_to`](crate::Operator::punctuate_to).
    pub fn punctuate(&mut self, sink: &mut impl Sink<P::Output>) -> Result<(), Error> {
        let result = if P::RULES.flush_on_punct { self.finish(sink) } else { Ok(()) };
        sink.emit_punctuation();
        result
    }

    /// See [`Operator::time_of`](crate::Operator::time_of).
    #[inline]
    pub fn time_of(&self, input: &P::Input<'_>) -> Option<P::Time> {
        let mut time = None;
        P::with_event(&self.params, input, Some(&mut time), |_| ());
        time
    }

    /// See [`Keyed::hash_key`](crate::Keyed::hash_key).
    #[inline]
    pub fn hash_key(&self, input: &P::Input<'_>, hasher: &mut impl Hasher) {
        P::with_event(&self.params, input, None, |event| P::hash_key(&event, hasher));
    }
}

impl<P: Pattern> Core<P> {
    /// Gives an event to its partition. An error is a refusal.
    #[inline(always)]
    fn arrive(
        &mut self,
        params: &P::Params,
        event: P::Event<'_>,
        out: &mut impl Report<P::Output>,
    ) -> Result<(), Error> {
        let guards = P::guards(params, &event);
        if guards & P::RELEVANT == 0 {
            return Ok(());
        }
        let hash = self.table.hash(|hasher| P::hash_key(&event, hasher));
        let found = if P::RULES.is_partitioned {
            self.table.find_often(hash, |key| P::has_key(&event, key))
        } else {
            (!self.table.entries.is_empty()).then_some(0)
        };
        let slot = match found {
            Some(slot) => slot,
            None if guards & P::OPENING == 0 => return Ok(()),
            None => self.open_partition(hash, event),
        };
        let entry = &mut self.table.entries[slot];
        if P::Plan::is_roomy(&entry.value.runs) & !self.limits.need_care & !trace::is_on() {
            let now = Arrival::new(event, self.position, guards);
            self.workshop.step::<true>(params, &entry.key, &mut entry.value, &now, out);
            if P::RULES.needs_timers() && !entry.value.waits_for_nothing() {
                self.set_timer(slot, now.tick);
            }
        } else {
            self.step_with_care(params, slot, event, guards)?;
            self.tentative.release(out);
        }
        if P::RULES.expires_lazily() {
            self.upkeep.last_event = Some(P::tick(&event));
        }
        self.count_work();
        Ok(())
    }

    #[inline(never)]
    fn open_partition(&mut self, hash: u64, event: P::Event<'_>) -> Slot {
        if self.table.wants_sweep() {
            self.sweep(false);
        }
        self.watch_large_table();
        self.table.insert(hash, |old| P::key(&event, old))
    }

    #[inline(always)]
    fn set_timer(&mut self, slot: Slot, now: TickOf<P>) {
        let tick = now.plus(self.workshop.spans.shortest);
        self.timers.set_in_order(slot, tick);
        self.wake_at = self.wake_at.min(tick);
    }

    fn time(tick: TickOf<P>) -> Option<P::Time> {
        P::Time::from_tick(tick)
    }
}

impl<P: Pattern<Params: Clone>> Clone for Engine<P> {
    fn clone(&self) -> Self {
        let mut clone = Self::new(self.params.clone());
        let (to, from) = (&mut clone.core, &self.core);
        to.table = from.table.clone();
        to.timers = from.timers.clone();
        to.floor = from.floor.clone();
        to.workshop.spans = from.workshop.spans.clone();
        (to.clock, to.wake_at, to.position) = (from.clock, from.wake_at, from.position);
        (to.limits, to.upkeep) = (from.limits, from.upkeep);
        clone
    }
}
