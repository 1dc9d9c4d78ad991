//! What a name or a label means at some place in an expression, and what an aggregator covers there.

use super::names::{AttributeId, Hidden, Names, VariantId};
use super::reads::{Aggregate, Function, Read, Role, Value};
use super::types::Kind;
use crate::automaton::{Automaton, Edge, ORIGIN, PredicateId, StepId, Takes};
use proc_macro2::{Ident, Span};
use syn::Error;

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

/// An aggregator as it is written, with its names resolved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Summary {
    pub function: Function,
    pub value: Value,
    pub label: Option<PredicateId>,
    pub offset: Option<usize>,
}

impl Summary {
    pub fn last(value: Value, label: Option<PredicateId>) -> Self {
        Self { function: Function::Last, value, label, offset: None }
    }
}

impl Site<'_> {
    pub fn is_value(&self, name: &Ident) -> bool {
        self.names.follow(name, self.scope).is_none_or(|(name, _)| self.names.is_value(&name))
    }

    /// What a bare name reads, unless it is the user's own.
    pub fn name(&self, name: &Ident) -> syn::Result<Option<Read>> {
        if let Some(param) = self.names.param(name) {
            return Ok(Some(Read::Param(param)));
        } else if !self.is_value(name) {
            return Ok(None);
        }
        let value = self.value(name, self.variant)?;
        if matches!(value, Value::Attribute(id) if self.is_yet_to_compute(id)) {
            return Ok(None);
        }
        self.bare(value, name.span()).map(Some)
    }

    /// Whether this is a `let`, and the attribute is it or a later one.
    pub fn is_yet_to_compute(&self, id: AttributeId) -> bool {
        matches!((self.role, self.names.attributes[self.names.whole(id)].computed), (Role::Let(own), Some(other)) if other >= own)
    }

    /// The read of a value with no aggregator around it.
    pub fn bare(&self, value: Value, at: Span) -> syn::Result<Read> {
        match self.role {
            Role::Span => {
                Err(Error::new(at, "a span is the same for every event, so it reads only params and constants"))
            }
            Role::Output => self.aggregate(Summary::last(value, None), true, at).map(Read::Aggregate),
            _ => Ok(Read::Current(value)),
        }
    }

    fn value(&self, name: &Ident, variant: Option<VariantId>) -> syn::Result<Value> {
        if name == "event" && self.names.attributes_named(name).is_empty() {
            return Ok(Value::Event);
        }
        self.names.attribute(name, variant).map(Value::Attribute)
    }

    /// The label, if `path.x` reads through one.
    pub fn label(&self, path: &[Ident]) -> syn::Result<Option<PredicateId>> {
        let [base] = path else { return self.names.label_in_use(path, self.scope) };
        let Some(label) = self.names.find_predicate(base, self.scope) else {
            return if self.is_value(base) {
                Ok(None)
            } else {
                self.names.check_not_private(base, self.scope).map(|()| None)
            };
        };
        if self.is_value(base) && self.names.syntax.predicates[label].name.scope == 0 {
            let message = format!(
                "`{base}` names both a predicate and a value, so `{base}.…` is ambiguous; rename the predicate"
            );
            return Err(Error::new(base.span(), message));
        }
        Ok(Some(label))
    }

    /// What `label.name` reads.
    pub fn through_label(&self, label: PredicateId, name: &Ident, at: Span) -> syn::Result<Read> {
        if self.role == Role::Predicate(label) {
            let own = &self.names.syntax.predicates[label].name.ident;
            let message = format!(
                "inside `{own}`, `{own}.{name}` could mean two things; write `{name}` for the event being tested, or `Last({own}.{name})` for the `{own}` before it"
            );
            return Err(Error::new(at, message));
        }
        let value = self.argument_value(Function::Last, name, Some(label))?;
        self.aggregate(Summary::last(value, Some(label)), false, at).map(Read::Aggregate)
    }

    /// What an aggregator sees of an attribute, or of the attribute that a fragment's parameter stands for.
    pub fn argument_value(&self, function: Function, name: &Ident, label: Option<PredicateId>) -> syn::Result<Value> {
        let Some((name, _)) = self.names.follow(name, self.scope) else {
            let (argument, _) = crate::fragments::follow(&self.names.syntax.scopes, name, self.scope);
            let message = format!(
                "the fragment aggregates its `{name}`, so this must be an attribute; name the expression with a `let`"
            );
            return Err(Error::new_spanned(argument, message));
        };
        let variant = label.map_or(self.variant, |label| self.variants[label]);
        let value = match self.names.attributes_named(&name)[..] {
            // The label does not say which variant it takes, so its events may or may not have the attribute.
            [only] if label.is_some() && variant.is_none() => Value::Attribute(only),
            _ => self.value(&name, variant)?,
        };
        let Value::Attribute(id) = value else { return Ok(value) };
        let id = self.names.find_hidden(Hidden::Content(id)).filter(|_| function.passes_over_none()).unwrap_or(id);
        let declared = &self.names.attributes[id].declared;
        let adds = matches!(function, Function::Sum | Function::Average | Function::Delta);
        if adds && matches!(declared.kind, Kind::Text | Kind::Symbol) {
            let ty = declared.spelling();
            let message = format!("`{function:?}` needs a number, and `{name}` is `{ty}`; make one with a `let`");
            return Err(Error::new(name.span(), message));
        }
        Ok(Value::Attribute(id))
    }

    /// What the aggregator covers here, with or without `Running` around it.
    pub fn aggregate(&self, summary: Summary, is_running: bool, at: Span) -> syn::Result<Aggregate> {
        if let Some(reason) = self.has_no_run {
            return Err(Error::new(at, reason));
        }
        let (Summary { function, value, label, offset }, syntax) = (summary, self.names.syntax);
        let has_value =
            |variant| if let Value::Attribute(id) = value { self.names.attributes[id].is_in(variant) } else { true };
        let covers = |edge: &Edge| {
            edge.takes != Takes::Nothing
                && label.is_none_or(|label| edge.label() == Some(label))
                && has_value(edge.label().and_then(|label| self.variants[label]))
        };
        let is_output = self.role == Role::Output;
        // Such an output may cover any part of the pattern, but it has at least one event.
        let is_guaranteed =
            if is_output && (is_running || syntax.forward_unmatched.or(syntax.forward_partial).is_some()) {
                label.is_none() && has_value(None)
            } else {
                self.automaton.guarantees(self.steps, covers)
            };
        let includes_current = (is_running || function.is_always_running())
            && !is_output
            && label.is_none_or(|label| self.role == Role::Predicate(label))
            && (function != Function::Delta || has_value(self.variant));
        let has_one = is_guaranteed || includes_current && has_value(self.variant);
        let is_whole_fold = function == Function::Fold && label.is_none() && has_value(None);
        let is_optional = offset.is_some() || !(has_one || function.is_total() || is_whole_fold);
        if let (Role::Predicate(own), Some(&ORIGIN), None, None) = (self.role, self.steps.first(), label, offset)
            && is_optional
            && !includes_current
        {
            return Err(Error::new(at, self.empty_run(own, function, value)));
        }
        let up_to_row = is_output && is_running && syntax.each_row.is_some();
        Ok(Aggregate {
            function,
            value,
            label,
            folder: None,
            offset,
            includes_current,
            is_guaranteed,
            is_optional,
            up_to_row,
        })
    }

    fn empty_run(&self, predicate: PredicateId, function: Function, value: Value) -> String {
        let own = &self.names.syntax.predicates[predicate].name.ident;
        let name =
            if let Value::Attribute(id) = value { self.names.attributes[id].name.to_string() } else { "event".into() };
        format!(
            "`{own}` can take a run's first event, where `{function:?}({name})` has no value yet. `Prev({name})` reads the partition's event before this one, and `Running({function:?}({name}))` includes this one. A `.` before `{own}` gives it a value too, but adds an event to the match"
        )
    }
}
