//! The temporal operators: worked cases, and seeded streams against an instant-by-instant brute force.

use matchregex::prelude::*;
use matchregex::temporal::*;
use matchregex::{Error, Keyed};
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hasher};
use std::rc::Rc;
use std::time::Duration;

/// A key, and a number that tells the events of one stream apart.
type Item = (u8, usize);
type Sided = Interval<u8, Side<Item, Item>>;
type Call<'a, O, T> = &'a dyn Fn(&mut O, &mut Vec<T>) -> Result<(), Error>;

const SEEDS: u64 = 400;

fn key(item: &Item) -> u8 {
    item.0
}

fn during<P>(start: u8, end: u8, payload: P) -> Interval<u8, P> {
    Interval::new(start, end, payload).unwrap()
}

/// Ties, touching and open lifetimes are all common. Every fourth stream runs into the end of its time type.
fn stream(seed: u64) -> Vec<Sided> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut now: u8 = if seed.is_multiple_of(4) { 220 } else { 0 };
    let (keys, longest) = (random.u8(1..4), random.u8(1..25));
    let event = |number| {
        now = now.saturating_add([0, 0, 1, 1, 2, 7][random.usize(..6)]);
        let item = (random.u8(..keys), number);
        let event = match now.checked_add(random.u8(1..=longest)).filter(|_| random.u8(..15) > 0) {
            Some(end) => during(now, end, item),
            None => Interval::open(now, item),
        };
        if random.bool() { event.left() } else { event.right() }
    };
    (0..seed as usize % 40).map(event).collect()
}

fn split(events: &[Sided]) -> [Vec<Interval<u8, Item>>; 2] {
    let mut sides = [vec![], vec![]];
    for event in events {
        let (Side::Left(item) | Side::Right(item)) = event.payload;
        sides[usize::from(event.payload == Side::Right(item))].push(event.map(|_| item));
    }
    sides
}

/// The payloads that hold at `instant`, sorted.
fn snapshot<P: Clone + Ord>(events: &[Interval<u8, P>], instant: u8) -> Vec<P> {
    let lives = |event: &&Interval<u8, P>| event.start() <= instant && event.end().is_none_or(|end| instant < end);
    sorted(events.iter().filter(lives).map(|event| event.payload.clone()).collect())
}

fn sorted<V: Ord>(mut values: Vec<V>) -> Vec<V> {
    values.sort();
    values
}

/// Runs a stream with the clock stepped between some events, and holds the operator to its floor and its deadline.
fn run<I, P, O>(mut operator: O, events: &[Interval<u8, I>]) -> Vec<Interval<u8, P>>
where
    O: for<'a> Operator<Input<'a> = Interval<u8, I>, Output = Interval<u8, P>, Time = u8>,
{
    let (mut outputs, mut floor, mut now) = (Vec::new(), None, 0);
    let mut call = |operator: &mut O, call: Call<O, O::Output>| {
        let before = outputs.len();
        call(operator, &mut outputs).unwrap();
        assert!(outputs[before..].iter().all(|output| Some(output.start()) >= floor), "an output is below the floor");
        assert!(operator.output_floor() >= floor, "the floor sank");
        floor = operator.output_floor();
        outputs.len() - before
    };
    for (index, event) in events.iter().enumerate() {
        for time in (now..=event.start()).filter(|_| index % 3 == 1) {
            let is_due = operator.next_deadline().is_some_and(|deadline| deadline <= time);
            let emitted = call(&mut operator, &|operator, sink| operator.advance_clock_to(time, sink));
            assert!(is_due || emitted == 0, "an output came before the deadline");
            assert!(operator.next_deadline().is_none_or(|deadline| deadline > time), "a deadline was not met");
        }
        call(&mut operator, &|operator, sink| operator.push_to(event, sink));
        now = event.start();
    }
    call(&mut operator, &|operator, sink| operator.finish_to(sink));
    outputs
}

/// Compares the operator's outputs with `expected(lefts, rights)` at every instant of every stream.
fn check_snapshots<P: Clone + Ord + Debug>(
    outputs: impl Fn(&[Sided]) -> Vec<Interval<u8, P>>,
    expected: impl Fn(&[Item], &[Item]) -> Vec<P>,
) {
    for seed in 0..SEEDS {
        let events = stream(seed);
        let (outputs, [lefts, rights]) = (outputs(&events), split(&events));
        for instant in 0..=u8::MAX {
            let expected = sorted(expected(&snapshot(&lefts, instant), &snapshot(&rights, instant)));
            assert_eq!(snapshot(&outputs, instant), expected, "seed {seed}, at {instant}");
        }
    }
}

