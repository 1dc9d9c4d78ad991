//! What a matcher has with the runtime's feature `arrow`. Without it, the runtime drops these items unread.

use super::columns::pairs;
use super::{Generator, numbered};
use crate::syntax::Output;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;

impl Generator<'_> {
    fn push_record_batch(&self) -> Option<TokenStream> {
        let (name, runtime, attributes) = (self.name, self.runtime, self.column_attributes());
        let first = attributes.first()?.1.name.unraw().to_string();
        let bounded = attributes.iter().map(|&(id, _)| self.attribute_type(id, &quote!('__c)));
        let spares = (0..attributes.len()).map(|index| numbered("__spare", index));
        let columns = attributes.iter().enumerate().map(|(index, &(id, field))| {
            let (ty, name, spare) =
                (self.attribute_type(id, &quote!('_)), field.name.unraw().to_string(), numbered("__spare", index));
            let unit = if self.matcher.time == Some(id) {
                quote!(<Self as #runtime::Operator>::UNIT)
            } else {
                quote!(__mr::None)
            };
            quote!(<#ty as #runtime::arrow::AttributeAt<'_, #index>>::read(__batch, #name, #unit, &mut #spare)?)
        });
        let (columns, places) = (pairs(columns), 0..attributes.len());
        // The `for` keeps a bound that does not hold from being an error until the method is called.
        Some(quote! {
            #[allow(dead_code, private_interfaces, private_bounds, single_use_lifetimes, clippy::type_repetition_in_bounds)]
            impl #name {
                /// Takes the rows of a record batch, which has a column of each attribute's name.
                ///
                /// # Errors
                /// As for `push_all`; or, with no row consumed, if a column is missing or cannot serve as its attribute.
                pub fn push_record_batch(
                    &mut self,
                    __batch: &#runtime::arrow::array::RecordBatch,
                    __emit: impl ::core::ops::FnMut(<Self as #runtime::Operator>::Output),
                ) -> ::core::result::Result<(), #runtime::Error>
                where
                    #(for<'__c> #bounded: #runtime::arrow::AttributeAt<'__c, #places>,)*
                {
                    #(let mut #spares = <#runtime::arrow::Spare as __mr::Default>::default();)*
                    self.0.push_columns(#columns, &[(#first, __batch.num_rows())], __emit)
                }
            }
        })
    }

    fn record_impl(&self) -> Option<TokenStream> {
        let Output::Struct(output) = &self.matcher.syntax.output else { return None };
        output.fields.first()?;
        let (runtime, name) = (self.runtime, &output.name);
        let (fields, types): (Vec<_>, Vec<_>) = output.fields.iter().map(|field| (&field.name, &field.ty)).unzip();
        let names = fields.iter().map(|field| field.unraw().to_string());
        Some(quote! {
            #[automatically_derived]
            #[allow(unused_lifetimes, clippy::trait_duplication_in_bounds, clippy::type_repetition_in_bounds)]
            impl #runtime::arrow::Record for #name where #(for<'__c> #types: #runtime::arrow::Field,)* {
                #[inline]
                fn to_record_batch(
                    __rows: &[Self],
                ) -> __mr::Result<#runtime::arrow::array::RecordBatch, #runtime::arrow::schema::ArrowError> {
                    #runtime::arrow::array::RecordBatch::try_from_iter_with_nullable([
                        #(#runtime::arrow::column(#names, __rows, |__row| &__row.#fields)?),*
                    ])
                }
            }
        })
    }

    pub(super) fn arrow_items(&self) -> TokenStream {
        let (runtime, method, record) = (self.runtime, self.push_record_batch(), self.record_impl());
        quote!(#runtime::__with_arrow! { #method #record })
    }
}
