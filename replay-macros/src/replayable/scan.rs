//! Questions about a type, answered from its tokens.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;

/// A type's words and punctuation in order, however they nest.
pub(super) struct TypeTokens(Vec<(String, Span)>);

impl TypeTokens {
    pub(super) fn of(tokens: &impl ToTokens) -> Self {
        let mut words = Self(Vec::new());
        words.add(tokens.to_token_stream());
        words
    }

    fn add(&mut self, tokens: TokenStream) {
        for tree in tokens {
            match tree {
                TokenTree::Group(group) => self.add(group.stream()),
                leaf => self.0.push((leaf.to_string(), leaf.span())),
            }
        }
    }

    /// The place of the first word for which `test(the words before it, it and the words after it)`
    /// holds.
    fn find(&self, test: impl Fn(&[&str], &[&str]) -> bool) -> Option<Span> {
        let words: Vec<&str> = self.0.iter().map(|(word, _)| word.as_str()).collect();
        (0..words.len())
            .find(|&index| test(&words[..index], &words[index..]))
            .map(|index| self.0[index].1)
    }

    pub(super) fn word(&self, word: &str) -> Option<Span> {
        self.find(|_, rest| rest[0] == word)
    }

    pub(super) fn mentions(&self, name: &Ident) -> bool {
        self.word(&name.to_string()).is_some()
    }

    pub(super) fn mutable_borrow(&self) -> Option<Span> {
        self.find(|_, rest| matches!(rest, ["&", "mut", ..] | ["&", "'", _, "mut", ..]))
    }

    /// A reference or a lifetime. That of a `Cow` is harmless, since it is read back owned.
    pub(super) fn borrow(&self) -> Option<Span> {
        self.find(|before, rest| match rest {
            ["'", lifetime, ..] => *lifetime != "static" && !before.ends_with(&["Cow", "<"]),
            _ => rest[0] == "&",
        })
    }

    /// `Self` itself, rather than one of its associated types.
    pub(super) fn bare_self(&self) -> Option<Span> {
        self.find(|_, rest| rest[0] == "Self" && !matches!(rest, [_, ":" | "as", ..]))
    }
}
