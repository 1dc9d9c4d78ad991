//! What `not` and `->` add to shared forks. An event that ends the wait of all runs at a step is a *cut*.
//!
//! A run is followed only by the events up to its next cut. One that is cut with no fork left is dropped at once, and so
//! in turn is the run that it came from. So every stored event leads to a run that still waits, a report walks into no
//! dead end but the last, and there are hardly more cuts than events.

use super::{Choices, Choosing, after, start_of};
use crate::kernel::{RunsOf, trace};
use std::ops::Range;

/// The places of the items that have these positions.
fn places<T>(sorted: &[T], positions: &Range<u64>, position: impl Fn(&T) -> u64) -> Range<usize> {
    let from = sorted.partition_point(|item| position(item) < positions.start);
    from..from + sorted[from..].partition_point(|item| position(item) < positions.end)
}

impl<C, const LOGS: usize, const CUTS: usize> Choices<C, LOGS, CUTS> {
    /// Only the runs that came to the step at this position or later still wait there.
    #[inline(always)]
    pub(super) fn last_cut<K: Choosing<Choice = C>>(&self, step: usize) -> u64 {
        self.cuts.get(step - 1).and_then(|cuts| cuts.last()).map_or(0, K::position)
    }

    /// The events that follow a run which came to the step at this position.
    #[inline(always)]
    pub(super) fn following<K: Choosing<Choice = C>>(&self, step: usize, position: u64) -> &[C] {
        let later = after::<K>(&self.logs[step - 1], position);
        match self.cuts.get(step - 1).and_then(|cuts| after::<K>(cuts, position).first()) {
            Some(cut) => &later[..later.partition_point(|choice| K::position(choice) <= K::position(cut))],
            None => later,
        }
    }

    /// Ends the wait of the runs at a step that has a log, once that has the event if it fits.
    pub fn cut<K: Choosing<Choice = C>>(&mut self, step: usize, runs: &mut RunsOf<K>, event: C) {
        self.cuts[step - 1].push(event);
        self.drop_dead_ends::<K>(step, runs, self.logs[step - 1].len());
    }

    /// Ends the runs that wait for the last step.
    #[inline]
    pub fn end_last_forks<K: Choosing<Choice = C>>(&mut self, runs: &mut RunsOf<K>) {
        if self.loaded[LOGS - 1] != 0 {
            self.drop_loaded::<K>(LOGS + 1, runs);
        }
        let had_forks = !self.logs[LOGS - 1].is_empty();
        self.logs[LOGS - 1].clear();
        if CUTS != 0 && had_forks {
            self.drop_dead_ends::<K>(LOGS, runs, 0);
        }
    }

    #[cold]
    fn drop_loaded<K: Choosing<Choice = C>>(&mut self, step: usize, runs: &mut RunsOf<K>) {
        runs.list.retain(|run| usize::from(run.step) != step);
        self.note_loaded::<K>(&runs.list);
    }

    /// Drops the runs at a step that have been cut, and whose forks could only lie just before the place `gap` of its log.
    #[inline(never)]
    fn drop_dead_ends<K: Choosing<Choice = C>>(&mut self, mut step: usize, runs: &mut RunsOf<K>, mut gap: usize) {
        loop {
            let (log, cuts) = (&self.logs[step - 1], &mut self.cuts[step - 1]);
            let between = log[..gap].last().map_or(0, K::position)..log.get(gap).map_or(u64::MAX, K::position);
            let inner = places(cuts, &between, K::position);
            let Some(last) = cuts[inner.clone()].last() else { return };
            let dead = between.start..K::position(last);
            // The first may still be that of runs before the gap.
            cuts.drain(inner.start + 1..inner.end);
            if step == 1 {
                return self.drop_starts::<K>(runs, &dead);
            } else if self.loaded[step - 2] != 0 && dead.start == 0 {
                self.drop_loaded::<K>(step, runs);
            }
            let dead = places(&self.logs[step - 2], &dead, K::position);
            if dead.is_empty() {
                return;
            }
            (step, gap) = (step - 1, dead.start);
            self.logs[step - 1].drain(dead);
        }
    }

    /// Drops the runs at the first step that began at these positions.
    fn drop_starts<K: Choosing<Choice = C>>(&mut self, runs: &mut RunsOf<K>, starts: &Range<u64>) {
        let dead = places(&runs.list, starts, start_of::<K>);
        runs.list.extract_if(dead, |run| run.step == 1).for_each(|run| trace::end::<K>(run.step, "no forks"));
        if starts.contains(&self.loaded_first) && self.loaded_first != 0 {
            self.note_loaded::<K>(&runs.list);
        }
    }
}
