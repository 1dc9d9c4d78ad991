//! Every form of `input`, and how attributes read.

use crate::{outputs, pushed};
use matchregex::prelude::*;

#[test]
fn a_struct_needs_no_derive_and_lists_only_what_is_read() {
    struct Job {
        load: u8,
        _handle: std::sync::Mutex<()>,
    }
    matchregex! {
        struct Busy { input: Job { load: u8 }; pattern: busy{2}; predicates: { busy = load > 90 }; output: u8 = Max(load); }
    }
    let jobs = [95, 10, 91, 99].map(|load| Job { load, _handle: std::sync::Mutex::new(()) });
    assert_eq!(outputs(Busy::new(), &jobs), [99]);
}

#[test]
fn a_type_may_come_from_another_crate_or_have_arguments() {
    matchregex! {
        struct Touching {
            input: std::ops::Range<u32> { start: u32, end: u32 };
            pattern: . next;
            predicates: { next = start == Last(end) };
            output: (u32, u32) = (First(start), end);
        }
    }
    assert_eq!(outputs(Touching::new(), &[0..2, 3..5, 5..9]), [(3, 9)]);
}

#[test]
fn a_borrowed_event_need_not_outlive_its_push() {
    struct Line<'a> {
        address: &'a str,
        body: &'a [u8],
        status: u16,
    }
    matchregex! {
        struct Retried {
            input: Line<'_> { address: &str, body: &[u8], status: u16 };
            partition_by: address;
            pattern: failed succeeded;
            predicates: { failed = status >= 500, succeeded = status == 200 && body == First(body) };
            output: #[derive(Debug, PartialEq)] struct Retry { address: String, body: Vec<u8> = First(body) };
        }
    }
    let mut matcher = Retried::new();
    let mut push = |address: &str, body: &str, status| {
        let (address, body) = (address.to_owned(), body.as_bytes().to_vec());
        pushed(&mut matcher, &Line { address: &address, body: &body, status })
    };
    assert_eq!([push("a", "x", 503), push("b", "y", 503), push("b", "z", 200)], [[], [], []]);
    assert_eq!(push("a", "x", 200), [Retry { address: "a".to_owned(), body: b"x".to_vec() }]);
}

#[test]
fn another_borrowed_type_is_read_in_place_or_stored_through_a_let() {
    struct Request<'a> {
        user: Option<&'a str>,
    }
    matchregex! {
        struct Logout {
            input: Request<'_> { user: Option<&str> };
            let name: Option<String> = user.map(str::to_owned);
            pattern: known anonymous;
            predicates: { known = user.is_some(), anonymous = user.is_none() };
            output: Option<String> = First(name);
        }
    }
    let requests = [None, Some("root"), None].map(|user| Request { user });
    assert_eq!(outputs(Logout::new(), &requests), [Some("root".to_owned())]);
}

#[test]
fn tuples_and_plain_values_are_events() {
    matchregex! {
        struct Rooms { input: (room: u32, temp: f64); partition_by: room; pattern: . .; output: f64 = Delta(temp); }
        struct Plain { input: temp: f64; pattern: . up; predicates: { up = temp > Last(temp) }; output: f64 = temp; }
        struct Words { input: word: &str; pattern: . same; predicates: { same = word == Last(word) }; output: String = word; }
    }
    assert_eq!(outputs(Rooms::new(), &[(1, 20.0), (2, 5.0), (1, 21.5)]), [1.5]);
    assert_eq!(outputs(Plain::new(), &[3.0, 2.0, 4.0]), [4.0]);
    assert_eq!(outputs(Words::new(), &["in", "the", "the", "end"]), ["the"]);
}

#[test]
fn private_fields_are_read_through_a_let() {
    use std::time::Duration;
    matchregex! {
        struct Slow {
            input: std::time::Duration;
            let millis: u128 = event.as_millis();
            pattern: slow slow;
            predicates: { slow = millis > 100 };
            output: u128 = Sum(millis);
        }
    }
    assert_eq!(outputs(Slow::new(), &[50, 200, 300].map(Duration::from_millis)), [500]);
}

