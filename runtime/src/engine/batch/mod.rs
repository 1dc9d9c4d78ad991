//! `push_all`: the same steps as `push`, arranged so that the processor mispredicts and waits less.
//!
//! A chunk takes three passes: which events may matter, where their partitions probably are, and the steps. Each
//! pass has short chains of dependent loads, so the processor overlaps many events.

mod hot_loop;
mod picks;

use super::report::Direct;
use super::{ANY_EVENT, Context, Engine, Pattern, Report};
use crate::plan::Plan;
use crate::{Error, Sink};
use picks::{CHUNK, Picks};
use std::mem::needs_drop;

/// Only a chunk that takes the passes shows whether guessing and speculating pay, so one in so many is a trial.
const TRIAL_EVERY: u64 = 32;
const SHORT_BATCH: usize = 24;

impl<P: Pattern> Engine<P> {
    /// Whether some events can affect no partition.
    pub(super) const FILTERS: bool = P::RELEVANT & ANY_EVENT == 0;

    const HAS_PASSES: bool = P::RULES.can_look_ahead && (P::RULES.is_partitioned || Self::FILTERS);

    const SPECULATES: bool = P::Plan::SPECULATES && Context::<P>::CAN_SPECULATE;

    /// Whether passes would be faster than one event after another.
    #[inline(always)]
    fn gains_from_passes(&self, sink: &impl Sink<P::Output>) -> bool {
        let is_trial = (self.core.position / CHUNK as u64).is_multiple_of(TRIAL_EVERY);
        let speculates = !sink.may_stop() && (self.core.batched.speculates() || is_trial);
        // Hashing text branches on its length, and so does comparing it. Apart, both would be mispredicted.
        let speculation_pays = Self::SPECULATES && !needs_drop::<P::Key>() && speculates;
        // So would an enum's variant be, in each pass.
        let gains_in_cache = !P::RULES.has_variants
            && (Self::FILTERS || P::Plan::IS_VECTORISED || speculation_pays)
            && (!self.core.guesses_failed || is_trial);
        // An event that is skipped can still bring outputs, after which such a sink may want to stop.
        (gains_in_cache || self.core.table.is_cold()) && !(sink.may_stop() && P::RULES.needs_timers())
    }

    /// See [`Operator::push_all_to`](crate::Operator::push_all_to).
    #[inline]
    pub fn push_all(&mut self, events: &[P::Input<'_>], sink: &mut impl Sink<P::Output>) -> Result<usize, Error> {
        let mut consumed = 0;
        while consumed < events.len() {
            let rest = &events[consumed..];
            let result = if const { Self::HAS_PASSES } && rest.len() >= SHORT_BATCH && self.gains_from_passes(sink) {
                self.feed_chunks(rest, sink)
            } else {
                self.feed_singly(&rest[..rest.len().min(CHUNK)], sink)
            };
            consumed += result.map_err(|error| error.after(consumed))?;
            if sink.wants_stop() {
                break;
            }
        }
        Ok(consumed)
    }

    #[inline(always)]
    fn feed_singly(&mut self, events: &[P::Input<'_>], sink: &mut impl Sink<P::Output>) -> Result<usize, Error> {
        for (index, event) in events.iter().enumerate() {
            self.push_now(event, sink).map_err(|error| error.after(index))?;
            if sink.wants_stop() {
                return Ok(index + 1);
            }
        }
        Ok(events.len())
    }

    /// Takes chunks for as long as the passes gain. Returns how many events that consumed.
    #[inline(never)]
    fn feed_chunks(&mut self, events: &[P::Input<'_>], sink: &mut impl Sink<P::Output>) -> Result<usize, Error> {
        let (mut picks, mut consumed) = (Picks::NONE, 0);
        loop {
            let (chunk, rest) = events[consumed..].split_at(CHUNK.min(events.len() - consumed));
            let result = if const { Self::SPECULATES } && !sink.may_stop() {
                let mut held = std::mem::take(&mut self.core.batched);
                let result = self.feed_chunk(chunk, rest, &mut picks, &mut held);
                held.adapt_to(chunk.len());
                held.release(&mut Direct(sink));
                self.core.batched = held;
                result
            } else {
                self.feed_chunk(chunk, rest, &mut picks, &mut Direct(sink))
            };
            self.core.guesses_failed = 4 * std::mem::take(&mut picks.corrections) > chunk.len();
            consumed += result.map_err(|error| error.after(consumed))?;
            if rest.is_empty() || sink.wants_stop() || !self.gains_from_passes(sink) {
                return Ok(consumed);
            }
        }
    }

    #[inline]
    fn feed_chunk(
        &mut self,
        chunk: &[P::Input<'_>],
        rest: &[P::Input<'_>],
        picks: &mut Picks,
        out: &mut impl Report<P::Output>,
    ) -> Result<usize, Error> {
        self.choose(chunk, rest, picks);
        let (mut place, mut sweeps) = (0, self.core.table.sweeps);
        while place < picks.len {
            let is_consumed;
            (place, is_consumed) = self.run_hot_loop(chunk, rest, picks, place, out);
            let index = picks.index_at(place);
            let is_consumed =
                is_consumed || self.feed_slowly(&chunk[index], out).map_err(|error| error.after(index))?;
            // A swept entry keeps its key, so a guess from before the sweep would pass for right.
            if std::mem::replace(&mut sweeps, self.core.table.sweeps) != sweeps {
                picks.forget_guesses();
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
        self.core.workshop.outcome(chunk.len()).map(|()| chunk.len())
    }

    /// Does what the hot loop could not. Returns whether that consumed the event.
    #[inline]
    fn feed_slowly(&mut self, input: &P::Input<'_>, out: &mut impl Report<P::Output>) -> Result<bool, Error> {
        let refusal = self.core.feed_input_slowly(&self.params, input);
        self.core.prepared.release(out);
        refusal.map_or(Ok(true), |refusal| Err(*refusal))
    }
}
