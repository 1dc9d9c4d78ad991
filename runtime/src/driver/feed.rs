//! Feeds a batch to a matcher, be it a slice of inputs or columns, each part in the fastest way that suits it.

use super::event::time_of;
use super::stretch::Attempt;
use super::{Clocked, Core, Driver};
use crate::kernel::{BLOCK, Batch, Columns, Item, ReadsColumns, Sliced};
use crate::sink::Callback;
use crate::store::Store;
use crate::time::{LOOK_AHEAD, Time, Timing};
use crate::{Error, Sink};
use std::ops::Range;

/// After a block whose passes were needless, so many events go without.
const UNPICKED: usize = 32 * BLOCK;

impl<K: Clocked> Driver<K> {
    /// `lengths` has the name and length of each column.
    pub fn push_columns<C: Sliced>(
        &mut self,
        columns: C,
        lengths: &[(&'static str, usize)],
        emit: impl FnMut(K::Output),
    ) -> Result<(), Error>
    where
        K: ReadsColumns<C>,
    {
        self.push_batch(Columns::new(columns, lengths)?, &mut Callback(emit)).map(drop)
    }

    /// As `Operator::push_all_to`.
    pub(super) fn push_batch<B: Batch<K>>(
        &mut self,
        events: B,
        sink: &mut impl Sink<K::Output>,
    ) -> Result<usize, Error> {
        let (mut done, mut singly_until, mut next_stretch) = (0, 0, 0);
        while done < events.len() {
            if const { Core::<K>::seeks_stretches::<B>() } && done >= next_stretch {
                match self.core.take_stretch(&self.settings, events, done, &mut self.buffers, sink) {
                    Attempt::Took(rows) => {
                        done += rows;
                        self.core.errors.result(done)?;
                        if sink.wants_stop() { break } else { continue }
                    }
                    Attempt::TooSoon => singly_until = singly_until.max(done + 1),
                    Attempt::Declined(rows) => next_stretch = done + rows,
                }
            }
            let block = events.part(done..events.len().min(done + BLOCK));
            let is_whole = done >= singly_until && self.core.suits_blocks(&self.settings, block.len());
            if const { K::Store::HAS_STAGES } && is_whole && self.core.take_in_stages(&self.settings, block, sink) {
                done += block.len();
            } else if is_whole {
                let picks = self.buffers.picks.get_or_insert_default();
                let taken = self.core.take_block(&self.settings, block, picks, sink);
                // The first two events set the clock. Later, a time in doubt may lie anywhere in the block.
                singly_until = match taken {
                    0 if self.core.state.position < 2 => done + 2,
                    0 => done + block.len(),
                    _ => 0,
                };
                done += taken;
                self.core.errors.result(done)?;
                if taken == BLOCK && self.core.were_passes_needless(picks) && !sink.may_stop() && !sink.wants_stop() {
                    done = self.push_singly(events, done..events.len().min(done + UNPICKED), sink)?;
                }
            } else {
                done = self.push_singly(events, done..done + 1, sink)?;
            }
            if sink.wants_stop() {
                break;
            }
        }
        Ok(done)
    }

    /// Takes some of these events, and returns how many of all have been taken.
    #[inline(always)]
    fn push_singly(
        &mut self,
        events: impl Batch<K>,
        some: Range<usize>,
        sink: &mut dyn Sink<K::Output>,
    ) -> Result<usize, Error> {
        let done =
            some.start + self.core.take_singly(&self.settings, events.part(some), Timing::BeforeTicks(&[]), sink);
        let Err(error) = self.core.errors.result(1) else { return Ok(done) };
        self.push_again(error, events.part(done..events.len()), sink).map_err(|error| error.after(done))?;
        Ok(done + 1)
    }

    /// Gives the first event, which was refused, a second try if those that follow may bear out its time.
    #[cold]
    fn push_again(
        &mut self,
        refusal: Error,
        events: impl Batch<K>,
        sink: &mut dyn Sink<K::Output>,
    ) -> Result<(), Error> {
        if !self.core.jump_limit.may_overturn(&refusal) {
            return Err(refusal);
        }
        let (params, event, mut ticks) = (&self.settings.params, events.item(0), Vec::new());
        for index in 1..events.len().min(1 + LOOK_AHEAD) {
            if let Some(time) = time_of::<K>(params, events.item(index))
                && share_clock::<K>(params, event, events.item(index))
            {
                ticks.push(time.to_tick());
            }
        }
        let timing = if ticks.is_empty() { Timing::Alone } else { Timing::BeforeTicks(&ticks) };
        self.core.take_singly(&self.settings, events.part(0..1), timing, sink);
        self.core.errors.result(1)
    }
}

pub(super) fn share_clock<K: Clocked>(params: &K::Params, event: impl Item<K>, other: impl Item<K>) -> bool {
    let has_key = |key| {
        other.with_event(params, None, |other| K::has_key(&other, &K::own_digests(&other), &key, &K::digests(&key)))
    };
    !K::HAS_OWN_CLOCKS || event.with_event(params, None, |event| K::key(&event)).and_then(has_key) == Some(true)
}
