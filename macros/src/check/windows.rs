//! Sliding windows. Each `Over(…)` is a hidden attribute, which is computed once the event's partition is known.
//!
//! Lowering an expression finds its windows, but needs their attributes. So expressions are lowered again until
//! [`Names::declare`] has nothing to add.

use super::calls::aggregator_call;
use super::conditions::{Condition, Expression};
use super::names::{Attribute, AttributeId, Hidden, Names};
use super::reads::{Function, Read, Reading, Value};
use super::site::{Site, Summary};
use super::types::{Declared, Kind};
use crate::fragments::written_out;
use crate::syntax::TimeSpan;
use crate::syntax::tokens::{Errors, flatten};
use proc_macro2::{Ident, Span, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Error, Expr, Lit, Type, parse_quote};

#[derive(Clone)]
pub struct Window {
    pub length: WindowLength,
    pub summary: Summary,
    pub at: Span,
}

#[derive(Clone)]
pub enum WindowLength {
    Span(TimeSpan),
    /// An expression, which is kept as that of a span is.
    Count(TimeSpan),
}

impl PartialEq for Window {
    fn eq(&self, other: &Self) -> bool {
        use WindowLength::{Count, Span};
        self.summary == other.summary
            && matches!((&self.length, &other.length), (Span(one), Span(other)) | (Count(one), Count(other)) if one.is_same_as(other))
    }
}

impl Window {
    /// Whether it may cover no value, where its function then has none.
    pub fn is_optional(&self, names: &Names<'_>) -> bool {
        let Summary { function, value, label, .. } = self.summary;
        !function.is_total()
            && (label.is_some() || matches!(value, Value::Attribute(id) if !names.attributes[id].is_in(None)))
    }

    pub fn can_overflow(&self, names: &Names<'_>) -> bool {
        let Value::Attribute(id) = self.summary.value else { return false };
        match (self.summary.function, names.attributes[id].declared.kind) {
            (Function::Sum, kind) => kind != Kind::Float,
            (function, kind) => function == Function::Average && kind == Kind::Unknown,
        }
    }

    /// The window that tells whether some value in this one had overflowed, if one can.
    pub fn overflows_within(&self, names: &Names<'_>) -> Option<Self> {
        let value = Value::Attribute(names.overflow_of(self.summary.value)?);
        let function = if self.summary.function.is_end() { self.summary.function } else { Function::Max };
        Some(Self { summary: Summary { function, value, ..self.summary }, ..self.clone() })
    }

