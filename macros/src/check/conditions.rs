//! A user's expressions, checked. A condition is split into atoms, so that each can be evaluated in its cheapest way.

use super::cost::{Appraiser, Cost};
use super::lower::{Lowering, ReadingId};
use super::names::{Names, VariantId};
use super::reads::{Read, Reading, Role, Site, Usage, plain_name};
use crate::syntax::tokens::{Errors, flatten, is_punct, is_word, suggestion};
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
    pub captures: Vec<(Ident, ReadingId)>,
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
fn variant_test<'e>(names: &Names<'_>, expr: &'e Expr) -> Option<(VariantId, Option<&'e Expr>)> {
    match expr {
        Expr::Index(index) => Some((names.variant(plain_name(&index.expr)?)?, Some(&index.index))),
        _ => Some((names.variant(plain_name(expr)?)?, None)),
    }
}

/// The variant that every event which fits the condition has.
pub fn required_variant(names: &Names<'_>, body: &TokenStream) -> Option<VariantId> {
    fn find(names: &Names<'_>, expr: &Expr) -> Option<VariantId> {
        match unwrapped(expr) {
            Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
                find(names, &both.left).or_else(|| find(names, &both.right))
            }
            Expr::Binary(either) if matches!(either.op, BinOp::Or(_)) => {
                find(names, &either.left).filter(|variant| find(names, &either.right) == Some(*variant))
            }
            expr => variant_test(names, expr).map(|(variant, _)| variant),
        }
    }
    match (syn::parse2(body.clone()), body.clone().into_iter().next()) {
        _ if names.variants.is_empty() => None,
        (Ok(expr), _) => find(names, &expr),
        (Err(_), Some(TokenTree::Ident(first))) => names.variant(&first),
        _ => None,
    }
}

/// The error for tokens that are not Rust because they are SPL or SQL.
fn foreign_habit(tokens: &TokenStream) -> Option<Error> {
    let tokens = flatten(tokens.clone());
    tokens.iter().enumerate().find_map(|(index, token)| {
        let next = tokens.get(index + 1);
        let advice = match (&*token.to_string().to_lowercase(), next) {
            _ if index > 0 && is_punct(&tokens[index - 1], '.') => None,
            ("and", _) => Some("write `&&`, not `and`"),
            ("or", _) => Some("write `||`, not `or`"),
            ("not", Some(_)) => Some("write `!(…)`, not `not`"),
            ("between", Some(_)) => Some("write `(low..=high).contains(&x)`, not `between`"),
            ("<", Some(next)) if is_punct(next, '>') => Some("write `!=`, not `<>`"),
            ("count", Some(TokenTree::Group(all))) if all.stream().to_string() == "*" => Some("write `Count()`"),
            ("=", Some(_))
                if index > 2
                    && matches!(tokens[index - 1], TokenTree::Ident(_))
                    && !next.is_some_and(|next| is_punct(next, '='))
                    && !tokens.iter().any(|token| is_word(token, "let")) =>
            {
                return Some(Error::new(tokens[index - 1].span(), "expected `,` before this name, or `==` after it"));
            }
            _ => None,
        };
        match token {
            TokenTree::Group(group) => foreign_habit(&group.stream()),
            _ => advice.map(|advice| Error::new(token.span(), advice)),
        }
    })
}

impl Expressions {
    pub fn value(&mut self, site: Site<'_>, tokens: &TokenStream, usage: Usage) -> Expression {
        match syn::parse2(tokens.clone()) {
            Ok(expr) => self.lower(site, Ok(expr), usage),
            Err(_) => {
                foreign_habit(tokens).into_iter().for_each(|error| self.errors.push(error));
                self.lower(site, Err(tokens.clone()), usage)
            }
        }
    }

    fn lower(&mut self, site: Site<'_>, mut expr: Result<Expr, TokenStream>, usage: Usage) -> Expression {
        let written = expr.as_ref().map_or_else(Clone::clone, ToTokens::to_token_stream);
        let at = written.into_iter().next().map_or_else(Span::call_site, |first| first.span());
        let first = self.readings.len();
        let mut lowering = Lowering::new(site, &mut self.readings, &mut self.errors);
        let tokens = match &mut expr {
            Ok(expr) => {
                lowering.lower(expr, usage);
                expr.to_token_stream()
            }
            Err(tokens) => lowering.lower_tokens(tokens.clone()),
        };
        let (captures, tree) = (lowering.captures, expr.ok());
        let appraiser = Appraiser { names: site.names, readings: &self.readings };
        let cost = tree.as_ref().map_or(Cost::Costly, |tree| appraiser.appraise(tree).0);
        Expression {
            tokens,
            tree,
            readings: first..self.readings.len(),
            captures,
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
        if let Some((variant, condition)) = variant_test(site.names, expr) {
            let inside = condition.map(|condition| self.split(Site { variant: Some(variant), ..site }, condition));
            return Condition::All([Condition::Variant(variant)].into_iter().chain(inside).collect());
        }
        let scope = &site.names.syntax.scopes[site.scope];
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
        if let Some(argument) = plain_name(expr).and_then(|name| syn::parse2(scope.argument(name)?.clone()).ok()) {
            return self.split(Site { scope: scope.parent, ..site }, &argument);
        }
        if let Some(error) = misunderstanding(site, expr) {
            self.errors.push(error);
            return Condition::Any(Vec::new());
        }
        let atom = self.lower(site, Ok(expr.clone()), Usage::Place);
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
