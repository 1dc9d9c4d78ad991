//! The matcher as a Rust item, and the clauses that shape it: `let`, `params`, `partition_by` and `output`.

use crate::{letters, outputs, pushed, spelling};
use matchregex::prelude::*;
use std::cell::Cell;
use std::rc::Rc;

pub struct Trade {
    symbol: String,
    seq: u64,
    price: f64,
}

matchregex! {
    /// Two peaks, then a fall below the starting price.
    pub struct DoubleTop {
        input: Trade { symbol: String, seq: u64, price: f64 };
        partition_by: symbol;
        pattern: . rise+ drop+ rise+ drop* deep;
        predicates: {
            rise = price > First(price) && price >= Last(price),
            drop = price >= First(price) && price < Last(price),
            deep = price < First(price) && price < Last(price),
        };
        output: #[derive(Debug, PartialEq)] pub struct Alert {
            symbol: String,
            start: u64 = First(seq),
            count: usize = Count(),
            top: f64 = Max(price),
        };
    }
}

fn double_top(symbol: &str) -> Vec<Trade> {
    let trade = |(seq, price)| Trade { symbol: symbol.to_owned(), seq, price };
    (1..).zip([10.0, 14.0, 15.0, 13.0, 16.0, 15.0, 9.0]).map(trade).collect()
}

#[test]
fn a_declared_output_takes_attributes_by_name() {
    let alert = Alert { symbol: "IBM".to_owned(), start: 1, count: 7, top: 16.0 };
    assert_eq!(outputs(DoubleTop::new(), &double_top("IBM")), [alert]);
}

#[test]
fn a_matcher_is_an_ordinary_struct() {
    #[derive(Clone, Debug, Default)]
    struct Desk {
        matcher: DoubleTop,
    }
    let (mut desk, trades) = (Desk::default(), double_top("IBM"));
    desk.matcher.push_all(&trades[..6], |_| panic!("too early")).unwrap();
    assert!(format!("{desk:?}").contains("DoubleTop"));

    let mut copy = desk.clone();
    assert_eq!(pushed(&mut desk.matcher, &trades[6]).len(), 1);
    let elsewhere = std::thread::spawn(move || pushed(&mut copy.matcher, &trades[6]).len());
    assert_eq!(elsewhere.join().unwrap(), 1, "the copy has runs of its own");
}

#[test]
fn params_need_not_be_clone_send_or_debug() {
    struct Threshold(Rc<i32>);
    matchregex! {
        struct Above {
            input: value: i32;
            params: { threshold: Threshold };
            pattern: high;
            predicates: { high = value > *threshold.0 };
            output: i32 = value;
        }
    }
    let mut matcher = Above::new(Threshold(Rc::new(3)));
    assert!(format!("{matcher:?}").contains("Above"));
    assert_eq!([2, 4].map(|value| pushed(&mut matcher, &value)), [vec![], vec![4]]);
}

#[test]
fn one_call_declares_several_matchers_with_clauses_in_any_order() {
    matchregex! {
        struct Pairs { output: i32 = Sum(n); pattern: . .; input: n: i32; }
        struct Each { predicates: {}; input: n: i32; output: i32 = -n; pattern: .; }
    }
    assert_eq!(outputs(Pairs::new(), &[1, 2, 3, 4, 5]), [3, 7]);
    assert_eq!(outputs(Each::new(), &[1, 2]), [-1, -2]);
}

#[test]
fn a_pattern_may_be_a_string() {
    assert_eq!(outputs(spelling!(a b c; pattern: "(a|) b+ c";), &letters("abbcbc")), [vec![0, 1, 2, 3], vec![4, 5]]);
}

#[test]
fn an_output_may_be_an_existing_type() {
    matchregex! {
        struct Ranges { input: n: u32; pattern: . .; output: std::ops::Range<u32> = Min(n)..Max(n); }
        struct Evens { input: n: u32; pattern: .; output: Option<u32> = (n % 2 == 0).then_some(n); }
        struct Unit { input: n: u32; pattern: . . .; output: () = (); }
    }
    assert_eq!(outputs(Ranges::new(), &[7, 2, 3, 4]), [2..7, 3..4]);
    assert_eq!(outputs(Evens::new(), &[1, 2]), [None, Some(2)]);
    assert_eq!(outputs(Unit::new(), &[0; 7]).len(), 2);
}

