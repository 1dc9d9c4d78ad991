//! What `Matches`, `Capture` and `contains` run on. The macro fills in the [`Searches`] of each text attribute.
//!
//! One pass over the text looks for the literals without which a search cannot succeed. A regex that passes is tried
//! when it is asked for: on ASCII by the table that the macro built, and else by regex-automata. All take linear time.

mod automaton;
mod grams;
mod marks;
mod prefilter;
mod scan;
mod source;

pub use automaton::Automaton;
pub use scan::Scan;
pub use source::Text;

use prefilter::Prefilter;
use regex_automata::meta;
use std::sync::OnceLock;

/// One thing to look for.
pub enum Search {
    Literal(&'static str),
    /// The pattern, what the pass looks for, further literals that every match contains, and which of the automata has it,
    /// if it fits one.
    Regex(&'static str, Required, &'static [&'static str], Option<usize>),
}

/// Literals of which every match of a regex contains one.
pub enum Required {
    Unknown,
    Exact(&'static [&'static str]),
    /// In either case. ASCII letters alone vary.
    AnyCase(&'static [&'static str]),
}

/// All that is looked for in one attribute.
pub struct Searches {
    list: &'static [Search],
    automata: &'static [Automaton],
    prepared: OnceLock<Prepared>,
}

/// What is built at first use.
struct Prepared {
    prefilter: Prefilter,
    regexes: Box<[OnceLock<meta::Regex>]>,
}

impl Searches {
    pub const fn new(list: &'static [Search], automata: &'static [Automaton]) -> Self {
        Self { list, automata, prepared: OnceLock::new() }
    }

    #[inline]
    fn prepared(&self) -> &Prepared {
        let regexes = || self.list.iter().map(|_| OnceLock::new()).collect();
        self.prepared.get_or_init(|| Prepared { prefilter: Prefilter::new(self.list), regexes: regexes() })
    }

    fn regex(&self, id: usize) -> &meta::Regex {
        self.prepared().regexes[id].get_or_init(|| {
            let (Search::Regex(pattern, ..) | Search::Literal(pattern)) = self.list[id];
            let config = meta::Config::new().nfa_size_limit(None).dfa(false);
            meta::Builder::new().configure(config).build(pattern).expect("the macro has checked the regex and its size")
        })
    }
}
