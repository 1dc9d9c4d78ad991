//! The columns that the runtime reads, as opposed to the user's expressions.

use super::storage::{ColumnId, Cover, Keeps, Storage, kind_of};
use crate::automaton::{End, ORIGIN, StepId, Takes};
use crate::check::{Function, Kind, Matcher, Policy, Read, Role, Value};

/// The earliest event of its run whose time an output may carry.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Carries {
    Now,
    Last,
    First,
}

/// What runs need for time.
#[derive(Default)]
pub struct Times {
    pub started: Option<ColumnId>,
    pub stepped: Option<ColumnId>,
    /// Whether a silence moves `stepped`.
    pub silence_steps: bool,
    pub carried: Option<ColumnId>,
}

/// What a plan needs to tell runs apart.
#[derive(Default)]
pub struct Places {
    pub start: Option<ColumnId>,
    pub last: Option<ColumnId>,
    pub resume: Option<ColumnId>,
    pub length: Option<ColumnId>,
    pub trail: Option<ColumnId>,
}

pub fn carries(matcher: &Matcher<'_>) -> Carries {
    let Some(time) = matcher.time else { return Carries::Now };
    // A `let` and what it is computed from may each be the other's time.
    let mut related = vec![Value::Attribute(time), Value::Event];
    for _ in &matcher.lets {
        for (id, attribute) in matcher.names.attributes.iter().enumerate() {
            let readings =
                attribute.computed.iter().flat_map(|&index| &matcher.readings[matcher.lets[index].readings.clone()]);
            let inputs: Vec<_> = readings
                .filter_map(|reading| if let Read::Current(value) = reading.read { Some(value) } else { None })
                .collect();
            if id == time {
                related.extend(inputs);
            } else if inputs.iter().any(|input| *input != Value::Event && related.contains(input)) {
                related.push(Value::Attribute(id));
            }
        }
    }
    let accepting = crate::check::steps_of(&matcher.automaton, Role::Output);
    let carried = matcher.readings[matcher.output.readings.clone()].iter().map(|reading| match &reading.read {
        Read::Aggregate(read) if related.contains(&read.value) => match read.function {
            Function::Delta | Function::Count | Function::CountDistinct => Carries::Now,
            Function::Last | Function::Max if read.label.is_none() && matcher.reports_later() => Carries::Last,
            Function::Last | Function::Max
                if matcher.automaton.fixed_distance(&accepting, End::Last, read.label) == Some(0)
                    && !matcher.reports_later() =>
            {
                Carries::Now
            }
            _ => Carries::First,
        },
        _ => Carries::Now,
    });
    carried.max().unwrap_or(Carries::Now)
}

pub fn times(matcher: &Matcher<'_>, storage: &mut Storage, carries: Carries) -> Times {
    if matcher.time.is_none() {
        return Times::default();
    }
    let (automaton, value) = (&matcher.automaton, Value::Tick);
    let started = storage.column(matcher, Keeps::First, value, None, false);
    let silence_steps =
        automaton.later_edges().any(|(_, edge)| edge.takes == Takes::Nothing && !automaton.is_final(edge.to));
    let measures_gap = |step: StepId| {
        automaton.steps[step].edges.iter().any(|edge| edge.takes == Takes::Nothing || matcher.syntax.max_gap.is_some())
    };
    let stepped = if silence_steps {
        // Its own column, since a silence writes to it.
        storage.columns.push(super::storage::Column {
            keeps: Keeps::Last,
            value: Value::Tick,
            cover: Cover::Every,
            may_be_empty: false,
        });
        storage.columns.len() - 1
    } else if automaton.later_edges().any(|(_, edge)| measures_gap(edge.to)) {
        storage.column(matcher, Keeps::Last, value, None, false)
    } else {
        started
    };
    let carried = if carries == Carries::Last && (value != Value::Tick || !silence_steps) {
        storage.column(matcher, Keeps::Last, value, None, false)
    } else {
        started
    };
    Times { started: Some(started), stepped: Some(stepped), silence_steps, carried: Some(carried) }
}

pub fn places(matcher: &Matcher<'_>, storage: &mut Storage, is_ambiguous: bool) -> Places {
    let mut position =
        |keeps, label, may_be_empty| Some(storage.column(matcher, keeps, Value::Position, label, may_be_empty));
    let mut places = Places::default();
    if matcher.policy == Policy::NoSkip {
        places.trail = is_ambiguous.then(|| position(Keeps::Trail, None, false)).flatten();
        return places;
    }
    places.start = position(Keeps::First, None, false);
    if matcher.syntax.greedy.is_some() || matcher.automaton.has_silence() {
        places.last = position(Keeps::Last, None, false);
    }
    places.resume = match matcher.policy {
        Policy::SkipTo { label, end: End::First, .. } => position(Keeps::First, Some(label), true),
        Policy::SkipTo { label, end: End::Last, .. } => position(Keeps::Last, Some(label), true),
        _ => None,
    };
    places.length =
        matcher.syntax.forward_partial.map(|_| storage.column(matcher, Keeps::Count, Value::Unit, None, false));
    places
}

/// The column by which two runs are compared in the place of `id`: itself, if its bytes tell all; else one that
/// tells which events it covers.
pub fn witness(matcher: &Matcher<'_>, storage: &mut Storage, id: ColumnId) -> ColumnId {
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
pub fn visible(matcher: &Matcher<'_>, read_at: impl Fn(StepId) -> u64) -> Vec<u64> {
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
