//! The seven examples of patterns and sequences in Siddhi's manual, with its events and answers. Then the patterns of
//! the table in `docs/coming-from.md`, with what Siddhi 5.1.7 gave for one event a second.

use crate::{advanced, outputs, spelled, spelling};
use matchregex::prelude::*;

struct Temperature {
    room: u32,
    at: u64,
    temp: f64,
}

fn temperatures<const N: usize>(readings: [(u32, f64); N]) -> Vec<Temperature> {
    (0..).zip(readings).map(|(at, (room, temp))| Temperature { room, at, temp }).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Switch {
    On,
    Off,
}

enum Hotel {
    Temperature(Temperature),
    Regulator { room: u32, at: u64, set: f64, action: Switch },
    RoomKey { room: u32, action: &'static str },
}

fn reading(room: u32, at: u64, temp: f64) -> Hotel {
    Hotel::Temperature(Temperature { room, at, temp })
}

fn regulator(room: u32, set: f64, action: Switch) -> Hotel {
    Hotel::Regulator { room, at: 0, set, action }
}

#[test]
fn simple_pattern() {
    matchregex! {
        struct Increase {
            input: Temperature { room: u32, at: u64, temp: f64 };
            partition_by: room;
            time: at in s;
            pattern: initial -> higher;
            predicates: { initial = true, higher = temp >= initial.temp + 5.0 };
            within: 10 min;
            after_match: no_skip;
            output: (u32, f64, f64) = (room, initial.temp, higher.temp);
        }
    }
    assert_eq!(outputs(Increase::new(), &temperatures([(2, 35.0), (2, 37.0), (2, 40.0)])), [(2, 35.0, 40.0)]);
}

#[test]
fn counting_pattern() {
    matchregex! {
        struct Difference {
            input: Hotel { Temperature(Temperature { room: u32, temp: f64 }), Regulator { room: u32 } };
            partition_by: room;
            pattern: regulated -> measured+ -> regulated;
            predicates: { regulated = Regulator, measured = Temperature };
            after_match: no_skip;
            output: (u32, f64) = (room, First(measured.temp) - Last(measured.temp));
        }
    }
    let events =
        [regulator(2, 25.0, Switch::On), reading(2, 0, 29.0), reading(2, 0, 26.0), regulator(2, 30.0, Switch::On)];
    assert_eq!(outputs(Difference::new(), &events), [(2, 3.0)]);
}

#[test]
fn logical_pattern() {
    matchregex! {
        struct Stop {
            input: Hotel { Regulator { room: u32, action: Switch }, RoomKey { room: u32, action: &str } };
            partition_by: room;
            pattern: on -> (removed | off);
            predicates: {
                on = Regulator[action == Switch::On],
                removed = RoomKey[action == "removed"],
                off = Regulator[action == Switch::Off],
            };
            after_match: no_skip;
            output: (u32, Option<String>, Option<Switch>) = (room, removed.action, off.action);
        }
    }
    let removed = Hotel::RoomKey { room: 5, action: "removed" };
    let events = [regulator(5, 20.0, Switch::On), removed, regulator(5, 20.0, Switch::Off)];
    assert_eq!(outputs(Stop::new(), &events), [(5, Some("removed".to_owned()), None)]);
}

#[test]
fn non_occurrence() {
    matchregex! {
        struct NotCooled {
            input: Hotel {
                Temperature(Temperature { room: u32, at: u64, temp: f64 }),
                Regulator { room: u32, at: u64, set: f64, action: Switch },
            };
            partition_by: room;
            time: at in ms;
            pattern: on -> not cool for 30 s;
            predicates: { on = Regulator[action == Switch::On], cool = Temperature[temp <= on.set] };
            after_match: no_skip;
            output: u32 = room;
        }
    }
    let events =
        [regulator(5, 30.0, Switch::On), regulator(6, 30.0, Switch::On), reading(5, 10, 31.0), reading(6, 20, 30.0)];
    let mut matcher = NotCooled::new();
    matcher.push_all(&events, |_| panic!("too early")).unwrap();
    assert_eq!(advanced(&mut matcher, 30_001), [5]);
}

#[test]
fn simple_sequence() {
    matchregex! {
        struct Peak {
            input: Temperature { at: u64, temp: f64 };
            time: at in s;
            pattern: initial up down;
            predicates: { initial = true, up = temp > initial.temp, down = temp < up.temp };
            within: 10 min;
            after_match: no_skip;
            output: f64 = up.temp;
        }
    }
    assert_eq!(outputs(Peak::new(), &temperatures([(1, 35.0), (1, 40.0), (1, 38.0)])), [40.0]);
}

#[test]
fn sequence_with_count() {
    matchregex! {
        struct Climb {
            input: Temperature { room: u32, temp: f64 };
            partition_by: room;
            pattern: initial up+ down;
            predicates: { initial = true, up = temp >= Last(temp), down = temp < Last(temp) };
            after_match: skip_to_last(down);
            output: (u32, [f64; 3]) = (room, [initial.temp, up.temp, down.temp]);
        }
    }
    let events = temperatures([(20, 29.0), (10, 28.0), (20, 30.0), (20, 32.0), (20, 35.0), (20, 33.0)]);
    assert_eq!(outputs(Climb::new(), &events), [(20, [29.0, 35.0, 33.0])]);
}

#[test]
fn logical_sequence() {
    enum Device {
        Regulator { id: u64 },
        TempSensor { is_active: bool },
        HumiditySensor { is_active: bool },
    }
    matchregex! {
        struct State {
            input: Device { Regulator { id: u64 }, TempSensor { is_active: bool }, HumiditySensor { is_active: bool } };
            pattern: regulator (temp & humidity);
            predicates: { regulator = Regulator, temp = TempSensor, humidity = HumiditySensor };
            after_match: no_skip;
            output: (u64, bool, bool) = (regulator.id, temp.is_active, humidity.is_active);
        }
    }
    let (humidity, temp) = (Device::HumiditySensor { is_active: true }, Device::TempSensor { is_active: false });
    assert_eq!(outputs(State::new(), &[Device::Regulator { id: 2134 }, humidity, temp]), [(2134, false, true)]);
}

#[test]
fn every_decides_which_events_start_a_run() {
    // every a -> b
    let matcher = spelling!(a b; pattern: a -> b; after_match: no_skip;);
    assert_eq!(spelled(&matcher, "bbbbaaabcccc"), "4-7 5-7 6-7");

    // every (a -> b)
    let matcher = spelling!(a b; pattern: a -> b; after_match: no_skip; start: when_idle;);
    assert_eq!(spelled(&matcher, "cabcaxxaabxb"), "1-2 4-9");

    // a -> b
    let matcher = spelling!(a b; pattern: a -> b; after_match: no_skip; start: once;);
    assert_eq!(spelled(&matcher, "cabbcabc"), "1-2");

    // a -> every b
    let matcher = spelling!(a b; pattern: a ~> b; after_match: no_skip; start: once;);
    assert_eq!(spelled(&matcher, "abab"), "0-1 0-3");

    // every a -> every b
    let matcher = spelling!(a b; pattern: a ~> b; after_match: no_skip;);
    assert_eq!(spelled(&matcher, "abab"), "0-1 0-3 2-3");
}

#[test]
fn counts() {
    // every a -> b<2:5>
    let matcher = spelling!(a b; pattern: a -> b{2}; after_match: no_skip;);
    assert_eq!(spelled(&matcher, "abbbbbb"), "0-1-2");

    // every a -> b<2:5> -> c
    let matcher = spelling!(a b c; pattern: a -> b{2,5} -> c; after_match: no_skip;);
    assert_eq!(spelled(&matcher, "abbcabc"), "0-1-2-3");
    assert_eq!(spelled(&matcher, "abbbbbbbc"), "0-1-2-3-4-5-8");
}

#[test]
fn sequences() {
    // every a, b, c
    let matcher = spelling!(a b c; pattern: a b c; after_match: no_skip;);
    assert_eq!(spelled(&matcher, "cabbcabc"), "5-6-7");

    // every e1, e2, c
    let matcher = spelling!(c; pattern: . . c; after_match: no_skip;);
    assert_eq!(spelled(&matcher, "accbbcbccbcc"), "0-1-2 3-4-5 5-6-7 6-7-8 8-9-10 9-10-11");

    // every a, b+, c
    let matcher = spelling!(a b c; pattern: a b+ c; after_match: skip_to_last(c););
    assert_eq!(spelled(&matcher, "cabbcabc"), "1-2-3-4 5-6-7");

    // every e1, b+, c
    let matcher = spelling!(b c; pattern: . b+ c; after_match: skip_to_last(c););
    assert_eq!(spelled(&matcher, "ccbbcbbaaacb"), "1-2-3-4");
    assert_eq!(spelled(&matcher, "cbaaxcbbcbbb"), "5-6-7-8");

    // every a, b*, c
    let matcher = spelling!(a b c; pattern: a b* c; after_match: skip_to_last(c););
    assert_eq!(spelled(&matcher, "acbaaacaabba"), "0-1 5-6");

    // every a, b?, c
    let matcher = spelling!(a b c; pattern: a b? c; after_match: skip_to_last(c););
    assert_eq!(spelled(&matcher, "accabbbcaacb"), "0-1 9-10");

    // a, b+, c
    let matcher = spelling!(b c; pattern: . b+ c; start: once; require: First(letter) == 'a';);
    assert_eq!(spelled(&matcher, "abbcabc"), "0-1-2-3");
    assert_eq!(spelled(&matcher, "cabbcabc"), "");
}

#[test]
fn logic_and_absence() {
    // every a -> b and c
    let matcher = spelling!(a b c; pattern: a -> (b & c); after_match: no_skip;);
    assert_eq!(spelled(&matcher, "accabbbcaacb"), "0-1-4 3-4-7 8-10-11 9-10-11");

    // every a -> b or c
    let matcher = spelling!(a b c; pattern: a -> (b | c); after_match: no_skip;);
    assert_eq!(spelled(&matcher, "accabbbcaacb"), "0-1 3-4 8-10 9-10");

    // every a -> not x and c
    let matcher = spelling!(a c x; pattern: a -> not x -> c; after_match: no_skip;);
    assert_eq!(spelled(&matcher, "cbbaxcabccxb"), "6-8");
}

#[test]
fn spans() {
    // every a -> b within 3 sec
    let matcher = spelling!(a b; pattern: a -> b; after_match: no_skip; time: position in s; within: 3 s;);
    assert_eq!(spelled(&matcher, "aaxcbcbxcbaa"), "1-4");

    // every a -> not x for 3 sec, which is over at its last instant
    let matcher = spelling!(a x; pattern: a -> not x for 2 s; after_match: no_skip; time: position in s;);
    assert_eq!(spelled(&matcher, "abab"), "0");
    assert_eq!(spelled(&matcher, "abxcbabcxbcb"), "5");

    // a -> every not x for 3 sec
    let matcher = spelling!(a x; pattern: a (-> not x for 2999 ms)+; after_match: no_skip; start: once;
        let ms: u64 = position * 1000; time: ms in ms;);
    assert_eq!(spelled(&matcher, "abbbbbb"), "0 0");
    assert_eq!(spelled(&matcher, "cabcaxxaabxb"), "1");
}

#[test]
fn clauses() {
    // partition with (letter of S) begin from every e1 -> e2
    let matcher = spelling!(; pattern: . -> .; after_match: no_skip; partition_by: letter;);
    assert_eq!(spelled(&matcher, "cabbcabc"), "0-4 1-5 2-3 3-6 4-7");

    // every a -> b having b.position - a.position > 1
    let matcher = spelling!(a b; pattern: a -> b; after_match: no_skip;).filter(|found| found[1] - found[0] > 1);
    assert_eq!(spelled(&matcher, "accabbbcaacb"), "0-4 8-11 9-11");

    // every a -> b<2:5> -> c select b[0].position, b[last].position
    matchregex! {
        struct Ends {
            input: (position: u64, letter: char);
            pattern: a -> b{2,5} -> c;
            predicates: { a = letter == 'a', b = letter == 'b', c = letter == 'c' };
            after_match: no_skip;
            output: Vec<u64> = vec![First(b.position), Last(b.position)];
        }
    }
    let matcher = Ends::new();
    assert_eq!(spelled(&matcher, "abbcabc"), "1-2");
    assert_eq!(spelled(&matcher, "abbbbbbbc"), "1-5");
}
