//! What the user sees of a set: its struct and methods, and its outputs.

use super::super::parse::SetOutput;
use super::{Set, field};
use crate::emit;
use crate::syntax::tokens::{flatten, is_word};
use crate::syntax::{Declaration, Invocation};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use syn::Visibility;

/// Adds the types that the `output` clauses among the tokens declare.
fn declared_types(tokens: TokenStream, depth: usize, names: &mut Vec<Ident>) {
    let tokens = flatten(tokens);
    for (index, token) in tokens.iter().enumerate() {
        match (token, tokens.get(index + 1)) {
            (TokenTree::Group(group), _) if depth > 0 => declared_types(group.stream(), depth - 1, names),
            (_, Some(TokenTree::Ident(name))) if is_word(token, "struct") || is_word(token, "enum") => {
                names.extend(Some(name.clone()).filter(|name| !names.contains(name)));
            }
            _ => {}
        }
    }
}

/// Declares the outputs of a set that has an error as other names for it, so that their uses add no errors.
pub fn stand_ins(
    invocation: &Invocation,
    Declaration { attributes, visibility, name, body, .. }: &Declaration,
) -> TokenStream {
    let mut names = vec![name.clone()];
    declared_types(body.stream(), 1, &mut names);
    invocation.fragments.iter().for_each(|(group, _)| declared_types(group.stream(), 2, &mut names));
    let conditions = emit::conditions_of(attributes);
    names[1..].iter().map(|output| quote!(#conditions #visibility type #output = #name;)).collect()
}

impl Set<'_> {
    pub(super) fn public_items(&self) -> TokenStream {
        let (runtime, Declaration { attributes, visibility, name, .. }) = (self.runtime, self.declaration);
        let structs = self
            .rules
            .iter()
            .filter_map(|rule| Some(emit::output_struct(rule.declared.as_ref()?, self.declaration, &rule.name, false)));
        let output = if let SetOutput::Enum(given, own_visibility, output) = self.output {
            let variants = self.rules.iter().map(|rule| {
                let (docs, name, ty) = (&rule.docs, &rule.name, rule.output_type());
                let doc = docs.is_empty().then(|| format!("A match of the rule `{name}`.")).into_iter();
                quote!(#(#docs)* #(#[doc = #doc])* #name(#ty))
            });
            let visibility = if matches!(own_visibility, Visibility::Inherited) { visibility } else { own_visibility };
            let (conditions, doc) = (emit::conditions_of(attributes), format!(" An output of `{name}`, by its rule."));
            quote!(#conditions #[doc = #doc] #(#given)* #[allow(dead_code)] #visibility enum #output { #(#variants,)* })
        } else {
            TokenStream::new()
        };
        let rules = self.rules.iter().map(|rule| {
            let (heading, docs) = (format!(" - `{}`: `{}`", rule.name, rule.syntax.pattern), &rule.docs);
            quote!(#[doc = #heading] #(#docs)*)
        });
        let private = quote!(#runtime::__private::rules);
        quote! {
            #(#attributes)*
            #[doc = ""]
            #[doc = " A set of these rules:"]
            #[doc = ""]
            #(#rules)*
            #[allow(clippy::doc_lazy_continuation)]
            #visibility struct #name(#private::Driver<<#name as #private::Declared>::Rules>);
            #output
            #(#structs)*
        }
    }

    /// The rules, each with the setting that `method` makes.
    fn with_setting(&self, method: &TokenStream) -> TokenStream {
        let fields = self.stateful().into_iter().map(field);
        quote!(Self(self.0.map_rules(|__rules| __MatchregexRules { #(#fields: __rules.#fields.#method,)* keys: __rules.keys })))
    }

    /// The params that a rule's matcher takes, out of `__params`.
    fn arguments(&self, rule: usize) -> TokenStream {
        let places = self.rules[rule].syntax.params.iter().map(|param| self.param_index(&param.name));
        quote!(#(__mr::Clone::clone(&__params.#places)),*)
    }

    pub(super) fn api(&self) -> TokenStream {
        let (runtime, name, params) = (self.runtime, &self.declaration.name, &self.header.syntax.params);
        let (names, types): (Vec<_>, Vec<_>) = params.iter().map(|param| (&param.name, &param.ty)).unzip();
        let (stateful, keys) = (self.stateful(), self.dispatch.keys.len());
        let (fields, matchers): (Vec<_>, Vec<_>) =
            stateful.iter().map(|&it| (field(it), self.matcher_name(it))).unzip();
        let arguments: Vec<_> = stateful.iter().map(|&rule| self.arguments(rule)).collect();
        let told = fields.iter().zip(&arguments).filter(|(_, arguments)| !arguments.is_empty());
        let told = told.map(|(field, arguments)| quote!(__rules.#field.set_params(#arguments);));
        let set_params = (!params.is_empty()).then(|| {
            quote! {
                /// Changes the params. Open runs go on under the new values.
                #[allow(clippy::too_many_arguments, clippy::fn_params_excessive_bools)]
                pub fn set_params(&mut self, #(#names: #types),*) {
                    self.0.set_params((#(#names,)*), |__rules, __params| { #(#told)* });
                }
            }
        });
        let default =
            params.is_empty().then(|| quote!(impl __mr::Default for #name { fn default() -> Self { Self::new() } }));
        let (input, output, time) = (self.input_type(), self.output_type(), self.time_type());
        let [runs, partitions, jump] =
            [quote!(with_max_runs(__limit)), quote!(with_max_partitions(__limit)), quote!(with_max_jump(__span))]
                .map(|method| self.with_setting(&method));
        let bytes = self.with_setting(&quote!(with_max_bytes(__limit)));
        let jump = self.header.time.map(|_| {
            quote! {
                /// Doubts an event that is more than this far ahead of the clock.
                #[must_use]
                pub fn with_max_jump(mut self, __span: impl #runtime::time::Span<#time>) -> Self {
                    self.0.set_max_jump(__span);
                    #jump
                }
            }
        });
        quote! {
            #[allow(dead_code)]
            impl #name {
                /// A set that has seen no event.
                #[must_use]
                #[allow(clippy::too_many_arguments, clippy::fn_params_excessive_bools)]
                pub fn new(#(#names: #types),*) -> Self {
                    let __params = (#(#names,)*);
                    let __rules = __MatchregexRules {
                        #(#fields: __mr::rules::counting(#matchers::new(#arguments)),)*
                        keys: [__mr::rules::SharedKey::STALE; #keys]
                    };
                    Self(__mr::rules::Driver::new(__rules, __params))
                }

                #set_params

                /// Limits the runs of each partition of each rule.
                #[must_use]
                pub fn with_max_runs(self, __limit: usize) -> Self { #runs }

                /// Limits the heap data of each rule's runs.
                #[must_use]
                pub fn with_max_bytes(self, __limit: usize) -> Self { #bytes }

                /// Limits the partitions of each rule.
                #[must_use]
                pub fn with_max_partitions(self, __limit: usize) -> Self { #partitions }

                #jump
            }
            #default
            #runtime::__rule_set_snapshot!(
                #name, __MatchregexRules, #time, __params #(, #stateful #fields: #matchers = #matchers::new(#arguments))*
            );
            // The `for` keeps a bound that does not hold from being an error.
            impl __mr::Clone for #name where for<'__a> __mr::rules::Driver<__MatchregexRules>: __mr::Clone {
                fn clone(&self) -> Self { Self(__mr::Clone::clone(&self.0)) }
            }
            const _: () = {
                #runtime::__rule_set_api!(
                    [] #name, #input, #runtime::rules::RuleMatch<#output>, #time,
                    <__MatchregexRules as __mr::rules::Rules>::UNIT
                );
            };
        }
    }
}
