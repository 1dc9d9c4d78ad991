//! The user's expressions, with each read turned into the code that fetches it.

use super::{Generator, number, numbered, ours_at};
use crate::check::{Expression, Function, Kind, Read, ReadingId, Role, Usage, Value, fill_in};
use crate::machine::{Access, ColumnId, Keeps, Source, can_overflow, kind_of};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};

/// The tokens, placed so that an error in them points at the user's read.
fn placed(tokens: TokenStream, at: proc_macro2::Span) -> TokenStream {
    let place = |mut token: TokenTree| {
        if let TokenTree::Group(group) = &token {
            token = proc_macro2::Group::new(group.delimiter(), placed(group.stream(), at)).into();
        }
        token.set_span(token.span().located_at(at));
        token
    };
    tokens.into_iter().map(place).collect()
}

/// Naming the type keeps rustc silent if it is an erroneous one.
fn cloned_unless_place(place: TokenStream, ty: &TokenStream, usage: Usage) -> TokenStream {
    if usage == Usage::Place { place } else { quote!(<#ty as __mr::Clone>::clone(&#place)) }
}

/// How the columns of a `Running` are read, once the current event is in them.
fn without_running(access: Access, read: &Read) -> Access {
    let (Access::Running { column, count }, Read::Aggregate(read)) = (access, read) else { return access };
    match (read.function, count) {
        (Function::Sum, _) => Access::Sum(column),
        (Function::Average, Some(count)) => Access::Average { sum: column, count, is_optional: read.is_optional },
        (Function::Collect, _) => Access::Collect(column),
        (Function::Fold, _) => Access::Fold { column, count },
        _ => Access::Value { source: Source::Column(column), is_optional: read.is_optional },
    }
}

fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), name),
        TokenTree::Ident(ident) => ident == *name,
        _ => false,
    })
}

