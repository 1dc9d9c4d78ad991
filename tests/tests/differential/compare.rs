//! Runs one script through a generated matcher and the reference in lockstep, then again through `push_all`.

use crate::script::Call;
use crate::subject::{Case, Limits, Subject};
use fastrand::Rng;
use matchregex::Error;
use matchregex_tests::reference::{Event, Outputs, Rank, Reference, Row, Spec};

/// Past this many events in the runs of one partition the reference is too slow, and the partition is cleared.
const MAX_WEIGHT: usize = 3_000;

/// What a script exercised.
#[derive(Debug, Default)]
pub struct Summary {
    pub outputs: usize,
    pub refused_runs: usize,
    pub refused_partitions: usize,
    pub peak_runs: usize,
    pub peak_partitions: usize,
    pub peak_reference_runs: usize,
}

/// Everything that a caller saw, in order.
#[derive(Default, PartialEq)]
struct Transcript {
    rows: Vec<Row>,
    /// The id of each event that was not consumed.
    refused: Vec<i64>,
}

/// On a difference, the error holds the position in the script and what went wrong there.
pub fn compare(case: &Case, limits: Limits, script: &[Call], rng: &mut Rng) -> Result<Summary, (usize, String)> {
    let spec = Spec::new(case.text);
    let mut pair = Pair {
        subject: (case.build)(limits),
        reference: Reference::new(&spec),
        spec: &spec,
        twins: if case.is_random() { spec.step_count() } else { 1 },
        limits,
        calls: Vec::new(),
        transcript: Transcript::default(),
        summary: Summary::default(),
    };
    // Counting visits every partition.
    let count_every = if script.len() < 1_000 { 1 } else { script.len() / 100 };
    for (position, call) in script.iter().enumerate() {
        pair.call(call).map_err(|fault| (position, fault))?;
        if position % count_every == 0 {
            pair.count().map_err(|fault| (position, fault))?;
        }
    }
    let batched = in_batches(&mut *(case.build)(limits), &pair.calls, rng);
    if batched != pair.transcript {
        return Err((script.len() - 1, difference(&pair.transcript, &batched)));
    }
    Ok(Summary { outputs: batched.rows.len(), ..pair.summary })
}

struct Pair<'s> {
    subject: Box<dyn Subject>,
    reference: Reference<'s>,
    spec: &'s Spec,
    /// How many of the matcher's runs one of the reference's may stand for. An ambiguous pattern can reach
    /// the same edges from several steps, and a matcher need not notice.
    twins: usize,
    limits: Limits,
    /// The script, and the calls that kept the reference quick.
    calls: Vec<Call>,
    transcript: Transcript,
    summary: Summary,
}

impl Pair<'_> {
    fn call(&mut self, call: &Call) -> Result<(), String> {
        self.calls.push(call.clone());
        let deadline = self.subject.next_deadline();
        let mut rows = Vec::new();
        let result = apply(&mut *self.subject, call, &mut rows);
        let expected = match (call, result) {
            (Call::Push(event), Ok(())) => self.reference.push(event).ok_or("a late event was accepted")?,
            (Call::Push(event), Err(error)) => self.refuse(event, &error, &mut rows)?,
            (_, Err(error)) => return Err(error.to_string()),
            (Call::AdvanceTo(time), _) => self.reference.advance_to(*time),
            (Call::Punctuate, _) => self.reference.punctuate(),
            (Call::Finish, _) => self.reference.finish(),
            (Call::Clear(event), _) => {
                self.reference.clear_partition(event);
                Vec::new()
            }
        };
        if !agree(&expected, &rows) {
            return Err(format!("the reference gives {expected:?}, the matcher {rows:?}"));
        }
        if let Some((Rank::Instant(instant), _)) = expected.first()
            && deadline.is_none_or(|deadline| deadline > instant + 1)
        {
            return Err(format!("an output was due at {}, but the next deadline was {deadline:?}", instant + 1));
        }
        self.transcript.rows.extend(rows);
        match call {
            Call::Push(event) if self.reference.load_at(event).1 > MAX_WEIGHT => self.call(&Call::Clear(event.clone())),
            Call::AdvanceTo(time) if self.subject.next_deadline().is_some_and(|deadline| deadline <= *time) => {
                Err("the next deadline has already passed".to_owned())
            }
            _ => Ok(()),
        }
    }

    /// Checks that the matcher had cause to refuse the event, which then changes nothing but the clock.
    fn refuse(&mut self, event: &Event, error: &Error, rows: &mut Vec<Row>) -> Result<Outputs, String> {
        let mut unlimited = self.reference.clone();
        let is_late = unlimited.push(event).is_none();
        let exceeds = |count: usize, limit: Option<usize>| !is_late && limit.is_some_and(|limit| count > limit);
        match error {
            Error::Late { .. } if is_late => {}
            Error::TooManyRuns { .. } if exceeds(unlimited.load_at(event).0 * self.twins, self.limits.runs) => {
                self.summary.refused_runs += 1;
            }
            Error::TooManyPartitions { .. } if exceeds(unlimited.partition_count(), self.limits.partitions) => {
                self.summary.refused_partitions += 1;
            }
            _ => {
                let (runs, partitions) = (unlimited.load_at(event).0, unlimited.partition_count());
                return Err(format!("refused, though it would leave {runs} runs and {partitions} partitions: {error}"));
            }
        }
        if error.consumed() != 0 {
            return Err(format!("a refused event counts as consumed: {error:?}"));
        }
        self.transcript.refused.push(event.id);
        catch_up(&mut *self.subject, event, rows);
        Ok(if self.spec.options.is_timed { self.reference.advance_to(event.ts) } else { Vec::new() })
    }

    /// The matcher may merge runs, so it holds no more than the reference, nor more than its limits.
    fn count(&mut self) -> Result<(), String> {
        let stats = self.subject.stats();
        let (runs, partitions) = (self.reference.run_count(), self.reference.partition_count());
        // A silence can fork a run with no event to refuse.
        let most_runs =
            self.limits.runs.filter(|_| !self.spec.has_silence()).map_or(usize::MAX, |limit| limit * stats.partitions);
        // Runs that have become the same may wait a while to be merged.
        let most_runs = if self.twins > 1 && runs > 0 { most_runs } else { most_runs.min(runs) };
        let most_partitions = self.limits.partitions.map_or(partitions, |limit| partitions.min(limit));
        if stats.runs > most_runs || stats.partitions > most_partitions {
            return Err(format!("{stats:?}, but the reference has {runs} runs in {partitions} partitions"));
        }
        self.summary.peak_runs = self.summary.peak_runs.max(stats.runs);
        self.summary.peak_partitions = self.summary.peak_partitions.max(stats.partitions);
        self.summary.peak_reference_runs = self.summary.peak_reference_runs.max(runs);
        Ok(())
    }
}

