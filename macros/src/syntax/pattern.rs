//! The `pattern` clause, from tokens or from a string.

use super::TimeSpan;
use super::tokens::{flatten, group_at, is_punct, is_word, text_of};
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use std::fmt;
use syn::{Error, Lit};

const MAX_ANY_ORDER: usize = 6;

/// A predicate's name, in the matcher (scope 0) or in one use of a fragment.
#[derive(Clone)]
pub struct Name {
    pub ident: Ident,
    pub scope: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Arrow {
    Adjacent,
    Next,
    Any,
}

#[derive(Clone, Copy)]
pub struct Repeat {
    pub least: usize,
    pub most: Option<usize>,
    /// The `?` that makes it reluctant.
    pub reluctant: Option<Span>,
    pub at: Span,
}

#[derive(Clone)]
pub enum Node {
    /// One event that fits the predicate, or any event.
    Step(Option<Name>),
    Silence {
        forbidden: Vec<Name>,
        span: TimeSpan,
        at: Span,
    },
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    AnyOrder(Vec<Name>),
    After {
        arrow: Arrow,
        unless: Vec<Name>,
        at: Span,
        inner: Box<Node>,
    },
    Repeated(Box<Node>, Repeat),
    Fragment {
        path: Vec<TokenTree>,
        arguments: Group,
        /// What follows `as`.
        name: Option<Ident>,
    },
}

impl Node {
    pub fn parse(tokens: &[TokenTree], end: Span, scope: usize) -> syn::Result<Self> {
        let mut tokens = pattern_tokens(tokens.iter().cloned().collect());
        if let [TokenTree::Literal(literal)] = &tokens[..]
            && let Lit::Str(text) = Lit::new(literal.clone())
        {
            let unreadable = |_| Error::new(text.span(), "this pattern has an unbalanced bracket or a stray character");
            let stream: TokenStream = text.parse().map_err(unreadable)?;
            super::size::check_size(stream.clone(), true)?;
            tokens = flatten(stream);
        }
        Parser { tokens: &tokens, end: tokens.last().map_or(end, TokenTree::span), scope }.choice()
    }

    pub fn children(&self) -> &[Node] {
        match self {
            Self::Sequence(nodes) | Self::Choice(nodes) => nodes,
            Self::After { inner, .. } | Self::Repeated(inner, _) => std::slice::from_ref(inner),
            _ => &[],
        }
    }

    /// This node and all below it, in the order written.
    pub fn walk(&self) -> Vec<&Node> {
        std::iter::once(self).chain(self.children().iter().flat_map(Node::walk)).collect()
    }

    /// The predicates that this node itself names.
    pub fn names(&self) -> &[Name] {
        match self {
            Self::Step(name) => name.as_slice(),
            Self::Silence { forbidden: names, .. } | Self::AnyOrder(names) | Self::After { unless: names, .. } => names,
            _ => &[],
        }
    }

    /// Whether it can match without taking a step.
    pub fn can_be_skipped(&self) -> bool {
        match self {
            Self::Choice(branches) => branches.iter().any(Node::can_be_skipped),
            Self::Repeated(inner, repeat) => repeat.least == 0 || inner.can_be_skipped(),
            Self::Sequence(_) | Self::After { .. } => self.children().iter().all(Node::can_be_skipped),
            _ => false,
        }
    }
}

/// Like [`flatten`], but a span that a macro or a fragment was given stays in one piece.
fn pattern_tokens(tokens: TokenStream) -> Vec<TokenTree> {
    let mut flat: Vec<TokenTree> = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                if flat.last().is_some_and(|last| is_word(last, "for")) {
                    flat.push(group_at(Delimiter::Parenthesis, group.stream(), group.span()));
                } else {
                    flat.extend(pattern_tokens(group.stream()));
                }
            }
            token => flat.push(token),
        }
    }
    flat
}

struct Parser<'t> {
    tokens: &'t [TokenTree],
    /// Where an error at the end points.
    end: Span,
    scope: usize,
}

