//! Runs that go round one repeat together. The events that they take are logged once, and a run is brought up to date
//! only when it is looked at.
//!
//! For the aggregates that can be joined, each entry sums up the events from itself to a later entry, and every look-up
//! compresses its path (Tarjan, "Applications of path compression on balanced trees", 1979). The others are replayed.

use super::Trigger;
use super::starts::StartId;
use crate::aggregate::Overflow;
use crate::kernel::{Arrival, Kernel, Label, Open, Reaction, RunOf, Scope, StepId};
use crate::keyed::Deadlines;

/// A step that leads back to itself, or the steps of a count. A start with one run there, with all its passages open, is
/// in its cohort.
pub struct Repeat {
    /// In the order in which a run passes them.
    pub steps: &'static [StepId],
    pub open: Open,
    pub label: Label,
    /// The run goes round again on an event that meets none of these, if it meets the gate; and else passes it over.
    pub triggers: &'static [Trigger],
    /// The same for those that wait for a count, which an older member always reaches first.
    pub counted: &'static [Trigger],
    pub gate: Option<Trigger>,
    /// Whether a test there reads what going round changes.
    pub is_tested: bool,
}

impl Repeat {
    #[inline(always)]
    pub fn is_count(&self) -> bool {
        self.steps.len() > 1
    }
}

/// What the compiler has worked out about a matcher's repeats. If there are none, nothing here is called.
pub trait Repeating: Kernel {
    /// What a run needs of an event to take it.
    type Record: Clone;

    const REPEATS: &'static [Repeat];
    const HAS_REPEATS: bool = !Self::REPEATS.is_empty();
    /// For each step, its repeat or a number past the last, and its place among that one's steps.
    const PLACES: &'static [(u8, u16)];
    /// Whether replaying gives a run a copy of each event, which would outgrow the log; and whether it may.
    const COPIES_ALL: bool;
    const COPIES_SOME: bool;
    /// Whether `within` keeps a log short.
    const IS_WINDOWED: bool;
    /// Whether a run that ends unmatched is output.
    const REPORTS_ENDS: bool;
    /// Whether nothing that later starts do can be noticed, at an event that completes a match.
    const MATCH_ENDS_ALL: bool;

    /// Whether any aggregates are joined, and whether any are replayed.
    fn joins_and_replays() -> (bool, bool);

    /// A default run that has taken the event into the aggregates that are joined.
    fn summary(now: &Arrival<'_, Self>, label: Label) -> RunOf<Self>;

    /// Adds a summary of at least one event to a run, or to an earlier summary.
    fn join(run: &mut RunOf<Self>, later: &RunOf<Self>, label: Label, is_summary: bool);

    fn record(now: &Arrival<'_, Self>) -> Self::Record;

    /// Adds an event to the aggregates that are not joined.
    fn replay(run: &mut RunOf<Self>, record: &Self::Record, label: Label);

    /// What the event would do to a run that is at the step, with these passages open.
    fn foresee(
        scope: &Scope<'_, Self>,
        now: &Arrival<'_, Self>,
        at: (StepId, Open),
        row: &Self::Row,
    ) -> Result<Reaction<u128>, Overflow>;
}

/// A copy of a member, which may have ended since. No member from that one on has a greater count.
#[derive(Clone)]
pub struct Bound<R> {
    pub run: R,
    pub start: StartId,
    pub logged: usize,
}

pub struct Cohort<K: Repeating> {
    pub members: usize,
    /// No member is older.
    pub oldest: StartId,
    pub bound: Option<Bound<RunOf<K>>>,
    /// In a count, the length of the log at which each member is at the last step. Some entries are out of date.
    pub exits: Deadlines<u64, StartId>,
    /// How many events are logged.
    pub len: usize,
    /// Roughly the bytes of one.
    pub event_bytes: usize,
    records: Vec<K::Record>,
    /// Each with the place of the first event that it does not cover.
    summaries: Vec<(RunOf<K>, usize)>,
    path: Vec<usize>,
}

impl<K: Repeating> Default for Cohort<K> {
    fn default() -> Self {
        let (exits, records, summaries, path) = Default::default();
        Self { members: 0, oldest: 0, bound: None, exits, len: 0, event_bytes: 0, records, summaries, path }
    }
}

impl<K: Repeating> Clone for Cohort<K> {
    fn clone(&self) -> Self {
        let (bound, exits) = (self.bound.clone(), self.exits.clone());
        Self {
            bound,
            exits,
            records: self.records.clone(),
            summaries: self.summaries.clone(),
            path: Vec::new(),
            ..*self
        }
    }
}

/// The repeat in whose cohort a start with these runs is.
#[inline(always)]
pub fn repeat_of<K: Repeating>(runs: &[RunOf<K>]) -> Option<usize> {
    let ([run], true) = (runs, K::HAS_REPEATS) else { return None };
    let own = usize::from(K::PLACES[usize::from(run.step)].0);
    (K::REPEATS.get(own)?.open == run.open).then_some(own)
}

/// The length of the log at which a member of a count, with so many of its events, is at the last step.
#[inline]
pub fn exit_of<K: Repeating>(repeat: &Repeat, run: &RunOf<K>, logged: u32) -> u64 {
    u64::from(logged) + (repeat.steps.len() as u64 - 1 - u64::from(K::PLACES[usize::from(run.step)].1))
}

impl<K: Repeating> Cohort<K> {
    pub fn log(&mut self, now: &Arrival<'_, K>, label: Label) {
        let (joins, replays) = K::joins_and_replays();
        self.len += 1;
        if joins {
            self.summaries.push((K::summary(now, label), self.len));
        }
        if replays {
            self.records.push(K::record(now));
            self.event_bytes = (15 * self.event_bytes + K::event_bytes(now)).div_ceil(16);
        }
    }

    /// Gives a run the events from the place `from` on.
    pub fn catch_up(&mut self, run: &mut RunOf<K>, from: usize, repeat: &Repeat) {
        let ((joins, replays), end, label) = (K::joins_and_replays(), self.len, repeat.label);
        if repeat.is_count() {
            run.step = repeat.steps[usize::from(K::PLACES[usize::from(run.step)].1) + end - from];
        }
        if replays {
            self.records[from..].iter().for_each(|record| K::replay(run, record, label));
        }
        let (summaries, within) = (&mut self.summaries, |place| Some(place).filter(|&place| joins && place < end));
        self.path.extend(std::iter::successors(within(from), |&place| within(summaries[place].1)));
        let Some(mut later) = self.path.pop() else { return };
        while let Some(place) = self.path.pop() {
            let (before, after) = summaries.split_at_mut(later);
            K::join(&mut before[place].0, &after[0].0, label, true);
            (before[place].1, later) = (end, place);
        }
        K::join(run, &summaries[from].0, label, false);
    }

    /// Forgets the members, and so many of the oldest events, which moves the places of the others; and frees the room
    /// for many beyond `room`.
    pub fn forget(&mut self, events: usize, room: usize) {
        (self.members, self.oldest, self.bound, self.len) = (0, 0, None, self.len - events);
        self.summaries.drain(..events.min(self.summaries.len()));
        self.summaries.iter_mut().for_each(|summary| summary.1 -= events);
        self.summaries.shrink_to(4 * (room + self.len));
        self.records.drain(..events.min(self.records.len()));
        self.records.shrink_to(4 * (room + self.len));
        self.exits.clear();
        self.exits.shrink(room);
        self.path.shrink_to(room);
    }
}
