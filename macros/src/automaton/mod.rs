//! A pattern as steps, each with its edges in order of preference: a position automaton (Glushkov, 1961) with arrows.

mod build;
mod flow;

pub use crate::syntax::End;
pub use build::build;

use crate::syntax::{Arrow, TimeSpan};

/// An index into the matcher's predicates.
pub type PredicateId = usize;
/// An index into [`Automaton::steps`].
pub type StepId = usize;
/// An index into [`Automaton::passages`].
pub type PassageId = usize;

/// The step that runs start from. No edge leads back to it.
pub const ORIGIN: StepId = 0;

#[derive(Clone)]
pub struct Automaton {
    /// In breadth-first order.
    pub steps: Vec<Step>,
    /// The step of each place in the pattern as it is written out, or the origin if no run gets there. A snapshot tells
    /// where a run stands by these numbers, so the order in which places are made must never change.
    pub places: Vec<StepId>,
    pub passages: Vec<Passage>,
    /// The spans of the silences.
    pub spans: Vec<TimeSpan>,
    /// Whether the pattern would rather match no event than take one of its first steps.
    pub prefers_empty: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Step {
    pub edges: Vec<Edge>,
    /// If a run can end here: how many of the edges are preferred to ending.
    pub end: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Edge {
    pub to: StepId,
    pub takes: Takes,
    pub passage: PassageId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Takes {
    Fitting(PredicateId),
    Anything,
    /// A silence.
    Nothing,
}

/// How an edge treats the events that it does not take.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Passage {
    pub arrow: Arrow,
    pub unless: Vec<PredicateId>,
    /// An index into [`Automaton::spans`].
    pub silence: Option<usize>,
}

impl Edge {
    pub fn label(&self) -> Option<PredicateId> {
        if let Takes::Fitting(predicate) = self.takes { Some(predicate) } else { None }
    }
}

impl Step {
    pub fn accepts(&self) -> bool {
        self.end.is_some()
    }

    /// Its passages, each once.
    pub fn passages(&self) -> Vec<PassageId> {
        let open = self.open();
        (0..u32::BITS as usize).filter(|passage| open >> passage & 1 != 0).collect()
    }

    pub fn open(&self) -> u32 {
        self.edges.iter().fold(0, |open, edge| open | 1 << edge.passage)
    }
}

impl Automaton {
    pub fn arrow(&self, edge: &Edge) -> Arrow {
        self.passages[edge.passage].arrow
    }

    /// The edges of live runs, each with the step that it leaves.
    pub fn later_edges(&self) -> impl Iterator<Item = (StepId, &Edge)> {
        self.steps.iter().enumerate().skip(1).flat_map(|(from, step)| step.edges.iter().map(move |edge| (from, edge)))
    }

    pub fn is_adjacent(&self) -> bool {
        self.later_edges().all(|(_, edge)| self.arrow(edge) == Arrow::Adjacent)
    }

    pub fn has_silence(&self) -> bool {
        self.later_edges().any(|(_, edge)| edge.takes == Takes::Nothing)
    }

    /// Whether a run that arrives at the step is over.
    pub fn is_final(&self, step: StepId) -> bool {
        self.steps[step].edges.is_empty()
    }

    /// The automaton without the edges that `keep` rules out. Given the place of a step's end among its edges, it
    /// says how many of them remain.
    pub fn pruned(&self, keep: impl Fn(usize) -> usize) -> Self {
        let mut pruned = self.clone();
        for step in &mut pruned.steps {
            if let Some(end) = &mut step.end {
                step.edges.truncate(keep(*end));
                *end = step.edges.len();
            }
        }
        pruned.simplified()
    }

    /// Joins steps with the same edges, and drops those that cannot be reached.
    fn simplified(mut self) -> Self {
        use std::collections::{HashMap, HashSet};
        let mut same: Vec<StepId> = (0..self.steps.len()).collect();
        let mut joined = same.clone();
        // Most edges lead to a later step, so going backward settles nearly everything in the first round.
        for _ in 0..3 {
            let mut known: HashMap<Step, StepId> = HashMap::new();
            for id in (0..self.steps.len()).rev() {
                let (step, mut seen) = (&mut self.steps[id], HashSet::new());
                let (edges, end) = (std::mem::take(&mut step.edges), step.end);
                for (place, edge) in edges.into_iter().enumerate() {
                    let edge = Edge { to: same[edge.to], ..edge };
                    if seen.insert(edge) {
                        step.edges.push(edge);
                    } else if end.is_some_and(|end| place < end) {
                        step.end = step.end.map(|end| end - 1);
                    }
                }
                if id != ORIGIN {
                    same[id] = *known.entry(step.clone()).or_insert(id);
                    let (one, other) = (leader(&joined, id), leader(&joined, same[id]));
                    joined[one.min(other)] = one.max(other);
                }
            }
        }
        let order = self.reachable(&[ORIGIN], |_| true);
        let mut renumbered = vec![0; self.steps.len()];
        order.iter().enumerate().for_each(|(new, &old)| renumbered[old] = new);
        let mut survivors = vec![ORIGIN; self.steps.len()];
        order.iter().for_each(|&old| survivors[leader(&joined, old)] = renumbered[old]);
        for step in self.places.iter_mut().filter(|step| **step != ORIGIN) {
            *step = Some(renumbered[*step]).filter(|&own| own != ORIGIN).unwrap_or(survivors[leader(&joined, *step)]);
        }
        self.steps = order.iter().map(|&old| std::mem::take(&mut self.steps[old])).collect();
        self.steps.iter_mut().flat_map(|step| &mut step.edges).for_each(|edge| edge.to = renumbered[edge.to]);
        self
    }
}

/// The step that stands for all that have been joined with this one.
fn leader(joined: &[StepId], mut step: StepId) -> StepId {
    while joined[step] != step {
        step = joined[step];
    }
    step
}
