//! Whether a long list of runs is indexed.

use crate::automaton::{ORIGIN, StepId};
use crate::check::Matcher;
use crate::machine::{Discard, Forks, Growth, Machine, Triggers, can_overflow, holds_rows_back};
use crate::syntax::Start;

/// The runtime indexes no shorter list.
const MANY_RUNS: usize = 32;
/// Each trigger of a join has its own copy of the steps' reactions.
const MAX_JOIN_SIZE: usize = 128;
const MAX_JOIN_TRIGGERS: usize = 16;
/// Each has a bit in a byte.
const MAX_STAGES: usize = 8;

/// The triggers, or why there is no index.
pub fn choose(matcher: &Matcher<'_>, machine: &Machine) -> Result<Triggers, &'static str> {
    let (syntax, is_bounded) = (matcher.syntax, machine.growth == Growth::Constant);
    if machine.shares_choices {
        return Err("no event steps them");
    } else if is_bounded && machine.states.len() <= MANY_RUNS {
        return Err("they are few");
    } else if syntax.start != Start::Always {
        return Err("they share one start");
    } else if syntax.greedy.is_some() {
        return Err("`matching: greedy` has no index");
    } else if holds_rows_back(matcher) {
        return Err("`rows: each` with `forward_unmatched` has no index");
    }
    let triggers = Triggers::new(matcher, machine);
    let gains = match is_bounded {
        true => triggers.repeats.iter().any(|repeat| repeat.steps.len() > 1),
        false => {
            !triggers.repeats.is_empty()
                || (1..machine.states.len()).any(|step| !machine.reaction(step).stays.is_empty())
        }
    };
    if gains { Ok(triggers) } else { Err("each must take it") }
}

/// Whether runs are found by equalities alone, and can be stepped where they lie, each by itself.
pub fn is_join(matcher: &Matcher<'_>, machine: &Machine, triggers: &Triggers) -> bool {
    let (syntax, list) = (matcher.syntax, &triggers.list);
    list.iter().any(|trigger| !trigger.equalities.is_empty())
        && list.iter().all(|trigger| trigger.threshold.is_none())
        && list.len() <= MAX_JOIN_TRIGGERS
        && list.len() * machine.reactions.len() <= MAX_JOIN_SIZE
        && triggers.repeats.is_empty()
        && machine.forks == Forks::Never
        && !matches!(machine.discard, Discard::Before { .. })
        && machine.spans.max_gap.is_none()
        && syntax.forward_partial.or(syntax.forward_unmatched).is_none()
        && machine.states[ORIGIN].takes.iter().all(|take| take.open != 0)
}

/// A join's first step and those at which its runs wait, if a block can be taken a step at a time; or else none.
///
/// That runs ahead of the outputs, so nothing may go wrong, no run may affect another, and only the last step may match.
pub fn stages(matcher: &Matcher<'_>, machine: &Machine, triggers: &Triggers) -> Vec<StepId> {
    let (states, storage) = (&machine.states, &machine.storage);
    let waiting: Vec<_> = (ORIGIN..states.len()).filter(|&step| !matcher.automaton.is_final(step)).collect();
    let goes_forward = |&step: &StepId| {
        let mut takes = states[step].takes.iter();
        takes.all(|take| if take.open == 0 { waiting.last() == Some(&step) } else { take.edge.to > step })
    };
    let applies = matcher.key.is_empty()
        && waiting.iter().all(|step| *step < MAX_STAGES && goes_forward(step))
        && machine.discard != Discard::All
        && !machine.has_deadlines()
        && !machine.has_adjacent_steps()
        && triggers.list.iter().all(|trigger| !trigger.can_panic)
        && !storage.accesses.iter().any(|access| can_overflow(access, matcher, storage));
    if applies { waiting } else { Vec::new() }
}
