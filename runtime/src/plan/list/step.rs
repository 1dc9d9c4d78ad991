//! What an event, a deadline or the end of input makes of each run in a list.

use super::forks::Forks;
use super::runs::{Place, Run, Runs};
use super::{Spare, report, tidy};
use crate::aggregate::OneLane;
use crate::engine::{AfterMatch, Arrival, Arrow, Context, Deadline, Edge, Open, Pattern, Report, Start, TickOf};
use crate::plan::judge::{Fate, judge, passages_with};
use std::collections::VecDeque;

/// One pass over runs, in order. It applies the rules that relate the runs of one start.
struct Pass<'s, P: Pattern> {
    spare: &'s mut Spare<P>,
    /// Greedy: the start that has just matched, whose remaining runs are all worse.
    outdone: Option<u64>,
    /// `forward_partial`: the latest start that has a run left.
    surviving: Option<u64>,
    has_match: bool,
}

impl<'s, P: Pattern> Pass<'s, P> {
    #[inline(always)]
    fn new(spare: &'s mut Spare<P>) -> Self {
        Self { spare, outdone: None, surviving: None, has_match: false }
    }

    #[inline(always)]
    fn is_outdone(&self, run: &Run<P>) -> bool {
        P::RULES.is_greedy && self.outdone == Some(run.start())
    }

    /// Keeps a run that is as it was, or has only lost edges.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn keep(&mut self, run: Run<P>, list: &mut VecDeque<Run<P>>) {
        if const { P::RULES.forward_partial } {
            self.surviving = Some(run.start());
            self.spare.partials.pop_if(|partial| partial.start() == run.start());
        }
        list.push_back(run);
    }

    /// Keeps a run that has just made a step.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn arrive(&mut self, run: Run<P>, list: &mut VecDeque<Run<P>>) {
        if self.is_outdone(&run) {
            return self.spare.retire(run);
        }
        self.has_match |= run.at.is_match;
        if const { P::RULES.is_greedy } && run.at.is_match {
            self.outdone = Some(run.start());
        }
        self.keep(run, list);
    }

    /// Leaves a run with only these passages open.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn leave(&mut self, mut run: Run<P>, open: Open, list: &mut VecDeque<Run<P>>) {
        if self.is_outdone(&run) {
            self.spare.retire(run);
        } else if open != 0 || P::RULES.is_greedy && run.at.is_match {
            run.at.open = open;
            self.keep(run, list);
        } else if const { P::RULES.forward_partial } && self.surviving != Some(run.start()) {
            match self.spare.partials.last_mut().filter(|longest| longest.start() == run.start()) {
                Some(longest) if P::length(&longest.rows, 0) < P::length(&run.rows, 0) => *longest = run,
                Some(_) => self.spare.retire(run),
                None => self.spare.partials.push(run),
            }
        } else {
            self.spare.retire(run);
        }
    }

    /// Gives the event to a run.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn offer(
        &mut self,
        run: Run<P>,
        list: &mut VecDeque<Run<P>>,
        cx: &mut Context<'_, P>,
        now: &Arrival<'_, P>,
        out: &mut impl Report<P::Output>,
    ) {
        if self.is_outdone(&run) || P::RULES.has_max_gap && run.view().has_lapsed(cx.spans, now.tick) {
            return self.spare.retire(run);
        }
        if run.listens() & now.guards == 0 {
            return self.keep(run, list);
        }
        // The last edge to fit gets the run's own rows if the run does not stay, so each edge waits for the next.
        let mut last: Option<&Edge> = None;
        let before = (list.len(), self.outdone, self.surviving);
        let fate = judge(&run.view(), &cx.scope, now, |edge| {
            if let Some(earlier) = last.replace(edge).filter(|_| P::RULES.fan_out > 1) {
                self.arrive(take(earlier, run.rows.clone(), now, false), list);
            }
        });
        let open = match fate {
            Fate::Waits(open) => open,
            Fate::Overflows(overflow) if P::RULES.can_overflow => {
                cx.overflowed(overflow);
                list.truncate(before.0);
                (self.outdone, self.surviving) = (before.1, before.2);
                return if run.at.is_match { self.leave(run, 0, list) } else { self.spare.retire(run) };
            }
            _ => 0,
        };
        let Some(edge) = last else { return self.leave(run, open, list) };
        let supersedes = P::RULES.is_greedy && P::STEPS[usize::from(edge.to)].accepts;
        let stays = !supersedes && (open != 0 || P::RULES.is_greedy && run.at.is_match);
        if stays {
            self.arrive_now(take(edge, run.rows.clone(), now, false), list, cx, now, out);
            self.leave(run, open, list);
        } else {
            self.arrive_now(take(edge, run.rows, now, false), list, cx, now, out);
        }
    }

    /// Moves a partition's only run where it lies, if it just takes the event and goes on. Returns whether it did.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step_lone_run(&mut self, runs: &mut Runs<P>, cx: &Context<'_, P>, now: &Arrival<'_, P>) -> bool {
        let Some(run) = runs.list.front_mut() else { return false };
        let mut taken = None;
        let (Fate::Leaves, Some(edge)) = (judge(&run.view(), &cx.scope, now, |edge| taken = Some(edge)), taken) else {
            return false;
        };
        let target = &P::STEPS[usize::from(edge.to)];
        // A match is reported now, or held; one that is held must be kept until a better one comes.
        if if P::RULES.is_greedy { run.at.is_match && !target.accepts } else { target.accepts } {
            return false;
        }
        P::update(&mut run.rows, now, OneLane { lane: 0, is_fresh: false, takes: true, label: edge.label });
        run.at = Place::of::<P>(edge.to);
        (self.has_match, self.outdone) = (target.accepts, Some(run.start()).filter(|_| target.accepts));
        runs.listening_to_all();
        true
    }

    /// [`arrive`](Pass::arrive), which reports at once where no match bears on another or on a predicate.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn arrive_now(
        &mut self,
        mut run: Run<P>,
        list: &mut VecDeque<Run<P>>,
        cx: &mut Context<'_, P>,
        now: &Arrival<'_, P>,
        out: &mut impl Report<P::Output>,
    ) {
        if const { P::RULES.reports_each_match_alone() } && std::mem::take(&mut run.at.is_match) {
            cx.report(Some(now), now.tick, (&run.rows, 0), out);
            if run.at.open == 0 {
                return self.spare.retire(run);
            }
        }
        self.arrive(run, list);
    }
}

