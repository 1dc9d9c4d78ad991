//! What an index does for the starts that are in cohorts, whose runs lag behind the logs.

use super::Triggered;
use super::cohort::{Cohort, repeat_of};
use super::index::Index;
use super::starts::{Start, StartId};
use crate::kernel::{Arrival, RunOf, Scope};

/// Past this many events a log is always emptied, so that a place in it fits its field.
const LONGEST_LOG: usize = 1 << 31;

/// A gate has no equalities.
struct Unhashed;

impl std::hash::Hasher for Unhashed {
    fn write(&mut self, _: &[u8]) {}

    fn finish(&self) -> u64 {
        0
    }
}

fn catch_up<K: Triggered>(cohorts: &mut [Cohort<K>], start: &mut Start<RunOf<K>>) {
    if let Some(own) = repeat_of::<K>(start.runs()) {
        let from = std::mem::replace(&mut start.logged, cohorts[own].len() as u32);
        cohorts[own].catch_up(&mut start.runs_mut()[0], from as usize, K::REPEATS[own].label);
    }
}

impl<K: Triggered> Index<K> {
    /// Notes that a start's runs are up to date.
    #[inline]
    pub(super) fn enrol(&mut self, id: StartId) {
        if let Some(own) = repeat_of::<K>(self.starts.of(id)) {
            self.starts.all[id as usize].logged = self.cohorts[own].len() as u32;
        }
    }

    /// Brings the woken starts up to date, but removes those that the event is sure to end unnoticed. That spares a
    /// cohort of `n` from making `n` copies of its log for one match, or for none.
    pub(super) fn prepare(&mut self, scope: &Scope<'_, K>, now: Option<&Arrival<'_, K>>, woken: &mut Vec<StartId>) {
        let mut has_matched = false;
        woken.retain(|&id| {
            let start = &mut self.starts.all[id as usize];
            let mut stays = !has_matched;
            if let (Some(own), Some(now), true) = (repeat_of::<K>(start.runs()), now, stays && !K::REPORTS_ENDS) {
                if K::REPEATS[own].is_tested {
                    catch_up(&mut self.cohorts, start);
                }
                if let Some(reaction) = K::foresee(scope, now, &start.runs()[0]) {
                    let takes = K::STEPS[usize::from(K::REPEATS[own].step)].takes;
                    let take = takes.iter().find(|take| reaction.fits >> take.answer & 1 != 0);
                    has_matched = K::MATCH_ENDS_ALL && take.is_some_and(|take| take.outranks && take.open == 0);
                    stays = take.is_some() || reaction.open != 0;
                }
            }
            if stays {
                catch_up(&mut self.cohorts, start)
            } else {
                self.starts.remove(id)
            }
            stays
        });
    }

    /// Gives the event to the cohorts that take it. Returns how many did.
    pub(super) fn log(&mut self, scope: &Scope<'_, K>, now: &Arrival<'_, K>) -> usize {
        let mut logged = 0;
        for (cohort, repeat) in self.cohorts.iter_mut().zip(K::REPEATS).filter(|(cohort, _)| cohort.members != 0) {
            if repeat.gate.is_none_or(|gate| K::probe(gate, scope, now, &mut Unhashed)) {
                cohort.log(now, repeat.label);
                logged += 1;
            }
        }
        logged
    }

    pub(super) fn catch_up_all(&mut self) {
        self.starts.all.iter_mut().for_each(|start| catch_up(&mut self.cohorts, start));
    }

    /// Drops the events that every member has. A log that would outgrow its runs is handed out to them first.
    pub(super) fn trim_logs(&mut self, room: usize) {
        self.cohorts.resize_with(K::REPEATS.len(), Cohort::default);
        for own in 0..K::REPEATS.len() {
            let is_member = |start: &&mut Start<RunOf<K>>| repeat_of::<K>(start.runs()) == Some(own);
            let len = self.cohorts[own].len();
            let needed = self.starts.all.iter_mut().filter(is_member).map(|start| start.logged as usize).min();
            let mut done = needed.unwrap_or(len);
            let may_grow = !K::can_join() && (K::COLLECTS || K::IS_WINDOWED);
            if len - done > if may_grow { LONGEST_LOG } else { room } {
                self.starts.all.iter_mut().filter(is_member).for_each(|start| catch_up(&mut self.cohorts, start));
                done = len;
            }
            self.starts.all.iter_mut().filter(is_member).for_each(|start| start.logged -= done as u32);
            self.cohorts[own].forget(done, room);
            self.cohorts[own].members = 0;
        }
    }

    /// Whether most runs share a history that merging would have to copy to each of them.
    pub(super) fn shares_history(&self) -> bool {
        K::COLLECTS && 2 * self.cohorts.iter().map(|cohort| cohort.members).sum::<usize>() > self.starts.runs()
    }

    /// A copy of the runs, up to date.
    pub fn export(&self) -> Vec<RunOf<K>> {
        let (mut runs, mut cohorts) = (Vec::with_capacity(self.starts.runs()), self.cohorts.clone());
        for start in &self.starts.all {
            runs.extend_from_slice(start.runs());
            if let (true, Some(own), Some(run)) = (K::HAS_REPEATS, repeat_of::<K>(start.runs()), runs.last_mut()) {
                cohorts[own].catch_up(run, start.logged as usize, K::REPEATS[own].label);
            }
        }
        runs
    }
}
