//! Finds the double tops in two million ticks, on any number of threads and processes. Each process prints the number
//! that its workers found, and the numbers add up to 86,477.
//!
//! `cargo run --release --example cluster -- -w 2` for two threads; `-n 2 -p 0` and `-n 2 -p 1` for two processes.

use anyhow::{Result, anyhow, ensure};
use matchregex_examples::market::{self, DoubleTop};
use matchregex_examples::program;
use std::process::{self, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, panic, thread};
use timely::{CommunicationConfig, Config};

const USAGE: &str = "usage: cluster [-w THREADS] [-n PROCESSES -p INDEX [-h HOSTFILE]]";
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

fn configure(arguments: impl Iterator<Item = String>) -> Result<Config> {
    let config = Config::from_args(arguments).map_err(|error| anyhow!("bad flags or host file: {error}\n{USAGE}"))?;
    if let CommunicationConfig::Cluster { threads, process, addresses, .. } = &config.communication {
        ensure!(*threads > 0, "-w must be at least 1");
        ensure!(*process < addresses.len(), "-p counts from 0, so it must be less than -n");
    }
    Ok(config)
}

fn count(config: Config) -> Result<usize> {
    // Timely itself waits without end for a peer that died before it connected.
    let (connecting, connected) = mpsc::channel::<()>();
    thread::spawn(move || {
        if connected.recv_timeout(CONNECT_TIMEOUT) == Err(RecvTimeoutError::Timeout) {
            fail(&format!("not every peer process connected within {CONNECT_TIMEOUT:?}"));
        }
    });
    let ticks = market::ticks();
    let workers = timely::execute(config, move |worker| market::count_matches(worker, DoubleTop::new(), &ticks));
    drop(connecting);
    workers.map_err(anyhow::Error::msg)?.join().into_iter().sum::<Result<_, _>>().map_err(anyhow::Error::msg)
}

#[test]
fn three_workers_find_every_double_top() {
    assert_eq!(count(Config::process(3)).unwrap(), 86_477);
}

#[test]
fn impossible_flags_are_refused() {
    for flags in ["-n 2 -p 2", "-n 2 -w 0", "-w many", "--fast"] {
        assert!(configure(flags.split(' ').map(String::from)).is_err(), "{flags}");
    }
}
