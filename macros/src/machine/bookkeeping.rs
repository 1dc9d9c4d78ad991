//! The columns that the machine itself reads, as opposed to the user's expressions; and the rule for merging.

use super::storage::{ColumnId, Cover, Keeps, Storage, kind_of};
use super::{Discard, Forks, Machine, Merge, bit_of};
use crate::automaton::{End, ORIGIN, StepId};
use crate::check::{Kind, Matcher, Policy, Value};

/// Each is there only if something needs it.
pub struct Bookkeeping {
    /// The times of a run's first event and of its last step.
    pub started: Option<ColumnId>,
    pub stepped: Option<ColumnId>,
    /// The positions of its first and last event, and of the one that `after_match` names.
    pub start: Option<ColumnId>,
    pub last: Option<ColumnId>,
    pub resume: Option<ColumnId>,
    /// How many events it took, and a fingerprint of which.
    pub length: Option<ColumnId>,
    pub trail: Option<ColumnId>,
}

impl Bookkeeping {
    pub fn new(
        matcher: &Matcher<'_>,
        storage: &mut Storage,
        discard: Discard,
        forks: Forks,
        is_ambiguous: bool,
    ) -> Self {
        let (syntax, automaton, has_forks) = (matcher.syntax, &matcher.automaton, forks == Forks::Freely);
        let mut column = |is_needed: bool, keeps, value, label: Option<_>| {
            is_needed.then(|| storage.column(matcher, keeps, value, label, label.is_some()))
        };
        let started = column(matcher.time.is_some(), Keeps::First, Value::Tick, None);
        let orders_starts = has_forks && discard != Discard::Nothing || matches!(discard, Discard::Before { .. });
        let needs_start = has_forks || orders_starts || matcher.reports_later() || super::holds_rows_back(matcher);
        let start = column(needs_start, Keeps::First, Value::Position, None);
        // Where nothing follows a run's first step but a silence, that step is also its last.
        let takes_once = automaton.later_edges().all(|(_, edge)| edge.label().is_none() && automaton.is_final(edge.to))
            && automaton.later_edges().all(|(_, edge)| automaton.passages[edge.passage].silence.is_some());
        let latest = if takes_once { Keeps::First } else { Keeps::Last };
        let stepped = column(automaton.has_silence() || syntax.max_gap.is_some(), latest, Value::Tick, None);
        let last = column(matches!(discard, Discard::Before { past_last: true, .. }), latest, Value::Position, None);
        let resume = match matcher.policy {
            Policy::SkipTo { label, end, .. } => {
                column(true, if end == End::First { Keeps::First } else { Keeps::Last }, Value::Position, Some(label))
            }
            _ => None,
        };
        let length = column(has_forks && syntax.forward_partial.is_some(), Keeps::Count, Value::Unit, None);
        let trail = column(is_ambiguous && discard == Discard::Nothing, Keeps::Trail, Value::Position, None);
        Self { started, stepped, start, last, resume, length, trail }
    }
}

/// When a run is needless beside an earlier one, if ever.
pub fn merge(matcher: &Matcher<'_>, machine: &mut Machine, is_ambiguous: bool) -> Option<Merge> {
    // The earlier start matches whenever the later would, and then discards it; unless it can end first, or the later
    // start would be output when it ends.
    let across_starts =
        machine.discard.is_past_last() && machine.spans.within.is_none() && matcher.syntax.forward_partial.is_none();
    let within_starts = if machine.discard == Discard::Nothing { is_ambiguous } else { machine.forks == Forks::Freely };
    if !across_starts && !within_starts {
        return None;
    }
    let columns_of: Vec<_> = (0..machine.tests.list.len()).map(|test| machine.columns_of(test)).collect();
    let read_by = |reaction: &super::Reaction| {
        reaction.tests().iter().flat_map(|&test| &columns_of[test]).fold(0, |bits, &column| bits | bit_of(column))
    };
    let read_by: Vec<_> = machine.reactions.iter().map(read_by).collect();
    let visible = visible(matcher, |step| read_by[machine.states[step].reaction]);
    let witnesses = columns_of.iter().flatten().map(|&column| (column, witness(matcher, &mut machine.storage, column)));
    Some(Merge { across_starts, witnesses: witnesses.collect(), visible })
}

/// The column by which two runs are compared in the place of `id`: itself, if its bytes tell all; else one that
/// tells which events it covers.
fn witness(matcher: &Matcher<'_>, storage: &mut Storage, id: ColumnId) -> ColumnId {
    let column = storage.columns[id];
    let label = if let Cover::Label(label) = column.cover { Some(label) } else { None };
    match column.keeps {
        Keeps::Count => id,
        Keeps::Sum | Keeps::First | Keeps::Last | Keeps::Min | Keeps::Max
            if kind_of(matcher, column.value) != Kind::Unknown =>
        {
            id
        }
        _ if column.cover == Cover::Start => storage.column(matcher, Keeps::First, Value::Position, None, false),
        Keeps::Last if !matches!(column.value, Value::Attribute(id) if matcher.names.attributes[id].only_in.is_some()) => {
            storage.column(matcher, Keeps::Last, Value::Position, label, column.may_be_empty)
        }
        _ => storage.column(matcher, Keeps::Trail, Value::Position, label, false),
    }
}

/// For each step, the bits of the columns that a predicate may read there or later, given those read there.
fn visible(matcher: &Matcher<'_>, read_at: impl Fn(StepId) -> u64) -> Vec<u64> {
    let sources = matcher.automaton.sources(|_| true);
    let mut visible: Vec<u64> = (0..sources.len()).map(read_at).collect();
    let mut pending: Vec<StepId> = (ORIGIN..sources.len()).collect();
    while let Some(step) = pending.pop() {
        for &source in &sources[step] {
            if visible[step] & !visible[source] != 0 {
                visible[source] |= visible[step];
                pending.push(source);
            }
        }
    }
    visible
}
