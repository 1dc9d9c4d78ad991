//! The determinised machine as a table, and the step that reads it.

use super::conditions::{Class, ClassBit};
use super::{Generator, Packing, inline_always, number};
use crate::automaton::ORIGIN;
use crate::store::{Automaton, Group, Place};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

impl Generator<'_> {
    /// The bits of the tests that the event fits.
    fn class(&self, automaton: &Automaton) -> Class {
        let of_starts = self.machine.reaction(ORIGIN).tests();
        // Only a list can tell what an overflow ends, unless there is no run and one question.
        let is_alone = automaton.states.len() == 1 && self.machine.reaction(ORIGIN).questions.len() == 1;
        let on_overflow = if is_alone {
            quote!({
                __cx.overflow(__overflow);
                false
            })
        } else {
            quote!({ return false })
        };
        let bits = automaton.tests.iter().enumerate().map(|(bit, &test)| {
            let (starts, call) = (of_starts.contains(&test), self.call_test(test, &on_overflow));
            let asked = quote!((__MATCHREGEX_ASKED[__state] >> #bit & 1 != 0 || #starts && __may_start) && #call);
            let parts = self.machine.tests.list[test].condition.conjuncts().iter().collect();
            ClassBit { bit, parts, holds: self.unasked_or(test, || self.speculate(test), &asked) }
        });
        let gate = automaton.has_gate.then_some(automaton.tests.len()).into_iter();
        let Class { of_event, whole } = self.class_of(bits);
        Class { of_event, whole: quote!(#whole #(| usize::from(__may_start) << #gate)*) }
    }

    /// Has each register take the event as the transition says.
    fn register_updates(&self, automaton: &Automaton) -> TokenStream {
        let (indexes, registers) = (0..automaton.registers, automaton.registers);
        let is_harmless = self.matcher.syntax.each_row.is_none()
            && self.columns_in(Group::Row).chain(self.columns_in(Group::Rest)).all(|id| self.is_plain_column(id));
        if !is_harmless {
            return quote!(#(
                let __is_fresh = usize::from(__transition.start) == #indexes;
                __matchregex_take(&mut __head.rows[#indexes], &mut __head.rests[#indexes], __values, __is_fresh, __transition.labels[#indexes]);
            )*);
        }
        // What a register without a run adds up is never read, and a start overwrites it.
        let always_takes = automaton.all_take.then(|| quote!(.min(__mr::NONE - 1)));
        quote! {
            #(__matchregex_take(&mut __head.rows[#indexes], &mut __head.rests[#indexes], __values, false, __transition.labels[#indexes] #always_takes);)*
            let __label = __transition.labels[usize::from(__transition.start).min(#registers - 1)].min(__mr::NONE - 1);
            let (__row, __rest) = __automaton.register(__head, __transition.start);
            __matchregex_take(__row, __rest, __values, true, __label);
        }
    }

    /// With no key, each event waits for the state of the last. A shift gives it sooner than a look-up.
    fn next_state(&self, automaton: &Automaton, class_bits: usize) -> TokenStream {
        if automaton.states.len() > 16 || !self.matcher.key.is_empty() {
            return quote!(__transition.next);
        }
        let next = |state: usize, class: usize| u64::from(automaton.transitions[8 * (state << class_bits | class)]);
        let rows = (0..1 << class_bits)
            .map(|class| (0..automaton.states.len()).map(|state| next(state, class) << (4 * state)).sum::<u64>());
        quote!(const { &[#(#rows),*] }[__class].wrapping_shr(4 * __state as u32) as u8 % 16)
    }

    pub(super) fn automaton(&self, automaton: &Automaton) -> Packing {
        let (name, inline, registers) = (self.name, inline_always(), automaton.registers);
        let Class { of_event, whole: class } = self.class(automaton);
        let states = automaton.states.iter().map(|places| {
            let places = places.iter().map(|&Place { step, open, register, fenced }| {
                let step = number(step);
                quote!(__mr::Place { step: #step, open: #open, register: #register, fenced: #fenced })
            });
            quote!(&[#(#places),*])
        });
        let (table, asked) = (Literal::byte_string(&automaton.transitions), Literal::byte_string(&automaton.asked));
        let class_bits = automaton.tests.len() + usize::from(automaton.has_gate);
        let (updates, note) =
            (self.register_updates(automaton), self.note_start(&quote!(__transition.start != __mr::NONE)));
        let matches_at_once = self.machine.states[ORIGIN].takes.iter().any(|take| take.open == 0);
        let unmatched = self
            .matcher
            .syntax
            .forward_unmatched
            .filter(|_| !self.has_log())
            .map(|_| quote!(else { __matchregex_unmatched(__cx, __memory, __now) }));
        let (values, log) = (
            self.current_values(),
            self.log_event(&quote!(__transition.next != 0 || __transition.matched != __mr::NONE)),
        );
        let oldest: Vec<_> =
            automaton.states.iter().map(|places| places.first().map_or(0, |place| place.register)).collect();
        let oldest = Literal::byte_string(&oldest);
        let oldest = quote!(__mr::Taken::first_row(&__head.rests[usize::from(#oldest[usize::from(__head.state)]) % #registers].taken));
        let release = self.release_log(&quote!(__head.state != 0), &oldest);
        let next = self.next_state(automaton, class_bits);
        let items = quote! {
            #[doc(hidden)]
            impl __mr::Determinised<#registers> for #name {
                const STATES: &'static [&'static [__mr::Place]] = &[#(#states),*];

                #inline
                #[allow(unused_parens, clippy::all, clippy::pedantic)]
                fn step_registers(
                    __cx: &mut __mr::Context<'_, Self>,
                    __memory: &mut Self::Memory,
                    __head: &mut __mr::Registers<Self::Row, Self::Rest, #registers>,
                    __automaton: &mut __mr::Automaton<Self::Row, Self::Rest, #registers>,
                    __now: &__mr::Arrival<'_, Self>,
                ) -> bool {
                    #[allow(dead_code)]
                    const __MATCHREGEX_ASKED: &[u8] = #asked;
                    let __may_start = __matchregex_may_start(__cx, __memory, __now);
                    let (__scope, __values) = (&__cx.scope(__memory), #values);
                    let (__state, __row) = (usize::from(__head.state), &__head.rows[0]);
                    let __class = #class;
                    let __transition = __mr::Transition::<#registers>::at(#table, __state << #class_bits | __class);
                    #log
                    if __transition.matched != __mr::NONE {
                        let __register = usize::from(__transition.matched);
                        let __is_fresh = #matches_at_once && __register == #registers;
                        let mut __fresh;
                        let (__row, __rest) = if __is_fresh {
                            __fresh = <(Self::Row, Self::Rest) as __mr::Default>::default();
                            (&mut __fresh.0, &mut __fresh.1)
                        } else {
                            (&mut __head.rows[__register % #registers], &mut __head.rests[__register % #registers])
                        };
                        __matchregex_take(__row, __rest, __values, __is_fresh, __transition.matched_label);
                        __matchregex_emit(__cx, __memory, __mr::Some(&__now.event), __row, __rest, __mr::Ending::Matched);
                    } #unmatched
                    #updates
                    #note
                    __head.state = #next;
                    #release
                    true
                }
            }
        };
        Packing { ty: quote!(__mr::Automaton<__MatchregexRow, __MatchregexRest, #registers>), items, class: of_event }
    }
}
