//! What rules in a set share, and what they keep to themselves.

use super::{advanced, outputs, pushed};
use matchregex::rules::{RuleMatch, RuleSet};
use matchregex::{Error, prelude::*};
use std::cell::Cell;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq)]
pub struct Log<'a> {
    at: u64,
    user: &'a str,
    line: &'a str,
}

fn log(at: u64, user: &'static str, line: &'static str) -> Log<'static> {
    Log { at, user, line }
}

thread_local! {
    static CALLS: Cell<[u32; 2]> = const { Cell::new([0; 2]) };
}

fn counted<T>(index: usize, value: T) -> T {
    let mut calls = CALLS.get();
    calls[index] += 1;
    CALLS.set(calls);
    value
}

mod ssh {
    matchregex::fragment! {
        pub burst(x, n) { pattern: -> step{n}; predicates: { step = x }; }
    }

    matchregex::rules! {
        pub rules {
            predicates: { login = line.starts_with("Accepted") };

            /// Three failures.
            rule Guessing {
                partition_by: user;
                pattern: ssh::burst!(Matches(line, r"^Failed \w+"), 3);
                within: patience;
                after_match: skip_past_last;
                output: #[derive(Debug, PartialEq)] struct Guesses { user: String, first: u64 = First(at) };
            }

            rule Silent {
                partition_by: user;
                pattern: login -> not any for 10 s;
                predicates: { any = true };
                after_match: skip_to_next;
                output: #[derive(Debug, PartialEq)] struct Silence { user: String };
            }
        }
    }
}

matchregex! {
    struct Watch {
        input: Log<'_> { at: u64, user: &str, line: &str };
        time: at in s;
        params: { patience: Duration, admin: String };
        let shouted: String = counted(0, line.to_uppercase());
        output: #[derive(Debug, PartialEq)] enum Seen;

        use ssh::rules;

        rule Broken {
            partition_by: user;
            pattern: guessed -> login;
            predicates: { guessed = Guessing[first > 0] };
            halt: Silent;
            within: 1 min;
            after_match: skip_past_last;
            output: (String, u64, u64) = (user, guessed.first, guessed.at);
        }

        rule Idle { partition_by: user; pattern: idle; predicates: { idle = Silent }; output: u64 = Now(); }

        rule Sudo {
            let command: Option<&str> = Capture(line, r"sudo (\w+)");
            pattern: sudo;
            predicates: { sudo = line.contains("sudo") && counted(1, user != admin) };
            output: String = format!("{shouted} {:?} {}", command, event.at);
        }

        rule Sudoes {
            pattern: -> sudo{2};
            predicates: { sudo = line.contains("sudo") && counted(1, user != admin) && !shouted.is_empty() };
            after_match: skip_past_last;
            output: Vec<String> = Collect(shouted);
        }
    }
}

fn watch() -> Watch {
    Watch::new(Duration::from_secs(30), "root".to_owned())
}

