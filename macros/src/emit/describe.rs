//! A run's aggregates as text, for `live_runs` and traces.

use super::{Generator, numbered};
use crate::check::{Aggregate, Function, Read, Value};
use crate::machine::{Access, Cover, Keeps, Source};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeMap;

impl Generator<'_> {
    /// Each aggregate that the user reads from a run, once, as text.
    fn aggregates(&self) -> Vec<TokenStream> {
        let mut known = Vec::new();
        let readings = self.matcher.readings.iter().zip(&self.machine.storage.accesses);
        let shown = readings.filter_map(|(reading, access)| {
            let (&id, text) = (access.columns().first().filter(|&&id| !self.machine.storage.is_replayed[id])?, &reading.text);
            let (cell, column) = (self.cell(id), self.machine.storage.columns[id]);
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
                Access::Collect(_) if self.is_shared_column(&column) => show(quote!(*#cell.all())),
                Access::Fold { .. } => show(quote!(<_ as __mr::Aggregate<#ty>>::value(&#cell))),
                // Only one end of it is stored.
                Access::Delta { .. } | Access::Running { .. } => return None,
                // Until it is written, such a column holds what an earlier run left.
                Access::Value { .. } if column.keeps == Keeps::Last && !column.may_be_empty && matches!(column.cover, Cover::Label(_)) => {
                    let label = if let Cover::Label(label) = column.cover { Some(label) } else { None };
                    let unwritten = self.matcher.automaton.reachable(&[0], |edge| label.is_none() || edge.label() != label);
                    let value = if column.is_plain(self.matcher) { whole } else { or(quote!(#cell.0), "None") };
                    quote!(if [#(#unwritten),*].contains(&usize::from(__run.step)) { __mr::ToOwned::to_owned("None") } else { #value })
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
        let readings = self.matcher.readings.iter().zip(&self.machine.storage.accesses);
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
            let value = if self.is_primitive(Value::Attribute(id)) { quote!(__mr::Some(&#cell.0)) } else { quote!(#cell.0.as_ref()) };
            quote!((#text, #value.map_or_else(|| __mr::ToOwned::to_owned("None"), |__value| (&__mr::Shown(__value)).show())))
        });
        shown.collect()
    }

    pub(super) fn describing_members(&self) -> TokenStream {
        let (aggregates, shared) = (self.aggregates(), self.shared_aggregates());
        quote! {
            #[inline]
            fn aggregates(__run: &__mr::RunOf<Self>) -> __mr::Vec<(&'static str, __mr::String)> {
                use __mr::{Debugged as _, NotDebugged as _};
                let (__row, __rest) = (&__run.row, &__run.rest);
                __mr::vec![#(#aggregates),*]
            }

            #[inline]
            fn shared_aggregates(__memory: &Self::Memory) -> __mr::Vec<(&'static str, __mr::String)> {
                use __mr::{Debugged as _, NotDebugged as _};
                __mr::vec![#(#shared),*]
            }
        }
    }
}
