//! Where each read finds its value: in the event, in the partition's history, or in a column of the run.
//!
//! Only what an expression reads is stored, and only once. An event at a fixed distance is the partition's, not the
//! run's, which is what lets `price > Last(price)` be evaluated once for all runs.

use crate::automaton::{End, PredicateId};
use crate::check::{Aggregate, AttributeId, Function, Hidden, Kind, Matcher, Read, Reading, Role, Value, steps_of};
use crate::syntax::Arrow;
use quote::ToTokens;
use std::collections::BTreeMap;
use syn::{Error, Type};

/// An index into [`Storage::columns`].
pub type ColumnId = usize;

/// What a column keeps of the values that it covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keeps {
    First,
    Last,
    Min,
    Max,
    Sum,
    Count,
    Collect,
    Distinct,
    Trail,
    /// An index into [`Storage::folders`].
    Fold(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cover {
    Start,
    Every,
    Label(PredicateId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Column {
    pub keeps: Keeps,
    pub value: Value,
    pub cover: Cover,
    /// Whether some read may find it empty.
    pub may_be_empty: bool,
}

/// Where one value lies.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Current(Value),
    /// This part of the partition's key.
    Key(usize),
    /// The partition's event so many before the current one.
    History(AttributeId, usize),
    Column(ColumnId),
}

#[derive(Clone, Copy, Debug)]
pub enum Access {
    Value {
        source: Source,
        is_optional: bool,
    },
    Count {
        column: ColumnId,
        includes_current: bool,
    },
    Distinct {
        column: ColumnId,
        includes_current: bool,
    },
    /// A count that is the same for every match.
    Constant(usize),
    Sum(ColumnId),
    Average {
        sum: ColumnId,
        count: ColumnId,
        is_optional: bool,
    },
    /// Each end comes with whether it may be missing.
    Delta {
        first: (Source, bool),
        last: (Source, bool),
    },
    Collect(ColumnId),
    /// With the count that tells whether it covers anything, unless that is guaranteed.
    Fold {
        column: ColumnId,
        count: Option<ColumnId>,
    },
    /// `Running(…)` in a predicate: the column as it would be with the current event in it. `count` is as for `Average`
    /// and `Fold`.
    Running {
        column: ColumnId,
        count: Option<ColumnId>,
    },
    /// An aggregate over so many of the partition's latest events, which are just those that the run took.
    Window {
        function: Function,
        attribute: AttributeId,
        len: usize,
    },
    Param(usize),
    /// Whether the partition has had this many events before.
    Follows(usize),
    Recent,
    IsMatch,
    Label,
    MatchNumber,
    Ending,
    Now,
}

impl Access {
    pub fn columns(&self) -> Vec<ColumnId> {
        let of = |source: Source| if let Source::Column(column) = source { Some(column) } else { None };
        let columns = match *self {
            Self::Value { source, .. } => [of(source), None],
            Self::Count { column, .. } | Self::Distinct { column, .. } | Self::Sum(column) | Self::Collect(column) => {
                [Some(column), None]
            }
            Self::Average { sum, count, .. } => [Some(sum), Some(count)],
            Self::Delta { first, last } => [of(first.0), of(last.0)],
            Self::Fold { column, count } | Self::Running { column, count } => [Some(column), count],
            Self::Window { .. } | Self::Param(_) | Self::Follows(_) | Self::Recent | Self::IsMatch => [None, None],
            Self::Constant(_) | Self::Label | Self::MatchNumber | Self::Ending | Self::Now => [None, None],
        };
        columns.into_iter().flatten().collect()
    }

    /// Whether it is the same for every partition.
    pub fn needs_only_the_event(&self, matcher: &Matcher<'_>) -> bool {
        match self {
            Self::Value { source: Source::Current(value), .. } => !matcher.names.is_late(*value),
            _ => matches!(self, Self::Param(_)),
        }
    }
}

#[derive(Default)]
pub struct Storage {
    pub columns: Vec<Column>,
    /// For each column, whether it is only ever worked out row by row, from the events of a match.
    pub is_replayed: Vec<bool>,
    /// The same for the columns that are being asked for.
    replays: bool,
    /// For each reading.
    pub accesses: Vec<Access>,
    /// How many earlier values each attribute keeps.
    pub history: BTreeMap<AttributeId, usize>,
    pub folders: Vec<Folder>,
}

/// The state of a [`Keeps::Fold`].
pub enum Folder {
    User(Box<Type>),
    /// The value that lies so many events in from one end.
    Nth(End, usize, Value),
}

impl PartialEq for Folder {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::User(one), Self::User(other)) => {
                one.to_token_stream().to_string() == other.to_token_stream().to_string()
            }
            (Self::Nth(end, n, value), Self::Nth(other_end, other_n, other)) => {
                (end, n, value) == (other_end, other_n, other)
            }
            _ => false,
        }
    }
}

