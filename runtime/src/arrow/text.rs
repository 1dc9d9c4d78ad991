//! Strings: plain, large or views, and any of those in a dictionary.

use super::attribute::{Attribute, Source};
use super::record::Field;
use crate::ColumnFault;
use crate::kernel::{Column, Sliced};
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{
    Array, ArrayRef, GenericStringArray, LargeStringArray, OffsetSizeTrait, StringArray, StringViewArray,
};
use arrow_schema::ArrowError;
use foldhash::fast::RandomState;
use hashbrown::HashMap;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Copy)]
enum Strings<'c> {
    Plain(&'c StringArray),
    Large(&'c LargeStringArray),
    Views(&'c StringViewArray),
    Unread,
}

impl<'c> Strings<'c> {
    fn of(array: &'c dyn Array) -> Option<Self> {
        let plain = array.as_string_opt().map(Self::Plain);
        plain.or_else(|| array.as_string_opt().map(Self::Large)).or_else(|| array.as_string_view_opt().map(Self::Views))
    }
}

#[inline(always)]
fn are_equal<T: PartialEq>(values: &[T]) -> bool {
    values.is_empty() || values[1..] == values[..values.len() - 1]
}

/// Whether the rows, which are not none, have one text: they are of one length, and their bytes repeat with it.
#[inline(always)]
fn repeats<O: OffsetSizeTrait>(strings: &GenericStringArray<O>, rows: Range<usize>) -> bool {
    let offsets = &strings.value_offsets()[rows.start..=rows.end];
    let (length, bytes) = (offsets[1] - offsets[0], offsets[0].as_usize()..offsets[rows.len()].as_usize());
    let bytes = &strings.value_data()[bytes];
    offsets.windows(2).fold(true, |are_alike, ends| are_alike & (ends[1] - ends[0] == length))
        && bytes[length.as_usize()..] == bytes[..bytes.len() - length.as_usize()]
}

/// Text that is read where it lies. A dictionary may have one value twice, so two codes may stand for one text.
#[derive(Clone, Copy)]
pub struct Text<'c> {
    strings: Strings<'c>,
    codes: Option<&'c [i32]>,
    first: usize,
}

impl<'c> Text<'c> {
    fn of(source: Source<'c>) -> Result<Self, ColumnFault> {
        let dictionary = source.array.as_any_dictionary_opt();
        let strings = Strings::of(dictionary.map_or(source.array, |dictionary| dictionary.values().as_ref()));
        let strings = strings.ok_or_else(|| source.wrong_type("strings"))?;
        let codes = match dictionary.map(|dictionary| (dictionary, dictionary.keys().as_primitive_opt::<Int32Type>())) {
            None => None,
            Some((_, Some(codes))) => Some(&codes.values()[..]),
            // All its rows are null.
            Some((dictionary, None)) if dictionary.values().is_empty() => None,
            Some((dictionary, None)) => {
                let code = |(row, code): (usize, usize)| code.try_into().map_err(|_| ColumnFault::OutOfRange { row });
                let codes = dictionary.normalized_keys().into_iter().enumerate().map(code);
                Some(&source.keep(codes.collect::<Result<Vec<i32>, _>>()?)[..])
            }
        };
        Ok(Self { strings, codes, first: 0 })
    }

    #[inline(always)]
    fn get(&self, row: usize) -> &'c str {
        let index = self.codes.map_or(self.first + row, |codes| codes[self.first + row] as usize);
        match self.strings {
            Strings::Plain(strings) => strings.value(index),
            Strings::Large(strings) => strings.value(index),
            Strings::Views(strings) => strings.value(index),
            Strings::Unread => "",
        }
    }
}

impl Sliced for Text<'_> {
    #[inline(always)]
    fn part(&self, range: Range<usize>) -> Self {
        Self { first: self.first + range.start, ..*self }
    }

    #[inline(always)]
    fn is_constant(&self, rows: usize, _: u64) -> bool {
        let rows = self.first..self.first + rows;
        match (self.codes, self.strings) {
            (Some(codes), _) => are_equal(&codes[rows]),
            (None, Strings::Plain(strings)) => repeats(strings, rows),
            (None, Strings::Large(strings)) => repeats(strings, rows),
            (None, Strings::Views(strings)) => are_equal(&strings.views()[rows]),
            (None, Strings::Unread) => false,
        }
    }

    #[inline(always)]
    fn without(&self, _: u64) -> Self {
        Self { strings: Strings::Unread, codes: None, first: 0 }
    }

    #[inline(always)]
    fn prefetch<const ROWS: usize>(&self, _: usize, _: u64) {}
}

