//! What can go wrong while events flow.

use crate::time::Elapsed;
use std::fmt;

/// Why a call refused an event or lost a run. The operator stays usable after any of these.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// An event was older than the clock. It was not consumed.
    Late {
        /// How much older.
        behind: Elapsed,
        /// How far the call got.
        progress: Progress,
    },
    /// An event leapt further ahead than `with_max_jump` allows, and no other bore it out. It was not consumed.
    TooFarAhead {
        /// How far ahead.
        ahead: Elapsed,
        /// How far the call got.
        progress: Progress,
    },
    /// A `Sum` or `Delta` did not fit its type. The run that read it has ended; the event was consumed.
    Overflow {
        /// The aggregator, as the matcher spells it.
        aggregator: &'static str,
        /// How far the call got.
        progress: Progress,
    },
    /// A partition went past its limit on runs, so its oldest starts were ended. The event was consumed.
    TooManyRuns {
        /// The limit for one partition.
        limit: usize,
        /// How many runs were ended.
        ended: usize,
        /// How far the call got.
        progress: Progress,
    },
    /// What a matcher's runs own went past its limit in bytes, so some starts were ended. The event was consumed.
    TooManyBytes {
        /// The limit.
        limit: usize,
        /// How many runs were ended.
        ended: usize,
        /// How far the call got.
        progress: Progress,
    },
    /// The event would have opened one partition more than the limit. It was not consumed.
    TooManyPartitions {
        /// The limit.
        limit: usize,
        /// How far the call got.
        progress: Progress,
    },
    /// The operator already holds back as many events as it may. The event was not consumed.
    BufferFull {
        /// The limit, in events.
        limit: usize,
        /// How far the call got.
        progress: Progress,
    },
    /// One rule of a [set](mod@crate::rules) had an error. The others took the event, so it was consumed.
    InRule {
        /// The rule's name.
        rule: Box<str>,
        /// The error that the rule would have given on its own.
        cause: Box<Error>,
        /// How far the call got.
        progress: Progress,
    },
    /// A column cannot serve as its attribute. No row was consumed.
    Column {
        /// The attribute's name.
        name: &'static str,
        /// What is wrong with the column.
        fault: Box<ColumnFault>,
        /// How far the call got.
        progress: Progress,
    },
}

/// What is wrong with a column.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColumnFault {
    /// It is longer or shorter than the first.
    Length {
        /// Its length.
        rows: usize,
        /// The name of the first column.
        first: &'static str,
        /// The length of that.
        expected: usize,
    },
    /// The record batch has none of that name.
    Missing {
        /// The names that it has.
        present: Vec<String>,
    },
    /// The record batch has several of that name.
    Repeated,
    /// Its values are of another type.
    Type {
        /// That type, as Arrow spells it.
        found: String,
        /// What the attribute takes.
        expected: &'static str,
    },
    /// It has a null, and the attribute is not an `Option`.
    Null {
        /// The first, counted from 0 in the batch.
        row: usize,
    },
    /// It has a time that the attribute's type cannot hold.
    OutOfRange {
        /// The first, counted from 0 in the batch.
        row: usize,
    },
}

impl ColumnFault {
    #[cold]
    pub(crate) fn in_column(self, name: &'static str) -> Error {
        Error::Column { name, fault: Box::new(self), progress: Progress::default() }
    }
}

impl fmt::Display for ColumnFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length { rows, first, expected } => write!(f, "has {rows} rows, but `{first}` has {expected}"),
            Self::Missing { present } => write!(f, "is missing; the batch has {present:?}"),
            Self::Repeated => write!(f, "is in the batch more than once"),
            Self::Type { found, expected } => write!(f, "holds {found}, but its attribute takes {expected}"),
            Self::Null { row } => write!(f, "is null in row {row}; declare its attribute as an `Option` to take nulls"),
            Self::OutOfRange { row } => write!(f, "has a value in row {row} that does not fit its attribute's type"),
        }
    }
}

/// How far a failed call got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// How many of the call's events were consumed.
    pub consumed: usize,
    /// How many more errors the call met after this one, as when one event overflows several runs.
    pub further_errors: usize,
}

macro_rules! progress_of {
    ($error:expr) => {{
        let (Error::Late { progress, .. }
        | Error::TooFarAhead { progress, .. }
        | Error::Overflow { progress, .. }
        | Error::TooManyRuns { progress, .. }
        | Error::TooManyBytes { progress, .. }
        | Error::TooManyPartitions { progress, .. }
        | Error::BufferFull { progress, .. }
        | Error::InRule { progress, .. }
        | Error::Column { progress, .. }) = $error;
        progress
    }};
}

