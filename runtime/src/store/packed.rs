//! Keeps a partition in a packed form while that will do, and in a list while it will not.

use super::list::Listed;
use super::{Shed, Store};
use crate::inspect::Plan;
use crate::kernel::{ANY_LANE, Arrival, Context, Kernel, Open, Run, RunOf, Settings, StepId, TickOf, trace};
use crate::keyed::Slot;
use crate::processor::seldom;
use foldhash::fast::RandomState;
use hashbrown::HashMap;

/// A form of a few runs that steps without a branch. A default head has no runs.
pub trait Packing<K: Kernel>: Default + Clone {
    type Head: Default + Clone;

    const PLAN: Plan;

    /// Whether the partition's runs are in a list instead.
    fn is_listed(head: &Self::Head) -> bool;

    /// Drops the head's runs.
    fn clear(head: &mut Self::Head, is_listed: bool);

    /// Makes room for a slot.
    fn open(&mut self, slot: Slot);

    /// Returns false, with the runs as they were, if only a list can take this event.
    fn step(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        head: &mut Self::Head,
        now: &Arrival<'_, K>,
    ) -> bool;

    fn expire(&mut self, cx: &mut Context<'_, K>, lanes: u16, memory: &mut K::Memory, head: &mut Self::Head);

    /// Visits the runs in order, each with its lane.
    fn visit(&self, slot: Slot, head: &Self::Head, visit: impl FnMut(StepId, Open, &K::Rest, usize));

    fn row(&self, slot: Slot, head: &Self::Head, lane: usize) -> K::Row;

    fn end(&self, spans: &K::Spans, slot: Slot, head: &Self::Head) -> Option<TickOf<K>>;

    /// Takes the runs out of the vector, if they fit. `lists` is how many partitions have a list.
    fn pack(&mut self, slot: Slot, head: &mut Self::Head, runs: &mut Vec<RunOf<K>>, lists: usize) -> bool;

    fn relocate(&mut self, from: Slot, to: Slot);

    fn resize(&mut self, slots: usize, reserved: usize);

    fn prefetch(&self, slot: Slot, head: &Self::Head);

    #[inline(always)]
    fn prefetch_lanes(&self, _slot: Slot, _lanes: u16) {}

    fn review(&mut self);
}

/// `L` is the store of the lists, and `H` its head.
#[derive(Clone)]
pub struct Packed<P, L, H> {
    packing: P,
    lists: HashMap<Slot, H, RandomState>,
    list: L,
    /// An empty list, kept for its buffer.
    spare: H,
}

impl<P: Default, L: Default, H: Default> Default for Packed<P, L, H> {
    fn default() -> Self {
        Self { packing: P::default(), lists: HashMap::default(), list: L::default(), spare: H::default() }
    }
}

impl<P, L, H> Packed<P, L, H> {
    fn unpack<K>(packing: &P, slot: Slot, head: &P::Head, runs: &mut Vec<RunOf<K>>)
    where
        K: Kernel,
        P: Packing<K>,
    {
        packing.visit(slot, head, |step, open, rest, lane| {
            runs.push(Run {
                step,
                open,
                mark: 0,
                ending: Default::default(),
                row: packing.row(slot, head, lane),
                rest: rest.clone(),
            });
        });
    }

    /// Takes an event, or else the instant, as a list; and packs the runs again if it can.
    #[inline(never)]
    fn as_list<K>(
        &mut self,
        mut cx: Context<'_, K>,
        memory: &mut K::Memory,
        head: &mut P::Head,
        now: Option<Arrival<'_, K>>,
    ) where
        K: Kernel,
        P: Packing<K>,
        L: Store<K, Head = H>,
        H: Listed<RunOf<K>>,
    {
        let (slot, was_listed, lists) = (cx.slot, P::is_listed(head), self.lists.len());
        let runs = if was_listed {
            self.lists.entry(slot).or_default()
        } else {
            let spare = self.spare.plain().expect("only a plain list is packed");
            Self::unpack::<K>(&self.packing, slot, head, &mut spare.list);
            (spare.asks, spare.tidy_at) = (u64::MAX, 0);
            P::clear(head, true);
            &mut self.spare
        };
        match now {
            Some(now) => self.list.step(&mut cx, memory, runs, &now),
            None => self.list.expire(&mut cx, ANY_LANE, memory, runs),
        }
        let is_packed = !cx.settings.is_list_only
            && runs.plain().is_some_and(|runs| self.packing.pack(slot, head, &mut runs.list, lists));
        if is_packed && was_listed {
            self.spare = self.lists.remove(&slot).unwrap_or_default();
        } else if !is_packed && !was_listed {
            self.lists.insert(slot, std::mem::take(&mut self.spare));
        }
    }

    #[inline]
    fn listed<K>(&self, slot: Slot, head: &P::Head) -> Option<&H>
    where
        K: Kernel,
        P: Packing<K>,
    {
        if P::is_listed(head) { self.lists.get(&slot) } else { None }
    }
}

impl<K: Kernel, P: Packing<K>, L: Store<K, Head = H>, H: Listed<RunOf<K>>> Store<K> for Packed<P, L, H> {
    type Head = P::Head;

