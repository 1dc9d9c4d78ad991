//! One partition's starts, each filed under its triggers and deadlines.
//!
//! What is out of date stays until the index is rebuilt, which is when it has had work in proportion to its size.

use super::chains::Chains;
use super::cohort::{Cohort, Repeating, repeat_of};
use super::filing::Filing;
use super::members::Copies;
use super::starts::{StartId, Starts, UNFILED};
use super::tournament::{Entrant, Tournament};
use super::{Trigger, Triggered, has_deadline, triggers_of};
use crate::kernel::{Arrival, Context, RunOf, RunsOf, Scope, TickOf, has_lapsed, trace};
use crate::keyed::{Deadlines, Seed};
use crate::store::{List, Shed};
use crate::time::Tick;
use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::hash::Hasher;

pub struct Index<K: Repeating> {
    pub starts: Starts<RunOf<K>>,
    /// For each repeat.
    pub cohorts: Vec<Cohort<K>>,
    files: Files<TickOf<K>>,
    pub copies: Copies,
}

/// All that refers to starts by number.
#[derive(Clone, Default)]
struct Files<T: Tick> {
    /// That of the params by which runs were filed.
    revision: u64,
    seed: Seed,
    chains: Chains,
    thresholds: Vec<Tournament>,
    /// For each trigger, how many runs have it.
    waiting: Vec<usize>,
    /// The first is always one that a run has.
    deadlines: Deadlines<T, StartId>,
    /// When each run lapses, if that is not in order of start.
    ends: BTreeSet<(T, StartId)>,
    /// The starts that the step at hand works on.
    woken: Vec<StartId>,
    /// How many starts there can be before a rebuild.
    room: usize,
    /// Since the last rebuild: how many runs were filed, and how many a plain list would have stepped.
    filed: usize,
    offered: usize,
    /// Since then too, how many events were logged.
    logged: usize,
}

impl<K: Repeating> Default for Index<K> {
    fn default() -> Self {
        let (starts, cohorts, files, copies) = Default::default();
        Self { starts, cohorts, files, copies }
    }
}

impl<K: Repeating> Clone for Index<K> {
    fn clone(&self) -> Self {
        Self { starts: self.starts.clone(), cohorts: self.cohorts.clone(), files: self.files.clone(), ..*self }
    }
}

/// The trigger's place among the thresholds, if it is one.
#[inline(always)]
fn threshold<K: Triggered>(trigger: Trigger) -> Option<usize> {
    trigger.checked_sub(1).filter(|&place| place < K::THRESHOLDS)
}

fn beats<K: Triggered>(
    trigger: Trigger,
    scope: &Scope<'_, K>,
    starts: &Starts<RunOf<K>>,
) -> impl Fn(Entrant, Entrant) -> bool {
    let row = |(start, run): Entrant| &starts.of(start)[run as usize].row;
    move |one, other| K::rank(trigger, scope, row(one), row(other)) == Some(Ordering::Less)
}

impl<K: Triggered> Index<K> {
    fn file(&mut self, cx: &Context<'_, K>, scope: &Scope<'_, K>, id: StartId) {
        let repeat = repeat_of::<K>(self.starts.of(id));
        repeat.into_iter().for_each(|own| self.file_member(id, own));
        let (files, spans) = (&mut self.files, &cx.settings.spans);
        self.starts.all[id as usize].first_link = files.chains.next_link();
        for (place, run) in self.starts.of(id).iter().enumerate() {
            files.filed += 1;
            for &trigger in triggers_of::<K>(run, repeat) {
                files.waiting[trigger] += 1;
                match threshold::<K>(trigger).filter(|_| K::rank(trigger, scope, &run.row, &run.row).is_some()) {
                    Some(own) => files.thresholds[own].enter((id, place as u32), &beats(trigger, scope, &self.starts)),
                    None => {
                        let hash = files.seed.hash(|key| {
                            key.write_usize(trigger);
                            K::stored_key(trigger, scope, &run.row, key);
                        });
                        files.chains.add(hash, id);
                    }
                }
            }
            K::deadlines(spans, run.open, &run.rest, |due| {
                if due >= cx.tick && due != Tick::MAX {
                    files.deadlines.push(due, id);
                }
            });
            if K::LAPSES_OUT_OF_ORDER {
                files.ends.insert((K::run_end(spans, &run.rest), id));
            }
        }
    }

