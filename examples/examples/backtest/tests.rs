use super::*;
use matchregex::arrow::array::cast::AsArray;
use matchregex::arrow::array::types::{Float64Type, Int8Type};
use matchregex::arrow::array::{
    ArrayRef, Date32Array, DictionaryArray, Float64Array, Int64Array, RecordBatch, StringArray,
    TimestampMillisecondArray,
};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

const HEADER: &str = "symbol,start,end,days,top\n";
const CLOSES: [f64; 7] = [10.0, 14.0, 15.0, 13.0, 16.5, 15.0, 9.0];
const ELEVENTH_OF_MARCH: i32 = 19_793;

type Row = (&'static str, i32, Option<f64>);

struct Scratch(PathBuf);

impl Scratch {
    fn new(extension: &str) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("backtest-{}-{}.{extension}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        Self(std::env::temp_dir().join(name))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

/// One double top for each stock, sorted by symbol.
fn rows(symbols: &[&'static str]) -> Vec<Row> {
    let of = |&symbol| (ELEVENTH_OF_MARCH..).zip(CLOSES).map(move |(day, close)| (symbol, day, Some(close)));
    symbols.iter().flat_map(of).collect()
}

fn columns(rows: &[Row]) -> Vec<(&'static str, ArrayRef)> {
    vec![
        ("Close", Arc::new(rows.iter().map(|row| row.2).collect::<Float64Array>())),
        ("Volume", Arc::new(Int64Array::new_null(rows.len()))),
        ("Date", Arc::new(Date32Array::from_iter_values(rows.iter().map(|row| row.1)))),
        ("Stock", Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.0)))),
    ]
}

fn file(columns: Vec<(&str, ArrayRef)>, compression: Compression) -> Scratch {
    let (file, batch) = (Scratch::new("parquet"), RecordBatch::try_from_iter(columns).unwrap());
    let properties = WriterProperties::builder().set_compression(compression).build();
    let mut writer = ArrowWriter::try_new(File::create(&file.0).unwrap(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    file
}

fn command(words: &[&std::ffi::OsStr]) -> Result<String, String> {
    parse(lexopt::Parser::from_args(words))
        .and_then(|options| run(options.unwrap()))
        .map_err(|error| format!("{error:#}"))
}

fn report(columns: Vec<(&str, ArrayRef)>) -> Result<String, String> {
    command(&[file(columns, Compression::SNAPPY).0.as_os_str(), "--threads=2".as_ref()])
}

fn tops(symbols: &[&str]) -> Result<String, String> {
    Ok(symbols.iter().fold(HEADER.to_owned(), |csv, symbol| csv + symbol + ",2024-03-11,2024-03-17,7,16.5\n"))
}

#[test]
fn the_sample_has_the_same_matches_on_any_number_of_threads() {
    let [one, five] = ["--threads=1", "--threads=5"].map(|threads| command(&[threads.as_ref()]).unwrap());
    assert!(one.lines().count() > 3 && one == five, "{one}{five}");
}

#[test]
fn rows_may_come_in_any_order() {
    let mut rows = rows(&["A", "B", "=C"]);
    for arrange in [|_| {}, |rows| rows.sort_by_key(|row| row.1), <[Row]>::reverse] as [fn(&mut [Row]); 3] {
        arrange(&mut rows);
        assert_eq!(report(columns(&rows)), tops(&["'=C", "A", "B"]));
    }
    assert_eq!(report(columns(&[])), tops(&[]));
}

#[test]
fn a_row_out_of_order_is_noticed_in_a_later_batch() {
    let mut rows = rows(&["A"]);
    let first = rows.remove(0);
    rows.extend((0..40_000).map(|day| ("FLAT", day, Some(1.0))).chain([first]));
    assert_eq!(report(columns(&rows)), tops(&["A"]));
}

#[test]
fn it_reads_the_types_and_codecs_that_people_write() {
    let rows = rows(&["A"]);
    let mut columns = columns(&rows);
    let times = TimestampMillisecondArray::from_iter_values(rows.iter().map(|row| i64::from(row.1) * 86_400_000));
    columns[2] = ("date", Arc::new(times));
    columns[3] = ("TICKER", Arc::new(rows.iter().map(|row| row.0).collect::<DictionaryArray<Int8Type>>()));
    for codec in [Compression::ZSTD(Default::default()), Compression::GZIP(Default::default()), Compression::LZ4_RAW] {
        assert_eq!(command(&[file(columns.clone(), codec).0.as_os_str()]), tops(&["A"]));
    }
    columns[2].1 = Arc::new(StringArray::from_iter_values((11..18).map(|day| format!("2024-03-{day}"))));
    assert_eq!(report(columns), tops(&["A"]));
}

#[test]
fn what_could_be_misread_is_refused_with_its_cause() {
    let with_row = |row| columns(&[rows(&["A"]), vec![row]].concat());
    let with_column = |place: usize, name| {
        let mut columns = columns(&rows(&["A"]));
        columns[place] = (name, columns[3].1.clone());
        columns
    };
    for (columns, cause) in [
        (with_row(("A", 0, None)), "row 8: Close is null"),
        (with_row(("A", 0, Some(f64::NAN))), "row 8: Close is NaN"),
        (with_row(("A", ELEVENTH_OF_MARCH, Some(1.0))), "rows 1 and 8 are both A on one date"),
        (with_row(("a ", 0, Some(1.0))), r#"it has "A" and "a ""#),
        (with_column(2, "Date"), r#"row 1: Date is "A""#),
        (with_column(0, "Price"), "no column is named Close"),
        (with_column(1, "Symbol"), r#"it has both "Symbol" and "Stock""#),
    ] {
        let message = report(columns).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn matches_go_to_a_file_of_either_kind_but_never_over_the_input() {
    let (input, csv, parquet) =
        (file(columns(&rows(&["A"])), Compression::SNAPPY), Scratch::new("csv"), Scratch::new("parquet"));
    let write = |output: &Scratch| command(&[input.0.as_os_str(), "--output".as_ref(), output.0.as_os_str()]);
    assert!(write(&input).unwrap_err().contains("overwrite") && write(&Scratch::new("txt")).is_err());
    assert_eq!((write(&csv), write(&parquet)), (Ok(String::new()), Ok(String::new())));
    assert_eq!(Ok(std::fs::read_to_string(&csv.0).unwrap()), tops(&["A"]));
    let mut batches =
        ParquetRecordBatchReaderBuilder::try_new(File::open(&parquet.0).unwrap()).unwrap().build().unwrap();
    assert_eq!(batches.next().unwrap().unwrap()["top"].as_primitive::<Float64Type>().values(), &[16.5]);
    assert!(command(&[csv.0.as_os_str()]).unwrap_err().contains("cannot be read as Parquet"));
}
