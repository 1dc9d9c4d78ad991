//! Text predicates. Turns `Matches`, `Capture` and `contains` into plain Rust before a matcher is checked.
//!
//! Each attribute that is searched gains a hidden `let`, the runtime's `Scan`, so later stages see only conditions that
//! read the event.

mod automaton;
mod calls;
mod literals;
mod searches;

pub use calls::{Rewriter, Subject};

use crate::syntax::{self, Field, Output};

/// With fewer searches on an attribute, each `contains` is faster on its own.
const SHARED_FROM: usize = 4;

/// Rewrites every text predicate of a matcher.
pub fn lower(matcher: &mut syntax::Matcher) -> syn::Result<()> {
    let subjects = Subject::all(&matcher.input, &matcher.lets);
    let mut trial = Rewriter::new(subjects.clone());
    trial.matcher(matcher, false);
    let mut rewriter = Rewriter::new(subjects);
    for (subject, tried) in rewriter.subjects.iter_mut().zip(trial.subjects) {
        subject.takes_literals &= tried.searches.len() >= SHARED_FROM;
    }
    rewriter.leaves_others = false;
    rewriter.matcher(matcher, true);
    output(&mut rewriter, &mut matcher.output);
    let scans = rewriter.finish()?.into_iter().filter(|subject| !subject.searches.is_empty()).map(|subject| {
        let field = Field { name: subject.scan_name(), ty: subject.searches.scan_type() };
        syntax::Let { field, value: subject.searches.new_scan() }
    });
    matcher.lets.splice(..0, scans);
    Ok(())
}

/// An output reads stored text, so its regexes share nothing.
fn output(rewriter: &mut Rewriter, output: &mut Output) {
    let fields = match output {
        Output::Value(_, value) => return *value = rewriter.on_its_own(value.clone()),
        Output::Struct(declared) => &mut declared.fields,
    };
    for field in fields {
        let Some(value) = &mut field.value else { continue };
        let written = value.to_string();
        *value = rewriter.on_its_own(value.clone());
        // A field's docs would else show the tables.
        if value.to_string() != written && !field.attributes.iter().any(|it| it.path().is_ident("doc")) {
            field.attributes.push(syn::parse_quote!(#[doc = ::core::concat!("`", #written, "`")]));
        }
    }
}
