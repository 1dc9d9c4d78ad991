//! Writes a snapshot's body, which is a sequence of MessagePack values.

use super::reader::{EMPTY, Reader};
use super::{Result, SnapshotError, values};
use crate::time::{Tick, Time};
use rmp::encode::{self, ByteBuf};
use serde::Serialize;

/// Takes the values that make up an operator's state. A [`Reader`] gives them back in the same order.
#[derive(Debug, Default)]
pub struct Writer(ByteBuf);

impl Writer {
    /// Names the kind of operator whose state follows, for [`Reader::begin`] to check.
    pub fn begin(&mut self, kind: &str) {
        self.text(kind);
    }

    /// Writes a value. Its type may use any of serde's attributes.
    ///
    /// # Errors
    /// If it refuses to be serialized, or is nested too deeply to be read back.
    pub fn write<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let start = self.bytes().len();
        values::write(value, self.0.as_mut_vec()).map_err(|error| SnapshotError::Unsaveable(error.to_string()))?;
        match Reader::new(&self.bytes()[start..]).next_value() {
            Err(SnapshotError::Damaged(cause)) => Err(SnapshotError::Unsaveable(cause)),
            _ => Ok(()),
        }
    }

    /// Writes a time, or the lack of one. Its type needs no serde.
    pub fn write_time<T: Time>(&mut self, time: Option<T>) {
        self.maybe(time, |writer, time| writer.tick::<T>(time.to_tick()));
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        self.0.as_slice()
    }

    #[inline]
    pub(crate) fn append(&mut self, values: &[u8]) {
        self.0.as_mut_vec().extend_from_slice(values);
    }

    #[inline]
    pub(crate) fn empty(&mut self) {
        self.append(EMPTY);
    }

    #[inline]
    pub(crate) fn maybe<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        match value {
            Some(value) => write(self, value),
            None => self.empty(),
        }
    }

    /// Unlike serde's `Option`, this tells no value from a value that is `None`.
    #[inline]
    pub(crate) fn optional<T: Serialize>(&mut self, value: Option<&T>) -> Result<()> {
        self.maybe_with(value, Self::write)
    }

    #[inline]
    pub(crate) fn maybe_with<T>(
        &mut self,
        value: Option<T>,
        write: impl FnOnce(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        let Some(value) = value else {
            self.empty();
            return Ok(());
        };
        write(self, value)
    }

    #[inline]
    pub(crate) fn number(&mut self, number: u64) {
        let Ok(_) = encode::write_uint(&mut self.0, number);
    }

    #[inline]
    pub(crate) fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    #[inline]
    pub(crate) fn wide(&mut self, number: i128) {
        if let Ok(number) = u64::try_from(number) {
            self.number(number);
        } else if let Ok(number) = i64::try_from(number) {
            let Ok(_) = encode::write_sint(&mut self.0, number);
        } else {
            let Ok(()) = encode::write_bin(&mut self.0, &number.to_be_bytes());
        }
    }

    /// A tick as the number that the time type gives it, which does not depend on the type's width.
    #[inline]
    pub(crate) fn tick<T: Time>(&mut self, tick: T::Tick) {
        self.wide(tick.into().wrapping_sub(T::epoch().into()).cast_signed());
    }

    /// The first tick stands for none.
    pub(crate) fn tick_if_set<T: Time>(&mut self, tick: T::Tick) {
        self.maybe(Some(tick).filter(|&tick| tick != Tick::ZERO), Self::tick::<T>);
    }

    /// How long before `now` something happened.
    #[inline]
    pub(crate) fn age<K: Tick>(&mut self, tick: K, now: K) {
        self.wide(now.minus(tick).into().cast_signed());
    }

    pub(crate) fn text(&mut self, text: &str) {
        let Ok(()) = encode::write_str(&mut self.0, text);
    }

    /// Makes the next `len` values one.
    #[inline]
    pub(crate) fn array(&mut self, len: usize) -> Result<()> {
        let too_long = |_| SnapshotError::Unsaveable(format!("a list has {len} items, of at most 2^32 - 1"));
        let Ok(_) = encode::write_array_len(&mut self.0, len.try_into().map_err(too_long)?);
        Ok(())
    }
}
