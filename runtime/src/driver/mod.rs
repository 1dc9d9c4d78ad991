//! Runs a kernel: the clock, the partitions, deadlines and limits. It knows no clause of the language.

mod batch;
mod bytes;
mod census;
mod deadlines;
mod event;
mod feed;
mod hand;
mod inspect;
mod live_keys;
mod operator;
mod own_clock;
mod params;
mod partitions;
mod picks;
mod preload;
mod scan;
#[cfg(feature = "serde")]
mod snapshot;
mod step;
mod stretch;
mod upkeep;

pub use inspect::Forced;
pub use own_clock::{Clocked, OwnClock};
#[cfg(feature = "serde")]
pub use snapshot::Loaded;

use crate::kernel::{Context, Due, Errors, Settings, TickOf};
use crate::keyed::{Deadlines, Slot, Table};
use crate::processor::Vectors;
use crate::store::{HeadOf, MANY_RUNS, MAX_WIDTH, Store};
use crate::time::{ClockState, JumpLimit, Span, Tick};
use crate::{Sink, kernel::Kernel};
use census::Census;
use upkeep::Upkeep;

/// The default limits on a partition's runs.
const MAX_FORKING_RUNS: usize = 100_000;
const MAX_RUNS: usize = 10_000_000;

/// A running matcher.
pub struct Driver<K: Clocked> {
    /// Apart from the rest, since each event borrows the params while that changes.
    settings: Settings<K>,
    core: Core<K>,
    buffers: Buffers<K>,
}

/// What batches work in, each made when it is first needed. A short batch could not pay for that every time.
struct Buffers<K: Clocked> {
    picks: Option<Box<picks::Picks<K>>>,
    scratch: Option<Box<scan::Scratch<K>>>,
}

impl<K: Clocked> Buffers<K> {
    const NONE: Self = Self { picks: None, scratch: None };
}

struct Core<K: Clocked> {
    state: State<K>,
    jump_limit: JumpLimit<K::Time>,
    /// Every instant at which a partition has work, and some at which it no longer has. The runs tell them all.
    deadlines: Deadlines<TickOf<K>, Due>,
    upkeep: Upkeep<TickOf<K>>,
    census: Option<Box<Census<TickOf<K>>>>,
    errors: Errors,
}

/// All that the outputs to come depend on, besides the settings.
struct State<K: Clocked> {
    /// Where partitions have their own clocks, only `advance_to` moves this one.
    clock: ClockState<K::Time>,
    /// The latest time of any partition's own clock.
    newest: TickOf<K>,
    /// How many events there have been.
    position: u64,
    table: Table<K::Key, Partition<K>>,
    store: K::Store,
}

struct Partition<K: Clocked> {
    digests: K::Digests,
    head: HeadOf<K>,
    memory: K::Memory,
    windows: K::Windows,
    clock: K::OwnClock,
}

/// What one partition's work needs, each part borrowed by itself.
struct Parts<'p, K: Clocked> {
    cx: Context<'p, K>,
    store: &'p mut K::Store,
    partition: &'p mut Partition<K>,
}

fn longest_span<K: Kernel>(settings: &Settings<K>) -> Option<TickOf<K>> {
    settings.spans.as_ref().iter().copied().max()
}

impl<K: Clocked> Driver<K> {
    pub fn new(params: K::Params) -> Self {
        let max_runs = if K::PROFILE.forks { MAX_FORKING_RUNS } else { MAX_RUNS };
        let vectors = Vectors::detect();
        let settings = Settings {
            spans: K::spans(&params),
            params,
            max_runs,
            max_bytes: K::MAX_BYTES,
            max_partitions: usize::MAX,
            is_list_only: Core::<K>::USES_VECTORS && vectors.is_none(),
            vectors,
            many_runs: MANY_RUNS,
            revision: 0,
        };
        let core = Core::new(JumpLimit::new(K::PROFILE.unit, longest_span(&settings).unwrap_or(Tick::ZERO)));
        Self { settings, core, buffers: Buffers::NONE }
    }

