//! Makes a whole matcher of each rule, by giving it what it uses of the set's.

use super::conditions::{mentions, visit_tests};
use super::parse::Rule;
use super::shared_tests::TESTS;
use crate::check::{self, Declared, Read, Role, plain_name};
use crate::syntax::tokens::{Errors, text_of};
use crate::syntax::{Field, Input, Let, Matcher, Node, Predicate, Shape};
use crate::text::Subject;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use std::collections::HashSet;
use syn::{Error, Expr, parse_quote};

/// In a rule that takes matches, the variant of the set's own events, unless they have variants themselves.
pub const EVENT: &str = "Event";
/// The attribute that holds a match whose rule declares no struct.
pub const OUTPUT: &str = "output";

fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

/// The names that a rule may mean something by.
fn names_in(rule: &Rule, in_strings: bool) -> HashSet<String> {
    let (syntax, mut names) = (&rule.syntax, HashSet::new());
    let conditions = syntax.predicates.iter().map(|it| &it.body).chain(syntax.guards.iter().map(|it| &it.body));
    let arguments = syntax.scopes.iter().flat_map(|scope| &scope.arguments).map(|(_, value)| value);
    for tokens in conditions.chain(arguments).chain(syntax.lets.iter().map(|it| &it.value)).chain([&rule.tokens]) {
        mentions(tokens.clone(), in_strings, &mut names);
    }
    for node in syntax.pattern.walk() {
        names.extend(node.names().iter().map(|name| text_of(&name.ident)));
        if let Node::Silence { span, .. } = node {
            names.insert(span.to_string());
        }
    }
    names
}

/// Gives each rule the set's predicates that it names. Returns those that none does.
pub fn share_predicates(shared: &[Predicate], rules: &mut [Rule]) -> Vec<Ident> {
    let mut unused: Vec<_> = shared.iter().map(|predicate| predicate.name.ident.clone()).collect();
    for rule in rules {
        let mut names = names_in(rule, false);
        let is_wanted = |predicate: &Predicate, names: &HashSet<_>, own: &[Predicate]| {
            let is_same = |other: &Predicate| other.name.scope == 0 && other.name.ident == predicate.name.ident;
            names.contains(&text_of(&predicate.name.ident)) && !own.iter().any(is_same)
        };
        while let Some(wanted) = shared.iter().find(|it| is_wanted(it, &names, &rule.syntax.predicates)) {
            mentions(wanted.body.clone(), false, &mut names);
            unused.retain(|name| *name != wanted.name.ident);
            rule.syntax.predicates.push(wanted.clone());
            rule.shared_predicates += 1;
        }
    }
    unused.retain(|name| !text_of(name).starts_with('_'));
    unused
}

