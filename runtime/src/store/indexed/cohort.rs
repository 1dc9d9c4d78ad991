//! Runs that go round one repeat together. The events that they take are logged once, and a run is brought up to date
//! only when it is looked at.
//!
//! Where aggregates can be joined, each entry sums up the events from itself to a later entry, and every look-up
//! compresses its path (Tarjan, "Applications of path compression on balanced trees", 1979). Other events are replayed.

use super::Trigger;
use crate::kernel::{Arrival, Kernel, Label, Open, Reaction, RunOf, Scope, StepId};

/// A step that leads back to itself. A start with one run there, with all its passages open, is in its cohort.
pub struct Repeat {
    pub step: StepId,
    pub open: Open,
    pub label: Label,
    /// The run goes round again on an event that meets none of these, if it meets the gate; and else passes it over.
    pub triggers: &'static [Trigger],
    pub gate: Option<Trigger>,
    /// Whether a test there reads what going round changes.
    pub is_tested: bool,
}

/// What the compiler has worked out about a matcher's repeats. If there are none, nothing here is called.
pub trait Repeating: Kernel {
    /// What a run needs of an event to take it.
    type Record: Clone;

    const REPEATS: &'static [Repeat];
    const HAS_REPEATS: bool = !Self::REPEATS.is_empty();
    /// Whether a run in a repeat keeps something of each event, and so would outgrow the log.
    const COLLECTS: bool;
    /// Whether `within` keeps a log short.
    const IS_WINDOWED: bool;
    /// Whether a run that ends unmatched is output.
    const REPORTS_ENDS: bool;
    /// Whether nothing that later starts do can be noticed, at an event that completes a match.
    const MATCH_ENDS_ALL: bool;

    fn record(now: &Arrival<'_, Self>) -> Self::Record;

    fn replay(run: &mut RunOf<Self>, record: &Self::Record, label: Label);

    /// Whether [`join`](Self::join) gives just what replaying would.
    fn can_join() -> bool;

    /// Adds all that a default run has since taken under the label, which is at least one event.
    fn join(run: &mut RunOf<Self>, later: &RunOf<Self>, label: Label);

    /// What the event would do to the run, unless a test overflows.
    fn foresee(scope: &Scope<'_, Self>, now: &Arrival<'_, Self>, run: &RunOf<Self>) -> Option<Reaction<u128>>;
}

pub struct Cohort<K: Repeating> {
    pub members: usize,
    /// The log is one of these. A summary comes with the place of the first event that it does not cover.
    records: Vec<K::Record>,
    summaries: Vec<(RunOf<K>, usize)>,
    path: Vec<usize>,
}

impl<K: Repeating> Default for Cohort<K> {
    fn default() -> Self {
        Self { members: 0, records: Vec::new(), summaries: Vec::new(), path: Vec::new() }
    }
}

impl<K: Repeating> Clone for Cohort<K> {
    fn clone(&self) -> Self {
        Self { records: self.records.clone(), summaries: self.summaries.clone(), path: Vec::new(), ..*self }
    }
}

/// The repeat in whose cohort a start with these runs is.
#[inline(always)]
pub fn repeat_of<K: Repeating>(runs: &[RunOf<K>]) -> Option<usize> {
    let ([run], true) = (runs, K::HAS_REPEATS) else { return None };
    K::REPEATS.iter().position(|repeat| (repeat.step, repeat.open) == (run.step, run.open))
}

impl<K: Repeating> Cohort<K> {
    /// How many events are logged.
    #[inline]
    pub fn len(&self) -> usize {
        self.records.len() + self.summaries.len()
    }

    pub fn log(&mut self, now: &Arrival<'_, K>, label: Label) {
        let record = K::record(now);
        if K::can_join() {
            let mut summary = RunOf::<K>::default();
            K::replay(&mut summary, &record, label);
            self.summaries.push((summary, self.len() + 1));
        } else {
            self.records.push(record);
        }
    }

    /// Gives a run the events from the place `from` on.
    pub fn catch_up(&mut self, run: &mut RunOf<K>, from: usize, label: Label) {
        if !K::can_join() {
            return self.records[from..].iter().for_each(|record| K::replay(run, record, label));
        }
        let (end, summaries) = (self.summaries.len(), &mut self.summaries);
        let within = |place| Some(place).filter(|&place| place < end);
        self.path.extend(std::iter::successors(within(from), |&place| within(summaries[place].1)));
        let Some(mut later) = self.path.pop() else { return };
        while let Some(place) = self.path.pop() {
            let (before, after) = summaries.split_at_mut(later);
            K::join(&mut before[place].0, &after[0].0, label);
            (before[place].1, later) = (end, place);
        }
        K::join(run, &summaries[from].0, label);
    }

    /// Drops so many of the oldest events, which moves the places of the others, and the room for many beyond `room`.
    pub fn forget(&mut self, events: usize, room: usize) {
        if K::can_join() {
            self.summaries.drain(..events);
            self.summaries.iter_mut().for_each(|summary| summary.1 -= events);
            self.summaries.shrink_to(4 * (room + self.summaries.len()));
        } else {
            self.records.drain(..events);
            self.records.shrink_to(4 * (room + self.records.len()));
        }
        self.path.shrink_to(room);
    }
}
