//! Finds the runs of a join that an event changes, and steps one where it lies.

use super::slab::{CellId, Links};
use super::{Trigger, Triggered, triggers_of};
use crate::kernel::{Arrival, Context, Reaction, RunOf, Scope, StepId};
use crate::keyed::{KeyHash, KeyHasher, Seed};

/// The parts of [`Kernel::step`](crate::kernel::Kernel::step), for one run at a time.
pub trait Joined: Triggered {
    /// Whether an event may be probed for a trigger that no run has, once the partition has had a run.
    const PROBES_FREELY: bool;
    /// Whether a match ends all other runs. If not, it ends none.
    const DISCARDS_ALL: bool;

    /// Visits the triggers that a run can have.
    fn each_trigger(visit: impl FnMut(Trigger));

    /// Visits the step, as a constant if they are few, unless no run there has the trigger.
    fn at_step(trigger: Trigger, step: StepId, visit: impl FnOnce(StepId));

    /// Gives a run at the step the event that it reacts to. Returns whether it lives on, or is a match.
    fn advance(
        cx: &mut Context<'_, Self>,
        now: &Arrival<'_, Self>,
        at: (StepId, &mut RunOf<Self>),
        it: Reaction<u128>,
    ) -> bool;

    /// The run that the event starts.
    fn begin(cx: &mut Context<'_, Self>, memory: &mut Self::Memory, now: &Arrival<'_, Self>) -> Option<RunOf<Self>>;

    fn report(cx: &mut Context<'_, Self>, memory: &mut Self::Memory, now: &Arrival<'_, Self>, run: &RunOf<Self>);
}

/// What an event has made of a run. One that ends or matches is on no chain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Waits,
    Ends,
    Matches,
}

type Keys<const LINKS: usize> = [Option<(Trigger, KeyHash)>; LINKS];

/// The parts of a join's index that lead from an event to its runs.
pub struct Table<'t, K: Triggered, const LINKS: usize> {
    pub links: Links<'t, RunOf<K>, LINKS>,
    pub seed: &'t Seed,
    pub waiting: &'t mut [usize],
}

#[inline(always)]
fn hash(seed: &Seed, trigger: Trigger, sides: impl FnOnce(&mut KeyHasher)) -> KeyHash {
    seed.hash(sides).wrapping_add(trigger as KeyHash)
}

/// Whether a run's reaction changes it. `None` is an overflow, which does.
#[inline(always)]
fn is_change<K: Triggered>(run: &RunOf<K>, reaction: Option<Reaction<u128>>) -> bool {
    reaction.is_none_or(|reaction| reaction.fits != 0 || reaction.open != run.open)
}

