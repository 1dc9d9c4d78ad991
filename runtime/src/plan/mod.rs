//! The three ways to store and step a partition's runs. They give the same results; the macro picks the cheapest.

mod automaton;
mod judge;
mod lanes;
mod list;
mod mask;
mod merge;
mod processor;
mod simd;
mod sleepers;
mod wrapping;

pub use automaton::{Automaton, AutomatonPattern};
pub use lanes::{Lanes, LanesPattern, Opening, Overflows};
pub use list::List;
pub use mask::Mask;
pub use wrapping::Wraps;

pub(crate) use judge::{Fate, judge};
pub(crate) use mask::lanes_of;
pub(crate) use processor::{prefetch, prefetch_all, prefetch_beyond, push_if, seldom, widely};

use crate::engine::{Arrival, Context, Deadline, Pattern, PlanKind, Report, RunView, Spans, Tests, TickOf};
use std::ops::ControlFlow;

pub(crate) type RunsOf<P> = <<P as Pattern>::Plan as Plan<P>>::Runs;
pub(crate) type ScratchOf<P> = <<P as Pattern>::Plan as Plan<P>>::Scratch;

/// Stores and steps the runs of one partition.
///
/// Where time brings outputs, the engine calls [`expire`](Plan::expire) for every deadline before the next event.
/// Elsewhere a run may outlive its window, and `step` must ignore it.
pub trait Plan<P: Pattern> {
    /// A partition's runs.
    type Runs: Default + Clone;
    /// Buffers that all partitions share.
    type Scratch: Default;

    /// Which plan this is.
    const KIND: PlanKind;
    /// The size of one run.
    const RUN_BYTES: usize;
    /// The most runs that a roomy partition can have after one more event.
    const ROOMY_RUNS: usize;
    /// Whether an event leaves a partition with at most one run more, or with no more than a roomy one has.
    const ADDS_ONE_RUN_AT_MOST: bool = true;
    /// Whether it gains from wider vectors.
    const IS_VECTORISED: bool = false;
    /// Whether it gains from reporting without a branch.
    const SPECULATES: bool;

    /// Whether the inlined form of `step` can take an event with these guards, given that `max_runs` is at least
    /// [`ROOMY_RUNS`](Plan::ROOMY_RUNS).
    fn is_roomy(runs: &Self::Runs, guards: Tests, max_runs: usize) -> bool;

    /// Gives the event to each run, then starts one if it may and can, and reports. Returns whether one started.
    fn step<const IS_ROOMY: bool>(
        runs: &mut Self::Runs,
        scratch: &mut Self::Scratch,
        cx: &mut Context<'_, P>,
        now: &Arrival<'_, P>,
        may_start: bool,
        out: &mut impl Report<P::Output>,
    ) -> bool;

    /// Ends the silences at `due`, which is the first deadline, or the windows up to it.
    fn expire(
        runs: &mut Self::Runs,
        scratch: &mut Self::Scratch,
        cx: &mut Context<'_, P>,
        due: Deadline<TickOf<P>>,
        out: &mut impl Report<P::Output>,
    );

    /// Whether time can bring an output from some run as it stands. It may err toward true.
    #[inline(always)]
    fn may_wait_for_time(runs: &Self::Runs) -> bool {
        !Self::is_empty(runs)
    }

    /// Whether some run has a deadline up to `tick`. It may err toward true.
    #[inline]
    fn may_be_due(runs: &Self::Runs, spans: &Spans<TickOf<P>>, tick: TickOf<P>) -> bool {
        let verdict = Self::visit(runs, |run| match run.deadline(spans).tick <= tick {
            true => ControlFlow::Break(true),
            false if run.is_too_young_for(tick, spans) => ControlFlow::Break(false),
            false => ControlFlow::Continue(()),
        });
        verdict == ControlFlow::Break(true)
    }

    /// Reports what the end of input releases.
    fn finish(_: &mut Self::Runs, _: &mut Self::Scratch, _: &mut Context<'_, P>, _: &mut impl Report<P::Output>) {}

    /// Drops the runs that have the same future as a preferred one. It is cheap if nothing changed since it last ran.
    fn merge(_: &mut Self::Runs, _: &mut Self::Scratch) {}

    /// Drops every run, and any large buffer.
    fn clear(runs: &mut Self::Runs);

    /// Shows the runs, oldest first.
    fn visit<B>(runs: &Self::Runs, visit: impl FnMut(RunView<'_, P>) -> ControlFlow<B>) -> ControlFlow<B>;

    /// Whether there is no run, not even a lapsed one.
    fn is_empty(runs: &Self::Runs) -> bool;

    /// How many runs there are, lapsed ones included.
    fn len(runs: &Self::Runs) -> usize;

    /// Whether an event with these guards could leave more than `max_runs`. It may err toward true, but only near that.
    fn may_exceed(runs: &Self::Runs, guards: Tests, max_runs: usize) -> bool;

    /// Whether no run can be affected by an event with these guards. It may err toward false.
    fn ignores(_: &Self::Runs, _guards: Tests) -> bool {
        false
    }
}
