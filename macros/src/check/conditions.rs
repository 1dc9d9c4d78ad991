//! A user's expressions, checked. A condition is split into atoms, so that each can be evaluated in its cheapest way.

use super::cost::{Appraiser, Cost};
use super::lower::{Lowering, ReadingId, parsed};
use super::names::{Names, VariantId};
use super::reads::{Read, Reading, Role, Site, Usage, plain_name};
use crate::syntax::tokens::{Errors, flatten, suggestion};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::ops::Range;
use syn::{BinOp, Error, Expr, UnOp};

/// An index into the matcher's atoms.
pub type AtomId = usize;

pub struct Expression {
    /// With placeholders for its reads.
    pub tokens: TokenStream,
    /// `None` if it is half typed.
    pub tree: Option<Expr>,
    pub readings: Range<ReadingId>,
    pub captures: Vec<(Ident, TokenStream)>,
    pub near_misses: Vec<Ident>,
    pub cost: Cost,
    pub role: Role,
    /// The variant whose attributes it reads. It is false for other events.
    pub variant: Option<VariantId>,
    pub at: Span,
}

#[derive(Clone)]
pub enum Condition {
    Atom(AtomId),
    Variant(VariantId),
    /// The partition has had this many events before.
    Follows(usize),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    /// Its leaves, in order.
    pub fn leaves(&self) -> Vec<&Condition> {
        match self {
            Self::Not(inner) => inner.leaves(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Condition::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    pub fn atoms(&self) -> impl Iterator<Item = AtomId> {
        self.leaves().into_iter().filter_map(|leaf| if let Self::Atom(atom) = leaf { Some(*atom) } else { None })
    }
}

#[derive(Default)]
pub struct Expressions {
    pub readings: Vec<Reading>,
    pub atoms: Vec<Expression>,
    pub errors: Errors,
}

fn unwrapped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => unwrapped(expr),
        _ => expr,
    }
}

/// The variant and the condition of `Variant` or `Variant[condition]`.
fn variant_test<'e>(names: &Names<'_>, expr: &'e Expr, scope: usize) -> Option<(VariantId, Option<&'e Expr>)> {
    let variant = |expr| names.variant(&names.follow(plain_name(expr)?, scope)?.0);
    match expr {
        Expr::Index(index) => Some((variant(&index.expr)?, Some(&index.index))),
        _ => Some((variant(expr)?, None)),
    }
}

/// What was given for the expression, and in which scope, if it is a fragment's parameter.
fn argument(names: &Names<'_>, expr: &Expr, scope: usize) -> Option<(Expr, usize)> {
    let scope = &names.syntax.scopes[scope];
    Some((parsed(scope.argument(plain_name(expr)?)?), scope.parent))
}

/// The variant that every event which fits the condition has.
pub fn required_variant(names: &Names<'_>, condition: &Expr, scope: usize) -> Option<VariantId> {
    let (condition, of) = (unwrapped(condition), |part| required_variant(names, part, scope));
    if let Some((argument, scope)) = argument(names, condition, scope) {
        return required_variant(names, &argument, scope);
    }
    match condition {
        Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => of(&both.left).or_else(|| of(&both.right)),
        Expr::Binary(either) if matches!(either.op, BinOp::Or(_)) => {
            of(&either.left).filter(|variant| of(&either.right) == Some(*variant))
        }
        Expr::Verbatim(tokens) => match tokens.clone().into_iter().next()? {
            TokenTree::Ident(first) => names.variant(&first),
            _ => None,
        },
        _ => variant_test(names, condition, scope).map(|(variant, _)| variant),
    }
}

impl Expressions {
    pub fn value(&mut self, site: Site<'_>, tokens: &TokenStream, usage: Usage) -> Expression {
        self.lower(site, parsed(tokens), usage)
    }

    pub fn lower(&mut self, site: Site<'_>, mut expr: Expr, usage: Usage) -> Expression {
        let at = expr.to_token_stream().into_iter().next().map_or_else(Span::call_site, |first| first.span());
        let first = self.readings.len();
        let mut lowering = Lowering::new(site, &mut self.readings, &mut self.errors);
        lowering.lower(&mut expr, usage);
        let (Lowering { captures, near_misses, .. }, tokens) = (lowering, expr.to_token_stream());
        let tree = Some(expr).filter(|expr| !matches!(expr, Expr::Verbatim(_)));
        let appraiser = Appraiser { names: site.names, readings: &self.readings };
        let cost = tree.as_ref().map_or(Cost::Costly, |tree| appraiser.appraise(tree).0);
        Expression {
            tokens,
            tree,
            readings: first..self.readings.len(),
            captures,
            near_misses,
            cost,
            role: site.role,
            variant: site.variant,
            at,
        }
    }

