//! Prints the dispatch: a table of bit sets for each dimension, and the code that finds an event's values in it.

use super::super::dispatch::Dimension;
use super::Set;
use super::event::{getter, is_by_value};
use crate::syntax::tokens::text_of;
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

fn bit_set(words: &[u64]) -> TokenStream {
    let words = words.iter().map(|&word| Literal::u64_unsuffixed(word));
    quote!([#(#words),*])
}

impl Set<'_> {
    /// An iterator over the event's values in the dimension.
    fn values_of(&self, dimension: Dimension) -> TokenStream {
        let id = match dimension {
            Dimension::Variant => return quote!([__event.variant]),
            Dimension::Key(key) => return self.holders(key),
            Dimension::Literal(id) | Dimension::Constant(id) | Dimension::Word(id) | Dimension::Search(id) => id,
        };
        let (getter, attribute) = (getter(id), &self.header.names.attributes[id]);
        let values = self.dispatch.values.get(&dimension).into_iter().flatten().map(|(_, tokens)| tokens);
        let numbers = 0_usize..;
        let found = match dimension {
            Dimension::Literal(_) => {
                let arms = values.zip(numbers).map(|(value, number)| quote!(#value => __mr::Some(#number)));
                quote!(match __event.#getter() { #(#arms,)* #[allow(unreachable_patterns)] _ => __mr::None })
            }
            Dimension::Constant(_) => {
                let place = (!is_by_value(&attribute.declared)).then(|| quote!(*));
                let tests = values.map(|value| quote!(#place __event.#getter() == #value));
                quote!([#(#tests),*].into_iter().zip(0..).filter_map(|(__holds, __value)| __holds.then_some(__value)))
            }
            Dimension::Word(_) => quote!({
                static __MATCHREGEX_WORDS: __mr::rules::Words = __mr::rules::Words::new(&[#(#values),*]);
                __MATCHREGEX_WORDS.find(__event.#getter())
            }),
            _ => {
                let subject = self.subjects.iter().position(|subject| subject.name == text_of(&attribute.name));
                let scan = format_ident!("scan{}", subject.unwrap_or_default());
                quote!(__mr::rules::ones(__event.#scan().possible(&__event.#getter())))
            }
        };
        self.presence(id).map_or(found.clone(), |is_present| quote!(#is_present.then(|| #found).into_iter().flatten()))
    }

    /// Statements that call `visit` with the number of each rule that the event can affect.
    pub(super) fn dispatch(&self, visit: &TokenStream) -> TokenStream {
        let (dispatch, words) = (self.dispatch, self.dispatch.bits.len().div_ceil(64));
        let set = |bits: &mut Vec<u64>, bit: usize| bits[bit / 64] |= 1 << (bit % 64);
        // A `let` may cost anything, so it is left until the input has ruled out what it can. A key may be one.
        let is_late = |dimension| match dimension {
            Dimension::Variant => false,
            Dimension::Key(_) => true,
            Dimension::Literal(id) | Dimension::Constant(id) | Dimension::Word(id) | Dimension::Search(id) => {
                self.header.names.attributes[id].computed.is_some()
            }
        };
        let mut dimensions: Vec<_> =
            dispatch.bits.iter().flat_map(|it| it.1.keys()).map(|&it| (is_late(it), it)).collect();
        dimensions.sort_unstable();
        dimensions.dedup();
        let steps = dimensions.into_iter().map(|(_, dimension)| {
            let (mut free, mut allowed) = (vec![0; words], Vec::new());
            for (bit, (_, needs)) in dispatch.bits.iter().enumerate() {
                let Some(values) = needs.get(&dimension) else {
                    set(&mut free, bit);
                    continue;
                };
                for &value in values {
                    allowed.resize(allowed.len().max(value + 1), vec![0; words]);
                    set(&mut allowed[value], bit);
                }
            }
            let (free, allowed) = (bit_set(&free), allowed.iter().map(|bits| bit_set(bits)));
            let values = self.values_of(dimension);
            quote!({
                static __MATCHREGEX_DIMENSION: __mr::rules::Dimension<#words> =
                    __mr::rules::Dimension { free: #free, allowed: &[#(#allowed),*] };
                if __MATCHREGEX_DIMENSION.matters(&__candidates) {
                    __MATCHREGEX_DIMENSION.narrow(&mut __candidates, #values);
                }
            })
        });
        let mut all = vec![0; words];
        (0..dispatch.bits.len()).for_each(|bit| set(&mut all, bit));
        let (all, rule_of) = (bit_set(&all), dispatch.bits.iter().map(|(rule, _)| Literal::usize_unsuffixed(*rule)));
        quote! {
            #[allow(unused_mut)]
            let mut __candidates: [u64; #words] = #all;
            if !__to_all { #(#steps)* }
            __mr::rules::for_each_rule(__candidates, &[#(#rule_of),*], #visit);
        }
    }
}
