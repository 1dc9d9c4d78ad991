//! The lanes plan: whether all runs of a start can share one lane, and how the lanes are laid out.

use super::Analysis;
use super::storage::Cover;
use crate::automaton::{Automaton, Edge, ORIGIN, PassageId, Step, StepId, Takes};
use crate::check::Policy;
use crate::syntax::{Arrow, Start};

/// Every state costs a few instructions for every event.
const MAX_STATES: usize = 24;

pub struct Layout {
    /// A step with one of its passages. Those of one step stand together.
    pub states: Vec<(StepId, PassageId)>,
    pub lanes: usize,
    /// Whether the oldest run often ends first, so that it pays to reuse lanes in a ring.
    pub is_ring: bool,
}

fn states(automaton: &Automaton) -> Vec<(StepId, PassageId)> {
    let steps = automaton.steps.iter().enumerate().skip(1);
    steps.flat_map(|(id, step)| step.passages().into_iter().map(move |passage| (id, passage))).collect()
}

/// One lane, for a greedy pattern such as `.+` or `a b*`. Each event that its run takes dooms all that it could start.
pub fn lay_out_greedy(Analysis { matcher, .. }: &Analysis<'_>) -> Option<Layout> {
    let (automaton, states) = (&matcher.automaton, states(&matcher.automaton));
    let is_always_a_match = automaton.is_adjacent() && automaton.steps.iter().skip(1).all(|step| step.accepts());
    let applies =
        matcher.syntax.greedy.is_some() && matcher.policy == Policy::SkipPastLast && states.len() <= MAX_STATES;
    (applies && is_always_a_match).then_some(Layout { states, lanes: 1, is_ring: false })
}

/// The layout, or why there is none.
pub fn lay_out(analysis: &Analysis<'_>) -> Result<Layout, &'static str> {
    let Analysis { matcher, storage, .. } = analysis;
    let automaton = &matcher.automaton;
    let states = states(automaton);
    if matcher.syntax.greedy.is_some() {
        return Err("greedy matching ranks its runs");
    } else if matches!(matcher.policy, Policy::SkipTo { .. }) {
        return Err("its `after_match` looks inside each match");
    } else if states.len() > MAX_STATES {
        return Err("the pattern has too many steps for a mask each");
    }
    let reports_all = matcher.policy == Policy::NoSkip;
    let ends_start = |edge: &Edge| !reports_all && automaton.is_final(edge.to);
    let covers = |is_wanted: &dyn Fn(Cover) -> bool| storage.columns.iter().map(|column| column.cover).all(is_wanted);
    let leaves_no_trace = |edge: &Edge| {
        let is_untouched = |cover| cover != Cover::Every && Some(cover) != edge.label().map(Cover::Label);
        edge.takes != Takes::Nothing && automaton.is_final(edge.to) && covers(&is_untouched)
    };
    // A run with a `~>` edge stays behind, whichever of its edges takes the event.
    let forks_at = |step: &Step| {
        step.edges.iter().any(|edge| automaton.arrow(edge) == Arrow::Any)
            && !step.edges.iter().all(|edge| ends_start(edge) || leaves_no_trace(edge))
    };
    // A fork does no harm if one side is over at once, or if both sides would store the same.
    let never_forks =
        !automaton.steps.iter().skip(1).any(forks_at) && !analysis.can_take_twice(|edge| !ends_start(edge));
    let all_take_alike = automaton.is_adjacent() && covers(&|cover| !matches!(cover, Cover::Label(_)));
    let only_start_counts = !reports_all
        && covers(&|cover| cover == Cover::Start)
        && automaton.steps.iter().all(|step| step.passages().len() <= 1);
    if matcher.syntax.forward_partial.is_some() {
        let can_overflow = analysis.needs.iter().any(|needs| needs.can_overflow);
        if matcher.syntax.start == Start::Always || !never_forks || automaton.has_silence() || can_overflow {
            return Err("`forward_partial` compares the runs of each start");
        }
    } else if automaton.has_silence() {
        let is_trailing =
            automaton.later_edges().all(|(_, edge)| edge.takes != Takes::Nothing || automaton.is_final(edge.to));
        if !is_trailing || matches!(matcher.policy, Policy::SkipUntil { .. }) || !never_forks {
            return Err("what follows its silences depends on the order of the runs");
        }
    } else if !(never_forks || all_take_alike || only_start_counts) {
        return Err("a run can fork into runs with different aggregates");
    }
    let lanes = lane_count(analysis, states.len());
    let has_bounded_length = automaton.is_adjacent() && !automaton.endless_steps(|_| true)[ORIGIN];
    Ok(Layout { states, lanes, is_ring: lanes > 1 && (matcher.syntax.within.is_some() || has_bounded_length) })
}

/// Whether an event that starts a run ends all others, as in `beat -> not beat for 1 s`.
fn each_start_ends_the_last(automaton: &Automaton) -> bool {
    let forbids_starts = |edge: &Edge| {
        let unless = &automaton.passages[edge.passage].unless;
        automaton.steps[ORIGIN].edges.iter().all(|first| first.label().is_some_and(|label| unless.contains(&label)))
    };
    automaton.later_edges().all(|(_, edge)| edge.takes == Takes::Nothing && forbids_starts(edge))
}

/// More lanes spill less often, but cost more for each event and each key.
fn lane_count(analysis: &Analysis<'_>, states: usize) -> usize {
    let Analysis { matcher, storage, tests, .. } = analysis;
    let bytes: usize = storage.columns.iter().map(|column| column.bytes(matcher)).sum();
    let compares_runs = (0..tests.list.len()).any(|test| !analysis.columns_of(test).is_empty());
    // Adjacent runs mostly die young. Waiting ones pile up, above all if they wait for a value, or for several events.
    let waits = !matcher.automaton.is_adjacent();
    if matcher.syntax.start != Start::Always || each_start_ends_the_last(&matcher.automaton) {
        1
    } else if matcher.key.is_empty() && (waits || matcher.syntax.within.is_some()) {
        32
    } else if bytes <= 4
        || bytes <= 8 && (compares_runs || waits && states > 2)
        || bytes <= 24 && waits && compares_runs
    {
        16
    } else {
        8
    }
}
