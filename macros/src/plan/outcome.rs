//! What one event makes of a whole list of runs, worked out at compile time for [`determinise`](super::determinise).
//!
//! Positions are unknown here, so starts are numbered by age, and a position is the number of starts before it.

use super::Analysis;
use super::conditions::TestId;
use crate::automaton::{Edge, End, ORIGIN, StepId};
use crate::check::Policy;
use crate::syntax::{Arrow, Start};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Run {
    pub step: StepId,
    pub open: u32,
    /// Equal for runs of one start, and for runs of one set of events.
    start: usize,
    events: usize,
    /// Whether it is a match that awaits its report. With edges open it also goes on, which is preferred.
    is_match: bool,
    /// If reported as it stands, it discards the starts before this, besides its own.
    resume: Option<usize>,
}

impl Run {
    fn discards(&self, start: usize) -> bool {
        self.resume > Some(start)
    }

    /// Whether it is left after this match is reported.
    fn outlives(&self, matched: &Self) -> bool {
        self.start != matched.start && !matched.discards(self.start)
    }
}

/// A run after the event, and how it came about.
#[derive(Clone, Copy)]
pub struct Successor {
    pub run: Run,
    /// Its index before the event, unless it is new.
    pub source: Option<usize>,
    pub edge: Option<Edge>,
}

pub struct Outcome {
    pub matched: Option<Successor>,
    /// Oldest first.
    pub moves: Vec<Successor>,
    pub starts: bool,
}

impl Outcome {
    /// `None` if the event brings more than one match.
    pub fn of(analysis: &Analysis<'_>, state: &[Run], fits: &dyn Fn(TestId) -> bool, may_start: bool) -> Option<Self> {
        let (syntax, now) = (analysis.matcher.syntax, state.len());
        let mut event = Event { analysis, fits, is_greedy: syntax.greedy.is_some(), now, after: Vec::new() };
        state.iter().enumerate().for_each(|(index, run)| event.offer(*run, Some(index)));
        let old = event.after.len();
        let is_idle = event.after.iter().all(|successor| successor.run.open == 0 && successor.edge.is_none());
        if may_start && (syntax.start != Start::WhenIdle || is_idle) {
            event.offer(
                Run { step: ORIGIN, open: u32::MAX, start: now, events: now, is_match: false, resume: None },
                None,
            );
        }
        let (starts, matched) = (event.after.len() > old, event.take_match());
        event.take_match().is_none().then(|| Self { matched, moves: event.survivors(), starts })
    }
}

struct Event<'e> {
    analysis: &'e Analysis<'e>,
    fits: &'e dyn Fn(TestId) -> bool,
    is_greedy: bool,
    /// The number of the start that it may be.
    now: usize,
    after: Vec<Successor>,
}

