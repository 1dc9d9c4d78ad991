//! A matcher's body: its clauses, in any order.

use super::habits::checked_expression;
use super::tokens::{Errors, expression, flatten, is_punct, is_word, parse_all, starts_with_colon, suggestion};
use super::{AfterMatch, Declaration, Field, Input, Name, Node, Output, TimeSpan};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, LitBool, LitInt, Token, braced};

const CLAUSES: [&str; 20] = [
    "input",
    "params",
    "partition_by",
    "time",
    "clock",
    "pattern",
    "predicates",
    "output",
    "within",
    "max_gap",
    "require",
    "halt",
    "start",
    "after_match",
    "matching",
    "rows",
    "forward_unmatched",
    "forward_partial",
    "flush_on_punct",
    "recent",
];

/// What other engines call our clauses.
const FOREIGN_CLAUSES: [(&str, &str); 8] = [
    ("partitionBy", "partition_by"),
    ("partition", "partition_by"),
    ("key", "partition_by"),
    ("define", "predicates"),
    ("select", "output"),
    ("measures", "output"),
    ("window", "within"),
    ("order_by", "time"),
];

const MAX_RECENT: usize = 10_000;

pub struct Matcher {
    pub input: Input,
    pub lets: Vec<Let>,
    pub params: Vec<Field>,
    pub partition_by: Vec<Ident>,
    /// For each part of the key, if it says.
    pub if_none: Vec<Option<IfNone>>,
    /// The attribute, and its unit.
    pub time: Option<(Ident, Option<Ident>)>,
    pub pattern: Node,
    pub pattern_at: Span,
    pub predicates: Vec<Predicate>,
    pub guards: Vec<Guard>,
    pub output: Output,
    pub within: Option<TimeSpan>,
    pub max_gap: Option<TimeSpan>,
    pub start: Start,
    pub after_match: Option<(AfterMatch, Span)>,
    /// The options that are on, each with the place that says so.
    pub greedy: Option<Span>,
    /// `None` without a key, where it would change nothing.
    pub clock_per_key: Option<Span>,
    pub each_row: Option<Span>,
    pub forward_unmatched: Option<Span>,
    pub forward_partial: Option<Span>,
    pub flush_on_punct: Option<Span>,
    pub recent: usize,
    /// The matcher's own scope, then one for each use of a fragment.
    pub scopes: Vec<crate::fragments::Scope>,
}

/// What becomes of an event for which a part of the key is `None`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfNone {
    /// `pid?`
    NoPartition,
    /// `pid | None`
    Shared,
}

pub struct Let {
    pub field: Field,
    pub value: TokenStream,
}

#[derive(Clone)]
pub struct Predicate {
    pub name: Name,
    pub body: TokenStream,
}

/// A `halt` or `require` clause.
#[derive(Clone)]
pub struct Guard {
    pub halts_if: bool,
    pub body: TokenStream,
    pub scope: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Always,
    WhenIdle,
    Once,
}

/// A clause's name, and the tokens between its `:` and its `;`.
pub struct Clause {
    pub name: Ident,
    pub value: Vec<TokenTree>,
}

/// The clauses of a matcher or fragment, of which only `let`, `halt` and `require` may repeat.
pub struct Clauses(pub Vec<Clause>);

impl Clauses {
    pub fn split(body: &Group) -> syn::Result<Self> {
        super::size::check_size(body.stream(), false)?;
        let tokens: Vec<_> = super::over::join_spans(body.stream()).into_iter().collect();
        let mut clauses: Vec<Clause> = Vec::new();
        for tokens in tokens.split(|token| is_punct(token, ';')).filter(|tokens| !tokens.is_empty()) {
            let clause = Clause::parse(tokens)?;
            let may_repeat = ["let", "halt", "require"].iter().any(|name| clause.name == name);
            if !may_repeat && clauses.iter().any(|earlier| earlier.name == clause.name) {
                return Err(Error::new(clause.name.span(), format!("`{}` is given twice; keep one", clause.name)));
            }
            clauses.push(clause);
        }
        Ok(Self(clauses))
    }

    pub fn get(&self, name: &str) -> Option<&Clause> {
        self.0.iter().find(|clause| clause.name == name)
    }

    pub fn required(&self, name: &str, owner: &Ident, example: &str) -> syn::Result<&Clause> {
        self.get(name).ok_or_else(|| {
            Error::new(owner.span(), format!("`{owner}` has no `{name}` clause; add one, such as `{name}: {example};`"))
        })
    }

    pub fn predicates(&self) -> syn::Result<Vec<Predicate>> {
        let list = |input: ParseStream| {
            if !input.peek(syn::token::Brace) {
                return Err(input.error("predicates stand in braces: `predicates: { name = condition, … };`"));
            }
            let content;
            braced!(content in input);
            Ok(content.parse_terminated(predicate, Token![,])?.into_iter().collect())
        };
        self.get("predicates").map_or(Ok(Vec::new()), |clause| clause.parse_with(list))
    }

