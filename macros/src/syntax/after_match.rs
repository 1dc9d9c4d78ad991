//! The `after_match` clause.

use super::TimeSpan;
use super::clauses::Clause;
use super::tokens::{flatten, is_punct, is_word, suggestion};
use proc_macro2::{Delimiter, Ident, Span, TokenTree};
use syn::Error;

const POLICIES: [&str; 7] =
    ["skip_past_last", "skip_to_next", "skip_to_first", "skip_to_last", "skip_until", "skip_for", "no_skip"];

/// Which of the events under a label.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum End {
    First,
    Last,
}

pub enum AfterMatch {
    SkipPastLast,
    SkipToNext,
    SkipTo {
        /// A predicate's name, after those of the uses of fragments that it lies in.
        label: Vec<Ident>,
        end: End,
        /// If there is an `else`: whether it is `skip_past_last`.
        else_past_last: Option<bool>,
    },
    /// `skip_until(x)`, `skip_until(not x for span)`, or with no predicate `skip_for(span)`.
    SkipUntil(Option<Ident>, Option<TimeSpan>),
    NoSkip,
}

impl AfterMatch {
    pub(super) fn parse(clause: &Clause) -> syn::Result<(Self, Span)> {
        let tokens = flatten(clause.value.iter().cloned().collect());
        let (name, at) =
            tokens.first().map_or((String::new(), clause.name.span()), |first| (first.to_string(), first.span()));
        let (tokens, otherwise) =
            tokens.split_at(tokens.iter().position(|token| is_word(token, "else")).unwrap_or(tokens.len()));
        let argument = match tokens {
            [_] => Some(Vec::new()),
            [_, TokenTree::Group(group)] if group.delimiter() == Delimiter::Parenthesis => {
                Some(flatten(group.stream()))
            }
            _ => None,
        };
        let else_past_last = fallback(&name, otherwise)?;
        let skip_to = |label, end| dotted(label).map(|label| Self::SkipTo { label, end, else_past_last });
        let policy = match (&*name, argument.as_deref()) {
            ("skip_past_last", Some([])) => Some(Self::SkipPastLast),
            ("skip_to_next", Some([])) => Some(Self::SkipToNext),
            ("no_skip", Some([])) => Some(Self::NoSkip),
            ("skip_to_first", Some(label)) => skip_to(label, End::First),
            ("skip_to_last", Some(label)) => skip_to(label, End::Last),
            ("skip_for", Some(span @ [_, ..])) => Some(Self::SkipUntil(None, Some(TimeSpan::parse(span, at)?))),
            ("skip_until", Some([TokenTree::Ident(label)])) => Some(Self::SkipUntil(Some(label.clone()), None)),
            ("skip_until", Some([not, TokenTree::Ident(label), r#for, span @ ..]))
                if is_word(not, "not") && is_word(r#for, "for") =>
            {
                Some(Self::SkipUntil(Some(label.clone()), Some(TimeSpan::parse(span, r#for.span())?)))
            }
            _ => None,
        };
        policy.map(|policy| (policy, at)).ok_or_else(|| {
            let all = "`after_match` is `skip_past_last`, `skip_to_next`, `skip_to_first(x)`, `skip_to_last(x)`, \
                       `skip_until(x)`, `skip_until(not x for 60 s)`, `skip_for(60 s)` or `no_skip`";
            let hint = suggestion(&name, POLICIES).filter(|_| !POLICIES.contains(&&*name));
            Error::new(at, format!("{all}{}", hint.unwrap_or_default()))
        })
    }
}

/// Reads `else skip_past_last`, `else skip_to_next` or nothing.
fn fallback(policy: &str, tokens: &[TokenTree]) -> syn::Result<Option<bool>> {
    match tokens {
        [] => Ok(None),
        [word, ..] if !matches!(policy, "skip_to_first" | "skip_to_last") => {
            Err(Error::new(word.span(), "only `skip_to_first(x)` and `skip_to_last(x)` take an `else`"))
        }
        [_, fallback] if is_word(fallback, "skip_past_last") => Ok(Some(true)),
        [_, fallback] if is_word(fallback, "skip_to_next") => Ok(Some(false)),
        [word, ..] => Err(Error::new(word.span(), "write `else skip_past_last` or `else skip_to_next`")),
    }
}

/// The names in `a.b.c`.
fn dotted(tokens: &[TokenTree]) -> Option<Vec<Ident>> {
    let name = |part: &[TokenTree]| if let [TokenTree::Ident(name)] = part { Some(name.clone()) } else { None };
    tokens.split(|token| is_punct(token, '.')).map(name).collect()
}
