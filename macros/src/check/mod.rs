//! Syntax in, a matcher out whose names are resolved and whose rules hold. All errors but rustc's come from here.

mod calls;
mod conditions;
mod cost;
mod lower;
mod names;
mod options;
mod reads;
mod site;
mod types;
mod uses;
mod warnings;
mod windows;

pub use conditions::{AtomId, Condition, Expression};
pub use cost::Cost;
pub use lower::{ReadingId, fill_in, parse_matches, placeholder, reading_of};
pub use names::{AttributeId, Hidden, Names, VariantId};
pub use options::Policy;
pub use reads::{Aggregate, Function, Read, Reading, Role, Usage, Value, plain_name, unwrapped};
pub use types::{Declared, Kind, starts_signature};

pub use windows::{Window, WindowLength};

use crate::automaton::{self, Automaton, ORIGIN, PredicateId, StepId};
use crate::syntax::tokens::Errors;
use crate::syntax::{self, AfterMatch, Length, Output, TimeSpan};
use conditions::Expressions;
use lower::parsed;
use proc_macro2::Span;
use quote::ToTokens;
use site::Site;
use syn::Error;

pub struct Matcher<'s> {
    pub syntax: &'s syntax::Matcher,
    pub names: Names<'s>,
    /// Without the edges that no run would take.
    pub automaton: Automaton,
    pub policy: Policy,
    pub key: Vec<AttributeId>,
    pub time: Option<AttributeId>,
    pub readings: Vec<Reading>,
    pub atoms: Vec<Expression>,
    pub predicates: Vec<Condition>,
    /// For each predicate, the variant that an event must be of to fit it.
    pub variants: Vec<Option<VariantId>>,
    /// Holds where some `halt` is true or some `require` false.
    pub halt: Option<Condition>,
    pub lets: Vec<Expression>,
    pub output: Expression,
    pub spans: Spans,
    pub warnings: Vec<(Span, String)>,
}

pub struct Spans {
    pub within: Option<Duration>,
    pub max_gap: Option<Duration>,
    pub rearm: Option<Duration>,
    pub silences: Vec<Duration>,
    /// For each window, its span or its count.
    pub windows: Vec<Duration>,
}

pub enum Duration {
    Nanos(u128),
    Computed(Box<Expression>),
}

impl Matcher<'_> {
    /// Whether a run can be output after the last event that it took.
    pub fn reports_later(&self) -> bool {
        self.syntax.greedy.or(self.syntax.forward_partial).is_some() || self.automaton.has_silence()
    }

    /// The expression, with wrapping operators in place of those that make it [`Cost::Cheap`].
    pub fn wrapping(&self, mut expr: syn::Expr) -> syn::Expr {
        syn::visit_mut::VisitMut::visit_expr_mut(
            &mut cost::Appraiser { names: &self.names, readings: &self.readings },
            &mut expr,
        );
        expr
    }

    pub fn appraise(&self, expr: &syn::Expr) -> (Cost, Kind) {
        cost::Appraiser { names: &self.names, readings: &self.readings }.appraise(expr)
    }

    pub fn declared(&self, attribute: AttributeId) -> &Declared {
        &self.names.attributes[attribute].declared
    }
}

/// The steps at which a run may stand when an expression is evaluated for it, in order.
pub fn steps_of(automaton: &Automaton, role: Role) -> Vec<StepId> {
    let is_evaluated = |&id: &StepId| {
        let step = &automaton.steps[id];
        match role {
            Role::Predicate(predicate) => step.edges.iter().any(|edge| {
                edge.label() == Some(predicate) || automaton.passages[edge.passage].unless.contains(&predicate)
            }),
            Role::Guard => id != ORIGIN && !step.edges.is_empty(),
            Role::Output => step.accepts(),
            Role::Let(_) | Role::Span => false,
        }
    };
    (0..automaton.steps.len()).filter(is_evaluated).collect()
}

