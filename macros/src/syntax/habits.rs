//! What people bring along from SPL, Siddhi and SQL, and what to write instead.

use super::tokens::{flatten, is_punct, is_word};
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use syn::Error;

/// What to write instead, if `tokens` begin with something from another pattern language.
pub fn in_pattern(tokens: &[TokenTree]) -> Option<&'static str> {
    const CONDITION: &str = "a step's condition goes in `predicates: { name = … };`, and the pattern uses the name";
    Some(match tokens {
        [word, TokenTree::Group(list), ..]
            if word.to_string().eq_ignore_ascii_case("permute")
                && list.stream().into_iter().any(|it| is_punct(&it, ',')) =>
        {
            "any order is `(a & b & c)`"
        }
        [word, TokenTree::Literal(_), ..] if word.to_string().eq_ignore_ascii_case("within") => {
            "`within` is a clause of its own: end the pattern with `;` and write `within: 10 min;`"
        }
        [TokenTree::Ident(_), TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Bracket => CONDITION,
        [word, ..] if is_word(word, "not") => {
            "`not` stands between arrows: `a -> not x -> b`, or `a -> not x for 30 s`"
        }
        [word, ..] if is_word(word, "as") => {
            "only a use of a fragment takes a name, as in `(peak!(price) as left)`; a step's label is its predicate's name"
        }
        [word, ..] if is_word(word, "for") => {
            "`for` ends a silence, as in `a -> not x for 30 s`; for a window, use `within: 30 s;`"
        }
        [TokenTree::Literal(_), ..] => "a number cannot stand here; a count is written `a{3}`",
        [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Bracket => CONDITION,
        [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Brace => {
            "a count follows one step or group, as in `a{3}` or `(a+){3}`"
        }
        [TokenTree::Punct(punct), ..] => match punct.as_char() {
            ',' => "steps are not separated by commas: `a b` is `b` right after `a`, and `a -> b` is `b` later",
            '<' => "a count is written in braces: `a{2,5}` in a row, or `-> a{2,5}` with other events between",
            '=' | '>' => {
                "a pattern has only names: define `name = condition` in `predicates`, and read the event as `name.attribute`"
            }
            '&' => "`&` needs its own parentheses: `(a & b)` is both, in any order",
            '!' => "to forbid an event, write `-> not x ->`; for one event that is not `x`, define a predicate",
            '^' => {
                "patterns have no anchors; `Over(2, Count()) == 1` in a predicate is true only for a partition's first event"
            }
            '$' => "patterns have no anchors, and nothing can test for a partition's last event",
            '*' | '+' | '?' => "a repeat follows one step or group, as in `a+` or `(a+)?`",
            '-' | '~' => "the arrows are `->` and `~>`, each followed by a step",
            _ => return None,
        },
        _ => return None,
    })
}

/// Refuses an expression that is not Rust for a known reason. Any other passes, as it may only be half typed.
pub fn checked_expression(tokens: TokenStream) -> syn::Result<TokenStream> {
    match syn::parse2::<syn::Expr>(tokens.clone()).err().and_then(|_| in_expression(tokens.clone())) {
        Some(error) => Err(error),
        None => Ok(tokens),
    }
}

fn in_expression(tokens: TokenStream) -> Option<Error> {
    let tokens = flatten(tokens);
    let has = |words: &[&str]| tokens.iter().any(|token| words.iter().any(|word| is_word(token, word)));
    tokens.iter().enumerate().find_map(|(index, token)| {
        let (previous, next) = (tokens[..index].last(), tokens.get(index + 1));
        let word = match token {
            TokenTree::Group(group) => return in_expression(group.stream()),
            _ if previous.is_some_and(|previous| is_punct(previous, '.')) => return None,
            TokenTree::Punct(sign) if sign.as_char() == '=' => {
                let name @ TokenTree::Ident(_) = previous? else { return None };
                let is_alone = sign.spacing() == Spacing::Alone && index > 1 && !has(&["let"]);
                let operand = &tokens[index.saturating_sub(2)];
                let advice = format!("expected `,` before `{name}`, to end the entry before it");
                return (is_alone && !matches!(operand, TokenTree::Punct(_))).then(|| Error::new(name.span(), advice));
            }
            _ => token.to_string().to_lowercase(),
        };
        let advice = match (&*word, previous, next?) {
            ("and", Some(_), _) => "write `&&`, not `and`",
            ("or", Some(_), _) => "write `||`, not `or`",
            ("not", ..) => "write `!(…)`, not `not`",
            ("between", Some(_), _) => "write `(low..=high).contains(&x)`, not `between`",
            ("in", Some(_), _) if !has(&["for"]) => "write `matches!(x, 1 | 2)` or `list.contains(&x)`, not `in`",
            ("is", Some(_), _) => "write `x.is_none()` or `x.is_some()`, not `is`",
            ("like", Some(_), _) => "write `x.starts_with(…)`, `x.ends_with(…)` or `x.contains(…)`, not `like`",
            ("<", _, next) if is_punct(next, '>') => "write `!=`, not `<>`",
            ("count", _, TokenTree::Group(all)) if all.stream().to_string() == "*" => "write `Count()`",
            _ => return None,
        };
        Some(Error::new(token.span(), advice))
    })
}
