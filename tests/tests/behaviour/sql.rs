//! The tables for `MATCH_RECOGNIZE` in `docs/coming-from.md`, row by row. A comment gives the SQL, and the expected
//! values follow from the rules in Trino's manual.

use crate::{letters, outputs, spelled, spelling};
use matchregex::prelude::*;

matchregex! {
    // PARTITION BY symbol ORDER BY ts, id MEASURES … PATTERN (strt down+ up+) WITHIN INTERVAL '10' SECOND
    // DEFINE down AS price < PREV(price), up AS price > PREV(price)
    struct Valley {
        input: (symbol: char, ts: u64, id: u32, price: u32);
        partition_by: symbol;
        time: ts in s;
        pattern: . down+ up+;
        predicates: { down = price < Prev(price), up = price > Prev(price) };
        matching: greedy;
        within: 10 s;
        output: (char, u32, u32, u32) = (symbol, First(price), down.price, up.price);
    }
}

#[test]
fn each_partition_gives_one_row_for_each_match() {
    let prices = [('x', 9), ('y', 5), ('x', 7), ('y', 6), ('x', 4), ('y', 2), ('x', 6), ('y', 3), ('x', 8)];
    let rows = prices.map(|(symbol, price)| (symbol, 0, 0, price));
    assert_eq!(outputs(Valley::new(), &rows), [('x', 9, 4, 8), ('y', 6, 2, 3)]);
}

#[test]
fn order_by_is_reorder_with_its_ties() {
    let rows = [('x', 2, 2, 8), ('x', 2, 1, 4), ('x', 1, 0, 9)];
    assert_eq!(outputs(Valley::new().reorder(5).ties_by(|row| row.2), &rows), [('x', 9, 4, 8)]);
}

#[test]
fn within_cuts_a_match_after_its_last_instant() {
    let rows = [('x', 0, 0, 9), ('x', 5, 0, 4), ('x', 10, 0, 6), ('x', 11, 0, 8)];
    assert_eq!(outputs(Valley::new(), &rows), [('x', 9, 4, 6)]);
}

#[test]
fn quantifiers_are_greedy_or_reluctant_and_the_left_choice_is_preferred() {
    let counted = spelling!(a b c d; pattern: a{2} b{,2} c? | d{2,} | b{2,3} (); matching: greedy;);
    assert_eq!(spelled(&counted, "aabbbbbbb"), "0-1-2-3 4-5-6 7-8");
    assert_eq!(spelled(&counted, "aacdddad"), "0-1-2 3-4-5");

    let reluctant = spelling!(a b c; pattern: a .+? b | c .* b | a; matching: greedy;);
    assert_eq!(spelled(&reluctant, "abbb"), "0-1-2");
    assert_eq!(spelled(&reluctant, "cbbb"), "0-1-2-3");
    assert_eq!(spelled(&reluctant, "ab"), "0");
}

#[test]
fn permute_prefers_the_order_of_its_list() {
    matchregex! {
        struct Permuted {
            input: fits: &str;
            pattern: (a & b & c);
            predicates: { a = fits.contains('a'), b = fits.contains('b'), c = fits.contains('c') };
            matching: greedy;
            rows: each;
            output: &'static str = Label();
        }
    }
    assert_eq!(outputs(Permuted::new(), &["abc", "abc", "abc"]), ["a", "b", "c"]);
    assert_eq!(outputs(Permuted::new(), &["bc", "abc", "abc"]), ["b", "a", "c"]);
    assert_eq!(outputs(Permuted::new(), &["abc", "abc", "a"]), ["b", "c", "a"]);
}

#[test]
fn after_match_skip_says_where_the_search_goes_on() {
    macro_rules! skipping {
        ($($policy:tt)*) => {
            spelled(&spelling!(a; pattern: . . a{2} .; matching: greedy; after_match: $($policy)*;), "aaaaaaaaaa")
                .split(' ')
                .map(|positions| &positions[..1])
                .collect::<String>()
        };
    }
    assert_eq!(skipping!(skip_past_last), "05");
    assert_eq!(skipping!(skip_to_next), "012345");
    assert_eq!(skipping!(skip_to_first(a)), "024");
    assert_eq!(skipping!(skip_to_last(a)), "03");
}

#[test]
fn a_skip_that_sql_refuses_goes_on() {
    let matcher = spelling!(a b; pattern: a? b b; matching: greedy; after_match: skip_to_first(a) else skip_past_last;);
    assert_eq!(spelled(&matcher, "abbbb"), "0-1-2 1-2 3-4");
}

