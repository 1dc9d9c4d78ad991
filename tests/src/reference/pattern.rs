//! A pattern as steps, each with the edges that leave it in order of preference.

use super::syntax::{self, Action, Arrow, Link, Tree};
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    /// An index into [`Pattern::steps`].
    pub to: usize,
    pub link: Link,
}

/// Edges in order of preference. `None` stands where the pattern, or a part of it, may end instead.
type Ways = Vec<Option<Edge>>;

#[derive(Debug)]
pub struct Step {
    pub action: Action,
    pub ways: Ways,
}

impl Step {
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        self.ways.iter().flatten()
    }

    pub fn can_end(&self) -> bool {
        self.ways.contains(&None)
    }
}

#[derive(Debug)]
pub struct Pattern {
    pub steps: Vec<Step>,
    /// The edges by which a run starts.
    pub openings: Vec<Edge>,
}

impl Pattern {
    pub fn new(text: &'static str) -> Self {
        let mut pattern = Self { steps: Vec::new(), openings: Vec::new() };
        pattern.openings = pattern.add(&syntax::parse(text)).into_iter().flatten().collect();
        pattern
    }

    /// Whether time alone can take a run round a loop.
    pub fn has_repeating_silence(&self) -> bool {
        let is_silence = |step: usize| matches!(self.steps[step].action, Action::Silence { .. });
        (0..self.steps.len()).any(|step| self.reachable(self.steps[step].edges(), is_silence).contains(&step))
    }

    /// The steps that `edges` lead to, directly or not, through steps that `allows` only.
    pub fn reachable<'e>(
        &self,
        edges: impl IntoIterator<Item = &'e Edge>,
        allows: impl Fn(usize) -> bool,
    ) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        let mut pending: Vec<usize> = edges.into_iter().map(|edge| edge.to).collect();
        while let Some(step) = pending.pop() {
            if allows(step) && found.insert(step) {
                pending.extend(self.steps[step].edges().map(|edge| edge.to));
            }
        }
        found
    }

    /// Adds the steps of `tree`, whose last ones end with `None`, and returns the ways into it.
    fn add(&mut self, tree: &Tree) -> Ways {
        let first_new = self.steps.len();
        match tree {
            Tree::Step(action) => {
                self.steps.push(Step { action: action.clone(), ways: vec![None] });
                vec![Some(Edge { to: first_new, link: Link::default() })]
            }
            Tree::Linked(link, inner) => {
                let mut ways = self.add(inner);
                for edge in ways.iter_mut().flatten().filter(|edge| edge.link.arrow == Arrow::Adjacent) {
                    edge.link = link.clone();
                }
                ways
            }
            Tree::Choice(branches) => distinct(branches.iter().flat_map(|branch| self.add(branch))),
            Tree::Sequence(terms) => terms.iter().fold(vec![None], |ways, term| {
                let earlier = first_new..self.steps.len();
                let next = self.add(term);
                self.continue_with(earlier, &next);
                followed_by(&ways, &next)
            }),
            Tree::Star { body, eager } => {
                let (more, stop) = (self.add(body), vec![None]);
                let ways = distinct(if *eager { [more, stop] } else { [stop, more] }.concat());
                self.continue_with(first_new..self.steps.len(), &ways);
                ways
            }
        }
    }

    fn continue_with(&mut self, steps: std::ops::Range<usize>, next: &Ways) {
        for step in &mut self.steps[steps] {
            step.ways = followed_by(&step.ways, next);
        }
    }
}

/// `ways`, with `next` in place of its end.
fn followed_by(ways: &Ways, next: &Ways) -> Ways {
    distinct(ways.iter().flat_map(|way| if way.is_some() { vec![way.clone()] } else { next.clone() }))
}

fn distinct(ways: impl IntoIterator<Item = Option<Edge>>) -> Ways {
    let mut kept = Vec::new();
    for way in ways {
        if !kept.contains(&way) {
            kept.push(way);
        }
    }
    kept
}
