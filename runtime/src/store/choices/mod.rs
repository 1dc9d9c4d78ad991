//! The forks of `a ~> b ~> c ~> d`, where no test reads a run and every match is reported.
//!
//! A run that waits at a step is then followed by every later event that fits the next, up to a [cut](cuts). So the list keeps only the
//! starts, each middle step logs its events once, and the runs are made only as they are reported.

mod cuts;

use crate::kernel::{Context, Kernel, RunOf, RunsOf, StepId, trace};
use crate::{Error, Progress};

/// A log keeps room for this many events, however few it has.
const KEPT_ROOM: usize = 64;

/// A kernel whose steps are numbered along one line, from 1.
pub trait Choosing: Kernel {
    /// What a run needs of an event to take it.
    type Choice: Clone;

    fn position(choice: &Self::Choice) -> u64;

    /// A copy of a run that waits at the step, once it has taken the event.
    fn extended(run: &RunOf<Self>, step: StepId, choice: &Self::Choice) -> RunOf<Self>;
}

/// A run, and the position after which events can follow it.
type Fork<'r, K> = (&'r RunOf<K>, u64);

/// For each step but the first and the last, the events that fitted it. Those that follow no live run may linger.
#[derive(Clone)]
pub struct Choices<C, const LOGS: usize, const CUTS: usize> {
    pub logs: [Vec<C>; LOGS],
    /// For each log or for none, the events after which no earlier run waited for it.
    pub cuts: [Vec<C>; CUTS],
    /// The youngest start that has a run of its own at each of these steps. Only a snapshot brings such runs.
    loaded: [u64; LOGS],
    /// Up to the youngest of those, the youngest that still has its run at the first step.
    loaded_first: u64,
    /// The number of runs and events past which they are next tidied.
    tidy_at: usize,
}

impl<C, const LOGS: usize, const CUTS: usize> Default for Choices<C, LOGS, CUTS> {
    #[inline]
    fn default() -> Self {
        let (logs, cuts) = (std::array::from_fn(|_| Vec::new()), std::array::from_fn(|_| Vec::new()));
        Self { logs, cuts, loaded: [0; LOGS], loaded_first: 0, tidy_at: 0 }
    }
}

#[inline(always)]
fn start_of<K: Kernel>(run: &RunOf<K>) -> u64 {
    K::start(&run.rest).unwrap_or(0)
}

#[inline(always)]
fn after<K: Choosing>(log: &[K::Choice], position: u64) -> &[K::Choice] {
    &log[log.partition_point(|choice| K::position(choice) <= position)..]
}

/// The runs that have not lapsed.
#[inline(always)]
pub fn live_runs<'r, K: Kernel>(cx: &Context<'_, K>, runs: &'r [RunOf<K>]) -> &'r [RunOf<K>] {
    &runs[runs.partition_point(|run| K::run_end(&cx.settings.spans, &run.rest) < cx.tick)..]
}

impl<C, const LOGS: usize, const CUTS: usize> Choices<C, LOGS, CUTS> {
    /// Takes note of a list that has come from elsewhere.
    #[inline(always)]
    pub fn review<K: Choosing<Choice = C>>(&mut self, runs: &mut RunsOf<K>) {
        if runs.asks != 0 {
            self.adopt::<K>(runs);
        }
    }

    #[cold]
    fn adopt<K: Choosing<Choice = C>>(&mut self, runs: &mut RunsOf<K>) {
        (self.tidy_at, runs.asks) = (0, 0);
        self.note_loaded::<K>(&runs.list);
    }

    #[cold]
    fn note_loaded<K: Choosing<Choice = C>>(&mut self, runs: &[RunOf<K>]) {
        self.loaded = [0; LOGS];
        for run in runs.iter().filter(|run| run.step > 1) {
            self.loaded[usize::from(run.step) - 2] = start_of::<K>(run);
        }
        let firsts = runs.iter().filter(|run| run.step == 1).map(start_of::<K>);
        self.loaded_first = firsts.take_while(|&start| start <= self.youngest_loaded()).last().unwrap_or(0);
    }

    #[inline(always)]
    fn youngest_loaded(&self) -> u64 {
        self.loaded.into_iter().max().unwrap_or(0)
    }

    /// For each log, the position after which its events follow one of the runs, which are the youngest of the list.
    fn fronts<K: Choosing<Choice = C>>(&self, runs: &[RunOf<K>]) -> [u64; LOGS] {
        let first_start = |runs: &[RunOf<K>]| runs.first().map_or(u64::MAX, start_of::<K>);
        let (oldest, loaded) = (first_start(runs), self.youngest_loaded());
        let mut position = match loaded < oldest || self.loaded_first >= oldest {
            true => oldest,
            false => first_start(&runs[runs.partition_point(|run| start_of::<K>(run) <= loaded)..]),
        };
        std::array::from_fn(|index| {
            let first = after::<K>(&self.logs[index], position).first().map_or(u64::MAX, K::position);
            std::mem::replace(&mut position, if self.loaded[index] >= oldest { oldest } else { first })
        })
    }

    /// For each log, the events that follow one of those runs.
    fn reached<K: Choosing<Choice = C>>(&self, runs: &[RunOf<K>]) -> [&[C]; LOGS] {
        let fronts = self.fronts::<K>(runs);
        std::array::from_fn(|index| after::<K>(&self.logs[index], fronts[index]))
    }

