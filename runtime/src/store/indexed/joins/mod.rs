//! The index of a matcher whose runs never fork, and wait only for equalities and for tests of the event alone.
//!
//! A run stays in its cell from its first event to its last. Events change it there; only deadlines and traces go by way
//! of a list.

mod links;
mod slab;
mod stages;
mod table;

pub use table::Joined;

use super::filing::Filing;
use super::members::Copies;
use super::{Triggered, has_deadline};
use crate::kernel::{Arrival, BLOCK, Batch, Context, RunOf, Runs, RunsOf, TickOf, has_lapsed, trace};
use crate::keyed::{Deadlines, Seed};
use crate::store::{List, Shed, Store};
use crate::time::Tick;
use links::CellId;
use slab::Slab;
use std::collections::VecDeque;
use table::Table;

/// A run has at most `LINKS` triggers.
pub struct Joins<K: Triggered, const LINKS: usize> {
    slab: Slab<RunOf<K>, LINKS>,
    seed: Seed,
    /// That of the params by which runs were filed.
    revision: u64,
    /// For each trigger, how many runs have it, unless probes are free.
    waiting: Vec<usize>,
    /// The serials and cells of the runs in order, if anything asks for the oldest. Those at the ends are live.
    ages: VecDeque<(u64, CellId)>,
    has_met_a_limit: bool,
    /// No run lapses up to this instant.
    first_end: TickOf<K>,
    /// The first is always one that a run has.
    deadlines: Deadlines<TickOf<K>, CellId>,
    /// The cells whose runs are out in the list. Otherwise it is a buffer for sorting matches.
    woken: Vec<CellId>,
    /// No block before this position is taken in stages.
    unstaged_until: u64,
}

impl<K: Triggered, const LINKS: usize> Default for Joins<K, LINKS> {
    fn default() -> Self {
        let (slab, seed, waiting, ages, deadlines, woken) = Default::default();
        Self {
            slab,
            seed,
            revision: 0,
            waiting,
            ages,
            has_met_a_limit: false,
            first_end: Tick::ZERO,
            deadlines,
            woken,
            unstaged_until: 0,
        }
    }
}

impl<K: Triggered, const LINKS: usize> Clone for Joins<K, LINKS> {
    fn clone(&self) -> Self {
        Self {
            slab: self.slab.clone(),
            seed: self.seed.clone(),
            waiting: self.waiting.clone(),
            ages: self.ages.clone(),
            deadlines: self.deadlines.clone(),
            woken: Vec::new(),
            ..*self
        }
    }
}

impl<K: Joined, const LINKS: usize> Joins<K, LINKS> {
    #[inline(always)]
    fn keeps_ages(&self) -> bool {
        K::IS_WINDOWED || K::PROFILE.has_deadlines || self.has_met_a_limit
    }

    #[inline(always)]
    fn is_live(&self, &(serial, id): &(u64, CellId)) -> bool {
        self.slab[id].serial == serial
    }

    fn sorted(&self) -> VecDeque<(u64, CellId)> {
        let mut all: Vec<_> = self.slab.ids().map(|id| (self.slab[id].serial, id)).collect();
        all.sort_unstable();
        all.into()
    }

    #[inline(always)]
    fn table(&mut self) -> Table<'_, '_, K, LINKS> {
        let (keeps_ages, Self { slab, seed, waiting, deadlines, ages, woken, .. }) = (self.keeps_ages(), self);
        Table {
            links: slab.links(),
            seed,
            waiting,
            deadlines,
            ages: keeps_ages.then_some(ages),
            buffer: woken,
            backlog: None,
            has_outdated: false,
        }
    }

    /// Puts a run of a list into a cell, on no chain.
    fn insert(&mut self, run: RunOf<K>) -> CellId {
        self.slab.reserve(1);
        let id = self.slab.links().insert(0);
        self.slab[id].run = run;
        id
    }

    /// Files the runs afresh if the params have changed.
    #[inline(always)]
    fn revise(&mut self, cx: &Context<'_, K>, memory: &K::Memory) {
        if size_of::<K::Params>() != 0 && self.revision != cx.settings.revision {
            self.rebuild(cx, memory);
        }
    }

    fn remove_oldest(&mut self) {
        if let Some((_, id)) = self.ages.pop_front() {
            self.table().unfile(id);
            self.slab.links().free(id);
        }
        while self.ages.front().is_some_and(|age| !self.is_live(age)) {
            self.ages.pop_front();
        }
    }

