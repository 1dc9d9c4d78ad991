//! The constant tables that describe a matcher: its options, and its pattern as steps and edges.

use crate::time::Unit;

/// A predicate's index, as the name under which an event is taken.
pub type Label = u8;

/// The label of an event taken by `.`.
pub const NO_LABEL: Label = Label::MAX;

/// The index of a test: a predicate, or the joint `halt` and `require` clauses.
pub type TestId = u8;

/// A set of tests. The tests past the last bit share it.
pub type Tests = u64;

/// The bit that every event sets: for tests of which nothing is known beforehand, and for adjacent edges.
pub const ANY_EVENT: Tests = 1 << 63;

/// A set of [`Passage`]s.
pub type Open = u32;

/// The index of a [`Step`]. Runs start from step 0.
pub type StepId = u16;

/// The bit that stands for a test.
#[inline(always)]
pub const fn bit_of(test: TestId) -> Tests {
    if test < 63 { 1 << test } else { ANY_EVENT }
}

/// Where a run can stand.
pub struct Step {
    /// The predicates that lead here.
    pub name: &'static str,
    /// In order of preference.
    pub edges: &'static [Edge],
    /// The passages of those edges.
    pub open: Open,
    /// Whether a run that arrives here is a match.
    pub accepts: bool,
    /// The tests that can affect a run that waits here.
    pub listens: Tests,
    /// The columns that predicates may still read from here on. Those past the last bit share it.
    pub visible: u64,
}

/// A way from one step to the next.
pub struct Edge {
    /// Its predicate or silence, as the pattern spells it.
    pub name: &'static str,
    /// Where it leads.
    pub to: StepId,
    /// What an event must fit; `None` for a silence.
    pub test: Option<TestId>,
    /// What the event is taken as.
    pub label: Label,
    /// The index of its [`Passage`].
    pub passage: u8,
}

/// How an edge treats the events that it does not take. Edges with the same passage close together.
pub struct Passage {
    /// Its arrow.
    pub arrow: Arrow,
    /// Passing over an event that fits one of these closes the edge.
    pub unless: &'static [TestId],
    /// For a silence, the index of its span.
    pub silence: Option<u8>,
}

/// What stands before a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrow {
    /// Nothing.
    Adjacent,
    /// `->`
    Next,
    /// `~>`
    Any,
}

/// The `start` clause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// `always`
    Always,
    /// `when_idle`
    WhenIdle,
    /// `once`
    Once,
}

/// The `after_match` clause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AfterMatch {
    /// `skip_past_last`
    SkipPastLast,
    /// `skip_to_next`, `skip_to_first` and `skip_to_last`, which differ in `Pattern::resume`.
    SkipTo,
    /// `skip_until(x)`
    SkipUntil(TestId),
    /// `skip_until(not x for span)`
    SkipUntilSilence(TestId),
    /// `no_skip`
    NoSkip,
}

/// The earliest event of its run whose time an output may carry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Carries {
    /// The current one, or none.
    Now,
    /// The last.
    Last,
    /// The first.
    First,
}

/// A matcher's clauses, and what analysis found out about it.
pub struct Rules {
    /// Whether there is a `partition_by`.
    pub is_partitioned: bool,
    /// Whether the input is an enum.
    pub has_variants: bool,
    /// The unit of the time attribute, if there is one.
    pub unit: Option<Unit>,
    /// Whether there is a `within`.
    pub has_within: bool,
    /// Whether there is a `max_gap`.
    pub has_max_gap: bool,
    /// Whether every deadline is one and the same span after an event.
    pub has_one_span: bool,
    /// Whether that is always the run's first event.
    pub span_runs_from_start: bool,
    /// Whether the pattern has a silence.
    pub has_silence: bool,
    /// The `start` clause.
    pub start: Start,
    /// The `after_match` clause.
    pub after_match: AfterMatch,
    /// `matching: greedy`
    pub is_greedy: bool,
    /// The clause of this name.
    pub forward_unmatched: bool,
    /// The clause of this name.
    pub forward_partial: bool,
    /// The clause of this name.
    pub flush_on_punct: bool,
    /// The test that ends a run: any `halt` true or `require` false.
    pub halt: Option<TestId>,
    /// Whether an expression reads `Recent`.
    pub reads_recent: bool,
    /// Whether an expression can overflow.
    pub can_overflow: bool,
    /// Whether the output is cheap and cannot panic, even for a run that did not match.
    pub output_is_harmless: bool,
    /// How many tests there are.
    pub tests: usize,
    /// Whether all are cheap and cannot panic, even for a run that has no use for them.
    pub tests_are_harmless: bool,
    /// Whether adding an event to the columns runs none of the user's code.
    pub updates_are_harmless: bool,
    /// Whether an event can be looked at twice: no `let` is costly or has an effect.
    pub can_look_ahead: bool,
    /// Whether two runs can take the same events under different labels.
    pub is_ambiguous: bool,
    /// The most runs that one run can become by one event.
    pub fan_out: usize,
    /// The tests that their guard alone decides.
    pub decided_by_guard: Tests,
    /// The others that read only the event, and so have one answer for all runs.
    pub decided_by_event: Tests,
    /// What time the outputs carry.
    pub carries: Carries,
}

impl Rules {
    pub(crate) const fn is_timed(&self) -> bool {
        self.unit.is_some()
    }

    pub(crate) const fn has_window(&self) -> bool {
        self.has_within || self.has_max_gap
    }

    /// Whether the end of a run can bring an output.
    pub(crate) const fn reports_endings(&self) -> bool {
        self.is_greedy || self.forward_partial
    }

    /// Whether time can bring an output, so that deadlines must be met in order.
    pub(crate) const fn needs_timers(&self) -> bool {
        self.has_silence || self.reports_endings() && self.has_spans()
    }

    pub(crate) const fn has_timer_per_event(&self) -> bool {
        self.needs_timers() && self.has_one_span
    }

    pub(crate) const fn has_spans(&self) -> bool {
        self.has_window() || self.has_silence || matches!(self.after_match, AfterMatch::SkipUntilSilence(_))
    }

    /// Whether expired runs may linger until someone looks at them.
    pub(crate) const fn expires_lazily(&self) -> bool {
        self.has_spans() && !self.needs_timers()
    }

    pub(crate) const fn reports_every_match(&self) -> bool {
        matches!(self.after_match, AfterMatch::NoSkip)
    }

    /// Whether no match bears on another, or on a predicate.
    pub(crate) const fn reports_each_match_alone(&self) -> bool {
        self.reports_every_match() && !self.is_ambiguous && !self.reads_recent
    }

    /// Whether a match that ends on the current event leaves no run.
    pub(crate) const fn match_ends_all(&self) -> bool {
        !matches!(self.after_match, AfterMatch::NoSkip | AfterMatch::SkipTo)
    }

    pub(crate) const fn rearming_test(&self) -> Option<TestId> {
        match self.after_match {
            AfterMatch::SkipUntil(test) | AfterMatch::SkipUntilSilence(test) => Some(test),
            _ => None,
        }
    }

    /// Whether, of two runs with the same future, the younger can never be reported.
    pub(crate) const fn older_run_wins(&self) -> bool {
        self.match_ends_all() && !self.forward_partial && matches!(self.start, Start::Always)
    }
}
