//! One partition, and what an event or the passing of time does to it.

use super::gate::GateStore;
use super::spans::first_deadline;
use super::{AfterMatch, Arrival, Context, Deadline, NO_LABEL, Pattern, Report, Scope, Spans, Start, TickOf, trace};
use crate::Error;
use crate::aggregate::OneLane;
use crate::plan::{Plan, RunsOf, ScratchOf};
use crate::time::Tick;
use std::ops::ControlFlow;

pub struct Partition<P: Pattern> {
    pub runs: RunsOf<P>,
    pub memory: P::Memory,
    pub gate: P::Gate,
}

impl<P: Pattern> Default for Partition<P> {
    fn default() -> Self {
        Self { runs: Default::default(), memory: Default::default(), gate: Default::default() }
    }
}

impl<P: Pattern> Clone for Partition<P> {
    fn clone(&self) -> Self {
        Self { runs: self.runs.clone(), memory: self.memory.clone(), gate: self.gate }
    }
}

impl<P: Pattern> Partition<P> {
    /// Whether neither an event nor time can change anything that it holds.
    #[inline(always)]
    pub fn waits_for_nothing(&self) -> bool {
        P::Plan::is_empty(&self.runs) && self.gate.get().muted_at.is_none()
    }

    /// Whether it holds nothing at all, not even what has lapsed.
    pub fn is_blank(&self) -> bool {
        self.waits_for_nothing() && !self.remembers()
    }

    fn remembers(&self) -> bool {
        self.gate.get().has_started || P::is_worth_keeping(&self.memory)
    }

    /// Whether it has nothing to remember at `now`.
    #[inline]
    pub fn is_idle(&self, spans: &Spans<TickOf<P>>, now: TickOf<P>) -> bool {
        let is_muted = self.gate.get().muted_at.is_some_and(|muted_at| muted_at.plus(spans.rearm) >= now);
        let stop_if_live = |run: super::RunView<'_, P>| {
            if run.has_lapsed(spans, now) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let has_runs = !P::Plan::is_empty(&self.runs)
            && (!P::RULES.expires_lazily() || P::Plan::visit(&self.runs, stop_if_live).is_break());
        !(is_muted || has_runs || self.remembers())
    }

    /// Drops what has lapsed, if that is all there is. Returns whether it is now blank.
    #[inline]
    pub fn clear_if_idle(&mut self, key: &P::Key, spans: &Spans<TickOf<P>>, now: TickOf<P>) -> bool {
        let is_idle = self.is_idle(spans, now);
        if is_idle {
            trace::lapsed::<P>(key, &self.runs, spans);
            P::Plan::clear(&mut self.runs);
            self.gate = Default::default();
        }
        is_idle
    }

    /// The last instant before time has work here.
    #[inline]
    pub fn deadline(&self, spans: &Spans<TickOf<P>>) -> TickOf<P> {
        let rearms_at = self.gate.get().muted_at.map_or(Tick::MAX, |muted_at| muted_at.plus(spans.rearm));
        first_deadline::<P>(&self.runs, spans).tick.min(rearms_at)
    }
}

/// What an event did.
#[derive(Clone, Copy)]
pub struct Stepped {
    pub has_started: bool,
    pub has_matched: bool,
}

/// What all partitions share while they work.
pub struct Workshop<P: Pattern> {
    pub spans: Spans<TickOf<P>>,
    pub scratch: ScratchOf<P>,
    /// Stands in where an expression needs a run and there is none.
    spare_rows: P::Rows,
    /// The first overflow of the current call.
    pub error: Option<Error>,
}

impl<P: Pattern> Workshop<P> {
    pub fn new(spans: Spans<TickOf<P>>) -> Self {
        Self { spans, scratch: Default::default(), spare_rows: Default::default(), error: None }
    }

    /// The result of a call that consumed this many events.
    #[inline(always)]
    pub fn outcome(&mut self, consumed: usize) -> Result<(), Error> {
        if P::RULES.can_overflow && self.error.is_some() {
            return self.error.take().map_or(Ok(()), |error| Err(error.with_consumed(consumed)));
        }
        Ok(())
    }

    /// Lends a partition's runs to `work`, with all else that a plan needs.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn with<R>(
        &mut self,
        params: &P::Params,
        key: &P::Key,
        partition: &mut Partition<P>,
        work: impl FnOnce(&mut RunsOf<P>, &mut ScratchOf<P>, &mut Context<'_, P>, &mut P::Rows) -> R,
    ) -> R {
        let Partition { runs, memory, gate } = partition;
        let scope = Scope { params, key, memory };
        let mut cx = Context { scope, gate, spans: &self.spans, error: &mut self.error, has_matched: false };
        work(runs, &mut self.scratch, &mut cx, &mut self.spare_rows)
    }

