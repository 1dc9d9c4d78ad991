//! Cuts each visitor's page views into sessions, which half an hour without a view ends.
//!
//! `cargo run --example sessions`
//!
//! However long a session is, the matcher keeps only what the output needs.

use matchregex::prelude::*;
use matchregex_examples::program;
use std::process::ExitCode;

matchregex! {
    struct Sessions {
        input: (visitor: u32, second: u64, page: &str);
        partition_by: visitor;
        time: second in s;
        pattern: .+;
        matching: greedy;
        max_gap: 30 min;
        output: struct Session {
            visitor: u32,
            views: usize = Count(),
            seconds: u64 = Delta(second),
            entry: String = First(page),
            exit: String = page,
        };
    }
}

const VIEWS: [(u32, u64, &str); 8] = [
    (1, 0, "/"),
    (1, 45, "/pricing"),
    (2, 300, "/blog"),
    (1, 1_500, "/signup"),
    (2, 2_100, "/docs"),
    (1, 7_200, "/login"),
    (1, 7_230, "/settings"),
    (1, 7_320, "/logout"),
];

fn main() -> ExitCode {
    program::print(report())
}

fn report() -> anyhow::Result<String> {
    let mut report = String::new();
    // The iterator calls `finish`, which releases the sessions that are still open.
    for session in VIEWS.into_iter().matches(Sessions::new()) {
        let Session { visitor, views, seconds, entry, exit } = session?;
        report += &format!("visitor {visitor}: {views} views in {} min, from {entry} to {exit}\n", seconds / 60);
    }
    Ok(report)
}

#[test]
fn a_gap_of_over_half_an_hour_or_the_end_of_input_closes_a_session() {
    let expected = "visitor 1: 3 views in 25 min, from / to /signup\n\
                    visitor 2: 2 views in 30 min, from /blog to /docs\n\
                    visitor 1: 3 views in 2 min, from /login to /logout\n";
    assert_eq!(report().unwrap(), expected);
}
