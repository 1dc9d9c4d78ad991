//! Finds the reads in a user's expression, and puts a numbered placeholder in the place of each.

mod macros;
mod missing;
mod windows;

pub use macros::parse_matches;
pub use missing::reading_of;

use super::reads::{Builtin, Read, Reading, Usage, bare_callee, builtin, dotted_names, near_miss, plain_name};
use super::site::Site;
use super::windows::Window;
use crate::syntax::tokens::{Errors, group_at, is_punct, regrouped, text_of};
use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::BinOp::{Add, And, Div, Mul, Or, Rem, Sub};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Stmt};

const PLACEHOLDER: &str = "__matchregex_read_";

/// Methods of `Option`, `Vec` and `String` that take `self` by value, and so need a copy of a stored aggregate.
const CONSUMING: [&str; 12] =
    ["into", "unwrap", "expect", "map", "and", "or", "ok_or", "filter", "is_some_and", "is_none_or", "zip", "flatten"];

/// An index into the matcher's readings.
pub type ReadingId = usize;

/// The reading that an identifier stands for, if it is a placeholder.
pub fn placeholder(ident: &Ident) -> Option<ReadingId> {
    ident.to_string().strip_prefix(PLACEHOLDER)?.parse().ok()
}

pub struct Lowering<'l> {
    pub site: Site<'l>,
    pub readings: &'l mut Vec<Reading>,
    pub errors: &'l mut Errors,
    /// Names that a format string may capture, each with what it reads.
    pub captures: Vec<(Ident, TokenStream)>,
    /// The built-ins that a call spells in lower case, as in `first(x)`.
    pub near_misses: Vec<Ident>,
    /// The windows that have no attribute yet.
    pub windows: Vec<Window>,
    /// How many earlier events the `Prev`s need that no operand around them has answered for.
    pub reach: usize,
    /// The names that the expression itself has bound here.
    locals: Vec<String>,
    closures: usize,
    /// What is done with the next expression visited.
    usage: Usage,
}

impl<'l> Lowering<'l> {
    pub fn new(site: Site<'l>, readings: &'l mut Vec<Reading>, errors: &'l mut Errors) -> Self {
        Self {
            site,
            readings,
            errors,
            captures: Vec::new(),
            near_misses: Vec::new(),
            windows: Vec::new(),
            reach: 0,
            locals: Vec::new(),
            closures: 0,
            usage: Usage::Place,
        }
    }

    pub fn lower(&mut self, expr: &mut Expr, usage: Usage) {
        self.usage = usage;
        self.visit_expr_mut(expr);
    }

    fn is_local(&self, name: &Ident) -> bool {
        self.locals.contains(&text_of(name))
    }

    fn record(&mut self, read: Read, usage: Usage, at: Span, written: &dyn ToTokens) -> Expr {
        let text = self.site.names.shown(written.to_token_stream(), self.site.scope);
        if let Read::Prev(_, distance) = read {
            self.reach = self.reach.max(distance);
        }
        let (role, is_in_closure) = (self.site.role, self.closures > 0);
        let reading = |read, usage, is_checked| Reading {
            read,
            role,
            usage,
            is_in_closure,
            is_compared: false,
            is_checked,
            at,
            text: text.clone(),
        };
        let check = self.overflow_check(&read).map(|check| reading(check, Usage::Place, false));
        let checked = reading(read, usage, check.is_some());
        self.readings.extend(check.into_iter().chain([checked]));
        let name = Ident::new(&format!("{PLACEHOLDER}{}", self.readings.len() - 1), at);
        Expr::Path(syn::ExprPath { attrs: Vec::new(), qself: None, path: name.into() })
    }

