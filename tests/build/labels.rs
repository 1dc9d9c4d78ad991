//! What a pattern allows its predicates and its output to mention.

use crate::reference::pattern::{Edge, Pattern, Step};
use crate::reference::syntax::Action;
use crate::reference::tokens::Name;
use std::collections::BTreeSet;

pub struct Labels<'a>(pub &'a Pattern);

impl Labels<'_> {
    pub fn opens_with_silence(&self) -> bool {
        self.0.openings.iter().any(|edge| self.label(edge.to).is_none())
    }

    /// The names under which events can be taken.
    pub fn all(&self) -> Vec<Name> {
        let labels = (0..self.0.steps.len()).filter_map(|step| self.label(step));
        labels.filter(|label| *label != ".").collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn can_open(&self, name: Name) -> bool {
        self.0.openings.iter().any(|edge| self.label(edge.to) == Some(name))
    }

    pub fn is_in_every_match(&self, label: Name) -> bool {
        !self.steps_without(label).any(Step::can_end)
    }

    /// The labels that every run has taken by the time that it tries the predicate `name`.
    pub fn guaranteed_at(&self, name: Name) -> Vec<Name> {
        let tries = |edge: &Edge| {
            edge.link.unless.contains(&name)
                || self.label(edge.to) == Some(name)
                || self.0.steps[edge.to].action.forbidden().contains(&name)
        };
        let is_tried_after = |step: &Step| step.edges().any(tries);
        let is_ever_tried = self.0.steps.iter().any(is_tried_after);
        self.all().into_iter().filter(|label| is_ever_tried && !self.steps_without(label).any(is_tried_after)).collect()
    }

    /// The steps that a run can reach without taking the label.
    fn steps_without(&self, label: Name) -> impl Iterator<Item = &Step> {
        let reached = self.0.reachable(&self.0.openings, |step| self.label(step) != Some(label));
        reached.into_iter().map(|step| &self.0.steps[step])
    }

    /// `None` for a silence.
    fn label(&self, step: usize) -> Option<Name> {
        match self.0.steps[step].action {
            Action::Take(name) => Some(name),
            Action::Silence { .. } => None,
        }
    }
}
