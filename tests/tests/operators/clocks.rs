//! The clock follows the stream, not an outlier, however the events get to the matcher.

use crate::fixtures::{outputs, run};
use matchregex::Error;
use matchregex::prelude::*;
use std::time::Duration;

const DAY: u64 = 86_400;
const YEAR: u64 = 365 * DAY;
const TODAY: u64 = 1_800_000_000;

matchregex! {
    pub struct Times { input: at: u64; time: at in s; pattern: .; output: u64 = at; }

    struct Quiet {
        input: (at: u64, host: u32);
        partition_by: host;
        time: at in s;
        pattern: beat -> not beat for 100 s;
        predicates: { beat = true };
        after_match: no_skip;
        output: (u64, u32) = (at, host);
    }

    struct PerHost {
        input: (at: u64, host: u32);
        partition_by: host;
        time: at in s;
        clock: per_key;
        pattern: .;
        output: (u64, u32) = (at, host);
    }
}

/// The outputs of `push`, which cannot look ahead.
fn pushed<O: Operator>(mut operator: O, events: &[O::Input<'_>]) -> Vec<O::Output> {
    let mut outputs = Vec::new();
    events.iter().for_each(|event| drop(operator.push_to(event, &mut outputs)));
    let _ = operator.finish_to(&mut outputs);
    outputs
}

/// The times that come through each way that can look ahead, which must all agree.
#[track_caller]
fn believed(matcher: Times, times: &[u64]) -> Vec<u64> {
    let (mut batched, mut rest, mut operator) = (Vec::new(), times, matcher.clone());
    while let Err(error) = operator.push_all_to(rest, &mut batched) {
        rest = &rest[error.consumed() + 1..];
    }
    assert_eq!(times.iter().matches(matcher.clone()).flatten().collect::<Vec<_>>(), batched, "iterator");
    let chained = times.iter().matches(matcher.then(Times::new()));
    assert_eq!(chained.flatten().collect::<Vec<_>>(), batched, "chain");
    batched
}

#[test]
fn a_corrupt_first_time_costs_no_honest_event() {
    for (first, start) in [(86_400_000, 60), (u64::MAX, 60), (0, TODAY), (TODAY - YEAR, TODAY)] {
        let times = [first, start, start + 60, start + 120];
        assert_eq!(pushed(Times::new(), &times), times);
        assert_eq!(believed(Times::new(), &times), times);
        assert!(pushed(Times::new().reorder(5), &times).ends_with(&times[1..]), "{first}");

        let beats = [(first, 9), (start, 1), (start + 90, 2), (start + 101, 2)];
        assert!(pushed(Quiet::new().filter(|beat| beat.1 != 9), &beats) == [(start, 1)], "{first}");
    }
}

#[test]
fn a_corrupt_second_time_costs_no_honest_event() {
    for second in [0, TODAY + YEAR, u64::MAX] {
        let (times, honest) = ([TODAY, second, TODAY + 1, TODAY + 2], [TODAY, TODAY + 1, TODAY + 2]);
        assert_eq!(pushed(Times::new().filter(|&time| time != second), &times), honest);
        assert_eq!(believed(Times::new(), &times), honest);
        assert_eq!(pushed(Times::new().reorder(5), &times), honest);
    }
    let beats = [(TODAY, 1), (0, 2), (TODAY + 100, 3), (TODAY + 101, 3)];
    let mut quiet = Quiet::new().filter(|beat| beat.1 == 1);
    let counts = beats.map(|beat| outputs(|sink| quiet.push_to(&beat, sink)).len());
    assert_eq!(counts, [0, 0, 0, 1]);
}

#[test]
fn a_time_a_year_ahead_fires_no_silence_and_makes_nothing_late() {
    let mut quiet = Quiet::new();
    quiet.push_all(&[(TODAY, 1), (TODAY + 1, 2)], drop).unwrap();
    for round in 0..5 {
        let refusal = quiet.push(&(TODAY + YEAR + round, 3), |_| panic!("a silence fired"));
        assert!(matches!(refusal, Err(Error::TooFarAhead { .. })));
        quiet.push(&(TODAY + 1, 2), drop).unwrap();
    }
    assert_eq!(outputs(|sink| quiet.push_to(&(TODAY + 101, 2), sink)), [(TODAY, 1)]);
}

#[test]
fn a_real_pause_costs_nothing_where_one_can_look_ahead_and_one_event_elsewhere() {
    let (times, hourly) = ([0, 60, 120, 7_200, 7_260, 7_320], Times::new().with_max_jump(Duration::from_secs(3_600)));
    assert_eq!(believed(hourly.clone(), &times), times);
    assert_eq!(pushed(hourly.clone().reorder(5), &times), times);
    assert_eq!(pushed(hourly, &times), [0, 60, 120, 7_260, 7_320]);
}

#[test]
fn a_burst_of_corrupt_times_does_not_capture_the_clock() {
    let honest: Vec<_> = (TODAY..TODAY + 60).collect();
    for (place, length) in [(5, 2), (5, 20), (0, 3)] {
        let mut times = honest.clone();
        times.splice(place..place, (0..length).map(|index| TODAY + YEAR + index));
        assert!(believed(Times::new(), &times).ends_with(&honest[place..]), "{length} at {place}");
        // Without a look ahead the clock goes there, but it comes back.
        assert!(pushed(Times::new(), &times).ends_with(&honest[place + 3..]), "{length} at {place}");
    }
    let two_hosts: Vec<_> = honest.iter().flat_map(|&time| [time, time + YEAR]).collect();
    assert_eq!(believed(Times::new(), &two_hosts), honest);
}

#[test]
fn monthly_and_yearly_figures_all_count() {
    for step in [31 * DAY, YEAR] {
        let times: Vec<_> = (0..20).map(|index| TODAY + index * step).collect();
        assert_eq!(pushed(Times::new(), &times), times);
        assert_eq!(believed(Times::new(), &times), times);
    }
}

#[test]
fn a_matchers_limit_on_jumps_does_not_apply_to_what_reorder_releases() {
    assert_eq!(run(Times::new().with_max_jump(5).reorder(60), &[100]), [100]);
}

#[test]
fn reorder_works_by_key_where_each_has_a_clock() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        // Each host is five minutes ahead of the one before, and one comes back after a year.
        let mut sorted: Vec<_> = (0..600).map(|at| (at, random.u32(..9))).collect();
        sorted.extend((YEAR..YEAR + 10).map(|at| (at, 0)).chain([(YEAR + 10, 1)]));
        let mut events = sorted.clone();
        events[..600].sort_by_cached_key(|event| event.0 + random.u64(..=20));
        events.iter_mut().chain(&mut sorted).for_each(|event| event.0 += 300 * u64::from(event.1));

        let mut seen = pushed(PerHost::new().reorder(20), &events);
        seen.sort_by_key(|event| event.1);
        sorted.sort_by_key(|event| event.1);
        assert_eq!(seen, sorted, "seed {seed}");
    }

    let mut sorted = PerHost::new().reorder(20);
    sorted.push_all(&[(500, 1), (100, 2), (90, 2)], drop).unwrap();
    assert!(matches!(sorted.push(&(479, 1), drop), Err(Error::Late { .. })));
    assert_eq!(sorted.next_deadline(), Some(110));
    assert_eq!(outputs(|sink| sorted.advance_clock_to(120, sink)), [(90, 2), (100, 2)]);
    assert!(matches!(sorted.push(&(99, 3), drop), Err(Error::Late { .. })));
    assert_eq!(outputs(|sink| sorted.finish_to(sink)), [(500, 1)]);
}

