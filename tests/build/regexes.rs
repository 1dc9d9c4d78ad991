//! Writes matchers of random regexes and literals, which `tests/behaviour/text.rs` holds against the regex crate.

use fastrand::Rng;

const WORDS: [&str; 12] =
    ["task", "sask", "Kiss", "asks", "kkkk", "taskbar", "Kiosk-task", "straße", "δέλτα", "@`[{", "0123", "a b\\tc"];
const PIECES: [&str; 24] = [
    "a",
    "k",
    "s",
    "t",
    " ",
    "é",
    "0",
    ".",
    r"\w",
    r"\d",
    r"\s",
    r"\S",
    r"\W",
    "[a-k]",
    "[^ak]",
    "[Kk]",
    r"\p{Greek}",
    r"(?-u:\w)",
    r"(?s:.)",
    r"\n",
    "[Ss]",
    "(?i:k)",
    "(?i-u:sask)",
    "(?:)",
];
const ANCHORS: [&str; 10] =
    ["^", "$", r"\b", r"\B", "(?m:^)", "(?m:$)", r"(?-u:\b)", r"\b{start}", r"\b{end-half}", "(?Rm:$)"];

fn word(rng: &mut Rng) -> &'static str {
    WORDS[rng.usize(..WORDS.len())]
}

fn regex(rng: &mut Rng, depth: u32) -> String {
    let part = |rng: &mut Rng| match rng.u32(..if depth == 0 { 8 } else { 13 }) {
        0..3 => word(rng).replace('[', r"\[").replace('{', r"\{"),
        3..7 => PIECES[rng.usize(..PIECES.len())].to_owned(),
        7 => ANCHORS[rng.usize(..ANCHORS.len())].to_owned(),
        8 => format!("(?:{}|{})", regex(rng, depth - 1), regex(rng, depth - 1)),
        9 => format!("(?i:{})", regex(rng, depth - 1)),
        10 => format!("({})", regex(rng, depth - 1)),
        _ => format!("(?:{}){}", regex(rng, depth - 1), ["*", "+", "?", "+?", "{2}", "{0,2}"][rng.usize(..6)]),
    };
    (0..rng.usize(1..=3)).map(|_| part(rng)).collect()
}

/// One call of `case!` for each size, since the size decides how the searches share their pass.
pub fn source(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut case = |(regexes, captures, literals): (usize, usize, usize)| {
        let regexes: Vec<_> = (0..regexes).map(|_| regex(&mut rng, 2)).collect();
        let mut capture = |_| format!("{}({})", regex(&mut rng, 0), regex(&mut rng, 1));
        let captures: Vec<_> = (0..captures).map(&mut capture).collect();
        let mut literal =
            |_| word(&mut rng).chars().skip(rng.usize(..3)).collect::<String>() + ["", "k"][rng.usize(..2)];
        let literals: Vec<_> = (0..literals).map(&mut literal).collect();
        format!("case!({regexes:?}, {captures:?}, {literals:?})")
    };
    let cases = [(2, 1, 0), (6, 2, 3), (120, 25, 20)].map(&mut case);
    format!("(&{WORDS:?}, [{}])", cases.join(",\n"))
}
