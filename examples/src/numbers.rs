//! A column of numbers, with either decimal mark, digit groups and currency signs.

use crate::table::Column;
use anyhow::Result;

const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

impl Column {
    /// The cells as finite numbers.
    pub fn numbers(&self) -> Result<Vec<f64>> {
        let point = |text: &str| number(text, '.', ',');
        let comma = |text: &str| number(text, ',', '.');
        // Without semicolons or any comma, nothing suggests that 1.234 is more than a thousand.
        let may_use_comma = self.has_semicolons || self.cells().iter().any(|cell| cell.text.contains(','));
        let conventions = [("a decimal point", &point as _), ("a decimal comma", &comma as _)];
        self.parse(&conventions[..if may_use_comma { 2 } else { 1 }], "1234.5")
    }
}

pub(crate) fn is_number(text: &str) -> bool {
    number(text, '.', ',').or_else(|| number(text, ',', '.')).is_some()
}

fn number(text: &str, decimal_mark: char, group_mark: char) -> Option<f64> {
    let (sign, text) = text.strip_prefix(['-', '−']).map_or(("", text), |rest| ("-", rest));
    let text = text.trim_matches(['$', '€', '£', '¥']).trim();
    let (whole, fraction) = text.split_at(text.find(decimal_mark).unwrap_or(text.len()));
    let groups: Vec<&str> = whole.split(|c| c == group_mark || SPACERS.contains(&c)).collect();
    if let [first, others @ ..] = &groups[..]
        && !others.is_empty()
        && (!(1..=3).contains(&first.len()) || first.starts_with('0') || others.iter().any(|group| group.len() != 3))
    {
        return None;
    }
    let plain = format!("{sign}{}{}", groups.concat(), fraction.replacen(decimal_mark, ".", 1));
    plain.parse().ok().filter(|number: &f64| number.is_finite())
}

#[cfg(test)]
mod tests {
    use crate::table::tests::column;

    #[test]
    fn the_whole_column_settles_the_decimal_mark() {
        for (delimiter, cells, expected) in [
            (',', ["1.234", "-5e-1"], [1.234, -0.5]),
            (',', ["$1,234", "−$2.5"], [1234.0, -2.5]),
            (';', ["1.234", "2,5 €"], [1234.0, 2.5]),
            (';', ["1.234", "0.125"], [1.234, 0.125]),
            ('\t', ["1 234,5", "7"], [1234.5, 7.0]),
        ] {
            assert_eq!(column(delimiter, &cells).numbers().unwrap(), expected);
        }
    }

    #[test]
    fn nothing_is_guessed() {
        for (cells, expected) in [
            (["7", "1,234"], "line 3: a \"1,234\" is ambiguous: a decimal point or a decimal comma?"),
            (["1.5", "2,5"], "line 3: a \"2,5\" is written unlike the rows above it"),
            (["1", "inf"], "line 3: a \"inf\" cannot be read; write it like 1234.5"),
            (["1e999", "1"], "line 2: a \"1e999\" cannot be read"),
        ] {
            let message = column(',', &cells).numbers().unwrap_err().to_string();
            assert!(message.starts_with(expected), "{message}");
        }
    }
}
