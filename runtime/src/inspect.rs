//! What a matcher can tell about itself.

use crate::time::Elapsed;
use std::fmt::{self, Display};

/// What a matcher holds. What has expired is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The partitions that have something to remember.
    pub partitions: usize,
    /// The live runs of all partitions. Runs that were merged count once.
    pub runs: usize,
}

/// One of a partition's attempts at the pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LiveRun {
    /// The predicate as which it took its last event.
    pub step: &'static str,
    /// The predicates that could take its next event. Empty for a greedy match that awaits its report.
    pub awaits: Vec<&'static str>,
    /// How long ago it took its first event, if the matcher has time.
    pub age: Option<Elapsed>,
    /// The aggregates that it stores, by name, as `Debug` prints them.
    pub aggregates: Vec<(&'static str, String)>,
}

impl Display for LiveRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.awaits[..] {
            [] => write!(f, "after {}, matched", self.step)?,
            awaits => write!(f, "after {}, awaits {}", self.step, awaits.join(" | "))?,
        }
        if let Some(age) = self.age {
            write!(f, ", {age} old")?;
        }
        self.aggregates.iter().try_for_each(|(name, value)| write!(f, ", {name} = {value}"))
    }
}

/// How a matcher stores and steps its runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Plan {
    /// One table look-up moves all of a partition's runs.
    Automaton,
    /// Each start has a lane, and vector comparisons move a block of lanes at once.
    Lanes,
    /// Runs are stepped one by one.
    List,
}

/// How something can grow with a partition's events, in the worst case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Growth {
    /// It is bounded.
    Constant,
    /// By a bounded amount for each event.
    Linear,
    /// By some for each pair, triple or such of events.
    Polynomial,
    /// By some for each subset of the events.
    Exponential,
}

/// What the compiler made of a matcher. `Display` prints all but the diagrams.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The pattern, with its fragments written out.
    pub pattern: &'static str,
    /// The plan chosen.
    pub plan: Plan,
    /// Why.
    pub reason: &'static str,
    /// How runs can grow.
    pub growth: Growth,
    /// How the time for one event can, on average, and apart from its outputs and a logarithm.
    pub time: Growth,
    /// What an event costs in a partition that has many runs, with the clause or predicate that is to blame.
    pub event_cost: &'static str,
    /// How a partition's memory can grow, with its heap data and windows. A `Fold` counts as bounded.
    pub memory: Growth,
    /// What takes that memory.
    pub memory_cost: &'static str,
    /// The bytes of a partition, with its key and the runs that it has room for, but without what they own.
    pub partition_bytes: usize,
    /// The bytes of one run, without what it owns.
    pub run_bytes: usize,
    /// The pattern's automaton, for Graphviz.
    pub graphviz: &'static str,
    /// The same, for Mermaid.
    pub mermaid: &'static str,
}

impl Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "pattern: {}", self.pattern)?;
        writeln!(f, "plan:    {:?}, because {}", self.plan, self.reason)?;
        writeln!(f, "growth:  {:?}", self.growth)?;
        writeln!(f, "time:    {:?} for each event: {}", self.time, self.event_cost)?;
        writeln!(f, "memory:  {:?}: {}", self.memory, self.memory_cost)?;
        write!(f, "sizes:   {} bytes for each partition, {} for each run", self.partition_bytes, self.run_bytes)
    }
}
