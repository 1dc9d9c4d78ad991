//! What becomes of an expression that meets a missing value: a `None` in a comparison, or a `Prev` with no event.

use super::{Lowering, ReadingId, placeholder};
use crate::check::cost::Appraiser;
use crate::check::reads::{Read, Usage, Value, plain_name, unwrapped};
use crate::check::types::Kind;
use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, parse_quote_spanned};

pub fn reading_of(expr: &Expr) -> Option<ReadingId> {
    plain_name(unwrapped(expr)).and_then(placeholder)
}

fn has_binding(expr: &Expr) -> bool {
    match expr {
        Expr::Binary(binary) => has_binding(&binary.left) || has_binding(&binary.right),
        _ => matches!(expr, Expr::Let(_)),
    }
}

impl Lowering<'_> {
    /// How many `Option`s lie around what the operand reads.
    fn options(&self, operand: &Expr) -> usize {
        let declared = |value| match value {
            Value::Attribute(id) => self.site.names.attributes[id].declared.options(),
            _ => 0,
        };
        match reading_of(operand).map(|id| &self.readings[id].read) {
            Some(Read::Aggregate(read)) => {
                usize::from(read.is_optional) + if read.function.picks() { declared(read.value) } else { 0 }
            }
            read => read.map_or(0, |read| declared(read.value())),
        }
    }

    /// What stands in for a comparison, whose operands are lowered, if one of them may be missing.
    pub(super) fn comparison(&mut self, ExprBinary { left, op, right, .. }: &ExprBinary) -> Option<Expr> {
        let at = Span::call_site().located_at(op.span());
        let [left_options, right_options] = [left, right].map(|operand| self.options(operand));
        let flat = |operand: &Expr, options: usize| {
            (1..options).fold(quote!(#operand), |inner, _| quote_spanned!(at=> (*__mr::missing::flat(&#inner))))
        };
        let reads = [reading_of(left), reading_of(right)];
        let (left, right) = (flat(left, left_options), flat(right, right_options));
        let (function, flipped) = match op {
            BinOp::Lt(_) => (quote!(lt), quote!(gt)),
            BinOp::Le(_) => (quote!(le), quote!(ge)),
            BinOp::Gt(_) => (quote!(gt), quote!(lt)),
            BinOp::Ge(_) => (quote!(ge), quote!(le)),
            BinOp::Eq(_) | BinOp::Ne(_) => {
                let (ids, is_eq) = ([reads[0]?, reads[1]?], matches!(op, BinOp::Eq(_)));
                ids.iter().for_each(|&id| self.readings[id].is_compared |= is_eq);
                // A test of the current event can be made before any run is looked at.
                let tested = if matches!(self.readings[ids[1]].read, Read::Current(_)) { &right } else { &left };
                return (left_options > 0 && right_options > 0).then(|| match is_eq {
                    true => parse_quote_spanned!(at=> (#left #op #right && __mr::missing::is_some(&#tested))),
                    false => parse_quote_spanned!(at=> #left #op #right),
                });
            }
            _ => return None,
        };
        reads.into_iter().flatten().for_each(|id| self.readings[id].is_compared = true);
        match (left_options, right_options) {
            (0, 0) => None,
            (0, _) => Some(parse_quote_spanned!(at=> __mr::missing::#flipped(&#right, &(#left)))),
            _ => Some(parse_quote_spanned!(at=> __mr::missing::#function(&#left, &(#right)))),
        }
    }

    /// Lowers an operand of `&&`, `||` or `!`, which is false where a `Prev` in it finds no event.
    pub(super) fn lower_operand(&mut self, operand: &mut Expr, may_be_number: bool) {
        let outer = std::mem::take(&mut self.reach);
        self.lower(operand, Usage::Place);
        let own = std::mem::replace(&mut self.reach, outer);
        let appraiser = Appraiser { names: self.site.names, readings: self.readings };
        if own == 0 || has_binding(operand) || may_be_number && appraiser.appraise(operand).1 != Kind::Symbol {
            return self.reach = outer.max(own);
        }
        let at = Span::call_site().located_at(operand.span());
        let follows = self.record(Read::Follows(own), Usage::Place, at, &quote!(Prev));
        *operand = parse_quote_spanned!(at=> (#follows && (#operand)));
    }
}
