//! The forks of `a ~> b ~> c ~> d`, where no test reads a run and every match is reported.
//!
//! A run that waits at a step is then followed by every later event that fits the next. So the list keeps only the
//! starts, each middle step logs its events once, and the runs are made only as they are reported.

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
pub struct Choices<C, const LOGS: usize> {
    pub logs: [Vec<C>; LOGS],
    /// The youngest start that has a run of its own at each of these steps. Only a snapshot brings such runs.
    loaded: [u64; LOGS],
    /// The number of runs and events past which they are next tidied.
    tidy_at: usize,
}

impl<C, const LOGS: usize> Default for Choices<C, LOGS> {
    #[inline]
    fn default() -> Self {
        Self { logs: std::array::from_fn(|_| Vec::new()), loaded: [0; LOGS], tidy_at: 0 }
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

impl<C, const LOGS: usize> Choices<C, LOGS> {
    /// Takes note of a list that has come from elsewhere.
    #[inline(always)]
    pub fn review<K: Choosing<Choice = C>>(&mut self, runs: &mut RunsOf<K>) {
        if runs.asks != 0 {
            self.adopt::<K>(runs);
        }
    }

    #[cold]
    fn adopt<K: Choosing<Choice = C>>(&mut self, runs: &mut RunsOf<K>) {
        (self.loaded, self.tidy_at, runs.asks) = ([0; LOGS], 0, 0);
        for run in runs.list.iter().filter(|run| run.step > 1) {
            self.loaded[usize::from(run.step) - 2] = start_of::<K>(run);
        }
    }

    /// For each log, the events that follow one of the runs, which are the youngest of the list.
    fn reached<K: Choosing<Choice = C>>(&self, runs: &[RunOf<K>]) -> [&[C]; LOGS] {
        let oldest = runs.first().map_or(u64::MAX, start_of::<K>);
        let mut position = oldest;
        std::array::from_fn(|index| {
            let log = after::<K>(&self.logs[index], position);
            position = if self.loaded[index] >= oldest { oldest } else { log.first().map_or(u64::MAX, K::position) };
            log
        })
    }

    /// Whether one of the live runs, or a fork of one, waits at the step.
    pub fn has_run_at<K: Choosing<Choice = C>>(&self, step: usize, live: &[RunOf<K>]) -> bool {
        live.first().is_some_and(|oldest| {
            step == 1 || self.loaded[step - 2] >= start_of::<K>(oldest) || !self.reached::<K>(live)[step - 2].is_empty()
        })
    }

    /// Visits, in order, the runs of the list. `forks` gives whether one has any fork that waits for the last step.
    #[inline(always)]
    pub fn each_start<K: Choosing<Choice = C>>(&self, live: &[RunOf<K>], mut forks: impl FnMut(Fork<'_, K>) -> bool) {
        for run in live {
            // A later start has only some of this one's choices.
            if !forks((run, start_of::<K>(run))) && self.loaded.iter().all(|&start| start < start_of::<K>(run)) {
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
        let (mut choices, mut has_led) = (after::<K>(&self.logs[usize::from(step) - 1], position).iter(), false);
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

    /// Ends the runs that wait for the last step.
    #[inline]
    pub fn end_last_forks<K: Choosing<Choice = C>>(&mut self, runs: &mut RunsOf<K>) {
        self.logs[LOGS - 1].clear();
        if std::mem::take(&mut self.loaded[LOGS - 1]) != 0 {
            runs.list.retain(|run| usize::from(run.step) <= LOGS);
        }
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.logs.iter().map(Vec::len).sum()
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
        let size = |runs: &[RunOf<K>]| runs.len() + self.reached::<K>(runs).iter().map(|log| log.len()).sum::<usize>();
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
        let lengths = self.reached::<K>(kept).map(<[C]>::len);
        list.drain(..list.len() - kept.len());
        for (log, len) in self.logs.iter_mut().zip(lengths) {
            log.drain(..log.len() - len);
            log.shrink_to(KEPT_ROOM + 4 * len);
        }
        self.tidy_at = (2 * (list.len() + self.len()) + 16).min(limit);
        runs.tidy_at = self.tidy_at;
        list.shrink_to(KEPT_ROOM + 4 * list.len());
    }
}
