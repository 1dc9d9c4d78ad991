//! Chains in a snapshot: each stage in turn, and what waits between them.

use super::buffer::{Buffer, Item};
use super::relay::TickOf;
use super::{Filter, Map, Then};
use crate::snapshot::{Reader, Result, Shard, Sharded, Snapshot, Value, Writer, check};
use crate::time::{Tick, Time};
use crate::{Keyed, Operator};

impl<K: Tick, E: Value> Buffer<K, E> {
    pub fn write<T: Time<Tick = K>>(&self, writer: &mut Writer) -> Result<()> {
        writer.count(self.len());
        self.in_order().into_iter().try_for_each(|(tick, item)| {
            writer.write_time(T::from_tick(tick));
            writer.optional(if let Item::Event(event) = item { Some(event) } else { None })
        })
    }

    /// Adds the saved items that `keeps` accepts.
    pub fn read<T: Time<Tick = K>>(&mut self, reader: &mut Reader<'_>, keeps: impl Fn(&Item<E>) -> bool) -> Result<()> {
        for _ in 0..reader.count()? {
            let time = reader.read_time::<T>()?;
            let event = reader.optional().map_err(|error| error.within("a held event"))?;
            check(time.is_some() || event.is_none(), "a held event has no time")?;
            let item = event.map_or(Item::Punctuation, Item::Event);
            if keeps(&item) {
                self.hold(time.map_or(K::ZERO, T::to_tick), item);
            }
        }
        Ok(())
    }
}

/// A chain's state, read and checked.
pub struct Loaded<A: Operator + Snapshot, B: Operator + Snapshot> {
    stages: (A::Loaded, B::Loaded),
    waiting: Buffer<TickOf<B>, A::Output>,
    times: (Option<B::Time>, Option<B::Time>),
}

impl<A: Operator<Output: Value> + Snapshot, B: Operator + Snapshot> Snapshot for Then<A, B> {
    type Loaded = Loaded<A, B>;

    fn write_state(&self, writer: &mut Writer) -> Result<()> {
        writer.begin("then");
        self.first.write_state(writer)?;
        self.second.write_state(writer)?;
        writer.write_time(self.floor);
        writer.write_time(self.advanced_to);
        self.waiting.write::<B::Time>(writer)
    }

    fn read_state(&self, reader: &mut Reader<'_>) -> Result<Loaded<A, B>> {
        reader.begin("then")?;
        let first = self.first.read_state(reader).map_err(|error| error.within("the first stage"))?;
        let second = self.second.read_state(reader).map_err(|error| error.within("the second stage"))?;
        let (times, mut waiting) = ((reader.read_time()?, reader.read_time()?), Buffer::default());
        waiting.read::<B::Time>(reader, |_| true)?;
        check(waiting.is_empty() || !B::TAKES_ANY_ORDER, "outputs wait for a stage that takes them at once")?;
        Ok(Loaded { stages: (first, second), waiting, times })
    }

    fn set_state(&mut self, Loaded { stages, waiting, times }: Loaded<A, B>) {
        self.first.set_state(stages.0);
        self.second.set_state(stages.1);
        (self.waiting, (self.floor, self.advanced_to)) = (waiting, times);
    }
}

/// These have no state, so adding or removing one is no reason to refuse a snapshot.
macro_rules! stateless {
    ($($stage:ident)*) => {$(
        impl<O: Snapshot, F> Snapshot for $stage<O, F> {
            type Loaded = O::Loaded;

            fn write_state(&self, writer: &mut Writer) -> Result<()> {
                self.inner().write_state(writer)
            }

            fn read_state(&self, reader: &mut Reader<'_>) -> Result<O::Loaded> {
                self.inner().read_state(reader)
            }

            fn set_state(&mut self, state: O::Loaded) {
                self.inner_mut().set_state(state);
            }
        }

        impl<O: Sharded, F> Sharded for $stage<O, F>
        where
            Self: Keyed,
        {
            fn read_shard(&self, parts: &mut [Reader<'_>], shard: Shard) -> Result<O::Loaded> {
                self.inner().read_shard(parts, shard)
            }
        }
    )*};
}

stateless!(Map Filter);
