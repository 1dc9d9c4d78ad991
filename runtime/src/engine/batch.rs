//! `push_all`: the same steps as `push`, arranged so that the processor mispredicts and waits less.

use super::report::{Direct, Indirect};
use super::{ANY_EVENT, Context, Engine, Pattern, Report};
use crate::plan::{Plan, prefetch};
use crate::{Error, Sink};

/// Few enough events to stay in the first-level cache between passes, and to be indexed by a byte.
const CHUNK: usize = 256;
/// Fewer events than this do not repay a first pass.
const SHORT: usize = 8;

const CACHE_LINE: usize = 64;

/// The indexes of the events of a chunk that may matter.
struct Picks {
    indexes: [u8; CHUNK],
    len: usize,
}

impl Picks {
    #[inline(always)]
    fn new() -> Self {
        Self { indexes: [0; CHUNK], len: 0 }
    }

    #[inline(always)]
    fn push_if(&mut self, is_picked: bool, index: usize) {
        self.indexes[self.len % CHUNK] = index as u8;
        self.len += usize::from(is_picked);
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = usize> {
        self.indexes[..self.len].iter().map(|&index| usize::from(index))
    }
}

impl<P: Pattern> Engine<P> {
    /// See [`Operator::push_all_to`](crate::Operator::push_all_to).
    #[inline]
    pub fn push_all(&mut self, events: &[P::Input<'_>], sink: &mut impl Sink<P::Output>) -> Result<usize, Error> {
        match events {
            [event] => self.push(event, sink).map(|()| 1),
            _ => self.feed_chunks(events, sink),
        }
    }

    #[inline(never)]
    fn feed_chunks(&mut self, events: &[P::Input<'_>], sink: &mut impl Sink<P::Output>) -> Result<usize, Error> {
        let mut consumed = 0;
        while consumed < events.len() {
            let (chunk, rest) = events[consumed..].split_at(CHUNK.min(events.len() - consumed));
            let may_skip = chunk.len() >= SHORT && !(sink.may_stop() && P::RULES.needs_timers());
            let result = if const { P::Plan::SPECULATES && Context::<P>::CAN_SPECULATE } && !sink.may_stop() {
                let mut held = std::mem::take(&mut self.core.batched);
                let result = self.feed_chunk(chunk, rest, may_skip, &mut held);
                held.adapt_to(chunk.len());
                held.release(&mut Direct(sink));
                self.core.batched = held;
                result
            } else {
                self.feed_chunk(chunk, rest, may_skip, &mut Direct(sink))
            };
            consumed += result.map_err(|error| error.after(consumed))?;
            if sink.wants_stop() {
                break;
            }
        }
        Ok(consumed)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn feed_chunk(
        &mut self,
        chunk: &[P::Input<'_>],
        rest: &[P::Input<'_>],
        may_skip: bool,
        out: &mut impl Report<P::Output>,
    ) -> Result<usize, Error> {
        let is_cold = P::RULES.is_partitioned && self.core.table.is_cold();
        if const { P::RULES.can_look_ahead && (P::RULES.is_partitioned || P::RELEVANT & ANY_EVENT == 0) }
            && may_skip
            && (P::RELEVANT & ANY_EVENT == 0 || is_cold)
        {
            return self.feed_picked(chunk, rest, is_cold, out);
        }
        for (index, event) in chunk.iter().enumerate() {
            self.feed::<true>(event, out).map_err(|error| error.after(index))?;
            if out.wants_stop() {
                return Ok(index + 1);
            }
        }
        Ok(chunk.len())
    }

    /// Finds the events that may matter without a branch on each, then feeds those.
    #[inline(never)]
    fn feed_picked(
        &mut self,
        chunk: &[P::Input<'_>],
        rest: &[P::Input<'_>],
        is_cold: bool,
        out: &mut impl Report<P::Output>,
    ) -> Result<usize, Error> {
        let (mut picks, mut clock, mut refusal) = (Picks::new(), self.core.clock, None);
        for (index, input) in chunk.iter().enumerate() {
            let look = |event: P::Event<'_>| (P::tick(&event), P::guards(&self.params, &event));
            let Some((tick, guards)) = P::with_event(&self.params, input, None, look) else { continue };
            if P::RULES.is_timed() {
                if !clock.admits(tick) {
                    refusal = Some(clock.refusal(tick).with_consumed(index));
                    break;
                }
                clock.set(tick);
            }
            picks.push_if(guards & P::RELEVANT != 0, index);
        }
        if is_cold {
            picks = self.fetch_partitions(chunk, &picks);
        }
        // The first pass waits on memory and this one does not, so the next chunk is fetched meanwhile.
        let per_line = (CACHE_LINE / size_of::<P::Input<'_>>().max(1)).max(1);
        for (count, index) in picks.iter().enumerate() {
            for line in [2 * count, 2 * count + 1] {
                rest.get(line * per_line).into_iter().for_each(prefetch);
            }
            self.feed::<false>(&chunk[index], out).map_err(|error| error.after(index))?;
            if out.wants_stop() {
                return Ok(index + 1);
            }
        }
        if clock.now().is_some() {
            self.core.move_clock(
                &self.params,
                clock.tick(),
                &mut Indirect(&mut |output, is_match| out.put(output, is_match)),
            );
        }
        self.core.workshop.outcome(refusal.as_ref().map_or(chunk.len(), Error::consumed))?;
        refusal.map_or(Ok(chunk.len()), Err)
    }

    /// Starts to load the events' partitions, all at once. Drops the events that neither have one nor open one.
    #[inline(never)]
    fn fetch_partitions(&mut self, chunk: &[P::Input<'_>], picks: &Picks) -> Picks {
        let Self { params, core } = self;
        let (mut hashes, mut kept, mut known) = ([0; CHUNK], Picks::new(), Picks::new());
        for index in picks.iter() {
            P::with_event(params, &chunk[index], None, |event| {
                let hash = core.table.hash(|hasher| P::hash_key(&event, hasher));
                let opens = P::guards(params, &event) & P::OPENING != 0;
                let may_exist = core.table.index.expect_if(opens, hash);
                hashes[index] = hash;
                kept.push_if(may_exist | opens, index);
                known.push_if(may_exist, index);
            });
        }
        known.iter().for_each(|index| core.table.prefetch(hashes[index]));
        kept
    }
}
