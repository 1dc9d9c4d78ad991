//! The steps that lead back to themselves, where many runs can go round without being looked at.

use super::reaction::Question;
use super::{ColumnId, Cover, Keeps, Machine, Take, kind_of};
use crate::automaton::StepId;
use crate::check::{Kind, Matcher, Value};
use crate::syntax::Arrow;

/// Each has a log of its own, and a run is looked up among them one by one.
const MAX_REPEATS: usize = 8;

pub struct Repeat {
    pub step: StepId,
    pub take: Take,
    pub question: Question,
    /// The columns that going round changes.
    pub columns: Vec<ColumnId>,
    /// What can make a run do anything else; and what an event must meet to be taken, if others are passed over.
    pub triggers: Vec<usize>,
    pub gate: Option<usize>,
}

/// Whether the values that columns add can be copied to a log. A `Fold` or a count need not be able to clone its own.
fn can_record(matcher: &Matcher<'_>, machine: &Machine) -> bool {
    let columns = &machine.storage.columns;
    let is_cloned = |value: Value| {
        columns.iter().any(|column| column.value == value && !matches!(column.keeps, Keeps::Fold(_) | Keeps::Count))
    };
    columns.iter().all(|column| kind_of(matcher, column.value) != Kind::Unknown || is_cloned(column.value))
}

/// The repeats in which going round makes no fork, no output and no deadline. Their triggers are yet to be found.
pub fn repeats(matcher: &Matcher<'_>, machine: &Machine) -> Vec<Repeat> {
    if machine.spans.max_gap.is_some() || !can_record(matcher, machine) {
        return Vec::new();
    }
    let repeat = |step: StepId| {
        let (state, questions) = (&machine.states[step], &machine.reaction(step).questions);
        let take = *state.takes.iter().find(|take| take.edge.to == step)?;
        let question = questions[take.answer];
        let is_alone = state.takes.iter().filter(|other| other.answer == take.answer).count() == 1
            && questions.iter().filter(|other| other.test.is_none() || other.test == question.test).count() == 1;
        let is_plain = state.silences.is_empty() && state.lasting == 0 && take.arms == 0 && take.open != 0;
        let can_pass_over = question.arrow == Arrow::Adjacent || state.adjacent == 0;
        let is_changed = |&id: &ColumnId| match machine.storage.columns[id].cover {
            _ if machine.storage.is_replayed[id] => false,
            Cover::Label(label) => take.edge.label() == Some(label),
            cover => cover == Cover::Every,
        };
        let columns = (0..machine.storage.columns.len()).filter(is_changed).collect();
        (is_alone && is_plain && can_pass_over && !take.outranks).then_some(Repeat {
            step,
            take,
            question,
            columns,
            triggers: Vec::new(),
            gate: None,
        })
    };
    (1..machine.states.len()).filter_map(repeat).take(MAX_REPEATS).collect()
}

impl Repeat {
    /// Whether the aggregates of two stretches of it give those of both, as far as the declared types tell.
    pub fn can_join(&self, matcher: &Matcher<'_>, machine: &Machine) -> bool {
        let is_associative = |&id: &ColumnId| match machine.storage.columns[id] {
            column if column.keeps == Keeps::Sum => kind_of(matcher, column.value) == Kind::Integer,
            column => matches!(column.keeps, Keeps::First | Keeps::Last | Keeps::Min | Keeps::Max | Keeps::Count),
        };
        matcher.syntax.each_row.is_none() && self.columns.iter().all(is_associative)
    }
}
