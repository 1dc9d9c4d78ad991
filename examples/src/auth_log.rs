//! The failed logins in an OpenSSH server's log, each borrowing from its line.

use anyhow::{Context, Result, ensure};
use jiff::civil::DateTime;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::{Timestamp, tz::Offset};

/// A line may stand for many failures; past this many, more cannot change what a burst is.
const MAX_REPEATS: usize = 1_000;

#[derive(Clone)]
pub struct Failure<'a> {
    pub at: DateTime,
    /// The time as the log spells it.
    pub stamp: &'a str,
    pub user: &'a str,
    pub address: &'a str,
}

/// The failures in order of time. Lines about anything else are passed over.
pub fn failures(log: &str) -> Result<Vec<Failure<'_>>> {
    ensure!(log.trim().is_empty() || log.contains("sshd"), "no line is from sshd; is this an authentication log?");
    // Classic syslog gives no year. Begin in a common year, unless a 29 February needs another.
    let mut failures = (2002..=2004).fold(read(log, 2001), |result, year| result.or_else(|_| read(log, year)))?;
    failures.sort_by_key(|failure| failure.at);
    Ok(failures)
}

fn read(log: &str, first_year: i16) -> Result<Vec<Failure<'_>>> {
    let mut failures: Vec<Failure> = Vec::new();
    for (line, number) in log.lines().flat_map(|line| line.split('\r')).zip(1..) {
        let Some((head, message)) = line.split_once(": ").filter(|(head, _)| head.contains("sshd")) else { continue };
        let (count, message) = unrepeated(message.trim_start()).unwrap_or((1, message.trim_start()));
        // A client offers its keys one by one, so a refused key is no guess at a password.
        if !["Failed password ", "Failed keyboard-interactive"].iter().any(|opening| message.starts_with(opening)) {
            continue;
        }
        let (user, address) = user_and_address(message).with_context(|| format!("line {number}: no address"))?;
        let (stamp, at) = time(head.trim_start(), failures.last().map(|last| last.at), first_year)
            .with_context(|| format!("line {number}: no time like `Jan 31 14:30:00` or `2024-01-31T14:30:00+01:00`"))?;
        failures.extend(std::iter::repeat_n(Failure { at, stamp, user, address }, count));
    }
    Ok(failures)
}

/// The count and the message in rsyslog's `message repeated 5 times: [ … ]`.
pub fn unrepeated(message: &str) -> Option<(usize, &str)> {
    let (count, repeated) = message.strip_prefix("message repeated ")?.split_once(" times: [")?;
    Some((count.parse::<usize>().ok()?.min(MAX_REPEATS), repeated.strip_suffix(']').unwrap_or(repeated).trim()))
}

fn user_and_address(message: &str) -> Option<(&str, &str)> {
    // The client chooses the user name, which may itself hold " from ".
    let (user, origin) = message.split_once(" for ")?.1.rsplit_once(" from ")?;
    Some((user.strip_prefix("invalid user ").unwrap_or(user), origin.split_once(" port ")?.0))
}

fn time(head: &str, previous: Option<DateTime>, first_year: i16) -> Option<(&str, DateTime)> {
    let word = head.split_whitespace().next()?;
    if let Ok(instant) = word.parse::<Timestamp>() {
        return Some((word, Offset::UTC.to_datetime(instant)));
    }
    let (mut fields, length) = BrokenDownTime::parse_prefix("%b %e %H:%M:%S%.f", head).ok()?;
    // The year that puts this line nearest to the one before it.
    let month = fields.month()?;
    let year = previous.map_or(first_year, |previous| previous.year() + i16::from((previous.month() - month) / 7));
    fields.set_year(Some(year)).ok()?;
    Some((&head[..length], fields.to_datetime().ok()?))
}
