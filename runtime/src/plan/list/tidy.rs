//! Drops the runs of a list that can never be reported.

use super::Spare;
use super::runs::{Run, Runs};
use crate::engine::Pattern;
use std::hash::Hash;

/// Whether two runs can be such that only one of them could be reported.
pub const fn can_merge<P: Pattern>() -> bool {
    P::RULES.is_ambiguous || !P::RULES.reports_every_match() && (P::RULES.fan_out > 1 || P::RULES.older_run_wins())
}

/// Whether the run is a match, or may become one, that ends on an event already past.
fn may_end_in_the_past<P: Pattern>(run: &Run<P>) -> bool {
    run.at.is_match || run.view().awaits_silence()
}

/// Keeps the preferred of the runs that have the same future and are rivals: runs that took the same events, under
/// `no_skip`; else runs of one start; or, where a match discards younger starts, of starts that share their fate.
///
/// A match that ends between two starts discards only the older, so each such end divides the starts into groups.
#[inline(never)]
pub fn merge<P: Pattern>(runs: &mut Runs<P>, spare: &mut Spare<P>) {
    let mut ends = std::mem::take(&mut spare.positions);
    ends.clear();
    if P::RULES.older_run_wins() {
        ends.extend(runs.list.iter().filter(|run| may_end_in_the_past(run)).map(|run| P::last(&run.rows, 0)));
        ends.sort_unstable();
    }
    spare.seen.clear(runs.list.len());
    // The group and start of the first held match in the current group, which will discard the rest of the group.
    let mut holder: Option<(u64, u64)> = None;
    runs.rewrite::<false>(0..runs.list.len(), |run, list| {
        let start = run.start();
        let group = if P::RULES.older_run_wins() { ends.partition_point(|&end| end < start) as u64 } else { start };
        if holder.is_some_and(|holder| holder.0 == group && holder.1 < start) {
            return spare.retire(run);
        }
        if run.at.is_match && !P::RULES.has_silence {
            holder = Some((group, start));
        }
        // With `forward_partial`, a longer run is reported if both fail.
        let is_new = spare.seen.insert(P::length(&run.rows, 0), |identity| {
            if P::RULES.reports_every_match() {
                P::trail(&run.rows, 0).hash(identity)
            } else {
                group.hash(identity)
            }
            identity.add_future(&run.view());
        });
        if is_new || run.at.is_match { list.push_back(run) } else { spare.retire(run) }
    });
    spare.positions = ends;
    runs.note_merged();
}
