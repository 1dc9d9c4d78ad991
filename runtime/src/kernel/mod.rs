//! The seam between generated code and the runtime: what the macro implements, and what it is handed.
//!
//! A [`Kernel`] states its pattern on a plain list of runs. The faster stores are other forms of that list.

mod batch;
mod columns;
mod context;
mod events;
mod history;
mod masks;
mod rows;
mod runs;
mod scan;
mod shown;
#[cfg(feature = "serde")]
pub mod snapshot;
pub mod trace;

pub use batch::{BLOCK, Batch, Inputs, Item};
pub use columns::{Column, Columns, ReadsColumns, Sliced};
pub use context::{ANY_LANE, Arrival, Class, Context, Due, Ending, Errors, Scope, Settings};
pub use events::{Events, TickOf};
pub use history::{History, Recent};
pub use masks::{MAX_ROWS, Mask};
pub use rows::{Log, Scattered, Stretch, Taken};
pub use runs::{Label, Open, Reaction, Run, Runs, Step, StepId, Take, Trails, apart, follow_all, follow_one};
pub use scan::{Extent, Fate, Prospects, Scan, ScanProfile, Scanned};
pub use shown::{Debugged, NotDebugged, Shown};

use crate::time::{Span, Tick, Unit};
use std::hash::Hasher;

/// A run of a matcher.
pub type RunOf<K> = Run<<K as Kernel>::Row, <K as Kernel>::Rest>;
/// A partition's runs.
pub type RunsOf<K> = Runs<RunOf<K>>;

/// What the driver can leave out for a matcher.
pub struct Profile {
    pub name: &'static str,
    pub unit: Option<Unit>,
    pub is_keyed: bool,
    /// Whether the passing of time can bring an output.
    pub has_deadlines: bool,
    /// Whether [`Kernel::finish`] can.
    pub has_final_outputs: bool,
    /// Whether viewing an event twice is cheap and goes unnoticed.
    pub can_peek: bool,
    /// Whether two runs can have one start.
    pub forks: bool,
    /// Whether two runs can have the same future.
    pub merges: bool,
    pub finishes_on_punctuation: bool,
}

/// The compiled form of one declaration.
pub trait Kernel: Events {
    type Output;
    /// The aggregates of a run that predicates read, or that lanes update.
    type Row: Default + Clone;
    /// Its other aggregates, and its times and positions.
    type Rest: Default + Clone;
    /// What a partition keeps besides its runs and windows.
    type Memory: Default + Clone;
    /// A partition's sliding windows.
    type Windows: Default + Clone;
    /// The lengths of all spans, in ticks.
    type Spans: AsRef<[TickOf<Self>]> + Clone;

    const PROFILE: Profile;
    const STEPS: &'static [Step];
    /// Whether a run can own heap data, and the default limit on that.
    const OWNS_HEAP: bool;
    const MAX_BYTES: usize;

    fn spans(params: &Self::Params) -> Self::Spans;

    /// How many ticks older than its instant a time in an output can be.
    fn max_output_age(spans: &Self::Spans) -> u128;

