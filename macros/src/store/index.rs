//! Whether a long list of runs is indexed, and what an event then costs.

use crate::check::Matcher;
use crate::machine::{Growth, Machine, Triggers, holds_rows_back};
use crate::syntax::Start;
use std::collections::BTreeSet;

pub fn choose(matcher: &Matcher<'_>, machine: &Machine) -> (Option<Triggers>, String) {
    let (syntax, every_run) = (matcher.syntax, |cause: &str| format!("an event may step every run, because {cause}"));
    if machine.growth == Growth::Constant {
        return (None, "an event steps a bounded number of runs".to_owned());
    } else if syntax.start != Start::Always {
        return (None, every_run("they share one start"));
    } else if syntax.greedy.is_some() {
        return (None, every_run("`matching: greedy` has no index"));
    } else if holds_rows_back(matcher) {
        return (None, every_run("`rows: each` with `forward_unmatched` has no index"));
    }
    let triggers = Triggers::new(matcher, machine);
    let names: BTreeSet<_> = triggers.unindexed.iter().map(|&test| machine.tests.list[test].name(matcher)).collect();
    let mut cost = "an event steps only the starts that it can change".to_owned();
    if !names.is_empty() {
        cost += &format!(", and those that wait for {}, which no index serves", Vec::from_iter(names).join(" or "));
    }
    if !triggers.repeats.is_empty() {
        cost += "; runs go round a repeat together";
    }
    if !triggers.repeats.iter().all(|repeat| repeat.can_join(matcher, machine)) {
        cost += ", and each that outlives it replays its events";
    }
    match !triggers.repeats.is_empty() || (1..machine.states.len()).any(|step| !machine.reaction(step).stays.is_empty())
    {
        true => (Some(triggers), cost),
        false => (None, every_run("each must take it")),
    }
}
