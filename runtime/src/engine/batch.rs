//! `push_all`: the same steps as `push`, arranged so that the processor mispredicts and waits less.

use super::report::Direct;
use super::{ANY_EVENT, Context, Engine, Pattern, Report};
use crate::plan::Plan;
use crate::{Error, Sink};

/// Few enough events to stay in the first-level cache between passes, and to be indexed by a byte.
const CHUNK: usize = 256;
/// Fewer events than this do not repay the passes.
const SHORT: usize = 8;

impl<P: Pattern> Engine<P> {
    /// Whether many events can be seen to matter to no partition.
    const FILTERS: bool = P::RULES.can_look_ahead && P::RELEVANT & ANY_EVENT == 0;

    /// See [`Operator::push_all_to`](crate::Operator::push_all_to).
    #[inline]
    pub fn push_all(&mut self, events: &[P::Input<'_>], sink: &mut impl Sink<P::Output>) -> Result<usize, Error> {
        if events.len() < SHORT || sink.may_stop() && P::RULES.needs_timers() {
            return self.feed_each(events, &mut Direct(sink));
        }
        self.feed_chunks(events, sink)
    }

    fn feed_chunks(&mut self, events: &[P::Input<'_>], sink: &mut impl Sink<P::Output>) -> Result<usize, Error> {
        let mut consumed = 0;
        for chunk in events.chunks(CHUNK) {
            let result = if P::Plan::SPECULATES && Context::<P>::CAN_SPECULATE && !sink.may_stop() {
                let mut held = std::mem::take(&mut self.core.batched);
                let result = self.feed_chunk(chunk, &mut held);
                held.release(&mut Direct(sink));
                self.core.batched = held;
                result
            } else {
                self.feed_chunk(chunk, &mut Direct(sink))
            };
            consumed += result.map_err(|error| error.after(consumed))?;
            if sink.wants_stop() {
                break;
            }
        }
        Ok(consumed)
    }

    #[inline(always)]
    fn feed_each(&mut self, events: &[P::Input<'_>], out: &mut impl Report<P::Output>) -> Result<usize, Error> {
        for (index, event) in events.iter().enumerate() {
            self.feed::<true>(event, out).map_err(|error| error.after(index))?;
            if out.wants_stop() {
                return Ok(index + 1);
            }
        }
        Ok(events.len())
    }

    #[inline(always)]
    fn feed_chunk(&mut self, chunk: &[P::Input<'_>], out: &mut impl Report<P::Output>) -> Result<usize, Error> {
        if !Self::FILTERS {
            self.prefetch(chunk.iter());
            return self.feed_each(chunk, out);
        }
        let (mut picks, mut picked) = ([0_u8; CHUNK], 0);
        let (mut clock, mut refusal) = (self.core.clock, None);
        for (index, input) in chunk.iter().enumerate() {
            let look = |event: P::Event<'_>| (P::tick(&event), P::guards(&self.params, &event));
            let Some((tick, guards)) = P::with_event(&self.params, input, None, look) else { continue };
            if P::RULES.is_timed() {
                if !clock.admits(tick) {
                    refusal = Some(clock.refusal(tick).with_consumed(index));
                    break;
                }
                clock.advance(tick);
            }
            picks[picked % CHUNK] = index as u8;
            picked += usize::from(guards & P::RELEVANT != 0);
        }
        let picks = picks[..picked].iter().map(|&index| usize::from(index));
        self.prefetch(picks.clone().map(|index| &chunk[index]));
        for index in picks {
            self.feed::<false>(&chunk[index], out).map_err(|error| error.after(index))?;
            if out.wants_stop() {
                return Ok(index + 1);
            }
        }
        if clock.now().is_some() {
            self.core.move_clock(&self.params, clock.tick(), out);
        }
        self.core.workshop.outcome(refusal.as_ref().map_or(chunk.len(), Error::consumed))?;
        refusal.map_or(Ok(chunk.len()), Err)
    }

    /// Starts to load the events' partitions, all at once, where they are unlikely to be in a cache.
    #[inline(always)]
    fn prefetch<'i, 'a: 'i>(&self, inputs: impl Iterator<Item = &'i P::Input<'a>>)
    where
        P::Input<'a>: 'i,
    {
        let table = &self.core.table;
        if P::RULES.can_look_ahead && P::RULES.is_partitioned && table.is_cold() {
            for input in inputs {
                P::with_event(&self.params, input, None, |event| {
                    table.prefetch(table.hash(|hasher| P::hash_key(&event, hasher)));
                });
            }
        }
    }
}
