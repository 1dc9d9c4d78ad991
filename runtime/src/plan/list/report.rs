//! Reports the matches in a list, and discards what `after_match` says.

use super::Spare;
use super::runs::{Run, Runs};
use crate::engine::{AfterMatch, Arrival, Context, Pattern, Report, TickOf};
use std::hash::Hash;
use std::ops::Range;

/// Collects outputs with the start that they belong to.
struct ByStart<'v, T>(u64, &'v mut Vec<(u64, T, bool)>);

impl<T> Report<T> for ByStart<'_, T> {
    fn put(&mut self, output: T, is_match: bool) {
        self.1.push((self.0, output, is_match));
    }
}

/// The position before which a match discards all starts.
#[cfg_attr(not(debug_assertions), inline(always))]
fn resume<P: Pattern>(matched: &Run<P>) -> u64 {
    match P::RULES.after_match {
        AfterMatch::SkipPastLast if P::RULES.is_greedy || P::RULES.has_silence => P::last(&matched.rows, 0) + 1,
        AfterMatch::SkipTo => P::resume(&matched.rows, 0),
        AfterMatch::NoSkip => 0,
        _ => u64::MAX,
    }
}

/// Reports the partial matches just found, and the matches. New ones lie in `changed`, which holds whole starts.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn report<const IS_FEW: bool, P: Pattern>(
    runs: &mut Runs<P>,
    changed: Range<usize>,
    spare: &mut Spare<P>,
    cx: &mut Context<'_, P>,
    now: Option<&Arrival<'_, P>>,
    tick: TickOf<P>,
    out: &mut impl Report<P::Output>,
) {
    if const { P::RULES.is_greedy } {
        while let Some(matched) = runs.pop_if(|run| run.at.open == 0) {
            cx.report(None, tick, (&matched.rows, 0), out);
            discard_before(runs, resume(&matched).max(matched.start() + 1), spare);
            spare.retire(matched);
        }
        return;
    }
    let mut unsorted = std::mem::take(&mut spare.unsorted);
    while const { P::RULES.forward_partial }
        && let Some(partial) = spare.partials.pop()
    {
        cx.forward(None, &partial.rows, &mut ByStart(partial.start(), &mut unsorted));
        spare.retire(partial);
    }
    if !P::RULES.forward_partial || runs.list.range(changed.clone()).any(|run| run.at.is_match) {
        report_earliest::<IS_FEW, P>(runs, changed, spare, |run| {
            if const { P::RULES.forward_partial } {
                cx.report(now, tick, (&run.rows, 0), &mut ByStart(run.start(), &mut unsorted));
            } else {
                cx.report(now, tick, (&run.rows, 0), out);
            }
        });
    }
    if const { P::RULES.forward_partial } {
        unsorted.sort_unstable_by_key(|(start, ..)| *start);
        unsorted.drain(..).for_each(|(_, output, is_match)| out.put(output, is_match));
    }
    spare.unsorted = unsorted;
}

#[inline]
fn report_earliest<const IS_FEW: bool, P: Pattern>(
    runs: &mut Runs<P>,
    changed: Range<usize>,
    spare: &mut Spare<P>,
    mut report: impl FnMut(&Run<P>),
) {
    if const { P::RULES.reports_every_match() } {
        spare.seen.clear(changed.len());
        runs.rewrite::<IS_FEW>(changed, |mut run, list| {
            let is_new = || !P::RULES.is_ambiguous || spare.seen.insert(0, |bytes| P::trail(&run.rows, 0).hash(bytes));
            if run.at.is_match && { is_new }() {
                report(&run);
            }
            run.at.is_match = false;
            if run.at.open == 0 { spare.retire(run) } else { list.push_back(run) }
        });
        return;
    }
    let (mut floor, mut matched) = (0, std::mem::take(&mut spare.positions));
    matched.clear();
    for run in runs.list.range(changed.clone()) {
        if run.at.is_match && run.start() >= floor && matched.last() != Some(&run.start()) {
            report(run);
            floor = floor.max(resume(run));
            matched.push(run.start());
        }
    }
    if matched.last().is_some_and(|&start| start >= floor) {
        let mut starts = matched.iter().peekable();
        runs.rewrite::<IS_FEW>(changed, |run, list| {
            while starts.next_if(|&&start| start < run.start()).is_some() {}
            if starts.peek() == Some(&&run.start()) { spare.retire(run) } else { list.push_back(run) }
        });
    }
    spare.positions = matched;
    discard_before(runs, floor, spare);
}

#[inline(always)]
fn discard_before<P: Pattern>(runs: &mut Runs<P>, position: u64, spare: &mut Spare<P>) {
    while let Some(run) = runs.pop_if(|run| run.start() < position) {
        spare.retire(run);
    }
}
