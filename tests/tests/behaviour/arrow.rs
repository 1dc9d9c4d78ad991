//! `push_record_batch` reads Arrow's columns by name, and an output struct becomes a record batch.

use matchregex::arrow::Record;
use matchregex::arrow::array::cast::AsArray;
use matchregex::arrow::array::types::{Int8Type, Int32Type, Int64Type, TimestampNanosecondType, UInt64Type};
use matchregex::arrow::array::{
    Array, ArrayRef, BooleanArray, Date32Array, Date64Array, DictionaryArray, Float64Array, Int8Array, Int32Array,
    Int64Array, LargeStringArray, RecordBatch, StringArray, StringViewArray, TimestampMicrosecondArray,
    TimestampMillisecondArray, TimestampNanosecondArray, TimestampSecondArray,
};
use matchregex::prelude::*;
use matchregex::{ColumnFault, Error};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

matchregex! {
    struct Texts {
        input: (key: &str, owned: String, maybe: Option<&str>);
        partition_by: key;
        pattern: . .;
        output: String = format!("{key} {} {maybe:?}", First(owned));
    }

    struct Times {
        input: (at: i64, time: Option<SystemTime>);
        time: at in ms;
        pattern: .;
        output: (i64, Option<SystemTime>) = (at, time);
    }

    struct Dips {
        input: (id: i64, key: &str, at: i64, is_open: bool, level: Option<f64>);
        partition_by: key;
        time: at in ms;
        clock: per_key;
        pattern: high -> not closed -> low;
        predicates: { high = is_open && level > 0.7, closed = !is_open, low = level < 0.2 && key != "b" };
        within: 9 ms;
        after_match: skip_to_next;
        output: #[derive(Debug, PartialEq)] struct Dip {
            key: String = key.to_owned(),
            ids: Vec<i64> = Collect(id),
            rows: usize = Count(),
            r#open: Option<bool> = Some(is_open).filter(|_| id % 2 == 0),
            time: SystemTime = SystemTime::UNIX_EPOCH + Duration::from_millis(at as u64),
        };
    }

    /// A matcher whose types Arrow lacks still compiles.
    struct Others {
        input: (letter: char, tags: Vec<u8>);
        pattern: .;
        output: struct Other { letter: char };
    }
}

fn array(array: impl Array + 'static) -> ArrayRef {
    Arc::new(array)
}

