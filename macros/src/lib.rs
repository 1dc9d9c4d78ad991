//! The pattern compiler behind the `matchregex` crate. Use it through that crate.
#![forbid(unsafe_code)]

mod automaton;
mod check;
mod emit;
mod fragments;
#[cfg(test)]
mod fuzzing;
mod machine;
mod store;
mod syntax;
mod text;

use fragments::Inlining;
use proc_macro2::TokenStream;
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

fn expand_matchers(input: TokenStream) -> TokenStream {
    let invocation = match Invocation::parse(input) {
        Ok(invocation) => invocation,
        Err(error) => return error.into_compile_error(),
    };
    let expand = |declaration| {
        compile(&invocation, declaration).unwrap_or_else(|error| emit::stub(&invocation.runtime, declaration, &error))
    };
    invocation.declarations.iter().map(expand).collect()
}

fn compile(invocation: &Invocation, declaration: &Declaration) -> syn::Result<TokenStream> {
    let syntax = syntax::Matcher::parse(declaration)?;
    let mut syntax = match fragments::inline(syntax, &invocation.fragments)? {
        Inlining::Done(syntax) => syntax,
        Inlining::Needs(fragment) => return Ok(emit::fetch_fragment(invocation, declaration, &fragment)),
        Inlining::Broken(fragment) => return Ok(emit::stand_in(declaration, &fragment)),
    };
    text::lower(&mut syntax)?;
    let matcher = check::check(&syntax)?;
    let machine = machine::Machine::new(&matcher)?;
    let layout = store::choose(&matcher, &machine);
    Ok(emit::matcher(&invocation.runtime, declaration, &matcher, &machine, &layout))
}

fn expand_fragments(input: TokenStream) -> TokenStream {
    let (runtime, definitions) = match syntax::Definition::parse_all(input) {
        Ok(invocation) => invocation,
        Err(error) => return error.into_compile_error(),
    };
    definitions.iter().map(|it| emit::fragment(&runtime, it, syntax::Fragment::parse(it).err())).collect()
}
