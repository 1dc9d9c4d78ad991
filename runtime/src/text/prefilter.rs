//! Looks for any number of literals in one pass, at a cost for each byte that does not depend on how many there are.
//!
//! Four bytes of each literal, with their case folded, go into a hashed bit set, and the text's own are looked up there
//! (Wu and Manber, 1994). No look-up waits for another, as the steps of an automaton do.

use super::{Required, Search};
use std::cell::Cell;
use std::collections::HashMap;

/// The bytes that are hashed. The macro requires no shorter literal of a regex.
const GRAM: usize = 4;
/// So few literals are found sooner one by one, with the vector instructions of `str::contains`.
const FEW: usize = 3;
const MAX_STRIDE: usize = 4;
/// Keeps false hits under one in a hundred places, up to the size that stays in the nearest cache.
const BITS_FOR_EACH_GRAM: usize = 512;
const MAX_BITS: usize = 1 << 17;
/// The Kelvin sign and the long s, which a regex that ignores case takes for `k` and `s`.
const ASCII_LOOKALIKES: [char; 2] = ['\u{212a}', '\u{17f}'];

/// Two bit sets of searches.
#[derive(Clone, Copy)]
pub struct Marks<'m> {
    pub possible: &'m [Cell<u64>],
    pub certain: &'m [Cell<u64>],
}

impl Marks<'_> {
    #[inline]
    pub fn is_possible(self, id: usize) -> bool {
        self.possible[id / 64].get() >> (id % 64) & 1 != 0
    }

    #[inline]
    pub fn is_certain(self, id: usize) -> bool {
        self.certain[id / 64].get() >> (id % 64) & 1 != 0
    }

    pub fn settle(self, id: usize, occurs: bool) {
        set(self.possible, id, occurs);
        set(self.certain, id, occurs);
    }

    fn found(self, literal: &Literal) {
        set(self.possible, literal.search, true);
        set(self.certain, literal.search, literal.is_whole_search);
    }
}

fn set(words: &[Cell<u64>], id: usize, value: bool) {
    words[id / 64].update(|word| word & !(1 << (id % 64)) | u64::from(value) << (id % 64));
}

#[derive(Clone, Copy)]
struct Literal {
    text: &'static str,
    search: usize,
    ignores_case: bool,
    is_whole_search: bool,
}

/// A literal, by the gram at one of its offsets.
struct Entry {
    gram: u32,
    offset: usize,
    literal: Literal,
}

pub struct Prefilter {
    /// The searches that no literal can rule out, as a bit set.
    unfiltered: Vec<u64>,
    /// The searches that ignore case, as a bit set.
    any_case: Vec<u64>,
    few: Vec<Literal>,
    grams: Option<Grams>,
}

struct Grams {
    /// The text is looked at in every so many places, and each literal has as many grams in a row.
    stride: usize,
    /// The length is a power of two.
    bits: Box<[u64]>,
    /// Sorted by their word in `bits`.
    entries: Vec<Entry>,
    /// For each word, where its entries begin.
    starts: Vec<u32>,
}

impl Prefilter {
    pub fn new(searches: &[Search]) -> Self {
        let words = vec![0; searches.len().div_ceil(64)];
        let (mut unfiltered, mut any_case, mut literals) = (words.clone(), words, Vec::new());
        for (id, search) in searches.iter().enumerate() {
            let (texts, ignores_case) = match search {
                Search::Literal(text) if text.len() >= GRAM => (std::slice::from_ref(text), false),
                Search::Regex(_, Required::Exact(texts), _) => (*texts, false),
                Search::Regex(_, Required::AnyCase(texts), _) => (*texts, true),
                _ => (&[][..], false),
            };
            unfiltered[id / 64] |= u64::from(texts.is_empty()) << (id % 64);
            any_case[id / 64] |= u64::from(ignores_case) << (id % 64);
            let is_whole_search = matches!(search, Search::Literal(_));
            literals.extend(texts.iter().map(|text| Literal { text, search: id, ignores_case, is_whole_search }));
        }
        if any_case.iter().all(|&word| word == 0) {
            any_case.clear();
        }
        if literals.len() <= FEW && any_case.is_empty() {
            return Self { unfiltered, any_case, few: literals, grams: None };
        }
        Self { unfiltered, any_case, few: Vec::new(), grams: Some(Grams::new(&literals)) }
    }

    pub fn mark(&self, text: &str, marks: Marks<'_>) {
        marks.possible.iter().zip(&self.unfiltered).for_each(|(word, &unfiltered)| word.set(unfiltered));
        if !self.any_case.is_empty() && !text.is_ascii() && text.contains(ASCII_LOOKALIKES) {
            marks.possible.iter().zip(&self.any_case).for_each(|(word, more)| word.update(|word| word | more));
        }
        self.few.iter().filter(|literal| text.contains(literal.text)).for_each(|literal| marks.found(literal));
        match &self.grams {
            None => {}
            Some(grams @ Grams { stride: 1, .. }) => grams.mark::<1>(text.as_bytes(), marks),
            Some(grams @ Grams { stride: 2, .. }) => grams.mark::<2>(text.as_bytes(), marks),
            Some(grams @ Grams { stride: 3, .. }) => grams.mark::<3>(text.as_bytes(), marks),
            Some(grams) => grams.mark::<MAX_STRIDE>(text.as_bytes(), marks),
        }
    }
}

