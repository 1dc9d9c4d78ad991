//! The runs of one partition: when they begin, which are reported, and which a match discards. No two ever merge.

use super::aggregate::Overflow;
use super::event::Arrival;
use super::outcome::{Outcome, Rank, Report};
use super::run::{History, Moment, Run};
use super::scope::{Ending, Role};
use super::spec::{AfterMatch, Spec, Start};
use super::value::Row;
use std::collections::{BTreeMap, BTreeSet, HashSet};

type Rows = BTreeMap<usize, Option<Row>>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub starts: usize,
    pub runs: usize,
    /// How many events the runs hold between them.
    pub events: usize,
}

#[derive(Clone)]
pub struct Partition<'s> {
    spec: &'s Spec,
    history: History<'s>,
    /// Oldest start first, then in order of preference.
    runs: Vec<Run<'s>>,
    has_started: bool,
    muted_at: Option<i64>,
    matches: u64,
    /// How many events have had their row, under `rows: each` with `forward_unmatched`.
    forwarded: usize,
}

impl<'s> Partition<'s> {
    pub fn new(spec: &'s Spec) -> Self {
        let history = History { spec, arrivals: Vec::new(), recent: Vec::new() };
        Self { spec, history, runs: Vec::new(), has_started: false, muted_at: None, matches: 0, forwarded: 0 }
    }

    pub fn load(&self) -> Load {
        let events = self.runs.iter().map(|run| run.taken.len()).sum();
        Load { starts: by_start(&self.runs).count(), runs: self.runs.len(), events }
    }

    /// The partition's own clock, which is ahead of the shared one only under `clock: per_key`.
    fn clock(&self, shared: i64) -> i64 {
        self.history.arrivals.last().map_or(shared, |arrival| arrival.at.max(shared))
    }

    pub fn oldest_start(&self) -> Option<usize> {
        self.runs.first().map(|run| self.history.arrivals[run.start()].serial)
    }

    /// Whether anything that happened here can still matter.
    pub fn remembers(&self, shared_clock: i64) -> bool {
        let (now, options) = (self.clock(shared_clock), &self.spec.options);
        let is_muted = self.muted_at.is_some_and(|since| match self.spec.after_match {
            AfterMatch::SkipUntilSilence(_, span) => now - since <= span,
            _ => true,
        });
        let looks_back = |arrival: &Arrival| options.look_back.is_some_and(|span| now - arrival.at <= span);
        !self.runs.is_empty()
            || !self.history.recent.is_empty()
            || is_muted
            || self.has_started && self.spec.start == Start::Once
            || self.matches > 0 && options.numbers_matches
            || self.history.arrivals.last().is_some_and(looks_back)
    }

