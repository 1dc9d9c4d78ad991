//! A lane for each start, where all runs of a start can share one set of aggregates.
//!
//! Each state is a bit mask of lanes and each aggregate an array over them, so a predicate is one vector comparison
//! and a step a few operations on masks. The newest block lies in the partition itself; older ones spill.

mod block;
mod spill;

use super::merge::Seen;
use super::{Mask, Plan};
use crate::Error;
use crate::aggregate::{OneLane, Overflow};
use crate::engine::{
    Arrival, Context, Deadline, Label, Pattern, PlanKind, Report, RunView, Scope, Spans, Start, StepId, Tests, TickOf,
};
use crate::time::Tick;
use block::Block;
use spill::Spill;
use std::mem::{needs_drop, take};
use std::ops::ControlFlow;

/// The generated steps of a matcher that uses [`Lanes`].
pub trait LanesPattern: Pattern {
    /// A set of one block's lanes.
    type Mask: Mask;
    /// A mask for each state.
    type Masks: Copy + Default + AsRef<[Self::Mask]> + AsMut<[Self::Mask]>;

    /// The states: each a step, and the index of one of its passages. Those of one step stand together.
    const STATES: &'static [(StepId, u8)];

    /// Gives the event to a block's runs. Returns the lanes that it completes.
    fn advance(
        masks: &mut Self::Masks,
        rows: &mut Self::Rows,
        cx: &mut Context<'_, Self>,
        now: &Arrival<'_, Self>,
    ) -> Self::Mask;

    /// Tries the event as a run's first.
    fn open(
        may_start: bool,
        scope: &Scope<'_, Self>,
        now: &Arrival<'_, Self>,
        rows: &Self::Rows,
    ) -> Opening<Self::Masks>;

    /// Exchanges the aggregates of two lanes.
    fn swap_lanes(rows: &mut Self::Rows, lane: usize, other_rows: &mut Self::Rows, other_lane: usize);
}

/// What an event does as a run's first.
pub struct Opening<Masks> {
    /// For each state, all lanes if the run enters it.
    pub enters: Masks,
    /// Whether it completes a match by itself.
    pub completes: bool,
    /// What it is taken as.
    pub label: Label,
}

/// Where a block's step notes the runs that overflow.
pub struct Overflows<'o>(&'o mut Option<Error>);

impl<'o> Overflows<'o> {
    /// Notes them in the call's first error.
    #[inline(always)]
    pub fn new(first: &'o mut Option<Error>) -> Self {
        Self(first)
    }

    /// [`Mask::filter`] for a condition that can overflow, which adds its lane to `failed`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn filter<M: Mask>(
        &mut self,
        lanes: M,
        failed: &mut M,
        condition: impl Fn(usize) -> Result<bool, Overflow>,
    ) -> M {
        lanes.filter(|lane| {
            condition(lane).unwrap_or_else(|overflow| {
                overflow.record(self.0);
                *failed |= M::lane_if(lane, true);
                false
            })
        })
    }
}

/// The plan.
pub struct Lanes;

/// A partition's runs.
pub struct Blocks<P: LanesPattern> {
    newest: Block<P>,
    /// Whether the newest block may have no lane for another run.
    is_full: bool,
    spill: Option<Box<Spill<P>>>,
}

impl<P: LanesPattern> Default for Blocks<P> {
    fn default() -> Self {
        Self { newest: Block::default(), is_full: false, spill: None }
    }
}

impl<P: LanesPattern> Clone for Blocks<P> {
    fn clone(&self) -> Self {
        Self { newest: self.newest.clone(), is_full: self.is_full, spill: self.spill.clone() }
    }
}

/// What partitions share.
pub struct Spare<P: LanesPattern> {
    /// Empty spills, so that one which comes and goes does not allocate.
    #[expect(clippy::vec_box, reason = "the boxes are what is reused")]
    spills: Vec<Box<Spill<P>>>,
    seen: Seen,
}

impl<P: LanesPattern> Default for Spare<P> {
    fn default() -> Self {
        Self { spills: Vec::new(), seen: Seen::default() }
    }
}