fn apply(subject: &mut dyn Subject, call: &Call, rows: &mut Vec<Row>) -> Result<(), Error> {
    let emit = &mut |row| rows.push(row);
    match call {
        Call::Push(event) => subject.push(event, emit),
        Call::AdvanceTo(time) => subject.advance_to(*time, emit),
        Call::Punctuate => subject.punctuate(emit),
        Call::Finish => subject.finish(emit),
        Call::Clear(event) => {
            subject.clear_partition(event);
            Ok(())
        }
    }
}

/// A refused event may or may not have moved the clock; after this it has.
fn catch_up(subject: &mut dyn Subject, refused: &Event, rows: &mut Vec<Row>) {
    apply(subject, &Call::AdvanceTo(refused.ts), rows).expect("time alone brings no error here");
}

/// Equal, but for the order within a rank.
fn agree(expected: &Outputs, rows: &[Row]) -> bool {
    let mut rest = rows.iter();
    expected.len() == rows.len()
        && expected.chunk_by(|left, right| left.0 == right.0).all(|tie| {
            let mut unclaimed: Vec<&Row> = rest.by_ref().take(tie.len()).collect();
            tie.iter().all(|(_, row)| {
                unclaimed.iter().position(|other| *other == row).map(|index| unclaimed.remove(index)).is_some()
            })
        })
}

fn in_batches(subject: &mut dyn Subject, calls: &[Call], rng: &mut Rng) -> Transcript {
    let mut transcript = Transcript::default();
    let mut events = Vec::new();
    for call in calls.iter().map(Some).chain([None]) {
        if let Some(Call::Push(event)) = call {
            events.push(event.clone());
            continue;
        }
        let mut rest = &events[..];
        while !rest.is_empty() {
            let longest = [3, 40, 2_000, 2_000][rng.usize(..4)];
            let batch = &rest[..rng.usize(..=longest).min(rest.len())];
            let done = match subject.push_all(batch, &mut |row| transcript.rows.push(row)) {
                Ok(()) => batch.len(),
                Err(error) => {
                    let refused = &batch[error.consumed()];
                    transcript.refused.push(refused.id);
                    catch_up(subject, refused, &mut transcript.rows);
                    error.consumed() + 1
                }
            };
            rest = &rest[done..];
        }
        events.clear();
        if let Some(call) = call {
            apply(subject, call, &mut transcript.rows).expect("the same call succeeded after `push`");
        }
    }
    transcript
}

fn difference(single: &Transcript, batched: &Transcript) -> String {
    if single.refused != batched.refused {
        return format!("push refuses {:?}, push_all {:?}", single.refused, batched.refused);
    }
    let same = single.rows.iter().zip(&batched.rows).take_while(|(left, right)| left == right).count();
    format!("output {same} is {:?} from push, {:?} from push_all", single.rows.get(same), batched.rows.get(same))
}
