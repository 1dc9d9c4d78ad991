//! The pattern, and the threads that look for it. Each has a matcher of its own, and some of the stocks.

use crate::input::Source;
use crate::routing::{self, Router};
use anyhow::{Context, Result};
use arrow_select::concat::concat_batches;
use jiff::Timestamp;
use matchregex::arrow::array::RecordBatch;
use matchregex::prelude::*;
use matchregex_examples::prices::double_top;
use std::io::Write;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

/// How many batches may wait for a worker.
const QUEUE: usize = 4;
const PROGRESS_EVERY: Duration = Duration::from_secs(1);

matchregex! {
    struct DoubleTop {
        input: (symbol: &str, date: Timestamp, close: f64);
        partition_by: symbol;
        pattern: double_top!(close);
        output: #[derive(Debug, PartialEq)] pub struct Alert {
            symbol: String = symbol.trim().to_owned(),
            start: Timestamp = First(date),
            end: Timestamp = date,
            days: usize = Count(),
            top: f64 = Max(close),
        };
    }
}

/// The matches by their last day, and then by symbol.
pub fn find(source: &Source, threads: usize) -> Result<Vec<Alert>> {
    let mut alerts = match search(with_progress(source)?, threads)? {
        Some(alerts) => alerts,
        None => {
            tell(&format!("note: {source}: the rows are not in order of date, so they are sorted in memory"));
            let batches = with_progress(source)?.collect::<Result<Vec<_>>>()?;
            let file = concat_batches(batches[0].schema_ref(), &batches)?;
            drop(batches);
            search([routing::sorted(&file)].into_iter(), threads)?.context("the sorted rows are out of order")?
        }
    };
    alerts.sort_by(|left, right| (left.end, &left.symbol).cmp(&(right.end, &right.symbol)));
    Ok(alerts)
}

/// `None` if a stock's rows are out of order.
fn search(batches: impl Iterator<Item = Result<RecordBatch>>, threads: usize) -> Result<Option<Vec<Alert>>> {
    std::thread::scope(|scope| {
        let start = |_| {
            let (sender, receiver) = sync_channel(QUEUE);
            (sender, scope.spawn(|| work(receiver)))
        };
        let (senders, workers): (Vec<_>, Vec<_>) = (0..threads).map(start).unzip();
        let mut router = Router::new(threads);
        for batch in batches {
            let Some(parts) = router.split(&batch?)? else { return Ok(None) };
            // A worker hangs up only on an error, which joining it gives.
            if senders.iter().zip(parts).any(|(sender, part)| sender.send(part).is_err()) {
                break;
            }
        }
        drop(senders);
        let found = workers.into_iter().map(|worker| worker.join().expect("a worker does not panic"));
        Ok(Some(found.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()))
    })
}

fn work(batches: Receiver<RecordBatch>) -> Result<Vec<Alert>> {
    let (mut matcher, mut alerts) = (DoubleTop::new(), Vec::new());
    for batch in batches {
        matcher.push_record_batch(&batch, |alert| alerts.push(alert))?;
    }
    matcher.finish(|alert| alerts.push(alert))?;
    Ok(alerts)
}

fn with_progress(source: &Source) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
    let ((rows, batches), mut read, mut told) = (source.open()?, 0, Instant::now());
    Ok(batches.inspect(move |batch| {
        read += batch.as_ref().map_or(0, RecordBatch::num_rows);
        if told.elapsed() >= PROGRESS_EVERY {
            tell(&format!("{read} of {rows} rows read ({}%)", 100 * read / rows.max(1)));
            told = Instant::now();
        }
    }))
}

/// The search goes on if nobody listens.
fn tell(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}