fn pairs(lefts: &[Item], rights: &[Item]) -> Vec<(Item, Item)> {
    let partners = |left: Item| rights.iter().filter(move |right| right.0 == left.0).map(move |right| (left, *right));
    lefts.iter().copied().flat_map(partners).collect()
}

fn alone(lefts: &[Item], rights: &[Item]) -> Vec<Item> {
    lefts.iter().copied().filter(|left| rights.iter().all(|right| right.0 != left.0)).collect()
}

/// Walks each left event's lifetime until a right event of its key starts.
fn clipped(lefts: &[Interval<u8, Item>], rights: &[Interval<u8, Item>]) -> Vec<Interval<u8, Item>> {
    let clip = |left: &Interval<u8, Item>| {
        let starts = |instant| rights.iter().any(|right| right.start() == instant && right.payload.0 == left.payload.0);
        let end = (left.start()..=u8::MAX).skip(1).find(|&instant| left.end() == Some(instant) || starts(instant));
        end.map_or(*left, |end| during(left.start(), end, left.payload))
    };
    sorted(lefts.iter().map(clip).collect())
}

fn opened(events: &[Interval<u8, Item>]) -> Vec<Interval<u8, Item>> {
    events.iter().map(|event| Interval::open(event.start(), event.payload)).collect()
}

#[track_caller]
fn assert_same_instants<P: Clone + Ord + Debug>(outputs: &[Interval<u8, P>], expected: &[Interval<u8, P>], seed: u64) {
    for instant in 0..=u8::MAX {
        assert_eq!(snapshot(outputs, instant), snapshot(expected, instant), "seed {seed}, at {instant}");
    }
}

#[test]
fn join_holds_while_both_sides_do() {
    check_snapshots(|events| run(join(key, key), events), pairs);
}

#[test]
fn anti_join_holds_while_only_the_left_does() {
    check_snapshots(|events| run(left_anti_join(key, key), events), alone);
    check_snapshots(|events| run(left_anti_join(key, key).with_max_delay(events.len() as u8 % 4), events), alone);
}

#[test]
fn anti_join_never_splits_a_stretch() {
    for seed in 0..SEEDS {
        let outputs = run(left_anti_join(key, key), &stream(seed));
        let is_continued =
            |a: &Interval<_, _>| outputs.iter().any(|b| a.payload == b.payload && a.end() == Some(b.start()));
        assert!(!outputs.iter().any(is_continued), "seed {seed}");
    }
}

#[test]
fn outer_join_is_the_union() {
    let expected = |lefts: &[Item], rights: &[Item]| {
        let paired = pairs(lefts, rights).into_iter().map(|(left, right)| (left, Some(right)));
        paired.chain(alone(lefts, rights).into_iter().map(|left| (left, None))).collect()
    };
    check_snapshots(|events| run(left_outer_join(key, key), events), expected);
}

#[test]
fn distinct_leaves_one_of_each_payload() {
    let keys = |events: &[Sided]| split(events)[0].iter().map(|event| event.map(|item| item.0)).collect::<Vec<_>>();
    let expected = |lefts: &[Item], _: &[Item]| lefts.iter().map(key).collect::<BTreeSet<_>>().into_iter().collect();
    check_snapshots(|events| run(distinct(), &keys(events)), expected);
}

#[test]
fn clip_ends_at_the_first_later_start() {
    for seed in 0..SEEDS {
        let events = stream(seed);
        let [lefts, rights] = split(&events);
        let expected = clipped(&lefts, &rights);
        assert_eq!(sorted(run(clip_duration(key, key), &events)), expected, "seed {seed}");
        assert_same_instants(&run(clip_duration(key, key).with_max_delay(2), &events), &expected, seed);
    }
}

#[test]
fn a_signal_lasts_until_the_next_of_its_key() {
    for seed in 0..SEEDS {
        let [points, _] = split(&stream(seed));
        let expected = clipped(&opened(&points), &points);
        assert_eq!(sorted(run(to_signal(key), &points)), expected, "seed {seed}");
        assert_same_instants(&run(to_signal(key).with_max_delay(2), &points), &expected, seed);
    }
}

#[test]
fn alter_duration_sets_the_end() {
    for seed in 0..SEEDS {
        let [events, _] = split(&stream(seed));
        let outputs = run(alter_duration(9), &events).into_iter().map(|e| (e.start(), e.end(), e.payload));
        assert!(outputs.eq(events.iter().map(|e| (e.start(), e.start().checked_add(9), e.payload))), "seed {seed}");
        assert_eq!(run(alter_duration(Forever), &events), opened(&events));
    }
}

