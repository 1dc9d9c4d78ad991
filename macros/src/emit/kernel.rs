//! The impl of the runtime's `Kernel`: what the driver and the stores ask of a matcher.

use super::{Generator, inline_always, number, option};
use crate::automaton::{Edge, ORIGIN, Takes};
use crate::check::{Cost, Duration, Function, Kind, Read, Role, Value};
use crate::machine::{
    Access, ColumnId, Discard, Forks, Keeps, Source, SpanId, TestId, bit_of, holds_rows_back, kind_of,
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use std::collections::BTreeMap;

/// The unit that is given, or else that of the time's type.
pub fn unit(given: Option<&Ident>, time: &TokenStream) -> TokenStream {
    let spellings = ["ns", "us", "ms", "s", "min", "h", "d"];
    let mut units = spellings.into_iter().zip(["Nanos", "Micros", "Millis", "Seconds", "Minutes", "Hours", "Days"]);
    let variant = units.find(|(spelling, _)| given.is_some_and(|unit| unit == spelling));
    let variant = variant.map(|(_, variant)| Ident::new(variant, Span::call_site()));
    variant.map_or(quote!(<#time as __mr::Time>::UNIT), |variant| quote!(__mr::Some(__mr::Unit::#variant)))
}

impl Generator<'_> {
    /// A span's length, where `__spans` is in scope.
    pub(super) fn span(&self, span: SpanId) -> TokenStream {
        let span = number(span);
        quote!(__spans[#span])
    }

    /// The value of one of the machine's own columns.
    pub(super) fn book(&self, column: Option<ColumnId>) -> Option<TokenStream> {
        let cell = self.cell(column?);
        Some(quote!(#cell.0))
    }

    /// The last instants that `within` and `max_gap` allow a run, with their names.
    pub(super) fn window_ends(&self) -> Vec<(TokenStream, &'static str)> {
        let (spans, books) = (&self.machine.spans, &self.machine.bookkeeping);
        let end = |(span, since, name): (Option<SpanId>, _, _)| {
            let (span, since) = (self.span(span?), self.book(since)?);
            Some((quote!(__mr::Tick::plus(#since, #span)), name))
        };
        [(spans.within, books.started, "within"), (spans.max_gap, books.stepped, "max_gap")]
            .into_iter()
            .filter_map(end)
            .collect()
    }

    pub(super) fn window_end(&self) -> TokenStream {
        let ends = self.window_ends().into_iter().map(|(end, _)| end);
        ends.reduce(|one, other| quote!(::core::cmp::min(#one, #other))).unwrap_or(quote!(__mr::Tick::MAX))
    }

    /// Each passage that is a silence, with a run's last instant in it.
    pub(super) fn silence_ends(&self) -> Vec<(usize, TokenStream)> {
        let end = |(id, passage): (usize, &crate::automaton::Passage)| {
            let (span, stepped) = (self.span(passage.silence?), self.book(self.machine.bookkeeping.stepped)?);
            Some((id, quote!(__mr::Tick::plus(#stepped, #span))))
        };
        self.matcher.automaton.passages.iter().enumerate().filter_map(end).collect()
    }

    /// The position before which a match discards all starts.
    pub(super) fn resume_position(&self) -> TokenStream {
        let books = &self.machine.bookkeeping;
        let past_last = self.book(books.last).map_or(quote!(0_u64), |last| quote!(#last + 1));
        match (self.machine.discard, self.book(books.resume)) {
            (Discard::All, _) => quote!(u64::MAX),
            (_, Some(labelled)) => quote!(#labelled.unwrap_or(#past_last)),
            (_, None) => past_last,
        }
    }

    fn unit(&self) -> TokenStream {
        let time = quote!(<Self as __mr::Events>::Time);
        self.matcher.syntax.time.as_ref().map_or(quote!(__mr::None), |(_, given)| unit(given.as_ref(), &time))
    }

    fn profile(&self) -> TokenStream {
        let (matcher, machine, name, unit) = (self.matcher, self.machine, self.name.to_string(), self.unit());
        let (is_keyed, has_deadlines) = (!matcher.key.is_empty(), machine.has_deadlines());
        let has_final_outputs =
            matcher.syntax.greedy.or(matcher.syntax.forward_partial).is_some() || holds_rows_back(matcher);
        let early = matcher.names.attributes.iter().filter(|attribute| !attribute.is_late);
        let can_peek =
            early.filter_map(|attribute| attribute.computed).all(|index| matcher.lets[index].cost == Cost::Harmless);
        let (forks, merges, flushes) =
            (machine.forks == Forks::Freely, machine.merge.is_some(), matcher.syntax.flush_on_punct.is_some());
        quote!(__mr::Profile {
            name: #name, unit: #unit, is_keyed: #is_keyed, has_deadlines: #has_deadlines, has_final_outputs: #has_final_outputs,
            can_peek: #can_peek, forks: #forks, merges: #merges, finishes_on_punctuation: #flushes,
        })
    }

    /// Whether a silence of this span can follow itself with no event between.
    fn recurs(&self, span: SpanId) -> bool {
        let (automaton, is_silent) = (&self.matcher.automaton, |edge: &Edge| edge.takes == Takes::Nothing);
        let is_endless = automaton.endless_steps(is_silent);
        let mut edges =
            automaton.later_edges().filter(|(_, edge)| automaton.passages[edge.passage].silence == Some(span));
        edges.any(|(from, edge)| is_endless[from] && automaton.reachable(&[edge.to], is_silent).contains(&from))
    }

    /// How many ticks older than its instant a time in an output can be.
    fn max_output_age(&self) -> TokenStream {
        let (matcher, spans) = (self.matcher, &self.machine.spans);
        let is_earlier = |id: usize| match (&matcher.readings[id].read, self.machine.storage.accesses[id]) {
            (_, Access::Value { source: Source::Current(_) | Source::Key(_), .. }) => false,
            (Read::Aggregate(read), _) => {
                !matches!(read.function, Function::Count | Function::CountDistinct | Function::Delta)
            }
            _ => false,
        };
        let automaton = &matcher.automaton;
        let is_timed = |edge: &Edge| spans.max_gap.is_some() || edge.takes == Takes::Nothing;
        let is_bounded =
            !automaton.endless_steps(|_| true)[ORIGIN] && automaton.later_edges().all(|(_, edge)| is_timed(edge));
        // A greedy match can also wait for an older start, which is bounded likewise.
        let steps = automaton.steps.len() as u128;
        match spans.within.map(|span| self.span(span)) {
            _ if !matcher.output.readings.clone().any(is_earlier) => quote!(0),
            Some(within) => quote!(#within.into()),
            None if is_bounded => {
                quote!(__spans.iter().map(|&__span| __span.into()).max().unwrap_or(0_u128).saturating_mul(#steps))
            }
            None => quote!(u128::MAX),
        }
    }

    fn span_members(&self) -> TokenStream {
        let (spans, tick) = (&self.matcher.spans, self.tick_type());
        let clauses = [&spans.within, &spans.max_gap, &spans.rearm].into_iter().flatten();
        let sliding = spans.windows.iter().zip(&self.machine.spans.sliding).filter_map(|(span, id)| id.and(Some(span)));
        let all: Vec<&Duration> = spans.silences.iter().chain(clauses).chain(sliding).collect();
        let lengths = all.iter().enumerate().map(|(id, span)| {
            let (duration, recurs) = (self.duration(span), id < spans.silences.len() && self.recurs(id));
            quote!(__mr::span_ticks::<Self>(#duration, #recurs))
        });
        let (count, age, window_end, windows) =
            (all.len(), self.max_output_age(), self.window_end(), self.window_ends());
        let reports = self.machine.spans.windows_report;
        let run_end = if reports { quote!(__mr::Tick::MAX) } else { window_end };
        let cause = match &windows[..] {
            [(within, first), (gap, second)] => quote!(if #within <= #gap { #first } else { #second }),
            only => only.first().map_or(quote!(""), |(_, name)| quote!(#name)),
        };
        let (passages, silences): (Vec<_>, Vec<_>) = self.silence_ends().into_iter().unzip();
        // Both ends count: a step moves that of `max_gap`, and arms only that.
        let ends = windows.iter().map(|(end, _)| end);
        let window = reports.then(|| quote!(if __open != 0 { #(__visit(#ends);)* }));
        quote! {
            type Spans = [#tick; #count];

            fn spans(__params: &Self::Params) -> Self::Spans {
                [#(#lengths),*]
            }

            #[inline]
            fn max_output_age(__spans: &Self::Spans) -> u128 { #age }

            #[inline(always)]
            fn run_end(__spans: &Self::Spans, __rest: &Self::Rest) -> #tick { #run_end }

            #[inline]
            fn end_cause(__spans: &Self::Spans, __rest: &Self::Rest) -> &'static str { #cause }

            #[inline]
            #[allow(unused_mut)]
            fn deadlines(__spans: &Self::Spans, __open: u32, __rest: &Self::Rest, mut __visit: impl __mr::FnMut(#tick)) {
                #(if __open >> #passages & 1 != 0 { __visit(#silences) })*
                #window
            }
        }
    }

    fn may_any_hold(&self, tests: impl IntoIterator<Item = Option<TestId>>) -> TokenStream {
        let Some(tests) = tests.into_iter().collect::<Option<Vec<_>>>() else { return quote!(true) };
        // Tests that pick a few small values of one attribute, as of a kind or a code, become one look at a bit.
        let (mut values, mut conditions) = (BTreeMap::<_, u64>::new(), Vec::new());
        for test in tests {
            match self.sole_guard(test).and_then(|atom| self.machine.logic.small_values(atom)) {
                Some((attribute, some)) => *values.entry(attribute).or_default() |= some,
                None => conditions.push(self.may_hold(test).unwrap_or(quote!(true))),
            }
        }
        let (fields, values): (Vec<_>, Vec<_>) =
            values.into_iter().map(|(id, values)| (self.field(Value::Attribute(id), Role::Guard), values)).unzip();
        quote!(false #(| __mr::is_among(#fields as u64, #values))* #(| #conditions)*)
    }

    fn relevance_members(&self) -> TokenStream {
        let (machine, inline) = (self.machine, inline_always());
        let keeps_every_event = self.reads_prev() || self.matcher.syntax.forward_unmatched.is_some();
        let every = |is_every: bool| is_every.then_some(None).into_iter();
        let questions = machine.reactions.iter().flat_map(|reaction| &reaction.questions).map(|question| question.test);
        let takes_any = questions.into_iter().any(|test| test.is_none());
        let all = (0..machine.tests.list.len()).map(Some);
        let is_relevant =
            self.may_any_hold(every(keeps_every_event || takes_any || machine.has_adjacent_steps()).chain(all));
        let opens = self
            .may_any_hold(every(keeps_every_event).chain(machine.reaction(ORIGIN).questions.iter().map(|it| it.test)));
        let enters_window = self.may_enter_a_window();
        quote! {
            #inline
            #[allow(clippy::all, clippy::pedantic, trivial_numeric_casts)]
            fn is_relevant(__params: &Self::Params, __event: &Self::Event<'_>) -> bool { #is_relevant #(| #enters_window)* }

            #inline
            #[allow(clippy::all, clippy::pedantic, trivial_numeric_casts)]
            fn opens(__params: &Self::Params, __event: &Self::Event<'_>) -> bool { #opens #(| #enters_window)* }
        }
    }

    /// Writes the bytes by which runs are compared in a column.
    fn identify(&self, id: ColumnId) -> TokenStream {
        let (cell, column) = (self.cell(id), self.machine.storage.columns[id]);
        let value = match (column.keeps, kind_of(self.matcher, column.value)) {
            (Keeps::Sum, _) => return quote!(#cell.identify(__bytes);),
            (Keeps::Count, _) => quote!(#cell.0),
            (_, Kind::Float) if column.is_plain(self.matcher) => quote!(#cell.0.to_bits()),
            (_, Kind::Float) => quote!(#cell.0.map(|__float| __float.to_bits())),
            _ => quote!(#cell.0),
        };
        quote!(__mr::Hash::hash(&#value, __bytes);)
    }

    fn identity(&self) -> Option<TokenStream> {
        let (merge, books) = (self.machine.merge.as_ref()?, &self.machine.bookkeeping);
        let always = [books.start.filter(|_| !merge.across_starts), books.length, books.trail].into_iter().flatten();
        let always = always.map(|column| self.identify(column));
        let has_gap = self.machine.spans.max_gap.is_some();
        let stepped = books.stepped.map(|column| self.identify(column)).into_iter();
        let (bits, witnesses): (Vec<_>, Vec<_>) =
            merge.witnesses.iter().map(|(&read, &witness)| (bit_of(read), self.identify(witness))).unzip();
        let (visible, steps) = (&merge.visible, merge.visible.len());
        let visible = (!bits.is_empty()).then(|| quote!(static __MATCHREGEX_VISIBLE: [u64; #steps] = [#(#visible),*];));
        Some(quote! {
            #visible
            let __step = usize::from(__run.step);
            __mr::Hash::hash(&(__run.step, __run.open), __bytes);
            #(#always)*
            #(if #has_gap || !<Self as __mr::Kernel>::STEPS[__step].silences.is_empty() { #stepped })*
            #(if __MATCHREGEX_VISIBLE[__step] & #bits != 0 { #witnesses })*
        })
    }

    fn run_members(&self) -> TokenStream {
        let (books, tick, identity) = (&self.machine.bookkeeping, self.tick_type(), self.identity());
        let (start, started, resume) =
            (option(self.book(books.start)), option(self.book(books.started)), self.resume_position());
        let is_fenced = matches!(self.machine.discard, Discard::Before { labelled: false, .. });
        quote! {
            #[inline(always)]
            fn start(__rest: &Self::Rest) -> __mr::Option<u64> { #start }

            #[inline]
            fn started(__rest: &Self::Rest) -> __mr::Option<#tick> { #started }

            #[inline]
            fn fence(__run: &__mr::RunOf<Self>) -> __mr::Option<u64> {
                let (__step, __rest) = (&<Self as __mr::Kernel>::STEPS[usize::from(__run.step)], &__run.rest);
                if #is_fenced && (__step.holds || !__step.silences.is_empty()) { __mr::Some(#resume) } else { __mr::None }
            }

            #[inline]
            fn identify(__run: &__mr::RunOf<Self>, __bytes: &mut impl __mr::Hasher) {
                let (__row, __rest) = (&__run.row, &__run.rest);
                #identity
            }
        }
    }

    pub(super) fn kernel(&self, store: &TokenStream, class: &TokenStream) -> TokenStream {
        let (name, output, profile, steps) = (self.name, self.output_type(), self.profile(), self.steps());
        let members = [
            self.span_members(),
            self.relevance_members(),
            self.memory_members(),
            self.windows_members(),
            self.list_members(),
            self.run_members(),
            self.describing_members(),
            self.weighing_members(),
            self.retiming_members(),
        ];
        let own_clock = quote!(__mr::OwnClock<<Self as __mr::Events>::Time>);
        let (clock, found) = match self.matcher.syntax.clock_per_key {
            Some(_) => (own_clock.clone(), quote!(__mr::Some(__clock))),
            None => (quote!(()), quote!(__mr::None)),
        };
        quote! {
            #[doc(hidden)]
            #[automatically_derived]
            impl __mr::Kernel for #name {
                type Output = #output;
                type Row = __MatchregexRow;
                type Rest = __MatchregexRest;
                const PROFILE: __mr::Profile = #profile;
                const STEPS: &'static [__mr::Step] = #steps;
                #(#members)*
            }

            #[doc(hidden)]
            impl __mr::Stored for #name {
                type Store = #store;

                #[inline(always)]
                #[allow(unused_parens, clippy::all, clippy::pedantic, trivial_casts, trivial_numeric_casts)]
                fn class(__params: &Self::Params, __event: &Self::Event<'_>) -> u16 { #class }
            }

            #[doc(hidden)]
            impl __mr::Clocked for #name {
                type OwnClock = #clock;

                #[inline(always)]
                fn own_clock(__clock: &mut Self::OwnClock) -> __mr::Option<&mut #own_clock> { #found }
            }
        }
    }
}
