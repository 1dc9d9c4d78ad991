//! The order of events that have the same time.

/// How a [`Reorder`](super::Reorder) orders events of equal time: [`ByArrival`] or [`ByKey`].
pub trait TieOrder<E> {
    #[doc(hidden)]
    const SORTS: bool;

    #[doc(hidden)]
    fn sort(&self, ties: &mut [E]);
}

/// Equal times keep their order of arrival.
#[derive(Clone, Copy, Debug)]
pub struct ByArrival;

impl<E> TieOrder<E> for ByArrival {
    const SORTS: bool = false;

    fn sort(&self, _: &mut [E]) {}
}

/// Equal times go by a key. See [`Reorder::ties_by`](super::Reorder::ties_by).
#[derive(Clone, Copy, Debug)]
pub struct ByKey<F>(pub(super) F);

impl<E, K: Ord, F: Fn(&E) -> K> TieOrder<E> for ByKey<F> {
    const SORTS: bool = true;

    fn sort(&self, ties: &mut [E]) {
        ties.sort_by_key(&self.0);
    }
}
