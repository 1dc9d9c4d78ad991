//! A join that takes its blocks a step at a time gives just what a plain list does event by event.

use matchregex::__private::{Joined, Store};
use matchregex::Error;
use matchregex::prelude::*;

#[derive(Clone, Copy)]
struct Event {
    id: u32,
    at: u64,
    kind: u8,
    item: u32,
    next: u32,
}

/// Events of four kinds about so many items. The first `starts` are all of kind 0.
fn events(items: u32, starts: u32) -> Vec<Event> {
    let (mut random, mut at) = (fastrand::Rng::with_seed(items.into()), 0);
    let event = |id| {
        at += random.u64(..3);
        let kind = if id < starts { 0 } else { [0, 0, 0, 1, 1, 1, 2, 2, 2, 3][random.usize(..10)] };
        Event { id, at, kind, item: random.u32(..items), next: random.u32(..items) }
    };
    (0..2 * starts + 2_500).map(event).collect()
}

/// Each output, and each error with the event that it came from.
type Transcript = Vec<Result<[u32; 3], (u32, String)>>;

fn feed(
    mut events: &[Event],
    longest: usize,
    lines: &mut Transcript,
    mut push_all: impl FnMut(&[Event], &mut dyn FnMut([u32; 3])) -> Result<(), Error>,
) {
    while !events.is_empty() {
        let mut done = events.len().min(longest);
        if let Err(error) = push_all(&events[..done], &mut |output| lines.push(Ok(output))) {
            let Error::TooManyRuns { ended, .. } = error else { panic!("{error}") };
            done = error.consumed();
            lines.push(Err((events[done - 1].id, format!("{ended} ended"))));
        }
        events = &events[done..];
    }
}

macro_rules! agrees {
    ($($test:ident { stages: $stages:literal; $($clauses:tt)* })*) => {$(
        #[test]
        fn $test() {
            matchregex! {
                struct Matcher {
                    input: Event { id: u32, at: u64, kind: u8, item: u32, next: u32 };
                    time: at in ms;
                    params: { shift: u32 };
                    $($clauses)*
                }
            }
            assert_eq!(<Matcher as Joined>::STAGES.count_ones(), $stages);
            let transcript = |store, longest, (items, starts, limit)| {
                let (mut matcher, mut lines) = (Matcher::new(0).with_max_runs(limit).__with_store(store), Vec::new());
                for part in events(items, starts).chunks(1_700) {
                    feed(part, longest, &mut lines, |events, emit| matcher.push_all(events, emit));
                    lines.push(Ok([matcher.stats().runs as u32; 3]));
                    matcher.set_params(part[0].id % 3 + 1);
                }
                lines
            };
            for case in [(5, 0, 10_000), (200, 0, 10_000), (1_000, 0, 400)] {
                let expected = transcript(Store::List, 1, case);
                assert!(expected.len() > 10, "{case:?} hardly tests this pattern");
                for (store, longest) in [(Store::Indexed, 300), (Store::Auto, 70), (Store::Auto, usize::MAX)] {
                    assert_eq!(transcript(store, longest, case), expected, "{case:?} on {store:?}, {longest} at a time");
                }
            }
            // This outgrows the cache, and is too much for a plain list.
            let large = (3_000, 12_000, 100_000);
            assert_eq!(transcript(Store::Auto, usize::MAX, large), transcript(Store::Auto, 1, large));
        }
    )*};
}

agrees! {
    a_chain_of_ids {
        stages: 3;
        pattern: a -> b -> c;
        predicates: { a = kind == 0, b = kind == 1 && item == a.next + shift, c = kind == 2 && item == b.next };
        within: 13 s;
        after_match: skip_to_next;
        output: [u32; 3] = [a.id, b.id, id];
    }
    an_event_moves_a_run_once_and_may_start_another {
        stages: 4;
        pattern: a -> b{2} -> not d -> c;
        predicates: { a = kind < 2, b = item == a.item, c = kind == 2 && item == a.item || kind > 0 && next == b.next, d = kind == 3 && item == a.item + shift };
        within: 900 ms;
        after_match: no_skip;
        output: [u32; 3] = [a.id, b.id, Now() as u32];
    }
    a_run_loses_one_way_and_takes_another_past_a_step {
        stages: 4;
        pattern: a (-> not d -> b -> e | -> c) -> f;
        predicates: {
            a = kind == 0, b = kind == 1 && item == a.item, c = kind == 2 && item == a.item, d = kind == 3 && item == a.item,
            e = kind == 2 && next == b.next, f = kind != 0 && item == a.next,
        };
        halt: kind == 3 && id % 500 == shift;
        after_match: skip_to_next;
        output: [u32; 3] = [a.id, Count() as u32, id];
    }
    matches_at_two_steps_leave_no_stages {
        stages: 0;
        pattern: a -> (d | b -> c);
        predicates: { a = kind == 0, b = kind == 1 && item == a.item, c = kind == 2 && item == b.next + shift, d = kind == 3 && item == a.item };
        after_match: skip_to_next;
        output: [u32; 3] = [a.id, Count() as u32, id];
    }
}

#[test]
fn a_join_over_several_streams_takes_each_variant_at_its_stage() {
    enum Shop {
        Order { order: u32 },
        Cancel { order: u32 },
        Pay { order: u32, payment: u32 },
        Ship { payment: u32 },
        Browse,
    }
    matchregex! {
        struct Shipped {
            input: Shop { Order { order: u32 }, Cancel { order: u32 }, Pay { order: u32, payment: u32 }, Ship { payment: u32 } };
            pattern: placed -> not cancel -> paid -> sent;
            predicates: {
                placed = Order,
                cancel = Cancel[order == placed.order],
                paid = Pay[order == placed.order],
                sent = Ship[payment == paid.payment],
            };
            after_match: skip_to_next;
            output: u32 = placed.order;
        }
    }
    assert_eq!(<Shipped as Joined>::STAGES.count_ones(), 3);
    let round = |n: u32| {
        let cancel = if n.is_multiple_of(3) { Shop::Cancel { order: n + 40 } } else { Shop::Browse };
        [Shop::Order { order: n + 50 }, cancel, Shop::Pay { order: n + 30, payment: n + 9 }, Shop::Ship { payment: n }]
    };
    let (events, mut shipped) = (Vec::from_iter((0..500).flat_map(round)), Vec::new());
    Shipped::new().push_all(&events, |order| shipped.push(order)).unwrap();
    assert_eq!(shipped, Vec::from_iter((50..521).filter(|order| (order - 40) % 3 != 0)));
}
