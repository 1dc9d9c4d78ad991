//! The impl of the runtime's `Joined`: the parts of a list's step, for one run at a time.

use super::conditions::ClassBit;
use super::{Generator, inline_always, option};
use crate::automaton::ORIGIN;
use crate::check::Condition;
use crate::machine::{Discard, Triggers};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeSet;

/// Up to this many pairs of a trigger and a step, each has its own code.
const MAX_COPIED_WAITS: usize = 8;

impl Generator<'_> {
    /// For each step, its passage if it has only one.
    fn only_passages(&self) -> Vec<TokenStream> {
        let mut passages = vec![0_u32; self.machine.states.len()];
        for take in self.machine.states.iter().flat_map(|state| state.takes.iter().chain(&state.silences)) {
            passages[take.edge.to] |= take.open;
        }
        passages.into_iter().map(|open| option(open.is_power_of_two().then_some(open))).collect()
    }

    fn stage_members(&self, Triggers { list, of_reaction, .. }: &Triggers) -> TokenStream {
        let (machine, stages, inline) = (self.machine, &self.layout.stages, inline_always());
        let conditions_at = |step: usize| -> Vec<&[Condition]> {
            let of_test = |test: usize| machine.tests.list[test].condition.conjuncts();
            let of_trigger = |&id: &usize| match &list[id].guard[..] {
                [Condition::Any(guards)] => guards.iter().map(Condition::conjuncts).collect(),
                guard => vec![guard],
            };
            match step {
                ORIGIN => machine.reaction(step).questions.iter().map(|it| it.test.map_or(&[][..], of_test)).collect(),
                _ => of_reaction[machine.states[step].reaction].iter().flat_map(of_trigger).collect(),
            }
        };
        let bits = stages.iter().flat_map(|&bit| {
            conditions_at(bit).into_iter().map(move |parts| ClassBit {
                bit,
                parts: parts.iter().filter(|part| self.is_guard(part)).collect(),
                holds: quote!(),
            })
        });
        let (class, all) = (self.class_of(bits).of_event, stages.iter().map(|step| 1_u8 << step).sum::<u8>());
        quote! {
            const STAGES: u8 = #all;

            #inline
            fn stages_of(__params: &Self::Params, __event: &Self::Event<'_>) -> u8 { let __class: u16 = #class; __class as u8 }
        }
    }

    /// The type of the index, and the impl.
    pub(super) fn joined(&self, all @ Triggers { list, of_reaction, .. }: &Triggers) -> (TokenStream, TokenStream) {
        let (name, inline, arm, mut waits) = (self.name, inline_always(), self.arm(), BTreeSet::new());
        let mut links = 1;
        for (step, state) in self.machine.states.iter().enumerate().skip(1) {
            if !self.matcher.automaton.is_final(step) {
                let own = &of_reaction[state.reaction];
                waits.extend(own.iter().copied().chain((state.adjacent != 0).then_some(0)).map(|it| (it, step as u16)));
                links = links.max(own.len());
            }
        }
        let triggers = waits.iter().map(|wait| wait.0).collect::<BTreeSet<_>>().into_iter();
        let arms = waits.iter().map(|(trigger, step)| quote!((#trigger, #step) => __visit(#step),));
        let at_step = match waits.len() <= MAX_COPIED_WAITS {
            true => quote!(match (__trigger, __step) { #(#arms)* _ => {} }),
            false => quote!(__visit(__step)),
        };
        let (probes_freely, discards_all) =
            (list.iter().all(|trigger| !trigger.can_panic), self.machine.discard == Discard::All);
        let follow =
            |is_fresh| self.follow(&quote!(takes), &quote!((0, false)), &quote!(), &Self::take_values(is_fresh));
        let (advance, begin) = (follow(false), follow(true));
        let (fits, values) = (Self::first_fits(&quote!(__may_start)), self.current_values());
        let locals = quote! {
            let (__spans, __values) = (&__cx.settings.spans, #values);
            let (mut __arms, mut __asks, mut __has_ended, mut __is_idle) = (0_u64, 0_u64, false, true);
        };
        let (cx, now) = (quote!(__cx: &mut __mr::Context<'_, Self>), quote!(__now: &__mr::Arrival<'_, Self>));
        let (only_passages, stage_members) = (self.only_passages(), self.stage_members(all));
        let item = quote! {
            #[doc(hidden)]
            #[automatically_derived]
            #[allow(unused_mut, unused_assignments, unused_parens, trivial_numeric_casts, clippy::all, clippy::pedantic)]
            impl __mr::Joined for #name {
                const PROBES_FREELY: bool = #probes_freely;
                const DISCARDS_ALL: bool = #discards_all;
                const ONLY_PASSAGES: &'static [__mr::Option<u32>] = &[#(#only_passages),*];

                #stage_members

                #inline
                fn each_trigger(mut __visit: impl __mr::FnMut(usize)) { #(__visit(#triggers);)* }

                #inline
                fn at_step(__trigger: usize, __step: u16, __visit: impl __mr::FnOnce(u16)) { #at_step }

                #inline
                fn advance(#cx, #now, (__step, __run): (u16, &mut __mr::RunOf<Self>), __fits: u128) {
                    #locals
                    let __step = &<Self as __mr::Kernel>::STEPS[usize::from(__step)];
                    #advance;
                    #arm
                }

                #inline
                fn first_fits(#cx, __memory: &mut Self::Memory, #now) -> u128 {
                    let __may_start = __matchregex_may_start(__cx, __memory, __now);
                    let __scope = &__cx.scope(__memory);
                    let __fits = #fits;
                    __fits.into()
                }

                #inline
                fn begin(#cx, #now, __run: &mut __mr::RunOf<Self>, __fits: u128) {
                    #locals
                    let __step = &<Self as __mr::Kernel>::STEPS[0];
                    #begin;
                    #arm
                }

                #inline
                fn report(#cx, __memory: &mut Self::Memory, #now, __run: &__mr::RunOf<Self>) {
                    __matchregex_emit(__cx, __memory, __mr::Some(&__now.event), &__run.row, &__run.rest, __mr::Ending::Matched);
                }
            }
        };
        (quote!(__mr::Joins<Self, #links>), item)
    }
}
