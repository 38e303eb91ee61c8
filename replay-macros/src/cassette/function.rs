//! The function under `#[cassette]`. Its body stays as tokens: that is quicker, and survives a
//! half-typed line.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{
    Attribute, Error, Expr, GenericParam, Meta, MetaNameValue, Result, Safety, Signature, Token,
    Visibility,
};

use crate::diagnostics::is_named;

/// A function, parsed as far as its signature.
pub(super) struct TestFunction {
    pub(super) attrs: Vec<Attribute>,
    pub(super) vis: Visibility,
    pub(super) sig: Signature,
    pub(super) body: TokenStream,
}

impl TestFunction {
    /// Whether the test harness could call this function as it is.
    pub(super) fn check_runnable(&self) -> Result<()> {
        let sig = &self.sig;
        let refuse =
            |tokens: &dyn ToTokens, message: &str| Err(Error::new_spanned(tokens, message));
        if let Some(receiver) = sig.receiver() {
            return refuse(
                receiver,
                "`#[cassette]` goes on a test function, not on a method",
            );
        }
        if let Some(parameter) = sig
            .generics
            .params
            .iter()
            .find(|p| !matches!(p, GenericParam::Lifetime(_)))
        {
            return refuse(
                parameter,
                "a `#[cassette]` test can't be generic, unless `#[rstest]` or `#[test_case]` \
                 gives it cases",
            );
        }
        if !sig.inputs.is_empty() {
            return refuse(
                &sig.inputs,
                "a `#[cassette]` test takes no arguments, unless `#[rstest]` or `#[test_case]` \
                 supplies them",
            );
        }
        if let Some(keyword) = &sig.asyncness {
            return refuse(
                keyword,
                "an async `#[cassette]` test needs an attribute that runs it, such as \
                 `#[tokio::test]`",
            );
        }
        if let Safety::Unsafe(keyword) = &sig.safety {
            return refuse(keyword, "a `#[cassette]` test can't be `unsafe`");
        }
        Ok(())
    }

    /// Whether an attribute will still add to the test, by a timeout or an assertion, though it
    /// takes no arguments.
    pub(super) fn awaits_cases(&self) -> bool {
        self.attrs
            .iter()
            .any(|attribute| is_named(attribute, "rstest") || is_named(attribute, "test_case"))
    }

    /// Whether an attribute will still lock a file. That must be inside the cassette: under
    /// `intercept`, a test's own process would wait for its parent's lock for ever.
    pub(super) fn awaits_file_lock(&self) -> bool {
        self.attrs.iter().any(|attribute| {
            is_named(attribute, "file_serial") || is_named(attribute, "file_parallel")
        })
    }

    /// `None` without `#[should_panic]`; otherwise the text that it expects, if any.
    pub(super) fn should_panic(&self) -> Option<Option<Expr>> {
        let attribute = self
            .attrs
            .iter()
            .find(|attribute| attribute.path().is_ident("should_panic"))?;
        Some(match &attribute.meta {
            Meta::Path(_) => None,
            Meta::NameValue(pair) => Some(pair.value.clone()),
            // The compiler reports a malformed list.
            Meta::List(list) => list.parse_args_with(expected_text).ok(),
        })
    }
}

fn expected_text(input: ParseStream<'_>) -> Result<Expr> {
    let pair: MetaNameValue = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    Ok(pair.value)
}

impl Parse for TestFunction {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let attrs = input.call(Attribute::parse_outer)?;
        let vis = input.parse()?;
        let sig = input.parse()?;
        if input.peek(Token![;]) {
            return Err(input.error("expected a body"));
        }
        let body = input.parse()?;
        Ok(Self {
            attrs,
            vis,
            sig,
            body,
        })
    }
}

impl ToTokens for TestFunction {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self {
            attrs,
            vis,
            sig,
            body,
        } = self;
        tokens.extend(quote!(#(#attrs)* #vis #sig #body));
    }
}
