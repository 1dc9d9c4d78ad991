//! Works out which events can affect which rule, in terms of their variant, their attributes' values, their text
//! and their key.
//!
//! Each way in which an event can matter to a rule gets a bit, with the values that it needs in each dimension. These are
//! necessary conditions only: a rule that gets an event still tests it in full.

use super::compose::current_attribute;
use super::emit::in_header;
use super::triggers::{Conditions, Triggers};
use crate::check::{self, AttributeId, Condition, Expression, Function, Kind, Matcher, Read, unwrapped};
use crate::syntax::tokens::text_of;
use crate::text::Subject;
use proc_macro2::TokenStream;
use quote::ToTokens;
use std::collections::BTreeMap;
use syn::{BinOp, Expr, Lit, Pat};

/// Something that is looked at once for each event. Attributes are the header's, and the cheapest come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dimension {
    Variant,
    /// Which integer, `char` or `bool` literal the attribute equals.
    Literal(AttributeId),
    /// Which constants it equals.
    Constant(AttributeId),
    /// Which string literal it equals.
    Word(AttributeId),
    /// Which of its subject's searches may succeed.
    Search(AttributeId),
    /// Which of the rules that share this key may have a partition for it.
    Key(usize),
}

/// For each dimension that matters, the values of which one is needed.
type Needs = BTreeMap<Dimension, Vec<usize>>;

/// The runtime has a word for a key's rules. More of them look it up again.
const MAX_SHARING: usize = 64;

/// A key that is looked up once for several rules.
pub struct SharedKey {
    pub parts: Vec<AttributeId>,
    pub rules: Vec<usize>,
}

#[derive(Default)]
pub struct Dispatch {
    /// For each bit, its rule and what it needs.
    pub bits: Vec<(usize, Needs)>,
    /// The values that rules compare with, where the dimension does not number them itself.
    pub values: BTreeMap<Dimension, Vec<(String, TokenStream)>>,
    pub keys: Vec<SharedKey>,
}

impl Dispatch {
    pub fn new(header: &Matcher<'_>, rules: &[Matcher<'_>], subjects: &mut [Subject]) -> Self {
        let (mut dispatch, mut all) = (Self::default(), Vec::new());
        for (number, rule) in rules.iter().enumerate() {
            let mut analysis = Analysis { header, rule, subjects, values: &mut dispatch.values };
            let Triggers { opening, continuing } = Triggers::new(rule);
            let opening = analysis.ways(opening);
            let continuing = if opening.iter().any(Needs::is_empty) { Vec::new() } else { analysis.ways(continuing) };
            let parts: Option<Vec<_>> = rule.key.iter().map(|&id| in_header(header, rule, id)).collect();
            if let Some(parts) = parts.filter(|parts| !parts.is_empty() && !continuing.is_empty()) {
                match dispatch.keys.iter_mut().find(|key| key.parts == parts && key.rules.len() < MAX_SHARING) {
                    Some(key) => key.rules.push(number),
                    None => dispatch.keys.push(SharedKey { parts, rules: vec![number] }),
                }
            }
            all.push((opening, continuing));
        }
        dispatch.keys.retain(|key| key.rules.len() > 1);
        for (number, key) in dispatch.keys.iter().enumerate() {
            for (place, &rule) in key.rules.iter().enumerate() {
                all[rule].1.iter_mut().for_each(|needs| _ = needs.insert(Dimension::Key(number), vec![place]));
            }
        }
        for (rule, (opening, continuing)) in all.into_iter().enumerate() {
            dispatch.bits.extend(opening.into_iter().chain(continuing).map(|needs| (rule, needs)));
        }
        dispatch
    }
}

fn alternatives(condition: &Condition) -> Vec<&Condition> {
    match condition {
        Condition::Any(parts) => parts.iter().flat_map(alternatives).collect(),
        other => vec![other],
    }
}

