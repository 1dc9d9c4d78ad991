//! Where the calls of a set's rules leave their outputs, errors, counts and deadlines.

use super::Counters;
use super::member::{Signal, deadline_of};
use super::schedule::Schedule;
use crate::time::Tick;
use crate::{Error, Operator, Sink};
use std::collections::VecDeque;

/// An output that has yet to go to the caller, and to the rules that take it.
pub(super) struct Pending<Match> {
    pub rule: usize,
    pub instant: u128,
    pub found: Match,
    pub ends_match: bool,
}

pub struct Outbox<Match> {
    /// The instant of the call that is under way.
    pub(super) instant: u128,
    /// Empty between the set's calls, as is `failures`.
    pub(super) pending: VecDeque<Pending<Match>>,
    pub(super) failures: Vec<(usize, Error)>,
    pub(super) counters: Vec<Counters>,
    pub(super) schedule: Schedule,
}

impl<Match> Clone for Outbox<Match> {
    fn clone(&self) -> Self {
        Self { counters: self.counters.clone(), schedule: self.schedule.clone(), ..Self::new(0) }
    }
}

/// The sink for one call of one rule.
struct Collector<'c, Output, Match> {
    outbox: &'c mut Outbox<Match>,
    rule: usize,
    instant: u128,
    wrap: fn(Output) -> Match,
}

impl<Output, Match> Sink<Output> for Collector<'_, Output, Match> {
    fn emit(&mut self, output: Output) {
        let Self { rule, instant, .. } = *self;
        self.outbox.pending.push_back(Pending { rule, instant, found: (self.wrap)(output), ends_match: false });
    }

    fn emit_punctuation(&mut self) {
        if let Some(last) = self.outbox.pending.back_mut().filter(|last| last.rule == self.rule) {
            last.ends_match = true;
        }
    }

    fn set_instant(&mut self, tick: u128) {
        self.instant = tick;
    }
}

impl<Match> Outbox<Match> {
    pub(super) fn new(rules: usize) -> Self {
        let (counters, schedule) = (vec![Counters::default(); rules], Schedule::new(rules));
        Self { instant: 0, pending: VecDeque::new(), failures: Vec::new(), counters, schedule }
    }

    /// Notes what a rule of one step, which needs no operator, made of an event.
    #[inline]
    pub fn tested(&mut self, rule: usize, found: Option<Match>) {
        self.counters[rule].events += 1;
        if let Some(found) = found {
            self.pending.push_back(Pending { rule, instant: self.instant, found, ends_match: true });
        }
    }

    /// Gives a rule an event, at the call's instant.
    #[inline(never)]
    pub fn push<O: Operator>(&mut self, rule: usize, to: &mut O, event: &O::Input<'_>, wrap: fn(O::Output) -> Match) {
        let instant = self.instant;
        self.counters[rule].events += 1;
        let result = to.push_at(event, Tick::narrow(instant), &mut Collector { outbox: self, rule, instant, wrap });
        self.note(rule, result, deadline_of(to));
    }

    #[inline(never)]
    pub fn signal<O: Operator>(&mut self, rule: usize, to: &mut O, signal: Signal, wrap: fn(O::Output) -> Match) {
        let result = signal.send(to, &mut Collector { instant: self.instant, outbox: self, rule, wrap });
        self.note(rule, result, deadline_of(to));
    }

    #[inline]
    fn note(&mut self, rule: usize, result: Result<(), Error>, deadline: u128) {
        self.schedule.set(rule, deadline);
        if let Err(error) = result {
            self.fail(rule, error);
        }
    }

    #[cold]
    fn fail(&mut self, rule: usize, error: Error) {
        let counters = &mut self.counters[rule];
        counters.errors += 1;
        if let Error::TooManyRuns { ended, .. } | Error::TooManyBytes { ended, .. } = error {
            counters.ended_runs += ended as u64;
        }
        self.failures.push((rule, error));
    }
}
