//! Finds the text predicates among an expression's tokens, and puts a call of a scan in the place of each.

use super::searches::Searches;
use crate::check::{Declared, Kind};
use crate::fragments::{Scope, follow};
use crate::syntax::tokens::{Errors, flatten, is_punct, is_word, regrouped, text_of};
use crate::syntax::{self, Input, Let};
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Error, LitStr};

/// An attribute, and what is looked for in it.
#[derive(Clone)]
pub struct Subject {
    pub name: String,
    /// Whether its `contains` is known to be that of `str`, and should join the pass.
    pub takes_literals: bool,
    pub searches: Searches,
}

impl Subject {
    pub fn all(input: &Input, lets: &[Let]) -> Vec<Self> {
        let mut subjects: Vec<Self> = Vec::new();
        for field in input.fields().into_iter().chain(lets.iter().map(|computed| &computed.field)) {
            let (name, is_text) = (text_of(&field.name), Declared::new(&field.ty).kind == Kind::Text);
            match subjects.iter_mut().find(|known| known.name == name) {
                Some(known) => known.takes_literals &= is_text,
                None => subjects.push(Self { name, takes_literals: is_text, searches: Searches::default() }),
            }
        }
        subjects
    }

    /// The hidden attribute that holds its scan.
    pub fn scan_name(&self) -> Ident {
        format_ident!("__matchregex_scan_{}", self.name)
    }
}

/// Where some tokens stand.
#[derive(Clone, Copy)]
struct Place<'p> {
    scopes: &'p [Scope],
    scope: usize,
    /// The names that may mean something other than the attribute. `None` if any may.
    hidden: Option<&'p [String]>,
}

impl Place<'_> {
    /// The tokens, or what was given for them if they are a fragment's parameter.
    fn followed(self, tokens: &[TokenTree]) -> Vec<TokenTree> {
        match &flatten(tokens.iter().cloned().collect())[..] {
            [TokenTree::Ident(name)] if !self.scopes.is_empty() => flatten(follow(self.scopes, name, self.scope).0),
            other => other.to_vec(),
        }
    }

    fn literal(self, tokens: &[TokenTree]) -> Option<LitStr> {
        syn::parse2(self.followed(tokens).into_iter().collect()).ok()
    }
}

/// The names that an expression binds anywhere.
struct Bindings(Vec<String>);

impl VisitMut for Bindings {
    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        self.0.push(text_of(&pattern.ident));
        visit_mut::visit_pat_ident_mut(self, pattern);
    }
}

fn mentions_text(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match &token {
        TokenTree::Group(group) => mentions_text(group.stream()),
        _ => ["Matches", "Capture", "contains"].iter().any(|word| is_word(&token, word)),
    })
}

pub struct Rewriter {
    pub subjects: Vec<Subject>,
    /// Whether a regex on anything but a subject is left for a later pass.
    pub leaves_others: bool,
    errors: Errors,
}

impl Rewriter {
    pub fn new(subjects: Vec<Subject>) -> Self {
        Self { subjects, leaves_others: true, errors: Errors::default() }
    }

    pub fn finish(self) -> syn::Result<Vec<Subject>> {
        self.errors.finish().map(|()| self.subjects)
    }

    /// Goes through all that reads the current event. Without `applies`, it only gathers the searches.
    pub fn matcher(&mut self, matcher: &mut syntax::Matcher, applies: bool) {
        let lets: Vec<_> = matcher.lets.iter().map(|computed| text_of(&computed.field.name)).collect();
        let values = matcher.lets.iter_mut().enumerate().map(|(index, it)| (&mut it.value, 0, &lets[index..]));
        let predicates = matcher.predicates.iter_mut().map(|it| (&mut it.body, it.name.scope, &[][..]));
        let guards = matcher.guards.iter_mut().map(|it| (&mut it.body, it.scope, &[][..]));
        for (tokens, scope, yet_to_compute) in values.chain(predicates).chain(guards) {
            let rewritten = self.expression(tokens, &matcher.scopes, scope, yet_to_compute);
            *tokens = rewritten.filter(|_| applies).unwrap_or_else(|| tokens.clone());
        }
        for used in 0..matcher.scopes.len() {
            for index in 0..matcher.scopes[used].arguments.len() {
                let Scope { arguments, parent, .. } = &matcher.scopes[used];
                if let Some(rewritten) = self.expression(&arguments[index].1, &matcher.scopes, *parent, &[])
                    && applies
                {
                    matcher.scopes[used].arguments[index].1 = rewritten;
                }
            }
        }
    }

    /// `None` if it has nothing to rewrite.
    fn expression(
        &mut self,
        tokens: &TokenStream,
        scopes: &[Scope],
        scope: usize,
        hidden: &[String],
    ) -> Option<TokenStream> {
        mentions_text(tokens.clone()).then(|| {
            let mut bindings = Bindings(hidden.to_vec());
            let is_whole = syn::parse2(tokens.clone()).map(|mut expr| bindings.visit_expr_mut(&mut expr)).is_ok();
            self.tokens(tokens.clone(), Place { scopes, scope, hidden: is_whole.then_some(&bindings.0) })
        })
    }

