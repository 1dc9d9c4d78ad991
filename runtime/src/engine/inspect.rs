//! What a matcher can tell about itself.

use super::index::Slot;
use super::limits::NO_LIMIT;
use super::partition::Partition;
use super::table::Entry;
use super::{Engine, Pattern, RunView, trace};
use crate::plan::Plan;
use crate::time::{Elapsed, Tick};
use std::borrow::Borrow;
use std::fmt::{self, Debug, Display};
use std::hash::Hash;
use std::ops::ControlFlow;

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
pub enum PlanKind {
    /// One table look-up moves all of a partition's runs.
    Automaton,
    /// Each start has a lane, and vector comparisons move a block of lanes at once.
    Lanes,
    /// Runs are stepped one by one.
    List,
}

/// How a partition's runs can grow with its events, in the worst case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Growth {
    /// They are bounded.
    Constant,
    /// By a bounded number for each event.
    Linear,
    /// By one for each pair, triple or such of events.
    Polynomial,
    /// By one for each subset of the events.
    Exponential,
}

/// What the compiler made of a matcher. `Display` prints all but the diagrams.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The pattern, with its fragments written out.
    pub pattern: &'static str,
    /// The plan chosen.
    pub plan: PlanKind,
    /// Why.
    pub reason: &'static str,
    /// How runs can grow.
    pub growth: Growth,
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
        write!(f, "memory:  {} bytes for each partition, {} for each run", self.partition_bytes, self.run_bytes)
    }
}

impl<P: Pattern> Engine<P> {
    /// The compiler's account, with the sizes that only rustc knows.
    pub fn explain([pattern, reason, graphviz, mermaid]: [&'static str; 4], growth: Growth) -> Explanation {
        let (partition_bytes, run_bytes) = (size_of::<Entry<P::Key, Partition<P>>>(), P::Plan::RUN_BYTES);
        Explanation { pattern, plan: P::Plan::KIND, reason, growth, partition_bytes, run_bytes, graphviz, mermaid }
    }

    /// Counts what is live, by looking at every partition.
    pub fn stats(&self) -> Stats {
        let (spans, now) = (&self.core.workshop.spans, self.core.clock.tick());
        let mut stats = Stats::default();
        for partition in self.core.table.entries.iter().map(|entry| &entry.value) {
            stats.partitions += usize::from(!partition.is_idle(spans, now));
            self.for_each_live(partition, |_, is_another| stats.runs += usize::from(is_another));
        }
        stats
    }

    /// Shows each live run, and whether it is another than the last: a lane can stand at several steps.
    fn for_each_live(&self, partition: &Partition<P>, mut visit: impl FnMut(RunView<'_, P>, bool)) {
        let mut last = None;
        let _ = P::Plan::visit(&partition.runs, |run| {
            if !run.has_lapsed(&self.core.workshop.spans, self.core.clock.tick()) {
                let lane = Some((std::ptr::from_ref(run.rows), run.lane, run.step));
                let is_same = P::Plan::KIND == PlanKind::Lanes
                    && std::mem::replace(&mut last, lane)
                        .is_some_and(|last| std::ptr::eq(last.0, run.rows) && last.1 == run.lane && last.2 < run.step);
                visit(run, !is_same);
            }
            ControlFlow::<()>::Continue(())
        });
    }

    fn slot_of<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<Slot>
    where
        P::Key: Borrow<Q>,
    {
        self.core.table.find_rarely(self.core.table.hash(|hasher| key.hash(hasher)), |stored| stored.borrow() == key)
    }

    /// A partition's runs, oldest first.
    pub fn live_runs<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Vec<LiveRun>
    where
        P::Key: Borrow<Q>,
    {
        let mut runs = Vec::new();
        if let Some(slot) = self.slot_of(key) {
            let partition = &self.core.table.entries[slot].value;
            self.for_each_live(partition, |run, is_another| {
                let mut described = self.describe(&run);
                described.aggregates.extend(P::shared_aggregates(&partition.memory));
                match runs.last_mut() {
                    Some(LiveRun { awaits, .. }) if !is_another => {
                        let more: Vec<_> = described.awaits.into_iter().filter(|name| !awaits.contains(name)).collect();
                        awaits.extend(more);
                    }
                    _ => runs.push(described),
                }
            });
        }
        runs
    }

    fn describe(&self, run: &RunView<'_, P>) -> LiveRun {
        let step = &P::STEPS[usize::from(run.step)];
        let open_edges = step.edges.iter().filter(|edge| run.open >> edge.passage & 1 != 0);
        let mut awaits: Vec<_> = open_edges.map(|edge| edge.name).collect();
        awaits.dedup();
        let age = self.core.clock.tick().minus(P::started_at(run.rows, run.lane));
        let age = P::RULES.is_timed().then(|| Elapsed::new(age, P::RULES.unit));
        LiveRun { step: step.name, awaits, age, aggregates: P::aggregates(run.rows, run.lane, run.step.into()) }
    }

    /// Forgets a partition. Returns whether it had anything to remember.
    pub fn clear_partition<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> bool
    where
        P::Key: Borrow<Q>,
    {
        let Some(slot) = self.slot_of(key) else { return false };
        let core = &mut self.core;
        let old = std::mem::take(&mut core.table.entries[slot].value);
        let partition = trace::enter::<P>(&core.table.entries[slot].key);
        trace::ending::<P>(&old.runs, "clear_partition");
        partition.exit();
        if core.limits.max_partitions != NO_LIMIT && !old.is_blank() {
            core.limits.partitions -= 1;
        }
        core.count_work();
        !old.is_idle(&core.workshop.spans, core.clock.tick())
    }

    /// Formats the matcher for `Debug`.
    pub fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Stats { partitions, runs }, mut fields) = (self.stats(), f.debug_struct(P::NAME));
        if let Some(clock) = self.front.now() {
            fields.field("clock", &clock);
        }
        fields.field("partitions", &partitions).field("runs", &runs).finish_non_exhaustive()
    }
}

/// A value that is printed if its type is `Debug`. Method resolution on `&Shown` prefers [`Debugged`].
pub struct Shown<'v, T: ?Sized>(pub &'v T);

/// See [`Shown`].
pub trait Debugged {
    /// The value as `Debug` prints it.
    fn show(&self) -> String;
}

impl<T: Debug + ?Sized> Debugged for Shown<'_, T> {
    fn show(&self) -> String {
        format!("{:?}", self.0)
    }
}

/// See [`Shown`].
pub trait NotDebugged {
    /// A placeholder.
    fn show(&self) -> String {
        "_".to_owned()
    }
}

impl<T: ?Sized> NotDebugged for &Shown<'_, T> {}
