//! Runs that never move, on doubly linked chains that hang from the buckets of one hash table.

use crate::processor::prefetch;

/// An index into [`Slab`]. The cell at zero has no run: it stands for none, and takes the writes to a missing neighbour.
pub type CellId = u32;

/// Links are numbered through all cells, so zero is none.
type LinkId = u32;

/// Marks the link before a chain's first as a bucket.
const BUCKET: u32 = 1 << 31;
/// More cells than fit into so many bytes are worth loading early.
const CACHED_BYTES: usize = 1 << 19;
/// Room for the starts of a block, which a join in stages adds before it ends any run.
const SPARE_CELLS: usize = 512;
/// At most so many cells are added beyond those that are needed.
const GROWTH: usize = 64;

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

impl<R, const LINKS: usize> Cell<R, LINKS> {
    /// A cell that is on no chain can lead to another, as matches do.
    #[inline(always)]
    pub fn next(&mut self) -> &mut CellId {
        &mut self.links[0].next
    }
}

#[derive(Clone, Default)]
struct Usage {
    len: usize,
    serial: u64,
}

#[derive(Clone)]
pub struct Slab<R, const LINKS: usize> {
    cells: Vec<Cell<R, LINKS>>,
    /// A power of two.
    buckets: Vec<u32>,
    /// A place for each cell but the first. Those from `len` on name the free ones.
    free: Vec<CellId>,
    usage: Usage,
}

/// A slab that cannot grow. Unlike the slab's own, these slices need not be read again after each write.
pub struct Links<'s, R, const LINKS: usize> {
    cells: &'s mut [Cell<R, LINKS>],
    buckets: &'s mut [u32],
    free: &'s mut [CellId],
    usage: &'s mut Usage,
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

impl<R: Default, const LINKS: usize> Default for Slab<R, LINKS> {
    fn default() -> Self {
        Self { cells: vec![Self::empty_cell()], buckets: vec![0], free: Vec::new(), usage: Usage::default() }
    }
}

impl<R, const LINKS: usize> std::ops::Index<CellId> for Slab<R, LINKS> {
    type Output = Cell<R, LINKS>;

    #[inline(always)]
    fn index(&self, id: CellId) -> &Self::Output {
        &self.cells[id as usize]
    }
}

impl<R, const LINKS: usize> std::ops::IndexMut<CellId> for Slab<R, LINKS> {
    #[inline(always)]
    fn index_mut(&mut self, id: CellId) -> &mut Self::Output {
        &mut self.cells[id as usize]
    }
}

impl<R: Default, const LINKS: usize> Slab<R, LINKS> {
    fn empty_cell() -> Cell<R, LINKS> {
        Cell { links: [Link::default(); LINKS], serial: 0, seen: 0, run: R::default() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.usage.len
    }

    /// Whether it outgrows the nearer caches.
    #[inline(always)]
    pub fn is_large(&self) -> bool {
        size_of_val(&self.cells[..]) > CACHED_BYTES
    }

    /// The cells that have a run, in no order.
    pub fn ids(&self) -> impl Iterator<Item = CellId> {
        (0..).zip(&self.cells).filter(|(_, cell)| cell.serial != 0).map(|(id, _)| id)
    }

    /// Makes sure of so many free cells.
    #[inline(always)]
    pub fn reserve(&mut self, runs: usize) {
        if self.free.len() < self.len() + runs {
            self.grow(self.len() + runs + self.len().min(GROWTH));
        }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, runs: usize) {
        assert!((runs + 1) * LINKS < BUCKET as usize, "a partition has too many runs to number");
        self.free.extend(self.cells.len() as CellId..=runs as CellId);
        self.cells.resize_with(runs + 1, Self::empty_cell);
    }

    #[inline(always)]
    pub fn links(&mut self) -> Links<'_, R, LINKS> {
        assert!(!self.buckets.is_empty());
        Links { cells: &mut self.cells, buckets: &mut self.buckets, free: &mut self.free, usage: &mut self.usage }
    }

    /// Sets the links of a backlog that has room, and starts to load the first cells of the hashes that are `sought`.
    #[inline(never)]
    pub fn prepare<'b>(&mut self, backlog: Backlog<'b>, sought: impl Iterator<Item = u32>) -> Backlog<'b> {
        let mut links = self.links();
        for &(link, hash) in &backlog.room[..backlog.len] {
            links.set((link / LINKS as u32, link as usize % LINKS), hash);
        }
        for hash in sought.take(if backlog.room.is_empty() { 0 } else { usize::MAX }) {
            // A cell may lie across two lines.
            let cell = links.cells.as_ptr().wrapping_add(links.first(hash) as usize / LINKS);
            prefetch(cell);
            prefetch(cell.wrapping_add(1).wrapping_byte_sub(1));
        }
        Backlog::new(backlog.room)
    }

    /// A collision costs a misprediction, and a sparse table cache misses. So a link has 32 buckets in a small table,
    /// and half as many in one with 16 times the links.
    fn buckets_for(runs: usize) -> usize {
        let links = (runs * LINKS).next_power_of_two();
        let sparseness = (28_u32.saturating_sub(links.ilog2()) / 4).clamp(1, 5);
        links.saturating_mul(1 << sparseness).min(BUCKET as usize)
    }

    /// Whether it has too few buckets for its runs, or far more room than they need.
    pub fn is_ill_sized(&self) -> bool {
        Self::buckets_for(self.len()) > self.buckets.len() || self.cells.len() > 8 * self.len() + SPARE_CELLS
    }

    /// Closes the gaps, which renumbers the cells, and empties every bucket. Those suit at least `runs`.
    pub fn resize(&mut self, runs: usize) {
        let mut is_first = true;
        self.cells.retain(|cell| std::mem::take(&mut is_first) || cell.serial != 0);
        self.cells.shrink_to(4 * self.cells.len());
        let (buckets, runs) = (Self::buckets_for(self.len().max(runs)), self.len());
        for (vector, len) in [(&mut self.buckets, buckets), (&mut self.free, runs)] {
            vector.clear();
            vector.resize(len, 0);
            vector.shrink_to(2 * len);
        }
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
    pub fn first(&self, hash: u32) -> u32 {
        self.buckets[self.bucket(hash)]
    }

    /// A link's cell, and the next link of another. That one stays where it is, whatever becomes of this cell.
    #[inline(always)]
    pub fn follow(&mut self, link: LinkId) -> (CellId, u32) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_outlasts_the_move_of_a_cell_that_is_twice_on_its_chain() {
        let mut slab = Slab::<(), 2>::default();
        slab.resize(8);
        slab.reserve(2);
        let mut links = slab.links();
        let (older, newer) = (links.insert(0), links.insert(0));
        [(older, 0), (older, 1), (newer, 0), (newer, 1)].into_iter().for_each(|link| links.set(link, 5));
        let (first, next) = links.follow(links.first(5));
        links.unlink(newer);
        (0..2).for_each(|place| links.set((newer, place), 6));
        assert_eq!((first, links.follow(next)), (newer, (older, 0)));
    }
}
