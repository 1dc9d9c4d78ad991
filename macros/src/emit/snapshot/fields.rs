//! Lists what a matcher stores, as the values of the language that it stands for.

use crate::automaton::{Edge, End, ORIGIN, StepId, Takes};
use crate::check::{Function, Read, Value};
use crate::emit::{Generator, numbered};
use crate::machine::{Access, Column, ColumnId, Cover, Folder, Keeps, Source, holds_rows_back};
use crate::store::reads_label;
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeMap;

/// The bytes of [`Field::steps`]. For a value in the partition's history, its distance is added to `ALWAYS`.
const NEVER: u8 = 0;
const MAYBE: u8 = 1;
const ALWAYS: u8 = 2;

/// As the runtime's.
#[derive(Clone, Copy, Debug)]
pub enum Need {
    Guaranteed,
    Whole,
    Nothing,
}

/// As the runtime's, with the code that finds it.
pub struct Field {
    pub name: String,
    pub ty: String,
    pub is_whole: bool,
    pub need: Need,
    pub steps: Vec<u8>,
    pub slot: TokenStream,
    /// What that needs of the user's types.
    pub bound: Option<TokenStream>,
}

impl Field {
    pub fn new(name: impl Into<String>, slot: TokenStream) -> Self {
        let (name, ty, steps) = (name.into(), String::new(), Vec::new());
        Self { name, ty, is_whole: true, need: Need::Guaranteed, steps, slot, bound: None }
    }
}

