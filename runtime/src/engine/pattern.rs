//! What the macro generates for each matcher: types, tables and the user's expressions.

use super::gate::GateStore;
use super::rules::{ANY_EVENT, Passage, Rules, Step, TestId, Tests, bit_of};
use super::spans::Durations;
use crate::aggregate::{Overflow, Update};
use crate::plan::Plan;
use crate::time::{Tick, Time};
use std::cell::Cell;
use std::hash::{Hash, Hasher};

/// The tick type of a matcher.
pub type TickOf<P> = <<P as Pattern>::Time as Time>::Tick;

/// The compiled form of one `matchregex!` declaration.
///
/// The accessors of a run's bookkeeping have defaults, since a matcher stores only what its rules need.
pub trait Pattern: Sized {
    /// The user's event type.
    type Input<'a>;
    /// One event's attributes, `let`s included.
    type Event<'e>: Copy;
    /// The values of `params`.
    type Params;
    /// The owned key.
    type Key: Hash + Eq + Clone;
    /// The type of the time attribute.
    type Time: Time;
    /// The output type.
    type Output;
    /// The aggregators' columns, with as many lanes as the plan uses.
    type Rows: Default + Clone;
    /// What a partition keeps of earlier events and matches.
    type Memory: Default + Clone;
    /// Where a partition keeps what `once` and `skip_until` need.
    type Gate: GateStore<TickOf<Self>>;
    /// How runs are stored and stepped.
    type Plan: Plan<Self>;

    /// The matcher's name.
    const NAME: &'static str;
    /// The clauses.
    const RULES: Rules;
    /// The pattern.
    const STEPS: &'static [Step];
    /// The passages that the edges name.
    const PASSAGES: &'static [Passage];
    /// The guards of which an event needs one to affect any partition.
    const RELEVANT: Tests;
    /// The guards of which an event needs one to affect a partition that remembers nothing.
    const OPENING: Tests;

