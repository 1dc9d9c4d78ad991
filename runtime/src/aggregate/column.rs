//! One aggregator's state for each of a block's lanes, and the ways to update it.
//!
//! Generated code lists a matcher's columns once, to an [`Update`]. The plans that keep runs apart use one lane.

use super::Aggregate;
use crate::engine::Label;
use crate::plan::{Mask, lanes_of};
use std::hint::select_unpredictable;

/// An aggregator's state in `N` lanes.
#[derive(Clone)]
pub struct Column<A, const N: usize>(pub [A; N]);

impl<A: Default, const N: usize> Default for Column<A, N> {
    #[inline(always)]
    fn default() -> Self {
        Self(std::array::from_fn(|_| A::default()))
    }
}

/// Which of a run's events an aggregator covers.
#[derive(Clone, Copy)]
pub enum Cover {
    /// The first.
    Start,
    /// All.
    Every,
    /// Those taken as this predicate.
    Label(Label),
}

/// Adds the current event to some lanes of each column.
pub trait Update {
    /// `needs_reset` is false for an aggregator that is always overwritten before it is read. `value` is `None` if the
    /// event's variant lacks the attribute.
    fn apply<T: ?Sized, A: Aggregate<T>, const N: usize>(
        &self,
        column: &mut Column<A, N>,
        cover: Cover,
        needs_reset: bool,
        value: Option<&T>,
    );
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn change_if<T: ?Sized, A: Aggregate<T>>(condition: bool, state: &mut A, change: impl FnOnce(&mut A)) {
    if A::SPECULATIVE {
        let mut changed = state.clone();
        change(&mut changed);
        *state = select_unpredictable(condition, changed, state.clone());
    } else if condition {
        change(state);
    }
}

/// Updates one lane.
pub struct OneLane {
    pub(crate) lane: usize,
    /// Whether the event starts the lane's run.
    pub(crate) is_fresh: bool,
    /// Whether the run takes the event at all.
    pub(crate) takes: bool,
    pub(crate) label: Label,
}

impl OneLane {
    #[inline(always)]
    pub(crate) fn starting(lane: usize, label: Label) -> Self {
        Self { lane, is_fresh: true, takes: true, label }
    }
}

impl Update for OneLane {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn apply<T: ?Sized, A: Aggregate<T>, const N: usize>(
        &self,
        column: &mut Column<A, N>,
        cover: Cover,
        needs_reset: bool,
        value: Option<&T>,
    ) {
        let state = &mut column.0[self.lane % N];
        if needs_reset {
            change_if(self.is_fresh, state, A::reset);
        }
        let is_covered = match cover {
            Cover::Start => self.is_fresh,
            Cover::Every => self.takes,
            Cover::Label(label) => self.takes & (label == self.label),
        };
        if let Some(value) = value {
            change_if(is_covered, state, |state| state.add(value));
        }
    }
}

/// Updates the lanes that took the event.
pub struct ManyLanes<'a, M> {
    /// The lanes that took it.
    pub taken: M,
    /// Whether all the others are dead, so that they may be updated too.
    pub others_are_dead: bool,
    /// The lanes that took it as each predicate.
    pub by_label: &'a [M],
}

impl<M: Mask> Update for ManyLanes<'_, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn apply<T: ?Sized, A: Aggregate<T>, const N: usize>(
        &self,
        column: &mut Column<A, N>,
        cover: Cover,
        _: bool,
        value: Option<&T>,
    ) {
        let Some(value) = value else { return };
        let (lanes, is_everyone) = match cover {
            Cover::Start => return,
            Cover::Every => (self.taken, self.others_are_dead),
            Cover::Label(label) => (self.by_label[usize::from(label)], false),
        };
        if A::SPECULATIVE && size_of::<A>() <= 8 {
            for (lane, state) in column.0.iter_mut().enumerate() {
                change_if(is_everyone | lanes.has(lane), state, |state| state.add(value));
            }
        } else {
            lanes_of(lanes).for_each(|lane| column.0[lane % N].add(value));
        }
    }
}
