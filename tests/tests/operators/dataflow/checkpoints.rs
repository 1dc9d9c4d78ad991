//! Saving at a frontier, and going on with another number of workers.

use super::{collect, on_threads, run_to_end};
use matchregex::SnapshotError;
use matchregex::dataflow::Checkpoints;
use matchregex::prelude::*;
use matchregex::temporal::{Interval, clip_duration};
use std::fs;
use std::path::{Path, PathBuf};
use timely::dataflow::operators::Probe;
use timely::dataflow::{InputHandleVec, ProbeHandle};

/// A time, a key, and whether it asks.
type Message = (u64, String, bool);

matchregex! {
    struct Unanswered {
        input: (at: u64, name: String, asks: bool);
        partition_by: name;
        time: at in ms;
        pattern: ask -> not answer for 30 ms;
        predicates: { ask = asks, answer = !asks };
        after_match: no_skip;
        output: (u64, u8) = (Now(), name.len() as u8);
    }

    struct Twice {
        input: (at: u64, length: u8);
        partition_by: length;
        time: at in ms;
        pattern: . .;
        within: 40 ms;
        output: (u64, u64) = (First(at), at);
    }
}

fn messages() -> Vec<Message> {
    let mut rng = fastrand::Rng::with_seed(5);
    (0..600).map(|at| (at, "n".repeat(rng.usize(..4)) + &rng.u8(..9).to_string(), rng.bool())).collect()
}

fn empty_directory(name: &str) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&directory);
    directory
}

/// Goes on from the latest checkpoint. It saves at `until` and stops there, or else runs to the end.
fn go_on(directory: &Path, threads: usize, until: Option<u64>) -> Vec<(u64, u64)> {
    let directory = directory.to_owned();
    let outputs = on_threads(threads, move |worker| {
        let mut checkpoints = Checkpoints::open(&directory, worker).unwrap();
        let (first, second) = (checkpoints.stage(Unanswered::new()).unwrap(), checkpoints.stage(Twice::new()).unwrap());
        let from = checkpoints.resume().unwrap().unwrap_or(0);
        let (mut input, probe) = (InputHandleVec::new(), ProbeHandle::new());
        let outputs = worker
            .dataflow(|scope| collect(input.to_stream(scope).matches(first).then(second).outputs.probe_with(&probe)));
        input.advance_to(from);
        let share = messages().into_iter().skip(worker.index()).step_by(worker.peers());
        // What is sent ahead of the frontier is in no checkpoint, and is sent again.
        share.filter(|message| message.0 >= from).for_each(|message| input.send(message));
        let Some(until) = until else {
            input.close();
            run_to_end(worker);
            return outputs.take();
        };
        assert!(matches!(checkpoints.save(until), Err(SnapshotError::Unsaveable(_))));
        input.advance_to(until);
        worker.step_or_park_while(None, || probe.less_than(&until));
        checkpoints.save(until).unwrap();
        outputs.take()
    });
    outputs.concat()
}

#[test]
fn two_stages_go_on_with_any_number_of_workers() {
    let directory = empty_directory("rescaled");
    let mut found = [(2, Some(150)), (3, Some(300)), (1, Some(420)), (4, None)]
        .map(|(threads, until)| go_on(&directory, threads, until))
        .concat();
    let mut expected: Vec<_> =
        messages().iter().matches(Unanswered::new().then(Twice::new())).map(Result::unwrap).collect();
    found.sort_unstable();
    expected.sort_unstable();
    assert!(expected.len() > 30);
    assert_eq!(found, expected);
    assert_eq!(fs::read_dir(directory).unwrap().count(), 1, "only the latest checkpoint stays");
}

#[test]
fn a_checkpoint_that_lacks_a_file_does_not_count() {
    let (directory, other) = (empty_directory("incomplete"), empty_directory("incomplete_other"));
    go_on(&directory, 2, Some(100));
    let expected = go_on(&directory, 1, None);
    go_on(&other, 2, Some(200));
    fs::rename(other.join("200.1-of-2.snapshot"), directory.join("200.1-of-2.snapshot")).unwrap();
    assert_eq!(go_on(&directory, 1, None), expected);
}

/// These files are never written again.
#[test]
fn a_committed_checkpoint_loads() {
    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/operators/dataflow/checkpoint");
    let directory = empty_directory("committed");
    go_on(&directory, 1, Some(100));
    let [mut found, mut expected] =
        [(committed, 3), (directory, 1)].map(|(directory, threads)| go_on(&directory, threads, None));
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
fn held_events_go_to_the_workers_that_have_their_keys() {
    let directory = empty_directory("held");
    let run = move |threads, until: u64| {
        let directory = directory.clone();
        on_threads(threads, move |worker| {
            let mut checkpoints = Checkpoints::open(&directory, worker).unwrap();
            let stage = checkpoints.stage(clip_duration(|key: &u8| *key, |key: &u8| *key).reorder(5)).unwrap();
            let from = checkpoints.resume().unwrap().unwrap_or(0);
            let (mut input, probe) = (InputHandleVec::new(), ProbeHandle::new());
            let outputs =
                worker.dataflow(|scope| collect(input.to_stream(scope).matches(stage).outputs.probe_with(&probe)));
            for at in (from..until.min(40)).filter(|_| worker.index() == 0) {
                let event = Interval::open(at, at as u8 % 20);
                input.send(if at < 20 { event.left() } else { event.right() });
            }
            input.advance_to(until);
            worker.step_or_park_while(None, || probe.less_than(&until));
            checkpoints.save(until).unwrap();
            outputs.take()
        })
    };
    let mut found = [run(3, 22), run(2, 100)].concat().concat();
    found.sort_unstable();
    assert_eq!(found, Vec::from_iter((0..20).map(|key| Interval::new(key, key + 20, key as u8).unwrap())));
}
