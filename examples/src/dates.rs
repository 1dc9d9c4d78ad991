//! A column of dates, each with or without a time of day.

use crate::table::Column;
use anyhow::Result;
use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;

const UNAMBIGUOUS: [&str; 9] =
    ["%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%d.%m.%Y"];
const MONTH_FIRST: [&str; 3] = ["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"];
const DAY_FIRST: [&str; 3] = ["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

impl Column {
    /// The cells as the calendar and clock show them, whatever offset from UTC follows.
    pub fn dates(&self) -> Result<Vec<DateTime>> {
        let month_first = |text: &str| date(text, &MONTH_FIRST);
        let day_first = |text: &str| date(text, &DAY_FIRST);
        self.parse(&[("month first", &month_first), ("day first", &day_first)], "2024-01-31 or 2024-01-31 14:30:00")
    }
}

fn date(text: &str, local_formats: &[&str]) -> Option<DateTime> {
    let read = |format: &&str| {
        let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        // `%Y` would take the 24 of 1/2/24 for a year of the first century.
        let date = fields.to_date().ok().filter(|date| date.year() >= 1000)?;
        match text[length..].trim_start() {
            "" => Some(date.into()),
            rest => Some(date.to_datetime(TIMES.iter().find_map(|format| Time::strptime(format, rest).ok())?)),
        }
    };
    let iso = text.strip_suffix('Z').unwrap_or(text).parse().ok();
    iso.or_else(|| local_formats.iter().chain(&UNAMBIGUOUS).find_map(read))
}

/// In ISO form, with no time if it is midnight.
pub fn show(time: DateTime) -> String {
    if time.time() == Time::midnight() { time.date().to_string() } else { time.to_string().replace('T', " ") }
}

#[cfg(test)]
mod tests {
    use super::show;
    use crate::table::tests::column;

    fn shown(cells: &[&str]) -> Result<Vec<String>, String> {
        Ok(column(',', cells).dates().map_err(|error| error.to_string())?.into_iter().map(show).collect())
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
    fn the_whole_column_settles_the_order_of_day_and_month() {
        assert_eq!(shown(&["01/02/2024", "13/02/2024"]).unwrap(), ["2024-02-01", "2024-02-13"]);
        assert_eq!(shown(&["01/02/2024", "01/13/2024"]).unwrap(), ["2024-01-02", "2024-01-13"]);
        let message = shown(&["01/01/2024", "01/02/2024"]).unwrap_err();
        assert!(message.starts_with("line 3: a \"01/02/2024\" is ambiguous: month first or day first?"), "{message}");
        assert!(shown(&["2023-02-29"]).unwrap_err().starts_with("line 2: a \"2023-02-29\" cannot be read"));
    }
}