#[test]
fn each_side_goes_through_its_own_operator() {
    for seed in 0..SEEDS {
        let events = stream(seed);
        let [lefts, rights] = split(&events);
        let [same, signal] = split(&run(per_side(unchanged(), to_signal(key)), &events));
        assert_eq!((same, sorted(signal)), (lefts, clipped(&opened(&rights), &rights)), "seed {seed}");
    }
}

#[test]
fn delayed_outputs_are_never_late_in_a_chain() {
    for seed in 0..SEEDS {
        let events = stream(seed);
        let [lefts, rights] = split(&events);
        let signal = clipped(&opened(&rights), &rights);
        let chain = per_side(unchanged(), to_signal(key).with_max_delay(seed as u8 % 50))
            .then(left_anti_join(key, key))
            .map(|event| event.map(|item| item.0))
            .then(distinct());
        let outputs = run(chain, &events);
        for instant in 0..=u8::MAX {
            let keys: BTreeSet<_> =
                alone(&snapshot(&lefts, instant), &snapshot(&signal, instant)).iter().map(key).collect();
            assert_eq!(snapshot(&outputs, instant), Vec::from_iter(keys), "seed {seed}, at {instant}");
        }
    }
}

#[test]
fn worked_cases() {
    let events = [during(0, 10, 'l').left(), during(3, 5, 'r').right()];
    assert_eq!(run(left_anti_join(|_| (), |_| ()), &events), [during(0, 3, 'l'), during(5, 10, 'l')]);
    assert_eq!(run(join(|_| (), |_| ()), &events), [during(3, 5, ('l', 'r'))]);
    let points = [Interval::point(1, 'a'), Interval::point(1, 'a'), Interval::point(2, 'a')];
    assert_eq!(run(distinct(), &points), [during(1, 2, 'a'), during(2, 3, 'a')]);
}

#[test]
fn time_alone_releases_an_event() {
    let at = Duration::from_secs;
    let mut clip = clip_duration(|_: &char| (), |_: &char| ());
    let (event, mut outputs) = (Interval::new(at(1), at(5), 'a').unwrap(), vec![]);
    clip.push_to(&event.left(), &mut outputs).unwrap();
    assert_eq!((clip.next_deadline(), clip.output_floor()), (Some(at(5)), Some(at(1))));
    clip.advance_clock_to(at(5), &mut outputs).unwrap();
    assert_eq!((outputs, clip.next_deadline(), clip.output_floor()), (vec![event], None, Some(at(5))));
}

#[test]
fn a_max_delay_keeps_an_idle_key_from_holding_the_floor() {
    let mut signal = to_signal(|key: &u64| *key).with_max_delay(10);
    for time in 0..100_u64 {
        signal.push(&Interval::point(time, time.min(1)), drop).unwrap();
        assert!(signal.output_floor() >= Some(time.saturating_sub(10)));
    }
}

#[test]
fn a_refused_event_changes_nothing() {
    fn check<I: Copy, P: PartialEq + Debug, O>(operator: O, payloads: [I; 2])
    where
        O: for<'a> Operator<Input<'a> = Interval<u8, I>, Output = Interval<u8, P>, Time = u8> + Clone,
    {
        let good = [during(5, 20, payloads[0]), during(7, 9, payloads[1])];
        let (mut tried, mut outputs) = (operator.clone(), vec![]);
        let late = tried.push_all_to(&[good[0], during(4, 9, payloads[1])], &mut outputs).unwrap_err();
        assert!(matches!(late, Error::Late { .. }) && late.consumed() == 1, "{late}");
        let jump = tried.push_to(&during(99, 100, payloads[1]), &mut outputs);
        assert!(matches!(jump, Err(Error::TooFarAhead { .. })));
        tried.push_to(&good[1], &mut outputs).and_then(|()| tried.finish_to(&mut outputs)).unwrap();
        assert_eq!(outputs, run(operator, &good));
        assert!(matches!(tried.push(&good[0], drop), Err(Error::Late { .. })), "the clock outlasts `finish`");
    }
    let items = [(0, 0), (0, 1)];
    let sides = [Side::Left(items[0]), Side::Right(items[1])];
    check(alter_duration(3).with_max_jump(50), items);
    check(to_signal(key).with_max_jump(50), items);
    check(distinct().with_max_jump(50), items);
    check(clip_duration(key, key).with_max_jump(50), sides);
    check(join(key, key).with_max_jump(50), sides);
    check(left_anti_join(key, key).with_max_jump(50), sides);
    check(left_outer_join(key, key).with_max_jump(50), sides);
    check(per_side(unchanged(), to_signal(key)).with_max_jump(50), sides);
}

