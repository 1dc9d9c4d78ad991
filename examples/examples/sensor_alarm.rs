//! Alerts once when a machine runs cold, and again only after it has warmed up.
//!
//! `cargo run --example sensor_alarm -- [FILE]`
//!
//! FILE is a CSV with the columns `timestamp` and `value`. Without one, the program reads a made-up sample. A logger's
//! clock may be set back, so `reorder` admits readings that are up to an hour out of order. A reading that is
//! missing neither counts toward an alarm nor interrupts one.

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use matchregex::Error;
use matchregex::prelude::*;
use matchregex_examples::dates::Moment;
use matchregex_examples::{program, series};
use std::cmp::Ordering;
use std::process::ExitCode;
use std::time::Duration;

const DISORDER: Duration = Duration::from_secs(60 * 60);

#[derive(Clone)]
struct Reading {
    at: Moment,
    value: f64,
    line: usize,
}

matchregex! {
    struct RunsCold {
        input: Reading { at: Moment, value: f64 };
        let instant: Timestamp = at.instant;
        params: { alarm_below: f64, rearm_above: f64 };
        time: instant;
        pattern: cold{3};
        predicates: { cold = value < alarm_below, warm = value > rearm_above };
        after_match: skip_until(warm);
        output: struct Alarm { at: Moment, lowest: f64 = Min(value) };
    }
}

fn main() -> ExitCode {
    program::run("sensor_alarm [FILE]", |arguments| arguments.read(sample, report))
}

fn report(csv: &str, notes: &mut Vec<String>) -> Result<String> {
    let readings = read(csv, notes)?;
    let mut report = String::new();
    let mut add = |Alarm { at, lowest }| {
        report += &format!("{at}: three readings in a row below 50, down to {lowest:.1}\n");
    };
    // A logger may be off for any length of time.
    let mut matcher =
        RunsCold::new(50.0, 60.0).with_max_jump(Duration::MAX).reorder(DISORDER).with_max_jump(Duration::MAX);
    matcher.push_all(&readings, &mut add).map_err(|error| match error {
        Error::Late { .. } => out_of_order(&readings, error.consumed()),
        other => other.into(),
    })?;
    matcher.finish(add)?;
    Ok(report)
}

/// A row is late if its own time is too early, or that of a row before it too late, as with a mistyped year. Of the two,
/// this blames the one that is further from the rows around them.
fn out_of_order(readings: &[Reading], index: usize) -> anyhow::Error {
    let late = &readings[index];
    let distance = |from: &Reading, to: &Reading| from.at.instant.duration_until(to.at.instant).unsigned_abs();
    let is_ahead = |reading: &Reading| reading.at > late.at && distance(reading, late) > DISORDER;
    let first_ahead = readings.iter().position(is_ahead).expect("some row made it late");
    let ahead = &readings[first_ahead];
    let neighbour = readings[..first_ahead].last().or(readings.get(index + 1));
    let (wrong, side, other) = match neighbour {
        Some(neighbour) if distance(ahead, neighbour) > distance(late, neighbour) => (ahead, "after", late),
        _ => (late, "before", ahead),
    };
    let Reading { line, at, .. } = wrong;
    anyhow!(
        "line {line}: {at} is over an hour {side} {} on line {}; correct it, or sort the rows by time",
        other.at,
        other.line
    )
}

fn read(csv: &str, notes: &mut Vec<String>) -> Result<Vec<Reading>> {
    let [times, values] = series::read(csv, [&["timestamp", "time", "date"], &["value", "temperature"]], notes)?;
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

    fn report(csv: &str) -> Result<String> {
        super::report(csv, &mut Vec::new())
    }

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
            "line 20: 2024-03-01 09:49:00 is over an hour before 2024-03-01 10:50:00 on line 18; \
             correct it, or sort the rows by time"
        );
    }

    #[test]
    fn a_mistyped_year_is_blamed_on_its_own_line() {
        for (time, line, year) in
            [("08:00", 2, 2042), ("08:30", 5, 2025), ("10:50", 18, 2204), ("08:10", 3, 2023), ("10:30", 19, 2014)]
        {
            let file = sample().replace(&format!("2024-03-01 {time}"), &format!("{year}-03-01 {time}"));
            let message = report(&file).unwrap_err().to_string();
            assert!(message.starts_with(&format!("line {line}: {year}-03-01 {time}")), "{message}");
        }
    }

    #[test]
    fn a_logger_may_pause_for_a_year() {
        assert_eq!(report(&(sample() + "2025-03-01 08:00:00,70")).unwrap(), EXPECTED);
    }

    #[test]
    fn readings_stay_in_order_when_the_clocks_go_back() {
        let rows = "02:10+02:00,45 02:30+02:00,44 02:50+02:00,43 02:00+01:00,70 02:20+01:00,71 02:40+01:00,72";
        let rows: String = rows.split(' ').map(|row| format!("2024-10-27T{row}\n")).collect();
        let expected = "2024-10-27 02:50:00+02:00: three readings in a row below 50, down to 43.0\n";
        assert_eq!(report(&format!("timestamp,value\n{rows}")).unwrap(), expected);
    }

    #[test]
    fn missing_readings_units_and_totals_cost_no_alarm() {
        let file = sample().replace("value\n", "value\n,°F\n").replace(",45\n", ",45\n2024-03-01 08:55:00,NaN\n")
            + "Total,963";
        let mut notes = Vec::new();
        assert_eq!(super::report(&file, &mut notes).unwrap(), EXPECTED);
        assert_eq!(notes.len(), 2, "{notes:?}");
    }
}
