//! What the report of one run does: its output, or one for each of its events.

use super::{Generator, inline_always};
use crate::machine::{ANY_LABEL, UNMATCHED, holds_rows_back};
use crate::store::{Group, reads_label};
use crate::syntax::Output;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

impl Generator<'_> {
    pub(super) fn output_type(&self) -> TokenStream {
        match &self.matcher.syntax.output {
            Output::Struct(declared) => declared.name.to_token_stream(),
            Output::Value(..) if self.reads_recent() => quote!(__MatchregexOutput),
            Output::Value(ty, _) => ty.to_token_stream(),
        }
    }

    /// Whether the output may read the event at hand, which is then always the run's last.
    fn output_has_event(&self) -> bool {
        !self.matcher.reports_later() && self.matcher.syntax.each_row.is_none()
    }

    /// What the output's own reads stand for.
    fn output_locals(&self) -> TokenStream {
        let reads = |is_wanted| crate::machine::reads(self.matcher, is_wanted);
        // The machine's own labels are the last three, so counting from the dot's makes them all one short table.
        let names = (0..self.matcher.predicates.len()).map(|id| self.matcher.names.output_label(id));
        let names = quote!(&[".", "", "", #(#names),*]);
        let locals = [
            self.output_has_event().then(|| quote!(let __event = __current.unwrap();)),
            reads(|read| matches!(read, crate::check::Read::Label))
                .then(|| quote!(let __label: &'static str = (#names)[usize::from(__label.wrapping_sub(#ANY_LABEL))];)),
            self.numbers_matches().then(|| quote!(let __match_number = if __is_match { __memory.matches } else { 0 };)),
            reads(|read| matches!(read, crate::check::Read::Now)).then(|| quote!(let __instant = __cx.instant();)),
        ];
        // What borrows from a shared `Collect` needs its values to lie somewhere.
        let gathered = self
            .shared_columns()
            .map(|id| (super::numbered("__gathered", id), self.stored_type(self.machine.storage.columns[id].value)));
        let (gathered, types): (Vec<_>, Vec<_>) = gathered.unzip();
        quote!(#(#locals)* #(let #gathered = ::core::cell::OnceCell::<__mr::Cow<'_, __mr::Vec<#types>>>::new();)*)
    }

    /// Evaluates and emits one output, and tells whether a match would still need its punctuation.
    fn one_output(&self, is_last: &TokenStream) -> TokenStream {
        let recent = self
            .reads_recent()
            .then(|| quote!(if #is_last & (__ending == __mr::Ending::Matched) { __memory.recent.push(&__output) }));
        let is_whole_match = self.matcher.syntax.each_row.is_none();
        quote! {
            match __matchregex_output(__cx, __memory, __current, (__row, __rest, &__replay), __ending, __label) {
                __mr::Ok(__output) => {
                    #recent
                    let __punctuates = #is_whole_match & (__ending == __mr::Ending::Matched);
                    if __punctuates { __cx.emit_match(__output) } else { __cx.emit(__output) }
                    !__punctuates
                }
                __mr::Err(__overflow) => { __cx.overflow(__overflow); false }
            }
        }
    }

    fn outputs_of_a_run(&self) -> TokenStream {
        if self.matcher.syntax.each_row.is_none() {
            let (label, output) = (
                if reads_label(self.matcher) { quote!(__rest.label) } else { quote!(0) },
                self.one_output(&quote!(true)),
            );
            return quote!(let (__replay, __label) = (__MatchregexReplay {}, #label); __needs_punctuation |= #output;);
        }
        let (updates, output) =
            (self.updates(self.columns_in(Group::Replay)), self.one_output(&quote!((__index + 1 == __count))));
        let row = quote!(__mr::Taken::row(&__rest.taken, __index));
        let (count, taken) = match self.has_log() {
            true => (
                quote!(__mr::Taken::count(&__rest.taken)),
                quote!((__memory.log.get(#row), __mr::Taken::label(&__rest.taken, __index))),
            ),
            false => (quote!(__rest.taken.len()), quote!((&__rest.taken[__index].0, __rest.taken[__index].1))),
        };
        // The events that a match passed over have their rows between its own.
        let (before, between, after) = match (holds_rows_back(self.matcher), self.takes_a_stretch()) {
            (false, _) => Default::default(),
            (true, true) => (
                quote!(__matchregex_settle(__cx, __memory, __mr::Taken::first_row(&__rest.taken));),
                TokenStream::new(),
                quote!(__memory.log.release(__mr::Taken::row(&__rest.taken, __count - 1) + 1);),
            ),
            (true, false) => (
                TokenStream::new(),
                quote!(if __index != 0 { __memory.log.release(__memory.log.head() + 1) } __matchregex_settle(__cx, __memory, #row);),
                quote!(__memory.log.release(__memory.log.head() + 1);),
            ),
        };
        quote! {
            #[allow(unused_mut)]
            let (mut __replay, __count) = (<__MatchregexReplay as __mr::Default>::default(), #count);
            #before
            for __index in 0..__count {
                #between
                let (__record, __label) = #taken;
                let (__event, __is_fresh) = (&__record.values(), __index == 0);
                #updates
                __needs_punctuation |= #output;
            }
            #after
        }
    }

    /// Outputs an event that is in no match, as though `.` had matched it.
    fn unmatched_fns(&self) -> TokenStream {
        let (name, inline) = (self.name, inline_always());
        let settle = holds_rows_back(self.matcher).then(|| {
            let (updates, output) = (self.updates(self.columns_in(Group::Replay)), self.one_output(&quote!(false)));
            let whole = self.updates(self.columns_in(Group::Row).chain(self.columns_in(Group::Rest)));
            quote! {
                /// Outputs the waiting events before a row, which no run has taken.
                #inline
                #[allow(unused_mut)]
                fn __matchregex_settle(__cx: &mut __mr::Context<'_, #name>, __memory: &mut __MatchregexMemory, __before: u64) {
                    for __waiting in __memory.log.head()..__before {
                        let __record = __memory.log.get(__waiting);
                        let (mut __run, mut __replay) = <(__mr::RunOf<#name>, __MatchregexReplay) as __mr::Default>::default();
                        let (__row, __rest, __event) = (&mut __run.row, &mut __run.rest, &__record.values());
                        let (__now, __is_fresh, __label, __ending, __current) = (__event, true, #UNMATCHED, __mr::Ending::Broken, __mr::None);
                        #whole #updates #output;
                    }
                    __memory.log.release(__before);
                }
            }
        });
        let at_once = self.matcher.syntax.forward_unmatched.filter(|_| settle.is_none()).map(|_| {
            quote! {
                #inline
                fn __matchregex_unmatched(__cx: &mut __mr::Context<'_, #name>, __memory: &mut __MatchregexMemory, __now: &__mr::Arrival<'_, #name>) {
                    let mut __run = <__mr::RunOf<#name> as __mr::Default>::default();
                    __matchregex_take(&mut __run.row, &mut __run.rest, &__MatchregexValues::of(__now), true, #UNMATCHED);
                    __matchregex_emit(__cx, __memory, __mr::Some(&__now.event), &__run.row, &__run.rest, __mr::Ending::Broken);
                }
            }
        });
        quote!(#settle #at_once)
    }

    pub(super) fn output_items(&self) -> TokenStream {
        let (name, inline, ty, value) =
            (self.name, inline_always(), self.output_type(), self.expression(&self.matcher.output));
        let replay = self.group_struct("__MatchregexReplay", Group::Replay, &TokenStream::new());
        let (locals, outputs, unmatched) = (self.output_locals(), self.outputs_of_a_run(), self.unmatched_fns());
        let effects = [
            self.numbers_matches().then(|| quote!(__memory.matches += 1;)),
            self.mutes().then(|| quote!(__memory.muted_at = __mr::Some(__cx.tick);)),
        ];
        quote! {
            #replay

            #[inline(always)]
            fn __matchregex_output(
                __cx: &__mr::Context<'_, #name>,
                __memory: &__MatchregexMemory,
                __current: __mr::Option<&__MatchregexEvent<'_>>,
                (__row, __rest, __replay): (&__MatchregexRow, &__MatchregexRest, &__MatchregexReplay),
                __ending: __mr::Ending,
                __label: u8,
            ) -> __mr::Result<#ty, __mr::Overflow> {
                let (__scope, __is_match) = (&__cx.scope(__memory), __ending == __mr::Ending::Matched);
                let __params = __scope.params;
                #locals
                let __output: #ty = #value;
                __mr::Ok(__output)
            }

            #inline
            fn __matchregex_emit(
                __cx: &mut __mr::Context<'_, #name>,
                __memory: &mut __MatchregexMemory,
                __current: __mr::Option<&__MatchregexEvent<'_>>,
                __row: &__MatchregexRow,
                __rest: &__MatchregexRest,
                __ending: __mr::Ending,
            ) {
                if __ending == __mr::Ending::Matched { #(#effects)* }
                let mut __needs_punctuation = false;
                #outputs
                if __needs_punctuation & (__ending == __mr::Ending::Matched) { __cx.punctuate() }
            }

            #unmatched
        }
    }
}
