//! Reads Rust as tokens, which shows the code that a `cfg` turns off and the bodies of macros, but
//! not comments.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use proc_macro2::TokenTree::{self, Group, Ident, Literal, Punct};
use proc_macro2::{Delimiter, TokenStream};

/// What a package's files hold, in lower case.
#[derive(Default)]
pub(super) struct SourceTokens {
    /// One for every attribute of a function, since `cassette` may be imported under another name.
    pub(super) tests: Vec<TestAttribute>,
    /// Those other names.
    pub(super) attribute_names: HashSet<String>,
    /// The name in each call of `shared` or `shared_async`, or `None` if it is no literal.
    pub(super) set_ups: HashSet<Option<String>>,
    pub(super) identifiers: HashSet<String>,
    pub(super) strings: HashMap<String, String>,
}

/// An attribute on a function, which may be a `#[cassette]`.
pub(super) struct TestAttribute {
    pub(super) attribute: String,
    pub(super) place: String,
    /// The attribute's first argument, if that is a string.
    pub(super) name: Option<String>,
    /// `None` where a macro supplies it.
    pub(super) function: Option<String>,
    /// Whether the function takes arguments, as a parameterised test does.
    pub(super) has_cases: bool,
    /// Whether a macro supplies the function's name or the attribute's arguments.
    pub(super) is_generated: bool,
}

/// A file that is not made of Rust's tokens compiles nowhere, so it owns nothing.
pub(super) fn collect(text: &str, path: &Path, found: &mut SourceTokens) {
    let mut pending: Vec<TokenStream> = text.parse().into_iter().collect();
    let place = |token: &TokenTree| format!("{}:{}", path.display(), token.span().start().line);
    while let Some(stream) = pending.pop() {
        let tokens: Vec<_> = stream.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            match &tokens[index..] {
                [Punct(hash), Group(attribute), item @ ..] if hash.as_char() == '#' => {
                    for (name, arguments) in attributes(attribute.stream()) {
                        found
                            .tests
                            .extend(test(name, arguments, item, place(token)));
                    }
                }
                [Ident(name), Ident(keyword), alias, ..]
                    if name == "cassette" && keyword == "as" =>
                {
                    found.attribute_names.insert(word(alias));
                }
                [Ident(name), Group(arguments), ..] if is_set_up(name, arguments) => {
                    let first = arguments.stream().into_iter().next();
                    found.set_ups.insert(first.as_ref().and_then(string));
                    found.identifiers.insert(word(token));
                }
                [Ident(_), ..] => {
                    found.identifiers.insert(word(token));
                }
                [Group(group), ..] => pending.push(group.stream()),
                [Literal(_), ..] => {
                    if let Some(text) = string(token) {
                        found.strings.entry(text).or_insert_with(|| place(token));
                    }
                }
                _ => {}
            }
        }
    }
}

/// The last segment and the arguments of an attribute, or of each one in a `cfg_attr`.
fn attributes(attribute: TokenStream) -> Vec<(String, TokenStream)> {
    let tokens: Vec<_> = attribute.into_iter().collect();
    let items = tokens.split(|token| is_punctuation(token, ','));
    let found = items.flat_map(|item| match item {
        [Ident(name), Group(inner)] if name == "cfg_attr" => attributes(inner.stream()),
        [.., name @ Ident(_), Group(arguments)] => vec![(word(name), arguments.stream())],
        [.., name @ Ident(_)] => vec![(word(name), TokenStream::new())],
        _ => Vec::new(),
    });
    found.collect()
}

fn test(
    attribute: String,
    arguments: TokenStream,
    item: &[TokenTree],
    place: String,
) -> Option<TestAttribute> {
    let length = item
        .iter()
        .position(|token| is_group(token, Delimiter::Brace) || is_punctuation(token, ';'));
    let head = &item[..length.unwrap_or(item.len())];
    let after_keyword = head
        .iter()
        .position(|token| matches!(token, Ident(keyword) if keyword == "fn"));
    let signature = match after_keyword {
        Some(at) => &head[at + 1..],
        // `#[cassette] $item`
        None if head.iter().any(|token| is_punctuation(token, '$')) => &[],
        None => return None,
    };
    let function = signature
        .first()
        .filter(|token| matches!(token, Ident(_)))
        .map(word);
    let parameters = signature
        .iter()
        .find(|token| is_group(token, Delimiter::Parenthesis));
    let has_cases =
        !matches!(parameters, Some(Group(parameters)) if parameters.stream().is_empty());
    let first = arguments.into_iter().next();
    let is_generated = function.is_none()
        || first
            .as_ref()
            .is_some_and(|first| is_punctuation(first, '$'));
    Some(TestAttribute {
        attribute,
        place,
        name: first.as_ref().and_then(string),
        function,
        has_cases,
        is_generated,
    })
}

fn is_set_up(function: &proc_macro2::Ident, arguments: &proc_macro2::Group) -> bool {
    let mut tokens = arguments.stream().into_iter();
    (function == "shared" || function == "shared_async")
        && arguments.delimiter() == Delimiter::Parenthesis
        && tokens.any(|token| is_punctuation(&token, ','))
}

fn is_group(token: &TokenTree, delimiter: Delimiter) -> bool {
    matches!(token, Group(group) if group.delimiter() == delimiter)
}

fn is_punctuation(token: &TokenTree, character: char) -> bool {
    matches!(token, Punct(punctuation) if punctuation.as_char() == character)
}

fn word(token: &TokenTree) -> String {
    token.to_string().trim_start_matches("r#").to_lowercase()
}

fn string(token: &TokenTree) -> Option<String> {
    let literal: syn::LitStr = syn::parse2(token.clone().into()).ok()?;
    Some(literal.value().to_lowercase())
}
