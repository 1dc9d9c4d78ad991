//! Spans, silences and the clock.

use crate::{advanced, finished, outputs, pushed, spelling};
use matchregex::prelude::*;
use std::time::Duration;

matchregex! {
    struct Unanswered {
        input: (key: u32, at: i64, letter: char);
        partition_by: key;
        time: at in ms;
        pattern: question -> not answer for 10 ms;
        predicates: { question = letter == 'q', answer = letter == 'a' };
        after_match: no_skip;
        output: u32 = key;
    }
}

#[test]
fn of_an_answer_within_a_span_and_a_silence_of_it_exactly_one_matches() {
    let answered = spelling!(q a; pattern: q -> a; time: position in ms; within: 10 ms; after_match: no_skip;);
    for delay in [0, 9, 10, 11, 500] {
        let answers = outputs(answered.clone(), &[(0, 'q'), (delay, 'a')]).len();
        let silences = outputs(Unanswered::new(), &[(1, 0, 'q'), (1, delay.cast_signed(), 'a')]).len();
        assert_eq!((answers, silences), if delay <= 10 { (1, 0) } else { (0, 1) }, "after {delay} ms");
    }
}

#[test]
fn within_runs_from_the_first_event_and_max_gap_from_the_last_step() {
    let within = spelling!(a; pattern: -> a{3}; time: position in s; within: 10 s; after_match: no_skip;);
    let max_gap = spelling!(a; pattern: -> a{3}; time: position in s; max_gap: 10 s; after_match: no_skip;);
    let events = [(0, 'a'), (10, 'a'), (20, 'a'), (20, 'a'), (25, 'x'), (31, 'a')];
    assert_eq!(outputs(within, &events), [[10, 20, 20]]);
    assert_eq!(outputs(max_gap, &events), [[0, 10, 20], [10, 20, 20]]);
}

#[test]
fn literal_spans_and_units_have_their_lengths() {
    macro_rules! assert_length {
        ([$($span:tt)+] $length:literal $unit:ident) => {
            let matcher = spelling!(; pattern: . .; time: position in $unit; within: $($span)+;);
            let times = [0, $length + 1, 2 * $length + 1];
            assert_eq!(outputs(matcher, &times.map(|time| (time, 'x'))), [&times[1..]]);
        };
    }
    assert_length!([250 ms] 250_000_000 ns);
    assert_length!([30 s] 30_000_000 us);
    assert_length!([10 min] 600_000 ms);
    assert_length!([10min] 600 s);
    assert_length!([2 h] 7_200 s);
    assert_length!([1 d] 86_400 s);
    assert_length!([1500 ms] 1 s);
}

#[test]
fn a_span_may_be_a_param_or_a_constant() {
    const WINDOW: Duration = Duration::from_secs(30);
    matchregex! {
        struct Lapsed {
            input: (at: u64, letter: char);
            params: { grace: Duration };
            time: at in s;
            pattern: a -> b -> not a for grace;
            predicates: { a = letter == 'a', b = letter == 'b' };
            within: WINDOW;
            after_match: skip_past_last;
            output: u64 = at;
        }
    }
    let events = [(0, 'a'), (20, 'b'), (100, 'a'), (125, 'b'), (200, 'x')];
    assert_eq!(outputs(Lapsed::new(Duration::from_secs(5)), &events), [20, 125]);
    assert_eq!(outputs(Lapsed::new(Duration::from_secs(10)), &events), [20]);
    assert_eq!(outputs(Lapsed::new(Duration::MAX), &events), [0_u64; 0]);
}

#[test]
fn one_clock_serves_every_partition_and_moves_before_its_event_is_matched() {
    let mut matcher = Unanswered::new();
    pushed(&mut matcher, &(1, 0, 'q'));
    pushed(&mut matcher, &(2, 1, 'q'));
    assert_eq!(pushed(&mut matcher, &(3, 11, 'x')), [1]);
    assert_eq!(pushed(&mut matcher, &(2, 12, 'a')), [2]);
}

#[test]
fn advance_to_moves_the_clock_forward_only() {
    let mut matcher = Unanswered::new();
    pushed(&mut matcher, &(1, -20, 'q'));
    assert_eq!([-10, -99, -9, -9].map(|time| advanced(&mut matcher, time)), [vec![], vec![], vec![1], vec![]]);
    advanced(&mut matcher, -99);
    assert!(matcher.push(&(1, -10, 'q'), drop).is_err());
}

#[test]
fn equal_times_keep_their_order_of_arrival() {
    assert_eq!(outputs(Unanswered::new(), &[(1, 0, 'q'), (1, 0, 'a'), (2, 0, 'a'), (2, 0, 'q'), (3, 99, 'x')]), [2]);
}

#[test]
fn the_end_of_input_proves_no_absence() {
    let mut matcher = Unanswered::new();
    pushed(&mut matcher, &(1, 0, 'q'));
    assert_eq!([advanced(&mut matcher, 10), finished(&mut matcher), advanced(&mut matcher, 99)], [[0_u32; 0]; 3]);
}

#[test]
fn what_time_brings_comes_first_by_instant() {
    let matcher = spelling! { a b c x;
        pattern: a -> not x for 9 s | b -> not x for 2 s | c;
        time: position in s;
        after_match: no_skip;
    };
    assert_eq!(outputs(matcher, &[(0, 'a'), (1, 'b'), (2, 'b'), (50, 'c')]), [[1], [2], [0], [50]]);
}

#[test]
fn a_pattern_goes_on_after_a_silence() {
    let matcher = spelling!(a b; pattern: a -> not b for 5 s -> b; time: position in s; after_match: no_skip;);
    assert_eq!(outputs(matcher, &[(0, 'a'), (5, 'b'), (10, 'a'), (16, 'b')]), [[10, 16]]);
}

#[test]
fn the_next_deadline_is_the_first_instant_with_work() {
    let mut matcher = Unanswered::new();
    assert_eq!(matcher.next_deadline(), None);
    matcher.push_all(&[(1, 0, 'q'), (2, 4, 'q')], drop).unwrap();
    assert_eq!(matcher.next_deadline(), Some(11));
    assert_eq!((advanced(&mut matcher, 11), matcher.next_deadline()), (vec![1], Some(15)));
    assert_eq!((advanced(&mut matcher, 15), matcher.next_deadline()), (vec![2], None));
}

#[test]
fn following_the_deadlines_frees_every_expired_run() {
    let mut matcher = spelling!(a b; pattern: a -> b; time: position in s; within: 10 s; after_match: no_skip;);
    matcher.push_all(&[(0, 'a'), (4, 'a')], drop).unwrap();
    for _ in 0..2 {
        if let Some(deadline) = matcher.next_deadline() {
            assert!(advanced(&mut matcher, deadline).is_empty());
        }
    }
    assert_eq!((matcher.next_deadline(), matcher.stats().runs), (None, 0));
}

#[test]
fn a_late_event_suggests_a_clock_for_each_key() {
    matchregex! {
        struct Shared { input: (host: u32, at: u64); partition_by: host; time: at in s; pattern: .; output: u64 = at; }
    }
    let error = Shared::new().push_all(&[(0, 300), (1, 0)], drop).unwrap_err();
    assert!(error.to_string().contains("per_key"), "{error}");
}
