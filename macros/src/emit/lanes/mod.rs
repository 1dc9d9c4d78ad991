//! The machine as operations on masks of lanes. An event takes a branch only to report, or to give up.

mod chunk;
mod masks;

use super::conditions::no_row;
use super::{Generator, inline_always, number, numbered};
use crate::automaton::ORIGIN;
use crate::check::Cost;
use crate::machine::{Cover, Discard, Label};
use crate::store::{Group, Lanes};
use crate::syntax::Start;
use masks::Moves;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// The mask of a state after the event.
fn new_mask(state: usize) -> Ident {
    numbered("__new", state)
}

/// The label that a lane has among these masks.
fn label_of_lane(masks: &[(Label, Ident)]) -> TokenStream {
    let mut masks = masks.iter();
    let last = masks.next().map_or(quote!(0), |(label, _)| quote!(#label));
    masks.fold(last, |others, (label, mask)| quote!(if #mask >> __lane & 1 != 0 { #label } else { #others }))
}

impl Generator<'_> {
    /// Whether the run in `__rest` is past its window at `instant`.
    fn is_lapsed(&self, instant: &TokenStream) -> TokenStream {
        let (Some(within), Some(started)) = (self.machine.spans.within, self.book(self.machine.bookkeeping.started))
        else {
            return quote!(false);
        };
        let within = self.span(within);
        quote!((__mr::Tick::wrapping_minus(#instant, #started) > #within))
    }

    /// The lanes that may be read as live. Lapsed ones are left in, unless something would notice.
    fn unlapsed_lanes(&self) -> TokenStream {
        let costliest = self.machine.asked().into_iter().map(|test| self.machine.cost_of(test)).max();
        let is_needed = match costliest {
            _ if self.machine.spans.within.is_none() => quote!(false),
            _ if self.matcher.syntax.start == Start::WhenIdle || self.has_log() => quote!(true),
            Some(Cost::Costly) => quote!(true),
            Some(Cost::Cheap) => quote!(::core::cfg!(debug_assertions)),
            _ => quote!(false),
        };
        let lapsed = self.lapsed_lanes();
        quote!(if #is_needed { !#lapsed } else { u32::MAX })
    }

    fn lapsed_lanes(&self) -> TokenStream {
        let is_lapsed = self.is_lapsed(&quote!(__now.tick));
        quote!(__block.rests_where(|__rest| #is_lapsed))
    }

    /// Binds `__starts`, `__start_label`, and for each first edge whether it is the one.
    fn lane_start(&self) -> TokenStream {
        let (state, reaction, row) = (&self.machine.states[ORIGIN], self.machine.reaction(ORIGIN), no_row());
        let is_idle = (self.matcher.syntax.start == Start::WhenIdle).then(|| quote!(&(__live | __finished == 0)));
        let names: Vec<_> = (0..state.takes.len()).map(|answer| numbered("__first", answer)).collect();
        let fits = reaction.questions.iter().map(|question| {
            question.test.map_or(quote!(__may_start), |test| {
                let (holds, call) = (|| self.speculate(test), self.call_test(test, &quote!({ return false })));
                let holds = self.unasked_or(test, holds, &quote!(__may_start && #call));
                quote!(__may_start & #holds)
            })
        });
        let labels = state.takes.iter().map(|take| take.label);
        quote! {
            let __may_start = __may_start #is_idle;
            let [#(#names),*] = { #row [#(#fits),*] };
            let __starts = false #(| #names)*;
            let __start_label = #(if #names { #labels } else)* { 0_u8 };
        }
    }

    /// Where a start goes: the lane after the youngest, unless young runs can die while an old one lingers for ever.
    fn free_lane(&self) -> TokenStream {
        match self.machine.spans.within.is_some() && !self.machine.has_adjacent_steps() {
            true => quote!(__ring.next),
            false => quote!(__ring.after_youngest(__live)),
        }
    }

    /// The updates of what lanes keep one by one, but for what is written when a silence begins.
    fn rest_updates(&self) -> (TokenStream, bool) {
        let books = &self.machine.bookkeeping;
        let is_late = |id: &usize| [books.stepped, books.last].contains(&Some(*id));
        let is_updated = |id: &usize| self.machine.storage.columns[*id].cover != Cover::Start;
        let extras = self.extras().1;
        let has_updates = !extras.is_empty() || self.columns_in(Group::Rest).filter(is_updated).any(|id| !is_late(&id));
        let updates = self.updates(self.columns_in(Group::Rest).filter(|id| !(is_late(id) && is_updated(id))));
        (quote!(#updates #extras), has_updates)
    }

    fn lane_matches(&self, lanes: &Lanes, moves: &Moves) -> TokenStream {
        let (is_lapsed, label, row) =
            (self.is_lapsed(&quote!(__now.tick)), label_of_lane(&moves.finishers), self.lane_row());
        let updates = self.updates(self.columns_in(Group::Row));
        let (rest_updates, _) = self.rest_updates();
        let masks = (0..lanes.states.len()).map(new_mask);
        // A match that an event completes has taken the partition's last event.
        let discard = self
            .machine
            .discard
            .is_past_last()
            .then(|| quote!({ #(#masks = 0;)* __start_bit = 0; __waiters = 0; break }));
        quote! {
            for __lane in __ring.oldest_first(__finished) {
                let (__row, __rest, __is_fresh, __label) = (&mut #row, __block.rest(__lane), false, #label);
                if #is_lapsed { continue }
                {
                    let (__event, __now) = (__values, __values);
                    #updates #rest_updates
                }
                __matchregex_emit(__cx, __memory, __mr::Some(&__now.event), __row, __rest, __mr::Ending::Matched);
                #discard
            }
        }
    }

    /// Writes the lane of a start, and those that took the event, in all that is not in chunks.
    fn lane_rests(&self, moves: &Moves) -> TokenStream {
        let (updates, has_updates) = self.rest_updates();
        let start = quote!(let (__is_fresh, __label) = (true, __start_label); #updates);
        let start = if (self.matcher.syntax.each_row.is_none() || self.has_log())
            && self.columns_in(Group::Rest).all(|id| self.is_plain_column(id))
        {
            quote!({ let __rest = __block.rest_if(__start_bit != 0, __free as usize); #start })
        } else {
            quote!(if __start_bit != 0 { let __rest = __block.rest(__free as usize); #start })
        };
        let label = label_of_lane(&moves.takers);
        let takers = has_updates.then(|| {
            quote!(for __lane in __mr::bits(__takers & !__start_bit) {
                let (__rest, __is_fresh, __label) = (__block.rest(__lane), false, #label);
                #updates
            })
        });
        quote!(#start #takers)
    }

    /// Begins the silences of the lanes in `__waiters`.
    fn lane_silences(&self, lanes: &Lanes) -> TokenStream {
        let books = &self.machine.bookkeeping;
        let is_updated = |id: &usize| self.machine.storage.columns[*id].cover != Cover::Start;
        let stepped = self.book(books.stepped.filter(is_updated)).map(|stepped| quote!(#stepped = __now.tick;));
        let last = self.book(books.last.filter(is_updated)).map(|last| quote!(#last = __now.position;));
        let arms = self.silent_states(lanes).map(|(state, span)| {
            let (mask, span) = (new_mask(state), self.span(span));
            quote!(__cx.arm_lanes(#span, __waiters & #mask);)
        });
        let arms = quote!(#(#arms)*);
        let stamps = quote!(for __lane in __mr::bits(__waiters) { let __rest = __block.rest(__lane); #stepped #last });
        if stepped.is_some() { quote!(if __waiters != 0 { #stamps #arms }) } else { arms }
    }

    /// The states that wait for a silence, each with its span.
    fn silent_states(&self, lanes: &Lanes) -> impl Iterator<Item = (usize, usize)> {
        let span = |step: usize| {
            self.matcher.automaton.passages[self.machine.states[step].silences.first()?.edge.passage].silence
        };
        lanes.states.iter().enumerate().filter_map(move |(state, &(step, _))| Some((state, span(step)?)))
    }

    fn step_lanes(&self, lanes: &Lanes) -> TokenStream {
        let (moves, unlapsed) = (self.moves(lanes), self.unlapsed_lanes());
        let (start, free, matches) = (self.lane_start(), self.free_lane(), self.lane_matches(lanes, &moves));
        let (load, chunks, rests) = (self.lane_load(), self.chunk_updates(lanes, &moves), self.lane_rests(&moves));
        let (lapsed, silences, note) =
            (self.lapsed_lanes(), self.lane_silences(lanes), self.note_start(&quote!(__starts)));
        let (indexes, masks): (Vec<_>, Vec<_>) = (0..lanes.states.len()).map(|state| (state, new_mask(state))).unzip();
        let arrivals = self.machine.states[ORIGIN].takes.iter().enumerate().filter_map(|(answer, take)| {
            let (mask, first) = (new_mask(lanes.index(take.edge.to, take.open)?), numbered("__first", answer));
            let waits = (take.arms != 0).then(|| quote!(__waiters |= __arrives;));
            Some(quote!(let __arrives = __start_bit & __mr::all_if(#first); #mask |= __arrives; #waits))
        });
        // Runs pile up only where they can stay or come back.
        let piles_up = |state: &usize| {
            let step = lanes.states[*state].0;
            let returns = self.machine.states[step].takes.iter().any(|take| take.edge.to == step);
            self.machine.merges_at(step) && !self.machine.has_silence() && (returns || !lanes.stays[*state].is_empty())
        };
        let merged = (0..lanes.states.len()).filter(piles_up).map(new_mask);
        let (values, log) = (self.current_values(), self.log_event(&quote!(__live | __finished | __start_bit != 0)));
        let oldest = quote!(__mr::Taken::first_row(&__block.rest(__ring.first(__head.live())).taken));
        let (body, release) = (&moves.code, self.release_log(&quote!(__head.live() != 0), &oldest));
        quote! {
            let __may_start = __matchregex_may_start(__cx, __memory, __now);
            let (__scope, __spans, __values) = (&__cx.scope(__memory), &__cx.settings.spans, #values);
            let mut __ring = __mr::Ring { next: __head.next.into(), width: __block.width };
            let __unlapsed = #unlapsed;
            #body
            let __live = 0 #(| #masks)*;
            #start
            let __free = #free;
            let mut __start_bit = u32::from(__starts) << __free;
            if __start_bit & __live != 0 {
                __mr::seldom();
                let __lapsed = #lapsed;
                if __start_bit & __lapsed == 0 { return false }
                #(#masks &= !__lapsed;)*
                __waiters &= !__lapsed;
            }
            #load
            #log

            if __finished != 0 { #matches }
            #(#arrivals)*
            {
                let (__event, __now) = (__values, __values);
                #chunks
                #rests
            }
            #silences
            #note
            __ring.next = (__free + u32::from(__start_bit != 0)) & (__ring.width - 1);
            #(#merged = __ring.oldest(#merged);)*
            __head.next = __ring.next as u8;
            #(__head.masks[#indexes] = #masks as u16;)*
            #release
            true
        }
    }

    fn expire_lanes(&self, lanes: &Lanes) -> Option<TokenStream> {
        let stepped = self.book(self.machine.bookkeeping.stepped)?;
        let (states, spans): (Vec<_>, Vec<_>) =
            self.silent_states(lanes).map(|(state, span)| (state, self.span(span))).unzip();
        let (is_lapsed, row, resume) = (self.is_lapsed(&quote!(__cx.tick)), self.lane_row(), self.resume_position());
        let discard = match self.machine.discard {
            Discard::Nothing | Discard::OwnStart => None,
            Discard::All | Discard::Before { .. } => Some(quote! {
                let __resume = #resume;
                __gone |= __block.rests_where(|__rest| <Self as __mr::Kernel>::start(__rest) < __mr::Some(__resume));
            }),
        };
        Some(quote! {
            let (__spans, __ring) = (&__cx.settings.spans, __mr::Ring { next: __head.next.into(), width: __block.width });
            let mut __gone = 0;
            for __lane in __ring.oldest_first(__lanes & u32::from(0 #(| __head.masks[#states])*)) {
                let (__row, __rest) = (&#row, &*__block.rest(__lane));
                let __is_due = false #(| (__head.masks[#states] >> __lane & 1 != 0) & (__mr::Tick::plus(#stepped, #spans) == __cx.tick))*;
                if __is_due & (__gone >> __lane & 1 == 0) & !#is_lapsed {
                    __matchregex_emit(__cx, __memory, __mr::None, __row, __rest, __mr::Ending::Matched);
                    #discard
                }
                __gone |= u32::from(__is_due) << __lane;
            }
            __head.masks.iter_mut().for_each(|__mask| *__mask &= !__gone as u16);
        })
    }

    /// The packing's type, and its items.
    pub(super) fn lanes(&self, lanes: &Lanes) -> (TokenStream, TokenStream) {
        let (name, inline, count) = (self.name, inline_always(), lanes.states.len());
        let (steps, opens): (Vec<_>, Vec<_>) = lanes.states.iter().map(|&(step, open)| (number(step), open)).unzip();
        let ((chunk, chunk_members), step, expire) =
            (self.chunk_items(), self.step_lanes(lanes), self.expire_lanes(lanes));
        let parameters = quote! {
            __memory: &mut Self::Memory,
            __head: &mut __mr::Masks<#count>,
            mut __block: __mr::Block<'_, Self::Chunk, Self::Rest>
        };
        let lints = quote!(#[allow(unused_mut, unused_assignments, unused_parens, unused_braces, clippy::all, clippy::pedantic)]);
        let items = quote! {
            #chunk

            #[doc(hidden)]
            impl __mr::Laned<#count> for #name {
                const STATES: [(u16, u32); #count] = [#((#steps, #opens)),*];
                #chunk_members

                #inline #lints
                fn step_lanes(__cx: &mut __mr::Context<'_, Self>, #parameters, __now: &__mr::Arrival<'_, Self>) -> bool { #step }

                #inline #lints
                fn expire_lanes(__cx: &mut __mr::Context<'_, Self>, __lanes: u32, #parameters) { #expire }
            }
        };
        (quote!(__mr::Lanes<__MatchregexChunk, __MatchregexRest, #count>), items)
    }
}
