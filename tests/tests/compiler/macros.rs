//! A user's `macro_rules!` that expand to matchers and fragments.

use crate::run;
use std::time::Duration;

const BASE: u32 = 1;

macro_rules! threshold {
    ($(#[$attribute:meta])* $visibility:vis $name:ident, $field:ident: $ty:ty, $limit:expr, $times:literal, $skipped:pat) => {
        matchregex::matchregex! {
            $(#[$attribute])*
            $visibility struct $name {
                input: $field: $ty;
                pattern: over{$times};
                predicates: { over = $field > $limit * 2 && !matches!($field, $skipped) };
                output: $ty = Sum($field);
            }
        }
    };
}

#[test]
fn arguments_of_every_kind_keep_their_precedence() {
    threshold!(#[doc = "Twice over."] pub(crate) Over, level: u32, BASE + 2, 2, 20 | 30);
    assert_eq!(run(Over::new(), &[6, 6, 7, 20, 7, 8]), [15]);
}

#[test]
fn a_macros_attribute_is_read_by_its_callers_condition() {
    macro_rules! silence_after {
        ($name:ident, $input:path, $condition:expr, $span:expr, $($pattern:tt)*) => {
            matchregex::matchregex! {
                struct $name {
                    input: $input { at: u64, level: u32 };
                    time: at in s;
                    within: $span * 2;
                    pattern: $($pattern)* -> not hit for $span;
                    predicates: { hit = $condition };
                    after_match: skip_past_last;
                    output: u64 = at;
                }
            }
        };
    }
    struct Reading {
        at: u64,
        level: u32,
    }
    silence_after!(Calm, Reading, level > 3 || level == 0, Duration::from_secs(2) + Duration::from_secs(3), hit hit);
    let readings = [(0, 4), (4, 0), (10, 1), (11, 4), (12, 4), (17, 9)].map(|(at, level)| Reading { at, level });
    assert_eq!(run(Calm::new(), &readings), [4]);
}

#[test]
fn a_macro_declares_fragments() {
    macro_rules! beyond {
        ($name:ident, $limit:expr) => {
            matchregex::fragment! {
                $name(x) { pattern: it; predicates: { it = x > $limit * 2 + $crate::macros::BASE }; }
            }
        };
    }
    beyond!(high, 1 + 2);
    beyond!(higher, 4 + 4);
    matchregex::matchregex! {
        struct Steps {
            input: level: u32;
            pattern: high!(level) higher!(level);
            output: Vec<u32> = Collect(level);
        }
    }
    assert_eq!(run(Steps::new(), &[7, 18, 17, 18]), [[17, 18]]);
}
