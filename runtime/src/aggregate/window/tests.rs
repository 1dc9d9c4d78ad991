use super::*;
use crate::aggregate::{Aggregate, First, Max, Sum};
use std::collections::BTreeSet;

#[derive(Default)]
struct All<K> {
    count: Counted<K>,
    sum: Stacks<K, Sum<u64>>,
    total: Totals<K, [u64; 2]>,
    max: Stacks<K, Max<u64>>,
    first: Stacks<K, First<String>>,
    values: Values<K, u64>,
    distinct: DistinctValues<K, u64>,
    distinct_texts: DistinctValues<K, String>,
}

impl<K: Copy + Default> All<K> {
    /// Slides every window, and holds it against the entries that it should then have.
    fn check(
        &mut self,
        extent: impl Extent<Stamp = K>,
        fits: bool,
        value: Option<u64>,
        entries: &[(u64, Option<u64>)],
    ) {
        let (text, value) = (value.map(|value| value.to_string()), value.as_ref());
        let values: Vec<u64> = entries.iter().filter_map(|entry| entry.1).collect();
        assert_eq!(self.count.slide(extent, fits), entries.len());
        assert_eq!(self.sum.slide(extent, fits, value).total(), Some(values.iter().sum()));
        assert_eq!(self.total.slide(extent, fits, value), (values.iter().sum(), false));
        assert_eq!(self.max.slide(extent, fits, value).0, values.iter().copied().max());
        assert_eq!(self.first.slide(extent, fits, text.as_deref()).0, values.first().map(u64::to_string));
        assert_eq!(self.values.slide(extent, fits, value), values);
        let distinct = values.iter().collect::<BTreeSet<_>>().len();
        assert_eq!(self.distinct.slide(extent, fits, value), distinct);
        assert_eq!(self.distinct_texts.slide(extent, fits, text.as_deref()), distinct);
    }
}

#[test]
fn every_window_agrees_with_a_list_through_bursts_pauses_and_changes_of_length() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let (mut timed, mut counted, mut latest) = (All::default(), All::default(), LatestTotals::default());
        let (mut by_time, mut by_count, mut now) = (Vec::new(), Vec::new(), 0);
        for _ in 0..6 {
            let [length, pace, domain] =
                [[1, 3, 20, 150], [1, 2, 6, 400], [2, 9, 100, 10_000]].map(|of| of[random.usize(..4)]);
            for _ in 0..random.usize(..250) {
                now += random.u64(..pace);
                let (fits, value) = (random.u8(..5) > 0, (random.u8(..7) > 0).then(|| random.u64(..domain)));
                by_time.extend(fits.then_some((now, value)));
                by_time.retain(|(time, _)| now - time <= length);
                timed.check(Since::new(length, now), fits, value, &by_time);
                by_count.extend(fits.then_some((now, value)));
                by_count.drain(..by_count.len().saturating_sub(length as usize));
                counted.check(Latest::new(length), fits, value, &by_count);
                let sum = by_count.iter().filter_map(|entry| entry.1).sum();
                assert_eq!(latest.slide(Latest::new(length), fits, value.as_ref()), (sum, false));
            }
        }
    }
}

#[test]
fn a_float_that_has_left_leaves_no_trace() {
    let mut window = Stacks::<(), Sum<f64>>::default();
    let sums =
        [1e300, f64::NAN, f64::INFINITY, 0.25, 0.5, 1.0].map(|x| window.slide(Latest::new(2), true, Some(&x)).value());
    assert_eq!(sums[4..], [Some(0.75), Some(1.5)]);
}

#[test]
fn memory_shrinks_after_a_burst() {
    let (mut sum, mut values) = (Stacks::<u64, Sum<u64>>::default(), Values::default());
    for (value, now) in (0..10_000_u64).map(|value| (value, 0_u64)).chain([(0, 11), (0, 12)]) {
        sum.slide(Since::new(10, now), true, Some(&value));
        values.slide(Since::new(10, now), true, Some(&value));
    }
    let capacities = [sum.ring.capacity(), values.ring.capacity(), values.capacity()];
    assert!(capacities.iter().all(|&capacity| capacity < 300), "{capacities:?}");
}
