//! Which tests can hold together. `kind == 0` and `kind == 1` cannot, and that keeps automata small and runs unforked.
//!
//! Each atom is a fact about one variable with few values: which of an attribute's literals it lies between, or how
//! two operands compare. What is not understood is a variable of its own, so the answer errs toward "they can".

use super::storage::{Access, Storage};
use super::tests::{Test, TestId};
use crate::check::{
    AtomId, AttributeId, Condition, Kind, Matcher, Read, Value, fill_in, parse_matches, placeholder, plain_name,
};
use quote::ToTokens;
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use syn::{BinOp, Expr, Lit, Pat};

const MAX_WORLDS: usize = 1 << 12;

/// The variable's values for which an atom holds.
struct Fact {
    variable: String,
    /// Inclusive ranges.
    ranges: Vec<(i128, i128)>,
    is_negated: bool,
    /// The variable, if it is an integer attribute of the event.
    attribute: Option<AttributeId>,
}

pub struct Logic {
    /// Each test's condition, with a fact for each leaf.
    tests: Vec<(Condition, Vec<Fact>)>,
}

struct Reader<'r> {
    matcher: &'r Matcher<'r>,
    storage: &'r Storage,
}

fn number(expr: &Expr, texts: &mut Vec<String>) -> Option<i128> {
    match expr {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(number) if !number.suffix().starts_with('f') => number.base10_parse::<i64>().ok().map(i128::from),
            Lit::Char(symbol) => Some(u32::from(symbol.value()).into()),
            Lit::Byte(byte) => Some(byte.value().into()),
            Lit::Str(text) => {
                texts.extend(Some(text.value()).filter(|text| !texts.contains(text)));
                texts.iter().position(|known| *known == text.value()).map(|index| index as i128)
            }
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, syn::UnOp::Neg(_)) => number(&unary.expr, texts).map(|number| -number),
        Expr::Group(group) => number(&group.expr, texts),
        _ => None,
    }
}

