//! The words of a pattern or an expression. The tests write these texts themselves, so a bad one panics.

/// A name as it stands in a matcher's text.
pub type Name = &'static str;

const PAIRS: [&str; 9] = ["->", "~>", "&&", "||", "==", "!=", "<=", ">=", "::"];

/// The tokens that are left, the next one last.
pub struct Tokens(Vec<&'static str>);

impl Tokens {
    pub fn new(text: &'static str) -> Self {
        let mut tokens = Vec::new();
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let (token, after) = rest.split_at(first_token_length(rest));
            tokens.push(token);
            rest = after.trim_start();
        }
        tokens.reverse();
        Self(tokens)
    }

    /// The token after `skipped` others, or "" past the end.
    pub fn peek(&self, skipped: usize) -> &'static str {
        self.0.iter().rev().nth(skipped).unwrap_or(&"")
    }

    pub fn take(&mut self) -> &'static str {
        self.0.pop().expect("the text ends early")
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.0.pop_if(|next| *next == token).is_some()
    }

    pub fn expect(&mut self, token: &str) {
        assert_eq!(self.take(), token);
    }

    pub fn expect_end(&self) {
        assert_eq!(self.peek(0), "");
    }

    pub fn number(&mut self) -> usize {
        self.take().parse().expect("a count")
    }

    /// A span, in milliseconds.
    pub fn span(&mut self) -> i64 {
        let amount: i64 = self.take().parse().expect("a span");
        match self.take() {
            "ms" => amount,
            "d" => amount * 86_400_000,
            unit => panic!("no unit `{unit}`"),
        }
    }
}

fn first_token_length(text: &str) -> usize {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let length_while = |accepts: &dyn Fn(char) -> bool| text.find(|c| !accepts(c)).unwrap_or(text.len());
    if let Some(quoted) = text.strip_prefix('"') {
        quoted.find('"').expect("a closing quote") + 2
    } else if text.starts_with(|c: char| c.is_ascii_digit()) {
        length_while(&|c| c.is_ascii_digit() || c == '.')
    } else if text.starts_with(is_word) {
        length_while(&is_word)
    } else if PAIRS.iter().any(|pair| text.starts_with(pair)) {
        2
    } else {
        1
    }
}
