//! The path of one event: its time, the deadlines that it passes, its partition, and the step.

use super::upkeep::REVIEW_EVERY;
use super::{Clocked, Core, Parts};
use crate::Sink;
use crate::kernel::{Arrival, Events, Item, Settings, TickOf};
use crate::keyed::{KeyHash, Slot};
use crate::processor::seldom;
use crate::store::Store;
use crate::time::Timing;

/// Stands for no partition. An `Option` would cost each event a test besides the table's own.
const NO_SLOT: Slot = Slot::MAX;

pub(super) type TimingOf<'t, 'a, K> = Timing<'t, <K as Events>::Input<'a>, <K as Events>::Time>;

#[inline]
pub(super) fn time_of<K: Clocked>(params: &K::Params, input: impl Item<K>) -> Option<K::Time> {
    let mut time = None;
    input.with_event(params, Some(&mut time), |_| ());
    time
}

impl<K: Clocked> Core<K> {
    /// Takes an event. What goes wrong is left in `errors`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take(
        &mut self,
        settings: &Settings<K>,
        input: impl Item<K>,
        timing: TimingOf<'_, '_, K>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        input.with_event(
            &settings.params,
            None,
            #[inline(always)]
            |event| {
                self.state.position += 1;
                if self.state.position.is_multiple_of(REVIEW_EVERY) {
                    self.review(settings);
                }
                if K::HAS_OWN_CLOCKS {
                    return self.take_by_own_clock(settings, event, timing, sink);
                }
                let Some(tick) = self.move_clock(settings, &event, timing, sink) else { return };
                if Self::is_relevant(settings, &event) {
                    self.deliver(settings, (Some(input), event), tick, sink);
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
        timing: TimingOf<'_, '_, K>,
        sink: &mut dyn Sink<K::Output>,
    ) -> Option<TickOf<K>> {
        let tick = timing.tick(K::tick(event));
        if K::PROFILE.unit.is_none() {
            return Some(tick);
        }
        let now = match self.state.clock.try_admit(tick) {
            Some(now) => now,
            None if self.admit(settings, timing.copied(), tick) => self.state.clock.working_now(),
            None => return None,
        };
        if K::PROFILE.has_deadlines && self.deadlines.first() < now {
            self.meet_deadlines(settings, now, sink);
        }
        Some(now)
    }

    #[cold]
    #[inline(never)]
    fn admit(&mut self, settings: &Settings<K>, timing: TimingOf<'_, '_, K>, tick: TickOf<K>) -> bool {
        let admitted =
            timing.admit(|next| time_of::<K>(&settings.params, next), &mut self.state.clock, &self.jump_limit, tick);
        admitted.map_err(|refusal| self.errors.refuse(refusal)).is_ok()
    }

    #[inline(always)]
    pub fn is_relevant(settings: &Settings<K>, event: &K::Event<'_>) -> bool {
        K::has_key_value(event) & K::is_relevant(&settings.params, event)
    }

    #[inline(always)]
    pub fn hash(&self, event: &K::Event<'_>) -> KeyHash {
        if K::PROFILE.is_keyed {
            self.state.table.hash(
                #[inline(always)]
                |hasher| K::hash_key(event, hasher),
            )
        } else {
            1
        }
    }

    /// The slot that nearly always has the key, if any has.
    #[inline(always)]
    fn likely(&self, hash: KeyHash) -> Slot {
        if K::PROFILE.is_keyed { self.state.table.likely(hash) } else { usize::from(self.state.table.is_empty()) }
    }

    #[inline]
    pub fn find(&self, hash: KeyHash, event: &K::Event<'_>) -> Option<Slot> {
        self.state.table.find_entry(hash, |entry| K::has_key(event, &entry.key, &entry.value.digests))
    }

    #[inline(always)]
    pub fn has_hints(&self) -> bool {
        K::PROFILE.is_keyed && self.state.table.hints.are_on()
    }

    #[inline(always)]
    fn place(&self, event: &K::Event<'_>) -> usize {
        self.state.table.hints.place(
            #[inline(always)]
            |hasher| K::hint_key(event, hasher),
        )
    }

    #[inline(always)]
    pub fn hinted(&self, event: &K::Event<'_>) -> Slot {
        self.state.table.hints.get(self.place(event))
    }

    #[inline(always)]
    pub fn hint(&mut self, event: &K::Event<'_>, slot: Slot) {
        if self.has_hints() {
            let place = self.place(event);
            self.state.table.hints.set(place, slot);
        }
    }

    /// Whether a slot, which is occupied or past the last, has the event's key.
    #[inline(always)]
    pub fn is_at(&self, slot: Slot, event: &K::Event<'_>) -> bool {
        self.state.table.get(slot).is_some_and(
            #[inline(always)]
            |entry| K::has_key(event, &entry.key, &entry.value.digests),
        )
    }

    /// Finds the event's partition in the index, or makes it if the event needs one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn look_up(&mut self, settings: &Settings<K>, viewed: Viewed<'_, K, impl Item<K>>, tick: TickOf<K>) -> Slot {
        let (event, hash) = (&viewed.1, self.hash(&viewed.1));
        let likely = self.likely(hash);
        if !self.has_hints() && self.is_at(likely, event) {
            return likely;
        } else if !(self.state.table.may_have(hash, likely) | K::opens(&settings.params, event)) {
            return NO_SLOT;
        }
        let locate = move |event: K::Event<'_>| {
            let opens = K::opens(&settings.params, &event);
            let slot =
                self.find(hash, &event).or_else(|| opens.then(|| self.evict_and_open(settings, event, hash, tick))?);
            slot.inspect(|&slot| self.hint(&event, slot)).unwrap_or(NO_SLOT)
        };
        aside::<K, _>(&settings.params, viewed, locate).unwrap_or(NO_SLOT)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deliver(
        &mut self,
        settings: &Settings<K>,
        viewed: Viewed<'_, K, impl Item<K>>,
        tick: TickOf<K>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        let slot = if K::PROFILE.is_keyed {
            let hinted = if self.has_hints() { self.hinted(&viewed.1) } else { NO_SLOT };
            if self.is_at(hinted, &viewed.1) { hinted } else { self.look_up(settings, viewed, tick) }
        } else if self.state.table.is_empty() && self.look_up(settings, viewed, tick) == NO_SLOT {
            return;
        } else {
            0
        };
        if slot >= self.state.table.slots() {
            return;
        }
        self.step(settings, slot, viewed, self.state.position, tick, sink);
        self.recount(settings, slot, tick);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn step(
        &mut self,
        settings: &Settings<K>,
        slot: Slot,
        viewed: Viewed<'_, K, impl Item<K>>,
        position: u64,
        tick: TickOf<K>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        if !self.try_step(settings, slot, viewed.1, position, tick, sink, false) {
            let (core, sink) = (&mut *self, &mut *sink);
            aside::<K, _>(&settings.params, viewed, move |event| {
                core.try_step(settings, slot, event, position, tick, sink, true)
            });
        }
        self.limit_bytes(settings, tick, sink);
    }

    /// Returns false, with nothing changed, if the store's usual way will not do. `is_sure` takes the other.
    #[inline(always)]
    #[expect(clippy::too_many_arguments)]
    fn try_step(
        &mut self,
        settings: &Settings<K>,
        slot: Slot,
        event: K::Event<'_>,
        position: u64,
        tick: TickOf<K>,
        sink: &mut dyn Sink<K::Output>,
        is_sure: bool,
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
                let now = Arrival::new(event, position, tick);
                if is_sure || !store.try_step(&mut cx, memory, head, &now) {
                    // Windows must not see the event twice.
                    if !is_sure && size_of::<K::Windows>() == 0 {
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
fn aside<K: Clocked, R>(
    params: &K::Params,
    (input, event): Viewed<'_, K, impl Item<K>>,
    work: impl FnOnce(K::Event<'_>) -> R,
) -> Option<R> {
    #[inline(never)]
    fn call<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    seldom();
    match input {
        Some(input) if K::PROFILE.can_peek => call(move || input.with_event(params, None, work)),
        _ => Some(call(move || work(event))),
    }
}
