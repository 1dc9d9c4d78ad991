//! Reads among tokens whose grammar is not known: the arguments of a macro, and an expression that is half typed.

use super::Lowering;
use crate::check::reads::{Usage, builtin, plain_name};
use crate::syntax::tokens::{is_punct, regrouped, starts_with_colon, text_of};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Expr, Pat, Token};

/// The parts of `matches!(value, pattern if guard)`.
pub fn parse_matches(mac: &syn::Macro) -> Option<(Expr, Pat, Option<Expr>)> {
    let parts = |input: ParseStream| {
        let value = input.parse()?;
        input.parse::<Token![,]>()?;
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
        input.parse::<Option<Token![,]>>()?;
        Ok((value, pattern, guard))
    };
    mac.path.segments.last().filter(|name| name.ident == "matches").and_then(|_| parts.parse2(mac.tokens.clone()).ok())
}

impl Lowering<'_> {
    pub(super) fn lower_macro(&mut self, mac: &mut syn::Macro) {
        if let Some((mut value, mut pattern, mut guard)) = parse_matches(mac) {
            self.lower(&mut value, Usage::Place);
            self.scoped(|this| {
                this.visit_pat_mut(&mut pattern);
                guard.iter_mut().for_each(|guard| this.lower(guard, Usage::Place));
            });
            let guard = guard.iter();
            return mac.tokens = quote!(#value, #pattern #(if #guard)*);
        }
        let Ok(mut arguments) = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(mac.tokens.clone()) else {
            return mac.tokens = self.lower_tokens(mac.tokens.clone());
        };
        let name_of = |argument: &Expr| {
            if let Expr::Assign(named) = argument { plain_name(&named.left).map(text_of) } else { None }
        };
        let named: Vec<_> = arguments.iter().filter_map(name_of).collect();
        let usage = if mac.path.is_ident("vec") { Usage::Argument } else { Usage::Place };
        for argument in &mut arguments {
            match argument {
                Expr::Assign(named) => self.lower(&mut named.right, usage),
                Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => self.capture(text, &named),
                _ => self.lower(argument, usage),
            }
        }
        mac.tokens = arguments.into_token_stream();
    }

    /// Lowers tokens that are not an expression, by the look of each name.
    pub(super) fn lower_tokens(&mut self, tokens: TokenStream) -> TokenStream {
        let (tokens, mut lowered): (Vec<_>, _) = (tokens.into_iter().collect(), TokenStream::new());
        let mut index = 0;
        while let Some(token) = tokens.get(index) {
            let follows = |symbol, back: usize| index >= back && is_punct(&tokens[index - back], symbol);
            let is_member = follows('.', 1) && !follows('.', 2) || follows(':', 1) && follows(':', 2);
            let length = match &tokens[index..] {
                [TokenTree::Ident(_), rest @ ..] if is_member || starts_with_colon(rest) => 0,
                [TokenTree::Ident(name), TokenTree::Group(_), ..] if matches!(builtin(name), Ok(Some(_))) => 2,
                [TokenTree::Ident(name), dot, TokenTree::Ident(_), ..]
                    if is_punct(dot, '.') && !self.site.is_value(name) =>
                {
                    self.labelled_length(&tokens[index..])
                }
                [TokenTree::Ident(_), ..] => 1,
                _ => 0,
            };
            if let Ok(mut expr) = syn::parse2(tokens[index..index + length].iter().cloned().collect()) {
                self.lower(&mut expr, Usage::Place);
                expr.to_tokens(&mut lowered);
                index += length;
                continue;
            }
            lowered.extend([match token {
                TokenTree::Group(group) => regrouped(group, self.lower_tokens(group.stream())),
                other => other.clone(),
            }]);
            index += 1;
        }
        lowered
    }

    /// How many of the tokens are `label.attribute`, with the uses of fragments before it.
    fn labelled_length(&self, tokens: &[TokenTree]) -> usize {
        let names = tokens.iter().enumerate().step_by(2).map_while(|(index, token)| match token {
            TokenTree::Ident(name) if index == 0 || is_punct(&tokens[index - 1], '.') => Some(name.clone()),
            _ => None,
        });
        let path: Vec<_> = names.collect();
        let uses = self.site.names.uses_along(&path, self.site.scope).map_or(0, |(count, _)| count);
        2 * path.len().min(uses + 2) - 1
    }

    /// Binds the names that a format string captures, as in `format!("{symbol}")`.
    fn capture(&mut self, text: &syn::LitStr, named: &[String]) {
        let text_value = text.value().replace("{{", "");
        let holes = text_value.split('{').skip(1).filter_map(|rest| rest.split_once('}')).map(|(hole, _)| hole);
        for hole in holes {
            let (argument, format) = hole.split_once(':').unwrap_or((hole, ""));
            let widths = format.split_inclusive('$').filter_map(|part| part.strip_suffix('$'));
            let widths = widths.filter_map(|part| part.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
            for word in widths.chain([argument.trim()]).filter(|word| !named.iter().any(|name| name == word)) {
                let Ok(mut name) = syn::parse_str::<Ident>(word) else { continue };
                name.set_span(text.span());
                let mut expr = syn::parse_quote!(#name);
                self.lower(&mut expr, Usage::Place);
                if plain_name(&expr) != Some(&name) {
                    self.captures.push((name, expr.into_token_stream()));
                }
            }
        }
    }
}