    /// Returns false if the start was not filed.
    fn unfile(&mut self, cx: &Context<'_, K>, scope: &Scope<'_, K>, id: StartId) -> bool {
        let (files, start) = (&mut self.files, self.starts.all.get_mut(id as usize));
        if start.is_none_or(|start| std::mem::replace(&mut start.first_link, UNFILED) == UNFILED) {
            return false;
        }
        let repeat = repeat_of::<K>(self.starts.of(id));
        repeat.into_iter().for_each(|own| self.cohorts[own].members -= 1);
        for run in self.starts.of(id) {
            for &trigger in triggers_of::<K>(run, repeat) {
                files.waiting[trigger] -= 1;
                if let Some(own) = threshold::<K>(trigger) {
                    files.thresholds[own].withdraw(id, &beats(trigger, scope, &self.starts));
                }
            }
            if K::LAPSES_OUT_OF_ORDER {
                files.ends.remove(&(K::run_end(&cx.settings.spans, &run.rest), id));
            }
        }
        true
    }

    #[inline]
    pub(super) fn rouse(&mut self, cx: &Context<'_, K>, scope: &Scope<'_, K>, id: StartId) {
        if self.unfile(cx, scope, id) {
            self.files.woken.push(id);
        }
    }

    #[inline]
    fn remove(&mut self, cx: &Context<'_, K>, scope: &Scope<'_, K>, id: StartId) {
        self.unfile(cx, scope, id);
        self.starts.remove(id);
    }

    fn has_deadline(&self, spans: &K::Spans, due: TickOf<K>, id: StartId) -> bool {
        self.starts.of(id).iter().any(|run| has_deadline::<K>(spans, run, due))
    }

    #[inline]
    fn fire(&mut self, cx: &Context<'_, K>, scope: &Scope<'_, K>, now: &Arrival<'_, K>, trigger: Trigger) {
        let mut may_fire = false;
        let hash = self.files.seed.hash(|key| {
            key.write_usize(trigger);
            may_fire = K::probe(trigger, scope, now, key);
        });
        if !may_fire {
            return;
        }
        let mut link = self.files.chains.detach(hash);
        while let Some((id, next)) = self.files.chains.follow(link) {
            if self.starts.all.get(id as usize).is_some_and(|start| start.first_link <= link) {
                self.rouse(cx, scope, id);
            }
            link = next;
        }
        while let Some((id, run)) = threshold::<K>(trigger).and_then(|own| self.files.thresholds[own].winner())
            && K::reaches(trigger, scope, now, &self.starts.of(id)[run as usize].row)
        {
            self.rouse(cx, scope, id);
        }
    }

    #[inline]
    fn trim(&mut self, spans: &K::Spans) {
        self.starts.trim();
        while K::PROFILE.has_deadlines
            && let Some((due, &id)) = self.files.deadlines.peek()
            && !self.has_deadline(spans, due, id)
        {
            self.files.deadlines.pop();
        }
    }

    fn room_for(cx: &Context<'_, K>, runs: usize) -> usize {
        2 * runs + 8 * cx.settings.many_runs + 2
    }
}

impl<K: Triggered> Filing<K> for Index<K> {
    const EAGERNESS: usize = 1;
    const STEPS_IN_PLACE: bool = false;

    #[inline(always)]
    fn runs(&self) -> usize {
        self.starts.runs()
    }

    #[inline(always)]
    fn try_step(&mut self, _: &mut Context<'_, K>, _: &mut K::Memory, _: &Arrival<'_, K>) -> bool {
        false
    }

