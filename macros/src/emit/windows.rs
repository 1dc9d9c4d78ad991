//! A partition's sliding windows, and the attributes that are computed from them once the partition is known.

use super::event::with_lifetime;
use super::{Generator, number, numbered, ours_at};
use crate::check::{AttributeId, Condition, Duration, Function, Hidden, Kind, Value, Window, WindowLength};
use crate::machine::{SpanId, kind_of};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

impl Generator<'_> {
    fn windows(&self) -> &[Window] {
        &self.matcher.names.windows
    }

    /// Whether the window's sum is a difference of two running totals.
    fn is_exact(&self, window: &Window) -> bool {
        let Value::Attribute(id) = window.summary.value else { return false };
        let declared = self.matcher.declared(id);
        window.summary.function == Function::Sum && declared.kind == Kind::Integer && declared.bytes <= 8
    }

    fn has_no_ring(&self, window: &Window) -> bool {
        self.is_exact(window) && !matches!(window.length, WindowLength::Span(_))
    }

    /// Whether a `Min` or `Max` always has a number.
    fn is_plain(&self, window: &Window) -> bool {
        kind_of(self.matcher, window.summary.value).is_number() && !window.is_optional(&self.matcher.names)
    }

    pub(super) fn window_state(&self, window: &Window) -> TokenStream {
        let stamp = if matches!(window.length, WindowLength::Span(_)) { self.tick_type() } else { quote!(()) };
        let (value, stored) = (window.summary.value, self.stored_type(window.summary.value));
        let summary = match window.summary.function {
            Function::Count => return quote!(__mr::window::Counted<#stamp>),
            Function::Collect => return quote!(__mr::window::Values<#stamp, #stored>),
            Function::CountDistinct => {
                let member = if kind_of(self.matcher, value) == Kind::Float { quote!(__mr::FloatBits) } else { stored };
                return quote!(__mr::window::DistinctValues<#stamp, #member>);
            }
            Function::Sum if self.has_no_ring(window) => return quote!(__mr::window::LatestTotals<#stored>),
            Function::Sum if self.is_exact(window) => {
                return quote!(__mr::window::Totals<#stamp, <#stored as __mr::window::Whole>::Total>);
            }
            Function::Sum => quote!(Sum),
            Function::Average => quote!(window::Mean),
            Function::Min if self.is_plain(window) => quote!(PlainMin),
            Function::Max if self.is_plain(window) => quote!(PlainMax),
            Function::Min => quote!(Min),
            Function::Max => quote!(Max),
            Function::First => quote!(First),
            Function::Last => quote!(Last),
            Function::Delta | Function::Fold => unreachable!("no window takes these"),
        };
        quote!(__mr::window::Stacks<#stamp, __mr::#summary<#stored>>)
    }

    /// What the window covers at `__tick`.
    fn extent(&self, index: usize) -> TokenStream {
        match (self.machine.spans.sliding[index].map(|span| self.span(span)), &self.matcher.spans.windows[index]) {
            (Some(span), _) => quote!(__mr::window::Since::new(#span, __tick)),
            (None, Duration::Computed(count)) => {
                let value = self.expression(count);
                quote_spanned!(ours_at(count.at)=> __mr::window::Latest::new(#value))
            }
            (None, Duration::Nanos(_)) => unreachable!("a count is kept as an expression"),
        }
    }

    /// A window's label, which reads only the event.
    fn fits(&self, condition: &Condition) -> TokenStream {
        let all = |parts: &[Condition]| parts.iter().map(|part| self.fits(part)).collect::<Vec<_>>();
        match condition {
            Condition::Atom(id) => {
                let function = numbered("__matchregex_atom_", *id);
                quote!(#function(__params, &__event))
            }
            Condition::Variant(variant) => {
                let variant = number(*variant);
                quote!((__event.variant == #variant))
            }
            Condition::Not(inner) => {
                let inner = self.fits(inner);
                quote!(!#inner)
            }
            Condition::All(parts) => all(parts).iter().fold(quote!(true), |joined, part| quote!((#joined && #part))),
            Condition::Any(parts) => all(parts).iter().fold(quote!(false), |joined, part| quote!((#joined || #part))),
            Condition::Follows(_) => unreachable!("a window's label reads no `Prev`"),
        }
    }

    /// For each window, a cheap test that is false only for an event that it leaves out.
    pub(super) fn may_enter_a_window(&self) -> Vec<TokenStream> {
        let labels = self.windows().iter().map(|window| window.summary.label);
        labels
            .map(|label| {
                label.and_then(|label| self.may_be_true(&self.matcher.predicates[label])).unwrap_or(quote!(true))
            })
            .collect()
    }

    /// Slides the window. Gives its value, and whether that overflowed.
    fn slide(&self, index: usize) -> TokenStream {
        let (window, names) = (&self.windows()[index], &self.matcher.names);
        let (field, extent, value) = (numbered("window", index), self.extent(index), window.summary.value);
        let fits = window.summary.label.map_or(quote!(true), |label| self.fits(&self.matcher.predicates[label]));
        let (ty, current) = match window.summary.function {
            Function::Count => return quote!((__windows.#field.slide(#extent, #fits), false)),
            Function::CountDistinct => (self.set_member_type(value), self.set_member(value)),
            _ => (self.viewed_type(value), self.optional_reference(value)),
        };
        let ty = (!self.has_no_ring(window)).then(|| quote!(::<#ty>));
        let summary = quote!(__windows.#field.slide #ty(#extent, #fits, #current));
        let result = match window.summary.function {
            Function::Sum if self.is_exact(window) => summary,
            Function::Sum => quote!(#summary.fitted()),
            Function::Average if window.is_optional(names) => quote!(#summary.fitted_if_any()),
            Function::Average => quote!(#summary.fitted()),
            Function::CountDistinct | Function::Collect => quote!((#summary, false)),
            Function::Min | Function::Max if self.is_plain(window) => quote!((#summary.0, false)),
            _ if window.is_optional(names) => quote!((#summary.0, false)),
            _ => quote!((#summary.0.expect("a window holds the current event"), false)),
        };
        let Some(inner) = window.overflows_within(names).and_then(|inner| names.window_attribute(&inner)) else {
            return result;
        };
        let inner = self.reference(Value::Attribute(inner));
        quote!({ let (__value, __overflowed) = #result; (__value, __overflowed | __mr::missing::is_true(#inner)) })
    }

    /// Evaluates a `let`, unless something that it reads has overflowed. Gives its value, and whether that is so.
    fn late_let(&self, index: usize) -> TokenStream {
        let computed = &self.matcher.lets[index];
        let value = self.expression(computed);
        let checked = computed.readings.clone().filter(|&id| self.matcher.readings[id].is_checked);
        let flags: Vec<_> = checked.map(|id| self.read(id - 1)).collect();
        if flags.is_empty() {
            return quote!((#value, false));
        }
        let name = &self.matcher.syntax.lets[index].field.name;
        let stand_in = quote_spanned!(ours_at(name.span())=> __mr::needs::StandIn::stand_in());
        quote!(if #(#flags)|* { (#stand_in, true) } else { (#value, false) })
    }

    /// The late attributes, each after those that it needs.
    fn late_attributes(&self) -> Vec<AttributeId> {
        let names = &self.matcher.names;
        let own = |id: AttributeId| match names.attributes[id].hidden {
            Some(Hidden::Overflowed(owner)) => owner,
            _ => id,
        };
        let needs = |id: AttributeId| -> Vec<Value> {
            match (names.attributes[id].hidden, names.attributes[id].computed) {
                (Some(Hidden::Content(whole)), _) => vec![Value::Attribute(whole)],
                (Some(Hidden::Window(index)), _) => {
                    let window = &names.windows[index];
                    let inner = window.overflows_within(names).and_then(|inner| names.window_attribute(&inner));
                    inner.map(Value::Attribute).into_iter().chain([window.summary.value]).collect()
                }
                (_, index) => {
                    let readings = index.into_iter().flat_map(|index| self.matcher.lets[index].readings.clone());
                    readings.map(|id| self.matcher.readings[id].read.value()).collect()
                }
            }
        };
        let mut waiting: Vec<_> =
            (0..names.attributes.len()).filter(|&id| names.is_late(Value::Attribute(id)) && own(id) == id).collect();
        let mut order = Vec::new();
        let is_ready = |id, waiting: &[_]| {
            !needs(id).into_iter().any(|value| matches!(value, Value::Attribute(id) if waiting.contains(&own(id))))
        };
        while let Some(place) = waiting.iter().position(|&id| is_ready(id, &waiting)) {
            order.push(waiting.remove(place));
        }
        order
    }

    /// Computes a late attribute, and puts it into the event.
    fn fill(&self, id: AttributeId) -> TokenStream {
        let (names, local, field) = (&self.matcher.names, numbered("__attribute", id), numbered("attribute", id));
        let attribute = &names.attributes[id];
        let value = match (attribute.hidden, attribute.computed) {
            (Some(Hidden::Content(_)), _) => {
                let content = self.content(id);
                return quote!(__event.#field = #content;);
            }
            (Some(Hidden::Window(index)), _) => self.slide(index),
            (_, index) => self.late_let(index.expect("a late attribute is a window or a `let`")),
        };
        let ty = match attribute.hidden {
            Some(_) => quote!(_),
            None => with_lifetime(&attribute.declared.ty, &quote!('_)),
        };
        let (borrow, is_primitive) = (self.borrow_local(id), attribute.declared.kind.is_primitive());
        let stored = if is_primitive { quote!(#local) } else { quote!(__mr::Some(#local)) };
        let flag = names.overflow_of(Value::Attribute(id)).map(|flag| {
            let (local, field) = (numbered("__attribute", flag), numbered("attribute", flag));
            quote!(let #local = __overflowed; __event.#field = #local;)
        });
        quote!(let (#local, __overflowed): (#ty, bool) = #value; #borrow __event.#field = #stored; #flag)
    }

    pub(super) fn windows_struct(&self) -> TokenStream {
        let fields = self.windows().iter().enumerate().map(|(index, window)| {
            let (field, state) = (numbered("window", index), self.window_state(window));
            quote!(#field: #state)
        });
        quote! {
            #[derive(__mr::Clone, __mr::Default)]
            pub struct __MatchregexWindows { #(#fields,)* }
        }
    }

    pub(super) fn windows_members(&self) -> TokenStream {
        let names = &self.matcher.names;
        let early = (0..names.attributes.len()).filter(|&id| !names.is_late(Value::Attribute(id)));
        let (locals, fields): (Vec<_>, Vec<_>) =
            early.map(|id| (numbered("__attribute", id), numbered("attribute", id))).unzip();
        let fills = self.late_attributes().into_iter().map(|id| self.fill(id));
        let slides = (!self.windows().is_empty()).then(|| {
            quote! {
                let (__params, __spans, mut __event) = (&__settings.params, &__settings.spans, __event);
                let (__input, #(#locals,)*) = (__event.input, #(__event.#fields,)*);
                #(#fills)*
            }
        });
        let tick = self.tick_type();
        quote! {
            type Windows = __MatchregexWindows;

            #[inline(always)]
            fn with_windows(
                __settings: &__mr::Settings<Self>,
                __windows: &mut Self::Windows,
                __event: Self::Event<'_>,
                __tick: #tick,
                __visit: impl __mr::FnOnce(Self::Event<'_>),
            ) {
                #slides
                __visit(__event)
            }
        }
    }

    /// For each of `__windows`, the last instant at which it holds something, if it does.
    pub(super) fn sliding_ends(&self) -> Vec<TokenStream> {
        let end = |(index, span): (usize, &Option<SpanId>)| {
            let field = numbered("window", index);
            match span.map(|span| self.span(span)) {
                Some(span) => quote!(__mr::window::Since::end(&__windows.#field.ring, #span)),
                None => {
                    let ring = (!self.has_no_ring(&self.windows()[index])).then(|| quote!(.ring));
                    quote!((!__windows.#field #ring.is_empty()).then_some(__mr::Tick::MAX))
                }
            }
        };
        self.machine.spans.sliding.iter().enumerate().map(end).collect()
    }
}
