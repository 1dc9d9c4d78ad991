//! The three columns that the search needs, under the names of its attributes.

use anyhow::{Context, Result, bail, ensure};
use jiff::civil::Date;
use matchregex::arrow::array::cast::AsArray;
use matchregex::arrow::array::types::{Decimal128Type, Float32Type, Float64Type, Int32Type, Int64Type};
use matchregex::arrow::array::{Array, ArrayRef, Date32Array, Float64Array, RecordBatch, StringArray};
use matchregex::arrow::schema::{DataType, Schema};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Compression;
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const BATCH_ROWS: usize = 1 << 15;
const HEADINGS: [&[&str]; 3] = [&["Stock", "Symbol", "Ticker"], &["Date"], &["Close"]];

pub enum Source {
    File(PathBuf),
    Sample,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::File(path) = self { path.display().fmt(f) } else { f.write_str("the sample") }
    }
}

/// Each has `symbol` as plain strings, `date` as dates or timestamps, and `close` as finite `f64`s, all without nulls.
pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>>>;

impl Source {
    /// How many rows there are, and the rows.
    pub fn open(&self) -> Result<(usize, Batches)> {
        match self {
            Self::File(path) => open(path),
            Self::Sample => sample().map(|batch| (batch.num_rows(), Box::new([Ok(batch)].into_iter()) as Batches)),
        }
    }
}

fn open(path: &Path) -> Result<(usize, Batches)> {
    // Without the writer's own hints, every kind of string comes as a plain one.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let builder = ParquetRecordBatchReaderBuilder::try_new_with_options(File::open(path)?, options)
        .context("it cannot be read as Parquet")?;
    let mut chunks = builder.metadata().row_groups().iter().flat_map(|group| group.columns());
    let is_brotli = chunks.any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_)));
    ensure!(!is_brotli, "it is compressed with Brotli; write it with snappy, zstd, gzip or lz4");
    let places = HEADINGS.iter().map(|names| find(builder.schema(), names)).collect::<Result<Vec<_>>>()?;
    let names: Vec<_> = places.iter().map(|&place| builder.schema().field(place).name().clone()).collect();
    let (rows, wanted) =
        (builder.metadata().file_metadata().num_rows(), ProjectionMask::roots(builder.parquet_schema(), places));
    let mut first = 1;
    let batches = builder.with_projection(wanted).with_batch_size(BATCH_ROWS).build()?.map(move |batch| {
        let batch = batch?;
        first += batch.num_rows();
        checked([0, 1, 2].map(|index| (&*names[index], &batch[&*names[index]])), first - batch.num_rows())
    });
    Ok((rows.try_into()?, Box::new(batches)))
}

fn find(schema: &Schema, names: &[&str]) -> Result<usize> {
    let all: Vec<_> = schema.fields().iter().map(|field| field.name()).collect();
    let is_named = |place: &usize| names.iter().any(|name| all[*place].trim().eq_ignore_ascii_case(name));
    match (0..all.len()).filter(is_named).collect::<Vec<_>>()[..] {
        [place] => Ok(place),
        [] => bail!("no column is named {}; it has {all:?}", names.join(" or ")),
        [one, other, ..] => bail!("it has both {:?} and {:?}; rename the one that is not meant", all[one], all[other]),
    }
}

/// `first` is the number of the first row in the file, which messages count from 1.
fn checked(columns: [(&str, &ArrayRef); 3], first: usize) -> Result<RecordBatch> {
    for (name, array) in columns {
        let null = array.logical_nulls().and_then(|nulls| nulls.iter().position(|is_valid| !is_valid));
        if let Some(row) = null {
            bail!("row {}: {name} is null; drop such rows, or fill them in", first + row);
        }
    }
    let [(symbol, symbols), (date, dates), (close, closes)] = columns;
    ensure!(symbols.data_type() == &DataType::Utf8, "{symbol} holds {}, not strings", symbols.data_type());
    let dates = match dates.data_type() {
        DataType::Date32 | DataType::Timestamp(..) => dates.clone(),
        DataType::Utf8 => Arc::new(parsed(date, dates.as_string(), first)?),
        other => bail!("{date} holds {other}; convert it to dates or timestamps"),
    };
    let closes = as_floats(closes).with_context(|| format!("{close} holds {}, not numbers", closes.data_type()))?;
    if let Some(row) = closes.values().iter().position(|close| !close.is_finite()) {
        bail!("row {}: {close} is {}; drop such rows, or fill them in", first + row, closes.value(row));
    }
    Ok(RecordBatch::try_from_iter([("symbol", symbols.clone()), ("date", dates), ("close", Arc::new(closes))])?)
}

/// Any other way to write a date may be ambiguous, or have a time that decides the order.
fn parsed(name: &str, texts: &StringArray, first: usize) -> Result<Date32Array> {
    let day = |(row, text): (usize, &str)| {
        let date = Date::strptime("%Y-%m-%d", text.trim()).ok().filter(|date| date.year() >= 1000);
        let date = date
            .with_context(|| format!("row {row}: {name} is {text:?}; write YYYY-MM-DD, or use dates or timestamps"))?;
        Ok((date.duration_since(jiff::civil::date(1970, 1, 1)).as_hours() / 24) as i32)
    };
    Ok((first..).zip(texts.iter().flatten()).map(day).collect::<Result<Vec<_>>>()?.into())
}

fn as_floats(array: &dyn Array) -> Option<Float64Array> {
    Some(match *array.data_type() {
        DataType::Float64 => array.as_primitive::<Float64Type>().clone(),
        DataType::Float32 => array.as_primitive::<Float32Type>().unary(f64::from),
        DataType::Int32 => array.as_primitive::<Int32Type>().unary(f64::from),
        DataType::Int64 => array.as_primitive::<Int64Type>().unary(|close| close as f64),
        DataType::Decimal128(_, scale) => {
            array.as_primitive::<Decimal128Type>().unary(|close| close as f64 / 10_f64.powi(scale.into()))
        }
        _ => return None,
    })
}

/// Half a year of three made-up stocks, each a seeded random walk.
fn sample() -> Result<RecordBatch> {
    const START_OF_2024: i32 = 19_723;
    let (mut rng, mut rows) = (fastrand::Rng::with_seed(3), Vec::new());
    for (symbol, mut cents) in [("ACME", 12_000), ("GLOBEX", 4_500), ("INITECH", 800)] {
        for day in (0..182).filter(|day| day % 7 < 5) {
            cents += cents * rng.i32(-200..=210) / 10_000;
            rows.push((symbol, (START_OF_2024 + day, f64::from(cents) / 100.0)));
        }
    }
    let (symbols, (days, closes)): (Vec<_>, (Vec<_>, Vec<_>)) = rows.into_iter().unzip();
    let columns: [ArrayRef; 3] =
        [Arc::new(StringArray::from(symbols)), Arc::new(Date32Array::from(days)), Arc::new(Float64Array::from(closes))];
    Ok(RecordBatch::try_from_iter(["symbol", "date", "close"].into_iter().zip(columns))?)
}
