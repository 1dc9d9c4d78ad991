//! Answers the user's questions about a running matcher.

use super::{Clocked, Driver, Partition};
use crate::inspect::{Explanation, Growth, LiveRun, Stats};
use crate::kernel::{RunOf, TickOf, trace};
use crate::keyed::{Entry, Slot};
use crate::store::Store;
use crate::time::{Elapsed, Tick};
use std::borrow::Borrow;
use std::fmt;
use std::hash::Hash;

/// The store that a test wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forced {
    Auto,
    List,
    Indexed,
}

impl<K: Clocked> Driver<K> {
    pub fn force(&mut self, store: Forced) {
        self.settings.is_list_only |= store != Forced::Auto;
        match store {
            Forced::Auto => {}
            Forced::List => self.settings.many_runs = usize::MAX,
            Forced::Indexed => self.settings.many_runs = 0,
        }
        self.core.restore(&self.settings);
    }

    /// The compiler's account, with the sizes that only rustc knows.
    pub fn explain(
        [pattern, reason, event_cost, memory_cost, graphviz, mermaid]: [&'static str; 6],
        [growth, time, memory]: [Growth; 3],
    ) -> Explanation {
        let (partition_bytes, run_bytes) = (size_of::<Entry<K::Key, Partition<K>>>(), size_of::<RunOf<K>>());
        Explanation {
            pattern,
            plan: K::Store::PLAN,
            reason,
            growth,
            time,
            event_cost,
            memory,
            memory_cost,
            partition_bytes,
            run_bytes,
            graphviz,
            mermaid,
        }
    }

    fn now_in(&self, slot: Slot) -> TickOf<K> {
        self.core.own_tick(slot, self.core.state.clock.working_now())
    }

    /// Counts what is live, by looking at every partition.
    pub fn stats(&self) -> Stats {
        let (state, mut stats) = (&self.core.state, Stats::default());
        for slot in state.table.occupied() {
            stats.partitions += usize::from(!self.core.is_idle(&self.settings, slot, state.clock.working_now()));
            state.store.visit(slot, &state.table[slot].value.head, |_, _, rest| {
                stats.runs += usize::from(K::run_end(&self.settings.spans, rest) >= self.now_in(slot));
            });
        }
        stats
    }

    fn slot_of<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<Slot>
    where
        K::Key: Borrow<Q>,
    {
        let table = &self.core.state.table;
        let hash = if K::PROFILE.is_keyed { table.hash(|hasher| key.hash(hasher)) } else { 1 };
        table.find(hash, |stored| stored.borrow() == key)
    }

    fn runs_in(&self, slot: Slot) -> Vec<RunOf<K>> {
        let mut runs = self.core.state.store.export(slot, &self.core.state.table[slot].value.head);
        runs.retain(|run| K::run_end(&self.settings.spans, &run.rest) >= self.now_in(slot));
        runs
    }

    /// A partition's runs, oldest first.
    pub fn live_runs<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Vec<LiveRun>
    where
        K::Key: Borrow<Q>,
    {
        let Some(slot) = self.slot_of(key) else { return Vec::new() };
        let describe = |run: &RunOf<K>| {
            let step = &K::STEPS[usize::from(run.step)];
            let open_edges = step.awaits.iter().filter(|(passage, _)| run.open >> passage & 1 != 0);
            let mut awaits: Vec<_> = open_edges.map(|(_, name)| *name).collect();
            awaits.dedup();
            let age =
                K::started(&run.rest).map(|started| Elapsed::new(self.now_in(slot).minus(started), K::PROFILE.unit));
            let aggregates =
                [K::aggregates(run), K::shared_aggregates(&self.core.state.table[slot].value.memory)].concat();
            LiveRun { step: step.name, awaits, age, aggregates }
        };
        self.runs_in(slot).iter().map(describe).collect()
    }

    /// Forgets a partition. Returns whether it had anything to remember.
    pub fn clear_partition<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> bool
    where
        K::Key: Borrow<Q>,
    {
        let Some(slot) = self.slot_of(key) else { return false };
        let was_idle = self.core.is_idle(&self.settings, slot, self.core.state.clock.working_now());
        if trace::is_on::<K>() {
            let _partition = trace::enter::<K>(&self.core.state.table[slot].key);
            trace::end_all::<K>(&self.runs_in(slot), "clear_partition");
        }
        self.core.reset(&self.settings, slot);
        self.core.state.table.remove(slot);
        !was_idle
    }
}

impl<K: Clocked> fmt::Debug for Driver<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Stats { partitions, runs }, mut fields) = (self.stats(), f.debug_struct(K::PROFILE.name));
        if let Some(clock) = self.core.state.clock.now() {
            fields.field("clock", &clock);
        }
        fields.field("partitions", &partitions).field("runs", &runs).finish_non_exhaustive()
    }
}
