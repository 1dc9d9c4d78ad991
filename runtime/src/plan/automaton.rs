//! One automaton for each partition, where no predicate depends on the run.
//!
//! A state is the list of all live runs, and a transition says which register each of them comes from: a tagged DFA
//! (Laurikari, 2000). Registers hold the youngest run first, so that expiry only shortens the list.

use super::Plan;
use crate::aggregate::OneLane;
use crate::engine::{
    Arrival, Context, Deadline, Open, Pattern, PlanKind, Report, RunView, Scope, StepId, Tests, TickOf,
};
use crate::time::Tick;
use std::mem::{needs_drop, swap};
use std::ops::ControlFlow;

/// The tables of a matcher that uses [`Automaton`].
pub trait AutomatonPattern: Pattern {
    /// How many bits [`classify`](AutomatonPattern::classify) gives.
    const CLASS_BITS: u32;
    /// For each state and class: the next state, then a move for the match and one for each register. A move is a
    /// source register, a label and flags. That stride and the length are padded to powers of two.
    const TRANSITIONS: &'static [u8];
    /// For each state and each count of runs from 0 to the number of registers: the state with only so many left.
    const TRUNCATIONS: &'static [u8];
    /// Each state's runs, youngest first.
    const RUNS: &'static [&'static [(StepId, Open)]];
    /// Under `greedy`, a bit for each register of each state that the end of input reports.
    const ENDINGS: &'static [u32];
    /// The flags that some match has, and that some register's move has.
    const USED_FLAGS: [u8; 2];

    /// A bit for each test that holds, and one for `may_start` if that can be false. A test that could panic is
    /// evaluated only if the state has a use for it.
    fn classify(
        state: usize,
        may_start: bool,
        scope: &Scope<'_, Self>,
        now: &Arrival<'_, Self>,
        rows: &Self::Rows,
    ) -> usize;
}

// The flags of a move. The macro's `plan::determinise` writes them.
const EXISTS: u8 = 1;
const TAKES: u8 = 2;
const IS_FRESH: u8 = 4;
/// No later move reads the same source.
const IS_LAST_USE: u8 = 8;
/// On the match's move: some run started.
const STARTS: u8 = 16;
const MOVE_BYTES: usize = 3;

/// The plan, with `K` registers.
pub struct Automaton<const K: usize>;

/// A partition's state and registers.
pub struct Registers<P: Pattern, const K: usize> {
    /// A byte would do, but a processor forwards a wider store to the next load sooner.
    state: u32,
    rows: [P::Rows; K],
}

impl<P: Pattern, const K: usize> Default for Registers<P, K> {
    fn default() -> Self {
        Self { state: 0, rows: std::array::from_fn(|_| P::Rows::default()) }
    }
}

impl<P: Pattern, const K: usize> Clone for Registers<P, K> {
    fn clone(&self) -> Self {
        Self { state: self.state, rows: self.rows.clone() }
    }
}

impl<P: AutomatonPattern, const K: usize> Registers<P, K> {
    /// Drops the runs that started before `cutoff`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn keep_since(&mut self, cutoff: TickOf<P>) {
        let (mut kept, mut is_fresh) = (0, true);
        for rows in &self.rows {
            is_fresh &= P::started_at(rows, 0) >= cutoff;
            kept += usize::from(is_fresh);
        }
        self.state = P::TRUNCATIONS[self.state as usize * (K + 1) + kept].into();
    }
}

/// How one run comes about.
#[derive(Clone, Copy)]
struct Move {
    source: usize,
    label: u8,
    flags: u8,
}

impl Move {
    #[inline(always)]
    fn read<const K: usize>(bytes: &[u8], used_flags: u8) -> Self {
        // Either leaves it as it is, and spares a bounds check.
        let source = if K.is_power_of_two() { usize::from(bytes[0]) % K } else { usize::from(bytes[0]).min(K - 1) };
        Self { source, label: bytes[1], flags: bytes[2] & used_flags }
    }

    #[inline(always)]
    fn is(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    #[inline(always)]
    fn update(self) -> OneLane {
        OneLane { lane: 0, is_fresh: self.is(IS_FRESH), takes: self.is(TAKES), label: self.label }
    }

    /// Makes the run in `target`, for rows that own memory: buffers change places instead of being copied.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn make<P: Pattern>(self, sources: &mut [P::Rows], target: &mut P::Rows, now: &Arrival<'_, P>) {
        if self.is(IS_LAST_USE) {
            swap(target, &mut sources[self.source]);
        } else if !self.is(IS_FRESH) {
            target.clone_from(&sources[self.source]);
        }
        P::update(target, now, self.update());
    }

