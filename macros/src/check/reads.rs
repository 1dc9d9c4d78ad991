//! What an expression can read, and the rules for reading it.

use super::names::{AttributeId, Names, VariantId};
use super::types::Kind;
use crate::automaton::{Automaton, Edge, PredicateId, StepId, Takes};
use crate::syntax::Name;
use crate::syntax::tokens::text_of;
use proc_macro2::{Ident, Span};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Error, Expr, Type};

const MAX_PREV: usize = 10_000;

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

/// What can be called like an aggregator.
#[derive(Clone, Copy)]
pub enum Builtin {
    Aggregator(Function),
    IsMatch,
    AsIs,
    Prev,
    Recent,
    Running,
    Label,
    MatchNumber,
    Ending,
    Now,
}

pub const BUILTINS: [(&str, Builtin); 21] = [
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
    pub includes_current: bool,
    /// Whether the pattern guarantees that it covers an event, the current one aside.
    pub is_guaranteed: bool,
    /// Under `rows: each`: whether it covers the match only up to and including the row's event.
    #[expect(dead_code)]
    pub up_to_row: bool,
}

#[derive(Clone)]
pub enum Read {
    /// Of the current event.
    Current(Value),
    Param(usize),
    Aggregate(Aggregate),
    Prev(AttributeId, usize),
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
    pub at: Span,
    /// As the user wrote it.
    pub text: String,
}

/// All that decides what a name means at some place in an expression.
#[derive(Clone, Copy)]
pub struct Site<'c> {
    pub names: &'c Names<'c>,
    pub automaton: &'c Automaton,
    /// The variant that each predicate's events have, if it says.
    pub variants: &'c [Option<VariantId>],
    pub role: Role,
    /// The steps at which a run may stand when the expression is evaluated for it, in order.
    pub steps: &'c [StepId],
    /// Why no aggregator may be read here.
    pub has_no_run: Option<&'c str>,
    pub variant: Option<VariantId>,
    pub scope: usize,
}

pub fn plain_name(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        Expr::Group(group) => plain_name(&group.expr),
        _ => None,
    }
}

/// The name that is called, unless it has a path.
pub fn bare_callee(call: &syn::ExprCall) -> Option<&syn::PathSegment> {
    let Expr::Path(syn::ExprPath { qself: None, path, .. }) = &*call.func else { return None };
    path.segments.first().filter(|_| path.leading_colon.is_none() && path.segments.len() == 1)
}

