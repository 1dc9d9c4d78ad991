//! A fragment as a macro that hands its definition to the compiler, and the call that asks for it.

use super::{conditions_of, erroneous_type};
use crate::fragments::Missing;
use crate::syntax::tokens::{is_punct, is_word, regrouped, text_of};
use crate::syntax::{Declaration, Definition, Invocation};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::hash::{DefaultHasher, Hash, Hasher};
use syn::Visibility;

/// The tokens, with each `crate::` path meaning this crate wherever the macro is used.
fn anchored(tokens: TokenStream) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let anchor = |(index, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) => regrouped(group, anchored(group.stream())).into(),
        _ if is_word(token, "crate") && tokens.get(index + 1).is_some_and(|next| is_punct(next, ':')) => {
            quote::quote_spanned!(token.span()=> $#token)
        }
        _ => token.into_token_stream(),
    };
    tokens.iter().enumerate().map(anchor).collect()
}

/// A fragment with a mistake hands over no definition. An erroneous type of its name stands in for its matchers.
pub fn fragment(runtime: &TokenTree, definition: &Definition, mistake: Option<syn::Error>) -> TokenStream {
    let Definition { attributes, visibility, name, parameters, body } = definition;
    // An exported macro lies at the crate's root, where two fragments of one name must not meet.
    let mut hasher = DefaultHasher::new();
    format!("{:?} {body}", name.span()).hash(&mut hasher);
    let unique = Ident::new(&format!("__matchregex_{}_{:x}", text_of(name), hasher.finish()), Span::call_site());
    let export = matches!(visibility, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    let handed_over = mistake.is_none().then(|| anchored(quote!(#name #(#parameters)* #body)));
    let errors = mistake.map(|errors| erroneous_type(runtime, visibility, name, &errors));
    let (misuse, doc) = match &parameters[..] {
        [] => (
            format!("`{name}` is a group of rules: write `use {name};` in a `matchregex!`"),
            format!(" A group of rules, which a set takes in with `use {name};`."),
        ),
        _ => (
            format!("`{name}!` is a fragment: use it inside the `pattern` of a `matchregex!`"),
            format!(" A pattern fragment, used as `{name}!{}`.", quote!(#(#parameters)*)),
        ),
    };
    let conditions = conditions_of(attributes);
    quote! {
        #errors
        #conditions
        #[doc(hidden)]
        #export
        macro_rules! #unique {
            (@matchregex $runtime:tt $($rest:tt)*) => {
                $runtime::__private::expand! { $runtime; @ { #handed_over } $($rest)* }
            };
            ($($other:tt)*) => { ::core::compile_error!(#misuse) };
        }
        #(#attributes)*
        #[doc = ""]
        #[doc = #doc]
        #[doc(inline)]
        #[allow(unused_imports)]
        #visibility use #unique as #name;
    }
}

/// Calls the fragment's macro, which calls the compiler again with its definition in front.
pub fn fetch_fragment(
    invocation: &Invocation,
    declaration: &Declaration,
    Missing { path, key }: &Missing,
) -> TokenStream {
    let (runtime, Declaration { attributes, visibility, name, body, .. }) = (&invocation.runtime, declaration);
    let known = invocation.fragments.iter().map(|(definition, key)| quote!(@ #definition #key));
    let conditions = conditions_of(attributes);
    quote!(#conditions #path! { @matchregex #runtime #key #(#known)* #(#attributes)* #visibility struct #name #body })
}
