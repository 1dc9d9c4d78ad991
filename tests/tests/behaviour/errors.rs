//! Refusals and overflows: what they consume, and that the matcher works afterwards.

use crate::{advanced, finished, outputs, pushed, spelling};
use matchregex::Error;
use matchregex::prelude::*;
use std::time::Duration;

matchregex! {
    struct Answered {
        input: (key: u32, at: u64, letter: char);
        partition_by: key;
        time: at in s;
        pattern: question -> answer;
        predicates: { question = letter == 'q', answer = letter == 'a' };
        within: 10 s;
        after_match: no_skip;
        output: (u32, u64, u64) = (key, First(at), at);
    }
}

/// The outputs and the error of a batch that fails.
#[track_caller]
fn failure<M: Operator>(matcher: &mut M, events: &[M::Input<'_>]) -> (Vec<M::Output>, Error) {
    let mut outputs = Vec::new();
    let error = matcher.push_all(events, |output| outputs.push(output)).unwrap_err();
    (outputs, error)
}

#[test]
fn a_late_event_is_refused_and_changes_nothing() {
    let mut matcher = Answered::new();
    pushed(&mut matcher, &(1, 100, 'q'));
    let before = (matcher.stats(), matcher.next_deadline());
    for late in [(1, 97, 'a'), (1, 97, 'q'), (2, 97, 'q'), (2, 97, 'x')] {
        let error = matcher.push(&late, |_| panic!("a late event matched")).unwrap_err();
        assert!(matches!(&error, Error::Late { behind, .. } if behind.duration() == Some(Duration::from_secs(3))));
        assert_eq!(error.consumed(), 0);
        assert!(["reorder", "with_max_jump"].iter().all(|remedy| error.to_string().contains(remedy)), "{error}");
    }
    assert_eq!((matcher.stats(), matcher.next_deadline()), before);
    assert_eq!(pushed(&mut matcher, &(1, 100, 'a')), [(1, 100, 100)]);
}

#[test]
fn a_failed_batch_emits_what_came_before_and_tells_where_to_go_on() {
    for late in [1, 2, 255, 256, 257, 999] {
        let mut events: Vec<_> =
            (0..1_000).map(|index| (index / 2, 5 + u64::from(index), ['q', 'a'][index as usize % 2])).collect();
        events[late].1 = 0;
        let mut matcher = Answered::new();
        let (mut found, error) = failure(&mut matcher, &events);
        assert_eq!((error.consumed(), found.len()), (late, late / 2));
        found.extend(outputs(matcher, &events[late + 1..]));
        events.remove(late);
        assert_eq!(found, outputs(Answered::new(), &events));
    }
}

/// Where every event matters and its key is at hand, a long batch goes event by event after its first blocks.
#[test]
fn a_long_batch_fails_at_the_right_event_however_it_is_taken() {
    matchregex! {
        struct Totalled {
            input: (key: u32, at: u64, n: i8);
            partition_by: key;
            time: at in s;
            pattern: positive;
            predicates: { positive = Over(2, Sum(n)) > 0 };
            output: u64 = at;
        }
    }
    for (bad, is_late) in [(6_000, true), (6_000, false), (9_999, true), (9_999, false)] {
        let mut events: Vec<_> = (0..10_000).map(|index| (index % 3, 5 + u64::from(index), 1)).collect();
        events[bad] = if is_late { (0, 0, 1) } else { (0, events[bad].1, i8::MAX) };
        let (outputs, error) = failure(&mut Totalled::new(), &events);
        assert_eq!(outputs, Vec::from_iter(events[..bad].iter().map(|event| event.1)));
        assert!(matches!((&error, is_late), (Error::Late { .. }, true) | (Error::Overflow { .. }, false)), "{error}");
        assert_eq!(error.consumed(), bad + usize::from(!is_late));
    }
}

#[test]
fn a_corrupt_timestamp_can_be_kept_from_moving_the_clock() {
    let mut matcher = Answered::new().with_max_jump(Duration::from_secs(60));
    let (_, error) = failure(&mut matcher, &[(1, 1_000, 'x'), (1, 1_060, 'q'), (1, 1_121, 'x')]);
    assert!(matches!(error, Error::TooFarAhead { .. }) && error.consumed() == 2, "{error:?}");
    assert_eq!(pushed(&mut matcher, &(1, 1_061, 'a')), [(1, 1_060, 1_061)]);
    advanced(&mut matcher, 9_000);
    assert_eq!(outputs(matcher, &[(1, 9_000, 'q'), (1, 9_001, 'a')]).len(), 1);
}

#[test]
fn exponential_growth_ends_the_oldest_start_at_the_default_run_limit() {
    let mut matcher = spelling!(a b; pattern: a ~> a* ~> b; after_match: no_skip;);
    let many: Vec<(u64, char)> = (0..10_000).map(|position| (position, 'a')).collect();
    let (_, error) = failure(&mut matcher, &many);
    // Every subset of 16 events fits the limit. Of those of 17, half have the first.
    assert!(matches!(error, Error::TooManyRuns { limit: 100_000, ended: 65_536, .. }), "{error:?}");
    assert!(["100000", "within", "->", "with_max_runs"].iter().all(|word| error.to_string().contains(word)), "{error}");
    assert_eq!(error.consumed(), 17);
    assert_eq!(pushed(&mut matcher, &(17, 'b')).len(), (1 << 16) - 1);
    finished(&mut matcher);
    assert_eq!(outputs(matcher, &[(0, 'a'), (1, 'b')]), [[0, 1]]);
}

#[test]
fn the_run_limit_is_for_each_partition_and_counts_only_what_has_not_expired() {
    let mut matcher = Answered::new().with_max_runs(2);
    let (_, error) = failure(&mut matcher, &[(1, 0, 'q'), (1, 5, 'q'), (2, 5, 'q'), (2, 5, 'q'), (1, 10, 'q')]);
    assert!(matches!(error, Error::TooManyRuns { limit: 2, ended: 1, .. }) && error.consumed() == 5, "{error:?}");
    assert_eq!(outputs(matcher, &[(1, 16, 'q'), (1, 17, 'a')]), [(1, 10, 17), (1, 16, 17)]);
}

#[test]
fn a_key_at_the_run_limit_goes_on_matching() {
    matchregex! {
        struct Thrice {
            input: id: u32;
            pattern: . -> same -> same;
            predicates: { same = id == First(id) };
            after_match: skip_to_next;
            output: u32 = id;
        }
    }
    let results: Vec<_> = (0..100).chain([99, 99]).matches(Thrice::new().with_max_runs(50)).collect();
    assert_eq!(results.iter().flatten().collect::<Vec<_>>(), [&99]);
    assert!(results.iter().all(|result| matches!(result, Ok(_) | Err(Error::TooManyRuns { ended: 1, .. }))));
}

#[test]
fn the_partition_limit_counts_only_what_has_not_expired_or_finished() {
    let mut matcher = Answered::new().with_max_partitions(2);
    let (_, error) = failure(&mut matcher, &[(1, 0, 'q'), (2, 5, 'q'), (3, 5, 'x'), (2, 6, 'q'), (3, 10, 'q')]);
    assert!(matches!(error, Error::TooManyPartitions { limit: 2, .. }) && error.consumed() == 4, "{error:?}");
    assert!(error.to_string().contains("with_max_partitions"), "{error}");
    let events = [(3, 11, 'q'), (3, 11, 'a'), (4, 11, 'q'), (4, 11, 'a')];
    assert_eq!(outputs(matcher, &events), [(3, 11, 11), (4, 11, 11)]);
}

#[test]
fn a_sum_that_does_not_fit_is_an_error_that_consumes_its_event() {
    matchregex! {
        struct Pairs { input: n: u8; pattern: . .; output: u8 = Sum(n); }
    }
    let mut matcher = Pairs::new();
    let (found, error) = failure(&mut matcher, &[1, 2, 200, 100, 3, 4]);
    assert!(matches!(error, Error::Overflow { aggregator: "Sum(n)", .. }), "{error:?}");
    assert_eq!((found, error.consumed()), (vec![3], 4));
    finished(&mut matcher);
    assert_eq!(outputs(matcher, &[3, 4]), [7]);
}

#[test]
fn a_delta_that_does_not_fit_is_an_error() {
    matchregex! {
        struct Unsigned { input: n: u32; pattern: . .; output: u32 = Delta(n); }
        struct Signed { input: n: i64; pattern: . .; output: i64 = Delta(n); }
    }
    assert!(matches!(failure(&mut Unsigned::new(), &[5, 4]).1, Error::Overflow { aggregator: "Delta(n)", .. }));
    assert!(matches!(failure(&mut Signed::new(), &[i64::MIN, 0]).1, Error::Overflow { .. }));
    assert_eq!(outputs(Signed::new(), &[i64::MIN, -1]), [i64::MAX]);
}

#[test]
fn an_overflow_ends_only_the_run_that_read_it() {
    matchregex! {
        struct Totals {
            input: n: u8;
            pattern: positive+ zero;
            predicates: { positive = n > 0, zero = n == 0 && Sum(n) > 0 };
            after_match: no_skip;
            output: usize = Count();
        }
    }
    let mut matcher = Totals::new();
    let (found, error) = failure(&mut matcher, &[200, 200, 100, 50, 0, 1]);
    assert_eq!((found, error.consumed()), (vec![3, 2], 5));
    assert!(error.to_string().ends_with("(and 1 more in the same call)"), "{error}");
    assert_eq!(outputs(matcher, &[1, 0]), [2]);
}

#[test]
fn a_sum_that_is_never_read_cannot_overflow() {
    matchregex! {
        struct Unread {
            input: n: u8;
            pattern: big+ one;
            predicates: { big = n > 99, one = n == 1 && Sum(n) > 0 };
            output: u8 = Sum(n);
        }
    }
    assert_eq!(outputs(Unread::new(), &[200, 200, 200, 0, 100, 1]), [101]);
}

#[test]
fn an_overflow_that_time_or_the_end_brings_loses_no_other_output() {
    matchregex! {
        struct Totals {
            input: (key: u8, at: u64, n: u8);
            partition_by: key;
            time: at in s;
            pattern: .+;
            matching: greedy;
            max_gap: 5 s;
            output: u8 = Sum(n);
        }
    }
    let mut matcher = Totals::new();
    matcher.push_all(&[(1, 0, 200), (1, 0, 200), (2, 1, 7)], |_| panic!("too early")).unwrap();
    let mut found = Vec::new();
    let errors = [
        matcher.clone().advance_to(99, |total| found.push(total)),
        matcher.clone().finish(|total| found.push(total)),
        matcher.push(&(3, 99, 1), |total| found.push(total)),
    ];
    assert!(errors.iter().all(|error| matches!(error, Err(Error::Overflow { .. }))), "{errors:?}");
    assert_eq!(found, [7, 7, 7]);
    assert_eq!(errors[2].as_ref().unwrap_err().consumed(), 1);
    assert_eq!(finished(&mut matcher), [1]);
}
