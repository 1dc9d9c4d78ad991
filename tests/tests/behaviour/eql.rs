//! Each row of the manual's table for Elastic's EQL.

use super::{fired, outputs, spelled, spelling};
use matchregex::prelude::*;

enum Event {
    Process { at: u64, name: &'static str, pid: u32, parent_pid: u32 },
    File { at: u64, name: &'static str },
}

fn process(at: u64, name: &'static str, pid: u32, parent_pid: u32) -> Event {
    Event::Process { at, name, pid, parent_pid }
}

#[test]
fn conditions_and_a_join_of_two_fields() {
    matchregex! {
        struct Queries {
            input: Event { Process { at: u64, name: &str, pid: u32, parent_pid: u32 }, File { at: u64, name: &str } };
            output: u64;

            rule Where { pattern: a; predicates: { a = Process[name == "sh"] }; output: u64 = at; }
            rule Like { pattern: a; predicates: { a = Matches(name, "(?s)^.*sh$") }; output: u64 = at; }
            rule Colon { pattern: a; predicates: { a = Matches(name, "(?i)^sh$") }; output: u64 = at; }
            rule In { pattern: a; predicates: { a = matches!(name, "bash" | "shred") }; output: u64 = at; }
            rule Child {
                pattern: a -> b;
                predicates: { a = Process[name == "sh"], b = Process[parent_pid == a.pid] };
                after_match: skip_to_next;
                output: u64 = at;
            }
        }
    }
    let file = Event::File { at: 2, name: "sh" };
    let events = [process(0, "sh", 7, 1), process(1, "sh", 8, 1), file, process(3, "bash", 9, 8)];
    let events = Vec::from_iter(events.into_iter().chain([process(4, "SH", 10, 1), process(5, "shred", 11, 7)]));
    assert_eq!(fired(Queries::new(), &events), "Child 3 5; Colon 0 1 2 4; In 3 5; Like 0 1 2 3; Where 0 1");
}

#[test]
fn a_sequence_by_host_with_maxspan_and_until() {
    matchregex! {
        struct Sequence {
            input: (at: u64, host: u8, letter: char);
            partition_by: host;
            time: at in min;
            pattern: a -> b;
            predicates: { a = letter == 'a', b = letter == 'b' };
            within: 1 h;
            halt: letter == 'x';
            after_match: skip_past_last;
            output: Vec<u64> = Collect(at);
        }
    }
    let found = |events: &[_]| outputs(Sequence::new(), events);
    assert_eq!(found(&[(0, 0, 'a'), (1, 0, 'a'), (2, 1, 'b'), (3, 1, 'x'), (60, 0, 'b'), (60, 0, 'b')]), [[0, 60]]);
    assert!(found(&[(0, 0, 'a'), (61, 0, 'b'), (62, 0, 'a'), (63, 0, 'x'), (64, 0, 'b')]).is_empty());
}

#[test]
fn runs_samples_and_the_newest_attempt() {
    let runs = spelling!(a; pattern: -> a{3}; after_match: skip_past_last;);
    assert_eq!(spelled(&runs, "a.aa.aa"), "0-2-3");
    let sample = spelling!(a b; pattern: -> (a & b); after_match: skip_past_last;);
    assert_eq!(spelled(&sample, "b.aa.b"), "0-2 3-5");
    let newest = spelling!(a b; pattern: a -> not a -> b; after_match: skip_past_last;);
    assert_eq!(spelled(&newest, "aab"), "1-2");
}

#[test]
fn missing_events_between_after_and_before() {
    let between = spelling!(a b x; pattern: a -> not x -> b; after_match: skip_past_last;);
    assert_eq!(spelled(&between, "axba.b"), "3-5");
    let after = spelling!(a x; time: position in h; pattern: a -> not x for 1 h; after_match: skip_past_last;);
    assert_eq!(spelled(&after, "axa.x"), "2");
    matchregex! {
        struct Before {
            input: (at: u64, letter: char);
            time: at in h;
            pattern: a;
            predicates: { x = letter == 'x', a = letter == 'a' && Over(1 h, Count(x)) == 0 };
            output: Vec<u64> = Collect(at);
        }
    }
    assert_eq!(spelled(&Before::new(), "xax.a"), "4");
}
