//! The operator that collects a group's results by key.

use super::{Batch, ResourceGroup, RuleResult, Status};
use crate::keyed::{Deadlines, Slot, Table};
use crate::time::{Clock, JumpLimit, Span, Tick, Time};
use crate::{Error, Keyed, Operator, Sink};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// For how many timeouts, by default, a key that timed out is remembered.
const LATE_WINDOW_IN_TIMEOUTS: u128 = 10;

/// How many slots or deadlines are too few to be worth freeing.
const FEW: usize = 1024;

/// Collects results by key, and emits a key's [`Batch`] once it has a result from every rule of the group.
///
/// Every result leaves in exactly one batch. A result costs one look-up, and a step for each rule.
#[derive(Clone)]
pub struct ResourceBatch<T: Time, K, V> {
    pub(super) group: ResourceGroup,
    /// The group's rules as of `version`.
    rules: Vec<Arc<str>>,
    pub(super) version: u64,
    timeout: T::Tick,
    late_window: T::Tick,
    pub(super) clock: Clock<T>,
    pub(super) keys: Table<K, Open<T, V>>,
    /// The serial of the latest batch.
    pub(super) batches: u64,
    /// The slot and serial of each key that waits, by its last tick. Those of batches that are complete stay a while.
    timeouts: Deadlines<T::Tick, (Slot, u64)>,
    /// The same for each key that timed out.
    late_windows: Deadlines<T::Tick, (Slot, u64)>,
}

/// A batch that waits, or one that timed out and has given up its results.
#[derive(Clone)]
pub(super) struct Open<T: Time, V> {
    pub(super) serial: u64,
    pub(super) since: T,
    /// In working ticks.
    pub(super) last_tick: T::Tick,
    pub(super) results: Vec<(Arc<str>, V)>,
    pub(super) missing: Vec<Arc<str>>,
}

impl<T: Time, V> Open<T, V> {
    fn is_waiting(&self) -> bool {
        !self.results.is_empty()
    }

    fn take_batch<K>(&mut self, key: K) -> Batch<T, K, V> {
        let missing = self.missing.clone();
        let status = if missing.is_empty() { Status::Complete } else { Status::Partial { missing } };
        Batch { time: self.since, key, results: std::mem::take(&mut self.results), status }
    }
}

impl<T: Time, K: Hash + Eq + Clone, V> ResourceBatch<T, K, V> {
    /// Waits for 300 s from a key's first result. An integer time has no unit, and needs
    /// [`with_timeout`](Self::with_timeout) instead.
    pub fn new(group: &ResourceGroup) -> Self {
        const { assert!(T::UNIT.is_some(), "an integer time has no seconds; use `ResourceBatch::with_timeout`") };
        Self::with_timeout(group, DEFAULT_TIMEOUT)
    }

    /// Waits for `timeout` from a key's first result, its last instant included.
    ///
    /// # Panics
    /// If `timeout` is a `Duration` and the time is an integer.
    #[track_caller]
    pub fn with_timeout(group: &ResourceGroup, timeout: impl Span<T>) -> Self {
        let timeout = timeout.ticks(T::UNIT);
        Self {
            group: group.clone(),
            version: group.version(),
            rules: group.rules(),
            timeout,
            late_window: Tick::narrow(timeout.into().saturating_mul(LATE_WINDOW_IN_TIMEOUTS)),
            clock: Clock::with_limit(JumpLimit::new(T::UNIT, timeout)),
            keys: Table::default(),
            batches: 0,
            timeouts: Deadlines::default(),
            late_windows: Deadlines::default(),
        }
    }

    /// Remembers a key for `span` after it timed out, instead of ten timeouts. A straggler within that time is
    /// [`Status::Late`]; a later one begins a new batch.
    #[must_use]
    #[track_caller]
    pub fn with_late_window(mut self, span: impl Span<T>) -> Self {
        self.late_window = span.ticks(T::UNIT);
        self
    }

    /// Doubts a result that is more than `span` ahead of the clock, instead of 30 days or 100 timeouts.
    #[must_use]
    #[track_caller]
    pub fn with_max_jump(mut self, span: impl Span<T>) -> Self {
        self.clock.set_max_jump(span);
        self
    }

