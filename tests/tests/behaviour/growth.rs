//! Ten times the events cost about ten times as much, while every run stays open.
//!
//! Nothing is timed. Work shows in the calls to [`tried`], and in what a matcher does with [`Counted`] values.

use allocation_counter::measure;
use matchregex::prelude::*;
use std::cell::Cell;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

thread_local! {
    static WORK: Cell<u64> = const { Cell::new(0) };
}

/// Always true. At the head of a predicate, with something of the run as its argument, it counts the runs tried.
fn tried<T>(_: T) -> bool {
    WORK.set(WORK.get() + 1);
    true
}

/// A number whose every comparison, hash and copy is counted.
#[derive(Debug, Eq)]
struct Counted(u64);

impl Clone for Counted {
    fn clone(&self) -> Self {
        tried(());
        Self(self.0)
    }
}

impl PartialEq for Counted {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl PartialOrd for Counted {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Counted {
    fn cmp(&self, other: &Self) -> Ordering {
        tried(());
        self.0.cmp(&other.0)
    }
}

impl Hash for Counted {
    fn hash<H: Hasher>(&self, state: &mut H) {
        tried(());
        self.0.hash(state);
    }
}

/// `number`, `price`, `text` and `counted` are one value in four types.
struct Event {
    at: u64,
    kind: char,
    number: u64,
    price: f64,
    text: String,
    counted: Counted,
}

/// Each kind with its value, a millisecond apart.
type Stream = Vec<(char, u64)>;

fn rising(kind: char, count: u64) -> Stream {
    (0..count).map(|value| (kind, value)).collect()
}

fn falling(kind: char, count: u64) -> Stream {
    (0..count).rev().map(|value| (kind, value)).collect()
}

/// `count` events of the kind `a`, then one of the kind `b`.
fn many_then_one(count: u64) -> Stream {
    [rising('a', count), vec![('b', count)]].concat()
}

/// Orders, then their payments from the last to the first, then the shipments.
fn orders(count: u64) -> Stream {
    [rising('a', count), falling('b', count), rising('c', count)].concat()
}

#[derive(Debug)]
struct Cost {
    work: u64,
    allocations: u64,
    peak_bytes: u64,
}

trait Matcher: for<'a> Operator<Input<'a> = Event, Output = u64> {}

impl<M: for<'a> Operator<Input<'a> = Event, Output = u64>> Matcher for M {}

fn events(stream: Stream) -> Vec<Event> {
    let event = |((kind, number), at): ((char, u64), u64)| {
        let text = format!("a text too long to be kept inline, number {number}");
        Event { at, kind, number, price: number as f64, text, counted: Counted(number) }
    };
    stream.into_iter().zip(0..).map(event).collect()
}

/// The sum of the outputs, and what they cost.
fn run(mut matcher: impl Matcher, stream: Stream) -> (u64, Cost) {
    let (events, mut sum) = (events(stream), 0);
    WORK.set(0);
    let memory = measure(|| {
        events.iter().for_each(|event| matcher.push(event, |output| sum += output).unwrap());
        matcher.finish(|output| sum += output).unwrap();
    });
    (sum, Cost { work: WORK.get(), allocations: memory.count_total, peak_bytes: memory.bytes_max })
}

#[track_caller]
fn assert_about_tenfold(small: &Cost, large: &Cost) {
    // A logarithm or a doubled buffer can add to the factor of 10; a square makes it 100.
    let grows_slowly = |cost: fn(&Cost) -> u64| cost(large) <= 20 * cost(small).max(50);
    assert!(
        grows_slowly(|cost| cost.work) && grows_slowly(|cost| cost.allocations) && grows_slowly(|cost| cost.peak_bytes),
        "{small:?} grew to {large:?}"
    );
}

/// The outputs for `stream(n)` must add up to `sum(n)`.
#[track_caller]
fn assert_linear<M: Matcher>(new: fn() -> M, stream: fn(u64) -> Stream, sum: fn(u64) -> u64) {
    let [small, large] = [400, 4_000].map(|count| {
        let (found, cost) = run(new(), stream(count));
        assert_eq!(found, sum(count));
        cost
    });
    assert_about_tenfold(&small, &large);
}

macro_rules! matcher {
    ($name:ident { $($clauses:tt)* }) => {
        matchregex! {
            struct $name {
                input: Event { at: u64, kind: char, number: u64, price: f64, text: String, counted: Counted };
                time: at in ms;
                $($clauses)*
            }
        }
    };
}

mod history {
    use super::*;

