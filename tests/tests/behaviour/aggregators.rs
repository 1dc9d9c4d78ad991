//! What each aggregator covers, and its type.

use crate::outputs;
use matchregex::Aggregate;
use matchregex::prelude::*;

#[test]
fn in_an_output_aggregators_cover_the_whole_match() {
    matchregex! {
        struct All {
            input: n: i32;
            pattern: .{4};
            output: ([i32; 10], [usize; 2], Vec<i32>, bool) = (
                [First(n), Last(n), Any(n), Min(n), Max(n), Sum(n), Average(n), Delta(n), AsIs(n), n],
                [Count(), CountDistinct(n)],
                Collect(n),
                IsMatch(),
            );
        }
    }
    let expected = ([4, 6, 4, 1, 6, 15, 3, 2, 6, 6], [4, 3], vec![4, 1, 4, 6], true);
    assert_eq!(outputs(All::new(), &[4, 1, 4, 6]), [expected]);
}

#[test]
fn in_a_predicate_only_the_counts_and_delta_include_the_current_event() {
    matchregex! {
        struct Third {
            input: n: i32;
            pattern: . . third;
            predicates: {
                third = (Count(), CountDistinct(n), Delta(n)) == (3, 3, 5)
                    && [First(n), Last(n), Min(n), Max(n), Sum(n), Average(n)] == [4, 2, 2, 4, 6, 3]
                    && Collect(n) == [4, 2],
            };
            output: i32 = Sum(n);
        }
    }
    assert_eq!(outputs(Third::new(), &[4, 2, 9]), [15]);
}

#[test]
fn is_match_tells_a_predicate_whether_the_pattern_can_end_there() {
    matchregex! {
        struct EndsHigh {
            input: n: i32;
            pattern: . step step;
            predicates: { step = IsMatch() == (n > 5) };
            halt: IsMatch();
            output: Vec<i32> = Collect(n);
        }
    }
    assert_eq!(outputs(EndsHigh::new(), &[1, 2, 3, 9, 1, 9, 9]), [[2, 3, 9]]);
}

#[test]
fn a_label_narrows_an_aggregator_and_is_optional_unless_guaranteed() {
    matchregex! {
        struct Labelled {
            input: n: i32;
            pattern: plus+ minus* zero;
            predicates: { plus = n > 0, minus = n < 0, zero = n == 0 };
            output: #[derive(Debug, PartialEq)] struct Labels {
                sure: [i32; 5] = [plus.n, First(plus.n), Max(plus.n), Average(plus.n), Delta(plus.n)],
                unsure: [Option<i32>; 5] = [minus.n, First(minus.n), Min(minus.n), Average(minus.n), Delta(minus.n)],
                totals: (usize, usize, i32, Vec<i32>) = (Count(minus), CountDistinct(minus.n), Sum(minus.n), Collect(minus.n)),
            };
        }
    }
    let both =
        Labels { sure: [2, 6, 6, 4, -4], unsure: [-5, -1, -5, -3, -4].map(Some), totals: (2, 2, -6, vec![-1, -5]) };
    let one = Labels { sure: [3, 3, 3, 3, 0], unsure: [None; 5], totals: (0, 0, 0, vec![]) };
    assert_eq!(outputs(Labelled::new(), &[6, 2, -1, -5, 0, 3, 0]), [both, one]);
}

#[test]
fn a_label_in_every_branch_is_guaranteed() {
    matchregex! {
        struct Either {
            input: n: i32;
            pattern: odd even | even (odd & big);
            predicates: { odd = n % 2 == 1, even = n % 2 == 0, big = n > 99 };
            output: (i32, i32, Option<i32>) = (odd.n, even.n, big.n);
        }
    }
    assert_eq!(outputs(Either::new(), &[1, 2, 4, 100, 5]), [(1, 2, None), (5, 4, Some(100))]);
}

#[test]
fn a_labelled_count_includes_the_current_event_only_in_its_own_predicate() {
    matchregex! {
        struct Counted {
            input: n: i32;
            pattern: open item+ close;
            predicates: { open = n == 0, item = n > 0 && Count(item) <= 2, close = n < 0 && Count(item) == 2 };
            output: Vec<i32> = Collect(item.n);
        }
    }
    assert_eq!(outputs(Counted::new(), &[0, 1, -1, 0, 2, 3, -1, 0, 4, 5, 6, -1]), [[2, 3]]);
}

