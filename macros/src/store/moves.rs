//! What an event does to a lane, as tables from its state to a byte.
//!
//! Answers that are the same for all lanes make up the event's *class*, which picks the tables. The others differ from lane
//! to lane, so a function of them is kept in algebraic normal form: a table for each set of answers that matter together.
//! A lane's byte is the exclusive or of its entries in the tables whose answers all hold for it.

use crate::automaton::StepId;
use crate::check::{Condition, Cost};
use crate::machine::{Machine, NO_LABEL, Open, Outcome, TestId};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

const MAX_CLASS_BITS: usize = 7;
const MAX_INPUTS_OF_A_STATE: usize = 11;
/// Each costs an event four instructions.
const MAX_TERMS: usize = 24;
const TOO_LARGE: &str = "its predicates combine in too many ways for lanes";

/// The flags of a move, as the runtime has them.
const TOOK: u8 = 0x80;
const FINISHED: u8 = 0x40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The operands of a test's `&&` that read nothing of the run.
    OfEvent,
    /// The others.
    OfRun,
    /// A costly test, which is evaluated only where it is asked for.
    Whole,
}

/// An answer on which moves depend. A test holds if all its inputs do.
pub struct Input {
    pub test: TestId,
    pub part: Part,
    /// Its bit in the class, if it has one.
    pub bit: Option<usize>,
}

/// A byte for each lane.
#[derive(Default)]
pub struct LaneFunction {
    /// Each set of inputs outside the class, with its tables for all classes end to end.
    pub terms: BTreeMap<Vec<usize>, Vec<u8>>,
}

#[derive(Default)]
pub struct Moves {
    pub inputs: Vec<Input>,
    /// How many times 16 bytes a table has.
    pub table_parts: usize,
    /// The costly inputs in order of evaluation, each with the lanes that ask for it, by their top bit.
    pub asked: Vec<(usize, LaneFunction)>,
    pub moves: LaneFunction,
    /// One more than the label under which a lane takes the event; or nothing, if no label is told from another.
    pub labels: LaneFunction,
}

pub fn byte(states: &[(StepId, Open)], step: StepId, open: Open) -> Option<u8> {
    states.iter().position(|&state| state == (step, open)).map(|index| index as u8 + 1)
}

/// The conditions that make up a part of a test.
pub fn parts_of(machine: &Machine, test: TestId, part: Part) -> Vec<&Condition> {
    let reads_run = |condition: &Condition| condition.atoms().any(|atom| !machine.needs[atom].columns.is_empty());
    let all = machine.tests.list[test].condition.conjuncts().iter();
    all.filter(|condition| part == Part::Whole || reads_run(condition) == (part == Part::OfRun)).collect()
}

/// One state's reaction to each set of its inputs, as bits; `None` where no event fits that many.
struct Reactions {
    state: (StepId, Open),
    inputs: Vec<usize>,
    /// With the inputs that were asked for.
    outcomes: Vec<Option<(Outcome, usize)>>,
}

impl Reactions {
    fn new(machine: &Machine, all: &[Input], state: (StepId, Open)) -> Result<Self, &'static str> {
        let (reaction, tests) = (machine.reaction(state.0), machine.reaction(state.0).tests());
        let inputs: Vec<_> = (0..all.len()).filter(|&input| tests.contains(&all[input].test)).collect();
        if inputs.len() > MAX_INPUTS_OF_A_STATE {
            return Err(TOO_LARGE);
        }
        let bits_of = |test| (0..inputs.len()).filter(|&bit| all[inputs[bit]].test == test).map(|bit| 1 << bit).sum();
        let (needed, possible): (Vec<usize>, _) =
            (tests.iter().copied().map(bits_of).collect(), machine.logic.possible_sets(&tests));
        let outcome = |set: usize| {
            let held: usize =
                (0..tests.len()).filter(|&test| set & needed[test] == needed[test]).map(|test| 1 << test).sum();
            possible.iter().find(|&possible| held & !possible == 0)?;
            let asked = Cell::new(0);
            let outcome = reaction.outcome(state.1, &|test| {
                let test = tests.partition_point(|&other| other < test);
                asked.set(asked.get() | needed[test]);
                held >> test & 1 != 0
            });
            Some((outcome, asked.get()))
        };
        Ok(Self { state, outcomes: (0..1 << inputs.len()).map(outcome).collect(), inputs })
    }

    fn bits(&self, is_wanted: impl Fn(usize) -> bool) -> usize {
        (0..self.inputs.len()).filter(|&bit| is_wanted(self.inputs[bit])).map(|bit| 1 << bit).sum()
    }

    /// Whether it is known that the state asks for an input, before any of `unknown` is.
    fn decides(&self, input: usize, unknown: &BTreeSet<usize>) -> bool {
        let (bit, unknown) = (self.bits(|other| other == input), self.bits(|other| unknown.contains(&other)));
        let asks = |set: usize| self.outcomes[set].as_ref().map(|(_, asked)| asked & bit);
        (0..self.outcomes.len()).all(|set| asks(set).is_none() || asks(set) == asks(set & !unknown))
    }
}