    #[test]
    fn evidence_under_a_window_is_kept_once() {
        matcher!(Guessed {
            pattern: fail+ success;
            predicates: { fail = kind == 'a', success = kind == 'b' };
            within: 1 h;
            output: u64 = Collect(fail.text).len() as u64;
        });
        assert_linear(Guessed::new, many_then_one, |count| count);
    }

    #[test]
    fn distinct_values_are_kept_once() {
        matcher!(Spraying {
            pattern: -> fail+ -> enough;
            predicates: { fail = kind == 'a', enough = kind == 'b' && CountDistinct(fail.counted) >= 100 };
            within: 1 h;
            after_match: skip_past_last;
            output: u64 = CountDistinct(fail.counted) as u64;
        });
        assert_linear(Spraying::new, many_then_one, |count| count);
    }

    #[test]
    fn evidence_is_shared_by_runs_that_go_on_to_further_steps() {
        matcher!(Exfiltrated {
            pattern: fail+ success -> copy;
            predicates: { fail = kind == 'a', success = kind == 'b', copy = kind == 'c' };
            within: 1 h;
            after_match: skip_past_last;
            output: u64 = { let texts = Collect(text).iter(); texts.count() as u64 };
        });
        assert_linear(Exfiltrated::new, |count| [many_then_one(count), rising('c', 1)].concat(), |count| count + 2);
    }

    #[test]
    fn a_distinct_count_is_tried_on_the_oldest_run_alone() {
        matcher!(Spraying {
            pattern: -> fail+ -> enough;
            predicates: { fail = kind == 'a', enough = CountDistinct(counted) > least };
            params: { least: usize };
            within: std::time::Duration::from_millis(least as u64);
            after_match: skip_past_last;
            output: u64 = 1;
        });
        // The window slides for long over half as many values as it takes, and then fills with new ones.
        let [small, large] = [400, 4_000].map(|count| {
            let sliding = (0..3 * count).map(|value| ('a', value % (count / 2)));
            let stream = sliding.chain((count..2 * count).map(|value| ('a', value))).collect();
            let (found, cost) = run(Spraying::new(count as usize), stream);
            assert_eq!(found, 1);
            cost
        });
        assert_about_tenfold(&small, &large);
    }

    #[test]
    fn copies_that_cannot_be_shared_meet_the_limit_in_bytes() {
        matcher!(Copied {
            pattern: a+ b -> c;
            predicates: { a = kind == 'a' && (number % 2 == 0 || tried(Count()) || at > 1 << 40), b = kind == 'b', c = kind == 'c' };
            within: 1 h;
            after_match: skip_to_next;
            output: u64 = Collect(text).len() as u64;
        });
        matcher!(Replayed {
            pattern: a+ b -> c;
            predicates: { a = kind == 'a', b = kind == 'b', c = kind == 'c' };
            within: 1 h;
            after_match: skip_to_next;
            output: u64 = CountDistinct(text) as u64;
        });
        const LIMIT: usize = 1 << 20;
        fn check(mut matcher: impl Matcher) {
            let (events, mut ended, mut matches) = (events([many_then_one(1_000), rising('c', 1)].concat()), 0, 0);
            let memory = measure(|| {
                for event in &events {
                    match matcher.push(event, |_| matches += 1) {
                        Err(matchregex::Error::TooManyBytes { limit: LIMIT, ended: more, .. }) => ended += more,
                        other => other.unwrap(),
                    }
                }
            });
            assert!(memory.bytes_max < 4 * LIMIT as u64, "{memory:?}");
            assert!(matches > 0 && ended > 0 && matches + ended <= 1_000, "{matches} matches, {ended} ended");
        }
        assert_eq!([Copied::explain().memory, Replayed::explain().memory], [matchregex::Growth::Polynomial; 2]);
        check(Copied::new().with_max_bytes(LIMIT));
        check(Replayed::new().with_max_bytes(LIMIT));
    }

    #[test]
    fn rows_are_kept_once() {
        matcher!(Rows {
            pattern: a+ b;
            predicates: { a = kind == 'a', b = kind == 'b' };
            within: 1 h;
            rows: each;
            output: u64 = u64::from(!text.is_empty());
        });
        assert_linear(Rows::new, many_then_one, |count| count + 1);
    }
}

mod joins {
    use super::*;

    #[test]
    fn each_step_finds_its_run_by_another_value() {
        matcher!(Shipped {
            pattern: order -> pay -> ship;
            predicates: {
                order = kind == 'a',
                pay = kind == 'b' && tried(order.at) && number == order.number,
                ship = kind == 'c' && tried(order.at) && text == pay.text,
            };
            after_match: skip_to_next;
            output: u64 = 1;
        });
        assert_linear(Shipped::new, orders, |count| count);
    }

