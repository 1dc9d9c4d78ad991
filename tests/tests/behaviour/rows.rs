//! `rows: each`, and what an output can tell of its run.

use crate::{advanced, finished, letters, outputs, pushed};
use matchregex::prelude::*;
use matchregex::{Ending, Plan};

/// Each row as its word in capitals, the first letter of its label, and the number of its match.
macro_rules! labelling {
    ($name:ident; $($clauses:tt)*) => {
        matchregex! {
            struct $name {
                input: (at: u64, word: &str);
                rows: each;
                output: String = format!("{}{}{}", word.to_uppercase(), Label(), MatchNumber());
                $($clauses)*
            }
        }
    };
}

labelling!(Fixed; pattern: a (b | c)+ d; forward_unmatched: true;
    predicates: { a = word == "a", b = word == "b", c = word == "c", d = word == "d" };);
labelling!(Relative; pattern: a (b | c)+ d; forward_unmatched: true;
    predicates: { a = word == "a", b = word == "b", c = word == "c", d = word == "d" && at > First(at) + 1 };
    halt: Count() > 5_000;);
labelling!(Quiet; time: at in s; pattern: a -> b -> not a for 5 s; forward_unmatched: true; after_match: skip_past_last;
    predicates: { a = word == "a", b = word == "b" };);

fn words(text: &str) -> Vec<(u64, &str)> {
    (0..).zip(text.split(' ')).collect()
}

#[test]
fn long_and_short_matches_keep_their_labels_in_every_plan() {
    assert_eq!([Fixed::explain().plan, Relative::explain().plan], [Plan::Automaton, Plan::Lanes]);
    let (mut text, mut expected) = (Vec::new(), Vec::new());
    for (length, number) in [1, 14, 15, 16, 300, 2, 31, 1].into_iter().zip(1..) {
        let middle = || (0..length).map(|index| if index % 3 == number % 3 { "b" } else { "c" });
        let (broken, whole) = (["a"].into_iter().chain(middle()), ["a"].into_iter().chain(middle()).chain(["d"]));
        expected.extend(broken.clone().map(|word| format!("{}0", word.to_uppercase())));
        expected.extend(whole.clone().map(|word| format!("{}{word}{number}", word.to_uppercase())));
        text.extend(broken.chain(whole));
    }
    let events: Vec<_> = (0..).zip(text).collect();
    assert_eq!(outputs(Fixed::new(), &events), expected);
    assert_eq!(outputs(Relative::new(), &events), expected);
    assert_eq!(outputs(Relative::new().with_max_runs(3), &events), expected);
}

#[test]
fn a_row_comes_as_soon_as_no_run_can_take_it() {
    let mut matcher = Fixed::new();
    let rows = words("x a b a c d a").iter().map(|event| pushed(&mut matcher, event).join(" ")).collect::<Vec<_>>();
    assert_eq!(rows, ["X0", "", "", "A0 B0", "", "Aa1 Cc1 Dd1", ""]);
    assert_eq!(finished(&mut matcher), ["A0"]);
}

#[test]
fn events_that_a_match_passes_over_keep_their_place() {
    let mut matcher = Quiet::new();
    assert!(words("a x b y").iter().all(|event| pushed(&mut matcher, event).is_empty()));
    assert_eq!(advanced(&mut matcher, 8), ["Aa1", "X0", "Bb1", "Y0"]);
}

#[test]
fn a_pattern_can_have_many_labels() {
    matchregex! {
        struct Alphabet {
            input: (position: u64, letter: char);
            pattern: a b c d e f g h i j k l m n .;
            predicates: {
                a = letter == 'a', b = true, c = true, d = true, e = true, f = true, g = true, h = true, i = true,
                j = true, k = true, l = true, m = true, n = true,
            };
            rows: each;
            output: &'static str = Label();
        }
    }
    assert_eq!(outputs(Alphabet::new(), &letters("xaaaaaaaaaaaaaaaa")).concat(), "abcdefghijklmn.");
}

#[test]
fn a_partial_match_tells_why_and_when_it_ended() {
    matchregex! {
        struct Attempts {
            input: (at: u64, letter: char);
            time: at in s;
            pattern: a b{,2} c;
            predicates: { a = letter == 'a', b = letter == 'b', c = letter == 'c' };
            halt: letter == '!';
            within: 10 s;
            rows: each;
            forward_partial: true;
            output: (u64, Ending, u64) = (at, Ending(), Now());
        }
    }
    use Ending::{Broken, Expired, Finished, Halted, Matched};
    let events = [(0, 'a'), (1, 'c'), (2, 'a'), (3, 'b'), (4, 'x'), (5, 'a'), (6, '!'), (7, 'a'), (30, 'a'), (31, 'b')];
    let ended = [(0, Matched, 1), (1, Matched, 1), (2, Broken, 4), (3, Broken, 4), (5, Halted, 6), (7, Expired, 17)];
    assert_eq!(outputs(Attempts::new(), &events), [&ended[..], &[(30, Finished, 31), (31, Finished, 31)]].concat());
}

#[test]
fn skip_for_allows_one_alarm_an_hour() {
    matchregex! {
        struct Hourly {
            input: minute: u64;
            time: minute in min;
            pattern: .;
            after_match: skip_for(1 h);
            output: (u64, u64) = (MatchNumber(), Now());
        }
    }
    assert_eq!(outputs(Hourly::new(), &[0, 30, 60, 61, 100, 500]), [(1, 0), (2, 61), (3, 500)]);
}

#[test]
fn rows_that_wait_are_saved_and_loaded() {
    fn restarted<M>(new: fn() -> M, text: &str) -> String
    where
        M: for<'a> Operator<Input<'a> = (u64, &'a str), Output = String> + Snapshot,
    {
        let (mut matcher, mut rows) = (new(), Vec::new());
        for event in words(text) {
            rows.extend(pushed(&mut matcher, &event));
            let mut bytes = Vec::new();
            std::mem::replace(&mut matcher, new()).save(&mut bytes).unwrap();
            matcher.load(&bytes[..]).unwrap();
        }
        [rows, finished(&mut matcher)].concat().join(" ")
    }
    labelling!(Overlapping; pattern: . . .; after_match: no_skip;);
    assert_eq!(restarted(Overlapping::new, "w x y z"), "W.1 X.1 Y.1 X.2 Y.2 Z.2");
    assert_eq!(restarted(Fixed::new, "a b a c b d a"), "A0 B0 Aa1 Cc1 Bb1 Dd1 A0");
    assert_eq!(restarted(Relative::new, "a b a c b d a"), "A0 B0 Aa1 Cc1 Bb1 Dd1 A0");
    assert_eq!(restarted(Quiet::new, "a x b x x x x x x"), "Aa1 X0 Bb1 X0 X0 X0 X0 X0 X0");
}

#[test]
fn many_runs_in_one_repeat_keep_their_rows() {
    labelling!(Crowded; pattern: a+ b; after_match: skip_to_next; predicates: { a = word == "a", b = word == "b" };);
    let text = "a ".repeat(200) + "b";
    let rows = |number: usize| [vec![format!("Aa{number}"); 201 - number], vec![format!("Bb{number}")]].concat();
    assert_eq!(outputs(Crowded::new(), &words(&text)), (1..=200).flat_map(rows).collect::<Vec<_>>());
}
