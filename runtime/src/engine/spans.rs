//! A matcher's spans, and the deadlines that they give a run.

use super::{Edge, Open, Pattern, StepId, TickOf};
use crate::plan::{Plan, RunsOf};
use crate::time::{Span, Tick};
use std::ops::ControlFlow;
use std::time::Duration;

/// The spans as the user gave them.
pub struct Durations {
    /// `within`
    pub within: Option<Duration>,
    /// `max_gap`
    pub max_gap: Option<Duration>,
    /// The span of `skip_until(not x for span)`.
    pub rearm: Option<Duration>,
    /// The spans of the silences.
    pub silences: Vec<Duration>,
}

/// The spans in ticks. One that is not given never ends.
#[derive(Clone)]
pub struct Spans<T> {
    pub(crate) within: T,
    pub(crate) max_gap: T,
    pub(crate) rearm: T,
    silences: Vec<T>,
    /// No deadline comes sooner than this after the event that set it.
    pub(crate) shortest: T,
    /// This long after its last event, nothing in a partition still waits for time.
    pub(crate) longest: T,
}

/// The last instant of a span. At one instant, silences end before windows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline<T> {
    pub(crate) tick: T,
    pub(crate) is_window: bool,
}

/// The earliest times at which a live run can have started and last stepped.
#[derive(Clone, Copy, Default)]
pub struct Cutoffs<T> {
    pub(crate) started: T,
    pub(crate) stepped: T,
}

/// A live run, as every plan can show it.
pub struct RunView<'r, P: Pattern> {
    pub(crate) step: StepId,
    /// Empty for a greedy match that awaits its report.
    pub(crate) open: Open,
    pub(crate) rows: &'r P::Rows,
    pub(crate) lane: usize,
}

impl<T: Tick> Spans<T> {
    #[inline(always)]
    pub(crate) fn cutoffs(&self, now: T) -> Cutoffs<T> {
        Cutoffs { started: now.minus(self.within), stepped: now.minus(self.max_gap) }
    }

    pub(crate) fn new<P: Pattern<Time: crate::time::Time<Tick = T>>>(params: &P::Params) -> Self {
        let ticks = |duration: Duration| Span::<P::Time>::ticks(duration, P::RULES.unit);
        let Durations { within, max_gap, rearm, silences } = P::durations(params);
        let silences: Vec<T> = silences.into_iter().map(ticks).collect();
        let given = [within, max_gap, rearm].map(|duration| duration.map(ticks));
        let all = || given.iter().flatten().chain(&silences).copied();
        let (shortest, longest) = (all().min().unwrap_or(T::MAX), all().max().unwrap_or(T::MAX));
        let [within, max_gap, rearm] = given.map(|span| span.unwrap_or(T::MAX));
        Self { within, max_gap, rearm, silences, shortest, longest }
    }
}

impl<P: Pattern> RunView<'_, P> {
    /// The last instant that `within` and `max_gap` allow.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn window_end(&self, spans: &Spans<TickOf<P>>) -> TickOf<P> {
        let mut end = Tick::MAX;
        if P::RULES.has_within {
            end = P::started_at(self.rows, self.lane).plus(spans.within);
        }
        if P::RULES.has_max_gap {
            end = end.min(P::stepped_at(self.rows, self.lane).plus(spans.max_gap));
        }
        end
    }

    /// Whether the run is over, though nothing has removed it yet.
    #[inline(always)]
    pub(crate) fn has_lapsed(&self, spans: &Spans<TickOf<P>>, now: TickOf<P>) -> bool {
        self.is_before(spans.cutoffs(now))
    }

    /// [`has_lapsed`](RunView::has_lapsed), with the subtractions done once for all runs.
    #[inline(always)]
    pub(crate) fn is_before(&self, cutoffs: Cutoffs<TickOf<P>>) -> bool {
        let is_too_old = P::RULES.has_within && P::started_at(self.rows, self.lane) < cutoffs.started;
        let is_too_slow = P::RULES.has_max_gap && P::stepped_at(self.rows, self.lane) < cutoffs.stepped;
        P::RULES.expires_lazily() && is_too_old | is_too_slow
    }

    #[inline(always)]
    pub(crate) fn awaits_silence(&self) -> bool {
        (0..P::PASSAGES.len()).any(|passage| P::PASSAGES[passage].silence.is_some() && self.open >> passage & 1 != 0)
    }

    /// The last instant of the passage's silence, if it is one and is open.
    #[inline(always)]
    pub(crate) fn silence_end(&self, passage: usize, spans: &Spans<TickOf<P>>) -> Option<TickOf<P>> {
        let span = P::PASSAGES[passage].silence.filter(|_| self.open >> passage & 1 != 0)?;
        Some(P::stepped_at(self.rows, self.lane).plus(spans.silences[usize::from(span)]))
    }

    /// The open silences whose last instant is `tick`, in order of preference.
    #[inline]
    pub(crate) fn ended_silences(
        &self,
        tick: TickOf<P>,
        spans: &Spans<TickOf<P>>,
    ) -> impl Iterator<Item = &'static Edge> {
        let edges = P::STEPS[usize::from(self.step)].edges.iter();
        edges.filter(move |edge| self.silence_end(edge.passage.into(), spans) == Some(tick))
    }

    /// The run's first deadline; the last tick, which never passes, if it has none.
    #[inline(always)]
    pub(crate) fn deadline(&self, spans: &Spans<TickOf<P>>) -> Deadline<TickOf<P>> {
        let tick = if self.open == 0 { Tick::MAX } else { self.window_end(spans) };
        let silences = (0..P::PASSAGES.len()).filter_map(|passage| self.silence_end(passage, spans));
        silences.fold(Deadline { tick, is_window: true }, |first, tick| first.min(Deadline { tick, is_window: false }))
    }

    /// Whether neither this run nor a younger one can have a deadline up to `tick`.
    #[inline(always)]
    pub(crate) fn is_too_young_for(&self, tick: TickOf<P>, spans: &Spans<TickOf<P>>) -> bool {
        P::started_at(self.rows, self.lane).plus(spans.shortest) > tick
    }
}

/// The first deadline of a partition's runs. It looks only at those that are old enough to have it.
#[inline]
pub(crate) fn first_deadline<P: Pattern>(runs: &RunsOf<P>, spans: &Spans<TickOf<P>>) -> Deadline<TickOf<P>> {
    let mut first = Deadline { tick: Tick::MAX, is_window: true };
    let _ = P::Plan::visit(runs, |run| {
        // On a tie only a silence could still come first.
        let has_no_better = first.tick <= P::started_at(run.rows, run.lane).plus(spans.shortest)
            && (!first.is_window || !P::RULES.has_silence);
        if has_no_better || run.is_too_young_for(first.tick, spans) {
            return ControlFlow::Break(());
        }
        first = first.min(run.deadline(spans));
        ControlFlow::Continue(())
    });
    first
}
