//! The impl of the runtime's `Triggered`: what can wake a waiting run, for a partition that has many.

use super::conditions::no_row;
use super::{Generator, inline_always, number};
use crate::check::fill_in;
use crate::machine::{Sides, Threshold, Trigger, Triggers};
use proc_macro2::TokenStream;
use quote::quote;
use syn::Expr;

impl Generator<'_> {
    fn side(&self, side: &Expr) -> TokenStream {
        let value = fill_in(quote!(#side), &|id| self.read(id));
        quote!(&(#value))
    }

    /// How both sides are `hashed` or `ordered`.
    fn way(&self, sides: &Sides, method: &TokenStream) -> TokenStream {
        let (event, stored) = (self.side(&sides.event), self.side(&sides.stored));
        quote!({
            let __sides = __mr::sides::Sides::UNKNOWN;
            if false {
                let (__now, __row): (&__mr::Arrival<'_, Self>, &Self::Row) = __mr::sides::absent();
                let __event = &__now.event;
                __sides.infer(#event, #stored);
            }
            (&&&&__sides).#method()
        })
    }

    fn hashes(&self, trigger: &Trigger, side: fn(&Sides) -> &Expr) -> TokenStream {
        let hash = |sides: &Sides| {
            let (way, value) = (self.way(sides, &quote!(hashed)), self.side(side(sides)));
            quote!((#way).hash(#value, __key);)
        };
        trigger.equalities.iter().map(hash).collect()
    }

    fn probe(&self, trigger: &Trigger) -> TokenStream {
        let guard = trigger.guard.iter().map(|part| self.scalar(part, trigger.is_match, false));
        let hashes = self.hashes(trigger, |sides| &sides.event);
        quote!(#(#guard &&)* { #hashes true })
    }

    fn rank(&self, Threshold { sides, reached_if }: &Threshold) -> TokenStream {
        let (way, stored) = (self.way(sides, &quote!(ordered)), self.side(&sides.stored));
        // If lesser events reach it, the greatest threshold is the nearest.
        let rows = if reached_if[0] { quote!((__other, __row)) } else { quote!((__row, __other)) };
        quote!({
            let (__row, __other) = #rows;
            match #stored { __one => { let __row = __other; let __order = (#way).compare(__one, #stored); __order } }
        })
    }

    fn reaches(&self, Threshold { sides, reached_if: [less, equal, greater, unordered] }: &Threshold) -> TokenStream {
        let (way, event, stored) =
            (self.way(sides, &quote!(ordered)), self.side(&sides.event), self.side(&sides.stored));
        quote!((#way).compare(#event, #stored).map_or(#unordered, |__order| [#less, #equal, #greater][(__order as i8 + 1) as usize]))
    }

    pub(super) fn triggered(&self, triggers @ Triggers { list, of_reaction, .. }: &Triggers) -> TokenStream {
        let (name, count, ids) = (self.name, list.len(), (0..list.len()).map(number).collect::<Vec<_>>());
        let (probes, keys) =
            (list.iter().map(|it| self.probe(it)), list.iter().map(|it| self.hashes(it, |sides| &sides.stored)));
        let thresholds: Vec<_> = list.iter().filter_map(|trigger| trigger.threshold.as_ref()).collect();
        let (ranks, reaches) =
            (thresholds.iter().map(|it| self.rank(it)), thresholds.iter().map(|it| self.reaches(it)));
        let (ranked, threshold_count) = (&ids[1..=thresholds.len()], thresholds.len());
        let of_reaction = of_reaction.iter().map(|own| quote!(&[#(#own),*]));
        let out_of_order = self.machine.spans.max_gap.is_some() && !self.machine.spans.windows_report;
        let (common, row) = (quote!(__trigger: usize, __scope: &__mr::Scope<'_, Self>), no_row());
        let prelude = quote! {
            use __mr::sides::{OfFloats as _, OfHashed as _, OfOrdered as _, OfOthers as _, OfText as _};
            let __params = __scope.params;
        };
        let repeating = self.repeating(triggers);
        let (index, joined) = match self.layout.is_join {
            true => self.joined(triggers),
            false => (quote!(__mr::Index<Self>), TokenStream::new()),
        };
        let inline = if self.layout.is_join { inline_always() } else { quote!(#[inline]) };
        let counts = list.iter().zip(&ids).filter_map(|(trigger, id)| Some((id, self.side(trigger.count.as_ref()?))));
        let (counted, counts): (Vec<_>, Vec<_>) = counts.unzip();
        quote! {
            #repeating
            #joined

            #[doc(hidden)]
            #[automatically_derived]
            #[allow(unused_imports, unused_parens, unused_braces, trivial_casts, trivial_numeric_casts, clippy::all, clippy::pedantic)]
            impl __mr::Triggered for #name {
                type Index = #index;

                const TRIGGERS: usize = #count;
                const THRESHOLDS: usize = #threshold_count;
                const TRIGGERS_OF: &'static [&'static [usize]] = &[#(#of_reaction),*];
                const LAPSES_OUT_OF_ORDER: bool = #out_of_order;

                #inline
                fn probe(#common, __now: &__mr::Arrival<'_, Self>, __key: &mut impl __mr::Hasher) -> bool {
                    #prelude #row
                    let __event = &__now.event;
                    match __trigger { #(#ids => (#probes),)* _ => false }
                }

                #inline
                fn stored_key(#common, __row: &Self::Row, __key: &mut impl __mr::Hasher) {
                    #prelude
                    match __trigger { #(#ids => { #keys })* _ => {} }
                }

                #[inline]
                fn rank(#common, __row: &Self::Row, __other: &Self::Row) -> __mr::Option<::core::cmp::Ordering> {
                    #prelude
                    match __trigger { #(#ranked => #ranks,)* _ => __mr::None }
                }

                #[inline]
                fn reaches(#common, __now: &__mr::Arrival<'_, Self>, __row: &Self::Row) -> bool {
                    #prelude
                    let __event = &__now.event;
                    match __trigger { #(#ranked => #reaches,)* #(#counted => *#counts,)* _ => true }
                }
            }
        }
    }
}
