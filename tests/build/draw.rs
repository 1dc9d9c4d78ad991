//! Random matchers that the language accepts, in the shorthand of `chosen.txt`.

use crate::dice::Dice;
use crate::expressions as pool;
use crate::labels::Labels;
use crate::patterns::{self, Grammar};
use crate::reference::pattern::Pattern;
use crate::reference::tokens::Name;
use crate::shorthand::mentions;
use fastrand::Rng;

const NAMES: [Name; 4] = ["a", "b", "c", "d"];
const MAX_STEPS: usize = 24;

pub fn matcher(rng: &mut Rng) -> String {
    loop {
        let is_plain = rng.chance(0.4);
        let greedy = rng.chance(if is_plain { 0.08 } else { 0.28 });
        let text: &str = if is_plain {
            patterns::plain(rng).leak()
        } else if rng.chance(0.35) {
            rng.pick(patterns::COMMON)
        } else {
            Grammar { has_gaps: rng.chance(0.65), has_reluctance: greedy, rng }.sequence(0, 2).leak()
        };
        let pattern = Pattern::new(text);
        let labels = Labels(&pattern);
        if (is_plain || pattern.steps.len() <= MAX_STEPS) && !labels.all().is_empty() && !labels.opens_with_silence() {
            let input = rng.pick(&["owned", "owned", "borrowed", "enum"]);
            return Draw { rng, text, labels, input, is_plain, greedy, clauses: Vec::new() }.matcher();
        }
    }
}

struct Draw<'a> {
    rng: &'a mut Rng,
    /// Of the pattern.
    text: &'static str,
    labels: Labels<'a>,
    input: &'static str,
    /// Such a matcher seldom has the features that only the general store can run.
    is_plain: bool,
    greedy: bool,
    clauses: Vec<String>,
}

