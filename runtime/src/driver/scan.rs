//! A stretch, start by start instead of row by row.
//!
//! Each run that the partition has, and each start that the masks leave, is followed alone to its fate. The matches are then
//! put in the order in which they end, and rid of those that an earlier one discards. Only the rest, and the runs that stay
//! open, have their aggregates worked out. Nothing changes before the first report, so a scan that proves slow can give up.

use super::{Clocked, Core, Parts};
use crate::Sink;
use crate::kernel::{Batch, Context, Extent, Fate, Mask, RunOf, Scan, ScanProfile, Scanned, Settings, TickOf};
use crate::keyed::Slot;
use crate::processor::{Vectors, seldom};
use crate::store::{FEW_RUNS, Store};
use crate::time::Tick;

/// The most runs that go from one scan to the next. A run's *age* is its index among those, or this plus its first row.
const MAX_CARRIED: usize = 1024;
/// For how many events the store steps a matcher whose scan gave up.
const REST: u64 = 1 << 16;
/// The work that is cheaper than a step of the store, for each row; and what the first rows may borrow.
const WORK_OF_A_ROW: usize = 8;
const SPARE_WORK: usize = 2048;

#[derive(Clone, Copy, Default)]
struct Match<T> {
    /// The last row; or, where matches end in silences, the last instant.
    end: T,
    age: u16,
    /// It discards the ages before this.
    resume: u16,
}

/// The age of a run that stays open, and the bits by which it [merges](Fate::Waits).
type Waiting = (u16, u32);

pub(super) struct Scratch<K: Scanned> {
    masks: Vec<Mask>,
    /// Only the first `found` count. The next is written whether or not there is a match.
    matches: Vec<Match<TickOf<K>>>,
    found: usize,
    open: Vec<Waiting>,
}

impl<K: Scanned> Scratch<K> {
    pub fn new() -> Self {
        Self { masks: vec![Mask::EMPTY; profile::<K>().masks], matches: Vec::new(), found: 0, open: Vec::new() }
    }
}

#[inline(always)]
fn profile<K: Scanned>() -> ScanProfile {
    K::SCAN.expect("the caller has checked")
}

/// The store must see what many runs own grow, to hold that to its limit.
const fn most_carried<K: Scanned>() -> usize {
    if K::OWNS_HEAP { FEW_RUNS } else { MAX_CARRIED }
}

/// The one copy of `follow` for the few runs that cross the edge of a scan.
#[inline(never)]
fn follow_slowly<K: Scanned>(
    scan: &Scan<'_, K, impl Batch<K>>,
    (masks, carried): (&[Mask], &[RunOf<K>]),
    age: usize,
    extent: Extent,
    work: &mut usize,
) -> (RunOf<K>, Fate<TickOf<K>>) {
    let mut run = carried.get(age).cloned().unwrap_or_default();
    let fate = K::follow(scan, masks, &mut run, age.saturating_sub(MAX_CARRIED), extent, work);
    (run, fate)
}

/// Notes a run's fate. `old_resume` gives the first age that it spares, if it took its last event before the scan.
#[inline(always)]
fn note<K: Scanned>(
    scan: &Scan<'_, K, impl Batch<K>>,
    (matches, found, open): (&mut [Match<TickOf<K>>], &mut usize, &mut Vec<Waiting>),
    (age, run, fate): (usize, &RunOf<K>, Fate<TickOf<K>>),
    old_resume: impl FnOnce() -> usize,
) {
    let last_instant = K::run_end(&scan.settings.spans, &run.rest);
    let (end, is_match, resume) = match fate {
        Fate::Dies => return,
        Fate::Waits { merges } => {
            seldom();
            return open.extend((last_instant >= scan.tick(scan.rows)).then_some((age as u16, merges)));
        }
        Fate::Completes(row) => (Tick::narrow(row as u128), last_instant >= scan.tick(row), MAX_CARRIED + row + 1),
        Fate::FallsSilent { from, until, is_kept } => {
            (until, is_kept & (last_instant >= until), if from == 0 { old_resume() } else { MAX_CARRIED + from })
        }
    };
    matches[*found] = Match { end, age: age as u16, resume: resume as u16 };
    *found += usize::from(is_match);
}

