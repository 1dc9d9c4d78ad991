//! The texts by which a snapshot knows a matcher and its values. Saved files hold them, so none may ever change.

use crate::automaton::{ORIGIN, Passage, PredicateId};
use crate::check::{AttributeId, Hidden, Value, WindowLength};
use crate::emit::Generator;
use crate::machine::{Column, Cover, Folder, Keeps};
use crate::syntax::tokens::{flatten, is_punct, text_of};
use crate::syntax::{AfterMatch, Arrow, End, IfNone, Length, Name, Node, Start};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;

/// Tokens with no spaces, lifetimes or paths.
fn compact(tokens: TokenStream) -> String {
    let (tokens, mut text) = (flatten(tokens), String::new());
    let is_at = |index: usize, punct| tokens.get(index).is_some_and(|token| is_punct(token, punct));
    for (index, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => {
                let [open, close] = match group.delimiter() {
                    Delimiter::Bracket => ['[', ']'],
                    Delimiter::Brace => ['{', '}'],
                    _ => ['(', ')'],
                };
                text += &format!("{open}{}{close}", compact(group.stream()));
            }
            TokenTree::Ident(_) if is_at(index + 1, ':') || is_at(index.wrapping_sub(1), '\'') => {}
            TokenTree::Ident(name) => text += &text_of(name),
            _ if is_at(index, ':') || is_at(index, '\'') => {}
            _ => text += &token.to_string(),
        }
    }
    text
}

/// A type as it is stored.
fn type_name(ty: &dyn ToTokens) -> String {
    let text = compact(ty.to_token_stream());
    match text.strip_prefix('&') {
        Some("str") => "String".to_owned(),
        Some(referent) => match referent.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            Some(item) if !item.contains(';') => format!("Vec<{item}>"),
            _ => referent.to_owned(),
        },
        None => text,
    }
}

/// A sequence's terms, however it is bracketed.
fn terms(node: &Node) -> Vec<&Node> {
    if let Node::Sequence(nodes) = node { nodes.iter().flat_map(terms).collect() } else { vec![node] }
}