impl Draw<'_> {
    fn matcher(mut self) -> String {
        self.clauses.extend([format!("input: {}", self.input), format!("pattern: {}", self.text)]);
        self.choose_matches();
        self.bound_runs();
        let mut predicates = self.predicates();
        // Matches that tie share their start, so with this first column `newest` does not depend on their order.
        let opens_with_start = predicates.contains("newest") || self.has("rows") || self.rng.chance(0.8);
        let columns = self.columns(opens_with_start);
        self.clauses.push(format!("output: {columns}"));
        for name in ["e", "w"] {
            if self.has(name) || mentions(&predicates, name) {
                predicates += &format!(", {name} = {}", self.rng.pick(pool::OF_THE_EVENT));
            }
        }
        self.clauses.push(format!("predicates: {{ {predicates} }}"));
        let recent = format!("recent: {}", self.rng.u8(1..=3));
        self.maybe(0.7 * f64::from(self.has("Recent")), &recent);
        for (name, definition) in pool::LETS {
            self.maybe(f64::from(self.has(name)), &format!("let {name}: {definition}"));
        }
        let number = match self.rng.pick(pool::NUMBERS) {
            // The reference computes in `f64`, so it cannot tell how an `f32` average rounds.
            "single" if self.has("Average") => "x",
            number => number,
        };
        self.clauses.iter().map(|clause| clause.replace('#', number) + ";\n").collect()
    }

    fn has(&self, word: &str) -> bool {
        self.clauses.iter().any(|clause| mentions(clause, word))
    }

    fn maybe(&mut self, probability: f64, clause: &str) {
        if self.rng.chance(probability) {
            self.clauses.push(clause.to_owned());
        }
    }

    /// The chance of an unusual feature.
    fn unusual(&self, probability: f64) -> f64 {
        if self.is_plain { probability / 3.0 } else { probability }
    }

    /// An expression of the pool, with any label.
    fn draw(&mut self, choices: &[&str]) -> String {
        self.rng.pick(choices).replace('@', self.rng.pick(&self.labels.all()))
    }

    fn choose_matches(&mut self) {
        let mut policies = vec!["skip_past_last"; 4];
        policies.extend(["skip_to_next", "skip_to_next", "skip_to_first", "skip_to_last"]);
        if !self.greedy {
            policies.extend(["no_skip", "no_skip", "no_skip", "skip_until(e)", "skip_until(not e for 4 ms)"]);
            policies.push("skip_for(9 ms)");
        }
        let mut policy = self.rng.pick(&policies).to_owned();
        if ["skip_to_first", "skip_to_last"].contains(&&*policy) {
            let label = self.rng.pick(&self.labels.all());
            policy += &format!("({label})");
            if !self.labels.is_in_every_match(label) {
                policy += self.rng.pick(&[" else skip_past_last", " else skip_to_next"]);
            }
        }
        self.clauses.push(format!("after_match: {policy}"));
        self.maybe(f64::from(self.greedy), "matching: greedy");
        self.maybe(self.unusual(0.3), "rows: each");
        if policy == "skip_past_last" && self.has("rows") {
            self.maybe(0.6, "forward_unmatched: true");
        } else if policy == "skip_past_last" && !self.greedy && !self.has("for") {
            self.maybe(self.unusual(0.2), "forward_unmatched: true");
        }
        if policy != "no_skip" && !self.greedy && !self.has("forward_unmatched") {
            self.maybe(self.unusual(0.35), "forward_partial: true");
        }
    }

    fn bound_runs(&mut self) {
        let candidates = [
            (0.75, format!("partition_by: {}", self.rng.pick(pool::KEYS))),
            (0.5, format!("within: {} ms", self.rng.u8(2..=40) + if self.text.contains("{1") { 20 } else { 0 })),
            (self.unusual(0.2), format!("max_gap: {} ms", self.rng.u8(1..=8))),
            (self.unusual(0.15), format!("start: {}", self.rng.pick(&["when_idle", "when_idle", "once"]))),
            (self.unusual(0.15), self.draw(pool::CONDITIONS)),
            (self.unusual(0.06), self.draw(pool::CONDITIONS)),
            (0.2, "flush_on_punct: true".to_owned()),
        ];
        for (probability, clause) in candidates {
            self.maybe(probability, &clause);
        }
        self.maybe(0.2 * f64::from(self.has("ms")), "clock: per_key");
    }

    fn predicates(&mut self) -> String {
        let run_share = self.rng.pick(&[0.0, 0.0, 0.5, 0.9, 0.9]);
        let are_exclusive = self.rng.chance(if self.is_plain { 0.85 } else { 0.35 });
        let mut predicates = Vec::new();
        for (kind, name) in NAMES.into_iter().enumerate().filter(|(_, name)| mentions(self.text, name)) {
            let variant = ["A", "B", "C"].get(kind).filter(|_| self.input == "enum");
            let own_kind = format!("kind == {}", kind % if self.input == "enum" { 3 } else { 4 });
            let condition = if !self.labels.can_open(name) && self.rng.chance(run_share) {
                Some(self.of_the_run(name))
            } else {
                self.rng.chance(self.unusual(0.3)).then(|| self.on_any_step())
            };
            let body = match (are_exclusive, variant, condition) {
                (true, Some(variant), None) => (*variant).to_owned(),
                (true, Some(variant), Some(condition)) => format!("{variant}[{condition}]"),
                (true, None, None) => own_kind,
                (true, None, Some(condition)) => format!("{own_kind} && ({condition})"),
                (false, _, Some(condition)) => condition,
                (false, Some(_), None) if self.rng.chance(0.5) => self.draw(pool::OF_A_VARIANT),
                (false, _, None) => self.draw(pool::OF_THE_EVENT),
            };
            predicates.push(format!("{name} = {body}"));
        }
        predicates.join(", ")
    }

    fn on_any_step(&mut self) -> String {
        let mut pools = vec![pool::OF_EARLIER_EVENTS, pool::OF_A_WINDOW, pool::OF_ANY_RUN, pool::OF_ANY_LABEL];
        pools.extend((!self.greedy && !self.has("rows")).then_some(pool::OF_RECENT_MATCHES));
        let choices = self.rng.pick(&pools);
        self.draw(choices)
    }

    fn of_the_run(&mut self, name: Name) -> String {
        let guaranteed = self.labels.guaranteed_at(name);
        let choices = match self.rng.u8(..20) {
            0..5 => pool::JOINS,
            5..9 => pool::THRESHOLDS,
            9 => pool::OVERFLOWS,
            10..12 => pool::OF_ANY_LABEL,
            12..15 if !guaranteed.is_empty() => pool::OF_A_GUARANTEED_LABEL,
            _ => pool::OF_THE_RUN,
        };
        let expression = self.rng.pick(choices);
        match self.rng.choice(guaranteed) {
            Some(label) => expression.replace('$', label),
            None => expression.replace("$.", ""),
        }
        .replace('@', self.rng.pick(&self.labels.all()))
    }

    fn columns(&mut self, opens_with_start: bool) -> String {
        let mut pools = vec![pool::COLUMNS, pool::COLUMNS, pool::COLUMNS, pool::LABEL_COLUMNS, pool::LABEL_COLUMNS];
        if !self.is_plain || self.rng.chance(0.3) {
            pools.extend([pool::WINDOW_COLUMNS, pool::ROW_COLUMNS, pool::ROW_COLUMNS]);
            // The order of two matches of one start is open.
            pools.extend((!self.has("no_skip")).then_some(&["MatchNumber()"][..]));
        }
        let mut columns = vec![if opens_with_start { "First(id), id, IsMatch()" } else { "id, IsMatch()" }.to_owned()];
        for _ in 0..self.rng.pick(if self.is_plain { &[0, 0, 1, 1, 2] } else { &[0, 1, 2, 3, 3] }) {
            let choices = self.rng.pick(&pools);
            columns.push(self.draw(choices));
        }
        columns.join(", ")
    }
}
