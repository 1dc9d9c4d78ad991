//! Rules out the searches whose literals a text lacks.

use super::grams::{GRAM, Grams, Literal};
use super::marks::Marks;
use super::{Required, Search};

/// So few literals are found sooner one by one, with the vector instructions of `str::contains`.
const FEW: usize = 3;
/// The Kelvin sign and the long s, which a regex that ignores case takes for `k` and `s`.
const ASCII_LOOKALIKES: [char; 2] = ['\u{212a}', '\u{17f}'];

pub struct Prefilter {
    /// The searches that no literal can rule out, as a bit set.
    unfiltered: Vec<u64>,
    /// The searches that ignore case, as a bit set.
    any_case: Vec<u64>,
    few: Vec<Literal>,
    grams: Option<Grams>,
}

impl Prefilter {
    pub fn new(searches: &[Search]) -> Self {
        let words = vec![0; searches.len().div_ceil(64)];
        let (mut unfiltered, mut any_case, mut literals) = (words.clone(), words, Vec::new());
        for (id, search) in searches.iter().enumerate() {
            let (texts, ignores_case) = match search {
                Search::Literal(text) if text.len() >= GRAM => (std::slice::from_ref(text), false),
                Search::Regex(_, Required::Exact(texts), ..) => (*texts, false),
                Search::Regex(_, Required::AnyCase(texts), ..) => (*texts, true),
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

    #[inline]
    pub fn unfiltered(&self) -> &[u64] {
        &self.unfiltered
    }

    /// Adds to the unfiltered searches those that the text does not rule out.
    pub fn mark(&self, text: &str, marks: &Marks<'_>) {
        let Some(grams) = &self.grams else {
            let found = self.few.iter().filter(|literal| text.contains(literal.text));
            return found.for_each(|literal| marks.found(literal.search, literal.is_whole_search));
        };
        let is_ascii = grams.mark(text.as_bytes(), marks);
        if !is_ascii && !self.any_case.is_empty() && text.contains(ASCII_LOOKALIKES) {
            marks.possible.iter().zip(&self.any_case).for_each(|(word, more)| word.update(|word| word | more));
        }
    }
}