/// Whether the read can end in `Error::Overflow`.
pub fn can_overflow(access: &Access, matcher: &Matcher<'_>, storage: &Storage) -> bool {
    let column = access.columns().first().map(|&id| storage.columns[id]);
    let value = match *access {
        Access::Value { source: Source::Current(value), .. } => Some(value),
        Access::Value { source: Source::History(id, _), .. } => Some(Value::Attribute(id)),
        _ => column.map(|column| column.value),
    };
    if matches!(value, Some(Value::Attribute(id)) if matches!(matcher.names.attributes[id].hidden, Some(Hidden::Overflowed(_))))
    {
        return true;
    }
    let Some(column) = column else { return false };
    let (kind, adds) = (kind_of(matcher, column.value), column.keeps == Keeps::Sum);
    match access {
        Access::Delta { .. } => kind != Kind::Float,
        Access::Sum(_) | Access::Running { count: None, .. } => adds && kind != Kind::Float,
        // Only a user's own number has no wider type to add up in.
        _ => adds && kind == Kind::Unknown,
    }
}

pub fn kind_of(matcher: &Matcher<'_>, value: Value) -> Kind {
    match value {
        Value::Attribute(id) => matcher.declared(id).kind,
        Value::Event => Kind::Unknown,
        Value::Position | Value::Tick | Value::Unit => Kind::Integer,
    }
}

impl Column {
    /// Whether it is a bare primitive, with no room to say that it is empty.
    pub fn is_plain(&self, matcher: &Matcher<'_>) -> bool {
        let kind = kind_of(matcher, self.value);
        !self.may_be_empty
            && match self.keeps {
                Keeps::Last => kind.is_primitive(),
                Keeps::Min | Keeps::Max => kind.is_number(),
                _ => false,
            }
    }

    /// Its size, or a guess.
    pub fn bytes(&self, matcher: &Matcher<'_>) -> usize {
        let value = if let Value::Attribute(id) = self.value { matcher.declared(id).bytes } else { 8 };
        match self.keeps {
            Keeps::Count => 8,
            Keeps::Sum if kind_of(matcher, self.value) == Kind::Float => value,
            Keeps::Sum | Keeps::Trail => 16,
            Keeps::Collect | Keeps::Distinct | Keeps::Fold(_) => 32,
            _ if self.is_plain(matcher) => value,
            _ => value + value.min(8),
        }
    }
}

impl Storage {
    pub fn new(matcher: &Matcher<'_>) -> syn::Result<Self> {
        let mut storage = Self::default();
        for reading in &matcher.readings {
            storage.replays = matches!(&reading.read, Read::Aggregate(read) if read.up_to_row);
            let access = storage.access(matcher, reading);
            storage.replays = false;
            let stored = access.columns().into_iter().map(|column| storage.columns[column].value);
            for value in stored.chain(storage.history.keys().map(|&id| Value::Attribute(id))) {
                check_storable(matcher, value, reading.at)?;
            }
            storage.accesses.push(access);
        }
        for window in &matcher.names.windows {
            check_storable(matcher, window.summary.value, window.at)?;
        }
        for (&part, name) in matcher.key.iter().zip(&matcher.syntax.partition_by) {
            check_storable(matcher, Value::Attribute(part), name.span())?;
        }
        Ok(storage)
    }