    /// Whether one of the live runs, or a fork of one, waits at the step.
    pub fn has_run_at<K: Choosing<Choice = C>>(&self, step: usize, live: &[RunOf<K>]) -> bool {
        let log = if step == 1 { &[] } else { self.reached::<K>(live)[step - 2] };
        self.is_waited_at::<K>(step, live, log)
    }

    /// The same, except that it may be true of a run that has lapsed. It needs no search.
    #[inline(always)]
    pub fn may_have_run_at<K: Choosing<Choice = C>>(&self, step: usize, runs: &[RunOf<K>]) -> bool {
        self.is_waited_at::<K>(step, runs, if step == 1 { &[] } else { &self.logs[step - 2] })
    }

    /// Whether the youngest at a step still waits, of these runs and the events that took their forks there.
    #[inline(always)]
    fn is_waited_at<K: Choosing<Choice = C>>(&self, step: usize, runs: &[RunOf<K>], log: &[C]) -> bool {
        let (Some(oldest), Some(youngest)) = (runs.first().map(start_of::<K>), runs.last().map(start_of::<K>)) else {
            return false;
        };
        let position = match step {
            1 if youngest > self.youngest_loaded() => youngest,
            1 => self.loaded_first,
            _ => log.last().map_or(self.loaded[step - 2], K::position),
        };
        position >= oldest.max(self.last_cut::<K>(step))
    }

    /// Visits, in order, the runs of the list. `forks` gives whether one has any fork that waits for the last step.
    #[inline(always)]
    pub fn each_start<K: Choosing<Choice = C>>(&self, live: &[RunOf<K>], mut forks: impl FnMut(Fork<'_, K>) -> bool) {
        for run in live {
            // A later start has only some of this one's choices.
            if !forks((run, start_of::<K>(run))) && self.youngest_loaded() < start_of::<K>(run) {
                break;
            }
        }
    }

    /// Gives `onward` each fork that a run makes at the step after `step`, until it says that one leads nowhere.
    /// No later one does then. Returns whether any led somewhere.
    #[inline(always)]
    pub fn each_fork<K: Choosing<Choice = C>>(
        &self,
        step: StepId,
        (run, position): Fork<'_, K>,
        mut onward: impl FnMut(Fork<'_, K>) -> bool,
    ) -> bool {
        let (mut choices, mut has_led) = (self.following::<K>(step.into(), position).iter(), false);
        // A loaded run that is past the step is its own only fork. One call of `onward` keeps nested code linear.
        let is_past = run.step > step;
        loop {
            let (fork, position) = if is_past {
                (run.clone(), position)
            } else {
                let Some(choice) = choices.next() else { return has_led };
                (K::extended(run, step, choice), K::position(choice))
            };
            let leads = onward((&fork, position));
            if !leads || is_past {
                return has_led || leads;
            }
            has_led = true;
        }
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.logs.iter().map(Vec::len).sum()
    }

    /// What counts toward the limit, for these runs and their events: those that still wait, or all of one step if that is
    /// more. Either way each stands for a run of its own.
    fn fewest_runs<K: Choosing<Choice = C>>(&self, runs: &[RunOf<K>]) -> usize {
        let mut waiting = runs.len() - runs.partition_point(|run| start_of::<K>(run) < self.last_cut::<K>(1));
        let mut most = runs.len();
        for (step, log) in (2..).zip(self.reached::<K>(runs)) {
            waiting += after::<K>(log, self.last_cut::<K>(step).saturating_sub(1)).len();
            most = most.max(log.len());
        }
        waiting.max(most)
    }

    /// To be called after each event. It drops what has lapsed, and holds the partition to its limit.
    #[inline(always)]
    pub fn watch<K: Choosing<Choice = C>>(&mut self, cx: &mut Context<'_, K>, runs: &mut RunsOf<K>) {
        if runs.list.len() + self.len() > self.tidy_at {
            self.tidy(cx.reborrow(), runs);
        }
    }

    #[inline(never)]
    fn tidy<K: Choosing<Choice = C>>(&mut self, cx: Context<'_, K>, runs: &mut RunsOf<K>) {
        let (list, limit) = (&mut runs.list, cx.settings.max_runs);
        let size = |runs: &[RunOf<K>]| self.fewest_runs::<K>(runs);
        let mut kept = live_runs(&cx, list);
        trace::end_all::<K>(&list[..list.len() - kept.len()], "within");
        let before = size(kept);
        if before > limit {
            // Making more room than one event needs spares the next from coming here.
            let from =
                |run: &RunOf<K>| &kept[kept.partition_point(|other| start_of::<K>(other) < start_of::<K>(run))..];
            let (ended, rest) = kept.split_at(kept.partition_point(|run| size(from(run)) > limit - limit / 64));
            trace::end_all::<K>(ended, "limit");
            cx.errors.record(Error::TooManyRuns { limit, ended: before - size(rest), progress: Progress::default() });
            kept = rest;
        }
        let fronts = self.fronts::<K>(kept);
        list.drain(..list.len() - kept.len());
        for (log, front) in self.logs.iter_mut().zip(fronts).chain(self.cuts.iter_mut().zip(fronts)) {
            log.drain(..log.len() - after::<K>(log, front).len());
            log.shrink_to(KEPT_ROOM + 4 * log.len());
        }
        self.tidy_at = (2 * (list.len() + self.len()) + 16).min(limit);
        runs.tidy_at = self.tidy_at;
        list.shrink_to(KEPT_ROOM + 4 * list.len());
    }
}
