//! Spans of time: `30 s`, `10min`, or the name of a `Duration`.

use super::tokens::{flatten, is_punct};
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use std::fmt;
use syn::Lit;

const UNITS: [(&str, u128); 7] = [
    ("ns", 1),
    ("us", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("min", 60_000_000_000),
    ("h", 3_600_000_000_000),
    ("d", 86_400_000_000_000),
];

#[derive(Clone)]
pub struct TimeSpan {
    pub length: Length,
    pub at: Span,
    text: String,
}

#[derive(Clone)]
pub enum Length {
    Nanos(u128),
    /// An expression of type `Duration`, which may read params.
    Expression(TokenStream),
}

impl TimeSpan {
    /// A span that is all of `tokens`.
    pub fn parse(tokens: &[TokenTree], end: Span) -> syn::Result<Self> {
        let flat = flatten(tokens.iter().cloned().collect());
        if flat.first().is_some_and(|first| !matches!(first, TokenTree::Literal(_)) && !is_punct(first, '-')) {
            return Ok(Self::expression(tokens));
        }
        match Self::parse_prefix(&flat, end)? {
            (span, used) if used == flat.len() => Ok(span),
            (_, used) => Err(syn::Error::new(flat[used].span(), "a span is one number and one unit, such as `90 s`")),
        }
    }

    /// The literal or path at the start of `tokens`, and how many tokens it took.
    pub fn parse_prefix(tokens: &[TokenTree], end: Span) -> syn::Result<(Self, usize)> {
        const FORM: &str = "expected a span: a number and a unit (`30 s`), or a `Duration` param or constant";
        let literal = match tokens.first() {
            Some(TokenTree::Literal(literal)) => Lit::new(literal.clone()),
            Some(TokenTree::Ident(_)) => {
                let continues = |part: &&[TokenTree]| matches!(part, [a, b, TokenTree::Ident(_)] if is_punct(a, ':') && is_punct(b, ':'));
                let used = 1 + 3 * tokens[1..].chunks(3).take_while(continues).count();
                return Ok((Self::expression(&tokens[..used]), used));
            }
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis => {
                return Ok((Self::parse(&group.stream().into_iter().collect::<Vec<_>>(), group.span())?, 1));
            }
            other => return Err(syn::Error::new(other.map_or(end, TokenTree::span), FORM)),
        };
        let (digits, suffix) = match &literal {
            Lit::Int(number) => (number.base10_digits(), number.suffix()),
            Lit::Float(number) => (number.base10_digits(), number.suffix()),
            _ => return Err(syn::Error::new(literal.span(), FORM)),
        };
        let (unit, unit_at, used) = match tokens.get(1) {
            Some(TokenTree::Ident(unit)) if suffix.is_empty() => (unit.to_string(), unit.span(), 2),
            _ => (suffix.to_owned(), literal.span(), 1),
        };
        let Some(unit_nanos) = unit_nanos(&unit) else {
            return Err(syn::Error::new(unit_at, unknown_unit(digits, &unit)));
        };
        let too_long = || syn::Error::new(literal.span(), "this span is not a plain decimal that fits a `Duration`");
        let nanos =
            scale(digits, unit_nanos).filter(|nanos| nanos / 1_000_000_000 <= u64::MAX.into()).ok_or_else(too_long)?;
        Ok((Self { length: Length::Nanos(nanos), at: literal.span(), text: format!("{digits} {unit}") }, used))
    }

    pub fn expression(tokens: &[TokenTree]) -> Self {
        let stream: TokenStream = tokens.iter().cloned().collect();
        Self { text: stream.to_string(), length: Length::Expression(stream), at: tokens[0].span() }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        // Every crate's `$crate` prints alike, and spans have no other way to be compared.
        self.text == other.text && (!self.text.contains('$') || format!("{:?}", self.at) == format!("{:?}", other.at))
    }

    pub fn nanos(&self) -> Option<u128> {
        if let Length::Nanos(nanos) = self.length { Some(nanos) } else { None }
    }
}

impl fmt::Display for TimeSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub fn unit_nanos(unit: &str) -> Option<u128> {
    UNITS.iter().find(|(name, _)| *name == unit).map(|(_, nanos)| *nanos)
}

/// A decimal times `unit`, exactly.
fn scale(digits: &str, unit: u128) -> Option<u128> {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let divisor = 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
    Some(format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(unit)? / divisor)
}

fn unknown_unit(digits: &str, unit: &str) -> String {
    let lower = unit.to_lowercase();
    let spellings =
        [("mil", "ms"), ("mic", "us"), ("ms", "ms"), ("n", "ns"), ("s", "s"), ("m", "min"), ("h", "h"), ("d", "d")];
    match spellings.iter().find(|(start, _)| lower.starts_with(start)) {
        Some((_, meant)) => format!("unknown unit `{unit}`; write `{digits} {meant}`"),
        None => format!("a span needs a unit, as in `{digits} s`: `ns`, `us`, `ms`, `s`, `min`, `h` or `d`"),
    }
}
