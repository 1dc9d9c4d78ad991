//! Resource groups. Group names are shared by the process, so each test has its own.

use matchregex::Error;
use matchregex::groups::{Batch, ResourceBatch, ResourceGroup, Rule, RuleResult, Status};
use matchregex::prelude::*;
use std::time::Duration;

type Collector = ResourceBatch<u32, char, i32>;
type Summary = (char, Vec<i32>, Status);

/// A collector with a timeout of 10, and the rules `colour` and `size`.
fn group(name: &str) -> (Collector, Rule, Rule) {
    let group = ResourceGroup::named(name);
    (Collector::with_timeout(&group, 10), group.register("colour"), group.register("size"))
}

fn summary(batch: Batch<u32, char, i32>) -> Summary {
    (batch.key, batch.results.iter().map(|result| result.1).collect(), batch.status)
}

fn push(collector: &mut Collector, results: &[RuleResult<u32, char, i32>]) -> Vec<Summary> {
    let mut batches = Vec::new();
    collector.push_all(results, |batch| batches.push(summary(batch))).unwrap();
    batches
}

fn advance(collector: &mut Collector, time: u32) -> Vec<Summary> {
    let mut batches = Vec::new();
    collector.advance_to(time, |batch| batches.push(summary(batch))).unwrap();
    batches
}

fn without(rule: &str) -> Status {
    Status::Partial { missing: vec![rule.into()] }
}

#[test]
fn a_batch_needs_each_rule_and_not_just_as_many_results() {
    let (mut collector, colour, size) = group("each");
    let results = [colour.result(0, 'a', 1), size.result(1, 'b', 2), colour.result(2, 'a', 3)];
    assert_eq!(push(&mut collector, &results), []);
    assert_eq!(push(&mut collector, &[size.result(10, 'a', 4)]), [('a', vec![1, 3, 4], Status::Complete)]);
    assert_eq!((collector.held(), collector.output_floor()), (1, Some(1)));
}

#[test]
fn a_timeout_emits_the_partial_batch_and_then_its_straggler() {
    let (mut collector, colour, size) = group("timeout");
    push(&mut collector, &[colour.result(5, 'a', 1)]);
    assert_eq!(collector.next_deadline(), Some(16));
    assert_eq!(advance(&mut collector, 15), []);
    assert_eq!(advance(&mut collector, 16), [('a', vec![1], without("size"))]);
    assert_eq!(push(&mut collector, &[size.result(115, 'a', 2)]), [('a', vec![2], Status::Late)]);
    assert_eq!((collector.held(), collector.next_deadline()), (0, None));
}

#[test]
fn a_key_is_forgotten_after_the_late_window() {
    let (collector, colour, size) = group("window");
    let mut collector = collector.with_late_window(5);
    push(&mut collector, &[colour.result(0, 'a', 1)]);
    advance(&mut collector, 11);
    assert_eq!((collector.held(), collector.next_deadline()), (1, Some(16)));
    assert_eq!(push(&mut collector, &[size.result(16, 'a', 2)]), []);
    assert_eq!(advance(&mut collector, 99), [('a', vec![2], without("colour"))]);
    assert_eq!(collector.held(), 0);
}

#[test]
fn a_key_that_timed_out_can_be_used_again() {
    let (mut collector, colour, size) = group("again");
    let batches = push(&mut collector, &[colour.result(0, 'a', 1), colour.result(20, 'a', 2), size.result(21, 'a', 3)]);
    assert_eq!(batches, [('a', vec![1], without("size")), ('a', vec![2, 3], Status::Complete)]);
}