#[test]
fn params_are_readable_in_every_expression() {
    matchregex! {
        struct Scaled {
            input: raw: i32;
            params: { scale: i32, floor: i32, poison: i32, ceiling: i32, unit: String };
            let value: i32 = raw * scale;
            pattern: high high;
            predicates: { high = value > floor };
            halt: raw == poison;
            require: value < ceiling;
            output: String = format!("{} {unit}", Sum(value));
        }
    }
    let matcher = Scaled::new(10, 15, 5, 80, "kg".to_owned());
    assert_eq!(outputs(matcher, &[1, 2, 3, 2, 5, 1, 2, 9, 4]), ["50 kg", "130 kg"]);
}

#[test]
fn a_let_reads_the_whole_event_and_earlier_lets_and_serves_as_key_and_time() {
    matchregex! {
        struct SameMinute {
            input: Trade { symbol: String, seq: u64 };
            let market: String = symbol.to_lowercase();
            let second: u64 = seq * 20;
            let cents: i64 = (event.price * 100.0) as i64;
            let doubled: i64 = cents * 2;
            partition_by: market;
            time: second in s;
            pattern: . .;
            within: 1 min;
            output: (String, i64) = (market.clone(), Sum(doubled));
        }
    }
    let trade = |(symbol, seq): (&str, u64)| Trade { symbol: symbol.to_owned(), seq, price: 1.5 };
    let trades = [("IBM", 0), ("hp", 1), ("ibm", 3), ("HP", 5)].map(trade);
    assert_eq!(outputs(SameMinute::new(), &trades), [("ibm".to_owned(), 600)]);
}

#[test]
fn a_let_is_evaluated_at_most_once_for_each_event() {
    struct Metered {
        reading: u64,
        reads: Cell<u32>,
    }
    impl Metered {
        fn read(&self) -> u64 {
            self.reads.set(self.reads.get() + 1);
            self.reading
        }
    }
    macro_rules! check {
        ($($clauses:tt)*) => {{
            matchregex! {
                struct Reads { input: Metered; let value: u64 = event.read(); output: u64 = Max(value) + value; $($clauses)* }
            }
            let events: Vec<_> = (0..1_000).map(|index| Metered { reading: index / 4, reads: Cell::new(0) }).collect();
            let assert_read_once = || assert_eq!(events.iter().map(|event| event.reads.take()).max(), Some(1));
            let mut matcher = Reads::new();
            assert!(events.iter().flat_map(|event| pushed(&mut matcher, event)).count() > 0);
            assert_read_once();
            Reads::new().push_all(&events, drop).unwrap();
            assert_read_once();
        }};
    }
    check!(partition_by: value; time: value in s; pattern: a a; predicates: { a = value % 2 == 0 }; within: 5 s;);
    check!(partition_by: value; pattern: . a+ b; predicates: { a = value >= First(value), b = Count() == 4 };);
    check!(time: value in s; pattern: . ~> a; predicates: { a = value > Prev(value) }; within: 3 s; after_match: no_skip;);
}

#[test]
fn partitions_never_affect_each_other() {
    let interleaved: Vec<Trade> = double_top("A").into_iter().zip(double_top("B")).flat_map(<[_; 2]>::from).collect();
    let found: Vec<_> = outputs(DoubleTop::new(), &interleaved).into_iter().map(|a| (a.symbol, a.count)).collect();
    assert_eq!(found, [("A".to_owned(), 7), ("B".to_owned(), 7)]);
}

#[test]
fn a_key_may_have_several_parts_of_any_hashable_type() {
    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    enum Side {
        Buy,
        Sell,
    }
    matchregex! {
        struct Twice {
            input: (venue: &str, desk: &str, side: Side, id: u32);
            partition_by: venue, desk, side;
            pattern: . .;
            output: (u32, u32) = (First(id), id);
        }
    }
    let orders =
        [("ab", "c", Side::Buy, 1), ("a", "bc", Side::Buy, 2), ("ab", "c", Side::Sell, 3), ("ab", "c", Side::Buy, 4)];
    assert_eq!(outputs(Twice::new(), &orders), [(1, 4)]);
}
