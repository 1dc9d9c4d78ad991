//! A list of runs, oldest start first and then in order of preference. It can do all that the language can say.

mod forks;
mod report;
mod runs;
mod step;
mod tidy;

use super::Plan;
use super::merge::Seen;
use crate::engine::{Arrival, Context, Deadline, Pattern, PlanKind, Report, RunView, Tests, TickOf};
use runs::{Run, Runs};
use std::ops::ControlFlow;

/// The plan.
pub struct List;

/// What partitions share.
pub struct Spare<P: Pattern> {
    /// The rows of ended runs, whose buffers new runs reuse.
    rows: Vec<P::Rows>,
    /// For each start whose runs all ended just now, the longest of them.
    partials: Vec<Run<P>>,
    /// Outputs that wait to be put in order: start, output, and whether it is a match.
    unsorted: Vec<(u64, P::Output, bool)>,
    /// Room for the runs after one event.
    next: Vec<Run<P>>,
    positions: Vec<u64>,
    seen: Seen,
}

impl<P: Pattern> Default for Spare<P> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            partials: Vec::new(),
            unsorted: Vec::new(),
            next: Vec::new(),
            positions: Vec::new(),
            seen: Seen::default(),
        }
    }
}

impl<P: Pattern> Spare<P> {
    const REUSES_ROWS: bool = std::mem::needs_drop::<P::Rows>();

    #[inline(always)]
    fn retire(&mut self, run: Run<P>) {
        if Self::REUSES_ROWS && self.rows.len() < 256 {
            self.rows.push(run.rows);
        }
    }

    #[inline(always)]
    fn blank_rows(&mut self) -> P::Rows {
        if Self::REUSES_ROWS { self.rows.pop().unwrap_or_default() } else { P::Rows::default() }
    }
}

impl<P: Pattern> Plan<P> for List {
    type Runs = Runs<P>;
    type Scratch = Spare<P>;

    const KIND: PlanKind = PlanKind::List;
    const RUN_BYTES: usize = size_of::<Run<P>>();
    const ROOMY_RUNS: usize = (runs::FEW + 1) * P::RULES.fan_out;
    const ADDS_ONE_RUN_AT_MOST: bool = P::RULES.fan_out == 1;
    const SPECULATES: bool = false;

    #[inline(always)]
    fn is_roomy(runs: &Self::Runs, _: Tests, _: usize) -> bool {
        runs.is_few()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step<const IS_ROOMY: bool>(
        runs: &mut Self::Runs,
        spare: &mut Self::Scratch,
        cx: &mut Context<'_, P>,
        now: &Arrival<'_, P>,
        may_start: bool,
        out: &mut impl Report<P::Output>,
    ) -> bool {
        step::take_event::<IS_ROOMY, P>(runs, spare, cx, now, may_start, out)
    }

    #[inline]
    fn expire(
        runs: &mut Self::Runs,
        spare: &mut Self::Scratch,
        cx: &mut Context<'_, P>,
        due: Deadline<TickOf<P>>,
        out: &mut impl Report<P::Output>,
    ) {
        step::meet_deadline(runs, spare, cx, due, out);
    }

    fn finish(
        runs: &mut Self::Runs,
        spare: &mut Self::Scratch,
        cx: &mut Context<'_, P>,
        out: &mut impl Report<P::Output>,
    ) {
        step::end_input(runs, spare, cx, out);
    }

    fn merge(runs: &mut Self::Runs, spare: &mut Self::Scratch) {
        if const { tidy::can_merge::<P>() } && runs.may_have_changed() {
            tidy::merge(runs, spare);
        }
    }

    #[inline]
    fn clear(runs: &mut Self::Runs) {
        runs.clear();
    }

    #[inline(always)]
    fn visit<B>(runs: &Self::Runs, mut visit: impl FnMut(RunView<'_, P>) -> ControlFlow<B>) -> ControlFlow<B> {
        runs.list.iter().try_for_each(|run| visit(run.view()))
    }

    #[inline(always)]
    fn is_empty(runs: &Self::Runs) -> bool {
        runs.list.is_empty()
    }

    #[inline]
    fn len(runs: &Self::Runs) -> usize {
        runs.list.len()
    }

    #[inline]
    fn may_exceed(runs: &Self::Runs, guards: Tests, max_runs: usize) -> bool {
        let awake = runs.list.len() - runs.first_awake::<false>(guards);
        runs.list.len() + awake * (P::RULES.fan_out - 1) + P::STEPS[0].edges.len() > max_runs
    }

    fn ignores(runs: &Self::Runs, guards: Tests) -> bool {
        runs.first_awake::<false>(guards) == runs.list.len()
    }
}