/// Finds the rules whose matches each rule takes, and keeps its other conditions to the set's own events.
pub fn find_taken(input: &Input, rules: &mut [Rule]) -> syn::Result<()> {
    let variants: Vec<_> =
        if let Input::Enum(_, all) = input { all.iter().map(|it| &it.0).collect() } else { Vec::new() };
    let names: Vec<_> = rules.iter().map(|rule| rule.name.clone()).collect();
    let mut errors = Errors::default();
    for (number, Rule { syntax, takes, .. }) in rules.iter_mut().enumerate() {
        let predicates = syntax.predicates.iter_mut().map(|it| (&mut it.body, true));
        let mut others = Vec::new();
        for (body, holds_if) in predicates.chain(syntax.guards.iter_mut().map(|it| (&mut it.body, it.halts_if))) {
            let before = takes.len();
            visit_tests(body, &mut |test| {
                let name = plain_name(if let Expr::Index(index) = test { &index.expr } else { test });
                let name =
                    name.filter(|name| !variants.contains(name) && text_of(name).starts_with(char::is_uppercase));
                match name.and_then(|name| Some((name, names.iter().position(|rule| rule == name)?))) {
                    Some((_, taken)) if taken < number => takes.push(taken),
                    Some((name, _)) => {
                        let message =
                            format!("a rule takes only the matches of those before it, and `{name}` is not one");
                        errors.push(Error::new(name.span(), message));
                    }
                    None => {}
                }
                false
            });
            others.extend((takes.len() == before).then_some((body, holds_if)));
        }
        takes.sort_unstable();
        takes.dedup();
        let (event, taken): (_, Vec<_>) = (ident(EVENT), takes.iter().map(|&rule| &names[rule]).collect());
        for (body, holds_if) in others.into_iter().filter(|_| !taken.is_empty()) {
            let condition = if variants.is_empty() { quote!(#event[#body]) } else { quote!(#(!#taken &&)* (#body)) };
            *body = if holds_if { condition } else { quote!(#(#taken ||)* #condition) };
        }
    }
    errors.finish()
}

pub fn scan_type_name(subject: &Subject) -> Ident {
    format_ident!("__MatchregexScan_{}", subject.name)
}

/// Adds the attributes that hold what is known of an event so far. The set fills them in itself.
pub fn add_hidden(header: &mut Matcher, subjects: &[Subject], tests: usize) {
    let scans = subjects.iter().filter(|subject| !subject.searches.is_empty()).map(|subject| {
        let ty = scan_type_name(subject);
        Field { name: subject.scan_name(), ty: parse_quote!(#ty) }
    });
    let tests = (tests > 0).then(|| Field { name: ident(TESTS), ty: parse_quote!(__mr::rules::Tests<#tests>) });
    header.lets.splice(..0, scans.chain(tests).map(|field| Let { field, value: quote!(()) }));
}

pub fn is_hidden(name: &Ident) -> bool {
    name.to_string().starts_with("__matchregex")
}

/// Refuses a shared `let` that would need a key.
pub fn check_lets(header: &check::Matcher<'_>) -> syn::Result<()> {
    let mut readings = header.readings.iter().filter(|reading| matches!(reading.role, Role::Let(_)));
    readings.find(|reading| !super::emit::reads_only_the_event(header, &reading.read)).map_or(Ok(()), |reading| {
        Err(Error::new(
            reading.at,
            "this belongs to a partition, and each rule has its own; move the `let` into the rule",
        ))
    })
}

/// The set's events by variant, each with its attributes.
pub fn variants(input: &Input) -> Vec<(Ident, Vec<&Field>)> {
    match input {
        Input::Enum(_, all) => {
            all.iter().map(|(name, shape)| (name.clone(), shape.fields().iter().collect())).collect()
        }
        other => vec![(ident(EVENT), other.fields())],
    }
}

pub fn input_name(rule: usize) -> Ident {
    format_ident!("__MatchregexInput{rule}")
}

/// Gives a rule its input: the attributes that it names, of the set's events and of the matches that it takes.
pub fn connect(header: &Matcher, rule: &mut Rule, number: usize, earlier: &[Rule]) {
    let mut names = names_in(rule, true);
    names.extend(header.time.iter().map(|(time, _)| text_of(time)));
    let is_named = |field: &&Field| names.contains(&text_of(&field.name));
    let all: Vec<_> = header.input.fields().into_iter().chain(header.lets.iter().map(|it| &it.field)).collect();
    let whole: TokenStream = header.input.ty().into_token_stream();
    let whole = Field { name: ident("event"), ty: parse_quote!(&#whole) };
    let whole = Some(&whole).filter(|_| !all.iter().copied().chain(&header.params).any(|field| field.name == "event"));
    let own = |fields: Vec<&Field>| -> Vec<Field> {
        fields
            .into_iter()
            .chain(header.lets.iter().map(|it| &it.field))
            .chain(whole)
            .filter(is_named)
            .cloned()
            .collect()
    };
    let mut variants: Vec<_> = variants(&header.input).into_iter().map(|(name, fields)| (name, own(fields))).collect();
    let is_supplied = |name: &Ident| is_hidden(name) || header.time.as_ref().is_some_and(|(time, _)| time == name);
    for taken in rule.takes.iter().map(|&taken| &earlier[taken]) {
        let fields: Vec<_> = match &taken.declared {
            Some(declared) => {
                declared.fields.iter().map(|it| Field { name: it.name.clone(), ty: it.ty.clone() }).collect()
            }
            None => vec![Field { name: ident(OUTPUT), ty: taken.output_type().clone() }],
        };
        // A field that owns what the events' attribute of its name borrows is that attribute, so it can be the key.
        let like_events = |field: &Field| {
            let is_lender = |other: &&&Field| other.name == field.name && Declared::new(&other.ty).referent.is_some();
            all.iter().find(is_lender).map_or(field, |other| other).clone()
        };
        let supplied = variants[0].1.iter().filter(|field| is_supplied(&field.name)).cloned();
        let fields = fields.iter().filter(is_named).filter(|field| !is_supplied(&field.name)).map(like_events);
        variants.push((taken.name.clone(), supplied.chain(fields).collect()));
    }
    let (name, syntax) = (input_name(number), &mut rule.syntax);
    syntax.input = if matches!(header.input, Input::Enum(..)) || variants.len() > 1 {
        Input::Enum(parse_quote!(#name<'_>), variants.into_iter().map(|(name, it)| (name, Shape::Named(it))).collect())
    } else {
        Input::Struct(parse_quote!(#name<'_>), variants.remove(0).1)
    };
    syntax.time.clone_from(&header.time);
    syntax.params = header.params.iter().filter(is_named).cloned().collect();
}

pub fn check(rule: &Rule) -> syn::Result<check::Matcher<'_>> {
    let mut matcher = check::check(&rule.syntax)?;
    // One of the set's may have come along for a name that means something else here.
    for Predicate { name, .. } in rule.syntax.predicates.iter().rev().take(rule.shared_predicates) {
        matcher.warnings.retain(|(_, message)| !message.contains(&format!("predicate `{}` is never", name.ident)));
    }
    Ok(matcher)
}

/// The attribute of the event at hand that a read gives, if that is all it does.
pub fn current_attribute(read: &Read) -> Option<check::AttributeId> {
    if let Read::Current(check::Value::Attribute(id)) = read { Some(*id) } else { None }
}
