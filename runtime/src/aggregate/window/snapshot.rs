//! Sliding windows in a snapshot. Every kind is a list of its events, oldest first, each with a stamp and a value.

use super::distinct::Member;
use super::totals::joined;
use super::{Counted, DistinctValues, LatestTotals, Mean, Merge, Ring, Stacks, Totals, Values, Whole};
use crate::aggregate::Summand;
use crate::aggregate::snapshot::Cell;
use crate::snapshot::{Reader, Result, SnapshotError, Value, Writer, check};
use crate::time::Tick;
use std::collections::HashSet;
use std::hash::Hash;

/// A window's state, which is saved at the working tick `now`.
pub trait Window {
    /// Writes one value.
    fn save(&self, writer: &mut Writer, now: u128) -> Result<()>;

    /// Fills a window that has had no event.
    fn load(&mut self, reader: &mut Reader<'_>, now: u128) -> Result<()>;
}

/// An event's time, or nothing in a window that counts.
pub trait Stamp: Copy + Default + Ord {
    fn save(self, writer: &mut Writer, now: u128);

    fn load(reader: &mut Reader<'_>, now: u128) -> Result<Self>;
}

impl Stamp for () {
    fn save(self, writer: &mut Writer, _: u128) {
        writer.number(0);
    }

    fn load(reader: &mut Reader<'_>, _: u128) -> Result<Self> {
        reader.number_up_to(0).map(drop)
    }
}

macro_rules! tick_stamps {
    ($($tick:ty)*) => {$(
        impl Stamp for $tick {
            fn save(self, writer: &mut Writer, now: u128) {
                writer.age(self, Tick::narrow(now));
            }

            fn load(reader: &mut Reader<'_>, now: u128) -> Result<Self> {
                reader.age(Tick::narrow(now))
            }
        }
    )*};
}

tick_stamps!(u64 u128);

/// `summarised` is how many of the oldest entries each stand for all from there to the last of them.
fn begin_list(writer: &mut Writer, len: usize, summarised: u64) -> Result<()> {
    writer.array(1 + 2 * len)?;
    writer.number(summarised);
    Ok(())
}

impl<K: Stamp, V: Default> Ring<K, V> {
    fn save(
        &self,
        (writer, now): (&mut Writer, u128),
        summarised: u64,
        mut write: impl FnMut(&mut Writer, u64, &V) -> Result<()>,
    ) -> Result<()> {
        begin_list(writer, self.len(), summarised)?;
        (self.head()..self.tail()).try_for_each(|position| {
            let (stamp, value) = self.entry(position);
            stamp.save(writer, now);
            write(writer, position, value)
        })
    }

