//! The automaton plan: a subset construction whose states are whole lists of runs, oldest first, and whose
//! transitions say where each run's aggregates come from (Laurikari, 2000).

use super::Analysis;
use super::conditions::TestId;
use super::outcome::{Outcome, Run, Successor, held_matches, renumbered};
use crate::automaton::{ORIGIN, StepId};
use crate::check::{Cost, Policy};
use crate::syntax::Start;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

const MAX_STATES: usize = 256;
const MAX_CELLS: usize = 1 << 12;
const MAX_CLASS_BITS: usize = 8;
/// Every register is moved for every event, so with more than this, lanes are faster.
const MAX_REGISTERS: usize = 6;
/// Where runs store nothing, only the number of states counts.
const MAX_BARE_RUNS: usize = 32;

// The flags of a move, as the runtime's `plan::automaton` reads them.
const EXISTS: u8 = 1;
const TAKES: u8 = 2;
const IS_FRESH: u8 = 4;
const IS_LAST_USE: u8 = 8;
const STARTS: u8 = 16;

pub struct Table {
    /// The test behind each bit of a class.
    pub tests: Vec<TestId>,
    /// Whether a further bit says that a run may start.
    pub has_gate: bool,
    pub registers: usize,
    pub transitions: Vec<u8>,
    pub truncations: Vec<u8>,
    /// Each state's runs, youngest first.
    pub runs: Vec<Vec<(StepId, u32)>>,
    /// The bits of the tests that each state's runs ask for.
    pub asked: Vec<u8>,
    pub used_flags: [u8; 2],
    /// For each state, the registers that the end of input reports.
    pub endings: Vec<u32>,
}

struct Transition {
    next: usize,
    outcome: Outcome,
}

struct Builder<'b> {
    analysis: &'b Analysis<'b>,
    tests: Vec<TestId>,
    states: Vec<Vec<Run>>,
    ids: HashMap<Vec<Run>, usize>,
}

