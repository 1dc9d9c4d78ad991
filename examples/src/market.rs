//! A made-up market of two million ticks, and a way to count an operator's matches in it on timely dataflow.

use matchregex::Keyed;
use matchregex::dataflow::IntoStage;
use matchregex::prelude::*;
use matchregex::time::NoTime;
use serde::{Deserialize, Serialize};
use std::cell::Cell;
use std::rc::Rc;
use timely::dataflow::operators::{Inspect, Probe};
use timely::dataflow::{InputHandleVec, ProbeHandle};
use timely::worker::Worker;

const TICKS: u64 = 2_000_000;
const KEYS: usize = 400;
/// Ticks that a worker sends at one timestamp.
const BLOCK: usize = 4_096;
/// How many of its blocks a worker may send before the matchers have caught up.
const BLOCKS_AHEAD: usize = 8;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tick {
    pub seq: u64,
    pub key: u32,
    pub price: i32,
}

matchregex! {
    /// Two peaks, then a fall below the starting price. Gives the sequence number of the start.
    pub struct DoubleTop {
        input: Tick { key: u32, seq: u64, price: i32 };
        partition_by: key;
        pattern: . rise+ drop+ rise+ drop* deep;
        predicates: {
            rise = price > First(price) && price >= Last(price),
            drop = price >= First(price) && price < Last(price),
            deep = price < First(price) && price < Last(price),
        };
        output: u64 = First(seq);
    }
}

/// The same ticks in every process: each moves one key's price by up to 10 either way.
pub fn ticks() -> Vec<Tick> {
    let mut prices = [10_000; KEYS];
    let tick = |seq| {
        let random = splitmix64(seq + 1);
        let key = (random >> 32) as usize % KEYS;
        prices[key] = (prices[key] + i32::from(random as u16 % 21) - 10).max(1);
        Tick { seq, key: key as u32, price: prices[key] }
    };
    (0..TICKS).map(tick).collect()
}

/// The `n`th number of Steele, Lea and Flood's generator, from the seed 1.
pub fn splitmix64(n: u64) -> u64 {
    let state = n.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(1);
    let mixed = (state ^ (state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    mixed ^ (mixed >> 31)
}

/// One worker's part: sends its share of `ticks`, and counts the matches of the keys that fall to it.
///
/// # Panics
/// If the operator gives an error, since the count would then be wrong.
pub fn count_matches<O>(worker: &mut Worker, operator: impl IntoStage<u64, Operator = O>, ticks: &[Tick]) -> usize
where
    O: Keyed<Input<'static> = Tick, Time = NoTime> + 'static,
{
    let mut counter = Counter::new(worker, operator);
    counter.send(worker, ticks);
    counter.close(worker)
}

/// A dataflow that counts an operator's matches on one worker.
pub struct Counter {
    input: InputHandleVec<u64, Tick>,
    probe: ProbeHandle<u64>,
    count: Rc<Cell<usize>>,
}

impl Counter {
    pub fn new<O>(worker: &mut Worker, operator: impl IntoStage<u64, Operator = O>) -> Self
    where
        O: Keyed<Input<'static> = Tick, Time = NoTime> + 'static,
    {
        let (mut input, probe, count) = (InputHandleVec::new(), ProbeHandle::new(), Rc::new(Cell::new(0)));
        worker.dataflow(|scope| {
            let count = Rc::clone(&count);
            let matched = input.to_stream(scope).matches_by(operator, |tick| tick.seq);
            matched.outputs.inspect(move |_| count.set(count.get() + 1)).probe_with(&probe);
            matched.errors.inspect(|failure| panic!("{failure}")).probe_with(&probe);
        });
        Self { input, probe, count }
    }

    /// Sends this worker's share of `ticks`.
    pub fn send(&mut self, worker: &mut Worker, ticks: &[Tick]) {
        let lead = (BLOCKS_AHEAD * BLOCK * worker.peers()) as u64;
        for block in ticks.chunks(BLOCK).skip(worker.index()).step_by(worker.peers()) {
            self.input.advance_to(block[0].seq);
            self.input.send_batch(&mut block.to_vec());
            worker.step();
            worker.step_or_park_while(None, || self.probe.less_than(&block[0].seq.saturating_sub(lead)));
        }
    }

    /// Waits until every tick before `frontier` has been matched, and gives the count so far.
    pub fn pause_at(&mut self, worker: &mut Worker, frontier: u64) -> usize {
        self.input.advance_to(frontier);
        worker.step_or_park_while(None, || self.probe.less_than(&frontier));
        self.count.get()
    }

    /// Ends the input, and gives the count.
    pub fn close(self, worker: &mut Worker) -> usize {
        self.input.close();
        while worker.step_or_park(None) {}
        self.count.get()
    }
}