    /// Returns how many entries are summarised.
    fn load(
        &mut self,
        (reader, now): (&mut Reader<'_>, u128),
        mut read: impl FnMut(&mut Reader<'_>) -> Result<V>,
    ) -> Result<u64> {
        let len = reader.array()? as u64;
        check(len % 2 == 1, "a list has the wrong length")?;
        let (summarised, mut latest) = (reader.number_up_to(len / 2)?, K::default());
        for _ in 0..len / 2 {
            let stamp = K::load(reader, now)?;
            check(std::mem::replace(&mut latest, stamp) <= stamp, "a window's events are out of order")?;
            self.push(stamp, read(reader)?);
        }
        Ok(summarised)
    }
}

impl<K: Stamp> Window for Counted<K> {
    fn save(&self, writer: &mut Writer, now: u128) -> Result<()> {
        self.ring.save((writer, now), 0, |writer, _, ()| writer.write(&()))
    }

    fn load(&mut self, reader: &mut Reader<'_>, now: u128) -> Result<()> {
        self.ring.load((reader, now), |reader| reader.read()).map(drop)
    }
}

impl<K: Stamp, T: Value> Window for Values<K, T> {
    fn save(&self, writer: &mut Writer, now: u128) -> Result<()> {
        let mut values = self.values[self.values.len() - self.count..].iter();
        self.ring.save((writer, now), 0, |writer, _, has_one| writer.optional(has_one.then(|| values.next()).flatten()))
    }

    fn load(&mut self, reader: &mut Reader<'_>, now: u128) -> Result<()> {
        self.ring.load((reader, now), |reader| Ok(reader.optional()?.map(|it| self.values.push(it)).is_some()))?;
        self.count = self.values.len();
        Ok(())
    }
}

impl<K: Stamp, T: Value + Hash + Eq> Window for DistinctValues<K, T> {
    fn save(&self, writer: &mut Writer, now: u128) -> Result<()> {
        self.ring.save((writer, now), 0, |writer, _, member| {
            writer.optional(member.as_ref().filter(|member| member.is_latest()).map(|member| &member.value))
        })
    }

    fn load(&mut self, reader: &mut Reader<'_>, now: u128) -> Result<()> {
        self.ring.load((reader, now), |reader| Ok(reader.optional()?.map(Member::unchained)))?;
        let mut values = HashSet::new();
        for member in (self.ring.head()..self.ring.tail()).filter_map(|position| self.ring.entry(position).1.as_ref()) {
            check(values.insert(&member.value), "a distinct value is there twice")?;
        }
        self.count = values.len();
        if self.count != 0 {
            self.rechain();
        }
        Ok(())
    }
}

/// A running total of integers, which may wrap.
pub trait Running: Copy + Default {
    fn since(self, before: Self) -> i128;

    fn plus(self, value: i128) -> Self;
}

impl Running for i64 {
    fn since(self, before: Self) -> i128 {
        self.wrapping_sub(before).into()
    }

    fn plus(self, value: i128) -> Self {
        self.wrapping_add(value as i64)
    }
}

impl Running for [u64; 2] {
    fn since(self, before: Self) -> i128 {
        joined(self).wrapping_sub(joined(before))
    }

    fn plus(self, value: i128) -> Self {
        let total = joined(self).wrapping_add(value);
        [total as u64, (total >> 64) as u64]
    }
}

impl<K: Stamp, Total: Running> Window for Totals<K, Total> {
    fn save(&self, writer: &mut Writer, now: u128) -> Result<()> {
        self.ring.save((writer, now), 0, |writer, position, &before| {
            let after = if position + 1 == self.ring.tail() { self.total } else { self.ring.entry(position + 1).1 };
            after.since(before).save(writer)
        })
    }

    fn load(&mut self, reader: &mut Reader<'_>, now: u128) -> Result<()> {
        let summarised = self.ring.load((reader, now), |reader| {
            let after = self.total.plus(reader.wide()?);
            Ok(std::mem::replace(&mut self.total, after))
        })?;
        check(summarised == 0, "a window of integers has partial sums")
    }
}

impl<T: Whole<Total: Running> + TryFrom<i128>> Window for LatestTotals<T> {
    fn save(&self, writer: &mut Writer, now: u128) -> Result<()> {
        let ((newer, older), zero) = (self.values.split_at(self.oldest), T::Total::default());
        begin_list(writer, self.values.len(), 0)?;
        older.iter().chain(newer).try_for_each(|value| {
            ().save(writer, now);
            value.add_to(zero).since(zero).save(writer)
        })
    }

    fn load(&mut self, reader: &mut Reader<'_>, now: u128) -> Result<()> {
        let summarised = Ring::<(), ()>::default().load((reader, now), |reader| {
            let value = T::try_from(reader.wide()?);
            value
                .map(|value| self.push(value))
                .map_err(|_| SnapshotError::damaged("a window's value does not fit its type"))
        })?;
        check(summarised == 0, "a window of integers has partial sums")
    }
}

/// Floats round, so the partial sums are state: the same values summed in another order could give another output.
impl<K: Stamp, S: Merge + Cell> Window for Stacks<K, S> {
    fn save(&self, writer: &mut Writer, now: u128) -> Result<()> {
        self.ring.save((writer, now), self.middle.saturating_sub(self.ring.head()), |writer, _, own| own.save(writer))
    }

    fn load(&mut self, reader: &mut Reader<'_>, now: u128) -> Result<()> {
        self.middle = self.ring.load((reader, now), |reader| {
            let mut summary = S::default();
            summary.load(reader).map(|()| summary)
        })?;
        (self.middle..self.ring.tail()).for_each(|position| self.newer.merge(&self.ring.entry(position).1));
        Ok(())
    }
}

impl<T: Summand<Total: Cell>> Cell for Mean<T> {
    fn save(&self, writer: &mut Writer) -> Result<()> {
        writer.array(2)?;
        self.0.save(writer)?;
        self.1.save(writer)
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        reader.array_of(2)?;
        self.0.load(reader)?;
        reader.number_up_to(i32::MAX as u64).map(|count| self.1.0 = count as usize)
    }
}
