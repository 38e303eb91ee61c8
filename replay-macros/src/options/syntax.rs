//! How an option is written: `name`, `name = value` or `name = { key = value, … }`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, LitStr, Result, Token, braced, token};

pub(crate) struct Setting {
    pub(crate) name: Ident,
    pub(crate) value: Value,
}

pub(crate) enum Value {
    Absent,
    Expr(Expr),
    Map(Vec<(LitStr, Expr)>),
}

pub(crate) fn parse_list(input: ParseStream<'_>) -> Result<Vec<Setting>> {
    let settings: Vec<Setting> = input
        .parse_terminated(Setting::parse, Token![,])?
        .into_iter()
        .collect();
    match repeated(&settings, |setting| setting.name.to_string()) {
        Some(Setting { name, .. }) => {
            Err(Error::new(name.span(), format!("`{name}` is given twice")))
        }
        None => Ok(settings),
    }
}

impl Parse for Setting {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if !input.peek(Ident::peek_any) {
            return Err(
                input.error("expected an option, such as `ignore = [\"$.nonce\"]`; the cassette's name goes first")
            );
        }
        let name = input.call(Ident::parse_any)?;
        if input.is_empty() || input.peek(Token![,]) {
            return Ok(Self {
                name,
                value: Value::Absent,
            });
        }
        if input.parse::<Option<Token![=]>>()?.is_none() {
            return Err(input.error(format!(
                "expected `{name} = …`, or a cassette's name in quotes"
            )));
        }
        let value = if input.peek(token::Brace) {
            parse_map(input)?
        } else {
            Value::Expr(input.parse()?)
        };
        Ok(Self { name, value })
    }
}

fn parse_map(input: ParseStream<'_>) -> Result<Value> {
    let inside;
    braced!(inside in input);
    let pairs: Vec<(LitStr, Expr)> = inside
        .parse_terminated(parse_pair, Token![,])?
        .into_iter()
        .collect();
    match repeated(&pairs, |(key, _)| key.value()) {
        Some((key, _)) => Err(Error::new(
            key.span(),
            format!("{:?} is given twice", key.value()),
        )),
        None => Ok(Value::Map(pairs)),
    }
}

fn parse_pair(input: ParseStream<'_>) -> Result<(LitStr, Expr)> {
    let key = if input.peek(LitStr) {
        input.parse()?
    } else {
        let key = input.call(Ident::parse_any)?;
        LitStr::new(&key.unraw().to_string(), key.span())
    };
    input.parse::<Token![=]>()?;
    Ok((key, input.parse()?))
}

/// The first item whose key an earlier one has.
fn repeated<T>(items: &[T], key: impl Fn(&T) -> String) -> Option<&T> {
    let mut seen = std::collections::HashSet::new();
    items.iter().find(|item| !seen.insert(key(item)))
}

impl ToTokens for Setting {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let name = &self.name;
        tokens.extend(match &self.value {
            Value::Absent => quote!(#name),
            Value::Expr(value) => quote!(#name = #value),
            Value::Map(pairs) => {
                let pairs = pairs.iter().map(|(key, value)| quote!(#key = #value));
                quote!(#name = { #(#pairs),* })
            }
        });
    }
}
