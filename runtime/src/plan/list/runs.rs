//! The list itself, and how a part of it is rewritten at a cost that ignores the rest.

use crate::engine::{Arrival, Open, Pattern, RunView, Scope, StepId, Tests};
use crate::plan::sleepers::Sleepers;
use std::collections::VecDeque;
use std::ops::Range;

/// With no more runs than this, looking at each is cheaper than knowing which to skip.
pub const FEW: usize = 32;

/// Where a run stands.
#[derive(Clone, Copy)]
pub struct Place {
    pub step: StepId,
    pub open: Open,
    /// Whether it is a match that awaits its report. With edges open it stands for two runs: one that goes on, and,
    /// less preferred, the match. They share their aggregates, so a long greedy run copies nothing.
    pub is_match: bool,
}

impl Place {
    /// On arrival at the step.
    #[inline(always)]
    pub const fn of<P: Pattern>(step: StepId) -> Self {
        let target = &P::STEPS[step as usize];
        Self { step, open: target.open, is_match: target.accepts }
    }
}

pub struct Run<P: Pattern> {
    pub at: Place,
    pub rows: P::Rows,
}

impl<P: Pattern> Clone for Run<P> {
    fn clone(&self) -> Self {
        Self { rows: self.rows.clone(), ..*self }
    }
}

impl<P: Pattern> Run<P> {
    #[inline(always)]
    pub fn at(step: StepId, rows: P::Rows) -> Self {
        Self { at: Place::of::<P>(step), rows }
    }

    #[inline(always)]
    pub fn view(&self) -> RunView<'_, P> {
        RunView { step: self.at.step, open: self.at.open, rows: &self.rows, lane: 0 }
    }

    #[inline(always)]
    pub fn start(&self) -> u64 {
        P::start(&self.rows, 0)
    }

    #[inline(always)]
    pub fn listens(&self) -> Tests {
        if P::RULES.is_greedy && self.at.open == 0 { 0 } else { P::STEPS[usize::from(self.at.step)].listens }
    }
}

pub struct Runs<P: Pattern> {
    pub list: VecDeque<Run<P>>,
    /// At least the tests that some run listens to.
    listens: Tests,
    /// How many runs there were after the last merge, or the fewest since.
    merged_len: u32,
    /// Present while the runs are many.
    sleepers: Option<Box<Sleepers>>,
}

impl<P: Pattern> Default for Runs<P> {
    fn default() -> Self {
        Self { list: VecDeque::new(), listens: 0, merged_len: 0, sleepers: None }
    }
}

impl<P: Pattern> Clone for Runs<P> {
    fn clone(&self) -> Self {
        Self { list: self.list.clone(), sleepers: self.sleepers.clone(), ..*self }
    }
}

impl<P: Pattern> Runs<P> {
    #[inline(always)]
    pub fn is_few(&self) -> bool {
        (self.list.len() <= FEW) & self.sleepers.is_none()
    }

    pub fn clear(&mut self) {
        self.list.clear();
        self.list.shrink_to(FEW);
        (self.listens, self.merged_len, self.sleepers) = (0, 0, None);
    }

    /// The event's guards, made as few as they can be where the runs are many.
    #[inline(always)]
    pub fn guards<const IS_FEW: bool>(&self, scope: &Scope<'_, P>, now: &Arrival<'_, P>) -> Tests {
        match &self.sleepers {
            Some(sleepers) if !IS_FEW => {
                sleepers.narrow(scope, now, |place| self.list.get(place).map(|run| (&run.rows, run.listens())))
            }
            _ => now.guards,
        }
    }

