//! Reports a service that stops sending heartbeats, on the wall clock: the alarm comes though no event does.
//!
//! `cargo run --example heartbeat`

use futures_util::{StreamExt, stream};
use matchregex::prelude::*;
use matchregex_examples::program;
use std::process::ExitCode;
use std::time::Duration;
use tokio::sync::mpsc::{self, Sender};
use tokio::time::{Instant, interval, sleep};

/// The services, and how many beats each sends before it hangs.
const SERVICES: [(&str, u32); 2] = [("database", 3), ("web", 6)];
const BEAT: Duration = Duration::from_millis(200);
const RUN_TIME: Duration = Duration::from_millis(2_500);

struct Beat {
    service: String,
    /// Since the program started.
    at: Duration,
}

matchregex! {
    struct Silent {
        input: Beat { service: String, at: Duration };
        partition_by: service;
        time: at;
        pattern: beat -> not beat for 1 s;
        predicates: { beat = true };
        after_match: skip_to_next;
        output: struct Alarm { service: String, last_beat: Duration = at };
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    let result = watch(|line| status = program::print(Ok(line))).await;
    result.map_or_else(|error| program::print(Err(error.into())), |()| status)
}

async fn watch(mut report: impl FnMut(String)) -> Result<(), matchregex::Error> {
    let start = Instant::now();
    let (sender, mut receiver) = mpsc::channel(64);
    for (name, beats) in SERVICES {
        tokio::spawn(serve(name, beats, sender.clone(), start));
    }
    // The stream ends when the last sender is gone.
    tokio::spawn(async move {
        sleep(RUN_TIME).await;
        drop(sender);
    });

    let beats = stream::poll_fn(|context| receiver.poll_recv(context));
    let mut alarms = beats.matches(Silent::new()).with_clock(|| start.elapsed());
    while let Some(alarm) = alarms.next().await {
        let Alarm { service, last_beat } = alarm?;
        let (now, last_beat) = (start.elapsed().as_secs_f64(), last_beat.as_secs_f64());
        report(format!("{now:.1} s: {service} has been silent since {last_beat:.1} s\n"));
    }
    Ok(())
}

async fn serve(name: &str, beats: u32, sender: Sender<Beat>, start: Instant) {
    let mut pulse = interval(BEAT);
    for _ in 0..beats {
        pulse.tick().await;
        let Ok(slot) = sender.reserve().await else { return };
        slot.send(Beat { service: name.to_owned(), at: start.elapsed() });
    }
}

#[tokio::test(start_paused = true)]
async fn each_alarm_comes_a_second_after_the_last_beat() {
    let mut lines = String::new();
    watch(|line| lines += &line).await.unwrap();
    assert_eq!(lines, "1.4 s: database has been silent since 0.4 s\n2.0 s: web has been silent since 1.0 s\n");
}
