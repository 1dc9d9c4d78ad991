//! The same rules in Sigma, on rsigma-eval. It reads the parsed struct directly, so it pays for no JSON.

use crate::log::Log;
use crate::spec::{COUNT, Rule, Test, Text, WINDOW};
use rsigma_eval::{CorrelationAction, CorrelationConfig, CorrelationEngine, Event, EventValue};
use std::borrow::Cow;

/// The ways to set the engine up, of which the fastest counts.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    is_cased: bool,
    bloom: bool,
    cross_rule: bool,
}

pub fn setups() -> impl Iterator<Item = Setup> {
    (0..8).map(|bits| Setup { is_cased: bits & 1 != 0, bloom: bits & 2 != 0, cross_rule: bits & 4 != 0 })
}

fn detection(name: &str, test: &Test, setup: Setup) -> String {
    let cased = if setup.is_cased { "|cased" } else { "" };
    let code = test.code.map(|code| format!("code: {code}"));
    let program = test.program.map(|program| format!("program{cased}: {program}"));
    let text = test.text.as_ref().map(|text| match text {
        Text::Contains(part) => format!("message|contains{cased}: '{part}'"),
        Text::Regex(regex, _) => format!("message|re: '{regex}'"),
    });
    let fields = code.into_iter().chain(program).chain(text).collect::<Vec<_>>().join(", ");
    format!(
        "title: {name}\nid: {name}\nlogsource: {{ product: linux }}\ndetection: {{ selection: {{ {fields} }}, condition: selection }}\n"
    )
}

pub fn engine(rules: &[Rule], setup: Setup) -> CorrelationEngine {
    let documents = rules.iter().enumerate().flat_map(|(number, rule)| {
        let (a, b) = (format!("a{number}"), format!("b{number}"));
        let correlation = |clauses| format!("title: r{number}\ncorrelation: {{ timespan: {WINDOW}s, {clauses} }}\n");
        match rule {
            Rule::Single(test) => vec![detection(&format!("r{number}"), test, setup)],
            Rule::Count(test) => vec![
                detection(&a, test, setup),
                correlation(format!(
                    "type: event_count, rules: [{a}], group-by: [host], condition: {{ gte: {COUNT} }}"
                )),
            ],
            Rule::Sequence(first, second) => vec![
                detection(&a, first, setup),
                detection(&b, second, setup),
                correlation(format!("type: temporal_ordered, rules: [{a}, {b}], group-by: [user]")),
            ],
        }
    });
    let collection =
        rsigma_parser::parse_sigma_yaml(&documents.collect::<Vec<_>>().join("---\n")).expect("valid Sigma");
    let config = CorrelationConfig { action_on_match: CorrelationAction::Reset, ..CorrelationConfig::default() };
    let mut engine = CorrelationEngine::new(config);
    engine.set_bloom_prefilter(setup.bloom);
    engine.set_cross_rule_ac(setup.cross_rule);
    engine.add_collection(&collection).expect("rules that the engine supports");
    engine
}

pub fn push(engine: &mut CorrelationEngine, log: &Log, emit: &mut dyn FnMut((u64, u64))) {
    for result in engine.process_event_at(log, log.at.cast_signed()) {
        if let Some(number) = result.header.rule_title.strip_prefix('r') {
            emit((number.parse().expect("a rule's number"), log.id));
        }
    }
}

impl Log {
    fn texts(&self) -> [(&'static str, &str); 4] {
        [("message", &self.message), ("program", &self.program), ("host", &self.host), ("user", &self.user)]
    }
}

impl Event for Log {
    fn get_field(&self, path: &str) -> Option<EventValue<'_>> {
        let text =
            || self.texts().into_iter().find(|(name, _)| *name == path).map(|(_, text)| EventValue::Str(text.into()));
        if path == "code" { Some(EventValue::Int(self.code.into())) } else { text() }
    }

    fn any_string_value(&self, fits: &dyn Fn(&str) -> bool) -> bool {
        self.texts().into_iter().any(|(_, text)| fits(text))
    }

    fn all_string_values(&self) -> Vec<Cow<'_, str>> {
        self.texts().map(|(_, text)| text.into()).into()
    }

    fn to_json(&self) -> serde_json::Value {
        let texts = self.texts().into_iter().map(|(name, text)| (name, serde_json::Value::from(text)));
        texts.chain([("code", self.code.into())]).collect()
    }
}
