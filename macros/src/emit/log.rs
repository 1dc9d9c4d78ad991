//! With `rows: each`, the partition's log of events: when one enters it, and when it leaves.

use super::Generator;
use crate::machine::{ANY_LABEL, holds_rows_back};
use crate::syntax::Arrow;
use proc_macro2::TokenStream;
use quote::quote;

impl Generator<'_> {
    /// Whether a run passes over no event.
    pub(super) fn takes_a_stretch(&self) -> bool {
        let automaton = &self.matcher.automaton;
        automaton.later_edges().all(|(_, edge)| {
            automaton.arrow(edge) == Arrow::Adjacent && automaton.passages[edge.passage].silence.is_none()
        })
    }

    /// The type by which a run names its rows in the log, if there is one. There is none where a run passes over
    /// events that are never output, since one old run would keep them all: each run then owns its records. So it
    /// does under an index, whose steps see only some of the runs, and which has a log for each repeat.
    pub(super) fn logged_rows(&self) -> Option<TokenStream> {
        self.matcher.syntax.each_row.filter(|_| self.layout.index.is_none())?;
        let bits: usize =
            if self.matcher.predicates.len() + usize::from(ANY_LABEL.wrapping_neg()) <= 16 { 4 } else { 8 };
        if self.takes_a_stretch() {
            Some(quote!(__mr::Stretch<#bits>))
        } else {
            holds_rows_back(self.matcher).then(|| quote!(__mr::Scattered))
        }
    }

    pub(super) fn has_log(&self) -> bool {
        self.logged_rows().is_some()
    }

    /// What updates need of the event at hand.
    pub(super) fn current_values(&self) -> TokenStream {
        match self.has_log() {
            true => quote!(&__MatchregexValues { row: __memory.log.tail(), ..__MatchregexValues::of(__now) }),
            false => quote!(&__MatchregexValues::of(__now)),
        }
    }

    /// Logs the event, once the step is sure to succeed. A record that costs more than a branch must be `is_needed`.
    pub(super) fn log_event(&self, is_needed: &TokenStream) -> Option<TokenStream> {
        let keeps_all = holds_rows_back(self.matcher);
        self.has_log().then(|| {
            quote!(if #keeps_all || !::core::mem::needs_drop::<__MatchregexRecord>() || #is_needed {
                __memory.log.push(__MatchregexRecord::of(__values));
            })
        })
    }

    /// Lets the events before the oldest run's first leave the log. That row counts only if the partition `has_runs`.
    pub(super) fn release_log(&self, has_runs: &TokenStream, oldest: &TokenStream) -> Option<TokenStream> {
        let release = match holds_rows_back(self.matcher) {
            true => quote!(__matchregex_settle(__cx, __memory, __kept)),
            false => quote!(__memory.log.release(__kept)),
        };
        self.has_log().then(|| {
            quote!({
                let __kept = ::core::hint::select_unpredictable(#has_runs, #oldest, __memory.log.tail());
                #release;
            })
        })
    }

    pub(super) fn release_log_of_list(&self) -> Option<TokenStream> {
        let oldest = quote!(__runs.list.first().map_or(0, |__run| __mr::Taken::first_row(&__run.rest.taken)));
        self.release_log(&quote!(!__runs.list.is_empty()), &oldest)
    }
}
