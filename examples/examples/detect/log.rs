//! The event, from a line of JSON or syslog.

use anyhow::{Context, Result, ensure};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::{Timestamp, tz::Offset};
use matchregex_examples::auth_log::unrepeated;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Log {
    /// Its line in the input.
    #[serde(default)]
    pub line: u64,
    #[serde(alias = "timestamp", alias = "@timestamp")]
    pub time: Timestamp,
    #[serde(alias = "hostname")]
    pub host: String,
    #[serde(alias = "app", alias = "ident")]
    pub program: String,
    #[serde(alias = "msg")]
    pub message: String,
}

impl Log {
    /// A time with no year gets the one that puts it nearest to `near`, and one with no offset is taken for UTC.
    pub fn parse(text: &str, line: u64, near: Timestamp) -> Result<Self> {
        ensure!(!text.contains('\r'), "a carriage return within the line; lines must end in a line feed");
        if text.starts_with('{') {
            return Ok(Self { line, ..serde_json::from_str(text).context("not a log record in JSON")? });
        }
        let text = text.strip_prefix('<').and_then(|rest| rest.split_once('>')).map_or(text, |(_, rest)| rest);
        let (is_rfc_5424, text) = text.strip_prefix("1 ").map_or((false, text), |rest| (true, rest));
        let (time, rest) = time(text, near).context("no time like `Jan 31 14:30:00` or `2024-01-31T14:30:00+01:00`")?;
        let (host, rest) = rest.trim_start().split_once(' ').context("nothing after the host")?;
        let (program, message) =
            if is_rfc_5424 { after_header(rest) } else { after_tag(rest) }.context("no program")?;
        ensure!(!program.contains(' '), "no program before the `:`");
        Ok(Self { line, time, host: host.into(), program: program.into(), message: message.into() })
    }

    /// Makes rsyslog's `message repeated 5 times: [ … ]` the message itself. Returns how many events the line stands for.
    pub fn unfold_repeats(&mut self) -> usize {
        let Some((count, message)) = unrepeated(&self.message) else { return 1 };
        self.message = message.into();
        count
    }
}

fn time(text: &str, near: Timestamp) -> Option<(Timestamp, &str)> {
    if let Some((Ok(time), rest)) = text.split_once(' ').map(|(word, rest)| (word.parse(), rest)) {
        return Some((time, rest));
    }
    let (mut fields, length) = BrokenDownTime::parse_prefix("%b %e %H:%M:%S%.f", text).ok()?;
    let year = Offset::UTC.to_datetime(near).year();
    let times = (year - 1..=year + 1).filter_map(|year| {
        fields.set_year(Some(year)).ok()?;
        Offset::UTC.to_timestamp(fields.to_datetime().ok()?).ok()
    });
    Some((times.min_by_key(|time| time.duration_since(near).abs())?, &text[length..]))
}

/// The program and the message in `sshd[811]: …`.
fn after_tag(text: &str) -> Option<(&str, &str)> {
    let (tag, message) = text.split_once(':')?;
    Some((tag.split('[').next()?, message.trim_start()))
}

/// The same in `sshd 811 - [structured data] …`.
fn after_header(text: &str) -> Option<(&str, &str)> {
    let mut parts = text.splitn(4, ' ');
    let (program, rest) = (parts.next()?, parts.nth(2)?);
    let (mut is_escaped, mut is_inside) = (false, false);
    let end = rest.find(|c| {
        let was_escaped = std::mem::take(&mut is_escaped);
        match c {
            _ if was_escaped => {}
            '\\' => is_escaped = true,
            '[' | ']' => is_inside = c == '[',
            _ => {}
        }
        c == ' ' && !is_inside
    });
    Some((program, end.map_or("", |end| rest[end + 1..].trim_start_matches('\u{feff}'))))
}
