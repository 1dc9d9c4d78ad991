//! `push_all`: the same steps as `push`, arranged so that the processor mispredicts and waits less.
//!
//! A chunk takes three passes: which events may matter, where their partitions probably are, and the steps. Each
//! pass has short chains of dependent loads, so the processor overlaps many events.

use super::feed::Attempt;
use super::hints::ABSENT;
use super::index::Slot;
use super::report::Direct;
use super::{ANY_EVENT, Context, Engine, Pattern, Report, TickOf};
use crate::plan::{Plan, prefetch, prefetch_beyond, widely};
use crate::time::Time;
use crate::{Error, Sink};
use std::mem::needs_drop;

/// Few enough events to stay in the first-level cache between passes, and to be indexed by a byte.
const CHUNK: usize = 256;
/// Fewer events than this do not repay the passes.
const SHORT: usize = 24;
const CACHE_LINE: usize = 64;
/// How many events ahead a partition is fetched into the first-level cache.
const LEAD: usize = 4;
const NO_GUESS: u32 = u32::MAX;

const EVERY_INDEX: [u8; CHUNK] = {
    let (mut indexes, mut index) = ([0; CHUNK], 0);
    while index < CHUNK {
        indexes[index] = index as u8;
        index += 1;
    }
    indexes
};

/// The events of a chunk that may matter.
struct Picks {
    indexes: [u8; CHUNK],
    /// For each pick, the slot that its partition probably has.
    guesses: [u32; CHUNK],
    len: usize,
    /// Whether their times have been checked.
    are_timely: bool,
}

impl Picks {
    #[inline(always)]
    fn index_at(&self, place: usize) -> usize {
        usize::from(self.indexes[place % CHUNK])
    }

    #[inline(always)]
    fn guess_at(&self, place: usize) -> Slot {
        self.guesses[place % CHUNK] as Slot
    }

    /// Puts an index at `place`, and returns the place for the next: the same, if this one is not to be kept.
    #[inline(always)]
    fn put_if(&mut self, is_kept: bool, place: usize, index: usize) -> usize {
        self.indexes[place % CHUNK] = index as u8;
        place + usize::from(is_kept)
    }
}

impl<P: Pattern> Engine<P> {
    pub(super) const FILTERS: bool = P::RELEVANT & ANY_EVENT == 0;

    const HAS_PASSES: bool = P::RULES.can_look_ahead && (P::RULES.is_partitioned || Self::FILTERS);

    /// Whether passes would be faster than one event after another.
    #[inline(always)]
    fn gains_from_passes(&self, sink: &impl Sink<P::Output>) -> bool {
        // Hashing text branches on its length, and so does comparing it. Apart, both would be mispredicted.
        let is_worth_it =
            Self::FILTERS || P::Plan::IS_VECTORISED || !needs_drop::<P::Key>() || self.core.table.is_cold();
        // An event that is skipped can still bring outputs, after which such a sink may want to stop.
        is_worth_it && !(sink.may_stop() && P::RULES.needs_timers())
    }

