//! `push_columns` takes a slice for each attribute.

use matchregex::Error;
use matchregex::prelude::*;

struct Quote<'a> {
    symbol: &'a str,
    at: u64,
    price: Option<f64>,
}

matchregex! {
    struct Rise {
        input: Quote<'_> { symbol: &str, at: u64, price: Option<f64> };
        let ms: u64 = at * 1000;
        partition_by: symbol;
        time: ms in ms;
        pattern: . up;
        predicates: { up = price > Last(price) };
        output: (String, u64) = (symbol.to_owned(), at);
    }
}

#[test]
fn a_borrowed_attribute_takes_owned_or_borrowed_values() {
    let (symbols, times) = (["a", "b", "a", "b"], vec![1, 2, 3, 4]);
    let (owned, prices) = (symbols.map(str::to_owned), [Some(1.0), None, Some(2.0), Some(3.0)]);
    let mut rises = Vec::new();
    Rise::new().push_columns((&symbols, &times, &prices), |rise| rises.push(rise)).unwrap();
    Rise::new().push_columns((&owned, &times, &prices), |rise| rises.push(rise)).unwrap();
    assert_eq!(rises, [("a".to_owned(), 3), ("a".to_owned(), 3)]);
}

#[test]
fn columns_of_different_lengths_are_refused_whole() {
    let error = Rise::new().push_columns((&["a", "a"], &[1, 2], &[Some(1.0)]), |_| panic!()).unwrap_err();
    assert_eq!(error.to_string(), "the column `price` has 1 rows, but `symbol` has 2");
    assert_eq!(error.consumed(), 0);
}

#[test]
fn a_leap_in_time_is_judged_by_the_rows_that_follow() {
    const YEAR: u64 = 365 * 86_400;
    let push = |times: &[u64]| Rise::new().push_columns((&["a"; 6], times, &[None; 6]), drop);
    assert_eq!(push(&[1, 2, 3, YEAR, YEAR + 1, YEAR + 2]), Ok(()));
    let error = push(&[1, 2, 3, YEAR, 4, 5]).unwrap_err();
    assert!(matches!(error, Error::TooFarAhead { .. }) && error.consumed() == 3, "{error:?}");
}
