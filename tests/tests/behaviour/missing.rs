//! Values that are not there: `None`, a label that was not taken, and a `Prev` before the first event.

use crate::outputs;
use matchregex::prelude::*;

#[test]
fn none_is_neither_below_nor_above_a_value() {
    matchregex! {
        struct Dip {
            input: level: Option<u8>;
            pattern: . down up;
            predicates: { down = level < Last(level), up = level > Last(level) };
            output: Vec<Option<u8>> = Collect(level);
        }
    }
    assert!(outputs(Dip::new(), &[Some(1), None, Some(2)]).is_empty());
    assert_eq!(outputs(Dip::new(), &[Some(1), Some(0), Some(2)]), [[Some(1), Some(0), Some(2)]]);
}

#[test]
fn an_optional_read_is_compared_with_a_plain_value_or_an_option_on_either_side() {
    matchregex! {
        struct Orders {
            input: x: Option<i32>;
            params: { limit: Option<i32> };
            pattern: .;
            output: [bool; 7] = [x < 3, 2 <= x, x >= Some(2), Some(3) > x, x <= limit, !(x > 0), x == None];
        }
    }
    assert_eq!(
        outputs(Orders::new(Some(2)), &[Some(2), None]),
        [[true, true, true, true, true, false, false], [false, false, false, false, false, true, true]]
    );
    assert!(!outputs(Orders::new(None), &[Some(2)])[0][4]);
}

#[test]
fn two_missing_values_are_not_equal() {
    matchregex! {
        struct Same {
            input: (kind: char, id: Option<String>);
            pattern: (a | other) same;
            predicates: { a = kind == 'a', other = kind == 'o', same = kind == 's' && (id == a.id || id < a.id) };
            output: (Option<Option<String>>, bool) = (a.id, id != a.id);
        }
        struct Again { input: id: Option<u8>; pattern: . same; predicates: { same = id == First(id) }; output: Option<u8> = id; }
    }
    let id = |text: &str| Some(text.to_owned());
    let events = [
        ('a', None),
        ('s', None),
        ('o', None),
        ('s', None),
        ('a', id("x")),
        ('s', None),
        ('a', id("x")),
        ('s', id("x")),
    ];
    assert_eq!(outputs(Same::new(), &events), [(Some(id("x")), false)]);
    assert_eq!(outputs(Again::new(), &[None, None, Some(1), Some(1)]), [Some(1)]);
}

#[test]
fn a_label_that_was_not_taken_fails_every_order() {
    matchregex! {
        struct Above {
            input: n: i32;
            pattern: zero low? high;
            predicates: { zero = n == 0, low = n < 0, high = n > 0 && Some(n) > low.n && n > Max(low.n) };
            output: usize = Count();
        }
    }
    assert_eq!(outputs(Above::new(), &[0, 5, 0, -1, 5]), [3]);
}

#[test]
fn aggregators_pass_over_none() {
    matchregex! {
        struct Numbers {
            input: x: Option<u8>;
            pattern: . b b;
            predicates: { b = CountDistinct(x) < 3 };
            output: ([Option<u8>; 4], u8, usize, usize) = ([Min(x), Max(x), Average(x), Min(b.x)], Sum(x), CountDistinct(x), Count());
        }
        struct Names {
            input: name: Option<&str>;
            let owned: Option<String> = name.map(str::to_uppercase);
            pattern: .{3};
            output: (Option<String>, Option<String>, usize) = (Min(name), Max(owned), CountDistinct(name));
        }
    }
    assert_eq!(
        outputs(Numbers::new(), &[Some(1), None, Some(5), None, None, None, Some(1), Some(2), Some(3)]),
        [([Some(1), Some(5), Some(3), Some(5)], 6, 2, 3), ([None; 4], 0, 0, 3)]
    );
    assert_eq!(outputs(Names::new(), &[Some("b"), None, Some("a")]), [(Some("a".to_owned()), Some("B".to_owned()), 2)]);
}

#[test]
fn a_key_says_what_none_means() {
    matchregex! {
        struct Apart {
            input: (id: Option<u8>, at: u64);
            partition_by: id?;
            time: at in s;
            pattern: any (. | -> not any for 5 s);
            predicates: { any = true };
            after_match: skip_past_last;
            output: Vec<u64> = Collect(at);
        }
        struct Together { input: (id: Option<u8>, at: u64); partition_by: id | None; pattern: . .; output: u64 = at; }
    }
    let events = [(None, 0), (Some(1), 1), (None, 2), (None, 7)];
    assert_eq!(outputs(Apart::new(), &events), [[1]]);
    assert_eq!(outputs(Together::new(), &events), [2]);
}

#[test]
fn a_prev_with_no_event_makes_only_its_own_operand_false() {
    matchregex! {
        struct Either { input: p: i32; pattern: a; predicates: { a = p > 100 || p > Prev(p) }; output: i32 = p; }
        struct Changed { input: p: i32; pattern: a; predicates: { a = !(p == Prev(p)) && !AsIs(p != 0 && 9 / p < 0) }; output: i32 = p; }
        struct Nested {
            input: p: i32;
            let text: String = p.to_string();
            pattern: a;
            predicates: { a = if p > 0 { p > 100 || text == Prev(text, 2) } else { !(p == Prev(p, 5)) } };
            output: i32 = p;
        }
    }
    assert_eq!(outputs(Either::new(), &[200, 5, 6]), [200, 6]);
    assert!(outputs(Either::new(), &[5]).is_empty());
    assert_eq!(outputs(Changed::new(), &[0, 0, 1]), [0, 1]);
    assert_eq!(outputs(Nested::new(), &[200, 5, 0, 5, 6]), [200, 0, 5]);
}
