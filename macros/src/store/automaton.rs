//! The machine, determinised: a subset construction whose states are whole lists of runs, oldest first, each with the
//! register that holds its aggregates (Laurikari, 2000). Runs do not fork here, so registers are never copied.

use crate::automaton::{ORIGIN, StepId};
use crate::check::{Cost, Matcher};
use crate::machine::{Discard, Forks, Label, Machine, NO_LABEL, Open, TestId};
use crate::syntax::Start;
use std::collections::HashMap;

const MAX_STATES: usize = 256;
const MAX_CELLS: usize = 1 << 12;
const MAX_CLASS_BITS: usize = 8;
/// Every register is updated for every event, so with more than this, lanes are faster.
const MAX_REGISTERS: usize = 4;
/// Where runs store nothing, only the number of states counts.
const MAX_BARE_RUNS: usize = 32;
const NONE: u8 = u8::MAX;

pub struct Automaton {
    /// The test behind each bit of a class.
    pub tests: Vec<TestId>,
    /// Whether a further bit says that a run may start.
    pub has_gate: bool,
    pub registers: usize,
    pub states: Vec<Vec<Place>>,
    /// For each state and class, the fields of the runtime's `Transition`.
    pub transitions: Vec<u8>,
    /// Whether no run outlives an event that it does not take.
    pub all_take: bool,
    /// The bits of the tests that each state's runs ask for.
    pub asked: Vec<u8>,
}

/// One run of a state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub step: StepId,
    pub open: Open,
    pub register: u8,
    /// If it is a match that is being held: how many of the state's runs its report would discard.
    pub fenced: u8,
}

/// A run after an event.
#[derive(Clone, Copy)]
struct Successor {
    place: Place,
    /// Its index before the event. That of a new run is the old length.
    age: u8,
    label: Label,
}

struct Transition {
    next: usize,
    /// The register of the run that starts, and of the match; `None` inside for one that has none.
    start: Option<Option<u8>>,
    matched: Option<(Option<u8>, Label)>,
    labels: Vec<(u8, Label)>,
}

struct Builder<'b> {
    matcher: &'b Matcher<'b>,
    machine: &'b Machine,
    tests: Vec<TestId>,
    has_registers: bool,
    states: Vec<Vec<Place>>,
    ids: HashMap<Vec<Place>, usize>,
}

