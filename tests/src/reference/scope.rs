//! What an expression sees, and the value that it then has. Every aggregate is worked out afresh from the events.

use super::event::{Digest, Event, newest};
use super::expression::Expr;
use super::tokens::Name;
use super::value::{Column, Row, Value};
use std::cmp::Ordering::{Equal, Greater, Less};
use std::ops::{Add, Div, Mul, Rem, Sub};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Predicate(Name),
    /// `require` or `halt`.
    Condition,
    Output,
}

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub role: Role,
    /// Every event of the partition so far.
    pub events: &'a [Event],
    /// The index of the event whose attributes are bare names.
    pub current: usize,
    /// The index and the label of each event that the run took.
    pub taken: &'a [(usize, Name)],
    pub recent: &'a [Row],
    pub is_match: bool,
}

impl Scope<'_> {
    pub fn value(&self, expr: &Expr) -> Value {
        match expr {
            Expr::Constant(value) => value.clone(),
            Expr::Attribute(read) => read(&self.events[self.current]),
            Expr::Binary(operator, operands) => self.binary(operator, &operands[0], &operands[1]),
            Expr::Call(function, arguments) => self.call(function, arguments),
            Expr::Aggregate { function, label, of } => self.aggregate(function, *label, of),
            Expr::Prev(attribute, back) => self.value_at(self.current - back, attribute),
        }
    }

    fn value_at(&self, current: usize, attribute: &Expr) -> Value {
        Self { current, ..*self }.value(attribute)
    }

    fn binary(&self, operator: &str, left: &Expr, right: &Expr) -> Value {
        let left = self.value(left);
        let order = || left.compare(&self.value(right));
        let combine = |ints, floats| left.combine(&self.value(right), ints, floats);
        match operator {
            "||" => Value::Bool(left.is_true() || self.value(right).is_true()),
            "&&" => Value::Bool(left.is_true() && self.value(right).is_true()),
            "==" => Value::Bool(order() == Some(Equal)),
            "!=" => Value::Bool(order() != Some(Equal)),
            "<" => Value::Bool(order() == Some(Less)),
            ">" => Value::Bool(order() == Some(Greater)),
            "<=" => Value::Bool(matches!(order(), Some(Less | Equal))),
            ">=" => Value::Bool(matches!(order(), Some(Greater | Equal))),
            "+" => combine(Add::add, Add::add),
            "-" => combine(Sub::sub, Sub::sub),
            "*" => combine(Mul::mul, Mul::mul),
            "/" => combine(Div::div, Div::div),
            "%" => combine(Rem::rem, Rem::rem),
            _ => panic!("no operator `{operator}`"),
        }
    }

    fn call(&self, function: &str, arguments: &[Expr]) -> Value {
        let arguments: Vec<Value> = arguments.iter().map(|argument| self.value(argument)).collect();
        match (function, arguments.as_slice()) {
            ("[", _) | ("(", [_, _, ..]) => Value::List(arguments),
            ("!", [truth]) => Value::Bool(!truth.is_true()),
            ("known" | "known_float", [Value::Absent, default]) => default.clone(),
            ("(" | "&" | "column" | "to_vec" | "AsIs" | "known" | "known_float", [value, ..]) => value.clone(),
            ("IsMatch", []) => Value::Bool(self.is_match),
            ("Recent", []) => Value::List(self.recent.iter().cloned().map(Value::List).collect()),
            ("newest", [_]) => newest(self.recent).to_value(),
            ("len", [Value::List(items)]) => items.len().to_value(),
            ("len", [Value::Text(text)]) => text.len().to_value(),
            ("is_nan", [Value::Float(float)]) => float.is_nan().to_value(),
            _ => panic!("cannot call `{function}` on {arguments:?}"),
        }
    }

    fn aggregate(&self, function: &str, label: Option<Name>, attribute: &Expr) -> Value {
        let covered = self.taken.iter().filter(|(_, taken_as)| label.is_none_or(|label| label == *taken_as));
        let covers_current = matches!(function, "Count" | "CountDistinct" | "Delta")
            && label.map_or(self.role != Role::Output, |label| self.role == Role::Predicate(label));
        let indexes = covered.map(|(index, _)| *index).chain(covers_current.then_some(self.current));
        let mut values = indexes.map(|index| self.value_at(index, attribute));
        let add = |sum: Value, value: Value| sum.combine(&value, Add::add, Add::add);
        // A number of the attribute's type.
        let number = |count: usize| match self.value(attribute) {
            Value::Float(_) => Value::Float(count as f64),
            _ => count.to_value(),
        };
        let result = match function {
            "Count" => Some(values.count().to_value()),
            "CountDistinct" => Some(count_distinct(values).to_value()),
            "Collect" => Some(Value::List(values.collect())),
            "Sum" => Some(values.fold(number(0), add)),
            "First" | "Any" => values.next(),
            "Last" => values.next_back(),
            "Min" => values.reduce(|least, value| least.extreme(value, Less)),
            "Max" => values.reduce(|most, value| most.extreme(value, Greater)),
            "Average" => {
                let count = number(values.clone().count());
                values.reduce(add).map(|sum| sum.combine(&count, Div::div, Div::div))
            }
            "Delta" => {
                let ends = values.clone().next().zip(values.next_back());
                ends.map(|(first, last)| last.combine(&first, Sub::sub, Sub::sub))
            }
            "Fold" => {
                let mut digest = None::<Digest>;
                values.for_each(|value| digest.get_or_insert_default().mix(value.int()));
                digest.map(|digest| digest.0.to_value())
            }
            _ => panic!("no aggregator `{function}`"),
        };
        result.unwrap_or(Value::Absent)
    }
}

fn count_distinct(values: impl Iterator<Item = Value>) -> usize {
    let mut seen = Vec::new();
    for value in values {
        if !seen.contains(&value) {
            seen.push(value);
        }
    }
    seen.len()
}
