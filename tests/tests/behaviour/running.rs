//! `Running`, offsets from the ends of a run, and number types beyond the primitives.

use crate::outputs;
use matchregex::prelude::*;
use matchregex::{Error, Number};

#[test]
fn running_includes_the_event_being_tested() {
    matchregex! {
        struct Numbers {
            input: n: u8;
            pattern: . b c;
            predicates: {
                b = [Running(Sum(n)), Running(Average(n)), Running(Min(n)), Running(Max(n))] == [12, 6, 4, 8]
                    && [Running(First(n)), Running(Last(n)), Running(First(b.n))] == [4, 8, 8]
                    && Running(Last(n, 1)) == Some(4),
                c = Running(Collect(n)) == [4, 8, 1] && Running(Sum(b.n)) == 8 && Running(Count()) == 3,
            };
            output: u8 = Running(Sum(n));
        }
        struct Words {
            input: word: &str;
            pattern: . later;
            predicates: { later = word == Running(Max(word)) && Running(First(word)) < word };
            output: String = word;
        }
    }
    assert_eq!(outputs(Numbers::new(), &[8, 4, 8, 1]), [13]);
    assert_eq!(outputs(Words::new(), &["b", "a", "c"]), ["c"]);
}

#[test]
fn an_offset_counts_in_from_an_end_of_the_run() {
    matchregex! {
        struct Ends {
            input: n: u8;
            pattern: . up+ zero;
            predicates: { up = n > Last(n), zero = n == 0 && Last(n, 1) > 1 };
            output: [Option<u8>; 6] = [First(n, 0), First(n, 2), First(up.n, 2), Last(n, 0), Last(n, 3), Last(up.n, 1)];
        }
    }
    assert_eq!(
        outputs(Ends::new(), &[1, 2, 0, 9, 1, 2, 3, 4, 5, 0, 2, 3, 0]),
        [[Some(1), Some(3), Some(4), Some(0), Some(3), Some(4)], [Some(2), Some(0), None, Some(0), None, None]]
    );
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Grams(u8);

impl Number for Grams {
    const ZERO: Self = Self(0);

    fn checked_add(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    fn checked_sub(self, other: Self) -> Option<Self> {
        self.0.checked_sub(other.0).map(Self)
    }

    fn divided_by(self, count: usize) -> Self {
        Self((usize::from(self.0) / count) as u8)
    }
}

#[test]
fn a_users_number_adds_up_and_never_wraps() {
    matchregex! {
        struct Weighed {
            input: weight: Grams;
            pattern: . .* more;
            predicates: { more = Sum(weight) > Grams(10) };
            output: [Grams; 2] = [Average(weight), Delta(weight)];
        }
    }
    assert_eq!(outputs(Weighed::new(), &[Grams(6), Grams(8), Grams(16)]), [[Grams(10), Grams(10)]]);
    let error = Weighed::new().push_all(&[Grams(200), Grams(200)], drop).unwrap_err();
    assert!(matches!(error, Error::Overflow { aggregator: "Average(weight)", .. }), "{error}");
}

#[cfg(feature = "rust_decimal")]
#[test]
fn decimals_add_up_exactly() {
    use rust_decimal::Decimal;
    matchregex! {
        struct Paid { input: price: Decimal; pattern: . .; output: [Decimal; 3] = [Sum(price), Average(price), Delta(price)]; }
    }
    let cents = |count| Decimal::new(count, 2);
    assert_eq!(outputs(Paid::new(), &[cents(10), cents(20)]), [[cents(30), cents(15), cents(10)]]);
    assert!(matches!(Paid::new().push_all(&[Decimal::MAX; 2], drop), Err(Error::Overflow { .. })));
}

#[test]
fn a_first_step_sees_an_empty_run() {
    matchregex! {
        struct Bins {
            input: size: u8;
            pattern: fits+;
            predicates: { fits = Running(Sum(size)) <= 10 && Count() <= 3 && !(size == 9 && size > Max(fits.size)) };
            matching: greedy;
            output: Vec<u8> = Collect(size);
        }
    }
    assert_eq!(
        outputs(Bins::new(), &[4, 6, 1, 9, 11, 1, 1, 1, 1]),
        [vec![4, 6], vec![1], vec![9], vec![1, 1, 1], vec![1]]
    );
}
