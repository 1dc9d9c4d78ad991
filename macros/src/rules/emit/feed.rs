//! The input of a rule that has a matcher: its type, and how an event or another rule's match becomes one.

use super::super::compose::{self, input_name, is_hidden};
use super::Set;
use super::event::{getter, is_by_value, view_type};
use crate::check::Declared;
use crate::syntax::{Field, Input};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

fn declaration(fields: &[&Field]) -> TokenStream {
    let (names, types) = (fields.iter().map(|it| &it.name), fields.iter().map(|it| view_type(&Declared::new(&it.ty))));
    quote!(#(#names: #types,)* __matchregex_lifetime: __mr::rules::PhantomData<&'__e ()>)
}

impl Set<'_> {
    pub(super) fn input_of(&self, rule: usize) -> TokenStream {
        let (name, input) = (input_name(rule), &self.rules[rule].syntax.input);
        if !matches!(input, Input::Enum(..)) {
            let fields = declaration(&input.fields());
            return quote!(#[allow(dead_code, non_snake_case)] struct #name<'__e> { #fields });
        }
        let variants = compose::variants(input).into_iter().map(|(name, fields)| {
            let fields = declaration(&fields);
            quote!(#name { #fields })
        });
        quote!(#[allow(dead_code, nonstandard_style)] enum #name<'__e> { #(#variants,)* })
    }

    /// A value of one variant of the rule's input.
    fn variant_of(&self, rule: usize, variant: usize, value: impl Fn(&Field) -> TokenStream) -> TokenStream {
        let (name, input) = (input_name(rule), &self.rules[rule].syntax.input);
        let (variant, fields) = compose::variants(input).swap_remove(variant);
        let variant = matches!(input, Input::Enum(..)).then(|| quote!(::#variant));
        let (names, values) = (fields.iter().map(|field| &field.name), fields.iter().map(|field| value(field)));
        quote!(#name #variant { #(#names: #values,)* __matchregex_lifetime: __mr::rules::PhantomData })
    }

    /// `__event` as the rule's input.
    pub(super) fn event_for(&self, rule: usize) -> TokenStream {
        let variants = compose::variants(&self.header.syntax.input).len();
        let arms = (0..variants).map(|variant| {
            let value = self.variant_of(rule, variant, |field| {
                let getter = self.header.names.attribute(&field.name, Some(variant)).map(getter);
                getter.map_or_else(|_| quote!(__event.input), |getter| quote!(__event.#getter()))
            });
            if variant + 1 == variants { quote!(_ => #value) } else { quote!(#variant => #value) }
        });
        quote!(match __event.variant { #(#arms,)* })
    }

    /// `__output`, which `taken` gave at `__time`, as the rule's input.
    pub(super) fn match_for(&self, rule: usize, taken: usize) -> TokenStream {
        let place = self.rules[rule].takes.iter().position(|&it| it == taken).unwrap_or_default();
        let variant = compose::variants(&self.header.syntax.input).len() + place;
        self.variant_of(rule, variant, |Field { name, ty }| {
            let (declared, at) = (Declared::new(ty), Span::call_site().located_at(name.span()));
            let is_time = self.header.syntax.time.as_ref().is_some_and(|(time, _)| time == name);
            let place = match self.rules[taken].declared {
                _ if is_hidden(name) => self.fresh(name),
                _ if is_time => quote!(__time),
                Some(_) => quote_spanned!(at=> __output.#name),
                None => quote!(__output),
            };
            if is_by_value(&declared) && declared.referent.is_none() { place } else { quote_spanned!(at=> &#place) }
        })
    }
}
