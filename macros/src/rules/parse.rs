//! A set's body, and the groups that it uses, as a header and a list of rules.

use crate::fragments::{self, Inlining, Missing};
use crate::syntax::tokens::{Errors, flatten, group_at, is_punct, is_word, parse_all, text_of};
use crate::syntax::{Clauses, Declaration, Definition, Matcher, Output, OutputStruct};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, LitStr, Token, Type, Visibility};

const SET_CLAUSES: [&str; 6] = ["input", "time", "params", "let", "predicates", "output"];
const GROUP_CLAUSES: [&str; 2] = ["let", "predicates"];
const OUTPUT_FORM: &str = "a set's output is a type that each rule's converts into, as in `output: Alert;`, or an enum with \
                           a variant for each rule, as in `output: enum Alert;`";

pub struct Set {
    /// A matcher of any one event, with all that the rules share.
    pub header: Matcher,
    pub output: SetOutput,
    pub rules: Vec<Rule>,
}

pub enum SetOutput {
    Type(Box<Type>),
    Enum(Vec<Attribute>, Visibility, Ident),
}

pub struct Rule {
    pub docs: Vec<Attribute>,
    pub name: Ident,
    /// Its output is a value. It has no input until it is connected.
    pub syntax: Matcher,
    /// The struct that its `output` declares.
    pub declared: Option<OutputStruct>,
    /// Its body as written.
    pub tokens: TokenStream,
    /// How many of its predicates, at the end, are the set's.
    pub shared_predicates: usize,
    /// The rules whose matches it takes.
    pub takes: Vec<usize>,
}

enum Item {
    Rule(Vec<Attribute>, Ident, Group),
    Use(TokenStream),
    Clause(Vec<TokenTree>),
}

fn starts_item(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [word, TokenTree::Ident(_), ..] if is_word(word, "rule") || is_word(word, "use"))
        || matches!(tokens, [word, TokenTree::Punct(_), ..] if is_word(word, "use"))
}

/// Whether the body has a rule, or uses a group.
pub fn is_set(declaration: &Declaration) -> bool {
    let tokens = flatten(declaration.body.stream());
    tokens.split(|token| is_punct(token, ';')).any(|mut clause| {
        while let [hash, TokenTree::Group(_), rest @ ..] = clause
            && is_punct(hash, '#')
        {
            clause = rest;
        }
        starts_item(clause)
    })
}

fn is_group(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(_))
}

fn item(input: ParseStream) -> syn::Result<Item> {
    let attributes = input.call(Attribute::parse_outer)?;
    if let Some(other) = attributes.iter().find(|attribute| !attribute.path().is_ident("doc")) {
        return Err(Error::new_spanned(other, "only doc comments can stand before a rule"));
    }
    if input.cursor().ident().is_some_and(|(word, _)| word == "rule") {
        let at = input.parse::<Ident>()?.span();
        let form = |_| Error::new(at, "a rule is written `rule Name { pattern: …; output: …; }`");
        let (name, body): (_, Group) = (input.parse().map_err(form)?, input.parse().map_err(form)?);
        input.parse::<Option<Token![;]>>()?;
        return Ok(Item::Rule(attributes, name, body));
    }
    let mut tokens = Vec::new();
    while !input.is_empty() && input.parse::<Option<Token![;]>>()?.is_none() {
        tokens.push(input.parse::<TokenTree>()?);
    }
    let is_rule = |next: &[TokenTree]| is_word(&next[0], "rule") && starts_item(next) && is_group(&next[2]);
    if let Some(next) = tokens.windows(3).find(|next| is_rule(next)) {
        return Err(Error::new(next[0].span(), "the clause before this rule must end with `;`"));
    }
    match &tokens[..] {
        [word, path @ ..] if is_word(word, "use") => {
            let form = "name one group of rules, as in `use crate::ssh::rules;`";
            parse_all(path, word.span(), form, syn::Path::parse_mod_style).map_err(|it| Error::new(it.span(), form))?;
            Ok(Item::Use(path.iter().cloned().collect()))
        }
        _ => Ok(Item::Clause(tokens)),
    }
}

