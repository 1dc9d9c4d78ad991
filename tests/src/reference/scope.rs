//! What an expression sees, and the value that it then has. Every aggregate is worked out afresh from the events.

use super::aggregate::Overflow;
use super::event::{Arrival, newest};
use super::expression::{Aggregate, Expr, Extent};
use super::spec::Spec;
use super::tokens::Name;
use super::value::{Column, Row, Value};
use std::cmp::Ordering::{Equal, Greater, Less};
use std::ops::{Add, Div, Mul, Rem, Sub};

/// Why an expression has no value.
enum Fault {
    Overflow,
    /// `Prev` reaches before the partition's first event.
    TooEarly,
}

impl From<Overflow> for Fault {
    fn from(Overflow: Overflow) -> Self {
        Self::Overflow
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Matched,
    Broken,
    Halted,
    Expired,
    Finished,
}

#[derive(Clone, Copy)]
pub enum Role {
    Predicate {
        name: Name,
        can_end: bool,
    },
    /// `require` or `halt`.
    Condition,
    Output {
        ending: Ending,
        now: i64,
        number: u64,
    },
}

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub spec: &'a Spec,
    pub role: Role,
    /// Every event of the partition so far.
    pub arrivals: &'a [Arrival],
    /// The index of the event whose attributes are bare names.
    pub current: usize,
    /// The index and the label of each event that the run took.
    pub taken: &'a [(usize, Name)],
    pub recent: &'a [Row],
}

