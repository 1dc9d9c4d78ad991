//! The rules on which clauses go together.

use super::names::{AttributeId, Names};
use super::types::{Kind, borrows};
use crate::automaton::{Automaton, Edge, End, ORIGIN, PredicateId, Takes};
use crate::syntax::tokens::Errors;
use crate::syntax::{self, AfterMatch, IfNone, Name, Node, Output, Start};
use proc_macro2::{Ident, Span};
use quote::ToTokens;
use syn::Error;

/// `after_match`, with its names resolved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    SkipPastLast,
    SkipToNext,
    /// A match without the label acts as `skip_to_next`, unless `else_past_last`.
    SkipTo {
        label: PredicateId,
        end: End,
        else_past_last: bool,
    },
    /// `skip_for` is a silence that no event breaks.
    SkipUntil {
        rearms: Option<PredicateId>,
        by_silence: bool,
    },
    NoSkip,
}

pub const NO_TIME: &str = "a span needs event time; name the attribute that gives it, as in `time: ts in ms;`";

const NO_DEFAULT: &str = "a pattern with an arrow needs an `after_match` clause, to say what becomes of the other attempts when one matches. Add one of:
  `after_match: skip_past_last;`  matches never overlap: one alert for each burst
  `after_match: skip_to_next;`    one alert for each starting event
  `after_match: no_skip;`         every match, however they overlap";

pub fn policy(names: &Names<'_>) -> syn::Result<Policy> {
    let predicate = |ident: &Ident| names.predicate(&Name { ident: ident.clone(), scope: 0 });
    let Some((policy, _)) = &names.syntax.after_match else {
        let arrow = names.syntax.pattern.walk().into_iter().find_map(|node| match node {
            Node::After { at, .. } | Node::Silence { at, .. } => Some(*at),
            _ => None,
        });
        return arrow.map_or(Ok(Policy::SkipPastLast), |at| Err(Error::new(at, NO_DEFAULT)));
    };
    Ok(match policy {
        AfterMatch::SkipPastLast => Policy::SkipPastLast,
        AfterMatch::SkipToNext => Policy::SkipToNext,
        AfterMatch::SkipTo { label, end, else_past_last } => Policy::SkipTo {
            label: names.label_at(label, 0)?,
            end: *end,
            else_past_last: *else_past_last == Some(true),
        },
        AfterMatch::SkipUntil(label, span) => {
            Policy::SkipUntil { rearms: label.as_ref().map(predicate).transpose()?, by_silence: span.is_some() }
        }
        AfterMatch::NoSkip => Policy::NoSkip,
    })
}

pub fn check_combination(syntax: &syntax::Matcher, policy: Policy, errors: &mut Errors) {
    let nodes = syntax.pattern.walk();
    let silence = nodes.iter().find_map(|node| if let Node::Silence { span, .. } = node { Some(span) } else { None });
    let reluctant =
        nodes.iter().find_map(|node| if let Node::Repeated(_, repeat) = node { repeat.reluctant } else { None });
    let rearm = if let Some((AfterMatch::SkipUntil(_, span), _)) = &syntax.after_match { span.as_ref() } else { None };
    let any_span = syntax.within.as_ref().or(syntax.max_gap.as_ref()).or(silence).or(rearm).map(|span| span.at);
    let (is_greedy, is_partial) = (syntax.greedy.is_some(), syntax.forward_partial.is_some());
    let policy_at = syntax.after_match.as_ref().map(|(_, at)| *at);
    let mut refuse = |at: Option<Span>, applies: bool, message: &str| {
        at.filter(|_| applies).into_iter().for_each(|at| errors.push(Error::new(at, message)));
    };
    refuse(any_span, syntax.time.is_none(), NO_TIME);
    refuse(
        reluctant,
        !is_greedy,
        "a reluctant repeat needs `matching: greedy;`; by default every match is reported as early as it can be, so drop this `?`",
    );
    refuse(
        policy_at,
        is_greedy && matches!(policy, Policy::NoSkip | Policy::SkipUntil { .. }),
        "`matching: greedy` reports one match for each start, so it takes `skip_past_last`, `skip_to_next`, `skip_to_first` or `skip_to_last`",
    );
    refuse(
        syntax.forward_unmatched,
        policy != Policy::SkipPastLast || is_partial,
        "`forward_unmatched` gives exactly one output for each event, so it needs `skip_past_last`, and no `forward_partial`",
    );
    refuse(
        syntax.forward_unmatched,
        policy == Policy::SkipPastLast && !is_partial && syntax.each_row.is_none() && (is_greedy || silence.is_some()),
        "with `matching: greedy` or a silence, a match is known only after its last event, so `forward_unmatched` needs `rows: each;`",
    );
    refuse(
        syntax.forward_partial,
        policy == Policy::NoSkip || is_greedy,
        "`forward_partial` gives one output for each start, so it cannot go with `no_skip` or `matching: greedy`; use `skip_to_next`",
    );
}

