//! Runs that never move, on doubly linked chains that hang from the buckets of one hash table.

use crate::keyed::KeyHash;

/// An index into [`Slab`]. The cell at zero has no run: it stands for none.
pub type CellId = u32;

/// Marks the link before a chain's first as a bucket.
const BUCKET: u32 = 1 << 31;
/// Up to this many buckets stay in the nearest cache, so there are enough that hashes seldom collide.
const CACHED_BUCKETS: usize = 4096;

/// Links are numbered through all cells, so zero is none.
#[derive(Clone, Copy, Default)]
struct Link {
    next: u32,
    before: u32,
}

#[derive(Clone)]
pub struct Cell<R, const LINKS: usize> {
    /// In a free cell, the first leads to the next free cell.
    links: [Link; LINKS],
    /// Rises with each run that is added, and is zero in a free cell.
    pub serial: u64,
    pub run: R,
}

#[derive(Clone)]
pub struct Slab<R, const LINKS: usize> {
    cells: Vec<Cell<R, LINKS>>,
    /// A power of two.
    buckets: Vec<u32>,
    free: CellId,
    len: u32,
    serial: u64,
}

/// A slab's chains. Unlike the slab's own, these slices need not be read again after each write.
pub struct Links<'s, R, const LINKS: usize> {
    cells: &'s mut [Cell<R, LINKS>],
    buckets: &'s mut [u32],
}

impl<R: Default, const LINKS: usize> Default for Slab<R, LINKS> {
    fn default() -> Self {
        Self { cells: vec![Self::empty_cell()], buckets: vec![0], free: 0, len: 0, serial: 0 }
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
        Cell { links: [Link::default(); LINKS], serial: 0, run: R::default() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// The cells that have a run, in no order.
    pub fn ids(&self) -> impl Iterator<Item = CellId> {
        (0..).zip(&self.cells).filter(|(_, cell)| cell.serial != 0).map(|(id, _)| id)
    }

    /// Adds a run, which is on no chain yet.
    #[inline(always)]
    pub fn insert(&mut self, run: R) -> CellId {
        if self.free == 0 {
            self.grow();
        }
        let id = self.free;
        let cell = &mut self.cells[id as usize];
        (self.free, self.len, self.serial) = (cell.links[0].next, self.len + 1, self.serial + 1);
        *cell = Cell { links: [Link::default(); LINKS], serial: self.serial, run };
        id
    }

    #[inline(never)]
    fn grow(&mut self) {
        assert!((self.cells.len() + 1) * LINKS < BUCKET as usize, "a partition has too many runs to number");
        self.free = self.cells.len() as CellId;
        self.cells.push(Self::empty_cell());
    }

    /// Frees a cell that is on no chain.
    #[inline(always)]
    pub fn remove(&mut self, id: CellId) {
        let cell = &mut self.cells[id as usize];
        if std::mem::needs_drop::<R>() {
            cell.run = R::default();
        }
        (cell.serial, cell.links[0].next) = (0, self.free);
        (self.free, self.len) = (id, self.len - 1);
    }

    #[inline(always)]
    pub fn links(&mut self) -> Links<'_, R, LINKS> {
        Links { cells: &mut self.cells, buckets: &mut self.buckets }
    }

    fn buckets_for(runs: usize) -> usize {
        let links = runs * LINKS;
        (32 * links).min(CACHED_BUCKETS).max(4 * links).next_power_of_two().min(BUCKET as usize)
    }

    /// Whether it has too few buckets for its runs, or far more room than they need.
    pub fn is_ill_sized(&self) -> bool {
        Self::buckets_for(self.len() / 2) > self.buckets.len() || self.cells.len() > 8 * self.len() + 64
    }

    /// Closes the gaps, which renumbers the cells, and empties every chain.
    pub fn resize(&mut self) {
        let mut is_first = true;
        self.cells.retain_mut(|cell| {
            cell.links = [Link::default(); LINKS];
            std::mem::take(&mut is_first) || cell.serial != 0
        });
        self.cells.shrink_to(4 * self.cells.len());
        (self.buckets, self.free) = (vec![0; Self::buckets_for(self.len())], 0);
    }
}

impl<R, const LINKS: usize> Links<'_, R, LINKS> {
    #[inline(always)]
    pub fn reborrow(&mut self) -> Links<'_, R, LINKS> {
        Links { cells: self.cells, buckets: self.buckets }
    }

    #[inline(always)]
    pub fn run(&mut self, id: CellId) -> &mut R {
        &mut self.cells[id as usize].run
    }

    #[inline(always)]
    fn link(&mut self, link: u32) -> &mut Link {
        &mut self.cells[link as usize / LINKS].links[link as usize % LINKS]
    }

    #[inline(always)]
    fn bucket(&self, hash: KeyHash) -> usize {
        hash as usize & self.buckets.len().checked_sub(1).expect("there is a bucket")
    }

    /// Puts one of a cell's links on the chain of a hash.
    #[inline(always)]
    pub fn add(&mut self, id: CellId, place: usize, hash: KeyHash) {
        let (own, bucket) = (id * LINKS as u32 + place as u32, self.bucket(hash));
        let next = std::mem::replace(&mut self.buckets[bucket], own);
        self.cells[id as usize].links[place] = Link { next, before: bucket as u32 | BUCKET };
        if next != 0 {
            self.link(next).before = own;
        }
    }

    /// Takes a cell off all its chains.
    #[inline(always)]
    pub fn remove(&mut self, id: CellId) {
        for place in 0..LINKS {
            let Link { next, before } = std::mem::take(&mut self.cells[id as usize].links[place]);
            if next != 0 {
                self.link(next).before = before;
            }
            if before & BUCKET != 0 {
                self.buckets[(before & !BUCKET) as usize] = next;
            } else if before != 0 {
                self.link(before).next = next;
            }
        }
    }

    /// The first link of a hash's chain, or zero. Other hashes may share the chain.
    #[inline(always)]
    pub fn first(&self, hash: KeyHash) -> u32 {
        self.buckets[self.bucket(hash)]
    }

    /// A link's cell, and the next link.
    #[inline(always)]
    pub fn follow(&mut self, link: u32) -> (CellId, u32) {
        (link / LINKS as u32, self.link(link).next)
    }
}
