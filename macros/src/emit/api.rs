//! What the user sees: the matcher's struct, its methods and docs, and the output struct.

use super::Generator;
use crate::store::{Costs, Store};
use crate::syntax::{Declaration, Output, OutputStruct};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, Type, Visibility};

fn has_doc(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("doc"))
}

/// A type without the spaces that printing puts between its tokens.
fn spelled(ty: &Type) -> String {
    let joins = [(" <", "<"), ("< ", "<"), (" >", ">"), (" ::", "::"), (":: ", "::"), (" ,", ","), ("& ", "&")];
    joins.iter().fold(ty.to_token_stream().to_string(), |text, (apart, joined)| text.replace(apart, joined))
}

pub fn output_struct(output: &OutputStruct, declaration: &Declaration, owner: &Ident, is_cloned: bool) -> TokenStream {
    let OutputStruct { attributes, name, .. } = output;
    let or = |given: &Visibility, default: TokenStream| {
        if matches!(given, Visibility::Inherited) { default } else { given.to_token_stream() }
    };
    let fields = output.fields.iter().map(|field| {
        let (attributes, name, ty, visibility) =
            (&field.attributes, &field.name, &field.ty, or(&field.visibility, quote!(pub)));
        let doc = field
            .value
            .as_ref()
            .map_or_else(|| format!("The attribute `{name}`."), |value| format!("Computed as:\n```text\n{value}\n```"));
        let doc = Some(doc).filter(|_| !has_doc(attributes)).into_iter();
        quote!(#(#[doc = #doc])* #(#attributes)* #visibility #name: #ty)
    });
    let doc = Some(format!("An output of `{owner}`.")).filter(|_| !has_doc(attributes)).into_iter();
    let derives_clone = attributes.iter().any(|attribute| {
        !attribute.path().is_ident("doc") && attribute.to_token_stream().to_string().contains("Clone")
    });
    let clone = (is_cloned && !derives_clone).then(|| quote!(#[derive(::core::clone::Clone)]));
    let visibility = or(&output.visibility, declaration.visibility.to_token_stream());
    let conditions = super::conditions_of(&declaration.attributes);
    // Printing a field with `Debug` does not count as reading it.
    quote!(#conditions #(#[doc = #doc])* #(#attributes)* #clone #[allow(dead_code)] #visibility struct #name { #(#fields,)* })
}

impl Generator<'_> {
    fn docs(&self, declaration: &Declaration) -> String {
        let (matcher, machine) = (self.matcher, self.machine);
        let run: usize = machine.storage.columns.iter().map(|column| column.bytes(matcher)).sum();
        let (kind, runs) = match &self.layout.store {
            Store::Automaton(automaton) => ("one automaton for each partition", 2 + automaton.registers * run),
            Store::Lanes(_) => ("a lane for each start", 24),
            Store::List => ("a list of runs", 40),
        };
        let history = machine.storage.history.iter().map(|(&id, length)| matcher.declared(id).bytes * length);
        let partition = runs + history.chain(matcher.key.iter().map(|&id| matcher.declared(id).bytes)).sum::<usize>();
        let Costs { time, event_cost, memory, memory_cost } = &self.layout.costs;
        let output = match &matcher.syntax.output {
            Output::Struct(declared) => declared.name.to_string(),
            Output::Value(ty, _) => spelled(ty),
        };
        let input = spelled(&matcher.syntax.input.ty());
        let title =
            if has_doc(&declaration.attributes) { "\n# Pattern" } else { "Finds a pattern in a stream of events." };
        format!(
            "{title}\n\n```text\n{}\n```\n\n\
             - Input: `{input}`. Output: `{output}`.\n\
             - Plan: {kind}, because {}.\n\
             - Time for an event: {time:?}; {event_cost}.\n\
             - Memory: {memory:?}; {memory_cost}.\n\
             - Sizes: about {} bytes for each partition, and {run} for each run.\n\n\
             `explain()` gives the exact sizes, and the automaton as a diagram.",
            matcher.syntax.pattern,
            self.layout.reason,
            partition.next_multiple_of(8),
        )
    }

    pub(super) fn public_structs(&self, declaration: &Declaration) -> TokenStream {
        let Declaration { attributes, visibility, name, .. } = declaration;
        // Doc comments begin with a space, and rustdoc needs all lines to agree.
        let (runtime, docs) = (self.runtime, self.docs(declaration));
        let docs = docs.split('\n').map(|line| format!(" {line}"));
        let output = if let Output::Struct(output) = &self.matcher.syntax.output {
            Some(output_struct(output, declaration, name, self.reads_recent()))
        } else {
            None
        };
        quote! {
            #(#attributes)*
            #(#[doc = #docs])*
            #visibility struct #name(#runtime::__private::Driver<#name>);
            #output
        }
    }

    pub(super) fn api(&self) -> TokenStream {
        let (name, params) = (self.name, &self.matcher.syntax.params);
        let (names, types): (Vec<_>, Vec<_>) = params.iter().map(|param| (&param.name, &param.ty)).unzip();
        let default =
            params.is_empty().then(|| quote!(impl __mr::Default for #name { fn default() -> Self { Self::new() } }));
        let set_params = (!params.is_empty()).then(|| {
            quote! {
                /// Changes the params. Open runs go on under the new values, and a span that is already over under them
                /// ends at the clock's time.
                #[track_caller]
                #[inline]
                #[allow(clippy::too_many_arguments, clippy::fn_params_excessive_bools)]
                pub fn set_params(&mut self, #(#names: #types),*) {
                    self.0.set_params((#(#names,)*));
                }
            }
        });
        let costs = &self.layout.costs;
        let texts = [
            self.matcher.syntax.pattern.to_string(),
            self.layout.reason.clone(),
            costs.event_cost.clone(),
            costs.memory_cost.clone(),
            self.graphviz(),
            self.mermaid(),
        ];
        let growths = [self.machine.growth, costs.time, costs.memory];
        let growths = growths.map(|growth| Ident::new(&format!("{growth:?}"), Span::call_site()));
        let (runtime, key) = (self.runtime, self.written_key_type());
        let time = self.matcher.time.map(|_| quote!(<Self as #runtime::Operator>::Time)).into_iter();
        quote! {
            #[allow(dead_code)]
            impl #name {
                /// A matcher that has seen no event.
                #[must_use]
                #[allow(clippy::too_many_arguments, clippy::fn_params_excessive_bools)]
                pub fn new(#(#names: #types),*) -> Self {
                    Self(__mr::Driver::new((#(#names,)*)))
                }

                #set_params

                /// How this matcher was compiled, with diagrams of its automaton.
                #[must_use]
                pub fn explain() -> __mr::Explanation {
                    __mr::Driver::<Self>::explain([#(#texts),*], [#(__mr::Growth::#growths),*])
                }
            }
            #default
            const _: () = { #runtime::__matcher_api!(#name, #key #(, #time)*); };
        }
    }
}
