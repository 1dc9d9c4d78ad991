//! A matcher in a snapshot: its clock, and each partition's values and runs, whichever store holds them.

mod header;
mod load;
mod save;

use super::{Clocked, Core, Driver};
use crate::kernel::snapshot::Saved;
use crate::snapshot::{Reader, Result, Shard};
use crate::time::ClockState;
use load::Loader;

/// A matcher's state, read and checked.
pub struct Loaded<K: Clocked>(Core<K>);

impl<K: Clocked + Saved> Driver<K> {
    pub fn set_state(&mut self, state: Loaded<K>) {
        self.core = state.0;
    }

    /// Reads the shard's keys, from matchers that shared a stream and were saved at one time.
    pub fn read(&self, parts: &mut [Reader<'_>], shard: Shard) -> Result<Loaded<K>> {
        let loaders = parts.iter_mut().map(Loader::<K>::new).collect::<Result<Vec<_>>>()?;
        let mut core = Core::<K>::new(self.core.jump_limit);
        core.reserve(self.core.state.table.reserved());
        core.state.clock = ClockState::read_common(parts)?;
        for (mut loader, reader) in loaders.into_iter().zip(parts) {
            loader.read_partitions(reader, (&self.settings, &mut core), shard)?;
        }
        core.census = self.core.census.as_ref().map(|_| Box::default());
        core.reschedule(&self.settings);
        Ok(Loaded(core))
    }
}
