//! The store that suits every pattern: a vector of runs for each partition.

use super::merge::Merger;
use super::{FEW_RUNS, Shed, Store};
use crate::inspect::Plan;
use crate::kernel::{
    Arrival, Context, Kernel, Open, Run, RunOf, Runs, RunsOf, Settings, StepId, TickOf, has_lapsed, trace,
};
use crate::keyed::Slot;
use crate::processor::prefetch;
use crate::{Error, Progress};

/// A list keeps room for this many runs, however few it has.
const KEPT_ROOM: usize = 64;

/// One partition's list, in whatever form.
pub trait Listed<R>: Default + Clone + From<Vec<R>> {
    /// The runs, if they are all in a vector.
    fn plain(&mut self) -> Option<&mut Runs<R>>;
}

impl<R: Clone> Listed<R> for Runs<R> {
    #[inline(always)]
    fn plain(&mut self) -> Option<&mut Runs<R>> {
        Some(self)
    }
}

impl<R> Runs<R> {
    /// Whether its length has doubled, or has fallen far, since it was tidied. Each run so pays a constant for that.
    #[inline(always)]
    pub(super) fn is_untidy(&self) -> bool {
        self.list.len() > self.tidy_at || self.tidy_at > KEPT_ROOM + 8 * self.list.len()
    }
}

/// The buffers that all of a matcher's lists share.
#[derive(Clone)]
pub struct List<R> {
    pub(super) spare: Vec<R>,
    merger: Merger,
    /// An estimate of the bytes that long lists have gained.
    pub(super) gained: usize,
}

impl<R> Default for List<R> {
    fn default() -> Self {
        Self { spare: Vec::new(), merger: Merger::default(), gained: 0 }
    }
}

impl<K: Kernel> Store<K> for List<RunOf<K>> {
    type Head = RunsOf<K>;

    const PLAN: Plan = Plan::List;

    #[inline]
    fn open(&mut self, _: &Settings<K>, _: Slot, runs: &mut RunsOf<K>) {
        runs.list.clear();
        runs.list.shrink_to(KEPT_ROOM);
        (runs.asks, runs.tidy_at) = (0, 0);
    }

    #[inline(always)]
    fn try_step(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        runs: &mut RunsOf<K>,
        now: &Arrival<'_, K>,
    ) -> bool {
        self.step(cx, memory, runs, now);
        true
    }

    #[inline(always)]
    fn step(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, runs: &mut RunsOf<K>, now: &Arrival<'_, K>) {
        let _partition = trace::enter::<K>(cx.key);
        self.offer(cx, memory, runs, now, FEW_RUNS);
        self.watch(cx, memory, runs);
    }

    #[inline(always)]
    fn expire(&mut self, cx: &mut Context<'_, K>, _: u16, memory: &mut K::Memory, runs: &mut RunsOf<K>) {
        let _partition = trace::enter::<K>(cx.key);
        K::expire(cx, memory, runs, &mut self.spare);
        self.watch(cx, memory, runs);
    }

    #[inline]
    fn visit(&self, _: Slot, runs: &RunsOf<K>, mut visit: impl FnMut(StepId, Open, &K::Rest)) {
        runs.list.iter().for_each(|run| visit(run.step, run.open, &run.rest));
    }

    fn len(&self, _: Slot, runs: &RunsOf<K>) -> usize {
        runs.list.len()
    }

    #[inline]
    fn oldest<T>(&self, _: Slot, runs: &RunsOf<K>, answer: impl Fn(&K::Rest) -> Option<T>) -> Option<T> {
        runs.list.iter().find_map(|run| answer(&run.rest))
    }

    #[inline]
    fn end(&self, spans: &K::Spans, _: Slot, runs: &RunsOf<K>) -> Option<TickOf<K>> {
        runs.list.iter().map(|run| K::run_end(spans, &run.rest)).max()
    }

    fn export(&self, _: Slot, runs: &RunsOf<K>) -> Vec<RunOf<K>> {
        runs.list.clone()
    }

    fn import(&mut self, _: &Settings<K>, _: Slot, head: &mut RunsOf<K>, runs: Vec<RunOf<K>>) {
        *head = runs.into();
    }

    fn relocate(&mut self, _: Slot, _: Slot) {}

    fn resize(&mut self, _: usize, _: usize) {
        *self = Self::default();
    }

