//! Writes the rules out twice: as a set, and as the Rust that one would write by hand.
//!
//! `RULES=10,100` leaves out the other sizes, which saves most of the build time. `SEED=7` draws other rules.

#[allow(dead_code)]
#[path = "src/spec.rs"]
mod spec;

use spec::{COUNT, Rule, Test, Text, WINDOW};
use std::{env, fs, path::Path};

/// The cheapest test comes first.
fn condition(test: &Test, event: &str, mut text: impl FnMut(&Text) -> String) -> String {
    let code = test.code.map(|code| format!("{event}code == {code}"));
    let program = test.program.map(|program| format!("{event}program == {program:?}"));
    code.into_iter().chain(program).chain(test.text.as_ref().map(&mut text)).collect::<Vec<_>>().join(" && ")
}

fn set(rules: &[Rule]) -> String {
    let test = |test| {
        condition(test, "", |text| match text {
            Text::Contains(part) => format!("message.contains({part:?})"),
            Text::Regex(regex, _) => format!("Matches(message, {regex:?})"),
        })
    };
    let window = format!("within: {WINDOW} s; after_match: skip_past_last;");
    let rules = rules.iter().enumerate().map(|(number, rule)| {
        let (clauses, predicates) = match rule {
            Rule::Single(a) => ("pattern: a;".to_owned(), format!("a = {}", test(a))),
            Rule::Count(a) => {
                (format!("partition_by: host; pattern: -> a{{{COUNT}}}; {window}"), format!("a = {}", test(a)))
            }
            Rule::Sequence(a, b) => {
                (format!("partition_by: user; pattern: a -> b; {window}"), format!("a = {}, b = {}", test(a), test(b)))
            }
        };
        format!("rule R{number} {{ {clauses} predicates: {{ {predicates} }}; output: (u64, u64) = ({number}, id); }}\n")
    });
    format!(
        "matchregex::matchregex! {{ pub struct Set {{
            input: Log {{ id: u64, at: u64, host: String, user: String, program: String, code: u32, message: String }};
            time: at in s;
            output: (u64, u64);
            {}
        }} }}",
        rules.collect::<String>()
    )
}

fn by_hand(rules: &[Rule]) -> String {
    let (mut literals, mut regexes, mut body) = (Vec::new(), Vec::new(), String::new());
    for (number, rule) in rules.iter().enumerate() {
        let mut test = |test| {
            condition(test, "log.", |text| match text {
                Text::Contains(part) => {
                    literals.push(part.clone());
                    format!("hand.finders[{}].find(log.message.as_bytes()).is_some()", literals.len() - 1)
                }
                Text::Regex(regex, _) => {
                    regexes.push(regex.clone());
                    format!("hand.regexes[{}].is_match(&log.message)", regexes.len() - 1)
                }
            })
        };
        let emit = format!("{{ emit(({number}, log.id)); }}");
        body += &match rule {
            Rule::Single(a) => format!("if {} {emit}\n", test(a)),
            Rule::Count(a) => format!("if {} && hand.count({number}, log) {emit}\n", test(a)),
            Rule::Sequence(a, b) => {
                format!(
                    "if {} && hand.end({number}, log) {emit} else if {} {{ hand.begin({number}, log); }}\n",
                    test(b),
                    test(a)
                )
            }
        };
    }
    format!(
        "pub const BY_HAND: Rules = Rules {{ literals: &{literals:?}, regexes: &{regexes:?}, push }};
         fn push(hand: &mut ByHand, log: &Log, emit: &mut dyn FnMut((u64, u64))) {{ {body} }}"
    )
}

fn main() {
    println!("cargo::rerun-if-changed=src/spec.rs\ncargo::rerun-if-env-changed=RULES");
    let write = |name: &str, source: String| {
        let out_dir = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
        fs::write(Path::new(&out_dir).join(name), source).expect("OUT_DIR is writable");
    };
    let sizes = env::var("RULES").unwrap_or_else(|_| "10,100,500".to_owned());
    let sizes = sizes.split(',').map(|size| size.parse().expect("RULES lists whole numbers, as in 10,100"));
    let (mut modules, mut cases) = (String::new(), String::new());
    for size in sizes {
        let rules = spec::rules(size);
        modules += &format!("mod of_{size} {{ use super::*; {} {} }}\n", set(&rules), by_hand(&rules));
        cases += &format!("Case {{ size: {size}, by_hand: of_{size}::BY_HAND, set: run_set::<of_{size}::Set> }}, ");
    }
    write("cases.rs", format!("{modules} const CASES: &[Case] = &[{cases}];"));
    write("hundred.rs", set(&spec::rules(100)));
}
