//! Runs, a partition's list of them, and the tables that say where a run can go.

use super::{Context, Ending, Kernel};

/// An index into [`Kernel::STEPS`](super::Kernel::STEPS).
pub type StepId = u16;
/// A bit for each passage by which a run can still go on. A *passage* is an arrow, with its `not` or silence.
pub type Open = u32;
/// The number of the predicate that takes an event.
pub type Label = u8;

/// One attempt at the pattern.
#[derive(Clone, Default)]
pub struct Run<Row, Rest> {
    pub step: StepId,
    /// Why a run with nothing open is to be reported.
    pub ending: Ending,
    pub open: Open,
    /// A store's note of where the run came from. Its forks inherit it, and a new run has zero.
    pub(crate) mark: u32,
    pub row: Row,
    pub rest: Rest,
}

/// A place in the pattern.
pub struct Step {
    pub name: &'static str,
    /// What each edge waits for, with its passage.
    pub awaits: &'static [(u8, &'static str)],
    /// Which of the kernel's reactions to an event it has.
    pub reaction: u16,
    /// Whether a run here is a match, which is kept until no better one can come.
    pub holds: bool,
    /// The passages that stay open when a silence ends.
    pub lasting: Open,
    /// The passages that an event closes even if it fits nothing.
    pub adjacent: Open,
    /// A bit for each test that a run here asks for. Every event may fit the last.
    pub asks: u64,
    /// In order of preference.
    pub takes: &'static [Take],
    pub silences: &'static [Take],
}

impl Step {
    /// The tests that can affect a run here, with these passages open.
    #[inline(always)]
    pub fn asks(&self, open: Open) -> u64 {
        self.asks & u64::from(open != 0).wrapping_neg() | u64::from(open & self.adjacent != 0) << 63
    }
}

/// One way on from a step.
pub struct Take {
    pub name: &'static str,
    /// Its bit in [`Reaction::fits`].
    pub answer: u8,
    pub to: StepId,
    pub open: Open,
    pub label: Label,
    /// Whether it makes the run's later successors needless.
    pub outranks: bool,
    /// A bit for each span that begins.
    pub arms: u64,
}

/// What an event or an instant does to a run.
#[derive(Clone, Copy, Default)]
pub struct Reaction<Fits> {
    pub fits: Fits,
    /// The passages on which the run also goes on waiting.
    pub open: Open,
    pub halts: bool,
    pub is_forbidden: bool,
}

impl<Fits> Reaction<Fits> {
    /// Why the run ended, if it did, for a trace.
    #[inline(always)]
    pub fn cause(&self, overflows: bool) -> &'static str {
        let causes = [(overflows, "overflow"), (self.halts, "halt or require"), (self.is_forbidden, "not")];
        causes.into_iter().find_map(|(applies, cause)| applies.then_some(cause)).unwrap_or("mismatch")
    }
}

/// The fingerprints of the sets of events that have been reported.
#[derive(Default)]
pub struct Trails {
    first: Option<[u64; 2]>,
    others: std::collections::BTreeSet<[u64; 2]>,
}

impl Trails {
    /// Whether the set is new.
    #[inline]
    pub fn insert(&mut self, trail: [u64; 2]) -> bool {
        self.first.is_none_or(|first| first != trail && self.others.insert(trail)) && {
            self.first.get_or_insert(trail);
            true
        }
    }
}

/// Calls `work` out of line with a copy of the context, so that the caller's can stay in registers.
#[inline(always)]
pub fn apart<K: Kernel, R>(cx: &mut Context<'_, K>, work: impl FnOnce(&mut Context<'_, K>) -> R) -> R {
    #[inline(never)]
    fn call<K: Kernel, R>(mut cx: Context<'_, K>, work: impl FnOnce(&mut Context<'_, K>) -> R) -> R {
        work(&mut cx)
    }
    call(cx.reborrow(), work)
}

/// Moves a run that cannot fork. Returns whether it lives on.
#[inline(always)]
pub fn follow_one<Row, Rest>(
    run: &mut Run<Row, Rest>,
    take: Option<&Take>,
    (open, holds): (Open, bool),
    arrive: impl FnOnce(&mut Run<Row, Rest>, &Take),
) -> bool {
    let Some(take) = take else {
        run.open = open;
        return open != 0 || holds;
    };
    arrive(run, take);
    true
}

/// Moves a run along every way that fits. Its last successor takes its place, and the others go to `forks`.
#[inline(always)]
pub fn follow_all<'t, Row: Clone, Rest: Clone>(
    run: &mut Run<Row, Rest>,
    takes: impl Iterator<Item = &'t Take>,
    (open, holds): (Open, bool),
    forks: &mut Vec<Run<Row, Rest>>,
    mut arrive: impl FnMut(&mut Run<Row, Rest>, &Take),
) -> bool {
    let mut takes = takes.peekable();
    while let Some(take) = takes.next() {
        let is_last = take.outranks || open == 0 && !holds && takes.peek().is_none();
        if !is_last {
            forks.push(run.clone());
        }
        arrive(forks.last_mut().filter(|_| !is_last).unwrap_or(run), take);
        if is_last {
            return true;
        }
    }
    follow_one(run, None, (open, holds), arrive)
}

/// A partition's runs: oldest start first, and those of one start in order of preference.
#[derive(Clone)]
pub struct Runs<R> {
    pub list: Vec<R>,
    /// At least the tests that some run asks for. An event that can fit none of them passes every run by.
    pub asks: u64,
    /// The position before which the latest matches discarded all starts, those kept elsewhere too.
    pub resume: u64,
    /// Whether all runs have been gone through, since a store last cleared this.
    pub(crate) was_scanned: bool,
    /// The length past which the list is next tidied.
    pub(crate) tidy_at: usize,
}

impl<R> Default for Runs<R> {
    #[inline]
    fn default() -> Self {
        Self { list: Vec::new(), asks: 0, resume: 0, was_scanned: false, tidy_at: 0 }
    }
}

impl<R> From<Vec<R>> for Runs<R> {
    fn from(list: Vec<R>) -> Self {
        Self { list, asks: u64::MAX, resume: 0, was_scanned: false, tidy_at: 0 }
    }
}

impl<R> Runs<R> {
    /// Keeps the runs that `keep` accepts, each after the forks that it pushes. There are none unless `forks`.
    #[inline(always)]
    pub fn rewrite(&mut self, forks: bool, spare: &mut Vec<R>, mut keep: impl FnMut(&mut R, &mut Vec<R>) -> bool) {
        self.was_scanned = true;
        if !forks {
            // `retain_mut` would call `keep` in two places, which keeps it from being inlined.
            let (list, mut kept) = (&mut self.list[..], 0);
            for index in 0..list.len() {
                if keep(&mut list[index], spare) {
                    if kept != index {
                        list.swap(kept, index);
                    }
                    kept += 1;
                }
            }
            return self.list.truncate(kept);
        }
        for mut run in self.list.drain(..) {
            if keep(&mut run, spare) {
                spare.push(run);
            }
        }
        std::mem::swap(&mut self.list, spare);
    }
}
