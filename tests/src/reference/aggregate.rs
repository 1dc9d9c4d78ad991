//! The aggregators that read all the values that they cover.

use super::event::Digest;
use super::expression::Aggregate;
use super::value::{Column, Value};
use std::cmp::Ordering::{Greater, Less};
use std::ops::{Add, Div, Sub};

/// A `Sum` or `Delta` was read that does not fit its type.
#[derive(Debug, PartialEq)]
pub struct Overflow;

impl Aggregate {
    pub(super) fn fold(&self, values: Vec<Value>) -> Result<Value, Overflow> {
        let present = || values.iter().filter(|value| **value != Value::Absent).cloned();
        let sum = || present().fold(self.number(0), |sum, value| sum.combine(&value, Add::add, Add::add));
        let result = match self.function {
            "Count" => Some(values.len().to_value()),
            "CountDistinct" => Some(count_distinct(present()).to_value()),
            "Collect" => Some(Value::List(values)),
            "Sum" => Some(self.narrow(sum())?),
            "Min" => present().reduce(|least, value| least.extreme(value, Less)),
            "Max" => present().reduce(|most, value| most.extreme(value, Greater)),
            "Average" => present().next().map(|_| sum().combine(&self.number(present().count()), Div::div, Div::div)),
            "Delta" => {
                let ends = values.first().zip(values.last());
                ends.map(|(first, last)| self.narrow(last.combine(first, Sub::sub, Sub::sub))).transpose()?
            }
            "Fold" => {
                let mut digest = Digest::default();
                values.iter().for_each(|value| digest.mix(value.int()));
                (self.label.is_none() || !values.is_empty()).then(|| digest.0.to_value())
            }
            function => panic!("no aggregator `{function}`"),
        };
        Ok(result.unwrap_or(Value::Absent))
    }

    /// A number of the attribute's type.
    fn number(&self, count: usize) -> Value {
        if self.of.type_name.starts_with('f') { Value::Float(count as f64) } else { count.to_value() }
    }

    fn narrow(&self, value: Value) -> Result<Value, Overflow> {
        let Value::Int(int) = value else { return Ok(value) };
        let fits = match self.of.type_name {
            "i8" => i8::try_from(int).is_ok(),
            "u8" => u8::try_from(int).is_ok(),
            "i32" => i32::try_from(int).is_ok(),
            "u32" => u32::try_from(int).is_ok(),
            "u64" | "usize" => u64::try_from(int).is_ok(),
            _ => i64::try_from(int).is_ok(),
        };
        if fits { Ok(value) } else { Err(Overflow) }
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
