//! The one statement of the semantics: for each step, what an event and a deadline do to a run there; which runs a match
//! discards; and which runs may merge. Every store prints or determinises this form.

mod bookkeeping;
mod choices;
mod exclusion;
mod growth;
mod reaction;
mod repeats;
mod states;
mod storage;
mod tests;
mod triggers;

pub use bookkeeping::Bookkeeping;
pub use growth::{Growth, growing_columns, has_own_history, loop_steps};
pub use reaction::{Guard, Outcome, Reaction};
pub use repeats::{Repeat, can_join};
pub use states::{ANY_LABEL, Label, NO_LABEL, Open, State, Take, UNMATCHED};
pub use storage::{Access, Column, ColumnId, Cover, Folder, Keeps, Source, Storage, can_overflow, kind_of};
pub use tests::{ANY_EVENT, Needs, Test, TestId, Tests, bit_of};
pub use triggers::{Sides, Threshold, Trigger, Triggers};

use crate::automaton::{ORIGIN, StepId};
use crate::check::{Cost, Matcher, Policy, Read, Window, WindowLength};
use exclusion::Logic;
use std::collections::{BTreeMap, BTreeSet};

/// An index into a matcher's spans: those of the silences, then those of the clauses, then those of `Over`.
pub type SpanId = usize;

pub struct Machine {
    /// For each step of the pattern.
    pub states: Vec<State>,
    /// Each distinct way in which a state reacts to an event.
    pub reactions: Vec<Reaction>,
    pub tests: Tests,
    /// For each atom.
    pub needs: Vec<Needs>,
    pub storage: Storage,
    pub bookkeeping: Bookkeeping,
    pub spans: Spans,
    pub discard: Discard,
    pub merge: Option<Merge>,
    pub forks: Forks,
    /// Whether the runs of a partition share the events that they fork on, so that only the starts are stored.
    pub shares_choices: bool,
    pub growth: Growth,
    pub logic: Logic,
}

pub struct Spans {
    pub within: Option<SpanId>,
    pub max_gap: Option<SpanId>,
    pub rearm: Option<SpanId>,
    /// For each sliding window that goes by time.
    pub sliding: Vec<Option<SpanId>>,
    /// Whether the end of a window can bring an output. If not, a run may stay stored until something looks at it.
    pub windows_report: bool,
}

/// Which runs a match discards.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Discard {
    /// None, though one set of events is reported once.
    Nothing,
    /// Those of its start.
    OwnStart,
    /// Those, and the starts before a position: that of its labelled event, if it is `labelled` and has one; or else, if
    /// `past_last`, the one after its last event.
    Before {
        labelled: bool,
        past_last: bool,
    },
    All,
}

/// Of two runs at one step with the same passages open, the later is needless if they agree in all of this.
pub struct Merge {
    /// If not, they must have one start.
    pub across_starts: bool,
    /// For each column that a predicate reads, the column that tells whether two runs agree in it.
    pub witnesses: BTreeMap<ColumnId, ColumnId>,
    /// For each step, the bits of the columns that a predicate may still read.
    pub visible: Vec<u64>,
}

/// Whether one run can have several successors.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Forks {
    Never,
    /// Only a match, and the run itself, which waits for the next.
    IntoMatches,
    Freely,
}

impl Machine {
    pub fn new(matcher: &Matcher<'_>) -> syn::Result<Self> {
        let mut storage = Storage::new(matcher)?;
        let needs: Vec<_> = matcher.atoms.iter().map(|atom| Needs::of(atom, matcher, &storage)).collect();
        let tests = Tests::new(matcher, &needs);
        let (logic, spans) = (Logic::new(matcher, &storage, &tests.list), Spans::new(matcher));
        let (states, reactions) = states::build(matcher, &storage, &tests, &spans)?;
        let (forks, is_ambiguous) = states::forks(&states, &reactions, &logic);
        let discard = Discard::new(matcher);
        let bookkeeping = Bookkeeping::new(matcher, &mut storage, discard, forks, is_ambiguous);
        let mut machine = Self {
            states,
            reactions,
            tests,
            needs,
            storage,
            bookkeeping,
            spans,
            discard,
            merge: None,
            forks,
            shares_choices: false,
            growth: Growth::Constant,
            logic,
        };
        machine.merge = bookkeeping::merge(matcher, &mut machine, is_ambiguous);
        machine.shares_choices = choices::can_share(matcher, &machine);
        machine.growth = growth::growth(matcher, &machine, is_ambiguous);
        Ok(machine)
    }

