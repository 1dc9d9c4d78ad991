//! Expressions that read nothing but the event, printed with no matcher around them: the set's `let`s, and every rule
//! of one step.

use super::Set;
use super::event::{getter, in_header, is_by_value};
use crate::automaton::{ORIGIN, Takes};
use crate::check::{
    self, Condition, Expression, Function, Hidden, Kind, Matcher, Read, Reading, Usage, Value, fill_in,
};
use crate::emit::with_lifetime;
use crate::syntax::{AfterMatch, Start};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

/// Whether each event has the value in itself, and does not get it from its partition.
fn is_plain(matcher: &Matcher<'_>, value: Value) -> bool {
    let Value::Attribute(id) = value else { return true };
    matcher.names.attributes[id].hidden.is_none_or(|hidden| matches!(hidden, Hidden::Content(_)))
}

pub fn reads_only_the_event(matcher: &Matcher<'_>, read: &Read) -> bool {
    matches!(read, Read::Current(_) | Read::Param(_)) && is_plain(matcher, read.value())
}

/// Whether every event that fits is a match of its own, whatever came before it.
pub fn is_one_step(rule: &Matcher<'_>) -> bool {
    let (syntax, automaton) = (rule.syntax, &rule.automaton);
    let is_simple = |Reading { read, is_compared, .. }: &Reading| {
        let declared = if let Value::Attribute(id) = read.value() { Some(rule.declared(id)) } else { None };
        // A matcher has rustc make sure that such a type is no `Option` under another name.
        let is_in_doubt = *is_compared && declared.is_some_and(|it| it.kind == Kind::Unknown && it.options() == 0);
        !is_in_doubt
            && match read {
                Read::Aggregate(it) => {
                    matches!(it.function, Function::First | Function::Last | Function::Count)
                        && (it.label.is_none() || it.is_guaranteed)
                        && !it.is_optional
                        && is_plain(rule, it.value)
                }
                other => reads_only_the_event(rule, other),
            }
    };
    let reads_no_run = |atom: &Expression| {
        rule.readings[atom.readings.clone()].iter().all(|reading| reads_only_the_event(rule, &reading.read))
    };
    let options = [syntax.greedy, syntax.each_row, syntax.forward_unmatched, syntax.forward_partial];
    automaton.steps[ORIGIN].edges.iter().all(|edge| automaton.is_final(edge.to))
        && options.iter().all(Option::is_none)
        && syntax.partition_by.is_empty()
        && syntax.guards.is_empty()
        && syntax.start != Start::Once
        && !matches!(syntax.after_match, Some((AfterMatch::SkipUntil(..), _)))
        && rule.atoms.iter().all(reads_no_run)
        && rule.readings.iter().all(is_simple)
}

impl Set<'_> {
    fn read(&self, matcher: &Matcher<'_>, Reading { read, usage, at, .. }: &Reading) -> TokenStream {
        let at = Span::call_site().located_at(*at);
        let (view, is_borrowed) = match (read, read.value()) {
            (Read::Param(index), _) => {
                let index = self.param_index(&matcher.syntax.params[*index].name);
                let place = quote_spanned!(at=> __event.params.#index);
                return if *usage == Usage::Place { place } else { quote_spanned!(at=> __mr::Clone::clone(&#place)) };
            }
            (_, Value::Attribute(id)) => {
                let (attribute, is_header) = (&matcher.names.attributes[id], std::ptr::eq(matcher, self.header));
                let view = match if is_header { Some(id) } else { in_header(self.header, matcher, id) }.map(getter) {
                    Some(getter) => quote_spanned!(at=> __event.#getter()),
                    None if attribute.computed.is_none() => quote_spanned!(at=> __event.input),
                    None => quote::ToTokens::into_token_stream(format_ident!("__let{id}", span = at)),
                };
                if attribute.declared.kind.is_primitive() {
                    return view;
                }
                (view, attribute.declared.referent.is_some())
            }
            (_, Value::Event) => (quote_spanned!(at=> __event.input), true),
            _ => return quote!(1_usize),
        };
        match usage {
            Usage::Place | Usage::Argument if is_borrowed => view,
            Usage::Place => quote_spanned!(at=> *#view),
            _ => quote_spanned!(at=> __mr::ToOwned::to_owned(#view)),
        }
    }

    pub(super) fn expression(&self, matcher: &Matcher<'_>, expression: &Expression) -> TokenStream {
        let read = |id: check::ReadingId| self.read(matcher, &matcher.readings[id]);
        let value = fill_in(expression.tokens.clone(), &read);
        let (names, captured): (Vec<_>, Vec<_>) =
            expression.captures.iter().map(|(name, value)| (name, fill_in(value.clone(), &read))).unzip();
        if names.is_empty() {
            value
        } else {
            quote!({ #(#[allow(unused_variables)] let #names = &#captured;)* #value })
        }
    }

    fn condition(&self, rule: &Matcher<'_>, condition: &Condition) -> TokenStream {
        let all = |parts: &[Condition]| parts.iter().map(|part| self.condition(rule, part)).collect::<Vec<_>>();
        match condition {
            Condition::Atom(id) => {
                let atom = &rule.atoms[*id];
                let (value, variant) = (self.expression(rule, atom), atom.variant.into_iter());
                let holds =
                    quote_spanned!(Span::call_site().located_at(atom.at)=> { let __holds: bool = #value; __holds });
                quote!((true #(&& __event.variant == #variant)* && #holds))
            }
            Condition::Variant(variant) => quote!((__event.variant == #variant)),
            Condition::Follows(_) => unreachable!("a rule that reads earlier events is not of one step"),
            Condition::Not(inner) => {
                let inner = self.condition(rule, inner);
                quote!(!#inner)
            }
            Condition::All(parts) => {
                let parts = all(parts);
                quote!((true #(&& #parts)*))
            }
            Condition::Any(parts) => {
                let parts = all(parts);
                quote!((false #(|| #parts)*))
            }
        }
    }

    /// An expression that gives the rule's output, if the event is a match.
    pub(super) fn one_step(&self, rule: &Matcher<'_>, output_type: &syn::Type) -> TokenStream {
        let lets = rule.names.attributes.iter().enumerate().filter_map(|(id, attribute)| {
            let (local, ty) = (format_ident!("__let{id}"), with_lifetime(&attribute.declared.ty, &quote!('_)));
            let value = self.expression(rule, &rule.lets[attribute.computed?]);
            let borrow = (!is_by_value(&attribute.declared)).then(|| quote!(let #local = &#local;));
            Some(quote!(let #local: #ty = #value; #borrow))
        });
        let steps = rule.automaton.steps[ORIGIN].edges.iter().map(|edge| match edge.takes {
            Takes::Fitting(predicate) => self.condition(rule, &rule.predicates[predicate]),
            _ => quote!(true),
        });
        let output = self.expression(rule, &rule.output);
        quote!({
            #(#lets)*
            if false #(|| #steps)* { let __output: #output_type = #output; __mr::Some(__output) } else { __mr::None }
        })
    }
}
