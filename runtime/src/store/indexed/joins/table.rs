//! Finds the runs of a join that an event changes, and steps them where they lie.

use super::links::{Backlog, CellId, Links};
use crate::kernel::{Arrival, Context, Open, Reaction, RunOf, Scope, StepId, TickOf};
use crate::keyed::{Deadlines, KeyHasher, Seed};
use crate::store::indexed::{Trigger, Triggered, triggers_of};
use crate::time::Tick;
use std::collections::VecDeque;

/// The parts of [`Kernel::step`](crate::kernel::Kernel::step), for one run at a time.
pub trait Joined: Triggered {
    /// Whether an event may be probed for a trigger that no run has, once the partition has had a run.
    const PROBES_FREELY: bool;
    /// Whether a match ends all other runs. If not, it ends none.
    const DISCARDS_ALL: bool;
    /// For each step, its passage if it has only one. That is then open for every run there.
    const ONLY_PASSAGES: &'static [Option<Open>];
    /// A bit for each step at which runs wait, and for the first, if the runs let a block be taken a step at a time.
    const STAGES: u8;

    /// The bits of the stages at which the event may matter. It is cheap, and cannot panic.
    fn stages_of(params: &Self::Params, event: &Self::Event<'_>) -> u8;

    /// Visits the triggers that a run can have.
    fn each_trigger(visit: impl FnMut(Trigger));

    /// Visits the step, as a constant if they are few, unless no run there has the trigger.
    fn at_step(trigger: Trigger, step: StepId, visit: impl FnOnce(StepId));

    /// Has a run at the step take the event, by the first of the answers that fit.
    fn advance(cx: &mut Context<'_, Self>, now: &Arrival<'_, Self>, at: (StepId, &mut RunOf<Self>), fits: u128);

    /// The answers by which the event starts a run.
    fn first_fits(cx: &mut Context<'_, Self>, memory: &mut Self::Memory, now: &Arrival<'_, Self>) -> u128;

    /// Has a default run take its first event.
    fn begin(cx: &mut Context<'_, Self>, now: &Arrival<'_, Self>, run: &mut RunOf<Self>, fits: u128);

    fn report(cx: &mut Context<'_, Self>, memory: &mut Self::Memory, now: &Arrival<'_, Self>, run: &RunOf<Self>);
}

type Keys<const LINKS: usize> = [Option<(Trigger, u32)>; LINKS];

/// The parts of a join's index that lead from an event to its runs.
pub struct Table<'t, 'b, K: Triggered, const LINKS: usize> {
    pub links: Links<'t, RunOf<K>, LINKS>,
    pub seed: &'t Seed,
    pub waiting: &'t mut [usize],
    pub deadlines: &'t mut Deadlines<TickOf<K>, CellId>,
    pub ages: Option<&'t mut VecDeque<(u64, CellId)>>,
    /// Empty between calls.
    pub buffer: &'t mut Vec<CellId>,
    /// Only in a stage.
    pub backlog: Option<&'t mut Backlog<'b>>,
    /// Whether an entry among the ages or the deadlines may have gone out of date.
    pub has_outdated: bool,
}

#[inline(always)]
fn hash(seed: &Seed, trigger: Trigger, sides: impl FnOnce(&mut KeyHasher)) -> u32 {
    seed.bits(sides).wrapping_add(trigger as u32)
}

impl<K: Joined, const LINKS: usize> Table<'_, '_, K, LINKS> {
    /// A run's triggers, each with its hash. They are read before any link is written, while the step is still a constant.
    #[inline(always)]
    fn keys(seed: &Seed, scope: &Scope<'_, K>, run: &RunOf<K>) -> Keys<LINKS> {
        let (triggers, mut keys) = (triggers_of::<K>(run, None), [None; LINKS]);
        for (key, &trigger) in keys.iter_mut().zip(triggers) {
            *key = Some((
                trigger,
                hash(
                    seed,
                    trigger,
                    #[inline(always)]
                    |key| K::stored_key(trigger, scope, &run.row, key),
                ),
            ));
        }
        keys
    }

    #[inline(always)]
    pub fn file(&mut self, scope: &Scope<'_, K>, id: CellId) {
        let keys = Self::keys(self.seed, scope, &self.links.cell(id).run);
        for (place, key) in keys.into_iter().enumerate() {
            let Some((trigger, hash)) = key else {
                self.links.clear(id, place);
                continue;
            };
            match &mut self.backlog {
                Some(backlog) => self.links.set_soon(backlog, (id, place), hash),
                None => self.links.set((id, place), hash),
            }
            if !K::PROBES_FREELY {
                self.waiting[trigger] += 1;
            }
        }
    }

    #[inline(always)]
    pub fn unfile(&mut self, id: CellId) {
        self.links.unlink(id);
        if !K::PROBES_FREELY {
            triggers_of::<K>(&self.links.cell(id).run, None).iter().for_each(|&trigger| self.waiting[trigger] -= 1);
        }
    }

    #[inline(always)]
    pub fn queue_deadlines(&mut self, spans: &K::Spans, now: TickOf<K>, id: CellId) {
        let run = &self.links.cell(id).run;
        K::deadlines(spans, run.open, &run.rest, |due| {
            if due >= now && due != Tick::MAX {
                self.deadlines.push(due, id);
            }
        });
    }

