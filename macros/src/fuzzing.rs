//! Feeds the whole compiler random tokens, and valid matchers with random mutations. It must answer every one.

use crate::{expand_fragments, expand_matchers};
use fastrand::Rng;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;

const WORDS: &str = r#"
    a b c x y t k f A B peak event not for in let struct pub crate self fn _ r#a r#fn é 'a '_ true false if match
    input params partition_by time pattern predicates output within max_gap require halt start after_match matching
    forward_unmatched forward_partial flush_on_punct recent once when_idle greedy no_skip skip_until skip_to_first
    rows each clock per_key skip_for else as None Option
    First Last Min Max Sum Average Collect CountDistinct Delta Count Fold IsMatch AsIs Prev Recent Over Running Label Now format matches
    u8 f64 bool str String s ms 0 1 2 7 1.5 1e400 5s 99999999999999999999999 'c' b"a" "" "a{2}" "((" "{x:y$}" "{}"
    . , ; : :: = == -> ~> | & * + ? ! < > - # $ @ .. () {} [] {0} {2,} {1,3} (a|) (a&b) a.x __matchregex_read_9
"#;

const FRAGMENT: &str = "
    peak(v, n, d) { pattern: up{1,n} -> not up for d; predicates: { up = v > Last(v) }; halt: v == Prev(v, n); }
";

const MATCHERS: [&str; 7] = [
    r#"pub struct M {
        input: Trade<'_> { k: &str, x: f64, y: u8 }; partition_by: k, y; pattern: . a+ b* (c | a{2,3});
        predicates: { a = x > First(x) && !(y == 1), b = Count(a) < 3 || IsMatch(), c = matches!(y, 1 | 2 if x > Sum(x)) };
        output: #[derive(Debug)] struct O { k: String, x: Option<f64> = Max(b.x), y: String = format!("{k} {y}") };
    }"#,
    "struct M {
        input: E { A { t: u64, x: u8 }, B(Inner { t: u64, y: bool }), C(t: u64) }; time: t in ms; within: 10 s;
        pattern: a -> not (b | c) ~> (a & b) -> not c for 5 s; predicates: { a = A[x > 1], b = B[y], c = C };
        after_match: skip_until(not a for 1 min); output: (u64, Vec<u8>) = (Delta(t), Collect(a.x));
    }",
    r#"struct M {
        input: x: u8; params: { f: u8 }; let y: u8 = x + f; pattern: "a+? b? c"; matching: greedy; recent: 2;
        predicates: { a = x > Prev(y, 2), b = [1, 2].iter().any(|x| *x > y), c = CountDistinct(x) > 1 };
        require: x != 0; after_match: skip_to_last(a); output: u8 = Fold::<A>(x) + Recent()[0];
    }"#,
    "struct M {
        input: (t: u64, x: u8); time: t in s; max_gap: T; pattern: a peak!(x, 2, 5 s) a; predicates: { a = x == 0 };
        after_match: skip_to_next; forward_partial: true; start: when_idle; output: u8 = Average(x);
    }",
    "struct M {
        input: (t: u64, k: Option<u8>, x: Option<u8>); time: t in d; partition_by: k?; let y: u8 = Over(2 h, Sum(b.x));
        pattern: a (peak!(y, 2, 5 d) as f); predicates: { a = Running(Max(x)) > Over(3, Min(y)), b = x == k };
        after_match: skip_to_last(f.up) else skip_to_next; output: Option<u8> = Last(f.up.y, 1);
    }",
    "struct M { input: x: u8; pattern: (a | b)* a (. b?){2}; predicates: { a = x == 1, b = x > 0 }; output: u8 = x; }",
    r#"struct S {
        input: L { t: u64, k: &str, x: u8 }; time: t in s; let y: bool = Matches(k, "a+bcde"); output: enum O;
        predicates: { a = x == 1 && k.contains("abcd") && f(x) };
        rule A { pattern: a; output: struct P { k: String, x: u8 }; }
        rule B { partition_by: k; pattern: b -> a; predicates: { b = A[x > 1] }; halt: y; after_match: no_skip; output: u8 = x; }
    }"#,
];

struct Fuzzer {
    random: Rng,
    words: Vec<TokenStream>,
}

