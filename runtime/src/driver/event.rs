//! The path of one event: its time, the deadlines that it passes, and its partition.

use super::step::{Viewed, aside};
use super::upkeep::REVIEW_EVERY;
use super::{Clocked, Core};
use crate::Sink;
use crate::kernel::{Events, Item, Settings, TickOf};
use crate::keyed::{KeyHash, Slot};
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
        let own = K::own_digests(event);
        self.state.table.find_entry(hash, |entry| K::has_key(event, &own, &entry.key, &entry.value.digests))
    }

    #[inline(always)]
    pub fn has_hints(&self) -> bool {
        K::PROFILE.is_keyed && self.state.table.hints.are_on()
    }

    #[inline(always)]
    fn place(&self, event: &K::Event<'_>, own: &K::Digests) -> usize {
        self.state.table.hints.place(
            #[inline(always)]
            |hasher| K::hint_key(event, own, hasher),
        )
    }

    #[inline(always)]
    pub fn hinted(&self, event: &K::Event<'_>, own: &K::Digests) -> Slot {
        self.state.table.hints.get(self.place(event, own))
    }

    #[inline(always)]
    pub fn hint(&mut self, event: &K::Event<'_>, slot: Slot) {
        if self.has_hints() {
            let place = self.place(event, &K::own_digests(event));
            self.state.table.hints.set(place, slot);
        }
    }

    /// Whether a slot, which is occupied or past the last, has the event's key.
    #[inline(always)]
    pub fn is_at(&self, slot: Slot, event: &K::Event<'_>, own: &K::Digests) -> bool {
        self.state.table.get(slot).is_some_and(
            #[inline(always)]
            |entry| K::has_key(event, own, &entry.key, &entry.value.digests),
        )
    }

    /// Finds the event's partition in the index, or makes it if the event needs one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn look_up(
        &mut self,
        settings: &Settings<K>,
        viewed: Viewed<'_, K, impl Item<K>>,
        own: &K::Digests,
        tick: TickOf<K>,
    ) -> Slot {
        let (event, hash) = (&viewed.1, self.hash(&viewed.1));
        let likely = self.likely(hash);
        if !self.has_hints() && self.is_at(likely, event, own) {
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

    /// The slot of the event's partition, or else one past the last.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slot_for(&mut self, settings: &Settings<K>, viewed: Viewed<'_, K, impl Item<K>>, tick: TickOf<K>) -> Slot {
        let own = &K::own_digests(&viewed.1);
        if !K::PROFILE.is_keyed {
            return if self.state.table.is_empty() { self.look_up(settings, viewed, own, tick) } else { 0 };
        }
        let hinted = if self.has_hints() { self.hinted(&viewed.1, own) } else { NO_SLOT };
        if self.is_at(hinted, &viewed.1, own) {
            return hinted;
        }
        self.look_up(settings, viewed, own, tick)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deliver(
        &mut self,
        settings: &Settings<K>,
        viewed: Viewed<'_, K, impl Item<K>>,
        tick: TickOf<K>,
        sink: &mut dyn Sink<K::Output>,
    ) {
        let slot = self.slot_for(settings, viewed, tick);
        if slot >= self.state.table.slots() {
            return;
        }
        self.step(settings, slot, viewed, tick, sink);
        self.recount(settings, slot, tick);
    }
}
