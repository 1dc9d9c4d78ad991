//! A step without branches, for short lists of plain runs that fork on `~>`.
//!
//! What each run does is unpredictable, so it is looked up, and both its successors are written and then kept or not.

use super::Spare;
use super::runs::{FEW, Place, Run, Runs};
use crate::aggregate::OneLane;
use crate::engine::{Arrival, Arrow, Context, Cutoffs, NO_LABEL, Pattern, Report, Tests, TickOf};
use crate::plan::lanes_of;
use std::hint::select_unpredictable;
use std::marker::PhantomData;

const CELLS: usize = 256;

/// What a run does with an event.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Action {
    to: Place,
    label: u8,
    /// Whether a run that takes the event goes on, whether it is a match, and whether one that passes it over stays.
    goes_on: bool,
    completes: bool,
    stays: bool,
}

pub struct Forks<P>(PhantomData<P>);

impl<P: Pattern> Forks<P> {
    /// Whether the matcher's runs are all that this can handle.
    pub const APPLIES: bool = P::RULES.reports_each_match_alone()
        && P::RULES.tests_are_harmless
        && P::RULES.updates_are_harmless
        && !P::RULES.has_silence
        && !std::mem::needs_drop::<P::Rows>()
        && size_of::<P::Rows>() <= 64
        && P::RULES.tests < 8
        && P::STEPS.len() << P::RULES.tests <= CELLS
        && Self::has_one_passage_a_step();

    const fn has_one_passage_a_step() -> bool {
        let mut step = 0;
        while step < P::STEPS.len() && P::STEPS[step].open.count_ones() <= 1 {
            step += 1;
        }
        step == P::STEPS.len()
    }

    /// For each step, and each set of tests that hold.
    const ACTIONS: &[Action; CELLS] = &{
        let mut actions =
            [Action { to: Place::of::<P>(0), label: NO_LABEL, goes_on: false, completes: false, stays: false }; CELLS];
        let mut cell = 0;
        while Self::APPLIES && cell < P::STEPS.len() << P::RULES.tests {
            let (edges, action) = (P::STEPS[cell >> P::RULES.tests].edges, &mut actions[cell]);
            let halts = matches!(P::RULES.halt, Some(halt) if cell >> halt & 1 != 0);
            if !edges.is_empty() && !halts {
                let (passage, mut index) = (&P::PASSAGES[edges[0].passage as usize], 0);
                action.stays = !matches!(passage.arrow, Arrow::Adjacent);
                while index < edges.len() {
                    if matches!(edges[index].test, Some(test) if cell >> test & 1 != 0) {
                        let target = &P::STEPS[edges[index].to as usize];
                        action.to = Place { is_match: false, ..Place::of::<P>(edges[index].to) };
                        action.label = edges[index].label;
                        (action.goes_on, action.completes) = (target.open != 0, target.accepts);
                        action.stays &= matches!(passage.arrow, Arrow::Any);
                    }
                    index += 1;
                }
                index = 0;
                while index < passage.unless.len() {
                    action.stays &= cell >> passage.unless[index] & 1 == 0;
                    index += 1;
                }
            }
            cell += 1;
        }
        actions
    };

    /// For each set of tests that hold, whether no run can do more than complete a match and stay.
    const ONLY_COMPLETES: &[bool; CELLS] = &{
        let (mut only_completes, mut cell) =
            ([P::RULES.decided_by_guard == Tests::MAX; CELLS], 1 << (P::RULES.tests % 8));
        while Self::APPLIES && cell < P::STEPS.len() << P::RULES.tests {
            let is_final = P::STEPS[cell >> P::RULES.tests].open == 0;
            only_completes[cell % (1 << P::RULES.tests)] &=
                is_final || Self::ACTIONS[cell].stays && !Self::ACTIONS[cell].goes_on;
            cell += 1;
        }
        only_completes
    };

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn action(run: &Run<P>, cx: &Context<'_, P>, now: &Arrival<'_, P>, cutoffs: Cutoffs<TickOf<P>>) -> &'static Action {
        let holds =
            |test: usize| usize::from(matches!(P::test(test as u8, &cx.scope, now, &run.rows, 0), Ok(true))) << test;
        let cell = (0..P::RULES.tests).map(holds).sum::<usize>() | usize::from(run.at.step) << P::RULES.tests;
        // No run is at the origin, so its first cell serves for one that does nothing.
        &Self::ACTIONS[select_unpredictable(run.view().is_before(cutoffs), 0, cell) % CELLS]
    }

    /// Gives the event to every run, and reports.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn offer_all(
        runs: &mut Runs<P>,
        spare: &mut Spare<P>,
        cx: &mut Context<'_, P>,
        now: &Arrival<'_, P>,
        out: &mut impl Report<P::Output>,
    ) {
        let cutoffs = cx.spans.cutoffs(now.tick);
        let taking = |run: &Run<P>, action: &Action| {
            let mut rows = run.rows.clone();
            P::update(&mut rows, now, OneLane { lane: 0, is_fresh: false, takes: true, label: action.label });
            rows
        };
        let list = runs.listening_to_all();
        if !list.as_slices().1.is_empty() {
            list.make_contiguous();
        }
        let (old, mut completing) = (list.as_slices().0, 0_u32);
        let mut report = |cx: &mut Context<'_, P>, completing: u32| {
            for run in lanes_of(completing).map(|place| &old[place]) {
                let rows = taking(run, Self::action(run, cx, now, Cutoffs::default()));
                cx.report(Some(now), now.tick, (&rows, 0), out);
            }
        };
        if Self::ONLY_COMPLETES[now.guards as usize % CELLS] {
            for run in old.iter().rev() {
                completing = 2 * completing + u32::from(Self::action(run, cx, now, cutoffs).completes);
            }
            return report(cx, completing);
        }
        if spare.next.is_empty() {
            spare.next.resize_with(2 * FEW, || Run::at(0, Default::default()));
        }
        let (next, mut kept) = (&mut spare.next[..2 * FEW], 0);
        for (place, run) in old.iter().enumerate() {
            let action = Self::action(run, cx, now, cutoffs);
            completing |= u32::from(action.completes) << (place % FEW);
            next[kept % (2 * FEW)] = Run { at: action.to, rows: taking(run, action) };
            kept += usize::from(action.goes_on);
            next[kept % (2 * FEW)] = run.clone();
            kept += usize::from(action.stays);
        }
        report(cx, completing);
        list.clear();
        list.extend(next[..kept].iter().cloned());
    }
}
