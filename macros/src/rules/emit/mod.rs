//! Prints a set: what the user sees, and its rules as the runtime's driver calls them.

mod api;
mod direct;
mod dispatch;
mod event;
mod feed;
mod shared_key;

pub use api::stand_ins;
pub use direct::reads_only_the_event;
pub use event::in_header;

use super::dispatch::Dispatch;
use super::parse::{Rule, SetOutput};
use crate::check::Matcher;
use crate::emit::{self, with_lifetime};
use crate::syntax::Declaration;
use crate::syntax::tokens::{Errors, text_of};
use crate::text::Subject;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};

pub struct Set<'s> {
    pub runtime: &'s TokenTree,
    pub declaration: &'s Declaration,
    pub header: &'s Matcher<'s>,
    pub output: &'s SetOutput,
    pub subjects: &'s [Subject],
    pub rules: &'s [Rule],
    pub checked: &'s [Matcher<'s>],
    pub dispatch: &'s Dispatch,
}

/// The field that holds a rule's matcher.
fn field(rule: usize) -> Ident {
    format_ident!("rule{rule}")
}

/// The function that makes a rule's output a `Match`.
fn wrapper(rule: usize) -> Ident {
    format_ident!("__matchregex_wrap{rule}")
}

impl Set<'_> {
    fn input_type(&self) -> TokenStream {
        with_lifetime(&self.header.syntax.input.ty(), &quote!('__e))
    }

    fn params_type(&self) -> TokenStream {
        let types = self.header.syntax.params.iter().map(|param| &param.ty);
        quote!((#(#types,)*))
    }

    fn time_type(&self) -> TokenStream {
        let runtime = self.runtime;
        self.header
            .time
            .map_or_else(|| quote!(#runtime::time::NoTime), |id| self.header.declared(id).ty.to_token_stream())
    }

    fn output_type(&self) -> TokenStream {
        match self.output {
            SetOutput::Type(ty) => ty.to_token_stream(),
            SetOutput::Enum(_, _, name) => name.to_token_stream(),
        }
    }

    fn param_index(&self, name: &Ident) -> syn::Index {
        self.header.names.param(name).unwrap_or_default().into()
    }

    fn has_matcher(&self, rule: usize) -> bool {
        !self.rules[rule].takes.is_empty() || !direct::is_one_step(&self.checked[rule])
    }

    /// The rules that have a matcher.
    fn stateful(&self) -> Vec<usize> {
        (0..self.rules.len()).filter(|&rule| self.has_matcher(rule)).collect()
    }

    fn takers(&self, rule: usize) -> Vec<usize> {
        (rule..self.rules.len()).filter(|&later| self.rules[later].takes.contains(&rule)).collect()
    }

    /// The name by which traces know the rule.
    fn matcher_name(&self, rule: usize) -> Ident {
        format_ident!("{}__{}", self.declaration.name, self.rules[rule].name, span = Span::call_site())
    }

    /// `__output` of the rule as the set's.
    fn converted(&self, rule: usize) -> TokenStream {
        let name = &self.rules[rule].name;
        match self.output {
            SetOutput::Type(_) => {
                quote_spanned!(Span::call_site().located_at(name.span())=> __mr::rules::Into::into(__output))
            }
            SetOutput::Enum(_, _, output) => quote!(#output::#name(__output)),
        }
    }

    /// A rule's matcher if it needs one, and the function that gives it an event.
    fn rule(&self, rule: usize) -> syn::Result<TokenStream> {
        let (checked, ty) = (&self.checked[rule], self.rules[rule].output_type());
        let (field, wrapper, offer) = (field(rule), wrapper(rule), format_ident!("__matchregex_offer{rule}"));
        let wrapped = if self.takers(rule).is_empty() {
            let converted = self.converted(rule);
            quote!(Done(#converted))
        } else {
            quote!(#field(__output))
        };
        let (items, body) = if self.has_matcher(rule) {
            let declaration = Declaration {
                attributes: vec![syn::parse_quote!(#[allow(non_camel_case_types)])],
                visibility: syn::Visibility::Inherited,
                name: self.matcher_name(rule),
                body: self.declaration.body.clone(),
                mistake: None,
            };
            let (input, matcher) = (self.input_of(rule), crate::generate(self.runtime, &declaration, checked)?);
            let (event, note) = (self.event_for(rule), self.note_event(rule));
            (quote!(#input #matcher), quote!(#note __outbox.push(#rule, &mut __rules.#field, &#event, #wrapper)))
        } else {
            let found = self.one_step(checked, ty);
            let warnings = checked.warnings.iter().map(|(at, message)| emit::warning(*at, message));
            (quote!(#(#warnings)*), quote!(__outbox.tested(#rule, #found.map(#wrapper))))
        };
        Ok(quote! {
            #items
            fn #wrapper(__output: #ty) -> __MatchregexMatch { __MatchregexMatch::#wrapped }
            #[inline(never)]
            fn #offer<'__e>(
                __rules: &mut __MatchregexRules,
                __event: &'__e __MatchregexSetEvent<'__e>,
                __outbox: &mut __mr::rules::Outbox<__MatchregexMatch>,
            ) { #body; }
        })
    }

    /// The variants of `Match` besides `Done`, and the body of `relay`.
    fn relay(&self) -> (Vec<TokenStream>, TokenStream) {
        let time = self.header.time.map(|_| {
            let ty = self.time_type();
            quote!(let __time = <#ty as __mr::Time>::from_tick(__instant).expect("a rule's clock has shown it");)
        });
        let taken = (0..self.rules.len()).filter(|&rule| !self.takers(rule).is_empty());
        let (variants, arms): (Vec<_>, Vec<_>) = taken
            .map(|taken| {
                let pushes = self.takers(taken).into_iter().map(|rule| {
                    let (field, wrapper, event) = (field(rule), wrapper(rule), self.match_for(rule, taken));
                    let note = self.note_match(rule);
                    quote!({ let __input = #event; #note __outbox.push(#rule, &mut self.#field, &__input, #wrapper); })
                });
                let (variant, ty, converted) = (field(taken), self.rules[taken].output_type(), self.converted(taken));
                (
                    quote!(#variant(#ty)),
                    quote!(__MatchregexMatch::#variant(__output) => { #time #(#pushes)* #converted }),
                )
            })
            .unzip();
        (variants, quote!(match __found { __MatchregexMatch::Done(__output) => __output, #(#arms)* }))
    }

    pub fn code(&self, unused_predicates: &[Ident]) -> syn::Result<TokenStream> {
        let mut errors = Errors::default();
        let rules: Vec<_> = (0..self.rules.len()).filter_map(|rule| errors.take(self.rule(rule))).collect();
        errors.finish()?;
        let (runtime, Declaration { attributes, visibility, name, .. }) = (self.runtime, self.declaration);
        let (input, params, time, output) =
            (self.input_type(), self.params_type(), self.time_type(), self.output_type());
        let ((event, with_event), (variants, relay)) = (self.event(), self.relay());
        let (count, names) = (self.rules.len(), self.rules.iter().map(|rule| text_of(&rule.name)));
        let (stateful, keys) = (self.stateful(), self.dispatch.keys.len());
        let (fields, wrappers): (Vec<_>, Vec<_>) = stateful.iter().map(|&rule| (field(rule), wrapper(rule))).unzip();
        let matchers = stateful.iter().map(|&rule| self.matcher_name(rule));
        let offers = (0..count).map(|rule| format_ident!("__matchregex_offer{rule}"));
        let offer = self.dispatch(&quote!(|__rule| __MATCHREGEX_OFFERS[__rule](self, __event, __outbox)));
        let time_of = self.header.time.map_or(quote!(__mr::None), |id| {
            let (getter, copy) =
                (event::getter(id), (!event::is_by_value(self.header.declared(id))).then(|| quote!(*)));
            quote!(__mr::Some(#copy __event.#getter()))
        });
        let unit = self.unit();
        let unused =
            unused_predicates.iter().map(|it| emit::warning(it.span(), &format!("no rule uses the predicate `{it}`")));
        let (public, api, shared) = (self.public_items(), self.api(), emit::inherited(attributes));
        Ok(quote! {
            #public
            #shared
            const _: () = {
                use #runtime::__private as __mr;
                #(#unused)*
                #event
                #(#rules)*
                #[derive(__mr::Clone)]
                #visibility struct __MatchregexRules { #(#fields: #matchers,)* keys: [__mr::rules::SharedKey; #keys] }
                #[allow(dead_code, non_camel_case_types, private_interfaces, clippy::large_enum_variant)]
                #visibility enum __MatchregexMatch { Done(#output), #(#variants,)* }
                type __MatchregexOutbox = __mr::rules::Outbox<__MatchregexMatch>;
                type __MatchregexOffer = for<'__e> fn(&mut __MatchregexRules, &'__e __MatchregexSetEvent<'__e>, &mut __MatchregexOutbox);
                static __MATCHREGEX_OFFERS: [__MatchregexOffer; #count] = [#(#offers),*];
                static __MATCHREGEX_NAMES: [&str; #count] = [#(#names),*];

                impl __mr::rules::Declared for #name {
                    type Rules = __MatchregexRules;
                }

                impl __mr::rules::Rules for __MatchregexRules {
                    type Input<'__e> = #input;
                    type Event<'__e> = __MatchregexSetEvent<'__e>;
                    type Params = #params;
                    type Time = #time;
                    type Name = &'static str;
                    type Match = __MatchregexMatch;
                    type Output = #output;
                    const UNIT: __mr::Option<__mr::Unit> = #unit;

                    fn count(&self) -> usize { #count }

                    fn name(&self, __rule: usize) -> &&'static str { &__MATCHREGEX_NAMES[__rule] }

                    fn member(&self, __rule: usize) -> __mr::Option<&dyn __mr::rules::Member<#time>> {
                        match __rule { #(#stateful => __mr::Some(&self.#fields),)* _ => __mr::None }
                    }

                    fn shared_keys(&mut self) -> &mut [__mr::rules::SharedKey] { &mut self.keys }

                    #[inline(always)]
                    fn with_event<__R>(
                        __params: &Self::Params,
                        __input: &Self::Input<'_>,
                        __visit: impl for<'__e> __mr::FnOnce(&'__e Self::Event<'__e>) -> __R,
                    ) -> __mr::Option<__R> { #with_event }

                    #[inline(always)]
                    fn time<'__e>(&self, __event: &'__e Self::Event<'__e>) -> __mr::Option<#time> { #time_of }

                    #[inline]
                    fn offer<'__e>(&mut self, __event: &'__e Self::Event<'__e>, __to_all: bool, __outbox: &mut __MatchregexOutbox) {
                        #offer
                    }

                    fn signal(&mut self, __rule: usize, __signal: __mr::rules::Signal, __outbox: &mut __MatchregexOutbox) {
                        match __rule {
                            #(#stateful => __outbox.signal(#stateful, &mut self.#fields, __signal, #wrappers),)*
                            _ => {}
                        }
                    }

                    fn relay(
                        &mut self,
                        __found: __MatchregexMatch,
                        __instant: __mr::rules::TickOf<Self>,
                        __outbox: &mut __MatchregexOutbox,
                    ) -> #output { #relay }
                }
                #api
            };
        })
    }

    /// The unit of the set's time. rustc checks that an integer has one, and no other type.
    fn unit(&self) -> TokenStream {
        let Some((attribute, unit)) = &self.header.syntax.time else { return quote!(__mr::None) };
        let (time, is_given) = (self.time_type(), unit.is_some());
        let message = match is_given {
            true => format!("this type knows its own unit; write `time: {attribute};`"),
            false => format!("an integer time needs its unit, as in `time: {attribute} in ms;`"),
        };
        let panic = quote_spanned!(attribute.span()=> ::core::panic!(#message));
        let check = quote!(const _: bool = <#time as __mr::Time>::UNIT.is_none() == #is_given || #panic;);
        let unit = emit::unit(unit.as_ref(), &time);
        quote!({ #check #unit })
    }
}
