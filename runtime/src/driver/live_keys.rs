//! The keys that a matcher knows, for a set whose rules share a key.

use super::{Clocked, Driver};

impl<K: Clocked> Driver<K> {
    /// How many places [`live_keys`](Driver::live_keys) looks at.
    pub(crate) fn slots(&self) -> usize {
        self.core.state.table.slots()
    }

    /// The keys of the partitions that have something to remember.
    pub(crate) fn live_keys(&self) -> impl Iterator<Item = &K::Key> {
        let (table, now) = (&self.core.state.table, self.core.state.clock.working_now());
        table.occupied().filter(move |&slot| !self.core.is_idle(&self.settings, slot, now)).map(|slot| &table[slot].key)
    }
}
