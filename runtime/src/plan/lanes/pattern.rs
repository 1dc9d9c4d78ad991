//! What the macro generates for the lanes plan, and what that code hands back.

use crate::Error;
use crate::aggregate::Overflow;
use crate::engine::{Arrival, Context, Label, Pattern, Scope, StepId};
use crate::plan::Mask;

/// The generated steps of a matcher that uses [`Lanes`](super::Lanes).
pub trait LanesPattern: Pattern {
    /// A set of one block's lanes.
    type Mask: Mask;
    /// A mask for each state.
    type Masks: Copy + Default + AsRef<[Self::Mask]> + AsMut<[Self::Mask]>;

    /// The states: each a step, and the index of one of its passages. Those of one step stand together.
    const STATES: &'static [(StepId, u8)];

    /// Whether lanes are reused in a ring, and not as a stack.
    const IS_RING: bool;

    /// Gives the event to a block's runs. Returns the lanes that it completes.
    fn advance(
        masks: &mut Self::Masks,
        rows: &mut Self::Rows,
        cx: &mut Context<'_, Self>,
        now: &Arrival<'_, Self>,
    ) -> Self::Mask;

    /// Tries the event as a run's first.
    fn open(
        may_start: bool,
        scope: &Scope<'_, Self>,
        now: &Arrival<'_, Self>,
        rows: &Self::Rows,
    ) -> Opening<Self::Masks>;

    /// Exchanges the aggregates of two lanes.
    fn swap_lanes(rows: &mut Self::Rows, lane: usize, other_rows: &mut Self::Rows, other_lane: usize);
}

/// What an event does as a run's first.
pub struct Opening<Masks> {
    /// For each state, the first lane if the run enters it.
    pub enters: Masks,
    /// Whether it completes a match by itself.
    pub completes: bool,
    /// What it is taken as.
    pub label: Label,
}

/// Where a block's step notes the runs that overflow.
pub struct Overflows<'o>(&'o mut Option<Error>);

impl<'o> Overflows<'o> {
    /// Notes them in the call's first error.
    #[inline(always)]
    pub fn new(first: &'o mut Option<Error>) -> Self {
        Self(first)
    }

    /// [`Mask::filter`] for a condition that can overflow, which adds its lane to `failed`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn filter<M: Mask>(
        &mut self,
        lanes: M,
        failed: &mut M,
        condition: impl Fn(usize) -> Result<bool, Overflow>,
    ) -> M {
        lanes.filter(|lane| {
            condition(lane).unwrap_or_else(|overflow| {
                overflow.record(self.0);
                *failed |= M::lane_if(lane, true);
                false
            })
        })
    }
}
