//! What is the same for every matcher: the clock, the partitions, limits and reports. A [`Pattern`] supplies the rest.

mod batch;
mod deadlines;
mod feed;
mod front;
mod gate;
mod hints;
mod index;
mod inspect;
mod limits;
mod locate;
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
pub use spans::{Cutoffs, Deadline, Durations, RunView, Spans};
pub use table::same_text;

use crate::time::{Clock, JumpLimit, Span, Tick};
use crate::{Error, Sink};
use limits::Limits;
use partition::{Partition, Workshop};
use report::Held;
use std::hash::Hasher;
use table::Table;
use timers::Timers;
use upkeep::Upkeep;

/// A running matcher.
pub struct Engine<P: Pattern> {
    params: P::Params,
    core: Core<P>,
    /// Turns event ticks into the working ticks that the core uses.
    front: Clock<P::Time>,
}

/// All but the params, which each event borrows while this changes.
struct Core<P: Pattern> {
    table: Table<P::Key, Partition<P>>,
    clock: front::WorkingClock<P::Time>,
    /// Up to this tick, time has no work and no event is too far ahead.
    wake_at: TickOf<P>,
    position: u64,
    /// Up to this position, no review is due and no limit is near.
    quick_until: u64,
    timers: Timers<TickOf<P>>,
    limits: Limits,
    upkeep: Upkeep<TickOf<P>>,
    workshop: Workshop<P>,
    /// Whether many keys of the last chunk were not where a batch guessed, as when each is used once.
    guesses_failed: bool,
    /// Outputs of a batch that runs ahead of them.
    batched: Held<P::Output>,
    /// Outputs of an event that may yet be refused.
    tentative: Held<P::Output>,
    /// Outputs that came out of line. A sink that never leaves the inlined code can stay in registers.
    prepared: Held<P::Output>,
}

impl<P: Pattern> Engine<P> {
    /// A matcher that has seen nothing.
    pub fn new(params: P::Params) -> Self {
        let core = Core {
            table: Table::new(),
            clock: Default::default(),
            wake_at: Tick::ZERO,
            position: 0,
            quick_until: 0,
            timers: Timers::default(),
            limits: Limits::new::<P>(),
            upkeep: Upkeep::default(),
            workshop: Workshop::new(Spans::new::<P>(&params)),
            guesses_failed: false,
            batched: Held::default(),
            tentative: Held::default(),
            prepared: Held::default(),
        };
        let front = Clock::with_limit(JumpLimit::new(P::RULES.unit, core.workshop.spans.longest));
        Self { params, core, front }
    }

    /// See [`Clock::set_max_jump`].
    pub fn set_max_jump(&mut self, span: impl Span<P::Time>) {
        self.front.set_max_jump(span);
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

impl<P: Pattern<Params: Clone>> Clone for Engine<P> {
    fn clone(&self) -> Self {
        let mut clone = Self::new(self.params.clone());
        let (to, from) = (&mut clone.core, &self.core);
        to.table = from.table.clone();
        to.timers = from.timers.clone();
        to.workshop.spans = from.workshop.spans.clone();
        (to.clock, to.wake_at, to.position) = (from.clock, from.wake_at, from.position);
        (to.limits, to.upkeep) = (from.limits, from.upkeep);
        clone.front = self.front;
        clone
    }
}
