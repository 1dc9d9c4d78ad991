//! From the pattern's steps to the machine's states: where each answer leads, and which spans begin there.

use super::exclusion::Logic;
use super::reaction::{Question, Reaction, Wait};
use super::storage::{Cover, Storage};
use super::tests::Tests;
use super::{Forks, Spans, reads};
use crate::automaton::{Edge, ORIGIN, PassageId, StepId, Takes};
use crate::check::{Matcher, Policy, Read};
use crate::syntax::Arrow;
use std::collections::HashMap;

/// A bit for each passage by which a run can go on. A run with none is over, and waits to be reported.
pub type Open = u32;

/// The predicate as which an event is taken, where anything tells it from others.
pub type Label = u8;
pub const ANY_LABEL: Label = 253;
/// The label of an event that is forwarded unmatched.
pub const UNMATCHED: Label = 254;
/// The event is not taken.
pub const NO_LABEL: Label = 255;

const MAX_QUESTIONS: usize = 128;

pub struct State {
    /// An index into the machine's reactions.
    pub reaction: usize,
    /// The run's successors, in order of preference, for each answer that fits. The first that outranks is the last.
    pub takes: Vec<Take>,
    /// The same when silences end. An answer is then a passage.
    pub silences: Vec<Take>,
    /// Whether a run here is a greedy match. It then stays, if only as that, unless a successor outranks it.
    pub holds: bool,
    /// The passages that stay open when a silence ends.
    pub lasting: Open,
    /// The passages that an event closes even if it fits nothing.
    pub adjacent: Open,
}

#[derive(Clone, Copy)]
pub struct Take {
    pub edge: Edge,
    pub answer: usize,
    pub open: Open,
    pub label: Label,
    /// Whether it is a match that the run's later successors cannot outlive or better.
    pub outranks: bool,
    /// A bit for each span that begins, and whose end can bring an output.
    pub arms: u64,
}

struct Builder<'b> {
    matcher: &'b Matcher<'b>,
    tests: &'b Tests,
    spans: &'b Spans,
    /// For each predicate, whether anything tells its events from others.
    is_told_apart: Vec<bool>,
}

