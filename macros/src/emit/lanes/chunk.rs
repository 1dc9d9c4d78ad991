//! The rows of four lanes, column by column.

use super::masks::Moves;
use crate::emit::{Generator, numbered};
use crate::machine::{ColumnId, Cover, Keeps};
use crate::store::Group;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::collections::BTreeMap;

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
            Some(_) => quote!(__matchregex_row(&__block.chunks[__lane / 4], __lane % 4)),
            None => quote!((__MatchregexRow {})),
        }
    }

    /// The struct, and the members that convert it.
    pub(super) fn chunk_items(&self) -> (TokenStream, TokenStream) {
        let columns: Vec<_> = self.columns_in(Group::Row).collect();
        let (fields, types): (Vec<_>, Vec<_>) =
            columns.iter().map(|&id| (numbered("column", id), self.lane_type(id))).unzip();
        let widen = columns.iter().map(|&id| self.is_narrow(id).then(|| quote!(.widened())));
        let narrow = columns.iter().zip(&fields).zip(&types).map(|((&id, field), ty)| match self.is_narrow(id) {
            true => quote!({ let (__sum, __own) = <#ty>::narrowed(__row.#field)?; __load = __load.max(__own); __sum }),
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
    pub(super) fn chunk_updates(&self, moves: &Moves) -> Option<TokenStream> {
        let (mut masks, mut updates) = (BTreeMap::new(), Vec::new());
        for id in self.columns_in(Group::Row) {
            let (column, field) = (&self.machine.storage.columns[id], numbered("column", id));
            let (quad, lanes) = match column.cover {
                Cover::Start => (format_ident!("__starting"), quote!(__start_bit)),
                Cover::Every => (format_ident!("__taking"), quote!(__takers | __start_bit)),
                Cover::Label(label) => {
                    let takers =
                        moves.takers.iter().filter(|(known, _)| usize::from(*known) == label).map(|(_, mask)| mask);
                    let (quad, label) = (format_ident!("__taking{label}"), label as u8);
                    (quad, quote!(__start_bit & __mr::all_if(__start_label == #label) #(| #takers & !__start_bit)*))
                }
            };
            let resets = if Self::needs_reset(column) { quote!(__starting) } else { quote!([0; 4]) };
            let (ty, value) = self.addend(column);
            updates.push(quote!(__mr::update_lanes::<#ty, _>(&mut __chunk.#field, #resets, #quad, #value);));
            masks.extend([(quad, lanes), (format_ident!("__starting"), quote!(__start_bit))]);
        }
        let (quads, lanes): (Vec<_>, Vec<_>) = masks.into_iter().unzip();
        (!updates.is_empty()).then(|| {
            quote! {
                #(let mut #quads = #lanes;)*
                for __chunk in __block.chunks.iter_mut() {
                    #(let #quads = __mr::next_quad(&mut #quads);)*
                    #(#updates)*
                }
            }
        })
    }
}