#[test]
fn state_is_freed_as_time_passes() {
    /// Each key is used by one left event and one right event, and holds a share of `token` wherever it is stored.
    type Tracked = (u64, Rc<()>);
    fn check<O>(mut operator: O, outputs: usize)
    where
        O: for<'a> Operator<Input<'a> = Interval<u64, Side<Tracked, Tracked>>, Time = u64>,
    {
        let (token, mut count) = (Rc::new(()), 0);
        for time in 0..60_000 {
            let event = Interval::new(time, time + 10, (time / 2, token.clone())).unwrap();
            operator.push(&if time % 2 == 0 { event.left() } else { event.right() }, |_| count += 1).unwrap();
            assert!(Rc::strong_count(&token) < 20_000);
        }
        while let Some(deadline) = operator.next_deadline() {
            operator.advance_to(deadline, |_| count += 1).unwrap();
        }
        assert_eq!((Rc::strong_count(&token), count), (1, outputs));
    }
    check(clip_duration(Tracked::clone, Tracked::clone), 30_000);
    check(join(Tracked::clone, Tracked::clone), 30_000);
    check(left_anti_join(Tracked::clone, Tracked::clone), 30_000);
    check(left_outer_join(Tracked::clone, Tracked::clone), 60_000);
    check(distinct(), 60_000);
}

#[test]
fn an_event_outlives_the_clearing_of_spent_timers() {
    let (mut clip, mut outputs) = (clip_duration(|key: &u64| *key, |key: &u64| *key), vec![]);
    let lasting = |time, key| Interval::new(time, time + 1_000_000, key).unwrap();
    clip.push_to(&lasting(0, 0).left(), &mut outputs).unwrap();
    for time in 0..5000_u64 {
        clip.push_all(&[lasting(time, 1).right(), lasting(time, 1).left()], drop).unwrap();
    }
    assert_eq!(clip.held(), 2);
    clip.advance_clock_to(2_000_000, &mut outputs).unwrap();
    assert_eq!(outputs, [lasting(0, 0), lasting(4999, 1)]);
}

#[test]
fn both_sides_of_a_key_hash_alike() {
    let operator = left_outer_join(key, |key: &u8| *key);
    let hash = |payload| {
        let mut hasher = DefaultHasher::new();
        operator.hash_key(&during(0, 1, payload), &mut hasher);
        hasher.finish()
    };
    assert_eq!(hash(Side::Left((3, 9))), hash(Side::Right(3)));
    assert_ne!(hash(Side::Left((3, 9))), hash(Side::Right(4)));
}

#[test]
fn lifetimes_are_never_empty() {
    assert!(Interval::new(5, 5, ()).unwrap_err().to_string().contains("[5, 5)"));
    assert!(Interval::new(5, -3, ()).is_err());
    assert_eq!(Interval::point(u64::MAX - 1, ()).end(), Some(u64::MAX));
    assert_eq!(Interval::point(u64::MAX, ()), Interval::open(u64::MAX, ()));
}

#[test]
#[should_panic(expected = "positive duration")]
fn an_empty_duration_is_refused() {
    alter_duration::<i64, ()>(0_i64);
}

/// A signal and a clip pass their lifetimes on as edges. With a `map` after them they cannot, and wait in order.
#[test]
fn edges_give_what_whole_lifetimes_give() {
    macro_rules! check {
        ($first:expr, $($second:expr),+) => {$(
            for seed in 0..SEEDS {
                let events = stream(seed);
                let whole = run($first.map(|lifetime| lifetime).then($second), &events);
                assert_eq!(sorted(run($first.then($second), &events)), sorted(whole), "seed {seed}");
            }
        )+};
    }
    // Coarser than the signal's own key, so that several of its lifetimes meet.
    let parity = |item: &Item| item.0 % 2;
    let signals = || per_side(to_signal(key), to_signal(key));
    check!(signals(), left_outer_join(parity, parity), clip_duration(parity, parity));
    check!(per_side(unchanged(), to_signal(key)), left_outer_join(parity, parity));
    let by_number = |item: Item| if item.1.is_multiple_of(3) { Side::Right(item) } else { Side::Left(item) };
    let clip = || unchanged().map(move |event| event.map(by_number)).then(clip_duration(key, key));
    check!(per_side(clip(), clip()), left_outer_join(parity, parity));
}

