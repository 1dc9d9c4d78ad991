//! The `output` clause.

use super::habits::checked_expression;
use super::tokens::expression;
use proc_macro2::{Ident, TokenStream};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Token, Type, Visibility, braced};

pub enum Output {
    Struct(OutputStruct),
    Value(Box<Type>, TokenStream),
}

pub struct OutputStruct {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    pub fields: Vec<OutputField>,
}

pub struct OutputField {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    pub ty: Type,
    /// `None` takes the attribute of the same name.
    pub value: Option<TokenStream>,
}

const FORM: &str = "write `output: Type = expression;` or `output: struct Name { field: Type = expression, … };`";

impl Parse for Output {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        if input.parse::<Option<Token![struct]>>()?.is_none() {
            let start = input.span();
            let ty = input.parse().and_then(|ty| input.parse::<Token![=]>().map(|_| ty));
            let ty = ty.map_err(|_| syn::Error::new(start, FORM))?;
            if input.is_empty() {
                return Err(input.error("expected the output's expression"));
            }
            return Ok(Self::Value(ty, checked_expression(input.parse()?)?));
        }
        let name = input.parse().map_err(|error| syn::Error::new(error.span(), FORM))?;
        if input.peek(Token![<]) {
            return Err(input.error("an output cannot borrow or be generic; a `&str` attribute fills a `String` field"));
        }
        let content;
        braced!(content in input);
        let fields = content.parse_terminated(OutputField::parse, Token![,])?.into_iter().collect();
        Ok(Self::Struct(OutputStruct { attributes, visibility, name, fields }))
    }
}

impl Parse for OutputField {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (attributes, visibility, name) =
            (input.call(Attribute::parse_outer)?, input.parse()?, input.parse::<Ident>()?);
        let form = |_| {
            syn::Error::new(
                name.span(),
                format!("write `{name}: Type = expression`, or `{name}: Type` for the attribute of that name"),
            )
        };
        input.parse::<Token![:]>().map_err(form)?;
        let ty = input.parse().map_err(form)?;
        if input.peek(syn::token::Paren) {
            return Err(form(input.error("")));
        }
        let value = input.parse::<Option<Token![=]>>()?.map(|_| expression(input)).transpose()?;
        Ok(Self { attributes, visibility, name, ty, value })
    }
}
