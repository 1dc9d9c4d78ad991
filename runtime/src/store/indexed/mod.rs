//! A list that, once it is long, files each run under what can wake it.
//!
//! An event or an instant pulls out only the starts that it may affect. The kernel steps those as an ordinary short
//! list, and the survivors are filed again. Waking a run needlessly does no harm, so the index holds no semantics.

mod chains;
mod cohort;
mod index;
mod members;
pub mod sides;
mod starts;
mod tournament;

pub use cohort::{Repeat, Repeating};

use super::list::{List, Listed};
use super::{FEW_RUNS, Shed, Store};
use crate::inspect::Plan;
use crate::kernel::{Arrival, Context, Open, RunOf, Runs, RunsOf, Scope, Settings, StepId, TickOf, trace};
use crate::keyed::Slot;
use crate::{Error, Progress};
use index::Index;
use members::Copies;
use std::cmp::Ordering;
use std::hash::Hasher;

/// A list is indexed once [`PATIENCE`] steps have gone through more runs than this, and until it is a third as long.
pub(crate) const MANY_RUNS: usize = 32;
const PATIENCE: u32 = 16;
/// How many steps a list stays plain after its index woke most runs most of the time.
const RESPITE: u32 = 256;
/// Up to this many runs, the limit always merges before it ends a start.
const CHEAP_TO_MERGE: usize = 1024;

/// A necessary condition for an event to affect a run. Every event meets the first, and the thresholds come next.
pub type Trigger = usize;