    /// False if the event can affect no partition. It is cheap, and cannot panic.
    fn is_relevant(params: &Self::Params, event: &Self::Event<'_>) -> bool;

    /// False if the event cannot affect a partition that remembers nothing.
    fn opens(params: &Self::Params, event: &Self::Event<'_>) -> bool;

    /// Adds the event to the windows, and visits it with the attributes that read them.
    fn with_windows(
        settings: &Settings<Self>,
        windows: &mut Self::Windows,
        event: Self::Event<'_>,
        tick: TickOf<Self>,
        visit: impl FnOnce(Self::Event<'_>),
    );

    /// Offers an event to the runs, starts one, and reports. `spare` is an empty buffer.
    fn step(
        cx: &mut Context<'_, Self>,
        memory: &mut Self::Memory,
        runs: &mut RunsOf<Self>,
        spare: &mut Vec<RunOf<Self>>,
        now: &Arrival<'_, Self>,
    );

    /// Notes an event of the partition, once its runs have seen it.
    fn remember(memory: &mut Self::Memory, now: &Arrival<'_, Self>);

    /// Ends the spans whose last instant is the context's, and reports.
    fn expire(
        cx: &mut Context<'_, Self>,
        memory: &mut Self::Memory,
        runs: &mut RunsOf<Self>,
        spare: &mut Vec<RunOf<Self>>,
    );

    /// Reports what was waiting for runs that have been removed.
    fn resume(cx: &mut Context<'_, Self>, memory: &mut Self::Memory, runs: &mut RunsOf<Self>);

    /// Ends the input, and reports.
    fn finish(cx: &mut Context<'_, Self>, memory: &mut Self::Memory, runs: &mut RunsOf<Self>);

    /// The last instant at which a partition remembers something besides runs.
    fn memory_end(settings: &Settings<Self>, memory: &Self::Memory, windows: &Self::Windows) -> Option<TickOf<Self>>;

    /// The instant after which a run is gone without a report, even if it is still stored.
    fn run_end(spans: &Self::Spans, rest: &Self::Rest) -> TickOf<Self>;

    /// The clause that ends a run's window, for a trace.
    fn end_cause(spans: &Self::Spans, rest: &Self::Rest) -> &'static str;

    /// Visits the instants at which [`expire`](Kernel::expire) has work for a run.
    fn deadlines(spans: &Self::Spans, open: Open, rest: &Self::Rest, visit: impl FnMut(TickOf<Self>));

    /// Moves a run's last step `delay` later, and its start so far that `within` lasts until `now`.
    fn postpone(spans: &Self::Spans, rest: &mut Self::Rest, delay: TickOf<Self>, now: TickOf<Self>);

    /// Lets runs start again, if the span that barred them is over at `now`. Otherwise the next event does that.
    fn lift_gate(spans: &Self::Spans, memory: &mut Self::Memory, now: TickOf<Self>);

    /// The position of a run's first event. It is stored if runs fork, or can be reported after their last event.
    fn start(rest: &Self::Rest) -> Option<u64>;

    /// The time of a run's first event.
    fn started(rest: &Self::Rest) -> Option<TickOf<Self>>;

    /// If the run can be reported without another event: the position before which that discards all starts.
    fn fence(run: &RunOf<Self>) -> Option<u64>;

    /// Writes bytes that are equal for two runs, with no fence between their starts, only if the later is needless.
    fn identify(run: &RunOf<Self>, bytes: &mut impl Hasher);

    /// The bytes that a run owns, without those that it shares.
    fn run_bytes(run: &RunOf<Self>) -> usize;

    /// About how many more it can own once it has taken the event.
    fn event_bytes(now: &Arrival<'_, Self>) -> usize;

    /// A run's aggregates by name, for people to read.
    fn aggregates(run: &RunOf<Self>) -> Vec<(&'static str, String)>;

    /// The same for those that the partition keeps for all its runs.
    fn shared_aggregates(memory: &Self::Memory) -> Vec<(&'static str, String)>;
}

/// Whether a run is past its [end](Kernel::run_end), so that the caller must drop it.
#[inline(always)]
pub fn has_lapsed<K: Kernel>(spans: &K::Spans, run: &RunOf<K>, now: TickOf<K>) -> bool {
    let has_lapsed = K::run_end(spans, &run.rest) < now;
    if has_lapsed {
        trace::end::<K>(run.step, K::end_cause(spans, &run.rest));
    }
    has_lapsed
}

/// Whether the value is one of those whose bits are set. The last bit must not be.
#[inline(always)]
pub fn is_among(value: u64, values: u64) -> bool {
    values >> value.min(63) & 1 != 0
}

/// A span in whole ticks.
///
/// # Panics
/// If that is none, and the span is that of a silence that `recurs` with no event between.
#[track_caller]
pub fn span_ticks<K: Kernel>(span: std::time::Duration, recurs: bool) -> TickOf<K> {
    let ticks = Span::<K::Time>::ticks(span, K::PROFILE.unit);
    assert!(
        !recurs || ticks != Tick::ZERO,
        "a silence of `{}` would repeat for ever at one instant: {span:?} is less than one unit of its time",
        K::PROFILE.name
    );
    ticks
}
