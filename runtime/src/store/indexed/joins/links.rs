//! Runs that never move, on doubly linked chains that hang from the buckets of one hash table.

use crate::processor::prefetch;

/// An index into a slab. The cell at zero has no run: it stands for none, and takes the writes to a missing neighbour.
pub type CellId = u32;

/// Links are numbered through all cells, so zero is none.
type LinkId = u32;

/// Marks the link before a chain's first as a bucket.
pub const BUCKET: u32 = 1 << 31;

#[derive(Clone, Copy, Default)]
struct Link {
    next: LinkId,
    before: u32,
}

#[derive(Clone)]
pub struct Cell<R, const LINKS: usize> {
    links: [Link; LINKS],
    /// Rises with each run that is added, and is zero in a free cell.
    pub serial: u64,
    /// Only events after this position are still to come for the run.
    pub seen: u64,
    pub run: R,
}

impl<R: Default, const LINKS: usize> Default for Cell<R, LINKS> {
    fn default() -> Self {
        Self { links: [Link::default(); LINKS], serial: 0, seen: 0, run: R::default() }
    }
}

impl<R, const LINKS: usize> Cell<R, LINKS> {
    /// A cell that is on no chain can lead to another, as matches do.
    #[inline(always)]
    pub fn next(&mut self) -> &mut CellId {
        &mut self.links[0].next
    }
}

#[derive(Clone, Default)]
pub struct Usage {
    pub len: usize,
    serial: u64,
}

/// A slab that cannot grow. Unlike the slab's own, these slices need not be read again after each write.
pub struct Links<'s, R, const LINKS: usize> {
    pub cells: &'s mut [Cell<R, LINKS>],
    pub buckets: &'s mut [u32],
    pub free: &'s mut [CellId],
    pub usage: &'s mut Usage,
}

/// Links that wait with their hashes while their buckets are loaded.
pub struct Backlog<'b> {
    room: &'b mut [(LinkId, u32)],
    len: usize,
}

impl<'b> Backlog<'b> {
    #[inline(always)]
    pub fn new(room: &'b mut [(LinkId, u32)]) -> Self {
        Self { room, len: 0 }
    }
}

