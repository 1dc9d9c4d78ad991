//! Sixteen rules that each wait for a user's next login: with the set's attribute as their key, and with a copy each.

use crate::log::Log;
use crate::{EVENTS, ROUNDS, run_set, stream};

macro_rules! set {
    ($name:ident $key:ident $($rule:ident $code:literal)*) => {
        matchregex::matchregex! {
            struct $name {
                input: Log { id: u64, at: u64, user: String, code: u32, message: String };
                time: at in s;
                output: (u64, u64);
                $(rule $rule {
                    let own: &str = &user;
                    partition_by: $key;
                    pattern: warning -> login;
                    predicates: { warning = code == $code, login = message.starts_with("Accepted") };
                    within: 60 s;
                    after_match: skip_past_last;
                    output: (u64, u64) = ($code, id);
                })*
            }
        }
    };
    ($name:ident by $key:ident) => {
        set!($name $key A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15);
    };
}

set!(Shared by user);
set!(Apart by own);

pub fn run() {
    println!("\n16 rules with one key\nwarnings  matches   shared    apart");
    for (share, codes) in [("1.6%", 1000), ("16%", 100), ("100%", 16)] {
        let events = stream::events(EVENTS, &[]);
        let events: Vec<_> = events.into_iter().map(|log| Log { code: log.code % codes, ..log }).collect();
        let (mut shared, mut apart, mut count) = (f64::MAX, f64::MAX, 0);
        for _ in 0..ROUNDS {
            let (one, other) = (run_set::<Shared>(&events), run_set::<Apart>(&events));
            assert!(one.matches == other.matches, "the two sets differ");
            (shared, apart, count) = (shared.min(one.nanos), apart.min(other.nanos), one.matches.len());
        }
        println!("{share:>8} {count:8} {shared:8.1} {apart:8.1} {:5.1}x", apart / shared);
    }
}
