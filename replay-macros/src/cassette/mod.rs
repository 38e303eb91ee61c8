//! `#[cassette]`: waits until other attributes have made the final test function, then wraps it.
//!
//! Wrapping any earlier would give all cases of a parameterised test one cassette, and leave the
//! assertions that test-case adds outside the verdict.

mod args;
mod function;
mod handover;
mod name;
mod serial;
mod wrap;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, Result};

use self::args::CassetteArgs;
use self::function::TestFunction;
use crate::diagnostics::is_named;

/// An attribute can add another behind ours, as rstest does, so one deferral is not always enough.
const MAX_DEFERRALS: u8 = 3;

pub(crate) fn expand(args: TokenStream, item: TokenStream) -> TokenStream {
    let Ok(mut function) = syn::parse2::<TestFunction>(item.clone()) else {
        let message = "`#[cassette]` goes on a test function";
        let error = Error::new(proc_macro2::Span::call_site(), message).into_compile_error();
        return quote!(#error #item);
    };
    advance(args, &mut function).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(#error #function)
    })
}

fn advance(args: TokenStream, function: &mut TestFunction) -> Result<TokenStream> {
    if let Some(second) = function
        .attrs
        .extract_if(.., |attribute| is_named(attribute, "cassette"))
        .last()
    {
        return Err(Error::new_spanned(
            second,
            "a test has one cassette: merge the two `#[cassette]` attributes",
        ));
    }
    let args: CassetteArgs = syn::parse2(args)?;
    let runnable = function.check_runnable();
    let must_wait = runnable.is_err() || function.awaits_cases() || function.awaits_file_lock();
    if must_wait && args.deferrals < MAX_DEFERRALS {
        return Ok(defer(&args, function));
    }
    runnable?;
    wrap::wrap(&args, function)
}

/// Emits `#[cassette]` again as the last attribute, so that the others expand first.
fn defer(args: &CassetteArgs, function: &TestFunction) -> TokenStream {
    let TestFunction {
        attrs,
        vis,
        sig,
        body,
    } = function;
    let deferrals = (args.deferrals + 1).into_token_stream();
    let written = &args.written;
    quote! {
        #(#attrs)*
        #[::replay_runtime::cassette(@ #deferrals #written)]
        #vis #sig #body
    }
}
