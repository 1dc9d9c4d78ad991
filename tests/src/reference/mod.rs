//! The whole language as a slow, plain interpreter, which shares no code with the macro or the runtime.
//!
//! [`Spec`] reads a matcher's text, and [`Reference`] runs it.

mod aggregate;
mod event;
mod expression;
mod outcome;
mod partition;
mod pattern;
mod run;
mod scope;
mod spec;
mod syntax;
mod tokens;
mod value;

pub use event::{Digest, Event, LIMIT, column, known, known_float, newest};
pub use outcome::{Outcome, Rank, Report};
pub use partition::Load;
pub use spec::Spec;
pub use value::{Column, Row, Value};

use event::Arrival;
use partition::Partition;
use run::Moment;
use std::collections::{BTreeMap, BTreeSet};

pub struct Reference<'s> {
    spec: &'s Spec,
    /// Under `clock: per_key`, only `advance_to` moves it.
    clock: i64,
    /// Under `clock: per_key`, the time of each key's latest event. It outlasts the partition.
    own_clocks: BTreeMap<String, i64>,
    arrivals: usize,
    partitions: BTreeMap<String, Partition<'s>>,
    /// The next moment of each partition that has one.
    agenda: BTreeSet<(Moment, String)>,
}

impl<'s> Reference<'s> {
    pub fn new(spec: &'s Spec) -> Self {
        let (own_clocks, partitions) = (BTreeMap::new(), BTreeMap::new());
        Self { spec, clock: i64::MIN, own_clocks, arrivals: 0, partitions, agenda: BTreeSet::new() }
    }

    /// The clock that all partitions share.
    pub fn clock(&self) -> i64 {
        self.clock
    }

    pub fn is_late(&self, event: &Event) -> bool {
        let own_clock = self.spec.key(event).and_then(|key| self.own_clocks.get(&key));
        let clock = own_clock.map_or(self.clock, |own| self.clock.max(*own));
        let has_clock = !self.spec.options.clock_per_key || self.spec.key(event).is_some();
        self.spec.options.is_timed && !self.spec.ignores(event) && has_clock && event.ts < clock
    }

    /// Takes an event that is not late. It happens `at` its own time, or in a chain when it arose.
    pub fn push(&mut self, event: &Event, at: i64) -> Outcome {
        if self.spec.ignores(event) {
            return Outcome::default();
        }
        let mut outcome = if self.spec.options.clock_per_key { Outcome::default() } else { self.advance_to(at) };
        if let Some(key) = self.spec.key(event) {
            self.own_clocks.extend(self.spec.options.clock_per_key.then(|| (key.clone(), at)));
            self.arrivals += 1;
            let arrival = Arrival { event: event.clone(), at, serial: self.arrivals };
            self.change(key, |partition| partition.push(arrival, &mut outcome));
        }
        outcome
    }

    pub fn advance_to(&mut self, time: i64) -> Outcome {
        self.clock = self.clock.max(time);
        let mut outcome = Outcome::default();
        while let Some((moment, key)) = self.agenda.first().filter(|((instant, _), _)| *instant < time).cloned() {
            self.change(key, |partition| partition.pass(moment, &mut outcome));
        }
        outcome
    }

    pub fn punctuate(&mut self) -> Outcome {
        if self.spec.options.flush_on_punct { self.finish() } else { Outcome::default() }
    }

    pub fn finish(&mut self) -> Outcome {
        self.agenda.clear();
        let mut outcome = Outcome::default();
        let mut partitions: Vec<Partition> = std::mem::take(&mut self.partitions).into_values().collect();
        partitions.sort_by_key(Partition::oldest_start);
        for partition in partitions {
            partition.finish(self.clock, &mut outcome);
        }
        outcome
    }

    /// Forgets the partition that the event belongs to, and its own clock.
    pub fn clear_partition(&mut self, event: &Event) {
        if let Some(key) = self.spec.key(event) {
            self.own_clocks.remove(&key);
            self.change(key, |partition| *partition = Partition::new(self.spec));
        }
    }

    /// Ends the oldest starts of the event's partition, as the run limit does.
    pub fn end_oldest(&mut self, event: &Event, starts: usize) {
        if let Some(key) = self.spec.key(event) {
            self.change(key, |partition| partition.end_oldest(starts));
        }
    }

    /// Whether the event's partition would take memory after it.
    pub fn needs_partition(&self, event: &Event) -> bool {
        let Some(key) = self.spec.key(event).filter(|_| !self.spec.ignores(event)) else { return false };
        let mut partition = self.partitions.get(&key).cloned().unwrap_or_else(|| Partition::new(self.spec));
        partition.push(Arrival { event: event.clone(), at: event.ts, serial: 0 }, &mut Outcome::default());
        self.spec.options.clock_per_key || partition.remembers(self.clock)
    }

    /// How many partitions may take memory.
    pub fn partition_count(&self) -> usize {
        self.partitions.values().filter(|partition| partition.remembers(self.clock)).count().max(self.own_clocks.len())
    }

    pub fn run_count(&self) -> usize {
        self.partitions.values().map(|partition| partition.load().runs).sum()
    }

    pub fn load_at(&self, event: &Event) -> Load {
        self.partition_of(event).map(Partition::load).unwrap_or_default()
    }

    fn partition_of(&self, event: &Event) -> Option<&Partition<'s>> {
        self.partitions.get(&self.spec.key(event)?)
    }

    fn change(&mut self, key: String, change: impl FnOnce(&mut Partition<'s>)) {
        let partition = self.partitions.entry(key.clone()).or_insert_with(|| Partition::new(self.spec));
        if let Some(moment) = partition.next_moment() {
            self.agenda.remove(&(moment, key.clone()));
        }
        change(partition);
        self.agenda.extend(partition.next_moment().map(|moment| (moment, key)));
    }
}
