//! Whether an expression may be evaluated where its answer is not needed. The declared types tell.

use super::lower::{parse_matches, placeholder};
use super::names::Names;
use super::reads::{Function, Read, Reading, Value, plain_name};
use super::types::{Declared, Kind};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, Lit, UnOp};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Cost {
    /// Cheap, and cannot panic.
    Harmless,
    /// Integer arithmetic, which panics where overflow is checked.
    Cheap,
    Costly,
}

const COSTLY: (Cost, Kind) = (Cost::Costly, Kind::Unknown);

pub struct Appraiser<'a> {
    pub names: &'a Names<'a>,
    pub readings: &'a [Reading],
}

impl Appraiser<'_> {
    fn kind_of(&self, value: Value) -> Kind {
        if let Value::Attribute(id) = value { self.names.attributes[id].declared.kind } else { Kind::Unknown }
    }

    fn read(&self, read: &Read) -> (Cost, Kind) {
        // Any other stored value is unwrapped, which only a live run survives.
        let stored = |kind: Kind| (if kind.is_primitive() { Cost::Harmless } else { Cost::Costly }, kind);
        match read {
            Read::Current(value) => (Cost::Harmless, self.kind_of(*value)),
            Read::Param(index) => (Cost::Harmless, self.names.params[*index].kind),
            Read::IsMatch | Read::Follows(_) => (Cost::Harmless, Kind::Symbol),
            Read::Prev(id, _) => stored(self.kind_of(Value::Attribute(*id))),
            Read::Label | Read::MatchNumber | Read::Ending | Read::Now => (Cost::Harmless, Kind::Unknown),
            Read::Recent => COSTLY,
            Read::Aggregate(aggregate) => match (aggregate.function, self.kind_of(aggregate.value)) {
                (Function::Count, _) => (Cost::Harmless, Kind::Integer),
                (Function::Sum, Kind::Float) => (Cost::Harmless, Kind::Float),
                (function, kind) if aggregate.is_optional && function.picks() && kind.is_primitive() => {
                    (if aggregate.offset.is_some() { Cost::Costly } else { Cost::Harmless }, Kind::Unknown)
                }
                _ if aggregate.is_optional => COSTLY,
                (Function::First | Function::Last, kind) => stored(kind),
                (Function::Min | Function::Max, kind) if kind.is_number() => stored(kind),
                (Function::Delta, Kind::Float) => (Cost::Harmless, Kind::Float),
                _ => COSTLY,
            },
        }
    }

    fn all<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Cost {
        exprs.into_iter().map(|expr| self.appraise(expr).0).max().unwrap_or(Cost::Harmless)
    }

    pub fn appraise(&self, expr: &Expr) -> (Cost, Kind) {
        match expr {
            Expr::Lit(literal) => (
                Cost::Harmless,
                match literal.lit {
                    Lit::Int(ref number) if number.suffix().starts_with('f') => Kind::Float,
                    Lit::Int(_) | Lit::Byte(_) => Kind::Integer,
                    Lit::Float(_) => Kind::Float,
                    Lit::Bool(_) | Lit::Char(_) => Kind::Symbol,
                    Lit::Str(_) => Kind::Text,
                    _ => Kind::Unknown,
                },
            ),
            Expr::Path(_) => plain_name(expr).and_then(placeholder).map_or((Cost::Harmless, Kind::Unknown), |id| {
                let (cost, kind) = self.read(&self.readings[id].read);
                (if self.readings[id].is_checked { Cost::Costly } else { cost }, kind)
            }),
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => self.appraise(expr),
            Expr::Reference(reference) => (self.appraise(&reference.expr).0, Kind::Unknown),
            Expr::Field(field) => (self.appraise(&field.base).0, Kind::Unknown),
            Expr::Cast(cast) => (self.appraise(&cast.expr).0, Declared::new(&cast.ty).kind),
            Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
                (self.all(elems), Kind::Unknown)
            }
            Expr::Struct(literal) if literal.rest.is_none() => {
                (self.all(literal.fields.iter().map(|field| &field.expr)), Kind::Unknown)
            }
            Expr::Unary(unary) => match (&unary.op, self.appraise(&unary.expr)) {
                (UnOp::Neg(_), (cost, Kind::Integer)) if !matches!(*unary.expr, Expr::Lit(_)) => {
                    (cost.max(Cost::Cheap), Kind::Integer)
                }
                (_, (cost, kind)) if kind.is_primitive() => (cost, kind),
                _ => COSTLY,
            },
            Expr::Binary(binary) => self.binary(binary),
            Expr::MethodCall(call) => self.method(call),
            // A comparison with a missing value.
            Expr::Call(call) if matches!(&*call.func, Expr::Path(it) if it.path.segments[0].ident == "__mr") => {
                (self.all(&call.args), if call.args.len() == 2 { Kind::Symbol } else { Kind::Unknown })
            }
            Expr::Macro(call) => match parse_matches(&call.mac) {
                Some((value, _, None)) if self.appraise(&value).0 == Cost::Harmless => (Cost::Harmless, Kind::Symbol),
                _ => COSTLY,
            },
            _ => COSTLY,
        }
    }

    fn binary(&self, binary: &syn::ExprBinary) -> (Cost, Kind) {
        use BinOp::*;
        let ((left_cost, left), (right_cost, right)) = (self.appraise(&binary.left), self.appraise(&binary.right));
        let cost = left_cost.max(right_cost);
        // A constant beside a number is taken for one.
        let is_constant =
            |expr: &Expr| matches!(expr, Expr::Path(_)) && plain_name(expr).and_then(placeholder).is_none();
        let kind = match (left, right) {
            (Kind::Unknown, kind) if is_constant(&binary.left) => kind,
            (kind, Kind::Unknown) if is_constant(&binary.right) => kind,
            _ if left == right => left,
            _ => Kind::Unknown,
        };
        let is_by_literal = matches!(&*binary.right, Expr::Lit(literal) if matches!(&literal.lit, Lit::Int(n) if n.base10_digits() != "0"));

        match (&binary.op, kind) {
            (Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_) | And(_) | Or(_), _) => (cost, Kind::Symbol),
            (Add(_) | Sub(_) | Mul(_) | Div(_), Kind::Float) => (cost, kind),
            (BitAnd(_) | BitOr(_) | BitXor(_), Kind::Integer | Kind::Symbol) => (cost, kind),
            (Div(_) | Rem(_) | Shl(_) | Shr(_), Kind::Integer) if is_by_literal => (cost, kind),
            // An integer times a constant may be a `Duration`.
            (Mul(_), Kind::Integer) if left != right => COSTLY,
            (Add(_) | Sub(_) | Mul(_), Kind::Integer) => (cost.max(Cost::Cheap), kind),
            _ => COSTLY,
        }
    }

    fn method(&self, call: &syn::ExprMethodCall) -> (Cost, Kind) {
        let (cost, kind) = self.appraise(&call.receiver);
        let (cost, name) = (cost.max(self.all(&call.args)), call.method.to_string());
        let takes_literals = call.args.iter().all(|argument| matches!(argument, Expr::Lit(_)));
        match (kind, &*name) {
            (Kind::Float, "abs" | "min" | "max" | "sqrt")
            | (Kind::Integer, "min" | "max" | "abs_diff" | "unsigned_abs") => (cost, kind),
            (Kind::Integer, "saturating_add" | "saturating_sub" | "wrapping_add" | "wrapping_sub" | "wrapping_mul") => {
                (cost, kind)
            }
            (Kind::Integer, "abs") => (cost.max(Cost::Cheap), kind),
            (Kind::Float, "is_nan" | "is_finite") | (Kind::Text, "is_empty") => (cost, Kind::Symbol),
            (Kind::Text, "starts_with" | "ends_with") if takes_literals => (cost, Kind::Symbol),
            (Kind::Text, "len") => (cost, Kind::Integer),
            (Kind::Text, "as_str") => (cost, kind),
            _ => COSTLY,
        }
    }
}

/// Makes integer arithmetic wrap.
impl VisitMut for Appraiser<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let can_wrap = self.appraise(expr) == (Cost::Cheap, Kind::Integer);
        visit_mut::visit_expr_mut(self, expr);
        *expr = match &*expr {
            _ if !can_wrap => return,
            Expr::Binary(syn::ExprBinary { left, op, right, .. }) => match op {
                BinOp::Add(_) => syn::parse_quote!(__mr::Wraps::add(#left, #right)),
                BinOp::Sub(_) => syn::parse_quote!(__mr::Wraps::sub(#left, #right)),
                BinOp::Mul(_) => syn::parse_quote!(__mr::Wraps::mul(#left, #right)),
                _ => return,
            },
            Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) => syn::parse_quote!(__mr::Wraps::neg(#expr)),
            Expr::MethodCall(syn::ExprMethodCall { receiver, method, .. }) if method == "abs" => {
                syn::parse_quote!(__mr::Wraps::abs(#receiver))
            }
            _ => return,
        };
    }
}