fn pattern_ranges(pattern: &Pat, texts: &mut Vec<String>) -> Option<Vec<(i128, i128)>> {
    match pattern {
        Pat::Lit(literal) => number(&Expr::Lit(literal.clone()), texts).map(|value| vec![(value, value)]),
        Pat::Range(range) => {
            let is_exclusive = matches!(range.limits, syn::RangeLimits::HalfOpen(_));
            let low = range.start.as_ref().map_or(Some(i128::MIN), |low| number(low, texts))?;
            let high = range
                .end
                .as_ref()
                .map_or(Some(i128::MAX), |high| Some(number(high, texts)? - i128::from(is_exclusive)))?;
            Some(vec![(low, high)])
        }
        Pat::Or(cases) => {
            Some(cases.cases.iter().map(|case| pattern_ranges(case, texts)).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}

/// The orderings of left against right for which the operator holds, and whether that is to be negated.
fn orderings(op: &BinOp) -> Option<(Ordering, Ordering, bool)> {
    use Ordering::{Equal, Greater, Less};
    Some(match op {
        BinOp::Eq(_) => (Equal, Equal, false),
        BinOp::Ne(_) => (Equal, Equal, true),
        BinOp::Lt(_) => (Less, Less, false),
        BinOp::Le(_) => (Less, Equal, false),
        BinOp::Gt(_) => (Greater, Greater, false),
        BinOp::Ge(_) => (Equal, Greater, false),
        _ => return None,
    })
}

impl Reader<'_> {
    /// Text that is equal only for expressions with equal values.
    fn identity(&self, tokens: &dyn ToTokens, test: &Test) -> String {
        let access = |reading: usize| match self.storage.accesses[reading] {
            Access::IsMatch => test.is_match.to_token_stream(),
            access => format!("{access:?} {}", test.is_first && !access.columns().is_empty()).to_token_stream(),
        };
        fill_in(tokens.to_token_stream(), &access).to_string()
    }

    /// The kind of a bare read. Other expressions may have a user's own comparison.
    fn kind(&self, expr: &Expr) -> Kind {
        let of = |value| super::storage::kind_of(self.matcher, value);
        match plain_name(expr)
            .and_then(placeholder)
            .map(|id| (&self.matcher.readings[id].read, self.storage.accesses[id]))
        {
            Some((Read::Current(value), _)) => of(*value),
            Some((Read::Prev(id, _), _)) => of(Value::Attribute(*id)),
            Some((Read::Param(index), _)) => self.matcher.names.params[*index].kind,
            Some((Read::Aggregate(read), Access::Value { is_optional: false, .. } | Access::Count { .. })) => {
                of(read.value)
            }
            _ => Kind::Unknown,
        }
    }

    fn integer_attribute(&self, expr: &Expr) -> Option<AttributeId> {
        let Read::Current(Value::Attribute(id)) = self.matcher.readings[plain_name(expr).and_then(placeholder)?].read
        else {
            return None;
        };
        let attribute = &self.matcher.names.attributes[id];
        (attribute.declared.kind == Kind::Integer && attribute.declared.bytes <= 8 && attribute.only_in.is_none())
            .then_some(id)
    }

    fn fact(&self, leaf: &Condition, test: &Test, texts: &mut Vec<String>) -> Fact {
        let fact = |variable: String, low, high| Fact {
            variable,
            ranges: vec![(low, high)],
            is_negated: false,
            attribute: None,
        };
        let atom = match *leaf {
            Condition::Variant(variant) => return fact("variant".to_owned(), variant as i128, variant as i128),
            Condition::Follows(count) => return fact("events".to_owned(), count as i128, i128::MAX),
            Condition::Atom(atom) => &self.matcher.atoms[atom],
            _ => unreachable!("a leaf has no parts"),
        };
        // Outside its variant an atom is false whatever its values say, but there its answer is not used.
        let understood = atom.tree.as_ref().and_then(|tree| self.understand(tree, test, texts));
        understood.unwrap_or_else(|| fact(format!("? {}", self.identity(&atom.tokens, test)), 1, 1))
    }

    fn understand(&self, expr: &Expr, test: &Test, texts: &mut Vec<String>) -> Option<Fact> {
        let is_exact = |expr| matches!(self.kind(expr), Kind::Integer | Kind::Symbol | Kind::Text);
        let binary = match expr {
            Expr::Binary(binary) => binary,
            Expr::Macro(call) => {
                let (value, pattern, None) = parse_matches(&call.mac)? else { return None };
                let is_exact = matches!(self.kind(&value), Kind::Integer | Kind::Symbol | Kind::Text);
                let ranges = pattern_ranges(&pattern, texts).filter(|_| is_exact)?;
                return Some(Fact {
                    variable: self.identity(&value, test),
                    ranges,
                    is_negated: false,
                    attribute: self.integer_attribute(&value),
                });
            }
            _ => return None,
        };
        let (low, high, is_negated) = orderings(&binary.op)?;
        let (left, right) = (self.identity(&binary.left, test), self.identity(&binary.right, test));
        if is_exact(&binary.left)
            && (self.kind(&binary.left) != Kind::Text || (low, high) == (Ordering::Equal, Ordering::Equal))
            && let Some(literal) = number(&binary.right, texts)
        {
            let low = if low == Ordering::Less { i128::MIN } else { literal + low as i128 };
            let high = if high == Ordering::Greater { i128::MAX } else { literal + high as i128 };
            return Some(Fact {
                variable: left,
                ranges: vec![(low, high)],
                is_negated,
                attribute: self.integer_attribute(&binary.left),
            });
        }
        // The values beyond -1..=1 stand for operands that are unordered, as NaN is.
        let is_plain = |expr: &Expr| self.kind(expr) != Kind::Unknown || matches!(expr, Expr::Lit(_));
        let fact = Fact {
            variable: format!("{left} against {right}"),
            ranges: vec![(low as i128, high as i128)],
            is_negated,
            attribute: None,
        };
        (is_plain(&binary.left) && is_plain(&binary.right)).then_some(fact)
    }
}

impl Logic {
    pub fn new(matcher: &Matcher<'_>, storage: &Storage, tests: &[Test]) -> Self {
        let (reader, mut texts) = (Reader { matcher, storage }, Vec::new());
        let mut facts =
            |test: &Test| test.condition.leaves().into_iter().map(|leaf| reader.fact(leaf, test, &mut texts)).collect();
        Self { tests: tests.iter().map(|test| (test.condition.clone(), facts(test))).collect() }
    }

    /// Every set of these tests, as bits, that some event might fit.
    pub fn possible_sets(&self, tests: &[TestId]) -> BTreeSet<usize> {
        let mut domains: BTreeMap<&str, BTreeSet<i128>> = BTreeMap::new();
        for fact in tests.iter().flat_map(|&test| &self.tests[test].1) {
            let borders = fact.ranges.iter().flat_map(|&(low, high)| [low, high.saturating_add(1)]);
            domains.entry(&fact.variable).or_default().extend(borders.chain([i128::MIN]));
        }
        let worlds = domains
            .values()
            .try_fold(1_usize, |count, domain| Some(count * domain.len()).filter(|count| *count <= MAX_WORLDS));
        let Some(worlds) = worlds else { return (0..1 << tests.len()).collect() };
        let names: Vec<_> = domains.keys().copied().collect();
        let domains: Vec<Vec<_>> = domains.into_values().map(Vec::from_iter).collect();
        let places = |&test: &TestId| {
            self.tests[test].1.iter().map(|fact| names.partition_point(|name| **name < *fact.variable)).collect()
        };
        let places: Vec<Vec<usize>> = tests.iter().map(places).collect();
        let set_in = |mut world: usize| {
            let mut values = Vec::with_capacity(domains.len());
            for domain in &domains {
                values.push(domain[world % domain.len()]);
                world /= domain.len();
            }
            let holds = |(bit, &test): (usize, &TestId)| {
                let mut leaves = self.tests[test].1.iter().zip(&places[bit]).map(|(fact, &place)| {
                    fact.ranges.iter().any(|&(low, high)| (low..=high).contains(&values[place])) != fact.is_negated
                });
                usize::from(evaluate(&self.tests[test].0, &mut leaves)) << bit
            };
            tests.iter().enumerate().map(holds).sum()
        };
        (0..worlds).map(set_in).collect()
    }

    /// If the atom holds for just some of an integer attribute's values from 0 to 62: which, and the attribute.
    pub fn small_values(&self, atom: AtomId) -> Option<(AttributeId, u64)> {
        let leaves = self.tests.iter().flat_map(|(condition, facts)| condition.leaves().into_iter().zip(facts));
        let (_, fact) = leaves.into_iter().find(|(leaf, _)| matches!(leaf, Condition::Atom(id) if *id == atom))?;
        let is_small = !fact.is_negated && fact.ranges.iter().all(|&(low, high)| low >= 0 && high < 63);
        let values = fact.ranges.iter().filter(|_| is_small).flat_map(|&(low, high)| low..=high);
        Some((fact.attribute.filter(|_| is_small)?, values.fold(0, |values, value| values | 1 << value)))
    }

    /// Whether no event fits both.
    pub fn excludes(&self, one: TestId, other: TestId) -> bool {
        !self.possible_sets(&[one, other]).contains(&0b11)
    }
}

/// The condition's value, given those of its leaves in order.
fn evaluate(condition: &Condition, leaves: &mut dyn Iterator<Item = bool>) -> bool {
    match condition {
        Condition::Not(inner) => !evaluate(inner, leaves),
        Condition::All(parts) => parts.iter().filter(|part| !evaluate(part, leaves)).count() == 0,
        Condition::Any(parts) => parts.iter().filter(|part| evaluate(part, leaves)).count() > 0,
        _ => leaves.next() == Some(true),
    }
}
