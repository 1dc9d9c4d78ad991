//! What an event, or the passing of time, does to one run. A run keeps every event that it took.

use super::aggregate::Overflow;
use super::event::Arrival;
use super::pattern::{Edge, Step};
use super::scope::{Role, Scope};
use super::spec::Spec;
use super::syntax::{Action, Arrow};
use super::tokens::Name;
use super::value::Row;

/// The last instant of a span. At one instant, silences end before windows.
pub type Moment = (i64, Span);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Span {
    Silence,
    Window,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Run<'s> {
    /// The index in the partition and the label of each event.
    pub taken: Vec<(usize, Name)>,
    /// The edges still open; none for a match that awaits its report.
    pub edges: Vec<&'s Edge>,
    pub stepped_at: i64,
}

impl<'s> Run<'s> {
    pub fn indexes(&self) -> impl Iterator<Item = usize> {
        self.taken.iter().map(|(index, _)| *index)
    }

    pub fn start(&self) -> usize {
        self.taken[0].0
    }

    pub fn end(&self) -> usize {
        self.taken[self.taken.len() - 1].0
    }

    pub fn is_finished(&self) -> bool {
        self.edges.is_empty()
    }

    /// The run as it goes on waiting on these edges, if there are any.
    fn waiting_on(&self, edges: Vec<&'s Edge>) -> Option<Self> {
        (!edges.is_empty()).then(|| Self { taken: self.taken.clone(), edges, stepped_at: self.stepped_at })
    }
}

/// What the runs of one partition see.
#[derive(Clone)]
pub struct History<'s> {
    pub spec: &'s Spec,
    pub arrivals: Vec<Arrival>,
    /// The latest matches, newest first.
    pub recent: Vec<Row>,
}

impl<'s> History<'s> {
    pub fn newest(&self) -> usize {
        self.arrivals.len() - 1
    }

    /// The time of the newest event.
    pub fn now(&self) -> i64 {
        self.arrivals[self.newest()].at
    }

    pub fn scope<'a>(&'a self, role: Role, run: &'a Run, current: usize) -> Scope<'a> {
        Scope { spec: self.spec, role, arrivals: &self.arrivals, current, taken: &run.taken, recent: &self.recent }
    }

    pub fn fits(&self, run: &Run, name: Name, can_end: bool) -> Result<bool, Overflow> {
        let scope = self.scope(Role::Predicate { name, can_end }, run, self.newest());
        Ok(name == "." || scope.holds(self.spec.predicate(name))?)
    }

    pub fn halts(&self, run: &Run) -> Result<bool, Overflow> {
        any(&self.spec.halts, |halt| self.scope(Role::Condition, run, self.newest()).holds(halt))
    }

    /// The runs that the newest event begins.
    pub fn open(&self) -> Result<Vec<Run<'s>>, Overflow> {
        Ok(self.take(&Run { edges: self.spec.pattern.openings.iter().collect(), ..Run::default() })?.0)
    }

    /// What the newest event makes of a run: the runs that took it, then the one that passed it over.
    pub fn offer(&self, run: &Run<'s>) -> Result<Vec<Run<'s>>, Overflow> {
        if run.is_finished() {
            return Ok(vec![run.clone()]);
        }
        if self.halts(run)? {
            return Ok(Vec::new());
        }
        let (mut runs, is_committed) = self.take(run)?;
        let sees = |names: &[Name]| any(names, |name| self.fits(run, name, false));
        let mut open = Vec::new();
        for &edge in &run.edges {
            let waits = edge.link.arrow == Arrow::Any || edge.link.arrow == Arrow::First && !is_committed;
            if waits && !sees(&edge.link.unless)? && !sees(self.step(edge).action.forbidden())? {
                open.push(edge);
            }
        }
        runs.extend(run.waiting_on(open));
        Ok(runs)
    }

    pub fn moments(&self, run: &Run) -> impl Iterator<Item = Moment> {
        let within = self.spec.options.within.map(|span| self.arrivals[run.start()].at + span);
        let max_gap = self.spec.options.max_gap.map(|span| run.stepped_at + span);
        let windows = within.into_iter().chain(max_gap).filter(|_| !run.is_finished());
        let silences = run.edges.iter().filter_map(|edge| self.silence_end(run, edge));
        silences.map(|end| (end, Span::Silence)).chain(windows.map(|end| (end, Span::Window)))
    }

    /// What becomes of a run when the clock passes a moment, and no earlier one is left.
    pub fn pass(&self, run: &Run<'s>, moment: Moment) -> Vec<Run<'s>> {
        match moment {
            _ if !self.moments(run).any(|own| own == moment) => vec![run.clone()],
            (_, Span::Window) => Vec::new(),
            (instant, Span::Silence) => {
                let ended = run.edges.iter().filter(|edge| self.silence_end(run, edge) == Some(instant));
                let onward = ended.flat_map(|edge| self.arrive(self.step(edge), run.taken.clone(), instant));
                let open = run.edges.iter().copied().filter(|edge| edge.link.arrow == Arrow::Any);
                onward.chain(run.waiting_on(open.collect())).collect()
            }
        }
    }

    fn step(&self, edge: &Edge) -> &'s Step {
        &self.spec.pattern.steps[edge.to]
    }

    /// The runs that take the newest event, and whether one does so by an edge that is not `~>`.
    fn take(&self, run: &Run<'s>) -> Result<(Vec<Run<'s>>, bool), Overflow> {
        let (mut runs, mut is_committed) = (Vec::new(), false);
        for edge in &run.edges {
            let step = self.step(edge);
            if let Action::Take(name) = step.action
                && self.fits(run, name, step.can_end())?
            {
                runs.extend(self.arrive(step, [&run.taken[..], &[(self.newest(), name)]].concat(), self.now()));
                is_committed |= edge.link.arrow != Arrow::Any;
            }
        }
        Ok((runs, is_committed))
    }

    /// The run that goes on from `step`, then the match that ends there.
    fn arrive(&self, step: &'s Step, taken: Vec<(usize, Name)>, stepped_at: i64) -> impl Iterator<Item = Run<'s>> {
        // A greedy matcher never needs the edges that it likes less than the match in hand.
        let ways = step.ways.iter().take_while(|way| way.is_some() || !self.spec.options.greedy);
        let arrived = Run { taken, edges: Vec::new(), stepped_at };
        arrived.waiting_on(ways.flatten().collect()).into_iter().chain(step.can_end().then_some(arrived))
    }

    fn silence_end(&self, run: &Run, edge: &Edge) -> Option<i64> {
        match self.step(edge).action {
            Action::Silence { span, .. } => Some(run.stepped_at + span),
            Action::Take(_) => None,
        }
    }
}

/// Stops at the first item that holds or overflows.
fn any<T>(items: &[T], holds: impl Fn(&T) -> Result<bool, Overflow>) -> Result<bool, Overflow> {
    items.iter().try_fold(false, |found, item| Ok(found || holds(item)?))
}
