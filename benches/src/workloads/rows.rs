//! An output for each row of a match, or for every row, with its label and the number of its match.

use crate::bench::{Bench, Tally, matcher};
use crate::streams::{Tick, ticks};
use hashbrown::HashMap;
use matchregex::prelude::*;

pub fn run(bench: &mut Bench) {
    bench.compare("valley_rows", ticks, valleys::<false>, matcher!(ValleyRows));
    bench.compare("valley_all_rows", ticks, valleys::<true>, matcher!(ValleyAllRows));
    bench.compare("double_top_rows", ticks, double_tops::<false>, matcher!(DoubleTopRows));
    bench.compare("double_top_all_rows", ticks, double_tops::<true>, matcher!(DoubleTopAllRows));
}

#[inline(always)]
fn digest(seq: u64, label: &str, number: u64) -> u64 {
    seq * (label.len() as u64 + 1) + number
}

macro_rules! labelling {
    ($name:ident, $forwards:tt, $($clauses:tt)*) => {
        matchregex! {
            struct $name {
                input: Tick { key: u32, seq: u64, price: i32 };
                partition_by: key;
                rows: each;
                forward_unmatched: $forwards;
                output: u64 = digest(seq, Label(), MatchNumber());
                $($clauses)*
            }
        }
    };
}

macro_rules! valley {
    ($name:ident, $forwards:tt) => {
        labelling! { $name, $forwards,
            pattern: . down+ up+;
            predicates: { down = price < Last(price), up = price > Last(price) };
            matching: greedy;
        }
    };
}

valley!(ValleyRows, false);
valley!(ValleyAllRows, true);

/// The one attempt that a key has open: its first row, the falls, and then the rises.
#[derive(Default)]
struct Valley {
    seqs: Vec<u64>,
    falls: usize,
    last: i32,
    matches: u64,
}

impl Valley {
    #[inline(always)]
    fn has_risen(&self) -> bool {
        self.seqs.len() > self.falls + 1
    }

    #[inline(always)]
    fn close<const FORWARDS: bool>(&mut self, tally: &mut Tally) {
        if self.has_risen() {
            self.matches += 1;
            for (index, &seq) in self.seqs.iter().enumerate() {
                let label = [".", "down", "up"][usize::from(index > 0) + usize::from(index > self.falls)];
                tally.add(digest(seq, label, self.matches));
            }
        } else if FORWARDS {
            self.seqs.iter().for_each(|&seq| tally.add(digest(seq, "", 0)));
        }
        self.seqs.clear();
        self.falls = 0;
    }
}

fn valleys<const FORWARDS: bool>(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, Valley> = HashMap::new();
    for e in events {
        let valley = keys.entry(e.key).or_default();
        let last = std::mem::replace(&mut valley.last, e.price);
        if e.price < last && !valley.has_risen() {
            valley.falls += 1;
        } else if e.price <= last || valley.falls == 0 {
            valley.close::<FORWARDS>(tally);
        }
        valley.seqs.push(e.seq);
    }
    keys.values_mut().for_each(|valley| valley.close::<FORWARDS>(tally));
}

macro_rules! double_top {
    ($name:ident, $forwards:tt) => {
        labelling! { $name, $forwards,
            pattern: . rise+ drop+ rise+ drop* deeper;
            predicates: {
                rise = price > First(price) && price >= Last(price),
                drop = price >= First(price) && price < Last(price),
                deeper = price < First(price) && price < Last(price),
            };
        }
    };
}

double_top!(DoubleTopRows, false);
double_top!(DoubleTopAllRows, true);

struct Attempt {
    state: u8,
    count: u32,
    first: i32,
}

/// The attempts share their rows. A row's label follows from whether the price fell, so they keep none.
#[derive(Default)]
struct DoubleTops {
    rows: std::collections::VecDeque<(u64, bool)>,
    open: Vec<Attempt>,
    last: i32,
    matches: u64,
}

impl DoubleTops {
    /// How many rows the match has that this price completes.
    #[inline(always)]
    fn step(&mut self, price: i32, fell: bool) -> Option<usize> {
        let mut done = None;
        self.open.retain_mut(|a| {
            let (rise, drop) = (price > a.first && !fell, price >= a.first && fell);
            a.count += 1;
            a.state = match a.state {
                0 | 1 if rise => 1,
                1 | 2 if drop => 2,
                2 | 3 if rise => 3,
                3 | 4 if drop => 4,
                3 | 4 if fell => {
                    done.get_or_insert(a.count as usize);
                    return false;
                }
                _ => return false,
            };
            true
        });
        done
    }

    #[inline(always)]
    fn keep_last<const FORWARDS: bool>(&mut self, count: usize, tally: &mut Tally) {
        while self.rows.len() > count {
            if let Some((seq, _)) = self.rows.pop_front().filter(|_| FORWARDS) {
                tally.add(digest(seq, "", 0));
            }
        }
    }
}

fn double_tops<const FORWARDS: bool>(events: &[Tick], tally: &mut Tally) {
    let mut keys: HashMap<u32, DoubleTops> = HashMap::new();
    for e in events {
        let key = keys.entry(e.key).or_default();
        let fell = e.price < std::mem::replace(&mut key.last, e.price);
        key.rows.push_back((e.seq, fell));
        let Some(count) = key.step(e.price, fell) else {
            key.open.push(Attempt { state: 0, count: 1, first: e.price });
            key.keep_last::<FORWARDS>(key.open[0].count as usize, tally);
            continue;
        };
        key.keep_last::<FORWARDS>(count, tally);
        key.open.clear();
        key.matches += 1;
        for (index, (seq, fell)) in key.rows.drain(..).enumerate() {
            let label = match index {
                0 => ".",
                _ if index + 1 == count => "deeper",
                _ => ["rise", "drop"][usize::from(fell)],
            };
            tally.add(digest(seq, label, key.matches));
        }
    }
    keys.values_mut().for_each(|key| key.keep_last::<FORWARDS>(0, tally));
}
