//! An indexed partition gives just what a plain list does, on streams that keep hundreds of runs open.

use matchregex::__private::Store;
use matchregex::prelude::*;
use std::borrow::Cow;

/// Equal whatever the case, and with no `Hash`.
#[derive(Clone, Debug)]
struct Name(String);

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

/// Sets, of which neither need include the other.
#[derive(Clone, Debug, PartialEq)]
struct Flags(u8);

impl PartialOrd for Flags {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        [self.0, other.0].contains(&(self.0 & other.0)).then(|| self.0.cmp(&other.0))
    }
}

struct Event {
    id: u32,
    at: u64,
    kind: char,
    n: i32,
    x: f64,
    maybe: Option<i32>,
    text: String,
    cow: Cow<'static, str>,
    name: Name,
    flags: Flags,
}

/// Spells in which one kind prevails, so that runs pile up and drain away.
fn events(seed: u64) -> Vec<Event> {
    let (mut random, mut at, mut usual) = (fastrand::Rng::with_seed(seed), 0, 'a');
    let event = |id| {
        if random.u8(..90) == 0 {
            usual = random.choice("aaabc".chars().collect::<Vec<_>>()).unwrap();
        }
        at += [0, 1, 1, 2][random.usize(..4)] + 70 * u64::from(random.u16(..500) == 0);
        let kind = if random.u8(..[4, 60][seed as usize % 2]) == 0 { random.char('a'..='d') } else { usual };
        let n = random.i32(-20..20);
        let x = [f64::NAN, 0.0, -0.0].get(random.usize(..200)).copied().unwrap_or(f64::from(n + id as i32 / 8) / 3.0);
        let (text, name) = (format!("t{n}"), Name(format!("{}{n}", ['n', 'N'][random.usize(..2)])));
        let (maybe, flags) = (random.bool().then_some(n), Flags(random.u8(..)));
        Event { id, at, kind, n, x, maybe, cow: text.clone().into(), text, name, flags }
    };
    (0..1_000).map(event).collect()
}

macro_rules! agrees {
    ($($test:ident { output: $output:expr; $($clauses:tt)* })*) => {$(
        #[test]
        fn $test() {
            matchregex! {
                struct Matcher {
                    input: Event {
                        id: u32, at: u64, kind: char, n: i32, x: f64, maybe: Option<i32>, text: String,
                        cow: Cow<'static, str>, name: Name, flags: Flags,
                    };
                    time: at in ms;
                    params: { margin: i32 };
                    output: String = format!("{:?}", $output);
                    $($clauses)*
                }
            }
            let transcript = |store, (seed, limit)| {
                let (mut matcher, mut lines) = (Matcher::new(3).with_max_runs(limit).__with_store(store), Vec::new());
                for event in events(seed) {
                    let result = matcher.push(&event, |output| lines.push(output));
                    lines.extend(result.err().map(|error| format!("{}: {error}", event.id)));
                    if event.id % 300 == 299 {
                        matcher.set_params(-(event.id as i32) / 100);
                    }
                }
                matcher.finish(|output| lines.push(output)).unwrap();
                lines
            };
            let mut lines = 0;
            for case in [(0, 100_000), (1, 100_000), (2, 50), (3, 50)] {
                let expected = transcript(Store::List, case);
                assert_eq!(transcript(Store::Indexed, case), expected, "{case:?}");
                assert_eq!(transcript(Store::Auto, case), expected, "{case:?}");
                lines += expected.len();
            }
            assert!(lines > 10, "the streams hardly test this pattern");
        }
    )*};
}

