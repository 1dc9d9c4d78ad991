//! Keeps a partition in a packed form while that will do, and in a list while it will not.

use super::list::Listed;
use super::{Shed, Store};
use crate::inspect::Plan;
use crate::kernel::{ANY_LANE, Arrival, Context, Due, Kernel, Open, Run, RunOf, Settings, StepId, TickOf, trace};
use crate::keyed::Slot;
use crate::processor::seldom;

/// A form of a few runs that steps without a branch. A default head has no runs.
pub trait Packing<K: Kernel>: Default + Clone {
    type Head: Default + Clone;

    const PLAN: Plan;
    /// Whether no run outlives its first event.
    const KEEPS_NO_RUNS: bool = false;

    /// Drops the head's runs.
    fn clear(head: &mut Self::Head);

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

    fn may_be_due(&self, spans: &K::Spans, due: Due, head: &Self::Head, instant: TickOf<K>) -> bool;

    /// Visits the runs in order, each with its lane.
    fn visit(&self, slot: Slot, head: &Self::Head, visit: impl FnMut(StepId, Open, &K::Rest, usize));

    fn row(&self, slot: Slot, head: &Self::Head, lane: usize) -> K::Row;

    fn end(&self, spans: &K::Spans, slot: Slot, head: &Self::Head) -> Option<TickOf<K>>;

    /// Takes the runs out of the vector, if they fit. `lists` is about how many partitions have a list.
    fn pack(&mut self, slot: Slot, runs: &mut Vec<RunOf<K>>, lists: usize) -> Option<Self::Head>;

    fn relocate(&mut self, from: Slot, to: Slot);

    fn resize(&mut self, slots: usize, reserved: usize);

    fn prefetch(&self, slot: Slot, head: &Self::Head);

    #[inline(always)]
    fn prefetch_lanes(&self, _slot: Slot, _lanes: u16) {}

    fn review(&mut self);
}

/// Where a partition's runs are.
#[derive(Clone)]
pub enum Head<P, H> {
    Packed(P),
    Listed(Box<H>),
}

impl<P: Default, H> Default for Head<P, H> {
    #[inline]
    fn default() -> Self {
        Self::Packed(P::default())
    }
}

/// `L` is the store of the lists, and `H` its head.
#[derive(Clone)]
pub struct Packed<P, L, H> {
    packing: P,
    list: L,
    /// How many partitions have been given a list since the table was last compacted, and still have it.
    lists: usize,
    /// An empty list, kept for its buffer.
    spare: Option<Box<H>>,
}

impl<P: Default, L: Default, H> Default for Packed<P, L, H> {
    fn default() -> Self {
        Self { packing: P::default(), list: L::default(), lists: 0, spare: None }
    }
}

impl<P, L, H> Packed<P, L, H> {
    fn unpack<K>(&self, slot: Slot, head: &P::Head, runs: &mut Vec<RunOf<K>>)
    where
        K: Kernel,
        P: Packing<K>,
    {
        self.packing.visit(slot, head, |step, open, rest, lane| {
            let row = self.packing.row(slot, head, lane);
            runs.push(Run { step, open, mark: 0, ending: Default::default(), row, rest: rest.clone() });
        });
    }

    /// Takes an event, or else the instant, as a list; and packs the runs again if it can.
    #[inline(never)]
    fn as_list<K>(
        &mut self,
        mut cx: Context<'_, K>,
        memory: &mut K::Memory,
        head: &mut Head<P::Head, H>,
        now: Option<Arrival<'_, K>>,
    ) where
        K: Kernel,
        P: Packing<K>,
        L: Store<K, Head = H>,
        H: Listed<RunOf<K>>,
    {
        if let Head::Packed(packed) = head {
            let mut runs = self.spare.take().unwrap_or_default();
            let plain = runs.plain().expect("only a plain list is packed");
            self.unpack::<K>(cx.slot, packed, &mut plain.list);
            (plain.asks, plain.tidy_at) = (u64::MAX, 0);
            (*head, self.lists) = (Head::Listed(runs), self.lists + 1);
        }
        let Head::Listed(runs) = head else { return };
        match now {
            Some(now) => self.list.step(&mut cx, memory, runs, &now),
            None => self.list.expire(&mut cx, ANY_LANE, memory, runs),
        }
        if !cx.settings.is_list_only
            && let Some(packed) = runs.plain().and_then(|runs| self.packing.pack(cx.slot, &mut runs.list, self.lists))
            && let Head::Listed(runs) = std::mem::replace(head, Head::Packed(packed))
        {
            (self.spare, self.lists) = (Some(runs), self.lists.saturating_sub(1));
        }
    }

    /// Gives a partition an empty list, or else an empty packed form.
    #[cold]
    #[inline(never)]
    fn replace<T: Default>(&mut self, head: &mut Head<T, H>, is_listed: bool)
    where
        H: Default,
    {
        let was_listed = matches!(head, Head::Listed(_));
        self.lists = (self.lists + usize::from(is_listed)).saturating_sub(was_listed.into());
        *head = if is_listed { Head::Listed(Box::default()) } else { Head::default() };
    }
}

impl<K: Kernel, P: Packing<K>, L: Store<K, Head = H>, H: Listed<RunOf<K>>> Store<K> for Packed<P, L, H> {
    type Head = Head<P::Head, H>;

