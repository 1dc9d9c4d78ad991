//! How a matcher sees an event: its attributes, its key and its time.

use super::{Generator, number, numbered, option, ours_at};
use crate::check::{AttributeId, Duration, Kind, Role, Value, starts_signature};
use crate::syntax::tokens::{is_punct, regrouped};
use crate::syntax::{Field, IfNone, Input, Shape};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

/// The type, with `lifetime` for each that is elided or is not `'static`.
pub fn with_lifetime(ty: &dyn ToTokens, lifetime: &TokenStream) -> TokenStream {
    let tokens: Vec<_> = ty.to_token_stream().into_iter().collect();
    let mut result = TokenStream::new();
    for (index, token) in tokens.iter().enumerate() {
        let [before, after] = [index.wrapping_sub(1), index + 1]
            .map(|index| tokens.get(index).map(TokenTree::to_string).unwrap_or_default());
        match token {
            _ if tokens[..index].iter().any(starts_signature) => token.to_tokens(&mut result),
            TokenTree::Group(group) => {
                regrouped(group, with_lifetime(&group.stream(), lifetime)).to_tokens(&mut result)
            }
            _ if is_punct(token, '&') && after != "'" => result.extend(quote!(#token #lifetime)),
            _ if is_punct(token, '\'') && after != "static" => lifetime.to_tokens(&mut result),
            TokenTree::Ident(name) if before == "'" && name != "static" => {}
            _ => token.to_tokens(&mut result),
        }
    }
    result
}

impl Generator<'_> {
    /// The type that aggregators see by reference.
    pub(super) fn viewed_type(&self, value: Value) -> TokenStream {
        match value {
            Value::Attribute(id) => self.attribute_type(id, &quote!('_)),
            Value::Event if self.copies_whole_event() => quote!(__MatchregexInput),
            Value::Event => self.matcher.syntax.input.ty().into_token_stream(),
            Value::Position => quote!(u64),
            Value::Tick => self.tick_type(),
            Value::Unit => quote!(()),
        }
    }

    pub(super) fn is_borrowed(&self, value: Value) -> bool {
        matches!(value, Value::Attribute(id) if self.matcher.declared(id).referent.is_some())
    }

    pub(super) fn is_primitive(&self, value: Value) -> bool {
        crate::machine::kind_of(self.matcher, value).is_primitive()
    }

    pub(super) fn stored_type(&self, value: Value) -> TokenStream {
        self.owned(value, self.viewed_type(value))
    }

    fn owned(&self, value: Value, viewed: TokenStream) -> TokenStream {
        let runtime = self.runtime;
        if self.is_borrowed(value) { quote!(<#viewed as #runtime::__private::ToOwned>::Owned) } else { viewed }
    }

    pub(super) fn time_type(&self) -> TokenStream {
        self.matcher.time.map_or_else(|| quote!(__mr::NoTime), |id| self.viewed_type(Value::Attribute(id)))
    }

    pub(super) fn tick_type(&self) -> TokenStream {
        let name = self.name;
        quote!(__mr::TickOf<#name>)
    }

    fn key_type(&self, viewed: impl Fn(AttributeId) -> TokenStream) -> TokenStream {
        let parts = self.matcher.key.iter().map(|&id| self.owned(Value::Attribute(id), viewed(id)));
        if self.matcher.key.len() == 1 { quote!(#(#parts)*) } else { quote!((#(#parts),*)) }
    }

    /// The key's type as the docs should show it.
    pub(super) fn written_key_type(&self) -> TokenStream {
        self.key_type(|id| self.written_type(id, &quote!('_)))
    }

    /// A part of the key that `key` refers to, as a place.
    pub(super) fn key_part(&self, key: &TokenStream, part: usize) -> TokenStream {
        let part = number(part);
        if self.matcher.key.len() == 1 { quote!((*#key)) } else { quote!(#key.#part) }
    }

    /// An attribute's type in the view: a primitive by value, all else by reference.
    pub(super) fn field_type(&self, id: AttributeId, lifetime: &TokenStream) -> TokenStream {
        let ty = self.attribute_type(id, lifetime);
        if self.matcher.declared(id).kind.is_primitive() { ty } else { quote!(&#lifetime #ty) }
    }

    fn is_shared(&self, id: AttributeId) -> bool {
        self.matcher.names.attributes[id].only_in.is_none()
    }

    /// Whether the view holds it in an `Option`: as some events lack it, or as a reference to it comes only later.
    pub(super) fn is_wrapped(&self, id: AttributeId) -> bool {
        let value = Value::Attribute(id);
        !self.is_shared(id) || self.matcher.names.is_late(value) && !self.is_primitive(value)
    }

    /// Makes the local of a computed attribute what the view's field is.
    pub(super) fn borrow_local(&self, id: AttributeId) -> Option<TokenStream> {
        let (local, declared) = (numbered("__attribute", id), self.matcher.declared(id));
        (!declared.kind.is_primitive() && declared.referent.is_none()).then(|| quote!(let #local = &#local;))
    }

    /// The view's field for the content of an `Option`, from the local of that `Option`.
    pub(super) fn content(&self, id: AttributeId) -> TokenStream {
        let (option, declared) = (self.matcher.names.whole(id), self.matcher.declared(id));
        let (whole, is_copied) =
            (numbered("__attribute", option), declared.kind.is_primitive() || declared.referent.is_some());
        let whole = if self.is_shared(option) { quote!(__mr::Some(#whole)) } else { quote!(#whole) };
        let content = if is_copied { quote!(*__option) } else { quote!(__option.as_ref()) };
        quote!(#whole.and_then(|__option| #content))
    }

    /// The view's field: the value itself if it is primitive, else a reference.
    pub(super) fn field(&self, value: Value, role: Role) -> TokenStream {
        match (value, role) {
            (Value::Attribute(id), Role::Let(_)) => numbered("__attribute", id).into_token_stream(),
            (Value::Event, Role::Let(_)) => quote!(__input),
            (Value::Attribute(id), _) => {
                let field = numbered("attribute", id);
                if self.is_wrapped(id) { quote!(__event.#field.unwrap()) } else { quote!(__event.#field) }
            }
            (Value::Event, _) => quote!(__event.input),
            (Value::Position, _) => quote!(__now.position),
            (Value::Tick, _) => quote!(__now.tick),
            (Value::Unit, _) => quote!(()),
        }
    }

    pub(super) fn reference(&self, value: Value) -> TokenStream {
        let field = self.field(value, Role::Guard);
        if self.is_primitive(value) { quote!(&#field) } else { field }
    }

    /// A reference to the value, if the event has it.
    pub(super) fn optional_reference(&self, value: Value) -> TokenStream {
        match value {
            Value::Attribute(id) if !self.is_shared(id) => {
                let field = numbered("attribute", id);
                if self.is_primitive(value) { quote!(__event.#field.as_ref()) } else { quote!(__event.#field) }
            }
            _ => option(Some(self.reference(value))),
        }
    }

    fn views_whole_event(&self) -> bool {
        let names = &self.matcher.names;
        let is_early = |role| names.attributes.iter().any(|it| it.computed.map(Role::Let) == Some(role) && !it.is_late);
        self.matcher.readings.iter().any(|reading| reading.read.value() == Value::Event && !is_early(reading.role))
            || names.windows.iter().any(|window| window.summary.value == Value::Event)
    }

    pub(super) fn event_struct(&self) -> TokenStream {
        let lifetime = quote!('__e);
        let fields = (0..self.matcher.names.attributes.len()).map(|id| {
            let (field, ty) = (numbered("attribute", id), self.field_type(id, &lifetime));
            if self.is_wrapped(id) { quote!(#field: __mr::Option<#ty>) } else { quote!(#field: #ty) }
        });
        let input = if self.copies_whole_event() {
            self.viewed_type(Value::Event)
        } else if self.views_whole_event() {
            with_lifetime(&self.matcher.syntax.input.ty(), &lifetime)
        } else {
            quote!(())
        };
        quote! {
            #[derive(__mr::Clone, __mr::Copy)]
            #[allow(dead_code)]
            pub struct __MatchregexEvent<'__e> { variant: u8, input: &'__e #input, #(#fields,)* }
        }
    }

    /// Reads a listed attribute from `place`. With `is_check`, rustc checks the declared type against the real one.
    fn checked(
        &self,
        Field { name, ty }: &Field,
        variant: usize,
        place: &TokenStream,
        is_check: bool,
    ) -> (AttributeId, TokenStream) {
        let id = self.matcher.names.attribute(name, Some(variant)).unwrap_or_default();
        let (borrow, declared) = (quote_spanned!(ours_at(name.span())=> &), crate::check::Declared::new(ty));
        let borrow = Some(borrow).filter(|_| !declared.kind.is_primitive());
        let ty = match is_check {
            true => with_lifetime(declared.referent.as_ref().unwrap_or(ty), &quote!('_)),
            false => self.viewed_type(Value::Attribute(id)),
        };
        (id, quote!({ let __value: #borrow #ty = #borrow #place; __value }))
    }

    /// Binds `__variant`, and a local for each listed attribute.
    pub(super) fn destructure(&self, is_check: bool) -> TokenStream {
        let member = |owner: &str, index: Option<usize>, field: &Field| {
            let at = ours_at(field.name.span());
            let member = index.map_or(field.name.to_token_stream(), |index| {
                syn::Index { index: index as u32, span: at }.into_token_stream()
            });
            let owner = proc_macro2::Ident::new(owner, at);
            quote_spanned!(at=> #owner.#member)
        };
        let places: Vec<_> = match &self.matcher.syntax.input {
            Input::Value(field) => vec![(&**field, quote!(*__input))],
            Input::Tuple(fields) => {
                fields.iter().enumerate().map(|(index, field)| (field, member("__input", Some(index), field))).collect()
            }
            Input::Struct(_, fields) => fields.iter().map(|field| (field, member("__input", None, field))).collect(),
            Input::Enum(path, variants) => {
                let mut path = path.clone();
                path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
                let attributes = self.matcher.names.attributes.iter();
                let listed: Vec<_> =
                    (0..attributes.take_while(|it| it.computed.is_none() && it.hidden.is_none()).count()).collect();
                let arms = variants.iter().enumerate().map(|(variant, (name, shape))| {
                    let (mut bindings, mut values) = (Vec::new(), vec![quote!(__mr::None); listed.len()]);
                    for (index, field) in shape.fields().iter().enumerate() {
                        let at = ours_at(field.name.span());
                        let (local, field_name, position) = (proc_macro2::Ident::new(&format!("__field{index}"), at), &field.name, number(index));
                        let place = if matches!(shape, Shape::Wrapped(..)) { member("__inner", None, field) } else { quote_spanned!(at=> *#local) };
                        bindings.push(if matches!(shape, Shape::Tuple(_)) { quote!(#position: #local) } else { quote!(#field_name: #local) });
                        let (id, value) = self.checked(field, variant, &place, is_check);
                        values[id] = if self.is_shared(id) { value } else { option(Some(value)) };
                    }
                    let (variant, Shape::Wrapped(inner, _)) = (number(variant), shape) else {
                        let variant = number(variant);
                        return quote!(#path::#name { #(#bindings,)* .. } => (#variant, #(#values,)*));
                    };
                    let (ty, wrapped) = (with_lifetime(inner, &quote!('_)), quote_spanned!(ours_at(inner.span())=> __wrapped));
                    quote!(#path::#name { 0: __wrapped, .. } => { let __inner: &#ty = #wrapped; (#variant, #(#values,)*) })
                });
                let locals = listed.iter().map(|&id| numbered("__attribute", id));
                return quote! {
                    #[allow(unreachable_patterns)]
                    let (__variant, #(#locals,)*) = match __input { #(#arms,)* _ => return __mr::None };
                };
            }
        };
        let lets = places.iter().map(|(field, place)| {
            let (id, value) = self.checked(field, 0, place, is_check);
            let local = numbered("__attribute", id);
            quote!(let #local = #value;)
        });
        quote!(let __variant = 0; #(#lets)*)
    }

    /// Evaluates the `let`s and visits the event, once the listed attributes are in their locals.
    pub(super) fn view(&self) -> TokenStream {
        let attributes = &self.matcher.names.attributes;
        let mut body = TokenStream::new();
        for (id, attribute) in attributes.iter().enumerate() {
            let local = numbered("__attribute", id);
            if self.matcher.names.is_late(Value::Attribute(id)) {
                let blank = if self.is_wrapped(id) { quote!(__mr::None) } else { quote!(__mr::Default::default()) };
                body.extend(quote!(let #local = #blank;));
            } else if let Some(index) = attribute.computed {
                let (ty, value) =
                    (with_lifetime(&attribute.declared.ty, &quote!('_)), self.expression(&self.matcher.lets[index]));
                let borrow = self.borrow_local(id);
                body.extend(quote!(let #local: #ty = #value; #borrow));
            } else if attribute.hidden.is_some() {
                let content = self.content(id);
                body.extend(quote!(let #local = #content;));
            }
            if self.matcher.time == Some(id) {
                let time = if attribute.declared.kind == Kind::Integer { quote!(#local) } else { quote!(*#local) };
                body.extend(
                    quote!(if let __mr::Some(__time) = __time_only { *__time = __mr::Some(#time); return __mr::None; }),
                );
            }
        }
        let untimed = self.matcher.time.is_none().then(|| {
            quote!(if __time_only.is_some() {
                return __mr::None;
            })
        });
        let input = if self.views_whole_event() { quote!(__input) } else { quote!(&()) };
        let (fields, locals): (Vec<_>, Vec<_>) =
            (0..attributes.len()).map(|id| (numbered("attribute", id), numbered("__attribute", id))).unzip();
        quote! {
            #untimed
            #body
            __mr::Some(__visit(__MatchregexEvent { variant: __variant, input: #input, #(#fields: #locals,)* }))
        }
    }

    fn with_event(&self) -> TokenStream {
        let (listed, (view, _)) = (self.destructure(false), self.shared_view());
        quote! {
            #[inline(always)]
            fn with_event<__R>(
                __params: &Self::Params,
                __input: &<Self as __mr::Events>::Input<'_>,
                __time_only: __mr::Option<&mut __mr::Option<<Self as __mr::Events>::Time>>,
                __visit: impl __mr::FnOnce(Self::Event<'_>) -> __R,
            ) -> __mr::Option<__R> {
                #listed
                #view
            }
        }
    }

    fn key_members(&self) -> TokenStream {
        let values = || self.matcher.key.iter().map(|&id| Value::Attribute(id));
        let (parts, types): (Vec<_>, Vec<_>) =
            values().map(|value| (self.reference(value), self.viewed_type(value))).unzip();
        let stored: Vec<_> = (0..parts.len()).map(|part| self.key_part(&quote!(__key), part)).collect();
        let (mut equal, mut hints, mut texts) = (Vec::new(), Vec::new(), Vec::new());
        for ((value, part), stored) in values().zip(&parts).zip(&stored) {
            let (ty, text) = (self.viewed_type(value), texts.len());
            if crate::machine::kind_of(self.matcher, value) == Kind::Text {
                equal.push(quote!(__mr::is_same_text((&#stored, __digests[#text]), (#part, __own[#text]))));
                hints.push(
                    quote!(__own[#text].into_iter().for_each(|__word| __mr::Hasher::write_u64(__hasher, __word))),
                );
                texts.push((stored, part));
            } else {
                equal.push(quote!((<_ as __mr::Borrow<#ty>>::borrow(&#stored) == #part)));
                hints.push(quote!(<#ty as __mr::Hash>::hash(#part, __hasher)));
            }
        }
        let (text_count, digest) = (texts.len(), |text| quote!(__mr::digest(str::as_bytes(&#text))));
        let address = texts.first().map_or(quote!(0), |(_, part)| quote!(str::as_ptr(#part).addr()));
        let (digests, own_digests): (Vec<_>, Vec<_>) =
            texts.into_iter().map(|(stored, part)| (digest(stored), digest(part))).unzip();
        let shown = stored.iter().map(|part| quote!((&__mr::Shown(&#part)).show()));
        let key_type = self.key_type(|id| self.viewed_type(Value::Attribute(id)));
        let marked = parts.iter().zip(&self.matcher.syntax.if_none);
        let needed = marked.filter(|(_, if_none)| **if_none == Some(IfNone::NoPartition)).map(|(part, _)| part);
        quote! {
            type Key = #key_type;
            type Digests = [__mr::Digest; #text_count];

            #[inline(always)]
            fn has_key_value(__event: &Self::Event<'_>) -> bool {
                true #(& #needed.is_some())*
            }

            #[inline(always)]
            fn hash_key(__event: &Self::Event<'_>, __hasher: &mut impl __mr::Hasher) {
                #(<#types as __mr::Hash>::hash(#parts, __hasher);)*
            }

            #[inline(always)]
            fn hint_key(__event: &Self::Event<'_>, __own: &Self::Digests, __hasher: &mut impl __mr::Hasher) {
                #(#hints;)*
            }

            #[inline(always)]
            fn digests(__key: &Self::Key) -> Self::Digests {
                [#(#digests),*]
            }

            #[inline(always)]
            fn text_address(__event: &Self::Event<'_>) -> usize {
                #address
            }

            #[inline(always)]
            fn own_digests(__event: &Self::Event<'_>) -> Self::Digests {
                [#(#own_digests),*]
            }

            #[inline(always)]
            fn has_key(__event: &Self::Event<'_>, __own: &Self::Digests, __key: &Self::Key, __digests: &Self::Digests) -> bool {
                true #(& #equal)*
            }

            #[inline]
            fn key(__event: &Self::Event<'_>) -> Self::Key {
                #[allow(clippy::unused_unit)]
                (#(<#types as __mr::ToOwned>::to_owned(#parts)),*)
            }

            #[inline]
            fn replace_key(__event: &Self::Event<'_>, __key: &mut Self::Key) {
                #(<#types as __mr::ToOwned>::clone_into(#parts, &mut #stored);)*
            }

            #[inline]
            fn show_key(__key: &Self::Key) -> __mr::Vec<__mr::String> {
                use __mr::{Debugged as _, NotDebugged as _};
                __mr::vec![#(#shown),*]
            }
        }
    }

    pub(super) fn duration(&self, duration: &Duration) -> TokenStream {
        match duration {
            Duration::Nanos(nanos) => {
                let (seconds, nanos) = ((nanos / 1_000_000_000) as u64, (nanos % 1_000_000_000) as u32);
                quote!(__mr::Duration::new(#seconds, #nanos))
            }
            Duration::Computed(expression) => {
                let value = self.expression(expression);
                quote_spanned!(ours_at(expression.at)=> { let __span: __mr::Duration = #value; __span })
            }
        }
    }

    pub(super) fn event_members(&self) -> TokenStream {
        let syntax = self.matcher.syntax;
        let (input, time) = (with_lifetime(&syntax.input.ty(), &quote!('__a)), self.time_type());
        let params = syntax.params.iter().map(|param| &param.ty);
        let event_time =
            option(self.matcher.time.map(|id| self.reference(Value::Attribute(id))).map(|time| quote!(*#time)));
        let (with_event, key) = (self.with_event(), self.key_members());
        // An event type that is less public than its matcher is reported here.
        let input = quote_spanned!(ours_at(syntax.input.ty().span())=> type Input<'__a> = #input;);
        quote! {
            #input
            type Event<'__e> = __MatchregexEvent<'__e>;
            type Params = (#(#params,)*);
            type Time = #time;

            #with_event
            #key

            #[inline(always)]
            fn time(__event: &Self::Event<'_>) -> __mr::Option<<Self as __mr::Events>::Time> {
                #event_time
            }
        }
    }
}
