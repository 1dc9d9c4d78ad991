//! What an expression can read, and how each read is spelled.

use super::names::AttributeId;
use crate::automaton::PredicateId;
use crate::syntax::tokens::text_of;
use proc_macro2::{Ident, Span};
use syn::{Error, Expr, Type};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Function {
    First,
    Last,
    Min,
    Max,
    Sum,
    Average,
    Collect,
    CountDistinct,
    Delta,
    Count,
    Fold,
}

impl Function {
    /// Whether it has a value when it covers nothing.
    pub fn is_total(self) -> bool {
        matches!(self, Self::Count | Self::CountDistinct | Self::Sum | Self::Collect)
    }

    /// Whether in a predicate it covers the event being tested, even without `Running`.
    pub fn is_always_running(self) -> bool {
        matches!(self, Self::Count | Self::CountDistinct | Self::Delta)
    }

    pub fn passes_over_none(self) -> bool {
        matches!(self, Self::Min | Self::Max | Self::Sum | Self::Average | Self::CountDistinct)
    }

    pub fn is_end(self) -> bool {
        matches!(self, Self::First | Self::Last)
    }

    /// Whether it gives one of the values that it covers.
    pub fn picks(self) -> bool {
        matches!(self, Self::First | Self::Last | Self::Min | Self::Max)
    }
}

/// What can be called like an aggregator.
#[derive(Clone, Copy)]
pub enum Builtin {
    Aggregator(Function),
    IsMatch,
    AsIs,
    Prev,
    Recent,
    Running,
    Over,
    Label,
    MatchNumber,
    Ending,
    Now,
}

pub const BUILTINS: [(&str, Builtin); 22] = [
    ("First", Builtin::Aggregator(Function::First)),
    ("Any", Builtin::Aggregator(Function::First)),
    ("Last", Builtin::Aggregator(Function::Last)),
    ("Min", Builtin::Aggregator(Function::Min)),
    ("Max", Builtin::Aggregator(Function::Max)),
    ("Sum", Builtin::Aggregator(Function::Sum)),
    ("Average", Builtin::Aggregator(Function::Average)),
    ("Collect", Builtin::Aggregator(Function::Collect)),
    ("CountDistinct", Builtin::Aggregator(Function::CountDistinct)),
    ("Delta", Builtin::Aggregator(Function::Delta)),
    ("Count", Builtin::Aggregator(Function::Count)),
    ("Fold", Builtin::Aggregator(Function::Fold)),
    ("IsMatch", Builtin::IsMatch),
    ("AsIs", Builtin::AsIs),
    ("Prev", Builtin::Prev),
    ("Recent", Builtin::Recent),
    ("Running", Builtin::Running),
    ("Over", Builtin::Over),
    ("Label", Builtin::Label),
    ("MatchNumber", Builtin::MatchNumber),
    ("Ending", Builtin::Ending),
    ("Now", Builtin::Now),
];

/// Something that each event has.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Value {
    Attribute(AttributeId),
    /// The whole event.
    Event,
    /// Its place among the matcher's events.
    Position,
    /// Its time as a tick.
    Tick,
    /// Only that it happened.
    Unit,
}

#[derive(Clone)]
pub struct Aggregate {
    pub function: Function,
    pub value: Value,
    pub label: Option<PredicateId>,
    /// For `Fold`, the user's type.
    pub folder: Option<Box<Type>>,
    /// The `n` of `First(x, n)` and `Last(x, n)`.
    pub offset: Option<usize>,
    pub includes_current: bool,
    /// Whether the pattern guarantees that it covers an event, the current one aside.
    pub is_guaranteed: bool,
    /// Whether it gives an `Option`, as it may have no value.
    pub is_optional: bool,
    /// Under `rows: each`: whether it covers the match only up to and including the row's event.
    pub up_to_row: bool,
}

#[derive(Clone)]
pub enum Read {
    /// Of the current event.
    Current(Value),
    Param(usize),
    Aggregate(Aggregate),
    Prev(AttributeId, usize),
    /// Whether the partition has had this many events before.
    Follows(usize),
    Recent,
    IsMatch,
    Label,
    MatchNumber,
    Ending,
    Now,
}

impl Read {
    /// What it reads of each event.
    pub fn value(&self) -> Value {
        match self {
            Self::Current(value) | Self::Aggregate(Aggregate { value, .. }) => *value,
            Self::Prev(id, _) => Value::Attribute(*id),
            _ => Value::Unit,
        }
    }
}

/// What the expression does with a value that is not `Copy`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    /// Looks at it where it lies.
    Place,
    /// Passes it on, so it is cloned. A `&T` stays one.
    Argument,
    /// Makes it part of the output, so a `&T` becomes `T::Owned`.
    Owned,
}

/// Where an expression stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The `let` with this index.
    Let(usize),
    Span,
    Predicate(PredicateId),
    /// `halt` or `require`.
    Guard,
    Output,
}

/// One read in one expression.
pub struct Reading {
    pub read: Read,
    pub role: Role,
    pub usage: Usage,
    pub is_in_closure: bool,
    /// Whether it is an operand whose `None` would count as a missing value.
    pub is_compared: bool,
    /// Whether its value comes from a window's sum. The reading before it then tells whether that overflowed.
    pub is_checked: bool,
    pub at: Span,
    /// As the user wrote it.
    pub text: String,
}

pub fn plain_name(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        Expr::Group(group) => plain_name(&group.expr),
        _ => None,
    }
}

/// The expression, without the brackets around it.
pub fn unwrapped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => unwrapped(expr),
        _ => expr,
    }
}

/// The names in `a` or `a.b.c`.
pub fn dotted_names(expr: &Expr) -> Option<Vec<Ident>> {
    match expr {
        Expr::Field(syn::ExprField { base, member: syn::Member::Named(member), .. }) => {
            Some(dotted_names(base)?.into_iter().chain([member.clone()]).collect())
        }
        Expr::Group(group) => dotted_names(&group.expr),
        _ => plain_name(expr).map(|name| vec![name.clone()]),
    }
}

/// The name that is called, unless it has a path.
pub fn bare_callee(call: &syn::ExprCall) -> Option<&syn::PathSegment> {
    let Expr::Path(syn::ExprPath { qself: None, path, .. }) = &*call.func else { return None };
    path.segments.first().filter(|_| path.leading_colon.is_none() && path.segments.len() == 1)
}

/// The built-in that a call's name stands for, or the error for one that is spelled as in SQL.
pub fn builtin(name: &Ident) -> syn::Result<Option<Builtin>> {
    let text = text_of(name);
    if let Some((_, builtin)) = BUILTINS.iter().find(|(known, _)| *known == text) {
        return Ok(Some(*builtin));
    }
    let ours = BUILTINS.iter().map(|(known, _)| *known).find(|known| known.to_uppercase() == text);
    match ours.or(["AVG", "Avg"].contains(&&*text).then_some("Average")) {
        Some(ours) => Err(Error::new(name.span(), format!("write `{ours}`, not `{text}`"))),
        None => Ok(None),
    }
}

/// The built-in that is meant by this name, if the user has no function of that name.
pub fn near_miss(name: &Ident) -> Option<Ident> {
    let text = text_of(name).replace('_', "");
    BUILTINS
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(&text))
        .map(|(known, _)| Ident::new(known, Span::call_site()))
}
