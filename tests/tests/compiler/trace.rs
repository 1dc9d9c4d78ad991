use crate::explain::{OnAutomaton, OnLanes, OnList};
use crate::live_runs::fed;
use matchregex::prelude::*;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What is traced during `work`, without the `context` that each line must begin with.
fn traced(context: &str, work: impl FnOnce()) -> Vec<String> {
    let log = Log::default();
    let writer = log.clone();
    let format = tracing_subscriber::fmt().without_time().with_level(false).with_target(false);
    let subscriber = format.with_max_level(tracing::Level::TRACE).with_writer(move || writer.clone()).finish();
    tracing::subscriber::with_default(subscriber, work);
    let text = String::from_utf8(log.0.lock().unwrap().clone()).unwrap().replace('"', "");
    let context = format!("partition{{{context}}}: ");
    text.lines().map(|line| line.strip_prefix(&context).expect(line).to_owned()).collect()
}

#[test]
fn automaton() {
    let lines = traced("matcher=OnAutomaton key=1", || fed(OnAutomaton::new(), &[1, 2, 7, 8, 3]).finish(drop).unwrap());
    let expected = [
        "start takes=low",
        "end after=low cause=mismatch",
        "start takes=low",
        "step after=low takes=high",
        "step after=high takes=high",
        "match aggregates=Sum(level) = 17",
        "start takes=low",
        "end after=low cause=finish",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn lanes() {
    let lines = traced("matcher=OnLanes key=1", || {
        let mut matcher = fed(OnLanes::new(), &[4, 99, 3, 8, 2, 1]);
        matcher.advance_to(60, drop).unwrap();
    });
    let expected = [
        "start takes=low",
        "end after=low cause=halt or require",
        "start takes=low",
        "step after=low takes=more",
        "step after=more takes=less",
        "start takes=low",
        "match aggregates=First(level) = 3, Max(level) = 8",
        "end after=low cause=after_match",
        "start takes=low",
        "end after=low cause=within",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn list() {
    let lines = traced("matcher=OnList key=1", || assert!(fed(OnList::new(), &[1, 6, 0]).clear_partition(&1)));
    let expected = [
        "start takes=low",
        "step after=low takes=high",
        "step after=high takes=end",
        "match aggregates=Collect(level) = [1, 6, 0], high.level = 6",
        "end after=high cause=clear_partition",
        "end after=low cause=clear_partition",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn silences_and_their_ends() {
    matchregex! {
        struct Unpaid {
            input: (key: u8, at: u64, level: u32);
            time: at in s;
            pattern: order -> not pay for 5 s;
            predicates: { order = level == 1, pay = level == 2 };
            after_match: no_skip;
            output: u64 = order.at;
        }
    }
    let lines = traced("matcher=Unpaid key=", || fed(Unpaid::new(), &[1, 2, 1]).advance_to(60, drop).unwrap());
    let expected = [
        "start takes=order",
        "end after=order cause=not",
        "start takes=order",
        "step after=order takes=not pay for 5 s",
        "match aggregates=order.at = 2",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_filter_on_the_span_picks_one_matcher() {
    let log = Log::default();
    let writer = log.clone();
    let format = tracing_subscriber::fmt().with_env_filter("[partition{matcher=OnLanes}]=trace");
    tracing::subscriber::with_default(format.with_writer(move || writer.clone()).finish(), || {
        fed(OnAutomaton::new(), &[1, 2, 7]);
        fed(OnLanes::new(), &[1, 2, 7]);
    });
    let text = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert!(text.contains("start") && text.lines().all(|line| line.contains("OnLanes")), "{text}");
}
