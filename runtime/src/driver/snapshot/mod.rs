//! A matcher in a snapshot: its clock, and each partition's values and runs, whichever store holds them.

mod header;
mod load;
mod save;

use super::{Clocked, Core, Driver};
use crate::kernel::snapshot::Saved;
use crate::snapshot::{Reader, Result, SnapshotError};
use load::Loader;

/// A matcher's state, read and checked.
pub struct Loaded<K: Clocked>(Core<K>);

impl<K: Clocked + Saved> Driver<K> {
    pub fn set_state(&mut self, state: Loaded<K>) {
        self.core = state.0;
    }

    /// Reads the keys that `keeps` accepts, from matchers that shared a stream and were saved at one time.
    pub fn read(&self, readers: &mut [Reader<'_>], keeps: &dyn Fn(&K::Key) -> bool) -> Result<Loaded<K>> {
        let mut loaders = readers.iter_mut().map(Loader::<K>::new).collect::<Result<Vec<_>>>()?;
        if loaders.iter().any(|loader| loader.clock.now() != loaders[0].clock.now()) {
            return Err(SnapshotError::Differs("its parts were saved at different times".to_owned()));
        }
        let mut core = Core::<K>::new(self.core.jump_limit);
        core.reserve(self.core.state.table.reserved());
        // Times are saved as ages, which all fit the clock that has been set back furthest.
        let clocks = loaders.iter().map(|loader| loader.clock);
        core.state.clock = clocks.max_by_key(|clock| clock.working_now()).unwrap_or_default();
        for (loader, reader) in loaders.iter_mut().zip(readers) {
            core.state.newest = core.state.newest.max(loader.newest);
            loader.read_partitions(reader, (&self.settings, &mut core), keeps)?;
        }
        core.census = self.core.census.as_ref().map(|_| Box::default());
        core.reschedule(&self.settings);
        Ok(Loaded(core))
    }
}
