//! The machine as a scan sees it: the way of one run, by what masks tell of an event and what only the run can.
//!
//! A test's *guard* is the operands of its `&&` that read nothing of the run. A mask tells where it holds. An event's
//! *class*, for a state, is the set of the state's tests whose guards hold.

use super::{Layout, Store};
use crate::automaton::{ORIGIN, StepId};
use crate::check::{Condition, Cost, Matcher, Policy, Value};
use crate::machine::{Discard, Forks, Label, Machine, Open, SpanId, TestId, kind_of};
use crate::syntax::{Input, Start};

const MAX_STATES: usize = 24;
const MAX_TESTS_OF_A_STATE: usize = 5;
/// A longer history is a ring, which the optimiser cannot see through.
const MAX_HISTORY: usize = 8;

/// What an event does to a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Move {
    Dies,
    Completes(Label),
    /// To an index into the states, under the label if it takes the event.
    Goes(usize, Option<Label>),
}

pub struct ScanState {
    pub step: StepId,
    pub open: Open,
    pub tests: Vec<TestId>,
    /// The bits of those that are their guards and no more.
    pub exact: usize,
    /// For each set of the tests that hold.
    pub moves: Vec<Move>,
    /// The span of the silence that it waits for.
    pub silence: Option<SpanId>,
}

pub struct Scan {
    /// The first is that of a start. A move leads to an earlier one only in a cycle.
    pub states: Vec<ScanState>,
    /// Whether a test has integer arithmetic, which a scan lets wrap.
    pub wraps: bool,
}

impl ScanState {
    /// The sets of tests that can hold for an event of the class.
    pub fn sets_of(&self, class: usize) -> impl Iterator<Item = usize> {
        (0..self.moves.len()).filter(move |set| set & !class == 0 && (set ^ class) & self.exact == 0)
    }

    /// For each class, whether it can bring such a move.
    pub fn classes(&self, is_wanted: impl Fn(Move) -> bool) -> Vec<bool> {
        (0..self.moves.len()).map(|class| self.sets_of(class).any(|set| is_wanted(self.moves[set]))).collect()
    }
}

/// The operands of a test's `&&` that make up its guard, and whether those are all.
pub fn guard_of(machine: &Machine, test: TestId) -> (Vec<&Condition>, bool) {
    let (test, mut guard, mut is_exact) = (&machine.tests.list[test], Vec::new(), true);
    let mut pending = vec![&test.condition];
    while let Some(condition) = pending.pop() {
        match condition {
            Condition::All(parts) => pending.extend(parts.iter().rev()),
            _ if test.is_first || condition.atoms().all(|atom| machine.needs[atom].columns.is_empty()) => {
                guard.push(condition);
            }
            _ => is_exact = false,
        }
    }
    (guard, is_exact)
}

/// Whether nothing but a match lets one start affect another, and a row that no run takes leaves no trace.
fn are_starts_independent(matcher: &Matcher<'_>, machine: &Machine) -> bool {
    let syntax = matcher.syntax;
    let clauses = [syntax.greedy, syntax.forward_partial, syntax.forward_unmatched, syntax.each_row];
    machine.forks == Forks::Never
        && clauses.iter().all(Option::is_none)
        && syntax.start == Start::Always
        && !matches!(matcher.policy, Policy::SkipUntil { .. })
        && !matches!(machine.discard, Discard::Before { labelled: true, .. })
}

/// Whether any row can be read from its neighbours alone.
fn are_rows_plain(matcher: &Matcher<'_>, machine: &Machine) -> bool {
    let is_short = |(&id, &length)| kind_of(matcher, Value::Attribute(id)).is_primitive() && length <= MAX_HISTORY;
    machine.storage.history.iter().all(is_short)
        && matcher.names.windows.is_empty()
        && !matches!(matcher.syntax.input, Input::Enum(..))
}

