//! A matcher's clauses, read from the same text that the macro is given: one clause a line.

use super::event::Event;
use super::expression::{Attribute, Expr, VARIANTS};
use super::pattern::{Pattern, Step};
use super::syntax::Action;
use super::tokens::{Name, Tokens};
use super::value::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Always,
    WhenIdle,
    Once,
}

#[derive(PartialEq)]
pub enum AfterMatch {
    SkipPastLast,
    SkipToNext,
    /// With what holds for a match that lacks the label.
    SkipToFirst(Name, Box<Self>),
    SkipToLast(Name, Box<Self>),
    SkipUntil(Name),
    /// Until the span has passed with no event that fits the predicate. `skip_for` has none.
    SkipUntilSilence(Option<Name>, i64),
    NoSkip,
}

/// What the clauses say, each field named for its clause.
pub struct Options {
    pub is_enum: bool,
    pub is_timed: bool,
    pub clock_per_key: bool,
    pub within: Option<i64>,
    pub max_gap: Option<i64>,
    pub greedy: bool,
    pub each_row: bool,
    pub forward_unmatched: bool,
    pub forward_partial: bool,
    pub flush_on_punct: bool,
    /// 0 where nothing reads `Recent()`.
    pub recent: usize,
    pub numbers_matches: bool,
    /// For how long `Prev` or `Over` can read an event.
    pub look_back: Option<i64>,
}

pub struct Spec {
    partition_by: Vec<Name>,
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
            let head = Tokens::new(definition);
            let definition = expression(right_side(definition), &lets);
            lets.push((head.peek(0), Attribute { type_name: head.peek(2), definition }));
        }
        let halts = all("halt").map(|body| expression(body, &lets));
        let unmet = all("require").map(|body| Expr::Call("!", vec![expression(body, &lets)]));
        let recent = clause("recent").map_or(1, |body| Tokens::new(body).number());
        Self {
            partition_by: all("partition_by").flat_map(|body| body.split(", ")).collect(),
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
                clock_per_key: clause("clock") == Some("per_key") && clause("partition_by").is_some(),
                within: clause("within").map(|body| Tokens::new(body).span()),
                max_gap: clause("max_gap").map(|body| Tokens::new(body).span()),
                greedy: clause("matching") == Some("greedy"),
                each_row: clause("rows") == Some("each"),
                forward_unmatched: clause("forward_unmatched") == Some("true"),
                forward_partial: clause("forward_partial") == Some("true"),
                flush_on_punct: clause("flush_on_punct") == Some("true"),
                recent: if text.contains("Recent()") { recent } else { 0 },
                numbers_matches: text.contains("MatchNumber()"),
                look_back: look_back(text),
            },
        }
    }

    pub fn step_count(&self) -> usize {
        self.pattern.steps.len()
    }

    /// Whether time alone can make two runs of one.
    pub fn has_silence_that_forks(&self) -> bool {
        let is_silence = |step: &Step| matches!(step.action, Action::Silence { .. });
        let forks = |step: &Step| step.ways.len() > 1;
        let leads_to_silence = |step: &Step| step.edges().any(|edge| is_silence(&self.pattern.steps[edge.to]));
        self.pattern.steps.iter().any(|step| forks(step) && (is_silence(step) || leads_to_silence(step)))
    }

    pub fn has_repeating_silence(&self) -> bool {
        self.pattern.has_repeating_silence()
    }

    /// Whether each start has matches of its own, so that no run can stand for those of another.
    pub fn keeps_starts_apart(&self) -> bool {
        matches!(self.after_match, AfterMatch::SkipToNext | AfterMatch::NoSkip) && !self.options.greedy
    }

    /// Whether the event is of a variant that the matcher does not list.
    pub fn ignores(&self, event: &Event) -> bool {
        self.options.is_enum && usize::from(event.kind) >= VARIANTS.len()
    }

    /// `None` if the event lacks a part that is marked with `?`.
    pub(super) fn key(&self, event: &Event) -> Option<String> {
        let part = |part: &Name| {
            let value = Event::field(Tokens::new(part).take()).1(event);
            (value != Value::Absent || !part.ends_with('?')).then(|| format!("{value:?}"))
        };
        self.partition_by.iter().map(part).collect()
    }

    pub(super) fn predicate(&self, name: Name) -> &Expr {
        &self.predicates.iter().find(|(defined, _)| *defined == name).expect("a predicate of that name").1
    }
}

fn right_side(definition: &'static str) -> &'static str {
    definition.split_once(" = ").expect("a definition").1
}

fn expression(text: &'static str, lets: &[(Name, Attribute)]) -> Expr {
    let mut tokens = Tokens::new(text);
    let expr = Expr::parse(&mut tokens, lets);
    tokens.expect_end();
    expr
}

fn predicates(text: &'static str, lets: &[(Name, Attribute)]) -> Vec<(Name, Expr)> {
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

fn look_back(text: &'static str) -> Option<i64> {
    let windows = text.split("Over(").skip(1).map(Tokens::new);
    let spans = windows.map(|mut length| if length.peek(1) == "," { i64::MAX } else { length.span() });
    spans.chain(text.contains("Prev(").then_some(i64::MAX)).max()
}

fn after_match(text: &'static str) -> AfterMatch {
    // Without an `else`, every match has the label.
    let otherwise =
        || Box::new(text.split_once(" else ").map_or(AfterMatch::SkipToNext, |(_, rest)| after_match(rest)));
    let mut tokens = Tokens::new(text);
    let policy = tokens.take();
    tokens.eat("(");
    match policy {
        "skip_past_last" => AfterMatch::SkipPastLast,
        "skip_to_next" => AfterMatch::SkipToNext,
        "no_skip" => AfterMatch::NoSkip,
        "skip_to_first" => AfterMatch::SkipToFirst(tokens.take(), otherwise()),
        "skip_to_last" => AfterMatch::SkipToLast(tokens.take(), otherwise()),
        "skip_until" if tokens.eat("not") => {
            let name = tokens.take();
            tokens.expect("for");
            AfterMatch::SkipUntilSilence(Some(name), tokens.span())
        }
        "skip_until" => AfterMatch::SkipUntil(tokens.take()),
        "skip_for" => AfterMatch::SkipUntilSilence(None, tokens.span()),
        _ => panic!("no policy `{policy}`"),
    }
}
