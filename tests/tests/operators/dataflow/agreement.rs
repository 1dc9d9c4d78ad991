//! However the work is spread, the outputs are those of a single matcher.

use super::{Records, collect, on_threads, run_to_end};
use crate::fixtures::run;
use crate::patterns::{Adjacent, Event, Greedy, Silence, Windowed, events, regrouped};
use matchregex::prelude::*;
use serde::{Deserialize, Serialize};
use std::net::Ipv4Addr;
use timely::dataflow::operators::Probe;
use timely::dataflow::operators::vec::Map;
use timely::dataflow::{InputHandleVec, ProbeHandle};
use timely::worker::Worker;

const EPOCH: u64 = 64;

/// Only a format that describes itself can read this back. An address has one form for people and one for machines.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Tagged {
    Seen { time: u64, host: Ipv4Addr, kind: u8 },
}

impl From<Event> for Tagged {
    fn from((time, key, kind): Event) -> Self {
        Self::Seen { time, host: key.into(), kind }
    }
}

matchregex! {
    struct Untag {
        input: Tagged { Seen { time: u64, host: Ipv4Addr, kind: u8 } };
        partition_by: host;
        time: time in ms;
        pattern: .;
        output: Event = (time, host.to_bits(), kind);
    }
}

fn stream() -> Vec<Event> {
    events(7, 6_000)
}

fn is_kept(event: &Event) -> bool {
    event.1 < 20
}

/// The outputs of each pattern and chain, sorted.
fn expected() -> Vec<Vec<Event>> {
    let events = stream();
    let mut outputs = vec![
        run(Adjacent::new(), &events),
        run(Windowed::new(), &events),
        run(Silence::new(), &events),
        run(Greedy::new(), &events),
        run(Greedy::new().filter(is_kept).map(regrouped).then(Silence::new()), &events),
        run(Silence::new().map(regrouped).then(Greedy::new()), &events),
        run(Adjacent::new().map(regrouped).then(Adjacent::new().map(regrouped)), &events),
        events.clone(),
    ];
    outputs.iter_mut().for_each(|outputs| outputs.sort_unstable());
    outputs
}

/// This worker's share of [`expected`]. The workers take turns to send an event, so each key's come from all of them.
pub fn work(worker: &mut Worker) -> Vec<Vec<Event>> {
    let (mut input, probe) = (InputHandleVec::<u64, Event>::new(), ProbeHandle::new());
    let (collected, tagged) = worker.dataflow(|scope| {
        let events = input.to_stream(scope);
        let events = || events.clone();
        let time = |event: &Event| event.0;
        let matched = [
            events().matches_by(Adjacent::new(), time),
            events().matches(Windowed::new()),
            events().matches(Silence::new()),
            events().matches(Greedy::new()),
            events().matches(Greedy::new().filter(is_kept).map(regrouped)).then(Silence::new()),
            events().matches(Silence::new().map(regrouped)).then(Greedy::new()),
            events().matches_by(Adjacent::new().map(regrouped), time).then_by(Adjacent::new().map(regrouped), time),
        ];
        // The standard way to pace a source must not wait for ever on a matcher that holds outputs back.
        matched[2].outputs.clone().probe_with(&probe);
        let tagged = collect(events().map(Tagged::from).matches(Untag::new()).outputs);
        (matched.map(|matched| (collect(matched.outputs), collect(matched.errors))), tagged)
    });
    for event in stream().into_iter().skip(worker.index()).step_by(worker.peers()) {
        if event.0 >= input.time() + EPOCH {
            input.advance_to(event.0 - event.0 % EPOCH);
            worker.step_or_park_while(None, || probe.less_than(input.time()));
        }
        input.send(event);
    }
    input.close();
    run_to_end(worker);
    let outputs = |(outputs, errors): (Records<Event>, Records<_>)| {
        assert_eq!(errors.take(), []);
        outputs.take()
    };
    collected.map(outputs).into_iter().chain([tagged.take()]).collect()
}

#[track_caller]
pub fn assert_agrees(shares: Vec<Vec<Vec<Event>>>) {
    for (index, expected) in expected().into_iter().enumerate() {
        let mut outputs: Vec<_> = shares.iter().flat_map(|share| &share[index]).copied().collect();
        outputs.sort_unstable();
        assert!(!expected.is_empty(), "dataflow {index} has no matches");
        assert!(outputs == expected, "dataflow {index}: {} outputs for {}", outputs.len(), expected.len());
    }
    assert!(shares.iter().all(|share| !share[0].is_empty()), "a worker has no keys");
}

#[test]
fn on_one_two_and_four_threads() {
    for threads in [1, 2, 4] {
        assert_agrees(on_threads(threads, work));
    }
}

/// The silences of `keys` asks at time 10, on four workers, once the input has been `driven`.
fn silences(keys: u32, drive: fn(&mut InputHandleVec<u64, Event>)) -> [usize; 2] {
    let counts = on_threads(4, move |worker| {
        let (mut input, probe) = (InputHandleVec::new(), ProbeHandle::new());
        let outputs =
            worker.dataflow(|scope| collect(input.to_stream(scope).matches(Silence::new()).outputs.probe_with(&probe)));
        if worker.index() == 0 {
            (0..keys).for_each(|key| input.send((10, key, 0)));
        }
        drive(&mut input);
        worker.step_or_park_while(None, || probe.less_than(input.time()));
        let while_open = outputs.borrow().len();
        input.close();
        run_to_end(worker);
        [while_open, outputs.take().len()]
    });
    [0, 1].map(|when| counts.iter().map(|count| count[when]).sum())
}

#[test]
fn the_frontier_alone_fires_silences() {
    assert_eq!(silences(40, |input| input.advance_to(40)), [0, 0]);
    assert_eq!(silences(40, |input| input.advance_to(41)), [40, 40]);
}

#[test]
fn the_last_event_of_any_key_ends_the_silences_of_every_worker() {
    assert_eq!(silences(40, |input| input.send((40, 99, 1)))[1], 0);
    assert_eq!(silences(40, |input| input.send((41, 99, 1)))[1], 40);
}
