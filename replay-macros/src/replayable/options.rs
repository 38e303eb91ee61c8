//! The options of `#[replayable]`, on a trait and on its methods.

use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Error, Expr, FnArg, Meta, Result, Token, TraitItemFn, Type, parenthesized,
    parse_quote, token,
};

use crate::diagnostics;

const ON_TRAIT: &[&str] = &["error_as", "error_from"];
const ON_METHOD: &[&str] = &["default", "error_as", "error_from", "skip"];
const SKIP_USAGE: &str =
    "name the arguments to skip on their method: `#[replayable(skip(name, …))]`";

/// The options on one trait or one method.
#[derive(Default)]
pub(super) struct ReplayableOptions {
    pub(super) error: Option<StoredError>,
    pub(super) skip: Vec<Ident>,
    pub(super) default: Option<Ident>,
}

/// How an error that is not a serde type is kept.
#[derive(Clone)]
pub(super) enum StoredError {
    /// As this type, with `From` both ways.
    As(Type),
    /// As its message, from which this function rebuilds it.
    Message(Expr),
}

impl ReplayableOptions {
    pub(super) fn of_trait(args: TokenStream) -> Result<Self> {
        let mut options = Self::default();
        (|input: ParseStream<'_>| options.parse(input, ON_TRAIT)).parse2(args)?;
        Ok(options)
    }

    /// Reads a method's options and removes them from it.
    pub(super) fn take_from(function: &mut TraitItemFn) -> Result<Self> {
        let ours = take_ours(&mut function.attrs);
        let misplaced = function
            .sig
            .inputs
            .iter_mut()
            .flat_map(|input| match input {
                FnArg::Typed(argument) => take_ours(&mut argument.attrs),
                FnArg::Receiver(receiver) => take_ours(&mut receiver.attrs),
            });
        if let Some(meta) = misplaced.last() {
            return Err(Error::new_spanned(meta, SKIP_USAGE));
        }
        let mut options = Self::default();
        for meta in ours {
            meta.require_list()?
                .parse_args_with(|input: ParseStream<'_>| options.parse(input, ON_METHOD))?;
        }
        Ok(options)
    }

    fn parse(&mut self, input: ParseStream<'_>, valid: &[&str]) -> Result<()> {
        while !input.is_empty() {
            let name = input.call(Ident::parse_any)?;
            match valid.iter().find(|known| name == known).copied() {
                None => return Err(diagnostics::unknown("option", &name, valid)),
                Some("default") => self.default = Some(name),
                Some("skip") if input.peek(token::Paren) => {
                    let names;
                    parenthesized!(names in input);
                    self.skip
                        .extend(names.parse_terminated(Ident::parse_any, Token![,])?);
                }
                Some("skip") => return Err(Error::new(name.span(), SKIP_USAGE)),
                Some(_) if self.error.is_some() => {
                    return Err(Error::new(
                        name.span(),
                        "give only one of `error_as` and `error_from`, once",
                    ));
                }
                Some(option) => {
                    input.parse::<Token![=]>()?;
                    self.error = Some(match option {
                        "error_as" => StoredError::As(input.parse()?),
                        _ => StoredError::Message(input.parse()?),
                    });
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(())
    }
}

/// Removes each `replayable(…)`, also from inside `cfg_attr`, which the compiler has not yet
/// resolved on a trait's items. The condition is taken to be the one that let this macro run.
fn take_ours(attrs: &mut Vec<Attribute>) -> Vec<Meta> {
    let is_ours = |meta: &Meta| {
        meta.path()
            .segments
            .last()
            .is_some_and(|segment| segment.ident == "replayable")
    };
    let mut ours = Vec::new();
    attrs.retain_mut(|attribute| {
        if is_ours(&attribute.meta) {
            ours.push(attribute.meta.clone());
            return false;
        }
        let Some((condition, metas)) = conditional(attribute) else {
            return true;
        };
        let (found, others): (Vec<Meta>, Vec<Meta>) = metas.into_iter().partition(is_ours);
        if found.is_empty() {
            return true;
        }
        ours.extend(found);
        *attribute = parse_quote!(#[cfg_attr(#condition, #(#others),*)]);
        !others.is_empty()
    });
    ours
}

/// The condition and the attributes of a `cfg_attr`.
fn conditional(attribute: &Attribute) -> Option<(Meta, Vec<Meta>)> {
    if !attribute.path().is_ident("cfg_attr") {
        return None;
    }
    let mut metas = attribute
        .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
        .ok()?
        .into_iter();
    Some((metas.next()?, metas.collect()))
}
