//! What each name in a matcher refers to.

use super::reads::Value;
use super::types::Declared;
use super::windows::Window;
use crate::automaton::PredicateId;
use crate::fragments::follow;
use crate::syntax::tokens::{flatten, suggestion, text_of};
use crate::syntax::{self, Field, Input, Name, Node};
use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::Error;

/// An index into [`Names::attributes`].
pub type AttributeId = usize;
/// An index into the input's variants.
pub type VariantId = usize;

const MAX_PREDICATES: usize = 120;

pub struct Attribute {
    pub name: Ident,
    pub declared: Declared,
    /// The variants that always have it, unless every event does.
    pub only_in: Option<Vec<VariantId>>,
    /// Its index among the `let`s, if it is one.
    pub computed: Option<usize>,
    /// What it is, if the user cannot name it.
    pub hidden: Option<Hidden>,
    /// Whether it depends on a window, and so is known only once the partition is.
    pub is_late: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hidden {
    /// What an attribute that is an `Option` holds. An event with `None` lacks it.
    Content(AttributeId),
    /// The value of this one of [`Names::windows`].
    Window(usize),
    /// Whether this attribute has no true value, as a window's sum did not fit.
    Overflowed(AttributeId),
}

impl Attribute {
    pub fn is_in(&self, variant: Option<VariantId>) -> bool {
        self.only_in.as_ref().is_none_or(|variants| variant.is_some_and(|variant| variants.contains(&variant)))
    }
}

pub struct Names<'s> {
    pub syntax: &'s syntax::Matcher,
    /// The input's, then the `let`s, then the hidden ones. Variants that declare a name with the same type share an entry.
    pub attributes: Vec<Attribute>,
    pub params: Vec<Declared>,
    pub variants: Vec<&'s Ident>,
    pub windows: Vec<Window>,
}

pub fn same(one: &Ident, other: &Ident) -> bool {
    text_of(one) == text_of(other)
}

fn no_repeats<'i>(names: impl IntoIterator<Item = &'i Ident>, what: &str) -> syn::Result<()> {
    let mut seen = std::collections::HashSet::new();
    let repeated = names.into_iter().find(|name| !seen.insert(text_of(name)));
    repeated.map_or(Ok(()), |name| Err(Error::new(name.span(), format!("there is already {what} named `{name}`"))))
}

impl<'s> Names<'s> {
    pub fn new(syntax: &'s syntax::Matcher) -> syn::Result<Self> {
        let (variants, lists): (Vec<_>, Vec<&[Field]>) = match &syntax.input {
            Input::Value(field) => (Vec::new(), vec![std::slice::from_ref(field)]),
            Input::Tuple(fields) | Input::Struct(_, fields) => (Vec::new(), vec![fields]),
            Input::Enum(_, variants) => variants.iter().map(|(name, shape)| (name, shape.fields())).unzip(),
        };
        no_repeats(variants.iter().copied(), "a variant")?;
        let mut attributes: Vec<Attribute> = Vec::new();
        for (variant, fields) in lists.iter().enumerate() {
            let others = syntax.lets.iter().map(|computed| &computed.field).chain(&syntax.params);
            no_repeats(fields.iter().chain(others).map(|field| &field.name), "an attribute or param")?;
            for Field { name, ty } in *fields {
                let declared = Declared::new(ty);
                let is_same = |known: &&mut Attribute| {
                    same(&known.name, name) && known.declared.spelling() == declared.spelling()
                };
                match attributes.iter_mut().find(is_same) {
                    Some(known) => known.only_in.get_or_insert_default().push(variant),
                    None => attributes.push(Attribute {
                        name: name.clone(),
                        declared,
                        only_in: Some(vec![variant]),
                        computed: None,
                        hidden: None,
                        is_late: false,
                    }),
                }
            }
        }
        attributes
            .iter_mut()
            .for_each(|attribute| _ = attribute.only_in.take_if(|variants| variants.len() == lists.len()));
        for (index, syntax::Let { field, .. }) in syntax.lets.iter().enumerate() {
            attributes.push(Attribute {
                name: field.name.clone(),
                declared: Declared::new(&field.ty),
                only_in: None,
                computed: Some(index),
                hidden: None,
                is_late: false,
            });
        }
        for id in 0..attributes.len() {
            let Attribute { name, declared, .. } = &attributes[id];
            let content = declared.content.as_deref().map(|content| Attribute {
                name: name.clone(),
                declared: content.clone(),
                only_in: Some(Vec::new()),
                computed: None,
                hidden: Some(Hidden::Content(id)),
                is_late: false,
            });
            attributes.extend(content);
        }
        for scope in 0..syntax.scopes.len() {
            let in_scope = syntax.predicates.iter().filter(|predicate| predicate.name.scope == scope);
            no_repeats(in_scope.map(|predicate| &predicate.name.ident), "a predicate")?;
        }
        if syntax.predicates.len() > MAX_PREDICATES || variants.len() > usize::from(u8::MAX) {
            let message = format!(
                "a matcher has at most {MAX_PREDICATES} predicates, those of each use of a fragment included, and 255 variants"
            );
            return Err(Error::new(syntax.pattern_at, message));
        }
        let params = syntax.params.iter().map(|param| Declared::new(&param.ty)).collect();
        let names = Self { syntax, attributes, params, variants, windows: Vec::new() };
        names.check_uses().map(|()| names)
    }