    #[inline(always)]
    fn drop_lapsed(&mut self, cx: &Context<'_, K>) {
        if K::IS_WINDOWED && self.first_end < cx.tick {
            self.drop_before(&cx.settings.spans, cx.tick);
            if K::PROFILE.has_deadlines {
                self.trim(cx);
            }
        }
    }

    #[inline(never)]
    fn drop_before(&mut self, spans: &K::Spans, now: TickOf<K>) {
        while let Some(&(_, id)) = self.ages.front() {
            if !has_lapsed::<K>(spans, &self.slab[id].run, now) {
                return self.first_end = K::run_end(spans, &self.slab[id].run.rest);
            }
            self.remove_oldest();
        }
    }

    /// Drops what is out of date from the ends of the queues, and from their middles once that is most of them.
    #[inline(always)]
    fn trim(&mut self, cx: &Context<'_, K>) {
        if !self.keeps_ages() {
            return;
        }
        while self.ages.front().is_some_and(|age| !self.is_live(age)) {
            self.ages.pop_front();
        }
        while self.ages.back().is_some_and(|age| !self.is_live(age)) {
            self.ages.pop_back();
        }
        while K::PROFILE.has_deadlines
            && let Some((due, &id)) = self.deadlines.peek()
            && !self.is_due(&cx.settings.spans, id, due)
        {
            self.deadlines.pop();
        }
        if self.ages.len() + self.deadlines.len() > 8 * self.slab.len() + 256 {
            self.requeue(&cx.settings.spans, cx.tick);
        }
    }

    #[inline]
    fn is_due(&self, spans: &K::Spans, id: CellId, due: TickOf<K>) -> bool {
        self.slab[id].serial != 0 && has_deadline::<K>(spans, &self.slab[id].run, due)
    }

    #[inline(never)]
    fn requeue(&mut self, spans: &K::Spans, now: TickOf<K>) {
        let mut ages = std::mem::take(&mut self.ages);
        ages.retain(|age| self.is_live(age));
        self.deadlines.clear();
        self.deadlines.shrink(ages.len());
        if K::PROFILE.has_deadlines {
            ages.iter().for_each(|&(_, id)| self.table().queue_deadlines(spans, now, id));
        }
        self.ages = ages;
    }

    #[inline(never)]
    fn clear(&mut self) {
        let (revision, waiting) = (self.revision, vec![0; self.waiting.len()]);
        *self = Self { revision, waiting, ..Self::default() };
    }
}

impl<K: Joined, const LINKS: usize> Filing<K> for Joins<K, LINKS> {
    const EAGERNESS: usize = 4;
    const STEPS_IN_PLACE: bool = true;
    // What a partition remembers goes by the order of events. And allocating in bursts costs more than stages save.
    const HAS_STAGES: bool = K::STAGES != 0 && size_of::<K::Memory>() + size_of::<K::Windows>() == 0 && !K::OWNS_HEAP;

