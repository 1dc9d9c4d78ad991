//! The constants that describe a matcher to the runtime.

use super::{Generator, number, option};
use crate::automaton::{Edge, ORIGIN, StepId};
use crate::check::{Cost, Kind, Policy, Value};
use crate::plan::{ANY_EVENT, Keeps, Needs, kind_of};
use crate::syntax::{Arrow, Input, Start};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

fn variant(name: impl std::fmt::Debug) -> Ident {
    Ident::new(&format!("{name:?}"), Span::call_site())
}

impl Generator<'_> {
    /// The guards of which an event needs one to affect a run at the step.
    fn listens(&self, step: StepId, signals: &[u64]) -> u64 {
        let automaton = &self.matcher.automaton;
        let is_fragile =
            step != ORIGIN && automaton.steps[step].edges.iter().any(|edge| automaton.arrow(edge) == Arrow::Adjacent);
        let asked = self.plan.tests.asked_at(self.matcher, step, automaton.steps[step].open());
        asked.iter().fold(if is_fragile { ANY_EVENT } else { 0 }, |bits, &test| bits | signals[test])
    }

    fn edge(&self, edge: &Edge) -> TokenStream {
        let (name, to, passage) = (self.edge_name(edge), number(edge.to), number(edge.passage));
        let (test, label) = (
            option(self.plan.tests.of_edge(self.matcher, edge).map(number)),
            number(edge.label().unwrap_or(u8::MAX.into())),
        );
        quote!(__mr::Edge { name: #name, to: #to, test: #test, label: #label, passage: #passage })
    }

    fn unit(&self) -> TokenStream {
        let Some((_, unit)) = &self.matcher.syntax.time else { return quote!(__mr::None) };
        match unit.as_ref().map(Ident::to_string).as_deref() {
            Some("ns") => quote!(__mr::Some(__mr::Unit::Nanos)),
            Some("us") => quote!(__mr::Some(__mr::Unit::Micros)),
            Some("ms") => quote!(__mr::Some(__mr::Unit::Millis)),
            Some("s") => quote!(__mr::Some(__mr::Unit::Seconds)),
            Some("min") => quote!(__mr::Some(__mr::Unit::Minutes)),
            Some("h") => quote!(__mr::Some(__mr::Unit::Hours)),
            Some(_) => quote!(__mr::Some(__mr::Unit::Days)),
            None => quote!(<<Self as __mr::Pattern>::Time as __mr::Time>::UNIT),
        }
    }

    fn rules(&self) -> TokenStream {
        let (matcher, plan, syntax) = (self.matcher, self.plan, self.matcher.syntax);
        let after_match = match matcher.policy {
            Policy::SkipPastLast | Policy::SkipUntil { rearms: None, .. } => quote!(SkipPastLast),
            Policy::SkipToNext | Policy::SkipTo { .. } => quote!(SkipTo),
            Policy::SkipUntil { rearms: Some(rearms), by_silence } => {
                let test = plan.tests.of_bystander(rearms).map(number);
                if by_silence { quote!(SkipUntilSilence(#test)) } else { quote!(SkipUntil(#test)) }
            }
            Policy::NoSkip => quote!(NoSkip),
        };
        let start = match syntax.start {
            Start::Always => quote!(Always),
            Start::WhenIdle => quote!(WhenIdle),
            Start::Once => quote!(Once),
        };
        let output = Needs::of(&matcher.output, matcher, &plan.storage);
        let is_builtin = |column: &crate::plan::Column| {
            !matches!(column.keeps, Keeps::Fold(_))
                && (kind_of(matcher, column.value) != Kind::Unknown
                    || column.keeps == Keeps::Last && column.value != Value::Event)
        };
        let spans = [&syntax.within, &syntax.max_gap].into_iter().flatten().count() + matcher.spans.silences.len();
        let tests = plan.tests.list.len();
        let flags = [
            ("is_partitioned", !matcher.key.is_empty()),
            ("has_variants", matches!(syntax.input, Input::Enum(..))),
            ("has_within", syntax.within.is_some()),
            ("has_max_gap", syntax.max_gap.is_some()),
            ("has_silence", matcher.automaton.has_silence()),
            ("is_greedy", syntax.greedy.is_some()),
            ("forward_unmatched", syntax.forward_unmatched.is_some()),
            ("forward_partial", syntax.forward_partial.is_some()),
            ("flush_on_punct", syntax.flush_on_punct.is_some()),
            ("reads_recent", self.reads_recent()),
            ("can_overflow", output.can_overflow || plan.needs.iter().any(|needs| needs.can_overflow)),
            ("output_is_harmless", output.cost == Cost::Harmless),
            ("updates_are_harmless", plan.storage.columns.iter().all(is_builtin)),
            ("can_look_ahead", matcher.lets.iter().all(|computed| computed.cost < Cost::Costly)),
            ("is_ambiguous", plan.is_ambiguous),
            ("tests_are_harmless", plan.tests.list.iter().all(|test| self.is_harmless(&test.condition))),
            ("has_one_span", spans == 1 && !plan.times.silence_steps && matcher.spans.rearm.is_none()),
            ("span_runs_from_start", plan.times.stepped == plan.times.started),
        ];
        let flags = flags
            .iter()
            .map(|(name, value)| (Ident::new(name, Span::call_site()), value))
            .map(|(name, value)| quote!(#name: #value));
        let (unit, halt, carries) = (self.unit(), option(plan.tests.halt().map(number)), variant(plan.carries));
        let decided_by_event = self.decided_by_event();
        let (fan_out, decided_by_guard) = (plan.fan_out.max(1), self.decided_by_guard());
        quote! {
            __mr::Rules {
                #(#flags,)*
                unit: #unit,
                start: __mr::Start::#start,
                after_match: __mr::AfterMatch::#after_match,
                halt: #halt,
                tests: #tests,
                fan_out: #fan_out,
                decided_by_guard: #decided_by_guard,
                decided_by_event: #decided_by_event,
                carries: __mr::Carries::#carries,
            }
        }
    }

    pub(super) fn tables(&self) -> TokenStream {
        let (automaton, signals) = (&self.matcher.automaton, self.signals(false));
        let of_steps =
            |signals: &[u64]| (0..automaton.steps.len()).map(|step| self.listens(step, signals)).collect::<Vec<_>>();
        let (listens, narrowly) = (of_steps(&signals), of_steps(&self.signals(true)));
        let steps = automaton.steps.iter().zip(self.step_names()).zip(narrowly.iter().zip(&self.plan.visible));
        let steps = steps.map(|((step, name), (listens, visible))| {
            let (edges, open, accepts) = (step.edges.iter().map(|edge| self.edge(edge)), step.open(), step.accepts());
            quote!(__mr::Step { name: #name, edges: &[#(#edges),*], open: #open, accepts: #accepts, listens: #listens, visible: #visible })
        });
        let passages = automaton.passages.iter().enumerate().map(|(id, passage)| {
            let (arrow, silence) = (variant(passage.arrow), option(passage.silence.map(number)));
            let unless = self.plan.tests.forbidden_by(self.matcher, id).into_iter().map(number);
            quote!(__mr::Passage { arrow: __mr::Arrow::#arrow, unless: &[#(#unless),*], silence: #silence })
        });
        let sees_all = self.reads_prev() || self.matcher.syntax.forward_unmatched.is_some();
        let opening = listens[ORIGIN] | if sees_all { ANY_EVENT } else { 0 };
        let rearming = match self.matcher.policy {
            Policy::SkipUntil { rearms: Some(rearms), .. } => {
                self.plan.tests.of_bystander(rearms).map_or(0, |test| signals[test])
            }
            _ => 0,
        };
        let relevant = listens.iter().fold(opening | rearming, |bits, listens| bits | listens);
        let (name, rules) = (self.name.to_string(), self.rules());
        quote! {
            const NAME: &'static str = #name;
            const RULES: __mr::Rules = #rules;
            const STEPS: &'static [__mr::Step] = &[#(#steps),*];
            const PASSAGES: &'static [__mr::Passage] = &[#(#passages),*];
            const RELEVANT: u64 = #relevant;
            const OPENING: u64 = #opening;
        }
    }
}
