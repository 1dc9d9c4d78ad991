//! The steps that lead back to themselves, and those of long counts, where many runs can move without being looked at.

use super::reaction::Question;
use super::{ColumnId, Cover, Keeps, Machine, Take, kind_of};
use crate::automaton::{ORIGIN, StepId};
use crate::check::{Kind, Matcher, Value};
use crate::syntax::Arrow;

/// Each has a log of its own, which every event looks at.
const MAX_REPEATS: usize = 8;
/// A run is stepped through a shorter count.
const MIN_COUNT: usize = 16;

pub struct Repeat {
    /// One that leads to itself, or several with one reaction that each lead to the next.
    pub steps: Vec<StepId>,
    pub take: Take,
    pub question: Question,
    /// The columns that going round changes.
    pub columns: Vec<ColumnId>,
    /// What can make a run do anything else; and what an event must meet to be taken, if others are passed over.
    pub triggers: Vec<usize>,
    pub gate: Option<usize>,
}

/// Whether the values that columns add can be copied to a log. A `Fold` or a count need not be able to clone its own.
pub fn can_record(matcher: &Matcher<'_>, machine: &Machine) -> bool {
    let columns = &machine.storage.columns;
    let is_cloned = |value: Value| {
        columns.iter().any(|column| column.value == value && !matches!(column.keeps, Keeps::Fold(_) | Keeps::Count))
    };
    columns.iter().all(|column| kind_of(matcher, column.value) != Kind::Unknown || is_cloned(column.value))
}

/// Whether going this way makes no fork, no output and no deadline.
fn is_plain(machine: &Machine, step: StepId, take: &Take) -> bool {
    let (state, questions) = (&machine.states[step], &machine.reaction(step).questions);
    let question = questions[take.answer];
    let is_alone = state.takes.iter().filter(|other| other.answer == take.answer).count() == 1
        && questions.iter().filter(|other| other.test.is_none() || other.test == question.test).count() == 1;
    let can_pass_over = question.arrow == Arrow::Adjacent || state.adjacent == 0;
    let goes_on = take.arms == 0 && take.open != 0 && !take.outranks;
    is_alone && can_pass_over && goes_on && state.silences.is_empty() && state.lasting == 0
}

/// The steps from `first` on that go to the next just as it does, and that are in no other repeat.
fn count_from(machine: &Machine, first: StepId, take: &Take, is_used: &[bool]) -> Vec<StepId> {
    let (mut steps, mut next) = (Vec::new(), Some(first));
    let is_alike = |step: StepId| machine.states[step].reaction == machine.states[first].reaction && !is_used[step];
    while let Some(step) = next.filter(|&step| is_alike(step)) {
        // Steps are numbered breadth first, so this also ends a cycle.
        let is_same = |own: &&Take| {
            (own.answer, own.label) == (take.answer, take.label) && own.edge.to > step && is_plain(machine, step, own)
        };
        next = machine.states[step].takes.iter().find(is_same).map(|own| own.edge.to);
        steps.extend(next.map(|_| step));
    }
    steps
}

/// The repeats whose runs can move together. Their triggers are yet to be found.
pub fn repeats(matcher: &Matcher<'_>, machine: &Machine) -> Vec<Repeat> {
    if machine.spans.max_gap.is_some() || !can_record(matcher, machine) {
        return Vec::new();
    }
    let mut is_used = vec![false; machine.states.len()];
    let repeat = |step: StepId| {
        let mut takes = machine.states[step].takes.iter().filter(|take| is_plain(machine, step, take));
        let (steps, take) = match takes.clone().find(|take| take.edge.to == step) {
            Some(take) if !is_used[step] => (vec![step], *take),
            _ => takes.find_map(|take| {
                Some((count_from(machine, step, take, &is_used), *take)).filter(|(steps, _)| steps.len() >= MIN_COUNT)
            })?,
        };
        steps.iter().for_each(|&step| is_used[step] = true);
        let is_changed = |&id: &ColumnId| match machine.storage.columns[id].cover {
            _ if machine.storage.is_replayed[id] => false,
            Cover::Label(label) => take.edge.label() == Some(label),
            cover => cover == Cover::Every,
        };
        let columns = (0..machine.storage.columns.len()).filter(is_changed).collect();
        let question = machine.reaction(step).questions[take.answer];
        Some(Repeat { steps, take, question, columns, triggers: Vec::new(), gate: None })
    };
    (1..machine.states.len()).filter_map(repeat).take(MAX_REPEATS).collect()
}

/// Whether a column's values over two stretches give that over both, as far as the declared types tell. A `Collect` that
/// a predicate reads must stay in one piece.
pub fn can_join(matcher: &Matcher<'_>, machine: &Machine, id: ColumnId) -> bool {
    let column = machine.storage.columns[id];
    match column.keeps {
        Keeps::Sum => kind_of(matcher, column.value) == Kind::Integer,
        Keeps::Collect => {
            matcher.syntax.each_row.is_none() && !machine.needs.iter().any(|needs| needs.columns.contains(&id))
        }
        Keeps::First | Keeps::Last | Keeps::Min | Keeps::Max | Keeps::Count => true,
        Keeps::Distinct | Keeps::Trail | Keeps::Fold(_) => false,
    }
}

impl Repeat {
    /// Whether a run that leaves it must go through the events that it took there.
    pub fn replays(&self, matcher: &Matcher<'_>, machine: &Machine) -> bool {
        matcher.syntax.each_row.is_some() || !self.columns.iter().all(|&id| can_join(matcher, machine, id))
    }

    /// Whether a run here has taken every event that a younger one has.
    pub fn is_nested(&self, matcher: &Matcher<'_>) -> bool {
        let (automaton, [step]) = (&matcher.automaton, &self.steps[..]) else { return false };
        let mut first_edges = automaton.steps[ORIGIN].edges.iter().filter(|edge| edge.to == *step);
        automaton.later_edges().filter(|(_, edge)| edge.to == *step).count() == 1
            && first_edges.all(|edge| self.question.arrow == Arrow::Adjacent || edge.takes == self.take.edge.takes)
    }
}
