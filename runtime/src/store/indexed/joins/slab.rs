//! The memory of a join's cells and buckets, and how much of it there is.

use super::links::{BUCKET, Cell, CellId, Links, Usage};

/// More cells than fit into so many bytes are worth loading early.
const CACHED_BYTES: usize = 1 << 19;
/// Room for the starts of a block, which a join in stages adds before it ends any run.
const SPARE_CELLS: usize = 512;
/// At most so many cells are added beyond those that are needed.
const GROWTH: usize = 64;

#[derive(Clone)]
pub struct Slab<R, const LINKS: usize> {
    cells: Vec<Cell<R, LINKS>>,
    /// A power of two.
    buckets: Vec<u32>,
    /// A place for each cell but the first. Those from `len` on name the free ones.
    free: Vec<CellId>,
    usage: Usage,
}

impl<R: Default, const LINKS: usize> Default for Slab<R, LINKS> {
    fn default() -> Self {
        Self { cells: vec![Cell::default()], buckets: vec![0], free: Vec::new(), usage: Usage::default() }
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
        self.cells.resize_with(runs + 1, Cell::default);
    }

    #[inline(always)]
    pub fn links(&mut self) -> Links<'_, R, LINKS> {
        // This spares each use of a bucket its own check.
        assert!(!self.buckets.is_empty());
        Links { cells: &mut self.cells, buckets: &mut self.buckets, free: &mut self.free, usage: &mut self.usage }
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

#[cfg(test)]
mod tests {
    use super::Slab;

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
