//! A batch of events, a block at a time. The events that are picked from it are stepped as single ones are.

use super::event::TimingOf;
use super::picks::{Pick, Picks};
use super::preload::{Preload, next_texts};
use super::step::Turn;
use super::upkeep::REVIEW_EVERY;
use super::{Clocked, Core, Parts};
use crate::kernel::{BLOCK, Batch, Item, Settings, TickOf};
use crate::keyed::Slot;
use crate::processor::out_of_line;
use crate::store::Store;
use crate::time::{Tick, Timing};
use crate::{Plan, Sink};

/// Fewer events than this are fastest one at a time.
const SHORT: usize = 16;
const FEW_MISSES: usize = 4;
/// How many events ahead of its use something is loaded.
const LEAD: usize = 12;

impl<K: Clocked> Core<K> {
    /// Whether no event's partition need be counted, and none of so many new ones would be refused.
    #[inline(always)]
    pub fn is_unwatched(&self, settings: &Settings<K>, new_keys: usize) -> bool {
        self.upkeep.ends.is_none()
            && self.census.is_none()
            && self.state.table.len() + new_keys <= settings.max_partitions
    }

    /// Within a block, no partition is removed or refused.
    #[inline(always)]
    pub fn suits_blocks(&self, settings: &Settings<K>, events: usize) -> bool {
        let can_step = !Self::USES_VECTORS || settings.vectors.is_some();
        K::PROFILE.can_peek
            && !K::HAS_OWN_CLOCKS
            && events >= SHORT
            && self.is_unwatched(settings, events + 1)
            && can_step
    }

    /// Whether the passes over the last block saved nothing: there was no event to skip, and no partition to wait for.
    #[inline(always)]
    pub fn were_passes_needless(&self, picks: &Picks<K>) -> bool {
        let is_hinted = self.has_hints() && !self.is_large() && picks.missed <= FEW_MISSES;
        let is_at_hand = match <K::Store as Store<K>>::PLAN {
            Plan::Automaton => is_hinted,
            Plan::List => is_hinted || !K::PROFILE.is_keyed && !K::Store::HAS_STAGES,
            // A block enters the code for vectors only once.
            Plan::Lanes => false,
        };
        is_at_hand && picks.len == BLOCK
    }

    /// Takes up to [`BLOCK`] events, and returns how many. It stops after one that leaves an error or makes the sink
    /// ask to stop, and takes none if a time needs a closer look.
    #[inline(always)]
    pub fn take_block(
        &mut self,
        settings: &Settings<K>,
        block: impl Batch<K>,
        picks: &mut Picks<K>,
        sink: &mut impl Sink<K::Output>,
    ) -> usize {
        let Some(last_tick) = self.pick(settings, block, picks) else { return 0 };
        if K::PROFILE.is_keyed {
            self.locate(settings, block, picks);
        } else if self.state.table.is_empty() {
            return 0;
        }
        if const { K::PROFILE.has_deadlines && K::PROFILE.is_keyed && Self::USES_VECTORS } {
            self.drop_needless_deadlines(settings, self.working(last_tick));
        }
        let taken = match self.step_block(settings, block, picks, sink) {
            Ok(taken) => taken,
            Err(instant) => return self.stop_after(settings, block, instant, sink),
        };
        let last_tick = if taken == block.len() { last_tick } else { Self::last_tick(settings, block.part(0..taken)) };
        if !self.errors.is_some()
            && !sink.wants_stop()
            && let Some(instant) = self.meet_until_stopped::<false>(settings, self.working(last_tick), sink)
        {
            return self.stop_after(settings, block, instant, sink);
        }
        self.pass(settings, taken, last_tick);
        taken
    }

    /// Takes a whole block in one call of the store, unless that or a time stands against it.
    #[inline(never)]
    pub fn take_in_stages(
        &mut self,
        settings: &Settings<K>,
        block: impl Batch<K>,
        sink: &mut impl Sink<K::Output>,
    ) -> bool {
        if sink.may_stop() || self.state.table.is_empty() {
            return false;
        }
        let Some(last_tick) = self.survey(settings, block, |_, _| ()) else { return false };
        let first = self.state.position + 1;
        let Parts { mut cx, store, partition } = self.parts(settings, 0, self.working(last_tick), sink);
        let is_taken = store.try_stages(&mut cx, &mut partition.memory, &mut partition.head, block, first);
        if is_taken {
            self.pass(settings, block.len(), last_tick);
        }
        is_taken
    }

    /// Steps the picks in a function of its own.
    #[inline(always)]
    pub(super) fn step_block(
        &mut self,
        settings: &Settings<K>,
        block: impl Batch<K>,
        picks: &Picks<K>,
        sink: &mut impl Sink<K::Output>,
    ) -> Result<usize, TickOf<K>> {
        if Self::USES_VECTORS {
            settings.vectors.expect("lanes take no block without vectors").run(
                #[inline(always)]
                || self.step_picks(settings, block, picks, sink),
            )
        } else {
            out_of_line(
                #[inline(always)]
                || self.step_picks(settings, block, picks, sink),
            )
        }
    }

