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

    /// The `not`s of the step's arrow.
    fn forbidden_at(&self, step: usize) -> Vec<Option<TestId>> {
        let passage = &self.matcher.automaton.passages[self.machine.states[step].takes[0].edge.passage];
        passage.unless.iter().map(|&predicate| self.machine.tests.of_bystander(predicate)).collect()
    }

    /// Whether an event can end the wait of all runs at the step.
    pub(super) fn can_cut(&self, step: usize) -> bool {
        self.machine.states[step].lasting == 0 || !self.forbidden_at(step).is_empty()
    }

    /// How many logs have room for cuts: all or none.
    pub(super) fn cut_logs(&self) -> usize {
        if (1..=self.choice_logs()).any(|step| self.can_cut(step)) { self.choice_logs() } else { 0 }
    }

    /// A test of the runs that wait at the step, or of all. Only a harmless one is tried without a run.
    fn test_at(&self, step: Option<usize>, test: Option<TestId>) -> TokenStream {
        let Some(test) = test else { return quote!(true) };
        let holds = self.call_test(test, &TokenStream::new());
        if self.machine.cost_of(test) == Cost::Harmless {
            return holds;
        }
        let may_hold = self.may_hold(test).into_iter();
        let live = quote!(__mr::live_runs(__cx, &__runs.list));
        let is_asked =
            step.map_or(quote!(!#live.is_empty()), |step| quote!(__memory.choices.has_run_at::<Self>(#step, #live)));
        quote!((#({ let (__params, __event) = (__scope.params, &__now.event); #may_hold } &&)* #is_asked && #holds))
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

    /// Works out whether the event follows the runs at the step, and whether it ends their wait.
    fn ask_at(&self, step: usize) -> TokenStream {
        let (is_chosen, is_cut) = (numbered("__is_chosen", step), numbered("__is_cut", step));
        let fits = self.test_at(Some(step), self.machine.reaction(step).questions[0].test);
        let forbidden = self.forbidden_at(step).into_iter().map(|test| self.test_at(Some(step), test));
        let is_used_up = self.machine.states[step].lasting == 0;
        // Between cuts, an event that follows no run would pass for one that does.
        let is_awaited = match self.cut_logs() {
            0 => quote!(true),
            _ => quote!(__memory.choices.may_have_run_at::<Self>(#step, &__runs.list)),
        };
        quote! {
            let #is_chosen = #fits && #is_awaited;
            let #is_cut = #is_used_up && #is_chosen || (false #(|| #forbidden)*) && #is_awaited;
        }
    }

    /// Logs the event as a choice of the runs at the step, and then as their cut.
    fn log_at(&self, step: usize) -> TokenStream {
        let (is_chosen, is_cut, id) = (numbered("__is_chosen", step), numbered("__is_cut", step), number(step));
        let cut = self.can_cut(step).then(
            || quote!(if #is_cut { __memory.choices.cut::<Self>(#step, __runs, __MatchregexRecord::of(__values)) }),
        );
        quote! {
            if #is_chosen {
                __mr::trace::step::<Self>(#id, &<Self as __mr::Kernel>::STEPS[#step].takes[0]);
                __memory.choices.logs[#step - 1].push(__MatchregexRecord::of(__values));
            }
            #cut
        }
    }

    pub(super) fn step_with_choices(&self) -> TokenStream {
        let (last, start, report, row) = (self.choice_logs() + 1, self.start_run(), self.report_choices(), no_row());
        let halts = self.machine.tests.halt().map(|halt| self.test_at(None, Some(halt))).into_iter();
        let (asks, logs) = ((1..=last).map(|step| self.ask_at(step)), (1..last).rev().map(|step| self.log_at(step)));
        let (is_chosen, is_cut) = (numbered("__is_chosen", last), numbered("__is_cut", last));
        // Every test comes before any output, which `Recent()` would see. The last step comes first, so that the event
        // neither follows nor cuts the forks that it makes.
        quote! {
            #row
            #(if #halts {
                __mr::trace::end_all::<Self>(&__runs.list, "halt or require");
                __runs.list.clear();
            })*
            #(#asks)*
            #start
            if #is_chosen { #report }
            if #is_cut { __memory.choices.end_last_forks::<Self>(__runs) }
            #(#logs)*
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
