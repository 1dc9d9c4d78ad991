//! What a pattern allows its predicates and its output to mention.

use crate::reference::pattern::{Edge, Pattern};
use crate::reference::syntax::Action;
use crate::reference::tokens::Name;
use std::collections::BTreeSet;

pub struct Labels<'a>(pub &'a Pattern);

impl Labels<'_> {
    /// Whether the language accepts the pattern, as far as its silences go.
    pub fn silences_are_valid(&self) -> bool {
        let is_silence = |step: usize| self.label(step).is_none();
        let recurs = |step: usize| self.reachable(self.edges(step), is_silence).contains(&step);
        !self.0.openings.iter().any(|edge| is_silence(edge.to)) && !(0..self.0.steps.len()).any(recurs)
    }

    /// The names under which events can be taken.
    pub fn all(&self) -> Vec<Name> {
        let labels = (0..self.0.steps.len()).filter_map(|step| self.label(step));
        labels.filter(|label| *label != ".").collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn can_open(&self, name: Name) -> bool {
        self.0.openings.iter().any(|edge| self.label(edge.to) == Some(name))
    }

    /// The labels that every run has taken by the time that it tries the predicate `name`.
    pub fn guaranteed_at(&self, name: Name) -> Vec<Name> {
        let tries = |edge: &Edge| {
            edge.link.unless.contains(&name)
                || match &self.0.steps[edge.to].action {
                    Action::Take(label) => *label == name,
                    Action::Silence { forbidden, .. } => forbidden.contains(&name),
                }
        };
        let is_tried_after = |step: &usize| self.edges(*step).any(tries);
        let is_guaranteed = |label: &Name| {
            !self.reachable(self.0.openings.iter(), |step| self.label(step) != Some(label)).iter().any(is_tried_after)
        };
        let is_ever_tried = (0..self.0.steps.len()).any(|step| is_tried_after(&step));
        self.all().into_iter().filter(|label| is_ever_tried && is_guaranteed(label)).collect()
    }

    fn edges(&self, step: usize) -> impl Iterator<Item = &Edge> {
        self.0.steps[step].ways.iter().flatten()
    }

    /// `None` for a silence.
    fn label(&self, step: usize) -> Option<Name> {
        match self.0.steps[step].action {
            Action::Take(name) => Some(name),
            Action::Silence { .. } => None,
        }
    }

    /// The steps that `edges` lead to, directly or not, through steps that `allows` only.
    fn reachable<'e>(&self, edges: impl Iterator<Item = &'e Edge>, allows: impl Fn(usize) -> bool) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        let mut pending: Vec<usize> = edges.map(|edge| edge.to).collect();
        while let Some(step) = pending.pop() {
            if allows(step) && found.insert(step) {
                pending.extend(self.edges(step).map(|edge| edge.to));
            }
        }
        found
    }
}
