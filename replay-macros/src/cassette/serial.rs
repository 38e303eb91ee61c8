//! Finds the lock that `#[serial]` or `#[parallel]` has put into a test's body.
//!
//! Under `intercept` the body runs in a process of its own, so its parent must hold the lock.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote};

/// A closure that calls the function `test` under the same lock as `body` takes.
pub(super) fn call_under_lock(body: TokenStream, test: &Ident) -> Option<TokenStream> {
    let trees: Vec<TokenTree> = body.into_iter().collect();
    if let Some((kind, keys)) = trees.windows(5).find_map(as_lock) {
        let function = format_ident!("local_{kind}_core");
        return Some(quote!(|| serial_test::#function(#keys, ::core::option::Option::None, #test)));
    }
    trees.into_iter().find_map(|tree| match tree {
        TokenTree::Group(group) => call_under_lock(group.stream(), test),
        _ => None,
    })
}

/// Recognises `serial_test::local_async_serial_core(vec!["key"], …::None, body)` and its kin.
fn as_lock(trees: &[TokenTree]) -> Option<(&'static str, TokenStream)> {
    use TokenTree::{Group, Ident};

    let [Ident(library), _, _, Ident(function), Group(arguments)] = trees else {
        return None;
    };
    if library != "serial_test" {
        return None;
    }
    let function = function.to_string().replace("async_", "");
    let kind = ["serial", "parallel"]
        .into_iter()
        .find(|kind| function.starts_with(&format!("local_{kind}_core")))?;
    let arguments: Vec<TokenTree> = arguments.stream().into_iter().collect();
    let is_comma = |tree: &TokenTree| matches!(tree, TokenTree::Punct(p) if p.as_char() == ',');
    let mut arguments = arguments.split(is_comma);
    match (arguments.next()?, arguments.next()?) {
        (keys @ [Ident(list), ..], [.., Ident(path)]) if list == "vec" && path == "None" => {
            Some((kind, keys.iter().cloned().collect()))
        }
        _ => None,
    }
}
