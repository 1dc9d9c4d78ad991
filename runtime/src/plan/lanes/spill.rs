//! The older blocks of a partition whose runs outgrow one.

use super::LanesPattern;
use super::block::Block;
use crate::engine::{ANY_EVENT, Tests};
use crate::plan::merge::Seen;
use crate::plan::sleepers::Sleepers;
use crate::plan::{Mask, lanes_of};
use std::collections::VecDeque;
use std::ops::ControlFlow;

pub struct Spill<P: LanesPattern> {
    /// Oldest first.
    pub blocks: VecDeque<Block<P>>,
    pub sleepers: Sleepers,
    /// At least the tests that their runs listen to.
    pub listens: Tests,
    /// So many blocks at the front, at least, have no run that waits for time.
    pub untimed: usize,
    /// The live lanes of these blocks.
    pub len: usize,
    /// How many there were after the last merge, or the fewest since.
    pub merged_len: usize,
}

impl<P: LanesPattern> Default for Spill<P> {
    fn default() -> Self {
        Self { blocks: VecDeque::new(), sleepers: Sleepers::default(), listens: 0, untimed: 0, len: 0, merged_len: 0 }
    }
}

impl<P: LanesPattern> Clone for Spill<P> {
    fn clone(&self) -> Self {
        Self { blocks: self.blocks.clone(), ..*self }
    }
}

impl<P: LanesPattern> Spill<P> {
    /// Whether some events leave some runs as they are, so that it pays to know which.
    pub const CAN_SLEEP: bool = {
        let mut state = 0;
        while state < P::STATES.len() && P::STEPS[P::STATES[state].0 as usize].listens & ANY_EVENT != 0 {
            state += 1;
        }
        state < P::STATES.len()
    };

    /// The first block that an event with these guards may affect.
    #[inline(always)]
    pub fn first_awake(&self, guards: Tests) -> usize {
        if Self::CAN_SLEEP { self.sleepers.first_awake(guards, self.blocks.len()) } else { 0 }
    }

    /// The first block that a deadline may affect.
    #[inline]
    pub fn first_timed(&mut self) -> usize {
        let is_untimed = |block: &Block<P>| P::RULES.has_timer_per_event() && block.waiting_for_time() == Mask::NONE;
        self.untimed = self.untimed.min(self.blocks.len());
        self.untimed += self.blocks.range(self.untimed..).take_while(|block| is_untimed(block)).count();
        self.untimed
    }

    pub fn push(&mut self, block: Block<P>) {
        self.untimed = self.untimed.min(self.blocks.len());
        self.len += block.len();
        self.sleepers.note(self.blocks.len(), block.listens());
        self.blocks.push_back(block);
    }

    pub fn pop(&mut self) -> Option<Block<P>> {
        self.blocks.pop_back().inspect(|block| self.len -= block.len())
    }

    /// Changes the blocks from `first` on, until `change` breaks.
    #[inline]
    pub fn edit<B>(&mut self, first: usize, mut change: impl FnMut(&mut Block<P>) -> ControlFlow<B>) -> Option<B> {
        let mut broke = None;
        for (block, place) in self.blocks.range_mut(first..).zip(first..) {
            self.len -= block.len();
            broke = change(block).break_value();
            self.len += block.len();
            if Self::CAN_SLEEP {
                self.sleepers.note(place, block.listens());
            }
            if broke.is_some() {
                break;
            }
        }
        self.merged_len = self.merged_len.min(self.len);
        while self.blocks.front().is_some_and(|block| block.alive() == Mask::NONE) {
            self.blocks.pop_front();
            self.untimed = self.untimed.saturating_sub(1);
            if Self::CAN_SLEEP {
                self.sleepers.replace_front(1, 0);
            }
        }
        broke
    }

    /// Whether dead lanes take enough room to repay moving the live ones together.
    pub fn is_sparse(&self) -> bool {
        self.blocks.len() * Block::<P>::LANES > 2 * self.len + Block::<P>::LANES
    }

    /// Drops each run that has the same future as an older one, which would always be reported instead.
    pub fn merge(&mut self, newest: &mut Block<P>, seen: &mut Seen) {
        if const { !P::RULES.older_run_wins() } {
            return self.merged_len = self.len;
        }
        seen.clear(self.len);
        // A silence's match discards the starts up to its last event, and so may part two runs that began by then.
        let blocks = self.blocks.iter().chain([&*newest]).filter(|_| P::RULES.has_silence);
        let last_event =
            blocks.flat_map(|block| lanes_of(block.waiting_for_time()).map(|lane| P::last(&block.rows, lane))).max();
        let mut merge_block = |block: &mut Block<P>| {
            for lane in block.in_order(block.alive().filter(|lane| Some(P::start(&block.rows, lane)) > last_event)) {
                let is_new = seen.insert(0, |identity| {
                    let _ = block.visit_lane(lane, &mut |run| {
                        identity.add_future(&run);
                        ControlFlow::<()>::Continue(())
                    });
                });
                block.remove(Mask::lane_if(lane, !is_new));
            }
            ControlFlow::<()>::Continue(())
        };
        self.edit(0, &mut merge_block);
        let _ = merge_block(newest);
        self.merged_len = self.len;
    }

    /// Moves the live lanes together, so that every block but the last is full.
    pub fn pack(&mut self) {
        let mut target = Block::default();
        (self.len, self.untimed, self.sleepers) = (0, 0, Sleepers::default());
        let count = self.blocks.len();
        for _ in 0..count {
            let Some(mut source) = self.blocks.pop_front() else { break };
            for lane in source.in_order(source.alive()) {
                if target.vacancy().1 == 0 {
                    self.blocks.push_back(std::mem::take(&mut target));
                }
                target.adopt(&mut source, lane);
            }
        }
        self.blocks.push_back(target);
        for (place, block) in self.blocks.iter().enumerate() {
            self.len += block.len();
            self.sleepers.note(place, block.listens());
        }
        if self.blocks.capacity() > 8 * self.blocks.len() + 8 {
            self.blocks.shrink_to(2 * self.blocks.len());
        }
    }
}
