//! What is valid, but unlikely to be what its writer meant.

use super::names::Names;
use super::options::Policy;
use crate::automaton::{Automaton, PredicateId};
use crate::syntax::{self, Arrow, End, Name, Node};
use proc_macro2::Span;

pub fn warnings(
    names: &Names<'_>,
    policy: Policy,
    automaton: &Automaton,
    is_used: impl Fn(PredicateId) -> bool,
) -> Vec<(Span, String)> {
    let syntax = names.syntax;
    let mut warnings = Vec::new();
    for (id, predicate) in syntax.predicates.iter().enumerate() {
        let name = &predicate.name.ident;
        if !is_used(id) && !name.to_string().starts_with('_') {
            warnings.push((name.span(), format!("the predicate `{name}` is never used")));
        }
    }
    if syntax.greedy.is_none() && policy != Policy::NoSkip {
        trailing_repeats(&syntax.pattern, &mut warnings);
    }
    if syntax.greedy.is_some() && automaton.prefers_empty {
        let message = "this pattern prefers to match no event, but a match has at least one; so unlike SQL or a regex it goes on to its next choice. Write the events that it must take, as in `b+?` for `b*?`";
        warnings.push((syntax.pattern_at, message.to_owned()));
    }
    restarted_silences(&syntax.pattern, &mut warnings);
    let window = [&syntax.within, &syntax.max_gap].into_iter().flatten().filter_map(syntax::TimeSpan::nanos).min();
    for node in syntax.pattern.walk() {
        if let Node::Silence { span, .. } = node
            && span.nanos().zip(window).is_some_and(|(silence, window)| silence > window)
        {
            warnings.push((
                span.at,
                "this silence is longer than `within` or `max_gap` allows, so it never completes".to_owned(),
            ));
        }
    }
    warnings
}

/// Warns of the repeats after whose least count the pattern can end.
fn trailing_repeats(node: &Node, warnings: &mut Vec<(Span, String)>) {
    match node {
        Node::Repeated(_, repeat) if repeat.most.is_none_or(|most| most > repeat.least.max(1)) => {
            let advice = "this repeat never repeats, as a match is reported the moment it is complete; add `matching: greedy;`, or a step after it";
            warnings.push((repeat.at, advice.to_owned()));
        }
        Node::Repeated(_, repeat) if repeat.least > 1 => {}
        Node::Sequence(terms) => {
            let last_needed = terms.iter().rposition(|term| !term.can_be_skipped()).unwrap_or(0);
            terms[last_needed..].iter().for_each(|term| trailing_repeats(term, warnings));
        }
        _ => node.children().iter().for_each(|child| trailing_repeats(child, warnings)),
    }
}

/// The node, and all in it that can stand at that end of it. What follows `~>` is left out, as a run waits on there.
fn at_end(node: &Node, end: End) -> Vec<&Node> {
    let children = node.children();
    let is_needed = |term: &Node| !term.can_be_skipped();
    let exposed = match (node, end) {
        (Node::After { arrow: Arrow::Any, .. }, End::First) => &[],
        (Node::Sequence(_), End::First) => {
            &children[..children.iter().position(is_needed).map_or(children.len(), |it| it + 1)]
        }
        (Node::Sequence(_), End::Last) => &children[children.iter().rposition(is_needed).unwrap_or(0)..],
        _ => children,
    };
    std::iter::once(node).chain(exposed.iter().flat_map(|child| at_end(child, end))).collect()
}

/// Warns of the repeats that start the silence after them over, each time that they take an event.
fn restarted_silences(pattern: &Node, warnings: &mut Vec<(Span, String)>) {
    let sequences = pattern.walk().into_iter().filter(|node| matches!(node, Node::Sequence(_)));
    for pair in sequences.flat_map(|sequence| sequence.children().windows(2)) {
        for before in at_end(&pair[0], End::Last) {
            let Node::Repeated(body, repeat) = before else { continue };
            let restarts = |after: &Node| {
                let Node::Silence { forbidden, .. } = after else { return false };
                let is_allowed = |name: &Name| !forbidden.iter().any(|it| it.ident == name.ident);
                at_end(body, End::First).into_iter().any(|step| match step {
                    Node::Step(name) => name.as_ref().is_none_or(is_allowed),
                    Node::AnyOrder(names) => names.iter().any(is_allowed),
                    _ => false,
                })
            };
            if repeat.most.is_none_or(|most| most > repeat.least.max(1))
                && at_end(&pair[1], End::First).into_iter().any(restarts)
            {
                let message = "each event of this repeat starts the silence after it over, so on a steady stream it never completes; to time the silence from the first such event, drop the repeat";
                warnings.push((repeat.at, message.to_owned()));
            }
        }
    }
}
