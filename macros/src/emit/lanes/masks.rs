//! The reactions of all states at once: each guard becomes the mask of the lanes for which it holds.

use super::new_mask;
use crate::check::{Condition, Cost};
use crate::emit::{Generator, numbered};
use crate::machine::{Guard, Label, Open, TestId};
use crate::store::Lanes;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::collections::{BTreeMap, BTreeSet};

/// Code that binds the new mask of each state; `__takers`, the lanes that took the event and go on; `__waiters`, those of
/// them that begin a silence; and `__finished`.
pub(super) struct Moves {
    pub code: TokenStream,
    /// The lanes that took the event under each label, and go on.
    pub takers: Vec<(Label, Ident)>,
    /// The same for those that it completes.
    pub finishers: Vec<(Label, Ident)>,
}

impl Generator<'_> {
    /// The lanes for which a condition holds, if it cannot panic. Dead lanes are evaluated too.
    /// What must be asked of each row goes into `of_rows`, so that one pass answers it all.
    fn unasked_lanes(&self, condition: &Condition, is_match: bool, of_rows: &mut Vec<TokenStream>) -> TokenStream {
        let reads_run =
            |condition: &Condition| condition.atoms().any(|atom| !self.machine.needs[atom].columns.is_empty());
        let mut each = |parts: &[Condition]| {
            parts.iter().map(|part| self.unasked_lanes(part, is_match, of_rows)).collect::<Vec<_>>()
        };
        let holds = self.scalar(condition, is_match, true);
        match condition {
            _ if !reads_run(condition) => quote!(__mr::all_if(#holds)),
            Condition::Not(inner) => {
                let inner = self.unasked_lanes(inner, is_match, of_rows);
                quote!(!#inner)
            }
            Condition::All(parts) => {
                let parts = each(parts);
                quote!((u32::MAX #(& #parts)*))
            }
            Condition::Any(parts) => {
                let parts = each(parts);
                quote!((0 #(| #parts)*))
            }
            _ => {
                let known = of_rows.iter().position(|known| known.to_string() == holds.to_string());
                let index = known.unwrap_or(of_rows.len());
                of_rows.extend(known.is_none().then_some(holds));
                quote!(__of_rows[#index])
            }
        }
    }

    /// Those of `__asked` for which a test holds.
    fn test_lanes(&self, test: TestId) -> TokenStream {
        let (call, row, unasked) =
            (self.call_test(test, &quote!({ return false })), self.lane_row(), numbered("__test", test));
        let asked = if self.machine.columns_of(test).is_empty() {
            quote!(__asked & __mr::all_if(__asked != 0 && #call))
        } else {
            quote!({
                let mut __lanes = 0;
                for __lane in __mr::bits(__asked) {
                    let __row = &#row;
                    __lanes |= u32::from(#call) << __lane;
                }
                __lanes
            })
        };
        self.unasked_or(test, || quote!(__asked & #unasked), &asked)
    }

    /// Those of `__asked` for which a guard holds.
    fn guard_lanes(&self, guard: &Guard, open: Open) -> TokenStream {
        let each = |parts: &[Guard]| parts.iter().map(|part| self.guard_lanes(part, open)).collect::<Vec<_>>();
        match guard {
            Guard::Test(test) => self.test_lanes(*test),
            Guard::Open(passage) => {
                if open >> passage & 1 != 0 {
                    quote!(__asked)
                } else {
                    quote!(0_u32)
                }
            }
            Guard::Answer(index) => {
                let answer = numbered("__answer", *index);
                quote!(__asked & #answer)
            }
            Guard::Not(inner) => {
                let inner = self.guard_lanes(inner, open);
                quote!(__asked & !(#inner))
            }
            Guard::All(parts) => {
                let parts = each(parts);
                quote!({ #(let __asked = #parts;)* __asked })
            }
            Guard::Any(parts) => {
                let parts = each(parts);
                quote!(__asked & !{ #(let __asked = __asked & !(#parts);)* __asked })
            }
        }
    }

    pub(super) fn moves(&self, lanes: &Lanes) -> Moves {
        let (mut takers, mut finishers, mut tests, mut states) =
            (BTreeMap::new(), BTreeMap::new(), BTreeSet::new(), Vec::new());
        for (index, &(step, open)) in lanes.states.iter().enumerate() {
            let reaction = self.machine.reaction(step);
            tests.extend(reaction.tests());
            let (names, answers) = ((0..).map(|index| numbered("__answer", index)), reaction.answers.iter());
            let (names, answers): (Vec<_>, Vec<_>) =
                names.zip(answers.map(|guard| self.guard_lanes(guard, open))).unzip();
            let mut takes = Vec::new();
            for take in &self.machine.states[step].takes {
                let fits = self.guard_lanes(&reaction.fits[take.answer], open);
                let targets = match lanes.index(take.edge.to, take.open) {
                    Some(state) => {
                        let by_label =
                            takers.entry(take.label).or_insert_with(|| format_ident!("__takers{}", take.label));
                        let (mask, waits) = (new_mask(state), (take.arms != 0).then(|| quote!(__waiters |= __fits;)));
                        quote!(#mask |= __fits; #by_label |= __fits; #waits)
                    }
                    None => {
                        let by_label =
                            finishers.entry(take.label).or_insert_with(|| format_ident!("__finishers{}", take.label));
                        quote!(#by_label |= __fits;)
                    }
                };
                let outranks = take.outranks.then(|| quote!(let __asked = __asked & !__fits;));
                takes.push(quote!(let __fits = #fits; #targets #outranks));
            }
            // A lane stays with exactly those passages open whose guards hold.
            let stays = lanes.stays[index].iter().filter_map(|&stays_open| {
                let is_as_said = reaction.stays.iter().map(|(passage, guard)| {
                    let (lanes, not) =
                        (self.guard_lanes(guard, open), (stays_open >> passage & 1 == 0).then(|| quote!(!)));
                    quote!(& #not (#lanes))
                });
                let mask = new_mask(lanes.index(step, stays_open)?);
                Some(quote!(#mask |= __asked #(#is_as_said)*;))
            });
            states.push(quote!({
                let __asked = u32::from(__head.masks[#index]) & __unlapsed;
                #(let #names = #answers;)*
                #(#stays)*
                #(#takes)*
            }));
        }
        let mut of_rows = Vec::new();
        let unasked = tests.into_iter().filter(|&test| self.machine.cost_of(test) != Cost::Costly).map(|test| {
            let (name, test) = (numbered("__test", test), &self.machine.tests.list[test]);
            let lanes = self.unasked_lanes(&test.condition, test.is_match, &mut of_rows);
            quote!(let #name = #lanes;)
        });
        let unasked: Vec<_> = unasked.collect();
        let of_rows = (!of_rows.is_empty()).then(|| {
            quote! {
                let __of_rows = __mr::lanes_where(__block.chunks, #[inline(always)] |__chunk, __lane| {
                    let __row = &__matchregex_row(__chunk, __lane);
                    [#(#of_rows),*]
                });
            }
        });
        let masks = (0..lanes.states.len()).map(new_mask).chain(takers.values().chain(finishers.values()).cloned());
        let (row, taking, finishing) = (super::no_row(), takers.values(), finishers.values());
        let code = quote! {
            #row
            #of_rows
            #(#unasked)*
            #(let mut #masks = 0_u32;)*
            let mut __waiters = 0_u32;
            #(#states)*
            let (__takers, __finished) = (0_u32 #(| #taking)*, 0_u32 #(| #finishing)*);
        };
        Moves { code, takers: takers.into_iter().collect(), finishers: finishers.into_iter().collect() }
    }
}
