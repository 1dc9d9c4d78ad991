//! Prints the one look-up of a key that several rules share, and what keeps it up to date.

use super::event::getter;
use super::{Set, field};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

/// The event's field that holds a key's hash, and the method that gives it.
pub(super) fn hash_name(key: usize) -> Ident {
    format_ident!("hash{key}")
}

impl Set<'_> {
    pub(super) fn hash_getter(&self, key: usize) -> TokenStream {
        let (name, parts) = (hash_name(key), self.dispatch.keys[key].parts.iter().map(|&id| getter(id)));
        quote! {
            #[inline]
            fn #name(&'__e self) -> u64 {
                *self.#name.get_or_init(|| __mr::rules::SharedKey::hash(|__hasher| {
                    #(__mr::Hash::hash(&self.#parts(), __hasher);)*
                }))
            }
        }
    }

    /// An iterator over the places, among the key's rules, of those that may have a partition for the event.
    pub(super) fn holders(&self, key: usize) -> TokenStream {
        let (hash, fields) = (hash_name(key), self.dispatch.keys[key].rules.iter().map(|&rule| field(rule)));
        quote!(__mr::rules::ones([self.keys[#key].holders(__event.#hash(), || [#(&self.#fields.0),*])]))
    }

    /// The key that a rule shares, and the rule's place among those that do.
    fn shared_key(&self, rule: usize) -> Option<(usize, usize)> {
        let mut keys = self.dispatch.keys.iter().enumerate();
        keys.find_map(|(number, key)| Some((number, key.rules.iter().position(|&other| other == rule)?)))
    }

    /// Notes that the rule may now have a partition for `__event`.
    pub(super) fn note_event(&self, rule: usize) -> Option<TokenStream> {
        let (key, place) = self.shared_key(rule)?;
        let hash = hash_name(key);
        Some(quote!(__rules.keys[#key].note(#place, __event.#hash());))
    }

    /// The same for `__input`, which is another rule's match.
    pub(super) fn note_match(&self, rule: usize) -> Option<TokenStream> {
        let ((key, place), field) = (self.shared_key(rule)?, field(rule));
        let hash = quote!(__mr::rules::SharedKey::hash(|__hasher| self.#field.0.hash_key(&__input, __hasher)));
        Some(quote!(self.keys[#key].note(#place, #hash);))
    }
}