/// Gives the event to one block, and reports. Returns whether it completed a run; unless matches are independent
/// of each other, only the oldest is reported.
#[cfg_attr(not(debug_assertions), inline(always))]
fn advance<P: LanesPattern>(
    block: &mut Block<P>,
    cx: &mut Context<'_, P>,
    now: &Arrival<'_, P>,
    out: &mut impl Report<P::Output>,
) -> bool {
    if const { P::RULES.expires_lazily() } {
        block.drop_lapsed(cx.spans, now.tick);
    }
    let was_alive = block.alive();
    let completed = P::advance(&mut block.masks, &mut block.rows, cx, now);
    let has_completed = completed != Mask::NONE;
    if const { P::RULES.is_greedy } {
        // The one run is a match at every step, and is reported when it can grow no more.
        if was_alive & !block.alive() != Mask::NONE {
            cx.report(None, now.tick, (&block.rows, 0), out);
        }
        return has_completed;
    }
    if P::RULES.match_ends_all() {
        cx.report_if(has_completed, now, (&block.rows, block.oldest_of(completed)), out);
        block.remove(Mask::all_if(has_completed));
        return has_completed;
    }
    block.in_order(completed).for_each(|lane| cx.report(Some(now), now.tick, (&block.rows, lane), out));
    has_completed
}