fn batch<const N: usize>(columns: [(&str, &ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter(columns.map(|(name, array)| (name, array.clone()))).unwrap()
}

fn texts(batch: &RecordBatch) -> Result<Vec<String>, Error> {
    let mut found = Vec::new();
    Texts::new().push_record_batch(batch, |text| found.push(text)).map(|()| found)
}

fn times(at: &ArrayRef, time: &ArrayRef) -> Result<Vec<(i64, Option<SystemTime>)>, Error> {
    let mut found = Vec::new();
    Times::new().push_record_batch(&batch([("time", time), ("at", at)]), |times| found.push(times)).map(|()| found)
}

#[test]
fn every_kind_of_string_gives_the_same_text_whole_sliced_or_empty() {
    const LONG: &str = "longer than a view holds inline";
    let values = vec![None, Some("a"), Some(LONG), Some("a"), Some(LONG)];
    // This dictionary has a value twice, and its null among its values.
    let twice = array(LargeStringArray::from(vec![Some("a"), Some(LONG), None, Some("a")]));
    for column in [
        array(StringArray::from(values.clone())),
        array(LargeStringArray::from(values.clone())),
        array(StringViewArray::from(values.clone())),
        array(values.iter().copied().collect::<DictionaryArray<Int8Type>>()),
        array(DictionaryArray::new(Int32Array::from(vec![2, 0, 1, 3, 1]), twice)),
    ] {
        let (full, holed) = (column.slice(1, 3), column.slice(0, 3));
        let rows = batch([("maybe", &holed), ("owned", &full), ("key", &full)]);
        assert_eq!(texts(&rows), Ok(vec![format!("a a Some({LONG:?})")]), "{}", column.data_type());
        assert_eq!(texts(&rows.slice(3, 0)), Ok(Vec::new()));
        let error = texts(&batch([("maybe", &full), ("owned", &holed), ("key", &full)])).unwrap_err();
        assert!(error.to_string().starts_with("the column `owned` is null in row 0;"), "{error}");
    }
}

#[test]
fn a_stretch_ends_at_any_other_text() {
    // Here and there two rows have the bytes of the usual two, or one row has another text of the usual length.
    let key =
        |row: usize| [("a", 200), ("bab", 201), ("ba", 411)].iter().find(|it| it.1 == row).map_or("ab", |it| it.0);
    let keys: Vec<_> = (0..600).map(key).collect();
    let mut expected = Vec::new();
    let mut single = Texts::new();
    keys.iter().for_each(|&key| single.push(&(key, key.to_owned(), Some(key)), |text| expected.push(text)).unwrap());
    for column in [
        array(StringArray::from(keys.clone())),
        array(LargeStringArray::from(keys.clone())),
        array(StringViewArray::from(keys.clone())),
        array(keys.iter().copied().collect::<DictionaryArray<Int8Type>>()),
    ] {
        let rows = batch([("key", &column), ("owned", &column), ("maybe", &column)]);
        assert_eq!(texts(&rows).unwrap(), expected, "{}", column.data_type());
        assert_eq!(texts(&rows.slice(10, 590)).unwrap(), expected[5..]);
    }
}

#[test]
fn the_code_of_a_null_is_never_looked_up() {
    let keys = array(StringArray::from(vec!["k"; 2]));
    let wild = Int32Array::new(vec![-7, 99].into(), Some(vec![false; 2].into()));
    for nulls in [
        array(DictionaryArray::<Int32Type>::new(wild, keys.clone())),
        array(DictionaryArray::new(Int8Array::new_null(2), keys.slice(0, 0))),
    ] {
        assert_eq!(texts(&batch([("key", &keys), ("owned", &keys), ("maybe", &nulls)])), Ok(vec!["k k None".into()]));
    }
}

#[test]
fn timestamps_and_dates_of_any_unit_give_the_same_instants() {
    let days = [-1_i64, 0, 2];
    let counts = |in_a_day: i64| days.map(|day| day * in_a_day).to_vec();
    let instant = |day: i64| {
        SystemTime::UNIX_EPOCH - Duration::from_secs(86_400) + Duration::from_secs((day + 1) as u64 * 86_400)
    };
    for column in [
        array(Date32Array::from(vec![-1, 0, 2])),
        array(Date64Array::from(counts(86_400_000))),
        array(TimestampSecondArray::from(counts(86_400)).with_timezone("+02:00")),
        array(TimestampMillisecondArray::from(counts(86_400_000))),
        array(TimestampMicrosecondArray::from(counts(86_400_000_000))),
        array(TimestampNanosecondArray::from(counts(86_400_000_000_000))),
    ] {
        let expected = days.map(|day| (day * 86_400_000, Some(instant(day))));
        assert_eq!(times(&column, &column).unwrap(), expected, "{}", column.data_type());
        assert_eq!(times(&column.slice(1, 2), &column.slice(1, 2)).unwrap(), expected[1..]);
    }
    let hidden = array(TimestampSecondArray::new(vec![i64::MIN; 2].into(), Some(vec![false; 2].into())));
    assert_eq!(
        times(&array(TimestampMicrosecondArray::from(vec![-1, 1999])), &hidden),
        Ok(vec![(-1, None), (1, None)])
    );
}

#[cfg(feature = "time-crates")]
#[test]
fn each_crates_times_count_from_1970() {
    matchregex! {
        struct Echo {
            input: (a: jiff::civil::DateTime, b: jiff::civil::Date, c: chrono::NaiveDate, d: time::PrimitiveDateTime, e: time::Date);
            pattern: .;
            output: struct All { a: jiff::civil::DateTime, b: jiff::civil::Date, c: chrono::NaiveDate, d: time::PrimitiveDateTime, e: time::Date };
        }
    }
    let (noon, mut all) = (array(TimestampNanosecondArray::from(vec![1_710_158_400_000_000_000])), Vec::new());
    Echo::new()
        .push_record_batch(&batch(["a", "b", "c", "d", "e"].map(|name| (name, &noon))), |it| all.push(it))
        .unwrap();
    let All { a, b, c, d, e } = &all[0];
    assert_eq!(
        format!("{a} {b} {c:?} {:?} {:?}", (d.ordinal(), d.hour()), e.to_ordinal_date()),
        "2024-03-11T12:00:00 2024-03-11 2024-03-11 (71, 12) (2024, 71)"
    );
    let day = array(Date32Array::from(vec![19_793]));
    assert_eq!(All::to_record_batch(&all).unwrap().columns(), [&noon, &day, &day, &noon, &day].map(Arc::clone));
}

#[test]
fn a_column_that_cannot_serve_is_named_with_its_fault() {
    let (good, floats) = (array(Date32Array::from(vec![1, 2])), array(Float64Array::from(vec![1.0, 2.0])));
    let push = |batch: RecordBatch| Times::new().push_record_batch(&batch, |_| panic!()).unwrap_err();
    let (holed, huge) =
        (array(Int64Array::from(vec![Some(1), None])), array(TimestampSecondArray::from(vec![1, i64::MAX])));
    for (error, message) in [
        (push(batch([("at", &good), ("Time", &good)])), r#"`time` is missing; the batch has ["at", "Time"]"#),
        (push(batch([("at", &good), ("at", &good)])), "`at` is in the batch more than once"),
        (push(batch([("at", &floats), ("time", &good)])), "`at` holds Float64, but its attribute takes Int64"),
        (
            push(batch([("at", &good), ("time", &holed)])),
            "`time` holds Int64, but its attribute takes timestamps or dates",
        ),
        (
            push(batch([("at", &huge), ("time", &good)])),
            "`at` has a value in row 1 that does not fit its attribute's type",
        ),
    ] {
        assert_eq!((error.to_string(), error.consumed()), (format!("the column {message}"), 0));
    }
    let error = push(batch([("at", &holed), ("time", &good)]));
    assert!(matches!(error, Error::Column { name: "at", fault, .. } if *fault == ColumnFault::Null { row: 1 }));
}

#[test]
fn slices_of_long_stretches_with_nulls_and_nan_give_what_push_does() {
    let mut rng = fastrand::Rng::with_seed(1);
    let row = |id: i64| {
        let level = [None, Some(f64::NAN), Some(rng.f64()), Some(rng.f64())][rng.usize(..4)];
        (id, ["a", "b", "c"][id as usize / 2_500], id % 2_500, rng.u8(..10) != 0, level)
    };
    let rows: Vec<_> = (0..6_000).map(row).collect();
    let whole = batch([
        ("id", &array(Int64Array::from_iter_values(rows.iter().map(|row| row.0)))),
        ("key", &array(StringViewArray::from_iter_values(rows.iter().map(|row| row.1)))),
        ("at", &array(TimestampMillisecondArray::from_iter_values(rows.iter().map(|row| row.2)))),
        ("is_open", &array(rows.iter().map(|row| Some(row.3)).collect::<BooleanArray>())),
        ("level", &array(rows.iter().map(|row| row.4).collect::<Float64Array>())),
    ]);
    let (mut single, mut expected) = (Dips::new(), Vec::new());
    rows.iter().for_each(|row| single.push(row, |dip| expected.push(dip)).unwrap());
    assert!(expected.len() > 100);
    for length in [63, 67, 1_999, 6_000] {
        let (mut matcher, mut found) = (Dips::new(), Vec::new());
        for from in (0..rows.len()).step_by(length) {
            matcher
                .push_record_batch(&whole.slice(from, length.min(rows.len() - from)), |dip| found.push(dip))
                .unwrap();
        }
        assert_eq!(found, expected, "in slices of {length}");
    }
}

#[test]
fn outputs_become_a_batch_whose_schema_is_always_the_same() {
    let dip = |open, time| Dip { key: "k".to_owned(), ids: vec![4, 6], rows: 2, open, time };
    let second = SystemTime::UNIX_EPOCH + Duration::from_secs(1);
    let batch = Dip::to_record_batch(&[dip(None, second), dip(Some(true), second)]).unwrap();
    assert_eq!(batch["key"].as_string::<i32>().value(1), "k");
    assert_eq!(batch["ids"].as_list::<i32>().value(1).as_primitive::<Int64Type>().values(), &[4, 6]);
    assert_eq!(batch["rows"].as_primitive::<UInt64Type>().values(), &[2, 2]);
    assert_eq!(batch["open"].as_boolean().iter().collect::<Vec<_>>(), [None, Some(true)]);
    assert_eq!(batch["time"].as_primitive::<TimestampNanosecondType>().value(0), 1_000_000_000);
    assert!(batch.schema().fields().iter().all(|field| field.is_nullable() == (field.name() == "open")));
    assert_eq!(Dip::to_record_batch(&[]).unwrap().schema(), batch.schema());
    let error = Dip::to_record_batch(&[dip(None, second + Duration::from_secs(1 << 34))]).unwrap_err();
    assert!(error.to_string().contains("`time`"), "{error}");
}
