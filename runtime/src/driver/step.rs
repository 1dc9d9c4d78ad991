//! Has the store step a partition: in its usual way, or else out of line in the way that always does.

use super::{Clocked, Core, Parts};
use crate::Sink;
use crate::kernel::{Arrival, Class, Events, Item, Settings, TickOf};
use crate::keyed::Slot;
use crate::processor::{out_of_line, seldom};
use crate::store::Store;

/// Where and when an event is stepped.
#[derive(Clone, Copy)]
pub(super) struct Turn<T> {
    pub slot: Slot,
    pub position: u64,
    pub tick: T,
}

impl<K: Clocked> Core<K> {
    /// Steps a partition with the latest event, in a call that may use vector instructions if the store does.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn step(
        &mut self,
        settings: &Settings<K>,
        slot: Slot,
        viewed: Viewed<'_, K, impl Item<K>>,
        tick: TickOf<K>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        match (settings.vectors, viewed.0.filter(|_| K::PROFILE.can_peek)) {
            _ if !Self::USES_VECTORS => self.step_latest(settings, slot, viewed, tick, sink),
            // Reading the event afresh costs less than passing its attributes.
            (Some(vectors), Some(input)) => vectors.call(
                (self, settings, slot, input, tick, sink),
                #[inline(always)]
                |(core, settings, slot, input, tick, sink)| {
                    input.with_event(
                        &settings.params,
                        None,
                        #[inline(always)]
                        |event| core.step_latest(settings, slot, (Some(input), event), tick, sink),
                    );
                },
            ),
            (Some(vectors), None) => vectors.run(
                #[inline(always)]
                move || self.step_latest(settings, slot, viewed, tick, sink),
            ),
            (None, _) => {
                self.step_aside(settings, Turn { slot, position: self.state.position, tick }, viewed, sink);
                self.limit_bytes(settings, tick, sink);
            }
        }
    }

    #[inline(always)]
    fn step_latest(
        &mut self,
        settings: &Settings<K>,
        slot: Slot,
        viewed: Viewed<'_, K, impl Item<K>>,
        tick: TickOf<K>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        let turn = Turn { slot, position: self.state.position, tick };
        self.step_inline(settings, turn, viewed, K::class(&settings.params, &viewed.1), sink);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn step_inline(
        &mut self,
        settings: &Settings<K>,
        turn: Turn<TickOf<K>>,
        viewed: Viewed<'_, K, impl Item<K>>,
        class: Class,
        sink: &mut dyn Sink<K::Output>,
    ) {
        if !self.try_step(settings, turn, viewed.1, Some(class), sink) {
            self.step_aside(settings, turn, viewed, sink);
        }
        self.limit_bytes(settings, turn.tick, sink);
    }

    #[inline(always)]
    fn step_aside(
        &mut self,
        settings: &Settings<K>,
        turn: Turn<TickOf<K>>,
        viewed: Viewed<'_, K, impl Item<K>>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        aside::<K, _>(&settings.params, viewed, move |event| self.try_step(settings, turn, event, None, sink));
    }

    /// Returns false, with nothing changed, if the store's usual way will not do. With no class, it takes the other.
    #[inline(always)]
    fn try_step(
        &mut self,
        settings: &Settings<K>,
        Turn { slot, position, tick }: Turn<TickOf<K>>,
        event: K::Event<'_>,
        class: Option<Class>,
        sink: &mut dyn Sink<K::Output>,
    ) -> bool {
        let Parts { mut cx, store, partition } = self.parts(settings, slot, tick, sink);
        let (head, memory, mut is_done) = (&mut partition.head, &mut partition.memory, true);
        K::with_windows(
            settings,
            &mut partition.windows,
            event,
            tick,
            #[inline(always)]
            |event| {
                let mut now = Arrival::new(event, position, tick);
                now.class = class.unwrap_or(0);
                if class.is_none() || !store.try_step(&mut cx, memory, head, &now) {
                    // Windows must not see the event twice.
                    if class.is_some() && size_of::<K::Windows>() == 0 {
                        is_done = false;
                        return;
                    }
                    seldom();
                    store.step(&mut cx, memory, head, &now);
                }
                K::remember(memory, &now);
            },
        );
        is_done
    }
}

/// An event, and the input that it was read from, if that is at hand.
pub(super) type Viewed<'e, K, I> = (Option<I>, <K as Events>::Event<'e>);

/// Does rare work on an event, out of line. Where it can, it reads the event afresh, so that the usual path need not
/// keep all its attributes at hand.
#[inline(always)]
pub(super) fn aside<K: Clocked, R>(
    params: &K::Params,
    (input, event): Viewed<'_, K, impl Item<K>>,
    work: impl FnOnce(K::Event<'_>) -> R,
) -> Option<R> {
    seldom();
    match input {
        Some(input) if K::PROFILE.can_peek => out_of_line(move || input.with_event(params, None, work)),
        _ => Some(out_of_line(move || work(event))),
    }
}