fn items(body: &Group) -> syn::Result<Vec<Item>> {
    let all = |input: ParseStream| std::iter::from_fn(|| (!input.is_empty()).then(|| item(input))).collect();
    all.parse2(body.stream())
}

fn matcher(name: &Ident, clauses: TokenStream) -> syn::Result<Matcher> {
    let TokenTree::Group(body) = group_at(Delimiter::Brace, clauses, name.span()) else { unreachable!() };
    let (attributes, visibility) = (Vec::new(), Visibility::Inherited);
    Matcher::parse(&Declaration { attributes, visibility, name: name.clone(), body, mistake: None })
}

/// The first clause whose name `is_misplaced`, with the message that `explain` gives for it.
fn refuse_clause(tokens: TokenStream, is_misplaced: impl Fn(&str) -> bool, explain: &str) -> syn::Result<()> {
    let clauses = Clauses::split(&Group::new(Delimiter::Brace, tokens))?;
    let misplaced = clauses.0.iter().map(|clause| &clause.name).find(|name| is_misplaced(&name.to_string()));
    misplaced.map_or(Ok(()), |name| match name == "clock" {
        true => Err(Error::new(
            name.span(),
            "a set has one clock; give a rule that needs one for each key a matcher of its own",
        )),
        false => Err(Error::new(name.span(), format!("`{name}` {explain}"))),
    })
}

