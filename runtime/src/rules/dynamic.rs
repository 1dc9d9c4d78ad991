//! A set whose rules are chosen while the program runs.

use super::driver::{Driver, Rules, TickOf};
use super::member::{Member, Signal};
use super::outbox::Outbox;
use super::shared_key::SharedKey;
use super::{Boxed, Counters, RuleMatch};
use crate::Operator;
use crate::chain::SharedTime;
use crate::time::{NoTime, Span, Time, Unit};
use std::convert::identity;
use std::sync::Arc;

/// Named operators over one type of event, as one operator. Each event goes to every rule, in the order of insertion.
///
/// An event's time is the one that the first rule with a time reads from it. The set checks that against its clock, and
/// every rule takes the event at that instant.
///
/// ```
/// use matchregex::{prelude::*, rules::RuleSet};
///
/// matchregex! {
///     struct Above {
///         input: (at: u64, load: u32);
///         params: { limit: u32 };
///         time: at in s;
///         pattern: high high;
///         predicates: { high = load > limit };
///         output: u32 = Max(load);
///     }
/// }
///
/// let (mut rules, mut alerts) = (RuleSet::<(u64, u32), u32, u64>::new(), Vec::new());
/// rules.insert("warning", Above::new(70));
/// rules.push(&(1, 95), |alert| alerts.push(alert))?;
/// rules.insert("critical", Above::new(90));
/// rules.push_all(&[(2, 96), (3, 97)], |alert| alerts.push(alert))?;
/// let alerts: Vec<_> = alerts.iter().map(|alert| (&*alert.rule, alert.output)).collect();
/// assert_eq!(alerts, [("warning", 96), ("critical", 97)]);
/// # Ok::<(), matchregex::Error>(())
/// ```
pub struct RuleSet<Event, Output, T: Time = NoTime>(pub(super) Driver<List<Event, Output, T>>);

pub(super) struct List<Event, Output, T: Time>(pub Vec<(Arc<str>, Boxed<Event, Output, T>)>);

impl<Event, Output, T: Time> Default for RuleSet<Event, Output, T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<Event, Output, T: Time> RuleSet<Event, Output, T> {
    /// A set with no rules.
    #[must_use]
    pub fn new() -> Self {
        Self(Driver::new(List(Vec::new()), ()))
    }

    /// Doubts an event that is more than `span` ahead of the clock. By default, the limit is the largest of the rules'.
    ///
    /// # Panics
    /// If `span` is a `Duration`, the time is an integer, and no rule has given its unit yet.
    #[must_use]
    #[track_caller]
    pub fn with_max_jump(mut self, span: impl Span<T>) -> Self {
        self.0.set_max_jump(span);
        self
    }

    /// Adds a rule, which sees the events from the next one on. It may have no time. If there is a rule of that name, this
    /// one takes its place and the old one is returned.
    ///
    /// # Panics
    /// If the rule counts time in another unit than those before it.
    #[track_caller]
    pub fn insert<O>(&mut self, name: impl Into<Arc<str>>, rule: O) -> Option<Boxed<Event, Output, T>>
    where
        O: for<'a> Operator<Input<'a> = Event, Output = Output> + Send + 'static,
        T: SharedTime<O::Time, Time = T>,
    {
        self.insert_boxed(name.into(), Boxed::new(rule))
    }

    #[track_caller]
    pub(super) fn insert_boxed(
        &mut self,
        name: Arc<str>,
        mut rule: Boxed<Event, Output, T>,
    ) -> Option<Boxed<Event, Output, T>> {
        if let (Some(ours), Some(theirs)) = (self.jump_limit().unit(), rule.jump_limit().unit()) {
            assert!(ours == theirs, "the rule `{name}` counts time in {theirs:?}, and the set in {ours:?}");
        }
        rule.count_runs();
        let (place, core) = (self.place_of(&name), &mut self.0.core);
        let replaced = place.map(|place| {
            core.outbox.counters.remove(place);
            core.rules.0.remove(place).1
        });
        let place = place.unwrap_or(core.rules.0.len());
        core.outbox.counters.insert(place, Counters::default());
        core.rules.0.insert(place, (name, rule));
        core.review();
        replaced
    }

    /// Takes a rule out, with its runs. [`finish`](Operator::finish) on it gives what it held back.
    pub fn remove(&mut self, name: &str) -> Option<Boxed<Event, Output, T>> {
        let (place, core) = (self.place_of(name)?, &mut self.0.core);
        core.outbox.counters.remove(place);
        let (_, removed) = core.rules.0.remove(place);
        core.review();
        Some(removed)
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        self.0.core.rules.0.iter().position(|(known, _)| **known == *name)
    }
}

const _: () = {
    crate::__rule_set_api!(
        [Event, Output, T: Time] RuleSet<Event, Output, T>, Event, RuleMatch<Output, Arc<str>>, T, T::UNIT
    );
};

impl<Event, Output, T: Time> Rules for List<Event, Output, T> {
    type Input<'a> = Event;
    type Event<'e> = Event;
    type Params = ();
    type Time = T;
    type Name = Arc<str>;
    type Match = Output;
    type Output = Output;
    const UNIT: Option<Unit> = T::UNIT;

    fn count(&self) -> usize {
        self.0.len()
    }

    fn name(&self, rule: usize) -> &Arc<str> {
        &self.0[rule].0
    }

    fn member(&self, rule: usize) -> Option<&dyn Member<T>> {
        Some(self.0[rule].1.member())
    }

    fn shared_keys(&mut self) -> &mut [SharedKey] {
        &mut []
    }

    fn with_event<R>((): &(), input: &Event, visit: impl FnOnce(&Event) -> R) -> Option<R> {
        Some(visit(input))
    }

    fn time<'e>(&self, event: &'e Self::Event<'e>) -> Option<T> {
        self.0.iter().take_while(|_| T::IS_TIME).find_map(|(_, rule)| rule.time_of(event))
    }

    fn offer<'e>(&mut self, event: &'e Self::Event<'e>, _: bool, outbox: &mut Outbox<Output>) {
        self.0.iter_mut().enumerate().for_each(|(number, (_, rule))| outbox.push(number, rule, event, identity));
    }

    fn signal(&mut self, rule: usize, signal: Signal, outbox: &mut Outbox<Output>) {
        outbox.signal(rule, &mut self.0[rule].1, signal, identity);
    }

    fn relay(&mut self, found: Output, _: TickOf<Self>, _: &mut Outbox<Output>) -> Output {
        found
    }
}
