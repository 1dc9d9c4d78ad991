//! Fills a scan's masks: forward, where each test's guard holds; then backward, where a start can come to anything.

use super::{Masks, Rows};
use crate::check::{AttributeId, Condition, Role, Value};
use crate::emit::conditions::no_row;
use crate::emit::{Generator, numbered, option};
use crate::machine::TestId;
use crate::store::scan::{Move, Scan, guard_of};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

/// The rows of a word that are of these classes, from the guards' masks.
fn of_classes(tests: &[TestId], classes: &[bool]) -> TokenStream {
    let is_all = |classes: &[bool], value| classes.iter().all(|&class| class == value);
    let Some((&last, tests)) = tests.split_last().filter(|_| !is_all(classes, classes[0])) else {
        return if classes[0] { quote!(u64::MAX) } else { quote!(0_u64) };
    };
    let (guard, (without, with)) = (numbered("__guard", last), classes.split_at(classes.len() / 2));
    let (one, other) = (of_classes(tests, with), of_classes(tests, without));
    match () {
        () if with == without => one,
        () if is_all(without, false) => quote!((#guard & #one)),
        () if is_all(with, false) => quote!((!#guard & #other)),
        () if is_all(with, true) => quote!((#guard | #other)),
        () => quote!((#guard & #one | !#guard & #other)),
    }
}

impl Rows {
    fn in_word(&self) -> TokenStream {
        of_classes(&self.tests, &self.classes)
    }
}

impl Generator<'_> {
    /// If the condition picks some of an integer attribute's values below 15: the attribute, and a table of them.
    fn picked_values(&self, condition: &Condition) -> Option<(AttributeId, Literal)> {
        let Condition::Atom(atom) = *condition else { return None };
        let (attribute, values) = self.machine.logic.small_values(atom).filter(|(_, values)| values >> 15 == 0)?;
        let table: Vec<_> = (0..16).map(|value| (values >> value << 7) as u8).collect();
        Some((attribute, Literal::byte_string(&table)))
    }

    /// Tests that pick values of one attribute share a byte for each row. The rest of each guard has its own.
    fn guards(&self, masks: &Masks) -> TokenStream {
        let (mut bytes, mut attributes, mut words) = (Vec::new(), Vec::new(), Vec::new());
        for &test in &masks.tests {
            let (mut word, mut others) = (quote!(u64::MAX), Vec::new());
            for part in guard_of(self.machine, test).0 {
                let Some((attribute, table)) = self.picked_values(part) else {
                    others.push(part.clone());
                    continue;
                };
                let known = attributes.iter().find(|&&(known, _)| known == attribute).map(|&(_, byte)| byte);
                let byte = known.unwrap_or_else(|| {
                    let field = self.field(Value::Attribute(attribute), Role::Guard);
                    attributes.push((attribute, bytes.len()));
                    bytes.push(quote!((#field as u64).min(15) as u8));
                    bytes.len() - 1
                });
                word.extend(quote!(& __bytes.rows_among(#byte, #table)));
            }
            if !others.is_empty() {
                let is_match = self.machine.tests.list[test].is_match;
                let (byte, holds) = (bytes.len(), self.scalar(&Condition::All(others), is_match, true));
                bytes.push(quote!(u8::from(#holds).wrapping_neg()));
                word.extend(quote!(& __bytes.rows_with(#byte)));
            }
            words.push(word);
        }
        let (indexes, row) = (1..=words.len(), no_row());
        quote! {
            for __word in 0..__scan.words() {
                let __bytes = __scan.bytes(__word, #[inline(always)] |__scope, __now| {
                    let __event = &__now.event;
                    #row
                    [#(#bytes),*]
                });
                #(__masks[#indexes].set_word(__word, #words);)*
            }
        }
    }

    /// The rows at which a run may leave the state and have a future. Those of later states are known; in a cycle, any may.
    fn exits(scan: &Scan, index: usize) -> TokenStream {
        let state = &scan.states[index];
        let completes = Rows::of(state, |it| matches!(it, Move::Completes(_))).in_word();
        let moves = (0..scan.states.len()).filter(|&to| to != index).filter_map(|to| {
            let rows = Rows::of(state, |it| matches!(it, Move::Goes(next, _) if next == to));
            let is_known = to > index && scan.states[to].silence.is_none();
            let (arrivals, word) = (is_known.then(|| numbered("__arrivals", to)).into_iter(), rows.in_word());
            (!rows.are_none()).then(|| quote!(#word #(& #arrivals)*))
        });
        quote!(#completes #(| #moves)*)
    }

    pub(super) fn mark(&self, scan: &Scan, masks: &Masks) -> TokenStream {
        let indexes = || (1..scan.states.len()).rev().filter(|&index| scan.states[index].silence.is_none());
        let prospects = indexes().map(|index| numbered("__prospects", index));
        let arrivals = indexes().map(|index| {
            let (name, prospects) = (numbered("__arrivals", index), numbered("__prospects", index));
            let stays = Rows::of(&scan.states[index], |it| matches!(it, Move::Goes(to, _) if to == index));
            let within = option(self.machine.spans.within.filter(|_| !stays.are_none()).map(|span| self.span(span)));
            let (exits, stays) = (Self::exits(scan, index), stays.in_word());
            quote!(let #name = #prospects.arrivals(__scan, __word, (#exits, #stays), #within);)
        });
        let asked = (1 + masks.tests.len()..).zip(&masks.asked).map(|(index, (rows, is_searched))| {
            let (rows, end) = (rows.in_word(), is_searched.then(|| quote!(| __scan.beyond(__word))));
            quote!(__masks[#index].set_word(__word, #rows #end);)
        });
        let (names, places) = (masks.tests.iter().map(|&test| numbered("__guard", test)), 1..=masks.tests.len());
        let (guards, starts) = (self.guards(masks), Self::exits(scan, 0));
        quote! {
            #guards
            let __spans = &__scan.settings.spans;
            #(let mut #prospects = __mr::Prospects::AT_THE_END;)*
            for __word in (0..__scan.words()).rev() {
                #(let #names = __masks[#places].word(__word);)*
                #(#arrivals)*
                #(#asked)*
                __masks[0].set_word(__word, (#starts) & !__scan.beyond(__word));
            }
        }
    }
}
