//! What a run owns on the heap, for the limit in bytes.

use super::Generator;
use crate::machine::{ColumnId, Keeps, has_own_history, kind_of};
use crate::store::Group;
use proc_macro2::TokenStream;
use quote::quote;

/// The limit for a matcher whose runs can each copy what others hold.
const DEFAULT_MAX_BYTES: usize = 1 << 30;

impl Generator<'_> {
    fn column_bytes(&self, id: ColumnId) -> Option<TokenStream> {
        let (cell, column) = (self.cell(id), self.machine.storage.columns[id]);
        let owned = quote!(|__value| (&__mr::heap::Weighed(__value)).heap_bytes());
        match column.keeps {
            Keeps::Collect | Keeps::Distinct => Some(quote!(#cell.heap_bytes(#owned))),
            Keeps::Fold(_) => Some(quote!((&__mr::heap::Weighed(&#cell)).heap_bytes())),
            Keeps::Sum | Keeps::Count | Keeps::Trail => None,
            _ if kind_of(self.matcher, column.value).is_primitive() => None,
            _ => Some(quote!(#cell.0.as_ref().map_or(0, #owned))),
        }
    }

    /// What a copy of the values in `__event` would own.
    fn values_bytes(&self) -> TokenStream {
        let values = self.values().into_iter().map(|(value, ..)| value).filter(|&value| !self.is_primitive(value));
        let references = values.map(|value| self.optional_reference(value));
        quote!(0 #(+ #references.map_or(0, |__value| (&__mr::heap::Weighed(__value)).heap_bytes()))*)
    }

    pub(super) fn weighing_members(&self) -> TokenStream {
        let ids = self.columns_in(Group::Row).chain(self.columns_in(Group::Rest));
        let (columns, owned): (Vec<_>, _) = (ids.filter_map(|id| self.column_bytes(id)).collect(), self.values_bytes());
        let rows = self.matcher.syntax.each_row.filter(|_| !self.has_log()).map(|_| {
            quote!(__mr::heap::of_all(__rest.taken.capacity(), &__rest.taken, |__taken| { let __event = &__taken.0.values(); #owned }))
        });
        let terms: Vec<_> = columns.into_iter().chain(rows).collect();
        if terms.is_empty() {
            return quote! {
                const OWNS_HEAP: bool = false;
                const MAX_BYTES: usize = usize::MAX;

                fn run_bytes(_: &__mr::RunOf<Self>) -> usize { 0 }

                fn event_bytes(_: &__mr::Arrival<'_, Self>) -> usize { 0 }
            };
        }
        let limit =
            if has_own_history(self.matcher, self.machine) { quote!(#DEFAULT_MAX_BYTES) } else { quote!(usize::MAX) };
        let (inline, imports) = (
            self.values().len() * 24,
            quote!(
                use __mr::heap::{Guessed as _, Seen as _};
            ),
        );
        quote! {
            const OWNS_HEAP: bool = ::core::mem::needs_drop::<__mr::RunOf<Self>>();
            const MAX_BYTES: usize = #limit;

            #[inline]
            #[allow(unused_imports, clippy::all, clippy::pedantic)]
            fn run_bytes(__run: &__mr::RunOf<Self>) -> usize {
                #imports
                let (__row, __rest) = (&__run.row, &__run.rest);
                #(#terms)+*
            }

            #[inline]
            #[allow(unused_imports, clippy::all, clippy::pedantic)]
            fn event_bytes(__now: &__mr::Arrival<'_, Self>) -> usize {
                #imports
                let __event = &__MatchregexValues::of(__now);
                #inline + #owned
            }
        }
    }
}
