//! Finds literals that every match of a regex contains.
//!
//! regex-syntax's own extractor finds only prefixes and suffixes, and spells out each mix of cases.

use regex_syntax::hir::{Class, Hir, HirKind};
use std::cmp::Reverse;

/// What the runtime's prefilter hashes.
pub const MIN_BYTES: usize = 4;
/// A longer literal is no rarer to speak of.
const ENOUGH_BYTES: usize = 12;
const MAX_LITERALS: usize = 64;
const MAX_OTHERS: usize = 2;

/// Texts of which there must be one.
#[derive(Default)]
pub struct Required {
    pub texts: Vec<String>,
    pub ignores_case: bool,
}

impl Required {
    fn text(text: String, ignores_case: bool) -> Self {
        Self { texts: vec![text], ignores_case }
    }

    pub fn shortest(&self) -> usize {
        self.texts.iter().map(String::len).min().unwrap_or(0)
    }

    /// A plain word is in more texts than one with punctuation beside it.
    fn rarity(&self) -> (Option<usize>, Reverse<usize>) {
        let of = |text: &String| {
            text.len().min(ENOUGH_BYTES) + 4 * usize::from(text.contains(|c: char| c.is_ascii_punctuation()))
        };
        (self.texts.iter().map(of).min(), Reverse(self.texts.len()))
    }

    fn or(mut self, other: Self) -> Option<Self> {
        self.texts.extend(other.texts);
        self.ignores_case |= other.ignores_case;
        (self.texts.len() <= MAX_LITERALS).then_some(self)
    }

    fn followed_by(&self, next: &Self) -> Option<Self> {
        let texts = self.texts.iter().flat_map(|text| next.texts.iter().map(move |more| format!("{text}{more}")));
        let ignores_case = self.ignores_case || next.ignores_case;
        (self.texts.len() * next.texts.len() <= MAX_LITERALS).then(|| Self { texts: texts.collect(), ignores_case })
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

/// All the texts that the regex matches, if they are few.
fn spellings(hir: &Hir) -> Option<Required> {
    match hir.kind() {
        HirKind::Empty => Some(Required::text(String::new(), false)),
        HirKind::Literal(literal) => Some(Required::text(std::str::from_utf8(&literal.0).ok()?.into(), false)),
        HirKind::Class(_) => Some(Required::text(letter(hir)?.into(), true)),
        HirKind::Capture(group) => spellings(&group.sub),
        HirKind::Concat(parts) => {
            parts.iter().try_fold(spellings(&Hir::empty())?, |all, it| all.followed_by(&spellings(it)?))
        }
        HirKind::Alternation(choices) => choices.iter().try_fold(Required::default(), |all, it| all.or(spellings(it)?)),
        _ => None,
    }
}

/// The rarest literals of which every match contains one, if they are long enough for the prefilter.
pub fn required(hir: &Hir) -> Option<Required> {
    match hir.kind() {
        HirKind::Literal(_) => spellings(hir).filter(|required| required.shortest() >= MIN_BYTES),
        HirKind::Concat(parts) => in_sequence(parts),
        HirKind::Capture(group) => required(&group.sub),
        HirKind::Repetition(repeat) if repeat.min > 0 => required(&repeat.sub),
        HirKind::Alternation(choices) => choices.iter().try_fold(Required::default(), |all, it| all.or(required(it)?)),
        _ => None,
    }
}

fn in_sequence(parts: &[Hir]) -> Option<Required> {
    let (mut found, mut run): (Vec<_>, Option<Required>) = (parts.iter().filter_map(required).collect(), None);
    for part in parts.iter().map(spellings) {
        match run.as_ref().zip(part.as_ref()).and_then(|(run, part)| run.followed_by(part)) {
            Some(longer) => run = Some(longer),
            None => found.extend(std::mem::replace(&mut run, part)),
        }
    }
    found.into_iter().chain(run).filter(|required| required.shortest() >= MIN_BYTES).max_by_key(Required::rarity)
}

/// The longest literals that every match contains just as they are, and that the `required` ones do not.
pub fn others(hir: &Hir, required: Option<&Required>) -> Vec<String> {
    fn gather(hir: &Hir, found: &mut Vec<String>) {
        match hir.kind() {
            HirKind::Literal(literal) => found.extend(std::str::from_utf8(&literal.0).map(String::from)),
            HirKind::Concat(parts) => parts.iter().for_each(|part| gather(part, found)),
            HirKind::Capture(group) => gather(&group.sub, found),
            HirKind::Repetition(repeat) if repeat.min > 0 => gather(&repeat.sub, found),
            _ => {}
        }
    }
    let mut found = Vec::new();
    gather(hir, &mut found);
    found.retain(|text| required.is_none_or(|required| !required.texts.iter().all(|known| known.contains(text))));
    found.sort_by_key(|text| Reverse(text.len()));
    // An anchored regex gives up sooner than a search of the whole text.
    found.truncate(if hir.properties().look_set_prefix().contains_anchor_haystack() { 0 } else { MAX_OTHERS });
    found
}