    /// The column that keeps this, made if there is none.
    pub fn column(
        &mut self,
        matcher: &Matcher<'_>,
        mut keeps: Keeps,
        value: Value,
        label: Option<PredicateId>,
        may_be_empty: bool,
    ) -> ColumnId {
        let automaton = &matcher.automaton;
        let is_shared = !matches!(value, Value::Attribute(id) if matcher.names.attributes[id].only_in.is_some());
        let cover = match label {
            // An event that is forwarded unmatched starts a run under no label.
            Some(label) if automaton.only_starts(label) && matcher.syntax.forward_unmatched.is_none() => Cover::Start,
            Some(label) => Cover::Label(label),
            None if keeps == Keeps::First && is_shared => Cover::Start,
            None => Cover::Every,
        };
        let covers_one = cover == Cover::Start || matches!(cover, Cover::Label(label) if !automaton.can_repeat(label));
        if covers_one && matches!(keeps, Keeps::First | Keeps::Min | Keeps::Max) {
            keeps = Keeps::Last;
        }
        self.exact_column(matcher, Column { keeps, value, cover, may_be_empty })
    }

    fn exact_column(
        &mut self,
        matcher: &Matcher<'_>,
        Column { keeps, value, cover, may_be_empty }: Column,
    ) -> ColumnId {
        let may_be_empty = may_be_empty && matches!(keeps, Keeps::First | Keeps::Last | Keeps::Min | Keeps::Max);
        let is_primitive = kind_of(matcher, value).is_primitive();
        // A primitive has a faster form where it is never empty, so that form is a column of its own.
        let column = Column { keeps, value, cover, may_be_empty };
        let is_same = |known: &Column| {
            Column { may_be_empty, ..*known } == column && (known.may_be_empty == may_be_empty || !is_primitive)
        };
        let mut known = self.columns.iter().zip(&self.is_replayed);
        let id = known.position(|(known, &is_replayed)| is_same(known) && is_replayed == self.replays).unwrap_or_else(
            || {
                self.columns.push(column);
                self.is_replayed.push(self.replays);
                self.columns.len() - 1
            },
        );
        self.columns[id].may_be_empty |= may_be_empty;
        id
    }

    fn earlier(&mut self, attribute: AttributeId, distance: usize) -> Source {
        let kept = self.history.entry(attribute).or_default();
        *kept = distance.max(*kept);
        Source::History(attribute, distance)
    }

