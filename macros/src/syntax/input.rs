//! The `input` clause.

use proc_macro2::Ident;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Path, Token, Type, braced, parenthesized, token};

/// `name: Type`
#[derive(Clone)]
pub struct Field {
    pub name: Ident,
    pub ty: Type,
}

pub enum Input {
    /// `temp: f64`
    Value(Box<Field>),
    /// `(room: u32, temp: f64)`
    Tuple(Vec<Field>),
    /// `Trade { price: f64 }`, or any type with no attributes listed.
    Struct(Box<Type>, Vec<Field>),
    /// `Building { Temp { … }, Regulator(Inner { … }) }`
    Enum(Path, Vec<(Ident, Shape)>),
}

/// What a variant holds.
pub enum Shape {
    /// Named fields, or nothing that is read.
    Named(Vec<Field>),
    /// `Reading(room: u32, temp: f64)`
    Tuple(Vec<Field>),
    /// `Regulator(Inner { … })`
    Wrapped(Box<Type>, Vec<Field>),
}

impl Shape {
    pub fn fields(&self) -> &[Field] {
        let (Self::Named(fields) | Self::Tuple(fields) | Self::Wrapped(_, fields)) = self;
        fields
    }
}

impl Parse for Field {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        // Fields are often pasted from the event's own struct.
        input.call(syn::Attribute::parse_outer)?;
        input.parse::<syn::Visibility>()?;
        let name: Ident = input.parse()?;
        if input.peek(syn::Ident) {
            return Err(syn::Error::new(name.span(), "write the name, a colon and the type, as in `price: f64`"));
        } else if !input.peek(Token![:]) {
            return Err(syn::Error::new(
                name.span(),
                format!("a macro cannot see types, so give this one: `{name}: Type`"),
            ));
        }
        input.parse::<Token![:]>()?;
        Ok(Self { name, ty: input.parse()? })
    }
}

impl Field {
    pub fn list(input: ParseStream) -> syn::Result<Vec<Self>> {
        Ok(Punctuated::<Self, Token![,]>::parse_terminated(input)?.into_iter().collect())
    }

    pub fn braced_list(input: ParseStream) -> syn::Result<Vec<Self>> {
        if !input.peek(token::Brace) {
            return Err(input.error("list these in braces: `{ name: Type, … }`"));
        }
        let content;
        braced!(content in input);
        Self::list(&content)
    }
}

fn starts_field(input: ParseStream) -> bool {
    input.peek(syn::Ident) && input.peek2(Token![:]) && !input.peek2(Token![::])
}

/// Variants are told from fields by having no `:`, and from a field without its type by their capital.
fn starts_variant(input: ParseStream) -> bool {
    let is_capital = |(name, _): (Ident, _)| name.to_string().starts_with(char::is_uppercase);
    !starts_field(input) && (input.cursor().ident().is_some_and(is_capital) || input.peek2(token::Brace))
}

impl Parse for Input {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let content;
        if starts_field(input) {
            return Ok(Self::Value(input.parse()?));
        } else if input.peek(token::Paren) {
            parenthesized!(content in input);
            return Ok(Self::Tuple(Field::list(&content)?));
        } else if input.peek(token::Brace) {
            return Err(input.error("name the event's type first, as in `input: Trade { price: f64 };`"));
        }
        let ty: Type = input.parse()?;
        if !input.peek(token::Brace) {
            return Ok(Self::Struct(Box::new(ty), Vec::new()));
        }
        braced!(content in input);
        if !starts_variant(&content) {
            return Ok(Self::Struct(Box::new(ty), Field::list(&content)?));
        }
        let variants = content.parse_terminated(variant, Token![,])?;
        Ok(Self::Enum(syn::parse2(ty.into_token_stream())?, variants.into_iter().collect()))
    }
}

fn variant(input: ParseStream) -> syn::Result<(Ident, Shape)> {
    let name = input.parse()?;
    if input.peek(token::Brace) {
        return Ok((name, Shape::Named(Field::braced_list(input)?)));
    } else if !input.peek(token::Paren) {
        return Ok((name, Shape::Named(Vec::new())));
    }
    let content;
    parenthesized!(content in input);
    if starts_field(&content) {
        return Ok((name, Shape::Tuple(Field::list(&content)?)));
    } else if content.parse::<Option<Token![..]>>()?.is_some() {
        return Ok((name, Shape::Named(Vec::new())));
    }
    let inner = content.parse()?;
    let fields = if content.is_empty() { Vec::new() } else { Field::braced_list(&content)? };
    Ok((name, Shape::Wrapped(inner, fields)))
}

impl Input {
    /// The attributes, those of all variants included.
    pub fn fields(&self) -> Vec<&Field> {
        match self {
            Self::Value(field) => vec![field],
            Self::Tuple(fields) | Self::Struct(_, fields) => fields.iter().collect(),
            Self::Enum(_, variants) => variants.iter().flat_map(|(_, shape)| shape.fields()).collect(),
        }
    }

    /// The event's type.
    pub fn ty(&self) -> Type {
        match self {
            Self::Value(field) => field.ty.clone(),
            Self::Tuple(fields) => {
                let types = fields.iter().map(|field| &field.ty);
                Type::Verbatim(quote!((#(#types,)*)))
            }
            Self::Struct(ty, _) => (**ty).clone(),
            Self::Enum(path, _) => syn::parse_quote!(#path),
        }
    }
}
