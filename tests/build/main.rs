//! Writes the matchers that `tests/differential` holds against the reference: those of `chosen.txt`, then random ones.
//!
//! | Variable | |
//! |---|---|
//! | `MATCHREGEX_SEED` | Chooses other random matchers and streams |
//! | `MATCHREGEX_CASES` | How many random matchers. With 0 there are no chosen ones either, which saves their build |
//! | `MATCHREGEX_WITHOUT` | Leaves out matchers whose text has one of these, such as `Over(,rows:`, to look past a fault |

mod dice;
mod draw;
mod expressions;
mod labels;
mod patterns;
mod regexes;
mod rule_sets;
mod shorthand;
#[allow(dead_code, reason = "the generator needs only part of the reference's pattern")]
#[path = "../src/reference"]
mod reference {
    pub mod pattern;
    pub mod syntax;
    pub mod tokens;
}

use shorthand::{attributes, clause, mentions, written_out};
use std::{env, fs, iter, path::Path};

fn main() {
    println!("cargo::rerun-if-changed=build");
    println!("cargo::rustc-check-cfg=cfg(no_cases)");
    let (seed, count) = (number("MATCHREGEX_SEED", 1), number("MATCHREGEX_CASES", 64));
    write("regexes.rs", &regexes::source(seed));
    write("rule_sets.rs", &rule_sets::source(seed));
    if count == 0 {
        return println!("cargo::rustc-cfg=no_cases");
    }
    let unwanted = setting("MATCHREGEX_WITHOUT").unwrap_or_default();
    let is_wanted = |short: &str| !unwanted.split_terminator(',').any(|part| short.contains(part));

    let chosen = include_str!("chosen.txt").split("\n## ").skip(1).filter(|case| is_wanted(case)).map(|case| {
        let (name, clauses) = case.split_once('\n').expect("clauses after the name");
        (name.to_owned(), clauses.to_owned())
    });
    let mut rng = fastrand::Rng::with_seed(seed);
    let drawn = iter::repeat_with(|| draw::matcher(&mut rng)).filter(|short| is_wanted(short));
    let random = (0..count).map(|index| format!("random_{index:03}")).zip(drawn);

    let (mut source, mut cases, mut chains) = (format!("pub const SEED: u64 = {seed};\n"), Vec::new(), Vec::new());
    for (name, short) in chosen.chain(random) {
        if let Some(stages) = clause(&short, "chain") {
            let is_whole = stages.split(", ").all(|stage| cases.contains(&format!("{stage}::CASE")));
            chains.extend(is_whole.then(|| format!("chain!({name}, {stages})")));
        } else {
            source += &module(&name, &written_out(&short));
            cases.push(format!("{name}::CASE"));
        }
    }
    source += &format!("pub const ALL: &[Case] = &[{}];\n", cases.join(", "));
    source += &format!("pub const CHAINS: &[Chain] = &[{}];\n", chains.join(", "));
    write("cases.rs", &source);
}

fn write(name: &str, source: &str) {
    let out_dir = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out_dir).join(name), source).expect("OUT_DIR is writable");
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok()
}

fn number(name: &str, default: u64) -> u64 {
    setting(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

fn module(name: &str, text: &str) -> String {
    let params = if clause(text, "params").is_some() { "LIMIT" } else { "" };
    let timing = if clause(text, "time").is_some() { "timed" } else { "untimed" };
    let key = match clause(text, "partition_by") {
        None => "&()",
        Some("key") => "&event.key",
        Some("name") => "event.name.as_str()",
        Some("key, tag") => "&(event.key, event.tag.clone())",
        Some("pid?" | "pid | None") => "&event.pid",
        Some(other) => panic!("no key `{other}`"),
    };
    // It doubles the code for batches, so matchers with the features that rule out a scan mostly go without.
    let is_plain =
        !["greedy", "rows", "Over", "forward_partial", "forward_unmatched"].iter().any(|it| mentions(text, it));
    let has_columns = !mentions(text, "Tagged") && (is_plain || text.len().is_multiple_of(4));
    let columns = if has_columns { format!(", columns: {}", attributes(text).join(" ")) } else { String::new() };
    format!(
        "pub mod {name} {{\nuse super::*;\nmatchregex! {{ pub struct M {{\n{text}}} }}\n\
         case!({name}, {text:?}, M::new({params}), {timing}, |event| {key}{columns});\n}}\n"
    )
}