    #[inline(always)]
    fn copy<P: Pattern>(self, sources: &[P::Rows], now: &Arrival<'_, P>) -> P::Rows {
        let mut rows = sources[self.source].clone();
        P::update(&mut rows, now, self.update());
        rows
    }
}

impl<P: AutomatonPattern, const K: usize> Plan<P> for Automaton<K> {
    type Runs = Registers<P, K>;
    /// Where the next registers and the match are made.
    type Scratch = (Registers<P, K>, P::Rows);

    const KIND: PlanKind = PlanKind::Automaton;
    const RUN_BYTES: usize = size_of::<P::Rows>();
    const ROOMY_RUNS: usize = K;
    const SPECULATES: bool = !needs_drop::<P::Rows>();

    #[inline(always)]
    fn is_roomy(_: &Self::Runs, _: Tests, _: usize) -> bool {
        true
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step<const IS_ROOMY: bool>(
        runs: &mut Self::Runs,
        (spare, spare_match): &mut Self::Scratch,
        cx: &mut Context<'_, P>,
        now: &Arrival<'_, P>,
        may_start: bool,
        out: &mut impl Report<P::Output>,
    ) -> bool {
        if P::RULES.has_within {
            runs.keep_since(now.tick.minus(cx.spans.within));
        }
        let state = runs.state as usize;
        let class = P::classify(state, may_start, &cx.scope, now, spare_match);
        let stride = (1 + MOVE_BYTES * (1 + if size_of::<P::Rows>() == 0 { 0 } else { K })).next_power_of_two();
        let cell = (state << P::CLASS_BITS | class) % (P::TRANSITIONS.len() / stride);
        let transition = &P::TRANSITIONS[cell * stride..][..stride];
        let matched = Move::read::<K>(&transition[1..], P::USED_FLAGS[0]);
        let move_of = |register| Move::read::<K>(&transition[1 + MOVE_BYTES * (1 + register)..], P::USED_FLAGS[1]);
        runs.state = transition[0].into();
        if needs_drop::<P::Rows>() {
            if matched.is(EXISTS) {
                matched.make(&mut runs.rows, spare_match, now);
                cx.report(Some(now), now.tick, (spare_match, 0), out);
            }
            let moves = (0..K).map(move_of).take_while(|step| step.is(EXISTS));
            let count = moves.zip(&mut spare.rows).map(|(step, target)| step.make(&mut runs.rows, target, now)).count();
            runs.rows[..count].swap_with_slice(&mut spare.rows[..count]);
        } else {
            let rows = matched.copy(&runs.rows, now);
            if size_of::<P::Rows>() > 0 {
                let sources = runs.rows.clone();
                for (register, target) in runs.rows.iter_mut().enumerate() {
                    *target = move_of(register).copy(&sources, now);
                }
            }
            cx.report_if(matched.is(EXISTS), now, (&rows, 0), out);
        }
        matched.is(STARTS)
    }

    fn expire(
        runs: &mut Self::Runs,
        _: &mut Self::Scratch,
        cx: &mut Context<'_, P>,
        due: Deadline<TickOf<P>>,
        _: &mut impl Report<P::Output>,
    ) {
        runs.keep_since(due.tick.plus(Tick::ONE).minus(cx.spans.within));
    }

    fn finish(runs: &mut Self::Runs, _: &mut Self::Scratch, cx: &mut Context<'_, P>, out: &mut impl Report<P::Output>) {
        if const { P::RULES.is_greedy } {
            for register in (0..K).rev().filter(|register| P::ENDINGS[runs.state as usize] >> register & 1 != 0) {
                cx.report(None, Tick::ZERO, (&runs.rows[register], 0), out);
            }
        }
    }

    #[inline]
    fn clear(runs: &mut Self::Runs) {
        runs.state = 0;
    }

    #[inline]
    fn visit<B>(runs: &Self::Runs, mut visit: impl FnMut(RunView<'_, P>) -> ControlFlow<B>) -> ControlFlow<B> {
        let mut oldest_first = P::RUNS[runs.state as usize].iter().zip(&runs.rows).rev();
        oldest_first.try_for_each(|(&(step, open), rows)| visit(RunView { step, open, rows, lane: 0 }))
    }

    #[inline(always)]
    fn is_empty(runs: &Self::Runs) -> bool {
        runs.state == 0
    }

    fn len(runs: &Self::Runs) -> usize {
        P::RUNS[runs.state as usize].len()
    }

    #[inline]
    fn may_exceed(_: &Self::Runs, _: Tests, max_runs: usize) -> bool {
        K > max_runs
    }
}
