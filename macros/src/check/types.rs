//! What the spelling of a declared type tells. An alias tells nothing, which costs speed; where it
//! would hide a missing value, generated code refuses it.

use crate::syntax::tokens::is_word;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::Type;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Integer,
    Float,
    /// `bool` or `char`.
    Symbol,
    /// `String` or `&str`.
    Text,
    Unknown,
}

impl Kind {
    pub fn is_primitive(self) -> bool {
        matches!(self, Self::Integer | Self::Float | Self::Symbol)
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Float)
    }
}

#[derive(Clone)]
pub struct Declared {
    pub ty: Type,
    pub kind: Kind,
    /// For `&T`, the `T`, which is stored as `T::Owned`.
    pub referent: Option<Type>,
    /// For `Option<T>`, the `T`.
    pub content: Option<Box<Declared>>,
    /// Whether it borrows in a way that cannot be stored.
    pub is_fleeting: bool,
    /// Its size, or a guess.
    pub bytes: usize,
}

impl Declared {
    pub fn new(mut ty: &Type) -> Self {
        while let Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) = ty {
            ty = elem;
        }
        let referent = match ty {
            Type::Reference(reference) if reference.lifetime.as_ref().is_none_or(|life| life.ident != "static") => {
                Some((*reference.elem).clone())
            }
            _ => None,
        };
        let text = ty.to_token_stream().to_string().replace(' ', "");
        let (kind, bytes) = match &*text {
            "u8" | "i8" => (Kind::Integer, 1),
            "u16" | "i16" => (Kind::Integer, 2),
            "u32" | "i32" => (Kind::Integer, 4),
            "u64" | "i64" | "usize" | "isize" => (Kind::Integer, 8),
            "u128" | "i128" => (Kind::Integer, 16),
            "f32" => (Kind::Float, 4),
            "f64" => (Kind::Float, 8),
            "bool" => (Kind::Symbol, 1),
            "char" => (Kind::Symbol, 4),
            "String" | "__mr::String" | "&str" | "&'_str" | "&'staticstr" => (Kind::Text, 24),
            _ => (Kind::Unknown, 16),
        };
        let is_fleeting = borrows(referent.as_ref().unwrap_or(ty).to_token_stream());
        let content = option_content(ty).map(|content| Box::new(Self::new(content)));
        Self { ty: ty.clone(), kind, referent, content, is_fleeting, bytes }
    }

    /// How many `Option`s lie around its value.
    pub fn options(&self) -> usize {
        self.content.as_ref().map_or(0, |content| 1 + content.options())
    }

    pub fn spelling(&self) -> String {
        self.ty.to_token_stream().to_string()
    }
}

fn option_content(ty: &Type) -> Option<&Type> {
    let Type::Path(syn::TypePath { qself: None, path, .. }) = ty else { return None };
    let last = path.segments.last().filter(|last| last.ident == "Option")?;
    let syn::PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    if let syn::GenericArgument::Type(content) = arguments.args.first()? { Some(content) } else { None }
}

/// Whether a type has a lifetime other than `'static`. Those of a function's signature are its own.
pub fn borrows(tokens: TokenStream) -> bool {
    let tokens: Vec<_> = tokens.into_iter().take_while(|token| !starts_signature(token)).collect();
    tokens.iter().enumerate().any(|(index, token)| {
        let after = |offset: usize| tokens.get(index + offset).map(TokenTree::to_string).unwrap_or_default();
        match token {
            TokenTree::Group(group) => borrows(group.stream()),
            TokenTree::Punct(punct) if punct.as_char() == '&' => after(1) != "'",
            TokenTree::Punct(punct) if punct.as_char() == '\'' => after(1) != "static",
            _ => false,
        }
    })
}

pub fn starts_signature(token: &TokenTree) -> bool {
    ["fn", "Fn", "FnMut", "FnOnce", "for"].iter().any(|word| is_word(token, word))
}