impl Scope<'_> {
    /// A whole predicate, or an operand of `&&`, `||` or `!`.
    pub fn holds(&self, expr: &Expr) -> Result<bool, Overflow> {
        match self.value(expr) {
            Ok(value) => Ok(value.is_true()),
            Err(Fault::TooEarly) => Ok(false),
            Err(Fault::Overflow) => Err(Overflow),
        }
    }

    pub fn row(&self) -> Result<Row, Overflow> {
        match self.value(&self.spec.output) {
            Ok(Value::List(row)) => Ok(row),
            Err(Fault::Overflow) => Err(Overflow),
            _ => panic!("the output is no row"),
        }
    }

    fn value(&self, expr: &Expr) -> Result<Value, Fault> {
        match expr {
            Expr::Constant(value) => Ok(value.clone()),
            Expr::Field(read) => Ok(read(&self.arrivals[self.current].event)),
            Expr::Binary(operator, operands) => self.binary(operator, &operands[0], &operands[1]),
            Expr::Call("!", operand) => Ok(Value::Bool(!self.holds(&operand[0])?)),
            Expr::Call(function, arguments) => self.call(function, arguments),
            Expr::Aggregate(aggregate) => self.aggregate(aggregate),
            Expr::Prev(of, back) => self.at(self.current.checked_sub(*back).ok_or(Fault::TooEarly)?).value(of),
        }
    }

    fn at(&self, current: usize) -> Self {
        Self { current, ..*self }
    }

    fn binary(&self, operator: &str, left: &Expr, right: &Expr) -> Result<Value, Fault> {
        let (left, right) = match operator {
            "||" => return Ok(Value::Bool(self.holds(left)? || self.holds(right)?)),
            "&&" => return Ok(Value::Bool(self.holds(left)? && self.holds(right)?)),
            _ => (self.value(left)?, self.value(right)?),
        };
        let order = left.compare(&right);
        Ok(match operator {
            "==" => Value::Bool(order == Some(Equal)),
            // As in Rust, one `None` does not differ from another, though here it does not equal it either.
            "!=" => Value::Bool(order != Some(Equal) && !matches!((left, right), (Value::Absent, Value::Absent))),
            "<" => Value::Bool(order == Some(Less)),
            ">" => Value::Bool(order == Some(Greater)),
            "<=" => Value::Bool(matches!(order, Some(Less | Equal))),
            ">=" => Value::Bool(matches!(order, Some(Greater | Equal))),
            "+" => left.combine(&right, Add::add, Add::add),
            "-" => left.combine(&right, Sub::sub, Sub::sub),
            "*" => left.combine(&right, Mul::mul, Mul::mul),
            "/" => left.combine(&right, Div::div, Div::div),
            "%" => left.combine(&right, Rem::rem, Rem::rem),
            _ => panic!("no operator `{operator}`"),
        })
    }

    fn call(&self, function: &str, arguments: &[Expr]) -> Result<Value, Fault> {
        let arguments = arguments.iter().map(|argument| self.value(argument)).collect::<Result<Vec<_>, _>>()?;
        Ok(match (function, arguments.as_slice()) {
            ("[", _) | ("(", [_, _, ..]) => Value::List(arguments),
            ("known" | "known_float", [Value::Absent, default]) => default.clone(),
            ("(" | "&" | "column" | "to_vec" | "AsIs" | "Some" | "known" | "known_float", [value, ..]) => value.clone(),
            ("Recent", []) => Value::List(self.recent.iter().cloned().map(Value::List).collect()),
            ("newest", [_]) => newest(self.recent).to_value(),
            ("len", [Value::List(items)]) => items.len().to_value(),
            ("len", [Value::Text(text)]) => text.len().to_value(),
            ("is_nan", [Value::Float(float)]) => float.is_nan().to_value(),
            ("is_none", [value]) => (*value == Value::Absent).to_value(),
            (_, []) => self.about_the_match(function),
            _ => panic!("cannot call `{function}` on {arguments:?}"),
        })
    }

    fn about_the_match(&self, function: &str) -> Value {
        match (function, self.role) {
            ("IsMatch", Role::Predicate { can_end, .. }) => can_end.to_value(),
            ("IsMatch", Role::Condition) => false.to_value(),
            ("IsMatch", Role::Output { ending, .. }) => (ending == Ending::Matched).to_value(),
            ("Ending", Role::Output { ending, .. }) => (ending as i64).to_value(),
            ("Now", Role::Output { now, .. }) => now.to_value(),
            ("MatchNumber", Role::Output { number, .. }) => number.to_value(),
            ("Label", _) => {
                self.taken.iter().find(|(index, _)| *index == self.current).map(|(_, name)| name).to_value()
            }
            _ => panic!("cannot call `{function}` here"),
        }
    }

    fn aggregate(&self, aggregate: &Aggregate) -> Result<Value, Fault> {
        let read = |index| self.at(index).value(&aggregate.of.definition);
        let mut indexes = self.covered(aggregate);
        match aggregate.function {
            "First" | "Any" => indexes.nth(aggregate.offset).map_or(Ok(Value::Absent), read),
            "Last" => indexes.nth_back(aggregate.offset).map_or(Ok(Value::Absent), read),
            _ => Ok(aggregate.fold(indexes.map(read).collect::<Result<_, _>>()?)?),
        }
    }

    /// The indexes of the events that an aggregate covers, in order.
    fn covered<'a>(&'a self, aggregate: &'a Aggregate) -> Box<dyn DoubleEndedIterator<Item = usize> + 'a> {
        let has_label = |name| aggregate.label.is_none_or(|label| label == name);
        let taken = self.taken.iter().filter(move |(_, name)| has_label(*name)).map(|(index, _)| *index);
        let fits = |index: &usize| {
            aggregate.label.is_none_or(|label| self.at(*index).holds(self.spec.predicate(label)) == Ok(true))
        };
        let counts_current = matches!(aggregate.function, "Count" | "CountDistinct" | "Delta");
        match (aggregate.extent, self.role) {
            (Extent::OverEvents(count), _) => {
                let first = (0..=self.current).rev().filter(fits).nth(count - 1).unwrap_or(0);
                Box::new((first..=self.current).filter(fits))
            }
            (Extent::OverSpan(span), _) => {
                let first = self.arrivals.partition_point(|arrival| arrival.at < self.arrivals[self.current].at - span);
                Box::new((first..=self.current).filter(fits))
            }
            (Extent::Running, Role::Output { .. }) => Box::new(taken.filter(|index| *index <= self.current)),
            (Extent::Run, Role::Output { .. }) => Box::new(taken),
            (Extent::Run, _) if !counts_current => Box::new(taken),
            (_, Role::Predicate { name, .. }) => Box::new(taken.chain(has_label(name).then_some(self.current))),
            (_, Role::Condition) => Box::new(taken.chain(aggregate.label.is_none().then_some(self.current))),
        }
    }
}
