//! A detection service: follows a log, runs twenty-one rules over it, and writes alerts with their evidence as JSON lines.
//!
//! `cargo run --example detect -- [FILE | -] [OPTIONS]`
//!
//! Each line is JSON or syslog. With no file, the program reads a made-up sample. `docs/service.md` explains the design.

mod input;
mod log;
mod options;
mod output;
mod rules;
mod service;
#[cfg(test)]
mod tests;

use anyhow::Result;
use input::Input;
use matchregex_examples::program;
use options::{Options, USAGE};
use service::Service;
use std::process::ExitCode;
use std::time::Duration;
use tokio::time::{Instant, MissedTickBehavior};

/// How often the service saves its state and reports its counters, at the least.
const PULSE: Duration = Duration::from_secs(1);

fn main() -> ExitCode {
    program::print(match Options::parse(lexopt::Parser::from_env()) {
        Ok(Some(options)) => run(&options).map(|()| String::new()),
        Ok(None) => Ok(format!("{USAGE}\n")),
        Err(error) => Err(anyhow::anyhow!("{error}\n{USAGE}")),
    })
}

fn run(options: &Options) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(serve(options));
    // A read of standard input cannot be cancelled, so do not wait for it.
    runtime.shutdown_background();
    result
}

async fn serve(options: &Options) -> Result<()> {
    let mut service = Service::start(options)?;
    let mut input = Input::open(options, service.position())?;
    let (mut pulse, mut last_line) = (tokio::time::interval(PULSE), Instant::now());
    pulse.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut interrupt = std::pin::pin!(tokio::signal::ctrl_c());
    loop {
        tokio::select! {
            line = input.next() => match line? {
                Some(line) => {
                    service.take(&line, input.position())?;
                    last_line = Instant::now();
                }
                None => return service.finish(),
            },
            _ = pulse.tick() => {
                // Only a source with nothing more to give shows that time has passed.
                if input.is_drained() {
                    service.wait(last_line.elapsed())?;
                }
                service.checkpoint()?;
            }
            // Open runs stay open, for the next start to go on with.
            _ = &mut interrupt => return service.checkpoint(),
        }
    }
}