    /// Gives the event to the partition's runs, and may start another.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn step<const IS_ROOMY: bool>(
        &mut self,
        params: &P::Params,
        key: &P::Key,
        partition: &mut Partition<P>,
        now: &Arrival<'_, P>,
        out: &mut impl Report<P::Output>,
    ) -> Stepped {
        self.with(
            params,
            key,
            partition,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |runs, scratch, cx, spare_rows| {
                let may_start = is_armed(cx, now, spare_rows) && !cx.gate.get().has_started;
                let narration = (!IS_ROOMY).then(|| trace::before_step(runs, cx, now, may_start, spare_rows));
                let has_started = P::Plan::step::<IS_ROOMY>(runs, scratch, cx, now, may_start, out);
                if let Some(narration) = narration {
                    trace::after_step::<P>(narration, runs, cx.has_matched);
                }
                if P::RULES.start == Start::Once {
                    cx.gate.edit(|gate| gate.has_started |= has_started);
                }
                if P::RULES.forward_unmatched && !cx.has_matched {
                    P::update(spare_rows, now, OneLane::starting(0, NO_LABEL));
                    cx.forward(Some(now), spare_rows, out);
                }
                P::remember_event(cx.scope.memory, now);
                Stepped { has_started, has_matched: cx.has_matched }
            },
        )
    }

    /// Meets one deadline, which is the partition's first if it has it at all.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn meet(
        &mut self,
        params: &P::Params,
        key: &P::Key,
        partition: &mut Partition<P>,
        due: Deadline<TickOf<P>>,
        out: &mut impl Report<P::Output>,
    ) {
        let _partition = trace::enter::<P>(key);
        self.with(
            params,
            key,
            partition,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |runs, scratch, cx, _| meet(runs, scratch, cx, due, out),
        );
    }

    /// Meets the partition's deadlines up to and including `until`. Returns the next one.
    #[inline]
    pub fn settle(
        &mut self,
        params: &P::Params,
        key: &P::Key,
        partition: &mut Partition<P>,
        until: TickOf<P>,
        out: &mut impl Report<P::Output>,
    ) -> TickOf<P> {
        let _partition = trace::enter::<P>(key);
        self.with(params, key, partition, |runs, scratch, cx, _| {
            let next = loop {
                let first = first_deadline::<P>(runs, cx.spans);
                if first.tick > until {
                    break first.tick;
                }
                // Where time brings no output, the order of the deadlines does not matter.
                let due = if P::RULES.needs_timers() { first } else { Deadline { tick: until, is_window: true } };
                meet(runs, scratch, cx, due, out);
            };
            let rearms_at = cx.gate.get().muted_at.map_or(Tick::MAX, |muted_at| muted_at.plus(cx.spans.rearm));
            if rearms_at > until {
                return next.min(rearms_at);
            }
            cx.gate.edit(|gate| gate.muted_at = None);
            next
        })
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn meet<P: Pattern>(
    runs: &mut RunsOf<P>,
    scratch: &mut ScratchOf<P>,
    cx: &mut Context<'_, P>,
    due: Deadline<TickOf<P>>,
    out: &mut impl Report<P::Output>,
) {
    let narration = trace::before_deadline::<P>(runs, cx.spans, due);
    P::Plan::expire(runs, scratch, cx, due, out);
    trace::after_step::<P>(narration, runs, cx.has_matched);
}

/// Whether `skip_until` lets this event start a run. The event that re-arms the partition may.
#[cfg_attr(not(debug_assertions), inline(always))]
fn is_armed<P: Pattern>(cx: &mut Context<'_, P>, now: &Arrival<'_, P>, no_run: &P::Rows) -> bool {
    let (Some(test), Some(muted_at)) = (P::RULES.rearming_test(), cx.gate.get().muted_at) else { return true };
    // The test reads no aggregate, so it cannot overflow.
    let is_seen = || matches!(now.fits(test, &cx.scope, no_run, 0), Ok(true));
    let muted_at = match P::RULES.after_match {
        AfterMatch::SkipUntilSilence(_) if muted_at.plus(cx.spans.rearm) < now.tick => None,
        AfterMatch::SkipUntilSilence(_) => Some(if is_seen() { now.tick } else { muted_at }),
        _ => Some(muted_at).filter(|_| !is_seen()),
    };
    cx.gate.edit(|gate| gate.muted_at = muted_at);
    muted_at.is_none()
}
