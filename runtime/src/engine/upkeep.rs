//! When idle and lapsed partitions are looked for and freed.

use super::limits::NO_LIMIT;
use super::{Core, Pattern, TickOf};
use crate::time::Tick;

/// After this many events or timers, a sample tells whether a sweep would pay.
const REVIEW_EVERY: u64 = 4096;

/// With no more entries than this, looking at all of them counts as constant time.
const TINY: usize = 64;

/// When to look for idle partitions. Nothing announces one, since that would cost every event.
#[derive(Clone, Copy, Default)]
pub struct Upkeep<T> {
    /// Where expiry is lazy: the time of the last event, unless all that it left has been cleared.
    pub last_event: Option<T>,
    /// Where expiry is lazy and the table large: when to take the next sample.
    pub review_at: Option<T>,
    /// Where expiry is lazy: up to when `advance_to` need not look for it, and the position at its last look.
    pub next_look: T,
    looked_at: u64,
    /// How many looks have followed events.
    looks: u64,
    /// A sample that misled is not believed again before this position.
    distrust_until: u64,
    /// The position at which to take the next sample.
    pub next_review: u64,
}

impl<P: Pattern> Core<P> {
    /// Counts something that, like an event, may have left a partition idle.
    #[inline(always)]
    pub(super) fn count_work(&mut self) {
        self.position += 1;
        if self.position >= self.upkeep.next_review {
            self.review();
        }
    }

    /// Makes time bring a review, so that a large table shrinks even if few events follow.
    #[inline]
    pub(super) fn watch_large_table(&mut self) {
        if const { P::RULES.expires_lazily() } && !self.table.is_small() && self.quiet_after() >= self.clock.tick() {
            let review_at = self.upkeep.review_at.get_or_insert(self.clock.tick().plus(self.workshop.spans.longest));
            self.wake_at = self.wake_at.min(*review_at);
        }
    }

    /// Once the clock is past this, everything that can lapse has.
    fn quiet_after(&self) -> TickOf<P> {
        self.upkeep.last_event.map_or(Tick::MAX, |tick| tick.plus(self.workshop.spans.longest))
    }

    /// The last instant before `advance_to` has something to clear that no timer announces.
    pub(super) fn lazy_deadline(&self) -> TickOf<P> {
        if !P::RULES.expires_lazily() || self.limits.max_partitions != NO_LIMIT {
            return Tick::MAX;
        }
        if self.table.entries.len() > TINY {
            return self.quiet_after();
        }
        self.table.entries.iter().map(|entry| entry.value.deadline(&self.workshop.spans)).min().unwrap_or(Tick::MAX)
    }

    #[inline(never)]
    pub(super) fn look_for_lapsed(&mut self, params: &P::Params) {
        let (now, shortest) = (self.clock.tick(), self.workshop.spans.shortest);
        if self.lazy_deadline() < now {
            self.clear_lapsed(params);
        }
        // A chain moves the clock for every event, and must not pay for a look each time.
        self.upkeep.looks += u64::from(std::mem::replace(&mut self.upkeep.looked_at, self.position) != self.position);
        let is_busy = self.upkeep.looks > TINY as u64;
        self.upkeep.next_look = now.plus(shortest).min(if is_busy { Tick::MAX } else { self.lazy_deadline() });
    }

    fn clear_lapsed(&mut self, params: &P::Params) {
        let until = self.clock.tick().minus(Tick::ONE);
        if self.table.entries.len() <= TINY {
            for entry in &mut self.table.entries {
                self.workshop.settle(params, &entry.key, &mut entry.value, until, &mut self.tentative);
            }
            return;
        }
        if self.table.is_small() {
            self.sweep(true);
        } else {
            self.upkeep.distrust_until = 0;
            self.review();
        }
        self.upkeep.last_event = None;
        self.upkeep.review_at = None;
    }

    /// Sweeps if a sample says that it pays. The sample moves on, so in time it clears every lapsed partition.
    #[cold]
    pub(super) fn review(&mut self) {
        self.upkeep.next_review = self.position + REVIEW_EVERY;
        if const { P::RULES.has_timer_per_event() } && self.timers.is_bloated(self.table.entries.len()) {
            self.renew_timers();
        }
        let (spans, now) = (&self.workshop.spans, self.clock.tick());
        if self.is_between_timers() {
            return;
        }
        let seems_idle = self.table.seems_idle(|key, partition| partition.clear_if_idle(key, spans, now));
        if seems_idle && !self.table.is_small() && self.position >= self.upkeep.distrust_until {
            let len = self.table.entries.len();
            self.sweep(true);
            if self.table.entries.len() == len {
                self.upkeep.distrust_until = self.position + len as u64;
            }
        }
    }

    /// Whether a partition may have lapsed that is still counted, because its timer is about to fire.
    fn is_between_timers(&self) -> bool {
        self.limits.max_partitions != NO_LIMIT && self.timers.first() < self.clock.tick()
    }

    pub(super) fn sweep(&mut self, may_shrink: bool) {
        let (spans, now) = (&self.workshop.spans, self.clock.tick());
        if let Some(kept) = self.table.sweep(may_shrink, |key, partition| partition.clear_if_idle(key, spans, now)) {
            if const { P::RULES.has_timer_per_event() } {
                self.renew_timers();
            } else if const { P::RULES.has_spans() }
                && (P::RULES.needs_timers() || self.limits.max_partitions != NO_LIMIT)
            {
                self.timers.follow(&kept);
            }
        }
    }
}
