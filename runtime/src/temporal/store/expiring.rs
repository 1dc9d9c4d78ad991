//! A map of lifetimes that forgets the ended ones in sweeps, at a constant amortised cost.

use crate::Error;
use crate::temporal::Interval;
use crate::temporal::interval::instant_after;
use crate::time::{Clock, Tick, Time};
use foldhash::quality::RandomState;
use hashbrown::HashMap;
use std::hash::Hash;

/// The fewest events between two sweeps, so that a small map does not keep dropping and remaking its keys.
const MIN_SWEEP_INTERVAL: usize = 8192;

/// What one key remembers.
pub trait Lifetimes<Tk> {
    fn last_ticks(&self) -> impl Iterator<Item = Tk>;

    /// Forgets what ended before `now`, and tells whether anything is left.
    fn prune(&mut self, now: Tk) -> bool;
}

#[derive(Clone, Debug)]
pub struct Expiring<T: Time, K, S> {
    pub clock: Clock<T>,
    map: HashMap<K, S, RandomState>,
    /// Of the last sweep's survivors and the events since.
    census: Census<T::Tick>,
    sweep_at: usize,
}

#[derive(Clone, Debug, Default)]
struct Census<Tk> {
    total: usize,
    open: usize,
    /// The last tick of the lifetimes that are not open.
    horizon: Tk,
}

impl<Tk: Tick> Census<Tk> {
    #[inline(always)]
    fn count(&mut self, last: Tk) {
        self.total += 1;
        if last == Tk::MAX {
            self.open += 1;
        } else {
            self.horizon = self.horizon.max(last);
        }
    }

    /// The tick after which a sweep pays for itself with no more events: all that can end has, and that is a quarter.
    fn worthwhile_after(&self) -> Option<Tk> {
        (4 * self.open < 3 * self.total).then_some(self.horizon)
    }
}

impl<T: Time, K, S: Lifetimes<T::Tick>> Expiring<T, K, S> {
    pub fn new() -> Self {
        let (clock, map) = (Clock::new(T::UNIT), HashMap::default());
        Self { clock, map, census: Census::default(), sweep_at: MIN_SWEEP_INTERVAL }
    }

    pub fn len(&self) -> usize {
        self.map.values().map(|state| state.last_ticks().count()).sum()
    }

    pub fn floor(&self) -> Option<T> {
        self.clock.now()
    }

    pub fn next_deadline(&self) -> Option<T> {
        instant_after(self.census.worthwhile_after()?)
    }
}

impl<T: Time, K: Hash + Eq, S: Lifetimes<T::Tick>> Expiring<T, K, S> {
    /// Moves the clock to the event, and gives the map to store it in.
    #[inline(always)]
    pub fn arrive<P>(&mut self, event: &Interval<T, P>) -> Result<&mut HashMap<K, S, RandomState>, Error> {
        self.clock.check(event.first)?;
        self.clock.advance(event.first);
        if self.census.total >= self.sweep_at {
            self.sweep();
        }
        self.census.count(event.last);
        Ok(&mut self.map)
    }

    #[inline]
    pub fn advance<Unused>(&mut self, tick: T::Tick, _sink: &mut Unused) {
        self.clock.advance(tick);
        if self.census.worthwhile_after().is_some_and(|horizon| horizon < tick) {
            self.sweep();
        }
    }

    pub fn finish<Unused>(&mut self, _sink: &mut Unused) {
        *self = Self { clock: self.clock, ..Self::new() };
    }

    #[cold]
    fn sweep(&mut self) {
        let (now, keys_before) = (self.clock.tick(), self.map.len());
        self.map.retain(|_, state| state.prune(now));
        // A steady stream fills the table as far again, so only an idle one gives its room back.
        self.map.shrink_to(if self.census.total >= self.sweep_at { 2 * keys_before } else { 2 * self.map.len() + 8 });
        self.census = Census::default();
        self.map.values().flat_map(S::last_ticks).for_each(|last| self.census.count(last));
        self.sweep_at = 2 * self.census.total + MIN_SWEEP_INTERVAL;
    }
}