    /// How many keys it holds: those that wait, and those that timed out and are still remembered.
    pub fn held(&self) -> usize {
        self.keys.len()
    }

    fn has(&self, (slot, serial): (Slot, u64)) -> bool {
        self.keys.is_occupied(slot) && self.keys[slot].value.serial == serial
    }

    pub(super) fn slots_by_age(&self) -> Vec<Slot> {
        let mut slots: Vec<_> = self.keys.occupied().collect();
        slots.sort_unstable_by_key(|&slot| self.keys[slot].value.serial);
        slots
    }

    fn emit(&mut self, slot: Slot, sink: &mut impl Sink<Batch<T, K, V>>) {
        let entry = &mut self.keys[slot];
        sink.emit(entry.value.take_batch(entry.key.clone()));
    }

    fn emit_if_complete(&mut self, slot: Slot, sink: &mut impl Sink<Batch<T, K, V>>) {
        if self.keys[slot].value.missing.is_empty() {
            self.emit(slot, sink);
            self.keys.remove(slot);
        }
    }

    /// Follows the group's changes. A rule that left may have been the only one that some batches waited for.
    fn follow_group(&mut self, sink: &mut impl Sink<Batch<T, K, V>>) {
        let version = self.group.version();
        if version == self.version {
            return;
        }
        (self.version, self.rules) = (version, self.group.rules());
        for slot in self.slots_by_age() {
            let open = &mut self.keys[slot].value;
            if open.is_waiting() {
                open.missing.clone_from(&self.rules);
                open.missing.retain(|rule| open.results.iter().all(|(reported, _)| reported != rule));
                self.emit_if_complete(slot, sink);
            }
        }
    }

    /// Does what a move of the clock from the working tick `before` brings.
    fn catch_up(&mut self, before: T::Tick, sink: &mut impl Sink<Batch<T, K, V>>) {
        let clock = self.clock.state;
        sink.set_instant(clock.to_event(before).into());
        self.follow_group(sink);
        while let Some((last_tick, batch @ (slot, _))) = self.timeouts.pop_before(clock.working_now()) {
            if self.has(batch) {
                sink.set_instant(clock.to_event(last_tick).into());
                self.emit(slot, sink);
                self.keys[slot].value.last_tick = last_tick.plus(self.late_window);
                self.late_windows.push(last_tick.plus(self.late_window), batch);
            }
        }
        while let Some((_, batch)) = self.late_windows.pop_before(clock.working_now()) {
            if self.has(batch) {
                self.keys.remove(batch.0);
            }
        }
        sink.set_instant(clock.latest().into());
        self.tidy();
    }

    /// Leaves a live batch at the front of each queue, and gives back the room of a burst.
    fn tidy(&mut self) {
        while self.timeouts.peek().is_some_and(|(_, &batch)| !self.has(batch)) {
            self.timeouts.pop();
        }
        while self.late_windows.peek().is_some_and(|(_, &batch)| !self.has(batch)) {
            self.late_windows.pop();
        }
        if self.keys.slots().max(self.timeouts.len() + self.late_windows.len()) > 4 * self.keys.len() + FEW {
            self.keys.compact(|_, _| true);
            self.rebuild_queues();
        }
    }

    pub(super) fn rebuild_queues(&mut self) {
        (self.timeouts, self.late_windows) = Default::default();
        for slot in self.slots_by_age() {
            let open = &self.keys[slot].value;
            let queue = if open.is_waiting() { &mut self.timeouts } else { &mut self.late_windows };
            queue.push(open.last_tick, (slot, open.serial));
        }
    }
}

