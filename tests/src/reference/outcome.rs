//! What one call gives, and how much of its order the language fixes.

use super::value::Row;

/// Where a report stands among those of one call. The order within a rank is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Time brought it, when the clock passed this instant.
    Instant(i64),
    /// The event or `finish` brought it, from the run that began with this arrival.
    Start(usize),
}

/// The outputs of one match or partial match, or the rows that one partition releases together.
#[derive(Clone, Debug)]
pub struct Report {
    pub rank: Rank,
    /// When it arose.
    pub at: i64,
    pub rows: Vec<Row>,
    /// Whether a punctuation follows it.
    pub is_match: bool,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub reports: Vec<Report>,
    /// How many runs ended because a predicate or condition overflowed.
    pub overflowed_runs: usize,
    /// How many rows were not emitted because they overflowed.
    pub overflowed_rows: usize,
}

impl Outcome {
    /// Whether the language allows a matcher to give `rows` for this call.
    pub fn allows(&self, mut rows: &[Row]) -> bool {
        let agrees = |tie: &[Report]| {
            let expected = || tie.iter().flat_map(|report| &report.rows);
            let Some(found) = rows.split_off(..expected().count()) else { return false };
            let mut unclaimed: Vec<&Row> = found.iter().rev().collect();
            let claim =
                |row| unclaimed.iter().rposition(|other| *other == row).map(|at| unclaimed.remove(at)).is_some();
            let keeps_its_order = |report: &Report| {
                let mut rest = found.iter();
                report.rows.len() < 2 || report.rows.iter().all(|row| rest.any(|other| other == row))
            };
            expected().all(claim) && tie.iter().all(keeps_its_order)
        };
        self.reports.chunk_by(|left, right| left.rank == right.rank).all(agrees) && rows.is_empty()
    }
}