pub fn check(syntax: &syntax::Matcher) -> syn::Result<Matcher<'_>> {
    let mut names = Names::new(syntax)?;
    names.check_calls()?;
    let mut errors = Errors::default();
    let mentioned = syntax.pattern.walk().into_iter().flat_map(syntax::Node::names);
    let mentioned: Vec<_> = mentioned.filter_map(|name| errors.take(names.predicate(name))).collect();
    let policy = errors.take(options::policy(&names));
    let key = syntax.partition_by.iter().zip(&syntax.if_none);
    let key = key.filter_map(|(name, if_none)| errors.take(options::key_part(&names, name, *if_none))).collect();
    let time = syntax.time.as_ref().and_then(|time| errors.take(options::time(&names, time)));
    options::check_owned(syntax, &mut errors);
    policy.into_iter().for_each(|policy| options::check_combination(syntax, policy, &mut errors));
    errors.finish()?;
    let policy = policy.unwrap_or(Policy::SkipPastLast);
    let unit = syntax.time.as_ref().and_then(|(_, unit)| syntax::unit_nanos(&unit.as_ref()?.to_string()));
    let resolve = |name: &syntax::Name| names.predicate(name).unwrap_or_default();
    let automaton = automaton::build(&syntax.pattern, syntax.pattern_at, unit.unwrap_or(1), &resolve)?;
    // A greedy run never takes an edge that is worse than ending. An earliest one ends as soon as it can.
    let pruned = match (syntax.greedy, policy) {
        (Some(_), _) => automaton.pruned(|end| end),
        (None, Policy::NoSkip) => automaton.pruned(|_| usize::MAX),
        (None, _) => automaton.pruned(|_| 0),
    };
    options::check_skip_to(&names, policy, &automaton, &pruned)?;
    let rearms = if let Policy::SkipUntil { rearms, .. } = policy { rearms } else { None };

    let lowered = loop {
        let lowered = Lowered::new(&names, &automaton, rearms);
        if !names.declare(&lowered.expressions.windows, &lowered.lets, &lowered.expressions.readings) {
            break lowered;
        }
    };
    let Lowered { expressions, predicates, variants, halt, lets, output, spans } = lowered;
    let Expressions { readings, atoms, mut errors, .. } = expressions;
    windows::check_order(&names, &predicates, &atoms, &readings, &mut errors);
    errors.finish()?;

    let labels_window = |id| names.windows.iter().any(|window| window.summary.label == Some(id));
    let is_used = |id| mentioned.contains(&id) || rearms == Some(id) || labels_window(id);
    let warnings = warnings::warnings(&names, policy, &automaton, is_used);
    let policy = options::simplest(policy, syntax, &pruned);
    Ok(Matcher {
        syntax,
        names,
        automaton: pruned,
        policy,
        key,
        time,
        readings,
        atoms,
        predicates,
        variants,
        halt,
        lets,
        output,
        spans,
        warnings,
    })
}

/// Every expression of a matcher.
struct Lowered {
    expressions: Expressions,
    predicates: Vec<Condition>,
    variants: Vec<Option<VariantId>>,
    halt: Option<Condition>,
    lets: Vec<Expression>,
    output: Expression,
    spans: Spans,
}

impl Lowered {
    fn new(names: &Names<'_>, automaton: &Automaton, rearms: Option<PredicateId>) -> Self {
        let syntax = names.syntax;
        let variant_of = |it: &syntax::Predicate| conditions::required_variant(names, &parsed(&it.body), it.name.scope);
        let variants: Vec<_> = syntax.predicates.iter().map(variant_of).collect();
        let has_no_run = Some("a `let` or a span has no run, so it cannot read an aggregator or a label");
        let base = Site {
            names,
            automaton,
            variants: &variants,
            role: Role::Span,
            steps: &[],
            has_no_run,
            variant: None,
            scope: 0,
        };
        let mut expressions = Expressions::default();
        let predicates =
            (0..variants.len()).map(|id| predicate(&mut expressions, base, id, rearms == Some(id))).collect();
        let halt = halt(&mut expressions, base);
        let lets = syntax.lets.iter().enumerate();
        let lets = lets
            .map(|(index, it)| expressions.value(Site { role: Role::Let(index), ..base }, &it.value, Usage::Place))
            .collect();
        let output = output(&mut expressions, base);
        let spans = spans(&mut expressions, base);
        Self { expressions, predicates, variants, halt, lets, output, spans }
    }
}