    /// Evaluates the `let`s and calls `visit`, unless the event is of a variant that the matcher ignores. Given
    /// `time_only`, it stops as soon as it has stored the time there.
    fn with_event<R>(
        params: &Self::Params,
        input: &Self::Input<'_>,
        time_only: Option<&mut Option<Self::Time>>,
        visit: impl FnOnce(Self::Event<'_>) -> R,
    ) -> Option<R>;

    /// The event's time.
    fn time(_event: &Self::Event<'_>) -> Option<Self::Time> {
        None
    }

    /// The same as a tick; the first, if there is no time.
    #[inline(always)]
    fn tick(event: &Self::Event<'_>) -> TickOf<Self> {
        Self::time(event).map_or(Tick::ZERO, Time::to_tick)
    }

    /// The spans of the clauses and silences.
    fn durations(params: &Self::Params) -> Durations;

    /// Hashes the event's key just as `Key` does.
    fn hash_key(event: &Self::Event<'_>, hasher: &mut impl Hasher);

    /// False if a part of the key that is marked `?` is `None`.
    fn has_key_value(event: &Self::Event<'_>) -> bool;

    /// Whether the event has this key.
    fn has_key(event: &Self::Event<'_>, key: &Self::Key) -> bool;

    /// The event's key, in the buffers of `old` if there is one.
    fn key(event: &Self::Event<'_>, old: Option<&mut Self::Key>) -> Option<Self::Key>;

    /// The tests that may hold, by those of their parts that are cheap and read only the event; and [`ANY_EVENT`].
    fn guards(params: &Self::Params, event: &Self::Event<'_>) -> Tests;

    /// Whether the event has one of the `wanted` guards. The compiler can often merge their conditions into one.
    fn has_guard(params: &Self::Params, event: &Self::Event<'_>, wanted: Tests) -> bool;

    /// Evaluates a test for the run in `lane`.
    ///
    /// # Errors
    /// If it reads an aggregate that overflows.
    fn test(
        test: TestId,
        scope: &Scope<'_, Self>,
        now: &Arrival<'_, Self>,
        rows: &Self::Rows,
        lane: usize,
    ) -> Result<bool, Overflow>;

    /// Adds the event to the columns.
    fn update(rows: &mut Self::Rows, now: &Arrival<'_, Self>, update: impl Update);

    /// Evaluates the output. `now` is the event that completed the match, unless the pattern can report later.
    ///
    /// # Errors
    /// If it reads an aggregate that overflows.
    fn output(
        scope: &Scope<'_, Self>,
        now: Option<&Arrival<'_, Self>>,
        rows: &Self::Rows,
        lane: usize,
        is_match: bool,
    ) -> Result<Self::Output, Overflow>;

    /// Notes an event of the partition, once its runs have seen it.
    fn remember_event(memory: &mut Self::Memory, now: &Arrival<'_, Self>);

    /// Notes a match for `Recent`.
    fn remember_match(_memory: &mut Self::Memory, _output: &Self::Output) {}

    /// Whether `Prev` or `Recent` needs this memory kept.
    fn is_worth_keeping(_memory: &Self::Memory) -> bool {
        false
    }

    /// Writes bytes that are equal for two runs only if the `visible` columns are.
    fn identify(rows: &Self::Rows, lane: usize, visible: u64, bytes: &mut impl Hasher);

    /// The key's parts, for people to read.
    fn show_key(key: &Self::Key) -> Vec<String>;

    /// The aggregates of a run at this step, by name, for people to read.
    fn aggregates(rows: &Self::Rows, lane: usize, step: usize) -> Vec<(&'static str, String)>;

    /// The same for each `Last(x)` that the partition keeps for all its runs.
    fn shared_aggregates(memory: &Self::Memory) -> Vec<(&'static str, String)>;

    /// The position of the run's first event.
    fn start(_rows: &Self::Rows, _lane: usize) -> u64 {
        0
    }

    /// The position of its last event.
    fn last(_rows: &Self::Rows, _lane: usize) -> u64 {
        0
    }

    /// The position before which its match discards all starts, under `skip_to_first` and `skip_to_last`.
    fn resume(_rows: &Self::Rows, _lane: usize) -> u64 {
        0
    }

    /// How many events it took.
    fn length(_rows: &Self::Rows, _lane: usize) -> usize {
        0
    }

    /// A fingerprint of which events it took.
    fn trail(_rows: &Self::Rows, _lane: usize) -> [u64; 2] {
        [0; 2]
    }

    /// The time of its first event.
    fn started_at(_rows: &Self::Rows, _lane: usize) -> TickOf<Self> {
        Tick::ZERO
    }

    /// The time of its last step.
    fn stepped_at(_rows: &Self::Rows, _lane: usize) -> TickOf<Self> {
        Tick::ZERO
    }

    /// Notes that a silence ended.
    fn set_stepped_at(_rows: &mut Self::Rows, _lane: usize, _tick: TickOf<Self>) {}

    /// The earliest time that its output may carry.
    fn carried_time(_rows: &Self::Rows, _lane: usize) -> TickOf<Self> {
        Tick::ZERO
    }
}

/// What an expression sees of its matcher and partition.
pub struct Scope<'s, P: Pattern> {
    /// The values of `params`.
    pub params: &'s P::Params,
    /// The partition's key.
    pub key: &'s P::Key,
    /// The partition's earlier events and matches.
    pub memory: &'s mut P::Memory,
}

/// The event being matched.
pub struct Arrival<'e, P: Pattern> {
    /// Its attributes.
    pub event: P::Event<'e>,
    /// Its place among the matcher's events. Positions increase, with gaps.
    pub position: u64,
    /// Its time.
    pub tick: TickOf<P>,
    pub(crate) guards: Tests,
    /// Which costly conditions were evaluated, and which of those held.
    answers: Cell<(u64, u64)>,
}

impl<'e, P: Pattern> Arrival<'e, P> {
    #[inline(always)]
    pub(crate) fn new(event: P::Event<'e>, tick: TickOf<P>, position: u64, guards: Tests) -> Self {
        Self { tick, event, position, guards, answers: Cell::new((0, 0)) }
    }

    /// Evaluates a costly condition that does not depend on the run, the first time that a run asks.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn once(&self, index: u32, evaluate: impl FnOnce() -> bool) -> bool {
        let (bit, (known, held)) = (1 << index, self.answers.get());
        if known & bit != 0 {
            return held & bit != 0;
        }
        let holds = evaluate();
        self.answers.set((known | bit, held | u64::from(holds) << index));
        holds
    }

    /// Evaluates a test that is known only at run time, by its guard if that is enough.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn fits(
        &self,
        test: TestId,
        scope: &Scope<'_, P>,
        rows: &P::Rows,
        lane: usize,
    ) -> Result<bool, Overflow> {
        let bit = bit_of(test);
        let may_hold = self.guards & bit != 0;
        if P::RULES.decided_by_guard == Tests::MAX || !may_hold || P::RULES.decided_by_guard & bit & !ANY_EVENT != 0 {
            return Ok(may_hold);
        }
        P::test(test, scope, self, rows, lane)
    }
}
