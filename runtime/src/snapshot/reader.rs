//! Reads a snapshot's body. Nothing in it is trusted.

use super::{Result, SnapshotError, check, values};
use crate::time::{Tick, Time};
use rmp::{Marker, decode};
use serde::de::DeserializeOwned;

/// The lack of a value: an extension of type 0 and no length.
pub(super) const EMPTY: &[u8] = &[0xc7, 0, 0];

/// Serde reads a value by recursion, so a deeper one could overflow the stack.
const MAX_DEPTH: usize = 128;

/// No counter gets this far, and one that is loaded below it has room to go on.
const MAX_COUNTER: u64 = 1 << 62;

#[cold]
fn unreadable(ty: &str, error: &dyn std::error::Error) -> SnapshotError {
    SnapshotError::Differs(format!("a value cannot be read as `{ty}`: {error}"))
}

/// Gives back the values that a [`Writer`](super::Writer) took.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'b>(&'b [u8]);

impl<'b> Reader<'b> {
    pub(crate) fn new(bytes: &'b [u8]) -> Self {
        Self(bytes)
    }

    /// Checks what [`Writer::begin`](super::Writer::begin) wrote.
    ///
    /// # Errors
    /// If another kind of operator was saved here.
    pub fn begin(&mut self, kind: &str) -> Result<()> {
        let differs = |saved: &str| Err(SnapshotError::Differs(format!("it holds {saved} in the place of `{kind}`")));
        match self.text() {
            Ok(saved) if saved == kind => Ok(()),
            Ok(saved) => differs(&format!("`{saved}`")),
            Err(_) => differs("something else"),
        }
    }

    /// Reads a value.
    ///
    /// # Errors
    /// If the next value is no `T`.
    #[inline]
    pub fn read<T: DeserializeOwned>(&mut self) -> Result<T> {
        // Walking it first shows that its lengths are true, before serde allocates by them.
        values::read(self.next_value()?.0).map_err(|error| unreadable(std::any::type_name::<T>(), &error))
    }

    /// Reads what [`Writer::write_time`](super::Writer::write_time) wrote.
    ///
    /// # Errors
    /// If the next value is no time of this type.
    pub fn read_time<T: Time>(&mut self) -> Result<Option<T>> {
        self.maybe(Self::time)
    }

    /// How many bytes are left.
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn expect_end(&self) -> Result<()> {
        let is_more = || SnapshotError::Differs("it holds more than this operator reads".to_owned());
        self.0.is_empty().then_some(()).ok_or_else(is_more)
    }

