//! A block of lanes: a mask of the lanes in each state, and a column for each aggregate.

use super::LanesPattern;
use crate::engine::{Open, RunView, Spans, Tests, TickOf};
use crate::plan::simd::negative_differences;
use crate::plan::{Mask, lanes_of};
use crate::time::Tick;
use std::ops::ControlFlow;

/// Lanes are in order of age, from `head` on and round. A new run takes the lane after the youngest live one, so
/// lanes are reused in place whether runs die young (as from a stack) or of age (as from a ring).
pub struct Block<P: LanesPattern> {
    pub masks: P::Masks,
    head: u8,
    /// For a partition's newest block, whether it may have no lane for another run.
    pub is_full: bool,
    pub rows: P::Rows,
}

impl<P: LanesPattern> Default for Block<P> {
    fn default() -> Self {
        Self { masks: Default::default(), head: 0, is_full: false, rows: Default::default() }
    }
}

impl<P: LanesPattern> Clone for Block<P> {
    fn clone(&self) -> Self {
        Self { rows: self.rows.clone(), ..*self }
    }
}

impl<P: LanesPattern> Block<P> {
    pub const LANES: usize = P::Mask::LANES;

    /// Whether a partition never has a second start, and so needs one lane.
    pub const IS_SINGLE: bool = Self::LANES == 1;

    #[inline(always)]
    fn head(&self) -> usize {
        if P::IS_RING { usize::from(self.head) } else { 0 }
    }

    #[inline(always)]
    pub fn alive(&self) -> P::Mask {
        self.masks.as_ref().iter().fold(Mask::NONE, |alive, &mask| alive | mask)
    }

    /// The lanes whose output time can bring.
    #[inline(always)]
    pub fn waiting_for_time(&self) -> P::Mask {
        if P::RULES.reports_endings() {
            return self.alive();
        }
        let states = P::STATES.iter().zip(self.masks.as_ref());
        let silent = states.filter(|((_, passage), _)| P::PASSAGES[usize::from(*passage)].silence.is_some());
        silent.fold(Mask::NONE, |lanes, (_, &mask)| lanes | mask)
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        Into::<u32>::into(self.alive()).count_ones() as usize
    }

    #[inline(always)]
    pub fn remove(&mut self, lanes: P::Mask) {
        self.masks.as_mut().iter_mut().for_each(|mask| *mask &= !lanes);
    }

    #[inline(always)]
    pub fn clear_if(&mut self, condition: bool) {
        self.masks.as_mut().iter_mut().for_each(|mask| *mask = mask.only_if(!condition));
    }

    /// The lanes, oldest first.
    #[inline(always)]
    pub fn in_order(&self, lanes: P::Mask) -> impl Iterator<Item = usize> + use<P> {
        let head = self.head();
        lanes_of(lanes.rotated(head)).map(move |age| (age + head) % Self::LANES)
    }

    /// The oldest of the lanes; any lane, if there is none.
    #[inline(always)]
    pub fn oldest_of(&self, lanes: P::Mask) -> usize {
        let by_age: u32 = lanes.rotated(self.head()).into();
        ((by_age | 1 << (Self::LANES - 1)).trailing_zeros() as usize + self.head()) % Self::LANES
    }

    /// The lane after the youngest live one, and how many lanes from there on are free.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn vacancy(&mut self) -> (usize, usize) {
        self.vacancy_after(self.alive())
    }

    /// [`vacancy`](Block::vacancy), given the live lanes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn vacancy_after(&mut self, alive: P::Mask) -> (usize, usize) {
        if P::IS_RING {
            self.head = self.oldest_of(alive) as u8;
        }
        let by_age: u32 = alive.rotated(self.head()).into();
        let used = (u64::from(by_age) << 1 | 1).ilog2() as usize;
        ((self.head() + used) % Self::LANES, Self::LANES - used)
    }

    /// Drops the runs whose window ended before `now`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn drop_lapsed(&mut self, spans: &Spans<TickOf<P>>, now: TickOf<P>) {
        if const { P::RULES.has_max_gap } {
            self.remove(self.older_than(spans.max_gap, now, |lane| P::stepped_at(&self.rows, lane)));
        }
        if const { P::RULES.has_within } {
            self.remove(self.older_than(spans.within, now, |lane| P::started_at(&self.rows, lane)));
        }
    }

    /// The lanes whose tick is more than `span` before `now`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn older_than(&self, span: TickOf<P>, now: TickOf<P>, tick_of: impl Fn(usize) -> TickOf<P>) -> P::Mask {
        let greatest_age: u128 = now.minus(P::started_at(&self.rows, self.head())).into();
        if Self::IS_SINGLE || greatest_age | span.into() > i64::MAX as u128 {
            let cutoff = now.minus(span);
            return (0..Self::LANES)
                .fold(Mask::NONE, |lanes, lane| lanes | Mask::lane_if(lane, tick_of(lane) < cutoff));
        }
        // Baseline x86-64 cannot compare 64-bit lanes, but it can subtract them.
        let low = |tick: TickOf<P>| Into::<u128>::into(tick) as u64;
        let mut bits = 0;
        for first in (0..Self::LANES).step_by(8) {
            let mut ticks = [0; 8];
            for (offset, tick) in ticks.iter_mut().enumerate() {
                *tick = low(tick_of(first + offset));
            }
            bits |= u32::from(negative_differences(ticks, low(now).wrapping_sub(low(span)))) << first;
        }
        Mask::from_bits(bits)
    }

    /// Moves a run to the lane after the youngest here, which must be free.
    pub fn adopt(&mut self, from: &mut Self, lane: usize) {
        let (vacant, _) = self.vacancy();
        P::swap_lanes(&mut self.rows, vacant, &mut from.rows, lane);
        for (mask, old) in self.masks.as_mut().iter_mut().zip(from.masks.as_ref()) {
            *mask |= Mask::lane_if(vacant, old.has(lane));
        }
        from.remove(Mask::lane_if(lane, true));
    }

    /// The tests that can affect some run.
    pub fn listens(&self) -> Tests {
        let occupied = P::STATES.iter().zip(self.masks.as_ref()).filter(|(_, mask)| **mask != Mask::NONE);
        occupied.fold(0, |listens, ((step, _), _)| listens | P::STEPS[usize::from(*step)].listens)
    }

    /// Shows the lane's run at each step where it stands.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn visit_lane<B>(
        &self,
        lane: usize,
        visit: &mut impl FnMut(RunView<'_, P>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut open: Open = 0;
        for (index, (&(step, passage), mask)) in P::STATES.iter().zip(self.masks.as_ref()).enumerate() {
            open |= Open::from(mask.has(lane)) << passage;
            if open != 0 && P::STATES.get(index + 1).is_none_or(|next| next.0 != step) {
                visit(RunView { step, open: std::mem::take(&mut open), rows: &self.rows, lane })?;
            }
        }
        ControlFlow::Continue(())
    }
}
