//! Looks for any number of literals in one pass, at a cost for each byte that hardly depends on how many there are.
//!
//! Four bytes of each literal, with their case folded, go into a hashed table, and the text's own are looked up there
//! (Wu and Manber, 1994). No look-up waits for another, as the steps of an automaton do.

use super::marks::Marks;
use crate::bits::ones;
use std::collections::HashMap;

/// The bytes that are hashed. The macro requires no shorter literal of a regex.
pub const GRAM: usize = 4;
const MAX_STRIDE: usize = 4;
/// A stride needs more grams of each literal, and so commoner ones. Past this many, false hits cost more than it saves.
const STRIDED_GRAMS: usize = 400;
/// Enough to keep false hits rare, in a table that stays in the nearest cache.
const HASH_BITS: u32 = 15;
/// So many neighbouring hashes share a list of entries.
const BUCKET: usize = 16;
/// So many places are looked at with no branch between them.
const BLOCK: usize = 8;
/// So many bytes of a literal are compared at once.
const HEAD: usize = 16;

#[derive(Clone, Copy)]
pub struct Literal {
    pub text: &'static str,
    pub search: usize,
    pub ignores_case: bool,
    pub is_whole_search: bool,
}

/// A literal, by the gram at one of its offsets.
struct Entry {
    /// Its first bytes, and the bits of them that a text must agree in.
    head: [u128; 2],
    offset: usize,
    literal: Literal,
}

pub struct Grams {
    /// The text is looked at in every so many places, and each literal has as many grams in a row.
    stride: usize,
    /// For each hash, whether an entry has it.
    is_used: Box<[bool; 1 << HASH_BITS]>,
    /// Sorted by hash.
    entries: Vec<Entry>,
    /// For each bucket, where its entries begin.
    starts: Vec<u32>,
}

#[inline(always)]
fn gram_at(text: &[u8], at: usize) -> u32 {
    text[at..].first_chunk().map_or(0, |&gram| u32::from_le_bytes(gram)) | 0x2020_2020
}

#[inline(always)]
fn hash(gram: u32) -> usize {
    (gram.wrapping_mul(0x9E37_79B1) >> (u32::BITS - HASH_BITS)) as usize
}

/// The bytes from `at` on, or zeros where the text has ended.
#[inline(always)]
fn head_at(text: &[u8], at: usize) -> u128 {
    let from = at.min(text.len().saturating_sub(HEAD));
    let padded = || text.iter().rev().fold(0, |head, &byte| head << 8 | u128::from(byte));
    text[from..].first_chunk().map_or_else(padded, |&head| u128::from_le_bytes(head)) >> (8 * (at - from))
}

/// How often to expect a gram in text, roughly.
fn commonness(gram: u32) -> usize {
    let of_byte = |byte: &u8| match byte {
        b'j' | b'k' | b'q' | b'v' | b'w' | b'x' | b'y' | b'z' | b'.' | b'/' => 1,
        b' ' | b'a'..=b'z' | b'0'..=b'9' => 2,
        _ => 0,
    };
    // Any text with the word has a gram that lies within it.
    let is_in_word = gram.to_le_bytes().iter().all(u8::is_ascii_alphanumeric);
    gram.to_le_bytes().iter().map(of_byte).sum::<usize>() + 8 * usize::from(is_in_word)
}

impl Entry {
    fn new(literal: Literal, offset: usize) -> Self {
        let bits = |byte: &u8| if literal.ignores_case && byte.is_ascii_alphabetic() { !0x20 } else { u8::MAX };
        let mask = head_at(&literal.text.as_bytes().iter().map(bits).collect::<Vec<_>>(), 0);
        Self { head: [head_at(literal.text.as_bytes(), 0) & mask, mask], offset, literal }
    }

    fn hash(&self) -> usize {
        hash(gram_at(self.literal.text.as_bytes(), self.offset))
    }
}

