//! A checked matcher in, the cheapest plan that gives its results out, with the reason.

mod bookkeeping;
mod conditions;
mod determinise;
mod exclusion;
mod growth;
mod lanes;
mod outcome;
mod storage;

pub use bookkeeping::{Carries, Places, Times};
pub use conditions::{ANY_EVENT, Needs, Test, TestId, Tests, bit_of};
pub use determinise::Table;
pub use growth::Growth;
pub use lanes::Layout;
pub use storage::{Access, Column, ColumnId, Cover, Folder, Keeps, Source, Storage, can_overflow, kind_of};

use crate::automaton::{Edge, Takes};
use crate::check::{Cost, Matcher, Policy};
use crate::syntax::Arrow;
use exclusion::Logic;
use std::collections::{BTreeMap, HashMap};

pub struct Plan {
    pub strategy: Strategy,
    /// Completes "because …".
    pub reason: String,
    pub growth: Growth,
    pub storage: Storage,
    pub tests: Tests,
    /// For each atom.
    pub needs: Vec<Needs>,
    pub times: Times,
    pub places: Places,
    pub carries: Carries,
    /// For each column that a predicate reads, the column that tells whether two runs agree in it.
    pub witnesses: BTreeMap<ColumnId, ColumnId>,
    /// For each step, the bits of the columns that a predicate may still read.
    pub visible: Vec<u64>,
    pub is_ambiguous: bool,
    pub fan_out: usize,
}

pub enum Strategy {
    Automaton(Table),
    Lanes(Layout),
    List,
}

/// What the plans need to know to say whether they apply.
pub struct Analysis<'a> {
    matcher: &'a Matcher<'a>,
    storage: &'a Storage,
    tests: &'a Tests,
    needs: &'a [Needs],
    logic: Logic<'a>,
}

impl Analysis<'_> {
    fn columns_of(&self, test: TestId) -> Vec<ColumnId> {
        self.tests.list[test].condition.atoms().flat_map(|atom| self.needs[atom].columns.clone()).collect()
    }

    fn cost_of(&self, test: TestId) -> Cost {
        self.tests.list[test].condition.atoms().map(|atom| self.needs[atom].cost).max().unwrap_or(Cost::Harmless)
    }

    fn match_ends_all(&self) -> bool {
        matches!(self.matcher.policy, Policy::SkipPastLast | Policy::SkipUntil { .. })
    }

    /// Whether one event can fit two of some step's edges that `counts`.
    fn can_take_twice(&self, counts: impl Fn(&Edge) -> bool) -> bool {
        let mut known = HashMap::new();
        self.matcher.automaton.steps.iter().any(|step| {
            let edges = step.edges.iter().filter(|edge| counts(edge));
            let tests: Vec<_> = edges.filter_map(|edge| self.tests.of_edge(self.matcher, edge)).collect();
            let mut pairs = tests
                .iter()
                .enumerate()
                .flat_map(|(index, one)| tests[..index].iter().map(move |other| (*one, *other)));
            pairs.any(|(one, other)| !*known.entry((one, other)).or_insert_with(|| self.logic.excludes(one, other)))
        })
    }

    fn strategy(&self) -> (Strategy, String) {
        let reads_recent = self.storage.accesses.iter().any(|access| matches!(access, Access::Recent));
        if let Some(layout) = lanes::lay_out_greedy(self).filter(|_| !reads_recent) {
            return (
                Strategy::Lanes(layout),
                "a run is a match at every step, so no other can begin while it lasts".to_owned(),
            );
        }
        let no_table = match determinise::determinise(self) {
            Ok(table) => {
                return (
                    Strategy::Automaton(table),
                    "no predicate depends on the run, and the runs are few".to_owned(),
                );
            }
            Err(reason) => reason,
        };
        match if reads_recent {
            Err("predicates must not see the matches of their own event")
        } else {
            lanes::lay_out(self)
        } {
            Ok(layout) => {
                (Strategy::Lanes(layout), format!("{no_table}, but each start needs only one set of aggregates"))
            }
            Err(no_lanes) => (Strategy::List, format!("{no_table}, and {no_lanes}")),
        }
    }
}

pub fn choose(matcher: &Matcher<'_>) -> syn::Result<Plan> {
    let automaton = &matcher.automaton;
    let mut storage = Storage::new(matcher)?;
    let tests = Tests::new(matcher);
    let needs: Vec<_> = matcher.atoms.iter().map(|atom| Needs::of(atom, matcher, &storage)).collect();
    let carries = bookkeeping::carries(matcher);
    let times = bookkeeping::times(matcher, &mut storage, carries);

    let logic = Logic::new(matcher, &storage, &tests.list);
    let analysis = Analysis { matcher, storage: &storage, tests: &tests, needs: &needs, logic };
    let (strategy, reason) = analysis.strategy();
    let growth = if matches!(strategy, Strategy::Automaton(_)) { Growth::Constant } else { growth::growth(&analysis) };
    let takes_twice = analysis.can_take_twice(|_| true);
    let columns_of: Vec<_> = (0..tests.list.len()).map(|test| analysis.columns_of(test)).collect();
    let read_at = |step| {
        tests
            .asked_at(matcher, step, u32::MAX)
            .iter()
            .flat_map(|&test| &columns_of[test])
            .fold(0, |bits, &column| bits | bit_of(column))
    };
    let visible = bookkeeping::visible(matcher, read_at);

    // A silence takes no event, so the run that it makes has the events of any other that its step leaves behind.
    let count = |step: &crate::automaton::Step, counts: &dyn Fn(&Edge) -> bool| {
        step.edges.iter().filter(|edge| counts(edge)).count()
    };
    let (is_silence, waits_on) =
        (|edge: &Edge| edge.takes == Takes::Nothing, |edge: &Edge| automaton.arrow(edge) == Arrow::Any);
    let silence_forks = automaton
        .steps
        .iter()
        .any(|step| count(step, &is_silence) > 0 && count(step, &is_silence) + count(step, &waits_on) > 1);
    let is_ambiguous = takes_twice || silence_forks;
    let takers = if is_ambiguous { automaton.steps.iter().map(|step| step.edges.len()).max().unwrap_or(1) } else { 1 };
    let fan_out = takers
        + usize::from(automaton.later_edges().any(|(_, edge)| waits_on(edge)) || matcher.syntax.greedy.is_some());

    let tells_runs_apart =
        matches!(strategy, Strategy::List) || automaton.has_silence() && matcher.policy == Policy::SkipPastLast;
    let places =
        if tells_runs_apart { bookkeeping::places(matcher, &mut storage, is_ambiguous) } else { Places::default() };
    let merges = match strategy {
        Strategy::Automaton(_) => false,
        Strategy::Lanes(_) => matches!(matcher.policy, Policy::SkipPastLast | Policy::SkipUntil { .. }),
        Strategy::List => is_ambiguous || matcher.policy != Policy::NoSkip,
    };
    let compared = columns_of.iter().flatten().filter(|_| merges);
    let witnesses = compared.map(|&column| (column, bookkeeping::witness(matcher, &mut storage, column))).collect();
    Ok(Plan {
        strategy,
        reason,
        growth,
        storage,
        tests,
        needs,
        times,
        places,
        carries,
        witnesses,
        visible,
        is_ambiguous,
        fan_out,
    })
}