#[test]
fn measures_read_the_rows_of_a_variable() {
    matchregex! {
        struct Measures {
            input: (price: u32, size: u32);
            let value: u32 = price * size;
            pattern: open a+ none*;
            predicates: { open = true, a = size > 1, none = size == 0 };
            matching: greedy;
            output: #[derive(Debug, PartialEq)] struct Measured {
                ends: [u32; 3] = [First(a.price), Last(a.price), a.price],
                offsets: [Option<u32>; 3] = [First(a.price, 1), Last(a.price, 1), Last(a.price, 4)],
                aggregates: [u32; 4] = [Min(a.price), Max(a.price), Sum(a.price), Average(a.price)],
                prices: Vec<u32> = Collect(a.price),
                counts: [usize; 3] = [Count(), Count(a), CountDistinct(price)],
                value: u32 = Sum(value),
                of_no_rows: (u32, Option<u32>) = (Sum(none.price), Max(none.price)),
                subset: u32 = Sum(open.price) + Sum(a.price),
            };
        }
    }
    let expected = Measured {
        ends: [5, 6, 6],
        offsets: [Some(9), Some(3), None],
        aggregates: [3, 9, 23, 5],
        prices: vec![5, 9, 3, 6],
        counts: [5, 4, 4],
        value: 55,
        of_no_rows: (0, None),
        subset: 32,
    };
    assert_eq!(outputs(Measures::new(), &[(9, 1), (5, 2), (9, 2), (3, 2), (6, 2), (7, 1)]), [expected]);
}

#[test]
fn all_rows_per_match_have_running_and_final_measures() {
    matchregex! {
        struct AllRows {
            input: price: u32;
            pattern: . down+ up+;
            predicates: { down = price < Prev(price), up = price > Prev(price) };
            matching: greedy;
            rows: each;
            output: (u64, &'static str, u32, u32, Option<u32>) =
                (MatchNumber(), Label(), Running(Sum(price)), Sum(price), Running(Last(down.price)));
        }
    }
    let expected = [
        (1, ".", 9, 28, None),
        (1, "down", 16, 28, Some(7)),
        (1, "down", 20, 28, Some(4)),
        (1, "up", 28, 28, Some(4)),
        (2, ".", 8, 11, None),
        (2, "down", 9, 11, Some(1)),
        (2, "up", 11, 11, Some(1)),
    ];
    let prices = [1, 9, 7, 4, 8, 8, 1, 2, 2];
    assert_eq!(outputs(AllRows::new(), &prices), expected);

    // PATTERN (strt {- down+ -} up+)
    let rows = prices.iter().matches(AllRows::new()).flatten().filter(|row| row.1 != "down");
    assert_eq!(rows.map(|row| row.2).collect::<Vec<_>>(), [9, 28, 8, 11]);
}

#[test]
fn unmatched_rows_keep_their_place_and_no_match_is_empty() {
    matchregex! {
        struct WithUnmatched {
            input: (position: u64, letter: char);
            pattern: b*;
            predicates: { b = letter == 'b' };
            matching: greedy;
            rows: each;
            forward_unmatched: true;
            output: (u64, u64, &'static str, usize) = (position, MatchNumber(), Label(), Count());
        }
    }
    let expected = [(0, 0, "", 1), (1, 1, "b", 2), (2, 1, "b", 2), (3, 0, "", 1), (4, 2, "b", 1)];
    assert_eq!(outputs(WithUnmatched::new(), &letters("abbab")), expected);
}

macro_rules! defining {
    ($ty:ty; $pattern:literal; $($predicates:tt)*) => {{
        matchregex! {
            struct Defining {
                input: price: $ty;
                pattern: $pattern;
                predicates: { $($predicates)* };
                matching: greedy;
                output: Vec<$ty> = Collect(price);
            }
        }
        Defining::new()
    }};
}

#[test]
fn prev_reads_rows_before_the_match_and_is_null_before_the_first() {
    // DEFINE a AS price > PREV(price, 2) OR price = 0
    let matcher = defining!(u32; "a+"; a = price > Prev(price, 2) || price == 0);
    assert_eq!(outputs(matcher, &[0, 9, 1, 10, 1, 5]), [vec![0], vec![1, 10]]);
}

#[test]
fn a_definition_sees_the_row_being_tested() {
    // DEFINE a AS SUM(price) <= 10
    let matcher = defining!(u32; "a+"; a = Running(Sum(price)) <= 10);
    assert_eq!(outputs(matcher, &[11, 4, 6, 1, 9, 2]), [vec![4, 6], vec![1, 9], vec![2]]);

    // DEFINE a AS SUM(a.price) <= 10 AND (LAST(a.price, 1) IS NULL OR a.price > LAST(a.price, 1))
    let matcher =
        defining!(u32; ". a+"; a = Running(Sum(a.price)) <= 10 && (Last(a.price).is_none() || price > Last(a.price)));
    assert_eq!(outputs(matcher, &[50, 4, 6, 7, 3, 2]), [vec![50, 4, 6], vec![7, 3]]);
}

#[test]
fn null_is_none_with_two_truth_values() {
    let prices = [Some(1), None, Some(3), Some(4)];
    assert_eq!(outputs(defining!(Option<u32>; ". a"; a = price > Prev(price)), &prices), [[Some(3), Some(4)]]);
    let negated = defining!(Option<u32>; "a"; a = !(price < 9) && price != Some(1));
    assert_eq!(outputs(negated, &prices), [[None]]);
}

#[test]
fn start_once_is_no_anchor() {
    assert_eq!(spelled(&spelling!(a b; pattern: a b; start: once; matching: greedy;), "babab"), "1-2");
}
