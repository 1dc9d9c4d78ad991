//! Sliding windows.

use crate::{advanced, outputs, pushed};
use matchregex::Error;
use matchregex::prelude::*;
use std::time::Duration;

#[test]
fn a_window_holds_the_current_event_and_its_last_instant_for_each_key() {
    matchregex! {
        struct Spent {
            input: (card: char, at: u64, amount: u32);
            partition_by: card;
            time: at in s;
            pattern: much;
            predicates: { much = Over(1 min, Sum(amount)) > 100 };
            output: (u64, u32, Vec<u32>) = (at, Over(2, Max(amount)), Over(60 s, Collect(amount)));
        }
    }
    let events = [('a', 0, 90), ('b', 1, 90), ('a', 30, 1), ('a', 60, 10), ('b', 62, 20), ('a', 62, 95)];
    assert_eq!(outputs(Spent::new(), &events), [(60, 10, vec![90, 1, 10]), (62, 95, vec![1, 10, 95])]);
}

#[test]
fn every_function_takes_text_floats_and_missing_values() {
    matchregex! {
        struct Numbers {
            input: (x: f64, n: Option<i8>);
            params: { count: u8 };
            pattern: .;
            output: ([f64; 5], [usize; 3], i8, [Option<i8>; 3]) = (
                [Over(count, Sum(x)), Over(count, Average(x)), Over(count, Min(x)), Over(count, First(x)), Over(count, Last(x))],
                [Over(count, Count()), Over(count, CountDistinct(x)), Over(count, CountDistinct(n))],
                Over(count, Sum(n)),
                [Over(count, Average(n)), Over(count, Max(n)), Over(count, First(n))],
            );
        }
        struct Words {
            input: word: &str;
            pattern: repeated;
            predicates: { repeated = Over(3, CountDistinct(word)) < 3 && word == Over(3, Min(word)) };
            output: (String, Vec<String>) = (Over(3, First(word)), Over(2, Collect(word)));
        }
    }
    let found = outputs(Numbers::new(2), &[(1e300, Some(7)), (1.0, None), (1.0, None), (2.0, Some(-3))]);
    assert_eq!(found[2], ([2.0, 1.0, 1.0, 1.0, 1.0], [2, 1, 0], 0, [None; 3]));
    assert_eq!(found[3], ([3.0, 1.5, 1.0, 1.0, 2.0], [2, 2, 1], -3, [Some(-3), Some(-3), None]));
    let owned = |words: [&str; 2]| words.map(str::to_owned).to_vec();
    assert_eq!(outputs(Words::new(), &["b", "c", "a", "a"])[1..], [("c".to_owned(), owned(["a", "a"]))]);
}

#[test]
fn a_label_keeps_the_events_that_fit_it_and_an_empty_window_frees_its_key() {
    matchregex! {
        struct Unannounced {
            input: (user: u8, at: u64, kind: char);
            params: { grace: Duration };
            partition_by: user;
            time: at in s;
            pattern: access;
            predicates: { login = kind == 'l', access = kind == 'a' && Over(grace, Count(login)) == 0 };
            output: (u64, Option<u64>) = (at, Over(1 min, Last(login.at)));
        }
    }
    let mut matcher = Unannounced::new(Duration::from_secs(10));
    let events = [(1, 0, 'l'), (2, 5, 'a'), (1, 10, 'a'), (1, 11, 'a')];
    assert_eq!(outputs(matcher.clone(), &events), [(5, None), (11, Some(0))]);
    pushed(&mut matcher, &events[0]);
    assert_eq!([60, 61].map(|time| (advanced(&mut matcher, time), matcher.stats().partitions).1), [1, 0]);
}

#[test]
fn a_let_can_read_a_window_and_be_aggregated() {
    matchregex! {
        struct Smoothed {
            input: x: u8;
            let mean: u8 = Over(2, Average(x));
            let note: Option<String> = (mean > 2).then(|| format!("{mean}/{event}"));
            pattern: . rise+;
            predicates: { rise = mean > Last(mean) };
            matching: greedy;
            output: (Vec<u8>, Option<String>, u8) = (Collect(mean), Min(note), Over(3, Min(mean)));
        }
    }
    assert_eq!(outputs(Smoothed::new(), &[2, 4, 6, 0]), [(vec![2, 3, 5], Some("3/4".to_owned()), 2)]);
}

#[test]
fn a_row_has_the_windows_of_its_own_event() {
    matchregex! {
        struct Rows {
            input: x: u8;
            pattern: odd .;
            predicates: { odd = x % 2 == 1 };
            rows: each;
            forward_unmatched: true;
            output: (Vec<u8>, Option<u8>, u8) = (Over(2, Collect(x)), Over(1, Last(odd.x)), Over(2, Sum(x)));
        }
    }
    assert_eq!(
        outputs(Rows::new(), &[2, 3, 4]),
        [(vec![2], None, 2), (vec![2, 3], Some(3), 5), (vec![3, 4], Some(3), 7)]
    );
}

#[test]
fn a_sum_that_does_not_fit_is_an_error_only_where_it_is_read() {
    matchregex! {
        struct Direct {
            input: (ask: bool, x: u8);
            pattern: asked;
            predicates: { asked = ask && [0].iter().all(|&least| Over(2, Sum(x)) > least) };
            output: u8 = Over(2, Sum(x));
        }
        struct Computed {
            input: (ask: bool, x: u8);
            let share: u8 = 200 / Over(2, Sum(x));
            pattern: . asked;
            predicates: { asked = ask };
            output: [u8; 2] = [Max(share), Over(3, Min(share))];
        }
    }
    let unread = [(false, 200), (false, 200), (false, 1), (false, 1), (true, 1)];
    assert_eq!(outputs(Direct::new(), &unread), [2]);
    assert_eq!(outputs(Computed::new(), &unread), [[100, 0]]);
    let overflow = |result| if let Err(Error::Overflow { aggregator, .. }) = result { aggregator } else { "nothing" };
    assert_eq!(overflow(Direct::new().push_all(&[(false, 200), (true, 200)], drop)), "Over(2, Sum(x))");
    assert_eq!(overflow(Computed::new().push_all(&[(false, 200), (false, 200), (true, 1)], drop)), "Max(share)");
    let earlier = [(false, 200), (false, 200), (false, 1), (true, 1)];
    assert_eq!(overflow(Computed::new().push_all(&earlier, drop)), "Over(3, Min(share))");
}

#[test]
fn a_fragment_can_be_given_a_windows_length() {
    fragment! {
        record(x, length) { pattern: best; predicates: { best = x >= Over(length, Max(x)) }; }
    }
    matchregex! {
        struct Records { input: (at: u64, x: u8); time: at in s; pattern: record!(x, 2) record!(x, 5 s); output: u64 = at; }
    }
    assert_eq!(outputs(Records::new(), &[(0, 9), (1, 1), (2, 2), (3, 3), (6, 4)]), [6]);
}