    #[inline(always)]
    fn runs(&self) -> usize {
        self.slab.len()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn try_step(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, now: &Arrival<'_, K>) -> bool {
        if trace::is_on::<K>() {
            return false;
        }
        self.revise(&cx.reborrow(), memory);
        self.drop_lapsed(cx);
        let mut table = self.table();
        let (matches, has_outdated) = (table.step(cx, memory, now), table.has_outdated);
        // What starts a run must not see this event's matches.
        if let fits @ 1.. = K::first_fits(cx, memory, now) {
            self.slab.reserve(1);
            self.table().begin(cx, memory, now, fits);
        }
        if self.table().report(cx, memory, now, matches) {
            self.clear();
        } else if has_outdated || matches != 0 {
            self.trim(cx);
        }
        true
    }

    #[inline(always)]
    fn try_stages(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        block: impl Batch<K>,
        first: u64,
    ) -> bool {
        self.take_in_stages(cx, memory, block, first)
    }

    #[inline(never)]
    fn wake(&mut self, cx: &Context<'_, K>, memory: &K::Memory, _: Option<&Arrival<'_, K>>, runs: &mut RunsOf<K>) {
        self.revise(cx, memory);
        let mut woken = std::mem::take(&mut self.woken);
        // Only what the kernel does is traced.
        if trace::is_on::<K>() {
            woken.extend(self.slab.ids());
        } else {
            self.drop_lapsed(cx);
        }
        while K::PROFILE.has_deadlines
            && let Some((due, id)) = self.deadlines.pop_before(cx.tick.plus(Tick::ONE))
        {
            woken.extend(self.is_due(&cx.settings.spans, id, due).then_some(id));
        }
        woken.sort_unstable_by_key(|&id| self.slab[id].serial);
        woken.dedup();
        for &id in &woken {
            self.table().unfile(id);
            runs.list.push(RunOf::<K> { mark: id, ..std::mem::take(&mut self.slab[id].run) });
        }
        (self.woken, runs.asks, runs.resume) = (woken, u64::MAX, 0);
    }

    #[inline]
    fn put_back(&mut self, cx: &Context<'_, K>, memory: &K::Memory, runs: &mut RunsOf<K>) -> bool {
        if std::mem::take(&mut runs.resume) != 0 {
            self.clear();
        }
        for run in runs.list.drain(..) {
            match run.mark {
                0 => {
                    let id = self.insert(run);
                    self.table().enter(cx, memory, id);
                }
                id => {
                    self.slab[id].run = run;
                    self.table().file(&cx.scope(memory), id);
                    self.table().queue_deadlines(&cx.settings.spans, cx.tick, id);
                }
            }
        }
        while let Some(id) = self.woken.pop() {
            if self.slab[id].run.open == 0 {
                self.slab.links().free(id);
            }
        }
        self.trim(cx);
        self.slab.is_ill_sized()
    }

    #[inline(never)]
    fn rebuild(&mut self, cx: &Context<'_, K>, memory: &K::Memory) {
        self.slab.resize(if Self::HAS_STAGES { BLOCK } else { 0 });
        self.woken.shrink_to(self.slab.len());
        (self.revision, self.waiting) = (cx.settings.revision, vec![0; if K::PROBES_FREELY { 0 } else { K::TRIGGERS }]);
        for id in 1..=self.slab.len() as CellId {
            self.table().file(&cx.scope(memory), id);
        }
        if self.keeps_ages() {
            self.ages = self.sorted();
            self.requeue(&cx.settings.spans, cx.tick);
        }
    }

    #[inline(never)]
    fn admit(&mut self, cx: &Context<'_, K>, memory: &K::Memory, list: &mut Vec<RunOf<K>>) {
        std::mem::take(list).into_iter().for_each(|run| _ = self.insert(run));
        self.rebuild(cx, memory);
    }

    #[inline(never)]
    fn drain(&mut self, list: &mut Vec<RunOf<K>>, _: usize) {
        list.extend(self.sorted().into_iter().map(|(_, id)| std::mem::take(&mut self.slab[id].run)));
        self.clear();
    }

    #[cold]
    fn end_oldest_starts(&mut self, cx: &Context<'_, K>, _: &K::Memory) {
        if !self.keeps_ages() {
            (self.ages, self.has_met_a_limit) = (self.sorted(), true);
        }
        while self.slab.len() > cx.settings.max_runs {
            trace::end::<K>(self.slab[self.ages[0].1].run.step, "limit");
            self.remove_oldest();
        }
        self.trim(cx);
    }

    fn shed(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        list: &mut List<RunOf<K>>,
        kept: usize,
    ) -> Shed {
        let mut runs = Runs::default();
        self.drain(&mut runs.list, usize::MAX);
        let shed = list.shed(cx, memory, &mut runs, kept);
        self.admit(cx, memory, &mut runs.list);
        shed
    }

    fn in_order<'r>(&'r self) -> impl Iterator<Item = &'r RunOf<K>>
    where
        RunOf<K>: 'r,
    {
        let sorted = if self.keeps_ages() { VecDeque::new() } else { self.sorted() };
        self.ages.iter().copied().filter(|age| self.is_live(age)).chain(sorted).map(|(_, id)| &self.slab[id].run)
    }

    fn export(&self) -> Vec<RunOf<K>> {
        self.in_order().cloned().collect()
    }

    #[inline(always)]
    fn first_deadline(&self) -> TickOf<K> {
        self.deadlines.first()
    }

    fn end(&self, spans: &K::Spans) -> Option<TickOf<K>> {
        match K::IS_WINDOWED {
            true => self.ages.back().map(|&(_, id)| K::run_end(spans, &self.slab[id].run.rest)),
            false => (self.slab.len() != 0).then_some(Tick::MAX),
        }
    }

    fn is_futile(&self) -> bool {
        false
    }

    fn shares_history(&self) -> bool {
        false
    }

    fn take_copies(&mut self) -> Copies {
        Copies::default()
    }
}
