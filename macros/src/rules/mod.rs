//! A rule set: several rules in one declaration, compiled to one operator.
//!
//! Each rule is written out as a matcher over the attributes that it reads, and goes through the ordinary stages. What is
//! here is only what rules share: `let`s, searches, tests and keys, and the dispatch that keeps an event from most of them.

mod compose;
mod conditions;
mod dispatch;
mod emit;
mod parse;
mod shared_tests;
mod triggers;

pub use emit::stand_ins;
pub use parse::{check_group, is_set};

use crate::check;
use crate::fragments::Inlining;
use crate::syntax::tokens::Errors;
use crate::syntax::{Declaration, Invocation};
use crate::text::{self, Rewriter, Subject};
use proc_macro2::TokenStream;

/// The set's code, or else the fragment or group of rules that has to be fetched first.
pub fn compile(invocation: &Invocation, declaration: &Declaration) -> syn::Result<Inlining<TokenStream>> {
    parse::Set::parse(declaration, &invocation.fragments)?.try_map(|set| generate(invocation, declaration, set))
}

fn generate(invocation: &Invocation, declaration: &Declaration, set: parse::Set) -> syn::Result<TokenStream> {
    let parse::Set { mut header, output, mut rules } = set;
    let predicates = std::mem::take(&mut header.predicates);
    let unused = compose::share_predicates(&predicates, &mut rules);
    compose::find_taken(&header.input, &mut rules)?;

    let mut rewriter = Rewriter::new(Subject::all(&header.input, &header.lets));
    rewriter.matcher(&mut header, true);
    rules.iter_mut().for_each(|rule| rewriter.matcher(&mut rule.syntax, true));
    let mut subjects = rewriter.finish()?;
    let tests = shared_tests::share(&mut rules);
    compose::add_hidden(&mut header, &subjects, tests);
    text::lower(&mut header)?;
    let header = check::check(&header)?;
    compose::check_lets(&header)?;

    let mut errors = Errors::default();
    for number in 0..rules.len() {
        let (earlier, rest) = rules.split_at_mut(number);
        compose::connect(header.syntax, &mut rest[0], number, earlier);
        errors.take(text::lower(&mut rest[0].syntax));
    }
    let checked: Vec<_> = rules.iter().filter_map(|rule| errors.take(compose::check(rule))).collect();
    errors.finish()?;
    let dispatch = &dispatch::Dispatch::new(&header, &checked, &mut subjects);
    let (runtime, header, output, subjects) = (&invocation.runtime, &header, &output, &subjects);
    emit::Set { runtime, declaration, header, output, subjects, rules: &rules, checked: &checked, dispatch }
        .code(&unused)
}
