//! Numbers, which are read where they lie.

use super::attribute::{Attribute, Source};
use super::record::Field;
use super::times::Instants;
use crate::ColumnFault;
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{ArrayRef, PrimitiveArray};
use arrow_buffer::ArrowNativeType;
use arrow_schema::ArrowError;
use std::sync::Arc;

/// An integer that is the matcher's time also takes timestamps and dates, which it counts in its own unit.
fn counted<'c, T: TryFrom<i128> + ArrowNativeType>(
    source: Source<'c>,
    expected: &'static str,
) -> Result<&'c [T], ColumnFault> {
    match (Instants::of(source.array), source.unit) {
        (Some(instants), Some(unit)) => match instants.as_counts_of(unit) {
            Some(counts) => Ok(counts),
            None => instants.converted(source, unit, T::default(), |count| count.try_into().ok()),
        },
        (Some(_), None) => Err(source.wrong_type("plain numbers: it has a unit only if it is the matcher's `time`")),
        (None, _) => Err(source.wrong_type(expected)),
    }
}

fn refused<'c, T>(source: Source<'c>, expected: &'static str) -> Result<&'c [T], ColumnFault> {
    Err(source.wrong_type(expected))
}

macro_rules! numbers {
    ($otherwise:ident: $($number:ident $arrow:ident $name:literal),*) => {$(
        impl<'c> Attribute<'c> for $number {
            type Column = &'c [$number];

            fn column(source: Source<'c>) -> Result<Self::Column, ColumnFault> {
                match source.array.as_primitive_opt::<$arrow>() {
                    Some(array) => Ok(array.values()),
                    None => $otherwise(source, $name),
                }
            }
        }

        impl Field for $number {
            fn array(values: &[Option<&Self>]) -> Result<ArrayRef, ArrowError> {
                Ok(Arc::new(values.iter().map(|value| value.copied()).collect::<PrimitiveArray<$arrow>>()))
            }
        }
    )*};
}

numbers!(counted: i8 Int8Type "Int8", i16 Int16Type "Int16", i32 Int32Type "Int32", i64 Int64Type "Int64");
numbers!(counted: u8 UInt8Type "UInt8", u16 UInt16Type "UInt16", u32 UInt32Type "UInt32", u64 UInt64Type "UInt64");
numbers!(refused: f32 Float32Type "Float32", f64 Float64Type "Float64");

/// The type of the counts.
impl Field for usize {
    fn array(values: &[Option<&Self>]) -> Result<ArrayRef, ArrowError> {
        Ok(Arc::new(
            values.iter().map(|value| value.map(|&count| count as u64)).collect::<PrimitiveArray<UInt64Type>>(),
        ))
    }
}
