//! `#[replayable]`: reads a trait and its options, refuses what can't be replayed, and generates a
//! wrapper.

mod bounds;
mod forward;
mod method;
mod options;
mod output;
mod scan;
mod wrapper;

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Error, ItemTrait, Result, TraitItem};

use self::method::Method;
use self::options::ReplayableOptions;
use crate::diagnostics::Errors;

pub(crate) fn expand(args: TokenStream, item: TokenStream) -> TokenStream {
    let Ok(mut definition) = syn::parse2::<ItemTrait>(item.clone()) else {
        let message = "`#[replayable]` goes on a trait; on a method, it only gives options to \
                       the one on its trait";
        let error = Error::new(Span::call_site(), message).into_compile_error();
        return quote!(#error #item);
    };
    let wrapper = generate(args, &mut definition).unwrap_or_else(Error::into_compile_error);
    quote!(#definition #wrapper)
}

/// Also removes our options from the trait's methods, whatever the outcome.
fn generate(args: TokenStream, definition: &mut ItemTrait) -> Result<TokenStream> {
    let mut errors = Errors::default();
    let shared = errors
        .keep(ReplayableOptions::of_trait(args))
        .unwrap_or_default();
    if let Some(keyword) = &definition.unsafety {
        errors.push(Error::new_spanned(
            keyword,
            "an `unsafe` trait can't be replayed: a cassette can't keep its promises",
        ));
    }
    let mut methods = Vec::new();
    for item in &mut definition.items {
        match item {
            TraitItem::Fn(function) => {
                let method = ReplayableOptions::take_from(function)
                    .and_then(|own| Method::new(function, own, &shared));
                methods.extend(errors.keep(method).flatten());
            }
            TraitItem::Const(_) | TraitItem::Type(_) => {}
            other => errors.push(Error::new_spanned(
                other,
                "`#[replayable]` can't see inside this; write the items out",
            )),
        }
    }
    errors.finish()?;
    wrapper::generate(definition, &methods)
}
