//! Tells `tracing` what happens to each run.
//!
//! The plans know nothing of this. While a subscriber listens, each run's fate is worked out from the pattern's
//! tables before the plan's own step, and runs that are missing afterwards are put down to `after_match` or merging.
//! Without the feature, [`is_on`] is false and all of this is dead code.

use super::{Arrival, Context, Deadline, Pattern, RunView, Spans, Start, StepId, TickOf};
use crate::Error;
use crate::plan::{Fate, Plan, RunsOf, judge};
use crate::time::Tick;
use std::ops::ControlFlow;

#[cfg(feature = "tracing")]
macro_rules! say {
    ($($fields:tt)*) => { tracing::trace!(target: "matchregex", $($fields)*) };
}

#[cfg(not(feature = "tracing"))]
macro_rules! say {
    ($($field:ident = $value:expr,)* $message:literal) => {{ $(let _ = $value;)* }};
}

/// Whether the feature is on. As a constant, it keeps the rest from being compiled at all.
pub const IS_BUILT: bool = cfg!(feature = "tracing");

#[inline(always)]
pub fn is_on() -> bool {
    #[cfg(feature = "tracing")]
    return tracing::enabled!(target: "matchregex", tracing::Level::TRACE);
    #[cfg(not(feature = "tracing"))]
    false
}

/// Names the matcher and the partition in all that is said until this is dropped.
pub struct InPartition {
    #[cfg(feature = "tracing")]
    _span: Option<tracing::span::EnteredSpan>,
}

impl InPartition {
    pub fn exit(self) {}
}

#[cfg_attr(not(debug_assertions), inline(always))]
#[cfg_attr(not(feature = "tracing"), expect(unused_variables))]
pub fn enter<P: Pattern>(key: &P::Key) -> InPartition {
    InPartition {
        #[cfg(feature = "tracing")]
        _span: is_on().then(|| {
            tracing::trace_span!(target: "matchregex", "partition", matcher = P::NAME, key = %P::show_key(key).join(", ")).entered()
        }),
    }
}

/// The steps at which runs should be after the plan has done its work; `None` if nobody listens.
pub struct Expected(Option<Vec<StepId>>);

fn name<P: Pattern>(step: StepId) -> &'static str {
    P::STEPS[usize::from(step)].name
}

fn for_each_run<P: Pattern>(runs: &RunsOf<P>, mut visit: impl FnMut(RunView<'_, P>)) {
    let _ = P::Plan::visit(runs, |run| {
        visit(run);
        ControlFlow::<()>::Continue(())
    });
}

fn end<P: Pattern>(step: StepId, cause: &'static str) {
    say!(after = name::<P>(step), cause = cause, "end");
}

/// Expects a run at the step, unless it is reported and gone at once.
fn expect<P: Pattern>(expected: &mut Vec<StepId>, step: StepId) {
    if P::RULES.is_greedy || P::STEPS[usize::from(step)].open != 0 {
        expected.push(step);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn before_step<P: Pattern>(
    runs: &RunsOf<P>,
    cx: &Context<'_, P>,
    now: &Arrival<'_, P>,
    may_start: bool,
    no_run: &P::Rows,
) -> Expected {
    if !IS_BUILT {
        return Expected(None);
    }
    Expected(is_on().then(|| {
        let (mut expected, mut is_idle) = (Vec::new(), true);
        for_each_run::<P>(runs, |run| {
            let mut has_taken = false;
            let fate = judge(&run, &cx.scope, now, |edge| {
                say!(after = name::<P>(run.step), takes = edge.name, "step");
                expect::<P>(&mut expected, edge.to);
                has_taken = true;
            });
            is_idle &= !has_taken && !matches!(fate, Fate::Waits(_));
            match fate {
                _ if run.open == 0 => expected.push(run.step),
                Fate::Waits(_) => expected.push(run.step),
                Fate::Overflows(_) => end::<P>(run.step, "overflow"),
                _ if has_taken => {}
                Fate::Halts => end::<P>(run.step, "halt or require"),
                Fate::Forbidden => end::<P>(run.step, "not"),
                Fate::Leaves => end::<P>(run.step, "mismatch"),
            }
        });
        if may_start && (is_idle || P::RULES.start != Start::WhenIdle) {
            for edge in P::STEPS[0].edges {
                if edge.test.is_some_and(|test| matches!(now.fits(test, &cx.scope, no_run, 0), Ok(true))) {
                    say!(takes = edge.name, "start");
                    expect::<P>(&mut expected, edge.to);
                }
            }
        }
        expected
    }))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn before_deadline<P: Pattern>(runs: &RunsOf<P>, spans: &Spans<TickOf<P>>, due: Deadline<TickOf<P>>) -> Expected {
    if !IS_BUILT {
        return Expected(None);
    }
    Expected(is_on().then(|| {
        let mut expected = Vec::new();
        for_each_run::<P>(runs, |run| match run.deadline(spans) {
            deadline if deadline > due => expected.push(run.step),
            deadline if deadline.is_window => end_by_window(&run, spans),
            _ => {
                for edge in run.ended_silences(due.tick, spans) {
                    say!(after = name::<P>(run.step), takes = edge.name, "step");
                    expect::<P>(&mut expected, edge.to);
                }
            }
        });
        expected
    }))
}

fn end_by_window<P: Pattern>(run: &RunView<'_, P>, spans: &Spans<TickOf<P>>) {
    let is_within = P::started_at(run.rows, run.lane).plus(spans.within) == run.window_end(spans);
    end::<P>(run.step, if is_within { "within" } else { "max_gap" });
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn after_step<P: Pattern>(Expected(expected): Expected, runs: &RunsOf<P>, has_matched: bool) {
    if !IS_BUILT {
        return;
    }
    let Some(mut expected) = expected else { return };
    let mut present = vec![0_usize; P::STEPS.len()];
    for_each_run::<P>(runs, |run| present[usize::from(run.step)] += 1);
    expected.retain(|&step| {
        let count = &mut present[usize::from(step)];
        std::mem::replace(count, count.saturating_sub(1)) == 0
    });
    for step in expected {
        let is_reported = P::RULES.is_greedy && P::STEPS[usize::from(step)].accepts;
        if !(is_reported && has_matched) {
            end::<P>(step, if has_matched { "after_match" } else { "merged" });
        }
    }
}

/// Every run has lapsed.
#[inline(always)]
pub fn lapsed<P: Pattern>(key: &P::Key, runs: &RunsOf<P>, spans: &Spans<TickOf<P>>) {
    if IS_BUILT && is_on() {
        let _partition = enter::<P>(key);
        for_each_run::<P>(runs, |run| end_by_window(&run, spans));
    }
}

/// Every run ends, because the caller said so.
#[inline(always)]
pub fn ending<P: Pattern>(runs: &RunsOf<P>, cause: &'static str) {
    if IS_BUILT && is_on() {
        for_each_run::<P>(runs, |run| end::<P>(run.step, cause));
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn matched<P: Pattern>(rows: &P::Rows, lane: usize) {
    if IS_BUILT && is_on() {
        let aggregates: Vec<_> =
            P::aggregates(rows, lane, P::STEPS.len()).iter().map(|(name, value)| format!("{name} = {value}")).collect();
        say!(aggregates = aggregates.join(", "), "match");
    }
}

/// What was said of this event is undone.
pub fn refused(refusal: &Error) {
    if IS_BUILT && is_on() {
        say!(error = refusal.to_string(), "refused");
    }
}
