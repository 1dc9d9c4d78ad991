//! What a long list asks of its index, of which there are two kinds.

use super::members::Copies;
use crate::kernel::{Arrival, Batch, Context, Kernel, RunOf, RunsOf, TickOf};
use crate::store::{List, Shed};

/// The runs of one partition, filed under what can wake them.
pub trait Filing<K: Kernel>: Default + Clone {
    /// How many times shorter than usual a list is worth filing.
    const EAGERNESS: usize;
    /// Whether [`try_step`](Self::try_step) usually succeeds.
    const STEPS_IN_PLACE: bool;
    const HAS_STAGES: bool = false;

    fn runs(&self) -> usize;

    /// Takes the event without a list. Returns false, with the live runs as they were, if that will not do.
    fn try_step(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, now: &Arrival<'_, K>) -> bool;

    /// As [`Store::try_stages`](crate::store::Store::try_stages).
    fn try_stages(&mut self, _: &mut Context<'_, K>, _: &mut K::Memory, _block: impl Batch<K>, _first: u64) -> bool {
        false
    }

    /// Moves the starts that the event, or else the instant, may affect to the empty list. An event comes here only if
    /// [`try_step`](Self::try_step) has declined it.
    fn wake(&mut self, cx: &Context<'_, K>, memory: &K::Memory, now: Option<&Arrival<'_, K>>, runs: &mut RunsOf<K>);

    /// Takes back what a step left in the list, and discards what its matches did. Returns whether a rebuild is due,
    /// which must then come next.
    fn put_back(&mut self, cx: &Context<'_, K>, memory: &K::Memory, runs: &mut RunsOf<K>) -> bool;

    fn rebuild(&mut self, cx: &Context<'_, K>, memory: &K::Memory);

    /// Fills an empty index from a tidy list.
    fn admit(&mut self, cx: &Context<'_, K>, memory: &K::Memory, list: &mut Vec<RunOf<K>>);

    /// Moves every run to the list.
    fn drain(&mut self, list: &mut Vec<RunOf<K>>, max_bytes: usize);

    /// Ends as many as are past the limit on runs.
    fn end_oldest_starts(&mut self, cx: &Context<'_, K>, memory: &K::Memory);

    /// As [`Store::shed`](crate::store::Store::shed).
    fn shed(&mut self, cx: &mut Context<'_, K>, memory: &mut K::Memory, list: &mut List<RunOf<K>>, kept: usize)
    -> Shed;

    /// The runs in order. Their aggregates may lag behind.
    fn in_order<'r>(&'r self) -> impl Iterator<Item = &'r RunOf<K>>
    where
        RunOf<K>: 'r;

    /// A copy of the runs, up to date.
    fn export(&self) -> Vec<RunOf<K>>;

    /// The first deadline that a run has, or the last tick.
    fn first_deadline(&self) -> TickOf<K>;

    /// The last instant at which there is a run.
    fn end(&self, spans: &K::Spans) -> Option<TickOf<K>>;

    /// Whether so many runs were woken that stepping them all would have been faster.
    fn is_futile(&self) -> bool;

    /// Whether most runs share a history that merging would have to copy to each of them.
    fn shares_history(&self) -> bool;

    /// What has been copied to runs since this was last called.
    fn take_copies(&mut self) -> Copies;
}
