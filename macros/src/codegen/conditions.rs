//! Atoms, the tests made of them, and the guards that tell early which tests may hold.

use super::{Generator, number, numbered, ours_at};
use crate::check::{AtomId, Condition, Cost, Read, placeholder};
use crate::plan::{ANY_EVENT, TestId, bit_of};
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

/// What is known of a condition from the event alone.
enum Known {
    Always(bool),
    If(TokenStream),
}

/// The identifiers in the tokens that are the user's own.
fn own_names(tokens: TokenStream, names: &mut Vec<String>) {
    for token in tokens {
        match token {
            TokenTree::Ident(name) if placeholder(&name).is_none() => names.push(name.to_string()),
            TokenTree::Group(group) => own_names(group.stream(), names),
            _ => {}
        }
    }
}

impl Generator<'_> {
    /// The parameters by which a test or an atom sees its run.
    fn run_parameters(&self) -> TokenStream {
        let name = self.name;
        quote!(__scope: &__mr::Scope<'_, #name>, __now: &__mr::Arrival<'_, #name>, __rows: &__MatchregexRows, __lane: usize)
    }

    fn atom_fn(&self, id: AtomId) -> TokenStream {
        let (atom, needs, name) = (&self.matcher.atoms[id], &self.plan.needs[id], self.name);
        let (function, value) = (numbered("__matchregex_atom_", id), self.expression(atom));
        // Reads are rewritten, so these locals serve only editors, and rustc's suggestions.
        let mut own = Vec::new();
        own_names(atom.tokens.clone(), &mut own);
        let attributes = self.matcher.names.attributes.iter().enumerate();
        let in_reach = attributes.filter(|(_, attribute)| {
            !own.is_empty() && attribute.is_in(atom.variant) && !own.contains(&attribute.name.to_string())
        });
        let locals = in_reach.map(|(id, attribute)| {
            let (local, value) = (&attribute.name, self.field(crate::check::Value::Attribute(id), atom.role));
            quote!(#[allow(unused_variables, non_snake_case)] let #local = #value;)
        });
        let holds = quote::quote_spanned!(ours_at(atom.at)=> { #(#locals)* let __holds: bool = #value; __holds });
        let variant = atom.variant.map(number).into_iter();
        let holds = quote!(#(__event.variant == #variant &&)* #holds);
        let run = self.run_parameters();
        let (parameters, prelude) = match needs.only_the_event {
            true => (quote!(__params: &<#name as __mr::Pattern>::Params, __event: &__MatchregexEvent<'_>), None),
            false => (
                quote!(#run, __is_match: bool),
                Some(quote!(let (__params, __event) = (__scope.params, &__now.event);)),
            ),
        };
        let (result, holds) = self.fallible(needs.can_overflow, holds);
        let inline = if needs.cost == Cost::Costly {
            quote!(#[inline])
        } else {
            quote!(#[cfg_attr(not(debug_assertions), inline(always))])
        };
        let twin = self.wrapping_twin(id).map(|value| {
            let (twin, variant) = (numbered("__matchregex_wrapping_", id), atom.variant.map(number).into_iter());
            quote!(#inline fn #twin(#parameters) -> bool { #prelude #(__event.variant == #variant &&)* { #value } })
        });
        quote!(#inline fn #function(#parameters) -> #result { #prelude #holds } #twin)
    }

    /// For an atom with integer arithmetic that lanes evaluate, the same with wrapping operators.
    fn wrapping_twin(&self, id: AtomId) -> Option<TokenStream> {
        let (atom, needs) = (&self.matcher.atoms[id], &self.plan.needs[id]);
        let is_wanted = matches!(self.plan.strategy, crate::plan::Strategy::Lanes(_))
            && needs.cost == Cost::Cheap
            && !needs.columns.is_empty();
        let tree = self.matcher.wrapping(atom.tree.clone().filter(|_| is_wanted)?);
        Some(crate::check::fill_in(quote!(#tree), &|id| self.read(id)))
    }

    fn fallible(&self, can_overflow: bool, value: TokenStream) -> (TokenStream, TokenStream) {
        if can_overflow {
            (quote!(__mr::Result<bool, __mr::Overflow>), quote!(__mr::Ok(#value)))
        } else {
            (quote!(bool), value)
        }
    }

    /// Calls the atom for `__lane`. Its result is a `Result` if it can overflow.
    pub(super) fn call_atom(&self, id: AtomId, is_match: bool) -> TokenStream {
        let (function, needs) = (numbered("__matchregex_atom_", id), &self.plan.needs[id]);
        let call = match needs.only_the_event {
            true => quote!(#function(__scope.params, &__now.event)),
            false => quote!(#function(__scope, __now, __rows, __lane, #is_match)),
        };
        let is_same_for_all = |id: &AtomId| {
            let readings = &self.matcher.readings[self.matcher.atoms[*id].readings.clone()];
            let needs = &self.plan.needs[*id];
            needs.cost == Cost::Costly
                && needs.columns.is_empty()
                && !readings.iter().any(|reading| matches!(reading.read, Read::IsMatch))
        };
        let index = (0..id).filter(is_same_for_all).count() as u32;
        if is_same_for_all(&id) && index < u64::BITS { quote!(__now.once(#index, || #call)) } else { call }
    }

    pub(super) fn is_harmless(&self, condition: &Condition) -> bool {
        condition.atoms().all(|atom| self.plan.needs[atom].cost == Cost::Harmless)
    }

    pub(super) fn can_overflow(&self, condition: &Condition) -> bool {
        condition.atoms().any(|atom| self.plan.needs[atom].can_overflow)
    }

    /// The condition for one run. Harmless parts are joined without a branch.
    pub(super) fn scalar(&self, condition: &Condition, is_match: bool) -> TokenStream {
        let join = |parts: &[Condition], is_all: bool| {
            parts.iter().fold(quote!(#is_all), |joined, part| {
                let value = self.scalar(part, is_match);
                match (is_all, self.is_harmless(part)) {
                    (true, true) => quote!((#joined & #value)),
                    (true, false) => quote!((#joined && #value)),
                    (false, true) => quote!((#joined | #value)),
                    (false, false) => quote!((#joined || #value)),
                }
            })
        };
        match *condition {
            Condition::Atom(id) => {
                let (call, check) = (self.call_atom(id, is_match), self.plan.needs[id].can_overflow.then(|| quote!(?)));
                quote!(#call #check)
            }
            Condition::Variant(variant) => {
                let variant = number(variant);
                quote!((__now.event.variant == #variant))
            }
            Condition::Follows(count) => {
                let count = number(count);
                quote!((__scope.memory.events >= #count))
            }
            Condition::Not(ref inner) => {
                let inner = self.scalar(inner, is_match);
                quote!(!#inner)
            }
            Condition::All(ref parts) => join(parts, true),
            Condition::Any(ref parts) => join(parts, false),
        }
    }

    /// Calls a test that cannot overflow, where `is_asked` holds; a harmless one in any case.
    pub(super) fn call_test_if(&self, test: TestId, is_asked: &TokenStream) -> TokenStream {
        let function = numbered("__matchregex_test_", test);
        let call = quote!(#function(__scope, __now, __rows, 0));
        if self.is_harmless(&self.plan.tests.list[test].condition) { call } else { quote!((#is_asked && #call)) }
    }

    pub(super) fn condition_fns(&self) -> TokenStream {
        let atoms = (0..self.matcher.atoms.len()).map(|id| self.atom_fn(id));
        let tests = self.plan.tests.list.iter().enumerate().map(|(id, test)| {
            let (function, parameters) = (numbered("__matchregex_test_", id), self.run_parameters());
            let (result, holds) =
                self.fallible(self.can_overflow(&test.condition), self.scalar(&test.condition, test.is_match));
            quote!(#[allow(clippy::needless_question_mark)] #[cfg_attr(not(debug_assertions), inline(always))] fn #function(#parameters) -> #result { #holds })
        });
        quote!(#(#atoms)* #(#tests)*)
    }

    /// The condition, with `guess` for each part that the event alone does not decide.
    fn known(&self, condition: &Condition, guess: bool) -> Known {
        let join = |parts: &[Condition], is_all: bool| {
            parts.iter().fold(Known::Always(is_all), |joined, part| match (joined, self.known(part, guess)) {
                (Known::Always(constant), other) | (other, Known::Always(constant)) => {
                    if constant == is_all {
                        other
                    } else {
                        Known::Always(constant)
                    }
                }
                (Known::If(one), Known::If(other)) => {
                    Known::If(if is_all { quote!((#one & #other)) } else { quote!((#one | #other)) })
                }
            })
        };
        match *condition {
            Condition::Atom(id) if self.plan.needs[id].is_guard() => {
                let function = numbered("__matchregex_atom_", id);
                Known::If(quote!(#function(__params, __event)))
            }
            Condition::Variant(variant) => {
                let variant = number(variant);
                Known::If(quote!((__event.variant == #variant)))
            }
            Condition::Atom(_) | Condition::Follows(_) => Known::Always(guess),
            Condition::Not(ref inner) => match self.known(inner, !guess) {
                Known::Always(constant) => Known::Always(!constant),
                Known::If(inner) => Known::If(quote!(!#inner)),
            },
            Condition::All(ref parts) => join(parts, true),
            Condition::Any(ref parts) => join(parts, false),
        }
    }

    /// For each test, the guard bit without which it cannot hold. A costly test's own bit is always set at first, so it
    /// counts only `with_costly`.
    pub(super) fn signals(&self, with_costly: bool) -> Vec<u64> {
        let costly = if with_costly { self.decided_by_event() } else { 0 };
        let signal = |(id, test): (TestId, &crate::plan::Test)| match self.known(&test.condition, true) {
            Known::Always(true) if costly & bit_of(id) == 0 => ANY_EVENT,
            _ => bit_of(id),
        };
        self.plan.tests.list.iter().enumerate().map(signal).collect()
    }

    /// The tests that read only the event, but are too costly for their guard to decide.
    pub(super) fn decided_by_event(&self) -> u64 {
        let reads_only_event = |leaf: &&Condition| match **leaf {
            Condition::Atom(id) => self.plan.needs[id].only_the_event,
            _ => matches!(leaf, Condition::Variant(_)),
        };
        let tests = self
            .plan
            .tests
            .list
            .iter()
            .enumerate()
            .take(63)
            .filter(|(_, test)| test.condition.leaves().iter().all(reads_only_event));
        tests.fold(0, |bits, (id, _)| bits | bit_of(id)) & !self.decided_by_guard()
    }

    /// The tests that their guard alone decides.
    pub(super) fn decided_by_guard(&self) -> u64 {
        let is_known = |leaf: &&Condition| match **leaf {
            Condition::Atom(id) => self.plan.needs[id].is_guard(),
            _ => matches!(leaf, Condition::Variant(_)),
        };
        let tests = self.plan.tests.list.iter().enumerate();
        let undecided =
            tests.filter(|(id, test)| bit_of(*id) == ANY_EVENT || !test.condition.leaves().iter().all(is_known));
        !undecided.fold(0, |bits, (id, _)| bits | bit_of(id))
    }

    pub(super) fn condition_members(&self) -> TokenStream {
        let tests = || self.plan.tests.list.iter().enumerate();
        let guard = |(id, test): (TestId, &crate::plan::Test)| match self.known(&test.condition, true) {
            Known::Always(constant) => (id, quote!(#constant)),
            Known::If(condition) => (id, condition),
        };
        let (ids, guards): (Vec<_>, Vec<_>) = tests().take(63).map(guard).unzip();
        let arms = tests().map(|(id, test)| {
            let (function, index) = (numbered("__matchregex_test_", id), number(id));
            let call = quote!(#function(__scope, __now, __rows, __lane));
            if self.can_overflow(&test.condition) { quote!(#index => #call) } else { quote!(#index => __mr::Ok(#call)) }
        });
        quote! {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn guards(__params: &Self::Params, __event: &Self::Event<'_>) -> u64 {
                #ANY_EVENT #(| (#guards as u64) << #ids)*
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn has_guard(__params: &Self::Params, __event: &Self::Event<'_>, __wanted: u64) -> bool {
                (__wanted & #ANY_EVENT != 0) #(| (__wanted >> #ids & 1 != 0) & #guards)*
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn test(
                __test: u8,
                __scope: &__mr::Scope<'_, Self>,
                __now: &__mr::Arrival<'_, Self>,
                __rows: &Self::Rows,
                __lane: usize,
            ) -> __mr::Result<bool, __mr::Overflow> {
                match __test { #(#arms,)* _ => __mr::Ok(false) }
            }
        }
    }
}
