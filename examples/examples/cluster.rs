//! Finds the double tops in two million ticks, on any number of threads and processes. Each process prints the number
//! that its workers found, and the numbers add up to 86,477.
//!
//! `cargo run --release --example cluster -- -w 2` for two threads; `-n 2 -p 0` and `-n 2 -p 1` for two processes.
//! With `--checkpoints DIR --stop-at TICK` it saves there and stops. The next start goes on from there, with any number
//! of workers.

use anyhow::{Context, Result, anyhow, ensure};
use matchregex::dataflow::Checkpoints;
use matchregex_examples::market::{self, Counter, DoubleTop, Tick};
use matchregex_examples::program;
use std::process::{self, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, panic, thread};
use timely::worker::Worker;
use timely::{CommunicationConfig, Config};

const USAGE: &str =
    "usage: cluster [-w THREADS] [-n PROCESSES -p INDEX [-h HOSTFILE]] [--checkpoints DIR [--stop-at TICK]]";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

fn main() -> ExitCode {
    // Timely reports a lost peer by a panic on one thread, and after a panic a worker's neighbours wait for it for ever.
    panic::set_hook(Box::new(|panic| fail(&format!("a worker or peer process failed, so there is no count: {panic}"))));
    program::print(configure(env::args().skip(1)).and_then(count).map(|count| format!("matches {count}\n")))
}

fn fail(message: &str) -> ! {
    eprintln!("error: {message}");
    process::exit(1)
}

struct Job {
    config: Config,
    checkpoints: Option<String>,
    stop_at: Option<u64>,
}

fn configure(mut arguments: impl Iterator<Item = String>) -> Result<Job> {
    let (mut checkpoints, mut stop_at, mut for_timely) = (None, None, Vec::new());
    while let Some(argument) = arguments.next() {
        match &*argument {
            "--checkpoints" => checkpoints = Some(arguments.next().context("--checkpoints needs a directory")?),
            "--stop-at" => {
                stop_at = Some(arguments.next().and_then(|it| it.parse().ok()).context("--stop-at needs a number")?)
            }
            _ => for_timely.push(argument),
        }
    }
    ensure!(stop_at.is_none() || checkpoints.is_some(), "--stop-at needs --checkpoints");
    let config = Config::from_args(for_timely.into_iter())
        .map_err(|error| anyhow!("bad flags or host file: {error}\n{USAGE}"))?;
    if let CommunicationConfig::Cluster { threads, process, addresses, .. } = &config.communication {
        ensure!(*threads > 0, "-w must be at least 1");
        ensure!(*process < addresses.len(), "-p counts from 0, so it must be less than -n");
    }
    Ok(Job { config, checkpoints, stop_at })
}

/// Counts from the latest checkpoint on. At `stop_at` it saves the next.
fn count_part(worker: &mut Worker, ticks: &[Tick], directory: &str, stop_at: Option<u64>) -> Result<usize> {
    let mut checkpoints = Checkpoints::open(directory, worker)?;
    let mut counter = Counter::new(worker, checkpoints.stage(DoubleTop::new())?);
    let (from, until) = (checkpoints.resume()?.unwrap_or(0), stop_at.unwrap_or(u64::MAX));
    ensure!(from < until, "--stop-at must lie after the latest checkpoint, which is at {from}");
    let before = |seq| ticks.partition_point(|tick| tick.seq < seq);
    counter.send(worker, &ticks[before(from)..before(until)]);
    let Some(frontier) = stop_at else { return Ok(counter.close(worker)) };
    let count = counter.pause_at(worker, frontier);
    checkpoints.save(frontier)?;
    Ok(count)
}

fn count(Job { config, checkpoints, stop_at }: Job) -> Result<usize> {
    // Timely itself waits without end for a peer that died before it connected.
    let (connecting, connected) = mpsc::channel::<()>();
    thread::spawn(move || {
        if connected.recv_timeout(CONNECT_TIMEOUT) == Err(RecvTimeoutError::Timeout) {
            fail(&format!("not every peer process connected within {CONNECT_TIMEOUT:?}"));
        }
    });
    let ticks = market::ticks();
    let workers = timely::execute(config, move |worker| match &checkpoints {
        Some(directory) => count_part(worker, &ticks, directory, stop_at),
        None => Ok(market::count_matches(worker, DoubleTop::new(), &ticks)),
    });
    drop(connecting);
    workers.map_err(anyhow::Error::msg)?.join().into_iter().map(|count| count.map_err(anyhow::Error::msg)?).sum()
}

#[test]
fn three_workers_go_on_where_two_stopped_and_find_every_double_top() {
    let directory = env::temp_dir().join(format!("matchregex-cluster-{}", process::id()));
    let part = |workers, stop_at| {
        count(Job { config: Config::process(workers), checkpoints: directory.to_str().map(String::from), stop_at })
            .unwrap()
    };
    assert_eq!(part(2, Some(700_000)) + part(3, None), 86_477);
    std::fs::remove_dir_all(directory).unwrap();
}

#[test]
fn impossible_flags_are_refused() {
    for flags in ["-n 2 -p 2", "-n 2 -w 0", "-w many", "--fast", "--stop-at 5", "--checkpoints"] {
        assert!(configure(flags.split(' ').map(String::from)).is_err(), "{flags}");
    }
}
