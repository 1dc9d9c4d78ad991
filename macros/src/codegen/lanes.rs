//! The step of the lanes plan: the pattern's edges as straight-line operations on masks.

use super::{Generator, number, numbered};
use crate::automaton::{Edge, ORIGIN, PassageId, StepId};
use crate::check::{Condition, Cost, Policy};
use crate::plan::{Layout, TestId};
use crate::syntax::Arrow;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::BTreeMap;

fn state_of(layout: &Layout, step: StepId, passage: PassageId) -> usize {
    layout.states.iter().position(|&state| state == (step, passage)).unwrap_or_default()
}

fn before(state: usize) -> Ident {
    numbered("__before", state)
}

fn after(state: usize) -> Ident {
    numbered("__after", state)
}

impl Generator<'_> {
    /// The lanes of `__asking` for which the condition holds. Those that overflow are added to `__failed`.
    fn vector(&self, condition: &Condition, is_match: bool) -> TokenStream {
        let mask = quote!(<<Self as __mr::LanesPattern>::Mask as __mr::Mask>);
        match condition {
            _ if condition.atoms().all(|atom| self.plan.needs[atom].columns.is_empty()) => {
                let holds = self.scalar(condition, is_match);
                let is_asked = (!self.is_harmless(condition)).then(|| quote!(__asking != __MATCHREGEX_NONE &&));
                quote!({ let __lane = 0; #mask::only_if(__asking, #is_asked #holds) })
            }
            Condition::Atom(id) => {
                let (call, needs) = (self.call_atom(*id, is_match), &self.plan.needs[*id]);
                match needs.cost {
                    _ if needs.can_overflow => quote!(__overflows.filter(__asking, &mut __failed, |__lane| #call)),
                    Cost::Harmless => quote!((__asking & #mask::each(|__lane| #call))),
                    Cost::Cheap => {
                        let twin = numbered("__matchregex_wrapping_", *id);
                        quote!(#mask::each_of(__asking, |__lane| #call, |__lane| #twin(__scope, __now, __rows, __lane, #is_match)))
                    }
                    Cost::Costly => quote!(#mask::filter(__asking, |__lane| #call)),
                }
            }
            Condition::Not(inner) => {
                let inner = self.vector(inner, is_match);
                quote!({ let __holds = #inner; __asking & !__holds & !__failed })
            }
            Condition::All(parts) => {
                let parts = parts.iter().map(|part| self.vector(part, is_match));
                quote!({ #(let __asking = #parts;)* __asking })
            }
            Condition::Any(parts) => {
                let parts = parts.iter().map(|part| self.vector(part, is_match));
                quote!({ let __found = __MATCHREGEX_NONE; #(let __found = __found | #parts; let __asking = __asking & !__found & !__failed;)* __found })
            }
            Condition::Variant(_) | Condition::Follows(_) => {
                unreachable!("these have no atom, so the first arm took them")
            }
        }
    }

    /// Evaluates each test once, for the union of the masks that ask for it. A run that overflows leaves those masks,
    /// and the others of its step.
    fn evaluate(&self, layout: &Layout, asking: BTreeMap<TestId, Vec<usize>>) -> TokenStream {
        let evaluate = |(test, states): (TestId, Vec<usize>)| {
            let (fits, masks) = (numbered("__fits", test), states.iter().copied().map(before));
            let test = &self.plan.tests.list[test];
            let holds = self.vector(&test.condition, test.is_match);
            let shares_step =
                |other: &usize| states.iter().any(|&state| layout.states[state].0 == layout.states[*other].0);
            let ended =
                (0..layout.states.len()).filter(|_| self.can_overflow(&test.condition)).filter(shares_step).map(before);
            quote! {
                let (__asking, mut __failed): (Self::Mask, Self::Mask) = (__MATCHREGEX_NONE #(| #masks)*, __MATCHREGEX_NONE);
                let #fits = #holds;
                #(let #ended = #ended & !__failed;)*
            }
        };
        asking.into_iter().map(evaluate).collect()
    }

    fn advance(&self, layout: &Layout) -> TokenStream {
        let (matcher, tests) = (self.matcher, &self.plan.tests);
        let automaton = &matcher.automaton;
        let states = 0..layout.states.len();
        let (befores, afters): (Vec<_>, Vec<_>) = states.clone().map(|state| (before(state), after(state))).unzip();
        let mut body = quote! {
            let [#(#befores),*] = *__masks;
            #(let mut #afters: Self::Mask = __MATCHREGEX_NONE;)*
        };
        if let Some(halt) = tests.halt() {
            let halts = numbered("__fits", halt);
            body.extend(self.evaluate(layout, BTreeMap::from([(halt, states.clone().collect())])));
            body.extend(quote!(#(let #befores = #befores & !#halts;)*));
        }

        let mut edges: Vec<(usize, TestId, &Edge)> = automaton
            .later_edges()
            .filter_map(|(from, edge)| {
                Some((state_of(layout, from, edge.passage), tests.of_edge(matcher, edge)?, edge))
            })
            .collect();
        let mut asking: BTreeMap<TestId, Vec<usize>> = BTreeMap::new();
        edges.iter().for_each(|&(state, test, _)| asking.entry(test).or_default().push(state));
        body.extend(self.evaluate(layout, asking));

        // A match ends its start unless all matches are reported, so the first edge to complete one is the only one taken.
        let ends_start = matcher.policy != Policy::NoSkip;
        edges.sort_by_key(|(.., edge)| !automaton.steps[edge.to].accepts());
        for &(state, test, edge) in &edges {
            let (from, fits, target) = (before(state), numbered("__fits", test), &automaton.steps[edge.to]);
            let unless_completed = ends_start.then(|| quote!(&!__completed));
            let entered = target.passages().into_iter().map(|passage| after(state_of(layout, edge.to, passage)));
            let (completes, label) =
                (target.accepts().then(|| quote!(__completed |= __takes;)), edge.label().into_iter());
            body.extend(quote! {
                let __takes = #from & #fits #unless_completed;
                __taken |= __takes;
                #(__by_label[#label] |= __takes;)*
                #(#entered |= __takes;)*
                #completes
            });
        }

        let waiting = states.filter(|&state| automaton.passages[layout.states[state].1].arrow != Arrow::Adjacent);
        let (mut forbidding, mut waits): (BTreeMap<TestId, Vec<usize>>, _) = (BTreeMap::new(), TokenStream::new());
        let (mut uncommitted, mut values) = (Vec::new(), Vec::new());
        for state in waiting {
            let (step, passage) = layout.states[state];
            let commits = |&&(from, _, edge): &&(usize, TestId, &Edge)| {
                layout.states[from].0 == step
                    && automaton.arrow(edge) != Arrow::Any
                    && automaton.passages[passage].arrow == Arrow::Next
            };
            let (others, fits): (Vec<_>, Vec<_>) =
                edges.iter().filter(commits).map(|&(from, test, _)| (before(from), numbered("__fits", test))).unzip();
            let (from, to, forbidden) = (before(state), after(state), tests.forbidden_by(matcher, passage));
            values.push(quote!(#from #(& !(#others & #fits))*));
            forbidden.iter().for_each(|&test| forbidding.entry(test).or_default().push(state));
            let forbidden = forbidden.into_iter().map(|test| numbered("__fits", test));
            waits.extend(quote!(#to |= #from #(& !#forbidden)*;));
            uncommitted.push(from);
        }
        let (forbidding, labels) = (self.evaluate(layout, forbidding), matcher.predicates.len());
        // A greedy match goes on, and is output after the event that ends it.
        let is_earliest = matcher.syntax.greedy.is_none();
        let survivors = (ends_start && is_earliest).then(|| quote!(&!__completed));
        let others_are_dead = automaton.is_adjacent() && is_earliest && matcher.syntax.forward_partial.is_none();
        let masks = afters.iter().map(|after| quote!(#after #survivors));
        quote! {
            let (__scope, mut __overflows) = (&__cx.scope, __mr::Overflows::new(__cx.error));
            let (mut __taken, mut __completed, mut __by_label): (Self::Mask, Self::Mask, [Self::Mask; #labels]) = (__MATCHREGEX_NONE, __MATCHREGEX_NONE, [__MATCHREGEX_NONE; #labels]);
            let __rows = &*__columns;
            #body
            let (#(#uncommitted,)*) = (#(#values,)*);
            #forbidding
            #waits
            *__masks = [#(#masks),*];
            let __update = __mr::ManyLanes { taken: __taken, others_are_dead: #others_are_dead, by_label: &__by_label };
            <Self as __mr::Pattern>::update(__columns, __now, __update);
            __completed
        }
    }

    fn open(&self, layout: &Layout) -> TokenStream {
        let automaton = &self.matcher.automaton;
        let mut edges: Vec<_> = automaton.steps[ORIGIN].edges.iter().collect();
        edges.sort_by_key(|edge| !automaton.steps[edge.to].accepts());
        let tries = edges.iter().enumerate().filter_map(|(index, edge)| {
            let fits = self.call_test_if(self.plan.tests.of_edge(self.matcher, edge)?, &quote!(__may_start));
            let (target, label) = (&automaton.steps[edge.to], number(edge.label().unwrap_or(u8::MAX.into())));
            let entered = target.passages().into_iter().map(|passage| state_of(layout, edge.to, passage));
            let unless_completed = (self.matcher.policy != Policy::NoSkip).then(|| quote!(&!__opening.completes));
            // The label does not matter if no edge fits.
            let (sets_label, accepts) = (if index == 0 { quote!(true) } else { quote!(__takes) }, target.accepts());
            Some(quote! {
                let __takes = __may_start & #fits #unless_completed;
                #(__opening.enters[#entered] |= <Self::Mask as __mr::Mask>::lane_if(0, __takes);)*
                __opening.completes |= __takes & #accepts;
                if #sets_label { __opening.label = #label; }
            })
        });
        let states = layout.states.len();
        quote! {
            let mut __opening = __mr::Opening::<Self::Masks> { enters: [__MATCHREGEX_NONE; #states], completes: false, label: 0 };
            #(#tries)*
            __opening
        }
    }

    /// The plan's type, and its impl.
    pub(super) fn lanes(&self, layout: &Layout) -> (TokenStream, TokenStream) {
        let (name, mask, count) = (
            self.name,
            if layout.lanes == 1 {
                Ident::new("bool", proc_macro2::Span::call_site())
            } else {
                numbered("u", layout.lanes)
            },
            layout.states.len(),
        );
        let (steps, passages): (Vec<_>, Vec<_>) =
            layout.states.iter().map(|&(step, passage)| (number(step), number(passage))).unzip();
        let columns = (0..self.plan.storage.columns.len()).map(|id| numbered("column", id));
        let (advance, open, is_ring) = (self.advance(layout), self.open(layout), layout.is_ring);
        let implementation = quote! {
            const __MATCHREGEX_NONE: #mask = <#mask as __mr::Mask>::NONE;

            #[automatically_derived]
            impl __mr::LanesPattern for #name {
                type Mask = #mask;
                type Masks = [#mask; #count];

                const STATES: &'static [(u16, u8)] = &[#((#steps, #passages)),*];
                const IS_RING: bool = #is_ring;

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn advance(
                    __masks: &mut Self::Masks,
                    __columns: &mut Self::Rows,
                    __cx: &mut __mr::Context<'_, Self>,
                    __now: &__mr::Arrival<'_, Self>,
                ) -> Self::Mask {
                    #advance
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn open(
                    __may_start: bool,
                    __scope: &__mr::Scope<'_, Self>,
                    __now: &__mr::Arrival<'_, Self>,
                    __rows: &Self::Rows,
                ) -> __mr::Opening<Self::Masks> {
                    #open
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn swap_lanes(__rows: &mut Self::Rows, __lane: usize, __others: &mut Self::Rows, __other: usize) {
                    #(__mr::swap(&mut __rows.#columns.0[__lane], &mut __others.#columns.0[__other]);)*
                }
            }
        };
        (quote!(__mr::Lanes), implementation)
    }
}
