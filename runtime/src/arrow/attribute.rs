//! Finds an attribute's column in a record batch, and deals with its nulls.

use crate::kernel::{Column, Sliced};
use crate::time::Unit;
use crate::{ColumnFault, Error};
use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use std::any::Any;
use std::ops::Range;

/// A type of attribute that can be read from a column which lives for `'c`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read from an Arrow column",
    note = "use a number, `bool`, `&str`, `String` or a time, or an `Option` of one, and convert it in a `let`"
)]
pub trait Attribute<'c> {
    #[doc(hidden)]
    type Column: Column<Self>;
    #[doc(hidden)]
    const IS_OPTIONAL: bool = false;

    /// Its cells are read only in rows that are not null.
    #[doc(hidden)]
    fn column(source: Source<'c>) -> Result<Self::Column, ColumnFault>;
}

/// Holds what had to be worked out for a column, while that is read.
#[derive(Default)]
pub struct Spare {
    nulls: Option<NullBuffer>,
    values: Option<Box<dyn Any>>,
}

pub struct Source<'c> {
    pub(super) array: &'c dyn Array,
    pub(super) nulls: Option<&'c NullBuffer>,
    /// That of the matcher's time, if this attribute is it.
    pub(super) unit: Option<Unit>,
    pub(super) spare: &'c mut Option<Box<dyn Any>>,
}

impl<'c> Source<'c> {
    pub(super) fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row))
    }

    pub(super) fn keep<T: Any>(self, values: T) -> &'c T {
        self.spare.insert(Box::new(values)).downcast_ref().expect("it has just been stored")
    }

    pub(super) fn wrong_type(&self, expected: &'static str) -> ColumnFault {
        ColumnFault::Type { found: self.array.data_type().to_string(), expected }
    }
}

/// An attribute at a place in `input`. rustc finds two equal bounds with a `for` ambiguous, so each has its place.
pub trait AttributeAt<'c, const PLACE: usize> {
    /// How its cells are read.
    type Column: Column<Self>;

    /// The column of that name.
    ///
    /// # Errors
    /// If there is not just one, or if it cannot serve as this attribute.
    fn read(
        batch: &'c RecordBatch,
        name: &'static str,
        unit: Option<Unit>,
        spare: &'c mut Spare,
    ) -> Result<Self::Column, Error>;
}

impl<'c, T: Attribute<'c> + ?Sized, const PLACE: usize> AttributeAt<'c, PLACE> for T {
    type Column = T::Column;

    fn read(
        batch: &'c RecordBatch,
        name: &'static str,
        unit: Option<Unit>,
        spare: &'c mut Spare,
    ) -> Result<T::Column, Error> {
        find(batch, name).and_then(|array| read::<T>(array, unit, spare)).map_err(|fault| fault.in_column(name))
    }
}

fn read<'c, T: Attribute<'c> + ?Sized>(
    array: &'c dyn Array,
    unit: Option<Unit>,
    Spare { nulls, values }: &'c mut Spare,
) -> Result<T::Column, ColumnFault> {
    // A dictionary's nulls may lie in its values.
    *nulls = array.logical_nulls().filter(|nulls| nulls.null_count() != 0);
    let column = T::column(Source { array, nulls: nulls.as_ref(), unit, spare: values })?;
    let null = nulls.iter().filter(|_| !T::IS_OPTIONAL).flatten().position(|is_valid| !is_valid);
    null.map_or(Ok(column), |row| Err(ColumnFault::Null { row }))
}

fn find<'c>(batch: &'c RecordBatch, name: &str) -> Result<&'c dyn Array, ColumnFault> {
    let fields = batch.schema_ref().fields();
    let mut named = fields.iter().zip(batch.columns()).filter(|(field, _)| field.name() == name);
    match (named.next(), named.next()) {
        (Some((_, array)), None) => Ok(array.as_ref()),
        (Some(_), Some(_)) => Err(ColumnFault::Repeated),
        (None, _) => Err(ColumnFault::Missing { present: fields.iter().map(|field| field.name().clone()).collect() }),
    }
}

/// A bit for each row.
#[derive(Clone, Copy)]
pub struct Bits<'c> {
    bytes: &'c [u8],
    first: usize,
}

impl<'c> Bits<'c> {
    fn of(buffer: &'c BooleanBuffer) -> Self {
        Self { bytes: buffer.values(), first: buffer.offset() }
    }
}

impl Sliced for Bits<'_> {
    #[inline(always)]
    fn part(&self, range: Range<usize>) -> Self {
        Self { first: self.first + range.start, ..*self }
    }

    #[inline(always)]
    fn prefetch<const ROWS: usize>(&self, _: usize, _: u64) {}
}

impl Column<bool> for Bits<'_> {
    type Cell = bool;

    #[inline(always)]
    fn cell(&self, row: usize) -> bool {
        self.bytes.get((self.first + row) / 8).is_some_and(|byte| byte >> ((self.first + row) % 8) & 1 != 0)
    }

    #[inline(always)]
    fn value(cell: &bool) -> &bool {
        cell
    }
}

impl<'c> Attribute<'c> for bool {
    type Column = Bits<'c>;

    fn column(source: Source<'c>) -> Result<Bits<'c>, ColumnFault> {
        source.array.as_boolean_opt().map(|array| Bits::of(array.values())).ok_or_else(|| source.wrong_type("Boolean"))
    }
}

#[derive(Clone, Copy)]
pub struct Nullable<'c, C> {
    values: C,
    /// `None` if no row is null.
    validity: Option<Bits<'c>>,
}

impl<C: Sliced> Sliced for Nullable<'_, C> {
    #[inline(always)]
    fn part(&self, range: Range<usize>) -> Self {
        Self { values: self.values.part(range.clone()), validity: self.validity.map(|bits| bits.part(range)) }
    }

    #[inline(always)]
    fn prefetch<const ROWS: usize>(&self, from: usize, columns: u64) {
        self.values.prefetch::<ROWS>(from, columns);
    }

    #[inline(always)]
    fn without(&self, columns: u64) -> Self {
        Self { values: self.values.without(columns), ..*self }
    }
}

impl<T: Clone, C: Column<T>> Column<Option<T>> for Nullable<'_, C> {
    type Cell = Option<T>;

    #[inline(always)]
    fn cell(&self, row: usize) -> Option<T> {
        self.validity.is_none_or(|bits| bits.cell(row)).then(|| C::value(&self.values.cell(row)).clone())
    }

    #[inline(always)]
    fn value(cell: &Option<T>) -> &Option<T> {
        cell
    }
}

impl<'c, T: Attribute<'c> + Clone> Attribute<'c> for Option<T> {
    type Column = Nullable<'c, T::Column>;
    const IS_OPTIONAL: bool = true;

    fn column(source: Source<'c>) -> Result<Self::Column, ColumnFault> {
        let validity = source.nulls.map(|nulls| Bits::of(nulls.inner()));
        Ok(Nullable { values: T::column(source)?, validity })
    }
}
