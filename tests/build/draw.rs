//! Random matchers that the language accepts, in the shorthand of `chosen.txt`.

use crate::expressions as pool;
use crate::labels::Labels;
use crate::reference::pattern::Pattern;
use crate::reference::tokens::Name;
use fastrand::Rng;

const NAMES: [Name; 4] = ["a", "b", "c", "d"];
const MAX_STEPS: usize = 24;

/// What people write most, and so what the tuned plans are made for.
const SHAPES: &[&str] = &[
    "a b",
    "a b c",
    "a+ b",
    "a b+ c",
    "a b* c",
    "a .* b",
    "a{3}",
    "a b+",
    ". a+ b+",
    ". a+ b+ c",
    ". a+ b+ a+ b* c",
    "a -> b",
    "a -> b -> c",
    "a -> b+ -> c",
    "a -> b c",
    "-> a{3}",
    "a -> not b for 7 ms",
    "a -> b -> not c for 4 ms",
    "a -> not b -> c",
    "a ~> b",
    "a ~> b ~> c",
    "a -> (b & c)",
    "a -> (b | c)",
];

pub fn matcher(rng: &mut Rng) -> String {
    loop {
        let mut draw = Draw {
            number: pick(rng, pool::NUMBERS),
            input: pick(rng, &["owned", "owned", "borrowed", "enum"]),
            greedy: rng.f64() < 0.22,
            has_gaps: rng.f64() < 0.6,
            rng,
        };
        let text: &str = if draw.chance(0.45) { draw.pick(SHAPES) } else { draw.sequence(0, 2).leak() };
        let pattern = Pattern::new(text);
        let labels = Labels(&pattern);
        if pattern.steps.len() <= MAX_STEPS && !labels.all().is_empty() && labels.silences_are_valid() {
            return draw.clauses(text, &labels);
        }
    }
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    rng.choice(choices).expect("something to choose from")
}

struct Draw<'a> {
    rng: &'a mut Rng,
    number: &'static str,
    input: &'static str,
    greedy: bool,
    has_gaps: bool,
}