impl<K: Scanned> Scratch<K> {
    /// Finds the matches to report, in order, and the runs that stay open. Returns false if it gives up.
    #[inline(never)]
    fn search(&mut self, scan: &Scan<'_, K, impl Batch<K>>, carried: &[RunOf<K>], may_give_up: bool) -> bool {
        let Self { masks, matches, open, .. } = self;
        let (mut found, mut work) = (0, 0);
        matches.resize(matches.len().max(carried.len() + scan.rows + 1), Match::default());
        open.clear();
        scan.vectors.run(
            #[inline(always)]
            || K::mark(&scan.for_tests(), &mut masks[..profile::<K>().masks]),
        );
        for age in 0..carried.len() {
            let (run, fate) = follow_slowly(scan, (masks, carried), age, Extent::Fate, &mut work);
            let is_discarded = |other: &RunOf<K>| K::start(&other.rest) < K::fence(&run);
            note(scan, (matches, &mut found, open), (age, &run, fate), || carried.partition_point(is_discarded));
        }
        let spare = if may_give_up { SPARE_WORK } else { usize::MAX / 2 };
        let (masks, matches) = (&masks[..], &mut matches[..]);
        let followed = scan.vectors.run(
            #[inline(always)]
            move || {
                let (scan, masks, mut found, mut work) =
                    (&scan.trimmed().for_tests(), &masks[..profile::<K>().masks], found, work);
                for word in 0..scan.words() {
                    // The next scan's rows load while this one has no use for memory.
                    scan.events.prefetch_rows::<64>(scan.rows + 64 * word, profile::<K>().dense);
                    let mut starts = masks[0].word(word);
                    while starts != 0 {
                        let (row, mut run) = (64 * word + starts.trailing_zeros() as usize, RunOf::<K>::default());
                        starts &= starts - 1;
                        scan.events.prefetch_rows::<1>(row, profile::<K>().sparse);
                        let fate = K::follow(scan, masks, &mut run, row, Extent::Fate, &mut work);
                        note(scan, (matches, &mut found, open), (MAX_CARRIED + row, &run, fate), || MAX_CARRIED);
                    }
                    if work > spare + WORK_OF_A_ROW * 64 * word {
                        return None;
                    }
                }
                Some((found, work))
            },
        );
        let Some((found, work)) = followed else { return false };
        self.found = found;
        self.discard();
        !may_give_up
            || self.open.len() <= most_carried::<K>()
                && work + self.work_ahead(scan.rows) <= spare + WORK_OF_A_ROW * scan.rows
    }

    /// Puts the matches in order, and drops what they discard and what merges.
    fn discard(&mut self) {
        let (matches, mut resume) = (&mut self.matches[..self.found], 0);
        if !matches.is_sorted_by_key(|it| it.end) {
            matches.sort_by_key(|it| it.end);
        }
        if profile::<K>().discards {
            let mut kept = 0;
            for index in 0..matches.len() {
                let next = matches[index];
                let is_kept = next.age >= resume;
                matches[kept] = next;
                kept += usize::from(is_kept);
                resume = std::hint::select_unpredictable(is_kept, next.resume, resume);
            }
            self.found = kept;
        }
        let mut seen = 0;
        self.open.retain(|&(age, merges)| {
            let is_needed = age >= resume && seen & merges == 0;
            seen |= if is_needed { merges } else { 0 };
            is_needed
        });
    }

    /// The rows that the matches and the open runs have yet to take one by one, at most.
    fn work_ahead(&self, rows: usize) -> usize {
        let length = |age: u16, end: usize| end.saturating_sub(usize::from(age).max(MAX_CARRIED));
        let matches = self.matches[..self.found].iter().filter(|_| profile::<K>().updates);
        let matches = matches.map(|it| length(it.age, it.resume.into()));
        let open = self.open.iter().map(|&(age, _)| length(age, MAX_CARRIED + rows));
        if profile::<K>().repeats { matches.chain(open).sum() } else { 0 }
    }

    #[inline(never)]
    fn open_runs(&self, scan: &Scan<'_, K, impl Batch<K>>, carried: &[RunOf<K>]) -> Vec<RunOf<K>> {
        let whole =
            |&(age, _): &Waiting| follow_slowly(scan, (&self.masks, carried), age.into(), Extent::Whole, &mut 0).0;
        self.open.iter().map(whole).collect()
    }

