//! The impl of the runtime's `Repeating`: how runs that go round a repeat together are brought up to date.

use super::{Generator, number, option};
use crate::check::Kind;
use crate::machine::{ColumnId, Discard, Keeps, Repeat, kind_of};
use crate::store::reads_label;
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeSet;

impl Generator<'_> {
    /// Adds a column of `__later` to the run's.
    fn join(&self, id: ColumnId) -> TokenStream {
        let (cell, column) = (self.cell(id), &self.machine.storage.columns[id]);
        let (ty, stored) = (self.viewed_type(column.value), self.stored_type(column.value));
        let add = |value| quote!(__mr::update::<#ty, _>(&mut #cell, false, true, #value));
        let (is_covered, join) = (
            Self::is_covered(column),
            match column.keeps {
                Keeps::Count => quote!(#cell.0 = #cell.0.saturating_add(__other.0)),
                Keeps::Sum => quote!(#cell = #cell.plus(__other)),
                _ if column.is_plain(self.matcher) => add(quote!(__mr::Some(&__other.0))),
                _ => add(quote!(__other.0.as_ref().map(<#stored as __mr::Borrow<#ty>>::borrow))),
            },
        );
        quote!(if #is_covered { let __other = { let (__row, __rest) = (&__later.row, &__later.rest); &#cell }; #join; })
    }

    fn joining_members(&self, repeats: &[Repeat], columns: &BTreeSet<ColumnId>) -> TokenStream {
        let can_join = repeats.iter().all(|repeat| repeat.can_join(self.matcher, self.machine));
        let columns = columns.iter().copied().filter(|_| can_join);
        // Under a partial order, which value is kept depends on the order of comparing.
        let extremes = columns.clone().map(|id| self.machine.storage.columns[id]).filter(|column| {
            matches!(column.keeps, Keeps::Min | Keeps::Max) && kind_of(self.matcher, column.value) == Kind::Unknown
        });
        let (types, joins) = (extremes.map(|column| self.viewed_type(column.value)), columns.map(|id| self.join(id)));
        let label = reads_label(self.matcher).then(|| quote!(__rest.label = __label;));
        quote! {
            #[inline(always)]
            fn can_join() -> bool {
                use __mr::sides::{OfFloats as _, OfOrdered as _, OfOthers as _, OfText as _, Way as _};
                #can_join #(&& (&&&&__mr::sides::Sides::<#types, #types>::UNKNOWN).ordered().has_order())*
            }

            #[inline]
            fn join(__run: &mut __mr::RunOf<Self>, __later: &__mr::RunOf<Self>, __label: u8) {
                let (__row, __rest) = (&mut __run.row, &mut __run.rest);
                #(#joins)*
                #label
            }
        }
    }

    pub(super) fn repeating(&self, repeats: &[Repeat]) -> TokenStream {
        let (name, machine, syntax) = (self.name, self.machine, self.matcher.syntax);
        let tested_at = |step| machine.reaction(step).tests().into_iter().flat_map(|test| machine.columns_of(test));
        let table = repeats.iter().map(|Repeat { step, take, columns, triggers, gate, .. }| {
            let is_tested = tested_at(*step).any(|column| columns.contains(&column));
            let (step, open, label, gate) = (number(*step), take.open, take.label, option(*gate));
            quote!(__mr::Repeat { step: #step, open: #open, label: #label, triggers: &[#(#triggers),*], gate: #gate, is_tested: #is_tested })
        });
        let columns: BTreeSet<_> = repeats.iter().flat_map(|repeat| repeat.columns.iter().copied()).collect();
        let collects = !repeats.is_empty() && syntax.each_row.is_some()
            || columns.iter().any(|&id| machine.storage.columns[id].keeps == Keeps::Collect);
        let (is_windowed, reports_ends) = (syntax.within.is_some(), syntax.forward_partial.is_some());
        let ends_all = machine.discard == Discard::All && !machine.needs.iter().any(|needs| needs.can_overflow);
        let [record_type, record, replay, foresee] = match repeats {
            [] => [quote!(()), quote!(), quote!(), quote!(__mr::None)],
            _ => [
                quote!(__MatchregexRecord),
                quote!(__MatchregexRecord::of(&__MatchregexValues::of(__now))),
                quote!(__matchregex_take(&mut __run.row, &mut __run.rest, &__record.values(), false, __label)),
                quote! {
                    let __step = &<Self as __mr::Kernel>::STEPS[usize::from(__run.step)];
                    let __it =
                        __matchregex_react(__scope, __now, __step.reaction, __run.open, &__run.row).ok()?;
                    __mr::Some(__mr::Reaction { fits: __it.fits.into(), open: __it.open, halts: __it.halts, is_forbidden: __it.is_forbidden })
                },
            ],
        };
        let joining = self.joining_members(repeats, &columns);
        quote! {
            #[doc(hidden)]
            #[automatically_derived]
            #[allow(unused_imports, clippy::all, clippy::pedantic)]
            impl __mr::Repeating for #name {
                type Record = #record_type;
                const REPEATS: &'static [__mr::Repeat] = &[#(#table),*];
                const COLLECTS: bool = #collects;
                const IS_WINDOWED: bool = #is_windowed;
                const REPORTS_ENDS: bool = #reports_ends;
                const MATCH_ENDS_ALL: bool = #ends_all;

                #[inline]
                fn record(__now: &__mr::Arrival<'_, Self>) -> Self::Record { #record }

                #[inline]
                fn replay(__run: &mut __mr::RunOf<Self>, __record: &Self::Record, __label: u8) { #replay }

                #[inline]
                fn foresee(__scope: &__mr::Scope<'_, Self>, __now: &__mr::Arrival<'_, Self>, __run: &__mr::RunOf<Self>) -> __mr::Option<__mr::Reaction<u128>> { #foresee }

                #joining
            }
        }
    }
}
