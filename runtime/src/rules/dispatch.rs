//! How a compiled set finds the rules that an event can affect, and evaluates a test only once.
//!
//! Each way in which an event can matter to a rule is a bit. An attribute's value rules out the bits that need another
//! value, so an event costs one look-up for each attribute, however many rules test it.

use crate::bits::ones;
use crate::keyed::{Digest, Table, digest, is_same_text};
use std::cell::Cell;
use std::hash::Hasher;
use std::sync::OnceLock;

/// Something about an event, such as an attribute's value, and the bits that it leaves standing.
pub struct Dimension<const WORDS: usize> {
    /// The bits that do not depend on it.
    pub free: [u64; WORDS],
    /// For each of its values, the other bits that it allows.
    pub allowed: &'static [[u64; WORDS]],
}

impl<const WORDS: usize> Dimension<WORDS> {
    /// Whether it could rule out any of the candidates.
    #[inline(always)]
    pub fn matters(&self, candidates: &[u64; WORDS]) -> bool {
        candidates.iter().zip(self.free).fold(0, |bound, (word, free)| bound | word & !free) != 0
    }

    /// Keeps the candidates that one of the values allows.
    #[inline(always)]
    pub fn narrow(&self, candidates: &mut [u64; WORDS], values: impl IntoIterator<Item = usize>) {
        let mut kept = self.free;
        for allowed in values.into_iter().filter_map(|value| self.allowed.get(value)) {
            kept.iter_mut().zip(allowed).for_each(|(word, allowed)| *word |= allowed);
        }
        candidates.iter_mut().zip(kept).for_each(|(word, kept)| *word &= kept);
    }
}

/// Calls `visit` once for each rule that has a bit among the candidates. A rule's bits are neighbours.
#[inline(always)]
pub fn for_each_rule<const WORDS: usize>(candidates: [u64; WORDS], rule_of: &[usize], mut visit: impl FnMut(usize)) {
    let mut last = usize::MAX;
    for rule in ones(candidates).map(|bit| rule_of[bit]) {
        if std::mem::replace(&mut last, rule) != rule {
            visit(rule);
        }
    }
}

/// The texts with which an attribute is compared.
pub struct Words {
    list: &'static [&'static str],
    places: OnceLock<Table<&'static str, Digest>>,
}

impl Words {
    pub const fn new(list: &'static [&'static str]) -> Self {
        Self { list, places: OnceLock::new() }
    }

    /// The text's place in the list.
    #[inline]
    pub fn find(&self, text: &str) -> Option<usize> {
        let places = self.places.get_or_init(|| {
            let mut places = Table::default();
            for &word in self.list {
                places.insert(places.hash(|hasher| hasher.write(word.as_bytes())), word, digest(word.as_bytes()));
            }
            places
        });
        let hash = places.hash(|hasher| hasher.write(text.as_bytes()));
        places.find_entry(hash, |word| is_same_text((word.key, word.value), (text, digest(text.as_bytes()))))
    }
}

/// The results, for one event, of the tests that several rules make.
pub struct Tests<const COUNT: usize>([Cell<Option<bool>>; COUNT]);

impl<const COUNT: usize> Default for Tests<COUNT> {
    #[inline]
    fn default() -> Self {
        Self([const { Cell::new(None) }; COUNT])
    }
}

impl<const COUNT: usize> Tests<COUNT> {
    #[inline]
    pub fn once(&self, id: usize, test: impl FnOnce() -> bool) -> bool {
        let holds = self.0[id].get().unwrap_or_else(test);
        self.0[id].set(Some(holds));
        holds
    }
}
