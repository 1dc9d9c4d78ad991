//! What matchers ask of the allocator. The counts are for each thread, so these tests can run side by side.

use allocation_counter::measure;
use matchregex::Plan;
use matchregex::prelude::*;

#[derive(Clone, Copy)]
struct Event<'a> {
    name: &'a str,
    key: u64,
    at: u64,
    kind: u8,
    price: f64,
}

/// Declares a matcher of `Event`s whose matches are their lengths.
macro_rules! matcher {
    ($name:ident { $($clauses:tt)* }) => {
        matchregex! {
            struct $name {
                input: Event<'_> { name: &str, key: u64, at: u64, kind: u8, price: f64 };
                output: usize = Count();
                $($clauses)*
            }
        }
    };
}

trait Matcher: for<'a> Operator<Input<'a> = Event<'a>, Output = usize> {}

impl<M: for<'a> Operator<Input<'a> = Event<'a>, Output = usize>> Matcher for M {}

#[track_caller]
fn assert_steady_state_allocates_nothing(mut matcher: impl Matcher) {
    const ROUND: u64 = 10_000;
    let names: Vec<String> =
        (0..20).map(|index| format!("a name too long to be kept inline, number {index}")).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let event = |at| {
        let key = rng.usize(..names.len());
        Event { name: &names[key], key: key as u64, at, kind: rng.u8(..3), price: rng.f64() }
    };
    let mut events: Vec<Event> = (0..ROUND).map(event).collect();
    let mut round = || {
        let mut matches = 0;
        let (batch, singles) = events.split_at(events.len() / 2);
        matcher.push_all(batch, |_| matches += 1).unwrap();
        singles.iter().for_each(|event| matcher.push(event, |_| matches += 1).unwrap());
        events.iter_mut().for_each(|event| event.at += ROUND);
        assert!(matches > 20);
    };
    (0..6).for_each(|_| round());
    let allocations = measure(round).count_total;
    // A reused buffer may still meet a longer list of runs than it has held so far.
    assert!(allocations <= 5, "{allocations} allocations in {ROUND} events");
}

#[test]
fn an_automaton_allocates_nothing_for_an_event() {
    matcher!(Kinds { partition_by: name; pattern: a b+ c; predicates: { a = kind == 0, b = kind == 1, c = kind == 2 }; });
    assert_eq!(Kinds::explain().plan, Plan::Automaton);
    assert_steady_state_allocates_nothing(Kinds::new());
}

#[test]
fn lanes_allocate_nothing_for_an_event() {
    matcher!(DoubleTop {
        partition_by: name;
        pattern: . rise+ drop+ rise+ drop* deep;
        predicates: {
            rise = price > First(price) && price >= Last(price),
            drop = price >= First(price) && price < Last(price),
            deep = price < First(price) && price < Last(price),
        };
    });
    assert_eq!(DoubleTop::explain().plan, Plan::Lanes);
    assert_steady_state_allocates_nothing(DoubleTop::new());
}

#[test]
fn a_list_allocates_nothing_for_an_event() {
    matcher!(Triples {
        partition_by: name;
        time: at in ms;
        pattern: a ~> b ~> c;
        predicates: { a = kind == 0, b = kind == 1, c = kind == 2 && price > b.price };
        within: 100 ms;
        after_match: no_skip;
    });
    assert_eq!(Triples::explain().plan, Plan::List);
    assert_steady_state_allocates_nothing(Triples::new());
}

#[test]
fn silences_and_compound_keys_allocate_nothing_for_an_event() {
    matcher!(Absence {
        partition_by: name, key;
        time: at in ms;
        pattern: a -> not b for 50 ms;
        predicates: { a = kind == 0, b = kind == 1 && price > Prev(price) };
        after_match: skip_to_next;
    });
    assert_steady_state_allocates_nothing(Absence::new());
}

/// Pushes `count` events, a millisecond apart and each with this key and kind. Returns how many matches they gave.
///
/// The peak of memory must be small, and hardly higher than over the first twentieth of the events.
#[track_caller]
fn assert_flat_memory<M: Matcher>(new: fn() -> M, count: u64, key_and_kind: fn(u64) -> (u64, u8)) -> usize {
    let mut matches = 0;
    let [early, whole] = [count / 20, count].map(|count| {
        matches = 0;
        let run = || {
            let mut matcher = new();
            for at in 0..count {
                let (key, kind) = key_and_kind(at);
                let event = Event { name: "", key, at, kind, price: f64::from(kind) };
                matcher.push(&event, |_| matches += 1).unwrap();
            }
            matcher.finish(|_| matches += 1).unwrap();
        };
        measure(run).bytes_max
    });
    // A hash table may double once more when deletions have left it untidy.
    assert!(whole <= 2 * early && whole < 4 << 20, "{early} bytes at first, {whole} in the end");
    matches
}

