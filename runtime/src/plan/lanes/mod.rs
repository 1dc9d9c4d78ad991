//! A lane for each start, where all runs of a start can share one set of aggregates.
//!
//! Each state is a bit mask of lanes and each aggregate an array over them, so a predicate is one vector comparison
//! and a step a few operations on masks. The newest block lies in the partition itself; older ones spill.

mod block;
mod blocks;
mod pattern;
mod spill;
mod step;

pub use pattern::{LanesPattern, Opening, Overflows};

use super::{Mask, Plan, seldom};
use crate::aggregate::OneLane;
use crate::engine::{Arrival, Context, Deadline, PlanKind, Report, RunView, Spans, Start, Tests, TickOf};
use crate::time::Tick;
use block::Block;
use blocks::{Blocks, Spare};
use spill::Spill;
use std::mem::needs_drop;
use std::ops::ControlFlow;
use step::{advance, expire, report_ending};

/// The plan.
pub struct Lanes;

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
        if Block::<P>::IS_SINGLE || !runs.newest.is_full & runs.spill.is_none() {
            return true;
        }
        seldom();
        let stays_out = |spill: &Spill<P>| spill.listens & guards == 0 && spill.len + P::Mask::LANES <= max_runs;
        Spill::<P>::CAN_SLEEP && !runs.newest.is_full && runs.spill.as_deref().is_some_and(stays_out)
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
        let (completes_newest, mut alive) = advance(&mut runs.newest, cx, now, out);
        has_completed |= completes_newest;
        let may_have_spill = const { !Block::<P>::IS_SINGLE && (!IS_ROOMY || Spill::<P>::CAN_SLEEP) };
        if P::RULES.match_ends_all() && may_have_spill && runs.spill.is_some() && completes_newest {
            runs.remove_all();
        }
        if const { !IS_ROOMY && !Block::<P>::IS_SINGLE } && (runs.newest.is_full || runs.spill.is_some()) {
            runs.make_room(spare);
            alive = runs.newest.alive();
        }
        if P::RULES.start == Start::WhenIdle {
            may_start &= !has_completed & Self::is_empty(runs);
        } else if P::RULES.match_ends_all() {
            may_start &= !has_completed;
        }

        let block = &mut runs.newest;
        let Opening { enters, completes, label } = P::open(may_start, &cx.scope, now, &block.rows);
        let (lane, free) = block.vacancy_after(alive);
        let mut has_started = completes;
        for (mask, &enters) in block.masks.as_mut().iter_mut().zip(enters.as_ref()) {
            *mask |= Mask::lane_if(lane, enters != Mask::NONE);
            has_started |= enters != Mask::NONE;
        }
        if has_started || !needs_drop::<P::Rows>() && P::RULES.updates_are_harmless {
            // Writing to a free lane does no harm, but a block's only lane may be in use.
            let writes = has_started || !Block::<P>::IS_SINGLE;
            P::update(&mut block.rows, now, OneLane { lane, is_fresh: writes, takes: writes, label });
        }
        if const { !Block::<P>::IS_SINGLE } {
            block.is_full = (free == 1) & has_started;
        }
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
        while let Some(Some(position)) = runs.edit(
            Spill::first_timed,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |block| expire(block, cx, due, out),
        ) {
            runs.edit(
                |_| 0,
                |block| {
                    block.remove(Mask::each(|lane| P::start(&block.rows, lane) < position));
                    if block.alive() == Mask::NONE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                },
            );
        }
        if runs.spill.as_ref().is_some_and(|spill| spill.len == 0 && spill.blocks.capacity() > 16) {
            runs.spill = None;
        }
    }

    #[inline(always)]
    fn may_wait_for_time(runs: &Self::Runs) -> bool {
        (runs.newest.waiting_for_time() != Mask::NONE) | (!Block::<P>::IS_SINGLE && runs.spill.is_some())
    }

    #[inline(always)]
    fn may_be_due(runs: &Self::Runs, spans: &Spans<TickOf<P>>, tick: TickOf<P>) -> bool {
        let (block, waiting) = (&runs.newest, runs.newest.waiting_for_time());
        if !P::RULES.span_runs_from_start {
            let is_due = |lane| P::stepped_at(&block.rows, lane).plus(spans.shortest) <= tick;
            let due = if Block::<P>::IS_SINGLE { waiting & Mask::each(is_due) } else { waiting.filter(is_due) };
            return runs.spill.is_some() | (due != Mask::NONE);
        }
        let is_old = P::started_at(&block.rows, block.oldest_of(waiting)).plus(spans.shortest) <= tick;
        runs.spill.is_some() | (waiting != Mask::NONE) & is_old
    }

    fn finish(runs: &mut Self::Runs, _: &mut Self::Scratch, cx: &mut Context<'_, P>, out: &mut impl Report<P::Output>) {
        if const { P::RULES.reports_endings() } && !Self::is_empty(runs) {
            report_ending(&runs.newest, cx, Tick::ZERO, out);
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
        runs.newest.clear_if(true);
        (runs.newest.is_full, runs.spill) = (false, None);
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
        let is_asleep = |spill: &Spill<P>| spill.first_awake(guards) == spill.blocks.len();
        runs.newest.listens() & guards == 0 && runs.spill.as_deref().is_none_or(is_asleep)
    }
}
