//! Outputs as a record batch.

use arrow_array::{ArrayRef, BooleanArray, ListArray, RecordBatch};
use arrow_buffer::OffsetBuffer;
use arrow_schema::ArrowError;
use std::sync::Arc;

/// A type whose values are rows. An `output: struct` is one if each of its fields is a [`Field`].
pub trait Record: Sized {
    /// A batch with these rows, and a column for each field. Its schema does not depend on the rows.
    ///
    /// # Errors
    /// If a value does not fit its column.
    fn to_record_batch(rows: &[Self]) -> Result<RecordBatch, ArrowError>;
}

/// A type whose values can make up a column: a number, `bool`, text or time, or an `Option` or `Vec` of one.
pub trait Field {
    /// Whether its columns can have nulls.
    const IS_NULLABLE: bool = false;

    /// A column of these values, with a null for each `None`.
    ///
    /// # Errors
    /// If a value does not fit the column's type.
    fn array(values: &[Option<&Self>]) -> Result<ArrayRef, ArrowError>;
}

/// One field of the rows, as [`RecordBatch::try_from_iter_with_nullable`] takes it.
///
/// # Errors
/// If a value does not fit the column's type.
pub fn column<'n, Row, T: Field>(
    name: &'n str,
    rows: &[Row],
    field: impl Fn(&Row) -> &T,
) -> Result<(&'n str, ArrayRef, bool), ArrowError> {
    let array = T::array(&rows.iter().map(|row| Some(field(row))).collect::<Vec<_>>());
    let array = array.map_err(|error| ArrowError::CastError(format!("in the column `{name}`: {error}")))?;
    Ok((name, array, T::IS_NULLABLE))
}

impl Field for bool {
    fn array(values: &[Option<&Self>]) -> Result<ArrayRef, ArrowError> {
        Ok(Arc::new(values.iter().map(|value| value.copied()).collect::<BooleanArray>()))
    }
}

impl<T: Field> Field for Option<T> {
    const IS_NULLABLE: bool = true;

    fn array(values: &[Option<&Self>]) -> Result<ArrayRef, ArrowError> {
        T::array(&values.iter().map(|value| value.and_then(Option::as_ref)).collect::<Vec<_>>())
    }
}

impl<T: Field> Field for Vec<T> {
    fn array(values: &[Option<&Self>]) -> Result<ArrayRef, ArrowError> {
        let items = T::array(&values.iter().flatten().copied().flatten().map(Some).collect::<Vec<_>>())?;
        i32::try_from(items.len()).map_err(|_| ArrowError::OffsetOverflowError(items.len()))?;
        let field = arrow_schema::Field::new_list_field(items.data_type().clone(), T::IS_NULLABLE);
        let offsets = OffsetBuffer::from_lengths(values.iter().map(|value| value.map_or(0, Vec::len)));
        let nulls = Some(values.iter().map(Option::is_some).collect());
        Ok(Arc::new(ListArray::try_new(Arc::new(field), offsets, items, nulls)?))
    }
}