/// The automaton, or why there is none. `reads_run` says whether some test depends on the run.
pub fn determinise(matcher: &Matcher<'_>, machine: &Machine, reads_run: bool) -> Result<Automaton, &'static str> {
    const TOO_LARGE: &str = "an automaton over all its runs would be too large";
    let (tests, syntax): (Vec<_>, _) = (machine.asked().into_iter().collect(), matcher.syntax);
    let has_gate = syntax.start == Start::Once || matches!(matcher.policy, crate::check::Policy::SkipUntil { .. });
    let bits = tests.len() + usize::from(has_gate);
    let forbids = matcher.automaton.passages.iter().any(|passage| !passage.unless.is_empty());
    let is_conditional = forbids || machine.tests.halt().is_some() || syntax.start == Start::WhenIdle;
    if machine.forks != Forks::Never {
        return Err("its runs fork");
    } else if machine.has_silence() || machine.spans.within.is_some() {
        return Err("each run has a deadline of its own");
    } else if matches!(machine.discard, Discard::Before { labelled: true, .. }) {
        return Err("what a match discards depends on the other runs");
    } else if is_conditional && tests.iter().any(|&test| machine.cost_of(test) != Cost::Harmless) {
        return Err("a predicate that could panic must wait for the answer of another");
    } else if bits > MAX_CLASS_BITS {
        return Err(TOO_LARGE);
    }
    let has_registers = !machine.storage.columns.is_empty() || syntax.each_row.is_some() || super::reads_label(matcher);
    let (most_runs, too_many) = match (reads_run, has_registers) {
        (true, _) => (1, "a predicate depends on the run"),
        (false, true) => (MAX_REGISTERS, "it can have many runs at once"),
        (false, false) => (MAX_BARE_RUNS, "it can have many runs at once"),
    };
    let possible = machine.logic.possible_sets(&tests);
    let gate = usize::from(has_gate) << tests.len();
    let mut builder = Builder { matcher, machine, tests, has_registers, states: Vec::new(), ids: HashMap::new() };
    builder.intern(Vec::new());
    let (mut rows, mut asked) = (Vec::new(), Vec::new());
    while let Some(state) = builder.states.get(rows.len()).cloned() {
        if state.len() > most_runs {
            return Err(too_many);
        } else if builder.states.len() > MAX_STATES.min(MAX_CELLS >> bits) {
            return Err(TOO_LARGE);
        }
        let of_runs = state.iter().fold(0, |bits, place| bits | builder.bits_asked(place.step, place.open));
        // What nothing asks for need not be evaluated, so it must not matter.
        let of_starts = builder.bits_asked(ORIGIN, 1);
        let relevant = move |class: usize| class & (of_runs | gate | if class & gate == gate { of_starts } else { 0 });
        let mut row = HashMap::new();
        for class in possible.iter().flat_map(|&set| [set, set | gate]).map(relevant) {
            if let std::collections::hash_map::Entry::Vacant(cell) = row.entry(class) {
                let transition = builder.transition(&state, class, class & gate == gate);
                cell.insert(transition.ok_or("one event can complete several matches")?);
            }
        }
        asked.push(of_runs as u8);
        rows.push((row, relevant));
    }

    let registers = 1 + builder.states.iter().flatten().map(|place| usize::from(place.register)).max().unwrap_or(0);
    let mut transitions = Vec::new();
    for (row, relevant) in &rows {
        for class in 0..1 << bits {
            let end = transitions.len() + 8;
            transitions
                .extend(row.get(&relevant(class)).map(|transition| transition.encoded(registers)).unwrap_or_default());
            transitions.resize(end, 0);
        }
    }
    let all_take = rows.iter().flat_map(|(row, _)| row.values()).all(|transition| {
        let takes = |place: &Place| {
            transition.labels.iter().any(|&(register, label)| register == place.register && label != NO_LABEL)
        };
        builder.states[transition.next].iter().all(takes)
    });
    Ok(Automaton { tests: builder.tests, all_take, has_gate, registers, states: builder.states, transitions, asked })
}

impl Transition {
    fn encoded(&self, registers: usize) -> Vec<u8> {
        let register = |register: Option<u8>| register.unwrap_or(registers as u8);
        let (matched, label) = self.matched.map_or((NONE, NO_LABEL), |(matched, label)| (register(matched), label));
        let mut bytes = vec![self.next as u8, self.start.map_or(NONE, register), matched, label];
        bytes.resize(4 + registers, NO_LABEL);
        self.labels.iter().for_each(|&(register, label)| bytes[4 + usize::from(register)] = label);
        bytes
    }
}

impl Builder<'_> {
    fn bits_asked(&self, step: StepId, open: Open) -> usize {
        let reaction = self.machine.reaction(step);
        let is_closed = |test: &TestId| {
            let mut questions = reaction.questions.iter().filter(|question| question.test == Some(*test)).peekable();
            open == 0
                || self.machine.cost_of(*test) != Cost::Harmless
                    && questions.peek().is_some()
                    && questions.all(|question| open >> question.passage & 1 == 0)
        };
        let asked = reaction.tests().into_iter().filter(|test| !is_closed(test));
        asked.filter_map(|test| self.tests.binary_search(&test).ok()).map(|bit| 1 << bit).sum()
    }

    fn intern(&mut self, places: Vec<Place>) -> usize {
        *self.ids.entry(places).or_insert_with_key(|places| {
            self.states.push(places.clone());
            self.states.len() - 1
        })
    }

    /// What an event of this class makes of a run. `runs` is how many the state has.
    fn offer(&self, place: Place, age: usize, runs: usize, class: usize) -> Option<Successor> {
        let (state, age) = (&self.machine.states[place.step], age as u8);
        let holds = |test| self.tests.binary_search(&test).is_ok_and(|bit| class >> bit & 1 != 0);
        let outcome = (place.open != 0).then(|| self.machine.reaction(place.step).outcome(place.open, &holds));
        let open = outcome.as_ref().map_or(0, |outcome| outcome.open);
        let Some(take) = outcome.and_then(|outcome| outcome.fit).map(|answer| state.takes[answer]) else {
            return (open != 0 || state.holds).then_some(Successor {
                place: Place { open, ..place },
                age,
                label: NO_LABEL,
            });
        };
        let is_fence = self.machine.states[take.edge.to].holds && self.machine.discard.is_past_last();
        let fenced = if is_fence { runs as u8 + 1 } else { 0 };
        Some(Successor {
            place: Place { step: take.edge.to, open: take.open, fenced, ..place },
            age,
            label: take.label,
        })
    }

    /// `None` if the event brings more than one match.
    fn transition(&mut self, state: &[Place], class: usize, may_start: bool) -> Option<Transition> {
        let runs = state.len();
        let mut after: Vec<_> = (0..runs).filter_map(|age| self.offer(state[age], age, runs, class)).collect();
        let is_idle = after.iter().all(|successor| successor.place.open == 0 && successor.label == NO_LABEL);
        let may_start = may_start && (is_idle || self.matcher.syntax.start != Start::WhenIdle);
        let origin = Place { step: ORIGIN, open: 1, register: 0, fenced: 0 };
        let fresh = self.offer(origin, runs, runs, class).filter(|_| may_start);
        after.extend(fresh);
        let matched = self.take_match(&mut after);
        if self.take_match(&mut after).is_some() {
            return None;
        }

        let mut kept = self.merged(&after);
        let is_fresh = |successor: &Successor| usize::from(successor.age) == runs;
        let is_free = |register: &u8| kept.iter().all(|other| is_fresh(other) || other.place.register != *register);
        let free = if self.has_registers { (0..).find(is_free)? } else { 0 };
        let start = kept.last_mut().filter(|successor| is_fresh(successor)).map(|fresh| {
            fresh.place.register = free;
            free
        });
        let renumbered = |successor: &Successor| Place {
            fenced: kept.iter().filter(|other| other.age < successor.place.fenced).count() as u8,
            ..successor.place
        };
        Some(Transition {
            next: self.intern(kept.iter().map(renumbered).collect()),
            start: fresh.map(|_| start),
            matched: matched.map(|matched| ((!is_fresh(&matched)).then_some(matched.place.register), matched.label)),
            labels: kept.iter().map(|successor| (successor.place.register, successor.label)).collect(),
        })
    }

    /// Takes the next match to report, and what it discards.
    fn take_match(&self, after: &mut Vec<Successor>) -> Option<Successor> {
        let candidates = if self.matcher.syntax.greedy.is_some() { after.len().min(1) } else { after.len() };
        let matched = after.remove(after[..candidates].iter().position(|successor| successor.place.open == 0)?);
        after.retain(|other| self.machine.discard != Discard::All && other.age >= matched.place.fenced);
        Some(matched)
    }

    /// Without the runs that the oldest is sure to discard, and those that an earlier one makes needless.
    fn merged(&self, after: &[Successor]) -> Vec<Successor> {
        let doomed =
            1..after.first().map_or(0, |oldest| after.partition_point(|other| other.age < oldest.place.fenced));
        let live: Vec<_> = (0..after.len()).filter(|index| !doomed.contains(index)).map(|index| after[index]).collect();
        let future = |successor: &Successor| {
            let Place { step, open, .. } = successor.place;
            (step, open, live.iter().filter(|other| other.place.fenced <= successor.age).count())
        };
        let is_needless = |index: usize| {
            self.machine.merges_at(live[index].place.step)
                && live[..index].iter().any(|earlier| future(earlier) == future(&live[index]))
        };
        (0..live.len()).filter(|&index| !is_needless(index)).map(|index| live[index]).collect()
    }
}
