//! The kinds of value that settings take, and the builder argument that each becomes.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Error, Expr, Lit, Result};

use super::syntax::{OptionValue, WrittenOption};
use crate::diagnostics::{self, generated_at};

/// What a setting takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SettingKind {
    Selectors,
    Texts,
    Flag,
    Text,
    Count,
    Map,
}

const KINDS: [(&str, SettingKind); 6] = [
    ("selectors", SettingKind::Selectors),
    ("texts", SettingKind::Texts),
    ("flag", SettingKind::Flag),
    ("text", SettingKind::Text),
    ("count", SettingKind::Count),
    ("map", SettingKind::Map),
];

impl Parse for SettingKind {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let name: Ident = input.parse()?;
        let found = KINDS.iter().find(|(known, _)| name == known);
        found
            .map(|(_, kind)| *kind)
            .ok_or_else(|| diagnostics::unknown("kind", &name, &KINDS.map(|(known, _)| known)))
    }
}

impl SettingKind {
    pub(super) fn argument(
        self,
        WrittenOption { name, value }: &WrittenOption,
    ) -> Result<TokenStream> {
        let value = match (self, value) {
            (Self::Flag, OptionValue::Absent) => return Ok(quote!(true)),
            (Self::Map, OptionValue::Map(pairs)) => {
                let pairs = pairs
                    .iter()
                    .map(|(key, value)| self.text(name, value).map(|value| quote!((#key, #value))));
                let pairs = pairs.collect::<Result<Vec<_>>>()?;
                return Ok(
                    quote!(::core::convert::identity::<&[(&str, &str)]>(&[#(#pairs),*]).to_vec()),
                );
            }
            (_, OptionValue::Absent | OptionValue::Map(_)) => return Err(self.mismatch(name, name)),
            (_, OptionValue::Expr(value)) => ungrouped(value),
        };
        match (self, value, literal(value)) {
            (Self::Selectors | Self::Texts, Expr::Array(array), _) => self.list(name, &array.elems),
            (Self::Selectors | Self::Texts, Expr::Macro(_), _)
            | (Self::Selectors | Self::Texts, _, Some(_)) => self.list(name, [value]),
            (Self::Text, ..) => self.text(name, value),
            (Self::Flag, _, Some(Lit::Bool(_)))
            | (Self::Count, _, Some(Lit::Int(_)))
            | (_, Expr::Path(_), _) => Ok(quote!(#value)),
            _ => Err(self.mismatch(name, value)),
        }
    }

    fn list<'a>(
        self,
        name: &Ident,
        items: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<TokenStream> {
        let option = name.to_string();
        let mut texts = Vec::new();
        let mut checks = Vec::new();
        for item in items {
            let text = self.text(name, item)?;
            // The runtime owns the syntax of selectors. A static's value would not be known until
            // the test runs.
            if self == Self::Selectors && literal(item).is_some() {
                checks.push(quote_spanned! {generated_at(item.span())=>
                    const _: () = ::replay_runtime::__private::check_selector(#option, #text);
                });
            }
            texts.push(text);
        }
        // One type for every length, so that the builder's method is compiled once.
        Ok(quote!({ #(#checks)* ::core::convert::identity::<&[&str]>(&[#(#texts),*]) }))
    }

    /// A string literal, or a constant or macro, whose type the compiler checks.
    fn text(self, name: &Ident, value: &Expr) -> Result<TokenStream> {
        match (ungrouped(value), literal(value)) {
            (Expr::Path(_) | Expr::Macro(_), _) | (_, Some(Lit::Str(_))) => Ok(quote!(#value)),
            _ => Err(self.mismatch(name, value)),
        }
    }

    fn mismatch(self, name: &Ident, place: &dyn ToTokens) -> Error {
        let expected = match self {
            Self::Selectors => {
                format!("a selector or a list of them: `{name} = [\"$.id\", \"header:name\"]`")
            }
            Self::Texts => format!("a string or a list of them: `{name} = [\"a\", \"b\"]`"),
            Self::Flag => format!("no value, `true` or `false`: `{name}`"),
            Self::Text => format!("a string: `{name} = \"…\"`"),
            Self::Count => format!("a whole number, zero or more: `{name} = 3`"),
            Self::Map => {
                format!("names with strings: `{name} = {{ name = \"https://example.com\" }}`")
            }
        };
        Error::new_spanned(place, format!("`{name}` takes {expected}"))
    }
}

/// Looks through the invisible group that `macro_rules!` puts around a fragment.
fn ungrouped(value: &Expr) -> &Expr {
    match value {
        Expr::Group(group) => ungrouped(&group.expr),
        other => other,
    }
}

fn literal(value: &Expr) -> Option<&Lit> {
    match ungrouped(value) {
        Expr::Lit(literal) => Some(&literal.lit),
        _ => None,
    }
}
