//! BoboCEP's features: contiguity, history, recent matches, preconditions and haltconditions.

use crate::{letters, outputs, spelling};
use matchregex::prelude::*;

#[test]
fn strict_relaxed_and_nondeterministic_contiguity() {
    let strict = spelling!(a b c d; pattern: a (b | c) d; after_match: no_skip;);
    let relaxed = spelling!(a b c d; pattern: a -> (b | c) -> d; after_match: no_skip;);
    let any = spelling!(a b c d; pattern: a ~> (b | c) -> d; after_match: no_skip;);
    assert_eq!(outputs(strict, &letters("abcbdacd")), [[5, 6, 7]]);
    assert_eq!(outputs(relaxed, &letters("abcbd")), [[0, 1, 4]]);
    let mut found = outputs(any, &letters("abcbd"));
    found.sort();
    assert_eq!(found, [[0, 1, 4], [0, 2, 4], [0, 3, 4]]);
}

#[test]
fn history() {
    #[derive(Clone, Debug, PartialEq)]
    struct Visit {
        door: &'static str,
        is_exit: bool,
    }
    matchregex! {
        struct LeavesByAKnownDoor {
            input: Visit { door: &str, is_exit: bool };
            pattern: -> entry{2} -> exit;
            predicates: { entry = !is_exit, exit = is_exit && Collect(event).iter().any(|visit| visit.door == door) };
            after_match: no_skip;
            output: (Vec<Visit>, Vec<String>) = (Collect(event), Collect(entry.door));
        }
    }
    let visits = [("north", false), ("east", false), ("south", true), ("north", true)]
        .map(|(door, is_exit)| Visit { door, is_exit });
    let history = [0, 1, 3].map(|index| visits[index].clone()).to_vec();
    assert_eq!(outputs(LeavesByAKnownDoor::new(), &visits), [(history, vec!["north".to_owned(), "east".to_owned()])]);
}

#[test]
fn recent_matches_are_the_partitions_last_few_newest_first() {
    matchregex! {
        struct Unseen {
            input: (key: char, n: u8);
            partition_by: key;
            pattern: fresh;
            predicates: { fresh = Recent().iter().all(|seen| seen.n != n) };
            recent: 2;
            output: #[derive(Clone, Debug, PartialEq)] struct Seen {
                n: u8,
                before: Vec<u8> = Recent().iter().map(|seen| seen.n).collect(),
            };
        }
        struct Changes { input: n: u8; pattern: changed; predicates: { changed = Recent() != [n] }; output: u8 = n; }
    }
    let events = [('a', 1), ('a', 2), ('a', 1), ('b', 1), ('a', 3), ('a', 1)];
    let expected = [(1, vec![]), (2, vec![1]), (1, vec![]), (3, vec![2, 1]), (1, vec![3, 2])];
    assert_eq!(outputs(Unseen::new(), &events), expected.map(|(n, before)| Seen { n, before }));
    assert_eq!(outputs(Changes::new(), &[1, 1, 2, 2, 1]), [1, 2, 1]);
}

#[test]
fn preconditions_and_haltconditions_see_every_event_after_the_first() {
    matchregex! {
        struct Guarded {
            input: (letter: char, n: i32);
            pattern: a -> b;
            predicates: { a = letter == 'a', b = letter == 'b' };
            require: n > 0;
            require: n < First(n) + 50;
            halt: letter == 'h';
            halt: n == 13;
            after_match: no_skip;
            output: (i32, i32) = (a.n, b.n);
        }
    }
    assert_eq!(outputs(Guarded::new(), &[('a', 0), ('x', 1), ('b', 2)]), [(0, 2)]);
    for ending in [('x', 0), ('x', 51), ('h', 1), ('x', 13), ('b', 13)] {
        assert_eq!(outputs(Guarded::new(), &[('a', 1), ending, ('b', 2)]), [], "{ending:?}");
    }
}

#[test]
fn another_patterns_match_halts_a_run_when_it_is_fed_back() {
    enum Feed {
        Door { is_open: bool },
        Disarmed,
    }
    matchregex! {
        struct Visit {
            input: Feed { Door { is_open: bool }, Disarmed };
            pattern: opened -> closed;
            predicates: { opened = Door[is_open], closed = Door[!is_open] };
            halt: Disarmed;
            after_match: no_skip;
            output: usize = Count();
        }
    }
    let door = |is_open| Feed::Door { is_open };
    assert_eq!(outputs(Visit::new(), &[door(true), Feed::Disarmed, door(false), door(true), door(false)]), [2]);
}