    fn access(&mut self, matcher: &Matcher<'_>, reading: &Reading) -> Access {
        let aggregate = match &reading.read {
            Read::Current(value) => return Access::Value { source: Source::Current(*value), is_optional: false },
            Read::Prev(id, distance) => {
                return Access::Value { source: self.earlier(*id, *distance), is_optional: false };
            }
            Read::Param(index) => return Access::Param(*index),
            Read::Follows(count) => return Access::Follows(*count),
            Read::Recent => return Access::Recent,
            Read::IsMatch => return Access::IsMatch,
            Read::Label => return Access::Label,
            Read::MatchNumber => return Access::MatchNumber,
            Read::Ending => return Access::Ending,
            Read::Now => return Access::Now,
            Read::Aggregate(aggregate) => aggregate,
        };
        let Aggregate { function, value, label, includes_current, is_guaranteed, .. } = *aggregate;
        if includes_current && !function.is_always_running() {
            return self.running(matcher, aggregate);
        }
        if let Some(window) = self.window(matcher, aggregate, reading.role) {
            return window;
        }
        let is_optional = !is_guaranteed;
        let column = |this: &mut Self, keeps, value| this.column(matcher, keeps, value, label, is_optional);
        let end = |this: &mut Self, end| {
            let keeps = if end == End::First { Keeps::First } else { Keeps::Last };
            this.shortcut(matcher, aggregate, reading.role, end)
                .unwrap_or_else(|| Source::Column(column(this, keeps, value)))
        };
        let counted = counted(matcher, value);
        match function {
            _ if aggregate.offset.is_some() => {
                let keeps = self.folder(aggregate);
                Access::Value { source: Source::Column(column(self, keeps, value)), is_optional: true }
            }
            Function::First => Access::Value { source: end(self, End::First), is_optional },
            Function::Last => Access::Value { source: end(self, End::Last), is_optional },
            Function::Min => Access::Value { source: Source::Column(column(self, Keeps::Min, value)), is_optional },
            Function::Max => Access::Value { source: Source::Column(column(self, Keeps::Max, value)), is_optional },
            Function::Sum => Access::Sum(column(self, Keeps::Sum, value)),
            Function::Average => Access::Average {
                sum: column(self, Keeps::Sum, value),
                count: column(self, Keeps::Count, counted),
                is_optional,
            },
            Function::Collect => Access::Collect(column(self, Keeps::Collect, value)),
            Function::CountDistinct => {
                Access::Distinct { column: column(self, Keeps::Distinct, value), includes_current }
            }
            Function::Count => match constant_count(matcher, aggregate, reading.role) {
                Some(count) => Access::Constant(count),
                None => Access::Count { column: column(self, Keeps::Count, value), includes_current },
            },
            // Integers can overflow here, so their `Delta` belongs to the run that reads it.
            Function::Delta => Access::Delta {
                first: (Source::Column(column(self, Keeps::First, value)), is_optional),
                last: if includes_current {
                    (Source::Current(value), false)
                } else {
                    (end(self, End::Last), is_optional)
                },
            },
            Function::Fold => {
                let keeps = self.folder(aggregate);
                Access::Fold {
                    column: column(self, keeps, value),
                    count: aggregate.is_optional.then(|| column(self, Keeps::Count, counted)),
                }
            }
        }
    }

    /// The state of a `Fold`, or of a `First` or `Last` with an offset.
    fn folder(&mut self, aggregate: &Aggregate) -> Keeps {
        let end = if aggregate.function == Function::First { End::First } else { End::Last };
        let nth = Folder::Nth(end, aggregate.offset.unwrap_or(0), aggregate.value);
        let folder = aggregate.folder.clone().map_or(nth, Folder::User);
        Keeps::Fold(self.folders.iter().position(|known| *known == folder).unwrap_or_else(|| {
            self.folders.push(folder);
            self.folders.len() - 1
        }))
    }

    fn running(&mut self, matcher: &Matcher<'_>, aggregate: &Aggregate) -> Access {
        let Aggregate { function, value, label, is_optional, .. } = *aggregate;
        let keeps = match function {
            _ if aggregate.offset.is_some() => self.folder(aggregate),
            Function::First => Keeps::First,
            Function::Last => Keeps::Last,
            Function::Min => Keeps::Min,
            Function::Max => Keeps::Max,
            Function::Sum | Function::Average => Keeps::Sum,
            Function::Collect => Keeps::Collect,
            _ => self.folder(aggregate),
        };
        // The current event is one more, so a column that covers only one of the run's must still be of its own kind.
        let cover = label.map_or(Cover::Every, Cover::Label);
        let column = self.exact_column(matcher, Column { keeps, value, cover, may_be_empty: !aggregate.is_guaranteed });
        let is_counted = function == Function::Average || function == Function::Fold && is_optional;
        let count = is_counted.then(|| self.column(matcher, Keeps::Count, counted(matcher, value), label, false));
        Access::Running { column, count }
    }

