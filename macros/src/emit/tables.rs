//! The machine's states as the runtime's tables.

use super::{Generator, number};
use crate::automaton::StepId;
use crate::machine::{ANY_EVENT, Take, TestId, bit_of};
use proc_macro2::TokenStream;
use quote::quote;

impl Generator<'_> {
    /// The bit that an event sets unless it is sure to fail the test.
    pub(super) fn signal(&self, test: TestId) -> u64 {
        self.may_hold(test).map_or(ANY_EVENT, |_| bit_of(test))
    }

    fn takes(&self, takes: &[Take]) -> TokenStream {
        let take = |(index, &Take { edge, answer, open, label, outranks, arms }): (usize, &Take)| {
            // A match that also goes on is two ways, but one step.
            let name = if index > 0 && takes[index - 1].edge == edge { String::new() } else { self.edge_name(&edge) };
            let (answer, to) = (number(answer), number(edge.to));
            quote!(__mr::Take { name: #name, answer: #answer, to: #to, open: #open, label: #label, outranks: #outranks, arms: #arms })
        };
        let takes = takes.iter().enumerate().map(take);
        quote!(&[#(#takes),*])
    }

    pub(super) fn steps(&self) -> TokenStream {
        let asks = self.machine.reactions.iter().map(|reaction| {
            let takes_any = reaction.questions.iter().any(|question| question.test.is_none());
            reaction
                .tests()
                .into_iter()
                .fold(if takes_any { ANY_EVENT } else { 0 }, |asks, test| asks | self.signal(test))
        });
        let asks: Vec<_> = asks.collect();
        let step = |(id, name): (StepId, String)| {
            let state = &self.machine.states[id];
            let awaits = self.matcher.automaton.steps[id].edges.iter().map(|edge| {
                let (passage, name) = (number(edge.passage), self.edge_name(edge));
                quote!((#passage, #name))
            });
            let (reaction, asks, takes, silences) =
                (number(state.reaction), asks[state.reaction], self.takes(&state.takes), self.takes(&state.silences));
            let crate::machine::State { holds, lasting, adjacent, .. } = state;
            quote!(__mr::Step {
                name: #name, awaits: &[#(#awaits),*], reaction: #reaction, holds: #holds, lasting: #lasting, adjacent: #adjacent,
                asks: #asks, takes: #takes, silences: #silences,
            })
        };
        let steps = self.step_names().into_iter().enumerate().map(step);
        quote!(&[#(#steps),*])
    }
}
