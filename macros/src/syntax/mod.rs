//! Tokens in, syntax out. Nothing here knows what a name refers to.

mod after_match;
mod clauses;
mod declaration;
mod fragment;
mod habits;
mod input;
mod output;
mod over;
mod pattern;
mod size;
mod span;
pub mod tokens;

pub use after_match::{AfterMatch, End};
pub use clauses::{Clauses, Guard, IfNone, Let, Matcher, Predicate, Start};
pub use declaration::Declaration;
pub use fragment::{Definition, Fragment};
pub use input::{Field, Input, Shape};
pub use output::{Output, OutputStruct};
pub use pattern::{Arrow, Name, Node};
pub use span::{Length, TimeSpan, unit_nanos};

use proc_macro2::{Group, TokenStream, TokenTree};
use syn::Token;
use syn::parse::{ParseStream, Parser};

/// One call of the macro.
pub struct Invocation {
    /// The path of the runtime crate.
    pub runtime: TokenTree,
    /// The definitions of the fragments in use, each with its key, as their macros have handed them over.
    pub fragments: Vec<(Group, syn::LitStr)>,
    pub declarations: Vec<Declaration>,
}

impl Invocation {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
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
