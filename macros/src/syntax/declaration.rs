//! What stands around a matcher's body.

use super::tokens::{flatten, is_punct, is_word, through_braces};
use proc_macro2::{Group, Ident, TokenTree};
use syn::parse::ParseStream;
use syn::{Attribute, Error, Token, Visibility};

const FORM: &str = "a matcher is written `struct Name { input: …; pattern: …; output: …; }`";

/// A matcher whose body is still tokens, so that a mistake in one leaves the others standing.
pub struct Declaration {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    pub body: Group,
    /// What is wrong before the body.
    pub mistake: Option<Error>,
}

impl Declaration {
    /// Fails only if there is no name and body to be found.
    pub fn parse(input: ParseStream) -> syn::Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let start = input.span();
        let (header, body) = through_braces(input)?.ok_or_else(|| Error::new(start, FORM))?;
        input.parse::<Option<Token![;]>>()?;
        let (name, mistake) = match &flatten(header)[..] {
            [keyword, TokenTree::Ident(name), rest @ ..] if is_word(keyword, "struct") => {
                let generic = "a matcher cannot be generic; write a borrowed input as `input: Line<'_> { … };`";
                let message = |next| if is_punct(next, '<') { generic } else { FORM };
                (name.clone(), rest.first().map(|next| Error::new(next.span(), message(next))))
            }
            [TokenTree::Ident(name)] | [TokenTree::Ident(_), TokenTree::Ident(name)] => {
                (name.clone(), Some(Error::new(start, FORM)))
            }
            _ => return Err(Error::new(start, FORM)),
        };
        let name = syn::parse2(TokenTree::from(name).into()).map_err(|error| Error::new(error.span(), FORM))?;
        let mistake = mistake.or_else(|| attributes.iter().find(|it| it.path().is_ident("derive")).map(derive_error));
        Ok(Self { attributes, visibility, name, body, mistake })
    }
}

fn derive_error(derive: &Attribute) -> Error {
    let message = "a matcher is `Debug`, `Clone` and `Default` already, wherever it can be; to derive for its output, \
                   write `output: #[derive(…)] struct …`";
    Error::new_spanned(derive, message)
}