    fn ty(&self, names: &Names<'_>) -> Type {
        let owned = match self.summary.value {
            Value::Attribute(id) => match &names.attributes[id].declared {
                Declared { referent: Some(_), kind: Kind::Text, .. } => parse_quote!(__mr::String),
                Declared { referent: Some(referent), .. } => parse_quote!(<#referent as __mr::ToOwned>::Owned),
                declared => declared.ty.clone(),
            },
            _ => names.syntax.input.ty(),
        };
        match self.summary.function {
            Function::Count | Function::CountDistinct => parse_quote!(usize),
            Function::Collect => parse_quote!(&[#owned]),
            _ if self.is_optional(names) => parse_quote!(__mr::Option<#owned>),
            _ => owned,
        }
    }
}

impl Site<'_> {
    /// Resolves the arguments of `Over`.
    pub fn window(&self, at: Span, arguments: &[&Expr]) -> syn::Result<Window> {
        let form = || Error::new(at, "a window is written `Over(1 h, Sum(amount))` or `Over(20, Average(price))`");
        let [length, aggregator] = arguments else { return Err(form()) };
        let (function, callee, arguments) = aggregator_call(aggregator)?.ok_or_else(form)?;
        let summary = self.summary(function, &callee.ident, &arguments)?;
        if matches!(function, Function::Delta | Function::Fold) || summary.offset.is_some() {
            let message = "a window takes `Count`, `CountDistinct`, `Sum`, `Average`, `Min`, `Max`, `Collect`, or `First` or `Last` with no offset";
            return Err(Error::new(callee.ident.span(), message));
        } else if matches!(summary.value, Value::Attribute(id) if self.is_yet_to_compute(id)) {
            return Err(Error::new(arguments[0].span(), "a window in a `let` can cover only the `let`s before it"));
        }
        Ok(Window { length: self.window_length(length)?, summary, at })
    }

    fn window_length(&self, length: &Expr) -> syn::Result<WindowLength> {
        let written = written_out(&self.names.syntax.scopes, length.to_token_stream(), self.scope);
        let (tokens, at): (Vec<_>, _) = (written.clone().into_iter().collect(), length.span());
        let is_integer = |ty: &Type| Declared::new(ty).kind == Kind::Integer;
        let is_count = match &flatten(written.clone())[..] {
            [TokenTree::Literal(literal)] => match Lit::new(literal.clone()) {
                Lit::Int(count)
                    if count.suffix().is_empty() && count.base10_parse().is_ok_and(|count: u64| count > 0) =>
                {
                    true
                }
                Lit::Int(count) if count.suffix().is_empty() => {
                    return Err(Error::new(at, "a window holds at least the current event, so its count starts at 1"));
                }
                _ => false,
            },
            [TokenTree::Literal(_), TokenTree::Ident(_)] => false,
            [TokenTree::Ident(name)] if self.names.param(name).is_some() => {
                self.names.param(name).is_some_and(|param| self.names.params[param].kind == Kind::Integer)
            }
            _ => {
                self.names.syntax.time.is_none()
                    || syn::parse2::<syn::ExprCast>(written).is_ok_and(|cast| is_integer(&cast.ty))
            }
        };
        if is_count {
            return Ok(WindowLength::Count(TimeSpan::expression(&tokens)));
        }
        let span = TimeSpan::parse(&tokens, at)?;
        match self.names.syntax.time {
            Some(_) => Ok(WindowLength::Span(span)),
            None => Err(Error::new(at, super::options::NO_TIME)),
        }
    }
}

impl Names<'_> {
    pub fn window_attribute(&self, window: &Window) -> Option<AttributeId> {
        self.find_hidden(Hidden::Window(self.windows.iter().position(|known| known == window)?))
    }

    fn add_hidden(&mut self, hidden: Hidden, ty: &Type, at: Span) {
        if self.find_hidden(hidden).is_none() {
            let (name, declared) = (Ident::new("Over", at), Declared::new(ty));
            self.attributes.push(Attribute {
                name,
                declared,
                only_in: None,
                computed: None,
                hidden: Some(hidden),
                is_late: true,
            });
        }
    }

    /// Adds the attributes for the windows that lowering has found, and marks the `let`s that depend on them. Returns
    /// whether anything changed.
    pub(super) fn declare(&mut self, found: &[Window], lets: &[Expression], readings: &[Reading]) -> bool {
        let progress = |names: &Self| (names.attributes.len(), names.attributes.iter().filter(|it| it.is_late).count());
        let before = progress(self);
        let inner: Vec<_> = self.windows.iter().filter_map(|window| window.overflows_within(self)).collect();
        for window in found.iter().chain(&inner) {
            if !self.windows.contains(window) {
                self.windows.push(window.clone());
                self.add_hidden(Hidden::Window(self.windows.len() - 1), &window.ty(self), window.at);
            }
        }
        for id in 0..self.attributes.len() {
            let Attribute { name, computed, hidden, .. } = &self.attributes[id];
            let (at, reads) = (name.span(), computed.map_or(&[][..], |index| &readings[lets[index].readings.clone()]));
            let window = if let Some(Hidden::Window(index)) = *hidden { Some(&self.windows[index]) } else { None };
            let can_overflow = reads.iter().any(|reading| reading.is_checked)
                || window.is_some_and(|it| it.can_overflow(self) || it.overflows_within(self).is_some());
            self.attributes[id].is_late |= reads.iter().any(|reading| self.is_late(reading.read.value()));
            if can_overflow {
                self.add_hidden(Hidden::Overflowed(id), &parse_quote!(bool), at);
            }
        }
        progress(self) != before
    }
}

/// Refuses what would be needed before a window can be computed, and yet depends on one.
pub fn check_order(
    names: &Names<'_>,
    predicates: &[Condition],
    atoms: &[Expression],
    readings: &[Reading],
    errors: &mut Errors,
) {
    let syntax = names.syntax;
    for name in syntax.partition_by.iter().chain(syntax.time.iter().map(|(name, _)| name)) {
        if names.attribute(name, None).is_ok_and(|id| names.attributes[id].is_late) {
            let message = format!("`{name}` reads a window, which needs the key and the time, so it can be neither");
            errors.push(Error::new(name.span(), message));
        }
    }
    for label in names.windows.iter().filter_map(|window| window.summary.label) {
        let reads = predicates[label].atoms().flat_map(|atom| &readings[atoms[atom].readings.clone()]);
        let is_of_event =
            |read: &Read| matches!(read, Read::Current(_) | Read::Param(_)) && !names.is_late(read.value());
        if let Some(reading) = reads.into_iter().find(|reading| !is_of_event(&reading.read)) {
            let name = names.label(label);
            errors.push(Error::new(
                reading.at,
                format!("`{name}` is the label of a window, so it can read only the event and params"),
            ));
        }
    }
}