    #[inline]
    pub(crate) fn take(&mut self, len: usize) -> Result<&'b [u8]> {
        self.0.split_off(..len).ok_or_else(|| SnapshotError::damaged("a value runs past the end"))
    }

    #[inline]
    fn length(&mut self, width: usize) -> Result<usize> {
        Ok(self.take(width)?.iter().fold(0, |length, &byte| length << 8 | usize::from(byte)))
    }

    /// Passes over the head of a value and any bytes that it has, and tells how many values lie in it.
    #[inline(always)]
    fn skip_head(&mut self) -> Result<usize> {
        use Marker::*;
        let len = match Marker::from_u8(self.take(1)?[0]) {
            FixPos(_) | FixNeg(_) | Null | True | False => 0,
            U8 | I8 => 1,
            U16 | I16 | FixExt1 => 2,
            U32 | I32 | F32 => 4,
            U64 | I64 | F64 => 8,
            FixExt2 => 3,
            FixExt4 => 5,
            FixExt8 => 9,
            FixExt16 => 17,
            FixStr(len) => len.into(),
            Str8 | Bin8 => self.length(1)?,
            Str16 | Bin16 => self.length(2)?,
            Str32 | Bin32 => self.length(4)?,
            Ext8 => self.length(1)? + 1,
            Ext16 => self.length(2)? + 1,
            Ext32 => self.length(4)?.saturating_add(1),
            FixArray(len) => return Ok(len.into()),
            Array16 => return self.length(2),
            Array32 => return self.length(4),
            FixMap(len) => return Ok(2 * usize::from(len)),
            Map16 => return Ok(2 * self.length(2)?),
            Map32 => return Ok(self.length(4)?.saturating_mul(2)),
            Reserved => return Err(SnapshotError::damaged("it has a byte that begins no value")),
        };
        self.take(len).map(|_| 0)
    }

    fn skip_inner(&mut self, values: usize, depth: usize) -> Result<()> {
        check(depth <= MAX_DEPTH, "a value is nested more than 128 deep")?;
        (0..values).try_for_each(|_| match self.skip_head()? {
            0 => Ok(()),
            inner => self.skip_inner(inner, depth + 1),
        })
    }

    /// Splits off the next value.
    #[inline]
    pub(crate) fn next_value(&mut self) -> Result<Self> {
        let (whole, inner) = (self.0, self.skip_head()?);
        if inner != 0 {
            self.skip_inner(inner, 1)?;
        }
        Ok(Self(&whole[..whole.len() - self.0.len()]))
    }

    /// Whether the next value is the lack of one.
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.starts_with(EMPTY)
    }

    #[inline]
    pub(crate) fn maybe<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.is_empty() { self.take(EMPTY.len()).map(|_| None) } else { read(self).map(Some) }
    }

    #[inline]
    pub(crate) fn optional<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        self.maybe(Self::read)
    }

    #[inline]
    pub(crate) fn number(&mut self) -> Result<u64> {
        decode::read_int(&mut self.0).map_err(|_| SnapshotError::damaged("a number is missing"))
    }

    #[inline]
    pub(crate) fn number_up_to(&mut self, most: u64) -> Result<u64> {
        self.number().and_then(|number| check(number <= most, "a number is out of range").map(|()| number))
    }

    /// A number that will be counted on from.
    #[inline]
    pub(crate) fn counter(&mut self) -> Result<u64> {
        self.number_up_to(MAX_COUNTER)
    }

    /// How many items follow, each of at least one byte.
    #[inline]
    pub(crate) fn count(&mut self) -> Result<usize> {
        self.number_up_to(self.len() as u64).map(|count| count as usize)
    }

    /// A count, and that many items.
    pub(crate) fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.count()?).map(|_| read(self)).collect()
    }

    #[inline]
    pub(crate) fn wide(&mut self) -> Result<i128> {
        if let Some((bytes, rest)) = self.0.strip_prefix(&[0xc4, 16]).and_then(<[u8]>::split_first_chunk) {
            self.0 = rest;
            return Ok(i128::from_be_bytes(*bytes));
        }
        decode::read_int(&mut self.0).map_err(|_| SnapshotError::damaged("a number is missing"))
    }

    #[inline]
    pub(crate) fn tick<T: Time>(&mut self) -> Result<T::Tick> {
        let tick = self.wide()?.cast_unsigned().wrapping_add(T::epoch().into());
        check(tick <= T::Tick::MAX.into(), "a time is out of its type's range").map(|()| Tick::narrow(tick))
    }

    pub(crate) fn tick_if_set<T: Time>(&mut self) -> Result<T::Tick> {
        Ok(self.maybe(Self::tick::<T>)?.unwrap_or(Tick::ZERO))
    }

    pub(crate) fn time<T: Time>(&mut self) -> Result<T> {
        T::from_tick(self.tick::<T>()?).ok_or_else(|| SnapshotError::damaged("a time is out of its type's range"))
    }

    /// The tick that an age gives.
    #[inline]
    pub(crate) fn age<K: Tick>(&mut self, now: K) -> Result<K> {
        let tick = now.into().checked_sub(self.wide()?.cast_unsigned());
        tick.map(Tick::narrow).ok_or_else(|| SnapshotError::damaged("something is older than time itself"))
    }

    pub(crate) fn text(&mut self) -> Result<&'b str> {
        let text;
        (text, self.0) =
            decode::read_str_from_slice(self.0).map_err(|_| SnapshotError::damaged("a name is missing"))?;
        Ok(text)
    }

    /// The length of the array that begins here.
    #[inline]
    pub(crate) fn array(&mut self) -> Result<usize> {
        let len = decode::read_array_len(&mut self.0).ok().filter(|&len| len as usize <= self.0.len());
        len.map(|len| len as usize).ok_or_else(|| SnapshotError::damaged("a list is missing"))
    }

    #[inline]
    pub(crate) fn array_of(&mut self, len: usize) -> Result<()> {
        check(self.array()? == len, "a list has the wrong length")
    }
}
