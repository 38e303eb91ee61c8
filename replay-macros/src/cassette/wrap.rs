//! The code that runs a test function under the runtime's harness.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Result;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::args::CassetteArgs;
use super::function::TestFunction;
use super::{handover, name, serial};
use crate::diagnostics::generated_at;

pub(super) fn wrap(args: &CassetteArgs, function: &TestFunction) -> Result<TokenStream> {
    let TestFunction {
        attrs,
        vis,
        sig,
        body,
    } = function;
    let ident = &sig.ident;
    let test = ident.unraw().to_string();
    let test_path = ident.to_string();
    let test_path = quote!(::core::module_path!(), "::", #test_path);
    let cassette = match &args.name {
        Some(name) => name.with_test(&test).map(|name| quote!(#name))?,
        None => name::check_default(ident).map(|()| test_path.clone())?,
    };
    let should_panic = function.should_panic().map(|expected| match expected {
        Some(text) => quote!(.should_panic(::core::option::Option::Some(#text))),
        None => quote!(.should_panic(::core::option::Option::None)),
    });
    let ignored = attrs
        .iter()
        .any(|attribute| attribute.path().is_ident("ignore"))
        .then(|| quote!(.ignored()));
    let configure = configure(args);
    let launcher = Ident::new("__cassette_launch", Span::call_site());
    let locked =
        serial::call_under_lock(body.clone(), &launcher).map(|call| quote!(.locked(#call)));
    let body = handover::rewrite(body.clone());
    let mut callee = ident.clone();
    callee.set_span(ident.span().located_at(sig.output.span()));
    let report = quote_spanned! {generated_at(sig.output.span())=>
        ::std::process::Termination::report(#callee())
    };

    // The inner function keeps the test's name, which insta gives to its snapshots. The markers
    // let `cargo cassette` find the cassette's name and the test's path in the executable.
    let statements = quote! {
        #sig #body

        fn __cassette_body() -> ::std::process::ExitCode {
            #report
        }

        fn #launcher() {
            ::replay_runtime::__private::launch(
                ::replay_runtime::__private::Test::new(
                    ::core::concat!("\u{1}cassette-owner:", #cassette, "\u{2}"),
                    ::core::concat!("\u{1}cassette-test:", #test_path, "\u{2}"),
                    ::core::file!(),
                    ::core::env!("CARGO_PKG_NAME"),
                    ::core::env!("CARGO_MANIFEST_DIR"),
                    ::core::cfg!(test),
                )
                #should_panic
                #ignored
                #locked,
                #configure,
                __cassette_body,
            );
        }

        #launcher();
    };
    // With the user's own span, a function that lacks `#[test]` still gets the compiler's warning
    // that it is never used.
    Ok(quote_spanned!(ident.span()=> #(#attrs)* #vis fn #ident() { #statements }))
}

/// An expression of type `fn(BrokerBuilder) -> BrokerBuilder`.
fn configure(args: &CassetteArgs) -> TokenStream {
    let settings = &args.settings;
    let configure = &args.configure;
    if settings.is_empty() {
        return configure.as_ref().map_or_else(
            || quote!(::core::convert::identity),
            |function| quote!(#function),
        );
    }
    let builder = Ident::new("builder", Span::mixed_site());
    let configured = quote! {{
        use ::replay_runtime::__private::apply_options as __apply_options;
        ::replay_runtime::__settings_table! { __apply_options! { #builder, #(#settings),* } }
    }};
    match configure {
        None => quote!(|#builder| #configured),
        Some(function) => quote! {
            |#builder| ::core::convert::identity::<
                fn(::replay_runtime::BrokerBuilder) -> ::replay_runtime::BrokerBuilder
            >(#function)(#configured)
        },
    }
}
