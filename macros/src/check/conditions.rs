//! A user's expressions, checked. A condition is split into atoms, so that each can be evaluated in its cheapest way.

use super::cost::{Appraiser, Cost};
use super::lower::{Lowering, ReadingId, parsed, reading_of};
use super::names::{Names, VariantId};
use super::reads::{Reading, Role, Usage, plain_name, unwrapped};
use super::site::Site;
use super::windows::Window;
use crate::syntax::tokens::{Errors, flatten, suggestion};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::ops::Range;
use syn::{BinOp, Error, Expr, UnOp};

/// An index into the matcher's atoms.
pub type AtomId = usize;

#[derive(Clone)]
pub struct Expression {
    /// With placeholders for its reads.
    pub tokens: TokenStream,
    /// `None` if it is half typed.
    pub tree: Option<Expr>,
    pub readings: Range<ReadingId>,
    pub captures: Vec<(Ident, TokenStream)>,
    pub near_misses: Vec<Ident>,
    /// How many earlier events it needs.
    reach: usize,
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

    /// The operands of its `&&`, or else itself.
    pub fn conjuncts(&self) -> &[Condition] {
        if let Self::All(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    pub fn atoms(&self) -> impl Iterator<Item = AtomId> {
        self.leaves().into_iter().filter_map(|leaf| if let Self::Atom(atom) = leaf { Some(*atom) } else { None })
    }
}

#[derive(Default)]
pub struct Expressions {
    pub readings: Vec<Reading>,
    pub atoms: Vec<Expression>,
    /// The windows that have no attribute yet.
    pub windows: Vec<Window>,
    pub errors: Errors,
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
        let (Lowering { captures, near_misses, reach, windows, .. }, tokens) = (lowering, expr.to_token_stream());
        self.windows.extend(windows);
        let tree = Some(expr).filter(|expr| !matches!(expr, Expr::Verbatim(_)));
        let appraiser = Appraiser { names: site.names, readings: &self.readings };
        let cost = tree.as_ref().map_or(Cost::Costly, |tree| appraiser.appraise(tree).0);
        Expression {
            tokens,
            tree,
            readings: first..self.readings.len(),
            captures,
            near_misses,
            reach,
            cost,
            role: site.role,
            variant: site.variant,
            at,
        }
    }

    /// A predicate, or a `halt` or `require`. It holds where the expression gives `holds_if`.
    pub fn condition(&mut self, site: Site<'_>, body: &TokenStream, holds_if: bool) -> Condition {
        let condition = match (syn::parse2(body.clone()), &flatten(body.clone())[..]) {
            (Ok(expr), _) => self.split(site, &expr),
            (Err(_), [TokenTree::Ident(_), TokenTree::Group(inner)]) if site.variant.is_some() => {
                self.operand(site, parsed(&inner.stream()))
            }
            (Err(_), _) => self.operand(site, parsed(body)),
        };
        if holds_if { condition } else { Condition::Not(Box::new(condition)) }
    }

    /// A part of a condition that has no `&&`, `||` or `!` at its top.
    fn operand(&mut self, site: Site<'_>, expr: Expr) -> Condition {
        let is_equality = matches!(&expr, Expr::Binary(binary) if matches!(binary.op, BinOp::Eq(_)));
        let whole = self.lower(site, expr, Usage::Place);
        let follows = Some(Condition::Follows(whole.reach)).filter(|_| whole.reach > 0);
        let (first, part) = (self.atoms.len(), |tree: &Expr, readings| Expression {
            tokens: tree.to_token_stream(),
            tree: Some(tree.clone()),
            readings,
            ..whole.clone()
        });
        match whole.tree.as_ref().filter(|_| is_equality).map(unwrapped) {
            // An `==` of two optional reads has gained a test for `None`. Apart from it, it is a plain equality.
            Some(Expr::Binary(syn::ExprBinary { left, op: BinOp::And(_), right, .. })) => {
                let tested = tested_for_none(right)
                    .map_or(whole.readings.clone(), |id| id - usize::from(self.readings[id].is_checked)..id + 1);
                self.atoms.extend([part(right, tested), part(left, whole.readings.clone())]);
            }
            _ => self.atoms.push(whole),
        }
        let mut parts: Vec<_> = follows.into_iter().chain((first..self.atoms.len()).map(Condition::Atom)).collect();
        if parts.len() == 1 { parts.remove(0) } else { Condition::All(parts) }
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
        self.operand(site, expr.clone())
    }
}

/// The read in `is_some(&read)`.
fn tested_for_none(test: &Expr) -> Option<ReadingId> {
    let Expr::Call(call) = test else { return None };
    if let Expr::Reference(read) = call.args.first()? { reading_of(&read.expr) } else { None }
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