    /// The first run of the first start that an event with these guards may affect.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn first_awake<const IS_FEW: bool>(&self, guards: Tests) -> usize {
        let len = self.list.len();
        let Some(sleepers) = self.sleepers.as_ref().filter(|_| !IS_FEW) else {
            return if self.listens & guards == 0 { len } else { 0 };
        };
        let mut first = sleepers.first_awake(guards, len);
        if !P::RULES.reports_every_match() && first < len {
            first -= self.list.range(..first).rev().take_while(|run| run.start() == self.list[first].start()).count();
        }
        first
    }

    /// The list, for a change that does not keep track of what its runs listen to.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn listening_to_all(&mut self) -> &mut VecDeque<Run<P>> {
        self.listens = const {
            let (mut listens, mut step) = (0, 1);
            while step < P::STEPS.len() {
                listens |= P::STEPS[step].listens;
                step += 1;
            }
            listens
        };
        &mut self.list
    }

    /// Lets `add` put at most one run at the young end.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn append<const IS_FEW: bool>(&mut self, add: impl FnOnce(&mut VecDeque<Run<P>>)) {
        let place = self.list.len();
        add(&mut self.list);
        let Some(run) = self.list.get(place) else { return };
        self.listens |= run.listens();
        if let Some(sleepers) = self.sleepers.as_mut().filter(|_| !IS_FEW) {
            sleepers.note(place, run.listens());
        }
    }

    /// Replaces each run in `range`, which touches an end of the list, by those that `rewrite` adds to the young end
    /// of the list that it is given. Returns how many it added.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn rewrite<const IS_FEW: bool>(
        &mut self,
        range: Range<usize>,
        mut rewrite: impl FnMut(Run<P>, &mut VecDeque<Run<P>>),
    ) -> usize {
        let after = self.list.len() - range.end;
        if range.start > 0 {
            self.list.rotate_left(range.start);
        }
        for _ in range.clone() {
            let Some(run) = self.list.pop_front() else { break };
            rewrite(run, &mut self.list);
        }
        let added = self.list.len() - range.start - after;
        if after > 0 {
            self.list.rotate_left(after);
        }
        let mut sleepers = self.sleepers.as_mut().filter(|_| !IS_FEW);
        match &mut sleepers {
            Some(sleepers) if after == 0 => sleepers.forget_from(range.start),
            Some(sleepers) => sleepers.replace_front(range.end, added),
            None if range.start + after == 0 => self.listens = 0,
            None => {}
        }
        for (run, place) in self.list.range(range.start..range.start + added).zip(range.start..) {
            self.listens |= run.listens();
            if let Some(sleepers) = &mut sleepers {
                sleepers.note(place, run.listens());
            }
        }
        added
    }

    /// Removes the oldest run, if it meets the condition.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pop_if(&mut self, condition: impl FnOnce(&Run<P>) -> bool) -> Option<Run<P>> {
        self.list.front().filter(|run| condition(run))?;
        if let Some(sleepers) = &mut self.sleepers {
            sleepers.replace_front(1, 0);
        }
        self.list.pop_front()
    }

    /// Whether the runs have doubled since they were last merged.
    #[inline(always)]
    pub fn is_due_for_merge(&mut self) -> bool {
        let len = self.list.len();
        self.merged_len = self.merged_len.min(len as u32);
        len > 2 * self.merged_len as usize + 6
    }

    pub fn may_have_changed(&self) -> bool {
        self.list.len() <= 8 * FEW || self.list.len() != self.merged_len as usize
    }

    pub fn note_merged(&mut self) {
        self.merged_len = self.list.len() as u32;
    }

    /// Keeps track of the sleepers only while the runs are many, and gives back the room that many took.
    pub fn fit_to_len(&mut self) {
        let len = self.list.len();
        if len > 4 * FEW && self.sleepers.is_none() {
            let sleepers = self.sleepers.insert(Box::default());
            self.list.iter().enumerate().for_each(|(place, run)| sleepers.note(place, run.listens()));
        } else if len <= FEW {
            self.sleepers = None;
        }
        if self.list.capacity() > 8 * len + 8 * FEW {
            self.list.shrink_to(2 * len + FEW);
        }
    }
}