    /// See [`Operator::push_all_to`](crate::Operator::push_all_to).
    #[inline]
    pub fn push_all(&mut self, events: &[P::Input<'_>], sink: &mut impl Sink<P::Output>) -> Result<usize, Error> {
        for (index, event) in events.iter().enumerate() {
            if const { Self::HAS_PASSES }
                && index % CHUNK == 0
                && events.len() - index >= SHORT
                && self.gains_from_passes(sink)
            {
                return self.feed_chunks(events, index, sink);
            }
            self.push(event, sink).map_err(|error| error.after(index))?;
            if sink.wants_stop() {
                return Ok(index + 1);
            }
        }
        Ok(events.len())
    }

    #[inline(never)]
    fn feed_chunks(
        &mut self,
        events: &[P::Input<'_>],
        mut consumed: usize,
        sink: &mut impl Sink<P::Output>,
    ) -> Result<usize, Error> {
        let mut picks = Picks { indexes: [0; CHUNK], guesses: [NO_GUESS; CHUNK], len: 0, are_timely: false };
        while consumed < events.len() {
            let (chunk, rest) = events[consumed..].split_at(CHUNK.min(events.len() - consumed));
            let result = if const { P::Plan::SPECULATES && Context::<P>::CAN_SPECULATE } && !sink.may_stop() {
                let mut held = std::mem::take(&mut self.core.batched);
                let result = self.feed_chunk(chunk, rest, &mut picks, &mut held);
                held.adapt_to(chunk.len());
                held.release(&mut Direct(sink));
                self.core.batched = held;
                result
            } else {
                self.feed_chunk(chunk, rest, &mut picks, &mut Direct(sink))
            };
            consumed += result.map_err(|error| error.after(consumed))?;
            if sink.wants_stop() {
                break;
            }
        }
        Ok(consumed)
    }

    #[inline]
    fn feed_chunk(
        &mut self,
        chunk: &[P::Input<'_>],
        rest: &[P::Input<'_>],
        picks: &mut Picks,
        out: &mut impl Report<P::Output>,
    ) -> Result<usize, Error> {
        let is_cold = P::RULES.is_partitioned && self.core.table.is_cold();
        // Where no event is skipped, each has its time checked as it is stepped.
        picks.are_timely = Self::FILTERS || is_cold;
        let (mut clock, mut refusal) = (None, None);
        if picks.are_timely {
            (clock, refusal) = self.pick(chunk, picks);
        } else {
            (picks.indexes, picks.len) = (EVERY_INDEX, chunk.len());
        }
        if is_cold {
            self.fetch_partitions(chunk, rest, picks);
        } else if const { P::RULES.is_partitioned } {
            self.guess_partitions(chunk, picks);
        }
        let (mut place, mut sweeps) = (0, self.core.table.sweeps);
        while place < picks.len {
            let is_consumed;
            (place, is_consumed) = self.run_hot_loop(chunk, rest, picks, place, out);
            let index = picks.index_at(place);
            let is_consumed = is_consumed
                || self.feed_slowly(&chunk[index], picks.are_timely, out).map_err(|error| error.after(index))?;
            // A swept entry keeps its key, so a guess from before the sweep would pass for right.
            if std::mem::replace(&mut sweeps, self.core.table.sweeps) != sweeps {
                picks.guesses = [NO_GUESS; CHUNK];
            }
            if !is_consumed {
                continue;
            }
            self.core.workshop.outcome(index + 1)?;
            if out.wants_stop() {
                return Ok(index + 1);
            }
            place += 1;
        }
        if const { P::RULES.is_timed() }
            && let Some(tick) = clock
        {
            self.core.move_clock(&self.params, tick);
            self.core.prepared.release(out);
        }
        self.core.workshop.outcome(refusal.as_ref().map_or(chunk.len(), Error::consumed))?;
        refusal.map_or(Ok(chunk.len()), Err)
    }

    /// Does what the hot loop could not. Returns whether that consumed the event.
    #[inline]
    fn feed_slowly(
        &mut self,
        input: &P::Input<'_>,
        is_timely: bool,
        out: &mut impl Report<P::Output>,
    ) -> Result<bool, Error> {
        // Timers are the commonest reason, and after them the hot loop will do.
        if const { P::RULES.needs_timers() }
            && let Some(tick) = self.time_of(input).map(Time::to_tick)
            && tick > self.core.wake_at
            && (is_timely || self.core.clock.admits(tick))
        {
            self.core.move_clock(&self.params, tick);
            self.core.prepared.release(out);
            return Ok(false);
        }
        let refusal = self.core.feed_input_slowly(&self.params, input, !is_timely);
        self.core.prepared.release(out);
        refusal.map_or(Ok(true), |refusal| Err(*refusal))
    }

    /// Picks the events that may matter, up to any whose time is refused. Returns the clock after them.
    #[inline(never)]
    fn pick(&self, chunk: &[P::Input<'_>], picks: &mut Picks) -> (Option<TickOf<P>>, Option<Error>) {
        let (mut clock, mut refusal, mut len) = (self.core.clock, None, 0);
        if P::RULES.is_timed() && clock.now().is_none() {
            chunk.iter().find_map(|input| self.time_of(input)).into_iter().for_each(|first| clock.set(first.to_tick()));
        }
        for (index, input) in chunk.iter().enumerate() {
            prefetch_beyond(input);
            let look = |event: P::Event<'_>| (P::tick(&event), P::has_guard(&self.params, &event, P::RELEVANT));
            let Some((tick, is_relevant)) = P::with_event(&self.params, input, None, look) else { continue };
            if P::RULES.is_timed() && !clock.step_to(tick) {
                refusal = Some(clock.refusal(tick).with_consumed(index));
                break;
            }

            len = picks.put_if(is_relevant, len, index);
        }
        picks.len = len;
        (clock.now().map(|_| clock.tick()), refusal)
    }

    /// Guesses each pick's slot, and drops the events that neither have a partition nor open one.
    #[inline(never)]
    fn guess_partitions(&self, chunk: &[P::Input<'_>], picks: &mut Picks) {
        let look = |input| {
            let look = |event: P::Event<'_>| (self.core.hint(&event), P::has_guard(&self.params, &event, P::OPENING));
            P::with_event(&self.params, input, None, look).unwrap_or((NO_GUESS, false))
        };
        if const { !Self::FILTERS } {
            return picks.guesses.iter_mut().zip(chunk).for_each(|(guess, input)| *guess = look(input).0);
        }
        let (mut kept, mut has_new_key) = (0, false);
        for place in 0..picks.len {
            let index = picks.index_at(place);
            let (guess, opens) = look(&chunk[index]);
            has_new_key |= opens & (guess as Slot == ABSENT);
            picks.guesses[kept % CHUNK] = guess;
            kept = picks.put_if(has_new_key | (guess as Slot != ABSENT), kept, index);
        }
        picks.len = kept;
    }

    /// For a table that is not in the cache: drops the events that neither have a partition nor open one, and starts
    /// to load the partitions of the others, all at once.
    #[inline(never)]
    fn fetch_partitions(&mut self, chunk: &[P::Input<'_>], rest: &[P::Input<'_>], picks: &mut Picks) {
        let (mut hashes, mut kept) = ([0; CHUNK], 0);
        for place in 0..picks.len {
            let index = picks.index_at(place);
            rest.get(index).inspect(|&event| prefetch(event));
            let look =
                |event: P::Event<'_>| (self.core.hash_of(&event), P::guards(&self.params, &event) & P::OPENING != 0);
            let Some((hash, opens)) = P::with_event(&self.params, &chunk[index], None, look) else { continue };
            hashes[kept % CHUNK] = hash;
            kept = picks.put_if(self.core.table.index.expect_if(opens, hash) | opens, kept, index);
        }
        picks.len = kept;
        let (table, hashes) = (&self.core.table, &hashes[..kept]);
        hashes.iter().for_each(|&hash| table.index.prefetch(hash));
        for (guess, &hash) in picks.guesses.iter_mut().zip(hashes) {
            *guess = table.index.guess(hash);
            // Whether there is an entry is hard to predict, so the last stands in.
            table.prefetch((*guess as Slot).min(table.entries.len().saturating_sub(1)));
        }
    }

    /// Feeds the picks from `first` on, until one needs more than the inlined step. Returns the place of the last that
    /// it looked at, and whether it consumed that.
    #[inline(never)]
    fn run_hot_loop(
        &mut self,
        chunk: &[P::Input<'_>],
        rest: &[P::Input<'_>],
        picks: &mut Picks,
        first: usize,
        out: &mut impl Report<P::Output>,
    ) -> (usize, bool) {
        if const { P::Plan::IS_VECTORISED } {
            widely(
                #[cfg_attr(not(debug_assertions), inline(always))]
                || self.hot_loop(chunk, rest, picks, first, out),
            )
        } else {
            self.hot_loop(chunk, rest, picks, first, out)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn hot_loop(
        &mut self,
        chunk: &[P::Input<'_>],
        rest: &[P::Input<'_>],
        picks: &mut Picks,
        mut first: usize,
        out: &mut impl Report<P::Output>,
    ) -> (usize, bool) {
        while first < picks.len {
            let (place, attempt) = self.follow_guesses(chunk, rest, picks, first, out);
            if attempt != Attempt::Misled {
                return (place, attempt == Attempt::Done);
            }
            let locate = |event: P::Event<'_>| {
                let opens = P::guards(&self.params, &event) & P::OPENING != 0;
                // The key may have come since the guess was made.
                let hint = self.core.hint(&event) as Slot;
                if self.core.table.holds(hint, |key| P::has_key(&event, key)) {
                    return (Some(hint), opens);
                }
                (if hint == ABSENT && !opens { None } else { self.core.locate(event, hint, opens) }, opens)
            };
            match P::with_event(&self.params, &chunk[picks.index_at(place)], None, locate) {
                Some((Some(slot), _)) => (first, picks.guesses[place % CHUNK]) = (place, slot as u32),
                Some((None, true)) => return (place, false),
                _ => first = place + 1,
            }
        }
        (picks.len - 1, true)
    }

    /// The part of the hot loop that makes no call, so that the engine's fields stay in registers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow_guesses(
        &mut self,
        chunk: &[P::Input<'_>],
        rest: &[P::Input<'_>],
        picks: &Picks,
        first: usize,
        out: &mut impl Report<P::Output>,
    ) -> (usize, Attempt) {
        let Self { params, core } = self;
        let per_line = (CACHE_LINE / size_of::<P::Input<'_>>().max(1)).max(1);
        for place in first..picks.len {
            // The first pass waits on memory and this one does not, so the next chunk is fetched meanwhile.
            if Self::FILTERS {
                let first = 2 * per_line * (place % CHUNK);
                if let Some(second) = rest.get(first + per_line) {
                    prefetch(&rest[first]);
                    prefetch(second);
                }
            } else if let Some(event) = rest.get(place) {
                prefetch(event);
            }
            if P::Plan::IS_VECTORISED && P::RULES.is_partitioned {
                core.table.prefetch(picks.guess_at(place + LEAD));
            }
            let attempt = P::with_event(
                params,
                &chunk[picks.index_at(place)],
                None,
                #[cfg_attr(not(debug_assertions), inline(always))]
                |event| core.step_quickly(params, event, Some(picks.guess_at(place)), out),
            );
            let attempt = attempt.unwrap_or(Attempt::Done);
            if attempt != Attempt::Done || P::RULES.can_overflow && core.workshop.error.is_some() || out.wants_stop() {
                return (place, attempt);
            }
        }
        (picks.len - 1, Attempt::Done)
    }
}
