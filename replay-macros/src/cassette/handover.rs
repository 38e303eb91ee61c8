//! Follows a test's body to where other macros send it: into tokio's runtime, or onto rstest's
//! timeout thread.
//!
//! If their expansions change shape nothing is rewritten, and calls from there are refused rather
//! than misrouted.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;

pub(super) fn rewrite(tokens: TokenStream) -> TokenStream {
    rewritten(tokens.clone()).unwrap_or(tokens)
}

/// `None` if nothing changed. Groups are rebuilt only when they must be, since that blurs their
/// spans.
fn rewritten(tokens: TokenStream) -> Option<TokenStream> {
    let mut trees: Vec<TokenTree> = tokens.into_iter().collect();
    let mut changed = false;
    for index in 0..trees.len() {
        let TokenTree::Group(group) = &trees[index] else {
            continue;
        };
        let before = &trees[..index];
        let inside = if blocks_on_new_runtime(before, group) {
            let body = group.stream();
            quote!(::replay_runtime::__private::own_runtime(#body))
        } else if before
            .last()
            .is_some_and(|callee| is_ident(callee, "execute_with_timeout_sync"))
        {
            bind_first_argument(group.stream())
        } else if let Some(inside) = rewritten(group.stream()) {
            inside
        } else {
            continue;
        };
        let mut replacement = Group::new(group.delimiter(), inside);
        replacement.set_span(group.span());
        trees[index] = replacement.into();
        changed = true;
    }
    changed.then(|| trees.into_iter().collect())
}

/// Recognises `build().expect(…).block_on(body)`. A runtime built on the spot can't be shared with
/// another test.
fn blocks_on_new_runtime(before: &[TokenTree], arguments: &Group) -> bool {
    let [
        ..,
        build,
        TokenTree::Group(_),
        _,
        expect,
        TokenTree::Group(_),
        _,
        block_on,
    ] = before
    else {
        return false;
    };
    is_ident(block_on, "block_on")
        && is_ident(expect, "expect")
        && (is_ident(build, "build") || is_ident(build, "build_local"))
        && arguments.delimiter() == Delimiter::Parenthesis
        && arguments.stream().to_string() == "body"
}

fn bind_first_argument(arguments: TokenStream) -> TokenStream {
    let mut rest = arguments.into_iter();
    let is_comma =
        |tree: &TokenTree| matches!(tree, TokenTree::Punct(punct) if punct.as_char() == ',');
    let closure: TokenStream = rest.by_ref().take_while(|tree| !is_comma(tree)).collect();
    quote!(::replay_runtime::bind(#closure), #(#rest)*)
}

fn is_ident(tree: &TokenTree, name: &str) -> bool {
    matches!(tree, TokenTree::Ident(ident) if ident == name)
}