impl Event<'_> {
    fn policy(&self) -> Policy {
        self.analysis.matcher.policy
    }

    /// Adds the runs that take the event, then the one that passes it over.
    fn offer(&mut self, run: Run, source: Option<usize>) {
        let Analysis { matcher, tests, .. } = self.analysis;
        let (automaton, fits) = (&matcher.automaton, self.fits);
        let open = if source.is_some() && tests.halt().is_some_and(fits) { 0 } else { run.open };
        let open_edges = automaton.steps[run.step].edges.iter().filter(|edge| open >> edge.passage & 1 != 0);
        let taken: Vec<_> = open_edges.clone().filter(|edge| tests.of_edge(matcher, edge).is_some_and(fits)).collect();
        let is_committed = taken.iter().any(|edge| automaton.arrow(edge) != Arrow::Any);
        for &edge in taken {
            self.keep(Successor { run: self.taking(run, &edge), source, edge: Some(edge) });
        }
        let waits = |edge: &&Edge| {
            (automaton.arrow(edge) == Arrow::Any || automaton.arrow(edge) == Arrow::Next && !is_committed)
                && !tests.forbidden_by(matcher, edge.passage).into_iter().any(fits)
        };
        let open = open_edges.filter(waits).fold(0, |open, edge| open | 1 << edge.passage);
        if open != 0 || run.is_match {
            self.keep(Successor { run: Run { open, events: 2 * run.events, ..run }, source, edge: None });
        }
    }

    fn taking(&self, run: Run, edge: &Edge) -> Run {
        let target = &self.analysis.matcher.automaton.steps[edge.to];
        let resume = match self.policy() {
            Policy::SkipPastLast | Policy::SkipUntil { .. } => target.accepts().then_some(self.now + 1),
            Policy::SkipTo { label, end: End::First, .. } if edge.label() == Some(label) => {
                run.resume.or(Some(self.now))
            }
            Policy::SkipTo { label, end: End::Last, .. } if edge.label() == Some(label) => Some(self.now),
            _ => run.resume,
        };
        Run {
            step: edge.to,
            open: target.open(),
            events: 2 * run.events + 1,
            is_match: target.accepts(),
            resume,
            ..run
        }
    }

    /// A greedy match outdoes the runs of its start that come after it.
    fn keep(&mut self, successor: Successor) {
        let outdoes = |earlier: &Successor| earlier.run.is_match && earlier.run.start == successor.run.start;
        if !(self.is_greedy && self.after.last().is_some_and(outdoes)) {
            self.after.push(successor);
        }
    }

    /// Takes the next match to report, and discards what `after_match` says.
    fn take_match(&mut self) -> Option<Successor> {
        let matched = match self.is_greedy {
            true => *self.after.first().filter(|oldest| oldest.run.open == 0)?,
            false => *self.after.iter().find(|successor| successor.run.is_match)?,
        };
        if self.policy() == Policy::NoSkip {
            self.after.iter_mut().for_each(|Successor { run, .. }| run.is_match &= run.events != matched.run.events);
        } else {
            self.after.retain(|other| other.run.outlives(&matched.run));
        }
        Some(matched)
    }

    /// The runs that can yet be reported.
    fn survivors(&self) -> Vec<Successor> {
        let mut kept: Vec<usize> = Vec::new();
        for (index, Successor { run, .. }) in self.after.iter().enumerate() {
            if (run.open != 0 || run.is_match) && !kept.iter().any(|&earlier| self.outranks(earlier, run)) {
                kept.push(index);
            }
        }
        kept.into_iter().map(|index| self.after[index]).collect()
    }

    /// Whether the earlier run at `index` is sure to keep `later` from being reported.
    fn outranks(&self, index: usize, later: &Run) -> bool {
        let (earlier, syntax) = (&self.after[index].run, self.analysis.matcher.syntax);
        let has_same_future = (earlier.step, earlier.open) == (later.step, later.open) && !later.is_match;
        if self.policy() == Policy::NoSkip {
            return has_same_future && earlier.events == later.events;
        } else if earlier.start == later.start {
            return has_same_future;
        }
        // Under `greedy`, a run that comes after the earlier one cannot end it.
        let mut rivals = self.after[..if self.is_greedy { index + 1 } else { self.after.len() }].iter();
        let spares_only_later = |Successor { run, .. }: &Successor| match run.start == earlier.start {
            true => !self.will_discard(run, later.start),
            false => run.discards(earlier.start) && !run.discards(later.start),
        };
        (has_same_future || earlier.is_match)
            && syntax.within.is_none()
            && syntax.start == Start::Always
            && !rivals.any(spares_only_later)
    }

    /// Whether any match that the run is or becomes discards this start.
    fn will_discard(&self, run: &Run, start: usize) -> bool {
        let automaton = &self.analysis.matcher.automaton;
        let must_take = |label| {
            let is_other = |edge: &Edge| edge.label() != Some(label);
            let next: Vec<_> =
                automaton.steps[run.step].edges.iter().filter(|edge| is_other(edge)).map(|edge| edge.to).collect();
            automaton.reachable(&next, is_other).iter().all(|&step| !automaton.steps[step].accepts())
        };
        run.discards(start)
            || !run.is_match
                && match self.policy() {
                    Policy::SkipPastLast | Policy::SkipUntil { .. } => true,
                    Policy::SkipTo { label, end: End::First, .. } => run.resume.is_none() && must_take(label),
                    Policy::SkipTo { label, end: End::Last, .. } => must_take(label),
                    Policy::SkipToNext | Policy::NoSkip => false,
                }
    }
}

/// The indexes of the matches that the end of input releases.
pub fn held_matches(state: &[Run]) -> impl Iterator<Item = usize> {
    let mut reported: Vec<usize> = Vec::new();
    for (index, run) in state.iter().enumerate() {
        if run.is_match && reported.iter().all(|&earlier| run.outlives(&state[earlier])) {
            reported.push(index);
        }
    }
    reported.into_iter()
}

/// The runs with their starts and sets of events numbered from 0, so that lists with the same future are equal.
pub fn renumbered(mut runs: Vec<Run>, policy: Policy) -> Vec<Run> {
    let mut starts: Vec<_> = runs.iter().map(|run| run.start).collect();
    starts.dedup();
    let (before, mut sets) = (|start| starts.partition_point(|&known| known < start), Vec::new());
    for run in &mut runs {
        sets.extend(Some(run.events).filter(|events| policy == Policy::NoSkip && !sets.contains(events)));
        run.events = sets.iter().position(|&known| known == run.events).unwrap_or(0);
        (run.start, run.resume) = (before(run.start), run.resume.map(before));
    }
    runs
}
