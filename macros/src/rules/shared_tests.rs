//! Makes a test that stands in several places, and that calls something, remember its result for the event.
//!
//! It is still evaluated only when a run asks. A comparison costs less than remembering it would.

use super::conditions::{mentions, visit_tests};
use super::parse::Rule;
use crate::check::plain_name;
use crate::syntax::tokens::{flatten, text_of};
use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{HashMap, HashSet};
use syn::Expr;
use syn::spanned::Spanned;

/// The hidden attribute that holds the results.
pub const TESTS: &str = "__matchregex_tests";

/// Calls that cost next to nothing, or remember their own results.
const CHEAP: [&str; 10] =
    ["has", "starts_with", "ends_with", "len", "is_empty", "is_some", "is_none", "as_str", "as_deref", "Some"];

fn callees(tokens: TokenStream, names: &mut Vec<String>) {
    let tokens = flatten(tokens);
    for (index, token) in tokens.iter().enumerate() {
        match (token, tokens.get(index + 1)) {
            (TokenTree::Group(group), _) => callees(group.stream(), names),
            (TokenTree::Ident(name), Some(TokenTree::Group(next))) if next.delimiter() == Delimiter::Parenthesis => {
                names.push(text_of(name));
            }
            (TokenTree::Ident(name), _) if name == "Fold" => names.push(text_of(name)),
            _ => {}
        }
    }
}

/// Whether the test is worth remembering, and reads nothing of a run or of one rule.
fn is_shareable(test: &TokenStream, own_names: &HashSet<String>) -> bool {
    let (mut called, mut names) = (Vec::new(), HashSet::new());
    callees(test.clone(), &mut called);
    called.retain(|name| !CHEAP.contains(&&**name));
    mentions(test.clone(), true, &mut names);
    // The language's own functions have a capital.
    !called.is_empty()
        && !called.iter().any(|name| name.starts_with(char::is_uppercase))
        && names.is_disjoint(own_names)
}

/// Visits the tests that could be shared, those inside `Variant[…]` included.
fn visit_shareable(rule: &mut Rule, visit: &mut dyn FnMut(&mut Expr) -> bool) {
    fn inside(test: &mut Expr, own_names: &HashSet<String>, visit: &mut dyn FnMut(&mut Expr) -> bool) -> bool {
        match test {
            Expr::Index(syn::ExprIndex { expr, index, .. })
                if plain_name(expr).is_some_and(|name| text_of(name).starts_with(char::is_uppercase)) =>
            {
                let mut condition = index.to_token_stream();
                visit_tests(&mut condition, &mut |test| inside(test, own_names, visit));
                syn::parse2(condition).map(|condition| **index = condition).is_ok()
            }
            _ => is_shareable(&test.to_token_stream(), own_names) && visit(test),
        }
    }
    let syntax = &mut rule.syntax;
    let labels = syntax.predicates.iter().map(|predicate| &predicate.name.ident);
    let mut own_names: HashSet<_> = syntax.lets.iter().map(|it| &it.field.name).chain(labels).map(text_of).collect();
    for node in syntax.scopes.iter().filter_map(|scope| scope.name.as_ref()) {
        own_names.insert(text_of(node));
    }
    let predicates = syntax.predicates.iter_mut().map(|it| (&mut it.body, it.name.scope));
    // In a fragment, the same tokens mean something else at each use.
    for (body, _) in
        predicates.chain(syntax.guards.iter_mut().map(|it| (&mut it.body, it.scope))).filter(|it| it.1 == 0)
    {
        visit_tests(body, &mut |test| inside(test, &own_names, visit));
    }
}

/// Returns how many tests are shared.
pub fn share(rules: &mut [Rule]) -> usize {
    let (mut uses, mut ids) = (HashMap::<String, usize>::new(), HashMap::new());
    for rule in &mut *rules {
        visit_shareable(rule, &mut |test| {
            *uses.entry(test.to_token_stream().to_string()).or_default() += 1;
            false
        });
    }
    for rule in rules {
        visit_shareable(rule, &mut |test| {
            let (text, next) = (test.to_token_stream().to_string(), ids.len());
            let is_shared = uses.get(&text).is_some_and(|&uses| uses > 1);
            if is_shared {
                let (id, at) = (*ids.entry(text).or_insert(next), Span::call_site().located_at(test.span()));
                let tests = Ident::new(TESTS, at);
                *test = syn::parse_quote_spanned!(at=> #tests.once(#id, || #test));
            }
            is_shared
        });
    }
    ids.len()
}
