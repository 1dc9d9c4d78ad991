//! What an event does to a run at one step, as conditions on the tests and on the passages that are open.

use super::states::Open;
use super::tests::TestId;
use crate::automaton::PassageId;
use crate::syntax::Arrow;

/// A condition. `All` and `Any` go from left to right, and stop once the answer is known: a test that could panic must
/// not be evaluated for a run that has no use for it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Guard {
    Test(TestId),
    Open(PassageId),
    /// An earlier one of [`Reaction::answers`].
    Answer(usize),
    Not(Box<Guard>),
    All(Vec<Guard>),
    Any(Vec<Guard>),
}

/// What an edge asks of an event. Edges that ask the same share an answer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Question {
    pub test: Option<TestId>,
    pub passage: PassageId,
    pub arrow: Arrow,
    /// Whether taking it makes the run's later successors needless.
    pub outranks: bool,
}

/// A passage on which a run can pass an event over.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Wait {
    pub passage: PassageId,
    pub arrow: Arrow,
    pub unless: Vec<TestId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reaction {
    pub questions: Vec<Question>,
    /// Each is evaluated once, in order. The rest refer to these.
    pub answers: Vec<Guard>,
    pub halts: Guard,
    /// For each question, whether the event can be taken that way.
    pub fits: Vec<Guard>,
    /// The passages on which the run may also go on waiting.
    pub stays: Vec<(PassageId, Guard)>,
    /// Whether a `not` closed a passage.
    pub is_forbidden: Guard,
}

/// A reaction, once the tests are known.
pub struct Outcome {
    /// The first question that fits.
    pub fit: Option<usize>,
    pub open: Open,
}

fn not(guard: &Guard) -> Guard {
    Guard::Not(Box::new(guard.clone()))
}

impl Reaction {
    /// `can_close` says whether a run can be at the step with only some of its passages open.
    pub fn new(questions: Vec<Question>, waits: &[Wait], halt: Option<TestId>, can_close: bool) -> Self {
        let mut answers = Vec::new();
        let mut ask = |guard| {
            answers.push(guard);
            Guard::Answer(answers.len() - 1)
        };
        let halts = halt.map_or(Guard::Any(Vec::new()), |test| ask(Guard::Test(test)));
        let is_open =
            |passage| Guard::All([not(&halts)].into_iter().chain(can_close.then_some(Guard::Open(passage))).collect());
        let fit = |question: &Question| {
            ask(Guard::All([is_open(question.passage)].into_iter().chain(question.test.map(Guard::Test)).collect()))
        };
        let fits: Vec<_> = questions.iter().map(fit).collect();

        let (mut stays, mut forbidden) = (Vec::new(), Vec::new());
        for wait in waits {
            // A `->` gives up waiting once any edge but a `~>` has taken the event.
            let ends_wait =
                |question: &Question| question.outranks || wait.arrow == Arrow::Next && question.arrow != Arrow::Any;
            let taken =
                questions.iter().zip(&fits).filter(|(question, _)| ends_wait(question)).map(|(_, fit)| fit.clone());
            let may_wait = ask(Guard::All(vec![is_open(wait.passage), not(&Guard::Any(taken.collect()))]));
            if wait.unless.is_empty() {
                stays.push((wait.passage, may_wait));
                continue;
            }
            let unless = Guard::Any(wait.unless.iter().copied().map(Guard::Test).collect());
            let closes = ask(Guard::All(vec![may_wait.clone(), unless]));
            stays.push((wait.passage, Guard::All(vec![may_wait, not(&closes)])));
            forbidden.push(closes);
        }
        Self { questions, answers, halts, fits, stays, is_forbidden: Guard::Any(forbidden) }
    }

    pub fn tests(&self) -> Vec<TestId> {
        let (mut tests, mut pending) = (Vec::new(), self.answers.iter().collect::<Vec<_>>());
        while let Some(guard) = pending.pop() {
            match guard {
                Guard::Test(test) => tests.push(*test),
                Guard::Not(inner) => pending.push(inner),
                Guard::All(parts) | Guard::Any(parts) => pending.extend(parts),
                Guard::Open(_) | Guard::Answer(_) => {}
            }
        }
        tests.sort_unstable();
        tests.dedup();
        tests
    }

    pub fn outcome(&self, open: Open, holds: &dyn Fn(TestId) -> bool) -> Outcome {
        let mut answers = Vec::new();
        for guard in &self.answers {
            answers.push(guard.evaluate(open, holds, &answers));
        }
        let is_true = |guard: &Guard| guard.evaluate(open, holds, &answers);
        let stays = self.stays.iter().filter(|(_, guard)| is_true(guard));
        Outcome { fit: self.fits.iter().position(is_true), open: stays.map(|(passage, _)| 1 << passage).sum() }
    }
}

impl Guard {
    fn evaluate(&self, open: Open, holds: &dyn Fn(TestId) -> bool, answers: &[bool]) -> bool {
        match self {
            Self::Test(test) => holds(*test),
            Self::Open(passage) => open >> passage & 1 != 0,
            Self::Answer(index) => answers[*index],
            Self::Not(inner) => !inner.evaluate(open, holds, answers),
            Self::All(parts) => parts.iter().all(|part| part.evaluate(open, holds, answers)),
            Self::Any(parts) => parts.iter().any(|part| part.evaluate(open, holds, answers)),
        }
    }
}
