//! Whether a long list of runs is indexed.

use crate::check::Matcher;
use crate::machine::{Growth, Machine, Triggers, holds_rows_back};
use crate::syntax::Start;

/// The runtime indexes no shorter list.
const MANY_RUNS: usize = 32;

/// The triggers, or why there is no index.
pub fn choose(matcher: &Matcher<'_>, machine: &Machine) -> Result<Triggers, &'static str> {
    let (syntax, is_bounded) = (matcher.syntax, machine.growth == Growth::Constant);
    if is_bounded && machine.states.len() <= MANY_RUNS {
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