    /// What stands in for the expression, if it is a read.
    fn replacement(&mut self, expr: &Expr, usage: Usage) -> syn::Result<Option<Expr>> {
        if let Some(name) = plain_name(expr).filter(|name| !self.is_local(name)) {
            let scope = &self.site.names.syntax.scopes[self.site.scope];
            if let Some(argument) = scope.argument(name) {
                let (outer, locals) = (self.site, std::mem::take(&mut self.locals));
                let mut argument = parsed(argument);
                self.site.scope = scope.parent;
                self.lower(&mut argument, usage);
                (self.site, self.locals) = (outer, locals);
                // An error in the fragment's expression should not stretch to where the fragment is used.
                if let Expr::Path(read) = &mut argument
                    && read.path.get_ident().and_then(placeholder).is_some()
                {
                    read.path.segments[0].ident.set_span(name.span());
                }
                return Ok(Some(argument));
            }
            return Ok(self.site.name(name)?.map(|read| self.record(read, usage, name.span(), name)));
        }
        match expr {
            Expr::Field(_) => {
                let names = dotted_names(expr).filter(|names| !self.is_local(&names[0]));
                let Some([path @ .., member]) = names.as_deref() else { return Ok(None) };
                let Some(label) = self.site.label(path)? else { return Ok(None) };
                let read = self.site.through_label(label, member, path[0].span())?;
                Ok(Some(self.record(read, usage, member.span(), expr)))
            }
            Expr::Call(call) => {
                let Some(callee) = bare_callee(call) else { return Ok(None) };
                let Some(builtin) = builtin(&callee.ident)? else {
                    self.near_misses.extend(near_miss(&callee.ident));
                    return Ok(None);
                };
                let arguments: Vec<_> = call.args.iter().collect();
                if let (Builtin::AsIs, [argument]) = (builtin, &arguments[..]) {
                    let mut argument = (*argument).clone();
                    self.lower(&mut argument, usage);
                    return Ok(Some(argument));
                }
                if let Builtin::Over = builtin {
                    return self.lower_window(expr, callee.ident.span(), &arguments, usage).map(Some);
                }
                let read = self.site.call(builtin, callee, &arguments)?;
                Ok(read.map(|read| self.record(read, usage, callee.ident.span(), expr)))
            }
            _ => Ok(None),
        }
    }

    fn scoped(&mut self, work: impl FnOnce(&mut Self)) {
        let known = self.locals.len();
        work(self);
        self.locals.truncate(known);
    }

    fn lower_block(&mut self, block: &mut syn::Block, usage: Usage) {
        self.scoped(|this| {
            for statement in &mut block.stmts {
                match statement {
                    Stmt::Local(local) => {
                        if let Some(init) = &mut local.init {
                            this.lower(&mut init.expr, Usage::Place);
                            init.diverge.iter_mut().for_each(|(_, otherwise)| this.lower(otherwise, Usage::Place));
                        }
                        this.visit_pat_mut(&mut local.pat);
                    }
                    Stmt::Expr(expr, semicolon) => {
                        this.lower(expr, if semicolon.is_none() { usage } else { Usage::Place })
                    }
                    Stmt::Macro(statement) => this.visit_macro_mut(&mut statement.mac),
                    Stmt::Item(_) => {}
                }
            }
        });
    }
}

/// The expression; or if it is half typed, its tokens.
pub fn parsed(tokens: &TokenStream) -> Expr {
    syn::parse2(tokens.clone()).unwrap_or_else(|_| Expr::Verbatim(tokens.clone()))
}

/// The expression, in parentheses if it may need them.
fn as_operand(expr: Expr, at: Span) -> Expr {
    if matches!(expr, Expr::Lit(_) | Expr::Path(_)) {
        return expr;
    }
    let at = Span::call_site().located_at(at);
    Expr::Paren(syn::ExprParen { attrs: Vec::new(), paren_token: syn::token::Paren(at), expr: expr.into() })
}