/// The clauses among the items, but for `output`, as a matcher of any one event.
fn shared_clauses(name: &Ident, items: &[Item], is_group: bool) -> syn::Result<Matcher> {
    let clauses = items.iter().filter_map(|item| if let Item::Clause(tokens) = item { Some(tokens) } else { None });
    let all = clauses.clone().map(|tokens| quote!(#(#tokens)*;)).collect();
    match is_group {
        true => refuse_clause(
            all,
            |it| !GROUP_CLAUSES.contains(&it),
            "belongs in a rule, or in the set that uses this group",
        ),
        false => refuse_clause(all, |it| !SET_CLAUSES.contains(&it), "belongs in a rule, since each has its own"),
    }?;
    let clauses = clauses.filter(|tokens| !tokens.first().is_some_and(|first| is_word(first, "output")));
    let (clauses, input) = (clauses.map(|tokens| quote!(#(#tokens)*;)), is_group.then(|| quote!(input: ();)));
    matcher(name, quote!(#input pattern: .; output: () = (); #(#clauses)*))
}

fn set_output(name: &Ident, items: &[Item]) -> syn::Result<SetOutput> {
    let tokens = items.iter().find_map(|item| match item {
        Item::Clause(tokens) if tokens.first().is_some_and(|first| is_word(first, "output")) => Some(tokens),
        _ => None,
    });
    let tokens =
        tokens.ok_or_else(|| Error::new(name.span(), format!("`{name}` has no `output` clause; {OUTPUT_FORM}")))?;
    let output = |input: ParseStream| {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        Ok(match input.parse::<Option<Token![enum]>>()? {
            Some(_) => SetOutput::Enum(attributes, visibility, input.parse()?),
            None => SetOutput::Type(input.parse()?),
        })
    };
    parse_all(&tokens[2..], tokens[0].span(), "", output).map_err(|error| Error::new(error.span(), OUTPUT_FORM))
}

fn rule_syntax(name: &Ident, body: &Group) -> syn::Result<Matcher> {
    let is_shared = |clause: &str| ["input", "time", "params", "clock"].contains(&clause);
    refuse_clause(body.stream(), is_shared, "belongs to the set, since all its rules share it")?;
    let clauses = body.stream();
    matcher(name, quote!(input: (); #clauses))
}

/// What is wrong with a group of rules, as far as can be told without its set.
pub fn check_group(group: &Definition) -> syn::Result<()> {
    if let Some(extra) = group.parameters.first() {
        return Err(Error::new(extra.span(), "a group of rules is written `name { rule Name { … } … }`"));
    }
    let (items, mut errors) = (items(&group.body)?, Errors::default());
    errors.take(shared_clauses(&group.name, &items, true));
    for item in &items {
        if let Item::Rule(_, name, body) = item {
            errors.take(rule_syntax(name, body));
        }
    }
    errors.finish()
}

impl Set {
    pub fn parse(declaration: &Declaration, fetched: &[(Group, LitStr)]) -> syn::Result<Inlining<Self>> {
        if let Some(mistake) = &declaration.mistake {
            return Err(mistake.clone());
        }
        let mut pending = items(&declaration.body)?;
        let mut header = shared_clauses(&declaration.name, &pending, false)?;
        let output = set_output(&declaration.name, &pending)?;
        let (mut rules, mut used, mut errors) = (Vec::<Rule>::new(), Vec::new(), Errors::default());
        pending.reverse();
        while let Some(item) = pending.pop() {
            match item {
                Item::Clause(_) => {}
                Item::Use(path) => {
                    let key = format!("use {path}");
                    let Some((definition, _)) = fetched.iter().find(|(_, known)| known.value() == key) else {
                        return Ok(Inlining::Needs(Missing { path, key }));
                    };
                    if definition.stream().is_empty() {
                        return Ok(Inlining::Broken(path));
                    } else if used.contains(&key) {
                        return Err(Error::new_spanned(path, "the set uses this group already"));
                    }
                    let group: Definition = syn::parse2(definition.stream())?;
                    if !group.parameters.is_empty() {
                        return Err(Error::new_spanned(path, "this is a fragment; use it in a rule's `pattern`"));
                    }
                    let items = items(&group.body)?;
                    let Matcher { lets, predicates, .. } = shared_clauses(&group.name, &items, true)?;
                    header.lets.extend(lets);
                    header.predicates.extend(predicates);
                    pending.extend(items.into_iter().rev());
                    used.push(key);
                }
                Item::Rule(_, name, _) if rules.iter().any(|rule| text_of(&rule.name) == text_of(&name)) => {
                    errors.push(Error::new(name.span(), format!("there is already a rule named `{name}`")));
                }
                Item::Rule(docs, name, body) => {
                    match errors.take(rule_syntax(&name, &body).and_then(|it| fragments::inline(it, fetched))) {
                        Some(Inlining::Done(syntax)) => rules.push(Rule::new(docs, name, *syntax, body.stream())),
                        Some(Inlining::Needs(missing)) => return Ok(Inlining::Needs(missing)),
                        Some(Inlining::Broken(path)) => return Ok(Inlining::Broken(path)),
                        None => {}
                    }
                }
            }
        }
        let mut seen = std::collections::HashSet::new();
        for name in header.predicates.iter().map(|it| &it.name.ident).filter(|name| !seen.insert(text_of(name))) {
            errors.push(Error::new(name.span(), format!("the set already has a predicate named `{name}`")));
        }
        errors.finish()?;
        if rules.is_empty() {
            return Err(Error::new(declaration.name.span(), "this set has no rule"));
        }
        Ok(Inlining::Done(Self { header, output, rules }))
    }
}

impl Rule {
    fn new(docs: Vec<Attribute>, name: Ident, mut syntax: Matcher, tokens: TokenStream) -> Self {
        let mut declared = None;
        if let Output::Struct(OutputStruct { name, fields, .. }) = &syntax.output {
            let fields = fields.iter().map(|field| {
                let name = &field.name;
                field.value.as_ref().map_or_else(|| quote!(#name: #name), |value| quote!(#name: #value))
            });
            let value = Output::Value(syn::parse_quote!(#name), quote!(#name { #(#fields),* }));
            if let Output::Struct(written) = std::mem::replace(&mut syntax.output, value) {
                declared = Some(written);
            }
        }
        Self { docs, name, syntax, declared, tokens, shared_predicates: 0, takes: Vec::new() }
    }

    pub fn output_type(&self) -> &Type {
        let Output::Value(ty, _) = &self.syntax.output else { unreachable!("`new` has made it a value") };
        ty
    }
}
