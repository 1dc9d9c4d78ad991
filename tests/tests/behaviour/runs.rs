//! Which runs start, which are reported, and which a match discards.

use crate::{letters, outputs, pushed, spelling};

/// Checks a matcher's outputs on a text, each match written as its positions: `"013 45"`.
macro_rules! check {
    ($matcher:expr, $text:expr => $expected:expr) => {
        let written = |positions: &Vec<u64>| positions.iter().map(u64::to_string).collect::<String>();
        assert_eq!(outputs($matcher, &letters($text)).iter().map(written).collect::<Vec<_>>().join(" "), $expected);
    };
}

#[test]
fn by_default_matches_are_contiguous_earliest_longest_and_apart() {
    check!(spelling!(a b c; pattern: a b c;), "abxabc" => "345");
    check!(spelling!(a b; pattern: a+ b;), "aaabab" => "0123 45");
    check!(spelling!(a; pattern: a a;), "aaaaa" => "01 23");
    check!(spelling!(a b c; pattern: a b c | b;), "abc" => "1");
}

#[test]
fn a_match_has_at_least_one_event_and_an_event_fills_one_step() {
    check!(spelling!(a; pattern: a? ();), "bab" => "1");
    check!(spelling!(a; pattern: a -> a; after_match: no_skip;), "a" => "");
}

#[test]
fn an_arrow_takes_the_first_candidate_and_a_tilde_each() {
    check!(spelling!(a b c; pattern: a -> b c; after_match: no_skip;), "abxbc" => "");
    check!(spelling!(a b c; pattern: a ~> b c; after_match: no_skip;), "abxbcbc" => "034 056");
}

#[test]
fn an_arrow_repeats_with_its_atom() {
    check!(spelling!(a; pattern: a{3};), "axaaxa" => "");
    check!(spelling!(a; pattern: -> a{3}; after_match: skip_past_last;), "axaaxa" => "023");
    check!(spelling!(a b c; pattern: a -> b+ -> c; after_match: no_skip;), "axbbxbc" => "02356");
    check!(spelling!(a b c; pattern: a -> (b+) -> c; after_match: no_skip;), "axbbxbc" => "0236");
}

#[test]
fn not_forbids_events_among_those_passed_over() {
    check!(spelling!(a b x y; pattern: a -> not (x | y) -> b; after_match: no_skip;), "axbaybazb" => "68");
    check!(spelling!(a b x; pattern: a -> not x ~> b; after_match: no_skip;), "abbxb" => "01 02");
}

#[test]
fn a_group_of_ands_takes_one_event_for_each_in_any_order() {
    check!(spelling!(a b c; pattern: -> (a & b & c); after_match: skip_past_last;), "cxbabxac" => "023 467");
    check!(spelling!(a b c; pattern: (a & b & c);), "cxbabca" => "345");
}

#[test]
fn a_long_count_is_exact() {
    let text = format!("{}x{}", "a".repeat(999), "a".repeat(1_001));
    let expected: Vec<u64> = (1_000..2_000).collect();
    assert_eq!(outputs(spelling!(a; pattern: a{1000};), &letters(&text)), [expected]);
}

#[test]
fn start_says_when_a_run_may_begin() {
    check!(spelling!(a b; pattern: a -> b; after_match: no_skip; start: always;), "aabbab" => "02 12 45");
    check!(spelling!(a b; pattern: a -> b; after_match: no_skip; start: when_idle;), "aabbab" => "02 45");
    check!(spelling!(a b; pattern: a -> b; after_match: no_skip; start: once;), "aabbab" => "02");
    check!(spelling!(a; pattern: a a; after_match: no_skip; start: when_idle;), "aaaa" => "01 23");
}

#[test]
fn after_match_says_which_runs_a_match_discards() {
    check!(spelling!(a b; pattern: (a | b) (a | b) b b; after_match: skip_past_last;), "aabbbbbb" => "0123 4567");
    check!(spelling!(a b; pattern: . a b b | . b b b; after_match: skip_to_next;), "aabbbb" => "0123 1234 2345");
    check!(spelling!(b; pattern: . . b b; after_match: skip_to_first(b);), "bbbbbbbb" => "0123 2345 4567");
    check!(spelling!(b; pattern: . . b b; after_match: skip_to_last(b);), "bbbbbbbb" => "0123 3456");
    check!(spelling!(a b; pattern: a ~> b; after_match: skip_to_next;), "aabb" => "02 12");
    check!(spelling!(a b; pattern: a ~> b; after_match: no_skip;), "aabb" => "02 12 03 13");
}

#[test]
fn skip_until_alerts_once_and_then_rearms() {
    check!(spelling!(a b; pattern: a a; after_match: skip_until(b);), "aaaaxbaaa" => "01 67");
    check!(spelling!(a; pattern: a a; time: position in s; after_match: skip_until(not a for 2 s);), "aaxaxxaa" => "01 67");
}

#[test]
fn one_set_of_events_is_reported_once_under_its_preferred_labels() {
    matchregex::matchregex! {
        struct Readings {
            input: n: u8;
            pattern: open left* right* close;
            predicates: { open = n == 0, left = n == 1, right = n == 1, close = n == 2 };
            after_match: no_skip;
            output: (usize, usize) = (Count(left), Count(right));
        }
    }
    assert_eq!(outputs(Readings::new(), &[0, 1, 1, 2]), [(2, 0)]);
}

#[test]
fn greedy_reports_the_preferred_match_of_the_oldest_start() {
    check!(spelling!(a b c; pattern: a b c | b; matching: greedy;), "abcabx" => "012 4");
    check!(spelling!(a b; pattern: a .* b; matching: greedy;), "axbxbx" => "01234");
    check!(spelling!(a b; pattern: a .*? b; matching: greedy;), "axbxbx" => "012");
}

#[test]
fn greedy_reports_as_soon_as_nothing_better_can_come() {
    let mut matcher = spelling!(a b; pattern: a b{1,2}; matching: greedy;);
    let counts: Vec<usize> = letters("abbabx").iter().map(|event| pushed(&mut matcher, event).len()).collect();
    assert_eq!(counts, [0, 0, 1, 0, 0, 1]);
}

#[test]
fn forward_unmatched_gives_one_output_for_each_event() {
    check!(spelling!(a b; pattern: a b; forward_unmatched: true;), "abxa" => "0 01 2 3");
}

#[test]
fn forward_partial_reports_a_start_however_it_ends_but_by_a_match() {
    check!(spelling!(a b c; pattern: a b c; forward_partial: true;), "abxabcab" => "01 345 67");
    check!(spelling!(a b x; pattern: a -> not x -> b; forward_partial: true; after_match: skip_past_last;), "axaab" => "0 24");
    check!(spelling!(a b; pattern: a -> b; time: position in s; within: 1 s; forward_partial: true; after_match: skip_to_next;), "axab" => "0 23");
    check!(spelling!(a b; pattern: a -> b; halt: Count() > 1; forward_partial: true; after_match: skip_to_next;), "ab" => "0");
}