impl Site<'_> {
    pub fn is_value(&self, name: &Ident) -> bool {
        self.names.follow(name, self.scope).is_none_or(|(name, _)| {
            name == "event" || self.names.param(&name).is_some() || !self.names.attributes_named(&name).is_empty()
        })
    }

    /// What a bare name reads, unless it is the user's own.
    pub fn name(&self, name: &Ident) -> syn::Result<Option<Read>> {
        if let Some(param) = self.names.param(name) {
            return Ok(Some(Read::Param(param)));
        } else if !self.is_value(name) {
            return Ok(None);
        }
        let value = self.value(name, self.variant)?;
        let computed = if let Value::Attribute(id) = value { self.names.attributes[id].computed } else { None };
        match self.role {
            Role::Span => Err(Error::new(
                name.span(),
                "a span is the same for every event, so it reads only params and constants",
            )),
            Role::Let(own) if computed.is_some_and(|other| other >= own) => Ok(None),
            Role::Output => {
                let last = self.aggregate_of(Function::Last, value, None, name.span())?;
                Ok(Some(Read::Aggregate(Aggregate { up_to_row: self.names.syntax.each_row.is_some(), ..last })))
            }
            _ => Ok(Some(Read::Current(value))),
        }
    }

    fn value(&self, name: &Ident, variant: Option<VariantId>) -> syn::Result<Value> {
        if name == "event" && self.names.attributes_named(name).is_empty() {
            return Ok(Value::Event);
        }
        self.names.attribute(name, variant).map(Value::Attribute)
    }

    /// The label, if `base.x` reads through one.
    pub fn label(&self, base: &Ident) -> syn::Result<Option<PredicateId>> {
        let Some(label) = self.names.find_predicate(base, self.scope) else { return Ok(None) };
        if self.is_value(base) && self.names.syntax.predicates[label].name.scope == 0 {
            return Err(Error::new(
                base.span(),
                format!(
                    "`{base}` names both a predicate and a value, so `{base}.…` is ambiguous; rename the predicate"
                ),
            ));
        }
        Ok(Some(label))
    }

    /// An aggregator over an attribute, or over the attribute that a fragment's parameter stands for.
    pub fn aggregate(
        &self,
        function: Function,
        name: &Ident,
        label: Option<PredicateId>,
        at: Span,
    ) -> syn::Result<Aggregate> {
        let Some((name, _)) = self.names.follow(name, self.scope) else {
            let (argument, _) = crate::fragments::follow(&self.names.syntax.scopes, name, self.scope);
            return Err(Error::new_spanned(
                argument,
                format!(
                    "the fragment aggregates its `{name}`, so this must be an attribute; name the expression with a `let`"
                ),
            ));
        };
        let variant = label.map_or(self.variant, |label| self.variants[label]);
        let value = match self.names.attributes_named(&name)[..] {
            // The label does not say which variant it takes, so its events may or may not have the attribute.
            [only] if label.is_some() && variant.is_none() => Value::Attribute(only),
            _ => self.value(&name, variant)?,
        };
        if let Value::Attribute(id) = value {
            let declared = &self.names.attributes[id].declared;
            let adds = matches!(function, Function::Sum | Function::Average | Function::Delta);
            if adds && matches!(declared.kind, Kind::Text | Kind::Symbol) {
                return Err(Error::new(
                    name.span(),
                    format!(
                        "`{function:?}` needs a number, and `{name}` is `{}`; make one with a `let`",
                        declared.spelling()
                    ),
                ));
            }
        }
        self.aggregate_of(function, value, label, at)
    }

    fn aggregate_of(
        &self,
        function: Function,
        value: Value,
        label: Option<PredicateId>,
        at: Span,
    ) -> syn::Result<Aggregate> {
        if let Some(reason) = self.has_no_run {
            return Err(Error::new(at, reason));
        }
        let has_value =
            |variant| if let Value::Attribute(id) = value { self.names.attributes[id].is_in(variant) } else { true };
        let covers = |edge: &Edge| {
            edge.takes != Takes::Nothing
                && label.is_none_or(|label| edge.label() == Some(label))
                && has_value(edge.label().and_then(|label| self.variants[label]))
        };
        let syntax = self.names.syntax;
        let is_guaranteed =
            if self.role == Role::Output && syntax.forward_unmatched.or(syntax.forward_partial).is_some() {
                label.is_none()
            } else {
                self.automaton.guarantees(self.steps, covers)
            };
        let includes_current = matches!(function, Function::Count | Function::CountDistinct | Function::Delta)
            && self.role != Role::Output
            && label.is_none_or(|label| self.role == Role::Predicate(label))
            && has_value(self.variant);
        Ok(Aggregate { function, value, label, folder: None, includes_current, is_guaranteed, up_to_row: false })
    }

    /// What a call of a built-in reads.
    pub fn call(&self, builtin: Builtin, callee: &syn::PathSegment, arguments: &[&Expr]) -> syn::Result<Read> {
        let (name, at) = (&callee.ident, callee.ident.span());
        let form = |form: &str| Err(Error::new(at, format!("`{name}` is written {form}")));
        match (builtin, arguments) {
            (Builtin::IsMatch, []) => self.has_no_run.map_or(Ok(Read::IsMatch), |reason| Err(Error::new(at, reason))),
            (Builtin::Recent, [])
                if self.names.syntax.greedy.is_some() && matches!(self.role, Role::Predicate(_) | Role::Guard) =>
            {
                Err(Error::new(
                    at,
                    "with `matching: greedy` only the output can read `Recent()`, since a predicate would miss the matches that are still held back",
                ))
            }
            (Builtin::Label | Builtin::MatchNumber | Builtin::Ending | Builtin::Now, [])
                if self.role != Role::Output =>
            {
                Err(Error::new(at, format!("`{name}()` describes an output, so only `output` can read it")))
            }
            (Builtin::Now, []) if self.names.syntax.time.is_none() => Err(Error::new(
                at,
                "`Now()` needs event time; name the attribute that gives it, as in `time: ts in ms;`",
            )),
            (Builtin::Label, []) => Ok(Read::Label),
            (Builtin::MatchNumber, []) => Ok(Read::MatchNumber),
            (Builtin::Ending, []) => Ok(Read::Ending),
            (Builtin::Now, []) => Ok(Read::Now),
            (Builtin::Running, _) => self.running(at, arguments).map(Read::Aggregate),
            (Builtin::Recent, []) if !matches!(self.role, Role::Let(_) | Role::Span) => Ok(Read::Recent),
            (Builtin::Recent, []) => {
                Err(Error::new(at, "`Recent()` belongs to a partition, so only predicates and the output can read it"))
            }
            (
                Builtin::IsMatch
                | Builtin::Recent
                | Builtin::Label
                | Builtin::MatchNumber
                | Builtin::Ending
                | Builtin::Now,
                _,
            ) => form(&format!("`{name}()`")),
            (Builtin::AsIs, _) => form("`AsIs(x)`"),
            (Builtin::Prev, _) => self.prev(at, arguments),
            (Builtin::Aggregator(Function::Count), [] | [_]) => {
                let label = arguments.first().map(|argument| self.counted_label(argument)).transpose()?;
                self.aggregate_of(Function::Count, Value::Unit, label, at).map(Read::Aggregate)
            }
            (Builtin::Aggregator(function), [argument]) => {
                let (attribute, label) = self.argument(name, argument)?;
                let mut aggregate = self.aggregate(function, attribute, label, at)?;
                if function == Function::Fold {
                    let syn::PathArguments::AngleBracketed(types) = &callee.arguments else {
                        return form("`Fold::<YourAggregate>(x)`");
                    };
                    aggregate.folder = Some(syn::parse2(types.args.to_token_stream())?);
                }
                Ok(Read::Aggregate(aggregate))
            }
            (Builtin::Aggregator(_), _) => {
                form(&format!("with one attribute, as in `{name}(price)` or `{name}(rise.price)`"))
            }
        }
    }

    fn running(&self, at: Span, arguments: &[&Expr]) -> syn::Result<Aggregate> {
        let form = || Error::new(at, "`Running` takes an aggregator, as in `Running(Sum(price))`");
        let [Expr::Call(call)] = arguments else { return Err(form()) };
        let callee = bare_callee(call).filter(|_| self.role == Role::Output).ok_or_else(form)?;
        let Some(inner @ Builtin::Aggregator(_)) = builtin(&callee.ident)? else { return Err(form()) };
        let Read::Aggregate(whole) = self.call(inner, callee, &call.args.iter().collect::<Vec<_>>())? else {
            return Err(form());
        };
        let is_guaranteed = whole.is_guaranteed && whole.label.is_none();
        Ok(Aggregate { is_guaranteed, up_to_row: self.names.syntax.each_row.is_some(), ..whole })
    }

    fn counted_label(&self, argument: &Expr) -> syn::Result<PredicateId> {
        match plain_name(argument) {
            Some(name) if self.names.find_predicate(name, self.scope).is_some() || !self.is_value(name) => {
                self.names.predicate(&Name { ident: name.clone(), scope: self.scope })
            }
            _ => Err(Error::new_spanned(
                argument,
                "`Count` counts events: write `Count()`, `Count(predicate)`, or `CountDistinct(attribute)`",
            )),
        }
    }

    /// The attribute and the label in an aggregator's argument.
    fn argument<'e>(&self, function: &Ident, argument: &'e Expr) -> syn::Result<(&'e Ident, Option<PredicateId>)> {
        if let Some(name) = plain_name(argument) {
            if !self.is_value(name) && self.names.find_predicate(name, self.scope).is_some() {
                return Err(Error::new(
                    name.span(),
                    format!("`{name}` is a predicate; say which attribute, as in `{function}({name}.price)`"),
                ));
            }
            return Ok((name, None));
        }
        if let Expr::Field(field) = argument
            && let (Some(base), syn::Member::Named(member)) = (plain_name(&field.base), &field.member)
            && (self.label(base)?.is_some() || !self.is_value(base))
        {
            return Ok((member, Some(self.names.predicate(&Name { ident: base.clone(), scope: self.scope })?)));
        }
        let message = format!(
            "`{function}` takes an attribute, not an expression; add `let name: Type = …;` and write `{function}(name)`"
        );
        Err(Error::new_spanned(argument, message))
    }

    fn prev(&self, at: Span, arguments: &[&Expr]) -> syn::Result<Read> {
        if !matches!(self.role, Role::Predicate(_) | Role::Guard) {
            return Err(Error::new(at, "`Prev` can be read only in predicates; in the output, use a label or `Last`"));
        }
        let form = |at| {
            Error::new(
                at,
                format!("write `Prev(attribute)` or `Prev(attribute, n)`, with a literal `n` from 1 to {MAX_PREV}"),
            )
        };
        let ([attribute] | [attribute, _]) = arguments else { return Err(form(at)) };
        let distance = arguments.get(1).map_or(Ok(1), |count| {
            let tokens = plain_name(count).map_or(count.to_token_stream(), |name| {
                crate::fragments::follow(&self.names.syntax.scopes, name, self.scope).0
            });
            let distance = syn::parse2::<syn::LitInt>(tokens).and_then(|literal| literal.base10_parse()).ok();
            distance.filter(|distance| (1..=MAX_PREV).contains(distance)).ok_or_else(|| form(count.span()))
        })?;
        let (name, _) = plain_name(attribute)
            .and_then(|name| self.names.follow(name, self.scope))
            .ok_or_else(|| form(attribute.span()))?;
        Ok(Read::Prev(self.names.attribute(&name, None)?, distance))
    }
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
