//! How time and memory grow with a partition's events, as `explain()` tells it.

use crate::check::{Matcher, WindowLength};
use crate::machine::{
    Discard, Forks, Growth, Machine, Repeat, Triggers, can_join, growing_columns, has_own_history, loop_steps,
};
use std::collections::BTreeSet;

pub struct Costs {
    /// For one event, apart from its outputs.
    pub time: Growth,
    pub event_cost: String,
    pub memory: Growth,
    pub memory_cost: String,
}

/// Whether every run that can go on for ever does so in a cohort.
fn serves_all_loops(matcher: &Matcher<'_>, triggers: &Triggers) -> bool {
    let loops = loop_steps(matcher);
    let comes_back = |&step: &usize| {
        let onward: Vec<_> = matcher.automaton.steps[step].edges.iter().map(|edge| edge.to).collect();
        let is_served = triggers.repeats.iter().any(|repeat| repeat.steps == [step]);
        let onward: Vec<_> = onward.into_iter().filter(|&to| to != step || !is_served).collect();
        matcher.automaton.reachable(&onward, |_| true).contains(&step)
    };
    loops.len() <= 256 && !loops.iter().any(comes_back)
}

/// Whether more than a few of a repeat's runs can replay the same events.
fn replays_often(matcher: &Matcher<'_>, machine: &Machine, repeat: &Repeat) -> bool {
    let step = repeat.steps[0];
    let ends_there = machine.states[step].takes.iter().all(|take| take.edge.to == step || take.open == 0);
    let is_read_once = ends_there && machine.discard == Discard::All && matcher.syntax.forward_partial.is_none();
    repeat.steps.len() == 1 && repeat.replays(matcher, machine) && !is_read_once
}

fn time(matcher: &Matcher<'_>, machine: &Machine, triggers: &Triggers) -> (Growth, String) {
    let names: BTreeSet<_> = triggers.unindexed.iter().map(|&test| machine.tests.list[test].name(matcher)).collect();
    let (forks, loops) = (machine.forks == Forks::Freely, !serves_all_loops(matcher, triggers));
    let replays = triggers.repeats.iter().any(|repeat| replays_often(matcher, machine, repeat));
    let growth = if forks || loops || replays || !names.is_empty() { machine.growth } else { Growth::Constant };
    let waiting =
        format!(", and those that wait for {}, which no index serves", Vec::from_iter(names.clone()).join(" or "));
    let parts = [
        (true, "an event steps only the starts that it can change"),
        (!names.is_empty(), &waiting),
        (forks, "; each fork is a run of its own"),
        (!triggers.repeats.is_empty(), "; runs go round a repeat together"),
        (replays, ", and each that outlives it replays its events"),
        (loops, "; in some repeat each run is stepped by itself"),
    ];
    (growth, parts.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect())
}

/// Whether the values that runs collect in repeats are kept once.
fn shares_history(matcher: &Matcher<'_>, machine: &Machine, triggers: &Triggers) -> bool {
    let is_joined = matcher.syntax.each_row.is_none()
        && growing_columns(matcher, machine).into_iter().all(|id| can_join(matcher, machine, id));
    let is_replayed_once =
        triggers.unindexed.is_empty() && !triggers.repeats.iter().any(|repeat| replays_often(matcher, machine, repeat));
    machine.forks != Forks::Freely && serves_all_loops(matcher, triggers) && (is_joined || is_replayed_once)
}

fn memory(matcher: &Matcher<'_>, machine: &Machine, index: Option<&Triggers>) -> (Growth, String) {
    let keeps_rows = matcher.syntax.each_row.is_some() && !loop_steps(matcher).is_empty();
    let collects = keeps_rows || !growing_columns(matcher, machine).is_empty();
    let copies =
        collects && has_own_history(matcher, machine) && !index.is_some_and(|it| shares_history(matcher, machine, it));
    let has_span = matcher.names.windows.iter().any(|window| matches!(window.length, WindowLength::Span(_)));
    let runs = match machine.growth {
        Growth::Constant => "a bounded number of runs",
        Growth::Linear if machine.shares_choices => "a record for each event, which the forks share",
        Growth::Linear => "runs for each event",
        Growth::Polynomial => "a run for each pair, triple or such of events",
        Growth::Exponential => "a run for each subset of the events",
    };
    let parts = [
        (true, machine.growth, runs),
        (collects && !copies, Growth::Linear, "; the values of a repeat's events"),
        (copies, Growth::Polynomial, "; in each run its own copy of the values of a repeat's events"),
        (has_span, Growth::Linear, "; an entry for each event in the span of an `Over`"),
    ];
    let parts = parts.into_iter().filter(|part| part.0);
    (parts.clone().map(|part| part.1).max().unwrap_or(Growth::Constant), parts.map(|part| part.2).collect())
}

impl Costs {
    pub fn new(matcher: &Matcher<'_>, machine: &Machine, index: &Result<Triggers, &str>) -> Self {
        let (time, event_cost) = match index {
            Ok(triggers) => time(matcher, machine, triggers),
            Err(_) if machine.shares_choices => {
                (Growth::Constant, "an event is logged once for all the runs that it forks".to_owned())
            }
            Err(_) if machine.growth == Growth::Constant => {
                (Growth::Constant, "an event steps a bounded number of runs".to_owned())
            }
            Err(cause) => (machine.growth, format!("an event may step every run, because {cause}")),
        };
        let (memory, memory_cost) = memory(matcher, machine, index.as_ref().ok());
        Self { time, event_cost, memory, memory_cost }
    }
}
