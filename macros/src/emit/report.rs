//! Reports the runs of a list that are over, and discards what `after_match` says.

use super::Generator;
use crate::machine::{Discard, Forks, holds_rows_back};
use proc_macro2::TokenStream;
use quote::quote;

impl Generator<'_> {
    /// The position of a run's first event, or zero where nothing depends on it.
    fn start_of(&self, run: &TokenStream) -> TokenStream {
        let name = self.name;
        quote!(<#name as __mr::Kernel>::start(&#run.rest).unwrap_or(0))
    }

    fn emit_match(&self) -> TokenStream {
        let name = self.name;
        quote! {
            __mr::trace::matched::<#name>(__run);
            __matchregex_emit(__cx, __memory, __current, &__run.row, &__run.rest, __mr::Ending::Matched);
            __has_matched = true;
        }
    }

    /// Outputs the longest of a start's runs, if they have all ended unmatched.
    fn partial(&self) -> Option<TokenStream> {
        self.matcher.syntax.forward_partial?;
        let length = self.book(self.machine.bookkeeping.length).unwrap_or(quote!(0));
        // It arose before any match of the same instant.
        let swap = self.reads_recent().then(|| quote!(__mr::swap(&mut __memory.recent, &mut __recent);));
        Some(quote! {
            if __group.iter().all(|__run| __run.ending != __mr::Ending::Matched) {
                let __longest = __group.iter().rev().max_by_key(|__run| { let (__row, __rest) = (&__run.row, &__run.rest); #length });
                if let __mr::Some(__run) = __longest {
                    #swap
                    __matchregex_emit(__cx, __memory, __current, &__run.row, &__run.rest, __run.ending);
                    #swap
                }
            }
        })
    }

    /// Every match is reported at once, oldest start first.
    fn earliest(&self) -> TokenStream {
        let (name, machine, emit, partial, resume) =
            (self.name, self.machine, self.emit_match(), self.partial(), self.resume_position());
        let (one, other, start) =
            (self.start_of(&quote!(__one)), self.start_of(&quote!(__other)), self.start_of(&quote!(__run)));
        let has_forks = machine.forks == Forks::Freely;
        let is_match = quote!(|__run| __run.open == 0 && __run.ending == __mr::Ending::Matched);
        let matches = match (machine.discard, self.book(machine.bookkeeping.trail)) {
            (Discard::Nothing, None) => quote!(for __run in __group.iter().filter(#is_match) { #emit }),
            (Discard::Nothing, Some(trail)) => quote! {
                let mut __reported = __mr::Trails::default();
                for __run in __group.iter().filter(#is_match) {
                    let __rest = &__run.rest;
                    if __reported.insert(#trail) { #emit }
                }
            },
            _ => quote! {
                if let __mr::Some(__run) = __group.iter().find(#is_match) {
                    if #start >= __resume {
                        #emit
                        let __rest = &__run.rest;
                        __resume = __resume.max(#resume);
                    }
                    __mr::trace::end_all::<#name>(__group, "after_match");
                    __group.iter_mut().for_each(|__run| __run.open = 0);
                }
            },
        };
        let recent = partial
            .as_ref()
            .filter(|_| self.reads_recent())
            .map(|_| quote!(let mut __recent = __memory.recent.clone();));
        let note = self.layout.index.as_ref().map(|_| quote!(__runs.resume = __runs.resume.max(__resume);));
        quote! {
            #recent
            let mut __resume = 0_u64;
            for __group in __runs.list.chunk_by_mut(|__one, __other| #has_forks && #one == #other) {
                #partial
                #matches
            }
            #note
            __runs.list.retain(|__run| {
                let __is_discarded = __run.open != 0 && #start < __resume;
                if __is_discarded { __mr::trace::end::<#name>(__run.step, "after_match") }
                __run.open != 0 && !__is_discarded
            });
        }
    }

    /// False if a greedy report would find nothing to do.
    pub(super) fn may_report_greedily(&self) -> TokenStream {
        let holds = self.holds(&quote!(__run));
        let discards = match self.machine.forks {
            Forks::Freely => quote!(true),
            _ if self.machine.discard.is_past_last() => holds,
            _ => quote!(false),
        };
        quote!(__runs.list.first().is_some_and(|__run| (__run.open == 0) | (__runs.list.len() > 1) & #discards))
    }

    /// A match is reported once it is the oldest start's only run, and has nothing open.
    fn greedy(&self) -> TokenStream {
        let (name, emit, resume, start) =
            (self.name, self.emit_match(), self.resume_position(), self.start_of(&quote!(__run)));
        let holds = self.holds(&quote!(__run));
        let outranked = (self.machine.forks == Forks::Freely).then(|| quote! {
            let mut __held = __mr::None;
            __runs.list.retain(|__run| {
                let __is_outranked = __held == __mr::Some(#start);
                if __is_outranked { __mr::trace::end::<#name>(__run.step, "merged") } else if #holds { __held = __mr::Some(#start) }
                !__is_outranked
            });
        });
        // Whatever the oldest start reports in the end reaches at least as far as the match that it holds.
        let doomed = self.machine.discard.is_past_last().then(|| {
            quote! {
                if let __mr::Some(__run) = __runs.list.first().filter(|__run| __runs.list.len() > 1 && #holds) {
                    let __rest = &__run.rest;
                    let __resume = #resume;
                    let __end = __runs.list.partition_point(|__run| #start < __resume);
                    __mr::trace::end_all::<#name>(&__runs.list[1..__end], "after_match");
                    __runs.list.drain(1..__end);
                }
            }
        });
        quote! {
            #outranked
            let mut __done = 0;
            while let __mr::Some(__run) = __runs.list.get(__done).filter(|__run| __run.open == 0) {
                #emit
                let __rest = &__run.rest;
                let __resume = ::core::cmp::max(#resume, #start + 1);
                __done += __runs.list[__done..].iter().take_while(|__run| #start < __resume).count();
            }
            if __done != 0 {
                __mr::trace::end_all::<#name>(&__runs.list[..__done], "after_match");
                __runs.list.drain(..__done);
            }
            #doomed
        }
    }

    pub(super) fn report_fn(&self) -> TokenStream {
        let name = self.name;
        let body = if self.matcher.syntax.greedy.is_some() { self.greedy() } else { self.earliest() };
        let settle = self.release_log_of_list().filter(|_| holds_rows_back(self.matcher));
        quote! {
            /// Returns whether there was a match.
            #[inline]
            #[allow(unused_mut, clippy::all, clippy::pedantic)]
            fn __matchregex_report(
                __cx: &mut __mr::Context<'_, #name>,
                __memory: &mut __MatchregexMemory,
                __current: __mr::Option<&__MatchregexEvent<'_>>,
                __runs: &mut __mr::RunsOf<#name>,
            ) -> bool {
                let mut __has_matched = false;
                #body
                #settle
                __has_matched
            }
        }
    }
}
