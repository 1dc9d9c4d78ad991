//! For each reaction, conditions of which an event must meet one to affect a run, in a form that can be indexed.
//!
//! A trigger may be met needlessly, but is never missed. Its parts are evaluated where the predicate might not have
//! been, so they must be unable to panic there.

use super::repeats::{Repeat, repeats};
use super::{Access, ColumnId, Machine, Reaction, Source, TestId};
use crate::check::{AtomId, Condition, Cost, Kind, Matcher, ReadingId, placeholder, plain_name, reading_of, unwrapped};
use crate::syntax::Arrow;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use syn::{BinOp, Expr};

/// A condition, and the value that it must have.
type Literal<'c> = (&'c Condition, bool);

/// The operands of a comparison: one is the same for all runs, and the other for all events.
#[derive(Clone)]
pub struct Sides {
    pub event: Expr,
    pub stored: Expr,
}

#[derive(Clone)]
pub struct Threshold {
    pub sides: Sides,
    /// Whether it is reached when the event's side is less, equal, greater, or unordered.
    pub reached_if: [bool; 4],
}

#[derive(Clone, Default)]
pub struct Trigger {
    /// The parts that are the same for all runs, in order.
    pub guard: Vec<Condition>,
    /// Whether it may be evaluated only while some run has the trigger.
    pub can_panic: bool,
    pub is_match: bool,
    pub equalities: Vec<Sides>,
    /// Only where there is no equality.
    pub threshold: Option<Threshold>,
    /// Only where there is neither: a comparison of one of a repeat's counts, which a greater count passes too.
    pub count: Option<Expr>,
}

pub struct Triggers {
    /// Every event meets the first, and the thresholds come next.
    pub list: Vec<Trigger>,
    pub of_reaction: Vec<Vec<usize>>,
    pub repeats: Vec<Repeat>,
    /// The tests that must be tried on each run that waits for them.
    pub unindexed: BTreeSet<TestId>,
}

struct Analysis<'a> {
    matcher: &'a Matcher<'a>,
    machine: &'a Machine,
    /// The columns that lag behind while the run is filed.
    lagging: &'a [ColumnId],
    /// Whether no run's count in them is less than a younger one's.
    is_nested: bool,
}

