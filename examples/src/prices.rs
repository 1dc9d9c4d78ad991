//! Closing prices, from a CSV file or made up.

use crate::dates::Moment;
use crate::series;
use crate::table::Cell;
use anyhow::{Result, ensure};
use jiff::ToSpan;
use jiff::civil::{Weekday, date};
use std::collections::HashMap;

pub struct Quote {
    pub symbol: String,
    pub date: Moment,
    pub price: f64,
}

matchregex::fragment! {
    /// Two peaks, then a fall below the starting price.
    pub double_top(price) {
        pattern: . rise+ drop+ rise+ drop* deep;
        predicates: {
            rise = price > First(price) && price >= Last(price),
            drop = price >= First(price) && price < Last(price),
            deep = price < First(price) && price < Last(price),
        };
    }
}

/// The file's quotes by date, then by symbol. A row that only repeats another counts once.
pub fn read(csv: &str, notes: &mut Vec<String>) -> Result<Vec<Quote>> {
    let [dates, prices, symbols] = series::read(csv, [&["Date"], &["Close"], &["Stock", "Symbol", "Ticker"]], notes)?;
    let cells = dates.dates()?.into_iter().zip(prices.numbers()?).zip(distinct(symbols.names()?)?);
    let mut rows: Vec<_> =
        cells.map(|((date, price), cell)| (cell.line, Quote { symbol: cell.text, date, price })).collect();
    rows.sort_by(|(_, left), (_, right)| (left.date.instant, &left.symbol).cmp(&(right.date.instant, &right.symbol)));

    let same_day = |left: &Quote, right: &Quote| left.date.instant == right.date.instant && left.symbol == right.symbol;
    for ((earlier_line, earlier), (line, quote)) in rows.iter().zip(rows.iter().skip(1)) {
        ensure!(
            !same_day(earlier, quote) || earlier.price == quote.price,
            "line {line}: {} closes at {} on {}, but at {} on line {earlier_line}; keep one of the rows",
            quote.symbol,
            quote.price,
            quote.date.brief(),
            earlier.price,
        );
    }
    rows.dedup_by(|(_, quote), (_, earlier)| same_day(earlier, quote));
    Ok(rows.into_iter().map(|(_, quote)| quote).collect())
}

/// Refuses symbols that differ only in case: one may be a slip, or a preferred share.
fn distinct(symbols: Vec<Cell>) -> Result<Vec<Cell>> {
    let mut spellings = HashMap::new();
    for cell @ Cell { line, text } in &symbols {
        let first = *spellings.entry(text.to_lowercase()).or_insert(cell);
        ensure!(
            first.text == *text,
            "line {line}: {text} is {} on line {}; spell them alike if they are one stock, or else rename one",
            first.text,
            first.line,
        );
    }
    Ok(symbols)
}

/// A price file with half a year of two made-up stocks, each a seeded random walk.
pub fn sample() -> String {
    let mut csv = "Date,Close,Stock\n".to_owned();
    for (symbol, seed, mut cents) in [("ACME", 3, 12_000), ("GLOBEX", 8, 4_500)] {
        let mut rng = fastrand::Rng::with_seed(seed);
        let days = date(2024, 1, 2).series(1.day());
        for day in days.filter(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday)).take(125) {
            cents += cents * rng.i32(-200..=210) / 10_000;
            csv += &format!("{day},{}.{:02},{symbol}\n", cents / 100, cents % 100);
        }
    }
    csv
}
