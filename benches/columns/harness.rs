//! A history in columns, sorted by key and time, and the timing of a matcher on it beside its hand-written loop.

use std::hint::black_box;
use std::time::Instant;

pub type Columns<'a> = (&'a [u32], &'a [u64], &'a [u64], &'a [i32], &'a [u8]);
pub type Way = fn(Columns, &mut Tally);

/// The count and sum of the outputs.
#[derive(Debug, Default, PartialEq)]
pub struct Tally(u64, u64);

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, output: u64) {
        *self = Self(self.0 + 1, self.1.wrapping_add(black_box(output)));
    }
}

/// Each workload is a name, whether a predicate reads the run, the loop, and the matcher. A key has one row for each
/// millisecond, its price is a random walk, and `kind` is uniform in `0..8`.
pub fn run(rows: u64, rows_of_a_key: u64, workloads: &[(&str, bool, Way, Way)]) {
    let (mut random, mut walk) = (fastrand::Rng::with_seed(1), 10_000);
    let key: Vec<_> = (0..rows).map(|row| (row / rows_of_a_key) as u32).collect();
    let (seq, ts): (Vec<_>, Vec<_>) = (0..rows).map(|row| (row, row % rows_of_a_key)).unzip();
    let kind: Vec<_> = (0..rows).map(|_| random.u8(..8)).collect();
    let step = |_| {
        walk = i32::max(1, walk + random.i32(-10..=10));
        walk
    };
    let price: Vec<_> = (0..rows).map(step).collect();

    println!("{:48} {:>9} {:>8} {:>8} {:>12}", "ns for each row", "reads run", "matches", "by hand", "push_columns");
    let mut ratios = [Vec::new(), Vec::new()];
    for &(name, reads_run, by_hand, matcher) in workloads {
        let (mut best, mut tallies) = ([f64::MAX; 2], <[Tally; 2]>::default());
        for (index, way) in [by_hand, matcher].into_iter().enumerate().cycle().take(2 * 9) {
            tallies[index] = Tally::default();
            let begin = Instant::now();
            way(black_box((&key, &seq, &ts, &price, &kind)), &mut tallies[index]);
            best[index] = best[index].min(begin.elapsed().as_secs_f64() * 1e9 / rows as f64);
        }
        assert_eq!(tallies[0], tallies[1], "{name}: the results differ");
        let ([hand, ours], matches) = (best, tallies[0].0);
        println!("{name:48} {reads_run:>9} {matches:8} {hand:8.2} {ours:12.2} {:6.2}x", hand / ours);
        ratios[usize::from(reads_run)].push(hand / ours);
    }
    for (ratios, which) in ratios.iter().zip(["ignore", "read"]).filter(|(ratios, _)| !ratios.is_empty()) {
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        let worst = ratios.iter().copied().fold(f64::MAX, f64::min);
        println!("{} whose predicates {which} the run: geometric mean {mean:.2}x, worst {worst:.2}x", ratios.len());
    }
}
