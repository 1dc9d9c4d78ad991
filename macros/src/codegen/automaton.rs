//! The tables of the automaton plan. They are byte strings, which rustc reads far faster than arrays or `match` arms.

use super::{Generator, number};
use crate::automaton::ORIGIN;
use crate::plan::Table;
use proc_macro2::{Literal, TokenStream};
use quote::quote;

impl Generator<'_> {
    /// The plan's type, and its impl.
    pub(super) fn automaton(&self, table: &Table) -> (TokenStream, TokenStream) {
        let (name, registers, [match_flags, move_flags]) = (self.name, table.registers, table.used_flags);
        let [transitions, truncations, asked] =
            [&table.transitions, &table.truncations, &table.asked].map(|bytes| Literal::byte_string(bytes));
        let runs = table.runs.iter().map(|runs| {
            let (steps, open): (Vec<_>, Vec<_>) = runs.iter().map(|&(step, open)| (number(step), open)).unzip();
            quote!(&[#((#steps, #open)),*])
        });
        let first = self.plan.tests.asked_at(self.matcher, ORIGIN, u32::MAX);
        let bits = table.tests.iter().enumerate().map(|(bit, &test)| {
            let starts = first.contains(&test);
            let holds =
                self.call_test_if(test, &quote!(((#starts & __may_start) | (__asked[__state] >> #bit & 1 != 0))));
            quote!((#holds as usize) << #bit)
        });
        let endings = table.endings.iter().filter(|_| self.matcher.syntax.greedy.is_some());
        let gate_bit = table.tests.len();
        let gate = table.has_gate.then(|| quote!(| (__may_start as usize) << #gate_bit));
        let class_bits = number(gate_bit + usize::from(table.has_gate));
        let implementation = quote! {
            #[automatically_derived]
            impl __mr::AutomatonPattern for #name {
                const CLASS_BITS: u32 = #class_bits;
                const TRANSITIONS: &'static [u8] = #transitions;
                const TRUNCATIONS: &'static [u8] = #truncations;
                const RUNS: &'static [&'static [(u16, u32)]] = &[#(#runs),*];
                const ENDINGS: &'static [u32] = &[#(#endings),*];
                const USED_FLAGS: [u8; 2] = [#match_flags, #move_flags];

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn classify(
                    __state: usize,
                    __may_start: bool,
                    __scope: &__mr::Scope<'_, Self>,
                    __now: &__mr::Arrival<'_, Self>,
                    __rows: &Self::Rows,
                ) -> usize {
                    let __asked = #asked;
                    0 #(| #bits)* #gate
                }
            }
        };
        (quote!(__mr::Automaton<#registers>), implementation)
    }
}