impl Parser<'_> {
    fn here(&self) -> Span {
        self.tokens.first().map_or(self.end, TokenTree::span)
    }

    fn eat(&mut self, is_wanted: impl FnOnce(&TokenTree) -> bool) -> Option<Span> {
        let (first, rest) = self.tokens.split_first().filter(|(first, _)| is_wanted(first))?;
        self.tokens = rest;
        Some(first.span())
    }

    fn eat_punct(&mut self, symbol: char) -> Option<Span> {
        self.eat(|token| is_punct(token, symbol))
    }

    fn arrow(&mut self) -> Option<(Arrow, Span)> {
        let [shaft, head, rest @ ..] = self.tokens else { return None };
        let arrow = [('-', Arrow::Next), ('~', Arrow::Any)].into_iter().find(|(symbol, _)| is_punct(shaft, *symbol))?.1;
        is_punct(head, '>').then(|| {
            self.tokens = rest;
            (arrow, shaft.span())
        })
    }

    fn choice(&mut self) -> syn::Result<Node> {
        let mut branches = vec![self.sequence()?];
        while let Some(bar) = self.eat_punct('|') {
            if self.eat_punct('|').is_some() {
                return Err(Error::new(bar, "a choice is written with one `|`"));
            }
            branches.push(self.sequence()?);
        }
        Ok(if branches.len() == 1 { branches.remove(0) } else { Node::Choice(branches) })
    }

    fn sequence(&mut self) -> syn::Result<Node> {
        let mut terms = Vec::new();
        while self.tokens.first().is_some_and(|token| !is_punct(token, '|')) {
            terms.push(self.term()?);
        }
        Ok(Node::Sequence(terms))
    }

    fn term(&mut self) -> syn::Result<Node> {
        let Some((mut arrow, mut at)) = self.arrow() else {
            let atom = self.atom()?;
            return self.repeat(atom);
        };
        let mut unless = Vec::new();
        if let Some(not) = self.eat(|token| is_word(token, "not")) {
            if arrow == Arrow::Any {
                return Err(Error::new(at, "`not` follows `->`; write `-> not x ~> b`"));
            }
            (unless, at) = (self.forbidden()?, not);
            if self.eat(|token| is_word(token, "for")).is_some() {
                let (span, used) = TimeSpan::parse_prefix(self.tokens, self.end)?;
                self.tokens = &self.tokens[used..];
                return Ok(Node::Silence { forbidden: unless, span, at });
            }
            let form = "`not x` needs an end: a next step, as in `-> not x -> b`, or a span, as in `-> not x for 30 s`";
            arrow = self.arrow().ok_or_else(|| Error::new(not, form))?.0;
            if self.tokens.first().is_some_and(|token| is_word(token, "not")) {
                return Err(Error::new(self.here(), "forbid several predicates at once, as in `not (x | y)`"));
            }
        }
        let inner = Box::new(self.atom()?);
        self.repeat(Node::After { arrow, unless, at, inner })
    }

    fn forbidden(&mut self) -> syn::Result<Vec<Name>> {
        let form = "`not` takes a predicate's name, or several as in `not (x | y)`";
        let names = match self.tokens.first() {
            Some(TokenTree::Ident(ident)) => vec![self.name(ident)],
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis => {
                self.names(&flatten(group.stream()), '|', group.span(), form)?
            }
            _ => return Err(Error::new(self.here(), form)),
        };
        self.tokens = &self.tokens[1..];
        Ok(names)
    }

    fn name(&self, ident: &Ident) -> Name {
        Name { ident: ident.clone(), scope: self.scope }
    }

    fn names(&self, tokens: &[TokenTree], separator: char, whole: Span, form: &str) -> syn::Result<Vec<Name>> {
        let name = |part: &[TokenTree]| match part {
            [TokenTree::Ident(ident)] => Ok(self.name(ident)),
            _ => Err(Error::new(part.last().map_or(whole, TokenTree::span), form)),
        };
        tokens.split(|token| is_punct(token, separator)).map(name).collect()
    }

    fn atom(&mut self) -> syn::Result<Node> {
        if let Some(fragment) = self.fragment() {
            return Ok(fragment);
        }
        if let Some(habit) = super::habits::in_pattern(self.tokens) {
            return Err(Error::new(self.here(), habit));
        }
        let node = match self.tokens.first() {
            Some(TokenTree::Ident(ident)) => Node::Step(Some(self.name(ident))),
            Some(dot) if is_punct(dot, '.') => Node::Step(None),
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis => self.group(group)?,
            Some(_) => return Err(Error::new(self.here(), "expected a predicate's name, `.` or a group in `(…)`")),
            None => return Err(Error::new(self.end, "an arrow needs a step after it")),
        };
        self.tokens = &self.tokens[1..];
        Ok(node)
    }

    fn fragment(&mut self) -> Option<Node> {
        let is_colon = |token| is_punct(token, ':');
        let mut length = if self.tokens.iter().take(2).all(is_colon) { 3 } else { 1 };
        while self.tokens.get(length..length + 2).is_some_and(|pair| pair.iter().all(is_colon)) {
            length += 3;
        }
        let [TokenTree::Ident(_), bang, TokenTree::Group(arguments), rest @ ..] = self.tokens.get(length - 1..)? else {
            return None;
        };
        let path = self.tokens[..length].to_vec();
        let (name, rest) = match rest {
            [word, TokenTree::Ident(name), rest @ ..] if is_word(word, "as") => (Some(name.clone()), rest),
            _ => (None, rest),
        };
        is_punct(bang, '!').then(|| {
            self.tokens = rest;
            Node::Fragment { path, arguments: arguments.clone(), name }
        })
    }

    fn group(&self, group: &Group) -> syn::Result<Node> {
        let tokens = pattern_tokens(group.stream());
        if !tokens.iter().any(|token| is_punct(token, '&')) {
            return Parser { tokens: &tokens, end: group.span_close(), scope: self.scope }.choice();
        }
        let names = self.names(&tokens, '&', group.span(), "`&` joins plain names, as in `(a & b & c)`")?;
        match names.get(MAX_ANY_ORDER) {
            Some(extra) => Err(Error::new(extra.ident.span(), format!("`&` joins at most {MAX_ANY_ORDER} names"))),
            None => Ok(Node::AnyOrder(names)),
        }
    }

    fn repeat(&mut self, node: Node) -> syn::Result<Node> {
        let (least, most) = match self.tokens.first() {
            Some(token) if is_punct(token, '*') => (0, None),
            Some(token) if is_punct(token, '+') => (1, None),
            Some(token) if is_punct(token, '?') => (0, Some(1)),
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => bounds(group)?,
            _ => return Ok(node),
        };
        let at = self.here();
        self.tokens = &self.tokens[1..];
        Ok(Node::Repeated(Box::new(node), Repeat { least, most, reluctant: self.eat_punct('?'), at }))
    }
}

