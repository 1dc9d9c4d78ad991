//! A list that, once it is long, files each run under what can wake it.
//!
//! An event or an instant pulls out only the starts that it may affect. The kernel steps those as an ordinary short
//! list, and the survivors are filed again. Waking a run needlessly does no harm, so the index holds no semantics.
//! Only [`Joins`] has events step runs where they lie.

mod chains;
mod cohort;
mod filing;
mod index;
mod joins;
mod members;
pub mod sides;
mod starts;
mod tournament;

pub use cohort::{Repeat, Repeating};
pub use index::Index;
pub use joins::{Joined, Joins};

use super::list::{List, Listed};
use super::{FEW_RUNS, Shed, Store};
use crate::inspect::Plan;
use crate::kernel::{Arrival, Batch, Context, Open, RunOf, Runs, RunsOf, Scope, Settings, StepId, TickOf, trace};
use crate::keyed::Slot;
use crate::{Error, Progress};
use filing::Filing;
use members::Copies;
use std::cmp::Ordering;
use std::hash::Hasher;
use std::ops::Range;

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
    type Index: Filing<Self>;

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

/// The triggers of a run at the step that need not take the very next event.
#[inline(always)]
fn triggers_at<K: Triggered>(step: StepId) -> &'static [Trigger] {
    K::TRIGGERS_OF[usize::from(K::STEPS[usize::from(step)].reaction)]
}

#[inline(always)]
fn triggers_of<K: Triggered>(run: &RunOf<K>, repeat: Option<usize>) -> &'static [Trigger] {
    if let Some(own) = repeat {
        return K::REPEATS[own].triggers;
    }
    if run.open & K::STEPS[usize::from(run.step)].adjacent != 0 { &[0] } else { triggers_at::<K>(run.step) }
}

#[inline]
fn has_deadline<K: Triggered>(spans: &K::Spans, run: &RunOf<K>, due: TickOf<K>) -> bool {
    let mut has_it = false;
    K::deadlines(spans, run.open, &run.rest, |own| has_it |= own == due);
    has_it
}

/// The length past which a list is indexed.
#[inline(always)]
fn many_runs<K: Triggered>(settings: &Settings<K>) -> usize {
    settings.many_runs / K::Index::EAGERNESS
}

#[derive(Clone, Default)]
struct Filed<I> {
    index: I,
    /// While the number of runs is in this range, a step without a list needs nothing more.
    calm: Range<usize>,
    /// The number of runs past which they are next merged.
    merge_at: usize,
    /// For so many more steps, the limit ends starts without merging first.
    unmerged_steps: usize,
}

/// A partition's runs. While there is an index, the list is empty between steps.
pub struct IndexedRuns<K: Triggered> {
    runs: RunsOf<K>,
    index: Option<Box<Filed<K::Index>>>,
    /// How many more steps a long list stays plain.
    patience: u32,
}

impl<K: Triggered> From<Vec<RunOf<K>>> for IndexedRuns<K> {
    fn from(runs: Vec<RunOf<K>>) -> Self {
        Self { runs: runs.into(), ..Self::default() }
    }
}

impl<K: Triggered> Default for IndexedRuns<K> {
    #[inline]
    fn default() -> Self {
        Self { runs: Runs::default(), index: None, patience: PATIENCE }
    }
}

impl<K: Triggered> Clone for IndexedRuns<K> {
    fn clone(&self) -> Self {
        Self { runs: self.runs.clone(), index: self.index.clone(), patience: self.patience }
    }
}

impl<K: Triggered> Listed<RunOf<K>> for IndexedRuns<K> {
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
    const HAS_STAGES: bool = K::Index::HAS_STAGES;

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
        if is_usually_in_place::<K>() {
            return self.step_in_place(cx, memory, head, now);
        }
        self.step(cx, memory, head, now);
        true
    }

    #[inline(always)]
    fn step(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, head: &mut Self::Head, now: &Arrival<'_, K>) {
        if !is_usually_in_place::<K>() && self.step_in_place(cx, memory, head, now) {
            return;
        }
        let _partition = trace::enter::<K>(cx.key);
        if let Some(Filed { index, .. }) = head.index.as_deref_mut() {
            index.wake(&cx.reborrow(), memory, Some(&now.copied()), &mut head.runs);
        }
        self.0.offer(cx, memory, &mut head.runs, now, if head.index.is_some() { 0 } else { FEW_RUNS });
        self.watch(cx, memory, head);
    }

    #[inline(always)]
    fn try_stages(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        head: &mut Self::Head,
        block: impl Batch<K>,
        first: u64,
    ) -> bool {
        let Some(Filed { index, calm, .. }) = head.index.as_deref_mut() else { return false };
        let is_taken = index.try_stages(cx, memory, block, first);
        if is_taken && !calm.contains(&index.runs()) {
            self.settle(cx.reborrow(), memory, head);
        }
        is_taken
    }

    #[inline]
    fn expire(&mut self, cx: &mut Context<'_, K>, _: u16, memory: &mut K::Memory, head: &mut Self::Head) {
        let _partition = trace::enter::<K>(cx.key);
        if let Some(Filed { index, .. }) = head.index.as_deref_mut() {
            if index.first_deadline() > cx.tick && !trace::is_on::<K>() {
                return;
            }
            index.wake(&cx.reborrow(), memory, None, &mut head.runs);
        }
        K::expire(cx, memory, &mut head.runs, &mut self.0.spare);
        self.watch(cx, memory, head);
    }

    #[inline]
    fn visit(&self, _: Slot, head: &Self::Head, mut visit: impl FnMut(StepId, Open, &K::Rest)) {
        let visit = |run: &RunOf<K>| visit(run.step, run.open, &run.rest);
        match &head.index {
            Some(filed) => filed.index.in_order().for_each(visit),
            None => head.runs.list.iter().for_each(visit),
        }
    }

    fn len(&self, _: Slot, head: &Self::Head) -> usize {
        head.index.as_ref().map_or(head.runs.list.len(), |filed| filed.index.runs())
    }

    #[inline]
    fn oldest<T>(&self, slot: Slot, head: &Self::Head, answer: impl Fn(&K::Rest) -> Option<T>) -> Option<T> {
        match &head.index {
            Some(filed) => filed.index.in_order().find_map(|run| answer(&run.rest)),
            None => Store::<K>::oldest(&self.0, slot, &head.runs, answer),
        }
    }

    fn first_deadline(&self, spans: &K::Spans, slot: Slot, head: &Self::Head, now: TickOf<K>) -> TickOf<K> {
        match &head.index {
            Some(filed) => filed.index.first_deadline().max(now),
            None => Store::<K>::first_deadline(&self.0, spans, slot, &head.runs, now),
        }
    }

    #[inline]
    fn end(&self, spans: &K::Spans, slot: Slot, head: &Self::Head) -> Option<TickOf<K>> {
        match &head.index {
            Some(filed) => filed.index.end(spans),
            None if K::LAPSES_OUT_OF_ORDER => Store::<K>::end(&self.0, spans, slot, &head.runs),
            None => head.runs.list.last().map(|run| K::run_end(spans, &run.rest)),
        }
    }

    fn export(&self, _: Slot, head: &Self::Head) -> Vec<RunOf<K>> {
        head.index.as_ref().map_or_else(|| head.runs.list.clone(), |filed| filed.index.export())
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
            Some(filed) => filed.index.shed(cx, memory, &mut self.0, kept),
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
    runs.list.len() > many_runs(settings) && (is_always_slow || runs.was_scanned || runs.list.len() > settings.max_runs)
}

