//! The runs of one partition. Every run keeps every event that it took, and no two runs ever merge.

use super::event::Event;
use super::pattern::{Edge, Step};
use super::scope::{Role, Scope};
use super::spec::{AfterMatch, Spec, Start};
use super::syntax::{Action, Arrow};
use super::tokens::Name;
use super::value::{Row, Value};
use std::collections::{BTreeSet, HashSet};

/// The last instant of a span. At one instant, silences end before windows.
pub type Moment = (i64, Ending);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Silence,
    Window,
}

/// An output, after the index of its run's first event.
pub type Report = (usize, Row);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Run<'s> {
    /// The index and the label of each event.
    taken: Vec<(usize, Name)>,
    /// The edges still open; none for a match that awaits its report.
    edges: Vec<&'s Edge>,
    stepped_at: i64,
}

impl Run<'_> {
    fn indexes(&self) -> impl Iterator<Item = usize> {
        self.taken.iter().map(|(index, _)| *index)
    }

    fn start(&self) -> usize {
        self.taken[0].0
    }

    fn end(&self) -> usize {
        self.taken[self.taken.len() - 1].0
    }

    fn is_finished(&self) -> bool {
        self.edges.is_empty()
    }
}

#[derive(Clone)]
pub struct Partition<'s> {
    spec: &'s Spec,
    events: Vec<Event>,
    /// Oldest start first, then in order of preference.
    runs: Vec<Run<'s>>,
    has_started: bool,
    muted_at: Option<i64>,
    recent: Vec<Row>,
}

impl<'s> Partition<'s> {
    pub fn new(spec: &'s Spec) -> Self {
        Self { spec, events: Vec::new(), runs: Vec::new(), has_started: false, muted_at: None, recent: Vec::new() }
    }

    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// How many events the runs hold between them.
    pub fn weight(&self) -> usize {
        self.runs.iter().map(|run| run.taken.len()).sum()
    }

    /// Whether anything that happened here can still matter at `now`.
    pub fn remembers(&self, now: i64) -> bool {
        let is_muted = self.muted_at.is_some_and(|since| match self.spec.after_match {
            AfterMatch::SkipUntilSilence(_, span) => now - since <= span,
            _ => true,
        });
        !self.runs.is_empty()
            || !self.recent.is_empty()
            || is_muted
            || self.has_started && self.spec.start == Start::Once
            || self.spec.predicates.iter().any(|(_, predicate)| predicate.reach() > 0)
    }

    pub fn push(&mut self, event: &Event) -> Vec<Report> {
        self.events.push(event.clone());
        let mut runs: Vec<Run> = self.runs.iter().flat_map(|run| self.offer(run)).collect();
        if self.is_armed() && self.may_start(&runs) {
            let opening = Run { edges: self.spec.pattern.openings.iter().collect(), ..Run::default() };
            let (fresh, _) = self.take(&opening);
            self.has_started |= !fresh.is_empty();
            runs.extend(fresh);
        }
        let mut reports = self.report(runs);
        if self.spec.options.forward_unmatched && reports.is_empty() {
            reports.push(self.output(&Run { taken: vec![(self.newest(), ".")], ..Run::default() }, false));
        }
        reports.sort_by_key(|(start, _)| *start);
        reports
    }

    pub fn next_moment(&self) -> Option<Moment> {
        self.runs.iter().flat_map(|run| self.moments(run)).min()
    }

    /// Lets the clock pass the partition's next moment.
    pub fn pass(&mut self, moment: Moment) -> Vec<Report> {
        let runs = match moment {
            (instant, Ending::Silence) => self.runs.iter().flat_map(|run| self.end_silences(run, instant)).collect(),
            (_, Ending::Window) => {
                self.runs.iter().filter(|run| !self.moments(run).contains(&moment)).cloned().collect()
            }
        };
        self.report(runs)
    }

    pub fn finish(mut self) -> Vec<Report> {
        self.report(self.runs.iter().filter(|run| run.is_finished()).cloned().collect())
    }

    fn newest(&self) -> usize {
        self.events.len() - 1
    }

    fn now(&self) -> i64 {
        self.events[self.newest()].ts
    }