    /// Rewrites an expression whose attributes are not the current event's.
    pub fn on_its_own(&mut self, tokens: TokenStream) -> TokenStream {
        let place = Place { scopes: &[], scope: 0, hidden: None };
        if mentions_text(tokens.clone()) { self.tokens(tokens, place) } else { tokens }
    }

    fn tokens(&mut self, tokens: TokenStream, place: Place<'_>) -> TokenStream {
        let (tokens, mut result): (Vec<_>, _) = (tokens.into_iter().collect(), TokenStream::new());
        let mut index = 0;
        while let Some(token) = tokens.get(index) {
            let follows = |symbol, back: usize| index >= back && is_punct(&tokens[index - back], symbol);
            let is_member = follows('.', 1) || follows(':', 1) && follows(':', 2);
            let call = match &tokens[index..] {
                _ if is_member => None,
                [TokenTree::Ident(name), TokenTree::Group(arguments), ..] if name == "Matches" || name == "Capture" => {
                    self.regex(name, arguments, place).map(|call| (call, 2))
                }
                [_, dot, method, TokenTree::Group(needle), ..] if is_punct(dot, '.') && is_word(method, "contains") => {
                    self.contains(token, needle, place).map(|call| (call, 4))
                }
                _ => None,
            };
            let (rewritten, length) = call.unwrap_or_else(|| match token {
                TokenTree::Group(group) => {
                    // Nothing tells which names a macro binds.
                    let is_macro = follows('!', 1) && index >= 2 && matches!(tokens[index - 2], TokenTree::Ident(_));
                    let place = Place { hidden: place.hidden.filter(|_| !is_macro), ..place };
                    (regrouped(group, self.tokens(group.stream(), place)).into(), 1)
                }
                other => (other.to_token_stream(), 1),
            });
            result.extend(rewritten);
            index += length;
        }
        result
    }

    fn subject(&self, text: &[TokenTree], place: Place<'_>) -> Option<usize> {
        let (written, followed) = (flatten(text.iter().cloned().collect()), place.followed(text));
        let ([TokenTree::Ident(written)], [TokenTree::Ident(name)]) = (&written[..], &followed[..]) else {
            return None;
        };
        let is_attribute = !place.hidden?.contains(&text_of(written));
        self.subjects.iter().position(|subject| is_attribute && subject.name == text_of(name))
    }

    fn contains(&mut self, text: &TokenTree, needle: &Group, place: Place<'_>) -> Option<TokenStream> {
        let subject = self.subject(std::slice::from_ref(text), place)?;
        let subject = Some(&mut self.subjects[subject]).filter(|subject| subject.takes_literals)?;
        let id = subject.searches.literal(place.literal(&flatten(needle.stream()))?.value());
        let (scan, at) = (subject.scan_name(), Span::call_site().located_at(text.span()));
        Some(quote_spanned!(at=> #scan.has(#id, &#text)))
    }

    /// `None` leaves the call as it is. With another number of arguments, it is something of the user's.
    fn regex(&mut self, name: &Ident, arguments: &Group, place: Place<'_>) -> Option<TokenStream> {
        let parser = syn::punctuated::Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        let parsed = syn::parse::Parser::parse2(parser, arguments.stream()).ok()?;
        let [text, regex] = <[_; 2]>::try_from(Vec::from_iter(parsed)).ok()?;
        let [text, regex] = [text, regex].map(|expr| Vec::from_iter(expr.into_token_stream()));
        if arguments.delimiter() != Delimiter::Parenthesis {
            return None;
        }
        let Some(literal) = place.literal(&regex) else {
            let form = format!("the regex is compiled with the program, so write it out: `{name}(line, r\"(\\d+)\")`");
            self.errors.push(Error::new_spanned(TokenStream::from_iter(regex), form));
            return None;
        };
        let (subject, mut own) = (self.subject(&text, place), Searches::default());
        let searches = match subject {
            Some(subject) => &mut self.subjects[subject].searches,
            None if self.leaves_others => return None,
            None => &mut own,
        };
        let id = self.errors.take(searches.regex(&literal, name == "Capture"))?;
        let scan = subject.map_or_else(|| own.new_scan(), |it| self.subjects[it].scan_name().into_token_stream());
        let at = Span::call_site().located_at(name.span());
        let method = Ident::new(if name == "Capture" { "capture" } else { "has" }, at);
        let text_at = Span::call_site().located_at(text[0].span());
        let text = self.tokens(text.into_iter().collect(), place);
        let text = quote_spanned!(text_at=> &(#text));
        Some(quote_spanned!(at=> #scan.#method(#id, #text)))
    }
}
