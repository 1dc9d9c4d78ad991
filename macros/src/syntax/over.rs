//! Makes `Over(1 h, …)` a Rust expression, by joining the number and its unit into one literal.

use super::tokens::{flatten, is_punct, is_word, regrouped};
use proc_macro2::{Literal, TokenStream, TokenTree};

pub fn join_spans(tokens: TokenStream) -> TokenStream {
    let mut is_window = false;
    let join = |token: TokenTree| match (std::mem::replace(&mut is_window, is_word(&token, "Over")), &token) {
        (true, TokenTree::Group(arguments)) => regrouped(arguments, join_spans(join_first(arguments.stream()))),
        (false, TokenTree::Group(group)) if mentions_over(group.stream()) => {
            regrouped(group, join_spans(group.stream()))
        }
        _ => token,
    };
    tokens.into_iter().map(join).collect()
}

/// Other groups stay as they are, with the places of both their brackets.
fn mentions_over(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match &token {
        TokenTree::Group(group) => mentions_over(group.stream()),
        _ => is_word(&token, "Over"),
    })
}

fn join_first(arguments: TokenStream) -> TokenStream {
    let tokens: Vec<_> = arguments.clone().into_iter().collect();
    let (first, rest) = tokens.split_at(tokens.iter().position(|token| is_punct(token, ',')).unwrap_or(tokens.len()));
    let [TokenTree::Literal(number), TokenTree::Ident(unit)] = &flatten(first.iter().cloned().collect())[..] else {
        return arguments;
    };
    let is_plain = number.to_string().chars().all(|digit| digit.is_ascii_digit() || "._".contains(digit));
    // `1e` and `0b` would begin another kind of number.
    let is_suffix =
        unit.to_string().chars().all(char::is_alphabetic) && !unit.to_string().starts_with(['e', 'E', 'b', 'o', 'x']);
    let Some(Ok(mut joined)) = (is_plain && is_suffix).then(|| format!("{number}{unit}").parse::<Literal>()) else {
        return arguments;
    };
    joined.set_span(number.span());
    std::iter::once(joined.into()).chain(rest.iter().cloned()).collect::<Vec<TokenTree>>().into_iter().collect()
}
