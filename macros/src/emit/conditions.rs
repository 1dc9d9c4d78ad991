//! Atoms, the tests made of them, and what the event alone tells of each.

use super::{Generator, inline_always, number, numbered, ours_at};
use crate::check::{AtomId, AttributeId, Condition, Cost, Read, Role, Value, placeholder};
use crate::machine::{Test, TestId};
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use std::collections::BTreeMap;

/// What is known of a condition from the event alone.
enum Known {
    Always(bool),
    If(TokenStream),
}

/// One bit of an event's class, by which a packed store picks a table.
pub(super) struct ClassBit<'c> {
    pub bit: usize,
    /// It is set if all of these hold, which `holds` evaluates.
    pub parts: Vec<&'c Condition>,
    pub holds: TokenStream,
}

/// The class: the part that `Stored::class` works out from the event alone, and the whole, as a `usize`.
pub(super) struct Class {
    pub of_event: TokenStream,
    pub whole: TokenStream,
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
        quote!(__scope: &__mr::Scope<'_, #name>, __now: &__mr::Arrival<'_, #name>, __row: &__MatchregexRow)
    }

    fn atom_fn(&self, id: AtomId) -> TokenStream {
        let (atom, needs, name) = (&self.matcher.atoms[id], &self.machine.needs[id], self.name);
        let (function, value) = (numbered("__matchregex_atom_", id), self.expression(atom));
        // Reads are rewritten, so these locals serve only editors, and rustc's suggestions.
        let mut own = Vec::new();
        own_names(atom.tokens.clone(), &mut own);
        let attributes = self.matcher.names.attributes.iter().enumerate();
        let in_reach = attributes.filter(|(_, attribute)| {
            !own.is_empty()
                && !attribute.is_late
                && attribute.is_in(atom.variant)
                && !own.contains(&attribute.name.to_string())
        });
        let locals = in_reach.map(|(id, attribute)| {
            let (local, value) = (&attribute.name, self.field(Value::Attribute(id), atom.role));
            quote!(#[allow(unused_variables, non_snake_case)] let #local = #value;)
        });
        let holds = quote::quote_spanned!(ours_at(atom.at)=> { #(#locals)* let __holds: bool = #value; __holds });
        // rustc makes branches of a `matches!` with several cases.
        let among = self.machine.logic.small_values(id).filter(|(_, values)| values.count_ones() > 1);
        let holds = among.map_or(holds.clone(), |(attribute, values)| {
            let field = self.field(Value::Attribute(attribute), atom.role);
            quote!({ let _ = || #holds; #[allow(clippy::all, clippy::pedantic, trivial_numeric_casts)] let __value = #field as u64; __mr::is_among(__value, #values) })
        });
        let variant = atom.variant.map(number).into_iter();
        let holds = quote!(#(__event.variant == #variant &&)* #holds);
        let run = self.run_parameters();
        let (parameters, prelude) = match needs.only_the_event {
            true => (quote!(__params: &<#name as __mr::Events>::Params, __event: &__MatchregexEvent<'_>), None),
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

    /// For an atom with integer arithmetic, the same with wrapping operators, which a packed store evaluates unasked.
    fn wrapping_twin(&self, id: AtomId) -> Option<TokenStream> {
        let (atom, needs) = (&self.matcher.atoms[id], &self.machine.needs[id]);
        let is_wanted = !matches!(self.layout.store, crate::store::Store::List) && needs.cost == Cost::Cheap;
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

    /// Calls the atom for `__row`. Its result is a `Result` if it can overflow. With `wraps`, its arithmetic cannot panic.
    pub(super) fn call_atom(&self, id: AtomId, is_match: bool, wraps: bool) -> TokenStream {
        let needs = &self.machine.needs[id];
        let function = numbered(
            if wraps && needs.cost == Cost::Cheap { "__matchregex_wrapping_" } else { "__matchregex_atom_" },
            id,
        );
        let call = match needs.only_the_event {
            true => quote!(#function(__scope.params, &__now.event)),
            false => quote!(#function(__scope, __now, __row, #is_match)),
        };
        let is_same_for_all = |id: &AtomId| {
            let readings = &self.matcher.readings[self.matcher.atoms[*id].readings.clone()];
            let needs = &self.machine.needs[*id];
            needs.cost == Cost::Costly
                && needs.columns.is_empty()
                && !needs.can_overflow
                && !readings.iter().any(|reading| matches!(reading.read, Read::IsMatch))
        };
        let index = (0..id).filter(is_same_for_all).count() as u32;
        if is_same_for_all(&id) && index < u64::BITS { quote!(__now.once(#index, || #call)) } else { call }
    }

    pub(super) fn is_harmless(&self, condition: &Condition) -> bool {
        condition.atoms().all(|atom| self.machine.needs[atom].cost == Cost::Harmless)
    }

    pub(super) fn can_overflow(&self, condition: &Condition) -> bool {
        condition.atoms().any(|atom| self.machine.needs[atom].can_overflow)
    }

    /// The condition for one run. Harmless parts are joined without a branch.
    pub(super) fn scalar(&self, condition: &Condition, is_match: bool, wraps: bool) -> TokenStream {
        let join = |parts: &[Condition], is_all: bool| {
            parts.iter().fold(quote!(#is_all), |joined, part| {
                let value = self.scalar(part, is_match, wraps);
                match (is_all, wraps || self.is_harmless(part)) {
                    (true, true) => quote!((#joined & #value)),
                    (true, false) => quote!((#joined && #value)),
                    (false, true) => quote!((#joined | #value)),
                    (false, false) => quote!((#joined || #value)),
                }
            })
        };
        match *condition {
            Condition::Atom(id) => {
                let (call, check) =
                    (self.call_atom(id, is_match, wraps), self.machine.needs[id].can_overflow.then(|| quote!(?)));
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
                let inner = self.scalar(inner, is_match, wraps);
                quote!(!#inner)
            }
            Condition::All(ref parts) => join(parts, true),
            Condition::Any(ref parts) => join(parts, false),
        }
    }

    /// Calls a test for `__row`. `on_overflow` is a block that diverges, or gives the answer.
    pub(super) fn call_test(&self, test: TestId, on_overflow: &TokenStream) -> TokenStream {
        let function = numbered("__matchregex_test_", test);
        let call = quote!(#function(__scope, __now, __row));
        match self.can_overflow(&self.machine.tests.list[test].condition) {
            true => quote!((match #call { __mr::Ok(__holds) => __holds, __mr::Err(__overflow) => #on_overflow })),
            false => call,
        }
    }

    /// A test that is not costly, evaluated whether or not it is asked for.
    pub(super) fn speculate(&self, test: TestId) -> TokenStream {
        let Test { condition, is_match, is_first, .. } = &self.machine.tests.list[test];
        let (holds, row) = (self.scalar(condition, *is_match, true), is_first.then(no_row));
        quote!({ #row #holds })
    }

    /// A test as a packed store evaluates it, from a form that cannot panic and one that asks first. Debug builds check
    /// the arithmetic that a run asks for.
    pub(super) fn unasked_or(
        &self,
        test: TestId,
        unasked: impl FnOnce() -> TokenStream,
        asked: &TokenStream,
    ) -> TokenStream {
        match self.machine.cost_of(test) {
            Cost::Harmless => unasked(),
            Cost::Cheap => {
                let unasked = unasked();
                quote!((if ::core::cfg!(debug_assertions) { #asked } else { #unasked }))
            }
            Cost::Costly => quote!((#asked)),
        }
    }

    /// Whether the event alone decides the condition, at no cost. A constant is better left where rustc sees it.
    pub(super) fn is_guard(&self, condition: &Condition) -> bool {
        match *condition {
            Condition::Atom(id) => self.machine.needs[id].is_guard() && !self.matcher.atoms[id].readings.is_empty(),
            Condition::Variant(_) => true,
            Condition::Follows(_) => false,
            Condition::Not(ref inner) => self.is_guard(inner),
            Condition::All(ref parts) | Condition::Any(ref parts) => {
                !parts.is_empty() && parts.iter().all(|part| self.is_guard(part))
            }
        }
    }

    /// The entry for the attribute's value. The last is that of all greater values too.
    fn look_up(&self, attribute: AttributeId, table: [u16; 64]) -> TokenStream {
        // A table for every byte needs no check.
        let last: usize = if self.matcher.declared(attribute).bytes == 1 { 255 } else { 63 };
        let (field, table) =
            (self.field(Value::Attribute(attribute), Role::Guard), (0..=last).map(|value| table[value.min(63)]));
        quote!(const { &[#(#table),*] }[(#field as u64).min(#last as u64) as usize])
    }

    /// Bits that pick a few small values of one attribute come from one table.
    pub(super) fn class_of<'c>(&self, bits: impl Iterator<Item = ClassBit<'c>>) -> Class {
        let (mut tables, mut of_event, mut others, mut mask) =
            (BTreeMap::<_, [u16; 64]>::new(), Vec::new(), Vec::new(), 0_u16);
        for ClassBit { bit, parts, holds } in bits {
            if !parts.iter().all(|part| self.is_guard(part)) {
                others.push(quote!(usize::from(#holds) << #bit));
                continue;
            }
            mask |= 1 << bit;
            if let [&Condition::Atom(atom)] = parts[..]
                && let Some((attribute, values)) = self.machine.logic.small_values(atom)
            {
                let table = tables.entry(attribute).or_insert([0; 64]);
                (0..).zip(table).for_each(|(value, class)| *class |= ((values >> value & 1) as u16) << bit);
            } else {
                let holds = parts.iter().filter_map(|part| self.may_be_true(part));
                of_event.push(quote!(u16::from(true #(& #holds)*) << #bit));
            }
        }
        of_event.extend(tables.into_iter().map(|(attribute, table)| self.look_up(attribute, table)));
        Class { of_event: quote!(0 #(| #of_event)*), whole: quote!((usize::from(__now.class & #mask) #(| #others)*)) }
    }

    pub(super) fn condition_fns(&self) -> TokenStream {
        let atoms = (0..self.matcher.atoms.len()).map(|id| self.atom_fn(id));
        let tests = self.machine.tests.list.iter().enumerate().map(|(id, test)| {
            let (function, parameters, inline) = (numbered("__matchregex_test_", id), self.run_parameters(), inline_always());
            let (result, holds) =
                self.fallible(self.can_overflow(&test.condition), self.scalar(&test.condition, test.is_match, false));
            let row = test.is_first.then(no_row);
            quote!(#[allow(clippy::needless_question_mark)] #inline fn #function(#parameters) -> #result { #row #holds })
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
            Condition::Atom(id) if self.machine.needs[id].is_guard() => {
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

    /// The atom of a test, or of its `&&`, if that is all that the event alone tells.
    pub(super) fn sole_guard(&self, test: TestId) -> Option<AtomId> {
        let parts = self.machine.tests.list[test].condition.conjuncts();
        let mut telling = parts.iter().filter(|part| !matches!(self.known(part, true), Known::Always(true)));
        if let (Some(&Condition::Atom(atom)), None) = (telling.next(), telling.next()) { Some(atom) } else { None }
    }

    /// False if the test cannot hold, by what is cheap and reads only `__params` and `__event`. `None` is always true.
    pub(super) fn may_hold(&self, test: TestId) -> Option<TokenStream> {
        self.may_be_true(&self.machine.tests.list[test].condition)
    }

    pub(super) fn may_be_true(&self, condition: &Condition) -> Option<TokenStream> {
        match self.known(condition, true) {
            Known::Always(true) => None,
            Known::Always(false) => Some(quote!(false)),
            Known::If(condition) => Some(condition),
        }
    }
}

/// Makes `__row` that of a run which has yet to start.
pub(super) fn no_row() -> TokenStream {
    quote!(let __row = &<__MatchregexRow as __mr::Default>::default();)
}
