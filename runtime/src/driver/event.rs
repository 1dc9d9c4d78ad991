//! The path of one event: its time, the deadlines that it passes, its partition, and the step.

use super::upkeep::REVIEW_EVERY;
use super::{Clocked, Core, Parts};
use crate::kernel::{Arrival, Settings, TickOf};
use crate::keyed::{KeyHash, Slot};
use crate::processor::seldom;
use crate::store::Store;
use crate::time::{ClockState, JumpLimit, Time};
use crate::{Error, Sink};

/// What is known of an event's time.
pub(super) enum Timing<'t, 'a, K: Clocked> {
    /// Only what the event says.
    Alone,
    /// That, and what these later events say.
    Before(&'t [&'t K::Input<'a>]),
    /// An earlier stage vouches for this instant.
    At(TickOf<K>),
}

impl<K: Clocked> Timing<'_, '_, K> {
    #[inline(always)]
    pub fn tick(&self, event: &K::Event<'_>) -> TickOf<K> {
        if let Self::At(tick) = *self { tick } else { K::tick(event) }
    }

    /// Moves a clock to a time that needs a closer look.
    #[cold]
    pub fn admit(
        self,
        params: &K::Params,
        clock: &mut ClockState<K::Time>,
        limit: &JumpLimit<K::Time>,
        tick: TickOf<K>,
    ) -> Result<TickOf<K>, Error> {
        match self {
            Self::Alone => clock.admit(tick, limit, None),
            Self::Before(following) => {
                let mut ticks = following.iter().filter_map(|input| time_of::<K>(params, input)).map(Time::to_tick);
                clock.admit(tick, limit, Some(&mut ticks))
            }
            Self::At(_) => Ok(clock.follow(tick, limit)),
        }
    }
}

#[inline]
pub(super) fn time_of<K: Clocked>(params: &K::Params, input: &K::Input<'_>) -> Option<K::Time> {
    let mut time = None;
    K::with_event(params, input, Some(&mut time), |_| ());
    time
}

impl<K: Clocked> Core<K> {
    /// Takes an event. What goes wrong is left in `errors`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take(
        &mut self,
        settings: &Settings<K>,
        input: &K::Input<'_>,
        timing: Timing<'_, '_, K>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        K::with_event(
            &settings.params,
            input,
            None,
            #[inline(always)]
            |event| {
                self.state.position += 1;
                if self.state.position % REVIEW_EVERY == 0 {
                    self.review(settings);
                }
                if K::HAS_OWN_CLOCKS {
                    return self.take_by_own_clock(settings, event, timing, sink);
                }
                let Some(tick) = self.move_clock(settings, &event, timing, sink) else { return };
                if Self::is_relevant(settings, &event) {
                    self.deliver(settings, event, self.hash(&event), self.state.position, tick, sink);
                }
            },
        );
    }

    /// Gives the event's working tick, unless it is refused.
    #[inline(always)]
    fn move_clock(
        &mut self,
        settings: &Settings<K>,
        event: &K::Event<'_>,
        timing: Timing<'_, '_, K>,
        sink: &mut dyn Sink<K::Output>,
    ) -> Option<TickOf<K>> {
        let tick = timing.tick(event);
        if K::PROFILE.unit.is_none() {
            return Some(tick);
        }
        let now = self.state.clock.try_admit(tick).or_else(|| self.admit(settings, timing, tick))?;
        if K::PROFILE.has_deadlines && self.deadlines.first() < now {
            self.meet_deadlines(settings, now, sink);
        }
        Some(now)
    }

    #[cold]
    #[inline(never)]
    fn admit(&mut self, settings: &Settings<K>, timing: Timing<'_, '_, K>, tick: TickOf<K>) -> Option<TickOf<K>> {
        let admitted = timing.admit(&settings.params, &mut self.state.clock, &self.jump_limit, tick);
        admitted.map_err(|refusal| self.errors.refuse(refusal)).ok()
    }

    #[inline(always)]
    pub fn is_relevant(settings: &Settings<K>, event: &K::Event<'_>) -> bool {
        K::has_key_value(event) & K::is_relevant(&settings.params, event)
    }

    #[inline(always)]
    pub fn hash(&self, event: &K::Event<'_>) -> KeyHash {
        if K::PROFILE.is_keyed { self.state.table.hash(|hasher| K::hash_key(event, hasher)) } else { 1 }
    }

    #[inline(always)]
    pub fn find(&self, hash: KeyHash, event: &K::Event<'_>) -> Option<Slot> {
        if K::PROFILE.is_keyed {
            let event = *event;
            self.state.table.find(
                hash,
                #[inline(always)]
                move |key| K::has_key(&event, key),
            )
        } else {
            (!self.state.table.is_empty()).then_some(0)
        }
    }

    /// Steps the event's partition, after making it if the event needs one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn deliver(
        &mut self,
        settings: &Settings<K>,
        event: K::Event<'_>,
        hash: KeyHash,
        position: u64,
        tick: TickOf<K>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        let slot = match self.find(hash, &event) {
            Some(slot) => slot,
            None if K::opens(&settings.params, &event) => {
                seldom();
                let Some(slot) = self.open(settings, event, hash, tick) else { return };
                slot
            }
            None => return,
        };
        self.step(settings, slot, event, position, tick, sink);
        self.recount(settings, slot, tick);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn step(
        &mut self,
        settings: &Settings<K>,
        slot: Slot,
        event: K::Event<'_>,
        position: u64,
        tick: TickOf<K>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        let Parts { mut cx, store, partition } = self.parts(settings, slot, tick, sink);
        let (head, memory) = (&mut partition.head, &mut partition.memory);
        K::with_windows(
            settings,
            &mut partition.windows,
            event,
            tick,
            #[inline(always)]
            |event| {
                let now = Arrival::new(event, position, tick);
                store.step(&mut cx, memory, head, &now);
                K::remember(memory, &now);
            },
        );
    }
}