#[inline(always)]
fn gram_at(text: &[u8], at: usize) -> u32 {
    u32::from_le_bytes([text[at], text[at + 1], text[at + 2], text[at + 3]]) | 0x2020_2020
}

/// A gram's word in a bit set whose last word is `last`, and its bit there.
#[inline(always)]
fn place(gram: u32, last: usize) -> (usize, u64) {
    let hash = u64::from(gram).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((hash >> 46) as usize & last, hash >> 58)
}

/// How often to expect a gram in text, roughly.
fn commonness(gram: u32) -> usize {
    let of_byte = |byte: &u8| match byte {
        b' ' | b'e' | b't' | b'a' | b'o' | b'i' | b'n' | b's' | b'r' | b'0'..=b'9' => 2,
        b'j' | b'k' | b'q' | b'v' | b'w' | b'x' | b'y' | b'z' => 0,
        _ => 1,
    };
    gram.to_le_bytes().iter().map(of_byte).sum()
}

impl Grams {
    fn new(literals: &[Literal]) -> Self {
        let places = |literal: &Literal| literal.text.len() + 1 - GRAM;
        let stride = literals.iter().map(places).min().unwrap_or(1).min(MAX_STRIDE);
        let last = (literals.len() * stride * BITS_FOR_EACH_GRAM).next_power_of_two().min(MAX_BITS) / 64 - 1;
        // What many literals have in common, the text is likely to have too.
        let mut uses: HashMap<u32, usize> = HashMap::new();
        for literal in literals {
            (0..places(literal)).for_each(|at| *uses.entry(gram_at(literal.text.as_bytes(), at)).or_default() += 1);
        }
        let mut entries = Vec::new();
        for &literal in literals {
            let gram = |offset| gram_at(literal.text.as_bytes(), offset);
            let cost = |first: &usize| -> usize {
                (*first..first + stride).map(|offset| 4 * uses[&gram(offset)] + commonness(gram(offset))).sum()
            };
            let first = (0..=places(&literal) - stride).min_by_key(cost).unwrap_or(0);
            entries.extend((first..first + stride).map(|offset| Entry { gram: gram(offset), offset, literal }));
        }
        entries.sort_by_key(|entry| place(entry.gram, last).0);
        let mut bits = vec![0; last + 1].into_boxed_slice();
        entries.iter().map(|entry| place(entry.gram, last)).for_each(|(word, bit)| bits[word] |= 1 << bit);
        let start = |word| entries.partition_point(|entry| place(entry.gram, last).0 < word) as u32;
        Self { stride, bits, starts: (0..last + 2).map(start).collect(), entries }
    }

    fn mark<const STRIDE: usize>(&self, text: &[u8], marks: Marks<'_>) {
        let (bits, Some(last)) = (&*self.bits, self.bits.len().checked_sub(1)) else { return };
        let hit = |gram| {
            let (word, bit) = place(gram, last);
            bits[word] >> bit & 1
        };
        let mut at = 0;
        // One branch for four places.
        while let Some(block) = text.get(at..at + 3 * STRIDE + GRAM) {
            let hits = (0..4).fold(0, |hits, index| hits | hit(gram_at(block, index * STRIDE)));
            if hits != 0 {
                let places = (0..4).map(|index| at + index * STRIDE);
                places.filter(|&at| hit(gram_at(text, at)) != 0).for_each(|at| self.compare(text, at, marks));
            }
            at += 4 * STRIDE;
        }
        while at + GRAM <= text.len() {
            if hit(gram_at(text, at)) != 0 {
                self.compare(text, at, marks);
            }
            at += STRIDE;
        }
    }

    #[inline(never)]
    fn compare(&self, text: &[u8], at: usize, marks: Marks<'_>) {
        let gram = gram_at(text, at);
        let (word, _) = place(gram, self.bits.len() - 1);
        let entries = &self.entries[self.starts[word] as usize..self.starts[word + 1] as usize];
        for Entry { offset, literal, .. } in entries.iter().filter(|entry| entry.gram == gram) {
            let wanted = literal.text.as_bytes();
            let found = at.checked_sub(*offset).and_then(|start| text.get(start..start + wanted.len()));
            let is_equal =
                |found: &[u8]| if literal.ignores_case { found.eq_ignore_ascii_case(wanted) } else { found == wanted };
            if !marks.is_possible(literal.search) && found.is_some_and(is_equal) {
                marks.found(literal);
            }
        }
    }
}
