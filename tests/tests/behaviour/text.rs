//! `Matches`, `Capture` and `contains`.

use super::{outputs, pushed};
use matchregex::prelude::*;
use regex::Regex;

/// Holds a matcher of the regexes, captures and literals against the regex crate. It gives how many tests were true.
macro_rules! case {
    ([$($regex:tt),*], [$($capture:tt),*], [$($literal:tt),*]) => {{
        matchregex! {
            struct Searches {
                input: line: &str;
                let found: Vec<bool> = Vec::from([$(Matches(line, $regex),)* $(line.contains($literal),)*]);
                let groups: Vec<Option<String>> = Vec::from([$(Capture(line, $capture).map(String::from)),*]);
                pattern: .;
                output: (Vec<bool>, Vec<Option<String>>) = (found, groups);
            }
        }
        (|texts: &[String]| {
            let regexes = [$(Regex::new($regex).unwrap(),)* $(Regex::new(&regex::escape($literal)).unwrap(),)*];
            let (captures, mut matcher, mut hits) = ([$(Regex::new($capture).unwrap()),*], Searches::new(), 0);
            for text in texts {
                let (found, groups) = pushed(&mut matcher, &text.as_str()).remove(0);
                for (regex, found) in regexes.iter().zip(found) {
                    assert_eq!(found, regex.is_match(text), "{regex} in {text:?}");
                    hits += usize::from(found);
                }
                for (regex, group) in captures.iter().zip(groups) {
                    let expected = regex.captures(text).and_then(|groups| groups.get(1));
                    assert_eq!(group.as_deref(), expected.map(|group| group.as_str()), "{regex} in {text:?}");
                }
            }
            hits
        }) as fn(&[String]) -> usize
    }};
}

fn texts(words: &[&str]) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(7);
    let others = ["a", "k", "s", "t", " ", " ", "0", "-", "\n", "\r", "a b\tc", "é", "\u{212a}", "ſ", "٣", "😀"];
    let mut text = |_| {
        let is_ascii = rng.bool();
        let part = |_| match (rng.choice(words).unwrap(), rng.u32(..9)) {
            (word, 0..3) => word.to_string(),
            (word, 3) => word.to_uppercase(),
            (word, 4) => word.replace('k', "\u{212a}").replacen('s', "ſ", rng.usize(..2)),
            _ => rng.choice(others).unwrap().to_owned(),
        };
        let parts: Vec<_> = (0..12).map(part).filter(|part| part.is_ascii() || !is_ascii).collect();
        // Some are long enough for the pass to take them in several parts.
        "-".repeat(rng.usize(..1500).saturating_sub(1200)) + &parts[..rng.usize(..=parts.len())].concat()
    };
    (0..1500).map(&mut text).collect()
}

#[test]
fn random_searches_agree_with_the_regex_crate() {
    let (words, cases) = include!(concat!(env!("OUT_DIR"), "/regexes.rs"));
    let texts = texts(words);
    assert!(cases.iter().map(|case| case(&texts)).sum::<usize>() > 10_000);
}

#[test]
fn long_literals_are_found_at_every_offset_though_the_pass_skips_places() {
    let cases = [
        case!(["(?i)kiosk", "sasks"], ["(tasks)"], ["asks-"]),
        case!(["(?i)kiosk-", "straße"], ["(taskbar)"], ["k-task"]),
        case!(["(?i)kiosk-task", "a[ak]{20}k$|taskbar"], ["(taskbar)"], ["sk-task", "0123task"]),
    ];
    let texts = texts(&["Kiosk-task", "taskbar", "straße", "0123", "task", "sask", "akakakakakakakakakakak"]);
    assert!(cases.iter().all(|case| case(&texts) > 100));
}

#[derive(Clone)]
enum Log {
    Line { text: String, note: Option<String> },
    Rotate,
}

fragment! {
    saying(field, regex) { pattern: says; predicates: { says = Line[Matches(field, regex)] }; }
}

#[test]
fn text_is_read_in_variants_fragments_closures_labels_and_outputs() {
    matchregex! {
        struct Failures {
            input: Log { Line { text: String, note: Option<String> }, Rotate };
            pattern: first saying!(note, "^again") rotate;
            predicates: {
                first = Line[Matches(text, r"^Failed \w+") && text.split(' ').any(|text| Matches(text, r"^\d+$"))],
                rotate = Rotate && !Matches(first.text, "root"),
            };
            output: struct Failure {
                user: Option<String> = Capture(first.text, r"for (\S+)").map(String::from),
                shown: String = format!("{:?}", Capture(first.text, r"port (\d+)")),
            };
        }
    }
    let line = |text: &str, note: Option<&str>| Log::Line { text: text.into(), note: note.map(Into::into) };
    let story = |user, note| [line(&format!("Failed key for {user} port 22"), None), line("", note), Log::Rotate];
    let events = [story("zoë", Some("again")), story("root", Some("again")), story("guest", None)].concat();
    let found = outputs(Failures::new().map(|failure| (failure.user, failure.shown)), &events);
    assert_eq!(found, [(Some("zoë".to_owned()), "Some(\"22\")".to_owned())]);
}