    /// For a predicate that always follows the same few events, an aggregate that does not depend on the run.
    fn window(&mut self, matcher: &Matcher<'_>, aggregate: &Aggregate, role: Role) -> Option<Access> {
        let (function, kind) = (aggregate.function, kind_of(matcher, aggregate.value));
        // An integer sum can overflow, and so belongs to the run that reads it.
        let applies = matches!(
            (function, kind),
            (Function::Min | Function::Max | Function::Average, _) | (Function::Sum, Kind::Float)
        );
        if !applies || !kind.is_number() || aggregate.label.is_some() || role == Role::Output {
            return None;
        }
        let Source::History(attribute, len) = self.shortcut(matcher, aggregate, role, End::First)? else { return None };
        Some(Access::Window { function, attribute, len })
    }

    /// Where the first or last value lies, if the run need not keep it.
    fn shortcut(&mut self, matcher: &Matcher<'_>, aggregate: &Aggregate, role: Role, end: End) -> Option<Source> {
        let Aggregate { value, label, .. } = *aggregate;
        let attribute = if let Value::Attribute(id) = value { Some(id) } else { None };
        if !aggregate.is_guaranteed || attribute.is_some_and(|id| matcher.names.attributes[id].only_in.is_some()) {
            return None;
        }
        let (automaton, kind) = (&matcher.automaton, kind_of(matcher, value));
        let is_later = role == Role::Output && (matcher.reports_later() || matcher.syntax.each_row.is_some());
        // Two keys of another type may be equal and yet differ.
        if let Some(part) = matcher.key.iter().position(|&part| Some(part) == attribute && kind != Kind::Unknown) {
            return Some(if is_later { Source::Key(part) } else { Source::Current(value) });
        }
        let steps = steps_of(automaton, role);
        let distance = match role {
            Role::Output if is_later => return None,
            Role::Output => automaton.fixed_distance(&steps, end, label)?,
            _ => {
                let is_tried = |edge: &&crate::automaton::Edge| match role {
                    Role::Predicate(own) => {
                        edge.label() == Some(own) || automaton.passages[edge.passage].unless.contains(&own)
                    }
                    _ => true,
                };
                let mut edges = steps.iter().flat_map(|&step| &automaton.steps[step].edges).filter(is_tried);
                edges.all(|edge| automaton.arrow(edge) == Arrow::Adjacent).then_some(())?;
                automaton.fixed_distance(&steps, end, label)? + 1
            }
        };
        match distance {
            0 => Some(Source::Current(value)),
            _ if role == Role::Output && (matcher.syntax.forward_unmatched.is_some() || !kind.is_primitive()) => None,
            // Nothing is gained by an output that does not depend on the run, and a column is written only once.
            _ if role == Role::Output && distance > self.history.get(&attribute?).map_or(1, |&kept| kept) => None,
            _ => Some(self.earlier(attribute?, distance)),
        }
    }
}

/// The value of `Count()` in the output, if every match has the same length and nothing else is output.
fn constant_count(matcher: &Matcher<'_>, aggregate: &Aggregate, role: Role) -> Option<usize> {
    let is_of_a_match =
        matcher.syntax.forward_partial.or(matcher.syntax.forward_unmatched).is_none() && !aggregate.up_to_row;
    matcher.automaton.fixed_length().filter(|_| role == Role::Output && is_of_a_match && aggregate.label.is_none())
}

/// What to count, to know how many events had the value.
fn counted(matcher: &Matcher<'_>, value: Value) -> Value {
    if matches!(value, Value::Attribute(id) if matcher.names.attributes[id].only_in.is_some()) {
        value
    } else {
        Value::Unit
    }
}

fn check_storable(matcher: &Matcher<'_>, value: Value, at: proc_macro2::Span) -> syn::Result<()> {
    let message = match value {
        Value::Attribute(id) if matcher.declared(id).is_fleeting => {
            let name = &matcher.names.attributes[id].name;
            format!(
                "`{name}` borrows from its event, so it cannot be stored; make an owned copy with `let owned: Type = …;`, and use that"
            )
        }
        Value::Event if crate::check::Declared::new(&matcher.syntax.input.ty()).is_fleeting => {
            "this event type borrows, so it cannot be stored; aggregate its attributes instead".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Error::new(at, message))
}
