//! Gives each stock to one worker, and sees to it that the stock's rows come in order of date.

use anyhow::{Result, ensure};
use arrow_select::take::take_record_batch;
use matchregex::arrow::array::cast::AsArray;
use matchregex::arrow::array::types::Date32Type;
use matchregex::arrow::array::{RecordBatch, UInt64Array};
use std::collections::HashMap;

struct Stock {
    worker: usize,
    last_date: Option<i64>,
}

pub struct Router {
    workers: usize,
    stocks: HashMap<String, Stock>,
    /// Each symbol, by its form without case or outer spaces.
    spellings: HashMap<String, String>,
}

/// The dates as counts, in whatever unit the file has.
fn dates(batch: &RecordBatch) -> Vec<i64> {
    match batch["date"].as_primitive_opt::<Date32Type>() {
        Some(days) => days.values().iter().map(|&day| day.into()).collect(),
        None => batch["date"].to_data().buffer::<i64>(0)[..batch.num_rows()].to_vec(),
    }
}

fn select(batch: &RecordBatch, rows: impl IntoIterator<Item = usize>) -> Result<RecordBatch> {
    Ok(take_record_batch(batch, &UInt64Array::from_iter_values(rows.into_iter().map(|row| row as u64)))?)
}

impl Router {
    pub fn new(workers: usize) -> Self {
        Self { workers, stocks: HashMap::new(), spellings: HashMap::new() }
    }

    /// Refuses symbols that are nearly the same: one may be a slip, which would leave holes in the other's prices.
    fn stock(&mut self, symbol: &str) -> Result<&mut Stock> {
        if !self.stocks.contains_key(symbol) {
            ensure!(!symbol.trim().is_empty(), "a row has an empty symbol");
            let first = self.spellings.entry(symbol.trim().to_lowercase()).or_insert_with(|| symbol.to_owned());
            ensure!(
                first == symbol,
                "it has {first:?} and {symbol:?}; spell them alike if they are one stock, or else rename one"
            );
            self.stocks.insert(symbol.to_owned(), Stock { worker: self.stocks.len() % self.workers, last_date: None });
        }
        Ok(self.stocks.get_mut(symbol).expect("it has just been added"))
    }

    /// Each worker's rows; or `None`, if one is not later than its stock's last.
    pub fn split(&mut self, batch: &RecordBatch) -> Result<Option<Vec<RecordBatch>>> {
        let (symbols, dates) = (batch["symbol"].as_string::<i32>(), dates(batch));
        let (mut stretches, mut from) = (vec![Vec::new(); self.workers], 0);
        while from < dates.len() {
            let symbol = symbols.value(from);
            let to = (from + 1..dates.len()).find(|&row| symbols.value(row) != symbol).unwrap_or(dates.len());
            let stock = self.stock(symbol)?;
            if stock.last_date.replace(dates[to - 1]) >= Some(dates[from]) || !dates[from..to].is_sorted_by(i64::lt) {
                return Ok(None);
            }
            stretches[stock.worker].push(from..to);
            from = to;
        }
        stretches.into_iter().map(|stretches| select(batch, stretches.into_iter().flatten()).map(Some)).collect()
    }
}

/// The rows of the whole file by symbol, and then by date.
pub fn sorted(file: &RecordBatch) -> Result<RecordBatch> {
    let (symbols, dates) = (file["symbol"].as_string::<i32>(), dates(file));
    let (mut rows, key): (Vec<_>, _) = ((0..dates.len()).collect(), |row: usize| (symbols.value(row), dates[row]));
    rows.sort_by_key(|&row| key(row));
    for pair in rows.windows(2) {
        let (symbol, [one, other]) = (symbols.value(pair[0]), [pair[0] + 1, pair[1] + 1]);
        ensure!(key(pair[0]) != key(pair[1]), "rows {one} and {other} are both {symbol} on one date; keep one of them");
    }
    select(file, rows)
}