#[inline(always)]
fn take<P: Pattern>(edge: &Edge, mut rows: P::Rows, now: &Arrival<'_, P>, is_fresh: bool) -> Run<P> {
    P::update(&mut rows, now, OneLane { lane: 0, is_fresh, takes: true, label: edge.label });
    Run::at(edge.to, rows)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn take_event<const IS_FEW: bool, P: Pattern>(
    runs: &mut Runs<P>,
    spare: &mut Spare<P>,
    cx: &mut Context<'_, P>,
    now: &Arrival<'_, P>,
    mut may_start: bool,
    out: &mut impl Report<P::Output>,
) -> bool {
    while const { P::RULES.expires_lazily() && !(IS_FEW && Forks::<P>::APPLIES) }
        && let Some(run) = runs.pop_if(|run| run.view().has_lapsed(cx.spans, now.tick))
    {
        spare.retire(run);
    }
    let (first, len) = (runs.first_awake::<IS_FEW>(runs.guards::<IS_FEW>(&cx.scope, now)), runs.list.len());
    let mut pass = Pass::new(spare);
    // A match of the oldest start is sure to be reported, and to discard every start up to this event.
    let dooms_others = P::RULES.is_greedy && P::RULES.after_match == AfterMatch::SkipPastLast && !P::RULES.has_silence;
    let oldest = runs.list.front().filter(|_| dooms_others).map(Run::start);
    let is_doomed = |pass: &Pass<'_, P>| dooms_others && oldest.is_some() && pass.outdone == oldest;
    if const { IS_FEW && Forks::<P>::APPLIES } {
        if first < len {
            Forks::offer_all(runs, pass.spare, cx, now, out);
        }
    } else if first < len
        && !(const { !P::RULES.is_ambiguous && !P::RULES.forward_partial }
            && IS_FEW
            && len == 1
            && pass.step_lone_run(runs, cx, now))
    {
        runs.rewrite::<IS_FEW>(
            first..len,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |run, list| if is_doomed(&pass) { pass.spare.retire(run) } else { pass.offer(run, list, cx, now, out) },
        );
    }
    let is_going = |run: &Run<P>| run.at.open != 0 && !run.view().has_lapsed(cx.spans, now.tick);
    may_start &= match P::RULES.start {
        Start::WhenIdle => !pass.has_match && !cx.has_matched && !runs.list.iter().any(is_going),
        _ => !is_doomed(&pass),
    };
    let has_started = may_start && start::<IS_FEW, P>(runs, &mut pass, cx, now, out);
    if const { !P::RULES.reports_each_match_alone() } && (pass.has_match || P::RULES.reports_endings()) {
        report::report::<IS_FEW, P>(runs, first..runs.list.len(), spare, cx, Some(now), now.tick, out);
    }
    if const { tidy::can_merge::<P>() } && runs.is_due_for_merge() {
        tidy::merge(runs, spare);
    }
    if !IS_FEW {
        runs.fit_to_len();
    }
    has_started
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn start<const IS_FEW: bool, P: Pattern>(
    runs: &mut Runs<P>,
    pass: &mut Pass<'_, P>,
    cx: &mut Context<'_, P>,
    now: &Arrival<'_, P>,
    out: &mut impl Report<P::Output>,
) -> bool {
    let mut has_started = false;
    for edge in P::STEPS[0].edges {
        let rows = pass.spare.blank_rows();
        // A starting predicate reads no aggregate, so it cannot overflow.
        if edge.test.is_some_and(|test| matches!(now.fits(test, &cx.scope, &rows, 0), Ok(true))) {
            has_started = true;
            runs.append::<IS_FEW>(|list| pass.arrive_now(take(edge, rows, now, true), list, cx, now, out));
        } else {
            pass.spare.retire(Run::at(0, rows));
        }
    }
    has_started
}

#[inline]
pub fn meet_deadline<P: Pattern>(
    runs: &mut Runs<P>,
    spare: &mut Spare<P>,
    cx: &mut Context<'_, P>,
    due: Deadline<TickOf<P>>,
    out: &mut impl Report<P::Output>,
) {
    let spans = cx.spans;
    let old_enough = runs.list.iter().take_while(|run| !run.view().is_too_young_for(due.tick, spans)).count();
    let mut pass = Pass::new(spare);
    let rewritten = runs.rewrite::<false>(0..old_enough, |run, list| {
        let mut open = run.at.open;
        if run.view().deadline(spans) <= due {
            open &= if due.is_window { 0 } else { const { passages_with::<P>(Arrow::Any) } };
            for edge in run.view().ended_silences(due.tick, spans).filter(|_| !due.is_window) {
                let mut rows = run.rows.clone();
                P::set_stepped_at(&mut rows, 0, due.tick);
                pass.arrive(Run::at(edge.to, rows), list);
            }
        }
        pass.leave(run, open, list);
    });
    if pass.has_match || P::RULES.reports_endings() {
        report::report::<false, P>(runs, 0..rewritten, spare, cx, None, due.tick, out);
    }
    runs.fit_to_len();
}

pub fn end_input<P: Pattern>(
    runs: &mut Runs<P>,
    spare: &mut Spare<P>,
    cx: &mut Context<'_, P>,
    out: &mut impl Report<P::Output>,
) {
    let mut pass = Pass::new(spare);
    let left = runs.rewrite::<false>(0..runs.list.len(), |run, list| pass.leave(run, 0, list));
    report::report::<false, P>(runs, 0..left, spare, cx, None, Default::default(), out);
}
