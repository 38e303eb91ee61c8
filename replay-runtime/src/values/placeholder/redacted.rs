//! What takes a secret's place. A placeholder is letters, digits and `_`, so nothing escapes it.

use std::ops::Range;

use crate::syntax::{find, run_end};

/// For a secret that the client brought. Any other such value matches it.
pub(crate) const SUPPLIED: &str = "REDACTED";
/// For a secret that was sent before anything showed it to be one. Any value matches it.
pub(crate) const ANY: &str = "REDACTED_ANY";
/// For a number that the client brought, or that is a password.
pub(crate) const ZERO: &str = "0";

pub(crate) fn for_variable(name: &str) -> String {
    format!("{SUPPLIED}_{}", label(name.as_bytes()))
}

/// A name as it appears in a placeholder.
pub(crate) fn label(name: &[u8]) -> String {
    let letter = |byte: &u8| {
        if is_label_byte(*byte) {
            char::from(*byte)
        } else {
            '_'
        }
    };
    name.iter().take(64).map(letter).collect()
}

fn is_label_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether a value is one placeholder, and not in the shape of its secret.
pub(crate) fn is_plain(value: &[u8]) -> bool {
    value.strip_prefix(SUPPLIED.as_bytes()).is_some_and(|rest| {
        matches!(rest, [] | [b'_', ..]) && run_end(rest, 0, is_label_byte) == rest.len()
    })
}

/// Whether a plain placeholder is that of a secret which a service issued.
pub(crate) fn is_numbered(plain: &[u8]) -> bool {
    let last_word = plain.rsplit(|byte| *byte == b'_').next();
    last_word.is_some_and(|word| !word.is_empty() && word.iter().all(u8::is_ascii_digit))
}

/// Where the plain placeholders of a text appear.
pub(crate) fn plain_in(text: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(offset) = find(&text[at..], SUPPLIED.as_bytes()) {
        let start = at + offset;
        at = run_end(text, start, is_label_byte);
        found.push(start..at);
    }
    found
}
