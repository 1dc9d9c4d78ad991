//! The step of a machine whose runs share the events that they fork on, and the impl of the runtime's `Choosing`.

use super::conditions::no_row;
use super::{Generator, inline_always, number, numbered};
use crate::check::Cost;
use crate::machine::{NO_LABEL, TestId};
use proc_macro2::TokenStream;
use quote::quote;

impl Generator<'_> {
    /// How many steps log their events.
    pub(super) fn choice_logs(&self) -> usize {
        if self.machine.shares_choices { self.machine.states.len() - 3 } else { 0 }
    }

    /// A test of the runs that wait at the step. Only a harmless one is tried without a run.
    fn test_at(&self, step: usize, test: Option<TestId>) -> TokenStream {
        let Some(test) = test else { return quote!(true) };
        let holds = self.call_test(test, &TokenStream::new());
        if self.machine.cost_of(test) == Cost::Harmless {
            return holds;
        }
        let may_hold = self.may_hold(test).into_iter();
        quote! {
            #({ let (__params, __event) = (__scope.params, &__now.event); #may_hold } &&)*
            __memory.choices.has_run_at::<Self>(#step, __mr::live_runs(__cx, &__runs.list)) && #holds
        }
    }

    /// Reports every run that waits for the last step.
    fn report_choices(&self) -> TokenStream {
        let (last, label) = (self.choice_logs() + 1, self.label_after(self.choice_logs() + 1));
        let mut forks = quote!({
            let mut __match = __mr::Clone::clone(__fork.0);
            __matchregex_take(&mut __match.row, &mut __match.rest, __values, false, #label);
            __mr::trace::matched::<Self>(&__match);
            __matchregex_emit(__cx, __memory, __mr::Some(&__now.event), &__match.row, &__match.rest, __mr::Ending::Matched);
            true
        });
        for step in (1..last).rev().map(number) {
            forks = quote!(__choices.each_fork::<Self>(#step, __fork, #[inline(always)] |__fork| #forks));
        }
        quote! {
            let (__choices, __live) = (::core::mem::take(&mut __memory.choices), __mr::live_runs(__cx, &__runs.list));
            __choices.each_start::<Self>(__live, #[inline(always)] |__fork| #forks);
            __memory.choices = __choices;
        }
    }

    fn label_after(&self, step: usize) -> u8 {
        self.machine.states[step].takes[0].label.min(NO_LABEL - 1)
    }

    pub(super) fn step_with_choices(&self) -> TokenStream {
        let (logs, start, report) = (self.choice_logs(), self.start_run(), self.report_choices());
        let is_chosen = |step| self.test_at(step, self.machine.reaction(step).questions[0].test);
        let (names, tests): (Vec<_>, Vec<_>) =
            (1..=logs + 1).map(|step| (numbered("__is_chosen", step), is_chosen(step))).unzip();
        let halts = self.machine.tests.halt().map(|halt| self.test_at(1, Some(halt))).into_iter();
        let is_used_up = self.machine.states[logs + 1].lasting == 0;
        let (last, logged, row) = (&names[logs], &names[..logs], no_row());
        let (indexes, steps): (Vec<_>, Vec<_>) = (0..logs).map(|index| (index, number(index + 1))).unzip();
        // Every test comes before any output, which `Recent()` would see; and the event is no choice for its own match.
        quote! {
            #row
            #(if #halts {
                __mr::trace::end_all::<Self>(&__runs.list, "halt or require");
                __runs.list.clear();
            })*
            #(let #names = #tests;)*
            #start
            if #last {
                #report
                if #is_used_up { __memory.choices.end_last_forks::<Self>(__runs) }
            }
            #(if #logged {
                __mr::trace::step::<Self>(#steps, &<Self as __mr::Kernel>::STEPS[#steps].takes[0]);
                __memory.choices.logs[#indexes].push(__MatchregexRecord::of(__values));
            })*
            __memory.choices.watch(__cx, __runs);
        }
    }

    pub(super) fn choosing(&self) -> TokenStream {
        let (name, inline) = (self.name, inline_always());
        let labels = (1..=self.choice_logs()).map(|step| self.label_after(step));
        quote! {
            #[doc(hidden)]
            #[automatically_derived]
            impl __mr::Choosing for #name {
                type Choice = __MatchregexRecord;

                #[inline(always)]
                fn position(__choice: &Self::Choice) -> u64 { __choice.position }

                #inline
                fn extended(__run: &__mr::RunOf<Self>, __step: u16, __choice: &Self::Choice) -> __mr::RunOf<Self> {
                    let (mut __run, __label) = (__mr::Clone::clone(__run), [#(#labels),*][usize::from(__step) - 1]);
                    __matchregex_take(&mut __run.row, &mut __run.rest, &__choice.values(), false, __label);
                    __run
                }
            }
        }
    }
}
