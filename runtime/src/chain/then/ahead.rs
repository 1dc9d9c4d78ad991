//! Lets a chain's first stage run ahead of its second, so that each takes a whole batch.
//!
//! A batch must still end at the very event whose output is refused. So the first stage is stopped at any output of
//! which it is not sure that the second will take it, and that event's outputs go the exact way.

use super::Then;
use super::gather::{Gather, Gathered};
use crate::chain::SharedTime;
use crate::chain::relay::{Relay, Trouble};
use crate::chain::sorter::{Newest, Sorter};
use crate::sink::are_erratic;
use crate::{Error, Operator, Sink};
use std::mem::take;

/// How many events go the exact way before running ahead is tried again.
const STRETCH: usize = 1024;

impl<A, B> Then<A, B>
where
    A: Operator<Time: SharedTime<B::Time>>,
    B: Operator<Input<'static> = A::Output>,
{
    /// Whether an output that would be late can be told as it is made.
    pub(super) const CAN_RUN_AHEAD: bool = if Self::SORTS { A::IS_PROMPT } else { B::UNIT.is_none() };

    pub(super) fn run_in_batches(
        &mut self,
        events: &[A::Input<'_>],
        sink: &mut impl Sink<B::Output>,
    ) -> Result<usize, Error> {
        let (mut consumed, mut were_all_sure) = (0, true);
        while consumed < events.len() {
            let (rest, room) = (&events[consumed..], if were_all_sure { self.room() } else { 0 });
            // A timed chain has no room only until its first event sets the clock.
            let stretch =
                &rest[..rest.len().min(if Self::SORTS && self.first.output_floor().is_none() { 1 } else { STRETCH })];
            let result = match room {
                0 => self.run_in_step(stretch, sink).map(|count| (count, true)),
                _ => self.run_ahead(rest, room, sink),
            };
            let count;
            (count, were_all_sure) = result.map_err(|error| error.after(consumed))?;
            consumed += count;
        }
        Ok(consumed)
    }

    /// How many outputs may be gathered now.
    fn room(&mut self) -> usize {
        let since = if Self::SORTS { self.first.output_floor().and_then(Self::to_second) } else { None };
        if self.waiting.is_empty() { self.second.sure_intake(since) } else { 0 }
    }

    /// Runs the first stage ahead as far as it may, then the second. Returns how many events that consumed, and whether
    /// the second was sure to take all their outputs.
    fn run_ahead(
        &mut self,
        events: &[A::Input<'_>],
        room: usize,
        sink: &mut impl Sink<B::Output>,
    ) -> Result<(usize, bool), Error> {
        let mut gather = Gather::new(&self.second, take(&mut self.gathered), room);
        let upstream = self.first.push_all_to(events, &mut gather);
        let consumed = upstream.as_ref().map_or_else(Error::consumed, |&count| count);
        let (mut outputs, sure) = gather.finish();
        let (are_erratic, are_all_sure) = (are_erratic(outputs.len(), consumed), sure == outputs.len());
        let mut relay = Relay::new(&mut self.second, sink);
        relay.emit_all(&outputs[..sure]);
        let unsure = outputs.drain(..).skip(sure);
        let trouble = if Self::SORTS {
            // That is the last event's output, so the second stage is first brought to where the event before left it.
            let earlier = &events[..if are_all_sure { 0 } else { consumed - 1 }];
            let clock = earlier.iter().rev().find_map(|event| self.first.time_of(event));
            clock.and_then(Self::to_second).inspect(|&time| relay.advance_to(time));
            let (trouble, mut newest) = (relay.trouble, Newest::EMPTY);
            let mut sorter = Sorter::new(&self.second, &mut self.waiting, &mut newest);
            unsure.for_each(|output| sorter.emit(output));
            trouble.and(self.follow(newest, |_| None, sink))
        } else {
            unsure.for_each(|output| relay.emit(output));
            relay.trouble
        };
        outputs.shrink_to(2 * room);
        self.gathered = Gathered { outputs, are_erratic };
        trouble.after(Trouble::of(upstream.map(drop)), consumed).map(|()| (consumed, are_all_sure))
    }
}
