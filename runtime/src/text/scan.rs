//! What is known so far of one text.

use super::marks::Marks;
use super::{Search, Searches, Text};
use crate::bits::ones;
use regex_automata::Input;
use std::cell::Cell;

/// The results for one attribute of one event, each worked out when it is first asked for. Every call must give the same
/// text. `WORDS` has a bit for each search.
pub struct Scan<const WORDS: usize> {
    searches: &'static Searches,
    is_filtered: Cell<bool>,
    possible: [Cell<u64>; WORDS],
    certain: [Cell<u64>; WORDS],
}

impl<const WORDS: usize> Scan<WORDS> {
    #[inline]
    pub const fn new(searches: &'static Searches) -> Self {
        let (possible, certain) = ([const { Cell::new(0) }; WORDS], [const { Cell::new(0) }; WORDS]);
        Self { searches, is_filtered: Cell::new(false), possible, certain }
    }

    #[inline]
    fn marks(&self, text: &str) -> Marks<'_> {
        let marks = Marks { possible: &self.possible, certain: &self.certain };
        if !self.is_filtered.replace(true) {
            let prefilter = &self.searches.prepared().prefilter;
            (0..WORDS).for_each(|word| self.possible[word].set(prefilter.unfiltered()[word]));
            prefilter.mark(text, &marks);
        }
        marks
    }

    /// Whether the search succeeds.
    #[inline]
    pub fn has<'t>(&self, id: usize, text: impl Text<'t>) -> bool {
        text.text().is_some_and(|text| self.occurs(id, text))
    }

    fn occurs(&self, id: usize, text: &str) -> bool {
        let marks = self.marks(text);
        if marks.is_possible(id) && !marks.is_certain(id) {
            decide(self.searches, id, text, marks);
        }
        marks.is_certain(id)
    }

    /// The first group of the regex's first match.
    #[inline]
    pub fn capture<'t>(&self, id: usize, text: impl Text<'t>) -> Option<&'t str> {
        first_group(self.searches, id, text.text().filter(|text| self.marks(text).is_possible(id))?)
    }

    /// The searches that may succeed, as a bit set.
    #[inline]
    pub fn possible<'t>(&self, text: impl Text<'t>) -> [u64; WORDS] {
        if let Some(text) = text.text() {
            let (marks, unfiltered) = (self.marks(text), self.searches.prepared().prefilter.unfiltered());
            // To rule out a near miss here costs less than to call its rule.
            for id in ones::<WORDS>(std::array::from_fn(|word| self.possible[word].get() & !unfiltered[word])) {
                if lacks_literal(&self.searches.list[id], text) {
                    marks.settle(id, false);
                }
            }
        }
        self.possible.each_ref().map(Cell::get)
    }
}

fn lacks_literal(search: &Search, text: &str) -> bool {
    matches!(search, Search::Regex(_, _, others, _) if !others.iter().all(|other| text.contains(other)))
}

fn decide(searches: &Searches, id: usize, text: &str, marks: Marks<'_>) {
    match searches.list[id] {
        Search::Literal(literal) => marks.settle(id, text.contains(literal)),
        ref search if lacks_literal(search, text) => marks.settle(id, false),
        Search::Regex(.., Some(automaton)) if text.is_ascii() => {
            let automaton = &searches.automata[automaton];
            let found = automaton.run(text.as_bytes());
            automaton.searches.iter().enumerate().for_each(|(bit, &id)| marks.settle(id, found >> bit & 1 != 0));
        }
        Search::Regex(..) => marks.settle(id, searches.regex(id).is_match(text)),
    }
}

fn first_group<'t>(searches: &Searches, id: usize, text: &'t str) -> Option<&'t str> {
    if lacks_literal(&searches.list[id], text) {
        return None;
    }
    let mut slots = [None; 4];
    searches.regex(id).search_slots(&Input::new(text), &mut slots)?;
    text.get(slots[2]?.get()..slots[3]?.get())
}