    #[inline(never)]
    fn wake(&mut self, cx: &Context<'_, K>, memory: &K::Memory, now: Option<&Arrival<'_, K>>, runs: &mut RunsOf<K>) {
        let (scope, spans) = (&cx.scope(memory), &cx.settings.spans);
        if self.files.revision != cx.settings.revision {
            self.rebuild(cx, memory);
        }
        // Only what the kernel does is traced.
        if trace::is_on::<K>() {
            (0..self.starts.all.len()).for_each(|id| self.rouse(cx, scope, id as StartId));
        } else if K::LAPSES_OUT_OF_ORDER {
            while let Some(&(_, id)) = self.files.ends.first().filter(|(end, _)| *end < cx.tick) {
                self.files.ends.pop_first();
                self.rouse(cx, scope, id);
            }
        } else {
            while let Some((id, _)) = self.starts.oldest().filter(|(_, run)| has_lapsed::<K>(spans, run, cx.tick)) {
                self.remove(cx, scope, id);
            }
        }
        if K::PROFILE.has_deadlines {
            let limit = if now.is_some() { cx.tick } else { cx.tick.plus(Tick::ONE) };
            while let Some((due, id)) = self.files.deadlines.pop_before(limit) {
                let is_filed = self.starts.all.get(id as usize).is_some_and(|start| start.first_link != UNFILED);
                if is_filed && self.has_deadline(spans, due, id) {
                    self.rouse(cx, scope, id);
                }
            }
        }
        if let Some(now) = now {
            for trigger in 0..K::TRIGGERS {
                if self.files.waiting[trigger] != 0 {
                    self.fire(cx, scope, now, trigger);
                }
            }
            self.wake_members(cx, scope, now);
        }
        self.files.offered = self.files.offered.saturating_add(self.starts.runs());
        self.files.woken.sort_unstable();
        if K::HAS_REPEATS {
            let mut woken = std::mem::take(&mut self.files.woken);
            self.prepare(scope, now.filter(|_| !trace::is_on::<K>()), &mut woken, cx.settings.max_bytes);
            self.files.woken = woken;
            self.files.logged += now.map_or(0, |now| self.log(scope, now));
        }
        for &id in &self.files.woken {
            let from = runs.list.len();
            self.starts.take(id, &mut runs.list);
            runs.list[from..].iter_mut().for_each(|run| run.mark = id + 1);
        }
        (runs.asks, runs.resume) = (u64::MAX, 0);
    }

    #[inline]
    fn put_back(&mut self, cx: &Context<'_, K>, memory: &K::Memory, runs: &mut RunsOf<K>) -> bool {
        let (scope, mut fresh) = (&cx.scope(memory), None);
        self.files.woken.clear();
        for run in runs.list.drain(..) {
            let id = run.mark.checked_sub(1).unwrap_or_else(|| *fresh.get_or_insert_with(|| self.starts.open()));
            if self.files.woken.last() != Some(&id) {
                self.files.woken.push(id);
            }
            self.starts.put(id, run);
        }
        let is_discarded = |run: &RunOf<K>| K::start(&run.rest).unwrap_or(0) < runs.resume;
        while let Some((id, _)) = self.starts.oldest().filter(|(_, run)| is_discarded(run)) {
            self.remove(cx, scope, id);
        }
        while let Some(id) = self.files.woken.pop() {
            self.enrol(id);
            // A start that has no room is filed by the rebuild.
            if (id as usize) < self.files.room {
                self.file(cx, scope, id);
            }
        }
        self.trim(&cx.settings.spans);
        let Files { room, filed, logged, .. } = self.files;
        self.starts.all.len() > room
            || filed > 4 * room
            || logged > room
            || room > 8 * Self::room_for(cx, self.starts.runs())
    }

    fn is_futile(&self) -> bool {
        self.files.filed > 4 * self.files.room && self.files.filed > self.files.offered / 6
    }

    #[inline(never)]
    fn rebuild(&mut self, cx: &Context<'_, K>, memory: &K::Memory) {
        let room = Self::room_for(cx, self.starts.runs());
        if K::HAS_REPEATS {
            self.trim_logs(room, cx.settings.max_bytes);
        }
        self.starts.close_gaps(room);
        let files = &mut self.files;
        files.logged = 0;
        files.chains.clear(room);
        files.thresholds = vec![Tournament::new(if K::THRESHOLDS == 0 { 0 } else { room }); K::THRESHOLDS];
        files.waiting = vec![0; K::TRIGGERS];
        files.deadlines.clear();
        files.deadlines.shrink(room);
        files.ends.clear();
        files.woken.shrink_to(room);
        (files.revision, files.room, files.filed, files.offered) = (cx.settings.revision, room, 0, 0);
        (0..self.starts.all.len()).for_each(|id| self.file(cx, &cx.scope(memory), id as StartId));
    }

