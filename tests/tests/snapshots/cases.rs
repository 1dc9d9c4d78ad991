//! The operators whose snapshots are committed. Add to them, but never change one.
#![allow(deprecated, reason = "most leave one of the common predicates unused")]

use crate::stream::{Cents, Digits, Event, Shape, Signal, Subject, subject};
use matchregex::__private::Store;
use matchregex::groups::{ResourceBatch, ResourceGroup};
use matchregex::prelude::*;
use matchregex::temporal::*;
use std::time::{Duration, SystemTime};

pub struct Case {
    pub name: &'static str,
    pub new: fn(Store) -> Box<dyn Subject>,
}

pub fn all() -> impl Iterator<Item = &'static Case> {
    MATCHERS.iter().chain(OTHERS)
}

matchregex::fragment! {
    climb(x) { pattern: rise+; predicates: { rise = x > Last(x) }; }
    twice(x) { pattern: climb!(x) .?; }
}

macro_rules! matchers {
    ($($name:ident [$($predicates:tt)*] { $($clauses:tt)* })*) => {
        $(mod $name {
            use super::*;

            matchregex! {
                pub struct M {
                    input: Event { id: u32, at: i64, key: u8, kind: char, v: i32, x: f64, tag: String, maybe: Option<i32>, shape: Shape };
                    predicates: { a = kind == 'a', b = kind == 'b', c = kind == 'c', $($predicates)* };
                    $($clauses)*
                }
            }
        })*

        const MATCHERS: &[Case] = &[$(Case {
            name: stringify!($name),
            new: |store| subject($name::M::new().__with_store(store), Event::clone),
        }),*];
    };
}

