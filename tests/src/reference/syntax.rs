//! A pattern's text as a tree, with counted repeats and `&` written out.

use super::tokens::{Name, Tokens};

/// How a step follows the one before it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Link {
    pub arrow: Arrow,
    /// Passing over an event that fits one of these breaks the link.
    pub unless: Vec<Name>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Arrow {
    #[default]
    Adjacent,
    /// `->`
    First,
    /// `~>`
    Any,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// Takes one event that fits; "." fits all.
    Take(Name),
    /// Waits for `span` to pass with no event that fits one of `forbidden`.
    Silence { forbidden: Vec<Name>, span: i64 },
}

impl Action {
    pub fn forbidden(&self) -> &[Name] {
        match self {
            Self::Take(_) => &[],
            Self::Silence { forbidden, .. } => forbidden,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Tree {
    Step(Action),
    Linked(Link, Box<Tree>),
    Sequence(Vec<Tree>),
    /// The preferred branch comes first.
    Choice(Vec<Tree>),
    /// Any number of times, none included.
    Star {
        body: Box<Tree>,
        eager: bool,
    },
}

pub fn parse(text: &'static str) -> Tree {
    let mut tokens = Tokens::new(text);
    let tree = choice(&mut tokens);
    tokens.expect_end();
    tree
}

fn choice(tokens: &mut Tokens) -> Tree {
    let mut branches = vec![sequence(tokens)];
    while tokens.eat("|") {
        branches.push(sequence(tokens));
    }
    Tree::Choice(branches)
}

fn sequence(tokens: &mut Tokens) -> Tree {
    let mut terms = Vec::new();
    while !matches!(tokens.peek(0), "" | "|" | ")") {
        terms.push(term(tokens));
    }
    Tree::Sequence(terms)
}

fn term(tokens: &mut Tokens) -> Tree {
    let mut link = Link { arrow: arrow(tokens), unless: Vec::new() };
    if tokens.eat("not") {
        let forbidden = if tokens.eat("(") { names(tokens, "|") } else { vec![tokens.take()] };
        if tokens.eat("for") {
            return Tree::Linked(link, Box::new(Tree::Step(Action::Silence { forbidden, span: tokens.span() })));
        }
        link = Link { arrow: arrow(tokens), unless: forbidden };
    }
    let atom = atom(tokens, &link);
    repeat(tokens, Tree::Linked(link, Box::new(atom)))
}

fn arrow(tokens: &mut Tokens) -> Arrow {
    if tokens.eat("->") {
        Arrow::First
    } else if tokens.eat("~>") {
        Arrow::Any
    } else {
        Arrow::Adjacent
    }
}

/// The names in a group, through its closing parenthesis.
fn names(tokens: &mut Tokens, separator: &str) -> Vec<Name> {
    let mut names = vec![tokens.take()];
    while tokens.eat(separator) {
        names.push(tokens.take());
    }
    tokens.expect(")");
    names
}

fn atom(tokens: &mut Tokens, link: &Link) -> Tree {
    if !tokens.eat("(") {
        return Tree::Step(Action::Take(tokens.take()));
    }
    if tokens.peek(1) == "&" {
        return every_order(&names(tokens, "&"), link);
    }
    let group = choice(tokens);
    tokens.expect(")");
    group
}

fn every_order(names: &[Name], link: &Link) -> Tree {
    if names.is_empty() {
        return Tree::Sequence(Vec::new());
    }
    let opening_with = |index| {
        let mut others = names.to_vec();
        let first = Tree::Step(Action::Take(others.remove(index)));
        Tree::Sequence(vec![first, Tree::Linked(link.clone(), Box::new(every_order(&others, link)))])
    };
    Tree::Choice((0..names.len()).map(opening_with).collect())
}

fn repeat(tokens: &mut Tokens, body: Tree) -> Tree {
    let Some((least, most)) = bounds(tokens) else { return body };
    let eager = !tokens.eat("?");
    let tail = match most {
        None => Tree::Star { body: Box::new(body.clone()), eager },
        Some(most) => (least..most).fold(Tree::Sequence(Vec::new()), |tail, _| {
            let (more, stop) = (Tree::Sequence(vec![body.clone(), tail]), Tree::Sequence(Vec::new()));
            Tree::Choice(if eager { vec![more, stop] } else { vec![stop, more] })
        }),
    };
    Tree::Sequence(std::iter::repeat_n(body, least).chain([tail]).collect())
}

fn bounds(tokens: &mut Tokens) -> Option<(usize, Option<usize>)> {
    if !matches!(tokens.peek(0), "*" | "+" | "?" | "{") {
        return None;
    }
    Some(match tokens.take() {
        "*" => (0, None),
        "+" => (1, None),
        "?" => (0, Some(1)),
        _ => {
            let least = if tokens.peek(0) == "," { 0 } else { tokens.number() };
            let most = if tokens.eat(",") { (tokens.peek(0) != "}").then(|| tokens.number()) } else { Some(least) };
            tokens.expect("}");
            (least, most)
        }
    })
}
