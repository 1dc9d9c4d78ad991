//! A matcher of each kind that a wrapper must get right, over one stream.

use matchregex::prelude::*;

/// `(time, key, kind)`, as the matchers take it and give it, so that any can follow any other.
pub type Event = (u64, u32, u8);

matchregex! {
    pub struct Adjacent {
        input: (time: u64, key: u32, kind: u8);
        partition_by: key;
        pattern: open work+ close;
        predicates: { open = kind == 0, work = kind == 1, close = kind >= 2 };
        output: Event = (time, key, (time % 3) as u8);
    }

    pub struct Windowed {
        input: (time: u64, key: u32, kind: u8);
        partition_by: key;
        time: time in ms;
        pattern: low -> high;
        predicates: { low = kind == 0, high = kind >= 2 };
        within: 40 ms;
        after_match: no_skip;
        output: Event = (First(time), key, kind - 2);
    }

    pub struct Silence {
        input: (time: u64, key: u32, kind: u8);
        partition_by: key;
        time: time in ms;
        pattern: ask -> not answer for 30 ms;
        predicates: { ask = kind != 1, answer = kind == 1 };
        after_match: no_skip;
        output: Event = (time, key, kind);
    }

    pub struct Greedy {
        input: (time: u64, key: u32, kind: u8);
        partition_by: key;
        time: time in ms;
        pattern: .+;
        max_gap: 25 ms;
        matching: greedy;
        output: Event = (First(time), key, (Count() % 4) as u8);
    }
}

/// Events of 24 keys, in time order and no two at once, with gaps that let windows and silences end.
pub fn events(seed: u64, count: usize) -> Vec<Event> {
    let (mut random, mut time) = (fastrand::Rng::with_seed(seed), 0);
    let event = |_| {
        time += if random.u8(..50) == 0 { random.u64(1..80) } else { 1 };
        (time, random.u32(..24), random.u8(..4))
    };
    (0..count).map(event).collect()
}

/// Gives an event another key, which joins the partitions of the stage before.
pub fn regrouped((time, key, kind): Event) -> Event {
    (time, key % 5, kind)
}
