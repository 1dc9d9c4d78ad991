//! The limits that keep the parser, and every stage that walks its trees by recursion, within the stack.

use super::tokens::{is_punct, is_word};
use proc_macro2::{TokenStream, TokenTree, token_stream};
use syn::Error;

const MAX_NESTING: usize = 64;
/// Bounds the depth of an expression's tree. A pattern's tree is only as deep as its brackets.
const MAX_EXPRESSION_TOKENS: usize = 1000;

/// A pair of brackets that is being read.
struct Level {
    tokens: token_stream::IntoIter,
    previous: Option<TokenTree>,
    /// The tokens of expression since the last `,` or `;`.
    unbroken: usize,
    is_pattern: bool,
}

impl Level {
    fn new(tokens: TokenStream, is_pattern: bool) -> Self {
        Self { tokens: tokens.into_iter(), previous: None, unbroken: 0, is_pattern }
    }
}

/// Checks a body of clauses, or with `is_pattern` the tokens of a pattern.
pub fn check_size(tokens: TokenStream, is_pattern: bool) -> syn::Result<()> {
    let mut open = vec![Level::new(tokens, is_pattern)];
    while let (depth, Some(level)) = (open.len(), open.last_mut()) {
        let Some(token) = level.tokens.next() else {
            open.pop();
            continue;
        };
        let previous = level.previous.replace(token.clone());
        if depth == 1 && previous.as_ref().is_none_or(|previous| is_punct(previous, ';')) {
            level.is_pattern = is_pattern || is_word(&token, "pattern");
        }
        let breaks = level.is_pattern || is_punct(&token, ',') || is_punct(&token, ';');
        level.unbroken = if breaks { 0 } else { level.unbroken + 1 };
        // A fragment's arguments and a silence's span are expressions.
        let holds_pattern = level.is_pattern && !previous.is_some_and(|it| is_punct(&it, '!') || is_word(&it, "for"));
        if open.iter().map(|level| level.unbroken).sum::<usize>() > MAX_EXPRESSION_TOKENS {
            let message = format!(
                "an expression has at most {MAX_EXPRESSION_TOKENS} tokens; move some of this one into a function"
            );
            return Err(Error::new(token.span(), message));
        }
        if matches!(&token, TokenTree::Ident(name) if name.to_string().starts_with("__matchregex")) {
            return Err(Error::new(token.span(), "names that begin with `__matchregex` are the macro's own"));
        }
        if let TokenTree::Group(group) = token {
            if depth > MAX_NESTING {
                return Err(Error::new(group.span_open(), format!("brackets nest at most {MAX_NESTING} deep")));
            }
            open.push(Level::new(group.stream(), holds_pattern));
        }
    }
    Ok(())
}
