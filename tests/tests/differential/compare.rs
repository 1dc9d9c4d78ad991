//! Runs one script through a generated matcher and the reference in lockstep, then replays it in every other way.

use crate::replay::{Transcript, consumes_its_event};
use crate::script::{Call, is_outlier};
use crate::shrink::Fault;
use crate::subject::{Case, Limits, Matcher, Setup};
use fastrand::Rng;
use matchregex::Error;
use matchregex_tests::reference::{Event, Outcome, Rank, Reference, Row, Spec};

/// Past these in one partition the reference is too slow, and the partition is cleared.
const MAX_RUNS: usize = 500;
const MAX_EVENTS_HELD: usize = 4_000;
/// After this many events in order, the clock is beyond doubt.
const STEADY: usize = 20;
/// For how many calls a matcher goes on alone once the reference cannot tell which runs it has.
const CALLS_APART: usize = 8;

/// What a script exercised.
#[derive(Debug, Default)]
pub struct Summary {
    pub outputs: usize,
    pub overflows: usize,
    pub outliers: usize,
    /// How often the run limit ended starts, and the reference could tell which.
    pub followed_endings: usize,
    pub refused_partitions: usize,
    pub peak_runs: usize,
    pub peak_partitions: usize,
    pub peak_reference_runs: usize,
}

pub fn compare(case: &Case, setup: Setup, script: &[Call], rng: &mut Rng) -> Result<Summary, Fault> {
    let spec = Spec::new(case.text);
    let mut pair = Pair {
        subject: (case.build)(setup),
        reference: Reference::new(&spec),
        spec: &spec,
        twins: if case.is_random() { spec.step_count() } else { 1 },
        limits: setup.limits,
        steady_for: 0,
        apart_for: None,
        calls: Vec::new(),
        transcript: Transcript::new(!spec.options.clock_per_key),
        summary: Summary::default(),
    };
    // Counting visits every partition.
    let count_every = if script.len() < 1_000 { 1 } else { script.len() / 25 };
    for (position, call) in script.iter().enumerate() {
        pair.call(call).map_err(|fault| (position, fault))?;
        if position % count_every == 0 {
            pair.count().map_err(|fault| (position, fault))?;
        }
    }
    let replayed = pair.transcript.replay(&|setup| (case.build)(setup), setup, &pair.calls, rng);
    replayed.map_err(|fault| (script.len() - 1, fault))?;
    Ok(Summary { outputs: pair.transcript.rows.len(), ..pair.summary })
}

struct Pair<'s> {
    subject: Box<dyn Matcher>,
    reference: Reference<'s>,
    spec: &'s Spec,
    /// How many of the matcher's runs one of the reference's may stand for. An ambiguous pattern can reach
    /// the same edges from several steps, and a matcher need not notice.
    twins: usize,
    limits: Limits,
    /// How many events were taken since the last outlier.
    steady_for: usize,
    /// How many calls ago the run limit ended starts that the reference could not name. `finish` brings the two together.
    apart_for: Option<usize>,
    /// The calls that were made: those of the script, and those that kept the reference quick and in step.
    calls: Vec<Call>,
    transcript: Transcript,
    summary: Summary,
}