#[test]
fn a_million_short_lived_keys_take_flat_memory_in_each_plan() {
    matcher!(ByAutomaton { partition_by: key; pattern: a b; predicates: { a = kind == 0, b = kind == 1 }; });
    matcher!(ByLanes { partition_by: key; pattern: a b* c; predicates: { a = kind == 0, b = price < First(price), c = price > Max(price) }; });
    matcher!(ByList { partition_by: key; pattern: a ~> b* ~> c; predicates: { a = kind == 0, b = Sum(price) > 9.0, c = kind == 1 }; after_match: skip_past_last; });
    let plans = [ByAutomaton::explain().plan, ByLanes::explain().plan, ByList::explain().plan];
    assert_eq!(plans, [Plan::Automaton, Plan::Lanes, Plan::List]);
    // A hundred keys begin, and then they all end.
    let two_events_each = |at: u64| (at / 200 * 100 + at % 100, u8::from(at % 200 >= 100));
    assert_eq!(assert_flat_memory(ByAutomaton::new, 2_000_000, two_events_each), 1_000_000);
    assert_eq!(assert_flat_memory(ByLanes::new, 2_000_000, two_events_each), 1_000_000);
    assert_eq!(assert_flat_memory(ByList::new, 2_000_000, two_events_each), 1_000_000);
}

#[test]
fn ten_million_one_event_keys_take_flat_memory_under_a_window() {
    matcher!(Abandoned {
        partition_by: key;
        time: at in ms;
        pattern: a -> b;
        predicates: { a = kind == 0, b = kind == 1 };
        within: 1 s;
        after_match: no_skip;
    });
    assert_eq!(assert_flat_memory(Abandoned::new, 10_000_000, |at| (at, 0)), 0);
}

#[test]
fn keys_that_fall_silent_take_flat_memory() {
    matcher!(Silent { partition_by: key; time: at in ms; pattern: a -> not a for 1 s; predicates: { a = kind == 0 }; after_match: no_skip; });
    matcher!(Muted { partition_by: key; time: at in ms; pattern: a; predicates: { a = kind == 0 }; after_match: skip_until(not a for 1 s); });
    assert_eq!(assert_flat_memory(Silent::new, 300_000, |at| (at, 0)), 300_000 - 1_001);
    assert_eq!(assert_flat_memory(Muted::new, 300_000, |at| (at, 0)), 300_000);
}

#[test]
fn a_long_session_takes_constant_memory() {
    matcher!(Sessions { partition_by: key; time: at in ms; pattern: .+; matching: greedy; max_gap: 30 min; });
    assert_eq!(assert_flat_memory(Sessions::new, 500_000, |at| (at % 3, 0)), 3);
}

#[test]
fn a_long_repeat_takes_constant_memory() {
    matcher!(Prefix { pattern: a+ b; predicates: { a = kind == 0, b = kind == 1 }; });
    assert_eq!(assert_flat_memory(Prefix::new, 500_000, |at| (0, u8::from(at == 499_999))), 1);
}

#[test]
fn a_heartbeat_under_a_long_silence_takes_constant_memory() {
    matcher!(Heartbeat { partition_by: key; time: at in ms; pattern: a -> not a for 1 d; predicates: { a = kind == 0 }; after_match: no_skip; });
    assert_eq!(assert_flat_memory(Heartbeat::new, 500_000, |at| (at % 3, 0)), 0);
}

#[test]
fn keys_that_finish_long_before_their_window_take_flat_memory() {
    matcher!(Paid { partition_by: key; time: at in ms; pattern: a -> not b for 1 d; predicates: { a = kind == 0, b = kind == 1 }; after_match: no_skip; });
    assert_eq!(assert_flat_memory(Paid::new, 500_000, |at| (at / 2, u8::from(at % 2 == 1))), 0);
}

matcher!(Waiting {
    partition_by: key;
    time: at in ms;
    pattern: a -> b;
    predicates: { a = kind == 0, b = kind == 1 };
    within: 1 h;
    after_match: skip_past_last;
});

/// Starts a run for each of so many keys.
fn open_keys(matcher: &mut Waiting, keys: u64) {
    (0..keys).for_each(|key| matcher.push(&Event { name: "", key, at: 0, kind: 0, price: 0.0 }, drop).unwrap());
}

#[test]
fn a_waiting_key_takes_at_most_64_bytes_and_gives_them_back() {
    let mut matcher = Waiting::new();
    let taken = measure(|| open_keys(&mut matcher, 1_000_000)).bytes_current;
    assert!((8_000_000..=64_000_000).contains(&taken), "{taken}");
    let later = Event { name: "", key: 0, at: 7_200_000, kind: 2, price: 0.0 };
    let freed = -measure(|| (0..5_000).for_each(|_| matcher.push(&later, drop).unwrap())).bytes_current;
    assert!(taken - freed < 10_000, "{freed} of {taken}");
}

#[test]
fn keys_within_the_capacity_take_no_more_memory() {
    let mut matcher = Waiting::new().with_capacity(300_000);
    assert_eq!(measure(|| open_keys(&mut matcher, 300_000)).bytes_current, 0);
    assert_eq!(matcher.stats().runs, 300_000);
}