    #[inline(always)]
    fn prefetch(&self, _: Slot, runs: &RunsOf<K>) {
        prefetch(runs.list.as_ptr());
    }

    #[inline(always)]
    fn has_gained(&mut self, bytes: usize) -> bool {
        self.gained > bytes && std::mem::take(&mut self.gained) != 0
    }

    fn shed(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, runs: &mut RunsOf<K>, kept: usize) -> Shed {
        let _partition = trace::enter::<K>(cx.key);
        runs.list.retain(|run| !has_lapsed::<K>(&cx.settings.spans, run, cx.tick));
        let (mut bytes, mut ended) = (bytes_of::<K>(&runs.list), 0);
        for start in runs.list.chunk_by(|one, other| K::PROFILE.forks && K::start(&one.rest) == K::start(&other.rest)) {
            if bytes > kept {
                (bytes, ended) = (bytes - bytes_of::<K>(start), ended + start.len());
            }
        }
        if ended != 0 {
            trace::end_all::<K>(&runs.list[..ended], "limit");
            runs.list.drain(..ended);
            K::resume(cx, memory, runs);
        }
        Shed { bytes, ended }
    }

    fn review(&mut self) {
        self.spare.shrink_to(KEPT_ROOM);
        self.merger.shrink();
    }
}

fn bytes_of<K: Kernel>(runs: &[RunOf<K>]) -> usize {
    runs.iter().map(K::run_bytes).sum()
}

impl<Row, Rest> List<Run<Row, Rest>> {
    /// Steps the runs, and notes what they may have gained if they are more than `few`.
    #[inline(always)]
    pub(super) fn offer<K: Kernel<Row = Row, Rest = Rest>>(
        &mut self,
        cx: &mut Context<'_, K>,
        memory: &mut K::Memory,
        runs: &mut RunsOf<K>,
        now: &Arrival<'_, K>,
        few: usize,
    ) {
        let (before, was_scanned) = (runs.list.len(), K::OWNS_HEAP && std::mem::take(&mut runs.was_scanned));
        K::step(cx, memory, runs, &mut self.spare, now);
        if K::OWNS_HEAP && runs.list.len() > few {
            let takers = if runs.was_scanned { runs.list.len() } else { 1 };
            let copies = if K::PROFILE.forks && runs.list.len() > before + 1 { bytes_of::<K>(&runs.list) } else { 0 };
            self.gained = self.gained.saturating_add(takers.saturating_mul(K::event_bytes(now))).saturating_add(copies);
        }
        runs.was_scanned |= was_scanned;
    }
}

impl<R> List<R> {
    #[inline(always)]
    fn watch<K: Kernel>(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, runs: &mut RunsOf<K>) {
        if runs.is_untidy() {
            self.tidy(cx.reborrow(), memory, runs);
        }
    }

    /// Returns whether the limit ended any run.
    #[inline(never)]
    pub(super) fn tidy<K: Kernel>(
        &mut self,
        mut cx: Context<'_, K>,
        memory: &mut K::Memory,
        runs: &mut RunsOf<K>,
    ) -> bool {
        let Settings { spans, max_runs, .. } = cx.settings;
        runs.list.retain(|run| !has_lapsed::<K>(spans, run, cx.tick));
        if K::PROFILE.merges {
            self.merger.merge::<K>(&mut runs.list);
        }
        let is_full = runs.list.len() > *max_runs;
        if is_full {
            end_oldest_starts(&mut cx, runs);
            K::resume(&mut cx, memory, runs);
        }
        let Runs { list, tidy_at, .. } = runs;
        *tidy_at = (2 * list.len() + 8).min(*max_runs);
        if list.capacity() > KEPT_ROOM + 8 * list.len() {
            list.shrink_to(2 * list.len());
        }
        is_full
    }
}

#[cold]
fn end_oldest_starts<K: Kernel>(cx: &mut Context<'_, K>, runs: &mut RunsOf<K>) {
    let limit = cx.settings.max_runs;
    let (excess, start) = (runs.list.len() - limit, |run: &RunOf<K>| K::start(&run.rest));
    let last = start(&runs.list[excess - 1]);
    let ended = excess + runs.list[excess..].iter().take_while(|run| last.is_some() && start(run) == last).count();
    trace::end_all::<K>(&runs.list[..ended], "limit");
    runs.list.drain(..ended);
    cx.errors.record(Error::TooManyRuns { limit, ended, progress: Progress::default() });
}