impl<R: Default, const LINKS: usize> Links<'_, R, LINKS> {
    #[inline(always)]
    pub fn cell(&mut self, id: CellId) -> &mut Cell<R, LINKS> {
        &mut self.cells[id as usize]
    }

    #[inline(always)]
    fn link(&mut self, link: LinkId) -> &mut Link {
        &mut self.cells[link as usize / LINKS].links[link as usize % LINKS]
    }

    #[inline(always)]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.buckets.len() - 1)
    }

    /// Adds a default run in a cell that has been reserved. Each of its links must then be set.
    #[inline(always)]
    pub fn insert(&mut self, seen: u64) -> CellId {
        let (id, serial) = (self.free[self.usage.len], self.usage.serial + 1);
        *self.usage = Usage { len: self.usage.len + 1, serial };
        let cell = self.cell(id);
        (cell.serial, cell.seen) = (serial, seen);
        // One that owns memory was reset as its cell was freed.
        if !std::mem::needs_drop::<R>() {
            cell.run = R::default();
        }
        id
    }

    /// Has one of a cell's links be on no chain.
    #[inline(always)]
    pub fn clear(&mut self, id: CellId, place: usize) {
        self.cell(id).links[place] = Link::default();
    }

    /// Makes one of a cell's links the first of a hash's chain. Gives it, and the next, which has yet to learn of it.
    #[inline(always)]
    fn put_first(&mut self, (id, place): (CellId, usize), hash: u32) -> (LinkId, LinkId) {
        let (own, bucket) = (id * LINKS as u32 + place as u32, self.bucket(hash));
        let next = std::mem::replace(&mut self.buckets[bucket], own);
        self.cell(id).links[place] = Link { next, before: bucket as u32 | BUCKET };
        (own, next)
    }

    /// Puts one of a cell's links on the chain of a hash. No branch waits for the bucket.
    #[inline(always)]
    pub fn set(&mut self, link: (CellId, usize), hash: u32) {
        let (own, next) = self.put_first(link, hash);
        self.link(next).before = own;
    }

    /// The same by way of the backlog. Where that has no room the table is sparse, and the branch saves a slow write.
    #[inline(always)]
    pub fn set_soon(&mut self, backlog: &mut Backlog<'_>, (id, place): (CellId, usize), hash: u32) {
        if let Some(room) = backlog.room.get_mut(backlog.len) {
            self.prefetch_bucket(hash);
            (*room, backlog.len) = ((id * LINKS as u32 + place as u32, hash), backlog.len + 1);
        } else if let (own, next @ 1..) = self.put_first((id, place), hash) {
            self.link(next).before = own;
        }
    }

    /// Sets the links of a backlog that has room, and starts to load the first cells of the hashes that are `sought`.
    #[inline(never)]
    pub fn prepare<'b>(mut self, backlog: Backlog<'b>, sought: impl Iterator<Item = u32>) -> Backlog<'b> {
        for &(link, hash) in &backlog.room[..backlog.len] {
            self.set((link / LINKS as u32, link as usize % LINKS), hash);
        }
        if !backlog.room.is_empty() {
            for cell in sought.map(|hash| self.cells.as_ptr().wrapping_add(self.first(hash) as usize / LINKS)) {
                // A cell may lie across two lines.
                prefetch(cell);
                prefetch(cell.wrapping_add(1).wrapping_byte_sub(1));
            }
        }
        Backlog::new(backlog.room)
    }

    /// Takes a cell off all its chains.
    #[inline(always)]
    pub fn unlink(&mut self, id: CellId) {
        for place in 0..LINKS {
            let Link { next, before } = self.cell(id).links[place];
            if next != 0 {
                self.link(next).before = before;
            }
            match before & BUCKET {
                0 => self.link(before).next = next,
                _ => self.buckets[self.bucket(before)] = next,
            }
        }
    }

    /// Frees a cell that is on no chain.
    #[inline(always)]
    pub fn free(&mut self, id: CellId) {
        let cell = self.cell(id);
        if std::mem::needs_drop::<R>() {
            cell.run = R::default();
        }
        cell.serial = 0;
        self.usage.len -= 1;
        self.free[self.usage.len] = id;
    }

    /// The first link of a hash's chain, or zero. Other hashes may share the chain.
    #[inline(always)]
    pub fn first(&self, hash: u32) -> LinkId {
        self.buckets[self.bucket(hash)]
    }

    /// A link's cell, and the next link of another. That one stays where it is, whatever becomes of this cell.
    #[inline(always)]
    pub fn follow(&mut self, link: LinkId) -> (CellId, LinkId) {
        let (id, mut next) = (link / LINKS as u32, self.link(link).next);
        while LINKS > 1 && next / LINKS as u32 == id {
            next = self.link(next).next;
        }
        (id, next)
    }

    #[inline(always)]
    pub fn prefetch_bucket(&self, hash: u32) {
        prefetch(self.buckets.as_ptr().wrapping_add(self.bucket(hash)));
    }

    /// Has each of these cells, which lead to each other, lead to the next younger. Gives the oldest.
    #[cold]
    #[inline(never)]
    fn sort(cells: &mut [Cell<R, LINKS>], mut id: CellId, buffer: &mut Vec<CellId>) -> CellId {
        while id != 0 {
            buffer.push(id);
            id = *cells[id as usize].next();
        }
        buffer.sort_unstable_by_key(|&id| cells[id as usize].serial);
        while let Some(older) = buffer.pop() {
            *cells[older as usize].next() = std::mem::replace(&mut id, older);
        }
        id
    }

    /// Of a cell and those that it leads to, the oldest; and the next, or zero. That leads on to the younger.
    #[inline(always)]
    pub fn oldest_two(&mut self, id: CellId, buffer: &mut Vec<CellId>) -> (CellId, CellId) {
        if *self.cell(id).next() == 0 {
            return (id, 0);
        }
        let oldest = Self::sort(self.cells, id, buffer);
        (oldest, *self.cell(oldest).next())
    }
}
