//! One event as all rules see it: its attributes, and its `let`s, scans, tests and keys' hashes, each worked out when
//! first asked for.

use super::super::compose::{is_hidden, scan_type_name};
use super::Set;
use super::shared_key::hash_name;
use crate::check::{AttributeId, Declared, Matcher};
use crate::emit::with_lifetime;
use crate::syntax::{Input, Shape};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

/// How an attribute is handed about: a primitive or a `&T` as it is, and all else by reference.
pub fn view_type(declared: &Declared) -> TokenStream {
    let ty = with_lifetime(&declared.ty, &quote!('__e));
    if is_by_value(declared) { ty } else { quote!(&'__e #ty) }
}

pub fn is_by_value(declared: &Declared) -> bool {
    declared.kind.is_primitive() || declared.referent.is_some()
}

pub fn getter(id: AttributeId) -> Ident {
    format_ident!("attribute{id}")
}

/// The header's attribute that is the same as one of a rule's.
pub fn in_header(header: &Matcher<'_>, rule: &Matcher<'_>, id: AttributeId) -> Option<AttributeId> {
    let own = Some(&rule.names.attributes[id]).filter(|own| own.computed.is_none() && own.hidden.is_none())?;
    let is_same = |&other: &AttributeId| header.declared(other).spelling() == own.declared.spelling();
    header.names.attributes_named(&own.name).into_iter().find(is_same)
}

fn new_scan_name(subject: usize) -> Ident {
    format_ident!("__matchregex_new_scan{subject}")
}

impl Set<'_> {
    /// A hidden attribute of which nothing has been asked yet.
    pub(super) fn fresh(&self, name: &Ident) -> TokenStream {
        let scan = self.subjects.iter().position(|subject| subject.scan_name() == *name).map(new_scan_name);
        scan.map_or_else(|| quote!(__mr::Default::default()), |new| quote!(#new()))
    }

    /// Whether the event has the attribute, unless every event does.
    pub(super) fn presence(&self, id: AttributeId) -> Option<TokenStream> {
        let variants = self.header.names.attributes[id].only_in.as_ref()?;
        Some(quote!(::core::matches!(__event.variant, #(#variants)|*)))
    }

    fn enum_path(&self) -> Option<(syn::Path, &[(Ident, Shape)])> {
        let Input::Enum(path, variants) = &self.header.syntax.input else { return None };
        let mut path = path.clone();
        path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
        Some((path, variants))
    }

    /// Reads an attribute of the input. An error in its type points at its name.
    fn listed(&self, id: AttributeId) -> TokenStream {
        let attribute = &self.header.names.attributes[id];
        let (name, at) = (&attribute.name, Span::call_site().located_at(attribute.name.span()));
        let borrow = (!attribute.declared.kind.is_primitive()).then(|| quote_spanned!(at=> &));
        let index = |fields: &[crate::syntax::Field]| {
            let index = fields.iter().position(|field| field.name == *name).unwrap_or_default();
            syn::Index { index: index as u32, span: at }
        };
        let Some((path, variants)) = self.enum_path() else {
            return match &self.header.syntax.input {
                Input::Value(_) => quote_spanned!(at=> #borrow *__event.input),
                Input::Tuple(fields) => {
                    let index = index(fields);
                    quote_spanned!(at=> #borrow __event.input.#index)
                }
                _ => quote_spanned!(at=> #borrow __event.input.#name),
            };
        };
        let having = variants.iter().enumerate().filter(|(variant, _)| attribute.is_in(Some(*variant)));
        let arms = having.map(|(_, (variant, shape))| match shape {
            Shape::Wrapped(..) => quote_spanned!(at=> #path::#variant { 0: __inner, .. } => #borrow __inner.#name),
            Shape::Named(_) => quote_spanned!(at=> #path::#variant { #name: __field, .. } => #borrow *__field),
            Shape::Tuple(fields) => {
                let index = index(fields);
                quote_spanned!(at=> #path::#variant { #index: __field, .. } => #borrow *__field)
            }
        });
        quote!(match __event.input { #(#arms,)* _ => ::core::unreachable!("the variant has been tested") })
    }

    /// The event's struct, its getters, and the body of `with_event`.
    pub(super) fn event(&self) -> (TokenStream, TokenStream) {
        let (mut fields, mut values, mut getters) = (Vec::new(), Vec::new(), Vec::new());
        let attributes = self.header.names.attributes.iter().enumerate().filter(|(_, it)| it.hidden.is_none());
        for (id, attribute) in attributes {
            let (name, declared) = (getter(id), &attribute.declared);
            let (ty, view) = (with_lifetime(&declared.ty, &quote!('__e)), view_type(declared));
            let body = match attribute.computed {
                None => self.listed(id),
                Some(_) if is_hidden(&attribute.name) => {
                    let fresh = self.fresh(&attribute.name);
                    fields.push(quote!(#name: #ty));
                    values.push(quote!(#name: #fresh));
                    quote!(&__event.#name)
                }
                Some(index) => {
                    let value = self.expression(self.header, &self.header.lets[index]);
                    let copy = is_by_value(declared).then(|| quote!(*));
                    fields.push(quote!(#name: __mr::rules::OnceCell<#ty>));
                    values.push(quote!(#name: __mr::rules::OnceCell::new()));
                    quote!(#copy __event.#name.get_or_init(|| { let __value: #ty = #value; __value }))
                }
            };
            getters.push(quote!(#[inline] fn #name(&'__e self) -> #view { let __event = self; #body }));
        }
        // A search that only the dispatch makes has no attribute for its scan, so each has a getter of its own.
        for (number, subject) in self.subjects.iter().enumerate().filter(|(_, it)| !it.searches.is_empty()) {
            let (name, ty, new) = (format_ident!("scan{number}"), scan_type_name(subject), new_scan_name(number));
            let held = self.header.names.attributes_named(&subject.scan_name()).first().map(|&id| getter(id));
            if held.is_none() {
                fields.push(quote!(#name: #ty));
                values.push(quote!(#name: #new()));
            }
            let field = held.unwrap_or_else(|| name.clone());
            getters.push(quote!(#[inline] fn #name(&self) -> &#ty { &self.#field }));
        }
        for key in 0..self.dispatch.keys.len() {
            let name = hash_name(key);
            fields.push(quote!(#name: __mr::rules::OnceCell<u64>));
            values.push(quote!(#name: __mr::rules::OnceCell::new()));
            getters.push(self.hash_getter(key));
        }
        let scans = self.subjects.iter().enumerate().filter(|(_, it)| !it.searches.is_empty()).map(|(number, it)| {
            let (name, ty, new, value) =
                (scan_type_name(it), it.searches.scan_type(), new_scan_name(number), it.searches.new_scan());
            quote!(#[allow(non_camel_case_types)] type #name = #ty; #[inline] fn #new() -> #name { #value })
        });
        let variant = self.enum_path().map_or(0_usize.into_token_stream(), |(path, variants)| {
            let arms = variants.iter().enumerate().map(|(number, (name, _))| quote!(#path::#name { .. } => #number));
            quote!(match __input { #(#arms,)* #[allow(unreachable_patterns)] _ => return __mr::None })
        });
        let (visibility, input, params) = (&self.declaration.visibility, self.input_type(), self.params_type());
        let items = quote! {
            #(#scans)*
            #[allow(dead_code)]
            #visibility struct __MatchregexSetEvent<'__e> { input: &'__e #input, params: &'__e #params, variant: usize, #(#fields,)* }
            #[allow(dead_code, unreachable_patterns)]
            impl<'__e> __MatchregexSetEvent<'__e> { #(#getters)* }
        };
        let body = quote! {
            let __event = __MatchregexSetEvent { input: __input, params: __params, variant: #variant, #(#values,)* };
            __mr::Some(__visit(&__event))
        };
        (items, body)
    }
}