/// A join without a key has one partition for all its runs. Its store is never inside another, which would only `step`.
const fn is_usually_in_place<K: Triggered>() -> bool {
    K::Index::STEPS_IN_PLACE && !K::PROFILE.is_keyed
}

impl<R> Indexed<R> {
    #[inline(always)]
    fn step_in_place<K: Triggered>(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        head: &mut IndexedRuns<K>,
        now: &Arrival<'_, K>,
    ) -> bool {
        let Some(Filed { index, calm, .. }) = head.index.as_deref_mut() else { return false };
        if !index.try_step(cx, memory, now) {
            return false;
        } else if K::OWNS_HEAP {
            self.0.gained = self.0.gained.saturating_add(K::event_bytes(now));
        }
        if !calm.contains(&index.runs()) {
            self.settle(cx.reborrow(), memory, head);
        }
        true
    }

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
        let many = many_runs(cx.settings);
        head.patience = head.patience.saturating_sub(u32::from(is_slow(cx.settings, &head.runs)));
        head.runs.was_scanned = false;
        let is_due = head.patience == 0 || many == 0;
        if is_due || head.runs.is_untidy() {
            self.0.tidy(cx.reborrow(), memory, &mut head.runs);
        }
        if is_due {
            head.patience = PATIENCE;
            if head.runs.list.len() > many {
                let filed = head.index.insert(Box::default());
                (filed.merge_at, head.runs.resume) = (2 * head.runs.list.len() + 8, 0);
                filed.index.admit(&cx, memory, &mut head.runs.list);
            }
        }
    }

    /// Files the survivors of a step, and holds the partition to its limit.
    #[inline(never)]
    fn settle<K: Triggered>(&mut self, mut cx: Context<'_, K>, memory: &mut K::Memory, head: &mut IndexedRuns<K>) {
        let Some(Filed { index, calm, merge_at, unmerged_steps }) = head.index.as_deref_mut() else { return };
        let (runs, many, Settings { max_runs, max_bytes, .. }) = (&mut head.runs, many_runs(cx.settings), cx.settings);
        let is_worn = index.put_back(&cx, memory, runs);
        let len = index.runs();
        let is_futile = is_worn && many != 0 && index.is_futile();
        // Where merging has just failed to make room, it is not tried again at every event.
        let merges = K::PROFILE.merges
            && (len > *merge_at && !index.shares_history() || len > *max_runs && *unmerged_steps == 0);
        *unmerged_steps = unmerged_steps.saturating_sub(1);
        let is_needless = len <= many / 3 || is_futile;
        if is_needless {
            index.drain(&mut runs.list, *max_bytes);
            runs.asks = u64::MAX;
            self.0.tidy(cx.reborrow(), memory, runs);
        } else if merges {
            index.drain(&mut runs.list, *max_bytes);
            let is_full = self.0.tidy(cx.reborrow(), memory, runs);
            *unmerged_steps = if is_full && len > CHEAP_TO_MERGE { len / 4 } else { 0 };
            *merge_at = 2 * runs.list.len() + 8;
            index.admit(&cx, memory, &mut runs.list);
        } else {
            if is_worn {
                index.rebuild(&cx, memory);
            }
            if len > *max_runs {
                index.end_oldest_starts(&cx, memory);
                let ended = len - index.runs();
                cx.errors.record(Error::TooManyRuns { limit: *max_runs, ended, progress: Progress::default() });
            }
        }
        let most = if K::PROFILE.merges { *merge_at } else { usize::MAX }.min(*max_runs);
        *calm = (many / 3).max(index.runs() / 2) + 1..most.min(index.runs() + index.runs() / 2 + 8) + 1;
        if K::COPIES_SOME {
            let Copies { bytes, ended } = index.take_copies();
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