agrees! {
    joins_on_text_floats_and_options {
        output: (a.id, b.id, id);
        pattern: a -> b -> not d -> c;
        predicates: {
            a = kind == 'a',
            b = kind == 'b' && (cow == a.text || x == a.x),
            c = kind != 'b' && n + margin == b.n - margin,
            d = maybe == a.maybe,
        };
        after_match: skip_to_next;
    }
    a_join_whose_matches_end_every_run {
        output: (a.id, Count(b), Collect(text));
        pattern: a -> b{2} -> not d -> c;
        predicates: {
            a = kind == 'a',
            b = kind != 'd' && n == a.n + margin,
            c = kind == 'c' && x == b.x || n == 19 && Sum(n) < -30,
            d = kind == 'd',
        };
        after_match: skip_past_last;
    }
    a_join_ends_in_a_silence {
        output: (a.id, b.id, Now());
        pattern: a -> b -> not c for 30 ms;
        predicates: { a = kind == 'a', b = kind != 'c' && text == a.text, c = n == b.n + margin };
        within: 150 ms;
        after_match: no_skip;
    }
    types_without_a_hash_or_an_order {
        output: (a.id, id);
        pattern: a -> not c -> b;
        predicates: { a = kind == 'a', b = kind == 'b' && name == a.name, c = kind == 'c' && flags > a.flags };
        max_gap: 150 ms;
        after_match: no_skip;
    }
    a_side_that_can_panic_is_left_to_the_predicate {
        output: (a.id, id);
        pattern: a -> b;
        predicates: { a = kind == 'a', b = kind == 'b' && a.n != 0 && n != 0 && 60 / n == 60 / a.n };
        within: 200 ms;
        after_match: skip_to_first(b);
    }
    thresholds_with_nan {
        output: (First(id), id, Ending());
        pattern: a -> b -> c;
        predicates: { a = kind == 'a', b = kind == 'b' && a.n + margin <= n, c = kind == 'c' && x < b.x };
        require: x > First(x) - 25.0;
        within: 300 ms;
        forward_partial: true;
        after_match: skip_to_next;
    }
    a_repeat_joins_its_aggregates {
        output: (First(id), Count(), Sum(n), Min(x), Max(a.text), Last(a.maybe), Max(maybe), Label(), Ending());
        pattern: a+ b+ c;
        predicates: { a = kind == 'a', b = kind == 'b', c = kind != 'a' && kind != 'b' };
        within: 90 ms;
        forward_partial: true;
    }
    a_repeat_replays_what_cannot_be_joined {
        output: (Collect(a.id), Sum(x), CountDistinct(text));
        pattern: -> a+ -> not d -> b;
        predicates: { a = kind == 'a', b = kind != 'a' && CountDistinct(a.n) > 20, d = kind == 'd' && n == First(n) };
        within: 200 ms;
        after_match: skip_past_last;
    }
    a_repeat_ends_at_a_threshold {
        output: (First(id), id, Max(flags));
        pattern: . above+ below;
        predicates: { above = x > First(x) - 9.0 && kind != 'd', below = kind == 'd' || x < First(x) - 10.0 };
        after_match: skip_to_next;
    }
    a_count_with_a_way_out_at_each_step {
        output: (First(id), id, Count(a), Sum(x), Max(n), Collect(a.id));
        pattern: b? a{20,70} c;
        predicates: { a = kind == 'a' && x > -5.0, b = kind == 'b', c = n > 16 };
        after_match: skip_to_next;
    }
    counts_in_a_repeat_that_the_oldest_run_reaches_first {
        output: (First(id), id, Collect(f.n), CountDistinct(text));
        pattern: -> f+ -> not many -> enough;
        predicates: { f = kind == 'a', enough = n > 10 && 37 + margin as usize % 2 <= CountDistinct(text), many = Count(f) > 120 };
        within: 260 ms;
        after_match: skip_to_next;
    }
    silences_and_forks {
        output: (a.id, b.id, Now());
        pattern: a ~> b -> not c for 40 ms;
        predicates: { a = kind == 'a', b = kind != 'a' && n == a.n, c = n > b.n + 25 };
        max_gap: 120 ms;
        after_match: skip_past_last;
    }
}
