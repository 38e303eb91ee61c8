//! The macros of `replay-runtime`. Depend on that crate, which re-exports them.

mod cassette;
mod diagnostics;
mod options;
mod replayable;

use proc_macro::TokenStream;

#[doc = include_str!("cassette/manual.md")]
#[proc_macro_attribute]
pub fn cassette(args: TokenStream, item: TokenStream) -> TokenStream {
    cassette::expand(args.into(), item.into()).into()
}

#[doc = include_str!("replayable/manual.md")]
#[proc_macro_attribute]
pub fn replayable(args: TokenStream, item: TokenStream) -> TokenStream {
    replayable::expand(args.into(), item.into()).into()
}

/// Checks the options of `#[cassette]` against the runtime's table of settings, and applies them to
/// a builder.
#[doc(hidden)]
#[proc_macro]
pub fn apply_options(input: TokenStream) -> TokenStream {
    options::apply(input.into()).into()
}