fn inputs(machine: &Machine, states: &[(StepId, Open)]) -> Vec<Input> {
    let tests: BTreeSet<_> = states.iter().flat_map(|&(step, _)| machine.reaction(step).tests()).collect();
    let (mut inputs, mut bits) = (Vec::new(), 0..MAX_CLASS_BITS);
    for test in tests {
        let parts =
            if machine.cost_of(test) == Cost::Costly { &[Part::Whole][..] } else { &[Part::OfEvent, Part::OfRun] };
        for &part in parts.iter().filter(|&&part| !parts_of(machine, test, part).is_empty()) {
            let is_same_for_all = part == Part::OfEvent || machine.columns_of(test).is_empty();
            inputs.push(Input { test, part, bit: is_same_for_all.then(|| bits.next()).flatten() });
        }
    }
    inputs
}

/// `value` gives a state's byte from its outcome, and from which of its inputs it asked for.
fn function(
    moves: &Moves,
    states: &[Reactions],
    value: impl Fn(&Reactions, &Outcome, usize) -> u8,
) -> Result<LaneFunction, &'static str> {
    let (classes, size) =
        (1 << moves.inputs.iter().filter(|input| input.bit.is_some()).count(), 16 * moves.table_parts);
    let mut terms = BTreeMap::new();
    for (byte, state) in (1..).zip(states) {
        let mut values: Vec<_> = state
            .outcomes
            .iter()
            .map(|it| it.as_ref().map_or(0, |(outcome, asked)| value(state, outcome, *asked)))
            .collect();
        let of_lanes = state.bits(|input| moves.inputs[input].bit.is_none());
        for bit in (0..state.inputs.len()).map(|bit| 1 << bit).filter(|bit| of_lanes & bit != 0) {
            (0..values.len()).filter(|set| set & bit != 0).for_each(|set| values[set] ^= values[set ^ bit]);
        }
        for class in 0..classes {
            let of_class = state.bits(|input| moves.inputs[input].bit.is_some_and(|bit| class >> bit & 1 != 0));
            let is_needed =
                |&set: &usize| set & !of_lanes == of_class && values[set] != 0 && state.outcomes[set].is_some();
            for set in (0..values.len()).filter(is_needed) {
                let term =
                    (0..state.inputs.len()).filter(|bit| (set & of_lanes) >> bit & 1 != 0).map(|bit| state.inputs[bit]);
                terms.entry(term.collect()).or_insert_with(|| vec![0; classes * size])[class * size + byte] =
                    values[set];
            }
            if terms.len() > MAX_TERMS {
                return Err(TOO_LARGE);
            }
        }
    }
    Ok(LaneFunction { terms })
}

pub fn tabulate(machine: &Machine, states: &[(StepId, Open)]) -> Result<Moves, &'static str> {
    let mut moves =
        Moves { inputs: inputs(machine, states), table_parts: (states.len() + 1).div_ceil(16), ..Moves::default() };
    let reactions = states.iter().map(|&state| Reactions::new(machine, &moves.inputs, state));
    let reactions = reactions.collect::<Result<Vec<_>, _>>()?;

    let mut unknown: BTreeSet<_> =
        (0..moves.inputs.len()).filter(|&input| moves.inputs[input].part == Part::Whole).collect();
    while !unknown.is_empty() {
        let is_decided = |&input: &usize| reactions.iter().all(|state| state.decides(input, &unknown));
        let input =
            unknown.iter().copied().find(is_decided).ok_or("two predicates that could panic wait for each other")?;
        let asks =
            |state: &Reactions, _: &Outcome, asked| TOOK * u8::from(asked & state.bits(|other| other == input) != 0);
        moves.asked.push((input, function(&moves, &reactions, asks)?));
        unknown.remove(&input);
    }

    let take = |state: &Reactions, outcome: &Outcome| {
        machine.states[state.state.0].takes.iter().find(|take| Some(take.answer) == outcome.fit)
    };
    moves.moves = function(&moves, &reactions, |state, outcome, _| {
        let stays = byte(states, state.state.0, outcome.open).unwrap_or(0);
        take(state, outcome)
            .map_or(stays, |take| byte(states, take.edge.to, take.open).map_or(FINISHED | stays, |to| TOOK | to))
    })?;
    if machine.tells_labels_apart() {
        moves.labels = function(&moves, &reactions, |state, outcome, _| {
            take(state, outcome).map_or(NO_LABEL, |take| take.label).wrapping_add(1)
        })?;
    }
    Ok(moves)
}
