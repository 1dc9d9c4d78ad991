//! What generated code is handed: the event, the settings, and the ways out for outputs, errors and deadlines.

use super::{Events, Kernel, TickOf};
use crate::aggregate::Overflow;
use crate::keyed::{Deadlines, Slot};
use crate::processor::Vectors;
use crate::time::{Tick, Time};
use crate::{Error, Progress, Sink};
use std::cell::Cell;

/// Why an output arose, as `Ending()` gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Ending {
    /// The run matched.
    #[default]
    Matched,
    /// An event fitted no next step or fitted a `not`; or the output is that of an unmatched event.
    Broken,
    /// A `halt` was true, or a `require` false.
    Halted,
    /// `within` or `max_gap` ran out.
    Expired,
    /// The input ended.
    Finished,
}

/// What the user chose, which is no part of a matcher's state.
pub struct Settings<K: Kernel> {
    pub params: K::Params,
    pub spans: K::Spans,
    pub(crate) max_runs: usize,
    pub(crate) max_bytes: usize,
    pub(crate) max_partitions: usize,
    /// Whether all runs stay in lists, where limits can count them.
    pub(crate) is_list_only: bool,
    pub(crate) vectors: Option<Vectors>,
    /// The length past which a list is indexed.
    pub(crate) many_runs: usize,
    /// How often the params have changed. What was worked out from earlier ones is void.
    pub(crate) revision: u64,
}

impl<K: Kernel<Params: Clone>> Clone for Settings<K> {
    fn clone(&self) -> Self {
        Self { params: self.params.clone(), spans: self.spans.clone(), ..*self }
    }
}

/// What an expression sees of its matcher and partition.
pub struct Scope<'s, K: Kernel> {
    pub params: &'s K::Params,
    pub key: &'s K::Key,
    pub memory: &'s K::Memory,
}

/// A bit for each of the tests by which a packed store moves runs, and which the event alone decides.
pub type Class = u16;

/// The event being matched.
pub struct Arrival<'e, K: Events> {
    pub event: K::Event<'e>,
    /// Its place among the matcher's events, from 1.
    pub position: u64,
    pub tick: TickOf<K>,
    /// Set only for a packed store.
    pub class: Class,
    /// Which costly conditions were evaluated, and which of those held.
    answers: Cell<(u64, u64)>,
}

impl<'e, K: Events> Arrival<'e, K> {
    #[inline(always)]
    pub(crate) fn new(event: K::Event<'e>, position: u64, tick: TickOf<K>) -> Self {
        Self { event, position, tick, class: 0, answers: Cell::new((0, 0)) }
    }

    /// An event whose time has been checked with its neighbours'. `offset` is as in [`Context`].
    #[inline(always)]
    pub(crate) fn in_batch(event: K::Event<'e>, position: u64, offset: TickOf<K>) -> Self {
        Self::new(event, position, K::tick(&event).wrapping_plus(offset))
    }

    /// A copy to pass to a call, so that this one can stay in registers.
    #[inline(always)]
    pub(crate) fn copied(&self) -> Self {
        Self { answers: self.answers.clone(), ..*self }
    }

    /// Evaluates a costly condition that does not depend on the run, the first time that a run asks.
    #[inline(always)]
    pub fn once(&self, index: u32, evaluate: impl FnOnce() -> bool) -> bool {
        let (bit, (known, held)) = (1 << index, self.answers.get());
        if known & bit != 0 {
            return held & bit != 0;
        }
        let holds = evaluate();
        self.answers.set((known | bit, held | u64::from(holds) << index));
        holds
    }
}

/// The first error of a call that goes on, with the later ones counted in it.
#[derive(Clone, Default)]
pub struct Errors {
    first: Option<Error>,
    is_refused: bool,
}

impl Errors {
    #[inline(always)]
    pub(crate) fn is_some(&self) -> bool {
        self.first.is_some()
    }

    #[cold]
    pub(crate) fn record(&mut self, error: Error) {
        error.record(&mut self.first);
    }

