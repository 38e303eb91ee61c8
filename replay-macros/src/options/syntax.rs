//! How an option is written: `name`, `name = value` or `name = { key = value, … }`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, LitStr, Result, Token, braced, token};

/// One option, as the user wrote it.
pub(crate) struct WrittenOption {
    pub(crate) name: Ident,
    pub(crate) value: OptionValue,
}

/// What follows an option's name.
pub(crate) enum OptionValue {
    Absent,
    Expr(Expr),
    Map(Vec<(LitStr, Expr)>),
}

pub(crate) fn parse_list(input: ParseStream<'_>) -> Result<Vec<WrittenOption>> {
    let settings: Vec<WrittenOption> = input
        .parse_terminated(WrittenOption::parse, Token![,])?
        .into_iter()
        .collect();
    match repeated(&settings, |setting| setting.name.to_string()) {
        Some(WrittenOption { name, .. }) => {
            Err(Error::new(name.span(), format!("`{name}` is given twice")))
        }
        None => Ok(settings),
    }
}

impl Parse for WrittenOption {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if !input.peek(Ident::peek_any) {
            return Err(input.error(
                "expected an option, such as `ignore = [\"$.nonce\"]`; the \
                             cassette's name goes first",
            ));
        }
        let name = input.call(Ident::parse_any)?;
        if input.is_empty() || input.peek(Token![,]) {
            return Ok(Self {
                name,
                value: OptionValue::Absent,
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
            OptionValue::Expr(input.parse()?)
        };
        Ok(Self { name, value })
    }
}

fn parse_map(input: ParseStream<'_>) -> Result<OptionValue> {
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
        None => Ok(OptionValue::Map(pairs)),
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

impl ToTokens for WrittenOption {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let name = &self.name;
        tokens.extend(match &self.value {
            OptionValue::Absent => quote!(#name),
            OptionValue::Expr(value) => quote!(#name = #value),
            OptionValue::Map(pairs) => {
                let pairs = pairs.iter().map(|(key, value)| quote!(#key = #value));
                quote!(#name = { #(#pairs),* })
            }
        });
    }
}
