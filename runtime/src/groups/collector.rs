//! The operator that collects a group's results by key.

use super::timeline::Timeline;
use super::{Batch, ResourceGroup, RuleResult, Status};
use crate::time::{Clock, Span, Tick, Time};
use crate::{Error, Keyed, Operator, Sink};
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// For how many timeouts, by default, a key that timed out is remembered.
const LATE_WINDOW_IN_TIMEOUTS: u128 = 10;

/// Collects results by key, and emits a key's [`Batch`] once it has a result from every rule of the group.
///
/// Every result leaves in exactly one batch. A result costs O(log n) for n waiting keys, and a step for each rule.
#[derive(Clone, Debug)]
pub struct ResourceBatch<T: Time, K, V> {
    group: ResourceGroup,
    /// The group's rules as of `version`.
    rules: Vec<Arc<str>>,
    version: u64,
    clock: Clock<T>,
    timeout: T::Tick,
    late_window: T::Tick,
    waiting: Timeline<K, Waiting<T, V>>,
    timed_out: Timeline<K, TimedOut<T::Tick>>,
}

#[derive(Clone, Debug)]
struct Waiting<T: Time, V> {
    since: T,
    last_tick: T::Tick,
    results: Vec<(Arc<str>, V)>,
    missing: Vec<Arc<str>>,
}

#[derive(Clone, Debug)]
struct TimedOut<Tk> {
    last_tick: Tk,
    missing: Vec<Arc<str>>,
}

impl<T: Time, V> Waiting<T, V> {
    fn into_batch<K>(self, key: K) -> Batch<T, K, V> {
        let status = if self.missing.is_empty() { Status::Complete } else { Status::Partial { missing: self.missing } };
        Batch { time: self.since, key, results: self.results, status }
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
            clock: Clock::new(T::UNIT),
            timeout,
            late_window: Tick::narrow(timeout.into().saturating_mul(LATE_WINDOW_IN_TIMEOUTS)),
            waiting: Timeline::new(),
            timed_out: Timeline::new(),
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

    /// Refuses a result that is more than `span` ahead of the clock.
    #[must_use]
    #[track_caller]
    pub fn with_max_jump(mut self, span: impl Span<T>) -> Self {
        self.clock.set_max_jump(span);
        self
    }

    /// How many keys it holds: those that wait, and those that timed out and are still remembered.
    pub fn held(&self) -> usize {
        self.waiting.len() + self.timed_out.len()
    }

    /// Follows the group's changes. A rule that left may have been the only one that some batches waited for.
    fn follow_group(&mut self, sink: &mut impl Sink<Batch<T, K, V>>) {
        let version = self.group.version();
        if version == self.version {
            return;
        }
        (self.version, self.rules) = (version, self.group.rules());
        let mut before = std::mem::replace(&mut self.waiting, Timeline::new());
        while let Some((key, mut waiting)) = before.pop_oldest_if(|_| true) {
            waiting.missing.clone_from(&self.rules);
            waiting.missing.retain(|rule| waiting.results.iter().all(|(reported, _)| reported != rule));
            self.emit_or_keep(key, waiting, sink);
        }
    }

    fn emit_or_keep(&mut self, key: K, waiting: Waiting<T, V>, sink: &mut impl Sink<Batch<T, K, V>>) {
        if waiting.missing.is_empty() {
            sink.emit(waiting.into_batch(key));
        } else {
            self.waiting.push(key, waiting);
        }
    }

    /// Whether a batch that timed out was missing this result. If not, the key is being used anew.
    fn is_straggler(&mut self, result: &RuleResult<T, K, V>) -> bool {
        let Some(TimedOut { missing, .. }) = self.timed_out.get_mut(&result.key) else { return false };
        let was_missing = missing.contains(&result.rule);
        missing.retain(|rule| *rule != result.rule);
        if missing.is_empty() || !was_missing {
            self.timed_out.remove(&result.key);
        }
        was_missing
    }
}

impl<T: Time, K: Hash + Eq + Clone, V: Clone> Operator for ResourceBatch<T, K, V> {
    type Input<'a> = RuleResult<T, K, V>;
    type Output = Batch<T, K, V>;
    type Time = T;

    fn push_to(&mut self, result: &RuleResult<T, K, V>, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        let RuleResult { rule, time, key, value } = result;
        self.clock.check(time.to_tick())?;
        self.advance_clock_to(*time, sink)?;
        let entry = (rule.clone(), value.clone());
        if let Some(waiting) = self.waiting.get_mut(key) {
            waiting.results.push(entry);
            waiting.missing.retain(|missing| missing != rule);
            if waiting.missing.is_empty()
                && let Some((key, waiting)) = self.waiting.remove(key)
            {
                sink.emit(waiting.into_batch(key));
            }
        } else if self.is_straggler(result) {
            sink.emit(Batch { time: *time, key: key.clone(), results: vec![entry], status: Status::Late });
        } else {
            let missing = self.rules.iter().filter(|&other| other != rule).cloned().collect();
            let last_tick = time.to_tick().plus(self.timeout);
            self.emit_or_keep(key.clone(), Waiting { since: *time, last_tick, results: vec![entry], missing }, sink);
        }
        Ok(())
    }

    fn advance_clock_to(&mut self, time: T, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.follow_group(sink);
        self.clock.advance(time.to_tick());
        let now = self.clock.tick();
        while let Some((key, waiting)) = self.waiting.pop_oldest_if(|waiting| waiting.last_tick < now) {
            let last_tick = waiting.last_tick.plus(self.late_window);
            self.timed_out.push(key.clone(), TimedOut { last_tick, missing: waiting.missing.clone() });
            sink.emit(waiting.into_batch(key));
        }
        while self.timed_out.pop_oldest_if(|timed_out| timed_out.last_tick < now).is_some() {}
        Ok(())
    }

    fn finish_to(&mut self, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
        self.follow_group(sink);
        while let Some((key, waiting)) = self.waiting.pop_oldest_if(|_| true) {
            sink.emit(waiting.into_batch(key));
        }
        (self.waiting, self.timed_out) = (Timeline::new(), Timeline::new());
        Ok(())
    }

    fn next_deadline(&self) -> Option<T> {
        let timeout = self.waiting.oldest().map(|waiting| waiting.last_tick);
        let forgetting = self.timed_out.oldest().map(|timed_out| timed_out.last_tick);
        let last_tick = timeout.into_iter().chain(forgetting).min().filter(|&tick| tick != Tick::MAX)?;
        T::from_tick(last_tick.plus(Tick::ONE))
    }

    fn time_of(&self, result: &RuleResult<T, K, V>) -> Option<T> {
        Some(result.time)
    }

    fn output_floor(&mut self) -> Option<T> {
        self.waiting.oldest().map(|waiting| waiting.since).or_else(|| self.clock.now())
    }
}

impl<T: Time, K: Hash + Eq + Clone, V: Clone> Keyed for ResourceBatch<T, K, V> {
    fn hash_key(&self, result: &RuleResult<T, K, V>, hasher: &mut impl Hasher) {
        result.key.hash(hasher);
    }
}
