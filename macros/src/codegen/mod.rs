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
mod reads;
mod rows;
mod tables;

pub use fragment::{fetch_fragment, fragment};

use crate::check::Matcher;
use crate::plan::{Plan, Strategy};
use crate::syntax::Declaration;
use crate::syntax::tokens::is_word;
use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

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
    let (structs, api) = (generator.public_structs(declaration), generator.api());
    let items = [generator.event_struct(), generator.rows_structs(), generator.condition_fns()];
    let members = [
        generator.event_members(),
        generator.tables(),
        generator.condition_members(),
        generator.output_members(),
        generator.rows_members(),
    ];
    let warnings = matcher.warnings.iter().map(|(at, message)| warning(*at, message));
    quote! {
        #structs
        #(#warnings)*
        const _: () = {
            use #runtime::__private as __mr;
            #(#items)*
            #[automatically_derived]
            impl __mr::Pattern for #name {
                type Plan = #plan_type;
                #(#members)*
            }
            #plan_impl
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

/// The errors, with the matcher and its output declared as erroneous types. rustc says nothing more about those, so
/// one mistake gives one error.
pub fn stub(declaration: &Declaration, errors: syn::Error) -> TokenStream {
    let Declaration { visibility, name, body, .. } = declaration;
    let mut errors = errors.into_iter().map(syn::Error::into_compile_error);
    let first = errors.next();
    let tokens: Vec<_> = body.stream().into_iter().collect();
    let output = tokens.windows(2).find_map(|pair| match pair {
        [keyword, TokenTree::Ident(output)] if is_word(keyword, "struct") && output != name => Some(output),
        _ => None,
    });
    let output = output.into_iter();
    quote! {
        #visibility type #name = #first;
        #(#visibility type #output = #name;)*
        #(#errors)*
    }
}
