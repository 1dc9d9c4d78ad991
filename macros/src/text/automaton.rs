//! Has regex-automata determinise regexes for ASCII text, and copies the result into a table.
//!
//! With all of Unicode, one `\w` takes hundreds of states, and a macro is not optimised. Other text is left to a lazy DFA.

use regex_automata::MatchKind;
use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::{primitives::StateID, start};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition};
use std::collections::{HashMap, HashSet};

/// A state's matches are the bits of a `u32`.
pub const MAX_REGEXES: usize = 32;
const MAX_DFA_BYTES: usize = 128 << 10;

/// The fields of the runtime's `Automaton`.
pub struct Table {
    pub searches: Vec<usize>,
    pub classes: Vec<u8>,
    pub next: Vec<u8>,
    pub ordinary_states: usize,
    pub matches: Vec<u32>,
}

/// A regex that matches the same ASCII texts.
fn for_ascii(hir: &Hir) -> Hir {
    match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let mut ascii = ClassUnicode::new([ClassUnicodeRange::new('\0', '\x7f')]);
            ascii.intersect(class);
            Hir::class(Class::Unicode(ascii))
        }
        HirKind::Look(look) => Hir::look(match look {
            Look::WordUnicode => Look::WordAscii,
            Look::WordUnicodeNegate => Look::WordAsciiNegate,
            Look::WordStartUnicode => Look::WordStartAscii,
            Look::WordEndUnicode => Look::WordEndAscii,
            Look::WordStartHalfUnicode => Look::WordStartHalfAscii,
            Look::WordEndHalfUnicode => Look::WordEndHalfAscii,
            other => *other,
        }),
        HirKind::Repetition(repeat) => Hir::repetition(Repetition { sub: for_ascii(&repeat.sub).into(), ..*repeat }),
        HirKind::Capture(group) => for_ascii(&group.sub),
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(for_ascii).collect()),
        HirKind::Alternation(choices) => Hir::alternation(choices.iter().map(for_ascii).collect()),
        _ => hir.clone(),
    }
}

/// One table if the regexes fit it, and else several. A regex that is too large on its own is in none.
pub fn build(regexes: &[(usize, &Hir)]) -> Vec<Table> {
    match table(regexes) {
        None if regexes.len() > 1 => regexes.chunks(regexes.len().div_ceil(2)).flat_map(build).collect(),
        table => table.into_iter().collect(),
    }
}

fn determinise(regexes: &[(usize, &Hir)]) -> Option<dense::DFA<Vec<u32>>> {
    let regexes: Vec<_> = regexes.iter().map(|(_, hir)| for_ascii(hir)).collect();
    let config = thompson::Config::new().which_captures(WhichCaptures::None).nfa_size_limit(Some(MAX_DFA_BYTES));
    let nfa = thompson::Compiler::new().configure(config).build_many_from_hir(&regexes).ok()?;
    let config = dense::Config::new().match_kind(MatchKind::All).start_kind(StartKind::Unanchored).accelerate(false);
    let config = config.dfa_size_limit(Some(MAX_DFA_BYTES)).determinize_size_limit(Some(2 * MAX_DFA_BYTES));
    dense::Builder::new().configure(config).build_from_nfa(&nfa).ok()
}

fn table(regexes: &[(usize, &Hir)]) -> Option<Table> {
    let dfa = determinise(regexes)?;
    let classes: Vec<u8> = (0..128).map(|byte| dfa.byte_classes().get(byte)).collect();
    // A byte of each class, and then the end of the text.
    let first_of_class = |&byte: &u8| byte == 0 || classes[usize::from(byte)] != classes[usize::from(byte) - 1];
    let columns: Vec<Option<u8>> = (0..128).filter(first_of_class).map(Some).chain([None]).collect();
    let step = |state, byte: Option<u8>| byte.map_or_else(|| dfa.next_eoi_state(state), |it| dfa.next_state(state, it));
    let start = dfa.start_state(&start::Config::new()).ok()?;
    let (mut states, mut seen, mut done) = (vec![start], HashSet::from([start]), 0);
    while let Some(&state) = states.get(done) {
        states.extend(columns.iter().map(|&byte| step(state, byte)).filter(|&next| seen.insert(next)));
        done += 1;
    }
    // A match shows one byte late, so the start is never one. If it is dead, it is the only state.
    let is_special = |state: &StateID| dfa.is_match_state(*state) || dfa.is_dead_state(*state);
    states.sort_by_key(is_special);
    let numbers: HashMap<StateID, u16> = states.iter().copied().zip(0..u16::try_from(states.len()).ok()?).collect();
    let cells = columns.iter().flat_map(|&byte| states.iter().map(move |&state| step(state, byte)));
    let matches_of = |&state: &StateID| {
        let count = if dfa.is_match_state(state) { dfa.match_len(state) } else { 0 };
        (0..count).fold(0, |bits, index| bits | 1 << dfa.match_pattern(state, index).as_usize())
    };
    let ordinary_states = states.partition_point(|state| !is_special(state));
    Some(Table {
        searches: regexes.iter().map(|(id, _)| *id).collect(),
        next: cells.flat_map(|state| numbers[&state].to_le_bytes()).collect(),
        matches: states[ordinary_states..].iter().map(matches_of).collect(),
        classes,
        ordinary_states,
    })
}
