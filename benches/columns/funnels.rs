//! matchregex's side of `clickhouse.py`. Given the directory with the columns, it prints each job's answer and seconds.

use matchregex::prelude::*;
use std::path::Path;
use std::time::Instant;

matchregex! {
    struct Sequence {
        input: (user: u32, kind: u8);
        partition_by: user;
        pattern: view -> cart -> pay;
        predicates: { view = kind == 0, cart = kind == 1, pay = kind == 2 };
        after_match: skip_past_last;
        output: () = ();
    }

    struct Funnel {
        input: (user: u32, at: u32, kind: u8);
        partition_by: user;
        time: at in s;
        clock: per_key;
        pattern: view -> cart -> pay;
        predicates: { view = kind == 0, cart = kind == 1, pay = kind == 2 };
        within: 90 s;
        after_match: skip_past_last;
        output: u32 = user;
    }
}

fn time(job: impl Fn() -> u64) {
    let once = |_| {
        let begin = Instant::now();
        (job(), begin.elapsed())
    };
    let (answer, best) = (0..7).map(once).min_by_key(|(_, time)| *time).unwrap();
    println!("{answer} {}", best.as_secs_f64());
}

fn main() {
    let directory = std::env::args().nth(1).unwrap();
    let [users, times, kinds] = ["user", "at", "kind"].map(|name| std::fs::read(Path::new(&directory).join(name)).unwrap());
    let [users, times] =
        [users, times].map(|bytes| bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect::<Vec<_>>());
    time(|| {
        let mut matches = 0;
        Sequence::new().push_columns((&users, &kinds), |()| matches += 1).unwrap();
        matches
    });
    time(|| {
        let (mut buyers, mut last) = (0, None);
        let count = |user| buyers += u64::from(last.replace(user) != Some(user));
        Funnel::new().push_columns((&users, &times, &kinds), count).unwrap();
        buyers
    });
}
