//! No expression that can panic is evaluated for a run that could not use its answer.

use crate::outputs;
use matchregex::prelude::*;

#[test]
fn a_predicate_is_not_tried_where_no_run_waits_for_it() {
    matchregex! {
        struct Divides {
            input: n: u32;
            pattern: marker divisor;
            predicates: { marker = n == 1, divisor = 12 / n == 3 };
            output: u32 = n;
        }
        struct Indexes {
            input: text: &str;
            pattern: marker -> initial;
            predicates: { marker = text == "next", initial = text.as_bytes()[0] == b'x' };
            after_match: skip_past_last;
            output: String = text;
        }
    }
    assert_eq!(outputs(Divides::new(), &[0, 1, 4, 0, 0, 1, 5, 0]), [4]);
    assert_eq!(outputs(Indexes::new(), &["", "next", "a", "xy", ""]), ["xy"]);
}

#[test]
fn a_predicate_is_not_tried_for_another_partitions_run() {
    matchregex! {
        struct Parses {
            input: (key: u8, text: &str);
            partition_by: key;
            pattern: marker -> number;
            predicates: { marker = text == "#", number = text.parse::<u8>().unwrap() > 5 };
            after_match: no_skip;
            output: u8 = key;
        }
    }
    assert_eq!(outputs(Parses::new(), &[(1, "#"), (2, "word"), (1, "3"), (2, "word"), (1, "7"), (1, "word")]), [1]);
}

#[test]
fn a_predicate_is_not_tried_on_a_dead_or_unused_lane() {
    matchregex! {
        struct Multiple {
            input: n: i64;
            pattern: start rise+ multiple;
            predicates: { start = n != 0, rise = n > First(n), multiple = n % First(n) == 0 && n < Last(n) };
            output: Vec<i64> = Collect(n);
        }
        struct Ratio {
            input: n: i64;
            pattern: start rise+ half;
            predicates: { start = n != 0, rise = n > First(n), half = n / First(n) == 2 };
            output: (i64, i64) = (First(n), n);
        }
    }
    assert_eq!(outputs(Multiple::new(), &[0, 3, 7, 6, 0, 0]), [[3, 7, 6]]);
    assert_eq!(outputs(Ratio::new(), &[0, 3, 4, 6, 0, 0]), [(3, 6)]);
}

#[test]
fn a_predicate_is_not_tried_for_a_run_at_another_step() {
    // Only a run that has taken `above` may subtract.
    matchregex! {
        struct Spread {
            input: n: u32;
            pattern: . above wide;
            predicates: { above = n > First(n), wide = Last(n) - First(n) - 1 > n };
            output: u32 = First(n);
        }
    }
    assert_eq!(outputs(Spread::new(), &[9, 8, 1, 7, 2, 2, 2]), [1]);
}

#[test]
fn a_predicate_is_not_tried_for_a_run_that_has_expired_or_halted() {
    matchregex! {
        struct Guarded {
            input: (at: u64, n: u32);
            time: at in s;
            pattern: marker -> divisor;
            predicates: { marker = n == 1, divisor = 12 / n / (n - 99).min(1) == 0 };
            within: 5 s;
            halt: n == 99;
            after_match: skip_past_last;
            output: u64 = at;
        }
    }
    assert_eq!(outputs(Guarded::new(), &[(0, 1), (6, 0), (7, 1), (8, 99), (9, 1), (10, 100)]), [10]);
}

#[test]
fn the_operands_of_and_and_or_keep_their_order() {
    matchregex! {
        struct ShortCircuit {
            input: n: u32;
            pattern: first second;
            predicates: {
                first = n == 0 || 12 / n > 1,
                second = n > First(n) && 12 / n > 0 && First(n) != 0 && n / First(n) == 2,
            };
            output: (u32, u32) = (First(n), n);
        }
    }
    assert_eq!(outputs(ShortCircuit::new(), &[0, 0, 5, 0, 3, 6]), [(3, 6)]);
}

#[test]
fn conditions_are_checked_for_live_runs_only() {
    matchregex! {
        struct Conditions {
            input: n: u32;
            pattern: marker .;
            predicates: { marker = n == 1 };
            require: 12 / n > 1;
            halt: 12 % n == 2;
            output: u32 = n;
        }
    }
    assert_eq!(outputs(Conditions::new(), &[0, 1, 4, 0, 1, 5, 0, 1, 9, 0]), [4]);
}

#[test]
fn a_starting_predicate_is_not_tried_when_no_run_may_start() {
    matchregex! {
        struct Once {
            input: n: u32; pattern: a .; predicates: { a = 12 / n == 3 }; start: once; output: u32 = n;
        }
        struct WhenIdle {
            input: n: u32; pattern: a .; predicates: { a = 12 / n == 3 }; start: when_idle; output: u32 = n;
        }
        struct Muted {
            input: n: u32; pattern: a; predicates: { a = 12 / n == 3, b = n == 7 }; after_match: skip_until(b); output: u32 = n;
        }
    }
    assert_eq!(outputs(Once::new(), &[4, 0, 0]), [0]);
    assert_eq!(outputs(WhenIdle::new(), &[4, 0, 4, 0]), [0, 0]);
    assert_eq!(outputs(Muted::new(), &[4, 0, 7, 4]), [4, 4]);
}

#[test]
fn an_output_is_built_for_matches_only() {
    matchregex! {
        struct Quotient {
            input: n: u32;
            pattern: . divisor;
            predicates: { divisor = n != 0 };
            output: u32 = First(n) / n;
        }
    }
    assert_eq!(outputs(Quotient::new(), &[0, 0, 0, 2, 0, 0, 0, 1]), [0, 0]);
}
