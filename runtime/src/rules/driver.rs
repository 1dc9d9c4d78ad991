//! Runs the rules of either kind of set: the one clock, deadlines in their order, and the delivery of matches.
//!
//! A rule's own clock moves only when the rule gets an event or has a deadline, so an idle rule costs nothing.

use super::member::{Member, Signal, tick_of, time_at};
use super::outbox::{Outbox, Pending};
use super::schedule::{NEVER, Schedule};
use super::shared_key::SharedKey;
use super::{Counters, RuleMatch};
use crate::time::{Clock, JumpLimit, Span, Time, Timing, Unit};
use crate::{Error, Operator, Progress, Sink};
use std::fmt;

pub type TickOf<R> = <<R as Rules>::Time as Time>::Tick;

/// Leads from a set's public name to its rules.
pub trait Declared {
    type Rules: Rules;
}

/// The rules of a set, by number.
pub trait Rules {
    type Input<'a>;
    /// An event, with all that is worked out once for it.
    type Event<'e>;
    type Params;
    type Time: Time;
    type Name: AsRef<str>;
    /// A rule's output, in the form in which other rules take it.
    type Match;
    type Output;
    const UNIT: Option<Unit>;

    fn count(&self) -> usize;

    fn name(&self, rule: usize) -> &Self::Name;

    /// `None` for a rule that keeps no state.
    fn member(&self, rule: usize) -> Option<&dyn Member<Self::Time>>;

    fn shared_keys(&mut self) -> &mut [SharedKey];

    /// Calls `visit`, unless the event is of a variant that the set ignores.
    fn with_event<R>(
        params: &Self::Params,
        input: &Self::Input<'_>,
        visit: impl for<'e> FnOnce(&'e Self::Event<'e>) -> R,
    ) -> Option<R>;

    fn time<'e>(&self, event: &'e Self::Event<'e>) -> Option<Self::Time>;

    /// Gives the event to the rules that it can affect, in order.
    fn offer<'e>(&mut self, event: &'e Self::Event<'e>, to_all: bool, outbox: &mut Outbox<Self::Match>);

    fn signal(&mut self, rule: usize, signal: Signal, outbox: &mut Outbox<Self::Match>);

    /// Gives a match to the rules that take it, and makes it the set's output.
    fn relay(&mut self, found: Self::Match, instant: TickOf<Self>, outbox: &mut Outbox<Self::Match>) -> Self::Output;
}

pub struct Driver<R: Rules> {
    /// Apart from the rest, since each event borrows them while that changes.
    pub(super) params: R::Params,
    pub(super) core: Core<R>,
    /// What the last load found.
    #[cfg(feature = "serde")]
    pub(super) changes: Vec<super::RuleChange>,
}

pub(super) struct Core<R: Rules> {
    pub rules: R,
    pub clock: Clock<R::Time>,
    pub outbox: Outbox<R::Match>,
}

type Emitted<R> = RuleMatch<<R as Rules>::Output, <R as Rules>::Name>;

impl<R: Rules<Name: Clone>> Driver<R> {
    pub fn new(rules: R, params: R::Params) -> Self {
        let mut core = Core { outbox: Outbox::new(rules.count()), rules, clock: Clock::new(R::UNIT) };
        core.review();
        Self {
            params,
            core,
            #[cfg(feature = "serde")]
            changes: Vec::new(),
        }
    }

    /// The same set, with the settings of its rules changed.
    pub fn map_rules(self, change: impl FnOnce(R) -> R) -> Self {
        Self { core: Core { rules: change(self.core.rules), ..self.core }, ..self }
    }

    /// `tell` gives the new params to the rules that read them.
    pub fn set_params(&mut self, params: R::Params, tell: impl FnOnce(&mut R, &R::Params)) {
        // No deadline is due, so this brings no output.
        self.core.catch_up(&mut Vec::new());
        tell(&mut self.core.rules, &params);
        self.params = params;
        self.core.review();
    }

    #[track_caller]
    pub fn set_max_jump(&mut self, span: impl Span<R::Time>) {
        self.core.clock.set_max_jump(span);
    }

    pub fn counters(&self) -> impl ExactSizeIterator<Item = (&str, Counters)> {
        let Core { rules, outbox, .. } = &self.core;
        outbox.counters.iter().enumerate().map(|(rule, counters)| {
            (rules.name(rule).as_ref(), Counters { live_runs: rules.member(rule).map_or(0, Member::runs), ..*counters })
        })
    }

    fn members(&self) -> impl Iterator<Item = &dyn Member<R::Time>> {
        (0..self.core.rules.count()).filter_map(|rule| self.core.rules.member(rule))
    }
}

type TimingOf<'t, 'a, R> = Timing<'t, <R as Rules>::Input<'a>, <R as Rules>::Time>;

