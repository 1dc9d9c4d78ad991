//! Finds literals of which every match of a regex contains one.
//!
//! regex-syntax's own extractor finds only prefixes and suffixes, and spells out each mix of cases.

use regex_syntax::hir::{Class, Hir, HirKind};

/// What the runtime's prefilter hashes.
pub const MIN_BYTES: usize = 4;
/// A longer literal is no rarer to speak of.
const ENOUGH_BYTES: usize = 12;
const MAX_LITERALS: usize = 64;

#[derive(Default)]
pub struct Required {
    pub texts: Vec<String>,
    pub ignores_case: bool,
}

impl Required {
    pub fn shortest(&self) -> usize {
        self.texts.iter().map(String::len).min().unwrap_or(0)
    }
}

/// The ASCII letter, if the regex is that letter in either case.
fn letter(hir: &Hir) -> Option<char> {
    let ranges: Vec<(char, char)> = match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => class.iter().map(|range| (range.start(), range.end())).collect(),
        HirKind::Class(Class::Bytes(class)) => class.iter().map(|it| (it.start().into(), it.end().into())).collect(),
        _ => return None,
    };
    let lower = Some(ranges.first()?.0).filter(char::is_ascii_alphabetic)?.to_ascii_lowercase();
    // The runtime knows of these two.
    let is_form =
        |form: char| form.to_ascii_lowercase() == lower || matches!((lower, form), ('k', '\u{212a}') | ('s', 'ſ'));
    ranges.iter().all(|&(start, end)| start == end && is_form(start)).then_some(lower)
}

pub fn required(hir: &Hir) -> Option<Required> {
    match hir.kind() {
        HirKind::Literal(_) => in_sequence(std::slice::from_ref(hir)),
        HirKind::Concat(parts) => in_sequence(parts),
        HirKind::Capture(group) => required(&group.sub),
        HirKind::Repetition(repeat) if repeat.min > 0 => required(&repeat.sub),
        HirKind::Alternation(choices) => choices.iter().try_fold(Required::default(), |mut all, choice| {
            let Required { texts, ignores_case } = required(choice)?;
            all.texts.extend(texts);
            all.ignores_case |= ignores_case;
            (all.texts.len() <= MAX_LITERALS).then_some(all)
        }),
        _ => None,
    }
}

fn in_sequence(parts: &[Hir]) -> Option<Required> {
    let (mut found, mut text, mut ignores_case) = (Vec::new(), String::new(), false);
    for part in parts {
        if let HirKind::Literal(literal) = part.kind() {
            text.push_str(std::str::from_utf8(&literal.0).ok()?);
        } else if let Some(letter) = letter(part) {
            text.push(letter);
            ignores_case = true;
        } else {
            found.push(Required { texts: vec![std::mem::take(&mut text)], ignores_case });
            found.extend(required(part));
            ignores_case = false;
        }
    }
    found.push(Required { texts: vec![text], ignores_case });
    found.retain(|required| required.shortest() >= MIN_BYTES);
    found
        .into_iter()
        .max_by_key(|required| (required.shortest().min(ENOUGH_BYTES), MAX_LITERALS - required.texts.len()))
}
