//! Each row of the manual's table for Sigma.

use super::fired;
use matchregex::prelude::*;

#[derive(Clone, Copy)]
enum Log {
    Process { at: u64, image: &'static str, command: &'static str },
    Network { at: u64, source: &'static str, port: u16, bytes: u32 },
    Login { at: u64, client: &'static str, ok: bool },
}

/// A set with a rule of one step for each condition, whose output is the attribute `at`.
macro_rules! detections {
    ($event:ident $variants:tt; $($rule:ident: $condition:expr,)*) => {{
        matchregex! {
            struct Detections {
                input: $event $variants;
                output: u64;
                $(rule $rule { pattern: a; predicates: { a = $condition }; output: u64 = at; })*
            }
        }
        Detections::new()
    }};
}

#[test]
fn detections() {
    let set = detections! {
        Log { Process { at: u64, image: &str, command: &str }, Login { at: u64 } };
        Value: Process[image == "/bin/sh"],
        List: Process[matches!(image, "nc" | "ncat")],
        Contains: Process[command.contains("curl")],
        Starts: Process[image.starts_with("/bin/")],
        Ends: Process[image.ends_with("sh")],
        AnyCase: Process[Matches(command, "(?i)curl")],
        Wildcard: Process[Matches(command, "(?is)^curl .*-o.$")],
        Filtered: Process[image.ends_with("sh") && !command.contains("curl")],
        OneOf: Process[image.ends_with("sh") || command.contains("curl")],
        AllOf: Process[image.ends_with("sh") && command.contains("curl")],
        Source: Login,
    };
    let process = |at, image, command| Log::Process { at, image, command };
    let events = [
        process(0, "/bin/sh", "ls"),
        process(1, "/usr/bin/bash", "curl x"),
        process(2, "ncat", "CURL\tx"),
        process(3, "/bin/env", "curl x\n-O-"),
        Log::Login { at: 4, client: "a", ok: true },
    ];
    let expected = "AllOf 1; AnyCase 1 2 3; Contains 1 3; Ends 0 1; Filtered 0; List 2; OneOf 0 1 3; Source 4; \
                    Starts 0 3; Value 0; Wildcard 3";
    assert_eq!(fired(set, &events), expected);
}

fn address(log: &Log) -> &'static str {
    match log {
        Log::Network { source: address, .. } | Log::Login { client: address, .. } => address,
        Log::Process { .. } => "",
    }
}

matchregex! {
    struct Correlations {
        input: Log { Network { at: u64, port: u16, bytes: u32 }, Login { at: u64, ok: bool } };
        time: at in min;
        let peer: &str = address(event);
        predicates: { failure = Login[!ok], success = Login[ok], traffic = Network };
        output: #[derive(Debug, PartialEq)] enum Correlation;

        rule EventCount {
            partition_by: peer;
            pattern: -> failure{3};
            within: 1 h;
            after_match: skip_past_last;
            output: #[derive(Debug, PartialEq)] struct Failures { peer: String, last: u64 = at };
        }

        rule Values {
            partition_by: peer;
            let is_busy: bool = Over(1 h, Count(traffic)) >= 3;
            let is_wide: bool = Over(1 h, CountDistinct(traffic.port)) >= 2;
            let is_large: bool = Over(1 h, Sum(traffic.bytes)) >= 100;
            let is_heavy: bool = Over(1 h, Average(traffic.bytes)) >= 40;
            pattern: traffic;
            output: [bool; 4] = [is_busy, is_wide, is_large, is_heavy];
        }

        rule Temporal {
            partition_by: peer;
            pattern: -> (failure & success & traffic);
            within: 1 h;
            after_match: skip_past_last;
            output: u64 = at;
        }

        rule Ordered {
            partition_by: peer;
            pattern: failure -> success -> traffic;
            within: 1 h;
            after_match: skip_past_last;
            output: u64 = at;
        }

        rule Chained {
            partition_by: peer;
            pattern: guessing -> success;
            predicates: { guessing = EventCount };
            within: 1 h;
            after_match: skip_past_last;
            output: u64 = at;
        }
    }
}

fn correlations(events: &[Log]) -> Vec<Correlation> {
    super::outputs(Correlations::new(), events).into_iter().map(|found| found.output).collect()
}

fn login(at: u64, client: &'static str, ok: bool) -> Log {
    Log::Login { at, client, ok }
}

fn traffic(at: u64, port: u16, bytes: u32) -> Log {
    Log::Network { at, source: "a", port, bytes }
}

#[test]
fn a_count_of_events_and_a_correlation_of_that() {
    let failures = [(0, "a"), (30, "a"), (40, "b"), (61, "a"), (70, "a"), (71, "a")].map(|it| login(it.0, it.1, false));
    let found = correlations(&[&failures[..], &[login(72, "b", true), login(73, "a", true)]].concat());
    assert_eq!(found, [Correlation::EventCount(Failures { peer: "a".into(), last: 70 }), Correlation::Chained(73)]);
}

#[test]
fn counts_sums_and_averages_of_values() {
    let found = correlations(&[traffic(0, 22, 60), traffic(1, 22, 40), traffic(2, 80, 5), traffic(62, 80, 5)]);
    let expected = [[false, false, false, true], [false, false, true, true], [true, true, true, false], [false; 4]];
    assert_eq!(found, expected.map(Correlation::Values));
}

#[test]
fn temporal_in_any_order_or_ordered_with_an_alias() {
    let found = |events: &[Log]| {
        Vec::from_iter(correlations(events).into_iter().filter(|it| !matches!(it, Correlation::Values(_))))
    };
    let (failure, success) = (|at| login(at, "a", false), |at| login(at, "a", true));
    assert_eq!(
        found(&[failure(0), success(1), traffic(60, 0, 0)]),
        [Correlation::Temporal(60), Correlation::Ordered(60)]
    );
    assert_eq!(found(&[traffic(0, 0, 0), success(1), success(2), failure(3)]), [Correlation::Temporal(3)]);
    assert_eq!(found(&[failure(0), success(1), traffic(61, 0, 0)]), []);
    assert_eq!(found(&[failure(0), login(1, "b", true), traffic(2, 0, 0)]), []);
}