#[test]
fn keys_that_only_share_a_hash_are_sorted_apart() {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    struct Host(u8);

    impl std::hash::Hash for Host {
        fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
    }

    matchregex! {
        struct Colliding {
            input: (at: u64, host: Host);
            partition_by: host;
            time: at in s;
            clock: per_key;
            pattern: .;
            output: u64 = at;
        }
    }
    let events = [(500, Host(1)), (100, Host(2)), (90, Host(2))];
    assert_eq!(run(Colliding::new().reorder(20), &events), [90, 100, 500]);
}

matchregex! {
    struct Rebound {
        input: (at: u64, key: u32, price: u32);
        partition_by: key;
        time: at in s;
        clock: per_key;
        pattern: . down up;
        predicates: { down = price < Last(price), up = price > Last(price) };
        within: 2 d;
        output: (u32, u64) = (key, First(at));
    }
}

/// Every way to feed [`Rebound`] must refuse nothing, and give each key what it would get alone.
#[track_caller]
fn rebounds(events: &[(u64, u32, u32)]) -> usize {
    let (mut one_by_one, mut found) = (Rebound::new(), Vec::new());
    events.iter().for_each(|event| one_by_one.push_to(event, &mut found).unwrap());
    assert_eq!(outputs(|sink| Rebound::new().push_all_to(events, sink).map(drop)), found);
    assert_eq!(events.iter().matches(Rebound::new()).collect::<Result<Vec<_>, _>>().unwrap(), found);

    let mut by_key = events.to_vec();
    by_key.sort_by_key(|event| event.1);
    let alone = by_key.chunk_by(|one, other| one.1 == other.1).flat_map(|events| pushed(Rebound::new(), events));
    found.sort_unstable();
    assert_eq!(alone.collect::<Vec<_>>(), found);
    found.len()
}

#[test]
fn a_file_sorted_by_symbol_and_then_by_date_needs_only_a_clock_for_each_key() {
    // Three years of weeks in which the price dips on Tuesday, and over the weekend, which is too slow.
    let week = |key, monday: u64| (0..5).zip([9, 5, 8, 9, 7]).map(move |(day, price)| (monday + day * DAY, key, price));
    let stock = |(key, listed)| (0..156).flat_map(move |index| week(key, listed + index * 7 * DAY));
    let quotes: Vec<_> = (0..).zip([TODAY, TODAY - 20 * YEAR, TODAY + 9 * YEAR, TODAY]).flat_map(stock).collect();
    assert_eq!(rebounds(&quotes), 4 * 156);
}

#[test]
fn a_host_that_is_five_minutes_fast_costs_nothing_with_a_clock_for_each_key() {
    let event = |index: u64, key, lead| (TODAY + index + lead, key, [9, 5, 8][index as usize % 3]);
    let mut events: Vec<_> = (0..600).flat_map(|index| [event(index, 0, 0), event(index, 1, 0)]).collect();
    events.splice(200..200, (99..119).map(|index| event(index, 2, 300)));
    assert_eq!(rebounds(&events), 2 * 200 + 6);
}
