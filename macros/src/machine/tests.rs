//! The conditions that a matcher evaluates, and what evaluating each depends on.

use super::storage::{Access, ColumnId, Storage, can_overflow};
use crate::automaton::{Edge, ORIGIN, PredicateId, StepId};
use crate::check::{Condition, Cost, Expression, Matcher, Policy, Read};

/// An index into [`Tests::list`].
pub type TestId = usize;

/// In a set of tests, the bit that every event may fit.
pub const ANY_EVENT: u64 = 1 << 63;

/// A set of tests or columns has a bit for each, and those past the last bit share it.
pub fn bit_of(index: usize) -> u64 {
    1 << index.min(63)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Predicate { id: PredicateId, is_match: bool, is_first: bool },
    Halt,
}

pub struct Test {
    subject: Subject,
    pub condition: Condition,
    /// What `IsMatch()` gives in it.
    pub is_match: bool,
    /// Whether it reads aggregates, of a run that has yet to start.
    pub is_first: bool,
}

pub struct Tests {
    pub list: Vec<Test>,
    /// For each predicate, whether it reads `IsMatch()`, and whether it reads a column.
    reads: Vec<(bool, bool)>,
}

impl Test {
    /// As a message quotes it.
    pub fn name(&self, matcher: &Matcher<'_>) -> String {
        match self.subject {
            Subject::Predicate { id, .. } => format!("`{}`", matcher.names.label(id)),
            Subject::Halt => "`halt` or `require`".to_owned(),
        }
    }
}

impl Tests {
    pub fn new(matcher: &Matcher<'_>, needs: &[Needs]) -> Self {
        let reads = |condition: &Condition| {
            let mut readings = condition.atoms().flat_map(|atom| matcher.atoms[atom].readings.clone());
            let reads_is_match = readings.any(|reading| matches!(matcher.readings[reading].read, Read::IsMatch));
            (reads_is_match, condition.atoms().any(|atom| !needs[atom].columns.is_empty()))
        };
        let mut tests = Self { list: Vec::new(), reads: matcher.predicates.iter().map(reads).collect() };
        let mut subjects = Vec::new();
        for (from, step) in matcher.automaton.steps.iter().enumerate() {
            for edge in &step.edges {
                subjects.extend(tests.subject(matcher, from, edge));
                subjects.extend(matcher.automaton.passages[edge.passage].unless.iter().map(|&id| bystander(id)));
            }
        }
        subjects.extend(matcher.halt.as_ref().map(|_| Subject::Halt));
        if let Policy::SkipUntil { rearms, .. } = matcher.policy {
            subjects.extend(rearms.map(bystander));
        }
        for subject in subjects {
            if tests.find(subject).is_none() {
                let (condition, is_match, is_first) = match subject {
                    Subject::Predicate { id, is_match, is_first } => {
                        (matcher.predicates[id].clone(), is_match, is_first)
                    }
                    Subject::Halt => (Condition::Any(matcher.halt.iter().cloned().collect()), false, false),
                };
                tests.list.push(Test { subject, condition, is_match, is_first });
            }
        }
        tests
    }

    fn subject(&self, matcher: &Matcher<'_>, from: StepId, edge: &Edge) -> Option<Subject> {
        let (id, accepts) = (edge.label()?, matcher.automaton.steps[edge.to].accepts());
        Some(Subject::Predicate {
            id,
            is_match: self.reads[id].0 && accepts,
            is_first: self.reads[id].1 && from == ORIGIN,
        })
    }

    fn find(&self, subject: Subject) -> Option<TestId> {
        self.list.iter().position(|test| test.subject == subject)
    }

    /// What an event must fit to be taken, if anything.
    pub fn of_edge(&self, matcher: &Matcher<'_>, from: StepId, edge: &Edge) -> Option<TestId> {
        self.find(self.subject(matcher, from, edge)?)
    }

    /// The test of a predicate where it takes no event: after `not`, or in `skip_until`.
    pub fn of_bystander(&self, predicate: PredicateId) -> Option<TestId> {
        self.find(bystander(predicate))
    }

    pub fn forbidden_by(&self, matcher: &Matcher<'_>, passage: usize) -> Vec<TestId> {
        matcher.automaton.passages[passage].unless.iter().filter_map(|&id| self.of_bystander(id)).collect()
    }

    pub fn halt(&self) -> Option<TestId> {
        self.find(Subject::Halt)
    }
}

fn bystander(id: PredicateId) -> Subject {
    Subject::Predicate { id, is_match: false, is_first: false }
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
            only_the_event: accesses.iter().all(|access| access.needs_only_the_event(matcher)),
            can_overflow: accesses.iter().any(|access| can_overflow(access, matcher, storage)),
        }
    }

    /// Whether it can be evaluated for every event, before its partition is known.
    pub fn is_guard(&self) -> bool {
        self.only_the_event && self.cost == Cost::Harmless
    }
}
