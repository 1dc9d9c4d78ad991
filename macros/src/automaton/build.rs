//! From a pattern's tree to its automaton. Counts and `&` are unrolled, so that each copy has steps of its own.

use super::{Automaton, Edge, ORIGIN, Passage, PassageId, PredicateId, Step, StepId, Takes};
use crate::syntax::{Arrow, Name, Node, TimeSpan};
use proc_macro2::Span;
use std::collections::HashSet;
use syn::Error;

const MAX_STEPS: usize = 10_000;
const MAX_EDGES: usize = 400_000;
const MAX_PASSAGES: usize = 32;
const ADJACENT: PassageId = 0;

/// The ways on from some place, in order of preference. `None` says that the part in hand may end here.
type Ways = Vec<Option<Edge>>;

/// A part of the unrolled pattern, with the ways into it.
struct Part {
    entries: Ways,
    shape: Shape,
}

enum Shape {
    Step(StepId),
    Sequence(Vec<Part>),
    Choice(Vec<Part>),
    /// Optional copies, of which each may follow only the one before.
    UpTo {
        copies: Vec<Part>,
        is_eager: bool,
    },
    Loop(Box<Part>),
    /// A part that can be skipped although its arrow forbids something.
    Skippable {
        inner: Box<Part>,
        unless: Vec<PredicateId>,
        at: Span,
    },
}

struct Builder<'b> {
    automaton: Automaton,
    resolve: &'b dyn Fn(&Name) -> PredicateId,
    /// Each silence's step, with where it is written and its span.
    silences: Vec<(StepId, Span, TimeSpan)>,
    edges: usize,
    at: Span,
}

/// `tick` is the unit of time in nanoseconds, as far as it is known.
pub fn build(pattern: &Node, at: Span, tick: u128, resolve: &dyn Fn(&Name) -> PredicateId) -> syn::Result<Automaton> {
    size(pattern, at)?;
    let passages = vec![Passage { arrow: Arrow::Adjacent, unless: Vec::new(), silence: None }];
    let (steps, places) = (vec![Step::default()], vec![ORIGIN]);
    let automaton = Automaton { steps, places, passages, spans: Vec::new(), prefers_empty: false };
    let mut builder = Builder { automaton, resolve, silences: Vec::new(), edges: 0, at };
    let whole = builder.unroll(pattern, ADJACENT)?;
    builder.link(&whole, &vec![None])?;
    // A run's first event has nothing before it, so these edges' arrows govern nothing.
    let first_edges = whole.entries.iter().flatten().map(|edge| Edge { passage: ADJACENT, ..*edge });
    builder.automaton.steps[ORIGIN].edges = first_edges.collect();
    builder.automaton.prefers_empty = whole.entries.iter().rev().skip(1).any(Option::is_none);
    builder.check_silences(tick)?;
    Ok(builder.automaton.simplified())
}

/// How many parts unrolling makes.
fn size(node: &Node, whole: Span) -> syn::Result<usize> {
    let inner = node.children().iter().map(|child| size(child, whole)).sum::<syn::Result<usize>>()?.max(1);
    let (size, at) = match node {
        Node::Repeated(_, repeat) => {
            (inner.saturating_mul(repeat.most.unwrap_or(repeat.least.saturating_add(1))), repeat.at)
        }
        Node::AnyOrder(names) => ((1..=names.len()).fold(0, |rest, count| count * (1 + rest)), whole),
        _ => (inner, whole),
    };
    if size <= MAX_STEPS {
        return Ok(size);
    }
    let message = format!(
        "with its counts written out, the pattern has more than {MAX_STEPS} steps; count in a predicate instead, as in `a+ z` for `a{{50_000}}`, where `z` is the condition of `a` and `Count() == 50_000`"
    );
    Err(Error::new(at, message))
}

/// `ways`, with its end replaced by `after`. Of equal ways the first stays.
fn splice(ways: &[Option<Edge>], after: &[Option<Edge>]) -> Ways {
    distinct(ways.iter().flat_map(|way| if way.is_none() { after } else { std::slice::from_ref(way) }).copied())
}

fn distinct(ways: impl Iterator<Item = Option<Edge>>) -> Ways {
    let mut seen = HashSet::new();
    ways.filter(|way| seen.insert(*way)).collect()
}

fn optional(ways: &[Option<Edge>], is_eager: bool) -> Ways {
    let (before, after) = if is_eager { (None, Some(None)) } else { (Some(None), None) };
    distinct(before.into_iter().chain(ways.iter().copied()).chain(after))
}

