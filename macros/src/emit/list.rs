//! The machine as straight-line Rust over a list of runs, which suits every pattern.

use super::conditions::no_row;
use super::{Generator, inline_always, number, numbered};
use crate::automaton::ORIGIN;
use crate::check::Cost;
use crate::machine::{ANY_EVENT, Forks, Guard, Reaction, holds_rows_back};
use crate::store::Store;
use crate::syntax::Start;
use proc_macro2::TokenStream;
use quote::quote;

const MAX_COPIED_STEPS: usize = 8;

impl Generator<'_> {
    fn has_forks(&self) -> bool {
        self.machine.forks != Forks::Never
    }

    fn fits_type(&self) -> TokenStream {
        if self.machine.reactions.iter().all(|reaction| reaction.fits.len() <= 32) { quote!(u32) } else { quote!(u128) }
    }

    fn is_harmless_guard(&self, guard: &Guard) -> bool {
        match guard {
            Guard::Test(test) => self.machine.cost_of(*test) == Cost::Harmless,
            Guard::Open(_) | Guard::Answer(_) => true,
            Guard::Not(inner) => self.is_harmless_guard(inner),
            Guard::All(parts) | Guard::Any(parts) => parts.iter().all(|part| self.is_harmless_guard(part)),
        }
    }

    /// The guard for one run. Harmless parts are joined without a branch.
    pub(super) fn guard(&self, guard: &Guard, on_overflow: &TokenStream) -> TokenStream {
        let join = |parts: &[Guard], is_all: bool| {
            let operator = |part| match (is_all, self.is_harmless_guard(part)) {
                (true, true) => quote!(&),
                (true, false) => quote!(&&),
                (false, true) => quote!(|),
                (false, false) => quote!(||),
            };
            let mut parts = parts.iter().map(|part| (operator(part), self.guard(part, on_overflow)));
            let first = parts.next().map_or(quote!(#is_all), |(_, first)| first);
            parts.fold(first, |joined, (operator, part)| quote!((#joined #operator #part)))
        };
        match guard {
            Guard::Test(test) => self.call_test(*test, on_overflow),
            Guard::Open(passage) => quote!((__open >> #passage & 1 != 0)),
            Guard::Answer(index) => quote::ToTokens::into_token_stream(numbered("__answer", *index)),
            Guard::Not(inner) => {
                let inner = self.guard(inner, on_overflow);
                quote!(!#inner)
            }
            Guard::All(parts) => join(parts, true),
            Guard::Any(parts) => join(parts, false),
        }
    }

    fn reaction(&self, reaction: &Reaction) -> TokenStream {
        let (fits_type, on_overflow) = (self.fits_type(), quote!({ return __mr::Err(__overflow) }));
        let guard = |guard| self.guard(guard, &on_overflow);
        let (names, answers) =
            ((0..reaction.answers.len()).map(|index| numbered("__answer", index)), reaction.answers.iter().map(guard));
        let (bits, fits) = (0..reaction.fits.len(), reaction.fits.iter().map(guard));
        let (passages, stays): (Vec<_>, Vec<_>) =
            reaction.stays.iter().map(|(passage, stays)| (*passage, guard(stays))).unzip();
        let (halts, is_forbidden) = (guard(&reaction.halts), guard(&reaction.is_forbidden));
        quote!({
            #(let #names = #answers;)*
            __mr::Reaction {
                fits: 0 #(| #fits_type::from(#fits) << #bits)*,
                open: 0 #(| u32::from(#stays) << #passages)*,
                halts: #halts,
                is_forbidden: #is_forbidden,
            }
        })
    }

    pub(super) fn list_items(&self) -> TokenStream {
        let (name, inline, fits_type, reactions) =
            (self.name, inline_always(), self.fits_type(), &self.machine.reactions);
        let is_of_runs = |id: &usize| {
            self.machine.states[ORIGIN + 1..].iter().any(|state| state.reaction == *id)
                && !reactions[*id].answers.is_empty()
        };
        let (ids, arms): (Vec<_>, Vec<_>) =
            (0..reactions.len()).filter(is_of_runs).map(|id| (number(id), self.reaction(&reactions[id]))).unzip();
        let (first, row) = (self.reaction(self.machine.reaction(ORIGIN)), no_row());
        let result = quote!(__mr::Result<__mr::Reaction<#fits_type>, __mr::Overflow>);
        let lints = quote!(#[allow(clippy::nonminimal_bool, clippy::identity_op, clippy::match_single_binding, clippy::unnecessary_wraps)]);
        quote! {
            #inline #lints
            fn __matchregex_react(__scope: &__mr::Scope<'_, #name>, __now: &__mr::Arrival<'_, #name>, __reaction: u16, __open: u32, __row: &__MatchregexRow) -> #result {
                __mr::Ok(match __reaction { #(#ids => #arms)* _ => __mr::Default::default() })
            }

            #inline #lints
            fn __matchregex_react_first(__scope: &__mr::Scope<'_, #name>, __now: &__mr::Arrival<'_, #name>) -> #result {
                #row
                __mr::Ok(#first)
            }
        }
    }

    /// Moves `__run` along the `takes` of `__step` that are in `__fits`, and gives whether it lives on. `arrive` updates
    /// a successor.
    pub(super) fn follow(
        &self,
        takes: &TokenStream,
        stays: &TokenStream,
        forks: &TokenStream,
        arrive: &TokenStream,
    ) -> TokenStream {
        let name = self.name;
        let arrive = quote! {
            #[inline(always)]
            |__run: &mut __mr::RunOf<#name>, __take: &__mr::Take| {
                __mr::trace::step::<#name>(__run.step, __take);
                let (__row, __rest) = (&mut __run.row, &mut __run.rest);
                #arrive
                (__run.step, __run.open) = (__take.to, __take.open);
                __arms |= __take.arms;
                __asks |= <Self as __mr::Kernel>::STEPS[usize::from(__take.to)].asks(__take.open);
                __has_ended |= __take.open == 0;
                __is_idle = false;
            }
        };
        let fitting = quote!(__step.#takes.iter().filter(|__take| __fits >> __take.answer & 1 != 0));
        if self.has_forks() {
            quote!(__mr::follow_all(__run, #fitting, #stays, #forks, #arrive))
        } else if takes.to_string() == "takes" {
            // Without forks each answer has one successor, and the first that fits is the only one.
            quote!(__mr::follow_one(__run, __step.takes.get(__fits.trailing_zeros() as usize), #stays, #arrive))
        } else {
            quote!(__mr::follow_one(__run, #fitting.into_iter().next(), #stays, #arrive))
        }
    }

    /// What becomes of a run that has nothing open and is no match. Gives whether it stays in the list.
    fn end_run(&self, ending: &TokenStream) -> TokenStream {
        match self.matcher.syntax.forward_partial {
            Some(_) => quote!({ (__run.open, __run.ending, __has_ended) = (0, #ending, true); true }),
            None => quote!(false),
        }
    }

    /// Asks for the deadlines of the spans in `__arms`.
    pub(super) fn arm(&self) -> TokenStream {
        let all = self
            .machine
            .states
            .iter()
            .flat_map(|state| state.takes.iter().chain(&state.silences))
            .fold(0, |all, take| all | take.arms);
        let (bits, spans): (Vec<_>, Vec<_>) =
            (0..64_usize).filter(|span| all >> span & 1 != 0).map(|span| (span, self.span(span))).unzip();
        quote!(#(if __arms >> #bits & 1 != 0 { __cx.arm(#spans) })*)
    }

    /// The bits of the tests that the event may fit, unless every event affects every run.
    fn signals(&self) -> Option<TokenStream> {
        let machine = self.machine;
        let always_steps = machine.states.iter().skip(1).all(|state| {
            state.takes.is_empty() && state.silences.is_empty()
                || state.adjacent != 0 && machine.reactions[state.reaction].stays.is_empty()
        });
        // Whether a partition is idle shows without a look at its runs only if all that are stored are open and live.
        let lapses = !machine.spans.windows_report && !self.window_ends().is_empty();
        let syntax = self.matcher.syntax;
        if always_steps || syntax.start == Start::WhenIdle && (lapses || syntax.greedy.is_some()) {
            return None;
        }
        let signals = machine.asked().into_iter().filter(|&test| self.signal(test) != ANY_EVENT);
        let (bits, conditions): (Vec<_>, Vec<_>) =
            signals.filter_map(|test| Some((test, self.may_hold(test)?))).unzip();
        Some(quote!({
            let (__params, __event) = (__scope.params, &__now.event);
            #ANY_EVENT #(| u64::from(#conditions) << #bits)*
        }))
    }

    /// Binds `__step` to that of `__run` for the code. Where lists are the usual store, a small pattern gets a copy for
    /// each step, in which its tables are constants.
    fn for_step(&self, code: &TokenStream) -> TokenStream {
        let (steps, table) = (self.machine.states.len(), quote!(<Self as __mr::Kernel>::STEPS));
        if !matches!(self.layout.store, Store::List) || steps > MAX_COPIED_STEPS {
            return quote!({ let __step = &#table[usize::from(__run.step)]; #code });
        }
        let waits = |step: &usize| {
            !self.machine.states[*step].takes.is_empty() || !self.machine.states[*step].silences.is_empty()
        };
        let steps = (ORIGIN + 1..steps).filter(waits).map(number);
        quote!(match __run.step { #(#steps => { let __step = &#table[#steps]; #code })* _ => true })
    }

    /// Adds `__values` to a run that goes on by `__take`.
    pub(super) fn take_values(is_fresh: bool) -> TokenStream {
        quote!(__matchregex_take(__row, __rest, __values, #is_fresh, __take.label.min(__mr::NONE - 1));)
    }

    /// What the event fits as the first of a run, if it is `allowed` to be one.
    pub(super) fn first_fits(allowed: &TokenStream) -> TokenStream {
        quote!(if #allowed {
            __matchregex_react_first(__scope, __now).map_or_else(|__overflow| { __cx.overflow(__overflow); 0 }, |__reaction| __reaction.fits)
        } else {
            0
        })
    }

    fn offer_to_runs(&self) -> TokenStream {
        let (signals, has_forks) = (self.signals(), self.has_forks());
        let take = Self::take_values(false);
        let follow = self.follow(&quote!(takes), &quote!((__reaction.open, __step.holds)), &quote!(__forks), &take);
        let end = self.end_run(&quote!(if __reaction.halts { __mr::Ending::Halted } else { __mr::Ending::Broken }));
        let held = self.matcher.syntax.greedy.map(|_| {
            quote!(if __run.open == 0 {
                return true;
            })
        });
        let passes = signals.as_ref().map(|_| {
            quote! {
                let __asked = <Self as __mr::Kernel>::STEPS[usize::from(__run.step)].asks(__run.open);
                if __asked & __signals == 0 { (__asks, __is_idle) = (__asks | __asked, false); return true }
            }
        });
        let affects_runs = if signals.is_some() { quote!(__runs.asks & __signals != 0) } else { quote!(true) };
        let signals = signals.into_iter();
        let react = self.for_step(&quote! {
            let (__reaction, __overflows) = match __matchregex_react(__scope, __now, __step.reaction, __run.open, &__run.row) {
                __mr::Ok(__reaction) => (__reaction, false),
                __mr::Err(__overflow) => { __cx.overflow(__overflow); (__mr::Default::default(), true) }
            };
            let __fits = __reaction.fits;
            __asks |= __step.asks(__reaction.open);
            __is_idle &= __reaction.open == 0;
            __has_ended |= __step.holds & (__reaction.open == 0);
            if __fits == 0 && __reaction.open == 0 && !__step.holds {
                __mr::trace::end::<Self>(__run.step, __reaction.cause(__overflows));
            }
            #follow || #end
        });
        quote! {
            #(let __signals = #signals;)*
            if #affects_runs {
                __runs.rewrite(#has_forks, __spare, #[inline(always)] |__run, __forks| {
                    if __mr::has_lapsed::<Self>(__spans, __run, __now.tick) { return false }
                    #held
                    #passes
                    #react
                });
                __runs.asks = 0;
            } else {
                __is_idle = __runs.list.is_empty();
            }
        }
    }

    /// Whether a run is at a step that holds a greedy match.
    pub(super) fn holds(&self, run: &TokenStream) -> TokenStream {
        let (name, states) = (self.name, &self.machine.states);
        if states.len() > u64::BITS as usize - 1 {
            return quote!(<#name as __mr::Kernel>::STEPS[usize::from(#run.step)].holds);
        }
        let steps: u64 = (0..).zip(states).map(|(step, state)| u64::from(state.holds) << step).sum();
        quote!(__mr::is_among(#run.step.into(), #steps))
    }

    pub(super) fn start_run(&self) -> TokenStream {
        let take = Self::take_values(true);
        let follow = self.follow(&quote!(takes), &quote!((0, false)), &quote!(&mut __runs.list), &take);
        let is_idle = (self.matcher.syntax.start == Start::WhenIdle).then(|| quote!(&__is_idle));
        // The oldest run is the next to be reported. If it is a match that took this event, it would discard this start.
        let is_doomed = self.matcher.syntax.greedy.filter(|_| self.machine.discard.is_past_last()).map(|_| {
            let (holds, resume) = (self.holds(&quote!(__run)), self.resume_position());
            quote!(&& !__runs.list.first().is_some_and(|__run| { let __rest = &__run.rest; #holds & (#resume > __now.position) }))
        });
        let note = self.note_start(&quote!(__fits != 0));
        let fits = Self::first_fits(&quote!((__may_start #is_idle) #is_doomed));
        quote! {
            let __fits = #fits;
            if __fits != 0 {
                let (__step, mut __fresh) = (&<Self as __mr::Kernel>::STEPS[0], <__mr::RunOf<Self> as __mr::Default>::default());
                let __run = &mut __fresh;
                if #follow { __runs.list.push(__fresh) }
            }
            #note
        }
    }

    /// Ends the silences whose last instant has come, and then the windows.
    fn expiry(&self) -> TokenStream {
        let (arm, has_forks, window_end) = (self.arm(), self.has_forks(), self.window_end());
        let (passages, ends): (Vec<_>, Vec<_>) = self.silence_ends().into_iter().unzip();
        let stepped = self.book(self.machine.bookkeeping.stepped).into_iter();
        let follow = self.follow(
            &quote!(silences),
            &quote!((__open, __step.holds)),
            &quote!(__forks),
            &quote!(#(#stepped = __instant;)*),
        );
        let report = quote!(__matchregex_report(__cx, __memory, __mr::None, __runs););
        // A silence of no length may end at the instant at which it began.
        let repeats = self
            .machine
            .states
            .iter()
            .flat_map(|state| &state.silences)
            .any(|take| !self.machine.states[take.edge.to].silences.is_empty());
        let silences = self.machine.has_silence().then(|| {
            quote! {
                loop {
                    let (mut __arms, mut __asks, mut __has_ended, mut __is_idle) = (0_u64, 0_u64, false, true);
                    __runs.rewrite(#has_forks, __spare, #[inline(always)] |__run, __forks| {
                        if __mr::has_lapsed::<Self>(__spans, __run, __instant) { return false }
                        let (__step, __rest) = (&<Self as __mr::Kernel>::STEPS[usize::from(__run.step)], &__run.rest);
                        let __fits = __run.open & (0 #(| u32::from(#ends == __instant) << #passages)*);
                        let __open = __run.open & __step.lasting;
                        __has_ended |= __step.holds & (__fits != 0);
                        __fits == 0 || #follow
                    });
                    __runs.asks |= __asks;
                    #arm
                    if __has_ended { #report }
                    if __is_idle || !#repeats { break }
                }
            }
        });
        let end = self.end_run(&quote!(__mr::Ending::Expired));
        let windows = self.machine.spans.windows_report.then(|| {
            quote! {
                let mut __has_ended = false;
                __runs.list.retain_mut(|__run| {
                    let __rest = &__run.rest;
                    if __run.open == 0 || #window_end != __instant { return true }
                    (__run.open, __has_ended) = (0, true);
                    <Self as __mr::Kernel>::STEPS[usize::from(__run.step)].holds || {
                        __mr::trace::end::<Self>(__run.step, <Self as __mr::Kernel>::end_cause(__spans, &__run.rest));
                        #end
                    }
                });
                if __has_ended { #report }
            }
        });
        quote!(#silences #windows)
    }

    pub(super) fn list_members(&self) -> TokenStream {
        let (offer, start, arm, expiry) = (self.offer_to_runs(), self.start_run(), self.arm(), self.expiry());
        let (syntax, inline) = (self.matcher.syntax, inline_always());
        let (values, waits) = (self.current_values(), holds_rows_back(self.matcher));
        let (log, release) =
            (self.log_event(&quote!(!__runs.list.is_empty())), self.release_log_of_list().filter(|_| !waits));
        // A greedy run can be dropped, and so release a later match, without ending as a match itself.
        let always_reports = syntax.greedy.is_some() || waits;
        let may_report =
            if syntax.greedy.is_some() && !waits { self.may_report_greedily() } else { quote!(__has_ended || #waits) };
        let unmatched = syntax.forward_unmatched.filter(|_| !waits).map(|_| {
            quote!(if !__has_matched {
                __matchregex_unmatched(__cx, __memory, __now)
            })
        });
        let end = self.end_run(&quote!(__mr::Ending::Finished));
        let parameters =
            quote!(__cx: &mut __mr::Context<'_, Self>, __memory: &mut Self::Memory, __runs: &mut __mr::RunsOf<Self>);
        let lints = quote!(#[allow(unused_mut, unused_assignments, unused_parens, clippy::all, clippy::pedantic)]);
        let review = self.machine.shares_choices.then(|| quote!(__memory.choices.review::<Self>(__runs);));
        let step = if self.machine.shares_choices {
            self.step_with_choices()
        } else {
            quote! {
                #offer
                #start
                __runs.asks |= __asks;
                #arm
                #log
                let __has_matched = (#may_report) && {
                    let (__event, __memory, __runs) = (__now.event, &mut *__memory, &mut *__runs);
                    __mr::apart(__cx, move |__cx| __matchregex_report(__cx, __memory, __mr::Some(&__event), __runs))
                };
                #unmatched
                #release
            }
        };
        quote! {
            #inline #lints
            fn step(#parameters, __spare: &mut __mr::Vec<__mr::RunOf<Self>>, __now: &__mr::Arrival<'_, Self>) {
                let __may_start = __matchregex_may_start(__cx, __memory, __now);
                #review
                let (__scope, __spans, __values) = (&__cx.scope(__memory), &__cx.settings.spans, #values);
                let (mut __arms, mut __asks, mut __has_ended, mut __is_idle) = (0_u64, 0_u64, false, true);
                #step
            }

            #inline #lints
            fn expire(#parameters, __spare: &mut __mr::Vec<__mr::RunOf<Self>>) {
                let (__spans, __instant, mut __is_due) = (&__cx.settings.spans, __cx.tick, __mr::trace::IS_BUILT);
                // Most deadlines have become needless by the time that they come.
                for __run in &__runs.list {
                    <Self as __mr::Kernel>::deadlines(__spans, __run.open, &__run.rest, |__due| __is_due |= __due <= __instant);
                }
                if __is_due { __mr::apart(__cx, move |__cx| { #expiry }) }
            }

            #[inline] #lints
            fn resume(#parameters) {
                if #always_reports { __matchregex_report(__cx, __memory, __mr::None, __runs); }
            }

            #[inline] #lints
            fn finish(#parameters) {
                let mut __has_ended = false;
                __runs.list.retain_mut(|__run| {
                    __run.open = 0;
                    !__mr::has_lapsed::<Self>(&__cx.settings.spans, __run, __cx.tick) && (<Self as __mr::Kernel>::STEPS[usize::from(__run.step)].holds || {
                        __mr::trace::end::<Self>(__run.step, "finish");
                        #end
                    })
                });
                if <Self as __mr::Kernel>::PROFILE.has_final_outputs { __matchregex_report(__cx, __memory, __mr::None, __runs); }
            }
        }
    }
}
