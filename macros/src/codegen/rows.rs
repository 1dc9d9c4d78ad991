//! What a run and a partition store, and how an event updates it.

use super::{Generator, number, numbered};
use crate::check::{Aggregate, Function, Kind, Policy, Read, Value};
use crate::plan::{Access, Column, ColumnId, Cover, Keeps, Source, Strategy, bit_of, kind_of};
use crate::syntax::Start;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use std::collections::BTreeMap;

impl Generator<'_> {
    pub(super) fn lane_count(&self) -> usize {
        if let Strategy::Lanes(layout) = &self.plan.strategy { layout.lanes } else { 1 }
    }

    pub(super) fn reads_prev(&self) -> bool {
        self.matcher.readings.iter().any(|reading| matches!(reading.read, Read::Prev(..)))
    }

    pub(super) fn reads_recent(&self) -> bool {
        self.plan.storage.accesses.iter().any(|access| matches!(access, Access::Recent))
    }

    /// How many events the partition has had, where that is counted.
    pub(super) fn events_seen(&self, memory: &TokenStream) -> TokenStream {
        if self.reads_prev() { quote!(#memory.events) } else { quote!(0) }
    }

    fn state_type(&self, column: &Column) -> TokenStream {
        let stored = self.stored_type(column.value);
        match (column.keeps, column.is_plain(self.matcher)) {
            (Keeps::Last, true) => quote!(__mr::PlainLast<#stored>),
            (Keeps::Min, true) => quote!(__mr::PlainMin<#stored>),
            (Keeps::Max, true) => quote!(__mr::PlainMax<#stored>),
            (Keeps::First, _) => quote!(__mr::First<#stored>),
            (Keeps::Last, _) => quote!(__mr::Last<#stored>),
            (Keeps::Min, _) => quote!(__mr::Min<#stored>),
            (Keeps::Max, _) => quote!(__mr::Max<#stored>),
            (Keeps::Sum, _) => quote!(__mr::Sum<#stored>),
            (Keeps::Count, _) => quote!(__mr::Count),
            (Keeps::Collect, _) => quote!(__mr::Collect<#stored>),
            (Keeps::Distinct, _) if kind_of(self.matcher, column.value) == Kind::Float => {
                quote!(__mr::Distinct<__mr::FloatBits>)
            }
            (Keeps::Distinct, _) => quote!(__mr::Distinct<#stored>),
            (Keeps::Trail, _) => quote!(__mr::Trail),
            (Keeps::Fold(folder), _) => numbered("__MatchregexFolder", folder).to_token_stream(),
        }
    }

    pub(super) fn rows_structs(&self) -> TokenStream {
        let lanes = self.lane_count();
        let columns = self.plan.storage.columns.iter().enumerate().map(|(id, column)| {
            let (field, state) = (numbered("column", id), self.state_type(column));
            quote!(#field: __mr::Column<#state, #lanes>)
        });
        let histories = self.plan.storage.history.iter().map(|(&id, length)| {
            let (field, value) = (numbered("history", id), Value::Attribute(id));
            let state =
                self.state_type(&Column { keeps: Keeps::Last, value, cover: Cover::Every, may_be_empty: false });
            quote!(#field: __mr::History<#state, #length>)
        });
        let events = self.reads_prev().then(|| quote!(events: u64,));
        let (output, count) = (self.output_type(), self.matcher.syntax.recent);
        let recent = self.reads_recent().then(|| quote!(recent: __mr::Recent<#output, #count>,));
        quote! {
            #[derive(__mr::Clone, __mr::Default)]
            pub struct __MatchregexRows { #(#columns,)* }

            #[derive(__mr::Clone, __mr::Default)]
            pub struct __MatchregexMemory { #(#histories,)* #events #recent }
        }
    }

    fn update(&self, id: ColumnId, column: &Column) -> TokenStream {
        let cover = match column.cover {
            Cover::Start => quote!(Start),
            Cover::Every => quote!(Every),
            Cover::Label(label) => {
                let label = number(label);
                quote!(Label(#label))
            }
        };
        let reference = self.optional_reference(column.value);
        let (ty, value) = match column.keeps {
            Keeps::Count => (quote!(()), quote!(#reference.map(|_| &()))),
            Keeps::Distinct => (self.set_member_type(column.value), self.set_member(column.value)),
            _ => (self.viewed_type(column.value), reference),
        };
        let (field, needs_reset) = (numbered("column", id), column.keeps != Keeps::Last || column.may_be_empty);
        quote!(__mr::Update::apply::<#ty, _, _>(&__update, &mut __rows.#field, __mr::Cover::#cover, #needs_reset, #value);)
    }

    /// Writes the bytes by which runs are compared in a column.
    fn identify(&self, id: ColumnId) -> TokenStream {
        let (cell, column) = (self.cell(id), self.plan.storage.columns[id]);
        let value = match (column.keeps, kind_of(self.matcher, column.value)) {
            (Keeps::Sum, _) => return quote!(#cell.identify(__bytes)),
            (Keeps::Count, _) => quote!(#cell.0),
            (_, Kind::Float) if column.is_plain(self.matcher) => quote!(#cell.0.to_bits()),
            (_, Kind::Float) => quote!(#cell.0.map(|__float| __float.to_bits())),
            _ => quote!(#cell.0),
        };
        quote!(__mr::Hash::hash(&#value, __bytes))
    }

    /// Each aggregate that the user reads from a run, once, as text.
    fn aggregates(&self) -> Vec<TokenStream> {
        let mut known = Vec::new();
        let readings = self.matcher.readings.iter().zip(&self.plan.storage.accesses);
        let shown = readings.filter_map(|(reading, access)| {
            let (&id, text) = (access.columns().first()?, &reading.text);
            let (cell, column) = (self.cell(id), self.plan.storage.columns[id]);
            let ty = self.viewed_type(column.value);
            let show = |value: TokenStream| quote!((&__mr::Shown(&#value)).show());
            let (inner, whole) = (show(quote!(*__value)), show(quote!(#cell.0)));
            let or = |option: TokenStream, nothing: &str| quote!(#option.as_ref().map_or_else(|| __mr::ToOwned::to_owned(#nothing), |__value| #inner));
            let value = match *access {
                Access::Sum(_) => or(quote!(#cell.total()), "too large"),
                Access::Average { count, .. } => {
                    let count = self.cell(count);
                    or(quote!(#cell.mean(#count.0)), "None")
                }
                Access::Distinct { .. } => {
                    let ty = self.set_member_type(column.value);
                    show(quote!(#cell.count_with::<#ty>(__mr::None)))
                }
                Access::Fold { .. } => show(quote!(<_ as __mr::Aggregate<#ty>>::value(&#cell))),
                // Only one end of it is stored.
                Access::Delta { .. } | Access::Running { .. } => return None,
                // Until it is written, such a column holds what an earlier run left.
                Access::Value { .. } if column.keeps == Keeps::Last && !column.may_be_empty && matches!(column.cover, Cover::Label(_)) => {
                    let label = if let Cover::Label(label) = column.cover { Some(label) } else { None };
                    let unwritten = self.matcher.automaton.reachable(&[0], |edge| label.is_none() || edge.label() != label);
                    let value = if column.is_plain(self.matcher) { whole } else { or(quote!(#cell.0), "None") };
                    quote!(if [#(#unwritten),*].contains(&__step) { __mr::ToOwned::to_owned("None") } else { #value })
                }
                Access::Value { .. } if !column.is_plain(self.matcher) => or(quote!(#cell.0), "None"),
                _ => whole,
            };
            (!known.contains(&text)).then(|| {
                known.push(text);
                quote!((#text, #value))
            })
        });
        shown.collect()
    }

    /// Each `Last(x)` that is read from the partition's history, once, as text.
    fn shared_aggregates(&self) -> Vec<TokenStream> {
        let readings = self.matcher.readings.iter().zip(&self.plan.storage.accesses);
        let shared = readings.filter_map(|(reading, access)| match (&reading.read, *access) {
            (
                Read::Aggregate(Aggregate { function: Function::Last, label: None, .. }),
                Access::Value { source: Source::History(id, 1), .. },
            ) => Some((id, &reading.text)),
            _ => None,
        });
        let shown = shared.collect::<BTreeMap<_, _>>().into_iter().map(|(id, text)| {
            let (history, seen) = (numbered("history", id), self.events_seen(&quote!(__memory)));
            let cell = quote!(__memory.#history.back(1, #seen));
            let value = if self.is_primitive(Value::Attribute(id)) { quote!(&#cell.0) } else { quote!(#cell.get()) };
            quote!((#text, (&__mr::Shown(#value)).show()))
        });
        shown.collect()
    }

    /// The accessors of the runtime's own columns.
    fn bookkeeping(&self) -> TokenStream {
        let (places, times, tick) = (&self.plan.places, &self.plan.times, self.tick_type());
        let accessor = |name: &str, column: Option<ColumnId>, ty: &TokenStream| {
            let (name, id) = (Ident::new(name, Span::call_site()), column?);
            let (cell, column) = (self.cell(id), self.plan.storage.columns[id]);
            let value = match column.value {
                Value::Attribute(_) => quote!(__mr::Time::to_tick(#cell.0)),
                _ if column.may_be_empty => quote!(#cell.0.unwrap_or(0)),
                _ => quote!(#cell.0),
            };
            Some(quote!(#[inline(always)] fn #name(__rows: &Self::Rows, __lane: usize) -> #ty { #value }))
        };
        let accessors = [
            accessor("start", places.start, &quote!(u64)),
            accessor("last", places.last, &quote!(u64)),
            accessor("resume", places.resume, &quote!(u64)),
            accessor("length", places.length, &quote!(usize)),
            accessor("trail", places.trail, &quote!([u64; 2])),
            accessor("started_at", times.started, &tick),
            accessor("stepped_at", times.stepped, &tick),
            accessor("carried_time", times.carried, &tick),
        ];
        let stepped = times.stepped.filter(|_| times.silence_steps).map(|column| self.cell(column)).into_iter();
        quote! {
            #(#accessors)*
            #(#[inline(always)] fn set_stepped_at(__rows: &mut Self::Rows, __lane: usize, __tick: #tick) { #stepped.0 = __tick; })*
        }
    }

    fn memory_members(&self) -> TokenStream {
        let seen = self.events_seen(&quote!(__memory));
        let pushes = self.plan.storage.history.keys().map(|&id| {
            let (field, value) = (numbered("history", id), Value::Attribute(id));
            let (ty, reference) = (self.viewed_type(value), self.reference(value));
            quote!(__memory.#field.push::<#ty>(#reference, #seen);)
        });
        let count = self.reads_prev().then(|| quote!(__memory.events += 1;));
        let (remember, has_matches) = match self.reads_recent() {
            true => (quote!(__memory.recent.push(__output)), quote!(!__memory.recent.0.is_empty())),
            false => (TokenStream::new(), quote!(false)),
        };
        let needs_gate =
            self.matcher.syntax.start == Start::Once || matches!(self.matcher.policy, Policy::SkipUntil { .. });
        let tick = self.tick_type();
        let gate = if needs_gate { quote!(__mr::Gate<#tick>) } else { quote!(__mr::NoGate) };
        let has_events = self.reads_prev().then(|| quote!(|| __memory.events != 0));
        quote! {
            type Memory = __MatchregexMemory;
            type Gate = #gate;

            #[inline(always)]
            fn remember_event(__memory: &mut Self::Memory, __now: &__mr::Arrival<'_, Self>) {
                let __event = &__now.event;
                #(#pushes)*
                #count
            }

            #[inline(always)]
            fn remember_match(__memory: &mut Self::Memory, __output: &<Self as __mr::Pattern>::Output) {
                #remember
            }

            #[inline(always)]
            fn is_worth_keeping(__memory: &Self::Memory) -> bool {
                #has_matches #has_events
            }
        }
    }

    pub(super) fn rows_members(&self) -> TokenStream {
        let updates = self.plan.storage.columns.iter().enumerate().map(|(id, column)| self.update(id, column));
        let (bits, identities): (Vec<_>, Vec<_>) =
            self.plan.witnesses.iter().map(|(&read, &witness)| (bit_of(read), self.identify(witness))).unzip();
        let shared = self.shared_aggregates();
        let (aggregates, bookkeeping, memory) = (self.aggregates(), self.bookkeeping(), self.memory_members());
        quote! {
            type Rows = __MatchregexRows;

            #[inline(always)]
            fn update(__rows: &mut Self::Rows, __now: &__mr::Arrival<'_, Self>, __update: impl __mr::Update) {
                let __event = &__now.event;
                #(#updates)*
            }

            #[inline]
            fn identify(__rows: &Self::Rows, __lane: usize, __visible: u64, __bytes: &mut impl __mr::Hasher) {
                #(if __visible & #bits != 0 { #identities; })*
            }

            #[inline]
            fn aggregates(__rows: &Self::Rows, __lane: usize, __step: usize) -> __mr::Vec<(&'static str, __mr::String)> {
                use __mr::{Debugged as _, NotDebugged as _};
                __mr::vec![#(#aggregates),*]
            }

            #[inline]
            fn shared_aggregates(__memory: &Self::Memory) -> __mr::Vec<(&'static str, __mr::String)> {
                use __mr::{Debugged as _, NotDebugged as _};
                __mr::vec![#(#shared),*]
            }

            #bookkeeping
            #memory
        }
    }
}
