//! Large matchers that are within the limits.

use crate::run;
use matchregex::prelude::*;

#[test]
fn a_count_of_a_thousand() {
    matchregex! {
        struct Flood {
            input: code: u8;
            pattern: fail{1000};
            predicates: { fail = code != 0 };
            output: usize = Count();
        }
    }
    assert_eq!(run(Flood::new(), &[&[1; 999][..], &[0], &[1; 1001]].concat()), [1000]);
}

/// Passes on its tokens, doubled once for each `x`.
macro_rules! doubled {
    ($then:ident [] $($tokens:tt)*) => { $then! { $($tokens)* } };
    ($then:ident [x $($more:tt)*] $($tokens:tt)*) => { doubled! { $then [$($more)*] $($tokens)* $($tokens)* } };
}

#[test]
fn a_pattern_may_be_longer_than_an_expression() {
    macro_rules! declare {
        ($($steps:tt)*) => {
            matchregex! {
                struct Long {
                    input: code: u8;
                    pattern: $($steps)*;
                    predicates: { odd = code % 2 == 1, even = code % 2 == 0 };
                    start: when_idle;
                    after_match: skip_past_last;
                    output: usize = Count();
                }
            }
        };
    }
    doubled!(declare [x x x x x x x x] -> odd -> even);
    assert_eq!(run(Long::new(), &[1, 1, 2].repeat(256)), [512]);
}
