//! Containers for runs. They hold no policy: what an event does is the kernel's to say.
//!
//! Every partition can be a [`List`]. A [`Packed`] store keeps it in a form that steps without a branch, and moves it
//! to a list and back whenever that form will not do. An [`Indexed`] list spares a partition with many runs from stepping them all.

mod automaton;
mod choices;
mod indexed;
mod lanes;
mod list;
mod merge;
mod packed;
mod ring;
mod vector;
mod wrapping;

pub use automaton::{Automaton, Determinised, NONE, Place, Registers, Transition};
pub use choices::{Choices, Choosing, live_runs};
pub(crate) use indexed::MANY_RUNS;
pub use indexed::{Index, Indexed, IndexedRuns, Joined, Joins, Repeat, Repeating, Triggered, sides};
pub use lanes::{Block, Laned, Lanes};
pub use list::List;
pub use packed::Packed;
pub use ring::{LaneStates, MAX_WIDTH, Ring, TOOK, bits, finished, live, next_byte, resting};
pub use vector::{Chunk, LaneCount, LaneSum, add_to_lanes, each_chunk, lanes_where, restart_lanes};
pub use wrapping::Wraps;

use crate::inspect::Plan;
use crate::kernel::{Arrival, Batch, Class, Context, Due, Kernel, Open, RunOf, Settings, StepId, TickOf};
use crate::keyed::Slot;
use crate::time::Tick;

/// What up to this many runs own is linear in their partition's events, and counts toward no limit.
pub(crate) const FEW_RUNS: usize = MAX_WIDTH;

/// What is left of a partition's heap data, and how many runs were ended for it.
#[derive(Default)]
pub struct Shed {
    pub bytes: usize,
    pub ended: usize,
}

/// A kernel, with the store that the compiler chose for it.
pub trait Stored: Kernel {
    type Store: Store<Self>;

    fn class(params: &Self::Params, event: &Self::Event<'_>) -> Class;
}

/// The part of a matcher's store that lies in each partition.
pub type HeadOf<K> = <<K as Stored>::Store as Store<K>>::Head;

/// The runs of all partitions. Each has a slot, and a head that lies beside its key.
pub trait Store<K: Kernel>: Default + Clone {
    type Head: Default + Clone;

    const PLAN: Plan;
    /// Whether [`try_stages`](Store::try_stages) can succeed.
    const HAS_STAGES: bool = false;

    /// Makes a slot ready for a partition with no runs, whether it is new or was another's.
    fn open(&mut self, settings: &Settings<K>, slot: Slot, head: &mut Self::Head);

    /// The usual way to take an event. Returns false, with the runs as they were, if it will not do.
    fn try_step(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        head: &mut Self::Head,
        now: &Arrival<'_, K>,
    ) -> bool;

    /// The way that always will.
    fn step(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, head: &mut Self::Head, now: &Arrival<'_, K>);

    /// Takes a whole block of one partition, running ahead of its outputs. `first` is the position of its first event, and
    /// the context has the time of its last. Returns false, with the runs as they were, if it will not do.
    fn try_stages(
        &mut self,
        _: &mut Context<'_, K>,
        _: &mut K::Memory,
        _: &mut Self::Head,
        _block: impl Batch<K>,
        _first: u64,
    ) -> bool {
        false
    }

    /// `lanes` is the hint with which the deadline was armed.
    fn expire(&mut self, cx: &mut Context<'_, K>, lanes: u16, memory: &mut K::Memory, head: &mut Self::Head);

    /// False only if the deadline is needless. It may be true whenever that is not quickly told.
    #[inline(always)]
    fn may_be_due(&self, _spans: &K::Spans, _due: Due, _head: &Self::Head, _instant: TickOf<K>) -> bool {
        true
    }

    /// Visits the runs in order, those past their [end](Kernel::run_end) included.
    fn visit(&self, slot: Slot, head: &Self::Head, visit: impl FnMut(StepId, Open, &K::Rest));

    /// How many runs [`visit`](Store::visit) would. It should cost no more than a step.
    fn len(&self, slot: Slot, head: &Self::Head) -> usize {
        let mut runs = 0;
        self.visit(slot, head, |_, _, _| runs += 1);
        runs
    }

    /// The first answer that a run gives, in order.
    fn oldest<T>(&self, slot: Slot, head: &Self::Head, answer: impl Fn(&K::Rest) -> Option<T>) -> Option<T>;

    /// The first deadline from `now` on, or the last tick.
    fn first_deadline(&self, spans: &K::Spans, slot: Slot, head: &Self::Head, now: TickOf<K>) -> TickOf<K> {
        first_deadline_by_visit(self, spans, slot, head, now)
    }

    /// The last instant at which there is a run.
    fn end(&self, spans: &K::Spans, slot: Slot, head: &Self::Head) -> Option<TickOf<K>>;

    /// A copy of the runs, in order.
    fn export(&self, slot: Slot, head: &Self::Head) -> Vec<RunOf<K>>;

    /// Gives an empty partition these runs.
    fn import(&mut self, settings: &Settings<K>, slot: Slot, head: &mut Self::Head, runs: Vec<RunOf<K>>);

    /// Moves a partition to a lower slot. Every slot between is free.
    fn relocate(&mut self, from: Slot, to: Slot);

    /// Frees all slots from `slots` on, and leaves room for `reserved` in all.
    fn resize(&mut self, slots: usize, reserved: usize);

    /// Starts to load what a step needs besides the head.
    fn prefetch(&self, slot: Slot, head: &Self::Head);

    /// Starts to load what a deadline of these lanes reads.
    #[inline(always)]
    fn prefetch_lanes(&self, _slot: Slot, _lanes: u16) {}

    /// Whether runs may have gained so many bytes since this was last true.
    fn has_gained(&mut self, bytes: usize) -> bool;

    /// Drops what has lapsed of more than [`FEW_RUNS`], and ends the oldest starts until the others own at most `kept`.
    fn shed(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, head: &mut Self::Head, kept: usize) -> Shed;

    /// Adapts to the load, every few thousand events.
    fn review(&mut self);
}

fn first_deadline_by_visit<K: Kernel, S: Store<K>>(
    store: &S,
    spans: &K::Spans,
    slot: Slot,
    head: &S::Head,
    now: TickOf<K>,
) -> TickOf<K> {
    let mut first = TickOf::<K>::MAX;
    store.visit(slot, head, |_, open, rest| {
        K::deadlines(spans, open, rest, |due| first = if due >= now { first.min(due) } else { first });
    });
    first
}