    #[inline(never)]
    fn admit(&mut self, cx: &Context<'_, K>, memory: &K::Memory, list: &mut Vec<RunOf<K>>) {
        let (mut id, mut known) = (0, None);
        for run in std::mem::take(list) {
            let start = K::start(&run.rest).filter(|_| K::PROFILE.forks);
            if start.is_none() || std::mem::replace(&mut known, start) != start {
                id = self.starts.open();
            }
            self.starts.put(id, run);
        }
        self.rebuild(cx, memory);
    }

    #[inline(never)]
    fn drain(&mut self, list: &mut Vec<RunOf<K>>, max_bytes: usize) {
        if K::HAS_REPEATS {
            self.catch_up_all(max_bytes);
            self.cohorts.clear();
        }
        (0..self.starts.all.len()).for_each(|id| self.starts.take(id as StartId, list));
        self.starts.trim();
    }

    #[cold]
    fn end_oldest_starts(&mut self, cx: &Context<'_, K>, memory: &K::Memory) {
        while self.starts.runs() > cx.settings.max_runs
            && let Some((id, _)) = self.starts.oldest()
        {
            trace::end_all::<K>(self.starts.of(id), "limit");
            self.remove(cx, &cx.scope(memory), id);
        }
        self.trim(&cx.settings.spans);
    }

    fn shed(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, _: &mut List<RunOf<K>>, kept: usize) -> Shed {
        let (_partition, scope, spans) = (trace::enter::<K>(cx.key), &cx.scope(memory), &cx.settings.spans);
        let is_live = |run: &&RunOf<K>| K::run_end(spans, &run.rest) >= cx.tick;
        let weigh = |runs: &[RunOf<K>]| runs.iter().filter(is_live).map(K::run_bytes).sum::<usize>();
        let mut shed = Shed { bytes: self.starts.groups().map(weigh).sum(), ended: 0 };
        while let Some((id, _)) = self.starts.oldest() {
            let (runs, live) = (self.starts.of(id), self.starts.of(id).iter().filter(is_live).count());
            if live != 0 && shed.bytes <= kept {
                break;
            }
            (shed.bytes, shed.ended) = (shed.bytes - weigh(runs), shed.ended + live);
            trace::end_all::<K>(runs, if live == 0 { K::end_cause(spans, &runs[0].rest) } else { "limit" });
            self.remove(cx, scope, id);
        }
        self.trim(spans);
        shed
    }

    fn first_deadline(&self) -> TickOf<K> {
        self.files.deadlines.first()
    }

    fn end(&self, spans: &K::Spans) -> Option<TickOf<K>> {
        match K::LAPSES_OUT_OF_ORDER {
            true => self.files.ends.last().map(|&(end, _)| end),
            false => Some(K::run_end(spans, &self.starts.all.last()?.runs().first()?.rest)),
        }
    }

    fn in_order<'r>(&'r self) -> impl Iterator<Item = &'r RunOf<K>>
    where
        RunOf<K>: 'r,
    {
        self.starts.groups().flatten()
    }

    fn take_copies(&mut self) -> Copies {
        std::mem::take(&mut self.copies)
    }

    fn shares_history(&self) -> bool {
        K::COPIES_SOME && 2 * self.cohorts.iter().map(|cohort| cohort.members).sum::<usize>() > self.starts.runs()
    }

    fn export(&self) -> Vec<RunOf<K>> {
        let (mut runs, mut cohorts) = (Vec::with_capacity(self.starts.runs()), self.cohorts.clone());
        for start in &self.starts.all {
            runs.extend_from_slice(start.runs());
            if let (Some(own), Some(run)) = (repeat_of::<K>(start.runs()), runs.last_mut()) {
                cohorts[own].catch_up(run, start.logged as usize, &K::REPEATS[own]);
            }
        }
        runs
    }
}
