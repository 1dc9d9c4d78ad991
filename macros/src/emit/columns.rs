//! How a matcher reads its attributes from columns. All of it is generic, so it costs nothing until it is called.

use super::{Generator, number, numbered, with_lifetime};
use crate::check::{AttributeId, Role, Value};
use crate::syntax::{Field, Input};
use proc_macro2::TokenStream;
use quote::quote;

/// `(first, (second, ()))`
pub(super) fn pairs(parts: impl DoubleEndedIterator<Item = TokenStream>) -> TokenStream {
    parts.rev().fold(quote!(()), |rest, part| quote!((#part, #rest)))
}

impl Generator<'_> {
    /// The attributes in the order of `input`; or none, if the matcher needs more of an event than those.
    pub(super) fn column_attributes(&self) -> Vec<(AttributeId, &Field)> {
        let (names, input) = (&self.matcher.names, &self.matcher.syntax.input);
        let reads_event = self.matcher.readings.iter().any(|reading| reading.read.value() == Value::Event)
            || names.windows.iter().any(|window| window.summary.value == Value::Event);
        let fields = input.fields().into_iter().filter(|_| !reads_event && !matches!(input, Input::Enum(..)));
        fields.map(|field| (names.attribute(&field.name, Some(0)).unwrap_or_default(), field)).collect()
    }

    /// A bit for each listed attribute that is wanted.
    pub(super) fn listed_attributes(&self, is_wanted: impl Fn(AttributeId) -> bool) -> u64 {
        let listed = self.column_attributes().into_iter().take(64).enumerate();
        listed.filter(|&(_, (id, _))| is_wanted(id)).map(|(bit, _)| 1 << bit).sum()
    }

    /// Whether the attribute, or its content, is read by the output; or else, by anything but that.
    pub(super) fn is_read_by(&self, id: AttributeId, is_output: bool) -> bool {
        let mut readings = self.matcher.readings.iter().filter(|reading| (reading.role == Role::Output) == is_output);
        readings.any(|it| matches!(it.read.value(), Value::Attribute(read) if self.matcher.names.whole(read) == id))
    }

    /// What follows once the listed attributes are in their locals, for rows and for columns; and the item that both
    /// call, if they do. A user's expression is written only once, since it may hold a `static`.
    pub(super) fn shared_view(&self) -> (TokenStream, Option<TokenStream>) {
        let (name, view, attributes) = (self.name, self.view(), self.column_attributes());
        if self.matcher.lets.is_empty() || attributes.is_empty() {
            return (view, None);
        }
        let (locals, types): (Vec<_>, Vec<_>) =
            attributes.iter().map(|&(id, _)| (numbered("__attribute", id), self.field_type(id, &quote!('_)))).unzip();
        let item = quote! {
            impl #name {
                #[inline(always)]
                #[allow(clippy::type_complexity)]
                fn __matchregex_view<__R>(
                    __params: &<Self as __mr::Events>::Params,
                    (__variant, #(#locals,)*): (u8, #(#types,)*),
                    __time_only: __mr::Option<&mut __mr::Option<<Self as __mr::Events>::Time>>,
                    __visit: impl __mr::FnOnce(__MatchregexEvent<'_>) -> __R,
                ) -> __mr::Option<__R> {
                    #view
                }
            }
        };
        (quote!(Self::__matchregex_view(__params, (__variant, #(#locals,)*), __time_only, __visit)), Some(item))
    }

    fn reads_columns(&self, attributes: &[(AttributeId, &Field)], view: &TokenStream) -> TokenStream {
        let name = self.name;
        let columns: Vec<_> = (0..attributes.len()).map(|index| numbered("__Column", index)).collect();
        let types: Vec<_> = attributes.iter().map(|&(id, _)| self.attribute_type(id, &quote!('__a))).collect();
        let cells: Vec<_> = (0..attributes.len()).map(|index| numbered("__cell", index)).collect();
        let locals = attributes.iter().map(|&(id, _)| numbered("__attribute", id));
        let copies = attributes.iter().map(|&(id, _)| self.is_primitive(Value::Attribute(id)).then(|| quote!(*)));
        let key = self.listed_attributes(|id| self.matcher.key.contains(&id));
        let key = if key.count_ones() as usize == self.matcher.key.len() { key } else { 0 };
        let untested = self.listed_attributes(|id| self.matcher.time != Some(id) && !self.is_read_by(id, false));
        let (list, pattern) = (pairs(columns.iter().map(|it| quote!(#it))), pairs(cells.iter().map(|it| quote!(#it))));
        quote! {
            #[doc(hidden)]
            #[automatically_derived]
            #[allow(unused_lifetimes, single_use_lifetimes, clippy::extra_unused_lifetimes, clippy::type_complexity)]
            impl<'__a, #(#columns: __mr::Column<#types>),*> __mr::ReadsColumns<#list> for #name {
                const KEY_COLUMNS: u64 = #key;
                const UNTESTED_COLUMNS: u64 = #untested;

                #[inline(always)]
                fn with_row<__R>(
                    __params: &Self::Params,
                    #pattern: &#list,
                    __row: usize,
                    __time_only: __mr::Option<&mut __mr::Option<<Self as __mr::Events>::Time>>,
                    __visit: impl __mr::FnOnce(Self::Event<'_>) -> __R,
                ) -> __mr::Option<__R> {
                    let __variant = 0;
                    #(let #cells = #columns::cell(#cells, __row); let #locals = #copies #columns::value(&#cells);)*
                    #view
                }
            }
        }
    }

    pub(super) fn column_items(&self) -> TokenStream {
        let attributes = self.column_attributes();
        if attributes.is_empty() {
            return TokenStream::new();
        }
        let (name, runtime, (view, shared)) = (self.name, self.runtime, self.shared_view());
        let reads = self.reads_columns(&attributes, &view);
        let elements = attributes.iter().map(|&(id, field)| match &self.matcher.declared(id).referent {
            Some(referent) if !self.matcher.declared(id).is_fleeting => quote!(impl ::core::borrow::Borrow<#referent>),
            _ => with_lifetime(&field.ty, &quote!('_)),
        });
        let places: Vec<_> = (0..attributes.len()).map(number).collect();
        let names: Vec<_> =
            attributes.iter().map(|(_, field)| syn::ext::IdentExt::unraw(&field.name).to_string()).collect();
        let list = pairs(places.iter().map(|place| quote!(__columns.#place)));
        let doc = format!(" Takes rows that lie in columns: a slice for each of `({})`.", names.join(", "));
        quote! {
            #shared
            #reads

            #[allow(dead_code, private_interfaces, private_bounds, clippy::type_complexity)]
            impl #name {
                #[doc = #doc]
                /// The outputs are those of `push_all` on these rows.
                ///
                /// # Errors
                /// As for `push_all`; or, with no row consumed, if the slices differ in length.
                pub fn push_columns(
                    &mut self,
                    __columns: (#(&[#elements],)*),
                    __emit: impl ::core::ops::FnMut(<Self as #runtime::Operator>::Output),
                ) -> ::core::result::Result<(), #runtime::Error> {
                    self.0.push_columns(#list, &[#((#names, __columns.#places.len())),*], __emit)
                }
            }
        }
    }
}