impl<'c> Column<str> for Text<'c> {
    type Cell = &'c str;

    #[inline(always)]
    fn cell(&self, row: usize) -> &'c str {
        self.get(row)
    }

    #[inline(always)]
    fn value<'v>(cell: &'v &'c str) -> &'v str {
        cell
    }
}

/// For an `Option<&str>`.
impl<'c> Column<&'c str> for Text<'c> {
    type Cell = &'c str;

    #[inline(always)]
    fn cell(&self, row: usize) -> &'c str {
        self.get(row)
    }

    #[inline(always)]
    fn value<'v>(cell: &'v &'c str) -> &'v &'c str {
        cell
    }
}

impl<'c> Attribute<'c> for str {
    type Column = Text<'c>;

    fn column(source: Source<'c>) -> Result<Text<'c>, ColumnFault> {
        Text::of(source)
    }
}

impl<'c> Attribute<'c> for &'c str {
    type Column = Text<'c>;

    fn column(source: Source<'c>) -> Result<Text<'c>, ColumnFault> {
        Text::of(source)
    }
}

/// Expressions see a `String` attribute as a `String`, so each distinct text of the batch is copied once.
#[derive(Clone, Copy)]
pub struct Copied<'c> {
    distinct: &'c [String],
    codes: &'c [usize],
}

impl Sliced for Copied<'_> {
    #[inline(always)]
    fn part(&self, range: Range<usize>) -> Self {
        Self { codes: &self.codes[range], ..*self }
    }

    #[inline(always)]
    fn is_constant(&self, rows: usize, _: u64) -> bool {
        are_equal(&self.codes[..rows])
    }

    #[inline(always)]
    fn prefetch<const ROWS: usize>(&self, _: usize, _: u64) {}
}

impl<'c> Column<String> for Copied<'c> {
    type Cell = &'c String;

    #[inline(always)]
    fn cell(&self, row: usize) -> &'c String {
        static EMPTY: String = String::new();
        self.codes.get(row).and_then(|&code| self.distinct.get(code)).unwrap_or(&EMPTY)
    }

    #[inline(always)]
    fn value<'v>(cell: &'v &'c String) -> &'v String {
        cell
    }
}

impl<'c> Attribute<'c> for String {
    type Column = Copied<'c>;

    fn column(source: Source<'c>) -> Result<Copied<'c>, ColumnFault> {
        let (mut spare, mut distinct, mut last) = (None, Vec::new(), None);
        let text = Text::of(Source { spare: &mut spare, ..source })?;
        let mut known = HashMap::<_, _, RandomState>::default();
        let code = |row| {
            let value = if source.is_null(row) { "" } else { text.get(row) };
            let look_up = || {
                *known.entry(value).or_insert_with(|| {
                    distinct.push(value.to_owned());
                    distinct.len() - 1
                })
            };
            let code = last.filter(|&(earlier, _)| earlier == value).map_or_else(look_up, |(_, code)| code);
            last = Some((value, code));
            code
        };
        let codes: Vec<_> = (0..source.array.len()).map(code).collect();
        let (distinct, codes) = source.keep((distinct, codes));
        Ok(Copied { distinct, codes })
    }
}

fn strings<T: AsRef<str>>(values: &[Option<&T>]) -> Result<ArrayRef, ArrowError> {
    let bytes: usize = values.iter().flatten().map(|text| text.as_ref().len()).sum();
    i32::try_from(bytes).map_err(|_| ArrowError::OffsetOverflowError(bytes))?;
    Ok(Arc::new(values.iter().map(|value| value.map(T::as_ref)).collect::<StringArray>()))
}

impl Field for String {
    fn array(values: &[Option<&Self>]) -> Result<ArrayRef, ArrowError> {
        strings(values)
    }
}

impl Field for &str {
    fn array(values: &[Option<&Self>]) -> Result<ArrayRef, ArrowError> {
        strings(values)
    }
}
