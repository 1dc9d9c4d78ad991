//! For each hash, the starts that were filed under it. A link is never removed alone: it goes out of date.

use super::starts::StartId;
use crate::keyed::KeyHash;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

const END: u32 = u32::MAX;

#[derive(Clone, Default)]
pub struct Chains {
    /// Each hash with its newest link.
    heads: HashTable<(KeyHash, u32)>,
    /// Each start with the link before it.
    links: Vec<(StartId, u32)>,
}

/// The table wants good bits at both ends.
#[inline]
fn widened(hash: KeyHash) -> u64 {
    u64::from(hash) << 33 | u64::from(hash)
}

impl Chains {
    /// The number that the next link will have.
    #[inline]
    pub fn next_link(&self) -> u32 {
        self.links.len() as u32
    }

    pub fn add(&mut self, hash: KeyHash, start: StartId) {
        let link = self.next_link();
        let before = match self.heads.entry(widened(hash), |head| head.0 == hash, |head| widened(head.0)) {
            Entry::Occupied(head) => std::mem::replace(&mut head.into_mut().1, link),
            Entry::Vacant(place) => {
                place.insert((hash, link));
                END
            }
        };
        self.links.push((start, before));
    }

    /// Detaches a chain, and gives its first link for [`follow`](Self::follow).
    pub fn detach(&mut self, hash: KeyHash) -> u32 {
        self.heads.find_entry(widened(hash), |head| head.0 == hash).map_or(END, |head| head.remove().0.1)
    }

    /// A link's start and the next link, unless the chain has ended.
    #[inline]
    pub fn follow(&self, link: u32) -> Option<(StartId, u32)> {
        self.links.get(link as usize).copied()
    }

    /// Drops every link, and the room for many more than `room`.
    pub fn clear(&mut self, room: usize) {
        self.heads.clear();
        self.links.clear();
        self.heads.shrink_to(4 * room, |head| widened(head.0));
        self.links.shrink_to(8 * room);
    }
}
