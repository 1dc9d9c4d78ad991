//! Tells `tracing` what happens to each run. The code that acts calls this; without the feature, it is all dead code.
//!
//! Only lists are traced, so while a subscriber listens, every partition is stepped as a list.

use super::{Kernel, RunOf, StepId, Take};

#[cfg(feature = "tracing")]
macro_rules! say {
    ($($fields:tt)*) => { tracing::trace!(target: "matchregex", $($fields)*) };
}

#[cfg(not(feature = "tracing"))]
macro_rules! say {
    ($($field:ident = $value:expr,)* $message:literal) => {{ $(let _ = $value;)* }};
}

pub const IS_BUILT: bool = cfg!(feature = "tracing");

#[cfg(feature = "tracing")]
fn span(matcher: &'static str, key: Option<&str>) -> tracing::Span {
    let span = tracing::trace_span!(target: "matchregex", "partition", matcher, key = tracing::field::Empty);
    key.into_iter().for_each(|key| _ = span.record("key", tracing::field::display(key)));
    span
}

/// Whether anyone listens. A filter may enable events only inside the span, so it is the span that is asked.
#[inline(always)]
pub(crate) fn is_on<K: Kernel>() -> bool {
    #[cfg(feature = "tracing")]
    return tracing::level_filters::LevelFilter::current() == tracing::Level::TRACE
        && !span(K::PROFILE.name, None).is_disabled();
    #[cfg(not(feature = "tracing"))]
    false
}

/// Names the matcher and the partition in all that is said until this is dropped.
pub(crate) struct InPartition {
    #[cfg(feature = "tracing")]
    _span: Option<tracing::span::EnteredSpan>,
}

#[inline(always)]
pub(crate) fn enter<K: Kernel>(_key: &K::Key) -> InPartition {
    InPartition {
        #[cfg(feature = "tracing")]
        _span: is_on::<K>().then(|| span(K::PROFILE.name, Some(&K::show_key(_key).join(", "))).entered()),
    }
}

#[inline]
fn say_step(after: Option<&'static str>, takes: &'static str) {
    match after {
        Some(after) => say!(after = after, takes = takes, "step"),
        None => say!(takes = takes, "start"),
    }
}

#[inline]
fn say_end(after: &'static str, cause: &'static str) {
    say!(after = after, cause = cause, "end");
}

#[inline(always)]
pub fn step<K: Kernel>(from: StepId, take: &Take) {
    // A match that also goes on is two ways, but one step.
    if IS_BUILT && !take.name.is_empty() {
        say_step((from != 0).then(|| K::STEPS[usize::from(from)].name), take.name);
    }
}

#[inline(always)]
pub fn end<K: Kernel>(step: StepId, cause: &'static str) {
    if IS_BUILT {
        say_end(K::STEPS[usize::from(step)].name, cause);
    }
}

/// Ends each of the runs that is still open.
#[inline(always)]
pub fn end_all<K: Kernel>(runs: &[RunOf<K>], cause: &'static str) {
    if IS_BUILT && is_on::<K>() {
        runs.iter().filter(|run| run.open != 0).for_each(|run| end::<K>(run.step, cause));
    }
}

#[inline(always)]
pub fn matched<K: Kernel>(run: &RunOf<K>) {
    if IS_BUILT && is_on::<K>() {
        let aggregates: Vec<_> = K::aggregates(run).iter().map(|(name, value)| format!("{name} = {value}")).collect();
        say!(aggregates = aggregates.join(", "), "match");
    }
}
