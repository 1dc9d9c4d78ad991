//! Writes a set of random rules, and each rule as a matcher of its own, for `tests/behaviour/rule_sets.rs` to compare.

use fastrand::Rng;

const SHARED: &str = r#"
    input: Line { id: u32, at: u64, host: u8, code: u8, level: Level, program: String, text: String, pid: Option<u8> };
    time: at in s;
    let user: &str = Capture(text, r"user (\w+)").unwrap_or("nobody");
    let is_loud: bool = text.len() > 25;
"#;

const TESTS: [&str; 22] = [
    "code == 1",
    "2 == code",
    "matches!(code, 0 | 0x3)",
    "code > 1",
    "level == Level::Warn",
    "level == Level::Info",
    r#"program == "sshd""#,
    r#"matches!(program.as_str(), "cron" | "sudo")"#,
    r#"["root", "zoë"].contains(&user)"#,
    r#"user == "root""#,
    "is_loud",
    "pid < Some(2)",
    "is_odd(id)",
    r#"text.contains("failed")"#,
    r#"text.contains("ok")"#,
    r#"text.starts_with("denied")"#,
    r#"text.ends_with("root")"#,
    r#"program.ends_with("udo")"#,
    r#"Matches(text, r"(?i)disk \w+")"#,
    r#"Matches(text, r"^\w+ \w+$")"#,
    r#"Matches(text, "denied|failed")"#,
    r#"Matches(user, "root")"#,
];

/// What only a later step may ask.
const RUN_TESTS: [&str; 3] = ["code != First(code)", "user == Last(user)", "Running(Sum(code)) > 3"];

/// Each has a pattern of `a`, and maybe `b` and `c`, with the clauses that go with it.
const SHAPES: [&str; 18] = [
    "a",
    "a | b",
    "a; after_match: skip_for(9 s)",
    "a; after_match: skip_until(b)",
    "a; after_match: skip_until(not b for 4 s)",
    "a b",
    "a -> a; halt: code == 1 && Over(4, Count(b)) > 1; after_match: skip_to_next",
    "a -> a; halt: code == 1 && Over(9 s, Count(b)) > 1; after_match: skip_to_next",
    "a -> . -> c; within: 20 s; after_match: skip_to_next",
    "-> a{3}; within: 15 s; after_match: skip_past_last",
    "a -> not b -> c; within: 30 s; after_match: skip_to_next",
    "a ~> c; within: 8 s; after_match: no_skip",
    "a -> not b for 5 s; after_match: skip_to_next",
    "a -> c; halt: code == 3 && level == Level::Warn; after_match: skip_past_last",
    r#"a -> c; require: !text.contains("denied"); max_gap: 9 s; after_match: skip_to_next"#,
    "a -> b+; within: 12 s; matching: greedy; after_match: skip_past_last",
    "a -> c; within: 6 s; forward_partial: true; start: when_idle; after_match: skip_past_last",
    "a -> b; require: code != Prev(code, 2); after_match: skip_past_last",
];

const KEYS: [&str; 5] =
    ["", "partition_by: host;", "partition_by: user;", "partition_by: host, program;", "partition_by: pid?;"];

fn condition(rng: &mut Rng, depth: u32) -> String {
    match rng.u32(..if depth == 0 { 1 } else { 9 }) {
        0..3 => TESTS[rng.usize(..TESTS.len())].to_owned(),
        3..6 => format!("{} && {}", condition(rng, 0), condition(rng, depth - 1)),
        6..8 => format!("({} || {})", condition(rng, depth - 1), condition(rng, depth - 1)),
        _ => format!("!({})", condition(rng, depth - 1)),
    }
}

fn rule(rng: &mut Rng, shape: &str, has_state: bool) -> String {
    let is_used = |name: &&str| shape.split(|c: char| !c.is_alphanumeric()).any(|word| word == *name);
    let predicates: Vec<_> = ["a", "b", "c"]
        .into_iter()
        .filter(is_used)
        .map(|name| {
            let of_run =
                (name == "c" && rng.bool()).then(|| format!("{} && ", RUN_TESTS[rng.usize(..RUN_TESTS.len())]));
            format!("{name} = {}{}", of_run.unwrap_or_default(), condition(rng, 2))
        })
        .collect();
    let (key, now) = if has_state { (KEYS[rng.usize(..KEYS.len())], "Now()") } else { ("", "at") };
    format!(
        "{key} pattern: {shape}; predicates: {{ {} }}; output: Found = ({now}, First(id), id, Count(), user);",
        predicates.join(", ")
    )
}

/// The items `Together`, which is the set, and `apart`, which gives the matchers.
pub fn source(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut rules: Vec<_> = SHAPES.iter().map(|shape| rule(&mut rng, shape, true)).collect();
    rules.extend((0..10).map(|index| rule(&mut rng, SHAPES[index % 2], false)));
    rng.shuffle(&mut rules);
    let (mut set, mut matchers, mut list) = (String::new(), String::new(), String::new());
    for (number, rule) in rules.iter().enumerate() {
        set += &format!("rule R{number} {{ {rule} }}\n");
        matchers += &format!("struct R{number} {{ {SHARED} {rule} }}\n");
        list += &format!("(\"R{number}\", R{number}::new().boxed()), ");
    }
    format!(
        "matchregex! {{ struct Together {{ {SHARED} output: Found;\n{set} }}\n{matchers} }}\n\
         fn apart() -> Vec<(&'static str, Boxed<Line, Found, u64>)> {{ vec![{list}] }}"
    )
}