fn seen(events: &[Log<'_>]) -> Vec<Seen> {
    outputs(watch(), events).into_iter().map(|found| found.output).collect()
}

fn guesses(user: &'static str, from: u64) -> Vec<Log<'static>> {
    (from..from + 3).map(|at| log(at, user, "Failed password")).collect()
}

#[test]
fn a_rule_takes_the_matches_of_another_beside_events() {
    let events = [guesses("ann", 1), vec![log(4, "bob", "Accepted"), log(5, "ann", "Accepted")]].concat();
    let guessed = Seen::Guessing(Guesses { user: "ann".into(), first: 1 });
    assert_eq!(seen(&events), [guessed, Seen::Broken(("ann".into(), 1, 3))]);
}

#[test]
fn a_match_that_time_brings_reaches_other_rules_at_its_instant_and_can_halt_them() {
    let mut set = watch();
    let events = [guesses("ann", 1), vec![log(4, "bob", "Accepted")]].concat();
    set.push_all(&events, drop).unwrap();
    assert_eq!(set.next_deadline(), Some(15));
    let rules: Vec<_> = advanced(&mut set, 20).into_iter().map(|found| (found.rule, found.output)).collect();
    assert_eq!(rules, [("Silent", Seen::Silent(Silence { user: "bob".into() })), ("Idle", Seen::Idle(14))]);
}

#[test]
fn a_shared_let_or_test_is_evaluated_once_and_only_for_events_that_need_it() {
    let (mut set, mut found) = (watch(), Vec::new());
    CALLS.set([0; 2]);
    let events = [log(1, "ann", "hello"), log(2, "ann", "sudo ls"), log(3, "ann", "bye"), log(4, "bob", "sudo")];
    set.push_all(&events, |it| found.push(it.output)).unwrap();
    assert_eq!(CALLS.get(), [2, 2]);
    let [first, second] = ["SUDO LS Some(\"ls\") 2", "SUDO None 4"].map(|text| Seen::Sudo(text.into()));
    assert_eq!(found, [first, second, Seen::Sudoes(vec!["SUDO LS".into(), "SUDO".into()])]);
    let counted: Vec<_> = set.counters().map(|(rule, counters)| (rule, counters.events, counters.matches)).collect();
    assert_eq!(counted[4..], [("Sudo", 2, 2), ("Sudoes", 2, 1)]);
    assert_eq!(counted[0], ("Guessing", 0, 0));
}

#[test]
fn a_late_event_is_one_error_and_reaches_no_rule() {
    let mut set = watch();
    pushed(&mut set, &log(9, "ann", "hello"));
    let error = set.push(&log(8, "ann", "sudo"), |_| panic!()).unwrap_err();
    assert!(matches!(error, Error::Late { progress, .. } if progress.consumed == 0 && progress.further_errors == 0));
}

#[test]
fn a_corrupt_first_time_costs_no_rule_its_later_matches() {
    let events = [guesses("eve", 1 << 40)[..1].to_vec(), guesses("ann", 1), guesses("bob", 4)].concat();
    assert_eq!(seen(&events).len(), 2);
}

#[test]
fn a_rule_at_its_limit_is_named_and_stops_no_other() {
    let (mut set, mut rules) = (watch().with_max_runs(1), Vec::new());
    let events = [log(1, "ann", "Failed key"), log(2, "ann", "Failed sudo")];
    let error = set.push_all(&events, |found| rules.push(found.rule)).unwrap_err();
    let Error::InRule { rule, cause, .. } = &error else { panic!("{error}") };
    assert!(matches!(**cause, Error::TooManyRuns { limit: 1, .. }));
    assert_eq!((&**rule, error.consumed(), rules), ("Guessing", 2, vec!["Sudo"]));
    let (_, counters) = set.counters().next().unwrap();
    assert_eq!((counters.live_runs, counters.ended_runs, counters.errors), (1, 1, 1));
}

#[derive(Clone)]
struct Motion {
    at: u32,
    room: u8,
}

#[derive(Clone)]
enum Building {
    Door { at: u32, room: u8, state: String },
    Motion(Motion),
    Heat(u32, u8, f32),
    Ping,
}

#[test]
fn a_set_reads_an_enum_and_converts_each_output() {
    matchregex! {
        struct Guard {
            input: Building {
                Door { at: u32, room: u8, state: String },
                Motion(Motion { at: u32, room: u8 }),
                Heat(at: u32, room: u8, degrees: f32),
            };
            time: at in ms;
            output: f64;

            rule Hot { pattern: hot; predicates: { hot = Heat[degrees > 50.0] }; output: f32 = hot.degrees; }
            rule Forced { pattern: door; predicates: { door = Door[state == "forced"] }; output: u8 = room; }
            rule Entered {
                pattern: forced -> motion;
                predicates: { forced = Forced, motion = Motion[room == forced.output] };
                after_match: skip_past_last;
                output: u32 = at;
            }
        }
    }
    let door = |at, state: &str| Building::Door { at, room: 7, state: state.into() };
    let motion = |at, room| Building::Motion(Motion { at, room });
    let events =
        [door(1, "open"), motion(5, 7), Building::Ping, door(2, "forced"), motion(3, 1), Building::Heat(4, 7, 60.0)];
    let found = outputs(Guard::new().reorder(Duration::from_millis(5)), &events);
    let expected = [("Forced", 7.0), ("Hot", 60.0), ("Entered", 5.0)];
    assert_eq!(found, expected.map(|(rule, output)| RuleMatch { rule, output }));
}

matchregex! {
    struct Pair { input: (at: u64, x: u8); time: at in s; pattern: . .; within: 5 s; output: u8 = Sum(x); }
    struct Zero { input: (at: u64, x: u8); pattern: zero; predicates: { zero = x == 0 }; output: u8 = x; }
}

#[test]
fn rules_join_and_leave_a_running_set_behind_one_reorder() {
    let (mut set, mut found) = (RuleSet::<(u64, u8), u8, u64>::new(), Vec::new());
    let mut note = |it: RuleMatch<u8, std::sync::Arc<str>>| found.push(format!("{} {}", it.rule, it.output));
    set.insert("pair", Pair::new());
    set.insert("zero", Zero::new());
    let mut set = set.reorder(Duration::from_secs(2));
    set.push_all(&[(11, 0), (10, 1), (13, 200), (15, 200)], &mut note).unwrap();
    assert_eq!(set.inner().counters().map(|(_, counters)| counters.live_runs).collect::<Vec<_>>(), [1, 0]);
    assert!(set.inner_mut().remove("zero").is_some());
    set.inner_mut().insert("double", Pair::new().map(|sum| 2 * sum).filter(|sum| *sum < 9));
    set.inner_mut().insert("pair", Zero::new()).expect("the old one");
    set.push_all(&[(30, 0), (31, 2)], &mut note).unwrap();
    set.finish(&mut note).unwrap();
    assert_eq!(found, ["pair 1", "zero 0", "pair 0", "double 4"]);
}
