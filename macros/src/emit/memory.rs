//! What a partition keeps besides its runs: earlier values, earlier matches, and what bars new runs.

use super::conditions::no_row;
use super::{Generator, inline_always, numbered};
use crate::check::{Policy, Read, Value};
use crate::machine::{Column, Cover, Keeps, reads};
use crate::syntax::Start;
use proc_macro2::TokenStream;
use quote::quote;

impl Generator<'_> {
    pub(super) fn reads_prev(&self) -> bool {
        reads(self.matcher, |read| matches!(read, Read::Prev(..)))
    }

    pub(super) fn reads_recent(&self) -> bool {
        reads(self.matcher, |read| matches!(read, Read::Recent))
    }

    pub(super) fn numbers_matches(&self) -> bool {
        reads(self.matcher, |read| matches!(read, Read::MatchNumber))
    }

    pub(super) fn mutes(&self) -> bool {
        matches!(self.matcher.policy, Policy::SkipUntil { .. })
    }

    pub(super) fn starts_once(&self) -> bool {
        self.matcher.syntax.start == Start::Once
    }

    /// How many events the partition has had, where that is counted.
    pub(super) fn events_seen(&self, memory: &TokenStream) -> TokenStream {
        if self.reads_prev() { quote!(#memory.events) } else { quote!(0) }
    }

    /// Notes whether the event started a run.
    pub(super) fn note_start(&self, starts: &TokenStream) -> Option<TokenStream> {
        self.starts_once().then(|| quote!(__memory.has_started |= #starts;))
    }

    /// Lifts `skip_until`, if this event does.
    fn rearm(&self) -> Option<TokenStream> {
        let Policy::SkipUntil { rearms, .. } = self.matcher.policy else { return None };
        let (test, row) = (rearms.and_then(|label| self.machine.tests.of_bystander(label)), no_row());
        let is_seen = test.map_or(quote!(false), |test| {
            let call = self.call_test(test, &quote!({ break '__seen false }));
            quote!({ #[allow(unused_labels)] let __is_seen = '__seen: { let __scope = &__cx.scope(__memory); #row #call }; __is_seen })
        });
        let lifted = match self.machine.spans.rearm.map(|span| self.span(span)) {
            Some(span) => quote! {
                if __mr::Tick::plus(__muted_at, #span) < __now.tick { __mr::None } else if #is_seen { __mr::Some(__now.tick) } else { __mr::Some(__muted_at) }
            },
            None => quote!(if #is_seen { __mr::None } else { __mr::Some(__muted_at) }),
        };
        Some(quote! {
            let __spans = &__cx.settings.spans;
            if let __mr::Some(__muted_at) = __memory.muted_at { __memory.muted_at = #lifted; }
        })
    }

    pub(super) fn memory_items(&self) -> TokenStream {
        let histories = self.machine.storage.history.iter().map(|(&id, length)| {
            let (field, value) = (numbered("history", id), Value::Attribute(id));
            let state =
                self.state_type(&Column { keeps: Keeps::Last, value, cover: Cover::Every, may_be_empty: false });
            quote!(#field: __mr::History<#state, #length>,)
        });
        let (name, tick, output, count) = (self.name, self.tick_type(), self.output_type(), self.matcher.syntax.recent);
        let cuts = self.cut_logs();
        let fields = [
            self.reads_prev().then(|| quote!(events: u64,)),
            self.reads_recent().then(|| quote!(recent: __mr::Recent<#output, #count>,)),
            self.numbers_matches().then(|| quote!(matches: u64,)),
            self.starts_once().then(|| quote!(has_started: bool,)),
            self.mutes().then(|| quote!(muted_at: __mr::Option<#tick>,)),
            self.has_log().then(|| quote!(log: __mr::Log<__MatchregexRecord>,)),
            Some(self.choice_logs())
                .filter(|&logs| logs != 0)
                .map(|logs| quote!(choices: __mr::Choices<__MatchregexRecord, #logs, #cuts>,)),
        ];
        let bars = [
            self.starts_once().then(|| quote!(&!__memory.has_started)),
            self.mutes().then(|| quote!(&__memory.muted_at.is_none())),
        ];
        let (rearm, inline) = (self.rearm(), inline_always());
        quote! {
            #[derive(__mr::Clone, __mr::Default)]
            pub struct __MatchregexMemory { #(#histories)* #(#fields)* }

            #inline
            fn __matchregex_may_start(__cx: &__mr::Context<'_, #name>, __memory: &mut __MatchregexMemory, __now: &__mr::Arrival<'_, #name>) -> bool {
                #rearm
                true #(#bars)*
            }
        }
    }

    pub(super) fn memory_members(&self) -> TokenStream {
        let seen = self.events_seen(&quote!(__memory));
        let pushes = self.machine.storage.history.keys().map(|&id| {
            let (field, value) = (numbered("history", id), Value::Attribute(id));
            let (ty, reference) = (self.viewed_type(value), self.reference(value));
            quote!(__memory.#field.push::<#ty>(#reference, #seen);)
        });
        let count = self.reads_prev().then(|| quote!(__memory.events += 1;));
        let lasting = [
            self.reads_prev().then(|| quote!(|| __memory.events != 0)),
            self.reads_recent().then(|| quote!(|| !__memory.recent.0.is_empty())),
            self.numbers_matches().then(|| quote!(|| __memory.matches != 0)),
            self.starts_once().then(|| quote!(|| __memory.has_started)),
        ];
        let muted_until = match self.machine.spans.rearm.map(|span| self.span(span)) {
            Some(span) => quote!(__memory.muted_at.map(|__muted_at| __mr::Tick::plus(__muted_at, #span))),
            None if self.mutes() => quote!(__memory.muted_at.map(|_| __mr::Tick::MAX)),
            None => quote!(__mr::None),
        };
        let (tick, ends) = (self.tick_type(), self.sliding_ends());
        quote! {
            type Memory = __MatchregexMemory;

            #[inline(always)]
            fn remember(__memory: &mut Self::Memory, __now: &__mr::Arrival<'_, Self>) {
                let __event = &__now.event;
                #(#pushes)*
                #count
            }

            #[inline]
            fn memory_end(__settings: &__mr::Settings<Self>, __memory: &Self::Memory, __windows: &Self::Windows) -> __mr::Option<#tick> {
                let __spans = &__settings.spans;
                if false #(#lasting)* { __mr::Some(__mr::Tick::MAX) } else { #muted_until #(.max(#ends))* }
            }
        }
    }
}