    pub fn is_value(&self, name: &Ident) -> bool {
        name == "event" || self.param(name).is_some() || !self.attributes_named(name).is_empty()
    }

    pub fn find_hidden(&self, hidden: Hidden) -> Option<AttributeId> {
        self.attributes.iter().position(|attribute| attribute.hidden == Some(hidden))
    }

    /// The attribute itself, or the `Option` whose content it is.
    pub fn whole(&self, id: AttributeId) -> AttributeId {
        if let Some(Hidden::Content(whole)) = self.attributes[id].hidden { whole } else { id }
    }

    /// The attribute that tells whether a sum behind this value overflowed, if one can.
    pub fn overflow_of(&self, value: Value) -> Option<AttributeId> {
        let Value::Attribute(id) = value else { return None };
        self.find_hidden(Hidden::Overflowed(self.whole(id)))
    }

    pub fn is_late(&self, value: Value) -> bool {
        matches!(value, Value::Attribute(id) if self.attributes[self.whole(id)].is_late)
    }

    /// Every attribute of this name. There are several if variants give it different types.
    pub fn attributes_named(&self, name: &Ident) -> Vec<AttributeId> {
        let is_named = |it: &Attribute| it.hidden.is_none() && same(&it.name, name);
        (0..self.attributes.len()).filter(|&id| is_named(&self.attributes[id])).collect()
    }

    /// The attribute that an event of this variant has under the name.
    pub fn attribute(&self, name: &Ident, variant: Option<VariantId>) -> syn::Result<AttributeId> {
        let named = self.attributes_named(name);
        if let Some(&id) = named.iter().find(|&&id| self.attributes[id].is_in(variant)) {
            return Ok(id);
        }
        let Some(&[owner, ..]) = named.first().and_then(|&id| self.attributes[id].only_in.as_deref()) else {
            return Err(self.unknown_attribute(name));
        };
        let owner = self.variants[owner];
        let message = format!(
            "not every event here has `{name}` with one type; read it inside `{owner}[…]`, or through a label, as in `step.{name}`"
        );
        Err(Error::new(name.span(), message))
    }

    pub fn unknown_attribute(&self, name: &Ident) -> Error {
        let known: Vec<_> = self.attributes.iter().map(|attribute| text_of(&attribute.name)).collect();
        let hint = suggestion(&text_of(name), known.iter().map(String::as_str));
        let hint =
            hint.unwrap_or_else(|| format!("; list it in `input`, as in `{name}: Type`, or compute it with `let`"));
        Error::new(name.span(), format!("no attribute named `{name}`{hint}"))
    }

    pub fn param(&self, name: &Ident) -> Option<usize> {
        self.syntax.params.iter().position(|param| same(&param.name, name))
    }

    pub fn variant(&self, name: &Ident) -> Option<VariantId> {
        self.variants.iter().position(|variant| same(variant, name))
    }

    /// The name that a fragment's parameter stands for, with its scope; or the name itself.
    pub fn follow(&self, name: &Ident, scope: usize) -> Option<(Ident, usize)> {
        let (tokens, scope) = follow(&self.syntax.scopes, name, scope);
        if let [TokenTree::Ident(name)] = &flatten(tokens)[..] { Some((name.clone(), scope)) } else { None }
    }

