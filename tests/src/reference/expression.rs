//! The part of Rust that the compared matchers' expressions keep to, as a tree.

use super::event::{Event, LIMIT};
use super::tokens::{Name, Tokens};
use super::value::{Column, Value};

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(Value),
    Attribute(fn(&Event) -> Value),
    Binary(Name, Box<[Expr; 2]>),
    /// A function, method, prefix operator or array, by its name or opening token.
    Call(Name, Vec<Expr>),
    Aggregate {
        function: Name,
        label: Option<Name>,
        of: Box<Expr>,
    },
    Prev(Box<Expr>, usize),
}

/// Loosest first.
const OPERATORS: [&[&str]; 5] = [&["||"], &["&&"], &["==", "!=", "<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];
const AGGREGATORS: [&str; 11] =
    ["First", "Last", "Any", "Min", "Max", "Sum", "Average", "Collect", "CountDistinct", "Delta", "Fold"];
pub const VARIANTS: [&str; 3] = ["A", "B", "C"];

impl Expr {
    /// A name that `lets` defines stands for its definition.
    pub fn parse(tokens: &mut Tokens, lets: &[(Name, Expr)]) -> Self {
        Parser { tokens, lets }.binary(0)
    }

    /// How many earlier events of the partition this reads.
    pub fn reach(&self) -> usize {
        match self {
            Self::Prev(_, back) => *back,
            Self::Binary(_, operands) => operands[0].reach().max(operands[1].reach()),
            Self::Call(_, arguments) => arguments.iter().map(Self::reach).max().unwrap_or(0),
            Self::Constant(_) | Self::Attribute(_) | Self::Aggregate { .. } => 0,
        }
    }
}

struct Parser<'a> {
    tokens: &'a mut Tokens,
    lets: &'a [(Name, Expr)],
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
        expr
    }

    fn primary(&mut self) -> Expr {
        match self.tokens.take() {
            "(" => Expr::Call("(", self.list(")")),
            "[" => Expr::Call("[", self.list("]")),
            "true" => Expr::Constant(Value::Bool(true)),
            "limit" => Expr::Constant(LIMIT.to_value()),
            "Count" => self.count(),
            "Prev" => self.prev(),
            name if AGGREGATORS.contains(&name) => self.aggregate(name),
            name if VARIANTS.contains(&name) => self.variant(name),
            text if text.starts_with('"') => Expr::Constant(text.trim_matches('"').to_value()),
            number if number.starts_with(|c: char| c.is_ascii_digit()) => Expr::Constant(
                number.parse().map_or_else(|_| Value::Float(number.parse().expect("a number")), Value::Int),
            ),
            name if self.tokens.eat("(") => Expr::Call(name, self.list(")")),
            label if self.tokens.peek(0) == "." && self.tokens.peek(2) != "(" => {
                self.tokens.take();
                Expr::Aggregate { function: "Last", label: Some(label), of: self.next_attribute() }
            }
            name => self.attribute(name),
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

    fn attribute(&self, name: Name) -> Expr {
        let computed = self.lets.iter().find(|(defined, _)| *defined == name);
        computed.map_or_else(|| Expr::Attribute(Event::attribute(name)), |(_, definition)| definition.clone())
    }

    fn next_attribute(&mut self) -> Box<Expr> {
        let name = self.tokens.take();
        Box::new(self.attribute(name))
    }

    fn count(&mut self) -> Expr {
        self.tokens.expect("(");
        let label = (self.tokens.peek(0) != ")").then(|| self.tokens.take());
        self.tokens.expect(")");
        Expr::Aggregate { function: "Count", label, of: Box::new(self.attribute("id")) }
    }

    fn prev(&mut self) -> Expr {
        self.tokens.expect("(");
        let attribute = self.next_attribute();
        let back = if self.tokens.eat(",") { self.tokens.number() } else { 1 };
        self.tokens.expect(")");
        Expr::Prev(attribute, back)
    }

    fn aggregate(&mut self, function: Name) -> Expr {
        if function == "Fold" {
            ["::", "<", "Digest", ">"].iter().for_each(|token| self.tokens.expect(token));
        }
        self.tokens.expect("(");
        let label = (self.tokens.peek(1) == ".").then(|| self.tokens.take());
        self.tokens.eat(".");
        let of = self.next_attribute();
        self.tokens.expect(")");
        Expr::Aggregate { function, label, of }
    }

    fn variant(&mut self, name: Name) -> Expr {
        let kind = VARIANTS.iter().position(|variant| *variant == name).expect("a variant");
        let is_variant = binary("==", self.attribute("kind"), Expr::Constant(kind.to_value()));
        if self.tokens.eat("[") { binary("&&", is_variant, self.list("]").remove(0)) } else { is_variant }
    }
}