impl VisitMut for Lowering<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let usage = std::mem::replace(&mut self.usage, Usage::Place);
        match self.replacement(expr, usage) {
            Ok(Some(new)) => return *expr = as_operand(new, expr.span()),
            Ok(None) => {}
            Err(error) => return self.errors.push(error),
        }
        // What goes into a tuple, an array, a struct or `Some` moves there.
        let element = if usage == Usage::Owned { usage } else { Usage::Argument };
        match expr {
            Expr::Paren(inner) => self.lower(&mut inner.expr, usage),
            // rustc ignores the invisible brackets in a macro's output, and `$sum * 2` would change its meaning.
            Expr::Group(group) => {
                let mut inner = (*group.expr).clone();
                self.lower(&mut inner, usage);
                *expr = as_operand(inner, expr.span());
            }
            // In a block of its own, rustc reports the gap at its last token, and reads on.
            Expr::Verbatim(tokens) => {
                let last = tokens.clone().into_iter().last();
                let (end, lowered) =
                    (last.as_ref().map_or_else(Span::call_site, TokenTree::span), self.lower_tokens(tokens.clone()));
                let block = group_at(Delimiter::Brace, lowered, end);
                // It takes `price.` for `price`, which would have the wrong type too.
                let lacks_member = last.is_some_and(|last| is_punct(&last, '.'));
                *tokens =
                    if lacks_member { quote!({ #block; ::core::option::Option::None.unwrap() }) } else { block.into() };
            }
            // Arithmetic takes its operands by value, while a comparison only looks.
            Expr::Binary(binary) if matches!(binary.op, Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_)) => {
                self.lower(&mut binary.left, Usage::Argument);
                self.lower(&mut binary.right, Usage::Argument);
            }
            Expr::Binary(binary) if matches!(binary.op, And(_) | Or(_)) => {
                self.lower_operand(&mut binary.left, false);
                self.lower_operand(&mut binary.right, false);
            }
            Expr::Binary(binary) => {
                visit_mut::visit_expr_binary_mut(self, binary);
                if let Some(comparison) = self.comparison(binary) {
                    *expr = comparison;
                }
            }
            Expr::Unary(syn::ExprUnary { op: syn::UnOp::Not(_), expr, .. }) => self.lower_operand(expr, true),
            Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
                elems.iter_mut().for_each(|expr| self.lower(expr, element));
            }
            Expr::Struct(literal) => {
                for field in &mut literal.fields {
                    field.colon_token.get_or_insert_default();
                    self.lower(&mut field.expr, element);
                }
                literal.rest.iter_mut().for_each(|rest| self.lower(rest, Usage::Argument));
            }
            Expr::Call(call) => {
                let wraps = plain_name(&call.func).is_some_and(|name| name == "Some" || name == "Ok");
                // A function may share its name with an attribute, which could not be called anyway.
                if plain_name(&call.func).is_none_or(|name| self.site.names.attributes_named(name).is_empty()) {
                    self.lower(&mut call.func, Usage::Place);
                }
                call.args
                    .iter_mut()
                    .for_each(|argument| self.lower(argument, if wraps { element } else { Usage::Argument }));
            }
            Expr::MethodCall(call) => {
                let method = call.method.to_string();
                let consumes = CONSUMING.iter().any(|start| {
                    method.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
                });
                self.lower(&mut call.receiver, if consumes { Usage::Argument } else { Usage::Place });
                call.args.iter_mut().for_each(|argument| self.lower(argument, Usage::Argument));
            }
            Expr::Closure(closure) => self.scoped(|this| {
                closure.inputs.iter_mut().for_each(|input| this.visit_pat_mut(input));
                this.closures += 1;
                this.lower(&mut closure.body, Usage::Argument);
                this.closures -= 1;
            }),
            Expr::Block(block) => self.lower_block(&mut block.block, element),
            Expr::If(choice) => {
                self.scoped(|this| {
                    this.lower(&mut choice.cond, Usage::Place);
                    this.lower_block(&mut choice.then_branch, element);
                });
                choice.else_branch.iter_mut().for_each(|(_, otherwise)| self.lower(otherwise, element));
            }
            Expr::Match(choice) => {
                self.lower(&mut choice.expr, Usage::Place);
                for arm in &mut choice.arms {
                    self.scoped(|this| {
                        this.visit_pat_mut(&mut arm.pat);
                        this.lower(&mut arm.body, element);
                    });
                }
            }
            Expr::Let(binding) => {
                self.lower(&mut binding.expr, Usage::Place);
                self.visit_pat_mut(&mut binding.pat);
            }
            Expr::ForLoop(each) => self.scoped(|this| {
                this.lower(&mut each.expr, Usage::Argument);
                this.visit_pat_mut(&mut each.pat);
                this.visit_block_mut(&mut each.body);
            }),
            Expr::While(_) => self.scoped(|this| visit_mut::visit_expr_mut(this, expr)),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.lower_block(block, Usage::Place);
    }

    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        self.locals.push(text_of(&pattern.ident));
        visit_mut::visit_pat_ident_mut(self, pattern);
    }

    fn visit_macro_mut(&mut self, mac: &mut syn::Macro) {
        self.lower_macro(mac);
    }
}

/// The tokens, with each placeholder replaced.
pub fn fill_in(tokens: TokenStream, replacement: &impl Fn(ReadingId) -> TokenStream) -> TokenStream {
    let fill = |token| match &token {
        TokenTree::Ident(ident) => placeholder(ident).map_or(token.clone(), |reading| {
            group_at(Delimiter::Parenthesis, replacement(reading), Span::call_site().located_at(ident.span()))
        }),
        TokenTree::Group(group) => regrouped(group, fill_in(group.stream(), replacement)),
        _ => token,
    };
    tokens.into_iter().map(fill).collect()
}
