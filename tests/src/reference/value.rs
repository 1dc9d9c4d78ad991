//! The values of the reference's expressions, into which the outputs of generated matchers are turned too.

use std::cmp::Ordering;

/// An output: one value for each column.
pub type Row = Vec<Value>;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub enum Value {
    /// `None`. A `Some` is just what it holds.
    Absent,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(String),
    List(Vec<Value>),
}

impl Value {
    pub fn is_true(&self) -> bool {
        let Self::Bool(truth) = self else { panic!("{self:?} is no bool") };
        *truth
    }

    /// # Panics
    /// If this is no integer, or a wider one.
    pub fn int(&self) -> i64 {
        let Self::Int(int) = self else { panic!("{self:?} is no integer") };
        i64::try_from(*int).expect("an i64")
    }

    /// Rust's own comparison, in which NaN has no order. Nor has a missing value.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Absent, _) | (_, Self::Absent) => None,
            (Self::Int(left), Self::Int(right)) => left.partial_cmp(right),
            (Self::Float(left), Self::Float(right)) => left.partial_cmp(right),
            (Self::Text(left), Self::Text(right)) => left.partial_cmp(right),
            (Self::List(left), Self::List(right)) => {
                let mut orders = left.iter().zip(right).map(|(left, right)| left.compare(right));
                orders.find(|order| *order != Some(Ordering::Equal)).unwrap_or(Some(Ordering::Equal))
            }
            _ => panic!("cannot compare {self:?} with {other:?}"),
        }
    }

    /// Whichever lies further in `direction`; a NaN only if both are.
    pub fn extreme(self, other: Self, direction: Ordering) -> Self {
        let is_nan = self.compare(&self).is_none();
        if is_nan || other.compare(&self) == Some(direction) { other } else { self }
    }

    pub fn combine(&self, other: &Self, ints: fn(i128, i128) -> i128, floats: fn(f64, f64) -> f64) -> Self {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => Self::Int(ints(*left, *right)),
            (Self::Float(left), Self::Float(right)) => Self::Float(floats(*left, *right)),
            _ => panic!("cannot combine {self:?} with {other:?}"),
        }
    }
}

/// Sameness of results, in which NaN equals itself.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Absent, Self::Absent) => true,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Int(left), Self::Int(right)) => left == right,
            (Self::Float(left), Self::Float(right)) => left == right || left.is_nan() && right.is_nan(),
            (Self::Text(left), Self::Text(right)) => left == right,
            (Self::List(left), Self::List(right)) => left == right,
            _ => false,
        }
    }
}

/// A Rust value that can be a column of a [`Row`].
pub trait Column {
    fn to_value(&self) -> Value;
}

macro_rules! columns {
    ($($($type:ty),* => |$this:ident| $value:expr;)*) => {$($(
        impl Column for $type {
            fn to_value(&self) -> Value {
                let $this = self;
                $value
            }
        }
    )*)*};
}

columns! {
    bool => |this| Value::Bool(*this);
    i8, u8, i32, u32, i64, u64 => |this| Value::Int(i128::from(*this));
    usize => |this| Value::Int(*this as i128);
    f32 => |this| Value::Float(f64::from(*this));
    f64 => |this| Value::Float(*this);
    str, String => |this| Value::Text(this.to_string());
}

impl<T: Column + ?Sized> Column for &T {
    fn to_value(&self) -> Value {
        T::to_value(self)
    }
}

impl<T: Column> Column for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Absent, T::to_value)
    }
}

impl<T: Column> Column for [T] {
    fn to_value(&self) -> Value {
        Value::List(self.iter().map(T::to_value).collect())
    }
}

impl<T: Column> Column for Vec<T> {
    fn to_value(&self) -> Value {
        self[..].to_value()
    }
}