    /// Records that the event was not consumed, which the caller must learn first.
    #[cold]
    pub(crate) fn refuse(&mut self, refusal: Error) {
        self.is_refused = true;
        self.first.replace(refusal).into_iter().for_each(|earlier| self.record(earlier));
    }

    /// The result of a call that was given so many events.
    #[inline(always)]
    pub(crate) fn result(&mut self, events: usize) -> Result<(), Error> {
        if self.is_some() { Err(self.take(events)) } else { Ok(()) }
    }

    #[cold]
    fn take(&mut self, events: usize) -> Error {
        let Self { first, is_refused } = std::mem::take(self);
        first.expect("the caller has checked").with_consumed(events - usize::from(is_refused))
    }
}

/// Whose a deadline is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Due {
    slot: u32,
    /// If the partition is in lanes, only these can be due.
    pub(crate) lanes: u16,
}

pub const ANY_LANE: u16 = u16::MAX;

impl Due {
    pub(crate) fn anywhere_in(slot: Slot) -> Self {
        Self { slot: slot as u32, lanes: ANY_LANE }
    }

    #[inline(always)]
    pub(crate) fn slot(self) -> Slot {
        self.slot as Slot
    }
}

/// One partition at one instant.
pub struct Context<'c, K: Kernel> {
    pub settings: &'c Settings<K>,
    pub key: &'c K::Key,
    /// The instant, in the clock's working ticks.
    pub tick: TickOf<K>,
    /// Working ticks less event ticks, wrapping.
    pub(crate) offset: TickOf<K>,
    pub(crate) slot: Slot,
    /// `None` where the driver asks the runs for their deadlines instead.
    pub(crate) deadlines: Option<&'c mut Deadlines<TickOf<K>, Due>>,
    pub(crate) sink: &'c mut dyn Sink<K::Output>,
    pub(crate) errors: &'c mut Errors,
}

impl<'c, K: Kernel> Context<'c, K> {
    /// A copy to pass to a call, so that this one can stay in registers.
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Context<'_, K> {
        Context { deadlines: self.deadlines.as_deref_mut(), sink: self.sink, errors: self.errors, ..*self }
    }

    #[inline(always)]
    pub fn scope<'s>(&self, memory: &'s K::Memory) -> Scope<'s, K>
    where
        'c: 's,
    {
        Scope { params: &self.settings.params, key: self.key, memory }
    }

    /// The instant, in the user's type.
    #[inline(always)]
    pub fn instant(&self) -> K::Time {
        Time::from_tick(self.tick.wrapping_minus(self.offset)).expect("an instant lies between two of the user's times")
    }

    /// Asks for a call of [`Kernel::expire`] once this span is over. Asking needlessly does no harm.
    #[inline(always)]
    pub fn arm(&mut self, span: TickOf<K>) {
        self.arm_lanes(span, ANY_LANE.into());
    }

    /// The same for some lanes, if there are any. It takes no branch on that.
    #[inline(always)]
    pub fn arm_lanes(&mut self, span: TickOf<K>, lanes: u32) {
        if let Some(deadlines) = &mut self.deadlines {
            deadlines.push_if(lanes != 0, self.tick.plus(span), Due { slot: self.slot as u32, lanes: lanes as u16 });
        }
    }

    #[inline(always)]
    fn event_tick(&self) -> Option<u128> {
        K::PROFILE.unit.map(|_| self.tick.wrapping_minus(self.offset).into())
    }

    #[inline(always)]
    pub fn emit(&mut self, output: K::Output) {
        self.event_tick().into_iter().for_each(|tick| self.sink.set_instant(tick));
        self.sink.emit(output);
    }

    /// Emits a match's only output, and its punctuation.
    #[inline(always)]
    pub fn emit_match(&mut self, output: K::Output) {
        self.sink.emit_match(self.event_tick(), output);
    }

    #[inline(always)]
    pub fn punctuate(&mut self) {
        self.sink.emit_punctuation();
    }

    #[inline(always)]
    pub fn overflow(&mut self, Overflow(aggregator): Overflow) {
        self.errors.record(Error::Overflow { aggregator, progress: Progress::default() });
    }
}