/// Ends the block's runs that are due, and reports those whose silence is over. Breaks at a run too young to be due.
#[cfg_attr(not(debug_assertions), inline(always))]
fn expire<P: LanesPattern>(
    block: &mut Block<P>,
    cx: &mut Context<'_, P>,
    due: Deadline<TickOf<P>>,
    out: &mut impl Report<P::Output>,
) -> ControlFlow<()> {
    // Where all deadlines follow from starts, a lane that waits for time and is old enough is due.
    let is_simple = P::RULES.has_timer_per_event() && P::RULES.span_runs_from_start;
    let mut lanes = if is_simple { block.waiting_for_time() } else { block.alive() };
    loop {
        let lane = block.oldest_of(lanes);
        let is_young = P::started_at(&block.rows, lane).plus(cx.spans.shortest) > due.tick;
        if (lanes == Mask::NONE) | is_young {
            return if lanes == Mask::NONE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        }
        lanes &= !P::Mask::lane_if(lane, true);
        let mut stop_if_due = |run: RunView<'_, P>| {
            if run.deadline(cx.spans) <= due { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        if is_simple || block.visit_lane(lane, &mut stop_if_due).is_break() {
            block.remove(Mask::lane_if(lane, true));
            if P::RULES.is_greedy || P::RULES.has_silence && !due.is_window {
                cx.report(None, due.tick, (&block.rows, lane), out);
            }
        }
    }
}

impl<P: LanesPattern> Blocks<P> {
    /// Gives the event to the spilled blocks that it can affect. Returns whether it completed a run.
    fn advance_spill(
        &mut self,
        cx: &mut Context<'_, P>,
        now: &Arrival<'_, P>,
        out: &mut impl Report<P::Output>,
    ) -> bool {
        let Some(spill) = &mut self.spill else { return false };
        if const { P::RULES.expires_lazily() } {
            spill.edit(0, |block| {
                block.drop_lapsed(cx.spans, now.tick);
                if block.alive() == Mask::NONE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
        }
        let first = spill.sleepers.first_awake(now.guards, spill.blocks.len());
        spill.sleepers.forget_from(first);
        let mut has_completed = false;
        let ends_all = spill.edit(first, |block| {
            has_completed |= advance(block, cx, now, out);
            if has_completed && P::RULES.match_ends_all() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        if ends_all.is_some() {
            self.remove_all();
        }
        has_completed
    }

    fn remove_all(&mut self) {
        self.newest.remove(Mask::all_if(true));
        if let Some(spill) = &mut self.spill {
            spill.blocks.clear();
            // The next event then takes the general step, which lets go of the spill.
            (spill.len, spill.merged_len, spill.listens) = (0, 0, Tests::MAX);
        }
    }

    /// Frees a lane in the newest block, and lets go of a spill that is no longer needed.
    fn make_room(&mut self, spare: &mut Spare<P>) {
        let lanes = Block::<P>::LANES;
        if self.spill.is_none() && self.newest.vacancy().1 > 0 {
            return;
        }
        if self.newest.vacancy().1 == 0 && self.newest.len() <= lanes - lanes / 4 {
            let mut old = take(&mut self.newest);
            old.in_order(old.alive()).for_each(|lane| self.newest.adopt(&mut old, lane));
        }
        let is_full = self.newest.vacancy().1 == 0;
        let mut spill = match self.spill.take() {
            Some(spill) => spill,
            None if is_full => spare.spills.pop().unwrap_or_default(),
            None => return,
        };
        if is_full {
            spill.push(take(&mut self.newest));
        }
        if spill.len > 2 * spill.merged_len.max(lanes) {
            spill.merge(&mut self.newest, &mut spare.seen);
        }
        if spill.is_sparse() || spill.len + self.newest.len() <= lanes - lanes / 4 && spill.len > 0 {
            spill.push(take(&mut self.newest));
            spill.pack();
        }
        while self.newest.alive() == Mask::NONE && spill.blocks.back_mut().is_some_and(|block| block.vacancy().1 > 0) {
            self.newest = spill.pop().unwrap_or_default();
        }
        if spill.len > 0 {
            spill.listens = spill.sleepers.listens(spill.blocks.len());
            self.spill = Some(spill);
        } else if spill.blocks.capacity() <= 16 && spare.spills.len() < 1024 {
            spill.blocks.clear();
            (spill.sleepers, spill.merged_len) = (Default::default(), 0);
            spare.spills.push(spill);
        }
    }
}

impl<P: LanesPattern> Plan<P> for Lanes {
    type Runs = Blocks<P>;
    type Scratch = Spare<P>;

    const KIND: PlanKind = PlanKind::Lanes;
    const RUN_BYTES: usize = size_of::<P::Rows>() / P::Mask::LANES;
    const ROOMY_RUNS: usize = P::Mask::LANES;
    const IS_VECTORISED: bool = !Block::<P>::IS_SINGLE;
    const SPECULATES: bool = P::RULES.match_ends_all() && !P::RULES.is_greedy;

    #[inline(always)]
    fn is_roomy(runs: &Self::Runs, guards: Tests, max_runs: usize) -> bool {
        let stays_out = |spill: &Spill<P>| spill.listens & guards == 0 && spill.len + P::Mask::LANES <= max_runs;
        Block::<P>::IS_SINGLE || !runs.is_full && runs.spill.as_deref().is_none_or(stays_out)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step<const IS_ROOMY: bool>(
        runs: &mut Self::Runs,
        spare: &mut Self::Scratch,
        cx: &mut Context<'_, P>,
        now: &Arrival<'_, P>,
        mut may_start: bool,
        out: &mut impl Report<P::Output>,
    ) -> bool {
        let mut has_completed = const { !IS_ROOMY && !Block::<P>::IS_SINGLE } && runs.advance_spill(cx, now, out);
        let completes_newest = advance(&mut runs.newest, cx, now, out);
        has_completed |= completes_newest;
        if P::RULES.match_ends_all() && !Block::<P>::IS_SINGLE && runs.spill.is_some() && completes_newest {
            runs.remove_all();
        }
        if const { !IS_ROOMY && !Block::<P>::IS_SINGLE } {
            runs.make_room(spare);
        }
        if P::RULES.start == Start::WhenIdle {
            may_start &= !has_completed & Self::is_empty(runs);
        } else if P::RULES.match_ends_all() {
            may_start &= !has_completed;
        }

        let block = &mut runs.newest;
        let Opening { enters, completes, label } = P::open(may_start, &cx.scope, now, &block.rows);
        let (lane, free) = block.vacancy();
        let mut has_started = completes;
        for (mask, &enters) in block.masks.as_mut().iter_mut().zip(enters.as_ref()) {
            *mask |= enters & Mask::lane_if(lane, true);
            has_started |= enters != Mask::NONE;
        }
        if has_started || !needs_drop::<P::Rows>() && P::RULES.updates_are_harmless {
            // Writing to a free lane does no harm, but a block's only lane may be in use.
            let writes = has_started || !Block::<P>::IS_SINGLE;
            P::update(&mut block.rows, now, OneLane { lane, is_fresh: writes, takes: writes, label });
        }
        runs.is_full = (free == 1) & has_started;
        if completes && !(P::RULES.is_greedy && block.alive() != Mask::NONE) {
            cx.report(Some(now), now.tick, (&block.rows, lane), out);
            if P::RULES.match_ends_all() {
                runs.remove_all();
            }
        }
        has_started
    }

    #[inline]
    fn expire(
        runs: &mut Self::Runs,
        _: &mut Self::Scratch,
        cx: &mut Context<'_, P>,
        due: Deadline<TickOf<P>>,
        out: &mut impl Report<P::Output>,
    ) {
        if let Some(spill) = &mut runs.spill {
            spill.edit(0, |block| expire(block, cx, due, out));
        }
        let _ = expire(&mut runs.newest, cx, due, out);
        if runs.spill.as_ref().is_some_and(|spill| spill.len == 0 && spill.blocks.capacity() > 16) {
            runs.spill = None;
        }
    }

    #[inline(always)]
    fn may_be_due(runs: &Self::Runs, spans: &Spans<TickOf<P>>, tick: TickOf<P>) -> bool {
        let (block, waiting) = (&runs.newest, runs.newest.waiting_for_time());
        if !P::RULES.span_runs_from_start {
            let is_due = |lane| P::stepped_at(&block.rows, lane).plus(spans.shortest) <= tick;
            return runs.spill.is_some() || waiting.filter(is_due) != Mask::NONE;
        }
        let is_old = P::started_at(&block.rows, block.oldest_of(waiting)).plus(spans.shortest) <= tick;
        // A sum, since the compiler would turn `&` back into a branch that is often mispredicted.
        runs.spill.is_some() || u8::from(waiting != Mask::NONE) + u8::from(is_old) == 2
    }

    fn finish(runs: &mut Self::Runs, _: &mut Self::Scratch, cx: &mut Context<'_, P>, out: &mut impl Report<P::Output>) {
        if const { P::RULES.is_greedy } && !Self::is_empty(runs) {
            cx.report(None, Tick::ZERO, (&runs.newest.rows, 0), out);
        }
    }

    fn merge(runs: &mut Self::Runs, spare: &mut Self::Scratch) {
        if const { Block::<P>::IS_SINGLE } {
            return;
        }
        match &mut runs.spill {
            Some(spill) if spill.len == spill.merged_len && spill.len > 16 * P::Mask::LANES => {}
            Some(spill) => spill.merge(&mut runs.newest, &mut spare.seen),
            None => Spill::default().merge(&mut runs.newest, &mut spare.seen),
        }
    }

    #[inline]
    fn clear(runs: &mut Self::Runs) {
        runs.newest.remove(Mask::all_if(true));
        (runs.is_full, runs.spill) = (false, None);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit<B>(runs: &Self::Runs, mut visit: impl FnMut(RunView<'_, P>) -> ControlFlow<B>) -> ControlFlow<B> {
        let mut visit_block =
            |block: &Block<P>| block.in_order(block.alive()).try_for_each(|lane| block.visit_lane(lane, &mut visit));
        if let Some(spill) = &runs.spill {
            spill.blocks.iter().try_for_each(&mut visit_block)?;
        }
        visit_block(&runs.newest)
    }

    #[inline(always)]
    fn is_empty(runs: &Self::Runs) -> bool {
        (runs.newest.alive() == Mask::NONE)
            & (Block::<P>::IS_SINGLE || runs.spill.as_ref().is_none_or(|spill| spill.len == 0))
    }

    #[inline]
    fn len(runs: &Self::Runs) -> usize {
        runs.newest.len() + runs.spill.as_ref().map_or(0, |spill| spill.len)
    }

    #[inline]
    fn may_exceed(runs: &Self::Runs, _: Tests, max_runs: usize) -> bool {
        runs.spill.as_ref().map_or(0, |spill| spill.len) + P::Mask::LANES >= max_runs && Self::len(runs) >= max_runs
    }

    fn ignores(runs: &Self::Runs, guards: Tests) -> bool {
        let is_asleep = |spill: &Spill<P>| spill.sleepers.first_awake(guards, spill.blocks.len()) == spill.blocks.len();
        runs.newest.listens() & guards == 0 && runs.spill.as_deref().is_none_or(is_asleep)
    }
}
