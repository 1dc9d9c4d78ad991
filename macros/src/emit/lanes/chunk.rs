//! The rows of four lanes, column by column.

use super::masks::Moves;
use crate::emit::{Generator, numbered};
use crate::machine::{ColumnId, Cover, Keeps};
use crate::store::Group;
use proc_macro2::TokenStream;
use quote::quote;

impl Generator<'_> {
    fn is_sum(&self, column: ColumnId) -> bool {
        self.machine.storage.columns[column].keeps == Keeps::Sum
    }

    fn lane_type(&self, id: ColumnId) -> TokenStream {
        let column = &self.machine.storage.columns[id];
        let number = self.stored_type(column.value);
        if self.is_sum(id) { quote!(__mr::LaneSum<#number>) } else { self.state_type(column) }
    }

    /// A copy of the row of `__lane`.
    pub(super) fn lane_row(&self) -> TokenStream {
        match self.columns_in(Group::Row).next() {
            Some(_) => quote!(__matchregex_row(&__block.chunks[__lane / 4], __lane % 4)),
            None => quote!((__MatchregexRow {})),
        }
    }

    /// The struct, and the members that convert it.
    pub(super) fn chunk_items(&self) -> (TokenStream, TokenStream) {
        let columns: Vec<_> = self.columns_in(Group::Row).collect();
        let (fields, types): (Vec<_>, Vec<_>) =
            columns.iter().map(|&id| (numbered("column", id), self.lane_type(id))).unzip();
        let widen = columns.iter().map(|&id| self.is_sum(id).then(|| quote!(.widened())));
        let narrow = columns.iter().zip(&fields).map(|(&id, field)| match self.is_sum(id) {
            true => quote!({ let (__sum, __own) = __mr::LaneSum::narrowed(__row.#field)?; __load = __load.max(__own); __sum }),
            false => quote!(__row.#field),
        });
        let chunk = quote! {
            #[derive(__mr::Clone, __mr::Copy, __mr::Default)]
            pub struct __MatchregexChunk { #(#fields: [#types; 4],)* }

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
        let sums = self.columns_in(Group::Row).filter(|&id| self.is_sum(id));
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
    pub(super) fn chunk_updates(&self, moves: &Moves) -> Option<TokenStream> {
        let update = |id: ColumnId| {
            let (column, field) = (&self.machine.storage.columns[id], numbered("column", id));
            let (ty, value) = self.addend(column);
            let adds = match column.cover {
                Cover::Start => quote!(__start_bit),
                Cover::Every => quote!(__takers | __start_bit),
                Cover::Label(label) => {
                    let label = label as u8;
                    let takers = moves.takers.iter().filter(|(known, _)| *known == label).map(|(_, mask)| mask);
                    quote!(__start_bit & __mr::all_if(__start_label == #label) #(| #takers & !__start_bit)*)
                }
            };
            let resets =
                if Self::needs_reset(column) { quote!(__mr::quad(__start_bit, __index)) } else { quote!([0; 4]) };
            quote!(__mr::update_lanes::<#ty, _>(&mut __chunk.#field, #resets, __mr::quad(#adds, __index), #value);)
        };
        let updates: Vec<_> = self.columns_in(Group::Row).map(update).collect();
        (!updates.is_empty())
            .then(|| quote!(for (__index, __chunk) in __block.chunks.iter_mut().enumerate() { #(#updates)* }))
    }
}
