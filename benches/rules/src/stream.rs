//! Seeded log events, with messages of about 90 bytes.

use crate::log::Log;
use crate::spec::{COUNT, PROGRAMS, Rule, Test, Text, seed, word};
use fastrand::Rng;

const EVENTS_A_SECOND: u64 = 200;

fn ordinary(rng: &mut Rng) -> Log {
    let ([a, b, c, d, e], user) = ([(); 5].map(|()| word(rng)), format!("user{}", rng.u32(..2000)));
    let (address, number) = (format!("10.{}.{}.{}", rng.u8(..), rng.u8(..), rng.u8(..)), rng.u32(1024..65536));
    let message = match rng.u32(..5) {
        0 => format!("Accepted publickey for {user} from {address} port {number} ssh2: {a} {b} {c}"),
        1 => format!(
            "{address} \"GET /{a}/{b}?{c}={number} HTTP/1.1\" 200 {} \"Mozilla/5.0 (X11; Linux x86_64)\"",
            rng.u16(..)
        ),
        2 => format!("pam_unix({a}:session): {b} {c} for user {user}(uid={number}) by {d} {e}"),
        3 => format!("{user} : TTY=pts/{} ; PWD=/var/{a}/{b} ; COMMAND=/usr/bin/{c} --{d} {e}", rng.u8(..9)),
        _ => format!("level=info msg=\"{a} {b} {c}\" {d}={:016x} {e} took {number}us peer={address}", rng.u64(..)),
    };
    let (host, program) = (format!("host-{:03}", rng.u32(..200)), PROGRAMS[rng.usize(..PROGRAMS.len())].to_owned());
    Log { id: 0, at: 0, host, user, program, code: rng.u32(..1000), message }
}

/// An event that fits the test, with the host and user of `like`.
fn fitting(rng: &mut Rng, test: &Test, like: &Log) -> Log {
    let mut log = Log { host: like.host.clone(), user: like.user.clone(), ..ordinary(rng) };
    log.program = test.program.map_or(log.program, String::from);
    log.code = test.code.unwrap_or(log.code);
    if let Some(Text::Contains(sample) | Text::Regex(_, sample)) = &test.text {
        log.message = format!("{} {sample}", log.message);
    }
    log
}

/// After one event in a hundred come those that one of the rules looks for, or most of them.
pub fn events(count: usize, rules: &[Rule]) -> Vec<Log> {
    let (rng, mut events) = (&mut Rng::with_seed(seed().wrapping_add(1)), Vec::new());
    while events.len() < count {
        let like = ordinary(rng);
        if !rules.is_empty() && rng.u32(..100) == 0 {
            let tests = match &rules[rng.usize(..rules.len())] {
                Rule::Single(test) => vec![test],
                Rule::Count(test) => vec![test; rng.usize(COUNT - 2..=COUNT + 1)],
                Rule::Sequence(first, second) => [first, second][..rng.usize(1..=2)].to_vec(),
            };
            events.extend(tests.into_iter().map(|test| fitting(rng, test, &like)));
        }
        events.push(like);
    }
    // Cloning lays the strings out in the order in which they are read, as a parser would.
    events
        .iter()
        .zip(0..)
        .map(|(log, id)| Log { id, at: 1_700_000_000 + id / EVENTS_A_SECOND, ..log.clone() })
        .collect()
}
