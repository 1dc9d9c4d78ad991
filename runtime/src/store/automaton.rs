//! A partition as one state of an automaton over whole lists of runs, and a register for each run's aggregates.

use super::packed::Packing;
use crate::inspect::Plan;
use crate::kernel::{Arrival, Context, Due, Kernel, Label, Open, RunOf, StepId, TickOf};
use crate::keyed::Slot;
use crate::time::Tick;
use std::hint::select_unpredictable;

/// In a [`Transition`], no register or no label.
pub const NONE: u8 = u8::MAX;

/// One run of a state.
pub struct Place {
    pub step: StepId,
    pub open: Open,
    pub register: u8,
    /// How many of the state's runs lie before its [fence](Kernel::fence).
    pub fenced: u8,
}

/// A kernel that also has an automaton, with `N` registers.
pub trait Determinised<const N: usize>: Kernel {
    /// The runs of each state, oldest first. The first state has none.
    const STATES: &'static [&'static [Place]];

    /// As `Packing::step`.
    fn step_registers(
        cx: &mut Context<'_, Self>,
        memory: &mut Self::Memory,
        head: &mut Registers<Self::Row, Self::Rest, N>,
        automaton: &mut Automaton<Self::Row, Self::Rest, N>,
        now: &Arrival<'_, Self>,
    ) -> bool;
}

/// What an event does to a state. The compiler writes these fields as bytes, in this order, padded to eight.
#[derive(Clone, Copy)]
pub struct Transition<const N: usize> {
    pub next: u8,
    /// The register of the run that starts; `N`, if it needs none.
    pub start: u8,
    /// The register of the run to report; `N`, if that is the one that starts.
    pub matched: u8,
    /// The label under which it first takes the event.
    pub matched_label: Label,
    /// The label under which each register takes the event.
    pub labels: [Label; N],
}

impl<const N: usize> Transition<N> {
    #[inline(always)]
    pub fn at(table: &[u8], index: usize) -> Self {
        let bytes = &table.as_chunks::<8>().0[index];
        let labels = std::array::from_fn(|register| bytes[4 + register]);
        Self { next: bytes[0], start: bytes[1], matched: bytes[2], matched_label: bytes[3], labels }
    }
}

#[derive(Clone)]
pub struct Registers<Row, Rest, const N: usize> {
    pub state: u8,
    /// As in [`LaneStates`](super::LaneStates).
    _niche: bool,
    pub rows: [Row; N],
    pub rests: [Rest; N],
}

impl<Row: Default, Rest: Default, const N: usize> Default for Registers<Row, Rest, N> {
    #[inline]
    fn default() -> Self {
        let (rows, rests) = (std::array::from_fn(|_| Row::default()), std::array::from_fn(|_| Rest::default()));
        Self { state: 0, _niche: false, rows, rests }
    }
}

#[derive(Clone, Default)]
pub struct Automaton<Row, Rest, const N: usize> {
    /// Takes the writes of a start that does not happen.
    unread: (Row, Rest),
}

impl<Row, Rest, const N: usize> Automaton<Row, Rest, N> {
    /// That register of a partition, if it has so many; or else one that nothing reads.
    #[inline(always)]
    pub fn register<'r>(
        &'r mut self,
        head: &'r mut Registers<Row, Rest, N>,
        register: u8,
    ) -> (&'r mut Row, &'r mut Rest) {
        let (is_real, register) = (usize::from(register) < N, usize::from(register).min(N - 1));
        let row = select_unpredictable(is_real, &mut head.rows[register], &mut self.unread.0);
        (row, select_unpredictable(is_real, &mut head.rests[register], &mut self.unread.1))
    }
}

impl<K: Determinised<N>, const N: usize> Packing<K> for Automaton<K::Row, K::Rest, N> {
    type Head = Registers<K::Row, K::Rest, N>;

    const PLAN: Plan = Plan::Automaton;
    const KEEPS_NO_RUNS: bool = K::STATES.len() == 1;

    #[inline]
    fn clear(head: &mut Self::Head) {
        head.state = 0;
    }

    #[inline]
    fn open(&mut self, _: Slot) {}

    #[inline(always)]
    fn step(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        head: &mut Self::Head,
        now: &Arrival<'_, K>,
    ) -> bool {
        K::step_registers(cx, memory, head, self, now)
    }

    /// Its runs have no spans.
    #[inline]
    fn expire(&mut self, _: &mut Context<'_, K>, _: u16, _: &mut K::Memory, _: &mut Self::Head) {}

    fn may_be_due(&self, _: &K::Spans, _: Due, _: &Self::Head, _: TickOf<K>) -> bool {
        false
    }

    fn visit(&self, _: Slot, head: &Self::Head, mut visit: impl FnMut(StepId, Open, &K::Rest, usize)) {
        for place in K::STATES[usize::from(head.state)] {
            visit(place.step, place.open, &head.rests[usize::from(place.register)], place.register.into());
        }
    }

    fn row(&self, _: Slot, head: &Self::Head, register: usize) -> K::Row {
        head.rows[register].clone()
    }

    #[inline]
    fn end(&self, _: &K::Spans, _: Slot, head: &Self::Head) -> Option<TickOf<K>> {
        (head.state != 0).then_some(Tick::MAX)
    }

    fn pack(&mut self, _: Slot, runs: &mut Vec<RunOf<K>>, _: usize) -> Option<Self::Head> {
        let fenced = |run: &RunOf<K>| {
            runs.iter().filter(|other| K::fence(run).is_some_and(|fence| K::start(&other.rest) < Some(fence))).count()
        };
        let is_at = |(place, run): (&Place, &RunOf<K>)| {
            (place.step, place.open) == (run.step, run.open) && usize::from(place.fenced) == fenced(run)
        };
        let has_runs = |places: &&[Place]| places.len() == runs.len() && places.iter().zip(runs.iter()).all(is_at);
        let state = K::STATES.iter().position(has_runs)?;
        let mut head = Registers { state: state as u8, ..Registers::default() };
        for (place, run) in K::STATES[state].iter().zip(runs.drain(..)) {
            (head.rows[usize::from(place.register)], head.rests[usize::from(place.register)]) = (run.row, run.rest);
        }
        Some(head)
    }

    fn relocate(&mut self, _: Slot, _: Slot) {}

    fn resize(&mut self, _: usize, _: usize) {}

    #[inline(always)]
    fn prefetch(&self, _: Slot, _: &Self::Head) {}

    fn review(&mut self) {}
}
