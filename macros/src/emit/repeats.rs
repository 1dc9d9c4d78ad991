//! The impl of the runtime's `Repeating`: how runs that go round a repeat together are brought up to date.

use super::{Generator, inline_always, number, option};
use crate::check::Kind;
use crate::machine::{Column, ColumnId, Discard, Keeps, Repeat, Triggers, can_join, kind_of};
use crate::store::reads_label;
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeSet;

impl Generator<'_> {
    /// The columns that some repeat changes.
    fn repeated_columns(&self) -> BTreeSet<ColumnId> {
        let repeats = self.layout.index.iter().flat_map(|index| &index.repeats);
        repeats.flat_map(|repeat| repeat.columns.iter().copied()).collect()
    }

    /// The `Collect`s whose values the runs of a repeat share.
    pub(super) fn shared_columns(&self) -> impl Iterator<Item = ColumnId> {
        let is_collect = |&id: &ColumnId| self.machine.storage.columns[id].keeps == Keeps::Collect;
        self.repeated_columns().into_iter().filter(is_collect).filter(|&id| can_join(self.matcher, self.machine, id))
    }

    pub(super) fn is_shared_column(&self, column: &Column) -> bool {
        column.keeps == Keeps::Collect && self.shared_columns().any(|id| self.machine.storage.columns[id] == *column)
    }

    /// Whether the column is joined, as opposed to replayed. Under a partial order, which extreme is kept depends on the
    /// order of comparing.
    fn is_joined(&self, id: ColumnId) -> TokenStream {
        let (column, can_join) = (self.machine.storage.columns[id], can_join(self.matcher, self.machine, id));
        if !matches!(column.keeps, Keeps::Min | Keeps::Max) || kind_of(self.matcher, column.value) != Kind::Unknown {
            return quote!(#can_join);
        }
        let ty = self.viewed_type(column.value);
        quote!({
            use __mr::sides::{OfFloats as _, OfOrdered as _, OfOthers as _, OfText as _, Way as _};
            (&&&&__mr::sides::Sides::<#ty, #ty>::UNKNOWN).ordered().has_order()
        })
    }

    /// Adds a column of `__later` to the run's.
    fn join(&self, id: ColumnId) -> TokenStream {
        let (cell, column) = (self.cell(id), &self.machine.storage.columns[id]);
        let (ty, stored) = (self.viewed_type(column.value), self.stored_type(column.value));
        let add = |value| quote!(__mr::update::<#ty, _>(&mut #cell, false, true, #value));
        let join = match column.keeps {
            Keeps::Count => quote!(#cell.0 = #cell.0.saturating_add(__other.0)),
            Keeps::Sum => quote!(#cell = #cell.plus(__other)),
            Keeps::Collect => quote!(#cell.join(__other); if __is_summary { #cell.share() }),
            _ if column.is_plain(self.matcher) => add(quote!(__mr::Some(&__other.0))),
            _ => add(quote!(__other.0.as_ref().map(<#stored as __mr::Borrow<#ty>>::borrow))),
        };
        let (is_joined, is_covered) = (self.is_joined(id), Self::is_covered(column));
        quote!(if (#is_joined) && #is_covered { let __other = { let (__row, __rest) = (&__later.row, &__later.rest); &#cell }; #join; })
    }

    fn catching_up_members(&self, has_repeats: bool) -> TokenStream {
        let (columns, has_rows) = (self.repeated_columns(), has_repeats && self.matcher.syntax.each_row.is_some());
        let are_joined: Vec<_> = columns.iter().map(|&id| self.is_joined(id)).collect();
        let updates: Vec<_> = columns.iter().map(|&id| self.updates([id].into_iter())).collect();
        let joins = columns.iter().filter(|&&id| can_join(self.matcher, self.machine, id)).map(|&id| self.join(id));
        let has_label = reads_label(self.matcher);
        let (label, rows) = (has_label.then(|| quote!(__rest.label = __label;)), has_rows.then(|| self.extras().1));
        let locals =
            quote!(let (__row, __rest, __now, __is_fresh) = (&mut __run.row, &mut __run.rest, __event, false););
        let [record_type, record, replay] = match has_repeats {
            false => [quote!(()), quote!(), quote!()],
            true => [
                quote!(__MatchregexRecord),
                quote!(__MatchregexRecord::of(&__MatchregexValues::of(__now))),
                quote!(let __event = &__record.values(); #locals #(if !(#are_joined) { #updates })* #rows),
            ],
        };
        quote! {
            type Record = #record_type;

            #[inline(always)]
            fn joins_and_replays() -> (bool, bool) { (#has_label #(| #are_joined)*, #has_rows #(| !(#are_joined))*) }

            #[inline]
            fn summary(__now: &__mr::Arrival<'_, Self>, __label: u8) -> __mr::RunOf<Self> {
                let (mut __run, __event) = (<__mr::RunOf<Self> as __mr::Default>::default(), &__MatchregexValues::of(__now));
                #locals
                #(if (#are_joined) { #updates })*
                __run
            }

            #[inline]
            fn join(__run: &mut __mr::RunOf<Self>, __later: &__mr::RunOf<Self>, __label: u8, __is_summary: bool) {
                let (__row, __rest) = (&mut __run.row, &mut __run.rest);
                #(#joins)*
                #label
            }

            #[inline]
            fn record(__now: &__mr::Arrival<'_, Self>) -> Self::Record { #record }

            #[inline]
            fn replay(__run: &mut __mr::RunOf<Self>, __record: &Self::Record, __label: u8) { #replay }
        }
    }

    fn repeat_tables(&self, Triggers { list, repeats, .. }: &Triggers) -> TokenStream {
        let machine = self.machine;
        let tested_at = |step| machine.reaction(step).tests().into_iter().flat_map(|test| machine.columns_of(test));
        let table = repeats.iter().map(|Repeat { steps, take, columns, triggers, gate, .. }| {
            let is_tested = tested_at(steps[0]).any(|column| columns.contains(&column));
            let (counted, triggers): (Vec<usize>, Vec<usize>) = triggers.iter().partition(|&&id| list[id].count.is_some());
            let (steps, open, label, gate) = (steps.iter().copied().map(number), take.open, take.label, option(*gate));
            quote!(__mr::Repeat {
                steps: &[#(#steps),*], open: #open, label: #label, triggers: &[#(#triggers),*], counted: &[#(#counted),*],
                gate: #gate, is_tested: #is_tested,
            })
        });
        let mut places = vec![(repeats.len(), 0); if repeats.is_empty() { 0 } else { machine.states.len() }];
        for (own, repeat) in repeats.iter().enumerate() {
            repeat.steps.iter().enumerate().for_each(|(place, &step)| places[step] = (own, place));
        }
        let (owners, places): (Vec<_>, Vec<_>) = places.into_iter().map(|(own, at)| (number(own), number(at))).unzip();
        quote! {
            const REPEATS: &'static [__mr::Repeat] = &[#(#table),*];
            const PLACES: &'static [(u8, u16)] = &[#((#owners, #places)),*];
        }
    }

    pub(super) fn repeating(&self, triggers: &Triggers) -> TokenStream {
        let (name, machine, syntax, has_repeats) =
            (self.name, self.machine, self.matcher.syntax, !triggers.repeats.is_empty());
        let replays = |keeps| {
            let is_replayed =
                |id: ColumnId| machine.storage.columns[id].keeps == keeps && !can_join(self.matcher, machine, id);
            self.repeated_columns().into_iter().any(is_replayed)
        };
        let copies_all = has_repeats && syntax.each_row.is_some() || replays(Keeps::Collect);
        let copies_some = copies_all || replays(Keeps::Distinct);
        let (is_windowed, reports_ends) = (syntax.within.is_some(), syntax.forward_partial.is_some());
        let ends_all = machine.discard == Discard::All && !machine.needs.iter().any(|needs| needs.can_overflow);
        let inline = if self.layout.is_join { inline_always() } else { quote!(#[inline]) };
        let (tables, members) = (self.repeat_tables(triggers), self.catching_up_members(has_repeats));
        quote! {
            #[doc(hidden)]
            #[automatically_derived]
            #[allow(unused_imports, unused_parens, unused_braces, clippy::all, clippy::pedantic)]
            impl __mr::Repeating for #name {
                #tables
                const COPIES_ALL: bool = #copies_all;
                const COPIES_SOME: bool = #copies_some;
                const IS_WINDOWED: bool = #is_windowed;
                const REPORTS_ENDS: bool = #reports_ends;
                const MATCH_ENDS_ALL: bool = #ends_all;

                #inline
                fn foresee(__scope: &__mr::Scope<'_, Self>, __now: &__mr::Arrival<'_, Self>, (__step, __open): (u16, u32), __row: &Self::Row) -> __mr::Result<__mr::Reaction<u128>, __mr::Overflow> {
                    let __step = &<Self as __mr::Kernel>::STEPS[usize::from(__step)];
                    let __it = __matchregex_react(__scope, __now, __step.reaction, __open, __row)?;
                    __mr::Ok(__mr::Reaction { fits: __it.fits.into(), open: __it.open, halts: __it.halts, is_forbidden: __it.is_forbidden })
                }

                #members
            }
        }
    }
}