impl<R: Rules<Name: Clone>> Core<R> {
    /// Reads the rules' limits, deadlines and keys afresh.
    pub fn review(&mut self) {
        self.rules.shared_keys().fill(SharedKey::STALE);
        self.outbox.schedule = Schedule::new(self.rules.count());
        for (rule, member) in (0..self.rules.count()).filter_map(|rule| Some((rule, self.rules.member(rule)?))) {
            self.outbox.schedule.set(rule, member.deadline());
            self.clock.limit = member.limit().map_or(self.clock.limit, |limit| self.clock.limit.covering(limit));
        }
    }

    #[inline(always)]
    fn take(
        &mut self,
        params: &R::Params,
        input: &R::Input<'_>,
        timing: &TimingOf<'_, '_, R>,
        sink: &mut dyn Sink<Emitted<R>>,
    ) -> Result<(), Error> {
        let taken = R::with_event(params, input, |event| {
            let (mut to_all, mut is_due) = (false, false);
            if let Some(own) = self.rules.time(event) {
                let tick = timing.tick(own.to_tick());
                if self.clock.state.try_admit(tick).is_none() {
                    to_all = self.admit(params, timing, tick, sink)?;
                }
                is_due = !to_all && self.outbox.schedule.first().0 <= self.clock.tick().into();
            }
            if is_due {
                self.meet_deadlines(sink);
            }
            self.outbox.instant = self.clock.tick().into();
            self.rules.offer(event, to_all, &mut self.outbox);
            if !self.outbox.pending.is_empty() {
                self.deliver(sink);
            }
            self.result(1)
        });
        taken.unwrap_or(Ok(()))
    }

    /// Moves the clock to a time that needs a closer look. Returns whether the clock may have left a corrupt time, which
    /// each rule has to learn from the event itself.
    #[cold]
    #[inline(never)]
    fn admit(
        &mut self,
        params: &R::Params,
        timing: &TimingOf<'_, '_, R>,
        tick: TickOf<R>,
        sink: &mut dyn Sink<Emitted<R>>,
    ) -> Result<bool, Error> {
        let (before, was_disputed) = (self.clock.tick(), self.clock.state.is_disputed());
        timing.copied().admit(
            |next| time_of(&self.rules, params, next),
            &mut self.clock.state,
            &self.clock.limit,
            tick,
        )?;
        let went_back = self.clock.tick() < before;
        if went_back && !was_disputed {
            self.signal_all(Signal::AdvanceTo(before.into()), sink);
        }
        Ok(went_back || was_disputed)
    }

    /// Has the rules meet their deadlines up to the clock, by instant and then by rule.
    #[inline(never)]
    fn meet_deadlines(&mut self, sink: &mut dyn Sink<Emitted<R>>) {
        let mut last = None;
        while let first @ (deadline, rule) = self.outbox.schedule.first()
            && deadline <= self.clock.tick().into()
            && deadline != NEVER
        {
            // An operator whose deadline stands still is left until its next call.
            if last.replace(first) == Some(first) {
                self.outbox.schedule.set(rule, NEVER);
                continue;
            }
            self.outbox.instant = deadline;
            self.rules.signal(rule, Signal::AdvanceTo(deadline), &mut self.outbox);
            self.deliver(sink);
        }
    }

    fn signal_all(&mut self, signal: Signal, sink: &mut dyn Sink<Emitted<R>>) {
        for rule in 0..self.rules.count() {
            self.outbox.instant = self.clock.tick().into();
            self.rules.signal(rule, signal, &mut self.outbox);
            self.deliver(sink);
        }
    }

    /// Moves each rule's clock to the set's.
    fn catch_up(&mut self, sink: &mut dyn Sink<Emitted<R>>) {
        if let Some(now) = self.clock.now() {
            self.signal_all(Signal::AdvanceTo(tick_of(now)), sink);
        }
    }

    /// Makes a call that may bring outputs at the clock's time.
    fn signal_now(&mut self, signal: Signal, sink: &mut dyn Sink<Emitted<R>>) -> Result<(), Error> {
        self.catch_up(sink);
        self.signal_all(signal, sink);
        self.result(0)
    }

    #[inline(never)]
    fn deliver(&mut self, sink: &mut dyn Sink<Emitted<R>>) {
        while let Some(Pending { rule, instant, found, ends_match }) = self.outbox.pending.pop_front() {
            self.outbox.counters[rule].matches += 1;
            self.outbox.instant = instant;
            let output = self.rules.relay(found, crate::time::Tick::narrow(instant), &mut self.outbox);
            if R::Time::IS_TIME {
                sink.set_instant(instant);
            }
            sink.emit(RuleMatch { rule: self.rules.name(rule).clone(), output });
            if ends_match {
                sink.emit_punctuation();
            }
        }
    }

