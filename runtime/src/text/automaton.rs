//! A DFA for up to 32 regexes on ASCII text, as the macro prints it.

/// States are numbered from the start, with those that report a match or are dead last.
pub struct Automaton {
    /// Which search each bit of a result stands for.
    pub(super) searches: &'static [usize],
    classes: &'static [u8; 128],
    /// For each class of bytes and then for the end of the text, the next state of each state.
    next: &'static [[u8; 2]],
    ordinary_states: usize,
    /// For each of the other states, the regexes that match there. The dead state has none.
    matches: &'static [u32],
}

impl Automaton {
    pub const fn new(
        searches: &'static [usize],
        classes: &'static [u8; 128],
        next: &'static [u8],
        ordinary_states: usize,
        matches: &'static [u32],
    ) -> Self {
        Self { searches, classes, next: next.as_chunks().0, ordinary_states, matches }
    }

    /// The regexes that occur in the text.
    pub(super) fn run(&self, text: &[u8]) -> u32 {
        let (states, all) = (self.ordinary_states + self.matches.len(), u32::MAX >> (32 - self.searches.len()));
        let (mut state, mut found) = (0, 0);
        for &byte in text {
            // The column does not depend on the state, so each byte waits for one load alone.
            let column = &self.next[usize::from(self.classes[usize::from(byte & 0x7f)]) * states..];
            state = usize::from(u16::from_le_bytes(column[state]));
            if state >= self.ordinary_states {
                let matches = self.matches[state - self.ordinary_states];
                found |= matches;
                if matches == 0 || found == all {
                    return found;
                }
            }
        }
        let last = usize::from(u16::from_le_bytes(self.next[self.next.len() - states + state]));
        found | last.checked_sub(self.ordinary_states).map_or(0, |index| self.matches[index])
    }
}
