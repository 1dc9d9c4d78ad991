//! The machine as operations on a vector of lanes. An event takes a branch only to report, or to give up.

mod chunk;
mod moves;

use super::conditions::no_row;
use super::{Generator, Packing, inline_always, number, numbered};
use crate::automaton::ORIGIN;
use crate::check::Cost;
use crate::machine::{Cover, Discard};
use crate::store::{Group, Lanes};
use crate::syntax::Start;
use proc_macro2::TokenStream;
use quote::quote;

impl Generator<'_> {
    /// Whether the run in `__rest` is past its window at `instant`.
    fn is_lapsed(&self, instant: &TokenStream) -> TokenStream {
        let (Some(within), Some(started)) = (self.within(), self.book(self.machine.bookkeeping.started)) else {
            return quote!(false);
        };
        quote!((__mr::Tick::wrapping_minus(#instant, #started) > #within))
    }

    /// The states that may be read as live. Lapsed lanes are left in, unless something would notice.
    fn unlapsed_states(&self) -> TokenStream {
        let is_noticed = self.matcher.syntax.start == Start::WhenIdle
            || self.has_log()
            || self.machine.asked().into_iter().any(|test| self.machine.cost_of(test) == Cost::Costly);
        let states = quote!(__mr::Bytes::new(__head.states));
        match (self.within(), self.lapsed_lanes()) {
            (Some(_), lapsed) if is_noticed => quote!(#states.without(__mr::Bytes::of_bits(#lapsed))),
            _ => states,
        }
    }

    fn within(&self) -> Option<TokenStream> {
        self.machine.spans.within.map(|within| self.span(within))
    }

    fn lapsed_lanes(&self) -> TokenStream {
        let is_lapsed = self.is_lapsed(&quote!(__now.tick));
        quote!(__block.rests_where(|__rest| #is_lapsed))
    }

    /// Binds `__starts`, and the label and the move of the start.
    fn lane_start(&self, lanes: &Lanes) -> TokenStream {
        let (state, reaction, row) = (&self.machine.states[ORIGIN], self.machine.reaction(ORIGIN), no_row());
        let is_idle = (self.matcher.syntax.start == Start::WhenIdle).then(|| quote!(&(__live | __finished == 0)));
        let names: Vec<_> = (0..state.takes.len()).map(|answer| numbered("__first", answer)).collect();
        let fits = reaction.questions.iter().enumerate().map(|(edge, question)| {
            question.test.map_or(quote!(__may_start), |test| {
                if let Some(bit) = self.start_bit(edge, test) {
                    return quote!(__may_start & (__now.class >> #bit & 1 != 0));
                }
                let (holds, call) = (|| self.speculate(test), self.call_test(test, &quote!({ return false })));
                let holds = self.unasked_or(test, holds, &quote!(__may_start && #call));
                quote!(__may_start & #holds)
            })
        });
        // Runs do not fork, so at most one first edge fits.
        let choice = |bytes: Vec<u8>| match bytes.iter().all(|byte| *byte == bytes[0]) {
            true => quote::ToTokens::to_token_stream(&bytes.first().unwrap_or(&0)),
            false => quote!(0 #(| u8::from(#names) * #bytes)*),
        };
        let label = choice(state.takes.iter().map(|take| take.label).collect());
        let state = choice(state.takes.iter().filter_map(|take| lanes.byte(take.edge.to, take.open)).collect());
        quote! {
            let __may_start = __may_start #is_idle;
            let [#(#names),*] = { #row [#(#fits),*] };
            let __starts = false #(| #names)*;
            let (__start_label, __start_move) = (#label, __mr::TOOK | #state);
        }
    }

    /// Where the next start goes. Going back over dead lanes keeps rings narrow where young runs die while an old one
    /// lingers; but the next event of the partition has to wait for it.
    fn next_lane(&self) -> TokenStream {
        match self.matcher.key.is_empty() || self.within().is_some() && !self.machine.has_adjacent_steps() {
            true => quote!(__ring.next),
            false => quote!(__ring.after_youngest(__mr::live(__states))),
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

    fn lane_matches(&self) -> TokenStream {
        let (is_lapsed, row) = (self.is_lapsed(&quote!(__now.tick)), self.lane_row());
        let updates = self.updates(self.columns_in(Group::Row));
        let (rest_updates, _) = self.rest_updates();
        // A match that an event completes has taken the partition's last event.
        let discard = self.machine.discard.is_past_last().then(|| {
            quote!({
                (__moves, __start, __free) = (__mr::Bytes::splat(0), __mr::Bytes::splat(0), __NO_LANE);
                break;
            })
        });
        quote! {
            for __lane in __ring.oldest_first(__finished) {
                let (__row, __rest, __is_fresh, __label) = (&mut #row, __block.rest(__lane), false, __labels.to_array()[__lane % 16].wrapping_sub(1));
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
    fn lane_rests(&self) -> TokenStream {
        let (updates, has_updates) = self.rest_updates();
        let start = quote!(let (__is_fresh, __label) = (true, __start_label); #updates);
        let start = if (self.matcher.syntax.each_row.is_none() || self.has_log())
            && self.columns_in(Group::Rest).all(|id| self.is_plain_column(id))
        {
            quote!({ let __rest = __block.rest_if(__free != __NO_LANE, __free as usize); #start })
        } else {
            quote!(if __free != __NO_LANE { let __rest = __block.rest(__free as usize); #start })
        };
        let takers = has_updates.then(|| {
            quote!(for __lane in __mr::bits(__moves.without(__start).signs()) {
                let (__rest, __is_fresh, __label) = (__block.rest(__lane), false, __labels.to_array()[__lane % 16].wrapping_sub(1));
                #updates
            })
        });
        quote!(#start #takers)
    }

    /// Begins the silences of the lanes that have come to one.
    fn lane_silences(&self, lanes: &Lanes) -> TokenStream {
        let books = &self.machine.bookkeeping;
        let is_updated = |id: &usize| self.machine.storage.columns[*id].cover != Cover::Start;
        let stepped = self.book(books.stepped.filter(is_updated)).map(|stepped| quote!(#stepped = __now.tick;));
        let last = self.book(books.last.filter(is_updated)).map(|last| quote!(#last = __now.position;));
        let arrivals = |state: u8| quote!(__moves.are(__mr::TOOK | #state).signs());
        let arms = self.silent_states(lanes).map(|(state, span)| {
            let (lanes, span) = (arrivals(state), self.span(span));
            quote!(__cx.arm_lanes(#span, #lanes);)
        });
        let (arms, waiters) = (quote!(#(#arms)*), self.silent_states(lanes).map(|(state, _)| arrivals(state)));
        let stamps = quote!(for __lane in __mr::bits(__waiters) { let __rest = __block.rest(__lane); #stepped #last });
        if stepped.is_some() {
            quote!(let __waiters = 0 #(| #waiters)*; if __waiters != 0 { #stamps #arms })
        } else {
            arms
        }
    }

    /// The states that wait for a silence, each with its span.
    fn silent_states(&self, lanes: &Lanes) -> impl Iterator<Item = (u8, usize)> {
        let span = |step: usize| {
            self.matcher.automaton.passages[self.machine.states[step].silences.first()?.edge.passage].silence
        };
        (1..).zip(&lanes.states).filter_map(move |(state, &(step, _))| Some((state, span(step)?)))
    }

    fn step_lanes(&self, lanes: &Lanes) -> TokenStream {
        let (moves, unlapsed, lapsed) = (self.moves(lanes), self.unlapsed_states(), self.lapsed_lanes());
        let (start, next, matches) = (self.lane_start(lanes), self.next_lane(), self.lane_matches());
        let (load, chunks, rests) = (self.lane_load(), self.chunk_updates(lanes), self.lane_rests());
        let (silences, note) = (self.lane_silences(lanes), self.note_start(&quote!(__starts)));
        // Runs pile up only where they can stay or come back.
        let piles_up = |state: &usize| {
            let step = lanes.states[*state].0;
            let returns = self.machine.states[step].takes.iter().any(|take| take.edge.to == step);
            self.machine.merges_at(step) && !self.machine.has_silence() && (returns || !lanes.stays[*state].is_empty())
        };
        let merged = (0..lanes.states.len()).filter(piles_up).map(|state| state as u8 + 1);
        let (values, log) = (self.current_values(), self.log_event(&quote!((__live | __finished != 0) | __starts)));
        let oldest = quote!(__mr::Taken::first_row(&__block.rest(__ring.first(__head.live())).taken));
        let release = self.release_log(&quote!(__head.live() != 0), &oldest);
        quote! {
            const __NO_LANE: u32 = 16;
            let __may_start = __matchregex_may_start(__cx, __memory, __now);
            let (__scope, __spans, __values) = (&__cx.scope(__memory), &__cx.settings.spans, #values);
            let mut __ring = __mr::Ring { next: __head.next.into(), width: __block.width };
            let __states = #unlapsed;
            #moves
            let (__live, __finished) = (__mr::live(__mr::resting(__moves)), __mr::finished(__moves));
            #start
            let mut __free = ::core::hint::select_unpredictable(__starts, __ring.next, __NO_LANE);
            if __live >> (__free % 32) & 1 != 0 {
                __mr::seldom();
                let __lapsed = #lapsed;
                if __lapsed >> __free & 1 == 0 {
                    __free = __ring.after_youngest(__live | __finished);
                    if __free == __ring.next { return false }
                    __ring.next = __free;
                }
                __moves = __moves.without(__mr::Bytes::of_bits(__lapsed));
            }
            #load
            #log

            let mut __start = __mr::Bytes::only(__free);
            if __finished != 0 { __mr::seldom(); #matches }
            let __moves = __moves | __start & __mr::Bytes::splat(__start_move);
            let __labels = __labels.without(__start) | __start & __mr::Bytes::splat(__start_label.wrapping_add(1));
            let mut __states = __mr::resting(__moves);
            __ring.next = (__ring.next + u32::from(__free != __NO_LANE)) & (__ring.width - 1);
            #(
                let __piled = __states.are(#merged).signs();
                __states = __states.without(__mr::Bytes::of_bits(__piled ^ __ring.oldest(__piled)));
            )*
            (__head.states, __head.next) = (__states.to_array(), #next as u8);
            {
                let (__event, __now) = (__values, __values);
                #chunks
                #rests
            }
            #silences
            #note
            #release
            true
        }
    }

    fn is_due(&self, lanes: &Lanes) -> TokenStream {
        let ends = self.silent_states(lanes).filter_map(|(state, span)| {
            let (stepped, span) = (self.book(self.machine.bookkeeping.stepped)?, self.span(span));
            Some(quote!((__state == #state) & (__mr::Tick::plus(#stepped, #span) == __instant)))
        });
        quote!(false #(| #ends)*)
    }

    fn expire_lanes(&self, lanes: &Lanes) -> Option<TokenStream> {
        self.silent_states(lanes).next()?;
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
            for __lane in __ring.oldest_first(__lanes) {
                let (__row, __rest) = (&#row, &*__block.rest(__lane));
                if !<Self as __mr::Laned>::is_due(__spans, __head.states[__lane % 16], __rest, __cx.tick) { continue }
                if (__gone >> __lane & 1 == 0) & !#is_lapsed {
                    __matchregex_emit(__cx, __memory, __mr::None, __row, __rest, __mr::Ending::Matched);
                    #discard
                }
                __gone |= 1 << __lane;
            }
            if __gone != 0 {
                __head.states = __mr::Bytes::new(__head.states).without(__mr::Bytes::of_bits(__gone)).to_array();
            }
        })
    }

    pub(super) fn lanes(&self, lanes: &Lanes) -> Packing {
        let (name, inline) = (self.name, inline_always());
        let (steps, opens): (Vec<_>, Vec<_>) = lanes.states.iter().map(|&(step, open)| (number(step), open)).unzip();
        let ((chunk, chunk_members), step, expire) =
            (self.chunk_items(lanes), self.step_lanes(lanes), self.expire_lanes(lanes));
        let parameters = quote! {
            __memory: &mut Self::Memory,
            __head: &mut __mr::LaneStates,
            mut __block: __mr::Block<'_, Self::Chunk, Self::Rest>
        };
        let lints = quote!(#[allow(unused_mut, unused_assignments, unused_parens, unused_braces, clippy::all, clippy::pedantic)]);
        let (is_due, tick) = (self.is_due(lanes), self.tick_type());
        let items = quote! {
            #chunk

            #[doc(hidden)]
            impl __mr::Laned for #name {
                const STATES: &'static [(u16, u32)] = &[#((#steps, #opens)),*];
                #chunk_members

                #inline #lints
                fn step_lanes(__cx: &mut __mr::Context<'_, Self>, #parameters, __vectors: __mr::Vectors, __now: &__mr::Arrival<'_, Self>) -> bool { #step }

                #inline #lints
                fn is_due(__spans: &Self::Spans, __state: u8, __rest: &Self::Rest, __instant: #tick) -> bool { #is_due }

                #inline #lints
                fn expire_lanes(__cx: &mut __mr::Context<'_, Self>, __lanes: u32, #parameters) { #expire }
            }
        };
        let ty = quote!(__mr::Lanes<__MatchregexChunk, __MatchregexRest>);
        Packing { ty, items, class: self.lane_class(lanes).of_event }
    }
}