    #[inline(always)]
    fn result(&mut self, consumed: usize) -> Result<(), Error> {
        if self.outbox.failures.is_empty() { Ok(()) } else { self.failure(consumed) }
    }

    #[cold]
    fn failure(&mut self, consumed: usize) -> Result<(), Error> {
        let mut first = None;
        for (rule, cause) in self.outbox.failures.drain(..) {
            let (rule, progress) = (self.rules.name(rule).as_ref().into(), Progress { consumed, further_errors: 0 });
            Error::InRule { rule, cause: Box::new(cause), progress }.record(&mut first);
        }
        first.map_or(Ok(()), Err)
    }
}

fn time_of<R: Rules>(rules: &R, params: &R::Params, input: &R::Input<'_>) -> Option<R::Time> {
    R::with_event(params, input, |event| rules.time(event))?
}

impl<R: Rules<Name: Clone>> Driver<R> {
    /// The one copy of an event's path, whatever the caller's sink. A copy of `timing`, just written, would stall it.
    #[inline(never)]
    fn take(
        &mut self,
        event: &R::Input<'_>,
        timing: &TimingOf<'_, '_, R>,
        sink: &mut dyn Sink<Emitted<R>>,
    ) -> Result<(), Error> {
        self.core.take(&self.params, event, timing, sink)
    }
}

impl<R: Rules<Name: Clone>> Operator for Driver<R> {
    type Input<'a> = R::Input<'a>;
    type Output = Emitted<R>;
    type Time = R::Time;
    const UNIT: Option<Unit> = R::UNIT;
    const TAKES_ANY_ORDER: bool = true;

    fn push_to(&mut self, event: &R::Input<'_>, sink: &mut impl Sink<Emitted<R>>) -> Result<(), Error> {
        self.take(event, &Timing::Alone, sink)
    }

    fn push_before<'a>(
        &mut self,
        event: &R::Input<'a>,
        following: &[&R::Input<'a>],
        sink: &mut impl Sink<Emitted<R>>,
    ) -> Result<(), Error> {
        self.take(event, &Timing::Before(following), sink)
    }

    fn push_at(
        &mut self,
        event: &R::Input<'_>,
        tick: TickOf<R>,
        sink: &mut impl Sink<Emitted<R>>,
    ) -> Result<(), Error> {
        self.take(event, &Timing::At(tick), sink)
    }

    fn advance_clock_to(&mut self, time: R::Time, sink: &mut impl Sink<Emitted<R>>) -> Result<(), Error> {
        let was_disputed = self.core.clock.state.is_disputed();
        self.core.clock.advance(time.to_tick());
        if was_disputed {
            self.core.signal_all(Signal::AdvanceTo(tick_of(time)), sink);
        } else if self.core.outbox.schedule.first().0 <= tick_of(time) {
            self.core.meet_deadlines(sink);
        }
        self.core.result(0)
    }

    fn punctuate_to(&mut self, sink: &mut impl Sink<Emitted<R>>) -> Result<(), Error> {
        let result = self.core.signal_now(Signal::Punctuate, sink);
        sink.emit_punctuation();
        result
    }

    fn finish_to(&mut self, sink: &mut impl Sink<Emitted<R>>) -> Result<(), Error> {
        self.core.signal_now(Signal::Finish, sink)
    }

    fn next_deadline(&self) -> Option<R::Time> {
        Some(self.core.outbox.schedule.first().0).filter(|&tick| tick != NEVER).and_then(time_at)
    }

    fn time_of(&self, event: &R::Input<'_>) -> Option<R::Time> {
        time_of(&self.core.rules, &self.params, event)
    }

    fn now(&self) -> Option<R::Time> {
        self.core.clock.now()
    }

    /// A rule may take another's matches, so the ages add up.
    fn max_output_age(&self) -> u128 {
        self.members().map(Member::output_age).fold(0, u128::saturating_add)
    }

    fn jump_limit(&self) -> JumpLimit<R::Time> {
        self.core.clock.limit()
    }

    fn run_count(&self) -> usize {
        self.members().map(Member::runs).sum()
    }
}

impl<R: Rules<Params: Clone> + Clone> Clone for Driver<R> {
    fn clone(&self) -> Self {
        let Core { rules, clock, outbox } = &self.core;
        Self {
            params: self.params.clone(),
            core: Core { rules: rules.clone(), clock: *clock, outbox: outbox.clone() },
            #[cfg(feature = "serde")]
            changes: self.changes.clone(),
        }
    }
}

impl<R: Rules<Name: Clone>> fmt::Debug for Driver<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.counters()).finish()
    }
}
