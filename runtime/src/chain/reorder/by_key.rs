//! A queue for each key, in front of an operator whose keys each have a clock.

use super::TieOrder;
use super::queue::{Call, Queue};
use crate::chain::relay::TickOf;
use crate::keyed::{Deadlines, Slot, Table};
use crate::time::{Tick, Time};
use crate::{Error, Operator, Sink};

#[derive(Clone)]
pub(super) struct KeyQueues<T: Time, E> {
    /// An event stands for its key.
    table: Table<E, KeyQueue<T, E>>,
    /// When to look at each queue, if `advance_to` gets there. An entry counts only if the queue's `due` agrees.
    due: Deadlines<T::Tick, (Slot, u64)>,
    /// How many entries there have been.
    entries: u64,
    /// The latest time of any key.
    pub newest: T::Tick,
}

#[derive(Clone)]
struct KeyQueue<T: Time, E> {
    queue: Queue<T, E>,
    /// The tick and the number of its entry, which together give the order of the keys.
    due: Option<(T::Tick, u64)>,
}

impl<T: Time, E> Default for KeyQueues<T, E> {
    fn default() -> Self {
        Self { table: Table::default(), due: Deadlines::default(), entries: 0, newest: Tick::ZERO }
    }
}

impl<T: Time, E: Clone> KeyQueues<T, E> {
    /// No later than the first tick that is held.
    pub fn first(&self) -> Option<T::Tick> {
        (!self.due.is_empty()).then(|| self.due.first())
    }

    /// Has `take` give an event to its key's queue. `shared` is the time that `advance_to` has reached.
    pub fn with_queue<O, Ties, S>(
        &mut self,
        call: &mut Call<'_, O, E, Ties, S>,
        (event, tick): (&E, T::Tick),
        shared: Option<T>,
        take: impl FnOnce(&mut Call<'_, O, E, Ties, S>, &mut Queue<T, E>) -> Result<(), Error>,
    ) -> Result<(), Error>
    where
        O: for<'a> Operator<Input<'a> = E, Time = T>,
        Ties: TieOrder<E>,
        S: Sink<O::Output>,
    {
        let hash = self.table.hash(|hasher| call.inner.hash_clock(event, hasher));
        let slot = self.table.find(hash, |other| call.inner.shares_clock(event, other));
        let new = || KeyQueue { queue: Queue::default(), due: None };
        let slot = slot.unwrap_or_else(|| self.table.insert(hash, event.clone(), new()));
        let queue = &mut self.table[slot].value.queue;
        if let Some(shared) = shared {
            call.move_clock(queue, shared.to_tick());
            call.catch_up(queue);
        }
        // The other keys bear out one that comes back after a long time.
        let reach = call.settings.limit.ticks();
        if queue.clock.now().is_some() && tick.minus(queue.clock.latest()) > reach && tick <= self.newest.plus(reach) {
            call.move_clock(queue, tick);
        }
        let result = take(call, queue);
        self.newest = self.newest.max(queue.clock.latest());
        self.schedule(call, slot);
        result
    }

    fn schedule<O, Ties, S>(&mut self, call: &Call<'_, O, E, Ties, S>, slot: Slot)
    where
        O: for<'a> Operator<Input<'a> = E, Time = T>,
        Ties: TieOrder<E>,
        S: Sink<O::Output>,
    {
        let KeyQueue { queue, due } = &mut self.table[slot].value;
        let doubted = || queue.doubted.front().map(|event| call.tick_of(event));
        let first = queue.held.first().or_else(doubted).unwrap_or(queue.clock.latest());
        if due.is_none_or(|due| first < due.0) {
            self.enter(slot, first);
        }
    }

    fn enter(&mut self, slot: Slot, tick: T::Tick) {
        self.entries += 1;
        self.table[slot].value.due = Some((tick, self.entries));
        self.due.push(tick, (slot, self.entries));
    }

    /// Each key's slot and tick, in the order in which they are due.
    fn slots_in_order(&self) -> Vec<(Slot, T::Tick)> {
        let mut slots: Vec<_> =
            self.table.occupied().filter_map(|slot| Some((self.table[slot].value.due?, slot))).collect();
        slots.sort_unstable();
        slots.into_iter().map(|((tick, _), slot)| (slot, tick)).collect()
    }

    /// The same with an event of the key, and its queue.
    #[cfg(feature = "serde")]
    pub fn in_order(&self) -> Vec<(&E, T::Tick, &Queue<T, E>)> {
        let entry = |(slot, tick): (Slot, _)| (&self.table[slot].key, tick, &self.table[slot].value.queue);
        self.slots_in_order().into_iter().map(entry).collect()
    }

    /// Adds a saved queue. Returns false if its key has one.
    #[cfg(feature = "serde")]
    pub fn restore<O>(&mut self, inner: &O, event: E, queue: Queue<T, E>, due: T::Tick) -> bool
    where
        O: for<'a> Operator<Input<'a> = E>,
    {
        let hash = self.table.hash(|hasher| inner.hash_clock(&event, hasher));
        let is_new = self.table.find(hash, |other| inner.shares_clock(&event, other)).is_none();
        let slot = self.table.insert(hash, event, KeyQueue { queue, due: None });
        self.enter(slot, due);
        is_new
    }

    /// Releases every key's events up to and including `until`, in time order, and forgets the keys that this empties.
    pub fn release_until<O, Ties, S>(&mut self, call: &mut Call<'_, O, E, Ties, S>, until: TickOf<O>)
    where
        O: for<'a> Operator<Input<'a> = E, Time = T>,
        Ties: TieOrder<E>,
        S: Sink<O::Output>,
    {
        while self.due.first() <= until
            && let Some((tick, (slot, entry))) = self.due.pop()
        {
            let KeyQueue { queue, due } = &mut self.table[slot].value;
            if due.take_if(|due| due.1 == entry).is_none() {
                continue;
            }
            call.release_until(queue, tick);
            if queue.held.is_empty() && queue.doubted.front().is_some_and(|event| call.tick_of(event) <= tick) {
                call.move_clock(queue, tick);
                call.settle_doubts(queue, true);
            }
            if queue.held.is_empty() && queue.doubted.is_empty() && queue.clock.latest() <= until {
                *queue = Queue::default();
                self.table.remove(slot);
            } else {
                self.schedule(call, slot);
            }
        }
        if self.table.slots() > 8 * self.table.len() + 1024 {
            self.table.compact(|_, _| true);
            self.due = Deadlines::default();
            self.slots_in_order().into_iter().for_each(|(slot, tick)| self.enter(slot, tick));
        }
    }

    /// Releases everything, and forgets every key.
    pub fn release_all<O, Ties, S>(&mut self, call: &mut Call<'_, O, E, Ties, S>)
    where
        O: for<'a> Operator<Input<'a> = E, Time = T>,
        Ties: TieOrder<E>,
        S: Sink<O::Output>,
    {
        for (slot, _) in self.slots_in_order() {
            call.settle_doubts(&mut self.table[slot].value.queue, true);
            self.schedule(call, slot);
        }
        self.release_until(call, Tick::MAX);
        *self = Self { newest: self.newest, ..Self::default() };
    }
}