    const PLAN: Plan = P::PLAN;

    #[inline]
    fn open(&mut self, settings: &Settings<K>, slot: Slot, head: &mut P::Head) {
        if P::is_listed(head) {
            self.lists.remove(&slot);
        }
        P::clear(head, settings.is_list_only);
        self.packing.open(slot);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn try_step(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        head: &mut P::Head,
        now: &Arrival<'_, K>,
    ) -> bool {
        !P::is_listed(head) && !trace::is_on::<K>() && self.packing.step(cx, memory, head, now)
    }

    #[inline(always)]
    fn step(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, head: &mut P::Head, now: &Arrival<'_, K>) {
        self.as_list(cx.reborrow(), memory, head, Some(now.copied()));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn expire(&mut self, cx: &mut Context<'_, K>, lanes: u16, memory: &mut K::Memory, head: &mut P::Head) {
        if P::is_listed(head) || trace::is_on::<K>() {
            seldom();
            return self.as_list(cx.reborrow(), memory, head, None);
        }
        self.packing.expire(cx, lanes, memory, head);
    }

    #[inline]
    fn visit(&self, slot: Slot, head: &P::Head, mut visit: impl FnMut(StepId, Open, &K::Rest)) {
        match self.listed::<K>(slot, head) {
            Some(runs) => Store::<K>::visit(&self.list, slot, runs, visit),
            None => self.packing.visit(slot, head, |step, open, rest, _| visit(step, open, rest)),
        }
    }

    #[inline]
    fn oldest<T>(&self, slot: Slot, head: &P::Head, answer: impl Fn(&K::Rest) -> Option<T>) -> Option<T> {
        if let Some(runs) = self.listed::<K>(slot, head) {
            return Store::<K>::oldest(&self.list, slot, runs, answer);
        }
        let mut first = None;
        self.packing.visit(slot, head, |_, _, rest, _| first = first.take().or_else(|| answer(rest)));
        first
    }

    fn first_deadline(&self, spans: &K::Spans, slot: Slot, head: &P::Head, now: TickOf<K>) -> TickOf<K> {
        match self.listed::<K>(slot, head) {
            Some(runs) => self.list.first_deadline(spans, slot, runs, now),
            None => super::first_deadline_by_visit(self, spans, slot, head, now),
        }
    }

    #[inline]
    fn end(&self, spans: &K::Spans, slot: Slot, head: &P::Head) -> Option<TickOf<K>> {
        match self.listed::<K>(slot, head) {
            Some(runs) => Store::<K>::end(&self.list, spans, slot, runs),
            None => self.packing.end(spans, slot, head),
        }
    }

    fn len(&self, slot: Slot, head: &P::Head) -> usize {
        let mut runs = self.listed::<K>(slot, head).map_or(0, |runs| self.list.len(slot, runs));
        self.packing.visit(slot, head, |_, _, _, _| runs += 1);
        runs
    }

    fn export(&self, slot: Slot, head: &P::Head) -> Vec<RunOf<K>> {
        let mut runs =
            self.listed::<K>(slot, head).map_or_else(Vec::new, |runs| Store::<K>::export(&self.list, slot, runs));
        Self::unpack::<K>(&self.packing, slot, head, &mut runs);
        runs
    }

    fn import(&mut self, settings: &Settings<K>, slot: Slot, head: &mut P::Head, mut runs: Vec<RunOf<K>>) {
        if settings.is_list_only || !self.packing.pack(slot, head, &mut runs, self.lists.len()) {
            P::clear(head, true);
            self.lists.insert(slot, runs.into());
        }
    }

    fn relocate(&mut self, from: Slot, to: Slot) {
        if !self.lists.is_empty() {
            let moved = self.lists.remove(&from);
            self.lists.remove(&to);
            self.lists.extend(moved.map(|runs| (to, runs)));
        }
        self.packing.relocate(from, to);
    }

    fn resize(&mut self, slots: usize, reserved: usize) {
        self.lists.retain(|&slot, _| slot < slots);
        self.lists.shrink_to_fit();
        (self.list, self.spare) = Default::default();
        self.packing.resize(slots, reserved);
    }

    #[inline(always)]
    fn prefetch(&self, slot: Slot, head: &P::Head) {
        self.packing.prefetch(slot, head);
    }

    #[inline(always)]
    fn prefetch_lanes(&self, slot: Slot, lanes: u16) {
        self.packing.prefetch_lanes(slot, lanes);
    }

    #[inline(always)]
    fn has_gained(&mut self, bytes: usize) -> bool {
        self.list.has_gained(bytes)
    }

    fn shed(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, _: &mut P::Head, kept: usize) -> Shed {
        self.lists.get_mut(&cx.slot).map(|runs| self.list.shed(cx, memory, runs, kept)).unwrap_or_default()
    }

    fn review(&mut self) {
        if self.lists.capacity() > 1024 + 8 * self.lists.len() {
            self.lists.shrink_to_fit();
        }
        Store::<K>::review(&mut self.list);
        self.packing.review();
    }
}