impl Fuzzer {
    fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), words: WORDS.split_whitespace().map(tokens).collect() }
    }

    fn random_tokens(&mut self, most: usize) -> TokenStream {
        let piece = |_| match self.random.usize(..24) {
            kind @ 0..4 => {
                let delimiter = [Delimiter::Parenthesis, Delimiter::Brace, Delimiter::Bracket, Delimiter::None][kind];
                TokenTree::from(Group::new(delimiter, self.random_tokens(most / 2))).into()
            }
            _ => self.words[self.random.usize(..self.words.len())].clone(),
        };
        (0..most).map(piece).collect::<Vec<_>>().into_iter().take(self.random.usize(..=most)).collect()
    }

    /// Drops, replaces, doubles or adds to about one token in `rarity`.
    fn mutated(&mut self, valid: TokenStream, rarity: usize) -> TokenStream {
        let mutate = |token: TokenTree| match (self.random.usize(..4 * rarity), token) {
            (0, _) => TokenStream::new(),
            (1, _) => self.random_tokens(2),
            (2, token) => quote!(#token #token),
            (3, token) => self.random_tokens(2).into_iter().chain([token]).collect(),
            (_, TokenTree::Group(group)) => {
                TokenTree::from(Group::new(group.delimiter(), self.mutated(group.stream(), rarity))).into()
            }
            (_, token) => token.into(),
        };
        valid.into_iter().map(mutate).collect()
    }
}

fn tokens(text: &str) -> TokenStream {
    text.parse().unwrap()
}

/// Whether the compiler accepts the matcher.
fn compiles(fragment: &TokenStream, matcher: &TokenStream) -> bool {
    let expand = || {
        expand_fragments(quote!(runtime #fragment));
        expand_matchers(quote!(runtime; @ { #fragment } "peak" #matcher)).to_string()
    };
    let expansion = std::panic::catch_unwind(std::panic::AssertUnwindSafe(expand));
    !expansion.unwrap_or_else(|_| panic!("the compiler panicked on\n{fragment}\n{matcher}")).contains("compile_error")
}

#[test]
fn random_tokens_are_answered() {
    let mut fuzzer = Fuzzer::new(1);
    for _ in 0..2000 {
        let [one, other, third] = [(); 3].map(|()| fuzzer.random_tokens(6));
        compiles(&one, &other);
        let clauses = quote!(input: x: u8; predicates: { a = #other, b = true }; output: u8 = x #third;);
        compiles(&quote!(peak() { pattern: #third; }), &quote!(struct M { pattern: a #one; #clauses }));
    }
}

#[test]
fn mutated_matchers_are_answered() {
    let (mut fuzzer, fragment) = (Fuzzer::new(2), tokens(FRAGMENT));
    for matcher in MATCHERS.map(tokens) {
        assert!(compiles(&fragment, &matcher), "{matcher}");
        let mut mutated = || compiles(&fuzzer.mutated(fragment.clone(), 80), &fuzzer.mutated(matcher.clone(), 60));
        let accepted = (0..600).filter(|_| mutated()).count();
        assert!((30..570).contains(&accepted), "{accepted} accepted: both outcomes should be common");
    }
}

/// On a stack of the size that rustc gives its macros.
#[test]
fn expressions_as_deep_as_allowed_fit_the_stack_and_deeper_ones_are_refused() {
    let check = || {
        for (link, length) in
            [("!", 1), ("x +", 2), ("x == 1 &&", 6), ("|y|", 3), ("x.f(1) +", 5), ("&", 1), ("x =", 2)]
        {
            let with = |count: usize| {
                let output = link.repeat(count);
                let matcher = format!("struct M {{ input: x: u8; pattern: .; output: u8 = {output} x; }}");
                compiles(&TokenStream::new(), &tokens(&matcher))
            };
            assert!(with(990 / length), "{link}");
            assert!(!with(20_000), "{link}");
        }
    };
    std::thread::Builder::new().stack_size(8 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn limits_hold_for_each_matcher_and_not_for_the_invocation() {
    let matchers = tokens(&MATCHERS[0].repeat(100));
    assert!(compiles(&TokenStream::new(), &matchers));
}
