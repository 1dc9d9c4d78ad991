//! The rows of a CSV file that hold a time and a value. The others are left out, with a note.

use crate::dates;
use crate::numbers;
use crate::table::{self, Column, Row};
use anyhow::{Result, ensure};

/// How loggers, databases and spreadsheets write that there is no value, in lower case.
const MISSING: [&str; 13] = ["", "nan", "-nan", "n/a", "na", "#n/a", "null", "none", "-", "--", "–", "—", "?"];
const SUMMARIES: [&str; 14] = [
    "total", "totals", "subtotal", "sum", "count", "average", "avg", "mean", "median", "min", "minimum", "max",
    "maximum", "summary",
];
const LINES_NAMED: usize = 5;

/// As [`table::read`], where the first column holds times and the second values.
///
/// A row whose value is missing counts as if it had not been logged, so the values around it are neighbours.
pub fn read<const N: usize>(
    text: &str,
    headings: [&[&'static str]; N],
    notes: &mut Vec<String>,
) -> Result<[Column; N]> {
    let mut remarks = Vec::new();
    let mut columns = table::read(text, headings, |row| {
        let is_remark = is_remark(row);
        remarks.extend(is_remark.then_some(row.line));
        !is_remark
    })?;
    let name = headings[1][0];
    let cells = columns[1].cells();
    let missing: Vec<usize> = cells.iter().filter(|cell| is_missing(&cell.text)).map(|cell| cell.line).collect();
    ensure!(missing.len() < cells.len() || missing.len() + remarks.len() == 0, "no row has both a time and a {name}");
    columns.iter_mut().for_each(|column| column.remove(&missing));
    notes.extend(note(&remarks, "passed over as units, totals or a remark"));
    notes.extend(note(&missing, &format!("{name} is missing, so the values before and after count as neighbours")));
    Ok(columns)
}

/// Units, totals or a footnote. Any other row with a number may be a reading whose time is wrong, which is an error.
fn is_remark(row: &Row) -> bool {
    let fields = || row.fields.iter().map(str::trim).filter(|field| !field.is_empty());
    let mut words = fields().flat_map(|field| field.split(|c: char| !c.is_alphabetic()));
    !fields().any(dates::is_date)
        && (!fields().any(numbers::is_number)
            || words.any(|word| SUMMARIES.contains(&word.to_lowercase().as_str()))
            || row.is_last && fields().all(numbers::is_number))
}

fn is_missing(text: &str) -> bool {
    let is_formula_error = text.starts_with('#') && text.ends_with(['!', '?']);
    is_formula_error || MISSING.iter().any(|missing| text.eq_ignore_ascii_case(missing))
}

fn note(lines: &[usize], what: &str) -> Option<String> {
    let named: Vec<String> = lines.iter().take(LINES_NAMED).map(usize::to_string).collect();
    let named = named.join(", ");
    match lines.len() {
        0 => None,
        1 => Some(format!("line {named}: {what}")),
        2..=LINES_NAMED => Some(format!("lines {named}: {what}")),
        count => Some(format!("lines {named} and {} more: {what}", count - LINES_NAMED)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values and the notes.
    fn values(rows: &str) -> Result<(Vec<f64>, Vec<String>)> {
        let mut notes = Vec::new();
        let [times, values] = read(&format!("time,value\n{rows}"), [&["time"], &["value"]], &mut notes)?;
        assert_eq!(times.dates()?.len(), values.cells().len());
        Ok((values.numbers()?, notes))
    }

    #[test]
    fn a_missing_value_is_left_out_and_noted() {
        let note = "value is missing, so the values before and after count as neighbours";
        for missing in ["", " ", "NaN", "n/a", "NA", "null", "-", "#N/A", "#DIV/0!"] {
            let found = values(&format!("2024-03-01,1\n2024-03-02,{missing}\n2024-03-03,2\n")).unwrap();
            assert_eq!(found, (vec![1.0, 2.0], vec![format!("line 3: {note}")]), "{missing}");
        }
        let (_, notes) = values(&("2024-03-01,\n".repeat(7) + "2024-03-02,1")).unwrap();
        assert_eq!(notes, [format!("lines 2, 3, 4, 5, 6 and 2 more: {note}")]);
    }

    #[test]
    fn units_and_totals_are_passed_over_and_noted() {
        for (above, below) in [
            (",°C", "Total,3"),
            ("yyyy-mm-dd,m3/h", ",3"),
            ("ISO 8601,-", "Average (2024):,1.5"),
            ("March subtotal,0", "Source: the plant's logger"),
        ] {
            let found = values(&format!("{above}\n2024-03-01,1\n2024-03-02,2\n{below}\n,\n")).unwrap();
            assert_eq!(found, (vec![1.0, 2.0], vec!["lines 2, 5: passed over as units, totals or a remark".into()]));
        }
    }

    #[test]
    fn a_damaged_reading_is_still_an_error() {
        for (rows, expected) in [
            (",1\n2024-03-02,2", "line 2: time is empty"),
            ("2024-03-01,1\n2024-02-30,2", "line 3: time \"2024-02-30\" cannot be read"),
            ("2024-03-01,1\n2024-03-02,about 2", "line 3: value \"about 2\" cannot be read"),
            ("2024-03-01,\n2024-03-02,n/a", "no row has both a time and a value"),
            ("today,warm", "no row has both a time and a value"),
        ] {
            let message = values(rows).unwrap_err().to_string();
            assert!(message.starts_with(expected), "{message}");
        }
    }
}