impl<K: Joined, const LINKS: usize> Table<'_, K, LINKS> {
    /// A run's triggers, each with its hash.
    #[inline(always)]
    pub fn keys(seed: &Seed, scope: &Scope<'_, K>, run: &RunOf<K>) -> Keys<LINKS> {
        let (triggers, mut keys) = (triggers_of::<K>(run, None), [None; LINKS]);
        for (key, &trigger) in keys.iter_mut().zip(triggers) {
            *key = Some((trigger, hash(seed, trigger, |key| K::stored_key(trigger, scope, &run.row, key))));
        }
        keys
    }

    #[inline(always)]
    pub fn file_under(&mut self, id: CellId, keys: Keys<LINKS>) {
        for (place, key) in keys.into_iter().enumerate() {
            let Some((trigger, hash)) = key else { return };
            self.links.add(id, place, hash);
            if !K::PROBES_FREELY {
                self.waiting[trigger] += 1;
            }
        }
    }

    #[inline(always)]
    pub fn file(&mut self, scope: &Scope<'_, K>, id: CellId) {
        let keys = Self::keys(self.seed, scope, self.links.run(id));
        self.file_under(id, keys);
    }

    #[inline(always)]
    pub fn unfile(&mut self, id: CellId) {
        self.links.remove(id);
        if !K::PROBES_FREELY {
            triggers_of::<K>(self.links.run(id), None).iter().for_each(|&trigger| self.waiting[trigger] -= 1);
        }
    }

    /// The hash under which runs wait for the event, if it can meet the trigger.
    #[inline(always)]
    fn probe(&self, scope: &Scope<'_, K>, now: &Arrival<'_, K>, trigger: Trigger) -> Option<KeyHash> {
        let mut may_fire = K::PROBES_FREELY || self.waiting[trigger] != 0;
        let hash = hash(self.seed, trigger, |key| may_fire = may_fire && K::probe(trigger, scope, now, key));
        may_fire.then_some(hash)
    }

    /// Visits the runs that the event changes, some perhaps twice.
    #[inline(never)]
    pub fn find(mut self, scope: &Scope<'_, K>, now: &Arrival<'_, K>, visit: &mut dyn FnMut(CellId)) {
        K::each_trigger(|trigger| {
            let mut link = self.probe(scope, now, trigger).map_or(0, |hash| self.links.first(hash));
            while link != 0 {
                let id;
                (id, link) = self.links.follow(link);
                let run = self.links.run(id);
                if is_change::<K>(run, K::foresee(scope, now, run.step, run)) {
                    visit(id);
                }
            }
        });
    }

    /// Whether the event changes any run besides the first that was found, by this trigger and before this link.
    #[inline(always)]
    fn changes_more(&mut self, scope: Scope<'_, K>, now: &Arrival<'_, K>, first: (CellId, Trigger, u32)) -> bool {
        let (mut may_have_more, mut has_more) = (first.2 != 0, false);
        K::each_trigger(
            #[inline(always)]
            |later| may_have_more |= later > first.1 && self.probe(&scope, now, later).is_some(),
        );
        if may_have_more {
            let table = Table { links: self.links.reborrow(), seed: self.seed, waiting: self.waiting };
            table.find(&Scope { ..scope }, &now.copied(), &mut |id| has_more |= id != first.0);
        }
        has_more
    }

    /// Steps the run that the event changes, and gives its cell, or zero if there is none. `None`, with nothing done, if
    /// there are several or a test overflows.
    #[inline(always)]
    pub fn step(mut self, cx: &mut Context<'_, K>, memory: &K::Memory, now: &Arrival<'_, K>) -> Option<(CellId, Fate)> {
        let (scope, mut is_found, mut result) = (&cx.scope(memory), false, Some((0, Fate::Waits)));
        // Each trigger and step has its own copy of this, in which the kernel's tables are constants.
        K::each_trigger(
            #[inline(always)]
            |trigger| {
                let hash = if is_found { None } else { self.probe(scope, now, trigger) };
                let mut link = hash.map_or(0, |hash| self.links.first(hash));
                while link != 0 && !is_found {
                    let id;
                    (id, link) = self.links.follow(link);
                    K::at_step(
                        trigger,
                        self.links.run(id).step,
                        #[inline(always)]
                        |step| {
                            let reaction = K::foresee(scope, now, step, self.links.run(id));
                            if is_change::<K>(self.links.run(id), reaction) {
                                is_found = true;
                                result = match reaction {
                                    Some(it) if !self.changes_more(Scope { ..*scope }, now, (id, trigger, link)) => {
                                        Some((id, self.advance(cx, scope, now, (id, step), it)))
                                    }
                                    _ => None,
                                };
                            }
                        },
                    );
                }
            },
        );
        result
    }

    #[inline(always)]
    fn advance(
        &mut self,
        cx: &mut Context<'_, K>,
        scope: &Scope<'_, K>,
        now: &Arrival<'_, K>,
        (id, step): (CellId, StepId),
        reaction: Reaction<u128>,
    ) -> Fate {
        self.unfile(id);
        if !K::advance(cx, now, (step, self.links.run(id)), reaction) {
            Fate::Ends
        } else if self.links.run(id).open == 0 {
            Fate::Matches
        } else {
            self.file(scope, id);
            Fate::Waits
        }
    }
}
