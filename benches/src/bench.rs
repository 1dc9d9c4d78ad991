//! The timing of several ways to do one job.

use crate::options::Options;
use crate::report::{self, Row};
use matchregex::prelude::*;
use std::hint::black_box;
use std::time::Instant;

/// The count and sum of a run's outputs, each reduced to a number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub outputs: u64,
    checksum: u64,
}

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, output: u64) {
        self.outputs += 1;
        self.checksum = self.checksum.wrapping_add(black_box(output));
    }
}

/// One way to process a whole stream, from making its state to dropping it.
pub type Way<'a, E> = &'a dyn Fn(&[E], &mut Tally);

/// An operator to time: how to make one, and the name of its plan.
pub struct Subject<F>(pub F, pub String);

/// The [`Subject`] of a matcher without params.
macro_rules! matcher {
    ($matcher:ty) => {
        $crate::bench::Subject(<$matcher>::new, format!("{:?}", <$matcher>::explain().plan))
    };
}
pub(crate) use matcher;

pub struct Bench<'a> {
    options: &'a Options,
    pub rows: Vec<Row>,
    pub skipped: Vec<&'static str>,
    heading: Option<&'static str>,
}

impl<'a> Bench<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, rows: Vec::new(), skipped: Vec::new(), heading: None }
    }

    pub fn rounds(&self) -> usize {
        self.options.rounds
    }

    pub fn has_run(&self) -> bool {
        self.heading.is_some()
    }

    /// Whether to run a workload. If so, `heading` is now the last one printed.
    pub fn begin(&mut self, name: &'static str, heading: &'static str) -> bool {
        let is_picked = self.options.picks(name);
        if !is_picked {
            self.skipped.push(name);
        } else if self.heading.replace(heading) != Some(heading) {
            println!("\n{heading}");
        }
        is_picked
    }

    pub fn truncated<E>(&self, mut events: Vec<E>) -> Vec<E> {
        events.truncate(self.options.max_events);
        events
    }

    /// Each way's best time in ns for each event, and the result that they all gave. The ways take turns, so that a
    /// change in the machine's speed touches them alike.
    pub fn time<E, const N: usize>(&self, name: &str, events: &[E], ways: [Way<E>; N]) -> ([f64; N], Tally) {
        let (mut best, mut tallies) = ([f64::MAX; N], [Tally::default(); N]);
        for _ in 0..self.options.rounds {
            for (index, way) in ways.iter().enumerate() {
                tallies[index] = Tally::default();
                let begin = Instant::now();
                way(black_box(events), &mut tallies[index]);
                best[index] = best[index].min(begin.elapsed().as_secs_f64() * 1e9 / events.len() as f64);
            }
            assert!(tallies.iter().all(|tally| *tally == tallies[0]), "{name}: the results differ: {tallies:?}");
        }
        (best, tallies[0])
    }

    /// Adds a row to the main table.
    pub fn compare<E, O: Operator<Input<'static> = E, Output = u64>>(
        &mut self,
        name: &'static str,
        stream: impl FnOnce() -> Vec<E>,
        by_hand: fn(&[E], &mut Tally),
        Subject(new, plan): Subject<impl Fn() -> O>,
    ) {
        if !self.begin(name, report::HEADING) {
            return;
        }
        let ways: [Way<E>; 4] = [
            &by_hand,
            &|events, tally| push(new(), events, |output| tally.add(output)),
            &|events, tally| push_all(new(), events, usize::MAX, |output| tally.add(output)),
            &|events, tally| {
                for output in events.iter().matches(new()) {
                    tally.add(output.unwrap());
                }
            },
        ];
        let ([by_hand, push, push_all, iterator], tally) = self.time(name, &self.truncated(stream()), ways);
        let row = Row { name, plan, outputs: tally.outputs, by_hand, push, push_all, iterator };
        println!("{row}");
        self.rows.push(row);
    }
}

#[inline(always)]
pub fn push<O: Operator>(mut operator: O, events: &[O::Input<'static>], mut emit: impl FnMut(O::Output)) {
    for event in events {
        operator.push(event, &mut emit).unwrap();
    }
    operator.finish(emit).unwrap();
}

#[inline(always)]
pub fn push_all<O: Operator>(
    mut operator: O,
    events: &[O::Input<'static>],
    slice_length: usize,
    mut emit: impl FnMut(O::Output),
) {
    for slice in events.chunks(slice_length) {
        operator.push_all(slice, &mut emit).unwrap();
    }
    operator.finish(emit).unwrap();
}