/// The operands of the `&&`, or else of the `||`, that the literal amounts to.
fn operands(literal: Literal<'_>, of_and: bool) -> Vec<Literal<'_>> {
    match literal {
        (Condition::Not(inner), value) => operands((inner, !value), of_and),
        (all @ (Condition::All(parts) | Condition::Any(parts)), value)
            if parts.len() == 1 || matches!(all, Condition::All(_)) == (value == of_and) =>
        {
            parts.iter().flat_map(|part| operands((part, value), of_and)).collect()
        }
        _ => vec![literal],
    }
}

fn reads_in(tokens: TokenStream) -> Vec<ReadingId> {
    let reads = |token| match token {
        TokenTree::Group(group) => reads_in(group.stream()),
        TokenTree::Ident(name) => placeholder(&name).into_iter().collect(),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(reads).collect()
}

fn condition_of((condition, value): Literal<'_>) -> Condition {
    if value { condition.clone() } else { Condition::Not(Box::new(condition.clone())) }
}

/// Whether every run with this reaction evaluates the test, so that the index may too.
fn is_always_asked(machine: &Machine, reaction: &Reaction, test: TestId) -> bool {
    let takes = reaction.questions.iter().map(|question| (question.passage, question.test));
    let passages: BTreeSet<_> = takes.clone().map(|it| it.0).chain(reaction.stays.iter().map(|it| it.0)).collect();
    let is_first = takes.clone().any(|it| it.1 == Some(test)) || takes.len() == 0 && reaction.tests() == [test];
    machine.tests.halt().map_or(passages.len() == 1 && is_first, |halt| halt == test)
}

impl Triggers {
    pub fn new(matcher: &Matcher<'_>, machine: &Machine) -> Self {
        let analysis = Analysis { matcher, machine, lagging: &[], is_nested: false };
        let (mut list, mut known, mut unindexed) = (vec![Trigger::default()], HashMap::new(), BTreeSet::new());
        let mut of_reaction = vec![Vec::new(); machine.reactions.len()];
        // A run that must take the very next event is woken by it, whatever its tests.
        let waiting = machine.states.iter().skip(1).map(|state| state.reaction).collect::<BTreeSet<_>>();
        for (id, reaction) in waiting.into_iter().map(|id| (id, &machine.reactions[id])) {
            if reaction.stays.is_empty() || reaction.questions.iter().any(|question| question.test.is_none()) {
                of_reaction[id].push(0);
                continue;
            }
            for test in reaction.tests() {
                let is_asked = is_always_asked(machine, reaction, test);
                let own = known.entry((test, is_asked)).or_insert_with(|| {
                    let from = list.len();
                    if !analysis.add_test((test, true), is_asked, &mut list) {
                        unindexed.insert(test);
                    }
                    from..list.len()
                });
                of_reaction[id].extend(own.clone());
            }
        }
        analysis.merge_alike(&mut of_reaction, &mut list);
        let mut repeats = repeats(matcher, machine);
        repeats.retain_mut(|repeat| {
            let (columns, from) = (repeat.columns.clone(), list.len());
            let own = Analysis { lagging: &columns, is_nested: repeat.is_nested(matcher), ..analysis };
            let is_served = own.add_repeat(repeat, &mut list, &mut unindexed);
            list.truncate(if is_served { list.len() } else { from });
            is_served
        });
        let of_repeats = repeats.iter_mut().flat_map(|repeat| repeat.triggers.iter_mut().chain(&mut repeat.gate));
        let uses: Vec<_> = of_reaction.iter_mut().flatten().chain(of_repeats).collect();
        let mut order = Vec::from_iter(uses.iter().map(|id| **id).chain([0]).collect::<BTreeSet<_>>());
        order[1..].sort_by_key(|&id| list[id].threshold.is_none());
        for id in uses {
            *id = order.iter().position(|known| known == id).unwrap_or(0);
        }
        Self { list: order.iter().map(|&id| list[id].clone()).collect(), of_reaction, repeats, unindexed }
    }
}

impl Analysis<'_> {
    fn can_overflow(&self, condition: &Condition) -> bool {
        condition.atoms().any(|atom| self.machine.needs[atom].can_overflow)
    }

    fn reads_run(&self, condition: &Condition) -> bool {
        self.can_overflow(condition) || condition.atoms().any(|atom| !self.machine.needs[atom].columns.is_empty())
    }

    /// Text that two triggers share only if they equate the same plain reads, and differ in nothing but a harmless guard.
    fn signature(&self, trigger: &Trigger) -> Option<String> {
        let sides = trigger.equalities.iter().flat_map(|sides| [&sides.event, &sides.stored]);
        let reads: Vec<_> =
            sides.map(|side| Some(self.machine.storage.accesses[reading_of(side)?])).collect::<Option<_>>()?;
        (!reads.is_empty() && !trigger.can_panic).then(|| format!("{} {reads:?}", trigger.is_match))
    }

    /// Merges a reaction's triggers that look up the same key, as those of `not cancel` and `pay` may. A run is then
    /// filed under it once.
    fn merge_alike(&self, of_reaction: &mut [Vec<usize>], list: &mut Vec<Trigger>) {
        let mut merged = HashMap::new();
        for own in of_reaction {
            let mut groups = BTreeMap::<_, Vec<_>>::new();
            own.iter().for_each(|&id| groups.entry(self.signature(&list[id]).ok_or(id)).or_default().push(id));
            for group in groups.into_values().filter(|group| group.iter().any(|&id| id != group[0])) {
                own.retain(|id| !group.contains(id));
                own.push(*merged.entry(group).or_insert_with_key(|group| {
                    let guards = group.iter().map(|&id| Condition::All(list[id].guard.clone())).collect();
                    list.push(Trigger { guard: vec![Condition::Any(guards)], ..list[group[0]].clone() });
                    list.len() - 1
                }));
            }
        }
    }

    /// Finds a repeat's triggers. Returns false if they cannot tell which runs go round again.
    fn add_repeat(&self, repeat: &mut Repeat, list: &mut Vec<Trigger>, unindexed: &mut BTreeSet<TestId>) -> bool {
        let (reaction, mut from) = (self.machine.reaction(repeat.steps[0]), list.len());
        // All its passages are open, so it asks every question unless it halts.
        let is_question = |test| reaction.questions.iter().any(|question| question.test == Some(test));
        let is_asked = |test| self.machine.tests.halt().map_or(is_question(test), |halt| halt == test);
        if let Some(test) = repeat.question.test {
            let passes_over = repeat.question.arrow != Arrow::Adjacent;
            if passes_over && self.reads_run(&self.machine.tests.list[test].condition)
                || !self.add_test((test, passes_over), is_asked(test), list)
            {
                return false;
            } else if passes_over {
                (repeat.gate, from) = (Some(from), list.len());
            }
        }
        for test in reaction.tests().into_iter().filter(|&test| Some(test) != repeat.question.test) {
            if !self.add_test((test, true), is_asked(test), list) {
                unindexed.insert(test);
            }
        }
        repeat.triggers = (from..list.len()).collect();
        true
    }

    fn add_test(&self, (test, value): (TestId, bool), is_asked: bool, list: &mut Vec<Trigger>) -> bool {
        let super::Test { condition, is_match, .. } = &self.machine.tests.list[test];
        self.add((condition, value), is_asked, &Trigger { is_match: *is_match, ..Trigger::default() }, list)
    }

    /// Adds triggers of which one is met if the literal holds or overflows. `is_asked` says that a run would evaluate
    /// it. Returns whether they tell runs apart wherever the literal does.
    fn add(&self, literal: Literal<'_>, mut is_asked: bool, outer: &Trigger, list: &mut Vec<Trigger>) -> bool {
        let choices = operands(literal, false);
        if choices.len() > 1 && self.reads_run(literal.0) {
            let added = choices.into_iter().map(|choice| self.add(choice, std::mem::take(&mut is_asked), outer, list));
            return added.fold(true, |all, one| all & one);
        }
        let (mut trigger, mut choice, mut inexact) = (outer.clone(), None, 0);
        for part @ (condition, value) in operands(literal, true) {
            if !self.reads_run(condition) && (is_asked || self.is_harmless(condition)) {
                trigger.guard.push(condition_of(part));
                trigger.can_panic |= !self.is_harmless(condition);
                continue;
            }
            (is_asked, inexact) = (false, inexact + 1);
            // An overflow ends the run, whatever the later parts would have said.
            if self.can_overflow(condition) {
                break;
            }
            match *condition {
                Condition::Atom(atom) => self.index_by(atom, value, &mut trigger),
                _ if self.reads_run(condition) && operands(part, false).len() > 1 => choice = choice.or(Some(part)),
                _ => {}
            }
        }
        if !trigger.equalities.is_empty() {
            trigger.threshold = None;
        }
        let mut is_indexed = !trigger.equalities.is_empty() || trigger.threshold.is_some();
        trigger.count.take_if(|_| is_indexed);
        // All the runs that reach a count stay there, so another part would be tried on each again and again.
        is_indexed |= trigger.count.is_some() && inexact == 1;
        match choice.filter(|_| !is_indexed && !self.can_overflow(literal.0)) {
            Some(choice) => self.add(choice, false, &trigger, list),
            None => {
                list.push(trigger);
                inexact == 0 || is_indexed
            }
        }
    }

    /// Whether it cannot panic while the partition has a run.
    fn is_harmless(&self, condition: &Condition) -> bool {
        let is_plain = |side: &Expr| reading_of(side).is_some_and(|id| self.is_of_event(id));
        condition.atoms().all(|atom| {
            self.machine.needs[atom].cost == Cost::Harmless
                || self.comparison(atom).is_some_and(|it| is_plain(&it.left) && is_plain(&it.right))
        })
    }

    fn comparison(&self, atom: AtomId) -> Option<&syn::ExprBinary> {
        use BinOp::{Eq, Ge, Gt, Le, Lt, Ne};
        let Expr::Binary(binary) = unwrapped(self.matcher.atoms[atom].tree.as_ref()?) else { return None };
        matches!(binary.op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_)).then_some(binary)
    }

    fn index_by(&self, atom: AtomId, value: bool, trigger: &mut Trigger) {
        // Its attributes are there only in its variant, and for any other it is false.
        let variant = self.matcher.atoms[atom].variant;
        let Some(syn::ExprBinary { left, op, right, .. }) =
            self.comparison(atom).filter(|_| value || variant.is_none())
        else {
            return;
        };
        trigger.guard.extend(variant.map(Condition::Variant));
        let mut holds_if = match op {
            BinOp::Eq(_) | BinOp::Ne(_) if matches!(op, BinOp::Eq(_)) == value => {
                return self.equate(left, right, &mut trigger.equalities);
            }
            BinOp::Lt(_) => [true, false, false, false],
            BinOp::Le(_) => [true, true, false, false],
            BinOp::Gt(_) => [false, false, true, false],
            BinOp::Ge(_) => [false, true, true, false],
            _ => return,
        };
        let (count, other) = if holds_if[2] == value { (left, right) } else { (right, left) };
        if self.is_nested && self.is_lagging_count(count) && self.is_same_for_all(other) {
            let (other, not) = (self.matcher.wrapping((**other).clone()), (!value).then(<syn::Token![!]>::default));
            let [left, right] = if holds_if[2] == value { [&**count, &other] } else { [&other, &**count] };
            trigger.count.get_or_insert(syn::parse_quote!(#not((#left) #op (#right))));
        }
        let sides = self.sides(left, right).or_else(|| {
            holds_if.swap(0, 2);
            self.sides(right, left)
        });
        if let (None, Some(sides)) = (&trigger.threshold, sides) {
            trigger.threshold = Some(Threshold { sides, reached_if: holds_if.map(|holds| holds == value) });
        }
    }

    fn is_lagging_count(&self, side: &Expr) -> bool {
        let access = reading_of(side).filter(|&id| !self.matcher.readings[id].is_checked);
        let access = access.map(|id| self.machine.storage.accesses[id]);
        matches!(access, Some(Access::Count { column, .. } | Access::Distinct { column, .. }) if self.lagging.contains(&column))
    }

    fn is_param(&self, id: ReadingId) -> bool {
        matches!(self.machine.storage.accesses[id], Access::Param(_))
    }

    fn is_same_for_all(&self, side: &Expr) -> bool {
        reads_in(side.to_token_stream()).into_iter().all(|id| self.is_param(id) || self.is_of_event(id))
            && self.is_total(side)
    }

    fn equate(&self, left: &Expr, right: &Expr, equalities: &mut Vec<Sides>) {
        match (unwrapped(left), unwrapped(right)) {
            (Expr::Tuple(left), Expr::Tuple(right)) => {
                left.elems.iter().zip(&right.elems).for_each(|(left, right)| self.equate(left, right, equalities));
            }
            _ => equalities.extend(self.sides(left, right).or_else(|| self.sides(right, left))),
        }
    }

    fn sides(&self, event: &Expr, stored: &Expr) -> Option<Sides> {
        let is_made_of = |side: &Expr, is_own: &dyn Fn(ReadingId) -> bool| {
            let reads: Vec<_> = reads_in(side.to_token_stream()).into_iter().filter(|&id| !self.is_param(id)).collect();
            !reads.is_empty() && reads.into_iter().all(is_own) && self.is_total(side)
        };
        (is_made_of(event, &|id| self.is_of_event(id)) && is_made_of(stored, &|id| self.is_of_run(id))).then(|| Sides {
            event: self.matcher.wrapping(event.clone()),
            stored: self.matcher.wrapping(stored.clone()),
        })
    }

    /// Whether the read is the same for all runs, and has a value if there is any run.
    fn is_of_event(&self, id: ReadingId) -> bool {
        let Access::Value { source, .. } = self.machine.storage.accesses[id] else { return false };
        !self.matcher.readings[id].is_checked
            && matches!(source, Source::Current(_) | Source::Key(_) | Source::History(_, 1))
    }

    fn is_of_run(&self, id: ReadingId) -> bool {
        let access = self.machine.storage.accesses[id];
        !self.matcher.readings[id].is_checked
            && !access.columns().iter().any(|column| self.lagging.contains(column))
            && matches!(access, Access::Value { source: Source::Column(_), .. } | Access::Count { .. } | Access::Sum(_))
    }

    /// Whether it cannot panic once its arithmetic wraps, given that its reads have values.
    fn is_total(&self, side: &Expr) -> bool {
        match unwrapped(side) {
            Expr::Path(_) => true,
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Reference(syn::ExprReference { expr: inner, .. }) => self.is_total(inner),
            Expr::Call(call) if plain_name(&call.func).is_some_and(|name| name == "Some") => {
                call.args.iter().all(|inner| self.is_total(inner))
            }
            Expr::MethodCall(call)
                if call.method == "as_str" && self.matcher.appraise(&call.receiver).1 == Kind::Text =>
            {
                self.is_total(&call.receiver)
            }
            // The type of anything else may depend on what it is compared with.
            _ => matches!(self.matcher.appraise(side), (Cost::Harmless | Cost::Cheap, kind) if kind.is_primitive()),
        }
    }
}
