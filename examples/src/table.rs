//! Named columns of a CSV file, as spreadsheets and people save one.

use anyhow::{Result, anyhow, bail, ensure};
use csv::{ReaderBuilder, StringRecord};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many rows of titles and notes may stand above the header.
const MAX_PREAMBLE: usize = 50;

pub struct Column {
    name: &'static str,
    cells: Vec<Cell>,
    /// Semicolons separate the fields where the comma is the decimal mark.
    pub(crate) has_semicolons: bool,
}

pub struct Cell {
    pub line: usize,
    pub text: String,
}

/// A row below the header that is not blank.
pub struct Row<'a> {
    pub line: usize,
    pub fields: &'a StringRecord,
    pub is_last: bool,
}

/// One way to write a column's values, under a name for messages.
pub(crate) type Convention<'a, T> = (&'a str, &'a dyn Fn(&str) -> Option<T>);

/// The columns with these headings, in any letter case. Each column lists the headings that it may have, best first.
/// They hold the rows that `is_data` accepts.
pub fn read<const N: usize>(
    text: &str,
    headings: [&[&'static str]; N],
    mut is_data: impl FnMut(&Row) -> bool,
) -> Result<[Column; N]> {
    let find_header = |delimiter| {
        let mut rows = rows(text, delimiter);
        let (places, header) = rows.by_ref().take(MAX_PREAMBLE).find_map(|(_, row)| {
            let places: Option<Vec<usize>> = headings.iter().map(|names| place_of(names, &row)).collect();
            Some((places?, row))
        })?;
        Some((delimiter, places, header, rows))
    };
    let Some((delimiter, places, header, rows)) = DELIMITERS.into_iter().find_map(find_header) else {
        let wanted = headings.map(|names| names.join(" or ")).join(", ");
        let first: String = text.trim_start().lines().next().unwrap_or("").chars().take(100).collect();
        bail!("no header with the columns {wanted}; the file begins with {first:?}");
    };
    for name in places.iter().map(|place| header[*place].trim()) {
        let count = header.iter().filter(|heading| is_named(heading, name)).count();
        ensure!(count == 1, "{count} columns are named {name}; remove or rename all but one");
    }

    let has_semicolons = delimiter == b';';
    let mut columns = headings.map(|names| Column { name: names[0], cells: Vec::new(), has_semicolons });
    let mut rows = rows.filter(|(_, row)| width(row) > 0 && *row != header).peekable();
    while let Some((line, row)) = rows.next() {
        if !is_data(&Row { line, fields: &row, is_last: rows.peek().is_none() }) {
            continue;
        }
        // A field too many or too few may have moved the others under the wrong headings.
        ensure!(
            width(&row) <= header.len() && row.len() >= width(&header),
            "line {line}: the header has {} fields, but this row has {}; is a quote missing?",
            header.len(),
            row.len(),
        );
        for (column, place) in columns.iter_mut().zip(&places) {
            column.cells.push(Cell { line, text: row[*place].trim().to_owned() });
        }
    }
    Ok(columns)
}

/// Each record after its line number. csv's own numbers leave out blank lines and lone carriage returns.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let reader =
        ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut line, mut counted) = (1, 0);
    reader.into_records().map(move |row| {
        let row = row.expect("flexible records in a `str` cannot fail");
        let after_previous = row.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[after_previous..].trim_start_matches(['\r', '\n']).len();
        let passed = &text[counted..start];
        line += passed.matches(['\r', '\n']).count() - passed.matches("\r\n").count();
        counted = start;
        (line, row)
    })
}

fn is_named(heading: &str, name: &str) -> bool {
    heading.trim().trim_matches('"').eq_ignore_ascii_case(name)
}

fn place_of(names: &[&str], header: &StringRecord) -> Option<usize> {
    names.iter().find_map(|name| header.iter().position(|heading| is_named(heading, name)))
}

/// The number of fields, less the blank ones at the end.
fn width(row: &StringRecord) -> usize {
    row.len() - row.iter().rev().take_while(|field| field.trim().is_empty()).count()
}

impl Column {
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// Removes the cells on these lines, which are in order.
    pub(crate) fn remove(&mut self, lines: &[usize]) {
        self.cells.retain(|cell| lines.binary_search(&cell.line).is_err());
    }