impl Builder<'_> {
    fn passage(
        &mut self,
        arrow: Arrow,
        unless: &[Name],
        silence: Option<&TimeSpan>,
        at: Span,
    ) -> syn::Result<PassageId> {
        let mut unless: Vec<_> = unless.iter().map(self.resolve).collect();
        unless.sort_unstable();
        unless.dedup();
        let Automaton { passages, spans, .. } = &mut self.automaton;
        let silence = silence.map(|span| {
            spans.iter().position(|known| known.is_same_as(span)).unwrap_or_else(|| {
                spans.push(span.clone());
                spans.len() - 1
            })
        });
        let passage = Passage { arrow, unless, silence };
        let id = passages.iter().position(|known| *known == passage).unwrap_or(passages.len());
        if id == MAX_PASSAGES {
            return Err(Error::new(
                at,
                format!("a pattern has at most {} different arrows, `not`s and silences", MAX_PASSAGES - 1),
            ));
        }
        passages.extend((id == passages.len()).then_some(passage));
        Ok(id)
    }

    fn step(&mut self, takes: Takes, passage: PassageId) -> Part {
        let to = self.automaton.steps.len();
        self.automaton.steps.push(Step::default());
        self.automaton.places.push(to);
        Part { entries: vec![Some(Edge { to, takes, passage })], shape: Shape::Step(to) }
    }

    fn spend(&mut self, ways: Ways) -> syn::Result<Ways> {
        self.edges += ways.len();
        if self.edges > MAX_EDGES {
            return Err(Error::new(
                self.at,
                "the pattern has too many ways from one step to another; a large count of a part that can be skipped, as in `(a?){500}`, is better written `a{0,500}`",
            ));
        }
        Ok(ways)
    }

    fn sequence(&mut self, parts: Vec<Part>) -> syn::Result<Part> {
        let entries =
            parts.iter().rev().try_fold(vec![None], |after, part| self.spend(splice(&part.entries, &after)))?;
        Ok(Part { entries, shape: Shape::Sequence(parts) })
    }

    fn choice(parts: Vec<Part>) -> Part {
        Part {
            entries: distinct(parts.iter().flat_map(|part| part.entries.iter().copied())),
            shape: Shape::Choice(parts),
        }
    }

    /// Puts the arrow before every way into the part that has none of its own.
    fn enter_by(mut part: Part, passage: PassageId) -> Part {
        part.entries
            .iter_mut()
            .flatten()
            .filter(|edge| edge.passage == ADJACENT)
            .for_each(|edge| edge.passage = passage);
        part
    }

    fn any_order(&mut self, names: &[PredicateId], between: PassageId) -> syn::Result<Part> {
        let mut orders = Vec::new();
        for (index, &name) in names.iter().enumerate() {
            let mut parts = vec![self.step(Takes::Fitting(name), ADJACENT)];
            if names.len() > 1 {
                let rest = [&names[..index], &names[index + 1..]].concat();
                parts.push(Self::enter_by(self.any_order(&rest, between)?, between));
            }
            orders.push(self.sequence(parts)?);
        }
        Ok(Self::choice(orders))
    }

    /// `nearest` is the arrow directly before the node.
    fn unroll(&mut self, node: &Node, nearest: PassageId) -> syn::Result<Part> {
        let mut copies =
            |node: &Node, count| (0..count).map(|_| self.unroll(node, ADJACENT)).collect::<syn::Result<Vec<_>>>();
        let part = match node {
            Node::Step(name) => {
                self.step(name.as_ref().map_or(Takes::Anything, |name| Takes::Fitting((self.resolve)(name))), ADJACENT)
            }
            Node::Silence { forbidden, span, at } => {
                let passage = self.passage(Arrow::Next, forbidden, Some(span), *at)?;
                self.silences.push((self.automaton.steps.len(), *at, span.clone()));
                self.step(Takes::Nothing, passage)
            }
            Node::Sequence(nodes) | Node::Choice(nodes) => {
                let parts = nodes.iter().map(|node| self.unroll(node, ADJACENT)).collect::<syn::Result<_>>()?;
                if matches!(node, Node::Choice(_)) { Self::choice(parts) } else { self.sequence(parts)? }
            }
            Node::AnyOrder(names) => self.any_order(&names.iter().map(self.resolve).collect::<Vec<_>>(), nearest)?,
            Node::After { arrow, unless, at, inner } => {
                let passage = self.passage(*arrow, unless, None, *at)?;
                let inner = self.unroll(inner, passage)?;
                if !unless.is_empty() && inner.entries.iter().flatten().any(|edge| edge.passage != ADJACENT) {
                    return Err(Error::new(
                        *at,
                        "the group after this `not` opens with an arrow of its own, which would ignore it; move the `not` to that arrow",
                    ));
                }
                Self::enter_by(inner, passage)
            }
            Node::Repeated(inner, repeat) => {
                let (mut parts, is_eager) = (copies(inner, repeat.least)?, repeat.reluctant.is_none());
                let mut optionals = copies(inner, repeat.most.map_or(1, |most| most - repeat.least))?;
                parts.push(match repeat.most {
                    None => {
                        let body = Box::new(optionals.remove(0));
                        Part { entries: optional(&body.entries, is_eager), shape: Shape::Loop(body) }
                    }
                    Some(_) => {
                        let chain =
                            |after: Ways, copy: &Part| self.spend(optional(&splice(&copy.entries, &after), is_eager));
                        let entries = optionals.iter().rev().try_fold(vec![None], chain)?;
                        Part { entries, shape: Shape::UpTo { copies: optionals, is_eager } }
                    }
                });
                self.sequence(parts)?
            }
            Node::Fragment { .. } => unreachable!("fragments are written out before this stage"),
        };
        let arrow = if let Node::Repeated(inner, _) = node { inner } else { node };
        Ok(match arrow {
            Node::After { unless, at, .. } if !unless.is_empty() && node.can_be_skipped() => {
                let unless = unless.iter().map(self.resolve).collect();
                Part {
                    entries: part.entries.clone(),
                    shape: Shape::Skippable { inner: Box::new(part), unless, at: *at },
                }
            }
            _ => part,
        })
    }

    /// Gives the part's steps their edges, where `after` is what follows the part.
    fn link(&mut self, part: &Part, after: &Ways) -> syn::Result<()> {
        match &part.shape {
            Shape::Step(id) => {
                let edges = self.spend(after.clone())?.into_iter().flatten().collect();
                self.automaton.steps[*id] = Step { edges, end: after.iter().position(Option::is_none) };
            }
            Shape::Choice(parts) => parts.iter().try_for_each(|part| self.link(part, after))?,
            Shape::Sequence(parts) => {
                let mut after = after.clone();
                for part in parts.iter().rev() {
                    self.link(part, &after)?;
                    after = self.spend(splice(&part.entries, &after))?;
                }
            }
            Shape::UpTo { copies, is_eager } => {
                let mut rest = vec![None];
                for copy in copies.iter().rev() {
                    self.link(copy, &splice(&rest, after))?;
                    rest = self.spend(optional(&splice(&copy.entries, &rest), *is_eager))?;
                }
            }
            Shape::Loop(body) => self.link(body, &splice(&part.entries, after))?,
            Shape::Skippable { inner, unless, at } => {
                let forbids =
                    |edge: Edge| unless.iter().all(|name| self.automaton.passages[edge.passage].unless.contains(name));
                if !after.iter().all(|way| way.is_some_and(forbids)) {
                    return Err(Error::new(
                        *at,
                        "the step after this `not` can be skipped, and the `not` with it; forbid the same on the next arrow, as in `-> not x -> b? -> not x -> c`",
                    ));
                }
                self.link(inner, after)?;
            }
        }
        Ok(())
    }

    fn check_silences(&self, tick: u128) -> syn::Result<()> {
        let is_silent = |edge: &Edge| edge.takes == Takes::Nothing;
        let recurs = |step: StepId| {
            let edges = self.automaton.steps[step].edges.iter().filter(|edge| is_silent(edge));
            self.automaton.reachable(&edges.map(|edge| edge.to).collect::<Vec<_>>(), is_silent).contains(&step)
        };
        for (step, at, span) in &self.silences {
            if self.automaton.steps[ORIGIN].edges.iter().any(|edge| edge.to == *step) {
                return Err(Error::new(
                    *at,
                    "a silence cannot be a run's first step, as nothing would start its clock; for an absence before an event, test `Over(30 s, Count(x)) == 0` in that event's predicate",
                ));
            } else if span.nanos().is_some_and(|nanos| nanos < tick) && recurs(*step) {
                return Err(Error::new(
                    span.at,
                    "this silence would repeat for ever at one instant; give it a span of at least one unit of the time",
                ));
            }
        }
        Ok(())
    }
}