impl Error {
    /// How many of the call's events were consumed: `&events[error.consumed()..]` is what remains.
    pub fn consumed(&self) -> usize {
        progress_of!(self).consumed
    }

    /// The same error, from a call that consumed `count` events.
    #[must_use]
    pub fn with_consumed(mut self, count: usize) -> Self {
        progress_of!(&mut self).consumed = count;
        self
    }

    /// The same error, from a batch that consumed `earlier` events before the call that failed.
    #[cold]
    pub(crate) fn after(self, earlier: usize) -> Self {
        let consumed = earlier + self.consumed();
        self.with_consumed(consumed)
    }

    /// Keeps the first error of a call that must carry on, and counts the others in it.
    #[cold]
    pub(crate) fn record(self, first: &mut Option<Error>) {
        match first {
            Some(first) => progress_of!(first).further_errors += 1 + progress_of!(self).further_errors,
            None => *first = Some(self),
        }
    }
}

/// The first error of a call that goes on, with the later ones counted in it.
///
/// Boxed, to fit a register: moving a `Result` with an `Error` about, even an `Ok`, stalls on store forwarding.
#[derive(Default)]
pub(crate) struct FirstError(Option<Box<Error>>);

impl FirstError {
    #[inline(always)]
    pub fn is_some(&self) -> bool {
        self.0.is_some()
    }

    #[inline(always)]
    pub fn note(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            self.0 = record_boxed(self.0.take(), error);
        }
    }

    /// The result of a whole call, from these errors of a later stage and those of the stage that took the caller's
    /// events. The latter come first, because they tell what became of the events; without them, `consumed` does.
    #[inline(always)]
    pub fn after(self, upstream: Self, consumed: usize) -> Result<(), Error> {
        let first = match self.0 {
            None => upstream.0,
            Some(error) => record_boxed(upstream.0, error.with_consumed(consumed)),
        };
        first.map_or(Ok(()), |error| Err(*error))
    }
}

#[cold]
#[inline(never)]
fn record_boxed(first: Option<Box<Error>>, error: Error) -> Option<Box<Error>> {
    let mut first = first.map(|first| *first);
    error.record(&mut first);
    first.map(Box::new)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Late { behind, .. } => write!(
                f,
                "late event: {behind} older than the clock; admit bounded disorder with `reorder(span)`, give each key \
                 its own clock with `clock: per_key`, or, if a corrupt timestamp moved the clock ahead, lower the \
                 limit with `with_max_jump(span)`"
            ),
            Self::TooFarAhead { ahead, .. } => write!(
                f,
                "the event is {ahead} ahead of the clock, and no other event bears that out; if its time is right, \
                 call `advance_to` with it first, or raise the limit with `with_max_jump(span)`"
            ),
            Self::Overflow { aggregator, .. } => write!(
                f,
                "`{aggregator}` does not fit its type, so the run that read it has ended; aggregate a wider \
                 attribute, made with `let`"
            ),
            Self::TooManyRuns { limit, ended, .. } => write!(
                f,
                "a partition went past its limit of {limit} runs, so the oldest {ended} ended without a match; add or \
                 shorten `within`, use `->` instead of `~>`, narrow the starting predicate, or raise the limit with \
                 `with_max_runs`"
            ),
            Self::TooManyBytes { limit, ended, .. } => write!(
                f,
                "the values that runs have copied went past the limit of {limit} bytes, so {ended} runs ended without \
                 a match; add or shorten `within`, collect with `Over`, which keeps each value once, or raise the \
                 limit with `with_max_bytes`"
            ),
            Self::TooManyPartitions { limit, .. } => write!(
                f,
                "the matcher is at its limit of {limit} partitions; add or shorten `within`, drop finished keys with \
                 `clear_partition`, or raise the limit with `with_max_partitions`"
            ),
            Self::BufferFull { limit, .. } => write!(
                f,
                "the buffer is at its limit of {limit} events; shorten the span, move the clock with `advance_to`, \
                 or raise the limit with `with_max_buffered`"
            ),
            Self::InRule { rule, cause, .. } => write!(f, "in the rule `{rule}`: {cause}"),
            Self::Column { name, fault, .. } => write!(f, "the column `{name}` {fault}"),
        }?;
        match progress_of!(self).further_errors {
            0 => Ok(()),
            count => write!(f, " (and {count} more in the same call)"),
        }
    }
}

impl std::error::Error for Error {}