    /// The cells, each a name that is safe to print.
    pub fn names(self) -> Result<Vec<Cell>> {
        for cell in &self.cells {
            if cell.text.contains(char::REPLACEMENT_CHARACTER) {
                return Err(self.complaint(cell, "is not UTF-8; save the file as UTF-8"));
            }
            if cell.text.is_empty()
                || cell.text.contains(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'))
            {
                return Err(self.complaint(cell, "holds a control character"));
            }
        }
        Ok(self.cells)
    }

    /// Reads every cell by the same convention. If several fit the whole column, they must agree.
    pub(crate) fn parse<T: PartialEq>(&self, conventions: &[Convention<T>], example: &str) -> Result<Vec<T>> {
        let read = |(name, parse): &Convention<T>| {
            (name.to_string(), self.cells.iter().map_while(|cell| parse(&cell.text)).collect::<Vec<T>>())
        };
        let mut readings: Vec<_> = conventions.iter().map(read).collect();
        let longest = readings.iter().map(|(_, values)| values.len()).max().unwrap_or(0);
        readings.retain(|(_, values)| values.len() == longest);
        if let Some(cell) = self.cells.get(longest) {
            let is_readable = conventions.iter().any(|(_, parse)| parse(&cell.text).is_some());
            let problem = if is_readable { "is written unlike the rows above it" } else { "cannot be read" };
            return Err(self.complaint(cell, &format!("{problem}; write it like {example}")));
        }
        let (name, values) = readings.remove(0);
        for (other_name, others) in readings {
            if let Some(index) = values.iter().zip(&others).position(|(value, other)| value != other) {
                let problem = format!("is ambiguous: {name} or {other_name}? Write the column like {example}");
                return Err(self.complaint(&self.cells[index], &problem));
            }
        }
        Ok(values)
    }

    pub(crate) fn complaint(&self, Cell { line, text }: &Cell, problem: &str) -> anyhow::Error {
        if text.is_empty() {
            return anyhow!("line {line}: {} is empty", self.name);
        }
        anyhow!("line {line}: {} {:?} {problem}", self.name, text.chars().take(60).collect::<String>())
    }
}

/// `text`, behind an apostrophe if a spreadsheet would run it as a formula.
pub fn as_text_cell(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.to_owned() }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// The column `a` of a file with these cells.
    pub(crate) fn column(delimiter: char, cells: &[&str]) -> Column {
        let rows: String = cells.iter().map(|cell| format!("\"{cell}\"{delimiter}0\n")).collect();
        let [column] = read(&format!("a{delimiter}b\n{rows}"), [&["a"]], |_| true).unwrap();
        column
    }

    fn cells(text: &str) -> Result<Vec<String>> {
        let [_, column] = read(text, [&["a"], &["b", "c"]], |_| true)?;
        Ok(column.names()?.iter().map(|cell| format!("{}@{}", cell.text, cell.line)).collect())
    }

    #[test]
    fn layouts_give_the_same_cells_with_their_true_lines() {
        for (text, expected) in [
            ("a,b\n1,x\n2,y\n", ["x@2", "y@3"]),
            ("a,b\r\n1,x\r\n\r\n,\r\n2,y", ["x@2", "y@5"]),
            ("a,b\r1,x\r2,y\r", ["x@2", "y@3"]),
            ("Prices, 2024\n\n C ;A\n x ;1\ny;2;;\n", ["x@4", "y@5"]),
            ("a\tb\tnote\n1\tx\t\"two\nlines\"\na\tb\tnote\n2\ty\t\n", ["x@2", "y@5"]),
        ] {
            assert_eq!(cells(text).unwrap(), expected, "{text:?}");
        }
    }

    #[test]
    fn a_bad_file_gets_its_line_and_cause() {
        for (text, expected) in [
            ("", "no header with the columns a, b or c; the file begins with \"\""),
            ("a,b,B\n", "2 columns are named b; remove or rename all but one"),
            ("a,b\n1,000,x\n", "line 2: the header has 2 fields, but this row has 3; is a quote missing?"),
            ("a,b\n\n1\n", "line 3: the header has 2 fields, but this row has 1; is a quote missing?"),
            ("a,b\n1,\n", "line 2: b is empty"),
            ("a,b\n1,\u{1b}[0m\n", "line 2: b \"\\u{1b}[0m\" holds a control character"),
            ("a,b\n1,N\u{fffd}\n", "line 2: b \"N\u{fffd}\" is not UTF-8; save the file as UTF-8"),
        ] {
            assert_eq!(cells(text).unwrap_err().to_string(), expected);
        }
    }
}
