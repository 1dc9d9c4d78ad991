//! What a call of a built-in reads, and where it may stand.

use super::reads::{Builtin, Function, Read, Role, Value, bare_callee, builtin, dotted_names, plain_name, unwrapped};
use super::site::{Site, Summary};
use crate::automaton::PredicateId;
use crate::fragments::follow;
use proc_macro2::{Ident, Span};
use quote::ToTokens;
use std::ops::RangeInclusive;
use syn::spanned::Spanned;
use syn::{Error, Expr, PathSegment};

const MAX_PREV: usize = 10_000;
/// A run keeps this many values for `Last(x, n)`.
const MAX_OFFSET: usize = 1000;

/// The function, its name and its arguments, if the expression calls an aggregator.
pub fn aggregator_call(expr: &Expr) -> syn::Result<Option<(Function, &PathSegment, Vec<&Expr>)>> {
    let Expr::Call(call) = unwrapped(expr) else { return Ok(None) };
    let Some(callee) = bare_callee(call) else { return Ok(None) };
    let Some(Builtin::Aggregator(function)) = builtin(&callee.ident)? else { return Ok(None) };
    Ok(Some((function, callee, call.args.iter().collect())))
}

impl Site<'_> {
    /// `None` if the call is of something of the user's that has the same name.
    pub fn call(&self, builtin: Builtin, callee: &PathSegment, arguments: &[&Expr]) -> syn::Result<Option<Read>> {
        let (name, syntax) = (&callee.ident, self.names.syntax);
        let refuse = |message: &str| Err(Error::new(name.span(), message));
        let of_output = |read| match self.role {
            _ if !arguments.is_empty() => Ok(None),
            Role::Output => Ok(Some(read)),
            _ => Err(Error::new(name.span(), format!("`{name}()` describes an output, so only `output` can read it"))),
        };
        match builtin {
            Builtin::Aggregator(function) => self.aggregator(function, callee, arguments, false).map(Some),
            Builtin::Running => match arguments.first().map(|inner| aggregator_call(inner)).transpose()?.flatten() {
                Some((function, callee, inner)) if arguments.len() == 1 => {
                    self.aggregator(function, callee, &inner, true).map(Some)
                }
                _ => refuse("`Running` takes an aggregator, as in `Running(Sum(price))`"),
            },
            Builtin::Prev => self.prev(name.span(), arguments).map(Some),
            Builtin::Over => unreachable!("a window is an attribute, which lowering declares"),
            Builtin::AsIs => refuse("`AsIs` is written `AsIs(x)`"),
            Builtin::IsMatch | Builtin::Recent if !arguments.is_empty() => {
                refuse(&format!("`{name}` is written `{name}()`"))
            }
            Builtin::IsMatch => self.has_no_run.map_or(Ok(Some(Read::IsMatch)), refuse),
            Builtin::Recent => match self.role {
                Role::Let(_) | Role::Span => {
                    refuse("`Recent()` belongs to a partition, so only predicates and the output can read it")
                }
                Role::Predicate(_) | Role::Guard if syntax.greedy.is_some() => refuse(
                    "with `matching: greedy` only the output can read `Recent()`, since a predicate would miss the matches that are still held back",
                ),
                _ => Ok(Some(Read::Recent)),
            },
            Builtin::Label => of_output(Read::Label),
            Builtin::MatchNumber => of_output(Read::MatchNumber),
            Builtin::Ending => of_output(Read::Ending),
            Builtin::Now => match of_output(Read::Now)? {
                Some(_) if syntax.time.is_none() => {
                    refuse("`Now()` needs event time; name the attribute that gives it, as in `time: ts in ms;`")
                }
                read => Ok(read),
            },
        }
    }

    fn aggregator(
        &self,
        function: Function,
        callee: &PathSegment,
        arguments: &[&Expr],
        is_running: bool,
    ) -> syn::Result<Read> {
        let at = callee.ident.span();
        let mut aggregate = self.aggregate(self.summary(function, &callee.ident, arguments)?, is_running, at)?;
        if function == Function::Fold {
            let syn::PathArguments::AngleBracketed(types) = &callee.arguments else {
                return Err(Error::new(at, "`Fold` is written `Fold::<YourAggregate>(x)`"));
            };
            aggregate.folder = Some(syn::parse2(types.args.to_token_stream())?);
        }
        Ok(Read::Aggregate(aggregate))
    }

    /// Resolves an aggregator's arguments.
    pub fn summary(&self, function: Function, name: &Ident, arguments: &[&Expr]) -> syn::Result<Summary> {
        let (argument, offset) = match (function, arguments) {
            (Function::Count, [] | [_]) => {
                let label = arguments.first().map(|argument| self.counted_label(argument)).transpose()?;
                return Ok(Summary { function, value: Value::Unit, label, offset: None });
            }
            (_, [argument]) => (argument, None),
            (Function::First | Function::Last, [argument, offset]) => {
                let form = || format!("write `{name}(attribute, n)` with a literal `n` from 0 to {MAX_OFFSET}");
                (argument, Some(self.literal(offset, 0..=MAX_OFFSET).ok_or_else(|| Error::new(offset.span(), form()))?))
            }
            _ => {
                let form =
                    format!("`{name}` is written with one attribute, as in `{name}(price)` or `{name}(rise.price)`");
                return Err(Error::new(name.span(), form));
            }
        };
        let (attribute, label) = self.argument(name, argument)?;
        Ok(Summary { function, value: self.argument_value(function, &attribute, label)?, label, offset })
    }

    fn counted_label(&self, argument: &Expr) -> syn::Result<PredicateId> {
        match dotted_names(argument).as_deref() {
            Some([name]) if self.names.find_predicate(name, self.scope).is_some() || !self.is_value(name) => {
                return self.names.label_at(std::slice::from_ref(name), self.scope);
            }
            Some(path) => self.names.label_in_use(path, self.scope)?,
            None => None,
        }
        .ok_or_else(|| {
            let form = "`Count` counts events: write `Count()`, `Count(predicate)`, or `CountDistinct(attribute)`";
            Error::new_spanned(argument, form)
        })
    }

    /// The attribute and the label in an aggregator's argument.
    fn argument(&self, function: &Ident, argument: &Expr) -> syn::Result<(Ident, Option<PredicateId>)> {
        match dotted_names(argument).as_deref() {
            Some([name]) if !self.is_value(name) && self.names.find_predicate(name, self.scope).is_some() => {
                let message = format!("`{name}` is a predicate; say which attribute, as in `{function}({name}.price)`");
                Err(Error::new(name.span(), message))
            }
            Some([name]) => Ok((name.clone(), None)),
            Some([path @ .., name]) if self.label(path)?.is_some() || path.len() == 1 && !self.is_value(&path[0]) => {
                Ok((name.clone(), Some(self.names.label_at(path, self.scope)?)))
            }
            _ => {
                let message = format!(
                    "`{function}` takes an attribute, not an expression; add `let name: Type = …;` and write `{function}(name)`"
                );
                Err(Error::new_spanned(argument, message))
            }
        }
    }

    /// The number that is written there, or given for a fragment's parameter.
    fn literal(&self, count: &Expr, allowed: RangeInclusive<usize>) -> Option<usize> {
        let given = plain_name(count).map(|name| follow(&self.names.syntax.scopes, name, self.scope).0);
        let literal = syn::parse2::<syn::LitInt>(given.unwrap_or_else(|| count.to_token_stream())).ok()?;
        literal.base10_parse().ok().filter(|count| allowed.contains(count))
    }

    fn prev(&self, at: Span, arguments: &[&Expr]) -> syn::Result<Read> {
        if !matches!(self.role, Role::Predicate(_) | Role::Guard) {
            return Err(Error::new(at, "`Prev` can be read only in predicates; in the output, use a label or `Last`"));
        }
        let form = |at| {
            let form =
                format!("write `Prev(attribute)` or `Prev(attribute, n)`, with a literal `n` from 1 to {MAX_PREV}");
            Error::new(at, form)
        };
        let ([attribute] | [attribute, _]) = arguments else { return Err(form(at)) };
        let distance = arguments
            .get(1)
            .map_or(Ok(1), |count| self.literal(count, 1..=MAX_PREV).ok_or_else(|| form(count.span())))?;
        let (name, _) = plain_name(attribute)
            .and_then(|name| self.names.follow(name, self.scope))
            .ok_or_else(|| form(attribute.span()))?;
        Ok(Read::Prev(self.names.attribute(&name, None)?, distance))
    }
}
