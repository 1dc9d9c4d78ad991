//! The conditions that a matcher evaluates, and what evaluating each depends on.

use super::storage::{Access, ColumnId, Storage, can_overflow};
use crate::automaton::{Edge, PredicateId, Takes};
use crate::check::{Condition, Cost, Expression, Matcher, Policy, Read};

/// An index into [`Tests::list`].
pub type TestId = usize;

/// The bit that every event sets among its guards.
pub const ANY_EVENT: u64 = 1 << 63;

/// A set of tests or columns has a bit for each, and those past the last bit share it.
pub fn bit_of(index: usize) -> u64 {
    1 << index.min(63)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    /// With what `IsMatch()` gives in it.
    Predicate(PredicateId, bool),
    Anything,
    Halt,
}

pub struct Test {
    subject: Subject,
    pub condition: Condition,
    pub is_match: bool,
}

pub struct Tests {
    pub list: Vec<Test>,
    reads_is_match: Vec<bool>,
}

impl Tests {
    pub fn new(matcher: &Matcher<'_>) -> Self {
        let reads = |condition: &Condition| {
            let mut readings = condition.atoms().flat_map(|atom| matcher.atoms[atom].readings.clone());
            readings.any(|reading| matches!(matcher.readings[reading].read, Read::IsMatch))
        };
        let mut tests = Self { list: Vec::new(), reads_is_match: matcher.predicates.iter().map(reads).collect() };
        let mut subjects = Vec::new();
        for edge in matcher.automaton.steps.iter().flat_map(|step| &step.edges) {
            subjects.extend(tests.subject(matcher, edge));
            subjects.extend(
                matcher.automaton.passages[edge.passage].unless.iter().map(|&id| Subject::Predicate(id, false)),
            );
        }
        subjects.extend(matcher.halt.as_ref().map(|_| Subject::Halt));
        if let Policy::SkipUntil { rearms: Some(rearms), .. } = matcher.policy {
            subjects.push(Subject::Predicate(rearms, false));
        }
        for subject in subjects {
            if tests.find(subject).is_none() {
                let (condition, is_match) = match subject {
                    Subject::Predicate(id, is_match) => (matcher.predicates[id].clone(), is_match),
                    Subject::Anything => (Condition::All(Vec::new()), false),
                    Subject::Halt => (Condition::Any(matcher.halt.iter().cloned().collect()), false),
                };
                tests.list.push(Test { subject, condition, is_match });
            }
        }
        tests
    }

    fn subject(&self, matcher: &Matcher<'_>, edge: &Edge) -> Option<Subject> {
        match edge.takes {
            Takes::Fitting(id) => {
                Some(Subject::Predicate(id, self.reads_is_match[id] && matcher.automaton.steps[edge.to].accepts()))
            }
            Takes::Anything => Some(Subject::Anything),
            Takes::Nothing => None,
        }
    }

    fn find(&self, subject: Subject) -> Option<TestId> {
        self.list.iter().position(|test| test.subject == subject)
    }

    /// What an event must fit to be taken; `None` for a silence.
    pub fn of_edge(&self, matcher: &Matcher<'_>, edge: &Edge) -> Option<TestId> {
        self.find(self.subject(matcher, edge)?)
    }

    /// The test of a predicate where it takes no event: after `not`, or in `skip_until`.
    pub fn of_bystander(&self, predicate: PredicateId) -> Option<TestId> {
        self.find(Subject::Predicate(predicate, false))
    }

    pub fn forbidden_by(&self, matcher: &Matcher<'_>, passage: usize) -> Vec<TestId> {
        matcher.automaton.passages[passage].unless.iter().filter_map(|&id| self.of_bystander(id)).collect()
    }

    pub fn halt(&self) -> Option<TestId> {
        self.find(Subject::Halt)
    }

    /// Every test that a run may ask for at the step, while the passages in `open` are.
    pub fn asked_at(&self, matcher: &Matcher<'_>, step: usize, open: u32) -> Vec<TestId> {
        let edges = matcher.automaton.steps[step].edges.iter().filter(|edge| open >> edge.passage & 1 != 0);
        let asked = edges
            .flat_map(|edge| self.of_edge(matcher, edge).into_iter().chain(self.forbidden_by(matcher, edge.passage)));
        asked.chain(self.halt().filter(|_| step != crate::automaton::ORIGIN && open != 0)).collect()
    }
}

/// What evaluating an expression depends on.
pub struct Needs {
    pub cost: Cost,
    pub columns: Vec<ColumnId>,
    pub only_the_event: bool,
    pub can_overflow: bool,
}

impl Needs {
    pub fn of(expression: &Expression, matcher: &Matcher<'_>, storage: &Storage) -> Self {
        let accesses = &storage.accesses[expression.readings.clone()];
        Self {
            cost: expression.cost,
            columns: accesses.iter().flat_map(Access::columns).collect(),
            only_the_event: accesses.iter().all(Access::needs_only_the_event),
            can_overflow: accesses.iter().any(|access| can_overflow(access, matcher, storage)),
        }
    }

    /// Whether it can be evaluated for every event, before its partition is known.
    pub fn is_guard(&self) -> bool {
        self.only_the_event && self.cost == Cost::Harmless
    }
}
