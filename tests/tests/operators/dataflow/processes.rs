//! Real processes on loopback. Each is this test program again, running only `peer`.

use super::agreement::{assert_agrees, work};
use crate::patterns::{Event, Silence};
use matchregex::prelude::*;
use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};
use timely::dataflow::operators::Probe;
use timely::dataflow::{InputHandleVec, ProbeHandle};
use timely::worker::Worker;
use timely::{CommunicationConfig, Config};

/// The job, the process's index and all the addresses, with spaces between.
const ORDERS: &str = "MATCHREGEX_TEST_PEER";
const THREADS: usize = 2;
/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

#[test]
#[ignore = "a process of the other tests in this module"]
fn peer() {
    let Ok(orders) = env::var(ORDERS) else { return };
    let mut words = orders.split(' ').map(String::from);
    let job = if words.next().unwrap() == "endless" { endless } else { work };
    let (process, addresses) = (words.next().unwrap().parse().unwrap(), words.collect());
    let communication =
        CommunicationConfig::Cluster { threads: THREADS, process, addresses, report: false, zerocopy: false };
    let shares = timely::execute(Config { communication, ..Config::thread() }, job).unwrap().join();
    for (thread, share) in shares.into_iter().enumerate() {
        for (dataflow, outputs) in share.unwrap().iter().enumerate() {
            let worker = process * THREADS + thread;
            outputs.iter().for_each(|(time, key, kind)| println!("\noutput {worker} {dataflow} {time} {key} {kind}"));
        }
    }
}

fn endless(worker: &mut Worker) -> Vec<Vec<Event>> {
    let (mut input, probe) = (InputHandleVec::<u64, Event>::new(), ProbeHandle::new());
    worker.dataflow(|scope| drop(input.to_stream(scope).matches(Silence::new()).outputs.probe_with(&probe)));
    for time in 0.. {
        input.send((time, time as u32 % 24, 0));
        input.advance_to(time + 1);
        worker.step_or_park_while(None, || probe.less_than(input.time()));
        if time == 10 {
            println!("\nunder way");
        }
    }
    Vec::new()
}

/// A process that does not outlive its test.
struct Peer(Child);

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn start(job: &str, processes: usize) -> Vec<Peer> {
    let free_ports: Vec<_> = (0..processes).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
    let addresses: Vec<_> = free_ports.into_iter().map(|port| port.local_addr().unwrap().to_string()).collect();
    let peer = |index| {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", "dataflow::processes::peer", "--ignored", "--nocapture"]);
        command.env(ORDERS, format!("{job} {index} {}", addresses.join(" ")));
        Peer(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    };
    (0..processes).map(peer).collect()
}

/// Whether the process succeeded, and its standard output and error.
fn outcome(mut peer: Peer) -> (bool, String, String) {
    fn read(mut pipe: impl Read + Send + 'static) -> thread::JoinHandle<String> {
        thread::spawn(move || std::io::read_to_string(&mut pipe).unwrap())
    }
    let (output, errors) = (read(peer.0.stdout.take().unwrap()), read(peer.0.stderr.take().unwrap()));
    let start = Instant::now();
    loop {
        if let Some(status) = peer.0.try_wait().unwrap() {
            return (status.success(), output.join().unwrap(), errors.join().unwrap());
        }
        assert!(start.elapsed() < PATIENCE, "a process hangs");
        thread::sleep(Duration::from_millis(20));
    }
}

fn agree_on(processes: usize) {
    let mut shares: Vec<Vec<Vec<Event>>> = vec![Vec::new(); processes * THREADS];
    for (succeeded, output, errors) in start("agreement", processes).into_iter().map(outcome) {
        assert!(succeeded, "{errors}");
        for line in output.lines().filter_map(|line| line.strip_prefix("output ")) {
            let numbers: Vec<usize> = line.split(' ').map(|number| number.parse().unwrap()).collect();
            let [worker, dataflow, time, key, kind] = numbers[..] else { panic!("{line}") };
            shares.iter_mut().for_each(|share| share.resize(share.len().max(dataflow + 1), Vec::new()));
            shares[worker][dataflow].push((time as u64, key as u32, kind as u8));
        }
    }
    assert_agrees(shares);
}

#[test]
fn two_processes_agree_with_a_single_matcher() {
    agree_on(2);
}

#[test]
fn three_processes_agree_with_a_single_matcher() {
    agree_on(3);
}

#[test]
fn when_a_peer_dies_the_others_fail_and_say_why() {
    let mut peers = start("endless", 3);
    let mut doomed = peers.remove(1);
    let mut lines = BufReader::new(doomed.0.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "under way"));
    drop(doomed);
    for (succeeded, _, errors) in peers.into_iter().map(outcome) {
        assert!(!succeeded && errors.contains("timely communication error"), "{errors}");
    }
}
