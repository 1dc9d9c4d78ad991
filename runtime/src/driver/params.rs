//! Changes a live matcher's params, and with them its spans.

use super::{Clocked, Core, Driver, longest_span};
use crate::kernel::{Kernel, RunOf, Settings, TickOf};
use crate::store::Store;
use crate::time::Tick;

/// The runs, fit to go on under these spans. What would have ended before `now` under them ends at `now` instead, so
/// that no output lies in the past and a repeating silence has nothing to catch up on.
pub(super) fn retimed<K: Kernel>(spans: &K::Spans, mut runs: Vec<RunOf<K>>, now: TickOf<K>) -> Vec<RunOf<K>> {
    runs.retain_mut(|run| {
        let (mut due, end) = (TickOf::<K>::MAX, K::run_end(spans, &run.rest));
        K::deadlines(spans, run.open, &run.rest, |deadline| due = due.min(deadline));
        if due < now && due <= end {
            K::postpone(spans, &mut run.rest, now.minus(due), now);
        }
        due <= end || end >= now
    });
    runs
}

impl<K: Clocked> Driver<K> {
    #[track_caller]
    pub fn set_params(&mut self, params: K::Params) {
        let Self { settings, core, .. } = self;
        let spans = K::spans(&params);
        settings.revision += 1;
        if spans.as_ref() == settings.spans.as_ref() {
            return settings.params = params;
        }
        let shared = core.state.clock.working_now();
        for slot in 0..core.state.table.slots() {
            // What is over may still be stored, and a longer span must not bring it back.
            if core.is_idle(settings, slot, shared) {
                core.reset(settings, slot);
                continue;
            }
            let (now, store) = (core.own_tick(slot, shared), &mut core.state.store);
            let partition = &mut core.state.table[slot].value;
            K::lift_gate(&settings.spans, &mut partition.memory, now);
            let mut runs = store.export(slot, &partition.head);
            runs.retain(|run| K::run_end(&settings.spans, &run.rest) >= now);
            store.open(settings, slot, &mut partition.head);
            store.import(settings, slot, &mut partition.head, retimed::<K>(&spans, runs, now));
        }
        (settings.params, settings.spans) = (params, spans);
        core.jump_limit = core.jump_limit.with_longest_span(longest_span(settings).unwrap_or(Tick::ZERO));
        core.upkeep = Default::default();
        core.reschedule(settings);
    }
}

impl<K: Clocked> Core<K> {
    /// Works out every deadline afresh from the runs.
    pub(super) fn reschedule(&mut self, settings: &Settings<K>) {
        for slot in 0..if K::HAS_OWN_CLOCKS { self.state.table.slots() } else { 0 } {
            let due = self.first_deadline(settings, slot, self.own_tick(slot, self.state.clock.working_now()));
            K::own_clock(&mut self.state.table[slot].value.clock).into_iter().for_each(|own| own.due = due);
        }
        self.rebuild_deadlines(settings);
        if self.census.is_some() {
            self.take_census(settings);
        }
    }
}