    #[test]
    fn a_million_orders_are_open_under_default_settings() {
        matchregex! {
            struct Shipped {
                input: (kind: u32, parent: u32, id: u32);
                pattern: order -> pay -> ship;
                predicates: { order = kind == 0, pay = kind == 1 && parent == order.id, ship = kind == 2 && parent == pay.id };
                after_match: skip_to_next;
                output: u32 = order.id;
            }
        }
        let (mut matcher, mut shipped, some) = (Shipped::new(), Vec::new(), (0..1_000_000).step_by(999));
        (0..1_000_000).for_each(|id| matcher.push(&(0, 0, id), drop).unwrap());
        for id in some.clone() {
            matcher.push_all(&[(1, id, !id), (2, !id, 0)], |id| shipped.push(id)).unwrap();
        }
        assert!(shipped.iter().copied().eq(some));
        assert_eq!(matcher.run_count(), 1_000_000 - shipped.len());
    }

    #[test]
    fn a_not_finds_its_run_by_a_value_of_the_users_type() {
        matcher!(Kept {
            pattern: order -> not cancel -> ship;
            predicates: {
                order = kind == 'a',
                cancel = kind == 'b' && number % 2 == 0 && counted == order.counted,
                ship = kind == 'c' && counted == order.counted,
            };
            after_match: no_skip;
            output: u64 = 1;
        });
        assert_linear(Kept::new, orders, |count| count / 2);
    }

    #[test]
    fn a_silence_finds_its_run_by_two_values() {
        matcher!(Unpaid {
            pattern: order -> not pay for 20 s;
            predicates: {
                order = kind == 'a',
                pay = kind == 'b' && tried(order.at) && (number % 7, number / 7) == (order.number % 7, order.number / 7),
            };
            after_match: no_skip;
            output: u64 = 1;
        });
        let half_paid = |count| [rising('a', count), falling('b', count / 2), rising('c', 21_000)].concat();
        assert_linear(Unpaid::new, half_paid, |count| count / 2);
    }

    #[test]
    fn one_event_advances_one_run_and_starts_another() {
        matcher!(Again {
            pattern: . -> same;
            predicates: { same = tried(First(at)) && number == First(number) };
            after_match: skip_to_next;
            output: u64 = 1;
        });
        assert_linear(Again::new, orders, |count| 2 * count);
    }
}

mod thresholds {
    use super::*;

    #[test]
    fn a_falling_price_wakes_no_run_that_waits_for_a_rise() {
        matcher!(Higher {
            pattern: . -> higher;
            predicates: { higher = tried(First(at)) && price > First(price) + 10.0 };
            after_match: skip_to_next;
            output: u64 = 1;
        });
        assert_linear(
            Higher::new,
            |count| [falling('a', count), rising('a', count)].concat(),
            |count| 2 * (count - 11),
        );
    }

    #[test]
    fn a_rising_number_wakes_no_run_that_a_fall_would_end() {
        matcher!(Held {
            pattern: a -> not lower -> b;
            predicates: { a = kind == 'a', lower = tried(a.at) && a.number > number, b = kind == 'b' };
            after_match: no_skip;
            output: u64 = 1;
        });
        assert_linear(Held::new, many_then_one, |count| count);
    }

    #[test]
    fn a_double_top_follows_a_long_rise() {
        matcher!(DoubleTop {
            pattern: . rise+ drop+ rise+ drop* deep;
            predicates: {
                rise = counted > First(counted) && counted >= Last(counted),
                drop = counted >= First(counted) && counted < Last(counted),
                deep = counted < First(counted) && counted < Last(counted),
            };
            output: u64 = Count() as u64;
        });
        let two_peaks = |count| [&rising('a', count)[1..], &[('a', count - 2), ('a', count), ('a', 0)]].concat();
        assert_linear(DoubleTop::new, two_peaks, |count| count + 2);
    }
}

mod moving_together {
    use super::*;

    #[test]
    fn a_repeat_under_a_window_is_stepped_once() {
        matcher!(Prefix {
            pattern: a+ b;
            predicates: { a = kind == 'a', b = kind == 'b' };
            within: 1 h;
            output: u64 = Max(counted).0;
        });
        assert_linear(Prefix::new, many_then_one, |count| count);
    }

    #[test]
    fn an_event_costs_the_same_however_long_a_count_is() {
        macro_rules! cost {
            ($count:literal, $($arrow:tt)?) => {{
                matcher!(Long {
                    pattern: $($arrow)? a{$count};
                    predicates: { a = kind == 'a' };
                    after_match: skip_to_next;
                    output: u64 = Max(counted).0 - Min(counted).0;
                });
                let (sum, cost) = run(Long::new(), rising('a', 10 * $count));
                assert_eq!(sum, (9 * $count + 1) * ($count - 1));
                cost
            }};
        }
        assert_about_tenfold(&cost!(100,), &cost!(1000,));
        assert_about_tenfold(&cost!(100, ->), &cost!(1000, ->));
    }

