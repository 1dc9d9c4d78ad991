//! Whether the forks of a pattern can be left unmade until they are reported.

use super::repeats::can_record;
use super::{Discard, Forks, Machine, holds_rows_back};
use crate::automaton::ORIGIN;
use crate::check::Matcher;
use crate::syntax::{Arrow, Start};

/// Every event is tried on each step.
const MAX_STEPS: usize = 16;

/// True for a line of three or more steps with arrows between them, where an event does the same to every run at a step.
pub fn can_share(matcher: &Matcher<'_>, machine: &Machine) -> bool {
    let (syntax, automaton, last) = (matcher.syntax, &matcher.automaton, machine.states.len() - 1);
    let leads_on = |step: usize| match &machine.states[step].takes[..] {
        [take] if take.edge.to == step + 1 && automaton.steps[step].edges.len() == 1 => {
            step == ORIGIN || automaton.arrow(&take.edge) != Arrow::Adjacent
        }
        _ => false,
    };
    let ignores_runs = |test: usize| {
        machine.columns_of(test).is_empty()
            && !machine.tests.list[test].condition.atoms().any(|atom| machine.needs[atom].can_overflow)
    };
    (3..=MAX_STEPS).contains(&last)
        && machine.forks == Forks::Freely
        && machine.discard == Discard::Nothing
        && (ORIGIN..last).all(leads_on)
        && automaton.is_final(last)
        && (0..machine.tests.list.len()).all(ignores_runs)
        && machine.spans.max_gap.is_none()
        && syntax.start != Start::WhenIdle
        && !holds_rows_back(matcher)
        && can_record(matcher, machine)
}
