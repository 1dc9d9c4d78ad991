//! Writes out the fragments that a pattern uses, each use in a scope of its own.
//!
//! A macro cannot look a name up. So a fragment is itself a macro, which calls the compiler again with its
//! definition in front of the matcher; this repeats until every definition is there.

use crate::syntax::tokens::{expression, flatten, group_at, is_punct, parse_all, regrouped};
use crate::syntax::{Fragment, Guard, Matcher, Name, Node, Predicate};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Error, LitStr, Token};

const MAX_DEPTH: usize = 16;
const MAX_USES: usize = 1000;

/// One use of a fragment. The matcher's own scope is the default.
#[derive(Default)]
pub struct Scope {
    /// The scope in which the arguments are read.
    pub parent: usize,
    pub arguments: Vec<(Ident, TokenStream)>,
    /// What the use is called, after `as`.
    pub name: Option<Ident>,
    /// What stands before its predicates' names when they are shown.
    pub prefix: String,
    key: String,
    depth: usize,
}

impl Scope {
    pub fn argument(&self, name: &Ident) -> Option<&TokenStream> {
        self.arguments.iter().find(|(parameter, _)| parameter == name).map(|(_, value)| value)
    }
}

/// Follows a parameter out to the tokens that were given for it. Returns them with the scope that they belong to.
pub fn follow(scopes: &[Scope], name: &Ident, mut scope: usize) -> (TokenStream, usize) {
    let mut tokens = TokenStream::from(TokenTree::from(name.clone()));
    while let [TokenTree::Ident(name)] = &flatten(tokens.clone())[..]
        && let Some(argument) = scopes[scope].argument(name)
    {
        (tokens, scope) = (argument.clone(), scopes[scope].parent);
    }
    (tokens, scope)
}

/// The tokens, with every parameter replaced by what the matcher gave for it.
pub fn written_out(scopes: &[Scope], tokens: TokenStream, scope: usize) -> TokenStream {
    let mut is_member = false;
    let write_out = |token: TokenTree| {
        let is_member = std::mem::replace(&mut is_member, is_punct(&token, '.'));
        match &token {
            TokenTree::Ident(name) if !is_member => scopes[scope].argument(name).map_or(token.clone(), |argument| {
                group_at(Delimiter::None, written_out(scopes, argument.clone(), scopes[scope].parent), name.span())
            }),
            TokenTree::Group(group) => regrouped(group, written_out(scopes, group.stream(), scope)),
            _ => token,
        }
    };
    tokens.into_iter().map(write_out).collect()
}

/// A fragment whose definition has not arrived.
pub struct Missing {
    pub path: TokenStream,
    pub key: String,
}

pub enum Inlining<T = Box<Matcher>> {
    Done(T),
    Needs(Missing),
    /// The fragment at this path has a mistake, which its definition has reported.
    Broken(TokenStream),
}

impl<T> Inlining<T> {
    pub fn try_map<U>(self, go_on: impl FnOnce(T) -> syn::Result<U>) -> syn::Result<Inlining<U>> {
        Ok(match self {
            Self::Done(done) => Inlining::Done(go_on(done)?),
            Self::Needs(missing) => Inlining::Needs(missing),
            Self::Broken(path) => Inlining::Broken(path),
        })
    }
}

pub fn inline(mut matcher: Matcher, definitions: &[(Group, LitStr)]) -> syn::Result<Inlining> {
    let mut pattern = std::mem::replace(&mut matcher.pattern, Node::Step(None));
    let stopped = inline_node(&mut pattern, 0, &mut matcher, definitions)?;
    matcher.pattern = pattern;
    Ok(stopped.unwrap_or(Inlining::Done(Box::new(matcher))))
}

fn inline_node(
    node: &mut Node,
    scope: usize,
    matcher: &mut Matcher,
    definitions: &[(Group, LitStr)],
) -> syn::Result<Option<Inlining>> {
    let children = match node {
        Node::Sequence(nodes) | Node::Choice(nodes) => &mut nodes[..],
        Node::After { inner, .. } | Node::Repeated(inner, _) => std::slice::from_mut(&mut **inner),
        Node::Fragment { path, arguments, name } => {
            let path: TokenStream = path.iter().cloned().collect();
            let mut key = path.to_string();
            if key.starts_with('$') {
                // Every crate's `$crate` prints alike.
                key = format!("{} {key}", matcher.scopes[scope].key);
            }
            let Some((definition, _)) = definitions.iter().find(|(_, known)| known.value() == key) else {
                if matcher.scopes[scope].depth >= MAX_DEPTH {
                    return Err(too_deep(arguments));
                }
                return Ok(Some(Inlining::Needs(Missing { path, key })));
            };
            if definition.stream().is_empty() {
                return Ok(Some(Inlining::Broken(path)));
            }
            let fragment = Fragment::parse(&syn::parse2(definition.stream())?)?;
            *node = instantiate(&fragment, key, arguments, name.take(), scope, matcher)?;
            return inline_node(node, matcher.scopes.len() - 1, matcher, definitions);
        }
        _ => &mut [],
    };
    children.iter_mut().find_map(|child| inline_node(child, scope, matcher, definitions).transpose()).transpose()
}

fn too_deep(arguments: &Group) -> Error {
    let message =
        format!("fragments nest at most {MAX_DEPTH} deep, with {MAX_USES} uses in all, and none may use itself");
    Error::new(arguments.span(), message)
}

fn instantiate(
    fragment: &Fragment,
    key: String,
    arguments: &Group,
    used_as: Option<Ident>,
    parent: usize,
    matcher: &mut Matcher,
) -> syn::Result<Node> {
    let tokens: Vec<_> = arguments.stream().into_iter().collect();
    let values =
        parse_all(&tokens, arguments.span(), "expected `,`", |input| input.parse_terminated(expression, Token![,]))?;
    let Fragment { name, parameters, .. } = fragment;
    if values.len() != parameters.len() {
        let parameters: Vec<_> = parameters.iter().map(Ident::to_string).collect();
        let message =
            format!("this fragment is used as `{name}!({})`; give one argument for each name", parameters.join(", "));
        return Err(Error::new(arguments.span(), message));
    }
    let (scope, depth) = (matcher.scopes.len(), matcher.scopes[parent].depth + 1);
    if depth > MAX_DEPTH || scope > MAX_USES {
        return Err(too_deep(arguments));
    }
    let arguments = parameters.iter().cloned().zip(values).collect();
    // Snapshots know labels by these names.
    let prefix = match &used_as {
        Some(used) => format!("{}{used}.", matcher.scopes[parent].prefix),
        None => format!("{name}#{scope}."),
    };
    matcher.scopes.push(Scope { parent, arguments, name: used_as, prefix, key, depth });
    let scoped = |Predicate { name, body }: &Predicate| Predicate {
        name: Name { ident: name.ident.clone(), scope },
        body: body.clone(),
    };
    matcher.predicates.extend(fragment.predicates.iter().map(scoped));
    matcher.guards.extend(fragment.guards.iter().map(|guard| Guard { scope, ..guard.clone() }));
    fragment.pattern(scope, &|parameter, _| written_out(&matcher.scopes, parameter.to_token_stream(), scope))
}