    #[test]
    fn a_repeat_with_partial_matches_is_stepped_once() {
        matcher!(Partial {
            pattern: a+ b;
            predicates: { a = kind == 'a', b = kind == 'b' };
            forward_partial: true;
            output: u64 = Max(counted).0 - Min(counted).0;
        });
        assert_linear(Partial::new, |count| rising('a', count), |count| count * (count - 1) / 2);
    }
}

mod forks {
    use super::*;

    matcher!(Any {
        pattern: a ~> b ~> c ~> d;
        predicates: { a = kind == 'a', b = kind == 'b' && tried(()), c = kind == 'c' && tried(()), d = kind == 'd' };
        after_match: no_skip;
        output: u64 = a.counted.0 + b.counted.0 + c.counted.0;
    });

    #[test]
    fn choices_that_lead_to_no_match_are_kept_once() {
        assert_linear(Any::new, orders, |_| 0);
    }

    #[test]
    fn a_match_costs_what_it_outputs() {
        // Each `d` has one match, and many an `a` and `b` that came too late for the `c`.
        let stream = |count| {
            [vec![('a', 1), ('b', 2), ('c', 4)], rising('a', count), rising('b', count), rising('d', count)].concat()
        };
        assert_linear(Any::new, stream, |count| 7 * count);
    }

    matcher!(Cut {
        pattern: a -> not x ~> b -> c -> not y ~> d;
        predicates: { a = kind == 'a', b = kind == 'b', c = kind == 'c', d = kind == 'd', x = kind == 'x', y = kind == 'y' };
        after_match: no_skip;
        output: u64 = a.counted.0 + b.counted.0 + c.counted.0;
    });

    #[test]
    fn choices_are_kept_once_beside_a_not_and_a_next() {
        assert_linear(Cut::new, orders, |_| 0);
    }

    #[test]
    fn choices_that_a_not_has_ended_cost_a_match_nothing() {
        let stream = |count| {
            let ended = [('a', 9), ('b', 9), ('x', 0), ('c', 9), ('y', 0)].repeat(count as usize);
            [ended, vec![('a', 1), ('b', 2), ('c', 4)], rising('d', count)].concat()
        };
        assert_linear(|| Cut::new().with_max_runs(10), stream, |count| 7 * count);
    }

    #[test]
    fn the_events_of_one_run_count_as_one_toward_the_limit() {
        let stream = [[('a', 1), ('b', 2), ('x', 0), ('c', 4)].repeat(10), vec![('d', 0)]].concat();
        assert_eq!(run(Cut::new().with_max_runs(11), stream).0, 10 * 7);
    }

    #[test]
    fn a_record_counts_once_toward_the_limit() {
        let (mut matcher, mut matches) = (Any::new().with_max_runs(60), 0);
        let events = events([orders(20), vec![('d', 0), ('c', 0), ('d', 0)]].concat());
        matcher.push_all(&events[..61], |_| matches += 1).unwrap();
        assert_eq!(std::mem::take(&mut matches), 20 * 20 * 20);
        let error = matcher.push(&events[61], drop).unwrap_err();
        assert!(matches!(error, matchregex::Error::TooManyRuns { limit: 60, ended: 1, .. }), "{error:?}");
        matcher.push(&events[62], |_| matches += 1).unwrap();
        assert_eq!(matches, 19 * 20 * 21);
    }

    #[test]
    fn a_snapshot_holds_each_choice_once() {
        matcher!(Saved {
            pattern: a ~> b ~> c ~> d;
            predicates: { a = kind == 'a', b = kind == 'b', c = kind == 'c', d = kind == 'd' };
            after_match: no_skip;
            output: u64 = Sum(number);
        });
        let (mut matcher, mut snapshot) = (Saved::new(), Vec::new());
        matcher.push_all(&events(orders(1_000)), drop).unwrap();
        matcher.save(&mut snapshot).unwrap();
        assert!(snapshot.len() < 3_000 * 30, "{} bytes", snapshot.len());
    }
}

mod windows {
    use super::*;

    #[test]
    fn an_event_costs_the_same_however_full_its_window_is() {
        matcher!(Velocity {
            pattern: a;
            predicates: { a = Over(1 h, Max(counted)) >= counted && Over(100000, Min(counted)) <= counted };
            output: u64 = Over(1 h, CountDistinct(counted)) as u64;
        });
        assert_linear(Velocity::new, |count| falling('a', count), |count| count * (count + 1) / 2);
    }
}
