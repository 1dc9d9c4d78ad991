//! What an index does for the starts that are in cohorts, whose runs lag behind the logs.

use super::Triggered;
use super::cohort::{Bound, Cohort, exit_of, repeat_of};
use super::index::Index;
use super::starts::{StartId, UNFILED};
use crate::kernel::{Arrival, Context, RunOf, Scope, trace};

/// Past this many events a log is always emptied, so that a place in it fits its field.
const LONGEST_LOG: usize = 1 << 31;
/// A run that replays more events than this is weighed.
const SHORT_REPLAY: usize = 64;

/// A gate or a count has no equalities.
struct Unhashed;

impl std::hash::Hasher for Unhashed {
    fn write(&mut self, _: &[u8]) {}

    fn finish(&self) -> u64 {
        0
    }
}

/// What replaying has cost in the step at hand. One step can copy a log to every member, so it cannot wait for the driver.
#[derive(Clone, Copy, Default)]
pub struct Copies {
    pub bytes: usize,
    /// How many runs were ended, since they would have taken that past the limit.
    pub ended: usize,
}

/// Whether a member outlives the event, and whether it is a match that ends all others; unless a test overflows.
fn fate<K: Triggered>(scope: &Scope<'_, K>, now: &Arrival<'_, K>, run: &RunOf<K>) -> Option<(bool, bool)> {
    let reaction = K::foresee(scope, now, (run.step, run.open), &run.row).ok().filter(|_| !K::REPORTS_ENDS)?;
    let take = K::STEPS[usize::from(run.step)].takes.iter().find(|take| reaction.fits >> take.answer & 1 != 0);
    let ends_all = K::MATCH_ENDS_ALL && take.is_some_and(|take| take.outranks && take.open == 0);
    Some((take.is_some() || reaction.open != 0, ends_all))
}

impl<K: Triggered> Index<K> {
    /// Brings a start up to date. Returns false, with the start as it was, if that would pass the limit in bytes.
    fn catch_up(&mut self, id: StartId, max_bytes: usize) -> bool {
        let start = &mut self.starts.all[id as usize];
        let Some(own) = repeat_of::<K>(start.runs()) else { return true };
        let (cohort, from) = (&mut self.cohorts[own], start.logged as usize);
        let replayed = if K::COPIES_SOME { cohort.len - from } else { 0 };
        if replayed > SHORT_REPLAY && self.copies.bytes > max_bytes {
            return false;
        }
        start.logged = cohort.len as u32;
        let run = &mut start.runs_mut()[0];
        cohort.catch_up(run, from, &K::REPEATS[own]);
        self.copies.bytes += if replayed > SHORT_REPLAY { K::run_bytes(run) } else { replayed * cohort.event_bytes };
        true
    }

    /// The same for a start that is not filed, which ends if need be.
    fn catch_up_or_end(&mut self, id: StartId, max_bytes: usize) -> bool {
        self.catch_up(id, max_bytes) || {
            trace::end_all::<K>(self.starts.of(id), "limit");
            self.starts.remove(id);
            self.copies.ended += 1;
            false
        }
    }

    /// Notes that a start's runs are up to date.
    #[inline]
    pub(super) fn enrol(&mut self, id: StartId) {
        if let Some(own) = repeat_of::<K>(self.starts.of(id)) {
            self.starts.all[id as usize].logged = self.cohorts[own].len as u32;
        }
    }

    #[inline]
    pub(super) fn file_member(&mut self, id: StartId, own: usize) {
        let (cohort, start) = (&mut self.cohorts[own], &self.starts.all[id as usize]);
        (cohort.members, cohort.oldest) = (cohort.members + 1, cohort.oldest.min(id));
        cohort.bound.take_if(|bound| id < bound.start);
        if K::REPEATS[own].is_count() {
            cohort.exits.push(exit_of::<K>(&K::REPEATS[own], &start.runs()[0], start.logged), id);
        }
    }

    /// The run of a start that is a filed member of the cohort, and how many events of the log it has.
    fn member(&self, id: StartId, own: usize) -> Option<(&RunOf<K>, u32)> {
        let start = self.starts.all.get(id as usize).filter(|start| start.first_link != UNFILED)?;
        (repeat_of::<K>(start.runs()) == Some(own)).then(|| (&start.runs()[0], start.logged))
    }

    /// Wakes the members that reach a count, and those that the event may take out of one.
    pub(super) fn wake_members(&mut self, cx: &Context<'_, K>, scope: &Scope<'_, K>, now: &Arrival<'_, K>) {
        for (own, repeat) in K::REPEATS.iter().enumerate() {
            for &trigger in repeat.counted {
                if self.cohorts[own].members != 0 && K::probe(trigger, scope, now, &mut Unhashed) {
                    self.wake_counted(cx, scope, now, own, |run| K::reaches(trigger, scope, now, &run.row));
                }
            }
            let len = self.cohorts[own].len as u64;
            if self.cohorts[own].exits.first() <= len && self.is_taken(scope, now, own) {
                while let Some((exit, id)) = self.cohorts[own].exits.pop_before(len + 1) {
                    if self.member(id, own).is_some_and(|(run, logged)| exit_of::<K>(repeat, run, logged) == exit) {
                        self.rouse(cx, scope, id);
                    }
                }
            }
        }
    }