#[test]
fn waiting_batches_follow_the_handles() {
    let (mut collector, colour, size) = group("handles");
    push(&mut collector, &[colour.result(0, 'b', 1), colour.result(1, 'a', 2)]);
    let weight = ResourceGroup::named("handles").register("weight");
    assert_eq!(push(&mut collector, &[size.result(2, 'a', 3), size.result(2, 'b', 4)]), []);

    let copy = ResourceGroup::named("handles").register("weight");
    drop(weight);
    assert_eq!(advance(&mut collector, 3), []);
    std::thread::spawn(|| drop(copy)).join().unwrap();
    assert_eq!(advance(&mut collector, 3), [('b', vec![1, 4], Status::Complete), ('a', vec![2, 3], Status::Complete)]);
    assert_eq!(ResourceGroup::named("handles").rules(), ["colour".into(), "size".into()]);
    assert_eq!(ResourceGroup::named("other handles").rules(), []);
}

#[test]
fn the_default_timeout_is_five_minutes() {
    let group = ResourceGroup::named("default");
    let (colour, _size) = (group.register("colour"), group.register("size"));
    let mut collector = ResourceBatch::new(&group);
    collector.push(&colour.result(Duration::ZERO, (), ()), drop).unwrap();
    assert_eq!(collector.next_deadline(), Some(Duration::new(300, 1)));
}

#[test]
fn refused_results_are_not_collected() {
    let (collector, colour, size) = group("refused");
    let (mut collector, mut batches) = (collector.with_max_jump(50), Vec::new());
    push(&mut collector, &[colour.result(5, 'a', 1)]);
    assert!(matches!(collector.push_to(&size.result(4, 'a', 2), &mut batches), Err(Error::Late { .. })));
    assert!(matches!(collector.push_to(&size.result(99, 'a', 3), &mut batches), Err(Error::TooFarAhead { .. })));
    collector.finish_to(&mut batches).unwrap();
    assert_eq!(batches.into_iter().map(summary).collect::<Vec<_>>(), [('a', vec![1], without("size"))]);
}

#[test]
fn every_result_leaves_once_and_never_below_the_floor() {
    let (fresh, colour, size) = group("random");
    for seed in 0..200 {
        let (mut random, mut collector) = (fastrand::Rng::with_seed(seed), fresh.clone().with_late_window(15));
        let (mut now, mut batches) = (0, Vec::new());
        for value in 0..100 {
            now += random.u32(..6);
            let (floor, before) = (collector.output_floor(), batches.len());
            let result = [&colour, &size][random.usize(..2)].result(now, random.char('a'..'f'), value);
            collector.push_to(&result, &mut batches).unwrap();
            assert!(batches[before..].iter().all(|batch| Some(batch.time) >= floor), "seed {seed}");
            assert!(collector.output_floor() >= floor.max(now.checked_sub(10)), "seed {seed}");
        }
        collector.finish_to(&mut batches).unwrap();
        for batch in &batches {
            let has_both = batch.results.iter().any(|result| result.0 != batch.results[0].0);
            assert_eq!(batch.status == Status::Complete, has_both, "seed {seed}");
        }
        let mut values: Vec<i32> = batches.into_iter().flat_map(|batch| summary(batch).1).collect();
        values.sort_unstable();
        assert!(values.into_iter().eq(0..100), "seed {seed}");
    }
}

#[test]
fn the_room_of_a_burst_is_given_back() {
    let group = ResourceGroup::named("burst");
    let (colour, _size) = (group.register("colour"), group.register("size"));
    let mut collector = ResourceBatch::with_timeout(&group, 10_u32);
    let held = allocation_counter::measure(|| {
        (0..20_000).for_each(|key| collector.push(&colour.result(0, key, ()), drop).unwrap());
        collector.push(&colour.result(1_000, 0, ()), drop).unwrap();
    });
    assert!(held.bytes_current < 10_000, "{} bytes for {} key", held.bytes_current, collector.held());
}

#[test]
fn a_corrupt_first_time_costs_no_honest_result() {
    let (mut collector, colour, size) = group("corrupt");
    let results = [colour.result(86_400_000, 'x', 0), colour.result(60, 'a', 1), size.result(65, 'a', 2)];
    assert_eq!(push(&mut collector, &results), [('a', vec![1, 2], Status::Complete)]);
    assert_eq!(collector.next_deadline(), Some(71));
}
