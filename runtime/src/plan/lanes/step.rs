//! What an event or a deadline does to one block.

use super::LanesPattern;
use super::block::Block;
use crate::engine::{Arrival, Context, Deadline, Report, RunView, TickOf};
use crate::plan::Mask;
use crate::time::Tick;
use std::ops::ControlFlow;

/// Gives the event to one block, and reports. Returns whether it completed a run, and the lanes that are left; unless
/// matches are independent of each other, only the oldest is reported.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn advance<P: LanesPattern>(
    block: &mut Block<P>,
    cx: &mut Context<'_, P>,
    now: &Arrival<'_, P>,
    out: &mut impl Report<P::Output>,
) -> (bool, P::Mask) {
    if const { P::RULES.expires_lazily() } {
        block.drop_lapsed(cx.spans, now.tick);
    }
    let was_alive = block.alive();
    let completed = P::advance(&mut block.masks, &mut block.rows, cx, now);
    let has_completed = completed != Mask::NONE;
    if const { P::RULES.match_ends_all() && !Block::<P>::IS_SINGLE } {
        block.clear_if(has_completed);
    }
    // After a report the masks would be read back from memory, and a wide load of narrow stores stalls.
    let alive = block.alive();
    let going_or_reported = if P::RULES.is_greedy { alive } else { alive | completed };
    if const { P::RULES.reports_endings() } && was_alive & !going_or_reported != Mask::NONE {
        report_ending(block, cx, now.tick, out);
    }
    if const { !P::RULES.match_ends_all() } {
        block.in_order(completed).for_each(|lane| cx.report(Some(now), now.tick, (&block.rows, lane), out));
    } else if const { !P::RULES.is_greedy } {
        cx.report_if(has_completed, now, (&block.rows, block.oldest_of(completed)), out);
    }
    (has_completed, alive)
}

/// Outputs a block's only run, which can grow no more. A greedy one is a match at every step; any other is partial.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn report_ending<P: LanesPattern>(
    block: &Block<P>,
    cx: &mut Context<'_, P>,
    tick: TickOf<P>,
    out: &mut impl Report<P::Output>,
) {
    if const { P::RULES.is_greedy } {
        cx.report(None, tick, (&block.rows, 0), out)
    } else {
        cx.forward(None, &block.rows, out)
    }
}

/// Ends the block's runs that are due, and reports those whose silence is over. Breaks at a run too young to be due,
/// or at a match that discards other runs: those that began before the position given.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn expire<P: LanesPattern>(
    block: &mut Block<P>,
    cx: &mut Context<'_, P>,
    due: Deadline<TickOf<P>>,
    out: &mut impl Report<P::Output>,
) -> ControlFlow<Option<u64>> {
    // Where all deadlines follow from starts, a lane that waits for time and is old enough is due.
    let is_simple = P::RULES.has_timer_per_event() && P::RULES.span_runs_from_start;
    let mut lanes = if P::RULES.has_timer_per_event() { block.waiting_for_time() } else { block.alive() };
    loop {
        let lane = block.oldest_of(lanes);
        let is_young = P::started_at(&block.rows, lane).plus(cx.spans.shortest) > due.tick;
        if (lanes == Mask::NONE) | is_young {
            return if lanes == Mask::NONE { ControlFlow::Continue(()) } else { ControlFlow::Break(None) };
        }
        lanes &= !P::Mask::lane_if(lane, true);
        let mut stop_if_due = |run: RunView<'_, P>| {
            if run.deadline(cx.spans) <= due { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        if is_simple || block.visit_lane(lane, &mut stop_if_due).is_break() {
            block.remove(Mask::lane_if(lane, true));
            if const { P::RULES.reports_endings() } {
                report_ending(block, cx, due.tick, out);
            } else if P::RULES.has_silence && !due.is_window {
                cx.report(None, due.tick, (&block.rows, lane), out);
                if const { P::RULES.match_ends_all() } {
                    return ControlFlow::Break(Some(P::last(&block.rows, lane) + 1));
                }
            }
        }
    }
}
