//! The moves of all lanes at once: the answers that they depend on, and the look-ups in their tables.

use crate::automaton::ORIGIN;
use crate::check::{Condition, Cost};
use crate::emit::conditions::{Class, ClassBit, no_row};
use crate::emit::{Generator, numbered};
use crate::machine::{ANY_LABEL, TestId};
use crate::store::{Input, LaneFunction, Lanes, Part, parts_of};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

/// The function's byte for each lane, by `__class`, `__states` and the other inputs.
fn look_up(lanes: &Lanes, function: &LaneFunction) -> TokenStream {
    let parts = lanes.moves.table_parts;
    let terms = function.terms.iter().map(|(inputs, tables)| {
        let (tables, inputs) = (Literal::byte_string(tables), inputs.iter().map(|&input| numbered("__input", input)));
        quote!((__mr::next_byte::<#parts>(__vectors, #tables, __class, __states) #(& #inputs)*))
    });
    quote!((__mr::Bytes::splat(0) #(^ #terms)*))
}

impl Generator<'_> {
    /// An input that cannot panic, for `__row`.
    fn unasked(&self, input: &Input) -> TokenStream {
        let all = Condition::All(parts_of(self.machine, input.test, input.part).into_iter().cloned().collect());
        self.scalar(&all, self.machine.tests.list[input.test].is_match, true)
    }

    /// Its low bits pick the tables of moves, and its high ones tell which first edges the event fits.
    pub(super) fn lane_class(&self, lanes: &Lanes) -> Class {
        let inputs = lanes.moves.inputs.iter().filter(|input| input.part != Part::Whole).filter_map(|input| {
            let parts = parts_of(self.machine, input.test, input.part);
            Some(ClassBit { bit: input.bit?, parts, holds: self.unasked(input) })
        });
        let starts = self.machine.reaction(ORIGIN).questions.iter().enumerate().filter_map(|(answer, question)| {
            let parts = vec![&self.machine.tests.list[question.test?].condition];
            Some(ClassBit { bit: self.start_bit(answer, question.test?)?, parts, holds: TokenStream::new() })
        });
        self.class_of(inputs.chain(starts))
    }

    /// The bit of the class for a first edge and its test, if it has one.
    pub(super) fn start_bit(&self, edge: usize, test: TestId) -> Option<usize> {
        (edge < 8 && self.is_guard(&self.machine.tests.list[test].condition)).then_some(8 + edge)
    }

    /// Binds the inputs that are evaluated whether or not a lane asks for them, dead lanes included.
    fn unasked_inputs(&self, lanes: &Lanes) -> TokenStream {
        let inputs = lanes.moves.inputs.iter().enumerate().filter(|(_, input)| input.part != Part::Whole);
        let class = self.lane_class(lanes).whole;
        let others = inputs.filter(|(_, input)| input.bit.is_none()).map(|(id, input)| {
            let (name, holds) = (numbered("__input", id), self.unasked(input));
            match input.part {
                Part::OfRun => quote! {
                    let #name = __mr::lanes_where(__block.chunks, #[inline(always)] |__chunk, __lane| {
                        let __row = &__matchregex_row(__chunk, __lane);
                        #holds
                    });
                },
                _ => quote!(let #name = __mr::Bytes::all_if(#holds);),
            }
        });
        quote!(let mut __class: usize = #class % 256; #(#others)*)
    }

    /// Evaluates a costly input for the lanes that ask for it.
    fn asked_input(&self, lanes: &Lanes, id: usize, askers: &LaneFunction) -> TokenStream {
        let (input, name, askers) = (&lanes.moves.inputs[id], numbered("__input", id), look_up(lanes, askers));
        let (call, row) = (self.call_test(input.test, &quote!({ return false })), self.lane_row());
        match input.bit {
            Some(bit) => quote!(__class |= usize::from(#askers.signs() != 0 && #call) << #bit;),
            None if self.machine.columns_of(input.test).is_empty() => {
                quote!(let #name = __mr::Bytes::all_if(#askers.signs() != 0 && #call);)
            }
            None => quote! {
                let mut __holders = 0;
                for __lane in __mr::bits(#askers.signs()) {
                    let __row = &#row;
                    __holders |= u32::from(#call) << __lane;
                }
                let #name = __mr::Bytes::of_bits(__holders);
            },
        }
    }

    /// Lanes do their arithmetic unasked, so it wraps. A debug build also has each run react as in a list, which panics.
    fn checked_arithmetic(&self, lanes: &Lanes) -> Option<TokenStream> {
        lanes.moves.inputs.iter().find(|input| self.machine.cost_of(input.test) == Cost::Cheap)?;
        let (row, lapsed) = (self.lane_row(), self.lapsed_lanes());
        Some(quote! {
            if ::core::cfg!(debug_assertions) {
                for __lane in __mr::bits(__head.live() & !#lapsed) {
                    let (__step, __open) = <Self as __mr::Laned>::STATES[usize::from(__head.states[__lane]) - 1];
                    let __reaction = <Self as __mr::Kernel>::STEPS[usize::from(__step)].reaction;
                    let _ = __matchregex_react(__scope, __now, __reaction, __open, &#row);
                }
            }
        })
    }

    /// Binds `__moves`, and `__labels`: one more than the label under which each lane takes the event, if it does.
    pub(super) fn moves(&self, lanes: &Lanes) -> TokenStream {
        let (row, checks, unasked) = (no_row(), self.checked_arithmetic(lanes), self.unasked_inputs(lanes));
        let asked = lanes.moves.asked.iter().map(|(input, askers)| self.asked_input(lanes, *input, askers));
        let labels = match self.machine.tells_labels_apart() {
            true => look_up(lanes, &lanes.moves.labels),
            false => quote!(__mr::Bytes::splat(#ANY_LABEL + 1)),
        };
        let moves = look_up(lanes, &lanes.moves.moves);
        quote! {
            #row
            #checks
            #unasked
            #(#asked)*
            let (mut __moves, __labels) = (#moves, #labels);
        }
    }
}
