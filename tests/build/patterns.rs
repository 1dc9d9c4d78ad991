//! The text of random patterns, over the predicates `a` to `d`.

use crate::dice::Dice;
use fastrand::Rng;

/// What people write most.
pub const COMMON: &[&str] = &[
    "a",
    "a+ b",
    "a b* c",
    "a .* b",
    "a b+",
    ". a+ b+",
    ". a+ b+ c",
    ". a+ b+ a+ b* c",
    ". -> a",
    "-> a+ -> b",
    "a -> b+ -> c",
    "a ~> b",
    "a ~> b ~> c",
    "a ~> b ~> c ~> d",
    "a -> not d ~> b -> c",
    "a -> (b & c)",
    "a -> (b | c)",
    "a (-> not b for 6 ms)+",
    "a{9,} b",
    "-> a{4,18} -> b",
];

/// A sequence, whose runs do not fork if its predicates exclude each other.
pub fn plain(rng: &mut Rng) -> String {
    let names = rng.pick::<&[&str]>(&[&["a"], &["a", "b"], &["a", "b"], &["a", "b", "c"], &["a", "b", "a", "c"]]);
    let arrows = rng.pick::<&[&str]>(&[&[""], &["->"], &["->", "-> not d ->"], &["", "->", "-> not d ->"]]);
    let has_silence = rng.chance(if names.len() == 1 { 0.6 } else { 0.2 });
    let mut terms = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let repeat = match (names.len(), index + 1 == names.len()) {
            (1, _) if !has_silence => rng.pick(&["{2}", "{3}", "{5}", "{17}", "{33}"]),
            (_, true) => rng.pick(&["", "", "", "", "{2}"]),
            (_, false) => rng.pick(&["", "", "", "", "", "", "+", "+", "{2}", "{3}", "{18}"]),
        };
        let arrow = if index == 0 && repeat.is_empty() { "" } else { rng.pick(arrows) };
        terms.push(format!("{arrow} {name}{repeat}").trim().to_owned());
    }
    if has_silence {
        terms.push(format!("-> not {} for {} ms", rng.pick(&["a", "b", "c", "d"]), rng.u8(1..=20)));
    }
    terms.join(" ")
}

/// Anything that the grammar allows.
pub struct Grammar<'a> {
    pub rng: &'a mut Rng,
    pub has_gaps: bool,
    pub has_reluctance: bool,
}

impl Grammar<'_> {
    pub fn sequence(&mut self, depth: usize, least: usize) -> String {
        (0..self.rng.usize(least..=least + 2)).map(|_| self.term(depth)).collect::<Vec<_>>().join(" ")
    }

    fn term(&mut self, depth: usize) -> String {
        if self.has_gaps && self.rng.chance(0.22) {
            return self.negation();
        }
        let arrow = if self.has_gaps { self.rng.pick(&["", "-> ", "-> ", "~> "]) } else { "" };
        let atom = if depth < 2 && self.rng.chance(0.2) {
            let branches: Vec<String> = (0..self.rng.u8(1..=2)).map(|_| self.sequence(depth + 1, 0)).collect();
            format!("({})", branches.join(" | "))
        } else if self.rng.chance(0.07) {
            self.rng.pick(&["(a & b)", "(d & c)", "(b & c & a)"]).to_owned()
        } else {
            self.rng.pick(&["a", "b", "c", "d", "a", "b", "c", "d", "."]).to_owned()
        };
        let repeat = self.rng.pick(&["", "", "", "", "", "+", "+", "*", "?", "{2}", "{1,3}", "{2,}", "{,2}"]);
        let is_reluctant = self.has_reluctance && !["", "{2}"].contains(&repeat) && self.rng.chance(0.25);
        format!("{arrow}{atom}{repeat}{}", if is_reluctant { "?" } else { "" })
    }

    fn negation(&mut self) -> String {
        let forbidden = self.rng.pick(&["a", "b", "c", "d", "(a | d)"]);
        if self.rng.chance(0.4) {
            let silence = format!("-> not {forbidden} for {} ms", self.rng.u8(1..=6));
            let repeat = self.rng.pick(&["", "", "", "", "+", "*", "{2}"]);
            return if repeat.is_empty() { silence } else { format!("({silence}){repeat}") };
        }
        let arrow = self.rng.pick(&["->", "->", "~>"]);
        let atom = self.rng.pick(&["a", "b", "c", "d", "(b | c)", "(a b)", "(b & d)"]);
        format!("-> not {forbidden} {arrow} {atom}{}", self.rng.pick(&["", "", "+", "{2}"]))
    }
}
