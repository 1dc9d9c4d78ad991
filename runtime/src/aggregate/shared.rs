//! A `Collect` whose values may be shared with other runs, so that a run takes a stretch of a repeat in O(1).

use super::{Aggregate, Collect};
use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};

/// The values of `before`, then its own, then those of `after`.
struct Part<Owned> {
    before: Option<Arc<Self>>,
    /// Never changed. The lock only lets a matcher be `Send` whose values are not `Sync`.
    values: Mutex<Vec<Owned>>,
    after: Option<Arc<Self>>,
}

/// Parts nest as deep as a repeat is long, too deep for the stack.
impl<Owned> Drop for Part<Owned> {
    fn drop(&mut self) {
        let unshared = |part: &mut Self| [part.before.take(), part.after.take()].into_iter().flatten();
        let mut pending: Vec<Self> = unshared(self).filter_map(Arc::into_inner).collect();
        while let Some(mut part) = pending.pop() {
            pending.extend(unshared(&mut part).filter_map(Arc::into_inner));
        }
    }
}

/// Every value, in order.
#[derive(Clone)]
pub struct SharedCollect<Owned> {
    earlier: Option<Arc<Part<Owned>>>,
    /// How many of the earlier values it added itself.
    added: usize,
    pub(super) latest: Collect<Owned>,
}

impl<Owned> Default for SharedCollect<Owned> {
    fn default() -> Self {
        Self { earlier: None, added: 0, latest: Collect::default() }
    }
}

impl<Owned> SharedCollect<Owned> {
    /// The bytes of the values that it added itself, with the latest as the measure of the others.
    pub fn heap_bytes(&self, owned: impl Fn(&Owned) -> usize) -> usize {
        self.added * (size_of::<Owned>() + self.latest.0.last().map_or(0, &owned)) + self.latest.heap_bytes(owned)
    }
}

impl<Owned: Clone> SharedCollect<Owned> {
    /// Adds the values of one that has added few itself since it was last joined.
    pub fn join(&mut self, later: &Self) {
        if later.earlier.is_some() {
            let values = std::mem::take(&mut self.latest.0);
            self.added += values.len();
            let part = Part { before: self.earlier.take(), values: Mutex::new(values), after: later.earlier.clone() };
            self.earlier = Some(Arc::new(part));
        }
        self.latest.0.extend_from_slice(&later.latest.0);
    }

    /// Makes all its values cheap to join to others.
    pub fn share(&mut self) {
        if self.latest.0.len() > 1 {
            let last = self.latest.0.split_off(self.latest.0.len() - 1);
            let values = Mutex::new(std::mem::replace(&mut self.latest.0, last));
            self.earlier = Some(Arc::new(Part { before: self.earlier.take(), values, after: None }));
        }
    }

    /// The values in one vector, which is a copy if any are shared.
    #[inline]
    pub fn all(&self) -> Cow<'_, Vec<Owned>> {
        if self.earlier.is_none() { Cow::Borrowed(&self.latest.0) } else { Cow::Owned(self.gathered()) }
    }

    fn gathered(&self) -> Vec<Owned> {
        let (mut all, mut pending, mut next) = (Vec::new(), Vec::new(), self.earlier.as_deref());
        loop {
            pending.extend(std::iter::successors(next, |part| part.before.as_deref()));
            let Some(part) = pending.pop() else { break };
            all.extend_from_slice(&part.values.lock().unwrap_or_else(PoisonError::into_inner));
            next = part.after.as_deref();
        }
        all.extend_from_slice(&self.latest.0);
        all
    }
}

impl<T: ToOwned<Owned = Owned> + ?Sized, Owned: Clone> Aggregate<T> for SharedCollect<Owned> {
    type Output = Vec<Owned>;

    #[inline]
    fn add(&mut self, value: &T) {
        self.latest.add(value);
    }

    fn value(&self) -> Vec<Owned> {
        self.all().into_owned()
    }

    #[inline]
    fn reset(&mut self) {
        (self.earlier, self.added) = (None, 0);
        Aggregate::<T>::reset(&mut self.latest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_chain_of_joins_keeps_its_order_and_is_dropped_without_recursion() {
        let mut later = SharedCollect::default();
        for value in (0..200_000_u32).rev() {
            let mut summary = SharedCollect::default();
            summary.add(&value);
            summary.join(&later);
            summary.share();
            later = summary;
        }
        assert!(later.all().iter().copied().eq(0..200_000));
    }
}