    pub fn push(&mut self, arrival: Arrival, outcome: &mut Outcome) {
        while let Some(moment) = self.next_moment().filter(|(instant, _)| *instant < arrival.at) {
            self.pass(moment, outcome);
        }
        self.history.arrivals.push(arrival);
        let mut unless_overflowed = |runs: Result<Vec<Run<'s>>, Overflow>| {
            outcome.overflowed_runs += usize::from(runs.is_err());
            runs.unwrap_or_default()
        };
        let mut runs: Vec<Run> = self.runs.iter().flat_map(|run| unless_overflowed(self.history.offer(run))).collect();
        if self.is_armed() && self.may_start(&runs) {
            let fresh = unless_overflowed(self.history.open());
            self.has_started |= !fresh.is_empty();
            runs.extend(fresh);
        }
        let (now, options) = (self.history.now(), &self.spec.options);
        let mut reports = self.settle(runs, now, Ending::Broken, outcome);
        if options.forward_unmatched && !options.each_row && reports.is_empty() {
            let run = unmatched(self.history.newest());
            reports.push(self.report(&run, self.rows(&run, now, Ending::Broken, outcome), now, false));
        }
        reports.sort_by_key(|report| report.rank);
        outcome.reports.extend(reports);
    }

    pub fn next_moment(&self) -> Option<Moment> {
        self.runs.iter().flat_map(|run| self.history.moments(run)).min()
    }

    /// Lets the clock pass the partition's next moment.
    pub fn pass(&mut self, moment: Moment, outcome: &mut Outcome) {
        let runs = self.runs.iter().flat_map(|run| self.history.pass(run, moment)).collect();
        let reports = self.settle(runs, moment.0, Ending::Expired, outcome);
        outcome.reports.extend(reports.into_iter().map(|report| Report { rank: Rank::Instant(moment.0), ..report }));
    }

    pub fn finish(mut self, shared_clock: i64, outcome: &mut Outcome) {
        let held = self.runs.iter().filter(|run| run.is_finished()).cloned().collect();
        let reports = self.settle(held, self.clock(shared_clock), Ending::Finished, outcome);
        outcome.reports.extend(reports);
    }

    pub fn end_oldest(&mut self, starts: usize) {
        self.runs = by_start(&self.runs).skip(starts).flatten().cloned().collect();
    }

    /// Shows the newest event to `skip_until` and `skip_for`.
    fn is_armed(&mut self) -> bool {
        let now = self.history.now();
        let fits = |name| self.history.fits(&Run::default(), name, false).expect("it uses no aggregator");
        self.muted_at = self.muted_at.and_then(|since| match self.spec.after_match {
            AfterMatch::SkipUntil(name) if fits(name) => None,
            AfterMatch::SkipUntilSilence(_, span) if now - since > span => None,
            AfterMatch::SkipUntilSilence(Some(name), _) if fits(name) => Some(now),
            _ => Some(since),
        });
        self.muted_at.is_none()
    }

    fn may_start(&self, runs: &[Run]) -> bool {
        match self.spec.start {
            Start::Always => true,
            Start::WhenIdle => runs.iter().all(|run| run.is_finished() && run.end() < self.history.newest()),
            Start::Once => !self.has_started,
        }
    }

    /// Makes `runs` the partition's runs, less what their matches discard. `cause` is what ended the others.
    fn settle(&mut self, runs: Vec<Run<'s>>, now: i64, cause: Ending, outcome: &mut Outcome) -> Vec<Report> {
        let options = &self.spec.options;
        let mut runs: Vec<Run> = by_start(&runs).flat_map(|runs| contenders(runs, options.greedy)).cloned().collect();
        let mut reports = Vec::new();
        for run in if options.forward_partial { self.partial_matches(&runs) } else { Vec::new() } {
            let is_halted = cause == Ending::Broken && self.history.halts(run) == Ok(true);
            let rows = self.rows(run, now, if is_halted { Ending::Halted } else { cause }, outcome);
            reports.push(self.report(run, rows, now, false));
        }
        let mut matched_rows = Rows::new();
        let candidates = if options.greedy { 1 } else { usize::MAX };
        while let Some(matched) = runs.iter().take(candidates).find(|run| run.is_finished()).cloned() {
            self.matches += 1;
            let rows = self.rows(&matched, now, Ending::Matched, outcome);
            matched_rows.extend(rows.clone());
            let report = self.report(&matched, rows, now, true);
            self.history.recent.splice(..0, report.rows.last().cloned());
            self.history.recent.truncate(options.recent);
            reports.push(report);
            runs.retain(|run| !self.spec.after_match.discards(&matched, run));
            if matches!(self.spec.after_match, AfterMatch::SkipUntil(_) | AfterMatch::SkipUntilSilence(..)) {
                self.muted_at = Some(matched.stepped_at);
            }
        }
        self.runs = runs;
        if !(options.each_row && options.forward_unmatched) {
            return reports;
        }
        vec![self.forward_settled(matched_rows, now, outcome)]
    }

    /// A row for each event before the oldest live run that has had none.
    fn forward_settled(&mut self, mut rows: Rows, now: i64, outcome: &mut Outcome) -> Report {
        let settled = self.runs.first().map_or(self.history.arrivals.len(), Run::start);
        for index in std::mem::replace(&mut self.forwarded, settled)..settled {
            if !rows.contains_key(&index) {
                rows.extend(self.rows(&unmatched(index), now, Ending::Broken, outcome));
            }
        }
        Report { rank: Rank::Start(0), at: now, rows: rows.into_values().flatten().collect(), is_match: false }
    }

    /// The longest run, and of those the preferred, of each start that has none among `survivors`.
    fn partial_matches(&self, survivors: &[Run]) -> Vec<&Run<'s>> {
        let alive: BTreeSet<usize> = survivors.iter().map(Run::start).collect();
        let ended = by_start(&self.runs).filter(|runs| !alive.contains(&runs[0].start()));
        ended.filter_map(|runs| runs.iter().rev().max_by_key(|run| run.taken.len())).collect()
    }

    /// The rows of a run, by the index of their events. One that overflows is `None`.
    fn rows(&self, run: &Run, now: i64, ending: Ending, outcome: &mut Outcome) -> Rows {
        let role = Role::Output { ending, now, number: if ending == Ending::Matched { self.matches } else { 0 } };
        let hidden = if self.spec.options.each_row { 0 } else { run.taken.len() - 1 };
        let row = |index| (index, self.history.scope(role, run, index).row().ok());
        let rows: Rows = run.indexes().skip(hidden).map(row).collect();
        outcome.overflowed_rows += rows.values().filter(|row| row.is_none()).count();
        rows
    }

    fn report(&self, run: &Run, rows: Rows, at: i64, is_match: bool) -> Report {
        let rank = Rank::Start(self.history.arrivals[run.start()].serial);
        Report { rank, at, rows: rows.into_values().flatten().collect(), is_match }
    }
}

impl AfterMatch {
    fn discards(&self, matched: &Run, run: &Run) -> bool {
        let labelled = |label| matched.taken.iter().filter(move |(_, name)| *name == label).map(|(index, _)| *index);
        let resumes_at = |index: Option<usize>, otherwise: &Self| match index {
            Some(index) => run.start() == matched.start() || run.start() < index,
            None => otherwise.discards(matched, run),
        };
        match self {
            Self::SkipPastLast => run.start() <= matched.end(),
            Self::SkipToNext => run.start() == matched.start(),
            Self::SkipToFirst(label, otherwise) => resumes_at(labelled(*label).next(), otherwise),
            Self::SkipToLast(label, otherwise) => resumes_at(labelled(*label).next_back(), otherwise),
            Self::SkipUntil(_) | Self::SkipUntilSilence(..) => true,
            Self::NoSkip => run.is_finished() && run.indexes().eq(matched.indexes()),
        }
    }
}

fn by_start<'a, 's>(runs: &'a [Run<'s>]) -> impl Iterator<Item = &'a [Run<'s>]> {
    runs.chunk_by(|left, right| left.start() == right.start())
}

/// The runs of one start, less copies, and less those that a greedy matcher likes less than a match.
fn contenders<'a, 's>(runs: &'a [Run<'s>], greedy: bool) -> impl Iterator<Item = &'a Run<'s>> {
    let best_match = runs.iter().position(|run| greedy && run.is_finished());
    let mut seen = HashSet::new();
    runs[..best_match.map_or(runs.len(), |at| at + 1)].iter().filter(move |run| runs.len() == 1 || seen.insert(*run))
}

/// An event that is in no match, as though it were one.
fn unmatched<'s>(index: usize) -> Run<'s> {
    Run { taken: vec![(index, "")], ..Run::default() }
}
