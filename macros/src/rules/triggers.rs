//! Which of a rule's conditions an event must fit, to do more than move the rule's clock.

use crate::automaton::{Edge, ORIGIN, PredicateId, Takes};
use crate::check::{Condition, Matcher, Policy, Read, Reading, Window, WindowLength};
use crate::syntax::{Arrow, Start};

/// Conditions of which an event must fit one. `None` if every event counts.
pub type Conditions<'m> = Option<Vec<&'m Condition>>;

pub struct Triggers<'m> {
    /// For a key of which the rule remembers nothing.
    pub opening: Conditions<'m>,
    /// What counts besides, for a key of which it does.
    pub continuing: Conditions<'m>,
}

impl<'m> Triggers<'m> {
    pub fn new(rule: &'m Matcher<'_>) -> Self {
        let Some(opening) = opening(rule) else { return Self { opening: None, continuing: None } };
        let automaton = &rule.automaton;
        let edges = || automaton.steps.iter().flat_map(|step| &step.edges);
        let counts_every_event = automaton.later_edges().any(|(_, edge)| automaton.arrow(edge) == Arrow::Adjacent)
            || edges().any(|edge| edge.takes == Takes::Anything);
        let forbidden = edges().flat_map(|edge| automaton.passages[edge.passage].unless.iter().copied());
        let rearms = if let Policy::SkipUntil { rearms, .. } = rule.policy { rearms } else { None };
        let all: Vec<_> = edges().filter_map(Edge::label).chain(forbidden).chain(rearms).collect();
        let conditions = |is_among: &dyn Fn(&PredicateId) -> bool| -> Vec<_> {
            (0..rule.predicates.len()).filter(is_among).map(|id| &rule.predicates[id]).collect()
        };
        let mut continuing = conditions(&|id| all.contains(id) && !opening.contains(id));
        continuing.extend(&rule.halt);
        Self {
            opening: Some(conditions(&|id| opening.contains(id))),
            continuing: (!counts_every_event).then_some(continuing),
        }
    }
}

/// The predicates that begin a run or enter a window, unless any event may leave something to remember.
fn opening(rule: &Matcher<'_>) -> Option<Vec<PredicateId>> {
    let reads_earlier_events = |reading: &Reading| matches!(reading.read, Read::Prev(..) | Read::Follows(_));
    if rule.syntax.forward_unmatched.is_some()
        || rule.syntax.start == Start::Once
        || rule.readings.iter().any(reads_earlier_events)
    {
        return None;
    }
    // Only a window of time that keeps just the events of one label is the same without the others.
    let label_of = |window: &Window| {
        let is_by_time = matches!(window.length, WindowLength::Span(_));
        window.summary.label.filter(|_| is_by_time && !window.can_overflow(&rule.names))
    };
    let first_steps = rule.automaton.steps[ORIGIN].edges.iter().map(Edge::label);
    first_steps.chain(rule.names.windows.iter().map(label_of)).collect()
}
