//! The way of one run through a scan. In each state it skips to the next row that may move it on, and decides only there.

use super::{Masks, Rows};
use crate::emit::{Generator, inline_always, number};
use crate::machine::{ColumnId, Cover, NO_LABEL};
use crate::store::scan::{Move, Scan, ScanState};
use proc_macro2::TokenStream;
use quote::quote;

/// What a decision costs that is hard to predict, where taking a row without one costs 1.
const WORK_OF_A_DECISION: usize = 8;

/// The sets of a state's tests that can hold in the rows.
fn sets_in(state: &ScanState, rows: &Rows) -> Vec<usize> {
    (0..rows.classes.len()).filter(|&class| rows.classes[class]).flat_map(|class| state.sets_of(class)).collect()
}

impl Generator<'_> {
    /// The columns on which a run's fate depends.
    fn deciding_columns(&self) -> Vec<ColumnId> {
        let (machine, books) = (self.machine, &self.machine.bookkeeping);
        let tested = machine.asked().into_iter().flat_map(|test| machine.columns_of(test));
        let all: std::collections::BTreeSet<_> = tested.chain(books.started).chain(books.stepped).collect();
        all.into_iter().collect()
    }

    /// Has a run take a row, to some extent.
    pub(super) fn scan_take(&self) -> TokenStream {
        let (name, inline, updates) = (self.name, inline_always(), self.updates(self.deciding_columns().into_iter()));
        quote! {
            #inline
            fn __matchregex_scan_take(__run: &mut __mr::RunOf<#name>, __now: &__mr::Arrival<'_, #name>, __extent: __mr::Extent, __is_fresh: bool, __label: u8) {
                let (__row, __rest, __event) = (&mut __run.row, &mut __run.rest, &__MatchregexValues::of(__now));
                if __extent == __mr::Extent::Fate { #updates } else { __matchregex_take(__row, __rest, __event, __is_fresh, __label) }
            }
        }
    }

    /// Tells the sets apart by as few tests as it takes, in the row `__to`, and gives the code for each move.
    fn decide(&self, state: &ScanState, sets: &[usize], code: &dyn Fn(Move) -> TokenStream) -> TokenStream {
        let Some(first) = sets.first().map(|&set| state.moves[set]) else { return code(Move::Dies) };
        if sets.iter().all(|&set| state.moves[set] == first) {
            return code(first);
        }
        let split = |bit: usize| sets.iter().partition::<Vec<usize>, _>(|&set| set >> bit & 1 != 0);
        let is_settled = |sets: &[usize]| sets.iter().all(|&set| state.moves[set] == state.moves[sets[0]]);
        let splits = (0..state.tests.len()).map(|bit| (bit, split(bit)));
        let splits = splits.filter(|(_, (with, without))| !with.is_empty() && !without.is_empty());
        let unsettled = |sets: &[usize]| if is_settled(sets) { 0 } else { sets.len() };
        let best = splits.min_by_key(|(_, (with, without))| unsettled(with) + unsettled(without));
        let (bit, (with, without)) = best.expect("sets with different moves differ in a test");
        let (holds, one, other) =
            (self.speculate(state.tests[bit]), self.decide(state, &with, code), self.decide(state, &without, code));
        quote!(if __scan.with_row(__to, #[inline(always)] |__scope, __now| { let __row = &__run.row; #holds }) { #one } else { #other })
    }

    fn take_row(is_fresh: bool, label: &dyn quote::ToTokens) -> TokenStream {
        quote!(__scan.with_now(__to, #[inline(always)] |__now| __matchregex_scan_take(__run, __now, __extent, #is_fresh, #label));)
    }

    /// Takes the rows before `__to` that a run takes without leaving its state, if anything reads what they add.
    fn repeats(&self, (index, state): (usize, &ScanState), stops: &Rows, masks: &mut Masks) -> Option<TokenStream> {
        let mut rows = Rows::of(state, |it| matches!(it, Move::Goes(to, Some(_)) if to == index));
        rows.classes.iter_mut().zip(&stops.classes).for_each(|(repeats, stops)| *repeats &= !stops);
        (!rows.are_none()).then_some(())?;
        let label = self.decide(state, &sets_in(state, &rows), &|it| {
            let label = if let Move::Goes(_, Some(label)) = it { label } else { NO_LABEL };
            quote!(#label)
        });
        let take = Self::take_row(false, &quote!(__label));
        let take = quote!(let __to = __scan.clamped(__to); let __label = #label; #take);
        let each = if rows.classes.iter().zip(&stops.classes).all(|(repeats, stops)| repeats | stops) {
            quote!(for __to in __at..__to { #take })
        } else {
            let mask = masks.index_of(rows, false);
            quote!(__masks[#mask].for_each(__at, __to, #[inline(always)] |__to| { #take });)
        };
        // A silence begins at a step that is no repeat.
        let is_updated =
            |id| Some(id) != self.machine.bookkeeping.stepped && self.machine.storage.columns[id].cover != Cover::Start;
        let decides = self.deciding_columns().into_iter().any(is_updated);
        Some(quote!(if #decides || __extent == __mr::Extent::Whole { *__work += __to - __at; #each }))
    }

    /// What a run does in a state, until it leaves that.
    fn visit(&self, scan: &Scan, index: usize, masks: &mut Masks) -> TokenStream {
        let state = &scan.states[index];
        let stays = |it| matches!(it, Move::Goes(to, _) if to == index);
        let (stops, step, open) = (Rows::of(state, |it| !stays(it)), number(state.step), state.open);
        let (sets, repeats) = (sets_in(state, &stops), self.repeats((index, state), &stops, masks));
        let to = if stops.are_all() {
            quote!(__at)
        } else {
            let mask = masks.index_of(stops, true);
            quote!(__masks[#mask].next(__at))
        };
        let merges = u32::from(self.machine.merges_at(state.step) && !self.machine.has_silence()) << index;
        let waits = quote!((__run.step, __run.open) = (#step, #open); return __mr::Fate::Waits { merges: #merges };);
        let silence = state.silence.zip(self.book(self.machine.bookkeeping.stepped)).map(|(span, stepped)| {
            let (span, only_dies) = (self.span(span), sets.iter().all(|&set| state.moves[set] == Move::Dies));
            quote! {
                let __until = { let __rest = &__run.rest; __mr::Tick::plus(#stepped, #span) };
                let __is_kept = __scan.tick(__to) > __until;
                if __is_kept | (#only_dies & (__to < __scan.rows)) {
                    return __mr::Fate::FallsSilent { from: __from, until: __until, is_kept: __is_kept };
                }
            }
        });
        // A run that could go on for long is dropped once its window has passed. Otherwise the caller sees to that.
        let may_linger = sets.iter().any(|&set| matches!(state.moves[set], Move::Goes(to, _) if to <= index));
        let lapse = may_linger.then(|| {
            quote! {
                *__work += #WORK_OF_A_DECISION;
                if <Self as __mr::Kernel>::run_end(__spans, &__run.rest) < __scan.tick(__to) { return __mr::Fate::Dies }
            }
        });
        let decision = self.decide(state, &sets, &|it| Self::make_move(it, index));
        quote! {
            let __from = __at;
            loop {
                let __to = #to;
                #repeats
                #silence
                if __to >= __scan.rows { #waits }
                #lapse
                __at = __to + 1;
                #decision
            }
        }
    }

    /// Makes a move at the row `__to`, within the loop of the state `from`.
    fn make_move(it: Move, from: usize) -> TokenStream {
        match it {
            Move::Dies => quote!(return __mr::Fate::Dies),
            Move::Completes(label) => {
                let take = Self::take_row(from == 0, &label);
                quote!(#take return __mr::Fate::Completes(__to))
            }
            Move::Goes(to, label) => {
                let take = label.map(|label| Self::take_row(from == 0, &label));
                let leave = (to != from).then(|| quote!(__state = #to; break));
                quote!(#take #leave)
            }
        }
    }

    /// The body of `follow`.
    pub(super) fn follow_one(&self, scan: &Scan, masks: &mut Masks) -> TokenStream {
        let (origin, later) = (&scan.states[0], 1..scan.states.len());
        let sets = sets_in(origin, &Rows::of(origin, |it| it != Move::Dies));
        let start = self.decide(origin, &sets, &|it| Self::make_move(it, 0));
        let visits: Vec<_> = later.clone().map(|index| self.visit(scan, index, masks)).collect();
        let (indexes, steps, opens) = (
            later.clone(),
            scan.states[1..].iter().map(|it| number(it.step)),
            scan.states[1..].iter().map(|it| it.open),
        );
        let goes_back = |(index, state): (usize, &ScanState)| {
            state.moves.iter().any(|it| matches!(*it, Move::Goes(to, _) if to < index))
        };
        let visits = quote!(#(if __state == #later { #visits })*);
        let visits = match scan.states.iter().enumerate().any(goes_back) {
            true => quote!(loop { #visits }),
            false => quote!(#visits __mr::Fate::Dies),
        };
        quote! {
            let __spans = &__scan.settings.spans;
            let mut __state = match (__run.step, __run.open) { #((#steps, #opens) => #indexes,)* _ => 0_usize };
            if __state == 0 {
                let __to = __at;
                __at += 1;
                loop { #start }
                if __extent == __mr::Extent::Start { return __mr::Fate::Dies }
            }
            #visits
        }
    }
}
