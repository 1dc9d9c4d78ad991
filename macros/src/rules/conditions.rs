//! What can be told of a rule's expressions before their names are resolved.

use crate::syntax::tokens::text_of;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::HashSet;
use syn::{BinOp, Expr, UnOp};

/// Adds every name in the tokens, and with `in_strings` every word that a format string might capture.
pub fn mentions(tokens: TokenStream, in_strings: bool, names: &mut HashSet<String>) {
    for token in tokens {
        match token {
            TokenTree::Ident(name) => _ = names.insert(text_of(&name)),
            TokenTree::Group(group) => mentions(group.stream(), in_strings, names),
            TokenTree::Literal(literal) if in_strings => {
                let text = literal.to_string();
                let holes = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
                names.extend(
                    holes.flat_map(|hole| hole.split(|c: char| !c.is_alphanumeric() && c != '_')).map(Into::into),
                );
            }
            _ => {}
        }
    }
}

/// Visits the operands of the `&&`, `||` and `!` at the top of a condition, which `visit` may replace. It says whether
/// it did.
pub fn visit_tests(condition: &mut TokenStream, visit: &mut dyn FnMut(&mut Expr) -> bool) {
    fn walk(expr: &mut Expr, visit: &mut dyn FnMut(&mut Expr) -> bool) -> bool {
        match expr {
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Unary(syn::ExprUnary { op: UnOp::Not(_), expr, .. }) => walk(expr, visit),
            Expr::Binary(syn::ExprBinary { left, op: BinOp::And(_) | BinOp::Or(_), right, .. }) => {
                walk(left, visit) | walk(right, visit)
            }
            _ => visit(expr),
        }
    }
    if let Ok(mut expr) = syn::parse2(condition.clone())
        && walk(&mut expr, visit)
    {
        *condition = expr.into_token_stream();
    }
}
