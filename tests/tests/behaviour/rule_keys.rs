//! Rules that share a key's look-up.

use super::pushed;
use matchregex::prelude::*;

matchregex! {
    struct Accounts {
        input: (at: u64, user: &str, code: u8);
        time: at in s;
        predicates: { login = code == 0 };
        output: #[derive(Debug, PartialEq)] enum Finding;

        rule Locked {
            pattern: lock;
            predicates: { lock = code == 3 };
            output: #[derive(Debug, PartialEq)] struct Lock { user: String };
        }

        rule Reset {
            partition_by: user;
            pattern: reset -> login;
            predicates: { reset = code == 1 };
            within: 1 h;
            after_match: skip_past_last;
            output: u64 = reset.at;
        }

        rule Next { partition_by: user; pattern: new .; predicates: { new = code == 2 }; within: 1 h; output: u64 = new.at; }

        rule Unlocked {
            partition_by: user;
            pattern: locked -> login;
            predicates: { locked = Locked };
            within: 1 h;
            after_match: skip_past_last;
            output: u64 = locked.at;
        }
    }
}

fn findings(set: &mut Accounts, event: (u64, &str, u8)) -> Vec<Finding> {
    pushed(set, &event).into_iter().map(|found| found.output).collect()
}

/// How many events the rules with state have had.
fn calls(set: &Accounts) -> u64 {
    set.counters().skip(1).map(|(_, counters)| counters.events).sum()
}

#[test]
fn an_event_that_can_only_continue_a_run_reaches_the_rules_that_know_its_key() {
    let mut set = Accounts::new();
    for event in [(0, "zoe", 0), (1, "ann", 1), (2, "bob", 2), (3, "eve", 3)] {
        pushed(&mut set, &event);
    }
    let (mut loaded, mut saved) = (Accounts::new(), Vec::new());
    pushed(&mut loaded, &(0, "zoe", 0));
    set.save(&mut saved).unwrap();
    loaded.load(&saved[..]).unwrap();
    for mut set in [set.clone(), set.with_max_runs(5), loaded] {
        let before = calls(&set);
        let found = ["zoe", "ann", "bob", "eve"].map(|user| findings(&mut set, (4, user, 0)));
        assert_eq!(found, [vec![], vec![Finding::Reset(1)], vec![Finding::Next(2)], vec![Finding::Unlocked(3)]]);
        assert_eq!(calls(&set) - before, 3);
    }
}

#[test]
fn keys_that_come_and_go_lose_no_match_and_are_forgotten() {
    let (mut set, user) = (Accounts::new(), |number: u64| format!("user{number}"));
    for at in 1_000..12_000 {
        pushed(&mut set, &(at, &user(at), 1));
        let expected = Vec::from_iter((at >= 2_000).then(|| Finding::Reset(at - 1_000)));
        assert_eq!(findings(&mut set, (at, &user(at - 1_000), 0)), expected);
    }
    let before = calls(&set);
    (1_000..5_000).for_each(|number| assert_eq!(findings(&mut set, (12_000, &user(number), 0)), []));
    assert!(calls(&set) - before < 2_000, "{}", calls(&set) - before);
}

#[test]
fn a_let_gives_a_key_that_only_some_variants_have() {
    enum Note {
        Seen(u8, u8),
        Ping(u8),
    }
    matchregex! {
        struct Users {
            input: Note { Seen(user: u8, code: u8), Ping(code: u8) };
            let who: Option<u8> = if let Note::Seen(user, _) = event { Some(*user) } else { None };
            predicates: { zero = code == 0, one = code == 1, two = code == 2 };
            output: u8;

            rule One { partition_by: who?; pattern: one -> zero; after_match: skip_past_last; output: u8 = one.code; }
            rule Two { partition_by: who?; pattern: two .; output: u8 = Last(code); }
        }
    }
    let notes =
        [Note::Seen(7, 1), Note::Seen(8, 2), Note::Ping(0), Note::Seen(8, 5), Note::Seen(8, 0), Note::Seen(7, 0)];
    let found = notes.iter().matches(Users::new()).map(|found| found.map(|it| (it.rule, it.output)));
    assert_eq!(found.collect::<Result<Vec<_>, _>>(), Ok(vec![("Two", 5), ("One", 1)]));
}