impl<T: Time, K: Hash + Eq + Clone, V: Clone> ResourceBatch<T, K, V> {
    /// Has `admit` move the clock, and collects the result there.
    fn take(
        &mut self,
        RuleResult { rule, time, key, value }: &RuleResult<T, K, V>,
        admit: impl FnOnce(&mut Clock<T>) -> Result<T::Tick, Error>,
        sink: &mut impl Sink<Batch<T, K, V>>,
    ) -> Result<(), Error> {
        let before = self.clock.state.working_now();
        let now = admit(&mut self.clock)?;
        self.catch_up(before, sink);
        let (result, hash) = ((rule.clone(), value.clone()), self.keys.hash(|hasher| key.hash(hasher)));
        if let Some(slot) = self.keys.find(hash, |known| known == key) {
            let open = &mut self.keys[slot].value;
            let was_missing = open.missing.contains(rule);
            open.missing.retain(|missing| missing != rule);
            if open.is_waiting() {
                open.results.push(result);
                self.emit_if_complete(slot, sink);
                self.tidy();
                return Ok(());
            }
            // A result that the batch was not missing means that the key is being used anew.
            if open.missing.is_empty() || !was_missing {
                self.keys.remove(slot);
                self.tidy();
            }
            if was_missing {
                sink.emit(Batch { time: *time, key: key.clone(), results: vec![result], status: Status::Late });
                return Ok(());
            }
        }
        self.batches += 1;
        let (serial, last_tick) = (self.batches, now.plus(self.timeout));
        let missing = self.rules.iter().filter(|&other| other != rule).cloned().collect();
        let open = Open { serial, since: *time, last_tick, results: vec![result], missing };
        let slot = self.keys.insert(hash, key.clone(), open);
        self.timeouts.push(last_tick, (slot, serial));
        self.emit_if_complete(slot, sink);
        self.tidy();
        Ok(())
    }
}

impl<T: Time, K: Hash + Eq + Clone, V: Clone> Operator for ResourceBatch<T, K, V> {
    type Input<'a> = RuleResult<T, K, V>;
    type Output = Batch<T, K, V>;
    type Time = T;
    const TAKES_ANY_ORDER: bool = true;

    fn push_to(&mut self, result: &RuleResult<T, K, V>, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.take(result, |clock| clock.admit(result.time.to_tick()), sink)
    }

    fn push_before<'a>(
        &mut self,
        result: &Self::Input<'a>,
        following: &[&Self::Input<'a>],
        sink: &mut impl Sink<Self::Output>,
    ) -> Result<(), Error> {
        let following = following.iter().map(|next| next.time.to_tick());
        self.take(result, |clock| clock.admit_before(result.time.to_tick(), following), sink)
    }

    fn push_at(
        &mut self,
        result: &RuleResult<T, K, V>,
        tick: T::Tick,
        sink: &mut impl Sink<Self::Output>,
    ) -> Result<(), Error> {
        self.take(result, |clock| Ok(clock.follow(tick)), sink)
    }

    fn advance_clock_to(&mut self, time: T, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        let before = self.clock.state.working_now();
        self.clock.advance(time.to_tick());
        self.catch_up(before, sink);
        Ok(())
    }

    fn finish_to(&mut self, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        sink.set_instant(self.clock.tick().into());
        self.follow_group(sink);
        for slot in self.slots_by_age() {
            if self.keys[slot].value.is_waiting() {
                self.emit(slot, sink);
            }
        }
        (self.keys, self.timeouts, self.late_windows) = Default::default();
        Ok(())
    }

    fn next_deadline(&self) -> Option<T> {
        let last_tick = Some(self.timeouts.first().min(self.late_windows.first())).filter(|&tick| tick != Tick::MAX)?;
        self.clock.state.time_at(last_tick.plus(Tick::ONE))
    }

    fn time_of(&self, result: &RuleResult<T, K, V>) -> Option<T> {
        Some(result.time)
    }

    fn now(&self) -> Option<T> {
        self.clock.now()
    }

    fn max_output_age(&self) -> u128 {
        self.timeout.into()
    }

    fn output_floor(&mut self) -> Option<T> {
        let oldest = self.timeouts.peek().map(|(_, &(slot, _))| self.keys[slot].value.since);
        oldest.into_iter().chain(self.clock.now()).min()
    }

    fn jump_limit(&self) -> JumpLimit<T> {
        self.clock.limit()
    }
}

impl<T: Time, K: Hash + Eq + Clone, V: Clone> Keyed for ResourceBatch<T, K, V> {
    fn hash_key(&self, result: &RuleResult<T, K, V>, hasher: &mut impl Hasher) {
        result.key.hash(hasher);
    }
}

impl<T: Time, K, V> fmt::Debug for ResourceBatch<T, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("ResourceBatch");
        fields.field("rules", &self.rules).field("clock", &self.clock.now()).field("held", &self.keys.len());
        fields.finish_non_exhaustive()
    }
}
