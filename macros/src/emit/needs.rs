//! The types of the attributes, each behind a check of what the matcher needs of it.
//!
//! A type that lacks a trait would be reported wherever generated code relies on it. So that code knows the type only by
//! an alias, which depends on a constant that makes the check. If the constant has an error, so has the alias, and rustc
//! says nothing more about it.

use super::event::with_lifetime;
use super::{Generator, numbered};
use crate::check::{AttributeId, Declared, Function, Kind, Read, Reading, Usage, Value};
use crate::machine::{Access, Folder, Keeps, Source};
use crate::syntax::Output;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

/// What a type must be, and the user's token that asks for it.
enum Need {
    /// One of the runtime's `needs`.
    Trait(TokenStream, Span),
    /// A time type that knows its unit, or one that is given a unit.
    Unit { is_given: bool, attribute: Ident },
    /// Not an `Option` under another name, whose `None` would pass for a value.
    NoOption { attribute: Ident, at: Span },
}

/// Declares `name` as an alias of `ty`. The needs are checked in turn, up to the first that fails.
fn checked_alias(name: &Ident, mut ty: TokenStream, needs: impl IntoIterator<Item = Need>) -> TokenStream {
    let mut aliases = TokenStream::new();
    for (index, need) in needs.into_iter().enumerate() {
        let mut unchecked = format_ident!("{name}Unchecked{index}");
        aliases.extend(quote!(pub type #unchecked = #ty;));
        let check = match need {
            Need::Trait(bound, at) => {
                unchecked.set_span(at);
                quote!(<#unchecked as __mr::needs::#bound>::MET)
            }
            Need::Unit { is_given, attribute } => {
                let message = match is_given {
                    true => format!("this type knows its own unit; write `time: {attribute};`"),
                    false => format!(
                        "an integer time needs its unit: `time: {attribute} in ms;` (or `ns`, `us`, `s`, `min`, `h`, `d`)"
                    ),
                };
                let panic = quote_spanned!(attribute.span()=> ::core::panic!(#message));
                quote!(<#unchecked as __mr::Time>::UNIT.is_none() == #is_given || #panic)
            }
            Need::NoOption { attribute, at } => {
                let message = format!(
                    "`{attribute}` is an `Option` under another name; declare it as `Option<…>`, so that `None` counts as missing"
                );
                let panic = quote_spanned!(at=> ::core::panic!(#message));
                quote!({ use __mr::needs::NoOption as _; !__mr::needs::Probe::<#unchecked>::IS_OPTION || #panic })
            }
        };
        ty = quote!(__mr::needs::Checked<{ #check }, #unchecked>);
    }
    quote!(#aliases pub type #name = #ty;)
}

/// The trait that an aggregator needs of its values.
fn need_of_function(function: Function) -> Option<TokenStream> {
    Some(match function {
        Function::Sum | Function::Average => quote!(Addend),
        Function::Delta => quote!(Subtrahend),
        Function::Min | Function::Max => quote!(Ordered),
        Function::CountDistinct => quote!(Distinguishable),
        Function::First | Function::Last | Function::Collect => quote!(Storable),
        Function::Fold | Function::Count => return None,
    })
}

impl Generator<'_> {
    /// An attribute's type as declared, or the `T` of a `&T`.
    pub(super) fn written_type(&self, id: AttributeId, lifetime: &TokenStream) -> TokenStream {
        let declared = self.matcher.declared(id);
        with_lifetime(declared.referent.as_ref().unwrap_or(&declared.ty), lifetime)
    }

    /// The same, by its alias. One with a lifetime has none, as it is never stored.
    pub(super) fn attribute_type(&self, id: AttributeId, lifetime: &TokenStream) -> TokenStream {
        match self.matcher.declared(id).is_fleeting {
            true => self.written_type(id, lifetime),
            false => numbered("__MatchregexType", id).into_token_stream(),
        }
    }

    pub(super) fn copies_whole_event(&self) -> bool {
        let input = Declared::new(&self.matcher.syntax.input.ty());
        !self.needs_of(Value::Event).is_empty() && !input.is_fleeting && input.referent.is_none()
    }

    /// The trait that a read needs of its value.
    fn need_of(&self, reading: &Reading, access: Access) -> Option<TokenStream> {
        let function = if let Read::Aggregate(aggregate) = &reading.read { Some(aggregate.function) } else { None };
        let is_passed_on = reading.usage == Usage::Argument;
        Some(match (function, access) {
            (Some(function), _) if !function.is_end() => return need_of_function(function),
            (_, Access::Value { source: Source::Current(value), .. })
                if reading.usage == Usage::Place
                    || is_passed_on && (self.is_borrowed(value) || value == Value::Event) =>
            {
                return None;
            }
            _ => quote!(Storable),
        })
    }

    /// A place that treats `None` as missing, unless the attribute is declared as an `Option`.
    fn would_miss_none(&self, id: AttributeId) -> Option<Span> {
        let (matcher, declared) = (self.matcher, self.matcher.declared(id));
        let minds = |reading: &&Reading| match &reading.read {
            read if read.value() != Value::Attribute(id) => false,
            Read::Aggregate(read) if read.function.passes_over_none() => true,
            Read::Aggregate(read) => reading.is_compared && read.function.picks(),
            _ => reading.is_compared,
        };
        let part = matcher.key.iter().position(|&part| part == id).map(|part| matcher.syntax.partition_by[part].span());
        let mut windows = matcher.names.windows.iter().filter(|it| it.summary.value == Value::Attribute(id));
        let window = windows.find(|it| it.summary.function.passes_over_none()).map(|it| it.at);
        let place = part.or(window).or_else(|| matcher.readings.iter().find(minds).map(|reading| reading.at));
        place.filter(|_| declared.kind == Kind::Unknown && declared.content.is_none())
    }

    fn needs_of(&self, value: Value) -> Vec<Need> {
        let (matcher, mut needs) = (self.matcher, Vec::new());
        if let Value::Attribute(id) = value {
            if matcher.declared(id).kind != Kind::Unknown && matcher.time != Some(id) {
                return needs;
            }
            if let Some((attribute, unit)) = matcher.syntax.time.clone().filter(|_| matcher.time == Some(id)) {
                needs.push(Need::Trait(quote!(EventTime), attribute.span()));
                needs.push(Need::Unit { is_given: unit.is_some(), attribute });
            }
            let parts = matcher.key.iter().zip(&matcher.syntax.partition_by).filter(|(part, _)| **part == id);
            needs.extend(parts.map(|(_, name)| Need::Trait(quote!(Key), name.span())));
            let attribute = matcher.names.attributes[id].name.clone();
            needs.extend(self.would_miss_none(id).map(|at| Need::NoOption { attribute, at }));
        }
        let readings =
            matcher.readings.iter().zip(&self.machine.storage.accesses).filter(|(it, _)| it.read.value() == value);
        let of_readings = readings.filter_map(|(reading, &access)| Some((self.need_of(reading, access)?, reading.at)));
        let windows = matcher.names.windows.iter().filter(|window| window.summary.value == value);
        let of_windows = windows.filter_map(|window| Some((need_of_function(window.summary.function)?, window.at)));
        let mut known = std::collections::HashSet::new();
        let distinct = of_readings.chain(of_windows).filter(|(need, _)| known.insert(need.to_string()));
        needs.extend(distinct.map(|(need, at)| Need::Trait(need, at)));
        needs
    }

    pub(super) fn checked_types(&self) -> TokenStream {
        let (matcher, storage) = (self.matcher, &self.machine.storage);
        let (input, attributes) = (with_lifetime(&matcher.syntax.input.ty(), &quote!('_)), self.destructure(true));
        let mut items = quote! {
            pub const __MATCHREGEX_INPUT_FITS: bool = {
                let _ = |__input: &#input| { #attributes __mr::Some(()) };
                true
            };
        };
        for id in (0..matcher.names.attributes.len()).filter(|&id| !matcher.declared(id).is_fleeting) {
            let ty = self.written_type(id, &quote!('_));
            let ty = quote!(__mr::needs::Checked<__MATCHREGEX_INPUT_FITS, #ty>);
            items.extend(checked_alias(&numbered("__MatchregexType", id), ty, self.needs_of(Value::Attribute(id))));
        }
        if self.copies_whole_event() {
            items.extend(checked_alias(&format_ident!("__MatchregexInput"), input, self.needs_of(Value::Event)));
        }
        for (id, folder) in storage.folders.iter().enumerate() {
            let name = numbered("__MatchregexFolder", id);
            let folder = match folder {
                Folder::User(folder) => folder,
                Folder::Nth(end, offset, value) => {
                    let (state, stored) =
                        (Ident::new(&format!("From{end:?}"), Span::call_site()), self.stored_type(*value));
                    items.extend(quote!(pub type #name = __mr::#state<#stored, #offset>;));
                    continue;
                }
            };
            let columns = storage.columns.iter().filter(|column| column.keeps == Keeps::Fold(id));
            let values = columns.map(|column| self.viewed_type(column.value));
            let needs = values.map(|value| Need::Trait(quote!(Folder<#value>), folder.span()));
            items.extend(checked_alias(&name, folder.to_token_stream(), needs));
        }
        if let Output::Value(ty, _) = &matcher.syntax.output
            && let Some(recent) = matcher.readings.iter().find(|reading| matches!(reading.read, Read::Recent))
        {
            let needs = [Need::Trait(quote!(Storable), recent.at)];
            items.extend(checked_alias(&format_ident!("__MatchregexOutput"), ty.to_token_stream(), needs));
        }
        items
    }
}
