//! A partition's blocks: the newest, which lies in the partition itself, and how runs pass between it and the spill.

use super::LanesPattern;
use super::block::Block;
use super::spill::Spill;
use super::step::advance;
use crate::engine::{Arrival, Context, Report, Tests};
use crate::plan::Mask;
use crate::plan::merge::Seen;
use std::mem::take;
use std::ops::ControlFlow;

/// A partition's runs.
pub struct Blocks<P: LanesPattern> {
    pub(super) newest: Block<P>,
    pub(super) spill: Option<Box<Spill<P>>>,
}

impl<P: LanesPattern> Default for Blocks<P> {
    fn default() -> Self {
        Self { newest: Block::default(), spill: None }
    }
}

impl<P: LanesPattern> Clone for Blocks<P> {
    fn clone(&self) -> Self {
        Self { newest: self.newest.clone(), spill: self.spill.clone() }
    }
}

/// What partitions share.
pub struct Spare<P: LanesPattern> {
    /// Empty spills, so that one which comes and goes does not allocate.
    #[expect(clippy::vec_box, reason = "the boxes are what is reused")]
    spills: Vec<Box<Spill<P>>>,
    pub(super) seen: Seen,
}

impl<P: LanesPattern> Default for Spare<P> {
    fn default() -> Self {
        Self { spills: Vec::new(), seen: Seen::default() }
    }
}

impl<P: LanesPattern> Blocks<P> {
    /// Gives the event to the spilled blocks that it can affect. Returns whether it completed a run.
    pub(super) fn advance_spill(
        &mut self,
        cx: &mut Context<'_, P>,
        now: &Arrival<'_, P>,
        out: &mut impl Report<P::Output>,
    ) -> bool {
        let Some(spill) = &mut self.spill else { return false };
        if const { P::RULES.expires_lazily() && Spill::<P>::CAN_SLEEP } {
            spill.edit(0, |block| {
                block.drop_lapsed(cx.spans, now.tick);
                if block.alive() == Mask::NONE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
        }
        let mut first = 0;
        if const { Spill::<P>::CAN_SLEEP } {
            let block_at = |place| spill.blocks.get(place).map(|block: &Block<P>| (&block.rows, block.listens()));
            first = spill.first_awake(spill.sleepers.narrow(&cx.scope, now, block_at));
            spill.sleepers.forget_from(first);
        }
        spill.untimed = spill.untimed.min(first);
        let mut has_completed = false;
        let ends_all = spill.edit(first, |block| {
            has_completed |= advance(block, cx, now, out).0;
            if has_completed && P::RULES.match_ends_all() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        if ends_all.is_some() {
            self.remove_all();
        }
        has_completed
    }

    /// Changes the blocks from the spill's `first` on, until `change` breaks.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn edit<B>(
        &mut self,
        first: impl FnOnce(&mut Spill<P>) -> usize,
        mut change: impl FnMut(&mut Block<P>) -> ControlFlow<B>,
    ) -> Option<B> {
        if const { !Block::<P>::IS_SINGLE }
            && let Some(spill) = &mut self.spill
        {
            let first = first(spill);
            if let Some(broke) = spill.edit(first, &mut change) {
                return Some(broke);
            }
        }
        change(&mut self.newest).break_value()
    }

    #[inline]
    pub(super) fn remove_all(&mut self) {
        self.newest.clear_if(true);
        if const { !Block::<P>::IS_SINGLE }
            && let Some(spill) = &mut self.spill
        {
            spill.blocks.clear();
            // The next event then takes the general step, which lets go of the spill.
            (spill.len, spill.merged_len, spill.listens) = (0, 0, Tests::MAX);
        }
    }

    /// Frees a lane in the newest block, and lets go of a spill that is no longer needed.
    pub(super) fn make_room(&mut self, spare: &mut Spare<P>) {
        let lanes = Block::<P>::LANES;
        if self.newest.vacancy().1 == 0 && self.newest.len() <= lanes - lanes / 4 {
            let mut old = take(&mut self.newest);
            old.in_order(old.alive()).for_each(|lane| self.newest.adopt(&mut old, lane));
        }
        let is_full = self.newest.vacancy().1 == 0;
        let mut spill = match self.spill.take() {
            Some(spill) => spill,
            None if is_full => spare.spills.pop().unwrap_or_default(),
            None => return,
        };
        if is_full {
            spill.push(take(&mut self.newest));
        }
        if spill.len > 2 * spill.merged_len.max(lanes) {
            spill.merge(&mut self.newest, &mut spare.seen);
        }
        if spill.is_sparse() || spill.len + self.newest.len() <= lanes - lanes / 4 && spill.len > 0 {
            spill.push(take(&mut self.newest));
            spill.pack();
        }
        while self.newest.alive() == Mask::NONE && spill.blocks.back_mut().is_some_and(|block| block.vacancy().1 > 0) {
            self.newest = spill.pop().unwrap_or_default();
        }
        if spill.len > 0 {
            if Spill::<P>::CAN_SLEEP {
                spill.listens = spill.sleepers.listens(spill.blocks.len());
            }
            self.spill = Some(spill);
        } else if spill.blocks.capacity() <= 16 && spare.spills.len() < 1024 {
            spill.blocks.clear();
            (spill.sleepers, spill.merged_len) = (Default::default(), 0);
            spare.spills.push(spill);
        }
    }
}
