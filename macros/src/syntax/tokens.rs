//! Small tools for reading tokens, and for saying what was probably meant.

use super::habits::checked_expression;
use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Expr, Token};

pub fn is_punct(token: &TokenTree, symbol: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol)
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

/// Whether the tokens begin with a `:` that is not half of a `::`.
pub fn starts_with_colon(tokens: &[TokenTree]) -> bool {
    match tokens {
        [TokenTree::Punct(colon), rest @ ..] if colon.as_char() == ':' => {
            colon.spacing() == Spacing::Alone || !rest.first().is_some_and(|next| is_punct(next, ':'))
        }
        _ => false,
    }
}

/// The tokens, without the invisible groups that `macro_rules!` puts around its arguments.
pub fn flatten(tokens: TokenStream) -> Vec<TokenTree> {
    let open = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => flatten(group.stream()),
        token => vec![token],
    };
    tokens.into_iter().flat_map(open).collect()
}

/// An identifier's text, without `r#`.
pub fn text_of(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// The tokens of an expression that ends at a comma. It need not be complete, so that an editor can work on it.
pub fn expression(input: ParseStream) -> syn::Result<TokenStream> {
    let ahead = input.fork();
    let is_whole = ahead.parse::<Expr>().is_ok() && (ahead.is_empty() || ahead.peek(Token![,]));
    let mut tokens = TokenStream::new();
    while if is_whole { input.cursor() != ahead.cursor() } else { !input.is_empty() && !input.peek(Token![,]) } {
        if input.peek(Token![;]) {
            return Err(input.error("separate these with `,`, not `;`"));
        }
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    if tokens.is_empty() { Err(input.error("expected an expression")) } else { checked_expression(tokens) }
}

/// The tokens before the next group in braces, and that group.
pub fn through_braces(input: ParseStream) -> syn::Result<Option<(TokenStream, Group)>> {
    let mut before = TokenStream::new();
    while !input.is_empty() {
        match input.parse()? {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => return Ok(Some((before, group))),
            token => before.extend([token]),
        }
    }
    Ok(None)
}

pub fn group_at(delimiter: Delimiter, tokens: TokenStream, at: Span) -> TokenTree {
    let mut group = Group::new(delimiter, tokens);
    group.set_span(at);
    group.into()
}

/// The group, with other tokens inside.
pub fn regrouped(group: &Group, tokens: TokenStream) -> TokenTree {
    group_at(group.delimiter(), tokens, group.span())
}

/// Parses all of `tokens`. An error at their end points at `end`, and leftovers get `hint`.
pub fn parse_all<T>(
    tokens: &[TokenTree],
    end: Span,
    hint: &str,
    parse: impl FnOnce(ParseStream) -> syn::Result<T>,
) -> syn::Result<T> {
    let group =
        group_at(Delimiter::Parenthesis, tokens.iter().cloned().collect(), tokens.last().map_or(end, TokenTree::span));
    let inside = |outer: ParseStream| {
        let input;
        syn::parenthesized!(input in outer);
        let value = parse(&input)?;
        if input.is_empty() { Ok(value) } else { Err(input.error(hint)) }
    };
    syn::parse::Parser::parse2(inside, group.into())
}

/// "; did you mean `x`?" for the candidate nearest to `name`, if one is near.
pub fn suggestion<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<String> {
    let name: Vec<char> = name.to_lowercase().chars().collect();
    let ranked = candidates.into_iter().map(|candidate| (edit_distance(&name, &candidate.to_lowercase()), candidate));
    let (distance, nearest) = ranked.min_by_key(|(distance, _)| *distance)?;
    (distance <= name.len().div_ceil(3).max(2) && distance < name.len()).then(|| format!("; did you mean `{nearest}`?"))
}

fn edit_distance(from: &[char], to: &str) -> usize {
    let mut row: Vec<usize> = (0..=from.len()).collect();
    for (done, letter) in to.chars().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], done + 1);
        for index in 0..from.len() {
            let best = (diagonal + usize::from(from[index] != letter)).min(row[index] + 1).min(row[index + 1] + 1);
            diagonal = std::mem::replace(&mut row[index + 1], best);
        }
    }
    row[from.len()]
}

/// Gathers errors that do not depend on each other.
#[derive(Default)]
pub struct Errors(Option<syn::Error>);

impl Errors {
    /// Adds an error, unless it says the same as an earlier one: that is the same mistake.
    pub fn push(&mut self, error: syn::Error) {
        match &mut self.0 {
            Some(all) if (&*all).into_iter().any(|known| known.to_string() == error.to_string()) => {}
            Some(all) => all.combine(error),
            None => self.0 = Some(error),
        }
    }

    pub fn take<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub fn finish(self) -> syn::Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}
