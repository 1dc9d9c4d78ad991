//! Holds generated matchers, chosen and random, against the reference interpreter on seeded random streams. Each runs
//! on every store, through `push`, `push_all` and `push_columns`, and with restarts from snapshots.
//!
//! `MATCHREGEX_SEED=7 MATCHREGEX_CASES=400 cargo test --test differential` tries other matchers on other streams.
#![cfg(not(no_cases))]

mod chain;
mod compare;
mod forms;
mod replay;
mod script;
mod shrink;
mod subject;

#[allow(warnings, clippy::all, reason = "random matchers earn the macro's warnings, and say odd things")]
mod cases {
    use crate::chain::{Chain, Chained, as_event, chain};
    use crate::forms::{Borrowed, Digest, Form, Tagged, as_rows};
    use crate::subject::{Case, Emit, MAX_JUMP, Matcher, Setup, Subject, Wrapped, case, operate};
    use matchregex::prelude::*;
    use matchregex::{Error, Stats};
    use matchregex_tests::reference::{Event, LIMIT, Row, column, known, known_float, newest};

    include!(concat!(env!("OUT_DIR"), "/cases.rs"));
}

use compare::Summary;
use fastrand::Rng;
use matchregex::Plan;
use matchregex_tests::reference::Spec;
use script::{Call, Shape, is_outlier, script};
use subject::{Case, Limits, STORES, Setup};

/// Those after the first can have any number of runs.
const PLANS: [Plan; 3] = [Plan::Automaton, Plan::Lanes, Plan::List];
const MIXED: Shape =
    Shape { events: 600, keys: 3, stretch: 1, turnover: 0.0, crowding: 1, ramps: 0.005, leg: 70, interruptions: 0.06 };
const RAMPS: Shape = Shape { events: 400, keys: 1, ramps: 0.05, leg: 50, interruptions: 0.02, ..MIXED };
const STRETCHES: Shape = Shape { events: 1_200, stretch: 200, ramps: 0.002, interruptions: 0.004, ..MIXED };
const CALM: Shape = Shape { ramps: 0.0, interruptions: 0.0, ..MIXED };

type Results = Vec<(&'static Case, Summary)>;

/// Compares each case on a stream of its own, and fails with the simplest of those that differ.
fn run(cases: impl IntoIterator<Item = &'static Case>, shape: Shape, limits: impl Fn(&mut Rng) -> Limits) -> Results {
    let mut rng = Rng::with_seed(cases::SEED ^ shape.events.cast_unsigned() << 32);
    let (mut results, mut faults) = (Vec::new(), Vec::new());
    for case in cases {
        let (setup, seed) = (Setup { store: STORES[rng.usize(..STORES.len())], limits: limits(&mut rng) }, rng.u64(..));
        let script = script(shape, &Spec::new(case.text), &mut rng);
        match shrink::check(script, |script| compare::compare(case, setup, script, &mut Rng::with_seed(seed))) {
            Ok(summary) => results.push((case, summary)),
            Err(fault) => faults.push(format!("{} ({:?}, {setup:?})\n{}{fault}", case.name, plan(case), case.text)),
        }
        if faults.len() == 12 {
            break;
        }
    }
    faults.sort_by_key(String::len);
    assert!(faults.is_empty(), "matchers differ, with seed {}:\n\n{}", cases::SEED, faults.join("\n"));
    results
}

fn unlimited(_: &mut Rng) -> Limits {
    Limits::default()
}

fn plan(case: &Case) -> Plan {
    (case.explain)().plan
}

fn named(names: &[&str]) -> impl Iterator<Item = &'static Case> {
    cases::ALL.iter().filter(|case| names.contains(&case.name))
}

/// The chosen cases, and one in `step` of the others.
fn sample(step: usize) -> impl Iterator<Item = &'static Case> {
    cases::ALL.iter().enumerate().filter(move |(at, case)| !case.is_random() || at % step == 0).map(|(_, case)| case)
}

fn is_partitioned(case: &&Case) -> bool {
    case.text.contains("partition_by")
}

/// A call returns only its first error, so an overflow could hide that of a limit.
fn never_overflows(case: &&Case) -> bool {
    !case.text.contains("Sum(small)") && !case.text.contains("Delta(byte)")
}

#[track_caller]
fn assert_in(plans: &[Plan], results: &Results, what: &str, holds: impl Fn(&Summary) -> bool) {
    for &wanted in plans {
        let is_shown =
            |(case, summary): &(&Case, Summary)| plan(case) == wanted && summary.outputs > 0 && holds(summary);
        assert!(results.iter().any(is_shown), "no {what} in {wanted:?}");
    }
}

#[test]
fn matchers_agree_on_mixed_streams() {
    let results = run(cases::ALL, MIXED, unlimited);
    assert_in(&PLANS, &results, "outlier", |summary| summary.outliers > 0);
    assert!(results.iter().any(|(_, summary)| summary.overflows > 0));
    let silent: Vec<&str> = results.iter().filter(|(_, summary)| summary.outputs == 0).map(|(c, _)| c.name).collect();
    assert!(silent.len() * 4 < results.len(), "too many matchers never match: {silent:?}");
}

#[test]
fn matchers_agree_on_ramps_that_outgrow_the_lanes() {
    assert_in(&PLANS[1..], &run(cases::ALL, RAMPS, unlimited), "ramp", |summary| summary.peak_runs > 32);
}