impl Draw<'_> {
    fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        pick(self.rng, choices)
    }

    fn sequence(&mut self, depth: usize, least: usize) -> String {
        (0..self.rng.usize(least..=least + 2)).map(|_| self.term(depth)).collect::<Vec<_>>().join(" ")
    }

    fn term(&mut self, depth: usize) -> String {
        if self.has_gaps && self.chance(0.22) {
            let forbidden = self.pick(&["a", "b", "c", "d", "(a | d)"]);
            if self.chance(0.35) {
                return format!("-> not {forbidden} for {} ms", self.rng.u8(1..=6));
            }
            let arrow = self.pick(&["->", "->", "~>"]);
            let atom = self.pick(&["a", "b", "c", "d", "(b | c)", "(a b)", "(b & d)"]);
            return format!("-> not {forbidden} {arrow} {atom}{}", self.pick(&["", "", "+", "{2}"]));
        }
        let arrow = if self.has_gaps { self.pick(&["", "-> ", "-> ", "~> "]) } else { "" };
        let atom = if depth < 2 && self.chance(0.2) {
            let branches: Vec<String> = (0..self.rng.u8(1..=2)).map(|_| self.sequence(depth + 1, 0)).collect();
            format!("({})", branches.join(" | "))
        } else if self.chance(0.07) {
            self.pick(&["(a & b)", "(d & c)", "(b & c & a)"]).to_owned()
        } else {
            self.pick(&["a", "b", "c", "d", "a", "b", "c", "d", "."]).to_owned()
        };
        let repeat = self.pick(&["", "", "", "", "+", "*", "?", "{2}", "{1,3}", "{2,}"]);
        let reluctance = if self.greedy && !["", "{2}"].contains(&repeat) && self.chance(0.25) { "?" } else { "" };
        format!("{arrow}{atom}{repeat}{reluctance}")
    }

    fn clauses(&mut self, pattern: &'static str, labels: &Labels) -> String {
        let mut clauses = vec![format!("input: {}", self.input), format!("pattern: {pattern}")];
        clauses.extend(self.options(pattern, labels));
        let mut predicates = self.predicates(pattern, labels);
        if clauses.iter().any(|clause| clause.contains("skip_until")) {
            predicates.push(format!("e = {}", self.pick(pool::OF_THE_EVENT)));
        }
        let predicates = predicates.join(", ");
        if predicates.contains("Recent") && self.chance(0.7) {
            clauses.push(format!("recent: {}", self.rng.u8(1..=3)));
        }
        // Matches that tie share their start, so with this first column `newest` does not depend on their order.
        let opens_with_start = predicates.contains("newest") || self.chance(0.8);
        clauses.push(format!("predicates: {{ {predicates} }}"));
        clauses.push(format!("output: {}", self.columns(labels, opens_with_start)));
        if clauses.iter().any(|clause| clause.contains("twice")) {
            clauses.push("let twice: i64 = v * 2".to_owned());
        }
        // The reference computes in `f64`, so it cannot tell how an `f32` average rounds.
        if self.number == "single" && clauses.iter().any(|clause| clause.contains("Average")) {
            self.number = "x";
        }
        clauses.iter().map(|clause| clause.replace('#', self.number) + ";\n").collect()
    }

    fn predicates(&mut self, pattern: &'static str, labels: &Labels) -> Vec<String> {
        let run_share = [0.0, 0.0, 0.5, 0.9, 0.9][self.rng.usize(..5)];
        let are_exclusive = self.chance(0.4);
        let used = |name: &Name| pattern.split(|c: char| !c.is_alphabetic()).any(|word| word == *name);
        let define = |(kind, name): (usize, Name)| {
            let own_kind = match ["A", "B", "C"].get(kind) {
                Some(variant) if self.input == "enum" => (*variant).to_owned(),
                _ => format!("kind == {}", kind % if self.input == "enum" { 3 } else { 4 }),
            };
            let of_run = (!labels.can_open(name) && self.chance(run_share)).then(|| self.of_the_run(name, labels));
            let body = match (are_exclusive, of_run) {
                (true, None) => own_kind,
                (true, Some(of_run)) if self.input == "enum" && kind < 3 => format!("{own_kind}[{of_run}]"),
                (true, Some(of_run)) => format!("{own_kind} && ({of_run})"),
                (false, Some(of_run)) => of_run,
                (false, None) if self.chance(0.12) => {
                    self.pick(&pool::OF_THE_PARTITION[..if self.greedy { 3 } else { 5 }]).to_owned()
                }
                (false, None) if self.input == "enum" && self.chance(0.5) => self.pick(pool::OF_A_VARIANT).to_owned(),
                (false, None) => self.pick(pool::OF_THE_EVENT).to_owned(),
            };
            format!("{name} = {body}")
        };
        NAMES.into_iter().enumerate().filter(|(_, name)| used(name)).map(define).collect()
    }

    fn of_the_run(&mut self, name: Name, labels: &Labels) -> String {
        let guaranteed = labels.guaranteed_at(name);
        if !guaranteed.is_empty() && self.chance(0.3) {
            self.pick(pool::OF_A_GUARANTEED_LABEL).replace('@', self.pick(&guaranteed))
        } else if self.chance(0.15) {
            self.pick(pool::OF_ANY_LABEL).replace('@', self.pick(&labels.all()))
        } else {
            self.pick(pool::OF_THE_RUN).to_owned()
        }
    }

    fn columns(&mut self, labels: &Labels, opens_with_start: bool) -> String {
        let mut columns = vec![if opens_with_start { "First(id), id, IsMatch()" } else { "id, IsMatch()" }.to_owned()];
        for _ in 0..[0, 0, 1, 1, 2, 3][self.rng.usize(..6)] {
            let choices = if self.chance(0.35) { pool::LABEL_COLUMNS } else { pool::COLUMNS };
            columns.push(self.pick(choices).replace('@', self.pick(&labels.all())));
        }
        columns.join(", ")
    }

    fn options(&mut self, pattern: &str, labels: &Labels) -> Vec<String> {
        let mut policies = vec!["skip_past_last"; 3];
        policies.extend([
            "skip_to_next",
            "skip_to_next",
            "skip_to_first(@) else skip_to_next",
            "skip_to_last(@) else skip_to_next",
        ]);
        if !self.greedy {
            policies.extend(["no_skip", "no_skip", "no_skip", "skip_until(e)", "skip_until(not e for 4 ms)"]);
        }
        let policy = self.pick(&policies);
        let may_forward = !self.greedy && policy != "no_skip";
        let forwards_partial = may_forward && self.chance(0.25);
        let may_forward_unmatched =
            may_forward && !forwards_partial && policy == "skip_past_last" && !pattern.contains(" for ");
        let candidates = [
            (1.0, format!("after_match: {}", policy.replace('@', self.pick(&labels.all())))),
            (0.75, format!("partition_by: {}", self.pick(&["key", "key", "name", "key, tag"]))),
            (0.45, format!("within: {} ms", self.rng.u8(2..=40))),
            (0.15, format!("max_gap: {} ms", self.rng.u8(1..=8))),
            (0.12, format!("start: {}", self.pick(&["when_idle", "when_idle", "once"]))),
            (0.12, self.pick(pool::CONDITIONS).to_owned()),
            (0.05, self.pick(pool::CONDITIONS).to_owned()),
            (0.2, "flush_on_punct: true".to_owned()),
            (f64::from(self.greedy), "matching: greedy".to_owned()),
            (f64::from(forwards_partial), "forward_partial: true".to_owned()),
            (0.25 * f64::from(may_forward_unmatched), "forward_unmatched: true".to_owned()),
        ];
        candidates.into_iter().filter(|(probability, _)| self.chance(*probability)).map(|(_, clause)| clause).collect()
    }
}