impl Generator<'_> {
    /// An owned value that lies at `place`, or an `Option` of one, as the expression wants it.
    fn stored(&self, place: TokenStream, value: Value, is_optional: bool, usage: Usage) -> TokenStream {
        let (ty, owned) = (self.viewed_type(value), self.stored_type(value));
        match usage {
            _ if self.is_primitive(value) => place,
            Usage::Place | Usage::Argument if self.is_borrowed(value) => {
                quote!(<_ as __mr::Borrow<#ty>>::borrow(&#place))
            }
            _ if is_optional => cloned_unless_place(place, &quote!(__mr::Option<#owned>), usage),
            _ => cloned_unless_place(place, &owned, usage),
        }
    }

    fn value(&self, source: Source, value: Value, is_optional: bool, usage: Usage, role: Role) -> TokenStream {
        let (cell, is_plain) = match source {
            Source::Current(value) => {
                let (field, ty) = (self.field(value, role), self.viewed_type(value));
                return match usage {
                    _ if self.is_primitive(value) => field,
                    // `event` is the reference itself.
                    Usage::Place | Usage::Argument if self.is_borrowed(value) || value == Value::Event => field,
                    Usage::Place => quote!(*#field),
                    _ => quote!(<#ty as __mr::ToOwned>::to_owned(#field)),
                };
            }
            Source::Key(part) => return self.stored(self.key_part(&quote!(__scope.key), part), value, false, usage),
            Source::History(id, distance) => {
                let (history, seen) = (numbered("history", id), self.events_seen(&quote!(__scope.memory)));
                (quote!(__scope.memory.#history.back(#distance, #seen)), self.is_primitive(value))
            }
            Source::Column(column) => (self.cell(column), self.machine.storage.columns[column].is_plain(self.matcher)),
        };
        self.kept(&cell, is_plain, value, is_optional, usage)
    }

    /// The one value that an aggregator's state keeps.
    fn kept(&self, cell: &TokenStream, is_plain: bool, value: Value, is_optional: bool, usage: Usage) -> TokenStream {
        let ty = self.viewed_type(value);
        if is_optional && self.is_borrowed(value) && usage != Usage::Owned {
            quote!(#cell.0.as_ref().map(<_ as __mr::Borrow<#ty>>::borrow))
        } else if is_plain || is_optional {
            self.stored(quote!(#cell.0), value, is_optional, usage)
        } else if self.is_primitive(value) {
            // A dead lane may be read too, and must not panic.
            quote!(#cell.0.unwrap_or_default())
        } else {
            self.stored(quote!((*#cell.get())), value, false, usage)
        }
    }

    /// What `Distinct` is given for the current event.
    pub(super) fn set_member(&self, value: Value) -> TokenStream {
        let reference = self.optional_reference(value);
        match kind_of(self.matcher, value) {
            Kind::Float => quote!(#reference.map(|__float| __mr::FloatBits::of(*__float)).as_ref()),
            _ => reference,
        }
    }

    pub(super) fn set_member_type(&self, value: Value) -> TokenStream {
        if kind_of(self.matcher, value) == Kind::Float { quote!(__mr::FloatBits) } else { self.viewed_type(value) }
    }

    /// A copy of the column's state, with the current event added.
    fn including_current(&self, id: ColumnId) -> TokenStream {
        let (cell, column) = (self.cell(id), self.machine.storage.columns[id]);
        let (ty, current) = (self.viewed_type(column.value), self.optional_reference(column.value));
        match column.keeps {
            Keeps::Count => quote!(__mr::including::<(), _>(&#cell, #current.map(|_| &()))),
            _ => quote!(__mr::including::<#ty, _>(&#cell, #current)),
        }
    }

    pub(super) fn read(&self, id: ReadingId) -> TokenStream {
        let (reading, access) = (&self.matcher.readings[id], self.machine.storage.accesses[id]);
        let value = reading.read.value();
        let (ty, text) = (self.viewed_type(value), &reading.text);
        let fitting = |option: TokenStream| match can_overflow(&access, self.matcher, &self.machine.storage) {
            true => quote!(#option.ok_or(__mr::Overflow(#text))?),
            false => quote!(#option.unwrap_or_default()),
        };
        let is_running = matches!(access, Access::Running { .. });
        let cell = |column| if is_running { self.including_current(column) } else { self.cell(column) };
        let tokens = match without_running(access, &reading.read) {
            Access::Value { source: Source::Column(column), is_optional } => {
                let is_plain = self.machine.storage.columns[column].is_plain(self.matcher);
                self.kept(&cell(column), is_plain, value, is_optional, reading.usage)
            }
            Access::Running { .. } => unreachable!("it has been replaced"),
            Access::Value { source, is_optional } => {
                self.value(source, value, is_optional, reading.usage, reading.role)
            }
            Access::Constant(count) => quote!(#count),
            Access::Count { column, includes_current } => {
                let (cell, current) = (self.cell(column), usize::from(includes_current));
                quote!(#cell.0.wrapping_add(#current))
            }
            Access::Distinct { column, includes_current } => {
                let (cell, ty) = (self.cell(column), self.set_member_type(value));
                let current = if includes_current { self.set_member(value) } else { quote!(__mr::None) };
                quote!(#cell.count_with::<#ty>(#current))
            }
            Access::Sum(column) => {
                let cell = cell(column);
                fitting(quote!(#cell.total()))
            }
            Access::Average { sum, count, is_optional } => {
                let (sum, count) = (cell(sum), cell(count));
                let mean = fitting(quote!(#sum.mean(#count.0)));
                if is_optional { quote!(if #count.0 > 0 { __mr::Some(#mean) } else { __mr::None }) } else { mean }
            }
            Access::Delta { first, last } => {
                let [early, late] = [first, last]
                    .map(|(source, is_optional)| self.value(source, value, is_optional, Usage::Place, reading.role));
                let delta = |late, early| fitting(quote!(<#ty as __mr::Difference>::since(#late, #early)));
                match (first.1, last.1) {
                    (false, _) => delta(late, early),
                    (true, false) => delta(late.clone(), quote!(#early.unwrap_or(#late))),
                    (true, true) => {
                        let delta = delta(quote!(__late), quote!(__early));
                        quote!(match #early.zip(#late) { __mr::Some((__early, __late)) => __mr::Some(#delta), __mr::None => __mr::None })
                    }
                }
            }
            Access::Collect(column) if self.shared_columns().any(|id| id == column) => {
                let (cell, gathered) = (cell(column), numbered("__gathered", column));
                match reading.usage {
                    Usage::Place => quote!((**#gathered.get_or_init(|| #cell.all()))),
                    _ => quote!(#cell.all().into_owned()),
                }
            }
            Access::Collect(column) => {
                let (cell, owned) = (cell(column), self.stored_type(value));
                cloned_unless_place(quote!(#cell.0), &quote!(__mr::Vec<#owned>), reading.usage)
            }
            Access::Fold { column, count } => {
                let state = cell(column);
                let folded = quote!(<_ as __mr::Aggregate<#ty>>::value(&#state));
                count.map(cell).map_or(folded.clone(), |count| quote!((#count.0 > 0).then(|| #folded)))
            }
            Access::Window { function, attribute, len } => {
                let earlier = |distance| {
                    self.value(Source::History(attribute, distance), value, false, Usage::Place, reading.role)
                };
                let (state, result) = match function {
                    Function::Min => (quote!(PlainMin), quote!(0)),
                    Function::Max => (quote!(PlainMax), quote!(0)),
                    Function::Sum => (quote!(Sum), quote!(total().unwrap_or_default())),
                    _ => (quote!(Sum), quote!(mean(#len).unwrap_or_default())),
                };
                let values = (1..=len).rev().map(earlier);
                quote!(__mr::summary::<#ty, __mr::#state<#ty>, #len>([#(#values),*]).#result)
            }
            Access::Param(index) => {
                let index = number(index);
                cloned_unless_place(quote!(__params.#index), &quote!(_), reading.usage)
            }
            Access::Follows(count) => {
                let (seen, count) = (self.events_seen(&quote!(__scope.memory)), number(count));
                quote!(#seen >= #count)
            }
            Access::Recent => quote!(__scope.memory.recent.0.as_slice()),
            Access::IsMatch => quote!(__is_match),
            Access::Label => quote!(__label),
            Access::MatchNumber => quote!(__match_number),
            Access::Ending => quote!(__ending),
            Access::Now => quote!(__instant),
        };
        placed(tokens, reading.at)
    }

    pub(super) fn expression(&self, expression: &Expression) -> TokenStream {
        let readings = &self.matcher.readings;
        // A `let` has no run to end, so it passes an overflow on.
        let fails = |id: ReadingId| {
            can_overflow(&self.machine.storage.accesses[id], self.matcher, &self.machine.storage)
                && !matches!(expression.role, Role::Let(_))
        };
        let fallible = |id: ReadingId| {
            let (read, text) = (self.read(id), &readings[id].text);
            match readings.get(id + 1).is_some_and(|next| next.is_checked) {
                true => quote!(__mr::Overflow(#text).unless(!__mr::missing::is_true(&(#read)))?),
                false => read,
            }
        };
        // `?` cannot leave a closure, so what may overflow inside one is read beforehand.
        let is_hoisted = |id: ReadingId| readings[id].is_in_closure && fails(id);
        let alone = |id| if is_hoisted(id) { numbered("__early", id).into_token_stream() } else { fallible(id) };
        let read = |id: ReadingId| match (readings[id].is_checked && fails(id - 1)).then(|| (alone(id - 1), alone(id)))
        {
            Some((check, read)) if readings[id].usage == Usage::Place => quote!(*(#check, &(#read)).1),
            Some((check, read)) => quote!((#check, #read).1),
            None => alone(id),
        };
        let hoisted =
            expression.readings.clone().filter(|&id| is_hoisted(id)).map(|id| (numbered("__early", id), fallible(id)));
        let captures = expression.captures.iter().map(|(name, value)| {
            let value = fill_in(value.clone(), &read);
            (name.clone(), quote!(&#value))
        });
        let (names, values): (Vec<_>, Vec<_>) = hoisted.chain(captures).unzip();
        let value = fill_in(expression.tokens.clone(), &read);
        // With `First` in scope, rustc suggests it if there is no function `first`.
        let mut hints: Vec<_> = expression.near_misses.iter().filter(|name| !mentions(value.clone(), name)).collect();
        hints.sort();
        hints.dedup();
        if names.is_empty() && hints.is_empty() {
            return value;
        }
        quote::quote_spanned!(ours_at(expression.at)=> {
            #(#[allow(dead_code, non_snake_case)] fn #hints() {})*
            #(#[allow(unused_variables)] let #names = #values;)*
            #value
        })
    }
}