    pub fn guards(&self) -> syn::Result<Vec<Guard>> {
        let guard = |Clause { name, value }: &Clause| {
            Ok(Guard { halts_if: name == "halt", body: checked_expression(value.iter().cloned().collect())?, scope: 0 })
        };
        self.0.iter().filter(|clause| clause.name == "halt" || clause.name == "require").map(guard).collect()
    }
}

impl Clause {
    fn parse(tokens: &[TokenTree]) -> syn::Result<Self> {
        let (name, value) = match tokens {
            [TokenTree::Ident(name), value @ ..] if name == "let" => (name, value),
            [TokenTree::Ident(name), ..] if !CLAUSES.iter().any(|known| name == known) => {
                return Err(unknown_clause(name));
            }
            [TokenTree::Ident(name), colon, value @ ..] if is_punct(colon, ':') => (name, value),
            [TokenTree::Ident(name), ..] => {
                return Err(Error::new(name.span(), format!("a clause is written `{name}: …;`")));
            }
            _ => return Err(Error::new(tokens[0].span(), "expected a clause, such as `pattern: a b;`")),
        };
        if value.is_empty() && name != "pattern" {
            return Err(Error::new(name.span(), format!("`{name}` needs a value")));
        }
        for (index, token) in value.iter().enumerate().skip(1) {
            let before = &value[index - 1];
            let is_clause = CLAUSES.iter().any(|known| is_word(token, known)) && starts_with_colon(&value[index + 1..]);
            let is_let = is_word(token, "let")
                && !["if", "while"].iter().any(|word| is_word(before, word))
                && !is_punct(before, '&');
            if is_let || is_clause && !is_punct(before, '|') {
                let at = if let TokenTree::Group(group) = before { group.span_close() } else { before.span() };
                return Err(Error::new(at, format!("the `{name}` clause must end with `;` before `{token}`")));
            }
        }
        Ok(Self { name: name.clone(), value: value.to_vec() })
    }

    fn parse_with<T>(&self, parse: impl FnOnce(ParseStream) -> syn::Result<T>) -> syn::Result<T> {
        parse_all(&self.value, self.name.span(), &format!("expected `;` to end the `{}` clause", self.name), parse)
    }

    fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> syn::Result<T> {
        let value = flatten(self.value.iter().cloned().collect());
        let chosen = choices.iter().find(|(word, _)| matches!(&value[..], [token] if is_word(token, word)));
        chosen.map(|(_, choice)| *choice).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| format!("`{word}`")).collect();
            let choice = if let [only] = &words[..] {
                format!("{only}, or left out")
            } else {
                format!("one of {}", words.join(", "))
            };
            Error::new(self.value[0].span(), format!("`{}` is {choice}", self.name))
        })
    }

    fn span(&self) -> syn::Result<TimeSpan> {
        TimeSpan::parse(&self.value, self.name.span())
    }

    fn flag(&self) -> syn::Result<Option<Span>> {
        let flag = self.parse_with(LitBool::parse);
        let flag = flag.map_err(|error| Error::new(error.span(), format!("`{}` is `true` or `false`", self.name)))?;
        Ok(flag.value.then(|| self.name.span()))
    }
}

fn unknown_clause(name: &Ident) -> Error {
    let text = name.to_string();
    let foreign = FOREIGN_CLAUSES.iter().find(|(theirs, _)| theirs.eq_ignore_ascii_case(&text));
    let hint = foreign.map(|(_, ours)| format!("; write `{ours}`")).or_else(|| suggestion(&text, CLAUSES));
    let hint = hint.unwrap_or_else(|| format!("; the clauses are `let`, `{}`", CLAUSES.join("`, `")));
    Error::new(name.span(), format!("there is no clause `{name}`{hint}"))
}

fn predicate(input: ParseStream) -> syn::Result<Predicate> {
    input.call(syn::Attribute::parse_outer)?;
    let ident = input.call(Ident::parse_any)?;
    if input.peek(Token![==]) || input.peek(Token![=>]) || input.parse::<Token![=]>().is_err() {
        return Err(Error::new(ident.span(), format!("a predicate is written `{ident} = condition`")));
    }
    Ok(Predicate { name: Name { ident, scope: 0 }, body: expression(input)? })
}

fn computed(input: ParseStream) -> syn::Result<Let> {
    let field = input.parse()?;
    input.parse::<Token![=]>()?;
    if input.is_empty() {
        return Err(input.error("expected an expression"));
    }
    Ok(Let { field, value: checked_expression(input.parse()?)? })
}

fn time(input: ParseStream) -> syn::Result<(Ident, Option<Ident>)> {
    let attribute = input.parse()?;
    let unit = input.parse::<Option<Token![in]>>()?.map(|_| input.parse::<Ident>()).transpose()?;
    match &unit {
        Some(unit) if super::unit_nanos(&unit.to_string()).is_none() => {
            Err(Error::new(unit.span(), "the unit of an integer time is `ns`, `us`, `ms`, `s`, `min`, `h` or `d`"))
        }
        _ if !input.is_empty() => Err(input.error("write `time: ts` or `time: ts in ms`; an expression needs a `let`")),
        _ => Ok((attribute, unit)),
    }
}

