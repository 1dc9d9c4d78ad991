//! Aggregators' states in a snapshot. All forms of one aggregator write the same value.

use super::number::CheckedTotal;
use super::numbers::WideTotal;
use super::*;
use crate::snapshot::{Reader, Result, SnapshotError, Value, Writer, check};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::hash::Hash;

/// State that is one value of a snapshot.
pub trait Cell {
    /// Writes one value.
    fn save(&self, writer: &mut Writer) -> Result<()>;

    /// Fills a cell that is still as `Default` made it.
    fn load(&mut self, reader: &mut Reader<'_>) -> Result<()>;
}

/// A [`Value`] as a cell. It has no supertrait, since rustc takes two bounds that imply the same one for ambiguous.
pub trait Plain {
    /// Writes it as serde has it.
    fn save(&self, writer: &mut Writer) -> Result<()>;

    /// Reads one.
    fn read(reader: &mut Reader<'_>) -> Result<Self>
    where
        Self: Sized;

    /// Replaces it.
    fn load(&mut self, reader: &mut Reader<'_>) -> Result<()>;
}

impl<T: Value> Plain for T {
    #[inline]
    fn save(&self, writer: &mut Writer) -> Result<()> {
        writer.write(self)
    }

    #[inline]
    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        reader.read()
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        reader.read().map(|value| *self = value)
    }
}

macro_rules! cells {
    ($(<$($param:ident: $bound:path),*> $($ty:ty),+ => |$this:ident, $writer:ident| $save:expr, |$reader:ident| $load:expr;)*) => {
        $(cells!(@each [$($param: $bound),*] [$($ty),+] $this $writer $save, $reader $load);)*
    };
    (@each $params:tt [$($ty:ty),+] $this:ident $writer:ident $save:expr, $reader:ident $load:expr) => {
        $(cells!(@one $params $ty, $this $writer $save, $reader $load);)+
    };
    (@one [$($params:tt)*] $ty:ty, $this:ident $writer:ident $save:expr, $reader:ident $load:expr) => {
        impl<$($params)*> Cell for $ty {
            fn save(&self, $writer: &mut Writer) -> Result<()> {
                let $this = self;
                $save
            }

            fn load(&mut self, $reader: &mut Reader<'_>) -> Result<()> {
                let $this = self;
                $load
            }
        }
    };
}

cells! {
    <T: Value> First<T>, Last<T>, Min<T>, Max<T>, CheckedTotal<T> =>
        |this, writer| writer.optional(this.0.as_ref()),
        |reader| reader.optional().map(|value| this.0 = value);
    <T: Value> PlainLast<T>, PlainMin<T>, PlainMax<T>, Collect<T> =>
        |this, writer| writer.write(&this.0),
        |reader| reader.optional().map(|value| value.into_iter().for_each(|value| this.0 = value));
    <> f32, f64 =>
        |this, writer| writer.write(this),
        |reader| reader.read().map(|value| *this = value);
}

impl<T: Value + Clone> Cell for SharedCollect<T> {
    fn save(&self, writer: &mut Writer) -> Result<()> {
        writer.write(&*self.all())
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        Cell::load(&mut self.latest, reader)
    }
}

impl Cell for Count {
    fn save(&self, writer: &mut Writer) -> Result<()> {
        writer.count(self.0);
        Ok(())
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        reader.counter().map(|count| self.0 = count.try_into().unwrap_or(usize::MAX))
    }
}

impl<T: Summand<Total: Cell>> Cell for Sum<T> {
    fn save(&self, writer: &mut Writer) -> Result<()> {
        Cell::save(&self.0, writer)
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        Cell::load(&mut self.0, reader)
    }
}

impl Cell for i128 {
    fn save(&self, writer: &mut Writer) -> Result<()> {
        writer.wide(*self);
        Ok(())
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        reader.wide().map(|total| *self = total)
    }
}

impl Cell for WideTotal {
    fn save(&self, writer: &mut Writer) -> Result<()> {
        writer.array(2)?;
        writer.wide(self.high.into());
        writer.wide(self.low.cast_signed());
        Ok(())
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        reader.array_of(2)?;
        // A window adds up many of these.
        self.high = i32::try_from(reader.wide()?).map_err(|_| SnapshotError::damaged("a sum is out of range"))?.into();
        reader.wide().map(|low| self.low = low.cast_unsigned())
    }
}

impl<T: Value + Hash + Eq> Cell for Distinct<T> {
    /// In the order of their bytes, since that of the set depends on its seed.
    fn save(&self, writer: &mut Writer) -> Result<()> {
        let (mut all, mut ranges) = (Writer::default(), Vec::with_capacity(self.0.len()));
        for value in &self.0 {
            let start = all.bytes().len();
            all.write(value)?;
            ranges.push(start..all.bytes().len());
        }
        ranges.sort_unstable_by_key(|range| &all.bytes()[range.clone()]);
        writer.array(ranges.len())?;
        ranges.into_iter().for_each(|range| writer.append(&all.bytes()[range]));
        Ok(())
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        (0..reader.array()?).try_for_each(|_| reader.read().map(|value| _ = self.0.insert(value)))
    }
}

impl Serialize for FloatBits {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        f64::from_bits(self.0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for FloatBits {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        f64::deserialize(deserializer).map(Self::of)
    }
}

impl<T: Value, const N: usize> Cell for FromFirst<T, N> {
    fn save(&self, writer: &mut Writer) -> Result<()> {
        writer.array(2)?;
        writer.count(self.1);
        writer.optional(self.0.as_ref())
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        reader.array_of(2)?;
        self.1 = reader.number_up_to(N as u64)? as usize;
        reader.optional().map(|value| self.0 = value)
    }
}

impl<T: Value + Clone, const N: usize> Cell for FromLast<T, N> {
    fn save(&self, writer: &mut Writer) -> Result<()> {
        let (newer, older) = self.1.split_at(self.2);
        writer.write(&self.0.iter().chain(older.iter().chain(newer).flatten()).collect::<Vec<_>>())
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        let values: Vec<T> = reader.read()?;
        values.iter().for_each(|value| self.add(value));
        check(values.len() <= N + 1, "a list has the wrong length")
    }
}
