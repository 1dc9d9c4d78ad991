//! Holds `first.then(second)` against two references: the second gets each output at the instant at which it arose.

use crate::compare::check_rows;
use crate::forms::{Form, IntoRow, as_rows};
use crate::replay::Transcript;
use crate::script::Call;
use crate::shrink::Fault;
use crate::subject::{Case, Emit, Setup, Subject, operate};
use fastrand::Rng;
use matchregex::{Error, Operator, Snapshot};
use matchregex_tests::reference::{Event, Outcome, Reference, Row, Spec};

pub struct Chain {
    pub name: &'static str,
    pub stages: [Case; 2],
    pub build: fn(Setup) -> Box<dyn Subject>,
}

pub struct Chained<O>(pub O);

impl<O: for<'a> Operator<Input<'a> = Event, Time = i64, Output: IntoRow> + Snapshot> Subject for Chained<O> {
    operate!(timed);

    fn clear_partition(&mut self, _: &Event) {
        unreachable!("a chain has no such method");
    }
}

macro_rules! chain {
    ($name:ident, $first:ident, $second:ident) => {
        Chain {
            name: stringify!($name),
            stages: [$first::CASE, $second::CASE],
            build: |setup| Box::new(Chained($first::new(setup).map(as_event).then($second::new(setup)))),
        }
    };
}

pub(crate) use chain;

/// An output that opens with `First(id), id`, as an event. Its `ts` rises, but is not the time at which it arose.
pub fn as_event(output: impl IntoRow) -> Event {
    let row = output.into_row();
    let (first, last) = (row[0].int(), row[1].int());
    Event::new(last, last, first % 2, (last % 3) as u8, (first + 3 * last) % 10)
}

/// Returns how many outputs the chain gave.
pub fn compare(chain: &Chain, setup: Setup, script: &[Call], rng: &mut Rng) -> Result<usize, Fault> {
    let specs = chain.stages.each_ref().map(|stage| Spec::new(stage.text));
    let [mut first, mut second] = specs.each_ref().map(Reference::new);
    let is_clock_shared = specs[0].options.is_timed;
    let (mut subject, mut transcript) = ((chain.build)(setup), Transcript::new(true));
    // The language leaves some of the first stage's order open, so that stage is also run alone to learn it.
    let (mut alone, mut its_transcript) = ((chain.stages[0].build)(setup), Transcript::new(true));
    for (position, call) in script.iter().enumerate() {
        let deadline = subject.next_deadline();
        let (rows, result) = transcript.record(&mut *subject, call);
        let (passed, its_result) = its_transcript.record(&mut *alone, call);
        if result != its_result {
            return Err((position, format!("the chain gives {result:?}, its first stage {its_result:?}")));
        }
        let arisen = match call {
            Call::Push(_) if result.is_err() => Outcome::default(),
            Call::Push(event) => first.push(event, event.ts),
            Call::AdvanceTo(time) => first.advance_to(*time),
            Call::Punctuate => first.punctuate(),
            Call::Finish => first.finish(),
            Call::Clear(_) => unreachable!("a chain has no such method"),
        };
        check_rows(&arisen, &passed, Some(i64::MIN)).map_err(|fault| (position, fault))?;
        let mut outcomes = feed(&mut second, &arisen, passed, is_clock_shared);
        outcomes.extend(is_clock_shared.then(|| second.advance_to(first.clock())));
        outcomes.extend(matches!(call, Call::Punctuate).then(|| second.punctuate()));
        outcomes.extend(matches!(call, Call::Finish).then(|| second.finish()));
        let reports = outcomes.into_iter().flat_map(|outcome| outcome.reports).collect();
        check_rows(&Outcome { reports, ..Outcome::default() }, &rows, deadline).map_err(|fault| (position, fault))?;
    }
    transcript.replay(&chain.build, setup, script, rng).map_err(|fault| (script.len() - 1, fault))?;
    Ok(transcript.rows.len())
}

/// Gives the second stage the rows of the first, and the punctuation after each match.
fn feed(second: &mut Reference, arisen: &Outcome, rows: Vec<Row>, is_clock_shared: bool) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    for row in rows {
        let report = arisen.reports.iter().find(|report| report.rows.contains(&row)).expect("the rows were checked");
        let ends_a_match = report.is_match && report.rows.last() == Some(&row);
        let event = as_event(row);
        outcomes.push(second.push(&event, if is_clock_shared { report.at } else { event.ts }));
        outcomes.extend(ends_a_match.then(|| second.punctuate()));
    }
    outcomes
}