#[test]
fn a_quiet_price_holds_up_no_sale() {
    let item = |payload: &(u64, u64)| payload.0;
    let mut chain = per_side(unchanged(), to_signal(item)).then(join(item, item)).with_max_buffered(1);
    chain.push(&Interval::point(0, (7, 250)).right(), drop).unwrap();
    let mut joined = 0;
    for time in 1..120_000_u64 {
        let check = |pair: Interval<u64, _>| {
            joined += 1;
            assert_eq!(pair, Interval::point(joined, ((7, joined), (7, 250))));
        };
        chain.push(&Interval::point(time, (7, time)).left(), check).unwrap();
        assert_eq!(joined, time - 1);
    }
    assert_eq!(chain.next_deadline(), Some(120_000));
    chain.advance_to(120_000, |_| joined += 1).unwrap();
    assert_eq!(joined, 119_999);
}

#[test]
fn a_corrupt_time_costs_no_honest_event() {
    let at = |seconds| Duration::from_secs(seconds);
    let pairs_of = |times: &[u64]| {
        let (mut join, mut pairs) = (join(|_: &u64| (), |_: &u64| ()), Vec::new());
        for (index, &time) in times.iter().enumerate() {
            let event = Interval::new(at(time), at(time + 100), time).unwrap();
            let is_left = time % 120 == 60 || index == 0 && time % 60 != 0;
            join.push(&if is_left { event.left() } else { event.right() }, |pair| pairs.push(pair.payload)).unwrap();
        }
        pairs
    };
    assert_eq!(pairs_of(&[86_400_001, 60, 120, 180]), [(60, 120), (180, 120)]);
    assert_eq!(pairs_of(&[1_800_000_060, 0, 1_800_000_120]), [(1_800_000_060, 1_800_000_120)]);

    let points = [u64::MAX, 60, 120].map(|time| Interval::point(time, ()));
    let signal: Result<Vec<_>, _> = points.iter().matches(to_signal(|()| ())).collect();
    assert_eq!(signal.unwrap(), [points[0], Interval::new(60, 120, ()).unwrap(), Interval::open(120, ())]);
}

#[test]
fn reorder_keeps_an_operators_limit_on_jumps() {
    let points = [0, 1, 9_000, 2].map(|time: u64| Interval::point(time, time));
    let results: Vec<_> = points.iter().matches(distinct().with_max_jump(50).reorder(5)).collect();
    assert!(matches!(results[1], Err(Error::TooFarAhead { .. })), "{results:?}");
    assert!(results.into_iter().flatten().eq([0, 1, 3].map(|index| points[index])));
}

#[test]
fn the_room_of_a_burst_is_given_back() {
    type Event = Interval<u64, Side<u64, u64>>;
    fn check<O: for<'a> Operator<Input<'a> = Event>>(mut operator: O, keys: u64) {
        let held = allocation_counter::measure(|| {
            let side =
                |event: Interval<u64, u64>, number: u64| if number % 8 == 7 { event.right() } else { event.left() };
            operator.push(&Interval::open(0, u64::MAX).left(), drop).unwrap();
            for number in 0..60_000 {
                let event = Interval::new(0, 100 + number % 3, number % keys).unwrap();
                operator.push(&side(event, number % keys), drop).unwrap();
            }
            for time in 1_000..1_005 {
                operator.push(&Interval::new(time, time + 100, time).unwrap().left(), drop).unwrap();
            }
        });
        assert!(held.bytes_current < 50_000, "{} bytes for {keys} keys", held.bytes_current);
    }
    let key = |key: &u64| *key;
    for keys in [1, u64::MAX] {
        check(left_anti_join(key, key), keys);
        check(clip_duration(key, key), keys);
        check(join(key, key), keys);
    }
    check(distinct(), u64::MAX);
    check(clip_duration(key, key).with_max_delay(500).then(alter_duration(1)), u64::MAX);
    check(unchanged().reorder(50), u64::MAX);
}

#[test]
fn a_batch_of_distinct_gives_what_single_events_give() {
    let mut random = fastrand::Rng::with_seed(1);
    let event = |time| Interval::new(time, time + random.u64(1..40), random.u64(..10 + time / 100)).unwrap();
    let mut events: Vec<_> = (10..3_000_u64).map(event).collect();
    events[2_500] = Interval::point(0, 1);
    let (mut operator, mut batched) = (distinct(), Vec::new());
    assert_eq!(operator.push_all_to(&events, &mut batched).unwrap_err().consumed(), 2_500);
    operator.push_all_to(&events[2_501..], &mut batched).unwrap();
    assert!(events.iter().matches(distinct()).flatten().eq(batched));
}