struct Analysis<'a> {
    header: &'a Matcher<'a>,
    rule: &'a Matcher<'a>,
    subjects: &'a mut [Subject],
    values: &'a mut BTreeMap<Dimension, Vec<(String, TokenStream)>>,
}

impl Analysis<'_> {
    /// The ways to fit one of the conditions. It is one that needs nothing, if any event may.
    fn ways(&mut self, conditions: Conditions<'_>) -> Vec<Needs> {
        let ways =
            conditions.map(|all| Vec::from_iter(all.into_iter().flat_map(alternatives).map(|it| self.needs(it))));
        ways.filter(|ways| !ways.iter().any(Needs::is_empty)).unwrap_or_else(|| vec![Needs::new()])
    }

    fn needs(&mut self, condition: &Condition) -> Needs {
        match condition {
            Condition::Variant(variant) => Needs::from([(Dimension::Variant, vec![*variant])]),
            Condition::Atom(atom) => self.atom(&self.rule.atoms[*atom]).into_iter().collect(),
            Condition::All(parts) => {
                let mut needs = Needs::new();
                for part in parts {
                    for (dimension, values) in self.needs(part) {
                        let worth = |values: &[usize]| self.worth(dimension, values);
                        if needs.get(&dimension).is_none_or(|known| worth(known) < worth(&values)) {
                            needs.insert(dimension, values);
                        }
                    }
                    // An overflow ends a run, whatever the parts after it would have said.
                    if part.atoms().any(|atom| self.may_overflow(&self.rule.atoms[atom])) {
                        break;
                    }
                }
                needs
            }
            Condition::Any(parts) => {
                let either = |mut needs: Needs, mut other: Needs| {
                    needs.retain(|dimension, values| other.remove(dimension).map(|more| values.extend(more)).is_some());
                    needs
                };
                parts.iter().map(|part| self.needs(part)).reduce(either).unwrap_or_default()
            }
            Condition::Not(_) | Condition::Follows(_) => Needs::new(),
        }
    }

    fn may_overflow(&self, atom: &Expression) -> bool {
        self.rule.readings[atom.readings.clone()].iter().any(|reading| {
            matches!(&reading.read, Read::Aggregate(it) if matches!(it.function, Function::Sum | Function::Average | Function::Delta))
        })
    }

    /// How seldom to expect one of the values: long literals are rarer than short ones, and few values than many.
    fn worth(&self, dimension: Dimension, values: &[usize]) -> (usize, std::cmp::Reverse<usize>) {
        let searches = if let Dimension::Search(id) = dimension { self.subject(id) } else { None };
        let length =
            searches.and_then(|it| values.iter().map(|&id| self.subjects[it].searches.literal_length(id)).min());
        (length.unwrap_or(0), std::cmp::Reverse(values.len()))
    }

    /// The attribute's place among the subjects, if it has a scan.
    fn subject(&self, id: AttributeId) -> Option<usize> {
        let name = text_of(&self.header.names.attributes[id].name);
        self.subjects.iter().position(|subject| subject.name == name)
    }

    /// The header's attribute that the expression reads.
    fn attribute(&self, expr: &Expr) -> Option<AttributeId> {
        let own = match unwrapped(expr) {
            Expr::Reference(reference) => return self.attribute(&reference.expr),
            Expr::MethodCall(call) if call.method == "as_str" => {
                return self.attribute(&call.receiver).filter(|&id| self.header.declared(id).kind == Kind::Text);
            }
            read => current_attribute(&self.rule.readings[check::reading_of(read)?].read)?,
        };
        in_header(self.header, self.rule, own)
    }

    fn atom(&mut self, atom: &Expression) -> Option<(Dimension, Vec<usize>)> {
        match unwrapped(atom.tree.as_ref()?) {
            Expr::Binary(syn::ExprBinary { left, op: BinOp::Eq(_), right, .. }) => {
                self.one_of(left, &[right]).or_else(|| self.one_of(right, &[left]))
            }
            Expr::Macro(call) => {
                let (value, pattern, None) = check::parse_matches(&call.mac)? else { return None };
                let cases = if let Pat::Or(choice) = pattern { Vec::from_iter(choice.cases) } else { vec![pattern] };
                let literal = |case| if let Pat::Lit(literal) = case { Some(Expr::Lit(literal)) } else { None };
                let cases = cases.into_iter().map(literal).collect::<Option<Vec<_>>>()?;
                self.one_of(&value, &Vec::from_iter(&cases))
            }
            Expr::MethodCall(call) => self.method(call),
            flag => self.one_of(flag, &[&syn::parse_quote!(true)]),
        }
    }

    fn method(&mut self, call: &syn::ExprMethodCall) -> Option<(Dimension, Vec<usize>)> {
        let arguments: Vec<_> = call.args.iter().map(unwrapped).collect();
        let (attribute, search) = match (&*call.method.to_string(), unwrapped(&call.receiver), &arguments[..]) {
            ("contains", Expr::Array(list), [value]) => return self.one_of(value, &Vec::from_iter(&list.elems)),
            ("has", scan, [Expr::Lit(syn::ExprLit { lit: Lit::Int(id), .. }), text]) => {
                let (scan, text) = (self.attribute(scan)?, self.attribute(text)?);
                let is_its_scan =
                    self.header.names.attributes[scan].name == self.subjects[self.subject(text)?].scan_name();
                (Some(text).filter(|_| is_its_scan)?, id.base10_parse().ok()?)
            }
            ("starts_with" | "ends_with", text, [Expr::Lit(syn::ExprLit { lit: Lit::Str(part), .. })]) => {
                let text = self.attribute(text).filter(|&id| self.header.declared(id).kind == Kind::Text)?;
                let subject = self.subject(text)?;
                (text, self.subjects[subject].searches.literal(part.value()))
            }
            _ => return None,
        };
        let dimension = Dimension::Search(attribute);
        (self.worth(dimension, &[search]).0 > 0).then(|| (dimension, vec![search]))
    }

    /// What it needs for the attribute to equal one of the choices.
    fn one_of(&mut self, attribute: &Expr, choices: &[&Expr]) -> Option<(Dimension, Vec<usize>)> {
        let id = self.attribute(attribute)?;
        let is_read_as_it_is = check::reading_of(attribute).is_some();
        let classify = |choice: &&Expr| match (self.header.declared(id).kind, unwrapped(choice)) {
            (kind, Expr::Lit(syn::ExprLit { lit, .. })) => match (kind, lit) {
                (Kind::Text, Lit::Str(text)) => Some((Dimension::Word(id), text.value())),
                (Kind::Integer, Lit::Int(number)) => Some((Dimension::Literal(id), number.base10_digits().to_owned())),
                (Kind::Symbol, Lit::Char(symbol)) => Some((Dimension::Literal(id), symbol.value().to_string())),
                (Kind::Symbol, Lit::Bool(flag)) => Some((Dimension::Literal(id), flag.value.to_string())),
                _ => None,
            },
            // Every crate's `$crate` prints alike.
            (_, path @ Expr::Path(_)) if is_read_as_it_is && check::reading_of(path).is_none() => {
                Some((Dimension::Constant(id), path.to_token_stream().to_string())).filter(|it| !it.1.contains('$'))
            }
            _ => None,
        };
        let classified: Vec<_> = choices.iter().map(classify).collect::<Option<_>>()?;
        let dimension = Some(classified.first()?.0).filter(|first| classified.iter().all(|it| it.0 == *first))?;
        let known = self.values.entry(dimension).or_default();
        let number = |((_, key), choice): ((_, String), &&Expr)| {
            known.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
                known.push((key, unwrapped(choice).to_token_stream()));
                known.len() - 1
            })
        };
        Some((dimension, classified.into_iter().zip(choices).map(number).collect()))
    }
}