impl Generator<'_> {
    /// A field that holds the user's values.
    fn typed(&self, name: String, value: Value, slot: TokenStream, bound: TokenStream) -> Field {
        Field { ty: self.value_type(value), bound: Some(bound), ..Field::new(name, slot) }
    }

    pub(super) fn partition_fields(&self) -> Vec<Field> {
        let (output, recent, mut depths) = (self.output_type(), self.matcher.syntax.recent, BTreeMap::new());
        let own = [
            self.reads_prev().then(|| Field::new("@events", quote!(Counter(&mut __memory.events)))),
            self.numbers_matches().then(|| Field::new("MatchNumber()", quote!(Counter(&mut __memory.matches)))),
            self.starts_once().then(|| Field::new("@started", quote!(Plain(&mut __memory.has_started)))),
            self.mutes().then(|| Field::new("@skipping", quote!(MaybeTick(&mut __memory.muted_at)))),
            holds_rows_back(self.matcher).then(|| Field::new("@waiting", quote!(Waiting(&mut __memory.log)))),
            self.reads_recent().then(|| Field {
                ty: self.output_name(),
                bound: Some(quote!(__mr::Recent<#output, #recent>: __mr::snapshot::Cell)),
                ..Field::new("Recent()", quote!(Cell(&mut __memory.recent)))
            }),
        ];
        for (reading, access) in self.matcher.readings.iter().zip(&self.machine.storage.accesses) {
            if let (&Read::Prev(attribute, len), _) | (_, &Access::Window { attribute, len, .. }) =
                (&reading.read, access)
            {
                depths.entry(attribute).and_modify(|depth: &mut usize| *depth = len.max(*depth)).or_insert(len);
            }
        }
        let seen = crate::emit::option(self.reads_prev().then(|| quote!(__memory.events)));
        let earlier = depths.into_iter().map(|(id, depth)| {
            let (history, value) = (numbered("history", id), Value::Attribute(id));
            let slot = quote!(Earlier(&mut __memory.#history, #depth, #seen));
            self.typed(format!("Prev({})", self.value_name(value)), value, slot, self.history_bound(value))
        });
        let windows = self.matcher.names.windows.iter().enumerate().map(|(index, window)| {
            let (field, state) = (numbered("window", index), self.window_state(window));
            let (slot, bound) = (quote!(Window(&mut __windows.#field)), quote!(#state: __mr::snapshot::Window));
            self.typed(self.window_name(index), window.summary.value, slot, bound)
        });
        let choices = (0..self.choice_logs()).map(|index| self.choices_field(index));
        let cuts = (0..self.choice_logs()).filter(|index| self.can_cut(index + 1)).map(|index| {
            let slot = quote!(Choices(&mut __memory.choices.cuts[#index], |_| true));
            Field { need: Need::Nothing, ..Field::new(format!("@cuts({})", index + 2), slot) }
        });
        own.into_iter().flatten().chain(earlier).chain(windows).chain(choices).chain(cuts).collect()
    }

    /// The log of the step after the one at `index + 1`.
    fn choices_field(&self, index: usize) -> Field {
        let (matcher, label) = (self.matcher, self.machine.states[index + 1].takes[0].edge.label());
        let is_guaranteed = |value| matches!(value, Value::Attribute(id) if matcher.names.attributes[id].is_in(label.and_then(|it| matcher.variants[it])));
        let needed =
            self.values().into_iter().filter(|it| self.is_optional(it.0) && is_guaranteed(it.0)).map(|it| it.1);
        let slot = quote!(Choices(&mut __memory.choices.logs[#index], |__record: &__MatchregexRecord| true #(&& __record.#needed.is_some())*));
        Field { need: Need::Nothing, ..Field::new(format!("@choices({})", index + 2), slot) }
    }

    fn history_bound(&self, value: Value) -> TokenStream {
        let state = self.state_type(&Column { keeps: Keeps::Last, value, cover: Cover::Every, may_be_empty: false });
        quote!(#state: __mr::snapshot::Cell)
    }

    /// For each step, whether the column covers an event of the runs there.
    fn presence(&self, column: &Column) -> Vec<u8> {
        let (matcher, automaton) = (self.matcher, &self.matcher.automaton);
        let first_steps: Vec<_> = automaton.steps[ORIGIN].edges.iter().map(|edge| edge.to).collect();
        let covers = |edge: &Edge| match column.cover {
            Cover::Start => first_steps.contains(&edge.to),
            Cover::Every => edge.takes != Takes::Nothing,
            Cover::Label(label) => edge.label() == Some(label),
        };
        let has_value = |edge: &Edge| match column.value {
            Value::Attribute(id) => {
                matcher.names.attributes[id].is_in(edge.label().and_then(|it| matcher.variants[it]))
            }
            _ => true,
        };
        let covering = automaton.steps.iter().flat_map(|step| &step.edges).filter(|edge| covers(edge));
        let mut steps = vec![NEVER; automaton.steps.len()];
        for step in automaton.reachable(&covering.map(|edge| edge.to).collect::<Vec<_>>(), |_| true) {
            steps[step] = ALWAYS;
        }
        for step in automaton.reachable(&[ORIGIN], |edge| !(covers(edge) && has_value(edge))) {
            steps[step] = steps[step].min(MAYBE);
        }
        steps
    }

    /// Whether a run can be at the step between two calls.
    fn can_rest_at(&self, step: StepId) -> bool {
        step != ORIGIN && (!self.matcher.automaton.is_final(step) || self.machine.states[step].holds)
    }

    fn column_field(&self, id: ColumnId, is_needed: bool) -> Field {
        let (column, cell) = (self.machine.storage.columns[id], self.cell(id));
        let (name, state, is_plain) =
            (self.column_name(column), self.state_type(&column), column.is_plain(self.matcher));
        let mut field = match (column.keeps, column.value) {
            (Keeps::Trail, _) => Field::new(name, quote!(Trail(&mut #cell))),
            (_, Value::Position) if column.cover == Cover::Start && is_plain => {
                Field::new(name, quote!(Start(&mut #cell.0)))
            }
            (_, Value::Position) if is_plain => Field::new(name, quote!(Position(&mut #cell.0))),
            (_, Value::Position) => Field::new(name, quote!(MaybePosition(&mut #cell.0))),
            (Keeps::Fold(folder), value) if matches!(self.machine.storage.folders[folder], Folder::User(_)) => {
                self.typed(name, value, quote!(Plain(&mut #cell)), quote!(#state: __mr::snapshot::Plain))
            }
            (_, value) => self.typed(name, value, quote!(Cell(&mut #cell)), quote!(#state: __mr::snapshot::Cell)),
        };
        if matches!(column.keeps, Keeps::First | Keeps::Last | Keeps::Min | Keeps::Max) {
            field.steps = self.presence(&column);
            let is_in_doubt = (0..field.steps.len()).any(|step| field.steps[step] == MAYBE && self.can_rest_at(step));
            field.is_whole = !is_in_doubt || Self::needs_reset(&column) && !is_plain;
            field.need = if column.may_be_empty { Need::Whole } else { Need::Guaranteed };
            if !Self::needs_reset(&column) {
                field.steps.iter_mut().filter(|byte| **byte == MAYBE).for_each(|byte| *byte = NEVER);
            }
        }
        Field { need: if is_needed { field.need } else { Need::Nothing }, ..field }
    }

    /// One of the machine's own values, which is kept up only at the steps that need it.
    fn book_field(&self, name: &str, slot: TokenStream, is_kept_at: impl Fn(StepId) -> bool) -> Field {
        let steps: Vec<_> =
            (0..self.machine.states.len()).map(|id| if is_kept_at(id) { ALWAYS } else { NEVER }).collect();
        let is_whole = (0..steps.len()).all(|step| steps[step] == ALWAYS || !self.can_rest_at(step));
        Field { is_whole, steps, ..Field::new(name, slot) }
    }

    /// Each `First` and `Last` that is read from the partition's history, as the value of a run that it is.
    fn history_fields(&self) -> Vec<Field> {
        let (automaton, mut reaches) = (&self.matcher.automaton, BTreeMap::new());
        for (reading, access) in self.matcher.readings.iter().zip(&self.machine.storage.accesses) {
            if let Read::Aggregate(read) = &reading.read
                && let Access::Value { source, .. } | Access::Delta { last: (source, _), .. } = *access
                && let Source::History(id, distance) = source
            {
                let reach = reaches.entry((id, read.label, read.function == Function::First)).or_insert(distance);
                *reach = distance.max(*reach);
            }
        }
        let field = |((id, label, is_first), reach): ((usize, Option<usize>, bool), usize)| {
            let (end, keeps) = if is_first { (End::First, Keeps::First) } else { (End::Last, Keeps::Last) };
            let (value, cover) = (Value::Attribute(id), label.map_or(Cover::Every, Cover::Label));
            let column = Column { keeps, value, cover, may_be_empty: false };
            let at =
                |distance: Option<usize>| distance.filter(|&it| it < reach).map_or(NEVER, |it| ALWAYS + 1 + it as u8);
            let steps: Vec<_> = automaton.fixed_distances(end, label).into_iter().map(at).collect();
            let (history, seen) = (numbered("history", id), self.events_seen(&quote!(__memory)));
            let slot = quote!(Cell(__memory.#history.back_mut(__distance, #seen)));
            Field {
                is_whole: false,
                steps,
                ..self.typed(self.column_name(column), value, slot, self.history_bound(value))
            }
        };
        reaches.into_iter().map(field).collect()
    }

    pub(super) fn run_fields(&self) -> Vec<Field> {
        let (machine, books, storage) = (self.machine, &self.machine.bookkeeping, &self.machine.storage);
        let read: Vec<_> = storage.accesses.iter().flat_map(Access::columns).chain(books.resume).collect();
        let is_witness = |id| machine.merge.as_ref().is_some_and(|merge| merge.witnesses.values().any(|&it| it == id));
        let is_listed = |&id: &ColumnId| {
            let is_last = books.last == Some(id) && books.start != Some(id) && !is_witness(id);
            !storage.is_replayed[id] && storage.columns[id].value != Value::Tick && !is_last
        };
        let columns = (0..storage.columns.len()).filter(is_listed).map(|id| self.column_field(id, read.contains(&id)));
        let waits = |step: StepId| !machine.states[step].silences.is_empty();
        let own = [
            self.book(books.started).map(|cell| Field::new("First(@time)", quote!(Tick(&mut #cell)))),
            self.book(books.stepped).map(|cell| {
                self.book_field("@stepped", quote!(Tick(&mut #cell)), |id| machine.spans.max_gap.is_some() || waits(id))
            }),
            self.book(books.last).map(|cell| {
                let is_kept_at = |id: StepId| machine.states[id].holds || waits(id);
                self.book_field("Last(@position)", quote!(Position(&mut #cell)), is_kept_at)
            }),
            reads_label(self.matcher).then(|| Field::new("Label()", quote!(Label(&mut __rest.label)))),
            self.matcher.syntax.each_row.map(|_| match self.has_log() {
                true => Field::new("@rows", quote!(Logged(&mut __rest.taken, &mut __memory.log))),
                false => Field::new("@rows", quote!(Taken(&mut __rest.taken))),
            }),
        ];
        columns.chain(own.into_iter().flatten()).chain(self.history_fields()).collect()
    }
}
