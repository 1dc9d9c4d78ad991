//! From an event to the slot of its partition: by its hint, else through the index, else by opening one.

use super::hints::ABSENT;
use super::index::Slot;
use super::{Core, Pattern};
use std::mem::needs_drop;

impl<P: Pattern> Core<P> {
    #[inline(always)]
    pub(super) fn hash_of(&self, event: &P::Event<'_>) -> u64 {
        self.table.hash(|hasher| P::hash_key(event, hasher))
    }

    /// The slot that the event's partition probably has.
    #[inline(always)]
    pub(super) fn hint(&self, event: &P::Event<'_>) -> u32 {
        if !P::RULES.is_partitioned {
            return 0;
        }
        let hints = &self.table.hints;
        // Text costs too much to hash in vain.
        if needs_drop::<P::Key>() && !hints.are_kept() {
            return u32::MAX;
        }
        hints.get(|hasher| P::hash_key(event, hasher))
    }

    /// Finds the event's partition after its hint failed, or opens it if `opens` and no upkeep is due.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn locate(&mut self, event: P::Event<'_>, hint: Slot, opens: bool) -> Option<Slot> {
        if hint == ABSENT && !opens {
            return None;
        }
        // The fewer instructions an absent key takes, the more events can wait on memory at once.
        let hash = self.hash_of(&event);
        self.table.index.prefetch(hash);
        let may_exist = (hint != ABSENT) & self.table.index.expect_if(false, hash);
        if may_exist | opens { self.search(event, hash, may_exist, opens) } else { None }
    }

    #[inline(never)]
    fn search(&mut self, event: P::Event<'_>, hash: u64, may_exist: bool, opens: bool) -> Option<Slot> {
        let mut found = None;
        if may_exist {
            found = self.table.find(hash, |key| P::has_key(&event, key));
            self.table.note_miss(found, self.position);
        }
        if found.is_none() && opens && self.position < self.quick_until && self.table.has_room() {
            return Some(self.open_partition(hash, &event));
        }
        found
    }

    /// Finds the event's partition, or opens it if `opens`, after any upkeep that is due.
    #[inline]
    pub(super) fn locate_slowly(&mut self, event: &P::Event<'_>, opens: bool) -> Option<Slot> {
        let find = |core: &Self| core.table.find_rarely(core.hash_of(event), |key| P::has_key(event, key));
        let hint = self.hint(event) as Slot;
        let mut found = if self.table.holds(hint, |key| P::has_key(event, key)) { Some(hint) } else { find(self) };
        if self.position >= self.upkeep.next_review && (found.is_some() || opens) {
            self.review();
            found = find(self);
        }
        self.quick_until = if self.limits.need_care { 0 } else { self.upkeep.next_review };
        if found.is_some() || !opens {
            return found;
        }
        if self.table.wants_sweep() {
            self.sweep(false);
        }
        Some(self.open_partition(self.hash_of(event), event))
    }

    #[inline]
    fn open_partition(&mut self, hash: u64, event: &P::Event<'_>) -> Slot {
        self.watch_large_table();
        self.table.insert(hash, |old| P::key(event, old))
    }
}
