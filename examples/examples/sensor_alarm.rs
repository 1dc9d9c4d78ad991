//! Alerts once when a machine runs cold, and again only after it has warmed up.
//!
//! `cargo run --example sensor_alarm -- [FILE]`
//!
//! FILE is a CSV with the columns `timestamp` and `value`. Without one, the program reads a made-up sample. A logger's
//! clock may be set back, so `reorder` admits readings that are up to an hour out of order.

use anyhow::{Result, anyhow};
use jiff::civil::DateTime;
use matchregex::Error;
use matchregex::prelude::*;
use matchregex_examples::{program, table};
use std::cmp::Ordering;
use std::process::ExitCode;
use std::time::Duration;

const DISORDER: Duration = Duration::from_secs(60 * 60);

#[derive(Clone)]
struct Reading {
    at: DateTime,
    value: f64,
    line: usize,
}

matchregex! {
    struct RunsCold {
        input: Reading { at: DateTime, value: f64 };
        params: { alarm_below: f64, rearm_above: f64 };
        time: at;
        pattern: cold{3};
        predicates: { cold = value < alarm_below, warm = value > rearm_above };
        after_match: skip_until(warm);
        output: struct Alarm { at: DateTime, lowest: f64 = Min(value) };
    }
}

fn main() -> ExitCode {
    program::run("sensor_alarm [FILE]", |arguments| arguments.read(sample, report))
}

fn report(csv: &str) -> Result<String> {
    let readings = read(csv)?;
    let mut report = String::new();
    let mut note = |Alarm { at, lowest }| {
        report += &format!("{}: three readings in a row below 50, down to {lowest:.1}\n", at.strftime("%F %T"));
    };
    let mut matcher = RunsCold::new(50.0, 60.0).reorder(DISORDER);
    matcher.push_all(&readings, &mut note).map_err(|error| {
        let Reading { at, line, .. } = readings[error.consumed()];
        match error {
            Error::Late { .. } => {
                anyhow!("line {line}: {at} is over an hour before an earlier row; sort the rows by time")
            }
            other => anyhow!("line {line}: {other}"),
        }
    })?;
    matcher.finish(note)?;
    Ok(report)
}

fn read(csv: &str) -> Result<Vec<Reading>> {
    let [times, values] = table::read(csv, [&["timestamp", "time", "date"], &["value", "temperature"]])?;
    let cells = times.dates()?.into_iter().zip(values.numbers()?).zip(times.cells());
    let mut readings: Vec<Reading> = cells.map(|((at, value), cell)| Reading { at, value, line: cell.line }).collect();
    let steps = |order| readings.windows(2).filter(|pair| pair[1].at.cmp(&pair[0].at) == order).count();
    let is_newest_first = steps(Ordering::Less) > steps(Ordering::Greater);
    if is_newest_first {
        readings.reverse();
    }
    Ok(readings)
}

/// Two cold spells, the first with a recovery too weak to re-arm the alarm. One reading arrives late.
fn sample() -> String {
    let values = [72, 64, 49, 55, 48, 46, 45, 44, 57, 49, 47, 46, 66, 71, 43, 41, 42, 68];
    let row = |(index, value)| format!("2024-03-01 {:02}:{:02}:00,{value}\n", 8 + index / 6, index % 6 * 10);
    let mut rows: Vec<String> = values.into_iter().enumerate().map(row).collect();
    rows[15..].rotate_left(1);
    format!("timestamp,value\n{}", rows.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXPECTED: &str = "2024-03-01 09:00:00: three readings in a row below 50, down to 45.0\n\
                            2024-03-01 10:40:00: three readings in a row below 50, down to 41.0\n";

    #[test]
    fn the_sample_alerts_once_for_each_cold_spell() {
        assert_eq!(report(&sample()).unwrap(), EXPECTED);
    }

    #[test]
    fn a_file_may_come_newest_first() {
        let rows: String = sample().lines().skip(1).map(|row| format!("{row}\r\n")).collect();
        let reversed: String = rows.split_inclusive('\n').rev().collect();
        assert_eq!(report(&format!("Timestamp,Value\r\n{reversed}")).unwrap(), EXPECTED);
    }

    #[test]
    fn a_step_back_of_over_an_hour_is_named() {
        assert_eq!(report(&(sample() + "2024-03-01 09:50:00,70")).unwrap(), EXPECTED);
        let message = report(&(sample() + "2024-03-01 09:49:00,70")).unwrap_err().to_string();
        assert_eq!(
            message,
            "line 20: 2024-03-01T09:49:00 is over an hour before an earlier row; sort the rows by time"
        );
    }
}