    const PLAN: Plan = P::PLAN;

    #[inline]
    fn open(&mut self, settings: &Settings<K>, slot: Slot, head: &mut Self::Head) {
        match head {
            Head::Packed(packed) if !settings.is_list_only => P::clear(packed),
            _ => self.replace(head, settings.is_list_only),
        }
        self.packing.open(slot);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn try_step(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        head: &mut Self::Head,
        now: &Arrival<'_, K>,
    ) -> bool {
        let head = match head {
            _ if P::KEEPS_NO_RUNS => &mut P::Head::default(),
            Head::Packed(head) => head,
            Head::Listed(_) => return false,
        };
        !trace::is_on::<K>() && self.packing.step(cx, memory, head, now)
    }

    #[inline(always)]
    fn step(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, head: &mut Self::Head, now: &Arrival<'_, K>) {
        self.as_list(cx.reborrow(), memory, head, Some(now.copied()));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn expire(&mut self, cx: &mut Context<'_, K>, lanes: u16, memory: &mut K::Memory, head: &mut Self::Head) {
        match head {
            Head::Packed(head) if !trace::is_on::<K>() => self.packing.expire(cx, lanes, memory, head),
            _ => {
                seldom();
                self.as_list(cx.reborrow(), memory, head, None);
            }
        }
    }

    #[inline(always)]
    fn may_be_due(&self, spans: &K::Spans, due: Due, head: &Self::Head, instant: TickOf<K>) -> bool {
        let Head::Packed(head) = head else { return true };
        self.packing.may_be_due(spans, due, head, instant)
    }

    #[inline]
    fn visit(&self, slot: Slot, head: &Self::Head, mut visit: impl FnMut(StepId, Open, &K::Rest)) {
        match head {
            Head::Listed(runs) => self.list.visit(slot, runs, visit),
            Head::Packed(head) => self.packing.visit(slot, head, |step, open, rest, _| visit(step, open, rest)),
        }
    }

    #[inline]
    fn oldest<T>(&self, slot: Slot, head: &Self::Head, answer: impl Fn(&K::Rest) -> Option<T>) -> Option<T> {
        let mut first = None;
        match head {
            Head::Listed(runs) => return self.list.oldest(slot, runs, answer),
            Head::Packed(head) => {
                self.packing.visit(slot, head, |_, _, rest, _| first = first.take().or_else(|| answer(rest)))
            }
        }
        first
    }

    fn first_deadline(&self, spans: &K::Spans, slot: Slot, head: &Self::Head, now: TickOf<K>) -> TickOf<K> {
        match head {
            Head::Listed(runs) => self.list.first_deadline(spans, slot, runs, now),
            Head::Packed(_) => super::first_deadline_by_visit(self, spans, slot, head, now),
        }
    }

    #[inline]
    fn end(&self, spans: &K::Spans, slot: Slot, head: &Self::Head) -> Option<TickOf<K>> {
        match head {
            Head::Listed(runs) => self.list.end(spans, slot, runs),
            Head::Packed(head) => self.packing.end(spans, slot, head),
        }
    }

    fn len(&self, slot: Slot, head: &Self::Head) -> usize {
        let mut len = 0;
        match head {
            Head::Listed(runs) => return self.list.len(slot, runs),
            Head::Packed(head) => self.packing.visit(slot, head, |_, _, _, _| len += 1),
        }
        len
    }

    fn export(&self, slot: Slot, head: &Self::Head) -> Vec<RunOf<K>> {
        let mut runs = Vec::new();
        match head {
            Head::Listed(runs) => return self.list.export(slot, runs),
            Head::Packed(head) => self.unpack::<K>(slot, head, &mut runs),
        }
        runs
    }

    fn import(&mut self, settings: &Settings<K>, slot: Slot, head: &mut Self::Head, mut runs: Vec<RunOf<K>>) {
        let packed = if settings.is_list_only { None } else { self.packing.pack(slot, &mut runs, self.lists) };
        self.lists += usize::from(packed.is_none() && matches!(head, Head::Packed(_)));
        *head = packed.map_or_else(|| Head::Listed(Box::new(runs.into())), Head::Packed);
    }

    fn relocate(&mut self, from: Slot, to: Slot) {
        self.packing.relocate(from, to);
    }

    fn resize(&mut self, slots: usize, reserved: usize) {
        (self.list, self.lists, self.spare) = Default::default();
        self.packing.resize(slots, reserved);
    }

    #[inline(always)]
    fn prefetch(&self, slot: Slot, head: &Self::Head) {
        if let Head::Packed(head) = head {
            self.packing.prefetch(slot, head);
        }
    }

    #[inline(always)]
    fn prefetch_lanes(&self, slot: Slot, lanes: u16) {
        self.packing.prefetch_lanes(slot, lanes);
    }

    fn has_gained(&mut self, bytes: usize) -> bool {
        self.list.has_gained(bytes)
    }

    fn shed(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, head: &mut Self::Head, kept: usize) -> Shed {
        if let Head::Listed(runs) = head { self.list.shed(cx, memory, runs, kept) } else { Shed::default() }
    }

    fn review(&mut self) {
        self.list.review();
        self.packing.review();
    }
}
