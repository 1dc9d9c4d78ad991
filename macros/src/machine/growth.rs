//! How a partition's runs, and what each keeps, can grow in the worst case.

use super::Machine;
use super::storage::{ColumnId, Cover, Keeps};
use crate::automaton::StepId;
use crate::check::{Matcher, Policy};
use crate::syntax::{Arrow, Start};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Growth {
    Constant,
    Linear,
    Polynomial,
    Exponential,
}

pub fn growth(matcher: &Matcher<'_>, machine: &Machine, is_ambiguous: bool) -> Growth {
    if machine.shares_choices {
        return Growth::Linear;
    }
    let storage = &machine.storage;
    let (automaton, syntax) = (&matcher.automaton, matcher.syntax);
    let compared = (0..machine.tests.list.len()).flat_map(|test| machine.columns_of(test));
    let compared: Vec<_> = compared.map(|column| storage.columns[column].cover).collect();
    let loops = automaton.endless_steps(|_| true)[0];
    let has_own_deadline = (syntax.max_gap.is_some() || automaton.has_silence()) && !automaton.is_adjacent();
    // Whether the runs of one start stay apart when they took different events, or the same ones under other labels.
    let events_matter = matcher.policy == Policy::NoSkip || compared.iter().any(|cover| *cover != Cover::Start);
    let labels_matter = compared.iter().any(|cover| matches!(cover, Cover::Label(_)));
    let forks: Vec<_> = automaton
        .later_edges()
        .filter(|(_, edge)| automaton.arrow(edge) == Arrow::Any && !automaton.is_final(edge.to))
        .collect();
    let recurs =
        |&(from, edge): &(usize, &crate::automaton::Edge)| automaton.reachable(&[edge.to], |_| true).contains(&from);
    if loops && (events_matter && forks.iter().take(64).any(recurs) || labels_matter && is_ambiguous) {
        return Growth::Exponential;
    }
    let start_grows = !forks.is_empty() && (events_matter || has_own_deadline);
    let starts_merge = machine.discard.is_past_last()
        && syntax.forward_partial.is_none()
        && compared.is_empty()
        && !has_own_deadline
        && (syntax.within.is_none()
            || syntax.greedy.is_some() && automaton.steps.iter().skip(1).all(|step| step.accepts()));
    let starts_are_few = syntax.start != Start::Always || starts_merge || automaton.is_adjacent() && !loops;
    match (start_grows, starts_are_few) {
        (false, true) => Growth::Constant,
        (false, false) => Growth::Linear,
        (true, true) if forks.len() == 1 => Growth::Linear,
        (true, _) => Growth::Polynomial,
    }
}

/// The steps that lie on a cycle, or between two.
pub fn loop_steps(matcher: &Matcher<'_>) -> Vec<StepId> {
    let automaton = &matcher.automaton;
    let (is_endless, mut entries) = (automaton.endless_steps(|_| true), automaton.sources(|_| true));
    let mut pending = vec![crate::automaton::ORIGIN];
    while let Some(step) = pending.pop() {
        for edge in &automaton.steps[step].edges {
            entries[edge.to].pop();
            pending.extend(entries[edge.to].is_empty().then_some(edge.to));
        }
    }
    (0..entries.len()).filter(|&step| is_endless[step] && !entries[step].is_empty()).collect()
}

/// The columns that can keep any number of values.
pub fn growing_columns(matcher: &Matcher<'_>, machine: &Machine) -> Vec<ColumnId> {
    let (steps, storage) = (loop_steps(matcher), &machine.storage);
    let edges = steps.iter().flat_map(|&step| &matcher.automaton.steps[step].edges);
    let edges: Vec<_> = edges.filter(|edge| steps.binary_search(&edge.to).is_ok()).collect();
    let grows = |&id: &ColumnId| {
        let column = storage.columns[id];
        let is_covered =
            edges.iter().any(|edge| [Some(Cover::Every), edge.label().map(Cover::Label)].contains(&Some(column.cover)));
        matches!(column.keeps, Keeps::Collect | Keeps::Distinct) && !storage.is_replayed[id] && is_covered
    };
    (0..storage.columns.len()).filter(grows).collect()
}

/// Whether a partition's runs can hold more copies of values than it has had events, by more than a constant factor.
pub fn has_own_history(matcher: &Matcher<'_>, machine: &Machine) -> bool {
    let keeps_rows = matcher.syntax.each_row.is_some() && !loop_steps(matcher).is_empty();
    let grows = keeps_rows || !growing_columns(matcher, machine).is_empty();
    machine.growth > Growth::Linear || machine.growth == Growth::Linear && grows
}