    /// Tries the members from the oldest on, unless the bound rules them all out. It outlives its member, so that the
    /// next need not replay the log at each move of a window.
    fn wake_counted(
        &mut self,
        cx: &Context<'_, K>,
        scope: &Scope<'_, K>,
        now: &Arrival<'_, K>,
        own: usize,
        reaches: impl Fn(&RunOf<K>) -> bool,
    ) {
        let cohort = &mut self.cohorts[own];
        if let Some(mut bound) = cohort.bound.take() {
            cohort.catch_up(&mut bound.run, std::mem::replace(&mut bound.logged, cohort.len), &K::REPEATS[own]);
            if !reaches(&bound.run) {
                return cohort.bound = Some(bound);
            }
        }
        for id in cohort.oldest..self.starts.all.len() as StartId {
            self.cohorts[own].oldest = id;
            if self.member(id, own).is_none() {
                continue;
            }
            let (is_current, run) = (self.catch_up(id, cx.settings.max_bytes), &self.starts.of(id)[0]);
            if is_current && !reaches(run) {
                let logged = self.cohorts[own].len;
                return self.cohorts[own].bound = Some(Bound { run: run.clone(), start: id, logged });
            }
            let ends_all = is_current && fate(scope, now, run).is_some_and(|(_, ends_all)| ends_all);
            self.rouse(cx, scope, id);
            if ends_all {
                return;
            }
        }
    }

    /// Brings the woken starts up to date, but removes those that the event is sure to end unnoticed. That spares a
    /// cohort of `n` from making `n` copies of its log for one match, or for none.
    pub(super) fn prepare(
        &mut self,
        scope: &Scope<'_, K>,
        now: Option<&Arrival<'_, K>>,
        woken: &mut Vec<StartId>,
        max_bytes: usize,
    ) {
        let mut has_matched = false;
        woken.retain(|&id| {
            let mut stays = !has_matched;
            if let (Some(own), Some(now), true) = (repeat_of::<K>(self.starts.of(id)), now, stays && !K::REPORTS_ENDS) {
                if K::REPEATS[own].is_tested && !self.catch_up_or_end(id, max_bytes) {
                    return false;
                }
                (stays, has_matched) = fate(scope, now, &self.starts.of(id)[0]).unwrap_or((true, false));
            }
            if !stays {
                self.starts.remove(id);
            }
            // The match that the later ones were removed for must come.
            stays && self.catch_up_or_end(id, if has_matched { usize::MAX } else { max_bytes })
        });
    }

    /// Whether the cohort has members, and those that the event does not wake take it.
    fn is_taken(&self, scope: &Scope<'_, K>, now: &Arrival<'_, K>, own: usize) -> bool {
        self.cohorts[own].members != 0
            && K::REPEATS[own].gate.is_none_or(|gate| K::probe(gate, scope, now, &mut Unhashed))
    }

    /// Gives the event to the cohorts that take it. Returns how many did.
    pub(super) fn log(&mut self, scope: &Scope<'_, K>, now: &Arrival<'_, K>) -> usize {
        let mut logged = 0;
        for (own, repeat) in K::REPEATS.iter().enumerate() {
            if self.is_taken(scope, now, own) {
                self.cohorts[own].log(now, repeat.label);
                logged += 1;
            } else if self.cohorts[own].members == 0 {
                self.cohorts[own].bound = None;
            }
        }
        logged
    }

    pub(super) fn catch_up_all(&mut self, max_bytes: usize) {
        (0..self.starts.all.len()).for_each(|id| _ = self.catch_up_or_end(id as StartId, max_bytes));
    }

    /// Drops the events that every member has. A log that would outgrow its runs is handed out to them first.
    pub(super) fn trim_logs(&mut self, room: usize, max_bytes: usize) {
        self.cohorts.resize_with(K::REPEATS.len(), Cohort::default);
        for (own, repeat) in K::REPEATS.iter().enumerate() {
            let is_member = |&id: &StartId| repeat_of::<K>(self.starts.of(id)) == Some(own);
            let members: Vec<_> = (0..self.starts.all.len() as StartId).filter(is_member).collect();
            let len = self.cohorts[own].len;
            let mut done = members.iter().map(|&id| self.starts.all[id as usize].logged as usize).min().unwrap_or(len);
            let may_grow = K::joins_and_replays().1 && (K::COPIES_ALL || K::IS_WINDOWED || repeat.is_count());
            if len - done > if may_grow { LONGEST_LOG } else { room } {
                members.iter().for_each(|&id| _ = self.catch_up_or_end(id, max_bytes));
                done = len;
            }
            for id in members {
                let logged = &mut self.starts.all[id as usize].logged;
                *logged = logged.saturating_sub(done as u32);
            }
            self.cohorts[own].forget(done, room);
        }
    }
}