/// Checks the label of `skip_to_first` or `skip_to_last` against the pattern as written, and against the part of it that
/// runs can take.
pub fn check_skip_to(names: &Names<'_>, policy: Policy, written: &Automaton, pruned: &Automaton) -> syn::Result<()> {
    let (Policy::SkipTo { label, .. }, Some((AfterMatch::SkipTo { else_past_last, .. }, at))) =
        (policy, &names.syntax.after_match)
    else {
        return Ok(());
    };
    let (name, takes) = (names.label(label), |edge: &Edge| edge.label() == Some(label));
    let ends: Vec<_> = (0..pruned.steps.len()).filter(|&step| pruned.steps[step].accepts()).collect();
    if !written.steps.iter().flat_map(|step| &step.edges).any(takes) {
        Err(Error::new(*at, format!("no step of the pattern takes an event as `{name}`")))
    } else if else_past_last.is_none() && !pruned.guarantees(&ends, takes) {
        let message = format!(
            "a match can lack `{name}`, so say what happens then: add `else skip_past_last` or `else skip_to_next`"
        );
        Err(Error::new(*at, message))
    } else {
        Ok(())
    }
}

/// Params and outputs outlive every event, so they cannot borrow.
pub fn check_owned(syntax: &syntax::Matcher, errors: &mut Errors) {
    let outputs = match &syntax.output {
        Output::Struct(declared) => declared.fields.iter().map(|field| &field.ty).collect(),
        Output::Value(ty, _) => vec![&**ty],
    };
    let outputs = outputs
        .into_iter()
        .map(|ty| (ty, "an output cannot borrow; use an owned type: a `&str` attribute fills a `String`"));
    let params = syntax
        .params
        .iter()
        .map(|it| (&it.ty, "a param cannot borrow; use an owned type, such as `String`, or `&'static str`"));
    for (ty, message) in params.chain(outputs).filter(|(ty, _)| borrows(ty.to_token_stream())) {
        errors.push(Error::new_spanned(ty, message));
    }
}

pub fn key_part(names: &Names<'_>, name: &Ident, if_none: Option<IfNone>) -> syn::Result<AttributeId> {
    let id = shared(names, name, "partition_by")?;
    let declared = &names.attributes[id].declared;
    if declared.content.is_some() != if_none.is_some() {
        let message = match if_none {
            None => format!(
                "`{name}` is an `Option`, so say what `None` means: with `{name}?` such an event belongs to no partition, and with `{name} | None` all such events share one"
            ),
            Some(_) => format!("`{name}` is not declared as an `Option`, so it is never `None`; write just `{name}`"),
        };
        return Err(Error::new(name.span(), message));
    } else if declared.content.as_deref().unwrap_or(declared).kind == Kind::Float {
        return Err(Error::new(
            name.span(),
            format!("a float cannot be a key; make an integer of `{name}` with a `let`"),
        ));
    } else if names.attributes[id].declared.is_fleeting {
        let message = format!(
            "`{name}` borrows from its event, so it cannot be a key; make an owned copy or a `&str` of it with a `let`"
        );
        return Err(Error::new(name.span(), message));
    }
    Ok(id)
}

pub fn time(names: &Names<'_>, (name, unit): &(Ident, Option<Ident>)) -> syn::Result<AttributeId> {
    let id = shared(names, name, "time")?;
    let declared = &names.attributes[id].declared;
    let message = match declared.kind {
        Kind::Integer if unit.is_none() => {
            format!("an integer time needs its unit: `time: {name} in ms;` (or `ns`, `us`, `s`, `min`, `h`, `d`)")
        }
        Kind::Integer | Kind::Unknown if declared.referent.is_none() => return Ok(id),
        _ => format!(
            "`{}` cannot give event time; make an integer or a timestamp of `{name}` with a `let`",
            declared.spelling()
        ),
    };
    Err(Error::new(name.span(), message))
}

fn shared(names: &Names<'_>, name: &Ident, clause: &str) -> syn::Result<AttributeId> {
    names.attribute(name, None).map_err(|error| match names.attributes_named(name)[..] {
        [] => error,
        _ => Error::new(name.span(), format!("`{clause}` needs an attribute that every listed variant has, with one type; list `{name}` in all, or compute it from `event` with a `let`")),
    })
}

/// `skip_to_next` where the policy can discard nothing more, since the plans have less to do for that.
pub fn simplest(policy: Policy, syntax: &syntax::Matcher, automaton: &Automaton) -> Policy {
    let has_one_start = syntax.start != Start::Always;
    // Such matches take one event each, and come in the order of their starts.
    let only_waits = automaton.spans.len() == 1
        && automaton.steps[ORIGIN].edges.iter().all(|edge| !automaton.steps[edge.to].accepts())
        && automaton.later_edges().all(|(_, edge)| edge.takes == Takes::Nothing);
    match policy {
        _ if syntax.greedy.is_some() => policy,
        Policy::SkipTo { else_past_last: false, .. } if has_one_start => Policy::SkipToNext,
        Policy::SkipPastLast if automaton.has_silence() && (has_one_start || only_waits) => Policy::SkipToNext,
        _ => policy,
    }
}
