//! What a snapshot needs of a matcher: a description, and a way to each stored value. The runtime does the rest.
//!
//! All of it is inside a macro that drops it without the feature `serde`. Its bounds are behind a `for`, which keeps one
//! that does not hold from being an error, and its functions are `inline`, so they are compiled only if used.

mod fields;
mod names;

use super::{Generator, number};
use crate::machine::ANY_LABEL;
use crate::store::reads_label;
use fields::{Field, Need};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};

fn described(fields: &[Field]) -> TokenStream {
    let fields = fields.iter().map(|Field { name, ty, is_whole, need, steps, .. }| {
        let (need, steps) = (Ident::new(&format!("{need:?}"), Span::call_site()), Literal::byte_string(steps));
        quote!(__mr::snapshot::Field { name: #name, ty: #ty, is_whole: #is_whole, need: __mr::snapshot::Need::#need, steps: #steps })
    });
    quote!(&[#(#fields),*])
}

fn slots(fields: &[Field]) -> TokenStream {
    let (ids, slots) = ((0..fields.len()).map(number), fields.iter().map(|field| &field.slot));
    quote!(match __field { #(#ids => __mr::snapshot::Slot::#slots,)* _ => __mr::snapshot::no_slot() })
}

fn bounds<'f>(fields: impl IntoIterator<Item = &'f Field>) -> TokenStream {
    let bounds = fields.into_iter().filter_map(|field| field.bound.as_ref());
    let distinct: BTreeMap<_, _> = bounds.map(|bound| (bound.to_string(), bound)).collect();
    distinct.into_values().map(|bound| quote!(for<'__a> #bound,)).collect()
}

impl Generator<'_> {
    /// The fields of an event that is kept whole, and the impl that saves it.
    fn saved_record(&self) -> (Vec<Field>, TokenStream) {
        let (mut fields, mut saves, mut loads) = (Vec::new(), Vec::new(), Vec::new());
        let need = if self.matcher.syntax.each_row.is_some() { Need::Guaranteed } else { Need::Nothing };
        for (index, (value, field, _)) in self.values().into_iter().enumerate() {
            let (ty, stored) = (self.value_type(value), self.stored_type(value));
            let bound = Some(quote!(#stored: __mr::snapshot::Plain));
            fields.push(Field { ty, bound, need, ..Field::new(self.value_name(value), TokenStream::new()) });
            if self.is_optional(value) {
                saves.push(quote!(__mr::snapshot::save_optional(&self.#field, __writer)));
                loads.push(quote!(#field: __mr::snapshot::load_optional(&mut __value(#index))));
            } else {
                saves.push(quote!(__mr::snapshot::Plain::save(&self.#field, __writer)));
                loads.push(quote!(#field: __mr::snapshot::Plain::read(&mut __value(#index))));
            }
        }
        let (bounds, tick) = (bounds(&fields), self.records_ticks().then(|| quote!(tick: __mr::Tick::ZERO,)));
        let item = quote! {
            impl __mr::snapshot::Record for __MatchregexRecord where #bounds {
                #[inline]
                fn position(&self) -> u64 { self.position }

                #[inline]
                fn save(&self, __writer: &mut __mr::snapshot::Writer) -> __mr::snapshot::Saving<()> {
                    #(#saves?;)*
                    __mr::Ok(())
                }

                #[inline]
                fn load<'__b>(__position: u64, __value: &dyn ::core::ops::Fn(usize) -> __mr::snapshot::Reader<'__b>) -> __mr::snapshot::Saving<Self> {
                    __mr::Ok(Self { position: __position, #tick #(#loads?,)* })
                }
            }
        };
        (fields, item)
    }

    fn description(&self, fields: [&[Field]; 3]) -> TokenStream {
        let automaton = &self.matcher.automaton;
        let (clauses, texts): (Vec<_>, Vec<_>) = self.clauses().into_iter().unzip();
        let places: Vec<_> = automaton.places.iter().flat_map(|&step| (step as u16).to_le_bytes()).collect();
        let (places, arrows) = (Literal::byte_string(&places), automaton.passages.iter().map(|it| self.arrow_name(it)));
        let keeps_labels = reads_label(self.matcher) || self.matcher.syntax.each_row.is_some();
        let takes = self.machine.states.iter().flat_map(|state| &state.takes);
        let labels: BTreeSet<_> = takes.map(|take| take.label).filter(|&it| keeps_labels && it != ANY_LABEL).collect();
        let (names, fields) = (labels.iter().map(|&label| self.label_name(label.into())), fields.map(described));
        quote!(&__mr::snapshot::Description {
            clauses: &[#((#clauses, #texts)),*], places: #places, arrows: &[#(#arrows),*], labels: &[#((#labels, #names)),*],
            fields: [#(#fields),*],
        })
    }

    pub(super) fn snapshot_items(&self) -> TokenStream {
        let (runtime, name, partition, run) = (self.runtime, self.name, self.partition_fields(), self.run_fields());
        let (record, (of_records, record_item)) =
            match self.matcher.syntax.each_row.is_some() || self.machine.shares_choices {
                true => (quote!(__MatchregexRecord), self.saved_record()),
                false => (quote!(__mr::snapshot::NoRecord), Default::default()),
            };
        let description = self.description([&partition, &run, &of_records]);
        let (bounds, partition, run) =
            (bounds(partition.iter().chain(&run).chain(&of_records)), slots(&partition), slots(&run));
        quote! {
            #runtime::__snapshot_api! {
                #name
                #record_item

                #[doc(hidden)]
                #[automatically_derived]
                #[allow(clippy::all, clippy::pedantic)]
                impl __mr::snapshot::Saved for #name where for<'__a> <Self as __mr::Events>::Key: __mr::snapshot::Plain, #bounds {
                    type Record = #record;

                    const DESCRIPTION: &'static __mr::snapshot::Description = #description;

                    #[inline]
                    fn partition_slot<'__s>(__field: usize, __memory: &'__s mut Self::Memory, __windows: &'__s mut Self::Windows) -> __mr::snapshot::Slot<'__s, Self> {
                        #partition
                    }

                    #[inline]
                    fn run_slot<'__s>(__field: usize, __distance: usize, __run: &'__s mut __mr::RunOf<Self>, __memory: &'__s mut Self::Memory) -> __mr::snapshot::Slot<'__s, Self> {
                        let (__row, __rest) = (&mut __run.row, &mut __run.rest);
                        #run
                    }
                }
            }
        }
    }

    /// What the driver needs when the spans change.
    pub(super) fn retiming_members(&self) -> TokenStream {
        let (spans, books, tick) = (&self.machine.spans, &self.machine.bookkeeping, self.tick_type());
        let stepped = self.book(books.stepped).into_iter();
        let started = self
            .book(books.started)
            .zip(spans.within.map(|span| self.span(span)))
            .map(|(started, within)| quote!(#started = ::core::cmp::max(#started, __mr::Tick::minus(__now, #within));));
        let rearm = spans.rearm.map(|span| self.span(span)).into_iter();
        quote! {
            #[inline]
            fn postpone(__spans: &Self::Spans, __rest: &mut Self::Rest, __delay: #tick, __now: #tick) {
                #(#stepped = ::core::cmp::min(__mr::Tick::plus(#stepped, __delay), __now);)*
                #started
            }

            #[inline]
            fn lift_gate(__spans: &Self::Spans, __memory: &mut Self::Memory, __now: #tick) {
                #(__memory.muted_at.take_if(|__muted_at| __mr::Tick::plus(*__muted_at, #rearm) < __now);)*
            }
        }
    }
}
