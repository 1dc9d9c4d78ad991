//! The part of Rust that the compared matchers' expressions keep to, as a tree.

use super::event::{Event, LIMIT};
use super::tokens::{Name, Tokens};
use super::value::{Column, Value};

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(Value),
    Field(fn(&Event) -> Value),
    Binary(Name, Box<[Expr; 2]>),
    /// A function, method, prefix operator or array, by its name or opening token.
    Call(Name, Vec<Expr>),
    Aggregate(Box<Aggregate>),
    Prev(Box<Expr>, usize),
}

/// A field or a `let`.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub type_name: Name,
    pub definition: Expr,
}

#[derive(Clone, Debug)]
pub struct Aggregate {
    pub function: Name,
    pub label: Option<Name>,
    pub of: Attribute,
    pub extent: Extent,
    /// The `n` of `First(x, n)` and `Last(x, n)`.
    pub offset: usize,
}

/// Which events an aggregate covers.
#[derive(Clone, Copy, Debug)]
pub enum Extent {
    Run,
    Running,
    OverSpan(i64),
    OverEvents(usize),
}

/// Loosest first.
const OPERATORS: [&[&str]; 5] = [&["||"], &["&&"], &["==", "!=", "<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];
const AGGREGATORS: [&str; 12] =
    ["Count", "First", "Last", "Any", "Min", "Max", "Sum", "Average", "Collect", "CountDistinct", "Delta", "Fold"];
pub const VARIANTS: [&str; 3] = ["A", "B", "C"];

impl Expr {
    /// A name that `lets` defines stands for its definition.
    pub fn parse(tokens: &mut Tokens, lets: &[(Name, Attribute)]) -> Self {
        Parser { tokens, lets }.binary(0)
    }
}

struct Parser<'a> {
    tokens: &'a mut Tokens,
    lets: &'a [(Name, Attribute)],
}

fn binary(operator: Name, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, Box::new([left, right]))
}

impl Parser<'_> {
    fn binary(&mut self, level: usize) -> Expr {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1);
        while operators.contains(&self.tokens.peek(0)) {
            left = binary(self.tokens.take(), left, self.binary(level + 1));
        }
        left
    }

    fn unary(&mut self) -> Expr {
        if matches!(self.tokens.peek(0), "!" | "&") {
            return Expr::Call(self.tokens.take(), vec![self.unary()]);
        }
        let mut expr = self.primary();
        while self.tokens.eat(".") {
            expr = Expr::Call(self.tokens.take(), vec![expr]);
            self.tokens.expect("(");
            self.tokens.expect(")");
        }
        // No cast here changes a value.
        if self.tokens.eat("as") {
            self.tokens.take();
        }
        expr
    }

    fn primary(&mut self) -> Expr {
        match self.tokens.take() {
            "(" => Expr::Call("(", self.list(")")),
            "[" => Expr::Call("[", self.list("]")),
            "true" => Expr::Constant(Value::Bool(true)),
            "limit" => Expr::Constant(LIMIT.to_value()),
            name @ ("Running" | "Over") => self.wrapped_aggregate(name),
            "Prev" => self.prev(),
            name if AGGREGATORS.contains(&name) => self.aggregate(name, Extent::Run),
            name if VARIANTS.contains(&name) => self.variant(name),
            text if text.starts_with('"') => Expr::Constant(text.trim_matches('"').to_value()),
            number if number.starts_with(|c: char| c.is_ascii_digit()) => Expr::Constant(
                number.parse().map_or_else(|_| Value::Float(number.parse().expect("a number")), Value::Int),
            ),
            name if self.tokens.eat("(") => Expr::Call(name, self.list(")")),
            label if self.tokens.peek(0) == "." && self.tokens.peek(2) != "(" => {
                self.tokens.take();
                let (label, of) = (Some(label), self.next_attribute());
                Expr::Aggregate(Box::new(Aggregate { function: "Last", label, of, extent: Extent::Run, offset: 0 }))
            }
            name => self.attribute(name).definition,
        }
    }

    fn list(&mut self, close: &str) -> Vec<Expr> {
        let mut items = Vec::new();
        while !self.tokens.eat(close) {
            items.push(self.binary(0));
            self.tokens.eat(",");
        }
        items
    }

    fn attribute(&self, name: Name) -> Attribute {
        let computed = self.lets.iter().find(|(defined, _)| *defined == name);
        computed.map(|(_, attribute)| attribute.clone()).unwrap_or_else(|| {
            let (type_name, read) = Event::field(name);
            Attribute { type_name, definition: Expr::Field(read) }
        })
    }

    fn next_attribute(&mut self) -> Attribute {
        let name = self.tokens.take();
        self.attribute(name)
    }

    /// The `, n` that may close a call, and the parenthesis.
    fn last_argument(&mut self, default: usize) -> usize {
        let number = if self.tokens.eat(",") { self.tokens.number() } else { default };
        self.tokens.expect(")");
        number
    }

    fn prev(&mut self) -> Expr {
        self.tokens.expect("(");
        Expr::Prev(Box::new(self.next_attribute().definition), self.last_argument(1))
    }

    fn aggregate(&mut self, function: Name, extent: Extent) -> Expr {
        if function == "Fold" {
            ["::", "<", "Digest", ">"].iter().for_each(|token| self.tokens.expect(token));
        }
        self.tokens.expect("(");
        let has_label = if function == "Count" { self.tokens.peek(0) != ")" } else { self.tokens.peek(1) == "." };
        let label = has_label.then(|| self.tokens.take());
        self.tokens.eat(".");
        let of = if function == "Count" { self.attribute("id") } else { self.next_attribute() };
        Expr::Aggregate(Box::new(Aggregate { function, label, of, extent, offset: self.last_argument(0) }))
    }

    /// `Running(…)` or `Over(…)`.
    fn wrapped_aggregate(&mut self, wrapper: Name) -> Expr {
        self.tokens.expect("(");
        let extent = match (wrapper, self.tokens.peek(1)) {
            ("Running", _) => Extent::Running,
            (_, ",") => Extent::OverEvents(self.tokens.number()),
            _ => Extent::OverSpan(self.tokens.span()),
        };
        self.tokens.eat(",");
        let function = self.tokens.take();
        let aggregate = self.aggregate(function, extent);
        self.tokens.expect(")");
        aggregate
    }

    fn variant(&mut self, name: Name) -> Expr {
        let kind = VARIANTS.iter().position(|variant| *variant == name).expect("a variant");
        let is_variant = binary("==", self.attribute("kind").definition, Expr::Constant(kind.to_value()));
        if self.tokens.eat("[") { binary("&&", is_variant, self.list("]").remove(0)) } else { is_variant }
    }
}