pub fn build(
    matcher: &Matcher<'_>,
    storage: &Storage,
    tests: &Tests,
    spans: &Spans,
) -> syn::Result<(Vec<State>, Vec<Reaction>)> {
    let reads_labels = reads(matcher, |read| matches!(read, Read::Label));
    let is_told_apart = |label| {
        reads_labels
            || matches!(matcher.policy, Policy::SkipTo { label: resumes, .. } if resumes == label)
            || storage.columns.iter().any(|column| column.cover == Cover::Label(label))
    };
    let builder =
        Builder { matcher, tests, spans, is_told_apart: (0..matcher.predicates.len()).map(is_told_apart).collect() };
    let (mut states, mut reactions, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    for step in 0..matcher.automaton.steps.len() {
        let (mut state, questions) = builder.state(step);
        if questions.len() > MAX_QUESTIONS {
            let message = format!(
                "a step of the pattern can go on in more than {MAX_QUESTIONS} ways, each with its own predicate or arrow"
            );
            return Err(syn::Error::new(matcher.syntax.pattern_at, message));
        }
        let passages = matcher.automaton.steps[step].passages();
        let halt = tests.halt().filter(|_| step != ORIGIN && !passages.is_empty());
        let parts = (questions, builder.waits(&passages), halt, passages.len() > 1);
        state.reaction = *known.entry(parts).or_insert_with_key(|(questions, waits, halt, can_close)| {
            reactions.push(Reaction::new(questions.clone(), waits, *halt, *can_close));
            reactions.len() - 1
        });
        states.push(state);
    }
    Ok((states, reactions))
}

impl Builder<'_> {
    fn state(&self, step: StepId) -> (State, Vec<Question>) {
        let (automaton, is_greedy) = (&self.matcher.automaton, self.matcher.syntax.greedy.is_some());
        let mut edges = automaton.steps[step].edges.clone();
        // An earliest match discards the rest of its start, however preferred.
        edges.sort_by_key(|edge| is_greedy || !self.outranks(edge));
        let (mut questions, mut takes, mut silences) = (Vec::new(), Vec::new(), Vec::new());
        for edge in edges {
            if edge.takes == Takes::Nothing {
                silences.extend(self.takes(step, edge, edge.passage));
                continue;
            }
            let test = self.tests.of_edge(self.matcher, step, &edge);
            let question =
                Question { test, passage: edge.passage, arrow: automaton.arrow(&edge), outranks: self.outranks(&edge) };
            match questions.iter().position(|known| *known == question) {
                Some(_) if question.outranks => {}
                Some(answer) => takes.extend(self.takes(step, edge, answer)),
                None => {
                    takes.extend(self.takes(step, edge, questions.len()));
                    questions.push(question);
                }
            }
        }
        let with_arrow = |arrow| {
            automaton.steps[step]
                .passages()
                .into_iter()
                .filter(|&id| automaton.passages[id].arrow == arrow)
                .map(|id| 1 << id)
                .sum()
        };
        let (holds, lasting, adjacent) =
            (is_greedy && automaton.steps[step].accepts(), with_arrow(Arrow::Any), with_arrow(Arrow::Adjacent));
        (State { reaction: 0, takes, silences, holds, lasting, adjacent }, questions)
    }

    fn outranks(&self, edge: &Edge) -> bool {
        self.matcher.policy != Policy::NoSkip && self.matcher.automaton.steps[edge.to].accepts()
    }

    /// One successor; or two, where an earliest match also goes on.
    fn takes(&self, from: StepId, edge: Edge, answer: usize) -> impl Iterator<Item = Take> {
        let (automaton, spans) = (&self.matcher.automaton, self.spans);
        let target = &automaton.steps[edge.to];
        let label = edge.label().filter(|&label| self.is_told_apart[label]).map_or(ANY_LABEL, |label| label as Label);
        let windows = [spans.within.filter(|_| from == ORIGIN), spans.max_gap].into_iter().flatten();
        let silences = target.passages().into_iter().filter_map(|passage| automaton.passages[passage].silence);
        let armed = silences.chain(windows.filter(|_| spans.windows_report && target.open() != 0));
        let arms = armed.fold(0, |arms, span| arms | 1 << span);
        let take = Take { edge, answer, open: target.open(), label, outranks: self.outranks(&edge), arms };
        let is_also_reported = self.matcher.syntax.greedy.is_none() && target.accepts() && take.open != 0;
        [take].into_iter().chain(is_also_reported.then_some(Take { open: 0, arms: 0, ..take }))
    }

    fn waits(&self, passages: &[PassageId]) -> Vec<Wait> {
        let wait = |&passage: &PassageId| Wait {
            passage,
            arrow: self.matcher.automaton.passages[passage].arrow,
            unless: self.tests.forbidden_by(self.matcher, passage),
        };
        passages.iter().map(wait).filter(|wait| wait.arrow != Arrow::Adjacent).collect()
    }
}

/// How runs can fork, and whether two of them can then have taken the same events.
pub fn forks(states: &[State], reactions: &[Reaction], logic: &Logic) -> (Forks, bool) {
    let mut excluded = HashMap::new();
    let mut can_both_fit = |one: &Question, other: &Question| match one.test.zip(other.test) {
        Some((one, other)) => !*excluded.entry((one, other)).or_insert_with(|| logic.excludes(one, other)),
        None => true,
    };
    let takes_twice = reactions.iter().any(|Reaction { questions, .. }| {
        let mut earlier = questions.iter().enumerate().filter(|(_, question)| !question.outranks);
        earlier.any(|(index, one)| questions[index + 1..].iter().any(|other| can_both_fit(one, other)))
    });
    let (mut forks, mut is_ambiguous) = (Forks::Never, takes_twice);
    for state in states {
        let mut first_edges = HashMap::new();
        for take in &state.takes {
            let first = *first_edges.entry(take.answer).or_insert(take);
            is_ambiguous |= first.edge != take.edge;
            let waits_on = state.lasting != 0;
            forks = forks.max(match take {
                _ if !std::ptr::eq(first, take) => Forks::Freely,
                Take { outranks: true, .. } => Forks::Never,
                Take { open: 0, .. } if waits_on => Forks::IntoMatches,
                _ if waits_on || state.holds => Forks::Freely,
                _ => Forks::Never,
            });
        }
        // A silence takes no event, so the run that it makes has the events of any other that its step leaves behind.
        let silent_forks = state.silences.iter().enumerate().filter(|(_, take)| !take.outranks);
        is_ambiguous |= silent_forks
            .into_iter()
            .any(|(index, _)| index + 1 < state.silences.len() || state.lasting != 0 || state.holds);
    }
    (if is_ambiguous { Forks::Freely } else { forks }, is_ambiguous)
}
