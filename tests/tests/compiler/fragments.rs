use crate::run;
use matchregex::prelude::*;
use matchregex_guest::fragments::{high_peak, peak};
use std::time::Duration;

/// A fragment's `crate::fragments::is_high` must not be this one.
#[expect(dead_code)]
pub fn is_high(_: u32) -> bool {
    false
}

mod shapes {
    matchregex::fragment! {
        pub(crate) streak(step, least, most) { pattern: step{least,most}; }

        pub(crate) above(x, limit) { pattern: over; predicates: { over = x > limit * 2 }; }

        pub(crate) far_above(x, limit) { pattern: crate::fragments::shapes::above!(x, limit + 10); }

        pub(crate) quiet(step, span) { pattern: -> not step for span; }

        pub(crate) twice_as_quiet(step, span) { pattern: crate::fragments::shapes::quiet!(step, span * 2); }
    }
}

#[test]
fn from_another_crate_nested_and_with_its_own_paths() {
    matchregex! {
        struct Peaks {
            input: price: u32;
            pattern: high_peak!(price) matchregex_guest::fragments::inverted::peak!(price);
            output: Vec<u32> = Collect(price);
        }
    }
    assert_eq!(run(Peaks::new(), &[1, 5, 4, 3, 6, 100, 101, 99, 98, 102]), [[100, 101, 99, 98, 102]]);
}

#[test]
fn two_crates_paths_that_are_spelled_alike_stay_apart() {
    matchregex! {
        struct Lulls {
            input: (at: u64, load: u32);
            time: at in s;
            pattern: . matchregex_guest::fragments::lull!(load) matchregex_guest_2024::fragments::lull!(load);
            after_match: skip_past_last;
            output: u64 = at;
        }
    }
    let (mut matcher, mut found) = (Lulls::new(), Vec::new());
    matcher.push(&(0, 1), |at| found.push(at)).unwrap();
    matcher.advance_to(21 + 24, |at| found.push(at)).unwrap();
    assert!(found.is_empty());
    matcher.advance_to(21 + 24 + 1, |at| found.push(at)).unwrap();
    assert_eq!(found, [0]);
}

#[test]
fn arguments_are_whole_expressions_of_the_scope_that_gives_them() {
    matchregex! {
        struct Above {
            input: (x: u32, limit: u32);
            pattern: over shapes::far_above!(limit, over.x);
            predicates: { over = x < 5 };
            output: u32 = limit;
        }
    }
    assert_eq!(run(Above::new(), &[(1, 0), (9, 22), (1, 0), (9, 23)]), [23]);
}

#[test]
fn parameters_stand_for_predicates_and_counts() {
    matchregex! {
        struct Streaks {
            input: code: u8;
            pattern: ok shapes::streak!(fail, 2, 3) ok;
            predicates: { ok = code == 0, fail = code != 0 };
            output: usize = Count(fail);
        }
    }
    assert_eq!(run(Streaks::new(), &[0, 1, 0, 1, 1, 0, 0, 1, 1, 1, 1, 0, 1, 1, 1, 0]), [2, 3]);
}

#[test]
fn parameters_stand_for_spans() {
    matchregex! {
        struct Quiet {
            input: at: u64;
            params: { grace: Duration };
            time: at in s;
            pattern: any shapes::quiet!(any, 100 s) shapes::twice_as_quiet!(any, grace + Duration::from_secs(1));
            predicates: { any = true };
            after_match: skip_past_last;
            output: u64 = at;
        }
    }
    assert_eq!(run(Quiet::new(Duration::from_secs(4)), &[0, 110, 221]), [110]);
}

