//! The earliest time that a future output may carry, for a later operator's clock.
//!
//! Events pay nothing for this. A scan ranks the partitions by their oldest run. Runs only leave that ranking, and
//! newer ones are no older than the scan, so the next scan is due only once every ranked partition has changed.

use super::index::Slot;
use super::partition::Partition;
use super::{Carries, Core, Engine, Pattern, PlanKind, Spans, TickOf};
use crate::plan::Plan;
use crate::time::{Tick, Time};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;

/// How many entries without runs each query, and each partition found, pays to have scanned.
const ALLOWANCE: usize = 8;

#[derive(Clone, Default)]
pub struct Floor<T: Ord> {
    ranking: BinaryHeap<Reverse<(T, Slot)>>,
    scanned_at: T,
    debt: usize,
    /// The last answer.
    reached: T,
}

impl<T: Tick> Floor<T> {
    /// Drops the ranking, whose slots no longer hold.
    pub fn forget(&mut self) {
        *self = Self { reached: self.reached, scanned_at: self.reached, ..Self::default() };
    }

    #[inline(always)]
    pub fn is_in_debt(&self) -> bool {
        self.debt > 0
    }

    pub fn forgive_debt(&mut self) {
        self.debt = 0;
    }
}

impl<P: Pattern> Engine<P> {
    /// See [`Operator::IS_PROMPT`](crate::Operator::IS_PROMPT).
    pub const IS_PROMPT: bool = P::RULES.is_timed()
        && P::RULES.can_look_ahead
        && !P::RULES.needs_timers()
        && (matches!(P::Plan::KIND, PlanKind::Automaton) || P::RULES.match_ends_all() && !P::RULES.reports_endings())
        && matches!(P::RULES.carries, Carries::Now);

    /// See [`Operator::output_floor`](crate::Operator::output_floor).
    #[inline]
    pub fn output_floor(&mut self) -> Option<P::Time> {
        let now = self.core.clock.now()?;
        if P::RULES.carries == Carries::Now {
            return Some(now);
        }
        let mut floor = self.core.oldest_carried();
        if P::RULES.has_within && !P::RULES.is_greedy {
            floor = floor.max(self.core.clock.tick().minus(self.core.workshop.spans.within));
        }
        self.core.floor.reached = self.core.floor.reached.max(floor);
        P::Time::from_tick(self.core.floor.reached)
    }
}

impl<P: Pattern> Core<P> {
    fn oldest_carried(&mut self) -> TickOf<P> {
        let (floor, entries, now) = (&mut self.floor, &self.table.entries, self.clock.tick());
        let oldest_in = |slot: Slot| oldest_carried(&entries[slot].value, &self.workshop.spans, now);
        while let Some(&Reverse((ranked, slot))) = floor.ranking.peek() {
            let oldest = oldest_in(slot);
            if oldest <= ranked {
                return ranked;
            }
            floor.ranking.pop();
            if oldest < floor.scanned_at {
                floor.ranking.push(Reverse((oldest, slot)));
            }
        }
        floor.debt = floor.debt.saturating_sub(ALLOWANCE);
        if floor.debt == 0 && floor.scanned_at < now {
            let ranks = (0..entries.len()).map(|slot| Reverse((oldest_in(slot), slot)));
            floor.ranking.extend(ranks.filter(|rank| rank.0.0 < now));
            floor.debt = entries.len().saturating_sub(ALLOWANCE * floor.ranking.len());
            floor.scanned_at = now;
        }
        floor.ranking.peek().map_or(floor.scanned_at, |rank| rank.0.0)
    }
}

fn oldest_carried<P: Pattern>(partition: &Partition<P>, spans: &Spans<TickOf<P>>, now: TickOf<P>) -> TickOf<P> {
    let mut oldest = now;
    let _ = P::Plan::visit(&partition.runs, |run| {
        if P::started_at(run.rows, run.lane) >= oldest {
            return ControlFlow::Break(());
        }
        if !run.has_lapsed(spans, now) {
            oldest = oldest.min(P::carried_time(run.rows, run.lane));
        }
        ControlFlow::Continue(())
    });
    oldest
}