#[test]
fn matchers_agree_on_bursts_of_hundreds_of_runs() {
    let shape = Shape { events: 450, ramps: 0.1, leg: 350, interruptions: 0.005, ..RAMPS };
    assert_in(&PLANS[1..], &run(sample(3), shape, unlimited), "burst", |summary| summary.peak_runs > 200);
}

#[test]
fn matchers_agree_on_long_streams() {
    let shape = Shape { events: 2_000, keys: 5, ramps: 0.001, interruptions: 0.001, ..MIXED };
    for (case, summary) in run(sample(usize::MAX), shape, unlimited) {
        assert!(summary.outputs > 0, "{} never matches", case.name);
    }
}

#[test]
fn matchers_agree_on_stretches_of_one_key() {
    let results = run(cases::ALL, STRETCHES, unlimited);
    let is_scanned = |(case, summary): &(&Case, Summary)| case.can_be_scanned && summary.overflows > 0;
    assert!(results.iter().any(is_scanned), "no scan meets an overflow");
}

#[test]
fn scans_agree_on_stretches_longer_than_one_scan() {
    let shape = Shape { events: 5_000, stretch: 3_000, ramps: 0.001, interruptions: 0.0002, ..STRETCHES };
    assert_in(&PLANS[..2], &run(sample(4).filter(|case| case.can_be_scanned), shape, unlimited), "scan", |_| true);
}

#[test]
fn limits_hold_on_stretches() {
    let limits = |rng: &mut Rng| match rng.bool() {
        true => Limits { runs: Some([3, 40, 150][rng.usize(..3)]), partitions: None },
        false => Limits { runs: None, partitions: Some(rng.usize(1..=3)) },
    };
    let results = run(sample(4).filter(never_overflows), Shape { events: 700, ramps: 0.01, ..STRETCHES }, limits);
    assert!(results.iter().any(|(case, summary)| case.can_be_scanned && summary.refused_partitions > 0));
}

#[test]
fn matchers_agree_on_keys_that_come_and_go() {
    run(
        cases::ALL.iter().filter(is_partitioned),
        Shape { events: 700, keys: 12, turnover: 0.1, crowding: 4, ..CALM },
        unlimited,
    );
}

#[test]
fn matchers_agree_on_thousands_of_keys() {
    let shape = Shape { events: 4_000, keys: 1_500, turnover: 0.1, crowding: 300, ..CALM };
    let results = run(sample(8).filter(is_partitioned), shape, unlimited);
    assert_in(&PLANS, &results, "crowd of keys", |summary| summary.peak_partitions > 500);
}

/// Batches fetch partitions ahead only once the table has outgrown the cache.
#[test]
fn matchers_agree_on_a_table_too_large_for_the_cache() {
    let shape = Shape { events: 45_000, keys: 40_000, crowding: 10_000, ..CALM };
    for (case, summary) in run(named(&["double_top", "followed_by"]), shape, unlimited) {
        assert!(summary.peak_partitions > 9_000 && summary.outputs > 0, "{}: {summary:?}", case.name);
    }
}

#[test]
fn the_run_limit_ends_the_oldest_starts() {
    let limits = |rng: &mut Rng| Limits { runs: Some([1, 2, 3, 8, 17, 30][rng.usize(..6)]), partitions: None };
    let results = run(cases::ALL.iter().filter(never_overflows), Shape { events: 300, ramps: 0.01, ..MIXED }, limits);
    assert_in(&PLANS[1..], &results, "ending", |summary| summary.followed_endings > 0);
}

#[test]
fn an_event_past_the_partition_limit_changes_only_the_clock() {
    let limits = |rng: &mut Rng| Limits { runs: None, partitions: Some(rng.usize(1..=4)) };
    let shape = Shape { events: 250, keys: 7, ramps: 0.0, ..MIXED };
    let results = run(cases::ALL.iter().filter(is_partitioned).filter(never_overflows), shape, limits);
    assert_in(&PLANS, &results, "refusal", |summary| summary.refused_partitions > 0);
}

#[test]
fn a_chain_passes_on_each_output_at_the_instant_at_which_it_arose() {
    let mut rng = Rng::with_seed(cases::SEED);
    for (chain, store) in cases::CHAINS.iter().flat_map(|chain| STORES.map(|store| (chain, store))) {
        let (spec, seed) = (Spec::new(chain.stages[0].text), rng.u64(..));
        let mut script = script(Shape { events: 1_500, interruptions: 0.02, ..MIXED }, &spec, &mut rng);
        script.retain(|call| match call {
            Call::Push(event) => !is_outlier(event),
            // The second stage's time is then that of its own events.
            Call::AdvanceTo(_) => spec.options.is_timed,
            _ => !matches!(call, Call::Clear(_)),
        });
        let setup = Setup { store, limits: Limits::default() };
        match shrink::check(script, |script| chain::compare(chain, setup, script, &mut Rng::with_seed(seed))) {
            Ok(outputs) => assert!(outputs > 0, "{} never matches", chain.name),
            Err(fault) => panic!("{} differs on {store:?}, with seed {}: {fault}", chain.name, cases::SEED),
        }
    }
}

#[test]
fn runs_with_the_same_future_merge() {
    for (case, summary) in run(named(&["long_prefix", "session"]), RAMPS, unlimited) {
        assert!(summary.peak_reference_runs > 30 && summary.peak_runs <= 16, "{}: {summary:?}", case.name);
    }
}

#[test]
fn common_patterns_avoid_the_list() {
    for case in named(&["kinds", "followed_by", "rise_within", "burst", "absence", "heartbeat", "steps_then_silence"]) {
        assert_ne!(plan(case), Plan::List, "{}", case.name);
    }
}
