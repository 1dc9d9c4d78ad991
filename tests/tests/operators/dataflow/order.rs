//! The order in which events reach an operator, and what becomes of those that it refuses.

use super::{collect, on_threads, run_to_end};
use crate::fixtures::{POISON, echo, refusal};
use crate::patterns::Silence;
use matchregex::Error;
use matchregex::dataflow::{Failure, Matched, Position};
use matchregex::groups::{ResourceBatch, ResourceGroup, Status};
use matchregex::prelude::*;
use matchregex::temporal::{Interval, join};
use std::time::{Duration, SystemTime};
use timely::dataflow::{InputHandleVec, StreamVec};
use timely::progress::timestamp::Refines;

/// Batches of ten time units, each in disorder and reaching into the next. Ids count up in the order sent.
fn batches(worker: usize) -> Vec<Vec<(u64, u32)>> {
    let mut random = fastrand::Rng::with_seed(worker as u64);
    let mut ids = worker as u32 * 1_000_000..;
    let mut batch = |start| ids.by_ref().take(700).map(|id| (start + random.u64(..25), id)).collect();
    (0..20).map(|index| batch(index * 10)).collect()
}

#[test]
fn events_go_by_time_then_by_sender_then_as_sent_to_one_worker() {
    let mut seen = on_threads(3, |worker| {
        let mut input = InputHandleVec::<u64, _>::new();
        let outputs = worker.dataflow(|scope| collect(input.to_stream(scope).matches(echo::<u64>()).outputs));
        for mut batch in batches(worker.index()) {
            batch.drain(..).for_each(|event| input.send(event));
            input.advance_to(input.time() + 10);
            if input.time() % 30 == 0 {
                worker.step();
            }
        }
        drop(input);
        run_to_end(worker);
        outputs.take()
    });
    let mut expected: Vec<_> = (0..3).flat_map(batches).flatten().collect();
    expected.sort_unstable();
    seen.retain(|outputs| !outputs.is_empty());
    assert!(seen == [expected]);
}

/// The outputs and errors of all workers, for events that the last of them sends at `stamp`.
fn one_batch<T: Position + Refines<()> + Send + Sync, E: Clone + Send + Sync + 'static, Out: Clone + Send + 'static>(
    threads: usize,
    stamp: T,
    events: Vec<E>,
    build: for<'s> fn(StreamVec<'s, T, E>) -> Matched<'s, T, E, Out>,
) -> (Vec<Out>, Vec<Failure<E>>) {
    let results = on_threads(threads, move |worker| {
        let mut input = InputHandleVec::new();
        let (outputs, errors) = worker.dataflow(|scope| {
            let matched = build(input.to_stream(scope));
            (collect(matched.outputs), collect(matched.errors))
        });
        if worker.index() == threads - 1 {
            input.advance_to(stamp);
            input.send_batch(&mut events.clone());
        }
        drop(input);
        run_to_end(worker);
        (outputs.take(), errors.take())
    });
    let (outputs, errors): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    (outputs.concat(), errors.concat())
}

#[test]
fn every_error_comes_out_once_with_the_event_if_it_was_refused() {
    let events = vec![(10, POISON), (11, 1), (7, 2), (12, POISON), (13, POISON), (14, 3)];
    let (outputs, mut errors) = one_batch(2, 10, events, |events| events.matches(echo::<u64>()));
    assert_eq!(outputs, [(11, 1), (14, 3)]);
    errors.sort_by_key(|failure| failure.event);
    assert!(
        matches!(errors[0], Failure { error: Error::Late { behind, .. }, event: Some((7, 2)) } if behind.ticks() == 3)
    );
    assert_eq!(errors[1..], [10, 12, 13].map(|time| Failure { error: refusal(0), event: Some((time, POISON)) }));
}

#[test]
fn a_duration_since_the_epoch_stamps_a_date() {
    let at = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
    let events = vec![(at(101), 1), (at(99), 2), (at(100), 3)];
    let (outputs, errors) =
        one_batch(1, Duration::from_secs(100), events, |events| events.matches(echo::<SystemTime>()));
    assert_eq!(outputs, [(at(100), 3), (at(101), 1)]);
    assert!(errors.len() == 1 && errors[0].to_string().starts_with("late event: 1s older than the timestamp"));
}

#[test]
fn an_overflow_and_the_refusals_round_it_each_come_out_once() {
    matchregex! {
        struct Pairs {
            input: (seq: u64, key: u32, amount: u8);
            partition_by: key;
            pattern: . .;
            output: u8 = Sum(amount);
        }
    }
    let events = vec![(0, 1, 200), (1, 2, 1), (2, 1, 100), (3, 1, 5), (4, 2, 1), (5, 1, 5)];
    let (outputs, errors) =
        one_batch(1, 0, events, |events| events.matches_by(Pairs::new().with_max_partitions(1), |event| event.0));
    assert_eq!(outputs.len(), 1);
    assert_eq!(
        errors.iter().map(|failure| failure.event).collect::<Vec<_>>(),
        [Some((1, 2, 1)), None, Some((4, 2, 1))]
    );
    assert!(matches!(errors[1].error, Error::Overflow { .. }));
}

#[test]
fn at_the_end_an_outlier_is_refused_and_a_real_pause_is_not() {
    const YEAR: u64 = 365 * 86_400_000;
    let events = vec![(10, 1, 0), (11, 2, 0), (YEAR, 3, 0), (12, 4, 0)];
    let (outputs, errors) = one_batch(2, 0, events, |events| events.matches(Silence::new()));
    assert_eq!(outputs, []);
    assert!(matches!(errors[..], [Failure { error: Error::TooFarAhead { .. }, event: Some((YEAR, 3, 0)) }]));

    let events = vec![(10, 1, 0), (11, 2, 0), (YEAR, 3, 0), (YEAR + 40, 4, 0)];
    let (outputs, errors) = one_batch(2, 0, events, |events| events.matches(Silence::new()));
    assert_eq!((outputs.len(), errors), (3, vec![]));
}

#[test]
fn lifetimes_and_rule_results_can_be_spread() {
    let points = vec![Interval::point(1_u64, 'a').left(), Interval::open(1, 'a').right()];
    let (pairs, _) = one_batch(2, 0, points, |events| events.matches(join(char::clone, char::clone)));
    assert_eq!(pairs, [Interval::point(1, ('a', 'a'))]);

    let rule = ResourceGroup::named("spread").register("only");
    let (batches, _) = one_batch(2, 0, vec![rule.result(1_u64, 'a', ())], |results| {
        results.matches(ResourceBatch::with_timeout(&ResourceGroup::named("spread"), 5))
    });
    assert!(matches!(&batches[..], [batch] if batch.status == Status::Complete));
}