#[test]
fn an_attribute_reads_like_the_field_itself() {
    #[derive(PartialEq)]
    enum Kind {
        Buy,
        Sell,
    }
    struct Order {
        action: String,
        kind: Kind,
        tags: Vec<String>,
        size: usize,
    }
    fn is_urgent(tags: &[String]) -> bool {
        tags.iter().any(|tag| tag == "urgent")
    }
    matchregex! {
        struct Reads {
            input: Order { action: String, kind: Kind, tags: Vec<String>, size: usize };
            pattern: first second;
            predicates: {
                first = action == "on" && kind == Kind::Buy && tags.len() == 1 && is_urgent(&tags),
                second = matches!(kind, Kind::Sell) && tags.iter().all(|tag| tag.len() > size) && [1].iter().all(|size| *size == 1),
            };
            output: #[derive(Debug, PartialEq)] struct Read {
                action: String,
                tags: Vec<String> = First(tags),
                text: String = format!("{action} {} {size:02}", First(action)),
            };
        }
    }
    let order =
        |action: &str, kind| Order { action: action.to_owned(), kind, tags: vec!["urgent".to_owned()], size: 5 };
    let expected = Read { action: "off".to_owned(), tags: vec!["urgent".to_owned()], text: "off on 05".to_owned() };
    assert_eq!(outputs(Reads::new(), &[order("on", Kind::Buy), order("off", Kind::Sell)]), [expected]);
}

#[derive(Clone, Debug, PartialEq)]
enum Building {
    Temp { room: u32, at: u64, temp: f64 },
    Regulator(Setting),
    Audit { at: u64 },
}

#[derive(Clone, Debug, PartialEq)]
struct Setting {
    room: u32,
    at: u64,
    set: f64,
    on: bool,
}

matchregex! {
    struct Cooled {
        input: Building {
            Temp { room: u32, at: u64, temp: f64 },
            Regulator(Setting { room: u32, at: u64, set: f64, on: bool }),
        };
        partition_by: room;
        time: at in s;
        pattern: switched reading* cool;
        predicates: { switched = Regulator[on], reading = Temp, cool = Temp[temp <= switched.set] };
        within: 1 min;
        output: (u32, u64, f64, Option<f64>, Vec<Building>) = (room, Delta(at), cool.temp, Max(reading.temp), Collect(event));
    }
}

fn cooling() -> Vec<Building> {
    vec![
        Building::Regulator(Setting { room: 7, at: 10, set: 21.0, on: true }),
        Building::Temp { room: 7, at: 20, temp: 24.0 },
        Building::Temp { room: 7, at: 40, temp: 20.5 },
    ]
}

#[test]
fn an_enum_joins_several_streams() {
    assert_eq!(outputs(Cooled::new(), &cooling()), [(7, 30, 20.5, Some(24.0), cooling())]);
}

#[test]
fn an_unlisted_variant_breaks_no_run_and_moves_no_clock() {
    let mut events = cooling();
    events.splice(1..1, [Building::Audit { at: 9_999 }, Building::Audit { at: 0 }]);
    assert_eq!(outputs(Cooled::new(), &events), outputs(Cooled::new(), &cooling()));
}

#[test]
fn variants_may_borrow_and_may_have_no_fields() {
    enum Token<'a> {
        Open,
        Word { text: &'a str },
        Close,
    }
    matchregex! {
        struct Bracketed {
            input: Token<'_> { Open, Word { text: &str }, Close };
            pattern: open word* close;
            predicates: { open = Open, word = Word[!text.is_empty()], close = Close };
            output: Vec<String> = Collect(word.text);
        }
    }
    let tokens =
        [Token::Word { text: "x" }, Token::Open, Token::Word { text: "a" }, Token::Word { text: "b" }, Token::Close];
    assert_eq!(outputs(Bracketed::new(), &tokens), [["a", "b"]]);
}
