//! Turns the shorthand that `chosen.txt` describes into the body of a matcher.

const ATTRIBUTES: [(&str, &str); 16] = [
    ("id", "i64"),
    ("ts", "i64"),
    ("key", "i64"),
    ("pid", "Option<i64>"),
    ("name", "String"),
    ("kind", "u8"),
    ("v", "i64"),
    ("x", "f64"),
    ("tag", "String"),
    ("maybe", "Option<i64>"),
    ("small", "i8"),
    ("byte", "u8"),
    ("signed", "i32"),
    ("word", "u32"),
    ("wide", "u64"),
    ("single", "f32"),
];
const DEFAULT_OUTPUT: &str = "First(id), id, Count(), IsMatch()";

pub fn clause<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")?.strip_suffix(';'))
}

pub fn mentions(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|other| other == word)
}

/// The attributes that `input` lists, in order.
pub fn attributes(text: &str) -> Vec<&'static str> {
    let input = clause(text, "input").expect("the matcher has been written out");
    ATTRIBUTES.iter().map(|(name, _)| *name).filter(|name| mentions(input, name)).collect()
}

pub fn written_out(short: &str) -> String {
    let kept = short.lines().filter(|line| !["input:", "output:"].iter().any(|name| line.starts_with(name)));
    let mut text: String = kept.map(|line| format!("{line}\n")).collect();
    if mentions(short, "limit") {
        text += "params: { limit: i64 };\n";
    }
    if mentions(short, "ms") || mentions(short, "Now") || clause(short, "within").is_some() {
        text += "time: ts in ms;\n";
    }
    text += &output(clause(short, "output").unwrap_or(DEFAULT_OUTPUT), mentions(short, "Recent"));

    let used = ATTRIBUTES.iter().filter(|(name, _)| mentions(&text, name));
    let fields = used.map(|(name, type_name)| format!("{name}: {type_name}")).collect::<Vec<_>>().join(", ");
    let owned = format!("Event {{ {fields} }}");
    let input = match clause(short, "input") {
        Some("borrowed") => format!("Borrowed<'_> {{ {} }}", fields.replace("String", "&str")),
        Some("enum") => format!("Tagged {{ A({owned}), B({owned}), C({owned}) }}"),
        _ => owned,
    };
    format!("input: {input};\n{text}")
}

/// A tuple where the columns are plain, since batches may treat such outputs specially; otherwise a `Row`.
fn output(columns: &str, needs_row: bool) -> String {
    let types: Option<Vec<&str>> = split(columns).map(plain_type).collect();
    if let Some(types) = types.filter(|types| types.len() > 1 && !needs_row) {
        return format!("output: ({}) = ({columns});\n", types.join(", "));
    }
    let columns: Vec<String> = split(columns).map(|column| format!("column(&{column})")).collect();
    format!("output: Row = [{}].to_vec();\n", columns.join(", "))
}

/// Splits at the commas that are outside parentheses.
fn split(columns: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    columns.split(is_separator).map(str::trim)
}

/// The type of a column that is a number or a `bool` whatever the pattern.
fn plain_type(column: &str) -> Option<&'static str> {
    match column.trim_end_matches(')').split_once('(').unwrap_or(("", column)) {
        ("Count", _) => Some("usize"),
        ("IsMatch", _) => Some("bool"),
        ("Now", _) => Some("i64"),
        ("Collect" | "CountDistinct", _) => None,
        (_, attribute) => {
            let (_, type_name) = ATTRIBUTES.iter().find(|(name, _)| *name == attribute)?;
            type_name.starts_with(char::is_lowercase).then_some(type_name)
        }
    }
}