fn spans(expressions: &mut Expressions, base: Site<'_>) -> Spans {
    let syntax = base.names.syntax;
    let mut duration = |span: &TimeSpan| match &span.length {
        Length::Nanos(nanos) => Duration::Nanos(*nanos),
        Length::Expression(tokens) => Duration::Computed(Box::new(expressions.value(base, tokens, Usage::Place))),
    };
    let rearm = if let Some((AfterMatch::SkipUntil(_, span), _)) = &syntax.after_match { span.as_ref() } else { None };
    let [within, max_gap, rearm] =
        [syntax.within.as_ref(), syntax.max_gap.as_ref(), rearm].map(|span| span.map(&mut duration));
    let lengths =
        base.names.windows.iter().map(|Window { length: WindowLength::Span(it) | WindowLength::Count(it), .. }| it);
    let windows = lengths.map(&mut duration).collect();
    Spans { within, max_gap, rearm, silences: base.automaton.spans.iter().map(duration).collect(), windows }
}

fn predicate(expressions: &mut Expressions, base: Site<'_>, id: PredicateId, rearms: bool) -> Condition {
    let syntax::Predicate { name, body } = &base.names.syntax.predicates[id];
    let (role, ident) = (Role::Predicate(id), &name.ident);
    let steps = steps_of(base.automaton, role);
    let has_no_run = rearms.then(|| {
        format!("`skip_until` tries `{ident}` while there is no run, so it cannot read an aggregator or a label")
    });
    let site = Site {
        role,
        steps: &steps,
        has_no_run: has_no_run.as_deref(),
        variant: base.variants[id],
        scope: name.scope,
        ..base
    };
    expressions.condition(site, body, true)
}

fn halt(expressions: &mut Expressions, base: Site<'_>) -> Option<Condition> {
    let steps = steps_of(base.automaton, Role::Guard);
    let site = Site { role: Role::Guard, steps: &steps, has_no_run: None, ..base };
    let guards = &base.names.syntax.guards;
    let halts = guards
        .iter()
        .map(|guard| expressions.condition(Site { scope: guard.scope, ..site }, &guard.body, guard.halts_if));
    (!guards.is_empty()).then(|| Condition::Any(halts.collect()))
}

fn output(expressions: &mut Expressions, base: Site<'_>) -> Expression {
    let steps = steps_of(base.automaton, Role::Output);
    let site = Site { role: Role::Output, steps: &steps, has_no_run: None, ..base };
    let expr = match &base.names.syntax.output {
        Output::Value(_, value) => parsed(value),
        Output::Struct(declared) => {
            let fields = declared.fields.iter().map(|field| {
                let name = &field.name;
                if field.value.is_none() && base.names.attributes_named(name).is_empty() {
                    let message = format!("no attribute named `{name}` can fill this field; give it a value, as in `{name}: Type = expression`, or list the attribute in `input`");
                    expressions.errors.push(Error::new(name.span(), message));
                }
                let expr = parsed(&field.value.clone().unwrap_or_else(|| name.to_token_stream()));
                syn::FieldValue { attrs: Vec::new(), member: name.clone().into(), colon_token: None, expr }
            });
            let name = &declared.name;
            syn::Expr::Struct(syn::ExprStruct { fields: fields.collect(), ..syn::parse_quote!(#name {}) })
        }
    };
    expressions.lower(site, expr, Usage::Owned)
}
