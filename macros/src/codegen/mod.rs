//! A matcher and its plan in, tokens out: types, tables and the user's expressions. The logic is the runtime's.
//!
//! All but the matcher and its output lies in an anonymous `const`, where `__mr` names the runtime's private module.
//! Locals have the front macro's hygiene, and items a prefix, so that neither captures a user's name.

mod api;
mod automaton;
mod conditions;
mod diagram;
mod event;
mod fragment;
mod lanes;
mod needs;
mod reads;
mod rows;
mod tables;

pub use fragment::{fetch_fragment, fragment};

use crate::check::Matcher;
use crate::plan::{Plan, Strategy};
use crate::syntax::Declaration;
use crate::syntax::tokens::{flatten, is_word};
use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::{Attribute, Visibility};

struct Generator<'g> {
    runtime: &'g TokenTree,
    name: &'g Ident,
    matcher: &'g Matcher<'g>,
    plan: &'g Plan,
}

/// A span that points at the user's token, while names in it resolve as the macro's own.
fn ours_at(at: Span) -> Span {
    Span::call_site().located_at(at)
}

fn numbered(prefix: &str, number: usize) -> Ident {
    Ident::new(&format!("{prefix}{number}"), Span::call_site())
}

fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

fn option(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(__mr::None), |value| quote!(__mr::Some(#value)))
}

pub fn matcher(runtime: &TokenTree, declaration: &Declaration, matcher: &Matcher<'_>, plan: &Plan) -> TokenStream {
    let name = &declaration.name;
    let generator = Generator { runtime, name, matcher, plan };
    let (plan_type, plan_impl) = match &plan.strategy {
        Strategy::Automaton(table) => generator.automaton(table),
        Strategy::Lanes(layout) => generator.lanes(layout),
        Strategy::List => (quote!(__mr::List), TokenStream::new()),
    };
    let plan_impl = Some(plan_impl).into_iter().filter(|tokens| !tokens.is_empty());
    let (structs, api) = (generator.public_structs(declaration), generator.api());
    let items =
        [generator.checked_types(), generator.event_struct(), generator.rows_structs(), generator.condition_fns()];
    let members = [
        generator.event_members(),
        generator.tables(),
        generator.condition_members(),
        generator.output_members(),
        generator.rows_members(),
    ];
    let shared = attributes_named(&declaration.attributes, &["cfg", "allow", "warn", "deny"]);
    let warnings = matcher.warnings.iter().map(|(at, message)| warning(*at, message));
    quote! {
        #structs
        #shared
        const _: () = {
            #(#warnings)*
            use #runtime::__private as __mr;
            #(#items)*
            #[doc(hidden)]
            #[automatically_derived]
            impl __mr::Pattern for #name {
                type Plan = #plan_type;
                #(#members)*
            }
            #(#[doc(hidden)] #plan_impl)*
            #api
        };
    }
}

/// A stable compiler lets a macro warn only by using something deprecated.
fn warning(at: Span, message: &str) -> TokenStream {
    let used = quote_spanned!(at=> matchregex);
    quote! {
        const _: () = {
            #[deprecated(note = #message)]
            const fn #used() {}
            #used()
        };
    }
}

fn attributes_named(attributes: &[Attribute], names: &[&str]) -> TokenStream {
    let named = attributes.iter().filter(|attribute| names.iter().any(|name| attribute.path().is_ident(name)));
    quote!(#(#named)*)
}

/// A declaration's `cfg`s, which hold for every item that it expands to.
fn conditions_of(attributes: &[Attribute]) -> TokenStream {
    attributes_named(attributes, &["cfg"])
}

/// The errors, with a type of which rustc says nothing more, so that one mistake gives one error.
fn erroneous_type(runtime: &TokenTree, visibility: &Visibility, name: &Ident, errors: &syn::Error) -> TokenStream {
    let errors = errors.to_compile_error();
    quote!(#[allow(non_camel_case_types)] #visibility type #name = #runtime::__private::needs::Checked<{ #errors }, ()>;)
}

/// The errors, in the place of a matcher.
pub fn stub(runtime: &TokenTree, declaration: &Declaration, errors: &syn::Error) -> TokenStream {
    let ty = format_ident!("__MatchregexBroken{}", declaration.name, span = Span::call_site());
    let erroneous = erroneous_type(runtime, &declaration.visibility, &ty, errors);
    let (conditions, stand_in) = (conditions_of(&declaration.attributes), stand_in(declaration, &quote!(#ty)));
    quote!(#conditions #erroneous #stand_in)
}

/// Declares a matcher and its output as names for an erroneous type.
pub fn stand_in(Declaration { attributes, visibility, name, body, .. }: &Declaration, ty: &TokenStream) -> TokenStream {
    let (tokens, conditions) = (flatten(body.stream()), conditions_of(attributes));
    let output = tokens.windows(2).find_map(|pair| match pair {
        [keyword, TokenTree::Ident(output)] if is_word(keyword, "struct") && output != name => Some(output),
        _ => None,
    });
    std::iter::once(name).chain(output).map(|name| quote!(#conditions #visibility type #name = #ty;)).collect()
}