fn key_part(input: ParseStream) -> syn::Result<(Ident, Option<IfNone>)> {
    let name = input.parse()?;
    if input.parse::<Option<Token![?]>>()?.is_some() {
        return Ok((name, Some(IfNone::NoPartition)));
    } else if input.parse::<Option<Token![|]>>()?.is_none() {
        return Ok((name, None));
    }
    let none: Ident = input.parse()?;
    if none == "None" { Ok((name, Some(IfNone::Shared))) } else { Err(Error::new(none.span(), "expected `None`")) }
}

fn key(input: ParseStream) -> syn::Result<(Vec<Ident>, Vec<Option<IfNone>>)> {
    let form = "list attributes, as in `partition_by: user, device;`; an expression needs a `let`";
    let parts = input.parse_terminated(key_part, Token![,]).map_err(|error| Error::new(error.span(), form))?;
    Ok(parts.into_iter().unzip())
}

fn recent(input: ParseStream) -> syn::Result<usize> {
    let count: LitInt = input.parse()?;
    let in_range = count.base10_parse().ok().filter(|count| (1..=MAX_RECENT).contains(count));
    in_range.ok_or_else(|| Error::new(count.span(), format!("`recent` is a count from 1 to {MAX_RECENT}")))
}

impl Matcher {
    pub fn parse(declaration: &Declaration) -> syn::Result<Self> {
        if let Some(mistake) = &declaration.mistake {
            return Err(mistake.clone());
        }
        let (clauses, name) = (Clauses::split(&declaration.body)?, &declaration.name);
        let mut errors = Errors::default();
        macro_rules! optional {
            ($name:literal, $parse:expr) => {
                clauses.get($name).and_then(|clause| errors.take($parse(clause)))
            };
        }
        let input = errors
            .take(clauses.required("input", name, "Trade { price: f64 }").and_then(|c| c.parse_with(Input::parse)));
        let pattern = clauses.required("pattern", name, "rise+ drop");
        let pattern = errors.take(pattern.and_then(|c| Ok((Node::parse(&c.value, c.name.span(), 0)?, c.name.span()))));
        let output =
            errors.take(clauses.required("output", name, "usize = Count()").and_then(|c| c.parse_with(Output::parse)));
        let lets = clauses.0.iter().filter(|clause| clause.name == "let");
        let lets = lets.filter_map(|clause| errors.take(clause.parse_with(computed))).collect();
        let starts = [("always", Start::Always), ("when_idle", Start::WhenIdle), ("once", Start::Once)];
        let matching = |clause: &Clause| clause.one_of(&[("earliest", None), ("greedy", Some(clause.value[0].span()))]);
        let params = optional!("params", |clause: &Clause| clause.parse_with(Field::braced_list)).unwrap_or_default();
        let (partition_by, if_none) =
            optional!("partition_by", |clause: &Clause| clause.parse_with(key)).unwrap_or_default();
        let time = optional!("time", |clause: &Clause| clause.parse_with(time));
        let predicates = errors.take(clauses.predicates()).unwrap_or_default();
        let guards = errors.take(clauses.guards()).unwrap_or_default();
        let (within, max_gap) = (optional!("within", Clause::span), optional!("max_gap", Clause::span));
        let start = optional!("start", |clause: &Clause| clause.one_of(&starts)).unwrap_or(Start::Always);
        let after_match = optional!("after_match", AfterMatch::parse);
        let greedy = optional!("matching", matching).flatten();
        let clock = |clause: &Clause| clause.one_of(&[("shared", None), ("per_key", Some(clause.value[0].span()))]);
        let clock_per_key = optional!("clock", clock).flatten();
        if let (Some(at), None) = (clock_per_key, clauses.get("time")) {
            errors.push(Error::new(
                at,
                "a clock needs event time; name the attribute that gives it, as in `time: ts in ms;`",
            ));
        }
        let clock_per_key = clock_per_key.filter(|_| !partition_by.is_empty());
        let each_row = optional!("rows", |clause: &Clause| clause.one_of(&[("each", clause.name.span())]));
        let forward_unmatched = optional!("forward_unmatched", Clause::flag).flatten();
        let forward_partial = optional!("forward_partial", Clause::flag).flatten();
        let flush_on_punct = optional!("flush_on_punct", Clause::flag).flatten();
        let recent = optional!("recent", |clause: &Clause| clause.parse_with(recent)).unwrap_or(1);
        errors.finish()?;
        let (Some(input), Some((pattern, pattern_at)), Some(output)) = (input, pattern, output) else {
            unreachable!("a clause that is missing or unreadable has left an error")
        };
        Ok(Self {
            input,
            lets,
            params,
            partition_by,
            if_none,
            time,
            pattern,
            pattern_at,
            predicates,
            guards,
            output,
            within,
            max_gap,
            start,
            after_match,
            greedy,
            clock_per_key,
            each_row,
            forward_unmatched,
            forward_partial,
            flush_on_punct,
            recent,
            scopes: vec![Default::default()],
        })
    }
}
