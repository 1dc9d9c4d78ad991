//! Tokens in, syntax out. Nothing here knows what a name refers to.

mod clauses;
mod fragment;
mod input;
mod output;
mod pattern;
mod span;
pub mod tokens;

pub use clauses::{AfterMatch, Guard, Let, Matcher, Predicate, Start};
pub use fragment::Fragment;
pub use input::{Field, Input, Shape};
pub use output::{Output, OutputStruct};
pub use pattern::{Arrow, Name, Node};
pub use span::{Length, TimeSpan};

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Token, Visibility};

/// One call of the macro.
pub struct Invocation {
    /// The path of the runtime crate.
    pub runtime: TokenTree,
    /// The definitions of the fragments in use, each with its key, as their macros have handed them over.
    pub fragments: Vec<(Group, syn::LitStr)>,
    pub declarations: Vec<Declaration>,
}

/// A matcher whose body is still tokens, so that a mistake in one leaves the others standing.
pub struct Declaration {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    pub body: Group,
}

impl Invocation {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        tokens::check_size(&tokens)?;
        let parse = |input: ParseStream| {
            let runtime = input.parse()?;
            input.parse::<Token![;]>()?;
            let (mut fragments, mut declarations) = (Vec::new(), Vec::new());
            while input.parse::<Option<Token![@]>>()?.is_some() {
                fragments.push((input.parse()?, input.parse()?));
            }
            while !input.is_empty() {
                declarations.push(Declaration::parse(input)?);
            }
            Ok(Self { runtime, fragments, declarations })
        };
        parse.parse2(tokens)
    }
}

impl Declaration {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        const FORM: &str = "expected a matcher: `struct Name { input: …; pattern: …; output: …; }`";
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let with_form = |error: syn::Error| syn::Error::new(error.span(), FORM);
        input.parse::<Token![struct]>().map_err(with_form)?;
        let name = input.parse().map_err(with_form)?;
        if input.peek(Token![<]) {
            return Err(input.error("a matcher cannot be generic; write a borrowed input as `Line<'_>`"));
        }
        let body = match input.parse().map_err(with_form)? {
            TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => body,
            other => return Err(syn::Error::new(other.span(), FORM)),
        };
        input.parse::<Option<Token![;]>>()?;
        Ok(Self { attributes, visibility, name, body })
    }
}
