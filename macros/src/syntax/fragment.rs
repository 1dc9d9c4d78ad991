//! A fragment's definition.

use super::clauses::Clauses;
use super::tokens::{flatten, group_at, is_punct, is_word, regrouped, through_braces};
use super::{Guard, Node, Predicate};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Error, Token, Visibility};

const FORM: &str = "a fragment is written `name(x, y) { pattern: …; predicates: { … }; }`";

/// A fragment that is still tokens, so that a mistake in one leaves the others standing.
pub struct Definition {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    /// What stands between the name and the body.
    pub parameters: Vec<TokenTree>,
    pub body: Group,
}

pub struct Fragment {
    pub name: Ident,
    pub parameters: Vec<Ident>,
    /// Still tokens, since a count or a span may be a parameter.
    pattern: Vec<TokenTree>,
    pub predicates: Vec<Predicate>,
    pub guards: Vec<Guard>,
}

impl Parse for Definition {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let name: Ident = input.parse().map_err(|error| Error::new(error.span(), FORM))?;
        let (parameters, body) = through_braces(input)?.ok_or_else(|| Error::new(name.span(), FORM))?;
        input.parse::<Option<Token![;]>>()?;
        Ok(Self { attributes, visibility, name, parameters: flatten(parameters), body })
    }
}

impl Definition {
    /// The path of the runtime crate, and the body of `fragment!`.
    pub fn parse_all(tokens: TokenStream) -> syn::Result<(TokenTree, Vec<Self>)> {
        let all = |input: ParseStream| {
            let runtime = input.parse()?;
            Ok((
                runtime,
                std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect::<syn::Result<_>>()?,
            ))
        };
        all.parse2(tokens)
    }

    fn parameter_names(&self) -> syn::Result<Vec<Ident>> {
        let tokens = match &self.parameters[..] {
            [TokenTree::Group(list)] if list.delimiter() == Delimiter::Parenthesis => flatten(list.stream()),
            _ => return Err(Error::new(self.name.span(), FORM)),
        };
        let mut names = Vec::new();
        for parameter in tokens.split(|token| is_punct(token, ',')) {
            match parameter {
                [] => {}
                [TokenTree::Ident(name)] if names.contains(name) => {
                    return Err(Error::new(name.span(), format!("there is already a parameter named `{name}`")));
                }
                [TokenTree::Ident(name)] => names.push(name.clone()),
                [first, ..] => {
                    let message = "a fragment's parameters are plain names with no type, as in `peak(x, limit)`";
                    return Err(Error::new(first.span(), message));
                }
            }
        }
        Ok(names)
    }
}

impl Fragment {
    pub fn parse(definition: &Definition) -> syn::Result<Self> {
        let (name, parameters) = (definition.name.clone(), definition.parameter_names()?);
        let clauses = Clauses::split(&definition.body)?;
        let allowed = ["pattern", "predicates", "require", "halt"];
        if let Some(other) = clauses.0.iter().find(|clause| !allowed.iter().any(|name| clause.name == name)) {
            let message = format!(
                "a fragment has only `pattern`, `predicates`, `require` and `halt`; `{}` belongs in the matcher",
                other.name
            );
            return Err(Error::new(other.name.span(), message));
        }
        let pattern = clauses.required("pattern", &name, "rise+ drop")?.value.clone();
        let fragment = Self { name, parameters, pattern, predicates: clauses.predicates()?, guards: clauses.guards()? };
        // The pattern is tried out with stand-ins, so that a mistake shows before any use.
        fragment.pattern(0, &|_, place| match place {
            Place::Least => quote!(0),
            Place::Most => quote!(4_294_967_295),
            Place::Span => quote!(1 s),
        })?;
        Ok(fragment)
    }

    /// The pattern for one use. `argument` gives a parameter's value where it stands for a span or a count.
    pub fn pattern(&self, scope: usize, argument: &dyn Fn(&Ident, Place) -> TokenStream) -> syn::Result<Node> {
        Node::parse(&self.fill_in(self.pattern.clone(), None, argument), self.name.span(), scope)
    }

    fn fill_in(
        &self,
        tokens: Vec<TokenTree>,
        mut within: Option<Place>,
        argument: &dyn Fn(&Ident, Place) -> TokenStream,
    ) -> Vec<TokenTree> {
        let mut filled: Vec<TokenTree> = Vec::new();
        for token in tokens {
            let previous = filled.last();
            if within == Some(Place::Least) && is_punct(&token, ',') {
                within = Some(Place::Most);
            }
            let place = within.or(previous.filter(|previous| is_word(previous, "for")).map(|_| Place::Span));
            filled.push(match (&token, place) {
                // A field, a method, or the arguments of another fragment, which reads them in this one's scope.
                (TokenTree::Ident(_), _) if previous.is_some_and(|it| is_punct(it, '.')) => token,
                (TokenTree::Group(_), None) if previous.is_some_and(|it| is_punct(it, '!')) => token,
                (TokenTree::Ident(name), Some(place)) if self.parameters.contains(name) => {
                    group_at(Delimiter::None, argument(name, place), name.span())
                }
                (TokenTree::Group(group), _) => {
                    let place = place.or((group.delimiter() == Delimiter::Brace).then_some(Place::Least));
                    regrouped(
                        group,
                        self.fill_in(group.stream().into_iter().collect(), place, argument).into_iter().collect(),
                    )
                }
                _ => token,
            });
        }
        filled
    }
}

/// What a parameter can stand for in a pattern, besides a predicate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Least,
    Most,
    Span,
}