/// `None` if the machine cannot be scanned.
pub fn plan(matcher: &Matcher<'_>, machine: &Machine, layout: &Layout) -> Option<Scan> {
    let is_list = matches!(layout.store, Store::List);
    // A scan evaluates tests for runs that turn out to have been discarded. Only packed stores have them in a form that wraps.
    let cost = machine.asked().into_iter().map(|test| machine.cost_of(test)).max().unwrap_or(Cost::Harmless);
    let is_cheap = cost == Cost::Harmless || cost == Cost::Cheap && !is_list;
    // A run passes over repeats without a look at their times, so only its first may limit it.
    let applies = are_starts_independent(matcher, machine) && are_rows_plain(matcher, machine);
    // In a large join, each run would look at the rows of all the others.
    (is_cheap && applies && !(is_list && layout.is_join) && machine.spans.max_gap.is_none()).then_some(())?;

    let (mut places, mut states) = (vec![(ORIGIN, 1)], Vec::new());
    while let Some(&place) = places.get(states.len()) {
        states.push(state(machine, matcher, place, &mut places)?);
        (places.len() <= MAX_STATES).then_some(())?;
    }
    // Matches are put in order by their last row or by their last instant, but not by both.
    let completes = states.iter().flat_map(|state| &state.moves).any(|it| matches!(it, Move::Completes(_)));
    (!(completes && machine.has_silence())).then(|| Scan { states: in_order(states), wraps: cost == Cost::Cheap })
}

/// Adds the places that it leads to.
fn state(
    machine: &Machine,
    matcher: &Matcher<'_>,
    (step, open): (StepId, Open),
    places: &mut Vec<(StepId, Open)>,
) -> Option<ScanState> {
    let (state, reaction, tests) = (&machine.states[step], machine.reaction(step), machine.reaction(step).tests());
    (tests.len() <= MAX_TESTS_OF_A_STATE).then_some(())?;
    let silence = match &state.silences[..] {
        [] => None,
        [last] if last.open == 0 && state.takes.is_empty() && state.lasting == 0 => {
            matcher.automaton.passages[last.edge.passage].silence
        }
        _ => return None,
    };
    let mut index_of = |place| {
        places.extend(Some(place).filter(|place| !places.contains(place)));
        places.iter().position(|&known| known == place).unwrap_or_default()
    };
    let move_of = |set: usize| {
        let outcome = reaction.outcome(open, &|test| tests.binary_search(&test).is_ok_and(|bit| set >> bit & 1 != 0));
        match state.takes.iter().find(|take| Some(take.answer) == outcome.fit) {
            Some(take) if take.open == 0 => Move::Completes(take.label),
            Some(take) => Move::Goes(index_of((take.edge.to, take.open)), Some(take.label)),
            None if outcome.open == 0 || step == ORIGIN => Move::Dies,
            None => Move::Goes(index_of((step, outcome.open)), None),
        }
    };
    let moves = (0..1 << tests.len()).map(move_of).collect();
    let exact = (0..tests.len()).filter(|&bit| guard_of(machine, tests[bit]).1).map(|bit| 1 << bit).sum();
    Some(ScanState { step, open, tests, exact, moves, silence })
}

/// In reverse postorder, so that a run's way is straight-line code wherever it can be.
fn in_order(states: Vec<ScanState>) -> Vec<ScanState> {
    let (mut finished, mut path, mut is_seen) = (Vec::new(), vec![0], vec![false; states.len()]);
    while let Some(&last) = path.last() {
        is_seen[last] = true;
        let unseen = |it: &Move| if let Move::Goes(to, _) = *it { Some(to).filter(|&to| !is_seen[to]) } else { None };
        match states[last].moves.iter().find_map(unseen) {
            Some(next) => path.push(next),
            None => finished.extend(path.pop()),
        }
    }
    let rank = |old: usize| finished.iter().rev().position(|&state| state == old).unwrap_or_default();
    let mut ranked: Vec<_> = states.into_iter().enumerate().collect();
    ranked.sort_by_key(|&(old, _)| rank(old));
    for it in ranked.iter_mut().flat_map(|(_, state)| &mut state.moves) {
        if let Move::Goes(to, _) = it {
            *to = rank(*to);
        }
    }
    ranked.into_iter().map(|(_, state)| state).collect()
}
