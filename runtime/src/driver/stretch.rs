//! Neighbouring rows of one key, whose times are in order and in no doubt. Their partition is looked up once.

use super::picks::Picks;
use super::scan::Scratch;
use super::upkeep::REVIEW_EVERY;
use super::{Buffers, Clocked, Core};
use crate::Sink;
use crate::kernel::{BLOCK, Batch, Item, MAX_ROWS, Scan, Settings, TickOf, trace};
use crate::keyed::Slot;
use crate::time::{ClockState, Tick};

/// Fewer rows of a key than this are not worth looking for.
const SHORT: usize = 12;
/// The same, where all that they would save is a block's look-ups.
const SHORT_FOR_STEPS: usize = 64;

pub(super) enum Attempt {
    /// It took so many rows, the last of which may have left an error.
    Took(usize),
    /// A stretch may follow once this row has been taken alone.
    TooSoon,
    /// So many rows are for the usual ways.
    Declined(usize),
}

impl<K: Clocked> Core<K> {
    /// A scan meets deadlines itself, so no other key's may fall between its rows.
    const CAN_SCAN: bool =
        K::SCAN.is_some() && (!K::PROFILE.has_deadlines || !K::PROFILE.is_keyed || K::HAS_OWN_CLOCKS);
    /// Without a key, a block needs no look-up anyway.
    const CAN_STEP: bool = K::PROFILE.is_keyed && !K::PROFILE.has_deadlines;

    /// Whether stretches are common enough in such a batch to earn their compile time.
    pub(super) const fn seeks_stretches<B: Batch<K>>() -> bool {
        let are_common = B::IS_COLUMNS || !K::PROFILE.is_keyed || K::HAS_OWN_CLOCKS;
        are_common && K::PROFILE.can_peek && (Self::CAN_SCAN || Self::CAN_STEP)
    }

    /// Takes the stretch that begins at the row `at`, or part of it. All earlier rows have been taken.
    #[inline(never)]
    pub(super) fn take_stretch<B: Batch<K>>(
        &mut self,
        settings: &Settings<K>,
        events: B,
        at: usize,
        buffers: &mut Buffers<K>,
        sink: &mut impl Sink<K::Output>,
    ) -> Attempt {
        let Some(vectors) = settings.vectors.filter(|_| self.is_unwatched(settings, 1)) else {
            return Attempt::Declined(BLOCK);
        };
        let (left, history) = (events.len() - at, Scan::<K, B>::HISTORY);
        let may_scan =
            Self::CAN_SCAN && left >= 64 && self.state.position >= self.upkeep.scan_from && !trace::is_on::<K>();
        let shortest = if may_scan || K::HAS_OWN_CLOCKS { SHORT } else { SHORT_FOR_STEPS };
        if !(may_scan || Self::CAN_STEP) || left < shortest || !self.hash_alike(settings, events, at, shortest) {
            return Attempt::Declined(shortest);
        }
        let Some(slot) = self.slot_of_row(settings, events.item(at)) else { return Attempt::TooSoon };
        let clock = self.clock_of(slot);
        let Some(stride) = self.stride(&clock) else { return Attempt::TooSoon };
        let is_of_key = |row| self.is_row_at(settings, slot, events.item(row));
        let has_history = at >= history && (at - history..at).all(is_of_key);
        if may_scan && !has_history && (at + 1..at + history).all(is_of_key) {
            return Attempt::TooSoon;
        }

        // What lies past a stop was scanned for nothing.
        let ahead = events.part(at..events.len().min(at + if sink.may_stop() { BLOCK } else { MAX_ROWS }));
        let rows = vectors.run(
            #[inline(always)]
            || self.stretch_length(settings, slot, ahead, clock.latest(), stride),
        );
        if rows < shortest {
            return Attempt::Declined(shortest);
        }
        if const { Self::CAN_SCAN } && may_scan && has_history {
            let scratch = buffers.scratch.get_or_insert_with(|| Box::new(Scratch::new()));
            let stretch = (events.part(at - history..at + rows.max(64)), rows);
            if let Some(taken) = self.scan(settings, slot, stretch, vectors, scratch, sink) {
                self.pass_stretch(settings, slot, ahead, taken);
                return Attempt::Took(taken);
            }
        }
        // A block's times go by the shared clock.
        if const { Self::CAN_STEP } && clock.to_working(Tick::ZERO) == self.state.clock.to_working(Tick::ZERO) {
            let picks = buffers.picks.get_or_insert_default();
            return Attempt::Took(self.step_stretch(settings, slot, ahead.part(0..rows), picks, sink));
        }
        Attempt::Declined(rows)
    }

    /// False if a few of so many rows show that they are not all of one partition.
    #[inline(always)]
    fn hash_alike(&self, settings: &Settings<K>, events: impl Batch<K>, from: usize, rows: usize) -> bool {
        let hash = |row| {
            let hash = |event: K::Event<'_>| K::has_key_value(&event).then(|| self.hash(&event));
            events.item(row).with_event(&settings.params, None, hash).flatten()
        };
        hash(from).is_some_and(|first| [rows - 1, rows / 2, 1].into_iter().all(|row| hash(from + row) == Some(first)))
    }

