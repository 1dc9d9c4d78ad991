//! Named uses of fragments, and the labels that are read through them, as in `left.rise`.

use super::names::{Names, same};
use crate::automaton::PredicateId;
use crate::syntax::Name;
use crate::syntax::tokens::{suggestion, text_of};
use proc_macro2::Ident;
use syn::Error;

impl Names<'_> {
    /// The scope of the use of that name in the pattern of `parent`.
    fn use_in(&self, parent: usize, name: &Ident) -> Option<usize> {
        let mut scopes = self.syntax.scopes.iter();
        scopes.position(|scope| scope.parent == parent && scope.name.as_ref().is_some_and(|own| same(own, name)))
    }

    /// How many of the path's first names are uses, each within the one before, and the scope of the last.
    pub fn uses_along(&self, path: &[Ident], scope: usize) -> Option<(usize, usize)> {
        let (first, scope) = self.follow(path.first()?, scope)?;
        let mut outward = std::iter::successors(Some(scope), |&it| (it != 0).then(|| self.syntax.scopes[it].parent));
        let (mut count, mut inner) = (1, outward.find_map(|parent| self.use_in(parent, &first))?);
        while let Some(deeper) = path.get(count).and_then(|name| self.use_in(inner, name)) {
            (count, inner) = (count + 1, deeper);
        }
        Some((count, inner))
    }

    /// The predicate, if the path is some uses and then one more name.
    pub fn label_in_use(&self, path: &[Ident], scope: usize) -> syn::Result<Option<PredicateId>> {
        let Some((count, inner)) = self.uses_along(path, scope) else { return Ok(None) };
        let own = || self.syntax.predicates.iter().enumerate().filter(|(_, it)| it.name.scope == inner);
        let (used, name) = match &path[count - 1..] {
            [used] => return Err(only_a_use(used)),
            [used, name] => (used, name),
            _ => return Ok(None),
        };
        own().find(|(_, it)| same(&it.name.ident, name)).map(|(id, _)| Some(id)).ok_or_else(|| {
            let known: Vec<_> = own().map(|(_, it)| text_of(&it.name.ident)).collect();
            let hint = suggestion(&text_of(name), known.iter().map(String::as_str)).unwrap_or_default();
            Error::new(name.span(), format!("the fragment `{used}` has no predicate named `{name}`{hint}"))
        })
    }

    /// The predicate that a path must name.
    pub fn label_at(&self, path: &[Ident], scope: usize) -> syn::Result<PredicateId> {
        let first = &path[0];
        if let Some(label) = self.label_in_use(path, scope)? {
            return Ok(label);
        } else if path.len() > 1 {
            let form = "a label is a predicate's name, or one in a named use of a fragment, as in `left.rise`";
            return Err(Error::new(first.span(), form));
        } else if self.find_predicate(first, scope).is_none() {
            self.check_not_private(first, scope)?;
        }
        self.predicate(&Name { ident: first.clone(), scope })
    }

    /// Refuses a name that is no label here, but would be one with the name of a use before or a predicate after it.
    pub fn check_not_private(&self, name: &Ident, scope: usize) -> syn::Result<()> {
        self.label_in_use(std::slice::from_ref(name), scope)?;
        let owners = self.syntax.predicates.iter().filter(|it| it.name.scope != 0 && same(&it.name.ident, name));
        let Some(owner) = owners.map(|it| &self.syntax.scopes[it.name.scope]).find(|it| it.parent == scope) else {
            return Ok(());
        };
        let advice = match &owner.name {
            Some(used) => format!("write `{used}.{name}`"),
            None => format!("name the use, as in `(fragment!(…) as left)`, and write `left.{name}`"),
        };
        Err(Error::new(name.span(), format!("`{name}` is a label of a fragment; {advice}")))
    }

    /// Refuses a use whose name means something else too.
    pub(super) fn check_uses(&self) -> syn::Result<()> {
        for (id, scope) in self.syntax.scopes.iter().enumerate() {
            let Some(name) = &scope.name else { continue };
            let is_label = |it: &crate::syntax::Predicate| it.name.scope == scope.parent && same(&it.name.ident, name);
            if self.use_in(scope.parent, name) != Some(id)
                || scope.parent == 0 && self.is_value(name)
                || self.syntax.predicates.iter().any(is_label)
            {
                let message = format!("`{name}` already names something here; give this use another name");
                return Err(Error::new(name.span(), message));
            }
        }
        Ok(())
    }
}

fn only_a_use(name: &Ident) -> Error {
    let message = format!("`{name}` is a use of a fragment; go on to one of its labels, as in `{name}.rise.price`");
    Error::new(name.span(), message)
}
