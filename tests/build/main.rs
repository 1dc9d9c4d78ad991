//! Writes the matchers that `tests/differential` holds against the reference: those of `chosen.txt`, then random ones.
//!
//! `MATCHREGEX_SEED` and `MATCHREGEX_CASES` choose other random ones, or more of them. A count of 0 leaves out the
//! whole test, which saves its build time.

mod draw;
mod expressions;
mod labels;
mod regexes;
mod rule_sets;
#[allow(dead_code, reason = "the generator needs only part of the reference's pattern")]
#[path = "../src/reference"]
mod reference {
    pub mod pattern;
    pub mod syntax;
    pub mod tokens;
}

use std::fmt::Write;
use std::{env, fs, path::Path};

const OTHER_ATTRIBUTES: &str =
    "id: i64, ts: i64, key: i64, kind: u8, v: i64, x: f64, byte: u8, signed: i32, word: u32, wide: u64, single: f32";
const DEFAULT_OUTPUT: &str = "First(id), id, Count(), IsMatch()";

fn main() {
    println!("cargo::rerun-if-changed=build");
    let (seed, count) = (setting("MATCHREGEX_SEED", 1), setting("MATCHREGEX_CASES", 150));
    write("regexes.rs", &regexes::source(seed));
    write("rule_sets.rs", &rule_sets::source(seed));
    println!("cargo::rustc-check-cfg=cfg(no_cases)");
    if count == 0 {
        return println!("cargo::rustc-cfg=no_cases");
    }
    let chosen = include_str!("chosen.txt").split("\n## ").skip(1).map(|case| {
        let (name, clauses) = case.split_once('\n').expect("clauses after the name");
        (name.to_owned(), clauses.to_owned())
    });
    let mut rng = fastrand::Rng::with_seed(seed);
    let random = (0..count).map(|index| (format!("random_{index:03}"), draw::matcher(&mut rng)));

    let mut source = format!("pub const SEED: u64 = {seed};\n");
    let mut names = Vec::new();
    for (name, clauses) in chosen.chain(random) {
        writeln!(source, "{}", module(&name, &written_out(&clauses))).expect("a String takes any text");
        names.push(format!("{name}::CASE"));
    }
    source += &format!("pub const ALL: &[Case] = &[{}];\n", names.join(", "));
    write("cases.rs", &source);
}

fn write(name: &str, source: &str) {
    let out_dir = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out_dir).join(name), source).expect("OUT_DIR is writable");
}

fn setting(name: &str, default: u64) -> u64 {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

fn clause<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")?.strip_suffix(';'))
}

/// Turns the shorthand that `chosen.txt` describes into the body of a matcher.
fn written_out(short: &str) -> String {
    let owned = format!("Event {{ {OTHER_ATTRIBUTES}, name: String, tag: String }}");
    let input = match clause(short, "input") {
        Some("borrowed") => format!("Borrowed<'_> {{ {OTHER_ATTRIBUTES}, name: &str, tag: &str }}"),
        Some("enum") => format!("Tagged {{ A({owned}), B({owned}), C({owned}) }}"),
        _ => owned,
    };

    let mut text = format!("input: {input};\n");
    for line in short.lines().filter(|line| !["input:", "output:"].iter().any(|name| line.starts_with(name))) {
        text += &format!("{line}\n");
    }
    if short.contains("limit") {
        text += "params: { limit: i64 };\n";
    }
    if [" ms", " d;"].iter().any(|unit| short.lines().any(|line| has_span(line, unit))) {
        text += "time: ts in ms;\n";
    }
    text + &output(clause(short, "output").unwrap_or(DEFAULT_OUTPUT), short.contains("Recent"))
}

/// A tuple where the columns are plain, since batches treat such outputs specially; otherwise a `Row`.
fn output(columns: &str, needs_row: bool) -> String {
    let types: Option<Vec<&str>> = columns.split(", ").map(plain_type).collect();
    if let Some(types) = types.filter(|types| types.len() > 1 && !needs_row) {
        return format!("output: ({}) = ({columns});\n", types.join(", "));
    }
    let columns: Vec<String> = columns.split(", ").map(|column| format!("column(&{column})")).collect();
    format!("output: Row = [{}].to_vec();\n", columns.join(", "))
}

/// The type of a column that is a number or a `bool` whatever the pattern.
fn plain_type(column: &str) -> Option<&'static str> {
    match column.trim_end_matches(')').split_once('(').unwrap_or(("", column)) {
        ("Count", _) => Some("usize"),
        ("IsMatch", _) => Some("bool"),
        ("Collect" | "CountDistinct", _) => None,
        (_, attribute) => {
            OTHER_ATTRIBUTES.split(", ").find_map(|field| field.strip_prefix(attribute)?.strip_prefix(": "))
        }
    }
}

fn has_span(line: &str, unit: &str) -> bool {
    line.match_indices(unit).any(|(at, _)| line[..at].ends_with(|c: char| c.is_ascii_digit()))
}

fn module(name: &str, text: &str) -> String {
    let params = if clause(text, "params").is_some() { "LIMIT" } else { "" };
    let timing = if clause(text, "time").is_some() { "timed" } else { "untimed" };
    let key = match clause(text, "partition_by") {
        None => "&()",
        Some("key") => "&event.key",
        Some("name") => "event.name.as_str()",
        Some("key, tag") => "&(event.key, event.tag.clone())",
        Some(other) => panic!("no key `{other}`"),
    };
    format!(
        "pub mod {name} {{\nuse super::*;\nmatchregex! {{ pub struct M {{\n{text}}} }}\n\
         case!({name}, {text:?}, M::new({params}), {timing}, |event| {key});\n}}"
    )
}