#[test]
fn parameters_stand_for_variants_distances_and_format_arguments() {
    enum Signal {
        Level { value: u32 },
        Reset,
    }
    fragment! {
        repeat(kind, x) { pattern: first again; predicates: { first = kind, again = kind && x == first.x }; }
        spelled(x, text) { pattern: it; predicates: { it = format!("{x}") == text }; }
        echo(x, n) { pattern: it; predicates: { it = x == Prev(x, n) }; }
    }
    matchregex! {
        struct Repeats {
            input: Signal { Level { value: u32 }, Reset };
            pattern: repeat!(Level, value);
            output: usize = Count();
        }
        struct Echo {
            input: value: u32;
            pattern: spelled!(value + 1, "8") echo!(value, 2);
            output: u32 = value;
        }
    }
    let level = |value| Signal::Level { value };
    assert_eq!(run(Repeats::new(), &[level(1), Signal::Reset, level(1), level(2), level(2)]), [2]);
    assert_eq!(run(Echo::new(), &[3, 7, 4, 7, 4]), [4]);
}

#[test]
fn each_use_has_its_own_labels_while_plain_aggregators_and_guards_cover_the_run() {
    fragment! {
        pair(x) {
            pattern: open close;
            predicates: { open = x > First(x), close = x == open.x && Count(open) == 1 };
            halt: x == 99;
            require: x != 98;
        }
    }
    matchregex! {
        struct Pairs {
            input: value: u32;
            pattern: open pair!(value) pair!(value) .;
            predicates: { open = value == 1 };
            output: (u32, usize) = (Sum(value), Count(open));
        }
    }
    let events = [[1, 5, 5, 2, 2, 99], [1, 5, 5, 2, 2, 98], [1, 5, 5, 2, 5, 0], [1, 5, 5, 2, 2, 0]].concat();
    assert_eq!(run(Pairs::new(), &events), [(15, 1)]);
}

#[test]
fn a_fragment_gives_the_plan_of_its_written_out_form() {
    fragment! {
        dip(x, depth) { pattern: stay+ fall; predicates: { stay = x >= First(x), fall = x < First(x) - depth }; }
    }
    matchregex! {
        struct Peaks {
            input: price: f64;
            pattern: . peak!(price) peak!(price);
            output: f64 = Max(price);
        }
        struct WrittenPeaks {
            input: price: f64;
            pattern: . (rise+ drop) (rise+ drop);
            predicates: { rise = price > Last(price), drop = price < Last(price) };
            output: f64 = Max(price);
        }
        struct Dip {
            input: price: f64;
            pattern: . dip!(price, 0.5);
            output: f64 = Max(price);
        }
        struct WrittenDip {
            input: price: f64;
            pattern: . (stay+ fall);
            predicates: { stay = price >= First(price), fall = price < First(price) - 0.5 };
            output: f64 = Max(price);
        }
    }
    assert_eq!(Peaks::explain().to_string(), WrittenPeaks::explain().to_string());
    assert_eq!(Dip::explain().to_string(), WrittenDip::explain().to_string());
    let mut random = fastrand::Rng::with_seed(5);
    let prices: Vec<_> = (0..500).map(|_| f64::from(random.u8(0..8))).collect();
    assert_eq!(run(Peaks::new(), &prices), run(WrittenPeaks::new(), &prices));
    assert_eq!(run(Dip::new(), &prices), run(WrittenDip::new(), &prices));
}

#[test]
fn the_labels_of_a_named_use_can_be_read() {
    fragment! {
        hill(x) { pattern: rise+ drop; predicates: { rise = x > Last(x), drop = x < Last(x) }; }
        hills(x) { pattern: (hill!(x) as left) (hill!(x) as right); require: Count(left.rise) < 3; }
    }
    matchregex! {
        struct Range {
            input: n: u8;
            pattern: . (hills!(n) as both) lower;
            predicates: { lower = n < both.left.drop.n };
            after_match: skip_to_last(both.right.drop);
            output: (u8, usize, String) = (Max(both.right.rise.n), Count(both.left.rise), format!("{}", both.left.rise.n.pow(2)));
        }
    }
    matchregex! {
        struct Labelled { input: n: u8; pattern: . hill!(n) (hill!(n) as last); rows: each; output: &'static str = Label(); }
    }
    assert_eq!(run(Labelled::new(), &[1, 2, 1, 2, 1]), [".", "rise", "drop", "last.rise", "last.drop"]);
    assert_eq!(run(Range::new(), &[1, 2, 3, 2, 7, 4, 1]), [(7, 2, "9".to_owned())]);
}
