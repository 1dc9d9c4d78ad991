//! A matcher's clauses, read from the same text that the macro is given: one clause a line.

use super::event::Event;
use super::expression::Expr;
use super::pattern::Pattern;
use super::syntax::Action;
use super::tokens::{Name, Tokens};
use super::value::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Always,
    WhenIdle,
    Once,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AfterMatch {
    SkipPastLast,
    SkipToNext,
    SkipToFirst(Name),
    SkipToLast(Name),
    SkipUntil(Name),
    /// Until the span has passed with no event that fits the predicate.
    SkipUntilSilence(Name, i64),
    NoSkip,
}

/// What the clauses say, each field named for its clause.
pub struct Options {
    pub is_enum: bool,
    pub is_timed: bool,
    pub partition_by: Vec<fn(&Event) -> Value>,
    pub within: Option<i64>,
    pub max_gap: Option<i64>,
    pub greedy: bool,
    pub forward_unmatched: bool,
    pub forward_partial: bool,
    pub flush_on_punct: bool,
    /// 0 where nothing reads `Recent()`.
    pub recent: usize,
}

pub struct Spec {
    pub(super) pattern: Pattern,
    pub(super) predicates: Vec<(Name, Expr)>,
    /// Each `halt`, and the opposite of each `require`.
    pub(super) halts: Vec<Expr>,
    pub(super) output: Expr,
    pub(super) start: Start,
    pub(super) after_match: AfterMatch,
    pub options: Options,
}

impl Spec {
    /// # Panics
    /// If the text is no valid matcher.
    pub fn new(text: &'static str) -> Self {
        let lines = || text.lines().filter_map(|line| line.trim().strip_suffix(';'));
        let all = |name| lines().filter_map(move |line| line.strip_prefix::<&str>(name)?.strip_prefix(": "));
        let clause = |name| all(name).next();

        let mut lets = Vec::new();
        for definition in lines().filter_map(|line| line.strip_prefix("let ")) {
            lets.push((Tokens::new(definition).take(), expression(right_side(definition), &lets)));
        }
        let halts = all("halt").map(|body| expression(body, &lets));
        let unmet = all("require").map(|body| Expr::Call("!", vec![expression(body, &lets)]));
        let recent = clause("recent").map_or(1, |body| Tokens::new(body).number());
        Self {
            pattern: Pattern::new(clause("pattern").expect("a pattern")),
            predicates: clause("predicates").map_or_else(Vec::new, |body| predicates(body, &lets)),
            halts: halts.chain(unmet).collect(),
            output: expression(right_side(clause("output").expect("an output")), &lets),
            start: match clause("start") {
                Some("when_idle") => Start::WhenIdle,
                Some("once") => Start::Once,
                _ => Start::Always,
            },
            after_match: clause("after_match").map_or(AfterMatch::SkipPastLast, after_match),
            options: Options {
                is_enum: clause("input").is_some_and(|body| body.starts_with("Tagged")),
                is_timed: clause("time").is_some(),
                partition_by: all("partition_by").flat_map(|body| body.split(", ")).map(Event::attribute).collect(),
                within: clause("within").map(|body| Tokens::new(body).span()),
                max_gap: clause("max_gap").map(|body| Tokens::new(body).span()),
                greedy: clause("matching") == Some("greedy"),
                forward_unmatched: clause("forward_unmatched") == Some("true"),
                forward_partial: clause("forward_partial") == Some("true"),
                flush_on_punct: clause("flush_on_punct") == Some("true"),
                recent: if text.contains("Recent()") { recent } else { 0 },
            },
        }
    }

    pub fn step_count(&self) -> usize {
        self.pattern.steps.len()
    }

    pub fn has_silence(&self) -> bool {
        self.pattern.steps.iter().any(|step| matches!(step.action, Action::Silence { .. }))
    }

    pub(super) fn predicate(&self, name: Name) -> &Expr {
        &self.predicates.iter().find(|(defined, _)| *defined == name).expect("a predicate of that name").1
    }
}

fn right_side(definition: &'static str) -> &'static str {
    definition.split_once(" = ").expect("a definition").1
}

fn expression(text: &'static str, lets: &[(Name, Expr)]) -> Expr {
    let mut tokens = Tokens::new(text);
    let expr = Expr::parse(&mut tokens, lets);
    tokens.expect_end();
    expr
}

fn predicates(text: &'static str, lets: &[(Name, Expr)]) -> Vec<(Name, Expr)> {
    let mut tokens = Tokens::new(text);
    let mut predicates = Vec::new();
    tokens.expect("{");
    while !tokens.eat("}") {
        let name = tokens.take();
        tokens.expect("=");
        predicates.push((name, Expr::parse(&mut tokens, lets)));
        tokens.eat(",");
    }
    predicates
}

fn after_match(text: &'static str) -> AfterMatch {
    let mut tokens = Tokens::new(text);
    let policy = tokens.take();
    tokens.eat("(");
    match policy {
        "skip_past_last" => AfterMatch::SkipPastLast,
        "skip_to_next" => AfterMatch::SkipToNext,
        "no_skip" => AfterMatch::NoSkip,
        "skip_to_first" => AfterMatch::SkipToFirst(tokens.take()),
        "skip_to_last" => AfterMatch::SkipToLast(tokens.take()),
        "skip_until" if tokens.eat("not") => {
            let name = tokens.take();
            tokens.expect("for");
            AfterMatch::SkipUntilSilence(name, tokens.span())
        }
        "skip_until" => AfterMatch::SkipUntil(tokens.take()),
        _ => panic!("no policy `{policy}`"),
    }
}