impl Pair<'_> {
    fn call(&mut self, call: &Call) -> Result<(), String> {
        // Whether a leap is believed depends on the events around it, so only a lone one is tried.
        let may_be_believed = self.steady_for < STEADY || self.spec.options.clock_per_key;
        if call.event().is_some_and(|event| is_outlier(event) && may_be_believed) {
            return Ok(());
        }
        self.calls.push(call.clone());
        let deadline = self.subject.next_deadline();
        let (rows, result) = self.transcript.record(&mut *self.subject, call);
        let expected = match (call, &result) {
            (Call::Push(event), Err(error)) if !consumes_its_event(error) => self.refuse(event, error)?,
            (Call::Push(_), Err(error)) if error.consumed() != 1 => return Err(format!("not consumed: {error:?}")),
            (Call::Push(event), _) => self.accept(event)?,
            (Call::AdvanceTo(time), _) => self.reference.advance_to(*time),
            (Call::Punctuate, _) => self.reference.punctuate(),
            (Call::Finish, _) => self.reference.finish(),
            (Call::Clear(event), _) => {
                self.reference.clear_partition(event);
                Outcome::default()
            }
        };
        if let Err(Error::TooManyRuns { ended, .. }) = result
            && self.apart_for.is_none()
        {
            self.end_oldest(call, ended)?;
        }
        match self.apart_for {
            None => self.agree(&expected, &rows, &result, deadline)?,
            Some(_) if matches!(call, Call::Finish) => self.apart_for = None,
            Some(CALLS_APART) => return self.call(&Call::Finish),
            Some(calls) => self.apart_for = Some(calls + 1),
        }
        match call {
            Call::Push(event) if self.is_overloaded(event) => self.call(&Call::Clear(event.clone())),
            Call::AdvanceTo(time) if self.subject.next_deadline().is_some_and(|deadline| deadline <= *time) => {
                Err("the next deadline has already passed".to_owned())
            }
            _ => Ok(()),
        }
    }

    fn is_overloaded(&self, event: &Event) -> bool {
        let load = self.reference.load_at(event);
        load.runs > MAX_RUNS || load.events > MAX_EVENTS_HELD
    }

    fn agree(
        &mut self,
        expected: &Outcome,
        rows: &[Row],
        result: &Result<(), Error>,
        deadline: Option<i64>,
    ) -> Result<(), String> {
        check_rows(expected, rows, deadline)?;
        let overflows = matches!(result, Err(Error::Overflow { .. }));
        self.summary.overflows += usize::from(overflows);
        // A greedy matcher may drop a run early once another is sure to beat it.
        let must_overflow = expected.overflowed_rows > 0 || expected.overflowed_runs > 0 && !self.spec.options.greedy;
        if overflows && expected.overflowed_rows + expected.overflowed_runs == 0 || !overflows && must_overflow {
            return Err(format!("the reference gives {expected:?}, the matcher {result:?}"));
        }
        Ok(())
    }

    fn accept(&mut self, event: &Event) -> Result<Outcome, String> {
        if self.reference.is_late(event) || self.is_too_far_ahead(event) {
            return Err("an event out of its time was accepted".to_owned());
        }
        self.steady_for += usize::from(!self.spec.ignores(event));
        Ok(self.reference.push(event, event.ts))
    }

    fn is_too_far_ahead(&self, event: &Event) -> bool {
        self.spec.options.is_timed && !self.spec.ignores(event) && is_outlier(event)
    }

    /// Checks that the matcher had cause to refuse the event, which then changes nothing but the clock.
    fn refuse(&mut self, event: &Event, error: &Error) -> Result<Outcome, String> {
        let mut outcome = Outcome::default();
        let has_cause = match error {
            Error::Late { .. } => self.reference.is_late(event),
            Error::TooFarAhead { .. } => {
                self.steady_for = 0;
                self.summary.outliers += 1;
                self.is_too_far_ahead(event)
            }
            Error::TooManyPartitions { .. } if !self.reference.is_late(event) => {
                if self.spec.options.is_timed && !self.spec.options.clock_per_key {
                    outcome = self.reference.advance_to(event.ts);
                }
                self.summary.refused_partitions += 1;
                self.limits.partitions.is_some_and(|limit| self.reference.partition_count() >= limit)
                    && self.reference.needs_partition(event)
            }
            _ => false,
        };
        if has_cause && error.consumed() == 0 { Ok(outcome) } else { Err(format!("refused without cause: {error:?}")) }
    }

    /// Checks that the matcher had cause to end runs, and ends the same in the reference if it can tell which.
    fn end_oldest(&mut self, call: &Call, ended: usize) -> Result<(), String> {
        let limit = self.limits.runs.ok_or("runs ended under no limit")?;
        let load = call.event().map(|event| self.reference.load_at(event)).unwrap_or_default();
        // A silence can fork a run of any partition.
        let is_by_the_event = !self.spec.has_silence_that_forks();
        if ended == 0 || is_by_the_event && load.runs * self.twins <= limit {
            return Err(format!("{ended} runs ended, though the reference has {load:?}"));
        }
        match call.event() {
            Some(event) if is_by_the_event && self.spec.keeps_starts_apart() && load.starts == load.runs => {
                self.reference.end_oldest(event, ended);
                self.summary.followed_endings += 1;
                if self.reference.load_at(event).runs == 0 {
                    return Err(format!("{ended} runs ended, which is all of {load:?}"));
                }
            }
            _ => self.apart_for = Some(0),
        }
        Ok(())
    }

    /// The matcher may merge runs, so it holds no more than the reference, nor more than its limits.
    fn count(&mut self) -> Result<(), String> {
        let stats = self.subject.stats();
        let (runs, partitions) = (self.reference.run_count(), self.reference.partition_count());
        let is_over_a_limit = self.limits.runs.is_some_and(|limit| stats.runs > limit * stats.partitions)
            || self.limits.partitions.is_some_and(|limit| stats.partitions > limit);
        // Runs that have become the same may wait a while to be merged.
        let has_more = stats.runs > runs && (self.twins == 1 || runs == 0) || stats.partitions > partitions;
        if is_over_a_limit || has_more && self.apart_for.is_none() {
            return Err(format!("{stats:?}, but the reference has {runs} runs in {partitions} partitions"));
        }
        self.summary.peak_runs = self.summary.peak_runs.max(stats.runs);
        self.summary.peak_partitions = self.summary.peak_partitions.max(stats.partitions);
        self.summary.peak_reference_runs = self.summary.peak_reference_runs.max(runs);
        Ok(())
    }
}

/// Checks the rows of one call, and that the deadline before it announced those that time brought.
pub fn check_rows(expected: &Outcome, rows: &[Row], deadline: Option<i64>) -> Result<(), String> {
    if !expected.allows(rows) {
        return Err(format!("the reference gives {:?}, the matcher {rows:?}", expected.reports));
    }
    match expected.reports.iter().find(|report| !report.rows.is_empty()).map(|report| report.rank) {
        Some(Rank::Instant(instant)) if deadline.is_none_or(|deadline| deadline > instant + 1) => {
            Err(format!("an output was due at {}, but the next deadline was {deadline:?}", instant + 1))
        }
        _ => Ok(()),
    }
}