    /// Returns how many of the block's events were taken, or the instant of a deadline that interrupted it.
    #[inline(always)]
    fn step_picks(
        &mut self,
        settings: &Settings<K>,
        block: impl Batch<K>,
        picks: &Picks<K>,
        sink: &mut impl Sink<K::Output>,
    ) -> Result<usize, TickOf<K>> {
        let (first, is_large) = (self.state.position + 1, self.is_large());
        let has_text = size_of::<K::Digests>() != 0;
        let mut next_texts = has_text.then(|| Preload::new(next_texts(&settings.params, block), picks.len));
        for pick in 0..picks.len.min(BLOCK) {
            if is_large
                && let ahead = picks.all[(pick + LEAD) % BLOCK].slot as Slot
                && let Some(entry) = self.state.table.get(ahead)
            {
                self.state.store.prefetch(ahead, &entry.value.head);
            }
            let Pick { slot, class, index } = picks.all[pick];
            let (index, slot) = (usize::from(index), if K::PROFILE.is_keyed { slot as Slot } else { 0 });
            let input = block.item(index);
            next_texts.iter_mut().for_each(Preload::step);
            let interrupted = input.with_event(
                &settings.params,
                None,
                #[inline(always)]
                |event| {
                    let tick = self.working(K::tick(&event));
                    let interrupted = self.meet_until_stopped::<true>(settings, tick, sink);
                    if interrupted.is_none() {
                        let turn = Turn { slot, position: first + index as u64, tick };
                        self.step_inline(settings, turn, (Some(input), event), class, sink);
                    }
                    interrupted
                },
            );
            if let Some(instant) = interrupted.flatten() {
                return Err(instant);
            } else if self.errors.is_some() || sink.wants_stop() {
                return Ok(index + 1);
            }
        }
        Ok(block.len())
    }

    #[inline(always)]
    fn working(&self, tick: TickOf<K>) -> TickOf<K> {
        if K::PROFILE.unit.is_some() { self.state.clock.to_working(tick) } else { tick }
    }

    /// Meets the deadlines before `now`. Returns the instant of one that left an error or made the sink ask to stop.
    #[inline(always)]
    fn meet_until_stopped<const IS_HOT: bool>(
        &mut self,
        settings: &Settings<K>,
        now: TickOf<K>,
        sink: &mut impl Sink<K::Output>,
    ) -> Option<TickOf<K>> {
        while K::PROFILE.has_deadlines && self.deadlines.first() < now {
            let instant = if IS_HOT { self.meet_next_inline(settings, sink) } else { self.meet_next(settings, sink) };
            if self.errors.is_some() || sink.wants_stop() {
                return Some(instant);
            }
        }
        None
    }

    /// Ends a block with the event that moved the clock past an instant, as taking them one by one would.
    #[cold]
    fn stop_after(
        &mut self,
        settings: &Settings<K>,
        block: impl Batch<K>,
        instant: TickOf<K>,
        sink: &mut dyn Sink<K::Output>,
    ) -> usize {
        let is_later = |&index: &usize| {
            block.item(index).with_event(&settings.params, None, |event| self.working(K::tick(&event)) > instant)
                == Some(true)
        };
        let index = (0..block.len()).find(is_later).expect("an event of the block has passed the instant");
        self.pass(settings, index, Self::last_tick(settings, block.part(0..index)));
        self.take_singly(settings, block.part(index..index + 1), Timing::Alone, sink);
        index + 1
    }

    #[cold]
    fn last_tick(settings: &Settings<K>, events: impl Batch<K>) -> TickOf<K> {
        let mut ticks = (0..events.len())
            .filter_map(|index| events.item(index).with_event(&settings.params, None, |event| K::tick(&event)));
        ticks.next_back().unwrap_or(Tick::ZERO)
    }

    /// Counts the events that a block has taken, and moves the clock to the last.
    #[inline]
    fn pass(&mut self, settings: &Settings<K>, events: usize, last_tick: TickOf<K>) {
        self.state.clock.try_admit(last_tick);
        self.state.position += events as u64;
        if self.state.position % REVIEW_EVERY < events as u64 {
            self.review(settings);
        }
    }

    /// Takes the events one at a time, up to one that leaves an error. Returns how many came before that.
    #[inline(never)]
    pub fn take_singly(
        &mut self,
        settings: &Settings<K>,
        events: impl Batch<K>,
        timing: TimingOf<'_, '_, K>,
        sink: &mut dyn Sink<K::Output>,
    ) -> usize {
        for index in 0..events.len() {
            events.prefetch_ahead(index);
            self.take(settings, events.item(index), timing.copied(), sink);
            if self.errors.is_some() {
                return index;
            }
        }
        events.len()
    }
}