    pub fn reaction(&self, step: StepId) -> &Reaction {
        &self.reactions[self.states[step].reaction]
    }

    /// The columns of its run that a test reads. A run that has yet to start has none.
    pub fn columns_of(&self, test: TestId) -> Vec<ColumnId> {
        let Test { condition, is_first, .. } = &self.tests.list[test];
        condition.atoms().filter(|_| !is_first).flat_map(|atom| self.needs[atom].columns.clone()).collect()
    }

    pub fn cost_of(&self, test: TestId) -> Cost {
        self.tests.list[test].condition.atoms().map(|atom| self.needs[atom].cost).max().unwrap_or(Cost::Harmless)
    }

    /// The tests that some run or start asks for.
    pub fn asked(&self) -> BTreeSet<TestId> {
        self.reactions.iter().flat_map(Reaction::tests).collect()
    }

    /// Whether runs of any starts that stand at the step are as good as the oldest.
    pub fn merges_at(&self, step: StepId) -> bool {
        self.merge.as_ref().is_some_and(|merge| merge.across_starts && merge.visible[step] == 0)
    }

    pub fn has_silence(&self) -> bool {
        self.states.iter().any(|state| !state.silences.is_empty())
    }

    pub fn has_deadlines(&self) -> bool {
        self.has_silence() || self.spans.windows_report
    }

    pub fn tells_labels_apart(&self) -> bool {
        self.states.iter().flat_map(|state| &state.takes).any(|take| take.label != ANY_LABEL)
    }

    /// Whether an event that fits no test can change some run.
    pub fn has_adjacent_steps(&self) -> bool {
        self.states[ORIGIN + 1..].iter().any(|state| state.adjacent != 0)
    }
}

impl Spans {
    fn new(matcher: &Matcher<'_>) -> Self {
        let (spans, syntax) = (&matcher.spans, matcher.syntax);
        let mut ids = spans.silences.len()..;
        let [within, max_gap, rearm] =
            [&spans.within, &spans.max_gap, &spans.rearm].map(|span| span.as_ref().and_then(|_| ids.next()));
        let is_timed = |window: &Window| matches!(window.length, WindowLength::Span(_));
        let sliding =
            matcher.names.windows.iter().map(|window| is_timed(window).then(|| ids.next()).flatten()).collect();
        let waits_for_runs = syntax.greedy.or(syntax.forward_partial).is_some() || holds_rows_back(matcher);
        Self { within, max_gap, rearm, sliding, windows_report: waits_for_runs && within.or(max_gap).is_some() }
    }
}

impl Discard {
    fn new(matcher: &Matcher<'_>) -> Self {
        let is_late = matcher.syntax.greedy.is_some() || matcher.automaton.has_silence();
        match matcher.policy {
            Policy::NoSkip => Self::Nothing,
            Policy::SkipToNext => Self::OwnStart,
            Policy::SkipTo { else_past_last, .. } => Self::Before { labelled: true, past_last: else_past_last },
            Policy::SkipPastLast if is_late => Self::Before { labelled: false, past_last: true },
            Policy::SkipPastLast | Policy::SkipUntil { .. } => Self::All,
        }
    }

    /// Whether it is every start up to the match's last event.
    pub fn is_past_last(self) -> bool {
        matches!(self, Self::All | Self::Before { labelled: false, .. })
    }
}

/// Whether an event's output waits until no run can take it.
pub fn holds_rows_back(matcher: &Matcher<'_>) -> bool {
    matcher.syntax.each_row.and(matcher.syntax.forward_unmatched).is_some()
}

/// Whether some expression makes this read.
pub fn reads(matcher: &Matcher<'_>, is_wanted: fn(&Read) -> bool) -> bool {
    matcher.readings.iter().any(|reading| is_wanted(&reading.read))
}
