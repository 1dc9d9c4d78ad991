//! The whole language as a slow, plain interpreter, which shares no code with the macro or the runtime.
//!
//! [`Spec`] reads a matcher's text, and [`Reference`] runs it.

mod event;
mod expression;
mod partition;
mod pattern;
mod scope;
mod spec;
mod syntax;
mod tokens;
mod value;

pub use event::{Digest, Event, LIMIT, column, known, known_float, newest};
pub use spec::Spec;
pub use value::{Column, Row, Value};

use partition::{Moment, Partition, Report};
use std::collections::{BTreeMap, BTreeSet};

/// Where an output stands among those of one call. The order within a rank is open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rank {
    /// Time brought it, when the clock passed this instant.
    Instant(i64),
    /// The event brought it, from the run that began at this index of the partition.
    Start(usize),
    Finish,
}

pub type Outputs = Vec<(Rank, Row)>;

#[derive(Clone)]
pub struct Reference<'s> {
    spec: &'s Spec,
    clock: i64,
    partitions: BTreeMap<String, Partition<'s>>,
    /// The next moment of each partition that has one.
    agenda: BTreeSet<(Moment, String)>,
}

impl<'s> Reference<'s> {
    pub fn new(spec: &'s Spec) -> Self {
        Self { spec, clock: i64::MIN, partitions: BTreeMap::new(), agenda: BTreeSet::new() }
    }

    pub fn clock(&self) -> i64 {
        self.clock
    }

    /// `None` if the event is late.
    pub fn push(&mut self, event: &Event) -> Option<Outputs> {
        if self.spec.options.is_enum && usize::from(event.kind) >= expression::VARIANTS.len() {
            return Some(Vec::new());
        }
        if self.spec.options.is_timed && event.ts < self.clock {
            return None;
        }
        let mut outputs = self.advance_to(event.ts);
        let reports = self.change(self.key(event), |partition| partition.push(event));
        outputs.extend(reports.into_iter().map(|(start, row)| (Rank::Start(start), row)));
        Some(outputs)
    }

    pub fn advance_to(&mut self, time: i64) -> Outputs {
        self.clock = self.clock.max(time);
        let mut outputs = Vec::new();
        while let Some((moment, key)) = self.agenda.first().filter(|((instant, _), _)| *instant < time).cloned() {
            let reports = self.change(key, |partition| partition.pass(moment));
            outputs.extend(reports.into_iter().map(|(_, row)| (Rank::Instant(moment.0), row)));
        }
        outputs
    }

    pub fn punctuate(&mut self) -> Outputs {
        if self.spec.options.flush_on_punct { self.finish() } else { Vec::new() }
    }

    pub fn finish(&mut self) -> Outputs {
        self.agenda.clear();
        let reports = std::mem::take(&mut self.partitions).into_values().flat_map(Partition::finish);
        reports.map(|(_, row)| (Rank::Finish, row)).collect()
    }

    /// Forgets the partition that the event belongs to.
    pub fn clear_partition(&mut self, event: &Event) {
        let key = self.key(event);
        self.agenda.retain(|(_, due)| *due != key);
        self.partitions.remove(&key);
    }

    /// How many partitions have something to remember.
    pub fn partition_count(&self) -> usize {
        self.partitions.values().filter(|partition| partition.remembers(self.clock)).count()
    }

    pub fn run_count(&self) -> usize {
        self.partitions.values().map(Partition::run_count).sum()
    }

    /// How many runs the event's partition has, and how many events they hold between them.
    pub fn load_at(&self, event: &Event) -> (usize, usize) {
        self.partitions.get(&self.key(event)).map_or((0, 0), |partition| (partition.run_count(), partition.weight()))
    }

    fn key(&self, event: &Event) -> String {
        self.spec.options.partition_by.iter().map(|read| format!("{:?}", read(event))).collect()
    }

    fn change(&mut self, key: String, change: impl FnOnce(&mut Partition<'s>) -> Vec<Report>) -> Vec<Report> {
        let partition = self.partitions.entry(key.clone()).or_insert_with(|| Partition::new(self.spec));
        if let Some(moment) = partition.next_moment() {
            self.agenda.remove(&(moment, key.clone()));
        }
        let reports = change(partition);
        self.agenda.extend(partition.next_moment().map(|moment| (moment, key)));
        reports
    }
}