/// The table, or why there is none.
pub fn determinise(analysis: &Analysis<'_>) -> Result<Table, &'static str> {
    const TOO_LARGE: &str = "an automaton over all its runs would be too large";
    let Analysis { matcher, tests, .. } = analysis;
    let syntax = matcher.syntax;
    let asked_anywhere = |test: &TestId| {
        (0..matcher.automaton.steps.len()).any(|step| tests.asked_at(matcher, step, u32::MAX).contains(test))
    };
    let asked: Vec<_> = (0..tests.list.len()).filter(asked_anywhere).collect();
    if asked.iter().any(|&test| !analysis.columns_of(test).is_empty()) {
        return Err("a predicate depends on the run");
    } else if matcher.automaton.has_silence()
        || syntax.max_gap.is_some()
        || syntax.greedy.is_some() && syntax.within.is_some()
    {
        return Err("each run has a deadline of its own");
    } else if syntax.forward_partial.is_some() {
        return Err("its runs are output when they end");
    }
    let has_gate = syntax.start == Start::Once || matches!(matcher.policy, Policy::SkipUntil { .. });
    let forbids =
        matcher.automaton.later_edges().any(|(_, edge)| !matcher.automaton.passages[edge.passage].unless.is_empty());
    let is_harmless = asked.iter().all(|&test| analysis.cost_of(test) == Cost::Harmless);
    if !is_harmless && (forbids || tests.halt().is_some() || syntax.start == Start::WhenIdle) {
        return Err("a predicate that could panic must wait for the answer of another");
    }
    let bits = asked.len() + usize::from(has_gate);
    if bits > MAX_CLASS_BITS {
        return Err(TOO_LARGE);
    }
    let possible = analysis.logic.possible_sets(&asked);
    let gates = 0..=usize::from(has_gate);
    let possible: Vec<_> =
        gates.flat_map(|gate| possible.iter().map(move |set| set | gate << bits.saturating_sub(1))).collect();
    let stores = !analysis.storage.columns.is_empty();
    let mut builder = Builder { analysis, tests: asked, states: Vec::new(), ids: HashMap::new() };
    builder.intern(Vec::new());
    let (mut rows, mut truncations, mut asked) = (Vec::new(), Vec::new(), Vec::new());
    while let Some(state) = builder.states.get(rows.len()).cloned() {
        if state.len() > if stores { MAX_REGISTERS } else { MAX_BARE_RUNS } {
            return Err("it can have many runs at once");
        } else if builder.states.len() > MAX_STATES.min(MAX_CELLS >> bits) {
            return Err(TOO_LARGE);
        }
        let of_runs = state.iter().fold(0, |bits, run| bits | builder.bits_asked(run.step, run.open));
        let mut row: HashMap<usize, Transition> = HashMap::new();
        for class in &possible {
            let may_start = !has_gate || class >> builder.tests.len() != 0;
            let class = class & builder.relevant_bits(of_runs, may_start);
            if let Entry::Vacant(cell) = row.entry(class) {
                cell.insert(
                    builder.transition(&state, class, may_start).ok_or("one event can complete several matches")?,
                );
            }
        }
        let kept = 0..if syntax.within.is_some() { state.len() } else { 0 };
        truncations.push(kept.map(|kept| builder.intern(state[state.len() - kept..].to_vec())).collect::<Vec<_>>());
        asked.push(of_runs as u8);
        rows.push(row);
    }

    let registers = builder.states.iter().map(Vec::len).max().unwrap_or(0).max(1);
    let runs =
        builder.states.iter().map(|state| state.iter().rev().map(|run| (run.step, run.open)).collect()).collect();
    let truncations = truncations.iter().enumerate().filter(|_| syntax.within.is_some());
    let truncations = truncations
        .flat_map(|(id, kept)| (0..=registers).map(move |count| *kept.get(count).unwrap_or(&id) as u8))
        .collect();
    let (mut transitions, mut used_flags) = (Vec::new(), [0; 2]);
    let moves = if stores { registers } else { 0 };
    let stride = (4 + 3 * moves).next_power_of_two();
    for (id, row) in rows.iter().enumerate() {
        for class in 0..1 << bits {
            let may_start = !has_gate || class >> builder.tests.len() != 0;
            let end = transitions.len() + stride;
            if let Some(transition) = row.get(&(class & builder.relevant_bits(asked[id].into(), may_start))) {
                transitions.extend(transition.encode(builder.states[id].len(), moves, &mut used_flags));
            }
            transitions.resize(end, 0);
        }
    }
    transitions.resize((rows.len().next_power_of_two() << bits) * stride, 0);
    let ending = |state: &Vec<Run>| held_matches(state).map(|index| 1 << (state.len() - 1 - index)).sum();
    let endings = builder.states.iter().map(ending).collect();
    Ok(Table { endings, tests: builder.tests, has_gate, registers, transitions, truncations, runs, asked, used_flags })
}

impl Transition {
    /// Registers hold the youngest run first.
    fn encode(&self, old_len: usize, moves: usize, used_flags: &mut [u8; 2]) -> Vec<u8> {
        let order: Vec<_> = [self.outcome.matched]
            .into_iter()
            .chain(self.outcome.moves.iter().rev().take(moves).copied().map(Some))
            .collect();
        let mut bytes = vec![self.next as u8];
        for (index, successor) in order.iter().enumerate() {
            let mut encoded = successor.map_or([0; 3], |Successor { source, edge, .. }| {
                let is_last_use =
                    source.is_some() && order[index + 1..].iter().flatten().all(|later| later.source != source);
                let flags =
                    [(EXISTS, true), (TAKES, edge.is_some()), (IS_FRESH, source.is_none()), (IS_LAST_USE, is_last_use)];
                let flags = flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum();
                let label = edge.and_then(|edge| edge.label()).map_or(u8::MAX, |label| label as u8);
                [source.map_or(0, |source| (old_len - 1 - source) as u8), label, flags]
            });
            encoded[2] |= if index == 0 && self.outcome.starts { STARTS } else { 0 };
            used_flags[index.min(1)] |= encoded[2];
            bytes.extend(encoded);
        }
        bytes
    }
}

impl Builder<'_> {
    fn bits_asked(&self, step: StepId, open: u32) -> usize {
        let asked = self.analysis.tests.asked_at(self.analysis.matcher, step, open);
        (0..self.tests.len()).filter(|&bit| asked.contains(&self.tests[bit])).map(|bit| 1 << bit).sum()
    }

    /// The bits of a class on which a transition depends.
    fn relevant_bits(&self, of_runs: usize, may_start: bool) -> usize {
        of_runs | 1 << self.tests.len() | if may_start { self.bits_asked(ORIGIN, u32::MAX) } else { 0 }
    }

    fn intern(&mut self, runs: Vec<Run>) -> usize {
        *self.ids.entry(renumbered(runs, self.analysis.matcher.policy)).or_insert_with_key(|runs| {
            self.states.push(runs.clone());
            self.states.len() - 1
        })
    }

    /// `None` if the event brings more than one match.
    fn transition(&mut self, state: &[Run], class: usize, may_start: bool) -> Option<Transition> {
        let fits =
            |test: TestId| self.tests.iter().position(|&known| known == test).is_some_and(|bit| class >> bit & 1 != 0);
        let outcome = Outcome::of(self.analysis, state, &fits, may_start)?;
        Some(Transition { next: self.intern(outcome.moves.iter().map(|successor| successor.run).collect()), outcome })
    }
}
