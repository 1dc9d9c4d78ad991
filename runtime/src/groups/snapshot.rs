//! A `ResourceBatch` in a snapshot: its open batches, oldest first. The group's rules are not state.

use super::ResourceBatch;
use super::collector::Open;
use crate::keyed::Table;
use crate::snapshot::{Reader, Result, Shard, Sharded, Snapshot, Value, Writer, check};
use crate::time::{ClockState, Tick, Time};
use std::hash::Hash;

/// The state of a `ResourceBatch`, read and checked.
pub struct Loaded<T: Time, K, V>(ClockState<T>, Table<K, Open<T, V>>);

impl<T: Time, K: Hash + Eq + Clone + Value, V: Clone + Value> Snapshot for ResourceBatch<T, K, V> {
    type Loaded = Loaded<T, K, V>;

    fn write_state(&self, writer: &mut Writer) -> Result<()> {
        writer.begin("resource_batch");
        self.clock.write_state(writer)?;
        writer.count(self.keys.len());
        for slot in self.slots_by_age() {
            let (key, open) = (&self.keys[slot].key, &self.keys[slot].value);
            writer.write(key)?;
            writer.write_time(Some(open.since));
            writer.age(self.clock.state.working_now(), open.last_tick);
            writer.write(&open.results)?;
            writer.write(&open.missing)?;
        }
        Ok(())
    }

    fn read_state(&self, reader: &mut Reader<'_>) -> Result<Self::Loaded> {
        self.read_shard(std::slice::from_mut(reader), Shard::ALL)
    }

    fn set_state(&mut self, Loaded(clock, keys): Self::Loaded) {
        // The group may have had other rules when the batches were saved.
        self.version = self.group.version().wrapping_sub(1);
        (self.clock.state, self.batches, self.keys) = (clock, keys.len() as u64, keys);
        self.rebuild_queues();
    }
}

impl<T: Time, K: Hash + Eq + Clone + Value, V: Clone + Value> Sharded for ResourceBatch<T, K, V> {
    fn read_shard(&self, parts: &mut [Reader<'_>], shard: Shard) -> Result<Self::Loaded> {
        parts.iter_mut().try_for_each(|part| part.begin("resource_batch"))?;
        let (clock, mut keys) = (ClockState::read_common(parts)?, Table::default());
        for reader in parts {
            for _ in 0..reader.count()? {
                let (key, since) = (reader.read::<K>()?, reader.time()?);
                let last_tick = Tick::plus(clock.working_now(), Tick::narrow(reader.wide()?.cast_unsigned()));
                let (serial, results, missing) = (keys.len() as u64 + 1, reader.read()?, reader.read()?);
                if shard.has(&key) {
                    let open = Open { serial, since, last_tick, results, missing };
                    check(keys.insert_new(key, open).is_some(), "a key is there twice")?;
                }
            }
        }
        Ok(Loaded(clock, keys))
    }
}