fn bounds(group: &Group) -> syn::Result<(usize, Option<usize>)> {
    let form = || Error::new(group.span(), "a count is written `{3}`, `{2,}`, `{,5}` or `{2,5}`, with literal numbers");
    let count = |token: &TokenTree| match token {
        TokenTree::Literal(literal) => match Lit::new(literal.clone()) {
            Lit::Int(number) => number.base10_parse::<usize>().map_err(|_| form()),
            _ => Err(form()),
        },
        _ => Err(form()),
    };
    let (least, most) = match &flatten(group.stream())[..] {
        [exactly] => (count(exactly)?, Some(count(exactly)?)),
        [least, comma] if is_punct(comma, ',') => (count(least)?, None),
        [comma, most] if is_punct(comma, ',') => (0, Some(count(most)?)),
        [least, comma, most] if is_punct(comma, ',') => (count(least)?, Some(count(most)?)),
        _ => return Err(form()),
    };
    match most {
        Some(most) if most < least => {
            Err(Error::new(group.span(), format!("the counts are reversed; write `{{{most},{least}}}`")))
        }
        _ => Ok((least, most)),
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let join = |names: &[Name], separator| {
            names.iter().map(|name| text_of(&name.ident)).collect::<Vec<_>>().join(separator)
        };
        let either =
            |names: &[Name]| if names.len() == 1 { join(names, "") } else { format!("({})", join(names, " | ")) };
        let atom = |node: &Node| match node {
            Node::Sequence(_) | Node::Choice(_) => format!("({node})"),
            _ => node.to_string(),
        };
        match self {
            Self::Step(None) => f.write_str("."),
            Self::Step(Some(name)) => f.write_str(&text_of(&name.ident)),
            Self::Silence { forbidden, span, .. } => write!(f, "-> not {} for {span}", either(forbidden)),
            Self::Sequence(terms) => f.write_str(&terms.iter().map(atom).collect::<Vec<_>>().join(" ")),
            Self::Choice(branches) => {
                f.write_str(&branches.iter().map(Node::to_string).collect::<Vec<_>>().join(" | "))
            }
            Self::AnyOrder(names) => write!(f, "({})", join(names, " & ")),
            Self::After { arrow, unless, inner, .. } => {
                if !unless.is_empty() {
                    write!(f, "-> not {} ", either(unless))?;
                }
                write!(f, "{} {}", if *arrow == Arrow::Any { "~>" } else { "->" }, atom(inner))
            }
            Self::Repeated(inner, Repeat { least, most, reluctant, .. }) => {
                let count = match (least, most) {
                    (0, None) => "*".to_owned(),
                    (1, None) => "+".to_owned(),
                    (0, Some(1)) => "?".to_owned(),
                    (_, None) => format!("{{{least},}}"),
                    (_, Some(most)) if most == least => format!("{{{least}}}"),
                    (_, Some(most)) => format!("{{{least},{most}}}"),
                };
                write!(f, "{}{count}{}", atom(inner), if reluctant.is_some() { "?" } else { "" })
            }
            Self::Fragment { path, arguments, .. } => write!(f, "{}!{arguments}", TokenStream::from_iter(path.clone())),
        }
    }
}