    fn step(&self, edge: &Edge) -> &'s Step {
        &self.spec.pattern.steps[edge.to]
    }

    fn scope<'a>(&'a self, role: Role, run: &'a Run, is_match: bool) -> Scope<'a> {
        let current = if role == Role::Output { run.end() } else { self.newest() };
        Scope { role, events: &self.events, current, taken: &run.taken, recent: &self.recent, is_match }
    }

    fn fits(&self, run: &Run, name: Name, is_match: bool) -> bool {
        name == "." || {
            let predicate = self.spec.predicate(name);
            predicate.reach() <= self.newest()
                && self.scope(Role::Predicate(name), run, is_match).value(predicate).is_true()
        }
    }

    fn output(&self, run: &Run, is_match: bool) -> Report {
        match self.scope(Role::Output, run, is_match).value(&self.spec.output) {
            Value::List(row) => (run.start(), row),
            other => panic!("{other:?} is no row"),
        }
    }

    /// Shows the newest event to `skip_until`.
    fn is_armed(&mut self) -> bool {
        let fits = |name| self.fits(&Run::default(), name, false);
        self.muted_at = self.muted_at.and_then(|since| match self.spec.after_match {
            AfterMatch::SkipUntil(name) if fits(name) => None,
            AfterMatch::SkipUntilSilence(_, span) if self.now() - since > span => None,
            AfterMatch::SkipUntilSilence(name, _) if fits(name) => Some(self.now()),
            _ => Some(since),
        });
        self.muted_at.is_none()
    }

    fn may_start(&self, runs: &[Run]) -> bool {
        match self.spec.start {
            Start::Always => true,
            Start::WhenIdle => runs.iter().all(|run| run.is_finished() && run.end() < self.newest()),
            Start::Once => !self.has_started,
        }
    }

    /// What the newest event makes of a run: the runs that took it, then the one that passed it over.
    fn offer(&self, run: &Run<'s>) -> Vec<Run<'s>> {
        if run.is_finished() {
            return vec![run.clone()];
        }
        if self.spec.halts.iter().any(|halt| self.scope(Role::Condition, run, false).value(halt).is_true()) {
            return Vec::new();
        }
        let (mut runs, is_committed) = self.take(run);
        let sees = |names: &[Name]| names.iter().any(|name| self.fits(run, name, false));
        let mut waiting = run.clone();
        waiting.edges.retain(|edge| {
            (edge.link.arrow == Arrow::Any || edge.link.arrow == Arrow::First && !is_committed)
                && !sees(&edge.link.unless)
                && !matches!(&self.step(edge).action, Action::Silence { forbidden, .. } if sees(forbidden))
        });
        runs.extend((!waiting.edges.is_empty()).then_some(waiting));
        runs
    }

    /// The runs that take the newest event, and whether one does so by an edge that is not `~>`.
    fn take(&self, run: &Run<'s>) -> (Vec<Run<'s>>, bool) {
        let (mut runs, mut is_committed) = (Vec::new(), false);
        for edge in &run.edges {
            let step = self.step(edge);
            if let Action::Take(name) = step.action
                && self.fits(run, name, step.can_end())
            {
                runs.extend(self.arrive(step, [&run.taken[..], &[(self.newest(), name)]].concat(), self.now()));
                is_committed |= edge.link.arrow != Arrow::Any;
            }
        }
        (runs, is_committed)
    }

    /// The run that goes on from `step`, then the match that ends there.
    fn arrive(&self, step: &'s Step, taken: Vec<(usize, Name)>, stepped_at: i64) -> impl Iterator<Item = Run<'s>> {
        // A greedy matcher never needs the edges that it likes less than the match in hand.
        let ways = step.ways.iter().take_while(|way| way.is_some() || !self.spec.options.greedy);
        let edges: Vec<&Edge> = ways.flatten().collect();
        let onward = (!edges.is_empty()).then(|| Run { taken: taken.clone(), edges, stepped_at });
        onward.into_iter().chain(step.can_end().then(|| Run { taken, edges: Vec::new(), stepped_at }))
    }

    fn silence_end(&self, run: &Run, edge: &Edge) -> Option<i64> {
        match self.step(edge).action {
            Action::Silence { span, .. } => Some(run.stepped_at + span),
            Action::Take(_) => None,
        }
    }

    fn moments(&self, run: &Run) -> Vec<Moment> {
        let within = self.spec.options.within.map(|span| self.events[run.start()].ts + span);
        let max_gap = self.spec.options.max_gap.map(|span| run.stepped_at + span);
        let windows = within.into_iter().chain(max_gap).filter(|_| !run.is_finished());
        let silences = run.edges.iter().filter_map(|edge| self.silence_end(run, edge));
        silences.map(|end| (end, Ending::Silence)).chain(windows.map(|end| (end, Ending::Window))).collect()
    }

    fn end_silences(&self, run: &Run<'s>, instant: i64) -> Vec<Run<'s>> {
        let ended = run.edges.iter().filter(|edge| self.silence_end(run, edge) == Some(instant));
        let mut runs: Vec<Run> =
            ended.flat_map(|edge| self.arrive(self.step(edge), run.taken.clone(), instant)).collect();
        if runs.is_empty() {
            return vec![run.clone()];
        }
        let mut waiting = run.clone();
        waiting.edges.retain(|edge| edge.link.arrow == Arrow::Any);
        runs.extend((!waiting.edges.is_empty()).then_some(waiting));
        runs
    }

    /// Makes `runs` the partition's runs, less what their matches discard.
    fn report(&mut self, mut runs: Vec<Run<'s>>) -> Vec<Report> {
        let options = &self.spec.options;
        let mut seen = HashSet::new();
        runs.retain(|run| seen.insert(run.clone()));
        if options.greedy {
            let mut matched_start = None;
            runs.retain(|run| {
                let is_beaten = matched_start == Some(run.start());
                matched_start = if run.is_finished() { Some(run.start()) } else { matched_start };
                !is_beaten
            });
        }
        let mut reports = if options.forward_partial { self.partial_matches(&runs) } else { Vec::new() };
        let candidates = if options.greedy { 1 } else { usize::MAX };
        while let Some(matched) = runs.iter().take(candidates).find(|run| run.is_finished()).cloned() {
            let (start, row) = self.output(&matched, true);
            self.recent.insert(0, row.clone());
            self.recent.truncate(options.recent);
            reports.push((start, row));
            runs.retain(|run| !self.discards(&matched, run));
            if matches!(self.spec.after_match, AfterMatch::SkipUntil(_) | AfterMatch::SkipUntilSilence(..)) {
                self.muted_at = Some(matched.stepped_at);
            }
        }
        self.runs = runs;
        reports
    }

    /// The longest run, and of those the preferred, of each start that has none among `survivors`.
    fn partial_matches(&self, survivors: &[Run]) -> Vec<Report> {
        let alive: BTreeSet<usize> = survivors.iter().map(Run::start).collect();
        let starts = self.runs.chunk_by(|left, right| left.start() == right.start());
        let ended = starts.filter(|runs| !alive.contains(&runs[0].start()));
        let longest = ended.filter_map(|runs| runs.iter().rev().max_by_key(|run| run.taken.len()));
        longest.map(|run| self.output(run, false)).collect()
    }

    fn discards(&self, matched: &Run, run: &Run) -> bool {
        let labelled = |label| matched.taken.iter().filter(move |(_, name)| *name == label).map(|(index, _)| *index);
        let resumes_at = |index: Option<usize>| run.start() == matched.start() || Some(run.start()) < index;
        match self.spec.after_match {
            AfterMatch::SkipPastLast => run.start() <= matched.end(),
            AfterMatch::SkipToNext => resumes_at(None),
            AfterMatch::SkipToFirst(label) => resumes_at(labelled(label).next()),
            AfterMatch::SkipToLast(label) => resumes_at(labelled(label).next_back()),
            AfterMatch::SkipUntil(_) | AfterMatch::SkipUntilSilence(..) => true,
            AfterMatch::NoSkip => run.is_finished() && run.indexes().eq(matched.indexes()),
        }
    }
}