#[test]
fn forwarding_guarantees_no_label_in_the_output() {
    matchregex! {
        struct Unmatched {
            input: n: i32; pattern: a a; predicates: { a = n > 0 }; forward_unmatched: true; output: Option<i32> = a.n;
        }
        struct Partial {
            input: n: i32; pattern: a a; predicates: { a = n > 0 }; forward_partial: true; output: Option<i32> = a.n;
        }
    }
    assert_eq!(outputs(Unmatched::new(), &[1, 2, 3]), [None, Some(2), None]);
    assert_eq!(outputs(Partial::new(), &[1, 2, 3]), [Some(2), Some(3)]);
}

#[test]
fn integers_accumulate_wide_and_averages_round_toward_zero() {
    matchregex! {
        struct Small { input: n: i8; pattern: .{3}; output: (i8, i8) = (Sum(n), Average(n)); }
        struct Unsigned { input: n: u64; pattern: .{3}; output: u64 = Average(n); }
        struct Widest { input: (s: i128, u: u128); pattern: .{3}; output: (i128, u128) = (Average(s), Average(u)); }
    }
    assert_eq!(outputs(Small::new(), &[100, 100, -100, -3, -2, -3]), [(100, 33), (-8, -2)]);
    assert_eq!(outputs(Unsigned::new(), &[u64::MAX, u64::MAX, u64::MAX - 1]), [u64::MAX - 1]);
    assert_eq!(outputs(Widest::new(), &[(i128::MIN, u128::MAX); 3]), [(i128::MIN, u128::MAX)]);
}

#[test]
fn floats_add_from_left_to_right() {
    matchregex! {
        struct Total { input: x: f64; pattern: .{3}; output: f64 = Sum(x); }
        struct Single { input: x: f32; pattern: .{3}; output: f32 = Sum(x); }
    }
    assert_eq!(outputs(Total::new(), &[1e16, 1.0, -1e16, 0.1, 0.2, 0.3]), [0.0, 0.1 + 0.2 + 0.3]);
    assert_eq!(outputs(Single::new(), &[1e8, 1.0, -1e8]), [0.0]);
}

#[test]
fn min_and_max_ignore_nan() {
    matchregex! {
        struct Extremes { input: x: f64; pattern: .{3}; output: String = format!("{} {}", Min(x), Max(x)); }
    }
    let nan = f64::NAN;
    let values = [[nan, 1.0, 2.0], [1.0, nan, 2.0], [1.0, 2.0, nan], [nan; 3]];
    assert_eq!(outputs(Extremes::new(), values.as_flattened()), ["1 2", "1 2", "1 2", "NaN NaN"]);
}

#[test]
fn text_has_extremes_and_distinct_values() {
    matchregex! {
        struct Words { input: word: &str; pattern: .{4}; output: (String, String, usize) = (Min(word), Max(word), CountDistinct(word)); }
    }
    assert_eq!(outputs(Words::new(), &["b", "c", "a", "c"]), [("a".to_owned(), "c".to_owned(), 3)]);
}

#[test]
fn aggregators_leave_out_events_that_were_passed_over() {
    matchregex! {
        struct Evens {
            input: n: u32;
            pattern: -> even{3};
            predicates: { even = n % 2 == 0 };
            after_match: skip_past_last;
            output: (u32, u32, usize) = (Sum(n), Max(n), Count());
        }
    }
    assert_eq!(outputs(Evens::new(), &[2, 99, 4, 99, 6]), [(12, 6, 3)]);
}

#[test]
fn fold_uses_an_aggregate_of_the_users_own() {
    #[derive(Clone, Default)]
    struct Initials(String);
    impl Aggregate<str> for Initials {
        type Output = String;

        fn add(&mut self, word: &str) {
            self.0.extend(word.chars().next());
        }

        fn value(&self) -> String {
            self.0.clone()
        }
    }
    matchregex! {
        struct Acronym {
            input: word: &str;
            pattern: capital+ short;
            predicates: {
                capital = word.starts_with(char::is_uppercase),
                short = word == Fold::<Initials>(word).to_lowercase(),
            };
            output: (String, String) = (Fold::<Initials>(capital.word), Fold::<Initials>(word));
        }
    }
    let words = ["The", "Complex", "Event", "Processing", "cep"];
    assert_eq!(outputs(Acronym::new(), &words), [("CEP".to_owned(), "CEPc".to_owned())]);
}

#[test]
fn prev_reads_the_partitions_earlier_events_taken_or_not() {
    matchregex! {
        struct TwoJumps {
            input: (key: char, n: i32);
            partition_by: key;
            pattern: jump -> jump;
            predicates: { jump = n > Prev(n) + 5 };
            after_match: skip_past_last;
            output: Vec<i32> = Collect(n);
        }
    }
    let events = [('a', 50), ('b', 0), ('a', 51), ('a', 60), ('a', 1), ('b', 99), ('a', 10)];
    assert_eq!(outputs(TwoJumps::new(), &events), [[60, 10]]);
}