    /// The row's partition. One with a clock of its own is made only by an event, which sets that clock.
    fn slot_of_row(&mut self, settings: &Settings<K>, row: impl Item<K>) -> Option<Slot> {
        let locate = |event: K::Event<'_>| {
            let (hash, now) = (self.hash(&event), self.state.clock.working_now());
            let found = self.find(hash, &event);
            if found.is_some() || K::HAS_OWN_CLOCKS { found } else { self.evict_and_open(settings, event, hash, now) }
        };
        row.with_event(&settings.params, None, locate).flatten()
    }

    #[inline(always)]
    fn is_row_at(&self, settings: &Settings<K>, slot: Slot, row: impl Item<K>) -> bool {
        row.with_event(&settings.params, None, |event| self.is_at(slot, &event, &K::own_digests(&event))) == Some(true)
    }

    #[inline(always)]
    fn clock_of(&self, slot: Slot) -> ClockState<K::Time> {
        K::own_clock(&mut { self.state.table[slot].value.clock }).map_or(self.state.clock, |own| own.state)
    }

    /// How far each row of a stretch may move a partition's clock, unless the next time needs a closer look.
    #[inline(always)]
    fn stride(&self, clock: &ClockState<K::Time>) -> Option<TickOf<K>> {
        match K::PROFILE.unit {
            None => Some(Tick::ZERO),
            Some(_) => clock.stride(&self.jump_limit, MAX_ROWS).filter(|_| clock.latest() >= self.state.clock.latest()),
        }
    }

    /// How many of the first rows have the partition's key, and lie at most `stride` after the one before.
    #[inline(always)]
    fn stretch_length<B: Batch<K>>(
        &self,
        settings: &Settings<K>,
        slot: Slot,
        events: B,
        latest: TickOf<K>,
        stride: TickOf<K>,
    ) -> usize {
        let (params, entry) = (&settings.params, &self.state.table[slot]);
        let differs = |events: &B, row| {
            let has_key =
                |event: K::Event<'_>| K::has_key(&event, &K::own_digests(&event), &entry.key, &entry.value.digests);
            events.item(row).with_event(params, None, has_key) != Some(true)
        };
        let tick = |events: &B, row| {
            events.for_tests().item(row).with_event(params, None, |event| K::tick(&event)).unwrap_or(Tick::ZERO)
        };
        let (mut rows, mut earlier) = (0, latest);
        let has_words = events.len() > 64 && !differs(&events, 0) && tick(&events, 0).wrapping_minus(latest) <= stride;
        while has_words && rows < events.len() {
            // The first of these rows is known to belong.
            let from = rows.saturating_sub(1).min(events.len() - 65);
            let (word, mut low, mut high) = (events.part(from..from + 65), 0, 0);
            // No gap is longer than the union of their bits, which takes no comparisons to find.
            for row in 0..64 {
                let gap: u128 = tick(&word, row + 1).wrapping_minus(tick(&word, row)).into();
                (low, high) = (low | gap as u64, high | (gap >> 64) as u64);
            }
            let mut others = 0;
            for row in 0..if word.has_one_key() { 0 } else { 64 } {
                others |= u32::from(differs(&word, row + 1));
            }
            if others != 0 || u128::from(high) << 64 | u128::from(low) > stride.into() {
                break;
            }
            (rows, earlier) = (from + 65, tick(&word, 64));
        }
        for row in rows..events.len() {
            let now = tick(&events, row);
            if differs(&events, row) || now.wrapping_minus(std::mem::replace(&mut earlier, now)) > stride {
                return row;
            }
        }
        events.len()
    }

    /// Steps the partition through each row that matters, and returns how many were taken.
    fn step_stretch(
        &mut self,
        settings: &Settings<K>,
        slot: Slot,
        events: impl Batch<K>,
        picks: &mut Picks<K>,
        sink: &mut impl Sink<K::Output>,
    ) -> usize {
        let (first, mut taken) = (self.state.position, 0);
        while taken < events.len() && !self.errors.is_some() && (taken == 0 || !sink.wants_stop()) {
            let block = events.part(taken..events.len().min(taken + BLOCK));
            self.pick(settings, block, picks);
            picks.all[..picks.len].iter_mut().for_each(|pick| pick.slot = slot as u32);
            self.state.position = first + taken as u64;
            taken += self
                .step_block(settings, block, picks, sink)
                .unwrap_or_else(|_| unreachable!("there are no deadlines"));
        }
        self.state.position = first;
        self.pass_stretch(settings, slot, events, taken);
        taken
    }

    /// Counts the rows that have been taken, and moves the clock to the last.
    fn pass_stretch(&mut self, settings: &Settings<K>, slot: Slot, events: impl Batch<K>, taken: usize) {
        let tick = events.item(taken - 1).with_event(&settings.params, None, |event| K::tick(&event));
        if let Some(tick) = tick.filter(|_| K::PROFILE.unit.is_some()) {
            let state = &mut self.state;
            let own = K::own_clock(&mut state.table[slot].value.clock).map(|own| &mut own.state);
            let clock = own.unwrap_or(&mut state.clock);
            let now = clock.try_admit(tick).unwrap_or_else(|| clock.advance(tick, &self.jump_limit));
            if K::HAS_OWN_CLOCKS {
                self.state.newest = self.state.newest.max(tick);
                self.renew_own_deadline(settings, slot, now);
            } else {
                self.rebuild_deadlines(settings);
            }
        }
        self.state.position += taken as u64;
        if self.state.position % REVIEW_EVERY < taken as u64 {
            self.review(settings);
        }
    }
}
