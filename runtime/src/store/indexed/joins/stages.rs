//! Takes a block of events a step at a time: all its starts, then all that may move a run on from the first step, and so on.
//!
//! Event by event, the branch on an event's kind is mispredicted most of the time, which costs more than its look-up. Here
//! each loop sees events of one kind. The outputs are the same, since runs never affect each other, go only forward, and
//! match only at the last step. A run is at a step ahead of time, so it ignores the events up to the one that brought it.

use super::links::Backlog;
use super::{Joined, Joins, Table};
use crate::bits::Picked;
use crate::kernel::{Arrival, BLOCK, Batch, Context, Item, StepId, trace};
use crate::store::indexed::triggers_at;

/// For how many events there are no stages, once a block's have met more runs ahead of time than it has events.
const RESPITE: u64 = 32 * BLOCK as u64;

#[derive(Clone, Copy)]
struct Block<B> {
    events: B,
    /// The position of the first.
    first: u64,
}

impl<B> Block<B> {
    /// Visits an event, with the context at its time.
    #[inline(always)]
    fn read<K: Joined>(
        &self,
        cx: &mut Context<'_, K>,
        index: u8,
        visit: impl FnOnce(&mut Context<'_, K>, &Arrival<'_, K>),
    ) where
        B: Batch<K>,
    {
        self.events.item(index.into()).with_event(
            &cx.settings.params,
            None,
            #[inline(always)]
            |event| {
                let now = Arrival::in_batch(event, self.first + u64::from(index), cx.offset);
                visit(&mut Context { tick: now.tick, ..cx.reborrow() }, &now);
            },
        );
    }
}

/// An event that meets a trigger. Without padding, an array of these is cleared at once.
#[derive(Clone, Copy, Default)]
struct Probe {
    index: u32,
    hash: u32,
}

/// For each event, the bits of its stages.
#[inline(never)]
fn classify<K: Joined>(params: &K::Params, events: impl Batch<K>) -> [u8; BLOCK] {
    let mut classes = [0; BLOCK];
    for (index, class) in classes.iter_mut().enumerate().take(events.len()) {
        *class = events.item(index).with_event(params, None, |event| K::stages_of(params, &event)).unwrap_or(0);
    }
    classes
}

impl<K: Joined, const LINKS: usize> Joins<K, LINKS> {
    /// As [`Store::try_stages`](crate::store::Store::try_stages).
    #[inline(always)]
    pub(super) fn take_in_stages(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        events: impl Batch<K>,
        first: u64,
    ) -> bool {
        // The limit would have to act in the middle of the block.
        let may_meet_the_limit = self.slab.len() + events.len() > cx.settings.max_runs;
        if may_meet_the_limit || first < self.unstaged_until || trace::is_on::<K>() {
            return false;
        }
        self.revise(&cx.reborrow(), memory);
        let (block, classes) = (Block { events, first }, &classify::<K>(&cx.settings.params, events));
        let (mut picked, mut probes, mut early) = (Picked::default(), [[Probe::default(); LINKS]; BLOCK], 0);
        let mut room = [(0, 0); BLOCK];
        let mut backlog = Backlog::new(&mut room[..if self.slab.is_large() { BLOCK } else { 0 }]);
        backlog = self.begin_all(cx.reborrow(), memory, block, picked.with_bit(classes, 0), backlog);
        macro_rules! take {
            ($($stage:literal)*) => {$(
                if const { K::STAGES >> $stage & 1 != 0 } {
                    let (indexes, room) = (picked.with_bit(classes, $stage), probes.as_flattened_mut());
                    let probes = self.probe_all::<$stage>(cx.reborrow(), memory, block, indexes, room);
                    backlog = self.slab.links().prepare(backlog, probes.iter().map(|probe| probe.hash));
                    let mut table = Table { backlog: Some(&mut backlog), ..self.table() };
                    early += table.offer_all::<$stage>(cx, memory, block, probes);
                }
            )*};
        }
        take!(1 2 3 4 5 6 7);
        // A test that forces the index keeps the stages too.
        if early > events.len() && cx.settings.many_runs != 0 {
            self.unstaged_until = first + RESPITE;
        }
        self.trim(cx);
        self.drop_lapsed(cx);
        true
    }

    #[inline(never)]
    fn begin_all<'b>(
        &mut self,
        mut cx: Context<'_, K>,
        memory: &mut K::Memory,
        block: Block<impl Batch<K>>,
        indexes: &[u8],
        mut backlog: Backlog<'b>,
    ) -> Backlog<'b> {
        self.slab.reserve(indexes.len());
        let mut table = Table { backlog: Some(&mut backlog), ..self.table() };
        for &index in indexes {
            block.events.prefetch_ahead(index.into());
            block.read(
                &mut cx,
                index,
                #[inline(always)]
                |cx, now| {
                    if let fits @ 1.. = K::first_fits(cx, memory, now) {
                        table.begin(cx, memory, now, fits);
                    }
                },
            );
        }
        backlog
    }

    /// Hashes a stage's events, and starts to load their buckets.
    #[inline(never)]
    fn probe_all<'p, const STAGE: StepId>(
        &mut self,
        mut cx: Context<'_, K>,
        memory: &K::Memory,
        block: Block<impl Batch<K>>,
        indexes: &[u8],
        probes: &'p mut [Probe],
    ) -> &'p [Probe] {
        let (scope, table, mut len) = (&cx.scope(memory), self.table(), 0);
        for &index in indexes {
            block.read(
                &mut cx,
                index,
                #[inline(always)]
                |_, now| {
                    for &trigger in triggers_at::<K>(STAGE) {
                        if let Some(hash) = table.probe(scope, now, trigger) {
                            table.links.prefetch_bucket(hash);
                            (probes[len], len) = (Probe { index: index.into(), hash }, len + 1);
                        }
                    }
                },
            );
        }
        &probes[..len]
    }
}

impl<K: Joined, const LINKS: usize> Table<'_, '_, K, LINKS> {
    /// Gives the events to the runs at the stage. Returns how many of the runs that they met came there later.
    #[inline(always)]
    fn offer_all<const STAGE: StepId>(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        block: Block<impl Batch<K>>,
        probes: &[Probe],
    ) -> usize {
        let (is_last, mut matches, mut early) = (K::STAGES >> STAGE == 1, 0, 0);
        for (place, &Probe { index, hash }) in probes.iter().enumerate() {
            block.events.prefetch_ahead(index as usize);
            block.read(
                cx,
                index as u8,
                #[inline(always)]
                |cx, now| {
                    let (scope, spans) = (&cx.scope(memory), &cx.settings.spans);
                    self.walk(
                        hash,
                        #[inline(always)]
                        |table, id| {
                            let cell = table.links.cell(id);
                            if cell.seen >= now.position {
                                early += 1;
                            } else if cell.run.step == STAGE && K::run_end(spans, &cell.run.rest) >= now.tick {
                                table.offer(cx, scope, now, (id, STAGE), &mut matches);
                            }
                        },
                    );
                    let meets_another_trigger = triggers_at::<K>(STAGE).len() > 1
                        && probes.get(place + 1).is_some_and(|next| next.index == index);
                    if is_last && !meets_another_trigger {
                        self.report(cx, memory, now, std::mem::take(&mut matches));
                    }
                },
            );
        }
        early
    }
}
