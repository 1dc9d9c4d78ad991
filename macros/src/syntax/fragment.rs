//! A fragment's definition.

use super::clauses::Clauses;
use super::tokens::{check_size, is_word};
use super::{Guard, Node, Predicate};
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Error, Token, Visibility, parenthesized};

pub struct Fragment {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    pub parameters: Vec<Ident>,
    pub body: Group,
    /// Still tokens, since a count or a span may be a parameter.
    pattern: Vec<TokenTree>,
    pub predicates: Vec<Predicate>,
    pub guards: Vec<Guard>,
}

impl Parse for Fragment {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (attributes, visibility, name) =
            (input.call(Attribute::parse_outer)?, input.parse()?, input.parse::<Ident>()?);
        let form = || Error::new(name.span(), "a fragment is written `name(x, y) { pattern: …; predicates: { … }; }`");
        if !input.peek(syn::token::Paren) {
            return Err(form());
        }
        let content;
        parenthesized!(content in input);
        let parameters = content.parse_terminated(Ident::parse, Token![,])?.into_iter().collect();
        let body = input.parse::<Group>().ok().filter(|body| body.delimiter() == Delimiter::Brace).ok_or_else(form)?;
        let clauses = Clauses::split(&body)?;
        let allowed = ["pattern", "predicates", "require", "halt"];
        if let Some(other) = clauses.0.iter().find(|clause| !allowed.iter().any(|name| clause.name == name)) {
            let message = format!(
                "a fragment has only `pattern`, `predicates`, `require` and `halt`; `{}` belongs in the matcher",
                other.name
            );
            return Err(Error::new(other.name.span(), message));
        }
        let pattern = clauses.required("pattern", &name, "rise+ drop")?.value.clone();
        let (predicates, guards) = (clauses.predicates()?, clauses.guards());
        Ok(Self { attributes, visibility, name, parameters, body, pattern, predicates, guards })
    }
}

impl Fragment {
    /// The body of `fragment!`. Patterns are tried out here, so that a mistake shows before any use.
    pub fn parse_all(tokens: TokenStream) -> syn::Result<Vec<Self>> {
        check_size(&tokens)?;
        let all = |input: ParseStream| {
            let mut fragments = Vec::new();
            while !input.is_empty() {
                let fragment: Self = input.parse()?;
                fragment.pattern(0, &|_, is_span| Some(if is_span { quote!(1 s) } else { quote!(1) })).or_else(
                    |error| {
                        // The stand-in can reverse the bounds of a count, which its real value may not.
                        if error.to_string().contains("reversed") { Ok(Node::Step(None)) } else { Err(error) }
                    },
                )?;
                fragments.push(fragment);
            }
            Ok(fragments)
        };
        all.parse2(tokens)
    }

    /// The pattern for one use. `argument` gives a parameter's value where it stands for a span or a count.
    pub fn pattern(&self, scope: usize, argument: &dyn Fn(&Ident, bool) -> Option<TokenStream>) -> syn::Result<Node> {
        let tokens = self.fill_in(self.pattern.iter().cloned().collect(), false, argument);
        Node::parse(&tokens.into_iter().collect::<Vec<_>>(), Span::call_site(), scope)
    }

    fn fill_in(
        &self,
        tokens: TokenStream,
        is_count: bool,
        argument: &dyn Fn(&Ident, bool) -> Option<TokenStream>,
    ) -> TokenStream {
        let mut is_span = false;
        let fill = |token: TokenTree| {
            let follows_for = std::mem::replace(&mut is_span, is_word(&token, "for"));
            match &token {
                TokenTree::Ident(name) if (is_count || follows_for) && self.parameters.contains(name) => {
                    argument(name, follows_for).unwrap_or_else(|| token.into())
                }
                TokenTree::Group(group) => {
                    let inner = self.fill_in(group.stream(), group.delimiter() == Delimiter::Brace, argument);
                    let mut filled = Group::new(group.delimiter(), inner);
                    filled.set_span(group.span());
                    TokenTree::from(filled).into()
                }
                _ => token.into(),
            }
        };
        tokens.into_iter().map(fill).collect()
    }
}