matchers! {
    adjacent [] { partition_by: key; pattern: a b; output: (u32, u32) = (a.id, id); }
    no_key [] { pattern: . . . . .; output: (u32, i32) = (First(id), Sum(v)); }
    text_key [] { partition_by: tag; pattern: a+ b; output: (String, usize) = (tag, Count()); }
    two_part_key [] { partition_by: key, shape; pattern: . .; output: u32 = First(id); }
    optional_key [] { partition_by: maybe?; pattern: a .; output: u32 = a.id; }
    shared_none_key [] { partition_by: maybe | None; pattern: . b; output: u32 = First(id); }
    choice [] { partition_by: key; pattern: (a | b) (b | c) .; output: (Option<u32>, Option<u32>) = (a.id, b.id); }
    counted [] { partition_by: key; pattern: (a | b){2,4} c; output: (usize, usize) = (Count(a), Count(b)); }
    any_order [] { partition_by: key; pattern: -> (a & b & c); after_match: skip_past_last; output: [u32; 3] = [a.id, b.id, c.id]; }
    rising [up = v > Last(v), down = v < Last(v)] { partition_by: key; pattern: . up+ down; output: (i32, i32) = (First(v), Max(v)); }
    fixed_distance [over = v > First(v), like = tag != Last(tag)] { partition_by: key; pattern: . like over; output: (i32, String) = (First(v), like.tag); }
    fixed_average [above = x > Average(x)] { partition_by: key; pattern: . . . above; output: u32 = id; }
    floats [] { partition_by: key; pattern: a .{3}; output: [f64; 5] = [Sum(x), Average(x), Min(x), Max(x), Delta(x)]; }
    wide_sums [] { let big: i128 = i128::from(v - 5) << 120; let wait: Duration = Duration::from_millis(v as u64); partition_by: key; pattern: . . .; output: (i128, Duration) = (Average(big), Sum(wait)); }
    own_number [] { let paid: Cents = Cents(v.into()); partition_by: key; pattern: . . .; output: Cents = Sum(paid); }
    own_fold [] { partition_by: key; pattern: a .{2}; output: String = Fold::<Digits>(v); }
    collected [] { partition_by: key; pattern: a .{2}; output: (Vec<Shape>, Vec<Option<i32>>) = (Collect(shape), Collect(maybe)); }
    whole_events [] { partition_by: key; pattern: c .; output: Vec<u32> = Collect(event).iter().map(|event| event.id).collect(); }
    distinct_values [third = CountDistinct(tag) == 3] { partition_by: key; pattern: a .* third; output: (u32, usize) = (a.id, CountDistinct(x)); }
    offsets [] { partition_by: key; pattern: a .{3}; output: (Option<u32>, Option<String>) = (First(id, 1), Last(tag, 2)); }
    missing_values [] { partition_by: key; pattern: . . .; output: (Option<i32>, Option<i32>, i32) = (First(maybe), Min(maybe), Sum(maybe)); }
    optional_labels [] { partition_by: key; pattern: . a? b? .; output: (Option<i32>, Option<String>) = (Max(a.v), First(b.tag)); }
    nested_options [] { let twice: Option<Option<i32>> = Some(maybe).filter(|_| v > 2); partition_by: key; pattern: . . .; output: Vec<Option<Option<i32>>> = Collect(twice); }
    running [over = Running(Sum(v)) > 20] { partition_by: key; pattern: .* over; output: (u32, u32) = (First(id), id); }
    earlier [same = tag == Prev(tag, 2) || v == Prev(v, 11)] { partition_by: key; pattern: same; output: u32 = id; }
    recent [fresh = Recent().iter().all(|&old| old != v)] { partition_by: key; pattern: fresh; recent: 3; output: i32 = v; }
    numbered [] { partition_by: key; pattern: a (b | c); output: (u64, &'static str) = (MatchNumber(), Label()); }
    label_of_a_dot [] { partition_by: key; pattern: . . a; output: (u32, &'static str) = (First(id), Label()); }
    overflowed_number [] { let paid: Cents = Cents(i64::MAX / 12 * i64::from(v)); partition_by: key; pattern: . . .; output: Cents = Sum(paid); }
    fragments [] { partition_by: key; pattern: . twice!(v) climb!(id) (climb!(x) as late); output: (u32, usize) = (First(id), Count(late.rise)); }
    next [] { partition_by: key; pattern: a -> b -> c; after_match: no_skip; output: [u32; 3] = [a.id, b.id, id]; }
    any [] { partition_by: key; time: at in ms; pattern: a ~> b ~> c; within: 20 ms; after_match: no_skip; output: [u32; 3] = [a.id, b.id, id]; }
    joined [higher = v > a.v] { partition_by: key; pattern: a -> higher; after_match: skip_to_next; output: (u32, u32) = (a.id, id); }
    forbidden [] { partition_by: key; pattern: a (-> not c -> b | ~> c c); after_match: skip_to_next; output: (u32, u32) = (a.id, id); }
    ambiguous [low = v < 6, high = v > 2] { partition_by: key; pattern: a (low | high){3}; after_match: no_skip; output: (u32, usize) = (a.id, Count(low)); }
    merging [other = shape != Last(b.shape) && kind == 'c'] { partition_by: key; pattern: a ~> b+ -> other; after_match: skip_past_last; output: (u32, u32) = (a.id, b.id); }
    within [] { partition_by: key; time: at in ms; pattern: a -> c; within: 15 ms; after_match: skip_past_last; output: (u32, i64) = (a.id, Delta(at)); }
    max_gap [] { partition_by: key; time: at in s; pattern: -> a{3}; max_gap: 14 s; after_match: skip_to_next; output: Vec<u32> = Collect(id); }
    silence [] { partition_by: key; time: at in ms; pattern: a -> not b for 12 ms; after_match: no_skip; output: (u32, i64) = (id, Now()); }
    late_silence [] { partition_by: key; time: at in ms; pattern: a -> b -> not c for 9 ms; after_match: skip_past_last; output: (u32, u32) = (a.id, b.id); }
    two_silences [] { partition_by: key; time: at in ms; pattern: a -> not c for 4 ms -> b -> not a for 6 ms; after_match: skip_to_next; output: (u32, i64) = (a.id, Now()); }
    heartbeat [] { partition_by: key; time: at in ms; pattern: c (-> not c for 16 ms)+; after_match: no_skip; output: (u32, i64) = (id, Now()); }
    guarded [] { partition_by: key; pattern: a -> c; halt: v == First(v); require: Count() < 9; after_match: no_skip; output: (u32, u32) = (a.id, id); }
    when_idle [] { partition_by: key; pattern: a -> c; start: when_idle; after_match: no_skip; output: (u32, u32) = (a.id, id); }
    once [] { partition_by: key; pattern: c ~> c; start: once; after_match: no_skip; output: (u32, u32) = (First(id), id); }
    skip_to_last [] { partition_by: key; pattern: a -> b+ -> c; after_match: skip_to_last(b); output: (u32, u32) = (a.id, id); }
    skip_to_first [] { partition_by: key; pattern: . b* .; matching: greedy; after_match: skip_to_first(b) else skip_past_last; output: (u32, u32) = (First(id), id); }
    skip_until [] { partition_by: key; pattern: a; after_match: skip_until(c); output: u32 = id; }
    skip_until_silent [] { partition_by: key; time: at in ms; pattern: a; after_match: skip_until(not a for 14 ms); output: u32 = id; }
    skip_for [] { partition_by: key; time: at in ms; pattern: b; after_match: skip_for(25 ms); output: u32 = id; }
    greedy [] { partition_by: key; pattern: a+ b*; matching: greedy; output: (u32, u32) = (First(id), id); }
    reluctant [] { partition_by: key; time: at in ms; pattern: a .*? c+; matching: greedy; within: 30 ms; output: (u32, usize) = (a.id, Count()); }
    unmatched [] { partition_by: key; pattern: a b; forward_unmatched: true; output: (bool, u32) = (IsMatch(), First(id)); }
    partial [] { partition_by: key; time: at in ms; pattern: a (-> b | ~> c) c; within: 18 ms; after_match: skip_to_next; forward_partial: true; output: (u32, usize, matchregex::Ending) = (First(id), Count(), Ending()); }
    rows [] { partition_by: key; pattern: a b+ .; rows: each; output: (u32, &'static str, i32) = (id, Label(), Running(Sum(v))); }
    rows_with_gaps [] { partition_by: key; pattern: a -> c; after_match: skip_to_next; rows: each; output: (u32, String, Option<i32>) = (id, tag, Max(maybe)); }
    every_row [] { partition_by: key; pattern: a -> c; after_match: skip_past_last; rows: each; forward_unmatched: true; output: (u32, u64) = (id, MatchNumber()); }
    every_adjacent_row [] { partition_by: key; pattern: a+ b+; matching: greedy; rows: each; forward_unmatched: true; output: (u32, &'static str) = (id, Label()); }
    own_clocks [] { let local: i64 = at.saturating_sub(i64::from(key) * 3); partition_by: key; time: local in ms; clock: per_key; pattern: a -> not b for 10 ms; after_match: no_skip; output: (u32, i64) = (id, Now()); }
    system_time [] { let now: SystemTime = SystemTime::UNIX_EPOCH + Duration::from_secs(at.saturating_add(100).clamp(0, 1 << 32) as u64); partition_by: key; time: now; pattern: a -> not b for 11 s; after_match: no_skip; output: (u32, Duration) = (id, Now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()); }
    corrupt_first_time [] { let wrong: i64 = if id == 0 { 1 << 50 } else { at }; partition_by: key; time: wrong in ms; pattern: a -> not b for 12 ms; after_match: no_skip; output: (u32, i64) = (id, Now()); }
    timed_windows [] { partition_by: key; time: at in ms; pattern: c; output: (usize, i32, f64, usize) = (Over(40 ms, Count(a)), Over(40 ms, Sum(v)), Over(50 ms, Sum(x)), Over(20 ms, CountDistinct(tag))); }
    counting_windows [] { partition_by: key; pattern: c; output: (f64, i32, Option<String>, Vec<u32>) = (Over(9, Average(x)), Over(4, Max(v)), Over(3, First(a.tag)), Over(2, Collect(id))); }
    stored_window [] { let total: i64 = Over(3, Sum(at)); partition_by: key; pattern: a -> c; after_match: skip_past_last; output: (i64, i32) = (a.total, Over(5, Min(v))); }
}

matchregex! {
    struct Variants {
        input: Signal { Start { key: u8, id: u32, name: String }, Other { key: u8, id: u32, v: i32 } };
        partition_by: key;
        pattern: start -> other{2};
        predicates: { start = Start, other = Other[v > 3] };
        after_match: skip_to_next;
        output: (String, u32, i32) = (start.name, start.id, Sum(other.v));
    }

    struct Pairs {
        input: (id: u32, at: i64);
        time: at in ms;
        pattern: . -> .;
        within: 9 ms;
        after_match: skip_past_last;
        output: (u32, u32) = (First(id), id);
    }
}

fn signal(Event { key, id, v, tag, kind, .. }: &Event) -> Signal {
    let (key, id) = (*key, *id);
    if *kind == 'a' { Signal::Start { key, id, name: tag.clone() } } else { Signal::Other { key, id, v: *v } }
}

fn disordered(event: &Event) -> Event {
    Event { at: event.at.saturating_sub((event.v % 5).into()), ..event.clone() }
}

/// A key and an id.
type Item = (u8, u32);

fn key(item: &Item) -> u8 {
    item.0
}

fn lifetime(event: &Event) -> Interval<i64, Item> {
    let item = (event.key, event.id);
    Interval::new(event.at, event.at.saturating_add((2 * event.v).into()), item)
        .unwrap_or(Interval::point(event.at, item))
}

fn sided(event: &Event) -> Interval<i64, Side<Item, Item>> {
    if event.kind == 'b' { lifetime(event).right() } else { lifetime(event).left() }
}

fn batches(_: Store) -> Box<dyn Subject> {
    let group = ResourceGroup::named("snapshots");
    let rules = ["a", "b", "c"].map(|name| group.register(name));
    subject(ResourceBatch::with_timeout(&group, 12), move |event| {
        rules[event.kind as usize - 'a' as usize].result(event.at, event.key, event.id)
    })
}

macro_rules! others {
    ($($name:ident: $new:expr,)*) => {
        const OTHERS: &[Case] = &[$(Case { name: stringify!($name), new: $new }),*];
    };
}

others! {
    variants: |store| subject(Variants::new().__with_store(store), signal),
    reorder: |store| subject(silence::M::new().__with_store(store).reorder(6), disordered),
    reorder_with_ties: |_| subject(within::M::new().reorder(4).ties_by(|event| event.v), disordered),
    reorder_by_key: |store| subject(own_clocks::M::new().__with_store(store).reorder(6), disordered),
    map_and_filter: |_| subject(adjacent::M::new().map(|(a, b)| a ^ b).filter(|id| id % 5 != 0), Event::clone),
    two_matchers: |store| subject(silence::M::new().then(Pairs::new().__with_store(store)), Event::clone),
    matcher_into_lifetimes: |_| {
        let starts = Late::new().map(|(key, at)| Interval::open(at, (key, 0)));
        subject(starts.then(to_signal(key)), Event::clone)
    },
    alter_duration: |_| subject(alter_duration(20).then(distinct()), |event| lifetime(event).map(|item| item.0)),
    distinct: |_| subject(distinct(), |event| lifetime(event).map(|item| item.0)),
    to_signal: |_| subject(to_signal(key).with_max_delay(7), lifetime),
    clip_duration: |_| subject(clip_duration(key, key).with_max_delay(5), sided),
    join: |_| subject(join(key, key), sided),
    left_anti_join: |_| subject(left_anti_join(key, key), sided),
    left_outer_join: |_| subject(left_outer_join(key, key).with_max_delay(6), sided),
    edges: |_| subject(per_side(to_signal(key), to_signal(|item: &Item| item.1 % 2)).then(left_outer_join(key, key)), sided),
    resource_batch: batches,
}

matchregex! {
    /// Its outputs are older than their instants, so they wait for a stage that needs them in order.
    struct Late {
        input: Event { key: u8, at: i64, kind: char };
        partition_by: key;
        time: at in ms;
        pattern: a -> b;
        predicates: { a = kind == 'a', b = kind == 'b' };
        within: 20 ms;
        after_match: skip_past_last;
        output: (u8, i64) = (key, a.at);
    }
}
