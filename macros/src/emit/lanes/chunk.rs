//! The rows of a few lanes, column by column.

use crate::emit::{Generator, numbered};
use crate::machine::{ColumnId, Cover, Keeps};
use crate::store::{Group, Lanes};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeSet;

impl Generator<'_> {
    /// Whether lanes keep the column narrower than a run does.
    fn is_narrow(&self, column: ColumnId) -> bool {
        matches!(self.machine.storage.columns[column].keeps, Keeps::Sum | Keeps::Count)
    }

    fn lane_type(&self, id: ColumnId) -> TokenStream {
        let column = &self.machine.storage.columns[id];
        let number = self.stored_type(column.value);
        match column.keeps {
            Keeps::Sum => quote!(__mr::LaneSum<#number>),
            Keeps::Count => quote!(__mr::LaneCount),
            _ => self.state_type(column),
        }
    }

    /// A copy of the row of `__lane`.
    pub(super) fn lane_row(&self) -> TokenStream {
        match self.columns_in(Group::Row).next() {
            Some(_) => {
                quote!(__matchregex_row(&__block.chunks[__lane / __MATCHREGEX_LANES], __lane % __MATCHREGEX_LANES))
            }
            None => quote!((__MatchregexRow {})),
        }
    }

    /// The struct, and the members that convert it.
    pub(super) fn chunk_items(&self, lanes: &Lanes) -> (TokenStream, TokenStream) {
        let columns: Vec<_> = self.columns_in(Group::Row).collect();
        let (fields, types): (Vec<_>, Vec<_>) =
            columns.iter().map(|&id| (numbered("column", id), self.lane_type(id))).unzip();
        let widen = columns.iter().map(|&id| self.is_narrow(id).then(|| quote!(.widened())));
        let narrow = columns.iter().zip(&fields).zip(&types).map(|((&id, field), ty)| match self.is_narrow(id) {
            true => quote!({ let (__sum, __own) = <#ty>::narrowed(__row.#field)?; __load = __load.max(__own); __sum }),
            false => quote!(__row.#field),
        });
        let count = lanes.of_a_chunk;
        let chunk = quote! {
            const __MATCHREGEX_LANES: usize = #count;

            #[derive(__mr::Clone, __mr::Copy, __mr::Default)]
            pub struct __MatchregexChunk { #(#fields: [#types; #count],)* }

            impl __mr::Chunk for __MatchregexChunk { const LANES: usize = __MATCHREGEX_LANES; }

            #[inline(always)]
            fn __matchregex_row(__chunk: &__MatchregexChunk, __lane: usize) -> __MatchregexRow {
                __MatchregexRow { #(#fields: __chunk.#fields[__lane] #widen,)* }
            }
        };
        let members = quote! {
            type Chunk = __MatchregexChunk;

            #[inline(always)]
            fn row(__chunk: &Self::Chunk, __lane: usize) -> Self::Row {
                __matchregex_row(__chunk, __lane)
            }

            #[inline]
            #[allow(unused_mut)]
            fn set_row(__chunk: &mut Self::Chunk, __lane: usize, __row: &Self::Row) -> __mr::Option<u32> {
                let mut __load = 0_u32;
                #(__chunk.#fields[__lane] = #narrow;)*
                __mr::Some(__load)
            }
        };
        (chunk, members)
    }

    /// Raises the partition's load by the event's values, or gives up.
    pub(super) fn lane_load(&self) -> Option<TokenStream> {
        let sums = self.columns_in(Group::Row).filter(|&id| self.is_narrow(id));
        let load = |id| {
            let (ty, (_, value)) = (self.lane_type(id), self.addend(&self.machine.storage.columns[id]));
            quote!(<#ty>::load(#value))
        };
        let load = sums.map(load).reduce(|one, other| quote!(#one.max(#other)))?;
        Some(quote! {
            let __event = __values;
            let __mr::Ok(__load) = u32::try_from(#load.saturating_add(__head.load.into())) else { __mr::seldom(); return false };
            __head.load = __load;
        })
    }

    /// Updates the chunks for the lanes that took the event, and the one that it starts.
    pub(super) fn chunk_updates(&self, lanes: &Lanes) -> Option<TokenStream> {
        // Where no run can pass an event over, the lanes that did not take it are dead.
        let all_take = lanes.stays.iter().all(BTreeSet::is_empty);
        let update = |id| {
            let (column, field) = (&self.machine.storage.columns[id], numbered("column", id));
            let (ty, value) = self.addend(column);
            let add = |lanes: &TokenStream| quote!(__mr::add_to_lanes::<#ty, _, _>(&mut __chunk.#field, (#lanes, __first), #value););
            let restart = |value: &TokenStream| quote!(__mr::restart_lanes::<#ty, _, _>(&mut __chunk.#field, (__start, __first), #value););
            match column.cover {
                Cover::Start => restart(&value),
                Cover::Every => {
                    let mut code = add(&if all_take { quote!(__mr::Bytes::all_if(true)) } else { quote!(__moves) });
                    code.extend(Self::needs_reset(column).then(|| restart(&value)));
                    code
                }
                Cover::Label(label) => {
                    let (reset, byte) =
                        (Self::needs_reset(column).then(|| restart(&quote!(__mr::None))), label as u8 + 1);
                    let add = add(&quote!(__moves & __labels.are(#byte)));
                    quote!(#reset #add)
                }
            }
        };
        let updates: Vec<_> = self.columns_in(Group::Row).map(update).collect();
        (!updates.is_empty())
            .then(|| quote!(__mr::each_chunk(__block.chunks, #[inline(always)] |__chunk, __first| { #(#updates)* });))
    }
}
