//! What can be said of all the paths that lead to a step.

use super::{Automaton, Edge, ORIGIN, PredicateId, StepId, Takes};
use crate::syntax::{Arrow, End};

/// Beyond this, keeping a partition's earlier values costs more than keeping one for each run.
const MAX_DISTANCE: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Distance {
    NotTaken,
    Fixed(usize),
    Varies,
}

impl Automaton {
    /// The steps that edges which `may_follow` allows lead to from `roots`, those included, in breadth-first order.
    pub fn reachable(&self, roots: &[StepId], may_follow: impl Fn(&Edge) -> bool) -> Vec<StepId> {
        let (mut order, mut is_seen) = (Vec::<StepId>::new(), vec![false; self.steps.len()]);
        order.extend(roots.iter().filter(|&&root| !std::mem::replace(&mut is_seen[root], true)));
        let mut next = 0;
        while let Some(&step) = order.get(next) {
            for edge in &self.steps[step].edges {
                if may_follow(edge) && !std::mem::replace(&mut is_seen[edge.to], true) {
                    order.push(edge.to);
                }
            }
            next += 1;
        }
        order
    }

    /// Whether every path to each of `sites` has an edge that `counts`.
    pub fn guarantees(&self, sites: &[StepId], counts: impl Fn(&Edge) -> bool) -> bool {
        self.reachable(&[ORIGIN], |edge| !counts(edge)).iter().all(|step| sites.binary_search(step).is_err())
    }

    /// Whether some path takes two events as this predicate.
    pub fn can_repeat(&self, label: PredicateId) -> bool {
        let edges = self.steps.iter().flat_map(|step| &step.edges);
        let after: Vec<_> = edges.filter(|edge| edge.label() == Some(label)).map(|edge| edge.to).collect();
        self.reachable(&after, |_| true)
            .iter()
            .flat_map(|&step| &self.steps[step].edges)
            .any(|edge| edge.label() == Some(label))
    }

    /// Whether this predicate takes the first event of every run, and no other.
    pub fn only_starts(&self, label: PredicateId) -> bool {
        self.steps[ORIGIN].edges.iter().all(|edge| edge.label() == Some(label))
            && self.later_edges().all(|(_, edge)| edge.label() != Some(label))
    }

    /// How many events every match has, if that is always the same.
    pub fn fixed_length(&self) -> Option<usize> {
        let mut lengths = vec![None; self.steps.len()];
        lengths[ORIGIN] = Some(0);
        for (from, step) in self.steps.iter().enumerate() {
            for edge in &step.edges {
                let length = lengths[from]? + usize::from(edge.takes != Takes::Nothing);
                (*lengths[edge.to].get_or_insert(length) == length).then_some(())?;
            }
        }
        let mut ends = self.steps.iter().zip(lengths).filter(|(step, _)| step.accepts()).map(|(_, length)| length);
        ends.next()?.filter(|&first| ends.all(|length| length == Some(first)))
    }

    /// The steps from which a path can go on for ever: those on a cycle, or before one.
    pub fn endless_steps(&self, may_follow: impl Fn(&Edge) -> bool) -> Vec<bool> {
        let mut exits: Vec<usize> =
            self.steps.iter().map(|step| step.edges.iter().filter(|edge| may_follow(edge)).count()).collect();
        let sources = self.sources(may_follow);
        let mut bounded: Vec<StepId> = (0..exits.len()).filter(|&step| exits[step] == 0).collect();
        while let Some(step) = bounded.pop() {
            for &source in &sources[step] {
                exits[source] -= 1;
                bounded.extend((exits[source] == 0).then_some(source));
            }
        }
        exits.into_iter().map(|exits| exits > 0).collect()
    }

    /// For each step, the step that each edge into it leaves.
    pub fn sources(&self, may_follow: impl Fn(&Edge) -> bool) -> Vec<Vec<StepId>> {
        let mut sources = vec![Vec::new(); self.steps.len()];
        for (from, step) in self.steps.iter().enumerate() {
            step.edges.iter().filter(|edge| may_follow(edge)).for_each(|edge| sources[edge.to].push(from));
        }
        sources
    }

    /// How many of the partition's events came after the first or last one under the label, when a run arrives at any
    /// of `sites`; if that is always the same.
    pub fn fixed_distance(&self, sites: &[StepId], end: End, label: Option<PredicateId>) -> Option<usize> {
        let distances = self.fixed_distances(end, label);
        distances[*sites.first()?].filter(|&distance| sites.iter().all(|&site| distances[site] == Some(distance)))
    }

    /// The same for each step by itself.
    pub fn fixed_distances(&self, end: End, label: Option<PredicateId>) -> Vec<Option<usize>> {
        let mut distances = vec![None; self.steps.len()];
        distances[ORIGIN] = Some(Distance::NotTaken);
        let mut pending = vec![ORIGIN];
        while let Some(step) = pending.pop() {
            for edge in &self.steps[step].edges {
                let is_labelled = edge.takes != Takes::Nothing && label.is_none_or(|label| edge.label() == Some(label));
                let arriving = match distances[step].unwrap_or(Distance::Varies) {
                    Distance::NotTaken if is_labelled => Distance::Fixed(0),
                    _ if is_labelled && end == End::Last => Distance::Fixed(0),
                    Distance::NotTaken => Distance::NotTaken,
                    Distance::Fixed(distance) if distance < MAX_DISTANCE && self.arrow(edge) == Arrow::Adjacent => {
                        Distance::Fixed(distance + 1)
                    }
                    _ => Distance::Varies,
                };
                let joined = Some(if distances[edge.to].is_none_or(|old| old == arriving) {
                    arriving
                } else {
                    Distance::Varies
                });
                if std::mem::replace(&mut distances[edge.to], joined) != joined {
                    pending.push(edge.to);
                }
            }
        }
        distances
            .into_iter()
            .map(|it| if let Some(Distance::Fixed(distance)) = it { Some(distance) } else { None })
            .collect()
    }
}
