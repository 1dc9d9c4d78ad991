//! A column of dates, each with or without a time of day and an offset from UTC.

use crate::table::{Column, Convention};
use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use std::fmt;

const UNAMBIGUOUS: [&str; 9] =
    ["%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%d.%m.%Y"];
const MONTH_FIRST: [&str; 3] = ["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"];
const DAY_FIRST: [&str; 3] = ["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// A time that sorts by its instant, and shows as the file's clock showed it. With no offset, that clock is UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub instant: Timestamp,
    offset: Option<Offset>,
}

impl Moment {
    fn new(local: DateTime, offset: Option<Offset>) -> Option<Self> {
        Some(Self { instant: offset.unwrap_or(Offset::UTC).to_timestamp(local).ok()?, offset })
    }

    fn is_utc(&self) -> bool {
        self.offset.is_none_or(Offset::is_zero)
    }

    fn local(&self) -> DateTime {
        self.offset.unwrap_or(Offset::UTC).to_datetime(self.instant)
    }

    /// As `Display`, but only the date if it is midnight.
    pub fn brief(&self) -> String {
        if self.local().time() == Time::midnight() { self.local().date().to_string() } else { self.to_string() }
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = BrokenDownTime::from(self.local());
        fields.set_offset(self.offset);
        let format = if self.is_utc() { "%F %T%.f" } else { "%F %T%.f%:z" };
        f.write_str(&fields.to_string(format).map_err(|_| fmt::Error)?)
    }
}

impl Column {
    pub fn dates(&self) -> Result<Vec<Moment>> {
        let month_first = |text: &str| date(text, &MONTH_FIRST);
        let day_first = |text: &str| date(text, &DAY_FIRST);
        let conventions: [Convention<Moment>; 2] = [("month first", &month_first), ("day first", &day_first)];
        let dates = self.parse(&conventions, "2024-01-31 or 2024-01-31 14:30:00")?;
        if let Some(bare) = dates.iter().position(|date| date.offset.is_none())
            && let Some(other) = dates.iter().position(|date| !date.is_utc())
        {
            let problem = format!("has no offset from UTC, but line {} has one; add it", self.cells()[other].line);
            return Err(self.complaint(&self.cells()[bare], &problem));
        }
        Ok(dates)
    }
}

pub(crate) fn is_date(text: &str) -> bool {
    date(text, &MONTH_FIRST).or_else(|| date(text, &DAY_FIRST)).is_some()
}

fn date(text: &str, local_formats: &[&str]) -> Option<Moment> {
    if let Ok(iso) = Pieces::parse(text) {
        return Moment::new(iso.date().to_datetime(iso.time().unwrap_or_default()), iso.to_numeric_offset());
    }
    local_formats.iter().chain(&UNAMBIGUOUS).find_map(|format| {
        let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        // `%Y` would take the 24 of 1/2/24 for a year of the first century.
        let date = fields.to_date().ok().filter(|date| date.year() >= 1000)?;
        let (time, offset) = time_of_day(text[length..].trim_start())?;
        Moment::new(date.to_datetime(time), offset)
    })
}

fn time_of_day(text: &str) -> Option<(Time, Option<Offset>)> {
    if text.is_empty() {
        return Some((Time::midnight(), None));
    }
    TIMES.iter().find_map(|format| {
        let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let offset = match text[length..].trim_start() {
            "" => None,
            "Z" | "UTC" | "GMT" => Some(Offset::UTC),
            rest => Some(["%:z", "%z"].iter().find_map(|format| BrokenDownTime::parse(format, rest).ok()?.offset())?),
        };
        Some((fields.to_time().ok()?, offset))
    })
}

#[cfg(test)]
mod tests {
    use super::Moment;
    use crate::table::tests::column;

    fn shown(cells: &[&str]) -> Result<Vec<String>, String> {
        Ok(column(',', cells).dates().map_err(|error| error.to_string())?.iter().map(Moment::brief).collect())
    }

    #[test]
    fn common_spellings_give_the_same_date() {
        let spellings = ["2024-03-15", "20240315", "2024/3/15", "3/15/24", "15/03/2024", "15.03.2024", "15-Mar-24"];
        for text in spellings.into_iter().chain(["March 15, 2024", "2024-03-15T00:00:00Z", "2024-03-15 00:00:00-04:00"])
        {
            assert_eq!(shown(&[text]).unwrap(), ["2024-03-15"], "{text}");
        }
        assert_eq!(
            shown(&["3/15/2024 2:05 PM", "3/15/2024 9:05"]).unwrap(),
            ["2024-03-15 14:05:00", "2024-03-15 09:05:00"]
        );
    }

    #[test]
    fn offsets_count_and_are_shown() {
        let spellings =
            ["2024-03-15T09:30+02:00", "2024-03-15 07:30Z", "3/15/2024 2:30 AM -0500", "15.03.2024 7:30 UTC"];
        let dates = column(',', &spellings).dates().unwrap();
        assert!(dates.iter().all(|date| date.instant.to_string() == "2024-03-15T07:30:00Z"), "{dates:?}");
        assert_eq!(dates[0].to_string(), "2024-03-15 09:30:00+02:00");
        assert_eq!(
            shown(&["2024-03-15 09:30+02:00", "2024-03-15 09:40"]).unwrap_err(),
            "line 3: a \"2024-03-15 09:40\" has no offset from UTC, but line 2 has one; add it"
        );
    }

    #[test]
    fn the_whole_column_settles_the_order_of_day_and_month() {
        assert_eq!(shown(&["01/02/2024", "13/02/2024"]).unwrap(), ["2024-02-01", "2024-02-13"]);
        assert_eq!(shown(&["01/02/2024", "01/13/2024"]).unwrap(), ["2024-01-02", "2024-01-13"]);
        let message = shown(&["01/01/2024", "01/02/2024"]).unwrap_err();
        assert!(message.starts_with("line 3: a \"01/02/2024\" is ambiguous: month first or day first?"), "{message}");
        assert!(shown(&["2023-02-29"]).unwrap_err().starts_with("line 2: a \"2023-02-29\" cannot be read"));
    }
}
