//! The pattern's automaton as Graphviz and Mermaid text, in the user's names.

use super::Generator;
use crate::automaton::{Edge, ORIGIN, Takes};
use crate::syntax::Arrow;
use std::fmt::Write;

impl Generator<'_> {
    fn forbidden_names(&self, edge: &Edge) -> String {
        let names: Vec<_> = self.matcher.automaton.passages[edge.passage]
            .unless
            .iter()
            .map(|&id| self.matcher.names.label(id))
            .collect();
        if names.len() == 1 { names.concat() } else { format!("({})", names.join(" | ")) }
    }

    /// What the edge takes, or waits out.
    pub(super) fn edge_name(&self, edge: &Edge) -> String {
        let automaton = &self.matcher.automaton;
        match (edge.takes, automaton.passages[edge.passage].silence) {
            (Takes::Fitting(predicate), _) => self.matcher.names.label(predicate),
            (_, Some(span)) => format!("not {} for {}", self.forbidden_names(edge), automaton.spans[span]),
            _ => ".".to_owned(),
        }
    }

    /// For each step, the edges that lead there.
    pub(super) fn step_names(&self) -> Vec<String> {
        let mut names = vec![Vec::new(); self.matcher.automaton.steps.len()];
        for edge in self.matcher.automaton.steps.iter().flat_map(|step| &step.edges) {
            let name = self.edge_name(edge);
            if !names[edge.to].contains(&name) {
                names[edge.to].push(name);
            }
        }
        names.iter().map(|names| names.join(" | ")).collect()
    }

    /// Each edge's source, target and label, and whether it passes over events.
    fn labelled_edges(&self) -> Vec<(usize, usize, String, bool)> {
        let automaton = &self.matcher.automaton;
        let edges =
            automaton.steps.iter().enumerate().flat_map(|(from, step)| step.edges.iter().map(move |edge| (from, edge)));
        let labelled = edges.map(|(from, edge)| {
            let passage = &automaton.passages[edge.passage];
            let forbids = !passage.unless.is_empty() && edge.takes != Takes::Nothing;
            let unless = if forbids { format!("-> not {} ", self.forbidden_names(edge)) } else { String::new() };
            let arrow = match passage.arrow {
                Arrow::Adjacent => "",
                Arrow::Next => "-> ",
                Arrow::Any => "~> ",
            };
            (from, edge.to, format!("{unless}{arrow}{}", self.edge_name(edge)), passage.arrow != Arrow::Adjacent)
        });
        labelled.collect()
    }

    pub(super) fn graphviz(&self) -> String {
        let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let mut text = format!("digraph {} {{\n    rankdir=LR;\n", quoted(&self.name.to_string()));
        for (id, step) in self.matcher.automaton.steps.iter().enumerate() {
            let shape = if id == ORIGIN {
                "point"
            } else if step.accepts() {
                "doublecircle"
            } else {
                "circle"
            };
            let _ = writeln!(text, "    {id} [shape={shape}];");
        }
        for (from, to, label, waits) in self.labelled_edges() {
            let _ = writeln!(
                text,
                "    {from} -> {to} [label={}{}];",
                quoted(&label),
                if waits { ", style=dashed" } else { "" }
            );
        }
        text + "}\n"
    }

    pub(super) fn mermaid(&self) -> String {
        // Mermaid reads markup in labels, so all punctuation goes in as an entity.
        let escape = |symbol: char| match symbol {
            ' ' | '.' | '-' | '(' | ')' => symbol.to_string(),
            _ if symbol.is_alphanumeric() => symbol.to_string(),
            _ => format!("#{};", u32::from(symbol)),
        };
        let mut text = "flowchart LR\n".to_owned();
        for (id, step) in self.matcher.automaton.steps.iter().enumerate() {
            let node = if id == ORIGIN {
                "([start])".to_owned()
            } else if step.accepts() {
                format!("((({id})))")
            } else {
                format!("(({id}))")
            };
            let _ = writeln!(text, "    s{id}{node}");
        }
        for (from, to, label, waits) in self.labelled_edges() {
            let label: String = label.chars().map(escape).collect();
            let _ = writeln!(text, "    s{from} {}|\"{label}\"| s{to}", if waits { "-.->" } else { "-->" });
        }
        text
    }
}