impl Grams {
    pub fn new(literals: &[Literal]) -> Self {
        let places = |literal: &Literal| literal.text.len() + 1 - GRAM;
        let widest = (STRIDED_GRAMS / literals.len()).clamp(1, MAX_STRIDE);
        let stride = literals.iter().map(places).fold(widest, usize::min);
        // What many literals have in common, the text is likely to have too.
        let mut uses: HashMap<u32, usize> = HashMap::new();
        for literal in literals {
            (0..places(literal)).for_each(|at| *uses.entry(gram_at(literal.text.as_bytes(), at)).or_default() += 1);
        }
        let mut entries = Vec::new();
        for &literal in literals {
            let gram = |offset| gram_at(literal.text.as_bytes(), offset);
            let cost = |first: &usize| -> usize {
                (*first..first + stride).map(|offset| 2 * uses[&gram(offset)] + commonness(gram(offset))).sum()
            };
            let first = (0..=places(&literal) - stride).min_by_key(cost).unwrap_or(0);
            entries.extend((first..first + stride).map(|offset| Entry::new(literal, offset)));
        }
        entries.sort_by_key(Entry::hash);
        let mut is_used = Box::new([false; _]);
        entries.iter().for_each(|entry| is_used[entry.hash()] = true);
        let start = |bucket| entries.partition_point(|entry| entry.hash() < bucket * BUCKET) as u32;
        Self { stride, starts: (0..=is_used.len() / BUCKET).map(start).collect(), is_used, entries }
    }

    /// Marks the literals that the text has. Returns whether it is ASCII, which the same pass tells.
    pub fn mark(&self, text: &[u8], marks: &Marks<'_>) -> bool {
        match self.stride {
            1 => self.pass::<1>(text, marks),
            2 => self.pass::<2>(text, marks),
            3 => self.pass::<3>(text, marks),
            _ => self.pass::<MAX_STRIDE>(text, marks),
        }
    }

    /// A bit for each of the places from `at` on, if the text has them all. `seen` gains the bits of their bytes.
    #[inline(always)]
    fn hits<const STRIDE: usize>(&self, text: &[u8], at: usize, seen: &mut u32) -> Option<u64> {
        let (block, mut hits) = (text.get(at..)?.get(..(BLOCK - 1) * STRIDE + GRAM)?, 0);
        for place in 1..BLOCK + 1 {
            let gram = gram_at(block, (BLOCK - place) * STRIDE);
            hits = 2 * hits + u64::from(self.is_used[hash(gram)]);
            if place == BLOCK || (place - 1) % (GRAM / STRIDE) == 0 {
                *seen |= gram;
            }
        }
        Some(hits)
    }

    fn pass<const STRIDE: usize>(&self, text: &[u8], marks: &Marks<'_>) -> bool {
        let Some(last_block) = text.len().checked_sub((BLOCK - 1) * STRIDE + GRAM) else {
            let places = (0..(text.len() + 1).saturating_sub(GRAM)).step_by(STRIDE);
            places.filter(|&at| self.is_used[hash(gram_at(text, at))]).for_each(|at| self.compare(text, at, marks));
            return text.is_ascii();
        };
        // The last block overlaps the one before it. It has the last bits of the first word, so that one loop serves both.
        let (mut seen, mut first) = (0, 0);
        let mut hits = self.hits::<STRIDE>(text, last_block, &mut seen).unwrap_or(0) << (64 - BLOCK);
        loop {
            let mut place = 0;
            while place < 64 - BLOCK
                && let Some(block) = self.hits::<STRIDE>(text, first + place * STRIDE, &mut seen)
            {
                (hits, place) = (hits | block << place, place + BLOCK);
            }
            for place in ones([hits]) {
                let at =
                    place.checked_sub(64 - BLOCK).map_or(first + place * STRIDE, |place| last_block + place * STRIDE);
                self.compare(text, at, marks);
            }
            (first, hits) = (first + (64 - BLOCK) * STRIDE, 0);
            if first >= last_block {
                return seen & 0x8080_8080 == 0;
            }
        }
    }

    #[inline(always)]
    fn compare(&self, text: &[u8], at: usize, marks: &Marks<'_>) {
        let bucket = hash(gram_at(text, at)) / BUCKET;
        for Entry { head: [head, mask], offset, literal } in
            &self.entries[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
        {
            let (start, wanted) = (at.saturating_sub(*offset), literal.text.as_bytes());
            if head_at(text, start) & mask == *head
                && let Some(found) = text.get(start..start + wanted.len())
                && (wanted.len() <= HEAD
                    || found == wanted
                    || literal.ignores_case && found.eq_ignore_ascii_case(wanted))
            {
                marks.found(literal.search, literal.is_whole_search);
            }
        }
    }
}
