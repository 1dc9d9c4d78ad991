//! Timestamps and dates. Arrow counts them from 1970, in UTC if they have a zone and by the wall clock if not.

use super::attribute::{Attribute, Source};
use super::record::Field;
use crate::ColumnFault;
use crate::time::{Tick, Time, Unit};
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Date64Type, TimestampMicrosecondType, TimestampMillisecondType, TimestampNanosecondType,
    TimestampSecondType,
};
use arrow_array::{Array, ArrayRef, Date32Array, TimestampNanosecondArray};
use arrow_buffer::{ArrowNativeType, ScalarBuffer};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use std::any::Any;
use std::sync::Arc;
use std::time::SystemTime;

#[derive(Clone, Copy)]
pub(super) enum Instants<'c> {
    Days(&'c ScalarBuffer<i32>),
    Counts(&'c ScalarBuffer<i64>, Unit),
}

impl<'c> Instants<'c> {
    pub fn of(array: &'c dyn Array) -> Option<Self> {
        use DataType::{Date32, Date64, Timestamp};
        let (counts, unit) = match array.data_type() {
            Date32 => return Some(Self::Days(array.as_primitive::<Date32Type>().values())),
            Date64 => (array.as_primitive::<Date64Type>().values(), Unit::Millis),
            Timestamp(TimeUnit::Second, _) => (array.as_primitive::<TimestampSecondType>().values(), Unit::Seconds),
            Timestamp(TimeUnit::Millisecond, _) => {
                (array.as_primitive::<TimestampMillisecondType>().values(), Unit::Millis)
            }
            Timestamp(TimeUnit::Microsecond, _) => {
                (array.as_primitive::<TimestampMicrosecondType>().values(), Unit::Micros)
            }
            Timestamp(TimeUnit::Nanosecond, _) => {
                (array.as_primitive::<TimestampNanosecondType>().values(), Unit::Nanos)
            }
            _ => return None,
        };
        Some(Self::Counts(counts, unit))
    }

    fn unit(self) -> Unit {
        if let Self::Counts(_, unit) = self { unit } else { Unit::Days }
    }

    /// The counts as they lie, if they are of that type and unit.
    pub fn as_counts_of<T: ArrowNativeType>(self, unit: Unit) -> Option<&'c [T]> {
        let buffer: &dyn Any = match self {
            Self::Days(days) => days,
            Self::Counts(counts, _) => counts,
        };
        buffer.downcast_ref::<ScalarBuffer<T>>().filter(|_| self.unit() == unit).map(|counts| &counts[..])
    }

    /// Each as a count of `unit`, rounded down, and then as a `T`. A null's count is arbitrary, and becomes `blank`.
    pub fn converted<T: Clone + 'static>(
        self,
        source: Source<'c>,
        unit: Unit,
        blank: T,
        of_count: impl Fn(i128) -> Option<T>,
    ) -> Result<&'c [T], ColumnFault> {
        let (from, to) = (self.unit().nanos() as i64, unit.nanos() as i64);
        let (factor, divisor) = (i128::from((from / to).max(1)), (to / from).max(1));
        let mut values = Vec::with_capacity(source.array.len());
        for row in 0..source.array.len() {
            let count = match self {
                Self::Days(days) => days[row].into(),
                Self::Counts(counts, _) if divisor == 1 => counts[row],
                Self::Counts(counts, _) => counts[row].div_euclid(divisor),
            };
            let value = if source.is_null(row) { Some(blank.clone()) } else { of_count(i128::from(count) * factor) };
            values.push(value.ok_or(ColumnFault::OutOfRange { row })?);
        }
        Ok(source.keep(values))
    }
}

fn column<T: Time>(source: Source<'_>, epoch: T) -> Result<&[T], ColumnFault> {
    let instants = Instants::of(source.array).ok_or_else(|| source.wrong_type("timestamps or dates"))?;
    let (unit, zero): (_, u128) = (T::UNIT.expect("only integers lack a unit"), epoch.to_tick().into());
    instants.converted(source, unit, epoch, |count| T::from_tick(Tick::narrow(zero.checked_add_signed(count)?)))
}

/// Each time as a count of its type's unit.
fn counts<T: Time, Count: TryFrom<i128>>(values: &[Option<&T>], epoch: T) -> Result<Vec<Option<Count>>, ArrowError> {
    let count = |time: &T| {
        let count = Count::try_from(time.to_tick().into().wrapping_sub(epoch.to_tick().into()).cast_signed());
        count.map_err(|_| ArrowError::CastError(format!("{time:?} lies outside the years 1678 to 2261")))
    };
    values.iter().map(|value| value.map(count).transpose()).collect()
}

/// Each type with its value at the start of 1970, and the zone of its columns.
macro_rules! times {
    ($($time:ty = $epoch:expr, $zone:expr;)*) => {$(
        impl<'c> Attribute<'c> for $time {
            type Column = &'c [$time];

            fn column(source: Source<'c>) -> Result<Self::Column, ColumnFault> {
                column(source, $epoch)
            }
        }

        impl Field for $time {
            fn array(values: &[Option<&Self>]) -> Result<ArrayRef, ArrowError> {
                Ok(match Self::UNIT {
                    Some(Unit::Days) => Arc::new(Date32Array::from(counts::<_, i32>(values, $epoch)?)),
                    _ => Arc::new(TimestampNanosecondArray::from(counts::<_, i64>(values, $epoch)?).with_timezone_opt::<&str>($zone)),
                })
            }
        }
    )*};
}

const UTC: Option<&str> = Some("+00:00");

times! { SystemTime = SystemTime::UNIX_EPOCH, UTC; }

#[cfg(feature = "jiff")]
times! {
    jiff::Timestamp = jiff::Timestamp::UNIX_EPOCH, UTC;
    jiff::civil::DateTime = jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0), None;
    jiff::civil::Date = jiff::civil::date(1970, 1, 1), None;
}

#[cfg(feature = "chrono")]
times! {
    chrono::DateTime<chrono::Utc> = chrono::DateTime::UNIX_EPOCH, UTC;
    chrono::DateTime<chrono::FixedOffset> = chrono::DateTime::UNIX_EPOCH.fixed_offset(), UTC;
    chrono::NaiveDateTime = chrono::DateTime::UNIX_EPOCH.naive_utc(), None;
    chrono::NaiveDate = chrono::DateTime::UNIX_EPOCH.date_naive(), None;
}

#[cfg(feature = "time")]
times! {
    time::OffsetDateTime = time::OffsetDateTime::UNIX_EPOCH, UTC;
    time::UtcDateTime = time::UtcDateTime::UNIX_EPOCH, UTC;
    time::PrimitiveDateTime = time::UtcDateTime::UNIX_EPOCH.date().midnight(), None;
    time::Date = time::UtcDateTime::UNIX_EPOCH.date(), None;
}