    /// Starts a run, for which a cell has been reserved.
    #[inline(always)]
    pub fn begin(&mut self, cx: &mut Context<'_, K>, memory: &K::Memory, now: &Arrival<'_, K>, fits: u128) {
        let id = self.links.insert(now.position);
        K::begin(cx, now, &mut self.links.cell(id).run, fits);
        self.enter(cx, memory, id);
    }

    /// Files a new run, and queues its deadlines and its age.
    #[inline(always)]
    pub fn enter(&mut self, cx: &Context<'_, K>, memory: &K::Memory, id: CellId) {
        self.file(&cx.scope(memory), id);
        self.queue_deadlines(&cx.settings.spans, cx.tick, id);
        if let Some(ages) = &mut self.ages {
            ages.push_back((self.links.cell(id).serial, id));
        }
    }

    /// Reports and frees the matches that a cell leads to. Returns whether they have ended all runs.
    #[inline(always)]
    pub fn report(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        now: &Arrival<'_, K>,
        any: CellId,
    ) -> bool {
        if any == 0 {
            return false;
        }
        let (mut id, mut next) = self.links.oldest_two(any, self.buffer);
        loop {
            K::report(cx, memory, now, &self.links.cell(id).run);
            if K::DISCARDS_ALL {
                return true;
            }
            self.links.free(id);
            if next == 0 {
                return false;
            }
            (id, next) = (next, *self.links.cell(next).next());
        }
    }

    /// The hash under which runs wait for the event, if it can meet the trigger.
    #[inline(always)]
    pub fn probe(&self, scope: &Scope<'_, K>, now: &Arrival<'_, K>, trigger: Trigger) -> Option<u32> {
        let mut may_fire = K::PROBES_FREELY || self.waiting[trigger] != 0;
        let hash = hash(
            self.seed,
            trigger,
            #[inline(always)]
            |key| may_fire = may_fire && K::probe(trigger, scope, now, key),
        );
        may_fire.then_some(hash)
    }

    /// Visits the cells that are filed under a hash, and some others.
    #[inline(always)]
    pub fn walk(&mut self, hash: u32, mut visit: impl FnMut(&mut Self, CellId)) {
        let mut link = self.links.first(hash);
        while link != 0 {
            let id;
            (id, link) = self.links.follow(link);
            visit(self, id);
        }
    }

    /// Steps the runs that the event changes. Gives one of the matches, which lead to each other; or else zero.
    #[inline(always)]
    pub fn step(&mut self, cx: &mut Context<'_, K>, memory: &K::Memory, now: &Arrival<'_, K>) -> CellId {
        let (scope, mut matches) = (&cx.scope(memory), 0);
        // Each trigger and step has its own copy of this, in which the kernel's tables are constants.
        K::each_trigger(
            #[inline(always)]
            |trigger| {
                let Some(hash) = self.probe(scope, now, trigger) else { return };
                self.walk(
                    hash,
                    #[inline(always)]
                    |table, id| {
                        if table.links.cell(id).seen < now.position {
                            K::at_step(
                                trigger,
                                table.links.cell(id).run.step,
                                #[inline(always)]
                                |step| table.offer(cx, scope, now, (id, step), &mut matches),
                            );
                        }
                    },
                );
            },
        );
        matches
    }

    /// Gives the event to a run at the step, which has yet to see it.
    #[inline(always)]
    pub fn offer(
        &mut self,
        cx: &mut Context<'_, K>,
        scope: &Scope<'_, K>,
        now: &Arrival<'_, K>,
        (id, step): (CellId, StepId),
        matches: &mut CellId,
    ) {
        let run = &self.links.cell(id).run;
        let open = K::ONLY_PASSAGES[usize::from(step)].unwrap_or(run.open);
        let reaction = K::foresee(scope, now, (step, open), &run.row).unwrap_or_else(|overflow| {
            cx.overflow(overflow);
            Reaction::default()
        });
        if reaction.fits == 0 {
            if reaction.open != open {
                self.close_passages(scope, now, id, (step, reaction.open));
            }
            return;
        }
        self.has_outdated |= K::PROFILE.has_deadlines;
        self.unfile(id);
        let cell = self.links.cell(id);
        K::advance(cx, now, (step, &mut cell.run), reaction.fits);
        if cell.run.open == 0 {
            *cell.next() = std::mem::replace(matches, id);
        } else {
            cell.seen = now.position;
            self.file(scope, id);
            self.queue_deadlines(&cx.settings.spans, cx.tick, id);
        }
    }

    /// Leaves a run at the step with fewer passages open, or ends it if they are none.
    #[inline(always)]
    fn close_passages(&mut self, scope: &Scope<'_, K>, now: &Arrival<'_, K>, id: CellId, (step, open): (StepId, Open)) {
        self.has_outdated |= open == 0 || K::PROFILE.has_deadlines;
        if open == 0 {
            self.unfile(id);
            self.links.free(id);
        } else if K::STEPS[usize::from(step)].adjacent == 0 {
            // It keeps its triggers, so a stage's later events find it.
            self.links.cell(id).run.open = open;
        } else {
            self.unfile(id);
            let cell = self.links.cell(id);
            (cell.run.open, cell.seen) = (open, now.position);
            self.file(scope, id);
        }
    }
}
