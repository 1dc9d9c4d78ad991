//! Lanes: a state for each start, where a state is a step with the passages that are open there.

use super::fits_a_lane;
use super::moves::{self, Moves};
use crate::automaton::{ORIGIN, StepId};
use crate::check::Matcher;
use crate::machine::{Cover, Discard, Forks, Growth, Machine, Open};
use std::collections::BTreeSet;

/// A move has six bits for its state, and zero is a dead lane's.
const MAX_STATES: usize = 63;
const MAX_TESTS_OF_A_STEP: usize = 8;

pub struct Lanes {
    pub states: Vec<(StepId, Open)>,
    /// For each state, the passages that can be open after it has passed an event over.
    pub stays: Vec<BTreeSet<Open>>,
    /// How many lanes are updated at once.
    pub of_a_chunk: usize,
    pub moves: Moves,
}

pub fn lay_out(matcher: &Matcher<'_>, machine: &Machine) -> Result<Lanes, &'static str> {
    let (syntax, storage) = (matcher.syntax, &machine.storage);
    let is_updated_apart = |id: usize| {
        let is_own = [machine.bookkeeping.stepped, machine.bookkeeping.last].contains(&Some(id));
        storage.columns[id].cover != Cover::Start && !is_own && !fits_a_lane(matcher, machine, id)
    };
    let ends_in_its_silence = |state: &crate::machine::State| match &state.silences[..] {
        [] => true,
        [silence] => silence.open == 0 && state.takes.is_empty(),
        _ => false,
    };
    if machine.forks == Forks::Freely
        || machine.forks == Forks::IntoMatches
            && (syntax.each_row.is_some() || (0..storage.columns.len()).any(is_updated_apart))
    {
        return Err("its runs fork");
    } else if syntax.greedy.is_some() || matches!(machine.discard, Discard::Before { labelled: true, .. }) {
        return Err("what a match discards depends on the other runs");
    } else if syntax.forward_unmatched.is_some() && syntax.each_row.is_none()
        || machine.states[ORIGIN].takes.iter().any(|take| take.open == 0)
    {
        return Err("an event can be output without a run");
    } else if !machine.states.iter().all(ends_in_its_silence) {
        return Err("a silence is not the only and last way on");
    } else if !machine.needs.iter().flat_map(|needs| &needs.columns).all(|&id| fits_a_lane(matcher, machine, id)) {
        return Err("a predicate reads an aggregate that is no plain number");
    }

    let mut lanes = Lanes { states: Vec::new(), stays: Vec::new(), of_a_chunk: 8, moves: Moves::default() };
    let arrivals = |step: StepId| machine.states[step].takes.iter().map(|take| (take.edge.to, take.open));
    lanes.add(arrivals(ORIGIN));
    while let Some(&(step, open)) = lanes.states.get(lanes.stays.len()) {
        let (reaction, tests) = (machine.reaction(step), machine.reaction(step).tests());
        if lanes.states.len() > MAX_STATES || tests.len() > MAX_TESTS_OF_A_STEP {
            return Err("it has too many states for lanes");
        }
        let holds = |set: usize, test| tests.binary_search(&test).is_ok_and(|bit| set >> bit & 1 != 0);
        let outcomes =
            machine.logic.possible_sets(&tests).into_iter().map(|set| reaction.outcome(open, &|test| holds(set, test)));
        let stays: BTreeSet<_> = outcomes.map(|outcome| outcome.open).filter(|&open| open != 0).collect();
        lanes.add(arrivals(step).chain(stays.iter().map(|&open| (step, open))));
        lanes.stays.push(stays);
    }
    if machine.growth == Growth::Constant && lanes.states.len() <= 4 {
        lanes.of_a_chunk = 4;
    }
    lanes.moves = moves::tabulate(machine, &lanes.states)?;
    Ok(lanes)
}

impl Lanes {
    fn add(&mut self, states: impl Iterator<Item = (StepId, Open)>) {
        for state in states.filter(|&(_, open)| open != 0) {
            if !self.states.contains(&state) {
                self.states.push(state);
            }
        }
    }

    /// The byte of a state, unless the run is over.
    pub fn byte(&self, step: StepId, open: Open) -> Option<u8> {
        moves::byte(&self.states, step, open)
    }
}