impl Generator<'_> {
    pub(super) fn label_name(&self, label: PredicateId) -> String {
        self.matcher.names.label(label)
    }

    fn either(&self, labels: impl Iterator<Item = PredicateId>) -> String {
        let mut names: Vec<_> = labels.map(|label| self.label_name(label)).collect();
        names.sort();
        names.dedup();
        if names.len() == 1 { names.remove(0) } else { format!("({})", names.join(" | ")) }
    }

    fn arrow_text(&self, arrow: Arrow, unless: &[PredicateId], is_silence: bool) -> String {
        let not = || format!("-> not {}", self.either(unless.iter().copied()));
        match (arrow, unless) {
            (Arrow::Adjacent, _) => String::new(),
            _ if is_silence => format!("{} for _", not()),
            (Arrow::Next, []) => "->".to_owned(),
            (Arrow::Any, []) => "~>".to_owned(),
            _ => format!("{} {}", not(), self.arrow_text(arrow, &[], false)),
        }
    }

    pub(super) fn arrow_name(&self, passage: &Passage) -> String {
        self.arrow_text(passage.arrow, &passage.unless, passage.silence.is_some())
    }

    fn pattern_text(&self, node: &Node) -> String {
        let label = |name: &Name| self.matcher.names.predicate(name).unwrap_or_default();
        let labels = |names: &[Name]| names.iter().map(label).collect::<Vec<_>>();
        let atom = |node: &Node| match terms(node)[..] {
            [Node::Step(_) | Node::AnyOrder(_)] => self.pattern_text(node),
            _ => format!("({})", self.pattern_text(node)),
        };
        match node {
            Node::Step(name) => name.as_ref().map_or(".".to_owned(), |name| self.label_name(label(name))),
            Node::Silence { forbidden, .. } => self.arrow_text(Arrow::Next, &labels(forbidden), true),
            Node::Sequence(_) => {
                let (terms, text) = (terms(node), |term| self.pattern_text(term));
                let term = |&term: &_| {
                    if matches!(term, &Node::Choice(_)) && terms.len() > 1 { atom(term) } else { text(term) }
                };
                terms.iter().map(term).collect::<Vec<_>>().join(" ")
            }
            Node::Choice(nodes) => nodes.iter().map(|node| self.pattern_text(node)).collect::<Vec<_>>().join(" | "),
            Node::AnyOrder(names) => {
                format!("({})", names.iter().map(|name| self.label_name(label(name))).collect::<Vec<_>>().join(" & "))
            }
            Node::After { arrow, unless, inner, .. } => {
                // A second pair of brackets keeps the arrow from standing between the names of an `&`.
                let is_shielded = matches!((&**inner, &terms(inner)[..]), (Node::Sequence(_), [Node::AnyOrder(_)]));
                let inner = if is_shielded { format!("({})", atom(inner)) } else { atom(inner) };
                format!("{} {inner}", self.arrow_text(*arrow, &labels(unless), false))
            }
            Node::Repeated(inner, repeat) => {
                let (least, reluctant) = (repeat.least, repeat.reluctant);
                let most = repeat.most.map_or(String::new(), |most| most.to_string());
                format!("{}{{{least},{most}}}{}", atom(inner), if reluctant.is_some() { "?" } else { "" })
            }
            Node::Fragment { .. } => unreachable!("fragments are written out before this stage"),
        }
    }

    fn policy_text(&self) -> Option<String> {
        Some(match &self.matcher.syntax.after_match.as_ref()?.0 {
            AfterMatch::SkipPastLast => return None,
            AfterMatch::SkipToNext => "skip_to_next".to_owned(),
            AfterMatch::NoSkip => "no_skip".to_owned(),
            AfterMatch::SkipTo { label, end, else_past_last } => format!(
                "skip_to_{}({}){}",
                if *end == End::First { "first" } else { "last" },
                label.iter().map(text_of).collect::<Vec<_>>().join("."),
                if *else_past_last == Some(true) { " else skip_past_last" } else { "" },
            ),
            AfterMatch::SkipUntil(None, _) => "skip_for(_)".to_owned(),
            AfterMatch::SkipUntil(Some(label), None) => format!("skip_until({})", text_of(label)),
            AfterMatch::SkipUntil(Some(label), Some(_)) => format!("skip_until(not {} for _)", text_of(label)),
        })
    }

    /// The clauses that decide what the state means, where they are not the default.
    pub(super) fn clauses(&self) -> Vec<(&'static str, String)> {
        let (matcher, syntax) = (self.matcher, self.matcher.syntax);
        let part = |(&id, if_none): (&AttributeId, &Option<IfNone>)| {
            let (value, mark) = (Value::Attribute(id), if *if_none == Some(IfNone::NoPartition) { "?" } else { "" });
            format!("{}{mark}: {}", self.value_name(value), self.value_type(value))
        };
        let key: Vec<_> = matcher.key.iter().zip(&syntax.if_none).map(part).collect();
        let time = syntax.time.as_ref().zip(matcher.time).map(|((_, unit), id)| {
            unit.as_ref().map_or_else(|| self.value_type(Value::Attribute(id)), |unit| format!("in {unit}"))
        });
        let start = match syntax.start {
            Start::Always => None,
            Start::WhenIdle => Some("when_idle"),
            Start::Once => Some("once"),
        };
        let options = [
            ("clock", syntax.clock_per_key.map(|_| "per_key")),
            ("start", start),
            ("matching", syntax.greedy.map(|_| "greedy")),
            ("rows", syntax.each_row.map(|_| "each")),
            ("forward_unmatched", syntax.forward_unmatched.map(|_| "true")),
            ("forward_partial", syntax.forward_partial.map(|_| "true")),
        ];
        let clauses = [
            ("pattern", Some(self.pattern_text(&syntax.pattern))),
            ("partition_by", (!key.is_empty()).then(|| key.join(", "))),
            ("time", time),
            ("after_match", self.policy_text()),
        ];
        let all = clauses.into_iter().chain(options.map(|(name, text)| (name, text.map(str::to_owned))));
        all.filter_map(|(name, text)| Some((name, text?))).collect()
    }

    /// What an aggregator is given: a value, a label, both or neither.
    fn argument(&self, label: Option<PredicateId>, value: Value) -> String {
        let value = (value != Value::Unit).then(|| self.value_name(value));
        label.map(|label| self.label_name(label)).into_iter().chain(value).collect::<Vec<_>>().join(".")
    }

    pub(super) fn window_name(&self, index: usize) -> String {
        let window = &self.matcher.names.windows[index];
        let (WindowLength::Span(length) | WindowLength::Count(length)) = &window.length;
        let length = match &length.length {
            Length::Nanos(nanos) if nanos % 1_000_000_000 == 0 => format!("{} s", nanos / 1_000_000_000),
            Length::Nanos(nanos) => format!("{nanos} ns"),
            Length::Expression(tokens) => compact(tokens.clone()),
        };
        let (function, summary) = (window.summary.function, &window.summary);
        format!("Over({length}, {function:?}({}))", self.argument(summary.label, summary.value))
    }

    pub(super) fn value_name(&self, value: Value) -> String {
        let id = match value {
            Value::Attribute(id) => id,
            Value::Event => return "event".to_owned(),
            Value::Position => return "@position".to_owned(),
            Value::Tick => return "@time".to_owned(),
            Value::Unit => return String::new(),
        };
        let attribute = &self.matcher.names.attributes[id];
        match attribute.hidden {
            None => text_of(&attribute.name),
            Some(Hidden::Content(whole)) => format!("{}?", self.value_name(Value::Attribute(whole))),
            Some(Hidden::Window(index)) => self.window_name(index),
            Some(Hidden::Overflowed(owner)) => format!("@overflowed({})", self.value_name(Value::Attribute(owner))),
        }
    }

    /// The type that the user declared. That of a window's value goes by what the window covers.
    pub(super) fn value_type(&self, value: Value) -> String {
        let names = &self.matcher.names;
        match value {
            Value::Attribute(id) => match names.attributes[id].hidden {
                None => type_name(&names.attributes[id].declared.ty),
                Some(Hidden::Content(whole)) => self.value_type(Value::Attribute(whole)),
                Some(Hidden::Window(index)) => self.value_type(names.windows[index].summary.value),
                Some(Hidden::Overflowed(_)) => String::new(),
            },
            Value::Event => type_name(&self.matcher.syntax.input.ty()),
            Value::Position | Value::Tick | Value::Unit => String::new(),
        }
    }

    pub(super) fn output_name(&self) -> String {
        match &self.matcher.syntax.output {
            crate::syntax::Output::Struct(declared) => text_of(&declared.name),
            crate::syntax::Output::Value(ty, _) => type_name(ty),
        }
    }

    /// One name for all the ways to ask for the same value.
    pub(super) fn column_name(&self, Column { keeps, value, cover, .. }: Column) -> String {
        let automaton = &self.matcher.automaton;
        let is_shared = !matches!(value, Value::Attribute(id) if !self.matcher.names.attributes[id].is_in(None));
        let label = match cover {
            Cover::Start => automaton.steps[ORIGIN].edges.first().and_then(|edge| edge.label()),
            Cover::Every => None,
            Cover::Label(label) => Some(label),
        };
        let is_start = cover == Cover::Start || label.is_some_and(|label| automaton.only_starts(label));
        let covers_one = is_start || label.is_some_and(|label| !automaton.can_repeat(label));
        let argument = self.argument(label, value);
        match keeps {
            Keeps::First | Keeps::Last | Keeps::Min | Keeps::Max if is_start && is_shared => {
                format!("First({})", self.value_name(value))
            }
            Keeps::First | Keeps::Min | Keeps::Max if covers_one => format!("Last({argument})"),
            Keeps::First => format!("First({argument})"),
            Keeps::Last => format!("Last({argument})"),
            Keeps::Min => format!("Min({argument})"),
            Keeps::Max => format!("Max({argument})"),
            Keeps::Sum => format!("Sum({argument})"),
            Keeps::Count => format!("Count({argument})"),
            Keeps::Collect => format!("Collect({argument})"),
            Keeps::Distinct => format!("CountDistinct({argument})"),
            Keeps::Trail => format!("@events({})", self.argument(label, Value::Unit)),
            Keeps::Fold(folder) => match &self.machine.storage.folders[folder] {
                Folder::User(ty) => format!("Fold::<{}>({argument})", type_name(ty)),
                Folder::Nth(end, offset, _) => format!("{end:?}({argument}, {offset})"),
            },
        }
    }
}
