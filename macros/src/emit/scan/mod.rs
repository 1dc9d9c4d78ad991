//! The impl of the runtime's `Scanned`. Its functions are generic, so they cost little until a batch is scanned.

mod follow;
mod mark;

use super::Generator;
use crate::machine::{Cover, Discard, TestId};
use crate::store::reads_label;
use crate::store::scan::{Move, Scan, ScanState, plan};
use proc_macro2::TokenStream;
use quote::quote;

/// Some rows, by their classes for a state.
#[derive(Clone, PartialEq, Eq)]
struct Rows {
    tests: Vec<TestId>,
    classes: Vec<bool>,
}

impl Rows {
    /// Those that can bring a run in the state such a move.
    fn of(state: &ScanState, is_wanted: impl Fn(Move) -> bool) -> Self {
        Self { tests: state.tests.clone(), classes: state.classes(is_wanted) }
    }

    fn are_all(&self) -> bool {
        !self.classes.contains(&false)
    }

    fn are_none(&self) -> bool {
        !self.classes.contains(&true)
    }
}

/// The masks of a scan: that of the starts, one for each test's guard, and those that runs ask for.
struct Masks {
    tests: Vec<TestId>,
    /// Each with whether it has the bits past the last row, at which every search ends.
    asked: Vec<(Rows, bool)>,
}

impl Masks {
    fn index_of(&mut self, rows: Rows, is_searched: bool) -> usize {
        let wanted = (rows, is_searched);
        self.asked.extend(Some(wanted.clone()).filter(|wanted| !self.asked.contains(wanted)));
        1 + self.tests.len() + self.asked.iter().position(|known| *known == wanted).unwrap_or_default()
    }
}

impl Generator<'_> {
    fn scan_profile(&self, scan: &Scan, masks: &Masks) -> TokenStream {
        let (storage, count) = (&self.machine.storage, 1 + masks.tests.len() + masks.asked.len());
        let history = storage.history.values().copied().max().unwrap_or(0);
        let discards = !matches!(self.machine.discard, Discard::Nothing | Discard::OwnStart);
        let mut read = storage.accesses[self.matcher.output.readings.clone()].iter().flat_map(|it| it.columns());
        let updates = reads_label(self.matcher) || read.any(|column| storage.columns[column].cover != Cover::Start);
        let returns = |(index, state): (usize, &ScanState)| {
            state.moves.iter().any(|it| matches!(*it, Move::Goes(to, Some(_)) if to == index))
        };
        let (repeats, wraps) = (scan.states.iter().enumerate().any(returns), scan.wraps);
        let is_dense =
            |id| self.matcher.key.contains(&id) || self.matcher.time == Some(id) || self.is_read_by(id, false);
        let dense = self.listed_attributes(is_dense);
        let sparse = self.listed_attributes(|id| self.is_read_by(id, true)) & !dense;
        // A debug build checks the arithmetic that a run asks for.
        quote! {
            if #wraps && ::core::cfg!(debug_assertions) {
                __mr::None
            } else {
                __mr::Some(__mr::ScanProfile { masks: #count, history: #history, dense: #dense, sparse: #sparse, discards: #discards, updates: #updates, repeats: #repeats })
            }
        }
    }

    pub(super) fn scan_items(&self) -> TokenStream {
        let name = self.name;
        let Some(scan) = plan(self.matcher, self.machine, self.layout) else {
            return quote!(#[doc(hidden)] impl __mr::Scanned for #name { const SCAN: __mr::Option<__mr::ScanProfile> = __mr::None; });
        };
        let mut masks = Masks { tests: self.machine.asked().into_iter().collect(), asked: Vec::new() };
        let (follow, take) = (self.follow_one(&scan, &mut masks), self.scan_take());
        let (mark, profile, inline) =
            (self.mark(&scan, &masks), self.scan_profile(&scan, &masks), super::inline_always());
        let count = super::option(self.reads_prev().then(|| quote!(&mut __memory.events)));
        let scanned = quote!(__scan: &__mr::Scan<'_, Self, impl __mr::Batch<Self>>);
        quote! {
            #take

            #[doc(hidden)]
            #[allow(unused_mut, unused_assignments, unused_parens, unused_labels, unreachable_code, clippy::all, clippy::pedantic, trivial_numeric_casts)]
            impl __mr::Scanned for #name {
                const SCAN: __mr::Option<__mr::ScanProfile> = #profile;

                #inline
                fn mark(#scanned, __masks: &mut [__mr::Mask]) { #mark }

                #inline
                fn follow(
                    #scanned,
                    __masks: &[__mr::Mask],
                    __run: &mut __mr::RunOf<Self>,
                    mut __at: usize,
                    __extent: __mr::Extent,
                    __work: &mut usize,
                ) -> __mr::Fate<__mr::TickOf<Self>> { #follow }

                #[inline(always)]
                fn emit(__cx: &mut __mr::Context<'_, Self>, __memory: &mut Self::Memory, __event: __mr::Option<&Self::Event<'_>>, __run: &__mr::RunOf<Self>) {
                    __matchregex_emit(__cx, __memory, __event, &__run.row, &__run.rest, __mr::Ending::Matched);
                }

                #[inline]
                fn event_count(__memory: &mut Self::Memory) -> __mr::Option<&mut u64> { #count }
            }
        }
    }
}