/// What the compiler has worked out about the events that can affect a run. None of these can panic for a run that has
/// the trigger.
pub trait Triggered: Repeating {
    const TRIGGERS: usize;
    const THRESHOLDS: usize;
    /// For each reaction, its triggers.
    const TRIGGERS_OF: &'static [&'static [Trigger]];
    /// Whether a run can lapse before one that started earlier.
    const LAPSES_OUT_OF_ORDER: bool;

    /// False if the event meets the trigger for no run. Otherwise it hashes the event's side of the equalities.
    fn probe(trigger: Trigger, scope: &Scope<'_, Self>, now: &Arrival<'_, Self>, key: &mut impl Hasher) -> bool;

    /// Hashes the run's side of the equalities.
    fn stored_key(trigger: Trigger, scope: &Scope<'_, Self>, row: &Self::Row, key: &mut impl Hasher);

    /// `Less` if every event that reaches the other's threshold reaches this one's. `None` if either has no order.
    fn rank(trigger: Trigger, scope: &Scope<'_, Self>, row: &Self::Row, other: &Self::Row) -> Option<Ordering>;

    /// Whether an event that passed the probe reaches the run's threshold, or finds its count high enough.
    fn reaches(trigger: Trigger, scope: &Scope<'_, Self>, now: &Arrival<'_, Self>, row: &Self::Row) -> bool;
}

/// A partition's runs. While there is an index, the list is empty between steps.
pub struct IndexedRuns<K: Repeating> {
    runs: RunsOf<K>,
    index: Option<Box<Index<K>>>,
    /// How many more steps a long list stays plain.
    patience: u32,
}

impl<K: Repeating> From<Vec<RunOf<K>>> for IndexedRuns<K> {
    fn from(runs: Vec<RunOf<K>>) -> Self {
        Self { runs: runs.into(), ..Self::default() }
    }
}

impl<K: Repeating> Default for IndexedRuns<K> {
    #[inline]
    fn default() -> Self {
        Self { runs: Runs::default(), index: None, patience: PATIENCE }
    }
}

impl<K: Repeating> Clone for IndexedRuns<K> {
    fn clone(&self) -> Self {
        Self { runs: self.runs.clone(), index: self.index.clone(), patience: self.patience }
    }
}

impl<K: Repeating> Listed<RunOf<K>> for IndexedRuns<K> {
    #[inline(always)]
    fn plain(&mut self) -> Option<&mut RunsOf<K>> {
        self.index.is_none().then_some(&mut self.runs)
    }
}

#[derive(Clone)]
pub struct Indexed<R>(List<R>);

impl<R> Default for Indexed<R> {
    fn default() -> Self {
        Self(List::default())
    }
}

impl<K: Triggered> Store<K> for Indexed<RunOf<K>> {
    type Head = IndexedRuns<K>;

    const PLAN: Plan = Plan::List;

    #[inline]
    fn open(&mut self, settings: &Settings<K>, slot: Slot, head: &mut Self::Head) {
        (head.index, head.patience) = (None, PATIENCE);
        self.0.open(settings, slot, &mut head.runs);
    }

    #[inline(always)]
    fn try_step(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        head: &mut Self::Head,
        now: &Arrival<'_, K>,
    ) -> bool {
        self.step(cx, memory, head, now);
        true
    }

    #[inline(always)]
    fn step(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, head: &mut Self::Head, now: &Arrival<'_, K>) {
        let _partition = trace::enter::<K>(cx.key);
        if let Some(index) = &mut head.index {
            index.wake(&cx.reborrow(), memory, Some(&now.copied()), &mut head.runs);
        }
        self.0.offer(cx, memory, &mut head.runs, now, if head.index.is_some() { 0 } else { FEW_RUNS });
        self.watch(cx, memory, head);
    }

    #[inline]
    fn expire(&mut self, cx: &mut Context<'_, K>, _: u16, memory: &mut K::Memory, head: &mut Self::Head) {
        let _partition = trace::enter::<K>(cx.key);
        if let Some(index) = &mut head.index {
            index.wake(&cx.reborrow(), memory, None, &mut head.runs);
        }
        K::expire(cx, memory, &mut head.runs, &mut self.0.spare);
        self.watch(cx, memory, head);
    }

    #[inline]
    fn visit(&self, _: Slot, head: &Self::Head, mut visit: impl FnMut(StepId, Open, &K::Rest)) {
        let mut visit = |runs: &[RunOf<K>]| runs.iter().for_each(|run| visit(run.step, run.open, &run.rest));
        match &head.index {
            Some(index) => index.starts.groups().for_each(visit),
            None => visit(&head.runs.list),
        }
    }

    fn len(&self, _: Slot, head: &Self::Head) -> usize {
        head.index.as_ref().map_or(head.runs.list.len(), |index| index.starts.runs())
    }

    #[inline]
    fn oldest<T>(&self, slot: Slot, head: &Self::Head, answer: impl Fn(&K::Rest) -> Option<T>) -> Option<T> {
        match &head.index {
            Some(index) => index.starts.groups().flatten().find_map(|run| answer(&run.rest)),
            None => Store::<K>::oldest(&self.0, slot, &head.runs, answer),
        }
    }

    fn first_deadline(&self, spans: &K::Spans, slot: Slot, head: &Self::Head, now: TickOf<K>) -> TickOf<K> {
        match &head.index {
            Some(index) => index.first_deadline().max(now),
            None => Store::<K>::first_deadline(&self.0, spans, slot, &head.runs, now),
        }
    }

    #[inline]
    fn end(&self, spans: &K::Spans, slot: Slot, head: &Self::Head) -> Option<TickOf<K>> {
        match &head.index {
            Some(index) => index.end(spans),
            None if K::LAPSES_OUT_OF_ORDER => Store::<K>::end(&self.0, spans, slot, &head.runs),
            None => head.runs.list.last().map(|run| K::run_end(spans, &run.rest)),
        }
    }

    fn export(&self, _: Slot, head: &Self::Head) -> Vec<RunOf<K>> {
        head.index.as_ref().map_or_else(|| head.runs.list.clone(), |index| index.export())
    }

    fn import(&mut self, _: &Settings<K>, _: Slot, head: &mut Self::Head, runs: Vec<RunOf<K>>) {
        *head = runs.into();
    }

    fn relocate(&mut self, _: Slot, _: Slot) {}

    fn resize(&mut self, _: usize, _: usize) {
        *self = Self::default();
    }

    #[inline(always)]
    fn prefetch(&self, slot: Slot, head: &Self::Head) {
        Store::<K>::prefetch(&self.0, slot, &head.runs);
    }

    #[inline(always)]
    fn has_gained(&mut self, bytes: usize) -> bool {
        Store::<K>::has_gained(&mut self.0, bytes)
    }

    fn shed(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, head: &mut Self::Head, kept: usize) -> Shed {
        match &mut head.index {
            Some(index) => index.shed(cx, memory, kept),
            None => self.0.shed(cx, memory, &mut head.runs, kept),
        }
    }

    fn review(&mut self) {
        Store::<K>::review(&mut self.0);
    }
}

/// Whether the last step cost a long list time for each run. Deadlines do, since the driver asks for the first.
#[inline(always)]
fn is_slow<K: Triggered>(settings: &Settings<K>, runs: &RunsOf<K>) -> bool {
    let is_always_slow = K::PROFILE.has_deadlines || K::LAPSES_OUT_OF_ORDER || settings.many_runs == 0;
    runs.list.len() > settings.many_runs && (is_always_slow || runs.was_scanned || runs.list.len() > settings.max_runs)
}

impl<R> Indexed<R> {
    #[inline(always)]
    fn watch<K: Triggered>(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, head: &mut IndexedRuns<K>) {
        if head.index.is_some() {
            self.settle(cx.reborrow(), memory, head);
        } else if is_slow(cx.settings, &head.runs) || head.runs.is_untidy() {
            self.tidy(cx.reborrow(), memory, head);
        }
    }

    #[inline(never)]
    fn tidy<K: Triggered>(&mut self, mut cx: Context<'_, K>, memory: &mut K::Memory, head: &mut IndexedRuns<K>) {
        let many = cx.settings.many_runs;
        head.patience = head.patience.saturating_sub(u32::from(is_slow(cx.settings, &head.runs)));
        head.runs.was_scanned = false;
        let is_due = head.patience == 0 || many == 0;
        if is_due || head.runs.is_untidy() {
            self.0.tidy(cx.reborrow(), memory, &mut head.runs);
        }
        if is_due {
            head.patience = PATIENCE;
            if head.runs.list.len() > many {
                head.index.insert(Box::default()).admit(&cx, memory, &mut head.runs.list);
            }
        }
    }

    /// Files the survivors of a step, and holds the partition to its limit.
    #[inline(never)]
    fn settle<K: Triggered>(&mut self, mut cx: Context<'_, K>, memory: &mut K::Memory, head: &mut IndexedRuns<K>) {
        let (IndexedRuns { runs, index: Some(index), .. }, Settings { many_runs, max_runs, max_bytes, .. }) =
            (&mut *head, cx.settings)
        else {
            return;
        };
        let is_worn = index.put_back(&cx, memory, runs);
        let len = index.starts.runs();
        let is_futile = is_worn && *many_runs != 0 && index.is_futile();
        // Where merging has just failed to make room, it is not tried again at every event.
        let merges = K::PROFILE.merges
            && (len > index.merge_at && !index.shares_history() || len > *max_runs && index.unmerged_steps == 0);
        index.unmerged_steps = index.unmerged_steps.saturating_sub(1);
        let is_needless = len <= many_runs / 3 || is_futile;
        if is_needless {
            index.drain(&mut runs.list, *max_bytes);
            runs.asks = u64::MAX;
            self.0.tidy(cx.reborrow(), memory, runs);
        } else if merges {
            index.drain(&mut runs.list, *max_bytes);
            let is_full = self.0.tidy(cx.reborrow(), memory, runs);
            index.unmerged_steps = if is_full && len > CHEAP_TO_MERGE { len / 4 } else { 0 };
            index.admit(&cx, memory, &mut runs.list);
        } else {
            if is_worn {
                index.rebuild(&cx, memory);
            }
            if len > *max_runs {
                index.end_oldest_starts(&mut cx, memory);
            }
        }
        if K::COPIES_SOME {
            let Copies { bytes, ended } = std::mem::take(&mut index.copies);
            self.0.gained = self.0.gained.saturating_add(bytes);
            if ended != 0 {
                cx.errors.record(Error::TooManyBytes { limit: *max_bytes, ended, progress: Progress::default() });
            }
        }
        if is_needless {
            (head.index, head.patience) = (None, if is_futile { RESPITE } else { PATIENCE });
        }
    }
}
