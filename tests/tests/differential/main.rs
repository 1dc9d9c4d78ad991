//! Holds generated matchers, chosen and random, against the reference interpreter on seeded random streams.
//!
//! `MATCHREGEX_SEED=7 MATCHREGEX_CASES=400 cargo test --test differential` tries other matchers on other streams.
#![cfg(not(no_cases))]

mod compare;
mod forms;
mod script;
mod shrink;
mod subject;

#[allow(warnings, clippy::all, reason = "random matchers earn the macro's warnings, and say odd things")]
mod cases {
    use crate::forms::{Borrowed, Digest, Form, Tagged, as_rows};
    use crate::subject::{Case, Emit, Subject, Wrapped, case};
    use matchregex::prelude::*;
    use matchregex::{Error, Stats};
    use matchregex_tests::reference::{Event, LIMIT, Row, column, known, known_float, newest};

    include!(concat!(env!("OUT_DIR"), "/cases.rs"));
}

use compare::Summary;
use fastrand::Rng;
use matchregex::Plan;
use script::Shape;
use subject::{Case, Limits};

const PLANS: [Plan; 3] = [Plan::Automaton, Plan::Lanes, Plan::List];
const MIXED: Shape = Shape { events: 600, keys: 3, crowding: 1, ramps: 0.005, interruptions: 0.06 };
const RAMPS: Shape = Shape { events: 500, keys: 1, crowding: 1, ramps: 0.05, interruptions: 0.02 };

type Results = Vec<(&'static Case, Summary)>;

/// Compares each case on a stream of its own, and fails with the simplest of those that differ.
fn run(cases: impl IntoIterator<Item = &'static Case>, shape: Shape, limits: impl Fn(&mut Rng) -> Limits) -> Results {
    let mut rng = Rng::with_seed(cases::SEED ^ shape.events.cast_unsigned() << 32);
    let (mut results, mut faults) = (Vec::new(), Vec::new());
    for case in cases {
        match shrink::check(case, limits(&mut rng), script::script(shape, &mut rng), rng.u64(..)) {
            Ok(summary) => results.push((case, summary)),
            Err(fault) => faults.push(fault),
        }
    }
    faults.sort_by_key(String::len);
    let simplest = faults[..faults.len().min(8)].join("\n");
    assert!(faults.is_empty(), "{} matchers differ, with seed {}:\n\n{simplest}", faults.len(), cases::SEED);
    results
}

fn unlimited(_: &mut Rng) -> Limits {
    Limits::default()
}

fn chosen() -> impl Iterator<Item = &'static Case> {
    cases::ALL.iter().filter(|case| !case.is_random())
}

fn is_partitioned(case: &&Case) -> bool {
    case.text.contains("partition_by")
}

#[track_caller]
fn assert_in_each_plan(results: &Results, what: &str, holds: impl Fn(&Summary) -> bool) {
    for plan in PLANS {
        assert!(
            results.iter().any(|(case, summary)| (case.explain)().plan == plan && holds(summary)),
            "no {what} in {plan:?}"
        );
    }
}

#[test]
fn matchers_agree_on_mixed_streams() {
    let results = run(cases::ALL, MIXED, unlimited);
    assert_in_each_plan(&results, "output", |summary| summary.outputs > 0);
    let silent: Vec<&str> = results.iter().filter(|(_, summary)| summary.outputs == 0).map(|(c, _)| c.name).collect();
    assert!(silent.len() * 5 < results.len(), "too many matchers never match: {silent:?}");
}

#[test]
fn matchers_agree_on_ramps_that_overflow_the_lanes() {
    let results = run(cases::ALL, RAMPS, unlimited);
    let overflows = |(case, summary): &(&Case, Summary)| {
        (case.explain)().plan == Plan::Lanes && !is_partitioned(case) && summary.peak_runs > 48 && summary.outputs > 0
    };
    assert!(results.iter().any(overflows));
}

#[test]
fn runs_with_the_same_future_merge() {
    for (case, summary) in run([&cases::long_prefix::CASE, &cases::session::CASE], RAMPS, unlimited) {
        assert!(summary.peak_reference_runs > 30 && summary.peak_runs <= 3, "{}: {summary:?}", case.name);
    }
}

#[test]
fn common_patterns_avoid_the_list() {
    use cases::*;
    for case in
        [&greedy_valley::CASE, &v_shape::CASE, &overlapping_from_a_label::CASE, &moving_average_of_the_partition::CASE]
    {
        assert_eq!((case.explain)().plan, Plan::Automaton, "{}", case.name);
    }
    for case in
        [&every_higher_sale::CASE, &heartbeat::CASE, &funnel::CASE, &steps_then_silence::CASE, &moving_average::CASE]
    {
        assert_eq!((case.explain)().plan, Plan::Lanes, "{}", case.name);
    }
}

#[test]
fn matchers_agree_on_long_streams() {
    let shape = Shape { events: 5_000, keys: 5, crowding: 1, ramps: 0.001, interruptions: 0.001 };
    for (case, summary) in run(chosen(), shape, unlimited) {
        assert!(summary.outputs > 0, "{} never matches", case.name);
    }
}

#[test]
fn matchers_agree_on_thousands_of_keys() {
    let shape = Shape { events: 8_000, keys: 2_000, crowding: 300, ramps: 0.0, interruptions: 0.0 };
    let some_random = cases::ALL.iter().filter(|case| case.is_random()).step_by(8);
    let results = run(chosen().chain(some_random).filter(is_partitioned), shape, unlimited);
    assert_in_each_plan(&results, "crowd of keys", |summary| summary.peak_partitions > 500 && summary.outputs > 0);
}

#[test]
fn an_event_past_the_run_limit_changes_only_the_clock() {
    let limits = |rng: &mut Rng| Limits { runs: Some([1, 1, 2, 3, 8, 17][rng.usize(..6)]), partitions: None };
    let shape = Shape { events: 300, ramps: 0.01, ..MIXED };
    let mut results = run(cases::ALL, shape, limits);
    // An automaton has few runs, so only the lowest limits refuse it.
    for runs in 1..=3 {
        results.extend(run(chosen(), shape, |_| Limits { runs: Some(runs), partitions: None }));
    }
    assert_in_each_plan(&results, "refusal", |summary| summary.refused_runs > 0 && summary.outputs > 0);
}

#[test]
fn an_event_past_the_partition_limit_changes_only_the_clock() {
    let limits = |rng: &mut Rng| Limits { runs: None, partitions: Some(rng.usize(1..=4)) };
    let shape = Shape { events: 250, keys: 7, ramps: 0.0, ..MIXED };
    let results = run(cases::ALL.iter().filter(is_partitioned), shape, limits);
    assert_in_each_plan(&results, "refusal", |summary| summary.refused_partitions > 0 && summary.outputs > 0);
}

/// Batches fetch partitions ahead only once the table has outgrown the cache.
#[test]
fn matchers_agree_on_a_table_too_large_for_the_cache() {
    let shape = Shape { events: 60_000, keys: 40_000, crowding: 10_000, ramps: 0.0, interruptions: 0.0 };
    let crowded = [&cases::double_top::CASE, &cases::followed_by::CASE, &cases::rise_within::CASE];
    for (case, summary) in run(crowded, shape, unlimited) {
        let bytes = summary.peak_partitions * (case.explain)().partition_bytes;
        assert!(bytes > 3 << 19 && summary.outputs > 0, "{}: {bytes} bytes, {summary:?}", case.name);
    }
}
