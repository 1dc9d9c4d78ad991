//! What a matcher's `Operator` methods do.

use super::event::time_of;
use super::feed::share_clock;
use super::{Clocked, Core, Driver, Parts};
use crate::kernel::{Inputs, Runs, TickOf, trace};
use crate::processor::prefetch_beyond;
use crate::store::Store;
use crate::time::{JumpLimit, Tick, Time, Timing};
use crate::{Error, Operator, Sink};
use std::hash::Hasher;

impl<K: Clocked> Operator for Driver<K> {
    type Input<'a> = K::Input<'a>;
    type Output = K::Output;
    type Time = K::Time;
    const UNIT: Option<crate::time::Unit> = K::PROFILE.unit;
    const TAKES_ANY_ORDER: bool = true;
    const CLOCK_PER_KEY: bool = K::HAS_OWN_CLOCKS;

    #[inline(always)]
    fn push_to(&mut self, event: &K::Input<'_>, sink: &mut impl Sink<K::Output>) -> Result<(), Error> {
        prefetch_beyond(event);
        self.core.take(&self.settings, event, Timing::Alone, sink);
        self.core.errors.result(1)
    }

    #[inline(always)]
    fn push_before<'a>(
        &mut self,
        event: &K::Input<'a>,
        following: &[&K::Input<'a>],
        sink: &mut impl Sink<K::Output>,
    ) -> Result<(), Error> {
        prefetch_beyond(event);
        self.core.take(&self.settings, event, Timing::Before(following), sink);
        self.core.errors.result(1)
    }

    #[inline(always)]
    fn push_at(&mut self, event: &K::Input<'_>, tick: TickOf<K>, sink: &mut impl Sink<K::Output>) -> Result<(), Error> {
        self.core.take(&self.settings, event, Timing::At(tick), sink);
        self.core.errors.result(1)
    }

    fn push_all_to(&mut self, events: &[K::Input<'_>], sink: &mut impl Sink<K::Output>) -> Result<usize, Error> {
        self.push_batch(Inputs(events), sink)
    }

    #[inline]
    fn advance_clock_to(&mut self, time: K::Time, sink: &mut impl Sink<K::Output>) -> Result<(), Error> {
        let Self { settings, core, .. } = self;
        let (tick, quiet_after) = (time.to_tick(), core.quiet_after(settings));
        let now = core.state.clock.try_admit(tick).unwrap_or_else(|| core.state.clock.advance(tick, &core.jump_limit));
        if K::PROFILE.has_deadlines {
            core.meet_deadlines(settings, now, sink);
        }
        core.count_lapsed(settings, now);
        core.note_quiet(settings, quiet_after, now);
        core.errors.result(0)
    }

    #[inline]
    fn punctuate_to(&mut self, sink: &mut impl Sink<K::Output>) -> Result<(), Error> {
        let result = if K::PROFILE.finishes_on_punctuation { self.finish_all(sink) } else { Ok(()) };
        sink.emit_punctuation();
        result
    }

    fn finish_to(&mut self, sink: &mut impl Sink<K::Output>) -> Result<(), Error> {
        self.finish_all(sink)
    }

    fn next_deadline(&self) -> Option<K::Time> {
        let quiet_after =
            if self.core.state.table.is_empty() { Tick::MAX } else { self.core.quiet_after(&self.settings) };
        let lapse = self.core.census.as_ref().map_or(Tick::MAX, |census| census.ends.first());
        let last_instant = Some(self.core.first_needed_deadline(&self.settings).min(quiet_after).min(lapse))
            .filter(|&tick| tick != Tick::MAX)?;
        self.core.state.clock.time_at(last_instant.plus(Tick::ONE))
    }

    #[inline]
    fn time_of(&self, event: &K::Input<'_>) -> Option<K::Time> {
        time_of::<K>(&self.settings.params, event)
    }

    #[inline]
    fn now(&self) -> Option<K::Time> {
        self.core.state.clock.now()
    }

    #[inline]
    fn max_output_age(&self) -> u128 {
        K::max_output_age(&self.settings.spans)
    }

    fn count_runs(&mut self) {
        self.core.take_census(&self.settings);
    }

    fn run_count(&self) -> usize {
        self.core.census.as_ref().map_or_else(|| self.stats().runs, |census| census.total)
    }

    fn jump_limit(&self) -> JumpLimit<K::Time> {
        self.core.jump_limit
    }

    fn shares_clock(&self, event: &K::Input<'_>, other: &K::Input<'_>) -> bool {
        share_clock::<K>(&self.settings.params, event, other)
    }

    fn hash_clock(&self, event: &K::Input<'_>, hasher: &mut impl Hasher) {
        if K::HAS_OWN_CLOCKS {
            self.hash_key(event, hasher);
        }
    }
}

impl<K: Clocked> Driver<K> {
    #[inline]
    pub fn hash_key(&self, event: &K::Input<'_>, hasher: &mut impl Hasher) {
        K::with_event(&self.settings.params, event, None, |event| K::hash_key(&event, hasher));
    }

    /// Reports what the partitions held back, in order of their oldest starts, and forgets them.
    fn finish_all(&mut self, sink: &mut dyn Sink<K::Output>) -> Result<(), Error> {
        let Self { settings, core, .. } = self;
        if K::PROFILE.has_final_outputs || trace::is_on::<K>() {
            let now = core.state.clock.working_now();
            let start = |slot| Some((core.oldest_start(settings, slot, core.own_tick(slot, now))?, slot));
            let mut live: Vec<_> = core.state.table.occupied().filter_map(start).collect();
            live.sort_unstable();
            for (_, slot) in live {
                let tick = core.own_tick(slot, now);
                let Parts { mut cx, store, partition } = core.parts(settings, slot, tick, sink);
                let _partition = trace::enter::<K>(cx.key);
                K::finish(&mut cx, &mut partition.memory, &mut Runs::from(store.export(slot, &partition.head)));
            }
        }
        core.forget_all(settings);
        core.errors.result(0)
    }
}

impl<K: Clocked> Core<K> {
    fn forget_all(&mut self, settings: &crate::kernel::Settings<K>) {
        // A punctuation may come after every event, so a small table keeps its buffers. Clocks stay in any case.
        let is_small = self.state.table.slots() <= 64;
        for slot in 0..if is_small || K::HAS_OWN_CLOCKS { self.state.table.slots() } else { 0 } {
            let mut clock = self.state.table[slot].value.clock;
            K::own_clock(&mut clock).into_iter().for_each(|own| own.due = Tick::MAX);
            self.reset(settings, slot);
            self.state.table[slot].value.clock = clock;
        }
        if !is_small && !K::HAS_OWN_CLOCKS {
            self.state.table.compact(|_, _| false);
            self.forget_slots(settings);
        }
        self.deadlines.clear();
        self.upkeep.ends = None;
        self.note_quiet(settings, Tick::MAX, Tick::ZERO);
    }
}