    /// Reports the matches from `*reported` on. If one leaves an error or makes the sink ask to stop, and the scan should
    /// have ended sooner for that, it returns after how many rows.
    #[inline(always)]
    fn report<B: Batch<K>>(
        &self,
        scan: &Scan<'_, K, B>,
        carried: &[RunOf<K>],
        (cx, memory): (&mut Context<'_, K>, &mut K::Memory),
        reported: &mut usize,
    ) -> Option<usize> {
        let (scan, masks) = (&scan.trimmed(), &self.masks[..profile::<K>().masks]);
        let extent = if profile::<K>().updates { Extent::Whole } else { Extent::Start };
        for (index, &Match { end, age, .. }) in self.matches[..self.found].iter().enumerate().skip(*reported) {
            let mut run = RunOf::<K>::default();
            match usize::from(age).checked_sub(MAX_CARRIED) {
                Some(row) => _ = K::follow(scan, masks, &mut run, row, extent, &mut 0),
                None => run = follow_slowly(&scan.copied(), (masks, carried), age.into(), Extent::Whole, &mut 0).0,
            }
            let row = end.into() as usize;
            if K::PROFILE.has_deadlines {
                cx.tick = end;
                K::emit(cx, memory, None, &run);
            } else {
                scan.recall(&scan.events, row, memory);
                scan.with_now(
                    row,
                    #[inline(always)]
                    |now| {
                        cx.tick = now.tick;
                        K::emit(cx, memory, Some(&now.event), &run);
                    },
                );
            }
            if cx.errors.is_some() || cx.sink.wants_stop() {
                seldom();
                // The row that passes a deadline is taken too.
                let is_last =
                    |&last: &usize| if K::PROFILE.has_deadlines { scan.tick(last) > end } else { last == row };
                if let Some(last) = (0..scan.rows - 1).find(is_last) {
                    *reported = index + 1;
                    return Some(last + 1);
                }
            }
        }
        None
    }
}

impl<K: Clocked> Core<K> {
    /// Takes so many rows, which lie in `events` as in a [`Scan`], and returns how many. It leaves the clock, the
    /// position and the deadlines to the caller. If it gives up, nothing has changed.
    #[inline(never)]
    pub(super) fn scan<B: Batch<K>>(
        &mut self,
        settings: &Settings<K>,
        slot: Slot,
        (events, rows): (B, usize),
        vectors: Vectors,
        scratch: &mut Scratch<K>,
        sink: &mut impl Sink<K::Output>,
    ) -> Option<usize> {
        let first = self.state.position + 1;
        let runs = self.state.store.len(slot, &self.state.table[slot].value.head);
        // A scan counts nothing against the limits. Each row starts at most one run, and it builds few at a time.
        let is_within_limits = runs + rows <= settings.max_runs && !(K::OWNS_HEAP && settings.max_bytes < K::MAX_BYTES);
        let taken = if runs <= most_carried::<K>() && is_within_limits {
            vectors.run(
                #[inline(always)]
                || {
                    let Parts { mut cx, store, partition } = self.parts(settings, slot, Tick::ZERO, sink);
                    let mut scan = Scan { settings, key: cx.key, events, rows, first, offset: cx.offset, vectors };
                    let (carried, memory) = (store.export(slot, &partition.head), &mut partition.memory);
                    let (count, mut reported) = (K::event_count(memory).copied(), 0);
                    scratch.search(&scan.copied(), &carried, true).then_some(())?;
                    while let Some(rows) = scratch.report(&scan, &carried, (&mut cx, memory), &mut reported) {
                        scan.rows = rows;
                        scratch.search(&scan.copied(), &carried, false);
                    }
                    scan.recall(&events, scan.rows, memory);
                    K::event_count(memory).into_iter().zip(count).for_each(|(new, old)| *new = old + scan.rows as u64);
                    let open = scratch.open_runs(&scan.copied(), &carried);
                    store.open(settings, slot, &mut partition.head);
                    store.import(settings, slot, &mut partition.head, open);
                    Some(scan.rows)
                },
            )
        } else {
            None
        };
        if taken.is_none() {
            self.upkeep.scan_from = first + REST;
        }
        taken
    }
}
