//! On adjacent patterns, greedy matching finds what the regex crate finds in the same letters.

use crate::{letters, outputs};
use matchregex::prelude::*;

fn assert_agrees<M>(matcher: &M, pattern: &str)
where
    M: for<'a> Operator<Input<'a> = (u64, char), Output = (u64, u64)> + Clone,
{
    let regex = regex::Regex::new(&pattern.replace([' ', '\n'], "")).unwrap();
    let mut rng = fastrand::Rng::with_seed(4);
    let mut match_count = 0;
    for _ in 0..300 {
        let text: String = (0..rng.usize(..40)).filter_map(|_| rng.choice(['a', 'a', 'b', 'b', 'c', 'x'])).collect();
        let found = regex.find_iter(&text).filter(|found| !found.is_empty());
        let expected: Vec<(u64, u64)> = found.map(|found| (found.start() as u64, found.end() as u64)).collect();
        assert_eq!(outputs(matcher.clone(), &letters(&text)), expected, "{pattern} in {text}");
        match_count += expected.len();
    }
    assert!(match_count > 20, "{pattern} hardly ever matches");
}

/// Where a pattern can match nothing, it must like that least: the regex crate would settle for the empty match.
macro_rules! agree {
    ($($test:ident: [$($name:ident)*] $pattern:literal,)*) => {$(
        #[test]
        fn $test() {
            matchregex! {
                struct Greedy {
                    input: (position: u64, letter: char);
                    pattern: $pattern;
                    predicates: { $($name = stringify!($name).starts_with(letter)),* };
                    matching: greedy;
                    output: (u64, u64) = (First(position), position + 1);
                }
            }
            assert_agrees(&Greedy::new(), $pattern);
        }
    )*};
}

agree! {
    trailing_repeat: [a b] "a b*",
    star_alone: [a] "a*",
    stars_in_a_row: [a b c] "a* b* c?",
    longest_stretch: [a b] "a .* b",
    shortest_stretch: [a b] "a .*? b",
    left_choice_though_shorter: [a b c] "a | a b | b c",
    left_choice_though_it_ends_later: [a b c] "a b+ c | b",
    choices_that_need_backtracking: [a b c] "(a | a b) (c | b c a) b*",
    repeated_group: [a b c] "(a b | a | b c)+",
    nested_repeats: [a b c] "(a+ b?)+ c",
    empty_branch: [a b c] "a (| b) (c |)",
    counted: [a b] "(a | b){2,4} b",
    counted_reluctant: [a b] "a .{1,4}? b{1,2}?",
    open_count: [a b c] "(a b?){2,} c?",
    reluctant_then_eager: [a b] ".+? a b+",
    reluctant_option: [a b] "a b?? (a | b b)",
    repeat_of_an_optional_body: [a b c] "c (a* b*)* c",
}
