//! Picks how a machine's runs are kept, from what can be proved of it. Every store can fall back on the list.

mod automaton;
mod costs;
mod index;
mod lanes;
mod moves;
pub mod scan;

pub use automaton::{Automaton, Place};
pub use costs::Costs;
pub use lanes::Lanes;
pub use moves::{Input, LaneFunction, Part, parts_of};

use crate::automaton::StepId;
use crate::check::{Kind, Matcher, Value};
use crate::machine::{ColumnId, Cover, Discard, Growth, Keeps, Machine, Triggers, holds_rows_back, kind_of};

pub enum Store {
    Automaton(Automaton),
    Lanes(Lanes),
    List,
}

/// The struct in which a column lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    /// Predicates read it, or lanes update it several at a time.
    Row,
    Rest,
    /// It is worked out only when a match is output row by row.
    Replay,
}

pub struct Layout {
    pub store: Store,
    /// How a long list is indexed, if there can be one that gains by it.
    pub index: Option<Triggers>,
    /// Whether that index is the one for joins.
    pub is_join: bool,
    /// The steps of a join that takes a block of events a step at a time.
    pub stages: Vec<StepId>,
    pub costs: Costs,
    /// Completes "because …".
    pub reason: String,
    /// For each column.
    pub groups: Vec<Group>,
}

pub fn choose(matcher: &Matcher<'_>, machine: &Machine) -> Layout {
    let tested: Vec<_> = (0..machine.tests.list.len()).flat_map(|test| machine.columns_of(test)).collect();
    let index = index::choose(matcher, machine);
    let is_join = index.as_ref().is_ok_and(|triggers| index::is_join(matcher, machine, triggers));
    let (store, reason) = match pick(matcher, machine, &tested) {
        // The runtime steps a join without a key in place only where no other store wraps its list.
        _ if is_join && matcher.key.is_empty() => {
            (Store::List, "one partition joins all events, so its runs are likely to be many".to_owned())
        }
        (Store::Lanes(_), _) if matcher.key.is_empty() && piles_up(matcher, machine) => {
            (Store::List, "all runs are in one partition, and only its own match ends each".to_owned())
        }
        picked => picked,
    };
    let (storage, has_lanes) = (&machine.storage, matches!(store, Store::Lanes(_)));
    let is_vector =
        |id: ColumnId| has_lanes && storage.columns[id].cover != Cover::Start && fits_a_lane(matcher, machine, id);
    // Atoms of predicates that no step uses are compiled too.
    let is_read = |id| machine.needs.iter().any(|needs| needs.columns.contains(&id));
    let group = |id| match storage.is_replayed[id] {
        true => Group::Replay,
        false if is_read(id) || is_vector(id) => Group::Row,
        false => Group::Rest,
    };
    let join = index.as_ref().ok().filter(|_| is_join);
    let stages = join.map(|triggers| index::stages(matcher, machine, triggers)).unwrap_or_default();
    let (costs, index) = (Costs::new(matcher, machine, &index), index.ok());
    Layout { groups: (0..storage.columns.len()).map(group).collect(), store, index, is_join, stages, costs, reason }
}

fn pick(matcher: &Matcher<'_>, machine: &Machine, tested: &[ColumnId]) -> (Store, String) {
    let syntax = matcher.syntax;
    if syntax.forward_partial.is_some() || holds_rows_back(matcher) && machine.has_deadlines() {
        return (Store::List, "the end of any run can bring an output".to_owned());
    } else if syntax.max_gap.is_some() {
        return (Store::List, "each step gives its run a new deadline".to_owned());
    }
    let no_automaton = match automaton::determinise(matcher, machine, !tested.is_empty()) {
        Ok(automaton) => return (Store::Automaton(automaton), "its runs are few, and have no spans".to_owned()),
        Err(reason) => reason,
    };
    match lanes::lay_out(matcher, machine) {
        Ok(lanes) => (Store::Lanes(lanes), format!("{no_automaton}, but each start needs only one set of aggregates")),
        Err(no_lanes) if no_lanes == no_automaton => (Store::List, no_lanes.to_owned()),
        Err(no_lanes) => (Store::List, format!("{no_automaton}, and {no_lanes}")),
    }
}

/// Whether every start waits until it has matched, however many do. Lanes gain little there, since each is output.
fn piles_up(matcher: &Matcher<'_>, machine: &Machine) -> bool {
    let can_end = machine.spans.within.is_some()
        || machine.has_silence()
        || machine.has_adjacent_steps()
        || matcher.halt.is_some()
        || matcher.automaton.passages.iter().any(|passage| !passage.unless.is_empty());
    matches!(machine.discard, Discard::Nothing | Discard::OwnStart) && machine.growth != Growth::Constant && !can_end
}

/// Whether a column is a plain number, of which lanes can hold and update several at once.
fn fits_a_lane(matcher: &Matcher<'_>, machine: &Machine, id: ColumnId) -> bool {
    let column = machine.storage.columns[id];
    match (column.keeps, column.value) {
        // The machine's own are written when a silence begins, if at all.
        (_, Value::Tick | Value::Position) => false,
        (Keeps::Count, _) => true,
        (Keeps::Sum, Value::Attribute(attribute)) => {
            matches!(kind_of(matcher, column.value), Kind::Integer | Kind::Float)
                && matcher.declared(attribute).bytes <= 8
        }
        _ => column.is_plain(matcher),
    }
}

/// Whether a run keeps the label of its last event.
pub fn reads_label(matcher: &Matcher<'_>) -> bool {
    matcher.syntax.each_row.is_none()
        && crate::machine::reads(matcher, |read| matches!(read, crate::check::Read::Label))
}
