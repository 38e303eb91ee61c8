//! The options of `#[cassette]`.
//!
//! The runtime defines the settings, once. Its `__settings_table!` hands that table to
//! `apply_options!`, together with the options as written, so this crate knows the kinds of value
//! but no setting's name.

mod kind;
mod syntax;

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Result, Token, braced};

use self::kind::SettingKind;
pub(crate) use self::syntax::{OptionValue, WrittenOption, parse_list};
use crate::diagnostics::{self, Errors};

/// The one option that is not a setting.
pub(crate) const CONFIGURE: &str = "configure";

/// What `apply_options!` is given: `{ builder, options… } name: kind, …`
struct ApplyInput {
    builder: Ident,
    settings: Vec<WrittenOption>,
    table: Vec<(Ident, SettingKind)>,
}

pub(crate) fn apply(input: TokenStream) -> TokenStream {
    let input: ApplyInput = match syn::parse2(input) {
        Ok(input) => input,
        Err(error) => return error.into_compile_error(),
    };
    let mut errors = Errors::default();
    let calls: Vec<TokenStream> = input
        .settings
        .iter()
        .filter_map(|setting| errors.keep(input.call(setting)))
        .collect();
    let errors = errors.finish().err().map(Error::into_compile_error);
    let builder = &input.builder;
    quote!({ #errors #builder #(#calls)* })
}

impl ApplyInput {
    /// The builder's method call for one option.
    fn call(&self, setting: &WrittenOption) -> Result<TokenStream> {
        let name = &setting.name;
        let Some((_, kind)) = self.table.iter().find(|(known, _)| known == name) else {
            let valid: Vec<String> = self
                .table
                .iter()
                .map(|(known, _)| known.to_string())
                .chain([CONFIGURE.into()])
                .collect();
            return Err(diagnostics::unknown("option", name, &valid));
        };
        let argument = kind.argument(setting)?;
        Ok(quote!(.#name(#argument)))
    }
}

impl Parse for ApplyInput {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let written;
        braced!(written in input);
        let builder = written.parse()?;
        written.parse::<Token![,]>()?;
        let settings = parse_list(&written)?;
        let table = input
            .parse_terminated(table_row, Token![,])?
            .into_iter()
            .collect();
        Ok(Self {
            builder,
            settings,
            table,
        })
    }
}

fn table_row(input: ParseStream<'_>) -> Result<(Ident, SettingKind)> {
    input.call(Attribute::parse_outer)?;
    let name = input.parse()?;
    input.parse::<Token![:]>()?;
    Ok((name, input.parse()?))
}