    pub fn set_max_runs(&mut self, limit: usize) {
        self.settings.max_runs = limit;
        // An automaton whose runs store nothing can have twice as many as lanes.
        self.settings.is_list_only =
            limit < 2 * MAX_WIDTH || Core::<K>::USES_VECTORS && self.settings.vectors.is_none();
        self.core.restore(&self.settings);
    }

    pub fn set_max_partitions(&mut self, limit: usize) {
        self.settings.max_partitions = limit;
    }

    #[track_caller]
    pub fn set_max_jump(&mut self, span: impl Span<K::Time>) {
        self.core.jump_limit.set(span);
        self.core.state.clock.forget_limit();
        let table = &mut self.core.state.table;
        for slot in 0..table.slots() {
            K::own_clock(&mut table[slot].value.clock).into_iter().for_each(|own| own.state.forget_limit());
        }
    }

    pub fn reserve(&mut self, keys: usize) {
        self.core.reserve(keys);
    }
}

impl<K: Clocked> Core<K> {
    /// Whether the store's usual step is compiled for [`Vectors`]. Without them, all partitions are lists.
    const USES_VECTORS: bool = matches!(<K::Store as Store<K>>::PLAN, crate::Plan::Lanes);

    fn new(jump_limit: JumpLimit<K::Time>) -> Self {
        let (clock, table, store, deadlines, upkeep, errors) = Default::default();
        let state = State { clock, newest: Tick::ZERO, position: 0, table, store };
        Self { state, jump_limit, deadlines, upkeep, census: None, errors }
    }

    fn reserve(&mut self, keys: usize) {
        let State { table, store, .. } = &mut self.state;
        table.reserve(keys);
        store.resize(table.slots(), keys);
        if K::PROFILE.has_deadlines {
            self.deadlines.reserve(keys);
        }
    }

    /// `tick` is in the working ticks of the partition's clock.
    #[inline(always)]
    fn parts<'p>(
        &'p mut self,
        settings: &'p Settings<K>,
        slot: Slot,
        tick: TickOf<K>,
        sink: &'p mut dyn Sink<K::Output>,
    ) -> Parts<'p, K> {
        let entry = &mut self.state.table[slot];
        let own = K::own_clock(&mut entry.value.clock).map(|own| own.state);
        let cx = Context {
            settings,
            key: &entry.key,
            tick,
            offset: K::PROFILE.unit.map_or(Tick::ZERO, |_| own.unwrap_or(self.state.clock).to_working(Tick::ZERO)),
            slot,
            deadlines: own.is_none().then_some(&mut self.deadlines),
            sink,
            errors: &mut self.errors,
        };
        Parts { cx, store: &mut self.state.store, partition: &mut entry.value }
    }
}

impl<K: Clocked> Default for Partition<K> {
    #[inline]
    fn default() -> Self {
        Self {
            digests: Default::default(),
            head: Default::default(),
            memory: Default::default(),
            windows: Default::default(),
            clock: Default::default(),
        }
    }
}

impl<K: Clocked> Clone for Partition<K> {
    fn clone(&self) -> Self {
        Self { head: self.head.clone(), memory: self.memory.clone(), windows: self.windows.clone(), ..*self }
    }
}

impl<K: Clocked<Params: Clone>> Clone for Driver<K> {
    fn clone(&self) -> Self {
        let Core { state, jump_limit, deadlines, upkeep, census, errors } = &self.core;
        let state = State { table: state.table.clone(), store: state.store.clone(), ..*state };
        let (deadlines, upkeep, errors) = (deadlines.clone(), upkeep.clone(), errors.clone());
        Self {
            settings: self.settings.clone(),
            buffers: Buffers::NONE,
            core: Core { state, jump_limit: *jump_limit, deadlines, upkeep, census: census.clone(), errors },
        }
    }
}
