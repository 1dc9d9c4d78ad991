//! The pattern compiler behind the `matchregex` crate. Use it through that crate.
#![forbid(unsafe_code)]

mod automaton;
mod check;
mod emit;
mod fragments;
#[cfg(test)]
mod fuzzing;
mod machine;
mod rules;
mod store;
mod syntax;
mod text;

use fragments::Inlining;
use proc_macro2::{TokenStream, TokenTree};
use syntax::{Declaration, Invocation};

/// The body of `matchregex!`, behind a `$crate;` and the fragments fetched so far.
#[doc(hidden)]
#[proc_macro]
pub fn expand(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand_matchers(input.into()).into()
}

/// The body of `fragment!`, behind a `$crate`.
#[doc(hidden)]
#[proc_macro]
pub fn define_fragments(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand_fragments(input.into()).into()
}

/// The body of `rules!`, behind a `$crate`.
#[doc(hidden)]
#[proc_macro]
pub fn define_rules(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand_definitions(input.into(), rules::check_group).into()
}

fn expand_matchers(input: TokenStream) -> TokenStream {
    let invocation = match Invocation::parse(input) {
        Ok(invocation) => invocation,
        Err(error) => return error.into_compile_error(),
    };
    let expand = |declaration| {
        let is_set = rules::is_set(declaration);
        let stand_in = match if is_set { rules::compile } else { compile }(&invocation, declaration) {
            Ok(Inlining::Done(code)) => return code,
            Ok(Inlining::Needs(fragment)) => return emit::fetch_fragment(&invocation, declaration, &fragment),
            Ok(Inlining::Broken(fragment)) => emit::stand_in(declaration, &fragment),
            Err(error) => emit::stub(&invocation.runtime, declaration, &error),
        };
        stand_in
            .into_iter()
            .chain(is_set.then(|| rules::stand_ins(&invocation, declaration)).into_iter().flatten())
            .collect()
    };
    invocation.declarations.iter().map(expand).collect()
}

fn compile(invocation: &Invocation, declaration: &Declaration) -> syn::Result<Inlining<TokenStream>> {
    let syntax = syntax::Matcher::parse(declaration)?;
    fragments::inline(syntax, &invocation.fragments)?.try_map(|mut syntax| {
        text::lower(&mut syntax)?;
        generate(&invocation.runtime, declaration, &check::check(&syntax)?)
    })
}

fn generate(runtime: &TokenTree, declaration: &Declaration, matcher: &check::Matcher<'_>) -> syn::Result<TokenStream> {
    let machine = machine::Machine::new(matcher)?;
    let layout = store::choose(matcher, &machine);
    Ok(emit::matcher(runtime, declaration, matcher, &machine, &layout))
}

fn expand_fragments(input: TokenStream) -> TokenStream {
    expand_definitions(input, |definition| syntax::Fragment::parse(definition).map(drop))
}

fn expand_definitions(input: TokenStream, check: fn(&syntax::Definition) -> syn::Result<()>) -> TokenStream {
    let (runtime, definitions) = match syntax::Definition::parse_all(input) {
        Ok(invocation) => invocation,
        Err(error) => return error.into_compile_error(),
    };
    definitions.iter().map(|it| emit::fragment(&runtime, it, check(it).err())).collect()
}
