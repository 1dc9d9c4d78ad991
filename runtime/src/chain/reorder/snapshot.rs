//! `reorder` in a snapshot: its clocks and held events, and then the operator behind it.

use super::by_key::KeyQueues;
use super::queue::Queue;
use super::{Reorder, State};
use crate::chain::buffer::Item;
use crate::snapshot::{Reader, Result, Shard, Sharded, Snapshot, Value, Writer, check};
use crate::time::{ClockState, Time};
use crate::{Keyed, Operator};

/// The state of a `reorder`, read and checked.
pub struct Loaded<O: Operator + Snapshot> {
    state: State<O::Time, O::Input<'static>>,
    inner: O::Loaded,
}

impl<T: Time, E: Value> Queue<T, E> {
    fn len(&self) -> usize {
        self.held.len() + self.doubted.len()
    }

    /// Writes all but the clock.
    fn write(&self, writer: &mut Writer) -> Result<()> {
        writer.tick_if_set::<T>(self.released);
        self.held.write::<T>(writer)?;
        writer.count(self.doubted.len());
        self.doubted.iter().try_for_each(|event| writer.write(event))
    }

    /// Adds the saved items that `keeps` accepts.
    fn read(&mut self, reader: &mut Reader<'_>, keeps: impl Fn(Option<&E>) -> bool) -> Result<()> {
        self.released = self.released.max(reader.tick_if_set::<T>()?);
        self.held.read::<T>(reader, |item| keeps(if let Item::Event(event) = item { Some(event) } else { None }))?;
        let doubted = reader.list(Reader::read).map_err(|error| error.within("a held event"))?;
        self.doubted.extend(doubted.into_iter().filter(|event| keeps(Some(event))));
        Ok(())
    }
}

impl<O, E, Ties> Reorder<O, Ties>
where
    O: Snapshot + for<'a> Operator<Input<'a> = E>,
    E: Value + Clone,
{
    fn read_own(&self, parts: &mut [Reader<'_>], keeps: impl Fn(&E) -> bool) -> Result<State<O::Time, E>> {
        parts.iter_mut().try_for_each(|part| part.begin("reorder"))?;
        let (mut shared, mut keys) = (Queue::default(), KeyQueues::<O::Time, E>::default());
        shared.clock = ClockState::read_common(parts)?;
        let has_times = |queue: &Queue<_, E>| queue.doubted.iter().all(|event| self.inner.time_of(event).is_some());
        for (index, reader) in parts.iter_mut().enumerate() {
            // Every copy got the same punctuation.
            shared.read(reader, |event| event.map_or(index == 0, &keeps))?;
            keys.newest = keys.newest.max(reader.tick_if_set::<O::Time>()?);
            for _ in 0..reader.count()? {
                let (event, due) = (reader.read::<E>()?, reader.tick_if_set::<O::Time>()?);
                let mut queue = Queue::default();
                queue.clock = queue.clock.read_state(reader)?;
                queue.read(reader, |_| true)?;
                check(has_times(&queue), "a held event has no time")?;
                if keeps(&event) {
                    check(keys.restore(&self.inner, event, queue, due), "a key is there twice")?;
                }
            }
        }
        check(has_times(&shared), "a held event has no time").map(|()| State { shared, keys })
    }
}

impl<O, E, Ties> Snapshot for Reorder<O, Ties>
where
    O: Snapshot + for<'a> Operator<Input<'a> = E>,
    E: Value + Clone,
{
    type Loaded = Loaded<O>;

    fn write_state(&self, writer: &mut Writer) -> Result<()> {
        let State { shared, keys } = &self.state;
        writer.begin("reorder");
        shared.clock.write_state(writer)?;
        shared.write(writer)?;
        writer.tick_if_set::<O::Time>(keys.newest);
        let queues = keys.in_order();
        writer.count(queues.len());
        for (event, due, queue) in queues {
            writer.write(event)?;
            writer.tick_if_set::<O::Time>(due);
            queue.clock.write_state(writer)?;
            queue.write(writer)?;
        }
        self.inner.write_state(writer)
    }

    fn read_state(&self, reader: &mut Reader<'_>) -> Result<Loaded<O>> {
        let state = self.read_own(std::slice::from_mut(reader), |_| true)?;
        Ok(Loaded { state, inner: self.inner.read_state(reader)? })
    }

    fn set_state(&mut self, Loaded { state, inner }: Loaded<O>) {
        self.inner.set_state(inner);
        self.buffered = state.shared.len() + state.keys.in_order().iter().map(|key| key.2.len()).sum::<usize>();
        (self.state, self.refused) = (state, Vec::new());
    }
}

impl<O, E, Ties> Sharded for Reorder<O, Ties>
where
    O: Sharded + for<'a> Operator<Input<'a> = E>,
    E: Value + Clone,
    Self: Keyed,
{
    fn read_shard(&self, parts: &mut [Reader<'_>], shard: Shard) -> Result<Loaded<O>> {
        let state = self.read_own(parts, |event| shard.has_event(&self.inner, event))?;
        Ok(Loaded { state, inner: self.inner.read_shard(parts, shard)? })
    }
}
