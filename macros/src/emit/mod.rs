//! A machine and its layout in, tokens out: types, the user's expressions, and the machine as Rust for each store.
//!
//! All but the matcher and its output lies in an anonymous `const`, where `__mr` names the runtime's private module.
//! Locals have the front macro's hygiene, and items a prefix, so that neither captures a user's name.

mod api;
mod arrow;
mod automaton;
mod bytes;
mod choices;
mod columns;
mod conditions;
mod describe;
mod diagram;
mod event;
mod fragment;
mod joins;
mod kernel;
mod lanes;
mod list;
mod log;
mod memory;
mod needs;
mod output;
mod reads;
mod repeats;
mod report;
mod rows;
mod scan;
mod snapshot;
mod tables;
mod triggers;
mod windows;

pub use api::output_struct;
pub use event::with_lifetime;
pub use fragment::{fetch_fragment, fragment};
pub use kernel::unit;

use crate::check::Matcher;
use crate::machine::Machine;
use crate::store::{Layout, Store};
use crate::syntax::Declaration;
use crate::syntax::tokens::{flatten, is_word};
use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::{Attribute, Visibility};

struct Generator<'g> {
    runtime: &'g TokenTree,
    name: &'g Ident,
    matcher: &'g Matcher<'g>,
    machine: &'g Machine,
    layout: &'g Layout,
}

/// A packed store: its type, the items that it needs, and the body of `Stored::class`.
struct Packing {
    ty: TokenStream,
    items: TokenStream,
    class: TokenStream,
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

/// For a function that is part of the path of every event. Debug builds would only grow by it.
fn inline_always() -> TokenStream {
    quote!(#[cfg_attr(not(debug_assertions), inline(always))])
}

pub fn matcher(
    runtime: &TokenTree,
    declaration: &Declaration,
    matcher: &Matcher<'_>,
    machine: &Machine,
    layout: &Layout,
) -> TokenStream {
    let name = &declaration.name;
    let generator = Generator { runtime, name, matcher, machine, layout };
    let (list, head) = match layout.index {
        Some(_) => (quote!(__mr::Indexed<__mr::RunOf<Self>>), quote!(__mr::IndexedRuns<Self>)),
        None => (quote!(__mr::List<__mr::RunOf<Self>>), quote!(__mr::RunsOf<Self>)),
    };
    let packing = match &layout.store {
        Store::Automaton(automaton) => Some(generator.automaton(automaton)),
        Store::Lanes(lanes) => Some(generator.lanes(lanes)),
        Store::List => None,
    };
    let (store, packed, class) = match packing {
        Some(Packing { ty, items, class }) => (quote!(__mr::Packed<#ty, #list, #head>), items, class),
        None => (list, TokenStream::new(), quote!(0)),
    };
    let (structs, api, events) = (generator.public_structs(declaration), generator.api(), generator.event_members());
    let items = [
        generator.checked_types(),
        generator.event_struct(),
        generator.column_items(),
        generator.arrow_items(),
        generator.row_items(),
        generator.memory_items(),
        generator.windows_struct(),
        generator.condition_fns(),
        generator.output_items(),
        generator.list_items(),
        generator.report_fn(),
        generator.kernel(&store, &class),
        packed,
        generator.scan_items(),
        generator.snapshot_items(),
        layout.index.iter().map(|triggers| generator.triggered(triggers)).collect(),
        if machine.shares_choices { generator.choosing() } else { TokenStream::new() },
    ];
    let shared = inherited(&declaration.attributes);
    let warnings = matcher.warnings.iter().map(|(at, message)| warning(*at, message));
    quote! {
        #structs
        #shared
        const _: () = {
            #(#warnings)*
            use #runtime::__private as __mr;
            #[doc(hidden)]
            #[automatically_derived]
            impl __mr::Events for #name { #events }
            #(#items)*
            #api
        };
    }
}

/// A stable compiler lets a macro warn only by using something deprecated.
pub fn warning(at: Span, message: &str) -> TokenStream {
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

/// A declaration's attributes that hold for its hidden items too.
pub fn inherited(attributes: &[Attribute]) -> TokenStream {
    attributes_named(attributes, &["cfg", "allow", "warn", "deny"])
}

/// A declaration's `cfg`s, which hold for every item that it expands to.
pub fn conditions_of(attributes: &[Attribute]) -> TokenStream {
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