    /// A predicate, or a `halt` or `require`. It holds where the expression gives `holds_if`.
    pub fn condition(&mut self, site: Site<'_>, body: &TokenStream, holds_if: bool) -> Condition {
        let first = self.readings.len();
        let condition = match (syn::parse2(body.clone()), &flatten(body.clone())[..]) {
            (Ok(expr), _) => self.split(site, &expr),
            (Err(_), [TokenTree::Ident(_), TokenTree::Group(inner)]) if site.variant.is_some() => {
                let atom = self.value(site, &inner.stream(), Usage::Place);
                self.atom(atom)
            }
            (Err(_), _) => {
                let atom = self.value(site, body, Usage::Place);
                self.atom(atom)
            }
        };
        let condition = if holds_if { condition } else { Condition::Not(Box::new(condition)) };
        let distances = self.readings[first..]
            .iter()
            .filter_map(|reading| if let Read::Prev(_, distance) = reading.read { Some(distance) } else { None });
        match distances.max() {
            Some(reach) => Condition::All(vec![Condition::Follows(reach), condition]),
            None => condition,
        }
    }

    fn atom(&mut self, atom: Expression) -> Condition {
        self.atoms.push(atom);
        Condition::Atom(self.atoms.len() - 1)
    }

    fn split(&mut self, site: Site<'_>, expr: &Expr) -> Condition {
        let expr = unwrapped(expr);
        if let Some((variant, condition)) = variant_test(site.names, expr, site.scope) {
            let inside = condition.map(|condition| self.split(Site { variant: Some(variant), ..site }, condition));
            return Condition::All([Condition::Variant(variant)].into_iter().chain(inside).collect());
        }
        match expr {
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                let parts = vec![self.split(site, &binary.left), self.split(site, &binary.right)];
                return if matches!(binary.op, BinOp::And(_)) { Condition::All(parts) } else { Condition::Any(parts) };
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
                return Condition::Not(Box::new(self.split(site, &unary.expr)));
            }
            Expr::Lit(syn::ExprLit { lit: syn::Lit::Bool(constant), .. }) => {
                return if constant.value { Condition::All(Vec::new()) } else { Condition::Any(Vec::new()) };
            }
            _ => {}
        }
        if let Some((argument, scope)) = argument(site.names, expr, site.scope) {
            return self.split(Site { scope, ..site }, &argument);
        }
        if let Some(error) = misunderstanding(site, expr) {
            self.errors.push(error);
            return Condition::Any(Vec::new());
        }
        let atom = self.lower(site, expr.clone(), Usage::Place);
        self.atom(atom)
    }
}

/// The error for an atom that is valid Rust, but cannot be what its writer meant.
fn misunderstanding(site: Site<'_>, expr: &Expr) -> Option<Error> {
    if let Expr::Assign(assign) = expr {
        return Some(Error::new(assign.eq_token.span, "write `==` to compare"));
    }
    let name = plain_name(if let Expr::Index(index) = expr { &index.expr } else { expr })
        .filter(|name| !site.is_value(name))?;
    let text = name.to_string();
    if site.names.find_predicate(name, site.scope).is_some() {
        return Some(Error::new(
            name.span(),
            format!(
                "`{name}` is a predicate, and one predicate cannot use another; repeat its condition, or share it through a `let`"
            ),
        ));
    }
    let is_camel_case = text.starts_with(char::is_uppercase) && text.contains(char::is_lowercase);
    let variants: Vec<_> = site.names.variants.iter().map(ToString::to_string).collect();
    (is_camel_case && !variants.is_empty()).then(|| {
        let hint =
            suggestion(&text, variants.iter().map(String::as_str)).unwrap_or_else(|| "; add it there".to_owned());
        Error::new(name.span(), format!("`input` lists no variant `{name}`{hint}"))
    })
}