    /// The predicate that a name means: the scope's own, or else one from where the fragment is used.
    pub fn find_predicate(&self, name: &Ident, scope: usize) -> Option<PredicateId> {
        let (name, mut scope) = self.follow(name, scope)?;
        loop {
            let is_named =
                |predicate: &syntax::Predicate| predicate.name.scope == scope && same(&predicate.name.ident, &name);
            let found = self.syntax.predicates.iter().position(is_named);
            if found.is_some() || scope == 0 {
                return found;
            }
            scope = self.syntax.scopes[scope].parent;
        }
    }

    pub fn predicate(&self, Name { ident, scope }: &Name) -> syn::Result<PredicateId> {
        self.find_predicate(ident, *scope).ok_or_else(|| {
            let (ident, scope) = self.follow(ident, *scope).unwrap_or((ident.clone(), *scope));
            let visible = self.syntax.predicates.iter().filter(|predicate| [0, scope].contains(&predicate.name.scope));
            let known: Vec<_> = visible.map(|predicate| text_of(&predicate.name.ident)).collect();
            let name = text_of(&ident);
            let hint = match &*name.to_lowercase() {
                "every" => "; every event may start a run already, so leave it out and pick an `after_match`, such as `no_skip`".into(),
                "and" => "; both in any order is `(a & b)`".into(),
                "or" => "; a choice is `(a | b)`".into(),
                "then" | "next" | "followed_by" | "followedby" => "; `a b` is `b` right after `a`, and `a -> b` is `b` later".into(),
                "within" => "; `within` is a clause of its own, as in `within: 10 min;`".into(),
                "_" | "any" => "; any one event is `.`".into(),
                _ if self.variant(&ident).is_some() => format!("; name the variant in `predicates`, as in `{} = {name}`", name.to_lowercase()),
                _ => suggestion(&name, known.iter().map(String::as_str))
                    .unwrap_or_else(|| format!("; define it, as in `predicates: {{ {name} = condition }};`")),
            };
            Error::new(ident.span(), format!("no predicate named `{name}`{hint}"))
        })
    }

    /// Refuses `name(x)` in the pattern where neither is a predicate, which would else count as two mistakes.
    pub fn check_calls(&self) -> syn::Result<()> {
        let is_unknown = |name: &Name| self.find_predicate(&name.ident, name.scope).is_none();
        for pair in self.syntax.pattern.walk().into_iter().flat_map(|node| node.children().windows(2)) {
            if let [Node::Step(Some(name)), group @ Node::Sequence(_)] = pair
                && is_unknown(name)
                && group.walk().into_iter().flat_map(Node::names).all(is_unknown)
            {
                let name = &name.ident;
                let message = format!("no predicate named `{name}`; a fragment is used with a `!`, as in `{name}!(…)`");
                return Err(Error::new(name.span(), message));
            }
        }
        Ok(())
    }

    /// A read as people see it. In a fragment, its names are those that the matcher knows.
    pub fn shown(&self, read: TokenStream, scope: usize) -> String {
        let show = |token| match token {
            TokenTree::Ident(name) if scope != 0 => match self.find_predicate(&name, scope) {
                Some(label) => self.label(label),
                None => follow(&self.syntax.scopes, &name, scope).0.to_string(),
            },
            TokenTree::Group(arguments) => format!("({})", self.shown(arguments.stream(), scope)),
            TokenTree::Punct(comma) if comma.as_char() == ',' => ", ".to_owned(),
            token => token.to_string(),
        };
        flatten(read).into_iter().map(show).collect()
    }

    /// What `Label()` gives: the name after those of named uses, without the numbers that tell unnamed ones apart.
    pub fn output_label(&self, predicate: PredicateId) -> String {
        self.label(predicate).split('.').filter(|part| !part.contains('#')).collect::<Vec<_>>().join(".")
    }

    /// A predicate's name as people see it.
    pub fn label(&self, predicate: PredicateId) -> String {
        let Name { ident, scope } = &self.syntax.predicates[predicate].name;
        format!("{}{}", self.syntax.scopes[*scope].prefix, text_of(ident))
    }
}
