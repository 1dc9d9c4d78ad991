//! What a run stores, and how an event updates it.

use super::{Generator, inline_always, numbered};
use crate::check::{Kind, Value};
use crate::machine::{Column, ColumnId, Cover, Keeps, kind_of};
use crate::store::{Group, reads_label};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

impl Generator<'_> {
    /// A column's state in the run at hand.
    pub(super) fn cell(&self, column: ColumnId) -> TokenStream {
        let field = numbered("column", column);
        match self.layout.groups[column] {
            Group::Row => quote!(__row.#field),
            Group::Rest => quote!(__rest.#field),
            Group::Replay => quote!(__replay.#field),
        }
    }

    pub(super) fn columns_in(&self, group: Group) -> impl Iterator<Item = ColumnId> {
        (0..self.layout.groups.len()).filter(move |&id| self.layout.groups[id] == group)
    }

    pub(super) fn state_type(&self, column: &Column) -> TokenStream {
        let stored = self.stored_type(column.value);
        match (column.keeps, column.is_plain(self.matcher)) {
            (Keeps::Last, true) => quote!(__mr::PlainLast<#stored>),
            (Keeps::Min, true) => quote!(__mr::PlainMin<#stored>),
            (Keeps::Max, true) => quote!(__mr::PlainMax<#stored>),
            (Keeps::First, _) => quote!(__mr::First<#stored>),
            (Keeps::Last, _) => quote!(__mr::Last<#stored>),
            (Keeps::Min, _) => quote!(__mr::Min<#stored>),
            (Keeps::Max, _) => quote!(__mr::Max<#stored>),
            (Keeps::Sum, _) => quote!(__mr::Sum<#stored>),
            (Keeps::Count, _) => quote!(__mr::Count),
            (Keeps::Collect, _) if self.is_shared_column(column) => quote!(__mr::SharedCollect<#stored>),
            (Keeps::Collect, _) => quote!(__mr::Collect<#stored>),
            (Keeps::Distinct, _) if kind_of(self.matcher, column.value) == Kind::Float => {
                quote!(__mr::Distinct<__mr::FloatBits>)
            }
            (Keeps::Distinct, _) => quote!(__mr::Distinct<#stored>),
            (Keeps::Trail, _) => quote!(__mr::Trail),
            (Keeps::Fold(folder), _) => numbered("__MatchregexFolder", folder).to_token_stream(),
        }
    }

    /// The type that a column adds, and the event's value of it, if it has one.
    pub(super) fn addend(&self, column: &Column) -> (TokenStream, TokenStream) {
        let reference = self.optional_reference(column.value);
        match column.keeps {
            Keeps::Count => (quote!(()), quote!(#reference.map(|_| &()))),
            Keeps::Distinct => (self.set_member_type(column.value), self.set_member(column.value)),
            _ => (self.viewed_type(column.value), reference),
        }
    }

    /// Whether a new run must empty the column, as opposed to overwriting it before it is read.
    pub(super) fn needs_reset(column: &Column) -> bool {
        column.keeps != Keeps::Last || column.may_be_empty
    }

    /// Whether updating the column allocates nothing and calls none of the user's code.
    pub(super) fn is_plain_column(&self, id: ColumnId) -> bool {
        let column = &self.machine.storage.columns[id];
        kind_of(self.matcher, column.value).is_primitive()
            && column.value != Value::Event
            && !matches!(column.keeps, Keeps::Collect | Keeps::Distinct | Keeps::Fold(_))
    }

    /// Whether the column takes the event, by `__is_fresh` and `__label`.
    pub(super) fn is_covered(column: &Column) -> TokenStream {
        match column.cover {
            Cover::Start => quote!(__is_fresh),
            Cover::Every => quote!(__label != __mr::NONE),
            Cover::Label(label) => {
                let label = label as u8;
                quote!(__label == #label)
            }
        }
    }

    /// Updates these columns by `__is_fresh` and `__label`.
    pub(super) fn updates(&self, columns: impl Iterator<Item = ColumnId>) -> TokenStream {
        let update = |id: ColumnId| {
            let (column, cell) = (&self.machine.storage.columns[id], self.cell(id));
            let ((ty, value), needs_reset) = (self.addend(column), Self::needs_reset(column));
            let is_covered = Self::is_covered(column);
            quote!(__mr::update::<#ty, _>(&mut #cell, #needs_reset & __is_fresh, #is_covered, #value);)
        };
        columns.map(update).collect()
    }

    /// What a run keeps besides columns: its fields, and their updates.
    pub(super) fn extras(&self) -> (TokenStream, TokenStream) {
        if let Some(taken) = self.logged_rows() {
            (quote!(taken: #taken,), quote!(__mr::Taken::take(&mut __rest.taken, __is_fresh, __event.row, __label);))
        } else if self.matcher.syntax.each_row.is_some() {
            let update = quote! {
                if __is_fresh { __rest.taken.clear() }
                if __label != __mr::NONE { __rest.taken.push((__MatchregexRecord::of(__event), __label)) }
            };
            (quote!(taken: __mr::Vec<(__MatchregexRecord, u8)>,), update)
        } else if reads_label(self.matcher) {
            (quote!(label: u8,), quote!(__rest.label = if __label == __mr::NONE { __rest.label } else { __label };))
        } else {
            Default::default()
        }
    }

    /// Each value that some column adds, with its field in the event and its type there.
    pub(super) fn values(&self) -> Vec<(Value, Ident, TokenStream)> {
        let (mut values, lifetime) = (Vec::<(Value, _, _)>::new(), quote!('__e));
        for &Column { value, .. } in &self.machine.storage.columns {
            let (field, ty) = match value {
                _ if values.iter().any(|known| known.0 == value) => continue,
                Value::Attribute(id) => (numbered("attribute", id), self.field_type(id, &lifetime)),
                Value::Event => {
                    let input = self.viewed_type(value);
                    (format_ident!("input"), quote!(&#lifetime #input))
                }
                Value::Position | Value::Tick | Value::Unit => continue,
            };
            values.push((value, field, ty));
        }
        values
    }

    pub(super) fn is_optional(&self, value: Value) -> bool {
        matches!(value, Value::Attribute(id) if self.is_wrapped(id))
    }

    /// The part of an event that updates need. It has the fields of both the event and its arrival, and its row
    /// if it is about to be logged.
    fn values_struct(&self) -> TokenStream {
        let (name, tick, values) = (self.name, self.tick_type(), self.values());
        let fields = values.iter().map(|(value, field, ty)| {
            if self.is_optional(*value) { quote!(#field: __mr::Option<#ty>) } else { quote!(#field: #ty) }
        });
        let names = values.iter().map(|(_, field, _)| field);
        quote! {
            #[allow(dead_code)]
            pub struct __MatchregexValues<'__e> { row: u64, position: u64, tick: #tick, borrowed: ::core::marker::PhantomData<&'__e ()>, #(#fields,)* }

            impl<'__e> __MatchregexValues<'__e> {
                #[inline(always)]
                fn of(__now: &__mr::Arrival<'__e, #name>) -> Self {
                    Self { row: 0, position: __now.position, tick: __now.tick, borrowed: ::core::marker::PhantomData, #(#names: __now.event.#names,)* }
                }
            }
        }
    }

    /// No output reads the tick of an event that is in a partition's log, or that a `~>` chose.
    pub(super) fn records_ticks(&self) -> bool {
        !self.has_log() && !self.machine.shares_choices
    }

    /// An event's values, owned, for when it is needed later.
    fn record_struct(&self) -> TokenStream {
        let (tick, mut fields, mut owned, mut viewed) = (self.tick_type(), Vec::new(), Vec::new(), Vec::new());
        for (value, field, _) in self.values() {
            let (stored, ty) = (self.stored_type(value), self.viewed_type(value));
            let (own, view) = match self.is_primitive(value) {
                true => (quote!(::core::convert::identity), quote!(__mr::Clone::clone)),
                false => (quote!(<#ty as __mr::ToOwned>::to_owned), quote!(<#stored as __mr::Borrow<#ty>>::borrow)),
            };
            if self.is_optional(value) {
                fields.push(quote!(#field: __mr::Option<#stored>));
                owned.push(quote!(#field: __event.#field.map(#own)));
                viewed.push(quote!(#field: self.#field.as_ref().map(#view)));
            } else {
                fields.push(quote!(#field: #stored));
                owned.push(quote!(#field: #own(__event.#field)));
                viewed.push(quote!(#field: #view(&self.#field)));
            }
        }
        if !self.records_ticks() {
            viewed.push(quote!(tick: __mr::Tick::ZERO));
        } else {
            fields.push(quote!(tick: #tick));
            owned.push(quote!(tick: __event.tick));
            viewed.push(quote!(tick: self.tick));
        }
        quote! {
            #[derive(__mr::Clone)]
            pub struct __MatchregexRecord { position: u64, #(#fields,)* }

            impl __MatchregexRecord {
                #[inline]
                fn of(__event: &__MatchregexValues<'_>) -> Self {
                    Self { position: __event.position, #(#owned,)* }
                }

                #[inline]
                fn values(&self) -> __MatchregexValues<'_> {
                    __MatchregexValues { row: 0, position: self.position, borrowed: ::core::marker::PhantomData, #(#viewed,)* }
                }
            }
        }
    }

    pub(super) fn group_struct(&self, name: &str, group: Group, extra: &TokenStream) -> TokenStream {
        let (name, field) = (format_ident!("{name}"), |id| {
            (numbered("column", id), self.state_type(&self.machine.storage.columns[id]))
        });
        let (fields, types): (Vec<_>, Vec<_>) = self.columns_in(group).map(field).unzip();
        quote!(#[derive(__mr::Clone, __mr::Default)] pub struct #name { #(#fields: #types,)* #extra })
    }

    pub(super) fn row_items(&self) -> TokenStream {
        let ((extra_fields, extra_updates), inline) = (self.extras(), inline_always());
        let row = self.group_struct("__MatchregexRow", Group::Row, &TokenStream::new());
        let rest = self.group_struct("__MatchregexRest", Group::Rest, &extra_fields);
        let has_repeats = self.layout.index.as_ref().is_some_and(|index| !index.repeats.is_empty());
        let record = (self.matcher.syntax.each_row.is_some() || has_repeats || self.machine.shares_choices)
            .then(|| self.record_struct());
        let values = self.values_struct();
        let updates = self.updates(self.columns_in(Group::Row).chain(self.columns_in(Group::Rest)));
        quote! {
            #row #rest #values #record

            #inline
            fn __matchregex_take(
                __row: &mut __MatchregexRow,
                __rest: &mut __MatchregexRest,
                __event: &__MatchregexValues<'_>,
                __is_fresh: bool,
                __label: u8,
            ) {
                let __now = __event;
                #updates
                #extra_updates
            }
        }
    }
}
